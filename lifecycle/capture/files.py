"""What `adrl capture --from` reads: fields and labels at once, and the remainder for a model."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Final

from detectors.conversation import in_labels, judged
from detectors.labels import Line, lines_of
from detectors.redaction import redact
from lifecycle.capture import guardkit
from lifecycle.capture.candidates import Candidate, stated
from lifecycle.capture.detector import detector_for
from lifecycle.capture.digest import Turn, ends_of
from lifecycle.capture.guardkit import field, moment_in, text
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput
from lifecycle.formats.yaml import load_yaml
from lifecycle.project.files import read_text, within
from lifecycle.project.workspace import Workspace

_FRONT_MATTER: Final = re.compile(r"\s*---[ \t]*\n(\s*\w+:.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_TASK_ID: Final = re.compile(r"TASK(?:-(?:REV|FIX))?-\w*[A-Z0-9]\w*(?:-\d+)?")
_DATE_KEYS: Final = ("completed", "completed_at", "created", "created_at", "date", "updated")
_DATE_LABEL: Final = re.compile(r"(?i)\b(?:date|completed|reviewed|created)\W{1,6}(\d{4}-.{5})")
_NOT_TAKEN_UP: Final = re.compile(r"(?i)\W*(?:c\W?ancel|reject)")

_QUESTION: Final = re.compile(r"(?i)(?:Q\d*|Question)\s?[:：]\s*")
_ANSWER: Final = re.compile(r"(?:^|(?:→|⇒|[-=]{1,2}>|[-–—?])\s?)(?:A\d*|Answer)\s?[:：]\s*")
_ARROW: Final = re.compile(r"\?\s?(?:→|⇒|[-=]{1,2}>)\s*")
_OPTION_LETTER: Final = re.compile(
    r"^(?:(?:Option [A-E]\s?[-–—:]|[A-E] [-–—]|[A-E]\))\s+|(?:Option )?[A-E] \((.*)\)$)"
)

_WEIGHS: Final = re.compile(r"(?i)\b(?:decisions?|decided|options?|alternatives?|chosen)\b")
_CONCLUDES: Final = re.compile(r"(?i)\b(?:recommend\w*|rationale|executive summary|conclusion)\b")
#: How much of one file a model is given, and the least that is given of a section.
_EXCERPT_CHARS: Final = 5_000
_SECTION_CHARS: Final = 250


class Reader:
    """The candidates in GuardKit's and spec-kit's files, and the turns that are left to read."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._detector = detector_for(workspace)
        self.candidates: list[Candidate] = []
        self._remainder: dict[Path, Turn | None] = {}

    @property
    def remainder(self) -> list[Turn]:
        return list(filter(None, self._remainder.values()))

    def read(self, path: Path) -> None:
        """A file, or the Markdown files in a folder. One that cannot be read there is skipped."""
        if not path.is_dir():
            self._read(path, is_named=True)
        for file in sorted(path.rglob("*.md")):
            if file.is_file() and not self._workspace.folder_holding(file.resolve()):
                try:
                    self._read(file, is_named=False)
                except BadInput as error:
                    self._workspace.warn(f"Skipped: {error.message}")

    def _read(self, file: Path, *, is_named: bool) -> None:
        fields, body = self._split(read_text(file), file)
        named = _TASK_ID.search(f"{file.name} {file.parent.name}")
        task = text(fields.get("id")) or (named and named[0])
        is_guardkit = task or "clarification" in fields or "reviews" in file.parts
        if not (is_guardkit or "review_results" in fields or "tasks" in file.parent.parts):
            self._read_spec(file, body, is_named=is_named)
            return
        review = fields.get("review_results")
        verdict = text(field(review, "decision"))
        if _NOT_TAKEN_UP.match(text(fields.get("status"))) or _NOT_TAKEN_UP.match(verdict):
            self._remainder |= dict.fromkeys([file.resolve(), *self._report(review, file)])
            return
        when = moment_in(*map(fields.get, _DATE_KEYS), *_DATE_LABEL.findall(body[:2_000]))
        found = [
            *guardkit.answers_in(fields.get("clarification")),
            *guardkit.review_candidates(review if isinstance(review, dict) else {}, task),
            *self._labelled(body, "note", "task-work"),
        ]
        feature = text(field(fields, "feature_id", "feature")) or None
        self.candidates += (
            replace(each, task_id=task, feature_id=feature, decided_at=each.decided_at or when)
            for each in found
        )
        answers = [*guardkit.slugs_in(fields.get("clarification"))]
        answers += [f"Verdict on the review: {verdict}"] if verdict else []
        reports = self._report(review, file)
        # A report is read with its task, which says what became of its advice.
        self._remainder |= dict.fromkeys(reports)
        excerpt = _excerpt("\n".join([body, *reports.values()]), answers)
        title = text(fields.get("title")) or body.strip().partition("\n")[0].lstrip("# ")
        turn = Turn("file", excerpt, redact(f"{file.name}: {title}")[:300], task or "", _day(when))
        self._remainder.setdefault(file.resolve(), turn if excerpt else None)

    def _read_spec(self, file: Path, body: str, *, is_named: bool) -> None:
        branch = re.search(r"(?i)Feature Branch\W{1,6}([\w./-]+)", body)
        folder = file.resolve().parent
        is_feature = folder.parent.name == "specs" or re.match(r"\d{3,}-", folder.name)
        feature = folder.name if is_feature else branch and branch[1]
        when = moment_in(*_DATE_LABEL.findall(body))
        found = list(_clarifications(lines_of(body)))
        # A feature's plan and task list repeat its research, in other words.
        if is_named or file.stem.lower().startswith("research"):
            labelled = self._labelled(body, "research", "speckit.plan")
            found += labelled
            if len(labelled) < len(in_labels(body)) or not found:
                excerpt = _excerpt(body, [])
                turn = Turn("file", excerpt, f"{folder.name}/{file.name}", "", _day(when))
                self._remainder[file.resolve()] = turn if excerpt else None
        self.candidates += (
            replace(each, feature_id=feature, decided_at=each.decided_at or when) for each in found
        )

    def _labelled(self, body: str, source: str, command: str) -> list[Candidate]:
        """An agent wrote these and no person chose them, so they are proposals."""
        passages = in_labels(body, source) if _WEIGHS.search(body) else []
        drafts = filter(None, (judged(passage, self._detector) for passage in passages))
        trigger = ADRTrigger.IMPLEMENTATION_CHOICE
        return [
            replace(stated(draft), trigger=trigger, command=command, proposed=True)
            for draft in drafts
            # In a task the label is mostly on a verdict or a goal, so the doubtful are a model's.
            if source != "note" or (draft.is_sure and draft.rationale)
        ]

    def _report(self, review: object, task: Path) -> dict[Path, str]:
        """The report that a task names, by its path."""
        if not (named := text(field(review, "report_path")).replace("\\", "/")):
            return {}
        above = (parent.parent for parent in task.resolve().parents if parent.name == "tasks")
        root = next(above, self._workspace.root)
        try:
            file = within(root / named, root)
            return {file.resolve(): read_text(file)}
        except BadInput as error:
            self._workspace.warn(f"The report of {task.name} was skipped. {error.message}")
            return {}

    def _split(self, content: str, file: Path) -> tuple[dict[str, Any], str]:
        """The fields that are read, and the text. Invalid YAML costs only the key that holds it."""
        fields: dict[str, Any] = {}
        if not (found := _FRONT_MATTER.match(content)):
            return fields, content
        line = content.count("\n", 0, found.start(1))
        for entry in re.split(r"(?m)^(?=\w+:)", found[1]):
            key, _, value = entry.partition(":")
            if key in ("clarification", "review_results"):
                try:
                    fields |= load_yaml("\n" * line + entry, str(file))
                except BadInput as error:
                    self._workspace.warn(f"{error.message} Its `{key}` was skipped.")
            else:
                fields[key] = value.partition("\n")[0].strip(" \"'")
            line += entry.count("\n")
        return fields, content[found.end() :]


def _day(moment: dt.datetime | None) -> str:
    return moment.date().isoformat() if moment else ""


def _clarifications(lines: list[Line]) -> Iterator[Candidate]:
    """spec-kit's answers, each dated by the heading of its session."""
    section, when = 0, None
    for line, following in zip(lines, [*lines[1:], Line("")], strict=False):
        if line.is_heading:
            is_start = re.match(r"(?i)clarifications?\b", line.text)
            section = line.depth if is_start else section * (line.depth > section)
            when = moment_in(line.text) or when
        elif section and (asked := _QUESTION.match(line.text)):
            entry = line.text[asked.end() :]
            if _ANSWER.match(following.text):
                entry += f" → {following.text.lstrip('→⇒-=> ')}"
            split = _ANSWER.search(entry) or _ARROW.search(entry)
            if split and "NEEDS CLARIFICATION" not in entry:
                question = entry[: split.start() + split[0].startswith("?")].strip(" →")
                answer = _OPTION_LETTER.sub(r"\1", entry[split.end() :])
                yield Candidate(answer, question, command="speckit.clarify", decided_at=when)


def _excerpt(markdown: str, answers: Sequence[str]) -> str:
    """The sections that weigh or conclude something. Empty if none does, and nobody answered."""
    if not (answers or _WEIGHS.search(markdown)):
        return ""
    sections: list[list[Line]] = [[Line("")]]
    for line in lines_of(markdown):
        if line.is_heading:
            sections.append([])
        sections[-1].append(line)
    chosen, weighs, outer = [], bool(answers), 0
    for heading, *lines in sections:
        is_labelled = any(re.match(r"Decision\b", line.text) for line in lines)
        is_weighing = is_labelled or bool(_WEIGHS.search(heading.text))
        weighs |= is_weighing
        # A conclusion is often only a heading over its subsections.
        outer *= heading.depth > outer
        if outer or is_weighing or _CONCLUDES.search(heading.text):
            outer = outer or heading.depth * (not lines)
            chosen.append([heading, *lines])
    if not weighs:
        return ""
    each = max(_SECTION_CHARS, _EXCERPT_CHARS // max(len(chosen), 4))
    texts = (redact("## " + "\n".join(line.text for line in lines)) for lines in chosen)
    whole = "\n".join([*map(redact, answers), *(ends_of(text, each, 0) for text in texts)])
    # A report's last word, such as a revised recommendation, is at its end.
    return ends_of(whole, _EXCERPT_CHARS // 2, _EXCERPT_CHARS // 2)
