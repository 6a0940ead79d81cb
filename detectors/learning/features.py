"""Describes an exchange as named numbers.

Words alone would only memorise the training cases. The kinds of phrase, the form of the answer
and their pairings are what carry over to technologies and domains that the model has not seen.
"""

import math
import re
from collections import Counter
from itertools import combinations, pairwise

from detectors.language.lexicon import LIGHT_TOPICS, WEIGHTY_TOPICS, Mention
from detectors.language.reading import SETTLING, Reading
from detectors.language.text import stem
from detectors.learning.model import Features
from detectors.stages.keyword import log_odds, signals

WORDS_SCALE = 2.0
PAIR_SCALE = 0.3
KIND_SCALE = 0.5
_SHAPES = {
    "a quotation": re.compile(r"[\"“„«「]|(?<!\w)'\w"),
    "a patch version": re.compile(r"\d\.\d{1,3}\.\d"),
    "a year": re.compile(r"\b20[0-3]\d\b"),
    "a percentage": re.compile(r"\d ?%"),
    "an identifier": re.compile(r"[a-z]_[a-z]|\b[a-z]{2,20}[A-Z][a-z]|\w\(\)|\.(?:py|ts|js|md)\b"),
    "a proper name": re.compile(r"[a-z,] [A-Z]\w"),
    "an acronym": re.compile(r"\b[A-Z]{2,6}s?\b"),
    "a named choice": re.compile(r"(?i:\b(?:use|with|on|to|for|picked|chose|adopt|by) )[A-Z]\w"),
    "a verdict": re.compile(r"\w it is\b(?:[.,!]| for| then|$)"),
    "a long period": re.compile(r"\w[ -](?:days|months|years?)\b"),
    "a past-tense opening": re.compile(r"^(?:I |We |I've )?[A-Za-z]{2,20}ed\b"),
}


def features(reading: Reading) -> Features:
    traits = _traits(reading)
    answer = _masked(reading.answer_words, reading.answer_mentions)
    question = _masked(reading.question_words, reading.question_mentions)
    return {
        "bias": 1.0,
        "keyword score": max(-5.0, min(5.0, log_odds(signals(reading)))) / 3,
        **_bag("word", [stem(word) for word in answer + question]),
        **_bag("answer", _ngrams(answer)),
        **_bag("question", _ngrams(question)),
        **_kind_counts("answer", reading.answer_mentions),
        **_kind_counts("question", reading.question_mentions),
        **dict.fromkeys(traits + _form(reading), KIND_SCALE),
        **{f"{one} & {other}": PAIR_SCALE for one, other in combinations(traits, 2)},
    }


def _masked(text_words: list[str], mentions: list[Mention]) -> list[str]:
    """Which number or which technology it is must make no difference."""
    masked = ["0" if word.isdigit() else word for word in text_words]
    for mention in mentions:
        if mention.kind == "technology":
            masked[mention.position] = "TECH"
    return masked


def _ngrams(masked: list[str]) -> list[str]:
    return [*masked, *map(" ".join, pairwise(["^", *masked]))] if masked else []


def _bag(prefix: str, terms: list[str]) -> Features:
    """Of the same total size for any text, so that length alone is no evidence."""
    distinct = dict.fromkeys(terms)
    value = WORDS_SCALE / math.sqrt(len(distinct) + 4)
    return {f"{prefix} '{term}'": value for term in distinct}


def _kind_counts(place: str, mentions: list[Mention]) -> Features:
    counts = Counter(kind for kind, _ in dict.fromkeys(mention[:2] for mention in mentions))
    for group, kinds in (("weighty", WEIGHTY_TOPICS), ("light", LIGHT_TOPICS)):
        counts[group] = sum(counts[kind] for kind in kinds)
    return {
        f"{kind} phrases in the {place}": KIND_SCALE * math.sqrt(min(count, 4))
        for kind, count in counts.items()
        if count
    }


def _traits(reading: Reading) -> list[str]:
    """The few broad facts whose pairings matter: a cue counts only with a weighty topic."""
    said = {mention.kind for mention in reading.answer_mentions}
    asked = {mention.kind for mention in reading.question_mentions}
    facts = {
        "no question": not reading.question_words,
        "asked for a fact": reading.seeks == "a fact",
        "asked for a choice": reading.seeks in {"a choice", "a practice"},
        "weighty question": asked & WEIGHTY_TOPICS,
        "light question": asked & LIGHT_TOPICS,
        "weighty answer": said & WEIGHTY_TOPICS,
        "light answer": said & LIGHT_TOPICS,
        "names a technology": "technology" in said or reading.prefers_a_product,
        "adopts a technology": reading.adopts_technology or reading.prefers_a_product,
        "excludes a feature": reading.excludes_feature,
        "settles": said & SETTLING,
        "acts": said & {"act", "approve"},
        "is a chore": "chore" in said,
        "describes": "describing" in said,
        "supposes": "hypothetical" in said,
        "contrasts": said & {"contrast", "reject"},
        "is universal": said & {"universal", "rule"},
        "gives a reason": said & {"reason", "tradeoff"},
        "reports": said & {"status", "existing"},
        "wavers": reading.last_stance == "wavers",
        "picks an option": reading.picked is not None,
        "says yes or no": reading.agrees is not None,
        "is terse": len(reading.answer_words) <= 5,
    }
    return [name for name, holds in facts.items() if holds]


def _form(reading: Reading) -> list[str]:
    return [
        f"ends up: {reading.last_stance}",
        *(f"opens with {m.kind}" for m in reading.answer_mentions[:3] if m.position == 0),
        f"question seeks {reading.seeks or 'nothing plain'}",
        f"length class {min(len(reading.answer_words).bit_length(), 5)}",
        *(["asks back"] if reading.ends_asking else []),
        *(f"has {name}" for name, shape in _SHAPES.items() if shape.search(reading.answer)),
    ]
