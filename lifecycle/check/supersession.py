"""The rules of supersession: both records agree, the successor was accepted, and nothing loops."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Final

from lifecycle.check.snapshot import Entry, Finding, Snapshot, error, name_in, warning
from lifecycle.core.adr.guards import standing_moves
from lifecycle.core.adr.vocabulary import RETIRED, ADRStatus, LinkKind
from lifecycle.formats.read.links import pointers
from lifecycle.project.record_names import record_name
from lifecycle.records.links import Succession

_NOT_ACCEPTED: Final = (ADRStatus.PROPOSED, ADRStatus.REJECTED)
_FIX: Final = "Run `adrl check --fix`."
_REPLACING: Final = r"(?i)super[sc]ed|replac|revert|revers|instead of"


class Supersessions:
    def __init__(self, folder: Snapshot) -> None:
        self._folder = folder
        binding = [
            each
            for each in folder.resolver.successions.values()
            if each.old_line or not _only_intends(folder.entries[each.new])
            # "Rejected in favour of" only shows the way, and asks nothing of the other record.
            if each.new_line or folder.entries[each.old].status is not ADRStatus.REJECTED
        ]
        pairs = [(each.old, each.new) for each in binding]
        order = _in_order(pairs)
        loopless = {*order, *_in_order((new, old) for old, new in pairs)}
        self._looping = {path for pair in pairs for path in pair} - loopless
        #: Each before those that replace its successor.
        self.successions = sorted(binding, key=lambda each: order.get(each.old, 0))

    def findings(self) -> Iterator[Finding]:
        yield from filter(None, map(self.judge, self.successions))
        replaced = {each.old for each in self.successions}
        for entry in self._folder.entries.values():
            for link in entry.references:
                by_new = link.kind is LinkKind.SUPERSEDES
                if link.kind.startswith("supersede") and self._folder.is_dangling(entry, link):
                    verb, name = "supersedes" if by_new else "is superseded by", name_in(link)
                    message = f"{entry.id} {verb} {name}, and there is no such record."
                    remedy = "Restore that record, or correct the link."
                    found = warning if by_new and _only_intends(entry) else error
                    yield found(
                        entry.path, link.line, "dangling_supersession", message, remedy, name
                    )
            is_named = entry.path in replaced or _names_successor(entry)
            if entry.status is ADRStatus.SUPERSEDED and not is_named:
                message = f"{entry.id} is superseded, but names no record as successor."
                remedy = 'Add "by" and a link to the record that replaced it.'
                yield warning(entry.path, entry.status_line, "no_successor", message, remedy)

    def judge(self, succession: Succession) -> Finding | None:
        """What is wrong with a succession. It is told in the old record, if that states it."""
        if not (fault := self._fault(succession)):
            return None
        old, new, old_line, new_line, _ = succession
        here, there = (old, new) if old_line else (new, old)
        code, message, remedy = fault
        found = warning if code == "partial_supersession" else error
        finding = found(here, old_line or new_line, code, message, remedy, there)
        return finding._replace(fixable=remedy.startswith(_FIX))

    def _fault(self, succession: Succession) -> tuple[str, str, str] | None:
        """Its code, message and remedy."""
        old, new = (self._folder.entries[path] for path in succession[:2])
        _, _, old_line, new_line, is_partial = succession
        if {old.path, new.path} <= self._looping:
            loop = (
                "itself" if old is new else f"{old.id}, which in turn comes to supersede {new.id}"
            )
            remedy = "Remove the link that points the wrong way."
            return "supersession_cycle", f"{new.id} supersedes {loop}.", remedy
        if new.status in _NOT_ACCEPTED:
            remedy = (
                "Name the accepted record that replaces it, or give it its earlier status back."
            )
            if new.status is ADRStatus.PROPOSED:
                accept = f"adrl accept {new.argument}"
                remedy = f"Run `{accept}`, or until then leave {old.id} as it was."
            message = f"{old.id} is superseded by {new.id}, which is {new.status}."
            return "successor_not_accepted", message, remedy
        is_retired = old.status is ADRStatus.SUPERSEDED
        if is_partial and not (old_line or is_retired):
            message = f"{new.id} supersedes {old.id} here, but elsewhere it only amends it."
            remedy = f'{old.id} keeps its status. Write "Amends" here, or supersede all of it.'
            return "partial_supersession", message, remedy
        if not old_line:
            state = "has no status" if old.status is ADRStatus.UNKNOWN else f"is {old.status}"
            state = "does not name it" if is_retired else state
            state = "names another successor" if _names_successor(old) else state
            can_fix = not _names_successor(old) and (is_retired or _can_retire(old, new))
            remedy = _FIX if can_fix else f"Say so in {old.id}."
            remedy += ' If it replaces only a part, write "Amends" instead.'
            message = f"{new.id} supersedes {old.id}, but {old.id} {state}."
            return "one_sided_supersession", message, remedy
        if old.status in (ADRStatus.PROPOSED, ADRStatus.ACCEPTED):
            command = f"adrl supersede {old.argument} --by {new.argument}"
            can_fix = new_line > 0 and _can_retire(old, new)
            remedy = _FIX if can_fix else f"Run `{command}`, or remove the link."
            message = f"{old.id} is {old.status}, yet says that {new.id} supersedes it."
            return "conflicting_status", message, remedy
        if new_line or _speaks_of(new, old):
            return None
        message = f"{old.id} is superseded by {new.id}, but {new.id} does not say so."
        return "one_sided_supersession", message, _FIX


def _speaks_of(new: Entry, old: Entry) -> bool:
    """Whether a successor names its predecessor anywhere, or its title says that it replaces."""
    if record_name(old.path) in new.parsed.text or re.search(_REPLACING, new.record.title):
        return True
    for line in new.parsed.text.split("\n"):
        is_about_it = bool(re.search(_REPLACING, line))
        found = pointers(line[:2000], new.path, {}, old.parsed.own_id)
        numbers = {each.number for each in found if is_about_it or not each.is_bare_number} - {None}
        has_title = is_about_it and old.record.title.casefold() in line.casefold()
        if has_title or old.record.number in numbers:
            return True
    return False


def _names_successor(entry: Entry) -> bool:
    return any(each.kind is LinkKind.SUPERSEDED_BY for each in entry.references)


def _can_retire(old: Entry, new: Entry) -> bool:
    return new.status is ADRStatus.ACCEPTED and not (
        old.status is ADRStatus.REJECTED
        or old.has_conflicting_statuses
        or old.record.is_open_hypothesis
    )


def _only_intends(entry: Entry) -> bool:
    """A record that was never accepted may say what it would supersede, and that binds nobody."""
    history = entry.record.history
    if entry.status is ADRStatus.UNKNOWN:
        return entry.has_conflicting_statuses or any(e.event == "undo" for e in history)
    moves = standing_moves(history)
    retired_unaccepted = bool(moves) and (
        moves[0].from_ in (ADRStatus.PROPOSED, ADRStatus.UNKNOWN) and moves[0].to in RETIRED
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
