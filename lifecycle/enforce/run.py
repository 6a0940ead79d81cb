"""Gathering a change from git or from an agent's edit, and putting it through every check."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Final

from detectors.text import shorten
from lifecycle.codebase.files import (
    Source,
    language_of,
    list_files,
    read_source,
    skipped_by_name,
    source_of,
)
from lifecycle.codebase.globs import matches, segments
from lifecycle.codebase.manifests import is_manifest
from lifecycle.core.errors import BadInput
from lifecycle.enforce.checks import Checks
from lifecycle.enforce.index import BINDING, RuleIndex
from lifecycle.enforce.matching import applies_to, breaches
from lifecycle.enforce.results import (
    Decision,
    Enforcement,
    Hit,
    Objected,
    Skipped,
    Violation,
    Waived,
)
from lifecycle.enforce.uses import CodeFile, FileChange, Use
from lifecycle.enforce.written import Rule, checked
from lifecycle.project.private_state import read_answers
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.catalog import Catalog

if TYPE_CHECKING:
    from lifecycle.project.history import ChangedFile, Diff


#: Files that are parsed and held at once, where no move between them can matter.
_BATCH: Final = 200
#: Past this many changed files, only declared scopes and mentions give their decisions.
_MOST_INFERRED: Final = 200
_NONE: Final = Source("", "missing")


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
    index = RuleIndex(catalog)
    if everything:
        return _checked_whole(index, workspace, _code_files(workspace)).result(strict, [])
    from lifecycle.project.history import Diff

    diff = Diff(workspace, base=base, staged=staged)
    changed = diff.files()
    checks = Checks(index, lambda: diff.commit)
    changes = list(_changes(workspace, diff, changed, checks))
    checks.run(changes, is_whole=True)
    changed = [each for each in changed if not skipped_by_name(each.path)]
    changes = [each for each in changes if not _is_a_record(workspace, each.path)]
    paths = [each.path for each in changed if not _is_a_record(workspace, each.path)]
    # A model's objections bind nobody, so they are added after the verdict.
    is_ok = checks.result(strict, []).ok
    reviews = read_answers(workspace).get("review", {}).values()
    _add_objections(catalog, checks, changes, [o for note in reviews for o in note["objections"]])
    governing = _decisions(catalog, paths) if decisions else []
    return checks.result(strict, governing)._replace(ok=is_ok, files=len(changed))


def objection_findings(
    catalog: Catalog, changes: Sequence[FileChange], objections: Sequence[Objected]
) -> list[Violation]:
    checks = Checks(RuleIndex(catalog), lambda: None)
    _add_objections(catalog, checks, changes, objections)
    return [each for each in checks.result(False, []).findings if each["basis"] == "llm"]


def _add_objections(
    catalog: Catalog, checks: Checks, changes: Sequence[FileChange], objections: Sequence[Objected]
) -> None:
    """Those to these very changes, from records that still bind."""
    by_path = {change.path: change for change in changes}
    for each in objections:
        change, record, line = by_path.get(each["file"]), each["record"], each["line"]
        if not (change and change.version == each["version"] and catalog.path_of(record)):
            continue
        summary, use = catalog.summary(record), Use("pattern", "", line)
        if summary["status"] in BINDING and not checks.is_waived(record, change.after, use):
            message = f"May go against {summary['id']}: {each['reason']}"
            checks.add(record, change.path, line, "contradiction", message, each["quote"], "llm")


def enforce_edit(catalog: Catalog, path: PathLike, before: str, after: str) -> Enforcement:
    """Check an edit that has not been made yet. `before` is empty for a new file."""
    workspace = catalog.workspace
    place = workspace.relative(path)
    if place is None or skipped_by_name(place):
        return Enforcement(True, [], [], [], [], 0, 0)
    index = RuleIndex(catalog)
    checks = Checks(index, lambda: head_of(workspace))
    old, new = (source_of(text.encode(errors="replace")) for text in (before, after))
    checks.run(list(_readable(workspace, place, old if before else _NONE, new, checks)))
    return checks.result(False, [])


def example_hits(rule: Rule, file: str, text: str) -> list[Hit]:
    """Where a change that only adds this file would break the rule. Raises `BadInput`."""
    rule = checked(rule)
    # No file lies under this root, so nothing counts as the project's own.
    example = CodeFile(Path(os.devnull), "/".join(segments(file)), text.replace("\r\n", "\n"))
    is_companion = rule.kind == "companion" and matches(rule.target, example.path)
    return _hits(rule, example) if applies_to(rule, example) and not is_companion else []


def current_hits(workspace: Workspace, rule: Rule) -> list[Hit]:
    """Where today's files break the rule. A companion rule has none: it is about changes."""
    rule, root = checked(rule), workspace.root
    paths = _code_files(workspace) if rule.kind != "companion" else []
    wanted = (p for p in paths if applies_to(rule, CodeFile(root, p, "")))
    files = (
        CodeFile(root, p, read_source(root, p).text)
        for p in wanted
        if not _is_a_record(workspace, p)
    )
    return [hit for file in files for hit in _hits(rule, file)]


def _hits(rule: Rule, file: CodeFile) -> list[Hit]:
    found = {use.line: use for use in breaches(rule, file)}
    return [Hit(file=file.path, line=n, text=shorten(use.name)) for n, use in found.items()]


def all_waivers(catalog: Catalog) -> list[Waived]:
    """Those of `enforce --all`, from only the files that may hold one."""
    workspace = catalog.workspace
    paths = [p for p in _code_files(workspace) if "adrl" in read_source(workspace.root, p).text]
    if not paths:
        return []
    index = RuleIndex(catalog)
    return _checked_whole(index, workspace, paths).result(False, []).waivers


def head_of(workspace: Workspace) -> str | None:
    from lifecycle.project.history import History

    return History(workspace).resolve("HEAD") if workspace.git else None


def _code_files(workspace: Workspace) -> list[str]:
    return [path for path in list_files(workspace) if not skipped_by_name(path)]


def _checked_whole(index: RuleIndex, workspace: Workspace, paths: Sequence[str]) -> Checks:
    checks = Checks(index, lambda: head_of(workspace))
    files = _as_new(workspace, paths, checks)
    while batch := list(islice(files, _BATCH)):
        checks.run(batch)
    return checks


def _as_new(workspace: Workspace, paths: Sequence[str], checks: Checks) -> Iterator[FileChange]:
    for done, path in enumerate(paths, 1):
        yield from _readable(workspace, path, _NONE, read_source(workspace.root, path), checks)
        if len(paths) > _BATCH and (done % _BATCH == 0 or done == len(paths)):
            workspace.progress("Checking", done, len(paths))


def _changes(
    workspace: Workspace,
    diff: "Diff",
    changed: Sequence["ChangedFile"],
    checks: Checks,
) -> Iterator[FileChange]:
    blobs = diff.blobs([blob for each in changed for blob in (each.before, each.after) if blob])

    def stored(blob: str) -> Source:
        return source_of(blobs.get(blob, b"")) if blob else _NONE

    for path, before, after in changed:
        new = read_source(workspace.root, path) if after is None else stored(after)
        yield from _readable(workspace, path, stored(before), new, checks)


def _readable(
    workspace: Workspace, path: str, old: Source, new: Source, checks: Checks
) -> Iterator[FileChange]:
    before, after = (None if side == _NONE else side.text for side in (old, new))
    if skipped_by_name(path) or new.skipped not in ("", "missing"):
        if _is_code(path) and not skipped_by_name(path):
            checks.skipped.append(Skipped(file=path, reason=new.skipped))
        yield FileChange(workspace.root, path, before and "", after and "")
    elif before != after:
        yield FileChange(workspace.root, path, before, after)


def _is_code(path: str) -> bool:
    return bool(language_of(path)) or is_manifest(path)


def _is_a_record(workspace: Workspace, path: str) -> bool:
    return not _is_code(path) and workspace.folder_holding(workspace.root / path) is not None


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
