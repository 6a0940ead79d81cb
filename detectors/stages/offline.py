"""The stages that need no LLM: rules that a person can read, and a small linear model.

Words alone would only memorise the training cases. The kinds of phrase, the form of the answer
and their pairings are what carry over to technologies and domains that the model has not seen.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from detectors.chain import StageSetup
from detectors.lexicon import (
    LIGHT_TOPICS,
    PROJECT_CUE,
    PROJECT_TOPIC,
    WEIGHTY_TOPICS,
    Mention,
    load_lexicon,
)
from detectors.reading import SETTLING, Reading, read
from detectors.results import Exchange, Finding, probability
from detectors.text import words
from detectors.weights import Features, load_model, weigh
from detectors.words import stem

_START = -1.3
_PHRASES_SHOWN = 4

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

_FEATURES_SHOWN = 5
# A confidence of 1 is for records that a person wrote.
_MOST_CONFIDENT = 0.99


class Signal(NamedTuple):
    """One piece of evidence, with the log-odds that it adds."""

    label: str
    weight: float
    phrases: tuple[str, ...] = ()

    def __str__(self) -> str:
        shown = ", ".join(self.phrases[:_PHRASES_SHOWN])
        return f"{self.weight:+.1f} {self.label}" + (f": {shown}" if shown else "")


class _Rule(NamedTuple):
    label: str
    kinds: Collection[str]
    weight: float
    most_counted: int = 1


_ANSWER_RULES = (
    _Rule("deciding", {"decide", "exclude"}, 0.9),
    _Rule("acting or approving", {"act", "approve"}, 0.4),
    _Rule("changing course", {"change"}, 0.7),
    _Rule("turning something down", {"contrast", "reject"}, 0.4),
    _Rule("a standing rule", {"rule"}, 1.2),
    _Rule("no exceptions", {"universal"}, 0.5, 2),
    _Rule("a trade-off or reason", {"tradeoff", "reason"}, 0.5),
    _Rule("a technology", {"technology"}, 1.0),
    _Rule("a weighty topic", WEIGHTY_TOPICS - {"technology"}, 0.5, 3),
    _Rule("a light topic", LIGHT_TOPICS, -0.8, 3),
    _Rule("already in force", {"existing"}, -1.3, 2),
    _Rule("a chore or a description", {"chore", "describing"}, -0.5, 2),
    _Rule("a status report", {"status", "praise"}, -0.7, 2),
)
_QUESTION_RULES = (
    _Rule("asked about a weighty topic", WEIGHTY_TOPICS, 0.7, 2),
    _Rule("asked about a light topic", LIGHT_TOPICS, -0.9, 2),
    _Rule("asked about the past", {"existing", "status"}, -0.8),
)
_PROJECT_CUE_RULES = (_Rule("a project cue", {PROJECT_CUE}, 3.0),)
_PROJECT_TOPIC_RULES = (_Rule("a project topic", {PROJECT_TOPIC}, 3.0),)
_CONTEXT_RULES = (_Rule("a weighty context", WEIGHTY_TOPICS | {PROJECT_TOPIC}, 0.3),)
_DESIGN_RULE = _Rule("the project's own design", {"design"}, 0.4, 3)
_PRODUCT_RULE = _Rule("it names a product", {"technology"}, 2.5)
_ERRAND_RULE = _Rule("an errand", {"errand"}, -2.5)
_UPKEEP_RULE = _Rule("a plan of repairs or upkeep", {"errand", "upkeep"}, -7.0)
_PROCESS_RULE = _Rule("about the work, or about the person", {"process"}, -7.0)
_SOURCES = {
    "plan": Signal("a person approved this plan", 3.0),
    "answer": Signal("a person picked it in a dialog", 2.0),
    "reply": Signal("a person picked it from the agent's options", 2.0),
    "label": Signal("it is labelled as a decision", 0.5),
    "research": Signal("research notes label it as a decision", 2.5),
    "convention": Signal("it was written into the project's rules", 8.5),
    "note": Signal("task notes label chores too", -1.5),
    "prompt": Signal("most prompts are errands", -0.8),
    "remark": Signal("agents sound sure about trifles", -1.0),
}


class KeywordStage:
    """Rules that a person can read and a project can extend."""

    def __init__(self, setup: StageSetup) -> None:
        self._lexicon = load_lexicon(setup.settings.cues, setup.settings.topics)

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding:
        reading = read(exchange, self._lexicon)
        found = signals(reading) + project_signals(reading) + source_signals(exchange, reading)
        return Finding(probability(log_odds(found)), tuple(map(str, found)))


def signals(reading: Reading) -> list[Signal]:
    """Everything in the exchange that speaks for or against a decision."""
    return [
        *_apply(_ANSWER_RULES, reading.answer_mentions),
        *_apply(_QUESTION_RULES, reading.question_mentions),
        *_apply(_CONTEXT_RULES, reading.context_mentions),
        *_stance(reading),
    ]


def project_signals(reading: Reading) -> list[Signal]:
    """The project's own cues and topics. They cannot make a decision of an open answer."""
    if reading.last_stance == "wavers" or reading.only_asks:
        return []
    return [
        *_apply(_PROJECT_CUE_RULES, reading.answer_mentions),
        *_apply(_PROJECT_TOPIC_RULES, reading.answer_mentions + reading.question_mentions),
    ]


def source_signals(exchange: Exchange, reading: Reading) -> list[Signal]:
    """What is known from where it was heard. There, design is about the project's own parts."""
    if exchange.source not in _SOURCES:
        return []
    lexicon = load_lexicon(files=("design.txt",))
    about = " ".join((exchange.question, *exchange.options, exchange.answer, exchange.context))
    # Any plan speaks of tests and fixes further down, so only its heading counts against it.
    heading = exchange.answer.partition(". ")[0]
    against = _UPKEEP_RULE if exchange.source == "plan" else _ERRAND_RULE
    return [
        _SOURCES[exchange.source],
        *_apply((_DESIGN_RULE,), lexicon.mentions(words(about))),
        *_apply((_PRODUCT_RULE,), reading.answer_mentions if not exchange.question else []),
        *_apply((against,), lexicon.mentions(words(heading))),
        *_apply((_PROCESS_RULE,), lexicon.mentions(words(f"{exchange.question} {heading}"))),
    ]


def log_odds(found: list[Signal]) -> float:
    return _START + sum(signal.weight for signal in found)


def _phrases(mentions: list[Mention], kinds: Collection[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(mention.phrase for mention in mentions if mention.kind in kinds))


def _apply(rules: tuple[_Rule, ...], mentions: list[Mention]) -> Iterator[Signal]:
    for rule in rules:
        if phrases := _phrases(mentions, rule.kinds):
            yield Signal(rule.label, rule.weight * min(len(phrases), rule.most_counted), phrases)


def _stance(reading: Reading) -> Iterator[Signal]:
    if reading.picked is not None:
        yield Signal("picks an option", 0.8, (reading.picked_option,))
    elif reading.agrees is not None:
        yield Signal("answers yes" if reading.agrees else "answers no", 0.7)
    if reading.adopts_technology:
        yield Signal("gives a technology a role", 1.0)
    if reading.prefers_a_product:
        yield Signal("takes one product over another", 2.0)
    if reading.excludes_feature:
        yield Signal("rules a feature out of scope", 1.5)
    overcome = reading.last_stance == "settles"
    if phrases := _phrases(reading.answer_mentions, {"undecided"}):
        yield Signal("leaves it open", -2.0 if overcome else -4.0, phrases)
    if phrases := _phrases(reading.answer_mentions, {"hedge"}):
        yield Signal("hedges", -1.0 if overcome else -2.5, phrases)
    if reading.seeks == "a fact":
        yield Signal("was asked for a fact", -2.0)
    if reading.ends_asking:
        yield Signal("asks back", -4.0 if reading.only_asks else -2.0)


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


class LearnedStage:
    """The keyword score is one of the model's inputs, so this score takes its place."""

    def __init__(self, setup: StageSetup) -> None:
        self._weights = load_model().significance
        self._lexicon = load_lexicon(setup.settings.cues, setup.settings.topics)

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding:
        reading = read(exchange, self._lexicon)
        values = features(reading)
        # No training case has a project's own phrases or a source, so they keep their weights.
        own = project_signals(reading) + source_signals(exchange, reading)
        odds = weigh(self._weights, values) + sum(signal.weight for signal in own)
        effects = {name: self._weights.get(name, 0.0) * value for name, value in values.items()}
        strongest = heapq.nlargest(_FEATURES_SHOWN, effects, key=lambda name: abs(effects[name]))
        evidence = [*own, *(Signal(name, effects[name]) for name in strongest)]
        return Finding(min(probability(odds), _MOST_CONFIDENT), tuple(map(str, evidence)))
