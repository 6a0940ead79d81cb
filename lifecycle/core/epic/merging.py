"""A three-way merge of an epic, or of the debt register, that keeps what each side added."""

from itertools import count
from typing import Any, Final

from lifecycle.core.epic.model import DebtRegister, Epic
from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.core.errors import AdrlError

#: The lists that only ever grow at their end.
_LOGS: Final = ("notes", "history", "passes")
#: The lists whose items change in place.
_BY_ID: Final = ("options", "feedback", "items")


def merged_epic(base: Epic, ours: Epic, theirs: Epic) -> Epic:
    """Raises `merge_conflict` where the two sides are not independent."""
    shared = [step for step in ours.history if step in theirs.history]
    events = [
        {step.event for step in side.history if step not in shared} for side in (ours, theirs)
    ]
    for one, other in (events, reversed(events)):
        signals = one & SENDERS.keys()
        # Each of these would have had a say in the other.
        clashing = {"options", "evaluate", *(["edit", *SENDERS] if signals else [])} & other
        if clashing and (signals or "options" in one):
            first = min(signals or {"options"})
            raise _conflict(f"one side has `{first}` and the other `{min(clashing)}`")
    # The side that moved the epic goes last, so that each step starts where the last one ended.
    if events[0] & SENDERS.keys():
        ours, theirs = theirs, ours
    sides = [side.model_dump(exclude={"spent"}) for side in (base, ours, theirs)]
    epic = Epic.model_validate(_merged("", *sides))
    epic.spent.calls = ours.spent.calls + theirs.spent.calls - base.spent.calls
    epic.spent.tokens = ours.spent.tokens + theirs.spent.tokens - base.spent.tokens
    return epic


def merged_debt(base: DebtRegister, ours: DebtRegister, theirs: DebtRegister) -> DebtRegister:
    """Where both sides took the same id for different items, theirs gets the next free one."""
    theirs, old = theirs.model_copy(deep=True), {item.id for item in base.items}
    added = {item.id: (item.source, item.text) for item in ours.items if item.id not in old}
    taken = {item.id for item in (*ours.items, *theirs.items)}
    free = (f"D{n}" for n in count(1) if f"D{n}" not in taken)
    for item in theirs.items:
        if added.get(item.id) not in (None, (item.source, item.text)):
            item.id = next(free)
    sides = [side.model_dump() for side in (base, ours, theirs)]
    return DebtRegister.model_validate(_merged("", *sides))


def _merged(name: str, base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if isinstance(ours, dict) and isinstance(theirs, dict):
        sides = (base or {}, ours, theirs)
        return {key: _merged(key, *(side.get(key) for side in sides)) for key in ours | theirs}
    if name in _BY_ID:
        by_id = ({item["id"]: item for item in side} for side in (base, ours, theirs))
        return list(filter(None, _merged(name, *by_id).values()))
    size = len(base or []) if name in _LOGS else 0
    if name in _LOGS and ours[:size] == theirs[:size] == (base or []):
        return [*ours, *(item for item in theirs[size:] if item not in ours[size:])]
    raise _conflict(f"both sides changed `{name}`")


def _conflict(cause: str) -> AdrlError:
    hint = (
        "Keep one side, with `git checkout --ours` or `--theirs`, and repeat the other's commands."
    )
    return AdrlError("merge_conflict", f"It cannot be merged: {cause}.", hint)
