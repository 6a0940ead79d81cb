"""The agent's last words: a choice that it made unasked, or a convention that it laid down."""

import re
from collections.abc import Callable, Iterator

from detectors.conversation import cues
from detectors.conversation.heard import Heard
from detectors.conversation.markdown import opening, sections
from detectors.conversation.titles import stands_alone, titled
from detectors.conversation.weight import Scales, is_errand
from detectors.language.text import capitalised, is_error_text, is_question
from detectors.results import Detection

#: Only so many passages of a message are judged, however long it is.
MOST_JUDGED = 10

#: Agents sound sure about trifles, so the subject must be weighty whatever the detector says.
_LEAST_WEIGHT = 1.0
_CONVENTION_CONFIDENCE = 0.6
_GOES_ON = r"(?:It|Its|That|This|They|The (?:main )?reason|Otherwise|Rationale|Why)\b[^?]*$"
#: The agent repeats a decision, or only advises one.
_NOT_ITS_OWN = (
    r"\badr[- ]?\d|\bas (?:you )?(?:asked|requested|chose|agreed|decided|instructed)\b"
    r"|\b(?:per|following) your\b|\byou (?:chose|picked|selected|decided|asked for)\b"
    r"|\b(?:i'd|recommend|suggest|if (?:you|we))\b"
)


def hear_remarks(message: str, scales: Scales, detect: Callable[[str], Detection]) -> list[Heard]:
    """The choices that a message announces, in order."""
    if is_error_text(message):
        return []
    found = []
    for passage in list(dict.fromkeys(_announcements(message)))[:MOST_JUDGED]:
        if re.search(cues.CONVENTION, cues.lowered(passage)):
            found.append(_convention(passage))
        elif scales.weigh(passage).odds >= _LEAST_WEIGHT and not is_errand(passage):
            # One that was announced by a label or a heading has lost its cue.
            has_cue = re.search(cues.ANNOUNCEMENT, cues.lowered(passage))
            found += _choice(passage, detect(passage if has_cue else f"We decided: {passage}"))
    return found


def _announcements(message: str) -> Iterator[str]:
    """Each sentence that announces a choice, with the next if that gives the reason."""
    for section in sections(message):
        prose = section.prose()
        is_listed = re.search(r"(?i)\bdecisions?(?: made)?$", section.heading)
        for sentence, following in zip(prose, [*prose[1:], ""], strict=False):
            said = cues.lowered(sentence)
            announces = is_listed or re.search(f"{cues.ANNOUNCEMENT}|{cues.CONVENTION}", said)
            if announces and not is_question(sentence) and not re.search(_NOT_ITS_OWN, said):
                sentence = re.sub(r"(?i)^(?:\w+ )?decision(?: made)?: ", "", sentence)
                yield opening([sentence, following]) if re.match(_GOES_ON, following) else sentence


def _choice(passage: str, found: Detection) -> list[Heard]:
    if not (found.significant and stands_alone(found.title)):
        return []
    # "For X I went with Y" leaves its speaker in the middle of the title.
    title = re.sub(
        r"^For (.{2,40}?),? (?:I|we) (?:went with|chose|picked) (.+)", r"Use \2 for \1", found.title
    )
    heard = Heard(title, passage, found.confidence, "remark", f"Agent: {passage}")
    return [heard._replace(rationale=found.rationale, alternatives=found.alternatives)]


def _convention(passage: str) -> Heard:
    documented = re.search(r"(?i)\b(?:explain|describ|document)\w* (the .+?)(?: with |$)", passage)
    rule = re.sub(r"(?i)^.*?\b(?:added|introduced|created|enabled) ", "add ", passage)
    return Heard(
        titled(f"follow {documented[1]}" if documented else rule),
        capitalised(passage.rstrip(":")),
        _CONVENTION_CONFIDENCE,
        "remark",
        f"Agent: {passage}",
        is_project_wide=True,
    )
