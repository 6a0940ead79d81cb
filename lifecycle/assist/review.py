"""The `review` request: a change, held against what the records say in their own words."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import Final, NamedTuple

from pydantic import Field

from detectors.redaction import redact
from detectors.text import counted, shorten
from lifecycle.assist.excerpts import Excerpts
from lifecycle.assist.protocol import (
    HOW_TO_QUOTE,
    Applied,
    Kind,
    Material,
    Problem,
    Shape,
    Task,
    is_quoted,
    size_of,
)
from lifecycle.codebase.files import is_prose
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.checks import is_record, review_version
from lifecycle.enforce.results import Objected
from lifecycle.enforce.run import changes_in, objection_findings
from lifecycle.enforce.uses import FileChange
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.files import digest
from lifecycle.project.history import Diff, History
from lifecycle.records.views import Summary, is_in_force

_DIFF_CHARS: Final = 11_000
#: For the list of the other records. A longer list goes on in further requests.
_LIST_CHARS: Final = 10_000
_CONTEXT_LINES: Final = 5
_LINE_CHARS: Final = 400
_MOST_READ: Final = 4
#: How many times in a row a model may ask to read more.
_MOST_ROUNDS: Final = 2
_OUR_JSON: Final = re.compile(
    r'\s*\{\s*"(?:(?:objections|read|summary|decisions|accepted)"|id":\s*"[a-z]+-[0-9a-f]{10}\b)'
)


class Objection(Shape):
    adr: str = Field(description="The record's id.")
    quote: str = Field(max_length=1000, description="The record's words, copied exactly.")
    file: str
    code: str = Field(min_length=1, description="One line of that file's diff, copied exactly.")
    reason: str = Field(min_length=1, max_length=600)


class Objections(Shape):
    objections: list[Objection] = Field(max_length=20)
    read: list[str] = Field([], max_length=_MOST_READ, description="Ids of records to read next.")


class Line(NamedTuple):
    """One line of a diff."""

    file: str
    #: `+`, `-` or a space; `@` starts a hunk.
    sign: str
    text: str
    #: In the new file. For a removed line, where it was.
    number: int


class Part(NamedTuple):
    """What one request is about."""

    lines: Sequence[Line]
    #: Past the first, a page only goes on with the list of records.
    page: int = 0
    #: The records that an earlier answer asked for, and how many answers came before.
    read: Sequence[str] = ()
    round: int = 0

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(line.file for line in self.lines))


class Review(Kind[Objections]):
    """Review the current change against the architecture decisions."""

    name = "review"
    prompt = "assist/review.v1"
    answer_model = Objections

    def tasks(self) -> Iterator[Task]:
        is_asked = self.selection.staged or self.selection.base is not None
        if not (self.workspace.git or is_asked) or not self._changes or not self._records:
            return
        states = "SELECT path, checksum, status, distilled FROM records ORDER BY path"
        records = digest(ascii(self.catalog.query(states)), 8)
        listed = sum(size_of(_listing(each)) + 2 for each in self._records.values())
        pages = 1 + max(0, -(-(listed - _LIST_CHARS) // (self._later_list_chars - 200)))
        for lines in _pieces(list(self._changes.values())):
            versions = [self._changes[file].version for file in Part(lines).files]
            key = digest(ascii([records, versions, lines]), 8)
            for page in range(pages):
                yield from self._with_follow_ups(f"{key}/{page}", Part(lines, page))

    def _with_follow_ups(self, key: str, part: Part) -> Iterator[Task]:
        first, *more = part.files
        subject = f"The change to {first}" + (f" and {counted(len(more), 'other')}" if more else "")
        if part.read:
            subject += f", with {', '.join(self._records[path]['id'] for path in part.read)}"
        elif part.page:
            subject += f", with page {part.page + 1} of the records"
        yield Task(key, subject, part)
        wanted = (self.answered.get(key) or {}).get("read")
        if wanted and part.round < _MOST_ROUNDS:
            follow_up = part._replace(read=wanted, round=part.round + 1)
            yield from self._with_follow_ups(f"{key}/{' '.join(wanted)}", follow_up)

    def material(self, task: Task) -> Material:
        part: Part = task.data
        material: Material = {"purpose": self._purpose(), "diff": self._diff_text(part.lines)}
        excerpts = Excerpts(
            self.catalog,
            self._records,
            files={file: self._changes[file].after.text for file in part.files},
            added=[line.text for line in part.lines if line.sign == "+"],
            removed=[line.text for line in part.lines if line.sign == "-"],
            around=[line.text for line in part.lines if line.sign not in "+-"],
        )
        if part.read:
            records = excerpts.of(part.read, self.room() - size_of(material), evenly=True)
            return material | {"records": records, "others": []}
        ranked = excerpts.ranked()
        listed = self._page(ranked, part.page)
        others = {path: _listing(self._records[path]) for path in listed}
        room = self.room() - size_of([material, list(others.values())])
        records = [] if part.page else excerpts.of(ranked, room)
        given = {record["id"] for record in records}
        rest = [line for path, line in others.items() if self._records[path]["id"] not in given]
        return material | {"records": records, "others": rest}

    def problems(self, task: Task, answer: Objections) -> Iterator[Problem]:
        part: Part = task.data
        for at, each in enumerate(answer.objections):
            where = f"objections.{at}"
            if not (record := self._record_named(each.adr)):
                yield Problem(where=f"{where}.adr", message="Give the id of a record in force.")
            elif not is_quoted(each.quote, self._quotable(record)):
                message = f"Quote {each.adr}. {HOW_TO_QUOTE}"
                yield Problem(where=f"{where}.quote", message=message)
            if each.file not in part.files:
                message = f"Give one of the diff's files: {shorten(', '.join(part.files), 500)}"
                yield Problem(where=f"{where}.file", message=message)
            elif not _line_of(each, part):
                message = f"The diff of {each.file} has no such line. Copy one line exactly."
                yield Problem(where=f"{where}.code", message=message)
        for at, name in enumerate(answer.read):
            if not self._record_named(name):
                yield Problem(where=f"read.{at}", message="Give the id of a record in force.")

    def apply(self, task: Task, answer: Objections) -> Applied:
        objections = [
            Objected(
                record=record,
                file=each.file,
                version=review_version(self.catalog, self._changes[each.file], record),
                line=line.number,
                quote=redact(shorten(each.quote, 1000)),
                reason=redact(shorten(each.reason, 600)),
            )
            for each in answer.objections
            if (record := self._record_named(each.adr)) and (line := _line_of(each, task.data))
        ]
        wanted = dict.fromkeys(map(self._record_named, answer.read))
        read = [path for path in wanted if path not in task.data.read]
        seen = {"base": self._diff.commit, "files": task.data.files}
        findings = objection_findings(self.catalog, list(self._changes.values()), objections)
        return Applied(findings=findings, note={"objections": objections, "read": read, **seen})

    @cached_property
    def _records(self) -> dict[str, Summary]:
        """Those that bind, by path."""
        records = self.catalog.summaries()
        return {r["file"]: r for r in records if is_in_force(r) or r["status"] == "rejected"}

    @cached_property
    def _diff(self) -> Diff:
        return Diff(self.workspace, base=self.selection.base, staged=self.selection.staged)

    @cached_property
    def _own_changes(self) -> list[FileChange]:
        """Code before documentation. Records are not reviewed against each other."""
        return [
            each
            for each in sorted(
                changes_in(self.workspace, self._diff), key=lambda c: is_prose(c.path)
            )
            if not (each.foreign or is_record(self.workspace, each.path) or _is_ours(each))
        ]

    @cached_property
    def _changes(self) -> dict[str, FileChange]:
        return {each.path: each for each in self._own_changes if not each.unread}

    def unreviewed(self, reason: str) -> dict[str, str]:
        """The files that no answer covers yet, each with this reason or its own."""
        left = (task.data.files for task in self.tasks() if task.key not in self.answered)
        unread = {c.path: c.unread for c in self._own_changes if c.unread not in ("", "binary")}
        return {file: reason for files in left for file in files} | unread

    @property
    def _later_list_chars(self) -> int:
        return self.room() - _DIFF_CHARS - 3_000

    def _page(self, ranked: Sequence[str], page: int) -> Iterator[str]:
        """The records in force that this page lists."""
        current, room = 0, _LIST_CHARS
        for path in (path for path in ranked if is_in_force(self._records[path])):
            size = size_of(_listing(self._records[path])) + 2
            if size > room:
                current, room = current + 1, self._later_list_chars
            room -= size
            yield from [path] if current == page else []

    def _purpose(self) -> str:
        """The subjects of the branch's commits, where there are any."""
        if self.selection.base is None or not self._diff.commit:
            return ""
        commits = History(self.workspace).mainline("HEAD", after=self._diff.commit)
        return shorten("; ".join(commit.subject for commit in reversed(commits)), 600)

    def _diff_text(self, lines: Sequence[Line]) -> str:
        shown, file = [], None
        for line in lines:
            if line.file != file:
                file, change = line.file, self._changes[line.file]
                shown.append(f"--- {file if change.before.text else '/dev/null'}")
                shown.append(f"+++ {file if change.after.text else '/dev/null'}")
            start = f"@@ {line.number} @@ " if line.sign == "@" else line.sign
            shown.append(start + line.text)
        return "\n".join(shown)

    def _record_named(self, name: str) -> str:
        """Its path, or nothing. A model may copy a whole line of `others`."""
        try:
            path = self.catalog.path_of(name) or self.catalog.resolve(name.partition(" ")[0])
        except AdrlError:
            return ""
        return path if path in self._records else ""

    def _quotable(self, path: str) -> str:
        fields = self.catalog.stored_fields(path)
        parts = [fields["title"], fields["summary"], *fields["checks"], *fields["caveats"]]
        return redact("\n".join([*parts, self.catalog.text(path)]))


def _is_ours(change: FileChange) -> bool:
    """adrl's config, or a request or an answer that an agent saved in the work tree."""
    is_new_json = change.path.endswith(".json") and not change.before.text
    return change.path == CONFIG_NAME or bool(is_new_json and _OUR_JSON.match(change.after.text))


def _listing(record: Summary) -> str:
    return f"{record['id']} {shorten(record['title'], 90)}"


def _pieces(changes: Sequence[FileChange]) -> Iterator[list[Line]]:
    """The diff in pieces that fit a request. A hunk is split only if it is too long by itself."""
    piece: list[Line] = []
    room = _DIFF_CHARS
    for change in changes:
        heading = 2 * size_of(change.path) + 24
        for hunk in _hunks(change):
            sizes = [size_of(line.text) + 1 for line in hunk]
            needed = heading + sum(sizes)
            if piece and room < needed <= _DIFF_CHARS:
                yield piece
                piece, room = [], _DIFF_CHARS
            room -= heading
            for line, size in zip(hunk, sizes, strict=True):
                if piece and size > room:
                    yield piece
                    piece, room = [], _DIFF_CHARS - heading
                piece.append(line)
                room -= size
    if piece:
        yield piece


def _hunks(change: FileChange) -> Iterator[list[Line]]:
    # Redacted first, since a diff's signs and cuts would hide a secret that spans lines.
    old, new = (
        text.removesuffix("\n").split("\n") if text else []
        for text in (redact(change.before.text), redact(change.after.text))
    )

    def lines(sign: str, texts: Sequence[str], first: int, step: int = 1) -> Iterator[Line]:
        for at, text in enumerate(texts):
            number = max(min(first + 1 + at * step, len(new)), 1)
            # A long line goes on in the next, so that none of it is left unread.
            for start in range(0, len(text) or 1, _LINE_CHARS):
                yield Line(change.path, sign, text[start : start + _LINE_CHARS], number)

    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        top = group[0][3]
        enclosing = (new[at] for at in reversed(range(top)) if new[at][:1].isalpha())
        hunk = list(lines("@", [next(enclosing, "")[:100]], top))
        for tag, old_start, old_end, start, end in group:
            hunk += lines("-", old[old_start:old_end] if tag != "equal" else [], start, step=0)
            hunk += lines(" " if tag == "equal" else "+", new[start:end], start)
        yield hunk


def _line_of(objection: Objection, part: Part) -> Line | None:
    """The line that `code` is, or is a part of. One that was changed comes first."""
    lines = [line for line in part.lines if line.file == objection.file and line.sign != "@"]
    lines.sort(key=lambda line: "+- ".index(line.sign))
    texts = ["".join(line.text.split()) for line in lines]
    given = "".join(max(objection.code.split("\n"), key=lambda each: len(each.strip())).split())
    for code in filter(None, (given, given[1:] if given[:1] in "+-" else "")):
        if code in texts:
            return lines[texts.index(code)]
        holders = (line for line, text in zip(lines, texts, strict=True) if code in text)
        if len(code) >= 8 and (holder := next(holders, None)):
            return holder
    return None
