"""What `adrl capture --from` reads. A file's kind is told from what it holds."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from lifecycle.capture.candidates import Candidate
from lifecycle.capture.sources import guardkit, guardkit_tasks
from lifecycle.capture.sources.labelled import labelled_decisions, moment_in, stated_date
from lifecycle.capture.sources.outline import Block, Heading, Passage, outline, sections
from lifecycle.capture.sources.titles import only_titled
from lifecycle.capture.sources.vetting import distinct
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace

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


def candidates_in(path: Path, workspace: Workspace) -> list[Candidate]:
    """The answers and decisions in a GuardKit or spec-kit file, or in a folder of them."""
    index = guardkit_tasks.TaskIndex(workspace)
    if not path.is_dir():
        return only_titled(_in_file(path, workspace, index, is_named=True), path, workspace)
    found: list[Candidate] = []
    for file in sorted(path.rglob("*.md")):
        if file.is_file() and not workspace.folder_holding(file.resolve()):
            try:
                found += _in_file(file, workspace, index, is_named=False)
            except BadInput as error:
                workspace.warn(f"Skipped: {error.message}")
    return only_titled(distinct(found), path, workspace)


def _in_file(
    file: Path, workspace: Workspace, index: guardkit_tasks.TaskIndex, *, is_named: bool
) -> list[Candidate]:
    content = read_text(file)
    front_matter, body = guardkit_tasks.split_front_matter(content)
    if guardkit_tasks.is_task(front_matter):
        task = guardkit_tasks.Task.read(content, file, workspace)
        return guardkit.task_decisions(task, task.report())
    blocks = outline(body)
    # A feature that is about reviews has a title that looks like a report's.
    is_speckit = file.stem.lower() in ("spec", "research")
    if not is_speckit and guardkit_tasks.is_report(blocks, file):
        reviewed = index.task_of(file, blocks) or index.stand_in(file, blocks)
        return guardkit.report_decisions(reviewed, blocks)
    if not is_speckit and guardkit_tasks.is_note(file, body):
        return guardkit.note_decisions(index.stand_in(file, blocks, body))
    answers = clarifications(blocks, file)
    # A feature's plan and task list repeat its research, in other words.
    is_research = is_named or file.stem.lower().startswith("research")
    return answers + (research(blocks, file) if is_research else [])
