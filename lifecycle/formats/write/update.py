"""Changing a record in place: only what differs is written, in the file's own syntax.

A change is tried in reverse as it is made. Where that would not give the lines that were there,
such as "Approved" or `superseded_by: null`, the trailing section keeps them.
"""

from collections.abc import Iterator
from typing import Final

from lifecycle.core.adr.model import ADREntity, checked_record
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.formats.read.links import Mention, pointers
from lifecycle.formats.read.page import NAME_LISTS, Page
from lifecycle.formats.read.parsed import Directory, Reference
from lifecycle.formats.read.record import keep_the_rest, reference_of
from lifecycle.formats.read.trailer import TrailerWriter, Wording, read_trailer, shared_start
from lifecycle.formats.write import links
from lifecycle.formats.write.content import write_content
from lifecycle.formats.write.draft import Lines, PageEdit, insert_block, remove_lines
from lifecycle.formats.write.header import write_date, write_names, write_title
from lifecycle.formats.write.house_style import HouseStyle
from lifecycle.formats.write.skeleton import skeleton
from lifecycle.formats.write.status import write_status
from lifecycle.project.files import decode

_MOST_LINES: Final = 2000
_MOST_CONTEXT: Final = 6
_LONGEST: Final = 1000
_TEXTS: Final = ("title", "context", "decision", "rationale", "alternatives_considered")

_WITH_A_LINK: Final = ("links", "status", "stated_status")


def undo_key(before: ADREntity, after: ADREntity) -> str:
    """What names this change, if it is one that can be undone."""
    is_rewritten = any(getattr(before, name) != getattr(after, name) for name in _TEXTS)
    if before.path is None or not after.history or is_rewritten or _is_undo(before, after):
        return ""
    if before.status is not after.status:
        return before.status.value
    return next((kind.value for kind in LinkKind if _gains(before, after, kind)), "")


def undone_by(before: ADREntity, after: ADREntity) -> set[str]:
    """The occasions that this change takes back."""
    emptied = {kind.value for kind in LinkKind if _gains(after, before, kind)}
    return emptied | ({after.status.value} if _is_undo(before, after) else set())


def as_undone(before: ADREntity, after: ADREntity) -> ADREntity:
    undo = after.history[-1].model_copy(update={"event": "undo"})
    return before.replace(history=[*after.history, undo])


def differences(occasion: str, usual: Lines, own: Lines) -> Iterator[Wording]:
    """Each with enough of the lines above it to be found again."""
    if usual == own:
        return
    from difflib import SequenceMatcher

    head = shared_start(usual, own)
    tail = shared_start(usual[head:][::-1], own[head:][::-1])
    old, new = usual[head : len(usual) - tail], own[head : len(own) - tail]
    if len(old) > _MOST_LINES:
        return
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            continue
        for top in range(head + start, max(-1, head + start - _MOST_CONTEXT), -1):
            seen = usual[top : head + stop]
            wanted = [*usual[top : head + start], *new[new_start:new_stop]]
            if wanted and any(seen) and len(_places(usual, seen)) == 1:
                wording = Wording(occasion, "\n".join(seen), "\n".join(wanted))
                yield from [wording] if len(wording.usual + wording.own) < _LONGEST else []
                break


def restore(draft: PageEdit, wordings: list[Wording]) -> None:
    """A wording lapses where its lines were edited since, or would now change a field."""
    for wording in reversed(wordings):
        lines, usual = draft.document.lines, wording.usual.split("\n")
        candidates = [
            [*lines[:at], *wording.own.split("\n"), *lines[at + len(usual) :]]
            for at in _places(lines[: draft.document.body_end], usual)[:1]
            if draft.can_hold(wording.own)
        ]
        draft.attempt(candidates, ["stated_status"])


def _places(lines: Lines, block: Lines) -> list[int]:
    starts = (at for at, line in enumerate(lines) if line == block[0])
    return [at for at in starts if lines[at : at + len(block)] == block]


def _is_undo(before: ADREntity, after: ADREntity) -> bool:
    added = after.history[len(before.history) :]
    return before.status is not after.status and any(entry.event == "undo" for entry in added)


def _gains(before: ADREntity, after: ADREntity, kind: LinkKind) -> bool:
    return bool(after.targets(kind)) and not before.targets(kind)


def update_record(data: bytes, before: ADREntity, after: ADREntity, directory: Directory) -> bytes:
    """The file `data`, which reads as `before`, changed so that it reads as `after`."""
    if before == after:
        return data
    path = after.path or before.path or ""
    decoded = decode(data, path)
    page = _closed(Page(decoded.text.split("\n"), path))
    draft = PageEdit(page, decoded.can_hold, directory.neighbours)
    unplaced = _write_page(draft, before, after, directory)
    occasion, undone = undo_key(before, after), undone_by(before, after)
    wordings = read_trailer(page.document).wordings
    restore(draft, [each for each in wordings if each.occasion in undone])
    wordings = [each for each in wordings if each.occasion not in {occasion, *undone}]
    if occasion and draft.page is not page:
        trial = PageEdit(draft.page, decoded.can_hold, directory.neighbours)
        _write_page(trial, after, as_undone(before, after), directory)
        usual, own = (each.lines[: each.body_end] for each in (trial.document, page.document))
        wordings += differences(occasion, usual, own)
    return decoded.encode("\n".join(_with_trailer(draft, after, unplaced, wordings)))


def _write_page(
    draft: PageEdit, before: ADREntity, after: ADREntity, directory: Directory
) -> list[tuple[LinkKind, str]]:
    """Gives the links that the page has no place for."""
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
    return linker.add_missing()


def _closed(page: Page) -> Page:
    """Close a code block or comment left open, which would swallow whatever is added."""
    document = page.document
    at = document.filled(0, document.body_end).stop
    if not document.outline.closer or document.outline.open_from >= at:
        return page
    lines = document.lines
    return Page([*lines[:at], document.outline.closer, *lines[at:]], document.path)


def _with_trailer(
    draft: PageEdit,
    record: ADREntity,
    unplaced: list[tuple[LinkKind, str]],
    wordings: list[Wording],
) -> Lines:
    document = draft.document
    trailer = read_trailer(document)
    writer = TrailerWriter(document, draft.can_hold)
    trailer.facts = [(kind.value, text, 0) for kind, text in unplaced]
    trailer.wordings = wordings
    keep_the_rest(record, draft.page, trailer, writer)
    block, lines = writer.lines(trailer), document.lines
    if not document.trailers:
        ended = lines if not lines[-1] else [*lines, ""]
        return insert_block(ended, len(ended) - 1, block) if block else lines
    first, *others = (document.filled(each.start, each.stop) for each in document.trailers)
    for other in reversed(others):
        lines = remove_lines(lines, other)
    return (
        [*lines[: first.start], *block, *lines[first.stop :]]
        if block
        else remove_lines(lines, first)
    )


class _Linker:
    """Keeps the page's links of each kind a prefix of the record's. The trailer has the rest."""

    def __init__(
        self, draft: PageEdit, directory: Directory, before: ADREntity, after: ADREntity
    ) -> None:
        self._draft = draft
        self._directory = directory
        self._after = after
        self._known = {*before.links, *after.links}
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
        dropped = set(wanted[kind]) - {link.target for link in self._known if link.kind is kind}
        wanted[kind] = [each for each in wanted[kind] if each not in dropped] + [record_id]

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

    def _identify(self, page: Page, mention: Mention) -> str:
        return self._directory.identify(reference_of(page.document, mention))

    def _ids(self, page: Page, kind: LinkKind) -> list[str]:
        return list(
            dict.fromkeys(self._identify(page, each) for each in page.mentions if each.kind is kind)
        )

    def _stale(self, kind: LinkKind) -> list[Mention]:
        """Links that the record has dropped, or that are out of order."""
        wanted = self._after.targets(kind)
        known = {link.target for link in self._known if link.kind is kind}
        in_order: list[str] = []
        for record_id in self._ids(self._draft.page, kind):
            if wanted[len(in_order) : len(in_order) + 1] == [record_id]:
                in_order.append(record_id)
        stale = known.difference(in_order)
        return [
            each
            for each in self._draft.page.mentions
            if each.kind is kind and self._identify(self._draft.page, each) in stale
        ]


def render_record(record: ADREntity, style: HouseStyle, directory: Directory) -> bytes:
    """The file for `record`, which has its id, number, path, date and history."""
    lines = skeleton(record, style)
    empty = checked_record(Page(lines, record.path or "").values, "The template")
    data = style.newline.join(lines).encode()
    return update_record(data, empty, record, directory)
