"""The decisions in a review report. Reports have no fixed layout, only habits."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Final

from detectors.conversation.replies import stated_reason
from lifecycle.integrations.guardkit.advice import REASON, Advice, advice_in, advised, under_label
from lifecycle.integrations.guardkit.options import Comparison, Option, comparisons
from lifecycle.integrations.guardkit.wording import plainest
from lifecycle.integrations.sources.labelled import NUMBERING
from lifecycle.integrations.sources.outline import Block, Heading, Passage, sections
from lifecycle.integrations.sources.stated import CHOICE_WORDS, stated
from lifecycle.integrations.sources.titles import choice_in, specific_words, title_for
from lifecycle.service.capture import Candidate

_DESCRIPTION: Final = re.compile(r"(?:description|approach|concept|summary|idea):\s*", re.I)
_PROS: Final = re.compile(r"(?:pros|advantages|benefits|strengths)(?::\s*|$)", re.IGNORECASE)
_CONS: Final = re.compile(r"(?:cons|disadvantages|drawbacks|trade-?offs)(?::\s*|$)", re.IGNORECASE)
_LABELLED: Final = re.compile(r"[\w /-]{1,30}:|.*:$")
_ARGUES: Final = re.compile(r"\b(?:because|since|avoids?|provides?|\w{3,}est)\b", re.IGNORECASE)
_RECOMMENDATIONS: Final = re.compile(r"\brecommendations\b", re.IGNORECASE)
_PRIORITY: Final = re.compile(
    r"\s?[(\[](?:P\d|critical|high|medium|low|recommended)[^)\]]*[)\]]", re.I
)


def winners(blocks: Sequence[Block], subject: str, chosen: str = "") -> Iterator[Candidate]:
    """The winner of each comparison. `chosen` labels a person's pick, which outranks the advice."""
    found, advice = comparisons(blocks), list(advice_in(blocks))
    main = next((each for each in reversed(found) if each.labelled(chosen)), None)
    for comparison, following in zip(found, [*found[1:], None], strict=False):
        # A summary above the options can only be about them if there are no others.
        start = comparison.start if len(found) > 1 else 0
        end = following.start if following else len(blocks)
        own = [each for each in advice if start <= each.position < end]
        picked = advised(comparison, own)
        if comparison is main and chosen not in (option.label for option in picked):
            picked = [option for option in comparison.options if option.label == chosen]
            own = [each for each in own if each.labels]
        if picked:
            topic = comparison.topic if len(found) > 1 else ""
            yield _decision(picked, comparison, own, topic, subject, blocks[start:end])


def _decision(
    picked: list[Option],
    among: Comparison,
    advice: list[Advice],
    topic: str,
    subject: str,
    blocks: Sequence[Block],
) -> Candidate:
    labels = {option.label for option in picked}
    agreeing = [each.section for each in reversed(advice) if set(each.labels) == labels]
    # Of the recommendations that name no option, only the next one can be about these.
    following = [each for each in advice if each.position > among.start][:1]
    agreeing += [each.section for each in following if not each.labels]
    body = [block for option in picked for block in option.body]
    name = " and ".join(choice_in(option.name) for option in picked)
    described = (_description(body) or picked[0].description) if len(picked) == 1 else ""
    if len(picked) == 1 and not specific_words(name):
        # "Hybrid approach" says nothing, but its description may.
        decision = described or name
    else:
        decision = "\n\n".join(filter(None, (" and ".join(o.name for o in picked), described)))
    reasons = (
        *(under_label(section, REASON) for section in (*agreeing, body)),
        [option.reason for option in picked if option.reason],
        under_label(body, _PROS),
        [text for section in agreeing for text in _prose(section[1:3]) if _ARGUES.search(text)][:1],
    )
    is_label = len(picked) == 1 and specific_words(name)
    worded = plainest(picked[0], described, blocks) if is_label else decision
    return stated(
        decision,
        title=title_for(worded, topic, subject),
        context=subject,
        rationale="\n".join(next(filter(None, reasons), [])),
        alternatives=[option.name for option in among.options if option not in picked],
        consequences=[line.removeprefix("- ").strip() for line in under_label(body, _CONS)],
    )


def _description(body: Sequence[Block]) -> str:
    lines = under_label(body[:4], _DESCRIPTION) or _prose(body[:1])
    # One step of several is not the option, and one word is a label that has lost its colon.
    is_step = len(lines) > 1 and lines[0].startswith("- ")
    return lines[0] if lines and " " in lines[0] and not is_step else ""


def _prose(blocks: Sequence[Block]) -> list[str]:
    paragraphs = (block.text for block in blocks if isinstance(block, Passage) and not block.depth)
    return [text for text in paragraphs if not _LABELLED.match(text)]


def recommendations(blocks: Sequence[Block]) -> list[Candidate]:
    """Those worded as a choice. Most are fixes and chores, so each is for the detector to judge."""
    found: list[str] = []
    for _, *section in sections(blocks, _RECOMMENDATIONS):
        headed = [
            _recommendation(heading, body)
            for heading, *body in sections(section, NUMBERING)
            if isinstance(heading, Heading) and CHOICE_WORDS.search(NUMBERING.sub("", heading.text))
        ]
        # Under headings, the lists are only steps and benefits.
        opening = takewhile(lambda block: not isinstance(block, Heading), section)
        listed = [b.text for b in opening if isinstance(b, Passage) and b.depth == 1]
        # Without a reason, "Replace X with Y" in a list is an edit to make.
        found += [*(t for t in listed if CHOICE_WORDS.search(t) and stated_reason(t)), *headed]
    return [Candidate(text, proposed=True) for text in dict.fromkeys(found)]


def _recommendation(heading: Heading, body: Sequence[Block]) -> str:
    title = _PRIORITY.sub("", NUMBERING.sub("", heading.text)).rstrip(".")
    prose = [
        b.text for b in body if isinstance(b, Passage) and not b.depth and b.text.endswith(".")
    ]
    return " ".join([f"{title}.", *prose[:2]])
