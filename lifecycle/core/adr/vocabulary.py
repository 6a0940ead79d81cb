"""The words that records are described in. Kept apart from the models, which are slow to import."""

from enum import StrEnum
from typing import Final, TypeVar

from lifecycle.core.errors import BadInput

Member = TypeVar("Member", bound=StrEnum)


class ADRStatus(StrEnum):
    PROPOSED = "proposed"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    DEPRECATED = "deprecated"
    SUPERSEDED = "superseded"
    UNKNOWN = "unknown"


class ADRTrigger(StrEnum):
    CLARIFYING_QUESTION = "clarifying_question"
    TASK_REVIEW = "task_review"
    IMPLEMENTATION_CHOICE = "implementation"
    MANUAL = "manual"
    DISCOVERED = "discovered"


class LinkKind(StrEnum):
    SUPERSEDES = "supersedes"
    SUPERSEDED_BY = "superseded_by"
    AMENDS = "amends"
    AMENDED_BY = "amended_by"
    RELATES = "relates"


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    PARTIALLY_CONFIRMED = "partially_confirmed"
    INVALIDATED = "invalidated"


#: The statuses that a record in force may have. `is_in_force` has the last word: a record with no
#: status was written down to be followed, but one that says "On hold" was not.
IN_FORCE: Final = frozenset({ADRStatus.ACCEPTED, ADRStatus.UNKNOWN})
#: Once in force, and no longer.
RETIRED: Final = (ADRStatus.SUPERSEDED, ADRStatus.DEPRECATED)

INVERSE: Final = {
    LinkKind.SUPERSEDES: LinkKind.SUPERSEDED_BY,
    LinkKind.SUPERSEDED_BY: LinkKind.SUPERSEDES,
    LinkKind.AMENDS: LinkKind.AMENDED_BY,
    LinkKind.AMENDED_BY: LinkKind.AMENDS,
    LinkKind.RELATES: LinkKind.RELATES,
}


def numbered_id(number: int) -> str:
    return f"ADR-{number:04d}"


def member(choices: type[Member], value: object, name: str) -> Member:
    try:
        return choices(str(value).lower())
    except ValueError:
        raise BadInput(
            "bad_input", f"`{name}` cannot be {value!r}.", f"Use one of: {', '.join(choices)}."
        ) from None
