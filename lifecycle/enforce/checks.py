"""The written and the derived rules, applied to changed files."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Final, Literal, NamedTuple

from detectors.text import shorten
from lifecycle.codebase.files import ECOSYSTEMS, is_prose, read_text, skipped_by_name
from lifecycle.codebase.globs import Scope, matches, reaches_into
from lifecycle.codebase.manifests import is_manifest
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.claims import Thing
from lifecycle.enforce.dead_ends import DeadEnd, DeadEnds, Usage
from lifecycle.enforce.index import BINDING, ClaimIndex, RuleIndex, StoredRule
from lifecycle.enforce.matching import applies_to, breaches, may_break, new_breaches, spellings_of
from lifecycle.enforce.results import Enforcement, Skipped, Violation, Waived, is_passing
from lifecycle.enforce.uses import CodeFile, FileChange, Use, new_uses
from lifecycle.enforce.written import BY_NAME, Rule, may_hold_rules
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.views import is_in_force

_WAIVER: Final = (
    r"(?i)\badrl[:-] ?(?:allow|waive|ignore)s?:? +((?:[\w.-]+:)?(?:ADR )?[\w./-]*\w)[\s:,–—-]*(.*)"
)
_CLOSER: Final = r'\s*(?:\*/|-->|-\}|",?\s*$).*'

_CODES: Final = {"required_text": "missing_text", "companion": "missing_companion"}
#: Findings that say what could not be checked, and blame no line.
GAPS: Final = ("unparsable", "unread", "unread_record", "bad_rule")
#: Past this many files at once, it pays to gather the words that a dead end could hold.
_MANY_FILES: Final = 50
#: Roughly, a line that imports something.
_NAMING_LINE: Final = (
    r'(?m)^[ \t]*(?:from|use|using|extern|alias|resource|#|\}|\w* ?").*|(?:require|import).*'
)
_UNREAD: Final = {"huge": "over 1 MB", "unreadable": "not readable"}

Basis = Literal["rule", "derived", "llm"]


class Waiver(NamedTuple):
    #: The record, as the comment names it.
    record: str
    #: Empty if none is given, and then nothing is waived.
    reason: str


def waivers_for(file: CodeFile, use: Use) -> list[Waiver]:
    """Those at the end of the use's line, or alone on the lines above it."""
    if not file.marked_lines:
        return []
    if use.kind == "file" or file.path.endswith(".json"):
        # JSON has no comments, so any string in the file will do, if it names the package.
        named = (
            x for x in file.marked_lines if use.kind == "file" or use.name in x.partition("adrl")[2]
        )
        return [waiver for line in named for waiver in _read(line)]
    comments, above = file.comments, use.line - 1
    found = _read(comments.get(use.line, ""))
    while above in comments and file.lines[above - 1].strip() == comments[above].strip():
        found += _read(comments[above])
        above -= 1
    return found


def _read(comment: str) -> list[Waiver]:
    found = re.search(_WAIVER, comment)
    if not found:
        return []
    reason = re.sub(_CLOSER, "", found[2]).strip()
    return [Waiver(found[1], reason if re.search(r"\w", reason) else "")]


class Checks:
    """Gathers what is found in one or more batches of changes."""

    def __init__(self, index: RuleIndex, revision: Callable[[], str | None]) -> None:
        """`revision` gives the commit that shows what the project already uses."""
        self._catalog = index.catalog
        self._workspace = index.catalog.workspace
        self._rules = [each for each in index.rules() if each.status in BINDING]
        claims = self._claims = ClaimIndex(index.catalog)
        self._before: dict[str, str] = {}
        self._usage = Usage(claims, revision, self._before)
        self._dead_ends = DeadEnds(claims, self._usage, self._reaches)
        self._names = cache(self._is_name_of)
        self._scope_of = cache(lambda path: Scope.of(self._catalog.stored_fields(path)["scope"]))
        self._findings: dict[tuple[str, int, str, bool], Violation] = {}
        self._waivers: dict[tuple[str, int, str], Waived] = {}
        self._files = 0
        self._skipped: dict[str, str] = {}
        for record, _, text, _, problem in self._rules:
            if problem:
                message = f"This rule was not applied: {problem}"
                self.add(record, self._workspace.location(record), 1, "bad_rule", message, text)

    def run(self, changes: Sequence[FileChange], *, is_whole: bool = False) -> None:
        """`is_whole` says that these are all of one change, so that a companion can be missed."""
        self._files += len(changes)
        for stored in self._rules:
            if rule := stored.rule:
                subject = [
                    change for change in changes if self._covers(stored.record, rule, change)
                ]
                if rule.kind != "companion":
                    self._apply(stored, rule, self._readable(stored, rule, subject))
                elif is_whole and not any(matches(rule.target, each.path) for each in changes):
                    self._apply(stored, rule, subject)
        if self._claims.has_claims():
            own = [each for each in changes if not each.foreign and not each.unread]
            self._before.update((change.path, change.before.text) for change in own)
            self._derive(own if len(own) < _MANY_FILES else list(filter(self._is_suspect, own)))
            if is_whole:
                self._find_dropped_choices(own)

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
            self._findings[place, 1, "", False] = Violation(
                adr=file.name,
                title="",
                location=place,
                file=place,
                line=1,
                code="unread_record",
                severity="warning",
                basis="rule",
                message=f"This record's rules were not applied: {cause}.",
                quote="",
            )

    def keep_shared_with(self, other: "Checks") -> None:
        """Drop each finding that the other run, of the same files, did not make too."""
        shared = (key for key in self._findings if key in other._findings or not key[2])
        self._findings = {key: self._findings[key] for key in shared}

    def result(self, strict: bool) -> Enforcement:
        findings = [self._findings[key] for key in sorted(self._findings)]
        waivers = [self._waivers[key] for key in sorted(self._waivers)]
        skipped = [Skipped(file=file, reason=why) for file, why in sorted(self._skipped.items())]
        rules = sum(each.rule is not None for each in self._rules)
        return Enforcement(
            is_passing(findings, strict), [], findings, waivers, skipped, self._files, rules
        )

    def add(
        self,
        record: str,
        file: str,
        line: int,
        code: str,
        message: str,
        quote: str,
        basis: Basis = "rule",
    ) -> None:
        """One finding for each record and line: the first, or the first error."""
        summary = self._catalog.summary(record)
        is_breach = code not in GAPS
        is_error = basis == "rule" and is_breach and code != "possible_dependency"
        finding = Violation(
            adr=summary["id"],
            title=summary["title"],
            location=summary["location"],
            file=file,
            line=line,
            code=code,
            severity="error" if is_error else "warning",
            basis=basis,
            message=message,
            quote=quote,
        )
        key = (file, line, quote if code == "bad_rule" else record, is_breach)
        if self._findings.setdefault(key, finding)["severity"] == "warning" and is_error:
            self._findings[key] = finding

    def is_waived(self, record: str, file: CodeFile, use: Use) -> bool:
        """Notes the waiver, if there is one."""
        waiver = self._waiver(record, file, use)
        if waiver and waiver.reason:
            adr = self._catalog.summary(record)["id"]
            noted = Waived(adr=adr, file=file.path, line=use.line, reason=waiver.reason)
            self._waivers[file.path, use.line, record] = noted
        return bool(waiver and waiver.reason)

    def _apply(self, stored: StoredRule, rule: Rule, changes: list[FileChange]) -> None:
        record, find = stored.record, cache(partial(breaches, rule))

        def unwaived(file: CodeFile) -> list[Use]:
            waivers = ((use, self._waiver(record, file, use)) for use in find(file))
            return [use for use, waiver in waivers if not (waiver and waiver.reason)]

        for change in changes:
            for use in find(change.after):
                if use.kind == "file" or not change.added.isdisjoint((use.line - 1, use.line)):
                    self.is_waived(record, change.after, use)
        for change, use in new_breaches(rule, changes, unwaived):
            message = breach_message(rule, use, self._catalog.summary(record)["id"])
            if self._waiver(record, change.after, use):
                message += " Its waiver gives no reason."
            code = _CODES.get(rule.kind, f"forbidden_{rule.kind}")
            code = "possible_dependency" if use.kind == "mention" else code
            self.add(record, change.path, use.line, code, message, stored.text)

    def _readable(
        self, stored: StoredRule, rule: Rule, changes: list[FileChange]
    ) -> list[FileChange]:
        """Those that the rule can be applied to. What it covers and cannot read is a finding."""
        readable = []
        for change in changes:
            file, line, reason = change.after, 1, change.unread
            if rule.kind == "path" or not file.exists:
                readable.append(change)
                continue
            is_code = file.language or file.is_manifest
            is_data = not is_code and (reason == "binary" or skipped_by_name(file.path))
            # A link's target and a submodule's files are checked where they lie.
            place = file.root / file.path if reason else None
            if place and (is_data or place.is_symlink() or place.is_dir()):
                continue
            if not reason:
                readable.append(change)
                if not (line := _broken_line(rule, change)):
                    continue
            cause = f"{file.path} is {_UNREAD.get(reason, reason)}" if reason else file.problem
            cause = shorten(cause or f"{file.path} cannot be parsed as {file.language}")
            self._skipped[file.path] = reason or "unparsable"
            message = f"{cause.rstrip('.')}. A broken rule may have been missed."
            self.add(
                stored.record,
                file.path,
                line,
                "unread" if reason else "unparsable",
                message,
                stored.text,
            )
        return readable

    @cached_property
    def _refused_words(self) -> set[str]:
        said = self._claims.claims_about(self._claims.refused_keys())
        return {word for each in said for word in spellings_of(each.claim.name)}

    def _is_suspect(self, change: FileChange) -> bool:
        """Whether a dead end could be in the file, as far as shows without parsing it."""
        if change.after.is_manifest:
            return True
        lines = (
            re.findall(_NAMING_LINE, change.after.text or change.before.text)
            if change.after.language in ECOSYSTEMS
            else []
        )
        text = "\n".join(lines).lower()
        return any(word in text for word in self._refused_words)

    def _find_dropped_choices(self, changes: list[FileChange]) -> None:
        """Warn where the change takes out the last use of what a record chose."""
        losing = (
            c
            for c in changes
            if c.before.is_manifest or re.search(_NAMING_LINE, "\n".join(c.removed))
        )
        gone = {use.identity: (c, use) for c in losing for use in c.before.uses if not use.place}
        for identity in (use.identity for c in changes if gone for use in c.after.uses):
            gone.pop(identity, None)
        paths, told = {change.path for change in changes}, set()
        for change, use in gone.values():
            thing = Thing(use)
            for said in self._claims.claims_about(thing.keys):
                record, claim = said.record, said.claim
                if (
                    claim.role != "picked"
                    or (record, claim.key) in told
                    or not thing.is_meant_by(claim)
                ):
                    continue
                told.add((record, claim.key))
                summary = self._catalog.summary(record)
                if not is_in_force(summary) or change.before.is_own(use):
                    continue
                # The first question is quick, and the second reads the whole work tree.
                is_last = (
                    paths.issuperset(self._usage.files_using(claim, use))
                    and not any(
                        claim.key in c.after.lines[n - 1].lower() for c in changes for n in c.added
                    )
                    and not Usage(self._claims, lambda: None, {}).files_using(claim, use)
                )
                if is_last and not self.is_waived(record, change.after, Use("file", "", 1)):
                    message = (
                        f"Takes out the last use of {claim.name}, which {summary['id']} chose."
                    )
                    self.add(
                        record, change.path, 1, "chosen_removed", message, claim.quote, "derived"
                    )

    def _derive(self, changes: Sequence[FileChange]) -> None:
        @cache
        def ends_of(file: CodeFile, use: Use) -> list[DeadEnd]:
            ends = self._dead_ends.about(use, file.path) if not use.place else []
            return ends if ends and not file.is_own(use) else []

        # Only added lines are looked up, so old code costs no search of the project.
        suspects = {
            use.identity
            for change in changes
            for use in (change.after.uses if change.added else ())
            if use.line in change.added and ends_of(change.after, use._replace(line=0))
        }

        def suspected(file: CodeFile) -> list[Use]:
            return [use for use in file.uses if use.identity in suspects] if suspects else []

        told: set[tuple[str, str, str]] = set()
        for change, use in new_uses(changes, suspected):
            for end in ends_of(change.after, use._replace(line=0)):
                once = (change.path, end.record, end.claim.key)
                if once in told or self._is_written(end.record, change.after, use):
                    continue
                told.add(once)
                is_old = any(
                    end in ends_of(change.after, old._replace(line=0))
                    for old in change.before.uses
                    if old.name[:3] == use.name[:3]
                )
                if not is_old and not self.is_waived(end.record, change.after, use):
                    adr = self._catalog.summary(end.record)["id"]
                    undo = shlex.join(["adrl", "rule", "dismiss", adr, end.claim.name])
                    message = f"{_subject(use)}, but {adr} {end.as_clause()}."
                    message += f" This is a guess; if it is wrong: {undo}"
                    place = end.record, change.path, use.line
                    self.add(*place, "dead_end", message, end.claim.quote, "derived")

    def _is_written(self, record: str, file: CodeFile, use: Use) -> bool:
        """A record's written rule about a thing replaces what is derived, in every path."""
        rules = (each.rule for each in self._rules if each.record == record and each.rule)
        return any(use in breaches(rule, file) for rule in rules if rule.kind in BY_NAME)

    def _covers(self, record: str, rule: Rule, change: FileChange) -> bool:
        path, component = change.path, self._workspace.folder_of(record).component
        is_elsewhere = component and not rule.paths and not path.startswith(f"{component}/")
        if (is_elsewhere and rule.kind != "path") or not applies_to(rule, change.after):
            return False
        if not is_meant(self._workspace, rule, change):
            if change.foreign:
                self._skipped[path] = change.foreign
            return False
        return rule.kind != "text" or path != self._workspace.location(record)

    def _reaches(self, record: str, path: str) -> bool:
        """Within its scope or its component, and in the manifests above its scope."""
        scope = self._scope_of(record)
        if not scope.globs:
            component = self._workspace.folder_of(record).component
            return not component or path.startswith(f"{component}/")
        folder = posixpath.dirname(path).removesuffix("requirements")
        is_above = is_manifest(path) and any(reaches_into(glob, folder) for glob in scope.globs)
        return scope.covers(path) or (is_above and not scope.excepts(path))

    def _waiver(self, record: str, file: CodeFile, use: Use) -> Waiver | None:
        found = [each for each in waivers_for(file, use) if self._names(each.record, record)]
        return max(found, key=lambda each: bool(each.reason), default=None)

    def _is_name_of(self, written: str, record: str) -> bool:
        # Inside a component, its own records go by their bare ids.
        qualifier = self._workspace.folder_of(record).qualifier
        for name in dict.fromkeys((written, qualifier + written)):
            with suppress(AdrlError):
                if self._catalog.resolve(name) == record:
                    return True
        return False


def is_record(workspace: Workspace, path: str) -> bool:
    return is_prose(path) and workspace.folder_holding(workspace.root / path) is not None


def is_meant(workspace: Workspace, rule: Rule, change: FileChange) -> bool:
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


def breach_message(rule: Rule, use: Use, adr: str) -> str:
    if rule.kind == "required_text":
        return f"Lacks text that matches `{rule.target}`, which {adr} requires."
    if rule.kind == "companion":
        return f"Changes without a change to `{rule.target}`, which {adr} requires."
    if rule.kind == "path":
        return f"Is a file in `{rule.target}`, which {adr} forbids."
    places = f" in {', '.join(rule.paths)}" if rule.paths else ""
    return f"{_subject(use)}, which {adr} forbids{places}."


def _subject(use: Use) -> str:
    name = shorten(use.name, 80)
    if use.kind == "mention":
        return f"May depend on `{name}`"
    if use.kind == "text":
        return f"Has `{name}`"
    if use.kind == "dependency":
        return f"Depends on `{name}`"
    is_import = use.kind == "import" and use.ecosystem != "terraform"
    return f"Imports `{name}`" if is_import else f"Uses `{name}`"
