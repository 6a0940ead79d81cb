"""A short reply, read against the agent's previous message."""

import re

from detectors.conversation import cues
from detectors.conversation.heard import Heard
from detectors.conversation.markdown import opening, prose_of
from detectors.conversation.offers import (
    Choice,
    Option,
    choices_in,
    options_named_in,
    proposal_in,
    reason_for,
)
from detectors.conversation.titles import subject_asked, subject_of, telling_words, titled
from detectors.conversation.weight import Scales, is_errand
from detectors.language.text import capitalised, is_question, sentences, stem
from detectors.odds import probability

_ORDINALS = {"first": 0, "former": 0, "second": 1, "third": 2, "latter": -1}
_PICK_ODDS = -0.6
_ASSENT_ODDS = -1.1
_SHOWN_OF_MESSAGE = 1_500
_MENDS = r"(?i)\b(?:fix|fixes|workarounds?|next steps?|execution)\b"
_WITHHOLDS = r"\b(?:not sure|no idea|won'?t work|doesn'?t work|is (?:wrong|bad|too)|don'?t like)\b"


def hear_reply(reply: str, previous: str, scales: Scales) -> Heard | None:
    """The option that the reply picks, or the proposal that it agrees to."""
    first = next(iter(sentences(cues.lowered(reply))), "")
    if re.search(_WITHHOLDS, first):
        return None
    for choice in (*choices_in(previous), *options_named_in(previous)):
        if picked := _picked(reply, choice):
            return _pick(picked, choice, reply, previous, scales)
    if re.match(cues.ASSENT, first) and not re.search(r"\bbut\b", first):
        return _assent(reply, previous, scales)
    return None


def _picked(reply: str, choice: Choice) -> Option | None:
    said = cues.lowered(reply).strip()
    pointer = re.match(cues.CHATTER + cues.POINTER, said) or re.search(cues.NAMED_POINTER, said)
    if pointer:
        rest = said[pointer.end() :].lstrip("). ")
        # "2. why is that?" asks about an option, and "1. … 2. …" goes through a list.
        asks = re.match(r"(?:why|what|how|is|does|would)\b[^.,\n]*\?", rest)
        if asks or re.search(r"\n\s*[b-f2-6][.)] ", rest) or re.match(r"\W*(?:and|\+) \d", rest):
            return None
        if ordinal := pointer.groupdict().get("ordinal"):
            return next(iter(choice.options[_ORDINALS[ordinal] :]), None)
        return next((o for o in choice.options if o.label == pointer["label"]), None)
    return _named(said, choice.options)


def _named(said: str, options: list[Option]) -> Option | None:
    """The one option that a short reply names in its own words."""
    first = re.split(r"[.!\n]|,? (?:because|since|but)\b", said)[0]
    terms = set(map(stem, telling_words(re.sub(rf"^{cues.CHATTER}(?:let'?s )?", "", first))))
    if is_question(first) or len(terms) > 5 or re.search(r"\b(?:not|no|never)\b|n't\b", first):
        return None
    named = [o for o in options if terms & set(map(stem, telling_words(o.name)))]
    is_clear = len(named) == 1 and 2 * len(terms - set(map(stem, telling_words(named[0].name))))
    return named[0] if len(named) == 1 and is_clear <= len(terms) else None


def _pick(
    picked: Option, choice: Choice, reply: str, previous: str, scales: Scales
) -> Heard | None:
    errands = [is_errand(option.name) for option in choice.options]
    if not telling_words(picked.name) or (
        is_errand(picked.name) and 2 * sum(errands) >= len(errands)
    ):
        return None
    names = ". ".join(option.name for option in choice.options)
    weight = scales.weigh(" ".join((choice.lead, *choice.questions, names, picked.details)))
    confidence = probability(_PICK_ODDS + weight.odds - bool(re.search(_MENDS, choice.lead)))
    subject = next(filter(None, map(subject_asked, choice.questions[:1])), "")
    return Heard(
        titled(picked.name, subject or subject_of(previous)),
        opening([picked.name, *filter(None, [picked.details.partition("Pros:")[0].strip(": ")])]),
        confidence,
        "reply",
        exchange(previous, reply),
        context=asked_in(choice.questions) or opening(prose_of(previous)[:1]),
        rationale=stated_reason(reply) or reason_for(picked, previous),
        alternatives=tuple(option.name for option in choice.options if option != picked),
    )


def _assent(reply: str, previous: str, scales: Scales) -> Heard | None:
    proposal = proposal_in(previous)
    if not proposal or is_errand(proposal):
        return None
    rest = re.sub(rf"^{cues.ASSENT}[\s,.!-]*(?:let'?s )?", "", cues.lowered(reply))
    if is_errand(rest):
        return None
    return Heard(
        titled(proposal, subject_of(previous)),
        f"{capitalised(proposal)}.",
        probability(_ASSENT_ODDS + scales.weigh(proposal).odds),
        "reply",
        exchange(previous, reply),
        context=opening(prose_of(previous), 300),
        rationale=stated_reason(reply) or stated_reason(proposal),
    )


def asked_in(prose: list[str]) -> str:
    """The first question that has a subject, unlike "Which do you prefer?"."""
    questions = (text.rpartition("uestion: ")[2] for text in prose if is_question(text))
    return next((text for text in questions if len(telling_words(text)) > 2), "")


def stated_reason(text: str) -> str:
    reason = re.search(r"(?i)\b(?:because|since|(?=so that )) ?([^.?!\n]{8,300})", text)
    return capitalised(reason[1].strip()) if reason else ""


def exchange(previous: str, reply: str) -> str:
    """The end of the agent's message, and what the person said to it."""
    if len(previous) > _SHOWN_OF_MESSAGE:
        previous = "…" + previous[-_SHOWN_OF_MESSAGE:].partition(" ")[2]
    return f"Agent: {previous}\n\nPerson: {reply}" if previous else f"Person: {reply}"
