"""One candidate for a decision that a task's files state more than once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Final

from lifecycle.core.adr.checking import checked_draft
from lifecycle.integrations.sources.titles import choice_in, specific_words
from lifecycle.integrations.sources.untitled import Untitled
from lifecycle.service.capture import Candidate

_SHARED: Final = 0.75


def without_repeats(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The first titled wording stays. It gains a repeat's reason, and is accepted if that is."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: isinstance(each, Untitled)):
        at = next((n for n, first in enumerate(kept) if repeats(candidate, first)), None)
        if at is None:
            kept.append(candidate)
        else:
            kept[at] = _merged(kept[at], candidate)
    return kept


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Across files: each task's repeats go, and so does what was copied to another task."""
    groups: dict[object, list[Candidate]] = defaultdict(list)
    owners: dict[object, object] = {}
    for position, candidate in enumerate(candidates):
        group: object = candidate.task_id or position
        if candidate.task_id and candidate.stated and candidate.stated.rationale:
            group = owners.setdefault((candidate.answer, candidate.stated.rationale), group)
        groups[group].append(candidate)
    return [candidate for group in groups.values() for candidate in without_repeats(group)]


def repeats(candidate: Candidate, first: Candidate) -> bool:
    """Two answers to different questions are two decisions, however alike they read."""
    if candidate.question and first.question and candidate.question != first.question:
        return False
    refused = first.stated.alternatives_considered if first.stated else []
    choice = choice_in(candidate.answer)
    if choice.casefold() in (name.casefold() for name in refused):
        return False
    return candidate.answer == first.answer or are_alike(choice, choice_in(first.answer))


def are_alike(one: str, other: str) -> bool:
    """Whether nearly all that the shorter says is in the longer."""
    fewer, more = sorted((specific_words(one), specific_words(other)), key=len)
    return bool(fewer) and len(fewer & more) >= _SHARED * len(fewer)


def _merged(first: Candidate, repeat: Candidate) -> Candidate:
    said = first.stated
    if said and repeat.stated:
        parts = ("rationale", "alternatives_considered", "consequences")
        said = replace(
            checked_draft(said),
            **{part: getattr(said, part) or getattr(repeat.stated, part) for part in parts},
        )
    return replace(first, stated=said, proposed=first.proposed and repeat.proposed)
