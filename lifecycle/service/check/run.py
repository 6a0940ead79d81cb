"""Running every rule over the project's folders."""

import datetime as dt
import os
from collections.abc import Iterator
from typing import Final

from lifecycle.artifacts.check import artifact_findings
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.folders import relative_path
from lifecycle.project.hook_log import hook_log
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.service.check import history, records
from lifecycle.service.check.base import Base
from lifecycle.service.check.changes import Changes
from lifecycle.service.check.epics import epic_findings
from lifecycle.service.check.finding import OPTIONAL_WARNINGS, Finding
from lifecycle.service.check.interruptions import interruptions
from lifecycle.service.check.links import Links
from lifecycle.service.check.rules import bad_rules
from lifecycle.service.check.scopes import empty_scopes
from lifecycle.service.check.settings import unknown_settings
from lifecycle.service.check.snapshot import Snapshot
from lifecycle.service.check.supersession import Supersessions

_PROPOSAL_DAYS: Final = 30


def check(workspace: Workspace, *, base: str | None = None) -> list[Finding]:
    """Every finding, in order of file and line. Writes nothing into the work tree.

    With `base`, a git ref, errors that it has too are only warnings, and hand edits since then
    that the machine could not have made are errors.
    """
    workspace.search_folders_again()
    workspace = workspace.own()
    ignored = ignored_codes(workspace)
    days = workspace.config.section("check").number("proposal_days", _PROPOSAL_DAYS)
    compared = None if base is None else Base(workspace, base)
    with Catalog(workspace) as catalog:
        folder = Snapshot.of(catalog)
        findings = [_unless_unmerged(each, catalog) for each in _contradictions(folder)]
        edited = list(history.edited_statuses(folder))
        if compared:
            changes = Changes(compared, folder)
            illegal = list(changes.findings())
            findings = [*changes.excuse(findings, _contradictions(changes.before)), *illegal]
            told = {each.file for each in illegal}
            edited = [each for each in edited if each.file not in told]
        findings += [
            *edited,
            *records.mismatched_numbers(folder),
            *records.stale_proposals(folder, dt.date.today(), days),
            *Links(catalog, folder).findings(),
            *empty_scopes(catalog, folder),
            *_skipped_files(catalog),
            *_hook_errors(workspace),
            *_unused_folders(workspace),
            *interruptions(workspace),
            *bad_rules(catalog),
            *epic_findings(catalog, base),
            *artifact_findings(workspace),
            *unknown_settings(workspace),
        ]
        own = {each for each in findings if not is_borrowed(catalog, each.file)}
    return sorted(each for each in own if each.code not in ignored)


def ignored_codes(workspace: Workspace) -> set[str]:
    settings = workspace.config.section("check")
    codes = set(settings.texts("ignore"))
    if not codes.issubset(OPTIONAL_WARNINGS):
        raise settings.invalid("ignore", f"a list of warnings: {', '.join(OPTIONAL_WARNINGS)}")
    return codes


def is_borrowed(catalog: Catalog, path: str) -> bool:
    """An epic's record, seen from a linked worktree. It is checked in the main one."""
    return catalog.file(path) != catalog.workspace.file_path(path)


def _contradictions(folder: Snapshot) -> Iterator[Finding]:
    yield from records.unreadable_files(folder)
    yield from records.duplicate_numbers(folder)
    yield from records.conflicting_statuses(folder)
    yield from Supersessions(folder).findings()


def _unless_unmerged(finding: Finding, catalog: Catalog) -> Finding:
    """An epic's record lives in the main work tree, but may be superseded from a linked one."""
    git, folder = catalog.workspace.git, catalog.workspace.folder
    if finding.code != "dangling_supersession" or not git or not folder.is_relative_to(git.top):
        return finding
    if any(record.path == finding.file for record in catalog.of_epics()):
        for top in git.worktrees():
            if os.path.isfile(
                os.path.normpath(top / folder.relative_to(git.top) / finding.others[0])
            ):
                remedy = f"It is in the worktree {top}. Merge that branch."
                return finding._replace(severity="warning", remedy=remedy)
    return finding


def _skipped_files(catalog: Catalog) -> Iterator[Finding]:
    for problem in catalog.skipped:
        remedy = "It was not checked. Make it a readable, regular file or folder."
        yield Finding(".", 1, "skipped_file", "warning", problem.message, remedy)


def _unused_folders(workspace: Workspace) -> Iterator[Finding]:
    for folder in workspace.unused_folders():
        yield Finding(
            relative_path(workspace.root / folder, workspace.folder),
            1,
            "unused_folder",
            "warning",
            f"{folder} holds records too, but {CONFIG_NAME} names other folders.",
            "To use every folder, remove `dir` and `dirs`; to choose, list them in `dirs`.",
        )


def _hook_errors(workspace: Workspace) -> Iterator[Finding]:
    log = hook_log(workspace.root)
    if log.is_file() and log.stat().st_size:
        message = "A hook has failed on this machine, and may have missed a decision."
        yield Finding(
            ".", 1, "hook_errors", "warning", message, f"Run `adrl doctor`, or read {log}."
        )
