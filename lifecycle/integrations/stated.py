"""A decision that its source already calls one, as a candidate that is kept without judging."""

import re
from collections.abc import Sequence
from typing import Any, Final

from lifecycle.core.record import ADREntity
from lifecycle.core.validation import validated
from lifecycle.service.capture import Candidate

_TITLE_CHARS: Final = 90
#: A choice this short, such as "Redis", needs its topic to make a title.
_BARE_CHOICE_WORDS: Final = 3
_CHOICE_END: Final = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.;:!](?:\s|$)|\n|\s[-–—(]\s|\s\(|,?\s(?:because|since)\s"
)


def stated(
    decision: str,
    *,
    title: str = "",
    topic: str = "",
    context: str = "",
    rationale: str = "",
    alternatives: Sequence[str] = (),
    consequences: Sequence[str] = (),
) -> Candidate:
    """Without a title, one is made from the decision and its topic."""
    fields: dict[str, Any] = {
        "title": " ".join(title.split()) or _title(decision, topic),
        "context": context or topic,
        "decision": decision,
        "rationale": rationale,
        "alternatives_considered": list(alternatives),
        "consequences": list(consequences),
    }
    return Candidate(decision, stated=validated(ADREntity, fields, "The decision"))


def _title(decision: str, topic: str) -> str:
    from detectors.redaction import redact

    # Before the cut, which could leave a piece of a secret that no pattern knows.
    opening = redact(decision[:2000]).replace("`", "")
    parts = [part.strip() for part in _CHOICE_END.split(opening) if part.strip()]
    choice = parts[0] if parts else opening
    if len(choice.split()) <= _BARE_CHOICE_WORDS:
        choice = f"{topic.rstrip('?:')}: {choice}" if topic else opening.partition("\n")[0]
    title = " ".join(choice.split()).rstrip(".")
    if len(title) > _TITLE_CHARS:
        title = title[:_TITLE_CHARS].rsplit(" ", 1)[0].rstrip(",") + "…"
    return title.capitalize()[:1] + title[1:] if title.partition(" ")[0].islower() else title
