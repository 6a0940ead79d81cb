"""Where hand-kept context files have fallen behind the repository. They are only ever read."""

import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Final, Literal, NamedTuple

from lifecycle.artifacts.changelog.entries import pull_in
from lifecycle.artifacts.changelog.page import ChangelogFiles
from lifecycle.artifacts.state.location import is_state, state_file
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.errors import AdrlError
from lifecycle.formats.markups import scan
from lifecycle.project.files import read_text
from lifecycle.project.history import History
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Summary

_PULL: Final = re.compile(
    r"(?:\b(?:PR|pull request)[ :\"-]{0,4}#?|/pull/|(?<![\w&/])#)(\d{1,9})\b", re.IGNORECASE
)
_OTHER_NUMBER: Final = re.compile(
    r"\b(?:issue|phase|step|task|item|epic|ticket|bug|ADR)s?:* ?#\d+", re.IGNORECASE
)
_RECORD: Final = re.compile(r"\bADR[ #-]{0,2}(\d{1,9})\b", re.IGNORECASE)
_FILE_NAME: Final = re.compile(r"(?<![\w.-])[\w.-]{1,200}\.(?:md|rst|adoc)\b")
_CLAUSE_END: Final = re.compile(r"[,;]|\. ")
_PAST: Final = re.compile(
    r"\b(?:was|were|previously|formerly|no longer|not|no) (?:pending|block\w+|waiting|in review)",
    re.IGNORECASE,
)
_UNMERGED: Final = re.compile(
    r"\b(?:unmerged|(?:not|not yet|to be|until|once)(?: \S+){0,3}? (?:merged|landed|done))\b",
    re.IGNORECASE,
)
_SETTLED: Final = re.compile(
    r"\b(?:merged|landed|shipped|done|completed?|resolved|closed|unblocked)\b|\[x\]|✅",
    re.IGNORECASE,
)
_WAITING: Final = re.compile(
    r"\b(?:pending|blocked|blockers?|a?waiting|in[ -]progress|(?:in|under|needs|for) review|wip"
    r"|on hold|(?:is|still) (?:open|draft)|open (?:PRs?|pull requests?))\b"
    r"|[:(|] ?\"?(?:open|draft)\"? ?(?:$|[)|,\[])|\[ \]",
    re.IGNORECASE,
)
_RETIRED: Final = re.compile(
    r"\b(?:super[sc]ede[sd]|deprecated|rejected|replace[sd]|retired|obsolete)\b", re.IGNORECASE
)
_STATUS_FIELD: Final = re.compile(r"[\s*-]*(?:status|state)\**:", re.IGNORECASE)
_FIELD: Final = re.compile(r"[\s*-]*(?:PR|pull request)\**:", re.IGNORECASE)
_NEARBY_LINES: Final = 12
_MAX_LINE_CHARS: Final = 2000

_USUAL_PLACES: Final = (".hestai/context/*", ".hestai/context/state/*", "PROJECT-*")
_RETIRED_STATUSES: Final = (ADRStatus.REJECTED, ADRStatus.DEPRECATED, ADRStatus.SUPERSEDED)


class Drift(NamedTuple):
    """A line of a hand-kept file that the repository contradicts."""

    kind: Literal["merged_pr", "retired_record", "unreadable_file"]
    file: str
    line: int | None
    message: str


class Line(NamedTuple):
    number: int
    text: str
    #: With spaces for underscores, which OCTAVE joins its words with.
    words: str
    #: Headings are shallower than all other lines.
    depth: int
    parent: "Line | None"

    def lineage(self) -> Iterator["Line"]:
        line: Line | None = self
        while line:
            yield line
            line = line.parent


def outline(text: str) -> list[Line]:
    """The lines that are not blank, each under its heading, key or list item."""
    lines: list[Line] = []
    texts = [whole[:_MAX_LINE_CHARS].expandtabs(4) for whole in text.split("\n")]
    levels = {heading.line + 1: heading.level for heading in scan(texts).headings}
    for number, raw in enumerate(texts, 1):
        if raw.strip():
            depth = levels[number] - 7 if number in levels else len(raw) - len(raw.lstrip())
            above = lines[-1].lineage() if lines else iter(())
            parent = next((line for line in above if line.depth < depth), None)
            lines.append(Line(number, raw, " ".join(raw.replace("_", " ").split()), depth, parent))
    return lines


def waiting_pulls(lines: list[Line]) -> Iterator[tuple[Line, int]]:
    """Each pull request that is spoken of as not yet merged. The nearest words decide."""
    for at, line in enumerate(lines):
        numbers: dict[int, None] = {}
        for clause in _CLAUSE_END.split(line.words):
            if found := _PULL.findall(_OTHER_NUMBER.sub("", clause)):
                around = (above.words for above in line.lineage())
                contexts = (clause, next(around), _status_of(lines, at), *around)
                if next((s for s in map(_is_waiting, contexts) if s is not None), False):
                    numbers |= dict.fromkeys(map(int, found))
        yield from ((line, number) for number in numbers)


def cited_records(lines: list[Line]) -> Iterator[tuple[Line, int | str]]:
    """Records named by number or file, except where the text itself says that they are retired."""
    for at, line in enumerate(lines):
        cited = [*map(int, _RECORD.findall(line.words)), *_FILE_NAME.findall(line.text)]
        if cited:
            contexts = (_status_of(lines, at), *(above.words for above in line.lineage()))
            if not any(map(_RETIRED.search, contexts)):
                yield from ((line, name) for name in cited)


def _is_waiting(words: str) -> bool | None:
    present = _PAST.sub("resolved", words)
    if _UNMERGED.search(present):
        return True
    if _SETTLED.search(present):
        return False
    return True if _WAITING.search(present) else None


def _status_of(lines: list[Line], at: int) -> str:
    """The `STATUS::` under this line, or beside it if the line is a block's `PR::` field."""
    line = lines[at]
    owner = line.parent if _FIELD.match(line.words) else line
    nearby = lines[max(at - _NEARBY_LINES, 0) : at + _NEARBY_LINES]
    return next((n.words for n in nearby if n.parent is owner and _STATUS_FIELD.match(n.words)), "")


def context_files(workspace: Workspace) -> dict[str, Path]:
    """By name within the project. Links that leave it, or lead into `.git`, are not followed."""
    root, state = workspace.root, state_file(workspace)
    beside = f"{glob.escape(str(PurePosixPath(state.name).parent))}/PROJECT-*"
    settings = workspace.config.section("state")
    patterns = settings.texts("context_files", (*_USUAL_PLACES, beside))
    if any(pattern.anchor or ".." in pattern.parts for pattern in map(Path, patterns)):
        raise settings.invalid("context_files", "globs within the project")
    names = (name for each in patterns for name in glob.glob(each, root_dir=root, recursive=True))
    files = set()
    for name in names:
        with suppress(AdrlError):
            files.add(workspace.path(name, reading=True))
    return {
        file.relative_to(root).as_posix(): file
        for file in sorted(files)
        if file.is_file() and file != state.path and not is_state(file)
    }


class DriftFinder:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._workspace = catalog.workspace

    def findings(self) -> list[Drift]:
        files = context_files(self._workspace).items()
        found = (drift for name, file in files for drift in self._in_file(name, file))
        return sorted(dict.fromkeys(found), key=lambda drift: (drift.file, drift.line or 0))

    def _in_file(self, name: str, file: Path) -> Iterator[Drift]:
        try:
            lines = outline(read_text(file))
        except AdrlError as error:
            if error.code != "not_text":
                message = error.message.replace(str(file), name)
                yield Drift(kind="unreadable_file", file=name, line=None, message=message)
            return
        for line, number in waiting_pulls(lines):
            if date := self._merged.get(number):
                message = f"PR #{number} is called pending or blocked, but was merged on {date}."
                yield Drift(kind="merged_pr", file=name, line=line.number, message=message)
        for line, cited in cited_records(lines):
            if record := self._retired.get(cited):
                fate = " by ".join(
                    filter(None, (record["status"], ", ".join(record["superseded_by"])))
                )
                message = f"{record['id']} is cited, but is not in force: it is {fate}."
                yield Drift(kind="retired_record", file=name, line=line.number, message=message)

    @cached_property
    def _merged(self) -> dict[int, str]:
        """When each pull request was merged. Only the changelog knows of rebase merges."""
        dates: dict[int, str] = {}
        with suppress(AdrlError):
            history = History(self._workspace)
            main = history.main_branch(self._workspace.config.section("changelog").text("branch"))
            for commit in history.mainline(*main.tips) if main else ():
                if pull := pull_in(commit):
                    dates.setdefault(pull.number, commit.date.isoformat())
        with suppress(AdrlError):
            pages = ChangelogFiles(self._workspace).pages()
            dates |= {entry.pr: entry.date for page in pages for entry in page.entries if entry.pr}
        return dates

    @cached_property
    def _retired(self) -> dict[int | str, Summary]:
        """By number and by file name, where that can mean only one record."""
        meanings: dict[int | str, list[Summary]] = {}
        for record in self._catalog.summaries():
            for name in (record["number"], record["file"]):
                if name is not None:
                    meanings.setdefault(name, []).append(record)
        return {
            name: record
            for name, (record, *others) in meanings.items()
            if not others and record["status"] in _RETIRED_STATUSES
        }
