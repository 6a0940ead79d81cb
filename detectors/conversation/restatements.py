"""Whether two wordings are of one decision."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from detectors.conversation.cues import lowered
from detectors.conversation.titles import telling_words
from detectors.language.text import stem

_LEAST_SHARE = 0.8
_CONTRAST = r" (?:instead of|rather than|over) "
_NEGATION = r"\b(?:not|never|no|remove|drop|stop|avoid)\b|n't\b"


class Wording(NamedTuple):
    title: str
    decision: str = ""
    alternatives: Sequence[str] = ()


def restates(old: Wording, new: Wording) -> bool:
    """Whether `new` names nothing that `old` does not. Strict: a wrong match loses a decision."""
    before, now = (re.split(_CONTRAST, lowered(each.title))[0] for each in (old, new))
    terms = _terms(now)
    known = _terms(f"{before} {re.split(_CONTRAST, lowered(old.decision))[0]}")
    turned_down = _terms(" ".join(old.alternatives)) - _terms(before)
    return (
        len(terms & _terms(before)) >= 2
        and len(terms & known) >= _LEAST_SHARE * len(terms)
        and not terms & turned_down
        and not (terms - known and _terms(before) - terms)
        and bool(re.search(_NEGATION, before)) == bool(re.search(_NEGATION, now))
        and _origin(before) in ("", _origin(now) or _origin(before))
    )


def _terms(text: str) -> set[str]:
    return {*map(stem, telling_words(text)), *re.findall(r"\b\w?\d+\b", text)}


def _origin(title: str) -> str:
    """What "from X to Y" or "replace X with Y" leaves, since its reverse has the same words."""
    left = re.search(r"\b(?:from|replace) (\w+)", title)
    return left[1] if left else ""
