"""Changing a record in place: only what differs is written, in the file's own syntax."""

from collections.abc import Sequence
from typing import Final, Protocol

from lifecycle.core.adr.model import ADREntity, checked_record
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.formats.read.links import Mention, Reference, pointers
from lifecycle.formats.read.page import NAME_LISTS, Page
from lifecycle.formats.read.record import keep_the_rest, reference_of
from lifecycle.formats.read.trailer import TrailerWriter, read_trailer
from lifecycle.formats.write import links
from lifecycle.formats.write.content import write_content, write_date, write_names, write_title
from lifecycle.formats.write.draft import Lines, PageEdit, insert_block, remove_lines
from lifecycle.formats.write.house_style import HouseStyle
from lifecycle.formats.write.skeleton import skeleton
from lifecycle.formats.write.status import write_status
from lifecycle.project.files import decode

_WITH_A_LINK: Final = ("links", "status", "stated_status")


class Directory(Protocol):
    """The folder, as seen by a writer of links."""

    def target(self, record_id: str) -> links.Target: ...

    def identify(self, reference: Reference) -> str:
        """The id that a reference stands for."""
        ...

    def neighbours(self) -> Sequence[Page]:
        """Recent records and those being changed, for habits that one file does not show."""
        ...


def update_record(data: bytes, before: ADREntity, after: ADREntity, directory: Directory) -> bytes:
    """The file `data`, which reads as `before`, changed so that it reads as `after`."""
    if before == after:
        return data
    path = after.path or before.path or ""
    decoded = decode(data, path)
    page = _closed(Page(decoded.text.split("\n"), path))
    draft = PageEdit(page, decoded.can_hold, directory.neighbours)
    linker = _Linker(draft, directory, before, after)
    if before.title != after.title:
        write_title(draft, after.title)
    linker.remove_stale()
    if (draft.page.status, before.stated_status) != (after.status, after.stated_status):
        write_status(draft, after)
    if before.date != after.date:
        write_date(draft, after.date)
    for role in NAME_LISTS:
        if getattr(before, role) != getattr(after, role):
            write_names(draft, role, getattr(after, role))
    write_content(draft, before, after)
    linker.remove_stale()
    unplaced = linker.add_missing()
    if before.status is not after.status and after.history and after.history[-1].event == "undo":
        _restore_wording(draft, after.status)
    return decoded.encode("\n".join(_with_trailer(draft, after, unplaced)))


def _restore_wording(draft: PageEdit, status: str) -> None:
    """Version 0.2 kept a file's own words in a comment. They lapse where the lines were edited."""
    for occasion, usual, own in reversed(read_trailer(draft.document).wordings):
        text = "\n".join(["", *draft.document.lines])
        if occasion == status and draft.can_hold(own):
            restored = text.replace(f"\n{usual}\n", f"\n{own}\n", 1)
            draft.attempt([restored.split("\n")[1:]], ["stated_status"])


def _closed(page: Page) -> Page:
    """Close a code block or comment left open, which would swallow whatever is added."""
    document = page.document
    at = document.filled(0, document.body_end).stop
    if not document.outline.closer or document.outline.open_from >= at:
        return page
    lines = document.lines
    return Page([*lines[:at], document.outline.closer, *lines[at:]], document.path)


def _with_trailer(
    draft: PageEdit, record: ADREntity, unplaced: list[tuple[LinkKind, str]]
) -> Lines:
    document = draft.document
    trailer = read_trailer(document)
    writer = TrailerWriter(document, draft.can_hold)
    trailer.facts = [(kind.value, text, 0) for kind, text in unplaced]
    keep_the_rest(record, draft.page, trailer, writer)
    block, lines = writer.lines(trailer), document.lines
    if not document.trailers:
        ended = lines if not lines[-1] else [*lines, ""]
        return insert_block(ended, len(ended) - 1, block) if block else lines
    first, *others = (document.filled(each.start, each.stop) for each in document.trailers)
    for other in reversed(others):
        lines = remove_lines(lines, other)
    if not block:
        return remove_lines(lines, first)
    return [*lines[: first.start], *block, *lines[first.stop :]]


class _Linker:
    """Keeps the page's links of each kind a prefix of the record's. The trailer has the rest."""

    def __init__(
        self, draft: PageEdit, directory: Directory, before: ADREntity, after: ADREntity
    ) -> None:
        self._draft = draft
        self._directory = directory
        self._after = after
        self._before = before

    def remove_stale(self) -> None:
        for kind in LinkKind:
            while (stale := self._stale(kind)) and self._remove(stale[-1]):
                continue

    def add_missing(self) -> list[tuple[LinkKind, str]]:
        unplaced = []
        for kind in LinkKind:
            shown = self._ids(self._draft.page, kind)
            missing = [each for each in self._after.targets(kind) if each not in shown]
            # A link that is in the trailing section stays there.
            while missing and missing[0] not in self._kept(kind) and self._add(kind, missing[0]):
                del missing[0]
            unplaced += [(kind, self._as_text(kind, record_id)) for record_id in missing]
        return unplaced

    def _remove(self, mention: Mention) -> bool:
        def count(page: Page) -> int:
            return sum(each[:3] == mention[:3] for each in page.mentions)

        old = self._draft.page
        others = {each[:3] for each in old.mentions if each is not mention}

        def is_gone(page: Page) -> bool:
            return count(page) < count(old)

        def is_alone_gone(page: Page) -> bool:
            return is_gone(page) and others <= {each[:3] for each in page.mentions}

        return any(
            self._draft.attempt(links.removals(old, mention), _WITH_A_LINK, goal)
            for goal in (is_alone_gone, is_gone)
        )

    def _kept(self, kind: LinkKind) -> list[str]:
        has_any = any(name == kind for name, _, _ in read_trailer(self._draft.document).facts)
        return self._before.targets(kind) if has_any else []

    def _add(self, kind: LinkKind, record_id: str) -> bool:
        wanted = {each: self._ids(self._draft.page, each) for each in LinkKind}
        # "Superseded (see ADR-3)" names a successor only until a real one is put first.
        wanted[kind] = [each for each in wanted[kind] if each in self._known(kind)] + [record_id]

        def is_linked(page: Page) -> bool:
            return all(self._ids(page, each) == ids for each, ids in wanted.items())

        target = self._directory.target(record_id)
        if target.path is None and target.id != self._draft.one_line(target.id):
            return False
        return self._draft.attempt(links.additions(self._draft, kind, target), ["links"], is_linked)

    def _as_text(self, kind: LinkKind, record_id: str) -> str:
        text = links.link_text(self._draft, self._directory.target(record_id))
        found = pointers(text, self._draft.document.path, {}, self._draft.page.own_id)
        ids = [
            self._directory.identify(Reference(kind, *each[2:4], 0, text=each.text or text))
            for each in found
        ]
        if ids == [record_id] and text == self._draft.one_line(text):
            return text
        return TrailerWriter(self._draft.document, self._draft.can_hold).value(record_id, True)

    def _identify(self, mention: Mention) -> str:
        return self._directory.identify(reference_of(mention))

    def _ids(self, page: Page, kind: LinkKind) -> list[str]:
        return list(
            dict.fromkeys(self._identify(each) for each in page.mentions if each.kind is kind)
        )

    def _stale(self, kind: LinkKind) -> list[Mention]:
        """Links that the record has dropped, or that are out of order."""
        wanted = self._after.targets(kind)
        in_order: list[str] = []
        for record_id in self._ids(self._draft.page, kind):
            if wanted[len(in_order) : len(in_order) + 1] == [record_id]:
                in_order.append(record_id)
        stale, mentions = self._known(kind).difference(in_order), self._draft.page.mentions
        return [each for each in mentions if each.kind is kind and self._identify(each) in stale]

    def _known(self, kind: LinkKind) -> set[str]:
        return {*self._before.targets(kind), *self._after.targets(kind)}


def render_record(record: ADREntity, style: HouseStyle, directory: Directory) -> bytes:
    """The file for `record`, which has its id, number, path, date and history."""
    lines = skeleton(record, style)
    empty = checked_record(Page(lines, record.path or "").values, "The template")
    data = style.newline.join(lines).encode()
    return update_record(data, empty, record, directory)
