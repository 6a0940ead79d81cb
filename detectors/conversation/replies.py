"""A short reply, read against the agent's previous message."""

import re

from detectors.conversation import cues
from detectors.conversation.heard import Heard
from detectors.conversation.markdown import opening, prose_of
from detectors.conversation.offers import (
    Choice,
    Option,
    advised_in,
    choices_in,
    options_named_in,
    proposal_in,
    reason_for,
)
from detectors.conversation.titles import (
    subject_asked,
    subject_of,
    telling_words,
    titled,
    without_chatter,
)
from detectors.conversation.weight import Scales, is_errand
from detectors.language.text import capitalised, is_question, sentences, stem
from detectors.odds import probability

_ORDINALS = {
    "first": 0,
    "1st": 0,
    "former": 0,
    "second": 1,
    "2nd": 1,
    "third": 2,
    "3rd": 2,
    "latter": -1,
}
_PICK_ODDS = -0.6
#: The agent described each option, or the person spoke to the proposal.
_WEIGHED_ODDS = 0.4
_ASSENT_ODDS = -1.1
_SHOWN_OF_MESSAGE = 1_500
_MENDS = r"(?i)\b(?:fix|fixes|bugs?|missing|workarounds?|next steps?|execution)\b"
_WITHHOLDS = r"\b(?:not sure|no idea|won'?t work|doesn'?t work|is (?:wrong|bad|too)|don'?t like)\b"


def hear_reply(reply: str, previous: str, scales: Scales) -> Heard | None:
    """The option that the reply picks, or the proposal that it agrees to."""
    first = next(iter(sentences(cues.lowered(reply))), "")
    if re.search(_WITHHOLDS, first):
        return None
    for choice in (*choices_in(previous), *options_named_in(previous)):
        advised = re.search(cues.DEFERS, first) and advised_in(previous, choice.options)
        if picked := _picked(reply, choice) or (not is_question(first) and advised):
            return _pick(picked, choice, reply, previous, scales)
    if re.match(cues.ASSENT, first) and not re.search(r"\bbut\b", first):
        return _assent(reply, previous, scales)
    return None


def _picked(reply: str, choice: Choice) -> Option | None:
    said = cues.lowered(reply).strip()
    opens = re.match(f"{cues.CHATTER}(?:{cues.POINTER}|{cues.ORDINAL})", said)
    pointer = opens or re.search(cues.NAMED_POINTER, said)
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
    sentence = next(iter(sentences(re.sub(r"^let'?s ", "", without_chatter(said)))), "")
    first = re.split(r"[,;\n]| (?:because|since|but|-)(?!\w)", sentence)[0]
    terms = set(map(stem, telling_words(first)))
    refuses = re.search(r"\b(?:not|no|never|don'?t|overkill?)\b|n't\b", first)
    if is_question(sentence) or len(terms) > 5 or refuses:
        return None
    shared = {option: len(terms & _terms_of(option)) for option in options}
    best, second, *_ = *sorted(shared.values(), reverse=True), 0, 0
    is_clear = best > second and 2 * best >= len(terms)
    return max(shared, key=shared.__getitem__) if is_clear else None


def _terms_of(option: Option) -> set[str]:
    """Its words, and the initials that people shorten a run of them to."""
    initials = "".join(word[0] for word in re.findall(r"\w+", option.name.lower()))
    runs = {initials[n : n + size] for size in (3, 4) for n in range(len(initials) - size + 1)}
    found = telling_words(option.name.replace("-", " ")) + telling_words(option.name)
    # "Direct" names "directly".
    return {stem(w) for word in found for w in (word, word.removesuffix("ly"))} | runs


def _pick(
    picked: Option, choice: Choice, reply: str, previous: str, scales: Scales
) -> Heard | None:
    if re.search(cues.NO_CHOICE_OF_DESIGN, " ".join(choice.questions[-1:])):
        return None
    errands = [is_errand(option.name) for option in choice.options]
    # "Push them over a websocket" only starts like an errand.
    is_design = not (picked.label or all(errands)) and scales.weigh(picked.name).design
    is_work = is_errand(picked.name) and 2 * sum(errands) >= len(errands) and not is_design
    # "Should I do it, or do you want to check first?" only asks for leave.
    is_work |= not picked.label and any(errands) and not is_design
    if is_work or not telling_words(picked.name):
        return None
    names = ". ".join(option.name for option in choice.options)
    weight = scales.weigh(" ".join((choice.lead, *choice.questions, names, picked.details)))
    odds = _PICK_ODDS + weight.odds - bool(re.search(_MENDS, choice.lead))
    odds += _WEIGHED_ODDS * all(option.details for option in choice.options)
    subject = choice.subject or next(filter(None, map(subject_asked, choice.questions[:1])), "")
    alternatives = tuple(option.name for option in choice.options if option != picked)
    return Heard(
        _title(picked.name, alternatives, subject, previous),
        opening([picked.name, *filter(None, [picked.details.partition("Pros:")[0].strip(": ")])]),
        probability(odds),
        "reply",
        exchange(previous, reply),
        context=asked_in(choice.questions) or opening(prose_of(previous)[:1]),
        rationale=stated_reason(reply) or reason_for(picked, previous),
        alternatives=alternatives,
    )


def _title(name: str, alternatives: tuple[str, ...], subject: str, previous: str) -> str:
    """A bare name is explained by what it is for, or else by its rivals."""
    if not subject and (repeated := subject_of(previous)):
        rivals = set(telling_words(" ".join(alternatives))) - set(telling_words(name))
        subject = repeated if rivals.isdisjoint(repeated.split()) else ""
    title = titled(name, subject)
    if title == name and len(name.split()) < 3 and len(alternatives) in (1, 2):
        return titled(f"{name} instead of {' or '.join(alternatives)}")
    return title


def _assent(reply: str, previous: str, scales: Scales) -> Heard | None:
    proposal = proposal_in(previous)
    if not proposal or is_errand(proposal):
        return None
    rest = re.sub(rf"^{cues.ASSENT}[\s,.!-]*(?:let'?s )?", "", cues.lowered(reply))
    if is_errand(rest):
        return None
    # Who repeats the proposal's words has weighed it, which a bare "yes" does not show.
    is_echoed = set(telling_words(rest)) & set(telling_words(proposal))
    return Heard(
        titled(re.split(r",? (?:because|since)\b", proposal)[0], subject_of(previous)),
        f"{capitalised(proposal)}.",
        probability(_ASSENT_ODDS + _WEIGHED_ODDS * bool(is_echoed) + scales.weigh(proposal).odds),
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
