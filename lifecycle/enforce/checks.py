"""The written and the derived rules, applied to changed files."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Final, Literal, NamedTuple

from detectors.text import shorten
from lifecycle.codebase.files import is_prose
from lifecycle.codebase.globs import Scope, matches, reaches_into
from lifecycle.codebase.manifests import is_manifest
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.claims import ClaimIndex
from lifecycle.enforce.dead_ends import DeadEnd, DeadEnds, Usage
from lifecycle.enforce.index import BINDING, RuleIndex, StoredRule
from lifecycle.enforce.matching import applies_to, breaches, new_breaches
from lifecycle.enforce.results import Decision, Enforcement, Skipped, Violation, Waived
from lifecycle.enforce.uses import CodeFile, FileChange, Use, new_uses
from lifecycle.enforce.written import FILE_KINDS, Rule
from lifecycle.project.workspace import Workspace

_WAIVER: Final = (
    r"(?i)\badrl[:-] ?(?:allow|waive|ignore)s?:? +((?:[\w.-]+:)?(?:ADR )?[\w./-]*\w)[\s:,–—-]*(.*)"
)
_CLOSER: Final = r'\s*(?:\*/|-->|-\}|",?\s*$).*'
_COMMENT_MARK: Final = r"(?:^|\s)(?:#|//|/\*|--|;)|<!--"

_CODES: Final = {"required_text": "missing_text", "companion": "missing_companion"}
_BY_NAME: Final = ("dependency", "import", "technology")

Basis = Literal["rule", "derived", "llm"]


class Waiver(NamedTuple):
    #: The record, as the comment names it.
    record: str
    #: Empty if none is given, and then nothing is waived.
    reason: str
    #: The line that it waives.
    line: int


def waivers_for(file: CodeFile, use: Use) -> list[Waiver]:
    """Those at the end of the use's line, or alone on the lines above it."""
    if "adrl" not in file.text:
        return []
    if use.kind == "file":
        return [waiver for line in file.lines if "adrl" in line for waiver in _read(line, 1)]
    if file.path.endswith(".json"):
        # JSON has no comments, so any string in the file will do, if it names the package.
        named = (line for line in file.lines if use.name in line.partition("adrl")[2])
        return [waiver for line in named for waiver in _read(line, use.line)]
    comments = _comments(file)
    found = _read(comments.get(use.line, ""), use.line)
    above = use.line - 1
    while above in comments and _is_alone(file.lines[above - 1], comments[above]):
        found += _read(comments[above], use.line)
        above -= 1
    return found


def _is_alone(line: str, comment: str) -> bool:
    return line.strip() == comment.strip()


def _read(comment: str, line: int) -> list[Waiver]:
    found = re.search(_WAIVER, comment)
    if not found:
        return []
    reason = re.sub(_CLOSER, "", found[2]).strip()
    return [Waiver(found[1], reason if re.search(r"\w", reason) else "", line)]


def _comments(file: CodeFile) -> dict[int, str]:
    """The part of each line that is a comment."""
    if file.syntax is None:
        marks = ((n, re.search(_COMMENT_MARK, line)) for n, line in enumerate(file.lines, 1))
        return {n: mark.string[mark.start() :] for n, mark in marks if mark}
    found = {}
    for node in file.syntax.comments():
        for number, text in enumerate(
            node.text().rstrip().split("\n"), node.range().start.line + 1
        ):
            found[number] = text
    return found


class Checks:
    """Gathers what is found in one or more batches of changes."""

    def __init__(self, index: RuleIndex, revision: Callable[[], str | None]) -> None:
        """`revision` gives the commit that shows what the project already uses."""
        self._catalog = index.catalog
        self._workspace = index.catalog.workspace
        self._rules = [each for each in index.rules() if each.status in BINDING]
        claims = ClaimIndex(index.catalog)
        self._has_claims = claims.has_claims()
        self._before: dict[str, str] = {}
        self._dead_ends = DeadEnds(claims, Usage(claims, revision, self._before), self._reaches)
        self._scope_of = cache(lambda path: Scope.of(self._catalog.stored_fields(path)["scope"]))
        self._findings: dict[tuple[str, int, str, bool], Violation] = {}
        self._waivers: dict[tuple[str, int, str], Waived] = {}
        self._files = 0
        self.skipped: list[Skipped] = []
        for record, _, text, _, problem in self._rules:
            if problem:
                message = f"This rule was not applied: {problem}"
                self.add(record, self._workspace.location(record), 1, "bad_rule", message, text)

    def run(self, changes: Sequence[FileChange], *, is_whole: bool = False) -> None:
        """`is_whole` says that these are all of one change, so that a companion can be missed."""
        self._files += len(changes)
        self._before.update((change.path, change.before.text) for change in changes)
        covered: dict[FileChange, StoredRule] = {}
        for stored in self._rules:
            if stored.rule:
                subject = [c for c in changes if self._covers(stored.record, stored.rule, c.after)]
                if stored.rule.kind == "companion":
                    has_one = any(matches(stored.rule.target, each.path) for each in changes)
                    subject = subject if is_whole and not has_one else []
                elif stored.rule.kind not in (*FILE_KINDS, "text"):
                    covered = dict.fromkeys(subject, stored) | covered
                self._apply(stored, stored.rule, subject)
        if self._has_claims:
            self._derive(changes)
        for change in changes:
            if change in covered or (self._has_claims and change.after.is_manifest):
                self._name_if_broken(change, covered.get(change))

    def result(self, strict: bool, decisions: list[Decision]) -> Enforcement:
        findings = [self._findings[key] for key in sorted(self._findings)]
        is_ok = not any(strict or each["severity"] == "error" for each in findings)
        waivers = [self._waivers[key] for key in sorted(self._waivers)]
        rules = sum(each.rule is not None for each in self._rules)
        return Enforcement(is_ok, decisions, findings, waivers, self.skipped, self._files, rules)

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
        """One finding for each record and line: the first."""
        summary = self._catalog.summary(record)
        is_breach = code not in ("unparsable", "bad_rule")
        finding = Violation(
            adr=summary["id"],
            title=summary["title"],
            location=summary["location"],
            file=file,
            line=line,
            code=code,
            severity="error" if basis == "rule" and is_breach else "warning",
            basis=basis,
            message=message,
            quote=quote,
        )
        self._findings.setdefault((file, line, record if is_breach else quote, is_breach), finding)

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
                if not change.added.isdisjoint((use.line - 1, use.line)):
                    self.is_waived(record, change.after, use)
        for change, use in new_breaches(rule, changes, unwaived):
            message = breach_message(rule, use, self._catalog.summary(record)["id"])
            if self._waiver(record, change.after, use):
                message += " Its waiver gives no reason."
            code = _CODES.get(rule.kind, f"forbidden_{rule.kind}")
            self.add(record, change.path, use.line, code, message, stored.text)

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
        return any(use in breaches(rule, file) for rule in rules if rule.kind in _BY_NAME)

    def _name_if_broken(self, change: FileChange, stored: StoredRule | None) -> None:
        file = change.after
        if file.is_manifest and not file.uses and file.problem:
            line, message = 1, file.problem
        # An `#include` is read by line, and macros would make much sound C look broken.
        elif stored and file.language not in ("c", "cpp", "yaml", "json", "html"):
            if not (broken := file.broken_lines & change.added):
                return
            line, message = min(broken), f"{file.path} cannot be parsed as {file.language}"
        else:
            return
        self.skipped.append(Skipped(file=file.path, reason="unparsable"))
        if stored:
            message = f"{shorten(message).rstrip('.')}. A broken rule may have been missed."
            self.add(stored.record, file.path, line, "unparsable", message, stored.text)

    def _covers(self, record: str, rule: Rule, file: CodeFile) -> bool:
        if not applies_to(rule, file):
            return False
        if rule.kind == "text" and is_record(self._workspace, file.path):
            # Records quote what they forbid, so only a rule about their folder reads them.
            folder = posixpath.dirname(file.path)
            is_meant = any(reaches_into(glob, folder) for glob in rule.paths)
            return is_meant and file.path != self._workspace.location(record)
        if rule.paths or rule.kind == "path":
            return True
        component = self._workspace.folder_of(record).component
        return not component or file.path.startswith(f"{component}/")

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

    def _names(self, written: str, record: str) -> bool:
        # Inside a component, its own records go by their bare ids.
        qualifier = self._workspace.folder_of(record).qualifier
        for name in dict.fromkeys((written, qualifier + written)):
            with suppress(AdrlError):
                if self._catalog.resolve(name) == record:
                    return True
        return False


def is_record(workspace: Workspace, path: str) -> bool:
    return is_prose(path) and workspace.folder_holding(workspace.root / path) is not None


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
    if use.kind == "text":
        return f"Has `{name}`"
    if use.kind == "dependency":
        return f"Depends on `{name}`"
    is_import = use.kind == "import" and use.ecosystem != "terraform"
    return f"Imports `{name}`" if is_import else f"Uses `{name}`"
