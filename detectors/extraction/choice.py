"""Finds the clause of an answer that states the choice."""

import re
from collections.abc import Sequence

from detectors.extraction.clauses import Clause
from detectors.language.lexicon import WEIGHTY_TOPICS, load_lexicon
from detectors.language.reading import Reading
from detectors.language.replies import content_stems

_TURNS_DOWN = re.compile(
    r"(?:we(?:'re| are| will|'ll)? |i(?:'d|'m)? |let's |this |it )?"
    r"(?:no|not|never|don't|do not|won't|shouldn't|should not|can't|stop|drop(?:ping|ped)?|kill"
    r"|reject|veto(?:ing)?|decided against|gave up on|moving off|done with|took out|leaving)\b",
    re.IGNORECASE,
)
_RECOUNTS = re.compile(
    r"\b(?:would|was|were|looked at|considered|evaluated|tried|said|thought|earlier|used to"
    r"|originally|initially|previously)\b",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"(?:it|it's|that|that's|this|they|these|those)\b", re.IGNORECASE)
_KIND_WEIGHTS = {
    "decide": 1.5,
    "technology": 1.5,
    "change": 0.8,
    "act": 0.8,
    "exclude": 0.5,
    "rule": 0.8,
    "universal": 0.5,
    "hedge": -1.0,
    "undecided": -1.0,
    "existing": -0.7,
    "praise": -1.0,
}


def choice_index(found: Sequence[Clause], reading: Reading) -> int | None:
    """The position of the clause that most reads as the decision itself."""
    picked = content_stems(reading.picked_option)
    # Asked a question, people answer first. Comments often describe the problem first.
    lateness_penalty = 1.0 if reading.question_words else 0.1
    stating = [index for index, clause in enumerate(found) if clause.claim]
    scores = {
        index: _score(found[index], picked) - lateness_penalty * min(rank, 2) - rank / 100
        for rank, index in enumerate(stating)
    }
    return max(scores, key=scores.__getitem__, default=None)


def turns_down(clause: Clause) -> bool:
    return bool(_TURNS_DOWN.match(clause.claim))


def _score(clause: Clause, picked: set[str]) -> float:
    kinds = load_lexicon().kinds_in(clause.claim)
    stems = content_stems(clause.claim)
    score = sum(weight for kind, weight in _KIND_WEIGHTS.items() if kind in kinds)
    score += 1.0 * bool(kinds & WEIGHTY_TOPICS) + 2.0 * bool(picked & stems)
    score += 1.0 * bool(clause.turned_down) + 0.5 * bool(clause.reason)
    score -= 2.0 * turns_down(clause) + 1.5 * bool(_RECOUNTS.search(clause.claim))
    score -= 1.0 * bool(_POINTS_BACK.match(clause.claim))
    return score - 1.5 * (len(stems) < 4 and bool(re.search(r"\b(?:it|that|this)\b", clause.claim)))
