"""The rules of supersession: both records agree, the successor was accepted, and nothing loops."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Final, NamedTuple

from lifecycle.check.records import standing_moves
from lifecycle.check.snapshot import Entry, Finding, Snapshot, error, name_in, warning
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.read.links import pointers
from lifecycle.project.record_names import record_name

_NOT_ACCEPTED: Final = (ADRStatus.PROPOSED, ADRStatus.REJECTED)
_FIX: Final = "Run `adrl check --fix`."
_REPLACING: Final = r"(?i)super[sc]ed|replac|revert|revers|instead of"


class Succession(NamedTuple):
    """That `new` replaces `old`, with the line on which each says so, or 0."""

    old: Entry
    new: Entry
    old_line: int
    new_line: int


class Supersessions:
    def __init__(self, folder: Snapshot) -> None:
        self._folder = folder
        lines: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
        #: The older and the newer of two records, where either says that only a part changed.
        self._amended = set()
        for entry in folder.entries.values():
            for link in entry.references:
                if link.kind is LinkKind.RELATES or len(found := folder.targets(entry, link)) != 1:
                    continue
                by_new = link.kind in (LinkKind.SUPERSEDES, LinkKind.AMENDS)
                pair = (found[0].path, entry.path) if by_new else (entry.path, found[0].path)
                if link.kind in (LinkKind.AMENDS, LinkKind.AMENDED_BY):
                    self._amended.add(pair)
                else:
                    lines[pair][by_new] = lines[pair][by_new] or link.line
        pairs = [
            pair
            for pair, (old_line, _) in lines.items()
            if old_line or not _only_intends(folder.entries[pair[1]])
            # "Rejected in favour of" only shows the way, and asks nothing of the other record.
            if lines[pair][1] or folder.entries[pair[0]].status is not ADRStatus.REJECTED
        ]
        order = _in_order(pairs)
        loopless = {*order, *_in_order((new, old) for old, new in pairs)}
        self._looping = {path for pair in pairs for path in pair} - loopless
        #: Each before those that replace its successor.
        self.successions = [
            Succession(folder.entries[old], folder.entries[new], *lines[old, new])
            for old, new in sorted(pairs, key=lambda pair: order.get(pair[0], 0))
        ]

    def findings(self) -> Iterator[Finding]:
        yield from filter(None, map(self.judge, self.successions))
        replaced = {each.old.path for each in self.successions}
        for entry in self._folder.entries.values():
            own = self._folder.id_of(entry)
            for link in entry.references:
                by_new = link.kind is LinkKind.SUPERSEDES
                if link.kind.startswith("supersede") and self._folder.is_dangling(entry, link):
                    verb, name = "supersedes" if by_new else "is superseded by", name_in(link)
                    message = f"{own} {verb} {name}, and there is no such record."
                    remedy = "Restore that record, or correct the link."
                    found = warning if by_new and _only_intends(entry) else error
                    yield found(
                        entry.path, link.line, "dangling_supersession", message, remedy, name
                    )
            is_named = entry.path in replaced or _names_successor(entry)
            if entry.status is ADRStatus.SUPERSEDED and not is_named:
                message = f"{own} is superseded, but names no record as successor."
                remedy = 'Add "by" and a link to the record that replaced it.'
                yield warning(entry.path, entry.status_line, "no_successor", message, remedy)

    def judge(self, succession: Succession) -> Finding | None:
        """What is wrong with a succession. It is told in the old record, if that states it."""
        if not (fault := self._fault(succession)):
            return None
        old, new, old_line, new_line = succession
        here, there = (old, new) if old_line else (new, old)
        code, message, remedy = fault
        found = warning if code == "partial_supersession" else error
        finding = found(here.path, old_line or new_line, code, message, remedy, there.path)
        return finding._replace(fixable=remedy.startswith(_FIX))

    def _fault(self, succession: Succession) -> tuple[str, str, str] | None:
        """Its code, message and remedy."""
        old, new, old_line, new_line = succession
        folder = self._folder
        old_id, new_id = folder.id_of(old), folder.id_of(new)
        if {old.path, new.path} <= self._looping:
            loop = (
                "itself" if old is new else f"{old_id}, which in turn comes to supersede {new_id}"
            )
            remedy = "Remove the link that points the wrong way."
            return "supersession_cycle", f"{new_id} supersedes {loop}.", remedy
        if new.status in _NOT_ACCEPTED:
            remedy = (
                "Name the accepted record that replaces it, or give it its earlier status back."
            )
            if new.status is ADRStatus.PROPOSED:
                accept = f"adrl accept {folder.argument(new)}"
                remedy = f"Run `{accept}`, or until then leave {old_id} as it was."
            message = f"{old_id} is superseded by {new_id}, which is {new.status}."
            return "successor_not_accepted", message, remedy
        is_retired = old.status is ADRStatus.SUPERSEDED
        if (old.path, new.path) in self._amended and not (old_line or is_retired):
            message = f"{new_id} supersedes {old_id} here, but elsewhere it only amends it."
            remedy = f'{old_id} keeps its status. Write "Amends" here, or supersede all of it.'
            return "partial_supersession", message, remedy
        if not old_line:
            state = "has no status" if old.status is ADRStatus.UNKNOWN else f"is {old.status}"
            state = "does not name it" if is_retired else state
            state = "names another successor" if _names_successor(old) else state
            can_fix = not _names_successor(old) and (is_retired or _can_retire(old, new))
            remedy = _FIX if can_fix else f"Say so in {old_id}."
            remedy += ' If it replaces only a part, write "Amends" instead.'
            return (
                "one_sided_supersession",
                f"{new_id} supersedes {old_id}, but {old_id} {state}.",
                remedy,
            )
        if old.status in (ADRStatus.PROPOSED, ADRStatus.ACCEPTED):
            command = f"adrl supersede {folder.argument(old)} --by {folder.argument(new)}"
            remedy = (
                _FIX
                if new_line and _can_retire(old, new)
                else f"Run `{command}`, or remove the link."
            )
            message = f"{old_id} is {old.status}, yet says that {new_id} supersedes it."
            return "conflicting_status", message, remedy
        if new_line or _speaks_of(new, folder.text_of(new.path), old):
            return None
        message = f"{old_id} is superseded by {new_id}, but {new_id} does not say so."
        return "one_sided_supersession", message, _FIX


def _speaks_of(new: Entry, text: str, old: Entry) -> bool:
    """Whether a successor names its predecessor anywhere, or its title says that it replaces."""
    if record_name(old.path) in text or re.search(_REPLACING, new.title):
        return True
    for line in text.split("\n"):
        is_about_it = bool(re.search(_REPLACING, line))
        numbers = (
            p.number
            for p in pointers(line[:2000], new.path, {}, old.own_id)
            if is_about_it or not p.is_bare_number
        )
        if (old.number is not None and old.number in numbers) or (
            is_about_it and old.title.casefold() in line.casefold()
        ):
            return True
    return False


def _names_successor(entry: Entry) -> bool:
    return any(each.kind is LinkKind.SUPERSEDED_BY for each in entry.references)


def _can_retire(old: Entry, new: Entry) -> bool:
    is_settled_elsewhere = old.status is ADRStatus.PROPOSED and old.epic
    return new.status is ADRStatus.ACCEPTED and not (
        old.status is ADRStatus.REJECTED or old.has_conflicting_statuses or is_settled_elsewhere
    )


def _only_intends(entry: Entry) -> bool:
    """A record that was never accepted may say what it would supersede, and that binds nobody."""
    if entry.status is ADRStatus.UNKNOWN:
        return entry.has_conflicting_statuses or any(s.event == "undo" for s in entry.history)
    moves = standing_moves(entry.history)
    retired_unaccepted = bool(moves) and (
        moves[0].before in (ADRStatus.PROPOSED, ADRStatus.UNKNOWN)
        and moves[0].after in (ADRStatus.SUPERSEDED, ADRStatus.DEPRECATED)
    )
    return entry.status in _NOT_ACCEPTED or retired_unaccepted


def _in_order(pairs: Iterable[tuple[str, str]]) -> dict[str, int]:
    """A place for each path after all that lead to it. One in or after a loop gets none."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for first, second in pairs:
        sorter.add(second, first)
    with suppress(CycleError):
        sorter.prepare()
    order: list[str] = []
    while ready := sorter.get_ready():
        order += ready
        sorter.done(*ready)
    return {path: at for at, path in enumerate(order)}
