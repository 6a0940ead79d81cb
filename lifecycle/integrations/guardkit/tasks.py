"""GuardKit's task files, and the review reports that they point to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final, Self

from lifecycle.core.errors import BadInput
from lifecycle.integrations.guardkit.clarifications import clarification_candidates
from lifecycle.integrations.guardkit.reports import OPTION_NAMED, VERDICT, read_report
from lifecycle.integrations.guardkit.reviews import from_review, review_candidates
from lifecycle.integrations.guardkit.values import field, text, unslugged, without_hotkey
from lifecycle.integrations.sources.chores import vetted
from lifecycle.integrations.sources.outline import Block, Heading, outline
from lifecycle.project.files import read_text, within
from lifecycle.project.workspace import Workspace
from lifecycle.service.capture import Candidate
from lifecycle.text.safe_yaml import load_yaml

_FRONT_MATTER: Final = re.compile(
    r"\s*---[ \t]*\n(?=\s*[\w#])(.*?)(?:^(?:---|\.\.\.)[ \t]*$|\Z)", re.DOTALL | re.MULTILINE
)
_TASK_KEY: Final = re.compile(r"^(?:clarification|review_results):|^id:\s*\W?TASK-", re.MULTILINE)
_TOP_LEVEL_KEY: Final = re.compile(r"^(?=\w+:)", re.MULTILINE)
_TASK_ID: Final = re.compile(r"TASK(?:-[A-Z0-9][A-Za-z0-9]*(?:\.\d+)?)+")
_REVIEW_NAME: Final = re.compile(r"TASK-(?:REV-|.*review)", re.IGNORECASE)
_REVIEW_TITLE: Final = re.compile(r"\breview(?: report\b|:)", re.IGNORECASE)
_TITLE_PREFIX: Final = re.compile(
    r"^(?:(?:\w+ )?review report|plan|review|analy[sz]e|diagnose|evaluate|investigate)\b[\s:-]*",
    re.IGNORECASE,
)
_NOT_TAKEN_UP: Final = re.compile(r"cancel|reject", re.IGNORECASE)
_STILL_OPEN: Final = re.compile(r"$|pending|revis|needs|defer|no.go|partial", re.IGNORECASE)


def split_front_matter(content: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(content)
    if found and re.search(r"^\w+:", found[1], re.MULTILINE):
        # Padded, so that a YAML error names the line of the file.
        return "\n" * content.count("\n", 0, found.start(1)) + found[1], content[found.end() :]
    return "", content


def is_task(front_matter: str) -> bool:
    return bool(_TASK_KEY.search(front_matter))


def is_report(blocks: Sequence[Block], file: Path) -> bool:
    """A task's plans and summaries are named after it too, and no one reviewed those."""
    return file.parent.name == "reviews" or bool(
        _REVIEW_NAME.match(file.stem) or _REVIEW_TITLE.search(_title_of(blocks))
    )


def report_candidates(blocks: Sequence[Block], file: Path, workspace: Workspace) -> list[Candidate]:
    """A report is only advice until its task says that a person took it up."""
    title = _title_of(blocks)
    named = _TASK_ID.search(file.name) or _TASK_ID.search(title)
    task_id = named[0] if named else ""
    for task_file in sorted((workspace.root / "tasks").rglob(f"{task_id}*.md")) if named else ():
        task = Task.read(split_front_matter(read_text(task_file))[0], task_file, workspace)
        if task.id == task_id:
            return task.reviewed(blocks)
    fields = {
        "id": task_id,
        "title": _TITLE_PREFIX.sub("", title).replace(task_id, "").strip(" :-–—"),
    }
    return Task(fields, file, workspace).reviewed(blocks)


@dataclass(frozen=True)
class Task:
    fields: dict[str, Any]
    file: Path
    workspace: Workspace

    @classmethod
    def read(cls, front_matter: str, file: Path, workspace: Workspace) -> Self:
        try:
            fields = load_yaml(front_matter, str(file))
        except BadInput as error:
            if error.code != "bad_yaml":
                raise
            fields = _readable_keys(front_matter, file, workspace)
        return cls(fields if isinstance(fields, dict) else {}, file, workspace)

    @property
    def id(self) -> str | None:
        named = _TASK_ID.match(self.file.name)
        return text(self.fields.get("id")) or (named[0] if named else None)

    @property
    def subject(self) -> str:
        return _TITLE_PREFIX.sub("", text(self.fields.get("title")))

    def candidates(self) -> list[Candidate]:
        answers = clarification_candidates(self.fields.get("clarification"), self.subject)
        return [*map(self._sourced, answers), *self.reviewed(self._report())]

    def reviewed(self, report: Sequence[Block]) -> list[Candidate]:
        """The decisions of this task's review, given its report."""
        results = self.fields.get("review_results")
        results = results if isinstance(results, dict) else {}
        verdict = without_hotkey(text(results.get("decision")))
        if _NOT_TAKEN_UP.match(verdict):
            return []
        option = text(results.get("selected_option"))
        chosen = OPTION_NAMED.search(f"{verdict} {option} option {option}")
        decisions, recommendations = read_report(report, self.subject, chosen[1] if chosen else "")
        if " " in unslugged(verdict) and not decisions and not VERDICT.match(unslugged(verdict)):
            question = f'What was decided on "{self.subject or self.id}"?'
            decisions = [Candidate(unslugged(verdict), question)]
        title = text(self.fields.get("title"))
        decisions = [vetted(candidate, self.workspace, title) for candidate in decisions]
        is_open = bool(_STILL_OPEN.match(verdict)) and not chosen
        found = [
            *review_candidates(results, self.id),
            *(replace(each, proposed=each.proposed or is_open) for each in decisions),
            # A verdict on the whole review is not a choice of each thing that it advises.
            *(replace(candidate, proposed=True) for candidate in recommendations),
        ]
        return [self._sourced(from_review(candidate, self.id)) for candidate in found]

    def _sourced(self, candidate: Candidate) -> Candidate:
        feature = text(field(self.fields, "feature_id", "feature"))
        return replace(candidate, task_id=self.id, feature_id=feature or None)

    def _report(self) -> list[Block]:
        named = text(field(self.fields.get("review_results"), "report_path")).replace("\\", "/")
        if not named:
            return []
        above = [parent.parent for parent in self.file.resolve().parents if parent.name == "tasks"]
        root = above[0] if above else self.workspace.root
        try:
            return outline(split_front_matter(read_text(within(root / named, root)))[1])
        except BadInput as error:
            self.workspace.warn(f"The report of {self.id} was skipped. {error.message}")
            return []


def _title_of(blocks: Sequence[Block]) -> str:
    return next((block.text for block in blocks if isinstance(block, Heading)), "")


def _readable_keys(front_matter: str, file: Path, workspace: Workspace) -> dict[str, Any]:
    """Agents write this YAML by hand, and one stray colon must not cost the task's decisions."""
    fields: dict[str, Any] = {}
    line = 0
    for entry in _TOP_LEVEL_KEY.split(front_matter):
        key, _, value = entry.partition(":")
        if key in ("id", "title", "feature_id"):
            fields[key] = value.partition("\n")[0].strip(" \"'")
        elif key in ("clarification", "review_results"):
            try:
                fields |= load_yaml("\n" * line + entry, str(file))
            except BadInput as error:
                workspace.warn(f"{error.message} Its `{key}` was skipped.")
        line += entry.count("\n")
    return fields
