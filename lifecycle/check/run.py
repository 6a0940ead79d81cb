"""Running every check, and `--fix` for what has one right answer."""

import datetime as dt
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Final, Unpack
from urllib.parse import quote

from lifecycle.check import records
from lifecycle.check.base import Changes
from lifecycle.check.epics import epic_findings
from lifecycle.check.links import BrokenLink, Links, deleted_files, unknown_citations
from lifecycle.check.snapshot import OPTIONAL_WARNINGS, Finding, Snapshot, is_borrowed, warning
from lifecycle.check.supersession import Supersessions
from lifecycle.core.adr import machine
from lifecycle.core.adr.guards import Call, Event, noted
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import Refusal
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.files import decode, read_bytes
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace, hook_log
from lifecycle.records.catalog import Catalog
from lifecycle.records.index_pages import index_pages
from lifecycle.records.links import Succession
from lifecycle.records.recovery import interrupted_changes
from lifecycle.records.session import Session, WriteOptions, writing

_PROPOSAL_DAYS: Final = 30


def check(
    workspace: Workspace,
    base: str | None = None,
    others: Callable[[Workspace], Iterable[Finding]] = lambda workspace: (),
) -> list[Finding]:
    """Every finding, in order of file and line. Writes nothing into the work tree.

    With `base`, a git ref, errors that it has too are only warnings, and hand edits since then
    that the machine could not have made are errors. `others` checks the files of other features.
    """
    workspace.search_folders_again()
    workspace = workspace.own()
    ignored = ignored_codes(workspace)
    days = workspace.config.section("check").number("proposal_days", _PROPOSAL_DAYS)
    with Catalog(workspace) as catalog:
        folder = Snapshot.of(catalog)
        findings = [_unless_unmerged(each, catalog) for each in _contradictions(folder)]
        edited = list(records.edited_statuses(folder))
        if base is not None:
            changes = Changes(workspace, base, folder)
            illegal = list(changes.findings())
            findings = [*changes.excuse(findings, _contradictions(changes.before)), *illegal]
            told = {each.file for each in illegal}
            edited = [each for each in edited if each.file not in told]
        findings += [
            *edited,
            *records.mismatched_numbers(folder),
            *records.stale_proposals(folder, dt.date.today(), days),
            *Links(catalog, folder).findings(),
            *records.empty_scopes(catalog, folder),
            *_stale_indexes(catalog),
            *(unknown_citations(catalog) if "unknown_citation" not in ignored else ()),
            *(deleted_files(catalog) if "deleted_file" not in ignored else ()),
            *_surroundings(catalog),
            *records.bad_rules(catalog, folder),
            *epic_findings(catalog, base),
            *others(workspace),
        ]
        own = {each for each in findings if not is_borrowed(catalog, each.file)}
    return sorted(each for each in own if each.code not in ignored)


def ignored_codes(workspace: Workspace) -> set[str]:
    settings = workspace.config.section("check")
    codes = set(settings.texts("ignore"))
    if not codes.issubset(known := OPTIONAL_WARNINGS.split()):
        raise settings.invalid("ignore", f"a list of warnings: {', '.join(known)}")
    return codes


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
            there = top / folder.relative_to(git.top) / finding.others[0]
            if os.path.isfile(os.path.normpath(there)):
                remedy = f"It is in the worktree {top}. Merge that branch."
                return finding._replace(severity="warning", remedy=remedy)
    return finding


def _stale_indexes(catalog: Catalog) -> Iterator[Finding]:
    for page in index_pages(catalog, read_bytes):
        for record, line, shown, is_mendable in page.gaps():
            message = f"The index lacks {record['id']} ({record['title']})."
            if shown:
                message = f"The index has {record['id']} as {shown}, but it is {record['status']}."
            remedy = "Run `adrl check --fix`." if is_mendable else "Add it under its heading."
            finding = warning(page.file, line, "stale_index", message, remedy, record["file"])
            yield finding._replace(fixable=is_mendable)


def _surroundings(catalog: Catalog) -> Iterator[Finding]:
    """What is wrong around the records: with folders, settings, hooks and unfinished changes."""
    workspace = catalog.workspace
    for problem in catalog.listing.skipped:
        remedy = "It was not checked. Make it a readable, regular file or folder."
        yield warning(".", 1, "skipped_file", problem.message, remedy)
    for folder in workspace.unused_folders():
        file = relative_path(workspace.root / folder, workspace.folder)
        remedy = f"To read it, list it with the other folders as `dirs` in {CONFIG_NAME}."
        message = f"{folder} holds records too, but is not read."
        yield warning(file, 1, "unused_folder", message, remedy)
    for config in (workspace.config, workspace.user_config):
        for unknown in config.unknown:
            key = re.escape(unknown.name.rpartition(".")[2])
            assignment = rf"(?:^|[\[.{{,])[\s\"']*{key}[\s\"']*[=\].]"
            line = records.line_of(Path(config.source), assignment)
            file = relative_path(config.source, workspace.folder)
            message = f"`{unknown.name[:100]}` is not a setting, and has no effect."
            yield warning(file, line, "unknown_setting", message, unknown.advice)
    if (log := hook_log(workspace.root)).is_file() and log.stat().st_size:
        message = "A hook has failed on this machine, and may have missed a decision."
        yield warning(".", 1, "hook_errors", message, f"Run `adrl doctor`, or read {log}.")
    for change in interrupted_changes(workspace):
        names = ", ".join(file["location"] for file in change.files)
        message = f"A change to {names} was interrupted, and may be half made."
        remedy = "Run `adrl recover` to see it, and to finish, undo or discard it."
        yield warning(".", 1, "interrupted_change", message, remedy)


def fix(workspace: Workspace, **options: Unpack[WriteOptions]) -> list[Finding]:
    """Gives the findings that were mended."""
    with writing(workspace.own(), **options) as (session, call):
        if call.key and session.with_key(call.key):
            return []
        folder = Snapshot.of(session.catalog)
        # Addresses first: they are found by their columns, which the other edits would move.
        ignored = ignored_codes(workspace)
        fixed = [] if "broken_link" in ignored else _mend_links(session, folder)
        if "stale_index" not in ignored:
            stale = [each for each in _stale_indexes(session.catalog) if each.fixable]
            session.listed_anew |= {each.others[0] for each in stale}
            fixed += stale
        return sorted([*fixed, *_mend_supersessions(session, folder, call)])


def _mend_links(session: Session, folder: Snapshot) -> list[Finding]:
    by_page: dict[str, list[BrokenLink]] = defaultdict(list)
    for link in Links(session.catalog, folder).broken():
        if link.meant and not is_borrowed(session.catalog, link.finding.file):
            by_page[link.finding.file].append(link)
    for page, links in by_page.items():
        file = session.catalog.file(page)
        decoded = decode(session.files.read(file) or b"", page)
        lines = decoded.text.split("\n")
        for link in reversed(links):
            at = link.finding.line - 1
            meant = session.workspace.file_path(str(link.meant))
            address = quote(relative_path(meant, file.parent))
            address = f"./{address}" if link.address[:2] == "./" and address[0] != "." else address
            rest = lines[at][link.column :].replace(link.address, address, 1)
            lines[at] = lines[at][: link.column] + rest
        session.files.write(file, decoded.encode("\n".join(lines)))
    return [link.finding for links in by_page.values() for link in links]


def _mend_supersessions(session: Session, folder: Snapshot, call: Call) -> Iterator[Finding]:
    supersessions = Supersessions(folder)
    by_old: dict[str, list[tuple[Succession, Finding]]] = defaultdict(list)
    # In a chain, each record must still be accepted when it retires the one before.
    for succession in supersessions.successions:
        finding = supersessions.judge(succession)
        if finding and finding.fixable and not is_borrowed(session.catalog, finding.file):
            by_old[succession.old].append((succession, finding))
    for path, mendable in by_old.items():
        try:
            _complete(session, [succession for succession, _ in mendable], call)
        except Refusal as refusal:
            session.workspace.warn(f"{path} was not fixed: {refusal.message}")
        else:
            yield from (finding for _, finding in mendable)
            call = replace(call, key="")


def _complete(session: Session, successions: list[Succession], call: Call) -> None:
    """Write the missing side of each of one record's successions."""
    old = session.get(successions[0].old)
    claimants = tuple(session.get(each.new).id for each in successions if each.new_line)
    if claimants and old.status is not ADRStatus.SUPERSEDED:
        machine.fire(session, old, Event("supersede", targets=claimants), call)
        successions = [each for each in successions if not each.new_line]
    for each in successions:
        old, new = session.get(each.old), session.get(each.new)
        silent, kind, target = new, LinkKind.SUPERSEDES, old.id
        if each.new_line:
            silent, kind, target = old, LinkKind.SUPERSEDED_BY, new.id
        linked = silent.linked(kind, target)
        session.put(noted(linked, call, "link", reason=kind.value, targets=(target,)))
