"""A decision that its source already calls one, as a candidate that is kept without judging."""

import re
from collections.abc import Sequence
from typing import Any, Final

from lifecycle.core.adr.checking import checked_record
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.service.capture import Candidate

#: The words of a choice between ways of building, as opposed to a step or a chore.
CHOICE_WORDS: Final = re.compile(
    r"\b(?:instead of|rather than|decid|cho(?:se|ose)|adopt\b|standardi[sz]e on|we(?: will|['’]ll))"
    r"|^(?:use|store|switch|replace|migrate)\b",
    re.IGNORECASE,
)


def stated(
    decision: str,
    *,
    title: str = "",
    topic: str = "",
    subject: str = "",
    context: str = "",
    rationale: str = "",
    alternatives: Sequence[str] = (),
    consequences: Sequence[str] = (),
    supersedes: Sequence[str] = (),
) -> Candidate:
    """Without a title, one is made from the decision, its topic and its document's subject."""
    fields: dict[str, Any] = {
        "title": " ".join(title.split()) or _title(decision, topic, subject),
        "context": context or topic,
        "decision": decision,
        "rationale": rationale,
        "alternatives_considered": list(alternatives),
        "consequences": list(consequences),
        "links": [{"kind": LinkKind.SUPERSEDES, "target": old} for old in supersedes],
    }
    return Candidate(decision, stated=checked_record(fields, "The decision"))


def _title(decision: str, topic: str, subject: str) -> str:
    # Imported late, as the MCP server loads this module and always gives a title.
    from lifecycle.integrations.sources.titles import title_for

    return title_for(decision, topic, subject)
