"""`--fix`: mending what has one right answer, in one transaction."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack
from urllib.parse import quote

from lifecycle.check.links import BrokenLink, Links, finding_for
from lifecycle.check.run import ignored_codes, is_borrowed
from lifecycle.check.snapshot import Finding, Snapshot
from lifecycle.check.supersession import Succession, Supersessions
from lifecycle.core.adr import machine
from lifecycle.core.adr.guards import Call, Event, noted
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import Refusal
from lifecycle.project.files import decode
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.session import Session, WriteOptions, writing


def fix(workspace: Workspace, **options: Unpack[WriteOptions]) -> list[Finding]:
    """Gives the findings that were mended."""
    with writing(workspace.own(), **options) as (session, call):
        if call.key and session.with_key(call.key):
            return []
        folder = Snapshot.of(session.catalog)
        # Addresses first: they are found by their columns, which the other edits would move.
        fixed = [] if "broken_link" in ignored_codes(workspace) else _mend_links(session, folder)
        return sorted([*fixed, *_mend_supersessions(session, folder, call)])


def _mend_links(session: Session, folder: Snapshot) -> list[Finding]:
    by_page: dict[str, list[BrokenLink]] = defaultdict(list)
    for link in Links(session.catalog, folder).broken():
        if link.meant and not is_borrowed(session.catalog, link.page):
            by_page[link.page].append(link)
    for page, links in by_page.items():
        file = session.catalog.file(page)
        decoded = decode(session.files.read(file) or b"", page)
        lines = decoded.text.split("\n")
        for link in reversed(links):
            line = lines[link.line - 1]
            address = quote(
                relative_path(session.workspace.file_path(str(link.meant)), file.parent)
            )
            address = f"./{address}" if link.address[:2] == "./" and address[0] != "." else address
            rest = line[link.column :].replace(link.address, address, 1)
            lines[link.line - 1] = line[: link.column] + rest
        session.files.write(file, decoded.encode("\n".join(lines)))
    return [finding_for(link) for links in by_page.values() for link in links]


def _mend_supersessions(session: Session, folder: Snapshot, call: Call) -> Iterator[Finding]:
    supersessions = Supersessions(folder)
    by_old: dict[str, list[tuple[Succession, Finding]]] = defaultdict(list)
    # In a chain, each record must still be accepted when it retires the one before.
    for succession in supersessions.oldest_first():
        finding = supersessions.judge(succession)
        if finding and finding.fixable and not is_borrowed(session.catalog, finding.file):
            by_old[succession.old.path].append((succession, finding))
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
    old = session.get(successions[0].old.path)
    claimants = tuple(session.get(each.new.path).id for each in successions if each.new_line)
    if claimants and old.status is not ADRStatus.SUPERSEDED:
        machine.fire(session, old, Event("supersede", targets=claimants), call)
        successions = [each for each in successions if not each.new_line]
    for each in successions:
        old, new = session.get(each.old.path), session.get(each.new.path)
        silent, kind, target = (
            (old, LinkKind.SUPERSEDED_BY, new.id)
            if each.new_line
            else (new, LinkKind.SUPERSEDES, old.id)
        )
        linked = silent.linked(kind, target)
        session.put(noted(linked, call, "link", reason=kind.value, targets=(target,)))
