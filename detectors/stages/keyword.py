"""Scores an exchange by whole-word cues of deciding and by weighty topics."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from detectors.language.lexicon import (
    LIGHT_TOPICS,
    PROJECT_CUE,
    PROJECT_TOPIC,
    WEIGHTY_TOPICS,
    Mention,
    load_lexicon,
)
from detectors.language.reading import Reading, read
from detectors.odds import probability
from detectors.results import Exchange, Finding
from detectors.stage import StageSetup

_START = -1.3
_PHRASES_SHOWN = 4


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


class KeywordStage:
    """Rules that a person can read and a project can extend."""

    def __init__(self, setup: StageSetup) -> None:
        self._lexicon = load_lexicon(setup.settings.cues, setup.settings.topics)

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding:
        reading = read(exchange, self._lexicon)
        found = signals(reading) + project_signals(reading)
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
