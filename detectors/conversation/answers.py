"""An answer to a question that the agent put in a dialog, with or without options."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from detectors.conversation.cues import NO_CHOICE_OF_DESIGN
from detectors.conversation.heard import Heard
from detectors.conversation.offers import without_recommendation
from detectors.conversation.prompts import hear_directive
from detectors.conversation.titles import points_back, stands_alone, subject_asked, titled
from detectors.conversation.weight import Scales, is_errand
from detectors.odds import probability
from detectors.results import Detection, Exchange

_PICK_ODDS = -0.7
_SURE_CONFIDENCE = 0.75
_LONGEST_CLEAR_ANSWER = 200
#: About how the work goes on, and not about the product.
_PROCESS = (
    r"(?i)\b(?:ready to|proceed|next step|what next|anything else|look (?:good|right)"
    r"|(?:the|this|a|formal) plan\b|PRs?\b|pull request|commit (?:this|these|now))"
)
_INFORMS = r"(?i)^(?:we|i|it|there|that)(?: already| currently| is| was|'s| have| has)\b"
_HEDGE = (
    r"(?i)\b(?:maybe|perhaps|i think|i guess|thinking|not sure|probably|might|but)\b|[?\n]|\.\.\."
)


class Answer(NamedTuple):
    question: str
    answer: str
    #: Each option's label and description.
    options: Mapping[str, str]
    header: str = ""
    notes: str = ""


def hear_answer(
    given: Answer, scales: Scales, detect: Callable[[Exchange], Detection]
) -> Heard | None:
    if re.search(NO_CHOICE_OF_DESIGN, given.question):
        return None
    options = {without_recommendation(label): text for label, text in given.options.items()}
    given = given._replace(answer=without_recommendation(given.answer), options=options)
    picked = [label for label in options if re.search(_as_item(label), given.answer)]
    is_pick = bool(picked) and len(given.answer) <= len(", ".join(picked)) + len(picked)
    is_plain = len(given.answer) <= _LONGEST_CLEAR_ANSWER and not re.search(_HEDGE, given.answer)
    if not (is_pick or is_plain):
        return _own_words(given, scales)
    details = "\n".join(f"{label}: {options[label]}" for label in picked if options[label])
    said = f"{given.answer.rstrip('.')}. Rationale: {given.notes}" if given.notes else given.answer
    found = detect(Exchange(given.question, said, details, tuple(options)))
    weight = scales.weigh(f"{given.question} {' '.join(options)} {given.answer}")
    is_process = re.search(_PROCESS, given.question) and not scales.weigh(given.answer).design
    if is_process or (is_pick and is_errand(given.answer) and not found.significant):
        return None
    # The detector knows products and policies, but not the project's own parts.
    by_subject = probability(_PICK_ODDS + weight.odds) if is_pick else 0.0
    if not is_pick and (not found.significant or re.search(_INFORMS, given.answer)):
        return _own_words(given, scales)
    title = _title(given, found)
    return Heard(
        title,
        given.answer if given.notes or not found.decision else found.decision,
        max(found.confidence, min(by_subject, _SURE_CONFIDENCE - 0.1)),
        "answer",
        _exchange(given),
        context="\n\n".join(filter(None, (given.question, details))),
        rationale=given.notes or found.rationale,
        alternatives=found.alternatives or tuple(o for o in options if o not in picked),
        is_sure=found.confidence >= _SURE_CONFIDENCE
        and weight.odds >= 1
        and stands_alone(title)
        and not points_back(given.answer)
        and not re.search(_PROCESS, given.question),
    )


def _title(given: Answer, found: Detection) -> str:
    from detectors.extraction.title import proposal

    subject = _subject(given)
    if found.title.lower() == f"{subject.partition(' for ')[0]}: {given.answer}".lower():
        return titled(given.answer, subject)
    if stands_alone(found.title):
        return titled(found.title, subject, least_words=3)
    if re.match(r"(?i)(?:yes|no)\b", given.answer) and "," not in given.answer:
        return titled(proposal(given.question, given.answer[0] in "yY"), subject)
    # "Include it" means what the question proposed.
    proposed = proposal(re.split(r",? or ", given.question)[0])
    is_first = given.answer == next(iter(given.options), "")
    if is_first and points_back(given.answer) and stands_alone(proposed):
        return titled(proposed)
    return titled(given.answer, subject)


def _subject(given: Answer) -> str:
    """A header such as "Format" is too short to stand alone, so add whose it is."""
    asked = subject_asked(given.question)
    owner = re.match(
        r"(?i)(?:which|what) .{3,40}? should (?:the |our )?(?!(?:we|i|it|this|they)\b)"
        r"(.{3,30}?) (?:be|use|have)\b",
        given.question,
    )
    return f"{asked} for {owner[1]}" if asked and owner else given.header or asked


def _own_words(given: Answer, scales: Scales) -> Heard | None:
    """What was typed in place of a pick. It may be a design of the person's own, or a question."""
    heard = hear_directive(given.answer, "", scales, lead=0.6)
    return heard and heard._replace(
        title=titled(heard.title, _subject(given)),
        source="answer",
        exchange=_exchange(given),
        context=given.question,
    )


def _as_item(label: str) -> str:
    return rf"(?:^|,\s*){re.escape(label)}(?:,|$)"


def _exchange(given: Answer) -> str:
    options = "".join(f"\n- {label}: {text}".rstrip(": ") for label, text in given.options.items())
    return f"Agent: {given.question}{options}\n\nPerson: {given.answer}\n{given.notes}".strip()
