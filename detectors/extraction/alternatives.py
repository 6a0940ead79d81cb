"""Finds the options that were not chosen, in the question and in the answer."""

import re
from collections.abc import Iterator, Sequence

from detectors.extraction.clauses import Clause
from detectors.language.lexicon import load_lexicon
from detectors.language.reading import Reading
from detectors.language.replies import content_stems
from detectors.language.text import trimmed, words

MAX_ALTERNATIVES = 8

_THING = r"([^,;:]{2,80}?)"
_END = r"(?=$|[,;:]| (?:and|but|for|in|at|as|so|from|until|altogether|entirely|here|anywhere)\b)"
_TURNED_DOWN = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:replac(?:e|ed|ing)|swap(?:ped|ping)?(?: out)?) {_THING} (?:with|by|for) ",
        rf"\b(?:switch|mov|migrat|go|went|chang|port)\w*(?: [^,;]{{1,40}}?)? from {_THING} to ",
        rf"\b(?:chose|chosen|choose|picked|pick|prefer|with|for) [^,;]{{2,50}}? over {_THING}{_END}",
        r"\b(?:looked at|considered|evaluated|tried|ruled out|rejected|decided against"
        r"|alternatives? (?:was|were)) ([^;:]{2,100}?)(?=$|[;:]|,? (?:but|first|too|and it)\b)",
        r"\b(?:drop(?:ping|ped)?(?: support for)?|ditch(?:ing)?|remove|retire|vetoing|took out"
        rf"|mov(?:e|ing) (?:off|away from)|done with|gave up on|no more|replaces) {_THING}{_END}",
        r"\b(?:don't|do not|won't|will not|not|stop|never) (?:be )?(?:use|using|add|adding|run"
        rf"|introduc\w+|bring\w* in|adopt\w*|go\w* with|keep) {_THING}{_END}",
        rf"^(?:no|not) (?!one\b|longer\b|exceptions\b){_THING}{_END}",
        r"^(?!(?:it|that|this|we|i|they)\b)((?:\S+ ){0,4}?\S+) (?:would|is (?:overkill|too|off the"
        r" table|out$)|was (?:too|close)|isn't justified|(?:is|are) (?:deprecated|not acceptable))",
    )
)
_PROPOSED = re.compile(
    r"\b(?:use|using|keep|add|adopt|need|want|be|stay(?:ing)? (?:on|with)|stick with|go with"
    rf"|(?:move|switch|migrate) to) (?:using )?{_THING}{_END}",
    re.IGNORECASE,
)
_LIST_SEPARATOR = re.compile(r",? (?:or|nor) |, (?:and )?| and (?=[A-Z]|an? )")
_LEADING_VERB = re.compile(r"^(?:using|use|adding|on|in|with|via|to|by) ", re.IGNORECASE)
_NOT_A_THING = frozenset(words("it that this them those these all yet now sure more any yes no"))


def find_alternatives(reading: Reading, found: Sequence[Clause], title: str) -> tuple[str, ...]:
    chosen = content_stems(reading.picked_option)
    offered = [
        option
        for index, option in enumerate(reading.offer.options)
        if index != reading.picked and not _is_named(option, reading, title)
    ]
    kept = [option for option in offered if not _NOT_A_THING.issuperset(words(option))]
    for candidate in _mentioned(reading, found, title):
        stems = content_stems(candidate) - _NOT_A_THING
        if stems and not stems <= chosen and not any(stems & content_stems(k) for k in kept):
            kept.append(candidate)
        if len(kept) >= MAX_ALTERNATIVES:
            break
    return tuple(kept)


def _is_named(option: str, reading: Reading, title: str) -> bool:
    """Several options may be chosen together, as in "Postgres, Redis"."""
    return not reading.pointed and option.lower() in title.lower().rpartition(": ")[2]


def _mentioned(reading: Reading, found: Sequence[Clause], title: str) -> Iterator[str]:
    for clause in found:
        yield from _items(clause.turned_down)
        for pattern in _TURNED_DOWN:
            if match := pattern.search(clause.claim):
                yield from _items(match[1])
    if reading.offer.options:
        return
    question = trimmed(reading.offer.stem)
    if reading.agrees:
        for pattern in _TURNED_DOWN[:2]:
            yield from pattern.findall(question)
        yield from re.findall(rf"(?:instead of|rather than|in place of) {_THING}{_END}", question)
        return
    if reading.agrees is False and (proposed := _PROPOSED.search(question)):
        yield proposed[1]
    yield from _technologies_passed_over(reading, title)


def _technologies_passed_over(reading: Reading, title: str) -> Iterator[str]:
    """Those that the question raises, when the title names a different one."""
    if "technology" not in load_lexicon().kinds_in(title):
        return
    for mention in reading.question_mentions:
        if mention.kind == "technology" and not content_stems(mention.phrase) & content_stems(
            title
        ):
            spelling = r"\W".join(map(re.escape, mention.phrase.split()))
            if match := re.search(spelling, reading.offer.stem, re.IGNORECASE):
                yield match[0]


def _items(listing: str) -> Iterator[str]:
    for item in _LIST_SEPARATOR.split(listing):
        if (item := trimmed(_LEADING_VERB.sub("", item))) and len(item) <= 100:
            yield item
