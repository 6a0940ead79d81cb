"""Decisions that are only the items of a list, under a heading such as `Design Decisions`."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from detectors.conversation.replies import stated_reason
from detectors.conversation.titles import stands_alone
from lifecycle.integrations.sources.outline import Block, Passage, sections
from lifecycle.integrations.sources.stated import stated
from lifecycle.integrations.sources.titles import is_instruction
from lifecycle.service.capture import Candidate

_HEADING: Final = re.compile(
    r"^(?:[\d.]+ )?(?:(?:key|design|architectur(?:e|al)|technical) )+decisions(?: made)?$", re.I
)
_TOPIC: Final = re.compile(r"([^:.`]{3,50}): (.+)")
_CONTRAST: Final = re.compile(r"\b(?:instead of|rather than|(?:selected|chosen) over) ([^.;,(]+)")


def listed_decisions(blocks: Sequence[Block], subject: str) -> Iterator[Candidate]:
    """Most such items describe the code. One that names a rival or a reason is a choice."""
    for section in sections(blocks, _HEADING):
        for item in (b.text for b in section if isinstance(b, Passage) and b.depth == 1):
            labelled = _TOPIC.fullmatch(item)
            topic, decision = labelled.groups() if labelled else ("", item)
            rival, reason = _CONTRAST.search(decision), stated_reason(decision)
            if (rival or (reason and is_instruction(decision))) and stands_alone(decision):
                yield stated(
                    decision,
                    topic=topic,
                    subject=subject,
                    context=subject,
                    rationale=reason,
                    alternatives=[rival[1].strip()] if rival else [],
                )
