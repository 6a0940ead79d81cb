"""Finds the reason that an answer gives, in its own words."""

import re
from collections.abc import Sequence

from detectors.extraction.choice import turns_down
from detectors.extraction.clauses import Clause
from detectors.language.lexicon import load_lexicon
from detectors.language.text import capitalised

MAX_REASONS = 3

# What makes a bare clause a justification rather than more detail of the choice.
_JUSTIFIES = re.compile(
    r"\b(?:can't|cannot|couldn't|would|wouldn't|could|doesn't|isn't|aren't|don't want|won't \w+ (?:us|our)"
    r"|needs?|wants?|requires?|already|too|most|enough|afford|costs?|cheap\w*|expensive|fast\w*|slow\w*"
    r"|simpl\w+|eas\w+|hard|better|worse|less|more than|risk\w*|keeps? \w+ing|lets|means|gives|avoids"
    r"|saves|keeps|removes|knows?|matters?|worth|nobody|we have|we're|our|it's|it has|there are|there's)\b",
    re.IGNORECASE,
)
_DESCRIBES = re.compile(r"(?:the|it|they|that|this|we|a|an|i)\b", re.IGNORECASE)
_MORE_DECIDING = frozenset({"decide", "rule", "change", "approve", "praise"})
_ORDERS = re.compile(r"(?:use|keep|put|make|store|add|build|move|go|let's|we'll|we will)\b", re.I)


def find_rationale(found: Sequence[Clause], choice: int | None) -> str:
    """The stated reasons or, failing those, the clause beside the choice that justifies it."""
    stated = [clause.reason for clause in found[choice or 0 :] if clause.reason]
    stated = stated or [clause.reason for clause in found if clause.reason]
    reasons = stated[:MAX_REASONS] or _implied(found, choice)
    return ". ".join(map(capitalised, reasons))


def _implied(found: Sequence[Clause], choice: int | None) -> list[str]:
    after = found if choice is None else found[choice + 1 :]
    before = () if choice is None else found[:choice]
    for clause in [*after[:3], *reversed(before[-2:])]:
        if _JUSTIFIES.search(clause.text) and not _decides(clause):
            return [clause.text]
    for clause in after[:1]:
        kinds = load_lexicon().kinds_in(clause.text)
        explains = _DESCRIBES.match(clause.text) and not kinds & {"universal", "act"}
        if (explains or choice is None) and not _decides(clause) and clause.text.count(" ") > 2:
            return [clause.text]
    return []


def _decides(clause: Clause) -> bool:
    if not clause.claim or _ORDERS.match(clause.text):
        return True
    if _JUSTIFIES.search(clause.text):
        return False
    return turns_down(clause) or bool(load_lexicon().kinds_in(clause.text) & _MORE_DECIDING)
