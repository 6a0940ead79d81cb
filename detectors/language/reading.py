"""One analysis of an exchange, shared by the offline stages and by extraction."""

import re
from functools import lru_cache
from typing import NamedTuple

from detectors.language.lexicon import PROJECT_CUE, WEIGHTY_TOPICS, Lexicon, Mention
from detectors.language.options import Offer, find_offer
from detectors.language.questions import what_is_sought
from detectors.language.replies import named_option, pointed_option, polarity
from detectors.language.text import is_question, plain, sentences, words
from detectors.results import Exchange

SETTLING = frozenset({"decide", "change", "exclude", "rule", PROJECT_CUE})
WAVERING = frozenset({"hedge", "undecided"})

_NEGATORS = frozenset(words("not haven't hasn't hadn't didn't isn't can't cannot nothing nobody"))
_HEAD_KINDS = frozenset({"appearance", "wording", "workflow"})
_NOT_NOUNS = frozenset(words("first later afterwards above below left tomorrow says show shows"))
_ADOPTION = re.compile(
    r"\b(?:we will|we shall|we should|we'll|let's|should we|shall we|we(?:'re| are) going to"
    r"|we(?:'ve| have)? decided to) (?:use|adopt|go with) (?:[\w+#]+ ){1,3}(?:for|as)"
    r" (?!now\b|this\b|that\b|it\b)"
)
_ONE_NAME_OVER_ANOTHER = r"\b[A-Z][\w.-]{1,30},? (?:instead of|rather than|over|not) [A-Z]\w"
_REFERRAL = re.compile(r"(?:[Pp]lease )?[Aa]sk (?:[A-Z@]|our |someone )")
_CHOOSING = ("decid", "decision", "chose", "choose", "pick", "settle", "commit", "final", "select")


class Reading(NamedTuple):
    """`picked` indexes the offer's options; `rest` is the answer after its "yes" or "B"."""

    offer: Offer
    picked: int | None
    pointed: bool
    agrees: bool | None
    answer: str
    rest: str
    question_words: list[str]
    answer_words: list[str]
    question_mentions: list[Mention]
    answer_mentions: list[Mention]
    context_mentions: list[Mention]
    only_asks: bool
    ends_asking: bool
    seeks: str

    @property
    def picked_option(self) -> str:
        return "" if self.picked is None else self.offer.options[self.picked]

    @property
    def adopts_technology(self) -> bool:
        """Whether the team takes on a known technology for a role: "we will use X for Y"."""
        said, mentions = (
            (self.question_words, self.question_mentions)
            if self.agrees
            else (self.answer_words, self.answer_mentions)
        )
        return any(
            _ADOPTION.search(" ".join(said[max(0, m.position - 6) : m.position + 5]))
            for m in mentions
            if m.kind == "technology"
        )

    @property
    def prefers_a_product(self) -> bool:
        """Whether one name is taken over another, for a reason, when asked which library to use.

        The lists cannot know every product, but its capital letter gives it away.
        """
        return (
            any(mention.kind in ("dependency", "technology") for mention in self.question_mentions)
            and any(mention.kind == "reason" for mention in self.answer_mentions)
            and bool(re.search(_ONE_NAME_OVER_ANOTHER, self.answer))
        )

    @property
    def excludes_feature(self) -> bool:
        """Whether "should we support X?" is answered by ruling X out of scope."""
        is_weighty = any(mention.kind in WEIGHTY_TOPICS for mention in self.question_mentions)
        return (
            is_weighty
            and self.seeks == "a choice"
            and not self.offer.options
            and self.last_stance == "settles"
            and any(m.kind == "exclude" and "scope" in m.phrase for m in self.answer_mentions)
        )

    @property
    def last_stance(self) -> str:
        """How the answer ends up: "not sure, but let's use X" settles, and its reverse wavers."""
        for mention in reversed(self.answer_mentions):
            if mention.kind in SETTLING | WAVERING:
                return "settles" if mention.kind in SETTLING else "wavers"
        return "none"


# Each stage and then extraction read the same exchange in turn.
@lru_cache(maxsize=1)
def read(exchange: Exchange, lexicon: Lexicon) -> Reading:
    offer = find_offer(exchange.question, exchange.options)
    answer = plain(exchange.answer)
    picked, pointed, agrees, rest = _response(answer, offer, bool(exchange.question))
    question_words = words(" ".join((exchange.question, *exchange.options)))
    # "B" is judged as if the option had been written out.
    spelled_out = f"{offer.options[picked]} {rest}" if pointed and picked is not None else answer
    answer_words = words(spelled_out)
    answer_mentions = _without_modifiers(lexicon.mentions(answer_words))
    if exchange.question and _REFERRAL.match(answer):
        answer_mentions.insert(0, Mention("undecided", "ask", 0))
    asking = [is_question(sentence) for sentence in sentences(answer)]
    return Reading(
        offer,
        picked,
        pointed,
        agrees,
        answer,
        rest,
        question_words,
        answer_words,
        _without_modifiers(lexicon.mentions(question_words)),
        [_with_negation(mention, answer_words) for mention in answer_mentions],
        lexicon.mentions(words(exchange.context)),
        only_asks=bool(asking) and all(asking),
        ends_asking=bool(asking) and asking[-1],
        seeks=what_is_sought(exchange.question),
    )


def _response(answer: str, offer: Offer, asked: bool) -> tuple[int | None, bool, bool | None, str]:
    if pointed := pointed_option(answer, offer):
        index, rest = pointed
        return index, True, polarity(offer.options[index])[0], rest
    agrees, rest = polarity(answer)
    return named_option(rest, offer), False, agrees if asked else None, rest


def _without_modifiers(mentions: list[Mention]) -> list[Mention]:
    """A "database icon" is an icon, and a "security meeting" a meeting."""
    heads = {m.position for m in mentions if m.kind in _HEAD_KINDS and m.phrase not in _NOT_NOUNS}
    return [
        mention
        for mention in mentions
        if mention.kind not in WEIGHTY_TOPICS
        or mention.position + mention.phrase.count(" ") + 1 not in heads
    ]


def _with_negation(mention: Mention, answer_words: list[str]) -> Mention:
    """Negating the choosing ("haven't decided") unsettles; negating the choice does not."""
    lead = answer_words[max(0, mention.position - 2) : mention.position]
    if mention.kind in WAVERING and lead in (["rather", "than"], ["instead", "of"]):
        return mention._replace(kind="contrast")
    if mention.kind == "decide" and any(verb in mention.phrase for verb in _CHOOSING):
        before = answer_words[max(0, mention.position - 3) : mention.position]
        if not _NEGATORS.isdisjoint(before):
            return Mention("undecided", f"not {mention.phrase}", mention.position)
    return mention
