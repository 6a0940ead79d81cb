"""Finds the options that were not chosen, in the question and in the answer."""

import re
from collections.abc import Iterator, Sequence

from detectors.extraction.clauses import Clause
from detectors.language.lexicon import WEIGHTY_TOPICS, load_lexicon
from detectors.language.reading import Reading
from detectors.language.text import content_stems, trimmed, words

MAX_MENTIONED = 8

_THING = r"([^,;:]{2,80}?)"
_END = (
    r"(?=$|[,;:]| (?:and|but|for|as|so|until|altogether|entirely|here|anywhere|at all|before|first"
    r"|too|either|in favou?r)\b)"
)
_REPLACED = (
    rf"\b(?:replac(?:e|ed|ing)|swap(?:ped|ping)?(?: out)?) {_THING} (?:with|by|for) ",
    rf"\b(?:switch|mov|migrat|go|went|chang|port)\w*(?: [^,;]{{1,40}}?)? from {_THING} to ",
)
_PASSED_OVER = (
    rf"\b(?:chose|chosen|choose|picked|pick|prefer|with) [^,;]{{2,50}}? over {_THING}{_END}",
    r"(?:^|\b(?:we|i|also|and|after|'ve|have|had) |(?=alternative))"
    r"(?:looked at|considered|evaluated|tried|ruled out|rejected|decided against|comparing"
    r"|alternatives? (?:was|were)) ([^;:]{2,100}?)"
    r"(?=$|[;:]|,? (?:first|too|and (?:it|they|chose|went|picked|settled)|I|we)\b)",
    r"\b(?:(?:we|i) (?:said|suggested|proposed|planned on|agreed on)|going to say|push(?:ed)? for"
    rf"|forget(?: about)?|used to) {_THING}(?:{_END}| (?:earlier|last|in)\b)",
    r"\b(?:don't|do not|won't|will not|not|stop|never) (?:be |going to )?(?:use|using|add|adding"
    rf"|introduc\w+|bring\w* in|adopt\w*|go\w* with|include|support\w*) {_THING}{_END}",
)
_DROPPED = (
    r"\b(?:drop(?:ping|ped)?(?: support for)?|ditch(?:ing)?|removes?|shelve|retir(?:e|ing)"
    r"|abandon(?:ing)?|vetoing|blocking|reject|t(?:ook|ake) out|rip(?:ped|ping)? out"
    r"|mov(?:e|ing) (?:off|away from)"
    rf"|done with|g[ai]ve up on|no more|no longer|shutting down|replaces?) {_THING}{_END}"
)
# These also match ordinary prose, so what they find must be about something weighty.
_PERHAPS_PASSED_OVER = (
    _DROPPED,
    r"^(?:we |i |let's |this )?(?:no|not|never|don't|do not|won't|can't keep|shouldn't|should not"
    rf"|(?:need to )?stop)(?: want| be)? {_THING}{_END}",
    r"^(?!(?:it|that|this|we|i|they)\b)((?:\S+ ){0,4}?\S+) "
    r"(?:would|won't|can't|doesn't|means|(?:is|are|was|were) (?:overkill"
    r"|too|off|out|gone|close|deprecated|more than|not acceptable)|isn't justified|gets? phased)\b",
)
_SURE = [re.compile(pattern, re.IGNORECASE) for pattern in (*_REPLACED, *_PASSED_OVER)]
_UNSURE = [re.compile(pattern, re.IGNORECASE) for pattern in _PERHAPS_PASSED_OVER]
_INSTEAD = rf"(?:instead of|rather than|in place of) {_THING}{_END}"
_GIVEN_UP = [re.compile(pattern, re.IGNORECASE) for pattern in (*_REPLACED, _INSTEAD, _DROPPED)]
_PROPOSED = re.compile(
    r"\b(?:use|using|keep|add|adopt|need|want|build|stay(?:ing)? (?:on|with)|stick with|go with"
    rf"|(?:move|switch|migrate) to|be(?! able| \w+ed\b)) (?:using |to be )?(?!to ){_THING}{_END}",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(r"(?:should|shall|do|can|are|is|will)\b|.*\bstill\b", re.IGNORECASE)
_AGAINST = re.compile(
    r"\b(?:would|was|were|too|said|earlier|originally|wrong|forget|no|not|never)\b|n't\b",
    re.IGNORECASE,
)
_FAVOURS = re.compile(r" (?:is (?:the|our|in)|it is|for|will|goes|handles|holds|stays)\b")
_LIST_SEPARATOR = re.compile(r",? (?:or|nor) |, (?:and )?| and (?=[A-Z]|an? )")
_TRAPPINGS = re.compile(
    r"^(?:using|use|adding|on|in|with|via|to|by) |(?<=\w) (?:for|in the next) .*", re.IGNORECASE
)
_NAMES_ITS_PICK = re.compile(r"Use \S+(?: \S+)?(?: for .+)?$")
_NOT_A_THING = frozenset(words("it that this them those these all yet now sure more any yes no"))


def find_alternatives(
    reading: Reading, found: Sequence[Clause], choice: Clause | None, title: str
) -> tuple[str, ...]:
    kept = [
        option
        for index, option in enumerate(reading.offer.options)
        if index != reading.picked
        and not _NOT_A_THING.issuperset(words(option))
        and not (choice and _is_also_chosen(option, choice))
    ]
    limit = len(kept) + MAX_MENTIONED
    chosen = content_stems(reading.picked_option)
    if choice and _NAMES_ITS_PICK.match(title):
        chosen |= content_stems(_TRAPPINGS.sub("", title))
    for candidate in _mentioned(reading, found, choice, title):
        stems = content_stems(candidate) - _NOT_A_THING
        if stems and not stems <= chosen and not any(_same(stems, other) for other in kept):
            kept.append(candidate)
        if len(kept) == limit:
            break
    return tuple(kept)


def turned_down_in(found: Sequence[Clause]) -> tuple[str, ...]:
    """What the clauses plainly turn down, as after "instead of" or "replace"."""
    named = (
        name
        for clause in found
        for name in (*_items(_listing(clause.turned_down)), *_matches(_SURE, clause.claim))
        if not _NOT_A_THING.issuperset(words(name))
    )
    return tuple(dict.fromkeys(named))[:MAX_MENTIONED]


def _listing(text: str) -> str:
    """What follows a comma is another rival only in a list such as "X, Y or Z"."""
    return text if re.search(r",.* n?or ", text) else text.partition(", ")[0]


def _same(stems: set[str], other: str) -> bool:
    return 2 * len(stems & content_stems(other)) >= min(len(stems), len(content_stems(other)) or 1)


def _is_also_chosen(option: str, choice: Clause) -> bool:
    """Several may be chosen together, and "PostgreSQL" chooses "SQL" too."""
    if any(pattern.search(choice.claim) for pattern in _SURE + _UNSURE):
        return False
    return bool(
        re.search(
            rf"(?<!no)(?<!\ba)(?<!non-){re.escape(option)}(?!\w)", choice.claim, re.IGNORECASE
        )
    )


def _mentioned(
    reading: Reading, found: Sequence[Clause], choice: Clause | None, title: str
) -> Iterator[str]:
    for clause in found:
        yield from _items(clause.turned_down)
        yield from _matches(_SURE, clause.claim)
        yield from filter(_is_weighty, _matches(_UNSURE, clause.claim))
    question = trimmed(reading.offer.stem)
    if reading.agrees:
        yield from _matches(_GIVEN_UP, question)
        return
    if not reading.offer.options:
        proposed = _matches([_PROPOSED], question) if _YES_OR_NO.match(question) else ()
        if reading.agrees is False:
            yield from proposed
        elif choice:
            yield from (name for name in proposed if _is_other(name, choice, title))
    if choice:
        yield from (
            name for name in _rivals(reading, found, choice) if _is_other(name, choice, title)
        )


def _is_other(name: str, choice: Clause, title: str) -> bool:
    return content_stems(name).isdisjoint(content_stems(f"{title} {choice.claim}"))


def _rivals(reading: Reading, found: Sequence[Clause], choice: Clause) -> Iterator[str]:
    """Technologies that the question raises, or that the answer leads with or argues against."""
    names_one = bool(_technologies(choice.claim))
    if not reading.offer.options and (names_one or reading.agrees is False):
        yield from _technologies(reading.offer.stem)
    for clause in found:
        is_against = _AGAINST.search(clause.claim)
        for name in _technologies(clause.claim):
            is_subject = clause.claim.startswith(f"{name} ") and not _FAVOURS.search(clause.claim)
            if (is_against and clause.claim.count(" ") > 4) or (names_one and is_subject):
                yield name


def _technologies(text: str) -> list[str]:
    """As the text spells them. In lower case, "rest" and "spring" are only words."""
    phrases = {
        m.phrase: None for m in load_lexicon().mentions(words(text)) if m.kind == "technology"
    }
    spellings = (r"\W".join(map(re.escape, phrase.split())) for phrase in phrases)
    matches = (re.search(rf"(?<!\w){spelling}", text, re.IGNORECASE) for spelling in spellings)
    return [match[0] for match in matches if match and not match[0].islower()]


def _is_weighty(text: str) -> bool:
    return bool(
        load_lexicon().kinds_in(text) & WEIGHTY_TOPICS or re.search(r"\w[A-Z]| [A-Z]", text)
    )


def _matches(patterns: Sequence[re.Pattern[str]], text: str) -> Iterator[str]:
    for pattern in patterns:
        if match := pattern.search(text):
            yield from _items(match[1])


def _items(listing: str) -> Iterator[str]:
    for item in _LIST_SEPARATOR.split(listing):
        if len(item) <= 100 and (item := trimmed(_TRAPPINGS.sub("", item))):
            yield item
