"""Giving a file its own words back when a change is undone.

A change is tried in reverse as it is made. Where that would not give the lines that were there,
such as "Approved" or `superseded_by: null`, the trailing section keeps them.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.records.formats.read.corrections import shared_start
from lifecycle.records.formats.read.trailer import Wording
from lifecycle.records.formats.write.draft import Draft, Lines

_MOST_LINES: Final = 2000
_MOST_CONTEXT: Final = 6
_LONGEST: Final = 1000
_TEXTS: Final = ("title", "context", "decision", "rationale", "alternatives_considered")


def occasion_of(before: Record, after: Record) -> str:
    """What names this change, if it is one that can be undone."""
    is_rewritten = any(getattr(before, name) != getattr(after, name) for name in _TEXTS)
    if before.path is None or not after.history or is_rewritten or _is_undo(before, after):
        return ""
    if before.status is not after.status:
        return before.status.value
    return next((kind.value for kind in LinkKind if _gains(before, after, kind)), "")


def undone_by(before: Record, after: Record) -> set[str]:
    """The occasions that this change takes back."""
    emptied = {kind.value for kind in LinkKind if _gains(after, before, kind)}
    return emptied | ({after.status.value} if _is_undo(before, after) else set())


def as_undone(before: Record, after: Record) -> Record:
    undo = after.history[-1]._replace(event="undo")
    return replace(before, history=[*after.history, undo])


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


def restore(draft: Draft, wordings: list[Wording]) -> None:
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


def _is_undo(before: Record, after: Record) -> bool:
    added = after.history[len(before.history) :]
    return before.status is not after.status and any(entry.event == "undo" for entry in added)


def _gains(before: Record, after: Record, kind: LinkKind) -> bool:
    return bool(after.targets(kind)) and not before.targets(kind)
