"""Gathering a change from git or from an agent's edit, and putting it through every check."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Final

from detectors.text import shorten
from lifecycle.codebase.files import (
    Skip,
    Source,
    declared_foreign,
    evidently_foreign,
    list_files,
    read_text,
    text_of,
)
from lifecycle.codebase.globs import matches, segments
from lifecycle.core.errors import BadInput
from lifecycle.enforce.checks import Checks, is_record, is_subject_to
from lifecycle.enforce.matching import applies_to, breaches
from lifecycle.enforce.results import Decision, Enforcement, Hit, Objected, Violation, Waived
from lifecycle.enforce.uses import MISSING, CodeFile, FileChange
from lifecycle.enforce.written import Rule, checked
from lifecycle.project.private_state import read_answers
from lifecycle.project.repository import not_checked_out
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.catalog import Catalog

if TYPE_CHECKING:
    from lifecycle.project.history import Diff


#: Files that are parsed and held at once, where no move between them can matter.
_BATCH: Final = 200
#: Past this many changed files, only declared scopes and mentions give their decisions.
_MOST_INFERRED: Final = 200


def enforce(
    catalog: Catalog,
    *,
    base: str | None = None,
    staged: bool = False,
    everything: bool = False,
    strict: bool = False,
    decisions: bool = True,
    tree: Workspace | None = None,
) -> Enforcement:
    """Check what the work tree adds to `HEAD`, untracked files included.

    `staged` checks the index instead, `base` all since the branch left that ref, and `everything`
    each file as if it were new. `decisions=False` spares finding the records that govern the
    files. `tree` is another work tree, whose code is checked against these records.
    """
    if sum((base is not None, staged, everything)) > 1:
        message = "--staged, --base and --all exclude each other."
        raise BadInput("bad_usage", message, "Give one of them.")
    workspace = tree or catalog.workspace
    if everything:
        checks, files = Checks(catalog), _all_files(workspace)
        while batch := list(islice(files, _BATCH)):
            checks.run(batch)
        checks.name_unread_records()
        return checks.result(strict)
    from lifecycle.project.history import Diff

    def checked_against(diff: Diff) -> tuple[Checks, list[FileChange]]:
        checks, changes = Checks(catalog, diff.commit), changes_in(workspace, diff)
        checks.run(changes, is_whole=True)
        return checks, changes

    diff = Diff(workspace, base=base, staged=staged)
    checks, changes = checked_against(diff)
    # What a merge brings in was there before: only what is new to each side is this change's.
    for parent in diff.merging if base is None else ():
        checks.keep_shared_with(checked_against(Diff(workspace, staged=staged, commit=parent))[0])
    checks.name_unread_records()
    if base is not None:
        checks.name_weakened_rules(changes)
    own = [each for each in changes if not each.foreign and not is_record(workspace, each.path)]
    for review in read_answers(workspace).get("review", {}).values():
        checks.add_objections(own, review["objections"])
    governing = _decisions(catalog, [each.path for each in own]) if decisions else []
    return checks.result(strict)._replace(decisions=governing)


def changes_in(workspace: Workspace, diff: "Diff") -> list[FileChange]:
    changed = diff.files()
    blobs = diff.blobs([blob for each in changed for blob in (each.before, each.after) if blob])

    def stored(blob: str) -> Source:
        if not blob:
            return MISSING
        return text_of(blobs[blob]) if blob in blobs else Source("", "unreadable")

    declared = declared_foreign(workspace, [each.path for each in changed])
    changes = []
    for path, before, after in changed:
        old = stored(before)
        new = read_text(workspace.root, path) if after is None else stored(after)
        if old != new or new.skipped:
            changes.append(_change(workspace, path, old, new, declared))
    return changes


def objection_findings(
    catalog: Catalog, changes: Sequence[FileChange], objections: Sequence[Objected]
) -> list[Violation]:
    checks = Checks(catalog)
    checks.add_objections(changes, objections)
    return [each for each in checks.result().findings if each["basis"] == "llm"]


def enforce_edit(catalog: Catalog, path: PathLike, before: str, after: str) -> Enforcement:
    """Check an edit that has not been made yet. `before` is empty for a new file."""
    workspace, checks = catalog.workspace, Checks(catalog)
    if (place := workspace.relative(path)) is not None:
        old, new = (text_of(text.encode(errors="replace")) for text in (before, after))
        declared = declared_foreign(workspace, [place])
        checks.run([_change(workspace, place, old if before else MISSING, new, declared)])
    return checks.result()


def example_hits(rule: Rule, file: str, text: str) -> list[Hit]:
    """Where a change that only adds this file would break the rule. Raises `BadInput`."""
    rule = checked(rule)
    # No file lies under this root, so nothing counts as the project's own.
    example = CodeFile(Path(os.devnull), "/".join(segments(file)), text.replace("\r\n", "\n"))
    is_companion = rule.kind == "companion" and matches(rule.target, example.path)
    return _hits(rule, example) if applies_to(rule, example) and not is_companion else []


def current_hits(workspace: Workspace, rule: Rule) -> list[Hit]:
    """Where today's files break the rule. A companion rule has none: it is about changes."""
    if (rule := checked(rule)).kind == "companion":
        return []
    files = (c for c in _all_files(workspace, rule) if is_subject_to(workspace, rule, c))
    read = (each for each in files if rule.kind == "path" or not each.unread)
    return [hit for change in read for hit in _hits(rule, change.after)]


def _hits(rule: Rule, file: CodeFile) -> list[Hit]:
    found = {use.line: use for use in breaches(rule, file)}
    return [Hit(file=file.path, line=n, text=shorten(use.name)) for n, use in found.items()]


def all_waivers(catalog: Catalog) -> list[Waived]:
    """Those of `enforce --all`, from only the files that may hold one."""
    checks = Checks(catalog)
    checks.run([each for each in _all_files(catalog.workspace) if each.after.marked_lines])
    return checks.result().waivers


def _all_files(workspace: Workspace, rule: Rule | None = None) -> Iterator[FileChange]:
    """Each as if it were new. With a rule, only those that it applies to."""
    root, inside = workspace.root, set[str]()
    hidden = {file.relative_to(root).as_posix() for file in not_checked_out(root)}
    paths = sorted({*list_files(workspace), *hidden})
    paths = [path for path in paths if not rule or applies_to(rule, CodeFile(root, path, ""))]
    declared = declared_foreign(workspace, paths)
    for done, path in enumerate(paths, 1):
        source = Source("", "not checked out") if path in hidden else read_text(root, path, inside)
        yield _change(workspace, path, MISSING, source, declared)
        if len(paths) > _BATCH and (done % _BATCH == 0 or done == len(paths)):
            workspace.progress("Checking", done, len(paths))


def _change(
    workspace: Workspace, path: str, old: Source, new: Source, declared: dict[str, Skip]
) -> FileChange:
    foreign = declared[path] if path in declared else evidently_foreign(workspace.root, path, new)
    return FileChange(workspace.root, path, old, new, foreign)


def _decisions(catalog: Catalog, paths: list[str]) -> list[Decision]:
    from lifecycle.context.governing import governing

    found: dict[str, Decision] = {}
    governed = governing(catalog, paths, infer=len(paths) <= _MOST_INFERRED)
    links = [(link, path) for path, each in governed.items() for link in each]
    for link, path in sorted(links, key=lambda pair: -pair[0].confidence):
        if link.record not in found:
            record = catalog.summary(link.record)
            found[link.record] = Decision(
                id=record["id"],
                file=record["file"],
                location=record["location"],
                title=record["title"],
                status=record["status"],
                basis=link.basis,
                files=[],
            )
        found[link.record]["files"].append(path)
    return list(found.values())
