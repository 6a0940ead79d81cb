"""spec-kit's clarifications (`spec.md`) and research notes (`research.md`)."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.integrations.sources.dates import moment_in, stated_date
from lifecycle.integrations.sources.labelled import labelled_decisions
from lifecycle.integrations.sources.outline import Block, Heading, Passage, sections
from lifecycle.service.capture import Candidate

_CLARIFICATIONS: Final = re.compile(r"^(?:\d+\.\s*)?clarifications?\b", re.IGNORECASE)
_QUESTION: Final = re.compile(r"(?:Q\d*|Question)\s?[:：]\s*", re.IGNORECASE)
_ANSWER: Final = re.compile(r"(?:^|(?:→|⇒|[-=]{1,2}>|[-–—?])\s?)(?:A\d*|Answer)\s?[:：]\s*")
_ARROW: Final = re.compile(r"\?\s?(?:→|⇒|[-=]{1,2}>)\s*")
_OPTION_LETTER: Final = re.compile(
    r"^(?:(?:Option [A-E]\s?[-–—:]|[A-E] [-–—]|[A-E]\))\s+|(?:Option )?[A-E] \((.*)\)$)"
)
_FEATURE_BRANCH: Final = re.compile(r"Feature Branch: `?([\w./-]+)", re.IGNORECASE)


def clarifications(blocks: Sequence[Block], file: Path) -> list[Candidate]:
    """What a person answered. The detector judges each one."""
    feature = _feature_of(blocks, file)
    return [
        Candidate(answer, question, command="speckit.clarify", feature_id=feature, decided_at=when)
        for section in sections(blocks, _CLARIFICATIONS)
        for when, session in _sessions(section, stated_date(blocks))
        for question, answer in _exchanges(session)
        if "NEEDS CLARIFICATION" not in answer
    ]


def research(blocks: Sequence[Block], file: Path) -> list[Candidate]:
    """The planning agent wrote these, and no person chose them, so they are proposals."""
    feature, when = _feature_of(blocks, file), stated_date(blocks)
    return [
        replace(
            decision,
            trigger=ADRTrigger.IMPLEMENTATION_CHOICE,
            command="speckit.plan",
            feature_id=feature,
            proposed=True,
            decided_at=when,
        )
        for decision in labelled_decisions(blocks)
    ]


def _sessions(
    section: Sequence[Block], when: dt.datetime | None
) -> list[tuple[dt.datetime | None, list[Block]]]:
    """The section, split at each heading such as `Session 2026-03-09`."""
    sessions: list[tuple[dt.datetime | None, list[Block]]] = [(when, [])]
    for block in section:
        if isinstance(block, Heading) and (held := moment_in(block.text)):
            sessions.append((held, []))
        sessions[-1][1].append(block)
    return sessions


def _exchanges(section: Sequence[Block]) -> list[tuple[str, str]]:
    entries: list[str] = []
    for text in (block.text for block in section if isinstance(block, Passage)):
        if asked := _QUESTION.match(text):
            entries.append(text[asked.end() :])
        elif entries and _ANSWER.match(text):
            entries[-1] += f" → {text.lstrip('→⇒-=> ')}"
    splits = (_ANSWER.search(entry) or _ARROW.search(entry) for entry in entries)
    return [
        (
            split.string[: split.start() + split[0].startswith("?")].strip(" →"),
            _OPTION_LETTER.sub(r"\1", split.string[split.end() :]),
        )
        for split in splits
        if split
    ]


def _feature_of(blocks: Sequence[Block], file: Path) -> str | None:
    folder = file.resolve().parent
    if folder.parent.name == "specs" or re.match(r"\d{3,}-", folder.name):
        return folder.name
    named = (_FEATURE_BRANCH.match(block.text) for block in blocks if isinstance(block, Passage))
    return next((found[1] for found in named if found), None)
