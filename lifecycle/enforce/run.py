"""Gathering a change from git or from an agent's edit, and putting it through every check."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Final

from lifecycle.codebase.files import (
    Source,
    language_of,
    list_files,
    read_source,
    skipped_by_name,
    source_of,
)
from lifecycle.codebase.manifests import is_manifest
from lifecycle.core.errors import BadInput
from lifecycle.enforce.checks import Checks
from lifecycle.enforce.index import RuleIndex
from lifecycle.enforce.results import Decision, Enforcement, Skipped, Waived
from lifecycle.enforce.uses import FileChange
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.catalog import Catalog

if TYPE_CHECKING:
    from lifecycle.project.history import ChangedFile, Diff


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
    llm: bool = False,
    decisions: bool = True,
    tree: Workspace | None = None,
) -> Enforcement:
    """Check what the work tree adds to `HEAD`, untracked files included.

    `staged` checks the index instead, `base` all since the branch left that ref, and `everything`
    each file as if it were new. `decisions=False` spares finding the records that govern the
    files. `tree` is another work tree, whose code is checked against these records.
    """
    if sum((base is not None, staged, everything)) > 1 or (llm and everything):
        message = "--staged, --base and --all exclude each other, and --llm needs a change."
        raise BadInput("bad_usage", message, "Give one of them.")
    workspace = tree or catalog.workspace
    index = RuleIndex(catalog)
    if everything:
        return _checked_whole(index, workspace, _code_files(workspace)).result(strict, [])
    from lifecycle.project.history import Diff

    diff = Diff(workspace, base=base, staged=staged)
    changed = [each for each in diff.files() if not skipped_by_name(each.path)]
    checks = Checks(index, lambda: diff.commit)
    changes = list(_changes(workspace, diff, changed, checks, any_text=llm))
    checks.run(changes)
    paths = [each.path for each in changed if not _is_a_record(workspace, each.path)]
    governing = _decisions(catalog, paths) if decisions or llm else []
    if llm:
        from lifecycle.enforce.judge import judge

        judge(catalog, changes, governing, checks)
    return checks.result(strict, governing)._replace(files=len(changed))


def enforce_edit(catalog: Catalog, path: PathLike, before: str, after: str) -> Enforcement:
    """Check an edit that has not been made yet. `before` is empty for a new file."""
    workspace = catalog.workspace
    place = workspace.relative(path)
    if place is None or skipped_by_name(place) or not _is_code(place):
        return Enforcement(True, [], [], [], [], 0, 0)
    index = RuleIndex(catalog)
    checks = Checks(index, lambda: head_of(workspace))
    old, new = (source_of(text.encode(errors="replace")) for text in (before, after))
    checks.run(list(_readable(workspace, place, old, new, checks)))
    return checks.result(False, [])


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
    return [path for path in list_files(workspace) if _is_code(path) and not skipped_by_name(path)]


def _checked_whole(index: RuleIndex, workspace: Workspace, paths: Sequence[str]) -> Checks:
    checks = Checks(index, lambda: head_of(workspace))
    files = _as_new(workspace, paths, checks)
    while batch := list(islice(files, _BATCH)):
        checks.run(batch)
    return checks


def _as_new(workspace: Workspace, paths: Sequence[str], checks: Checks) -> Iterator[FileChange]:
    for done, path in enumerate(paths, 1):
        yield from _readable(workspace, path, Source(""), read_source(workspace.root, path), checks)
        if len(paths) > _BATCH and (done % _BATCH == 0 or done == len(paths)):
            workspace.progress("Checking", done, len(paths))


def _changes(
    workspace: Workspace,
    diff: "Diff",
    changed: Sequence["ChangedFile"],
    checks: Checks,
    any_text: bool,
) -> Iterator[FileChange]:
    wanted = [each for each in changed if any_text or _is_code(each.path)]
    blobs = diff.blobs([blob for each in wanted for blob in (each.before, each.after) if blob])
    for path, before, after in wanted:
        new = (
            read_source(workspace.root, path) if after is None else source_of(blobs.get(after, b""))
        )
        if not _is_a_record(workspace, path):
            old = source_of(blobs.get(before, b""))
            yield from _readable(workspace, path, old, new, checks)


def _readable(
    workspace: Workspace, path: str, old: Source, new: Source, checks: Checks
) -> Iterator[FileChange]:
    if new.skipped not in ("", "missing"):
        checks.skipped.append(Skipped(file=path, reason=new.skipped))
    elif old.text != new.text:
        yield FileChange(workspace.root, path, old.text, new.text)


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
