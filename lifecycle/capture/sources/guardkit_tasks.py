"""GuardKit's task files, and which review report belongs to which."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any, Final, Self

from lifecycle.capture.sources.labelled import moment_in, stated_date
from lifecycle.capture.sources.outline import Block, Heading, outline
from lifecycle.capture.sources.titles import specific_words, subject_in
from lifecycle.core.errors import BadInput
from lifecycle.formats.yaml import load_yaml
from lifecycle.project.files import read_text, within
from lifecycle.project.workspace import Workspace

_NAMES: Final = ("label", "name", "title", "option", "text")
_HOTKEY: Final = re.compile(r"(?<!\w)\[([A-Za-z])\](?=\w)|^\[[A-Za-z0-9]\]\s+")

_FRONT_MATTER: Final = re.compile(
    r"\s*---[ \t]*\n(?=\s*[\w#])(.*?)(?:^(?:---|\.\.\.)[ \t]*$|\Z)", re.DOTALL | re.MULTILINE
)
_TASK_KEY: Final = re.compile(r"^(?:clarification|review_results):|^id:\s*\W?TASK-", re.MULTILINE)
_TOP_LEVEL_KEY: Final = re.compile(r"^(?=\w+:)", re.MULTILINE)
_TASK_ID: Final = re.compile(
    r"TASK(?:-(?:[A-Z0-9][A-Za-z0-9]*|(?=[a-z]*\d|[a-f]{4}\b)[a-z0-9]+)(?:\.\d+)?)+"
)
_DOCUMENT: Final = re.compile(
    r"(?<!^TASK)-(?:COMPLETION|IMPLEMENTATION|PHASE|SUMMARY|REPORT|DESIGN|PLAN|ANALYSIS)\b.*"
)
_REPORT_PATH: Final = re.compile(r"\breport_path:\s*[\"']?([^\n\"',}]+)")
_REVIEW_NAME: Final = re.compile(r"TASK-(?:REV-|.*review)", re.IGNORECASE)
_REVIEW_TITLE: Final = re.compile(r"\breview(?: report\b|:)", re.IGNORECASE)
_LABELS_A_DECISION: Final = re.compile(r"(?im)^[\W\d]*(?:\w+ ){0,2}(?:decision|chose)")
_DATE_KEYS: Final = ("completed", "completed_at", "created", "created_at", "date", "updated")


def field(source: object, *names: str) -> Any:
    """The first of these keys or attributes that holds something. A method holds nothing."""
    for name in names:
        value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
        if value and not callable(value):
            return value
    return None


def text(value: object) -> str:
    if isinstance(value, Enum):
        return str(value.value)
    if isinstance(value, Mapping):
        return "\n".join(f"{key}: {text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(map(text, value))
    return "" if value is None else str(value).strip()


def name_of(item: object) -> str:
    """What an option, alternative or tag is called, whether it is text or has a name."""
    return text(_name_in(item) or item)


def described(item: object) -> str:
    """Its name, and then whatever else it says."""
    name = _name_in(item)
    if name is None:
        return text(item)
    parts = item.values() if isinstance(item, Mapping) else getattr(item, "__dict__", {}).values()
    said = "; ".join(text(part) for part in parts if part and part is not name)
    return f"{text(name)}: {said}" if said else text(name)


def _name_in(item: object) -> object:
    return None if isinstance(item, Enum) else field(item, *_NAMES)


def items(value: object) -> list[Any]:
    """One string or mapping is one item."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [value] if value else []
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def texts(value: object, worded: Callable[[object], str] = described) -> list[str]:
    return [words for words in map(worded, items(value)) if words]


def without_hotkey(label: str) -> str:
    """`[F]ast path` as `Fast path`."""
    return _HOTKEY.sub(lambda found: found[1] or "", label)


def spelled_out(answer: str, options: Iterable[str] = ()) -> str:
    """An answer in words, where it may be just the key that was pressed."""
    key = f"[{answer.strip().upper()}]"
    chosen = next((option for option in options if option.upper().startswith(key)), None)
    return without_hotkey(chosen or {"[Y]": "Yes", "[N]": "No"}.get(key, answer))


def unslugged(slug: str) -> str:
    """`event_log` and `event-log` as `event log`. Prose is left as it is."""
    if " " in slug:
        return slug
    return slug.replace("_", " ") if "_" in slug else slug.replace("-", " ")


def split_front_matter(content: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(content)
    if found and re.search(r"^\w+:", found[1], re.MULTILINE):
        # Padded, so that a YAML error names the line of the file.
        return "\n" * content.count("\n", 0, found.start(1)) + found[1], content[found.end() :]
    return "", content


def is_task(front_matter: str) -> bool:
    return bool(_TASK_KEY.search(front_matter))


def is_report(blocks: Sequence[Block], file: Path) -> bool:
    """A task's plans and summaries are named after it too, but they are not reviews."""
    return file.parent.name == "reviews" or bool(
        _REVIEW_NAME.match(file.stem) or _REVIEW_TITLE.search(_title_of(blocks))
    )


@dataclass(frozen=True)
class Task:
    """A task file, or another document that is named after a task."""

    fields: dict[str, Any]
    file: Path
    workspace: Workspace
    markdown: str = ""

    @classmethod
    def read(cls, content: str, file: Path, workspace: Workspace) -> Self:
        front_matter, markdown = split_front_matter(content)
        try:
            fields = load_yaml(front_matter, str(file))
        except BadInput as error:
            if error.code != "bad_yaml":
                raise
            fields = _readable_keys(front_matter, file, workspace)
        return cls(fields if isinstance(fields, dict) else {}, file, workspace, markdown)

    @property
    def id(self) -> str | None:
        return text(self.fields.get("id")) or _id_in(self.file.name)

    @property
    def title(self) -> str:
        return text(self.fields.get("title"))

    def body(self) -> list[Block]:
        """Empty if it labels no decision, which spares parsing most tasks."""
        return self._blocks if _LABELS_A_DECISION.search(self.markdown) else []

    def date(self) -> dt.datetime | None:
        return moment_in(*map(self.fields.get, _DATE_KEYS)) or stated_date(self._blocks)

    def report(self) -> list[Block]:
        named = text(field(self.fields.get("review_results"), "report_path")).replace("\\", "/")
        if not named:
            return []
        root = _project_of(self.file, self.workspace)
        try:
            return outline(split_front_matter(read_text(within(root / named, root)))[1])
        except BadInput as error:
            self.workspace.warn(f"The report of {self.id} was skipped. {error.message}")
            return []

    @cached_property
    def _blocks(self) -> list[Block]:
        return outline(self.markdown)


class TaskIndex:
    """Finds the task that a report or note is about. It reads `tasks/` once, when first asked."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def task_of(self, file: Path, blocks: Sequence[Block]) -> Task | None:
        """The task that names the file as its report, or else the only one with its id."""
        task_id = _id_of(file, blocks)
        found = self._files.get(file.resolve()) or self._files.get(task_id or "", [])
        tasks = [Task.read(read_text(each), each, self._workspace) for each in found]
        return tasks[0] if len({task.title for task in tasks}) == 1 else None

    def stand_in(self, file: Path, blocks: Sequence[Block], markdown: str = "") -> Task:
        """A document as a task of its own, titled by its task if its heading says little."""
        title, task = _title_of(blocks), self.task_of(file, blocks)
        says_little = len(specific_words(subject_in(title))) < 2
        fields = {
            "id": _id_of(file, blocks),
            "title": task.title if task and says_little and subject_in(task.title) else title,
            "date": stated_date(blocks) or (task and task.date()),
            "status": task and task.fields.get("status"),
        }
        return Task(fields, file, self._workspace, markdown)

    @cached_property
    def _files(self) -> dict[Path | str, list[Path]]:
        """By the path of their report, and by their id."""
        files: dict[Path | str, list[Path]] = defaultdict(list)
        root = self._workspace.root
        for file in sorted((root / "tasks").rglob("*.md")):
            with suppress(BadInput, OSError, ValueError):
                front_matter = split_front_matter(read_text(file))[0]
                if task_id := re.search(r"(?m)^id:\s*\W?([\w.-]+)", front_matter):
                    files[task_id[1]].append(file)
                if named := _REPORT_PATH.search(front_matter):
                    files[(root / named[1].strip().replace("\\", "/")).resolve()].append(file)
        return files


def is_note(file: Path, markdown: str) -> bool:
    """Whether it is a plan, guide or summary among the tasks, and labels a decision."""
    return "tasks" in file.parent.parts and bool(_LABELS_A_DECISION.search(markdown))


def _project_of(file: Path, workspace: Workspace) -> Path:
    above = [parent.parent for parent in file.resolve().parents if parent.name == "tasks"]
    return above[0] if above else workspace.root


def _id_of(file: Path, blocks: Sequence[Block]) -> str | None:
    return _id_in(file.name) or _id_in(_title_of(blocks)) or _id_in(file.parent.name)


def _id_in(name: str) -> str | None:
    found = _TASK_ID.search(name)
    return _DOCUMENT.sub("", found[0]) if found else None


def _title_of(blocks: Sequence[Block]) -> str:
    return next((block.text for block in blocks if isinstance(block, Heading)), "")


def _readable_keys(front_matter: str, file: Path, workspace: Workspace) -> dict[str, Any]:
    """Agents write this YAML by hand, and one stray colon must not cost the task's decisions."""
    fields: dict[str, Any] = {}
    line = 0
    for entry in _TOP_LEVEL_KEY.split(front_matter):
        key, _, value = entry.partition(":")
        if key in ("id", "title", "feature_id", "status", *_DATE_KEYS):
            fields[key] = value.partition("\n")[0].strip(" \"'")
        elif key in ("clarification", "review_results"):
            try:
                fields |= load_yaml("\n" * line + entry, str(file))
            except BadInput as error:
                workspace.warn(f"{error.message} Its `{key}` was skipped.")
        line += entry.count("\n")
    return fields
