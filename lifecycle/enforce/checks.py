"""Applies the written rules to changed files, and gathers the findings and waivers."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Final

from detectors.text import shorten
from lifecycle.codebase.files import ECOSYSTEMS, is_prose, read_text, skipped_by_name
from lifecycle.codebase.globs import Scope, matches, reaches_into
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.guesses import Guesses
from lifecycle.enforce.index import RuleIndex, StoredRule
from lifecycle.enforce.matching import applies_to, breaches, may_break, new_breaches
from lifecycle.enforce.results import Basis, Enforcement, Objected, Skipped, Violation, Waived
from lifecycle.enforce.uses import CodeFile, FileChange, Use
from lifecycle.enforce.written import BY_NAME, Rule, may_hold_rules, rule_lines
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_WAIVER: Final = (
    r"(?i)\badrl[:-] ?(?:allow|waive|ignore)s?:? +((?:[\w.-]+:)?(?:ADR )?[\w./-]*\w)[\s:,–—-]*(.*)"
)
_CLOSER: Final = r'\s*(?:\*/|-->|-\}|",?\s*$).*'

_CODES: Final = {"required_text": "missing_text", "companion": "missing_companion"}
#: Findings that say what could not be checked, and blame no line.
GAPS: Final = ("unparsable", "unread", "unread_record", "bad_rule")
#: The findings that no written rule makes.
_BASES: Final[dict[str, Basis]] = {
    "dead_end": "derived",
    "chosen_removed": "derived",
    "contradiction": "llm",
}
_WARNINGS: Final = (*GAPS, *_BASES, "possible_dependency", "weakened_rule")
_UNREAD: Final = {"huge": "over 1 MB", "unreadable": "not readable"}


class Checks:
    """Gathers what is found in one or more batches of changes."""

    def __init__(self, catalog: Catalog, revision: str | None = "HEAD") -> None:
        """`revision` shows what the project already uses."""
        self._catalog, self._workspace = catalog, catalog.workspace
        self._rules = RuleIndex(catalog).binding()
        self._guesses = Guesses(catalog, revision)
        self._names = cache(self._is_name_of)
        self._findings: dict[tuple[str, int, str, bool], Violation] = {}
        self._waivers: dict[tuple[str, int, str], Waived] = {}
        self._files = 0
        self._skipped: dict[str, str] = {}
        for record, _, text, _, problem in self._rules:
            if problem:
                message = f"This rule was not applied: {problem}"
                self._add(record, self._workspace.location(record), 1, "bad_rule", message, text)

    def run(self, changes: Sequence[FileChange], *, is_whole: bool = False) -> None:
        """`is_whole` says that these are all of one change, so that a companion can be missed."""
        self._files += len(changes)
        for stored, rule in ((each, each.rule) for each in self._rules if each.rule):
            subject = [change for change in changes if self._covers(stored.record, rule, change)]
            if rule.kind != "companion":
                self._apply(stored, rule, [c for c in subject if self._can_read(stored, rule, c)])
            elif is_whole and not any(matches(rule.target, each.path) for each in changes):
                self._apply(stored, rule, subject)
        own = [each for each in changes if not each.foreign and not each.unread]
        for record, file, use, code, message, quote in self._guesses.about(own, is_whole):
            if not self._is_written(record, file, use) and not self._is_waived(record, file, use):
                self._add(record, file.path, use.line, code, message, quote)

    def name_unread_records(self) -> None:
        """A record that cannot be read is not taken for one without rules."""
        workspace = self._workspace
        causes = dict.fromkeys(workspace.records_not_checked_out, "it is not checked out")
        for path, problem in self._catalog.problems().items():
            file = self._catalog.file(path)
            text, unread = read_text(file.parent, file.name)
            if unread or may_hold_rules(text):
                causes[file] = problem.message.rstrip(".")
        for file, cause in causes.items():
            place = relative_path(file, workspace.root)
            self._skipped[place] = "unread record"
            message = f"This record's rules were not applied: {cause}."
            finding = _finding((file.name, "", place), place, 1, "unread_record", message, "")
            self._findings[place, 1, "", False] = finding

    def name_weakened_rules(self, changes: Sequence[FileChange]) -> None:
        """The rules in force that a change takes away, lest it quietly delete one that it breaks.

        A rule that has moved to another record in force, or has grown, is not weakened.
        """
        catalog, current = self._catalog, [each.rule for each in self._rules if each.rule]
        for change in changes:
            path, file = change.path, self._workspace.file_of(self._workspace.root / change.path)
            lines = list(rule_lines(change.before.lines, file)) if file else []
            if not (file and lines and (title := _title_if_binding(change.before.text, file))):
                continue
            name = catalog.summary(file)["id"] if catalog.path_of(file) else file
            named = name, title, path
            for span, text, old, _ in lines:
                alike = [rule for rule in current if old and _is_alike(rule, old)]
                if old and not any(_includes(rule, old) for rule in alike):
                    how = f"narrowed to {alike[0].as_text()}" if alike else "removed or retired"
                    line, message = span.start + 1, f"A rule of {name} that was in force is {how}."
                    found = _finding(named, path, line, "weakened_rule", message, text)
                    self._findings[path, line, "", False] = found

    def add_objections(self, changes: Sequence[FileChange], objections: Sequence[Objected]) -> None:
        """A model's, where the change and the record are still as they were."""
        by_path = {change.path: change for change in changes}
        for each in objections:
            change, record, line = by_path.get(each["file"]), each["record"], each["line"]
            if not change or review_version(self._catalog, change, record) != each["version"]:
                continue
            if not self._is_waived(record, change.after, Use("pattern", "", line)):
                message = f"May go against {self._id(record)}: {each['reason']}"
                self._add(record, change.path, line, "contradiction", message, each["quote"])

    def keep_shared_with(self, other: "Checks") -> None:
        """Drop each finding that the other run, of the same files, did not make too."""
        shared = (key for key in self._findings if key in other._findings or not key[2])
        self._findings = {key: self._findings[key] for key in shared}

    def result(self, strict: bool = False) -> Enforcement:
        findings = [self._findings[key] for key in sorted(self._findings)]
        waivers = [self._waivers[key] for key in sorted(self._waivers)]
        skipped = [Skipped(file=file, reason=why) for file, why in sorted(self._skipped.items())]
        rules = sum(each.rule is not None for each in self._rules)
        # A model's objections bind nobody.
        binding = (each for each in findings if each["basis"] != "llm")
        is_ok = not any(strict or each["severity"] == "error" for each in binding)
        return Enforcement(is_ok, [], findings, waivers, skipped, self._files, rules)

    def _add(self, record: str, file: str, line: int, code: str, message: str, quote: str) -> None:
        """One finding for each record and line: the first, or the first error."""
        summary = self._catalog.summary(record)
        named = summary["id"], summary["title"], summary["location"]
        finding = _finding(named, file, line, code, message, quote)
        key = (file, line, quote if code == "bad_rule" else record, code not in GAPS)
        first = self._findings.setdefault(key, finding)
        if (first["severity"], finding["severity"]) == ("warning", "error"):
            self._findings[key] = finding

    def _id(self, record: str) -> str:
        return self._catalog.summary(record)["id"]

    def _is_waived(self, record: str, file: CodeFile, use: Use) -> bool:
        """Notes the waiver, if there is one."""
        if reason := self._waiver(record, file, use):
            noted = Waived(adr=self._id(record), file=file.path, line=use.line, reason=reason)
            self._waivers[file.path, use.line, record] = noted
        return bool(reason)

    def _apply(self, stored: StoredRule, rule: Rule, changes: list[FileChange]) -> None:
        record, find = stored.record, cache(partial(breaches, rule))

        def unwaived(file: CodeFile) -> list[Use]:
            return [use for use in find(file) if not self._waiver(record, file, use)]

        for change in changes:
            for use in find(change.after):
                if use.kind == "file" or not change.added.isdisjoint((use.line - 1, use.line)):
                    self._is_waived(record, change.after, use)
        for change, use in new_breaches(rule, changes, unwaived):
            message = _message(rule, use, self._id(record))
            if self._waiver(record, change.after, use) == "":
                message += " Its waiver gives no reason."
            code = _CODES.get(rule.kind, f"forbidden_{rule.kind}")
            code = "possible_dependency" if use.kind == "mention" else code
            self._add(record, change.path, use.line, code, message, stored.text)

    def _can_read(self, stored: StoredRule, rule: Rule, change: FileChange) -> bool:
        """What a rule covers and cannot read in full is a finding."""
        file, reason = change.after, change.unread
        if rule.kind == "path" or not file.exists:
            return True
        if reason:
            place, is_code = file.root / file.path, file.language or file.is_manifest
            is_data = not is_code and (reason == "binary" or skipped_by_name(file.path))
            # A link's target and a submodule's files are checked where they lie.
            line = 0 if is_data or place.is_symlink() or place.is_dir() else 1
            code, cause = "unread", f"{file.path} is {_UNREAD.get(reason, reason)}"
        else:
            line, code = _broken_line(rule, change), "unparsable"
            cause = file.problem or f"{file.path} cannot be parsed as {file.language}"
        if line:
            self._skipped[file.path] = reason or code
            message = f"{shorten(cause).rstrip('.')}. A broken rule may have been missed."
            self._add(stored.record, file.path, line, code, message, stored.text)
        return not reason

    def _is_written(self, record: str, file: CodeFile, use: Use) -> bool:
        """A record's written rule about a thing replaces what is derived, in every path."""
        rules = (each.rule for each in self._rules if each.record == record and each.rule)
        return any(use in breaches(rule, file) for rule in rules if rule.kind in BY_NAME)

    def _covers(self, record: str, rule: Rule, change: FileChange) -> bool:
        path, component = change.path, self._workspace.folder_of(record).component
        is_elsewhere = component and not rule.paths and not path.startswith(f"{component}/")
        if (is_elsewhere and rule.kind != "path") or not applies_to(rule, change.after):
            return False
        if not is_subject_to(self._workspace, rule, change):
            if change.foreign:
                self._skipped[path] = change.foreign
            return False
        return rule.kind != "text" or path != self._workspace.location(record)

    def _waiver(self, record: str, file: CodeFile, use: Use) -> str | None:
        """Its reason. That is empty if none is given, and then nothing is waived."""
        found = filter(None, (re.search(_WAIVER, each) for each in _comments_on(file, use)))
        reasons = [re.sub(_CLOSER, "", w[2]).strip() for w in found if self._names(w[1], record)]
        return next((each for each in reasons if re.search(r"\w", each)), "") if reasons else None

    def _is_name_of(self, written: str, record: str) -> bool:
        # Inside a component, its own records go by their bare ids.
        qualifier = self._workspace.folder_of(record).qualifier
        for name in dict.fromkeys((written, qualifier + written)):
            with suppress(AdrlError):
                if self._catalog.resolve(name) == record:
                    return True
        return False


def _finding(
    record: tuple[str, str, str], file: str, line: int, code: str, message: str, quote: str
) -> Violation:
    """`record` is its id, title and location. The code settles how grave the finding is."""
    return Violation(
        adr=record[0],
        title=record[1],
        location=record[2],
        file=file,
        line=line,
        code=code,
        severity="warning" if code in _WARNINGS else "error",
        basis=_BASES.get(code, "rule"),
        message=message,
        quote=quote,
    )


def _comments_on(file: CodeFile, use: Use) -> list[str]:
    """Where a waiver may stand: at the end of the use's line, or alone on the lines above it."""
    if use.kind == "file" or not file.marked_lines:
        return file.marked_lines
    if file.path.endswith(".json"):
        # JSON has no comments, so any string in the file will do, if it names the package.
        return [line for line in file.marked_lines if use.name in line.partition("adrl")[2]]
    comments, above = file.comments, use.line - 1
    found = [comments.get(use.line, "")]
    while above in comments and file.lines[above - 1].strip() == comments[above].strip():
        found.append(comments[above])
        above -= 1
    return found


def review_version(catalog: Catalog, change: FileChange, record: str) -> str:
    state = catalog.query("SELECT checksum, status FROM records WHERE path = ?", record)
    return f"{change.version} {state}"


def is_record(workspace: Workspace, path: str) -> bool:
    return is_prose(path) and workspace.folder_holding(workspace.root / path) is not None


def is_subject_to(workspace: Workspace, rule: Rule, change: FileChange) -> bool:
    """Other people's code and the records count only for a rule whose globs single them out."""
    globs = [glob for glob in rule.paths if not glob.startswith("!") and matches(glob, change.path)]
    if change.foreign and rule.kind not in ("path", "companion"):
        return any(map(skipped_by_name, globs))
    if rule.kind == "text" and is_record(workspace, change.path):
        return any(reaches_into(glob, posixpath.dirname(change.path)) for glob in globs)
    return True


def _broken_line(rule: Rule, change: FileChange) -> int:
    """Where a syntax error may hide a breach that the change adds, or 0."""
    file = change.after
    if rule.kind not in (*BY_NAME, "pattern") or not may_break(rule, file):
        return 0
    if file.is_manifest and rule.kind != "pattern" and not file.dependencies and file.problem:
        return 1
    # An `#include` is read by line, and macros would make much sound C look broken.
    is_parsed = rule.kind == "pattern" or file.language in ECOSYSTEMS
    if not is_parsed or file.language in ("c", "cpp", "yaml", "json", "html"):
        return 0
    return min(file.broken_lines & change.added, default=0)


def _message(rule: Rule, use: Use, adr: str) -> str:
    if rule.kind == "required_text":
        return f"Lacks text that matches `{rule.target}`, which {adr} requires."
    if rule.kind == "companion":
        return f"Changes without a change to `{rule.target}`, which {adr} requires."
    if rule.kind == "path":
        return f"Is a file in `{rule.target}`, which {adr} forbids."
    places = ", ".join(glob for glob in rule.paths if not glob.startswith("!"))
    return f"{use.as_clause()}, which {adr} forbids{places and f' in {places}'}."


def _title_if_binding(text: str, file: str) -> str:
    from lifecycle.formats.read.record import read_record

    with suppress(AdrlError):
        found = read_record(text.encode(errors="replace"), file)
        if found and (found.record.is_in_force or found.record.status == "rejected"):
            return found.record.title
    return ""


def _is_alike(new: Rule, old: Rule) -> bool:
    return (new.kind, new.target, new.language) == (old.kind, old.target, old.language)


def _includes(new: Rule, old: Rule) -> bool:
    now, before = (Scope.of(rule.paths or ["**"]) for rule in (new, old))
    folders = tuple(glob.removesuffix("**") for glob in now.globs if glob.endswith("**"))
    return (
        all(glob in now.globs or glob.startswith(folders) for glob in before.globs)
        and set(now.exceptions) <= set(before.exceptions)
        and set(new.exceptions) <= set(old.exceptions)
    )
