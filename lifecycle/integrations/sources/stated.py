"""A decision that its source already calls one, as a candidate that is kept without judging."""

import re
from collections.abc import Sequence
from typing import Any, Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.validation import validated
from lifecycle.service.capture import Candidate

_TITLE_CHARS: Final = 90
_TOPIC_CHARS: Final = 55
#: A choice this short, such as "Redis", needs its topic to make a title.
_BARE_CHOICE_WORDS: Final = 3
#: The words of a choice between ways of building, as opposed to a step or a chore.
CHOICE_WORDS: Final = re.compile(
    r"\b(?:instead of|rather than|decid|cho(?:se|ose)|adopt\b|standardi[sz]e on|we(?: will|['’]ll))"
    r"|^(?:use|store|switch|replace|migrate)\b",
    re.IGNORECASE,
)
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
    supersedes: Sequence[str] = (),
) -> Candidate:
    """Without a title, one is made from the decision and its topic."""
    fields: dict[str, Any] = {
        "title": " ".join(title.split()) or _title(decision, topic),
        "context": context or topic,
        "decision": decision,
        "rationale": rationale,
        "alternatives_considered": list(alternatives),
        "consequences": list(consequences),
        "links": [{"kind": LinkKind.SUPERSEDES, "target": old} for old in supersedes],
    }
    return Candidate(decision, stated=validated(ADREntity, fields, "The decision"))


def _title(decision: str, topic: str) -> str:
    from detectors.redaction import redact

    # Before the cut, which could leave a piece of a secret that no pattern knows.
    opening = redact(decision[:2000]).replace("`", "")
    parts = [part.strip() for part in _CHOICE_END.split(opening) if part.strip()]
    choice = parts[0] if parts else opening
    if len(choice.split()) > _BARE_CHOICE_WORDS:
        title = _cut(choice, _TITLE_CHARS)
    elif len(subject := redact(topic[:2000]).rstrip("?:")) > _TOPIC_CHARS:
        title = f"{_cut(choice, _TOPIC_CHARS)} ({_cut(subject, _TOPIC_CHARS)})"
    else:
        title = _cut(f"{subject}: {choice}" if subject else opening, _TITLE_CHARS)
    return title[0].upper() + title[1:] if re.match(r"[a-z]+\b[ :]", title) else title


def _cut(text: str, chars: int) -> str:
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= chars else line[:chars].rsplit(" ", 1)[0].rstrip(",") + "…"
