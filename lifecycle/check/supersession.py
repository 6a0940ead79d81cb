"""The rules of supersession: both records agree, the successor was accepted, and nothing loops."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from lifecycle.check.records import standing_moves
from lifecycle.check.snapshot import Entry, Finding, Snapshot, name_in
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.read.parsed import Reference

_NOT_ACCEPTED: Final = (ADRStatus.PROPOSED, ADRStatus.REJECTED)
_STILL_STANDING: Final = (ADRStatus.PROPOSED, ADRStatus.ACCEPTED)
_FIX: Final = "Run `adrl check --fix`."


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
        for entry, reference in self._references():
            if len(found := folder.targets(entry, reference)) == 1:
                by_new = reference.kind is LinkKind.SUPERSEDES
                pair = (found[0].path, entry.path) if by_new else (entry.path, found[0].path)
                lines[pair][by_new] = lines[pair][by_new] or reference.line
        self.successions = [
            Succession(folder.entries[old], folder.entries[new], old_line, new_line)
            for (old, new), (old_line, new_line) in lines.items()
            if old_line or _binds(folder.entries[new], new_line, folder.entries[old])
        ]
        self._successors: dict[str, list[str]] = defaultdict(list)
        for each in self.successions:
            self._successors[each.old.path].append(each.new.path)
        self._ring = _rings(self._successors)

    def findings(self) -> Iterator[Finding]:
        yield from self._dangling()
        yield from self._without_successor()
        yield from filter(None, map(self.judge, self.successions))

    def oldest_first(self) -> list[Succession]:
        return sorted(self.successions, key=lambda each: self._ring[each.old.path])

    def judge(self, succession: Succession) -> Finding | None:
        old, new, old_line, new_line = succession
        if self._ring[old.path] == self._ring[new.path]:
            return self._cycle(succession)
        if new.status in _NOT_ACCEPTED:
            return self._unaccepted(succession)
        if not old_line:
            return self._unacknowledged(succession)
        if old.status in _STILL_STANDING:
            return self._not_retired(succession)
        return None if new_line else self._unclaimed(succession)

    def _references(self) -> Iterator[tuple[Entry, Reference]]:
        for entry in self._folder.entries.values():
            for reference in entry.references:
                if reference.kind in (LinkKind.SUPERSEDES, LinkKind.SUPERSEDED_BY):
                    yield entry, reference

    def _ids(self, succession: Succession) -> tuple[str, str]:
        return self._folder.id_of(succession.old), self._folder.id_of(succession.new)

    def _dangling(self) -> Iterator[Finding]:
        for entry, reference in self._references():
            if self._folder.is_dangling(entry, reference):
                by_new = reference.kind is LinkKind.SUPERSEDES
                verb = "supersedes" if by_new else "is superseded by"
                name = name_in(reference)
                yield Finding(
                    entry.path,
                    reference.line,
                    "dangling_supersession",
                    "warning" if by_new and _only_intends(entry) else "error",
                    f"{self._folder.id_of(entry)} {verb} {name}, and there is no such record.",
                    "Restore that record, or correct the link.",
                    (name,),
                )

    def _without_successor(self) -> Iterator[Finding]:
        for entry in self._folder.entries.values():
            if entry.status is not ADRStatus.SUPERSEDED or entry.path in self._successors:
                continue
            if all(each.kind is not LinkKind.SUPERSEDED_BY for each in entry.references):
                yield Finding(
                    entry.path,
                    entry.status_line,
                    "no_successor",
                    "warning",
                    f"{self._folder.id_of(entry)} is superseded, but names no record as successor.",
                    'Add "by" and a link to the record that replaced it.',
                )

    def _cycle(self, succession: Succession) -> Finding:
        old, new, old_line, new_line = succession
        old_id, new_id = self._ids(succession)
        message = (
            f"{old_id} supersedes itself."
            if old is new
            else f"{new_id} supersedes {old_id}, which in turn comes to supersede {new_id}."
        )
        here, there = (old, new) if old_line else (new, old)
        remedy = "Remove the link that points the wrong way."
        return _error(here, old_line or new_line, there, "supersession_cycle", message, remedy)

    def _unaccepted(self, succession: Succession) -> Finding:
        old, new, line, _ = succession
        old_id, new_id = self._ids(succession)
        remedy = "Name the accepted record that replaces it, or give it its earlier status back."
        if new.status is ADRStatus.PROPOSED:
            accept = f"adrl accept {self._folder.argument(new)}"
            remedy = f"Run `{accept}`, or until then leave {old_id} as it was."
        message = f"{old_id} is superseded by {new_id}, which is {new.status}."
        return _error(old, line, new, "successor_not_accepted", message, remedy)

    def _unacknowledged(self, succession: Succession) -> Finding:
        old, new, _, line = succession
        old_id, new_id = self._ids(succession)
        names_another = any(each.kind is LinkKind.SUPERSEDED_BY for each in old.references)
        if names_another:
            state = "names another successor"
        elif old.status is ADRStatus.SUPERSEDED:
            state = "does not name it"
        else:
            state = "has no status" if old.status is ADRStatus.UNKNOWN else f"is {old.status}"
        can_fix = not names_another and (
            old.status is ADRStatus.SUPERSEDED or _can_retire(old, new)
        )
        return _error(
            new,
            line,
            old,
            "one_sided_supersession",
            f"{new_id} supersedes {old_id}, but {old_id} {state}.",
            f"{_FIX if can_fix else f'Say so in {old_id}.'} If it replaces only a part, "
            'write "Amends" instead.',
            can_fix,
        )

    def _not_retired(self, succession: Succession) -> Finding:
        old, new, line, new_line = succession
        old_id, new_id = self._ids(succession)
        can_fix = bool(new_line) and _can_retire(old, new)
        command = f"adrl supersede {self._folder.argument(old)} --by {self._folder.argument(new)}"
        message = f"{old_id} is {old.status}, yet says that {new_id} supersedes it."
        remedy = _FIX if can_fix else f"Run `{command}`, or remove the link."
        return _error(old, line, new, "conflicting_status", message, remedy, can_fix)

    def _unclaimed(self, succession: Succession) -> Finding:
        old, new, line, _ = succession
        old_id, new_id = self._ids(succession)
        message = f"{old_id} is superseded by {new_id}, but {new_id} does not say so."
        return _error(old, line, new, "one_sided_supersession", message, _FIX, True)


def _error(
    here: Entry,
    line: int,
    there: Entry,
    code: str,
    message: str,
    remedy: str,
    fixable: bool = False,
) -> Finding:
    return Finding(here.path, line, code, "error", message, remedy, (there.path,), fixable)


def _can_retire(old: Entry, new: Entry) -> bool:
    is_settled_elsewhere = old.status is ADRStatus.PROPOSED and old.epic
    return new.status is ADRStatus.ACCEPTED and not (
        old.status is ADRStatus.REJECTED or old.has_conflicting_statuses or is_settled_elsewhere
    )


def _binds(new: Entry, line: int, old: Entry) -> bool:
    """Superseding a part, as in "Supersedes ADR-3 (hosting only)", leaves the rest in force."""
    is_hedged = any(each.line == line and each.is_hedged for each in new.references)
    is_partial = is_hedged and old.status is not ADRStatus.SUPERSEDED
    return not (is_partial or _only_intends(new))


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


def _rings(successors: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Number the strongly connected components, predecessors first (Kosaraju's method).

    Without recursion, since a chain of successors may be as long as the folder.
    """
    finished: list[str] = []
    seen: set[str] = set()
    trail = [("", iter(successors))]
    while trail:
        if (path := next((each for each in trail[-1][1] if each not in seen), None)) is None:
            finished.append(trail.pop()[0])
        else:
            seen.add(path)
            trail.append((path, iter(successors.get(path, ()))))
    predecessors = defaultdict(list)
    for old, later in successors.items():
        for new in later:
            predecessors[new].append(old)
    ring: dict[str, int] = {}
    for number, start in enumerate(reversed(finished)):
        waiting = [start]
        while waiting:
            if (path := waiting.pop()) not in ring:
                ring[path] = number
                waiting += predecessors[path]
    return ring
