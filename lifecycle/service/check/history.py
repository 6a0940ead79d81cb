"""Whether the machine could have taken a record from one status to another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from lifecycle.core.adr.table import ADR_TABLE
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.service.check.finding import Finding
from lifecycle.service.check.snapshot import Entry, Snapshot, Step


def standing_moves(history: Sequence[Step]) -> list[Step]:
    """The changes of status that have not been undone."""
    standing: list[Step] = []
    for step in history:
        if step.event == "undo":
            del standing[-1:]
        elif step.before not in (None, step.after):
            standing.append(step)
    return standing


def edited_statuses(folder: Snapshot) -> Iterator[Finding]:
    for entry in folder.entries.values():
        if not entry.history or entry.has_conflicting_statuses:
            continue
        if entry.status not in _reachable(last := entry.history[-1].after):
            yield Finding(
                entry.path,
                entry.status_line,
                "status_differs_from_history",
                "warning",
                f"{folder.id_of(entry)} is {entry.status}, but its history ends at {last}.",
                _way_back(folder, entry, last),
            )


def illegal_changes(folder: Snapshot, was: Entry, now: Entry, base: str) -> Iterator[Finding]:
    name = folder.id_of(now)
    if lost := Counter(was.history) - Counter(now.history):
        step = next(iter(lost))
        yield Finding(
            now.path,
            1,
            "history_rewritten",
            "error",
            f"The history of {name} has lost the `{step.event}` of {step.at[:10]} since {base}.",
            "Put the entry back. A mistake is corrected with `adrl undo`, which keeps both.",
        )
    if not now.has_conflicting_statuses and (jump := _first_jump(_as_recorded(was, now), now)):
        yield Finding(
            now.path,
            now.status_line,
            "illegal_transition",
            "error",
            f"{name} has gone from {jump[0]} to {jump[1]} since {base}, and no event leads there.",
            _way_back(folder, now, jump[0]),
        )


def _way_back(folder: Snapshot, entry: Entry, status: ADRStatus) -> str:
    undo = f", or correct a mistake with `adrl undo {folder.argument(entry)} --reason TEXT`"
    can_undo = any(step.after is status for step in standing_moves(entry.history)[-1:])
    return f"Set it back to {status}. Then write a new record{undo if can_undo else ''}."


def _as_recorded(was: Entry, now: Entry) -> Entry:
    """Where the base holds an illegal hand edit, going back to what its history says is legal."""
    recorded = was._replace(status=was.history[-1].after) if was.history else was
    is_illegal = was.status not in _reachable(recorded.status)
    return recorded if is_illegal and _first_jump(recorded, now) is None else was


def _first_jump(was: Entry, now: Entry) -> tuple[ADRStatus, ADRStatus] | None:
    """Replay the entries added since `was`. What lies between them was done by hand."""
    known = Counter(was.history)
    status = was.status
    for position, step in enumerate(now.history):
        known[step] -= 1
        # Two branches may each have recorded the same move, and a merge kept both.
        if known[step] >= 0 or step.before in (None, step.after) or step.after is status:
            continue
        assert step.before is not None
        if step.before not in _reachable(status):
            return status, step.before
        if not _is_move(step, now.history[:position]):
            return step.before, step.after
        status = step.after
    return None if now.status in _reachable(status) else (status, now.status)


def _is_move(step: Step, earlier: Sequence[Step]) -> bool:
    if step.event == "undo":
        last = standing_moves(earlier)[-1:]
        return any((each.after, each.before) == (step.before, step.after) for each in last)
    return any(
        move.event == step.event and step.before in move.sources and move.target is step.after
        for move in ADR_TABLE.moves
    )


@cache
def _reachable(start: ADRStatus) -> frozenset[ADRStatus]:
    """By any number of events but `undo`. A record with no status may be given any."""
    if start is ADRStatus.UNKNOWN:
        return frozenset(ADRStatus)
    targets = (
        move.target for move in ADR_TABLE.moves if move.event != "undo" and start in move.sources
    )
    return frozenset([start]).union(*map(_reachable, targets))
