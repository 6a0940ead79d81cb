"""The epics, the debt register and the ADRs, open together within one session.

The path guard keeps every other write away from these, so a link in their place is refused here.
"""

import copy
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self, Unpack

from pydantic import Field

from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import DebtRegister, Decision, Epic
from lifecycle.core.epic.payloads import Texts
from lifecycle.core.epic.plan import LoopCall, Plan, Rules, Settings
from lifecycle.core.epic.vocabulary import checked_id
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.formats import epics
from lifecycle.formats.epics import DEFAULT_FOLDER, DEFAULT_HANDOFF
from lifecycle.graph.link import GraphLink
from lifecycle.project.files import decode, read_bytes, write_atomically, writing_files
from lifecycle.project.repository import not_checked_out, not_checked_out_error
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.session import Session, WriteOptions, writing
from lifecycle.records.transaction import edited_meanwhile


class LLMBudget(Settings):
    """What `--llm` may spend on one epic."""

    calls: int = Field(default=60, ge=0)
    tokens: int = Field(default=200_000, ge=0)


class TreeShape(Settings):
    #: How many options are proposed before pruning.
    breadth: int = Field(default=5, ge=2, le=10)
    #: How many rounds of refinement the survivors get.
    depth: int = Field(default=1, ge=0, le=5)


class EpicSettings(Rules):
    folder: str = Field(default=DEFAULT_FOLDER, min_length=1)
    handoff: str = Field(default=DEFAULT_HANDOFF, pattern=r"\{epic\}")
    quality: Texts = Field(default=["All tests pass, and new behaviour has tests."])
    commit_rules: Texts = Field(default=["Make each commit one change, with its test."])
    budget: LLMBudget = Field(default_factory=LLMBudget)
    tree: TreeShape = Field(default_factory=TreeShape)


def epic_settings(workspace: Workspace) -> EpicSettings:
    return workspace.config.section("epics").model(EpicSettings)


class EpicSession:
    """Changes to `plan` join the records' transaction when `save` is called."""

    def __init__(self, records: Session, loop_call: LoopCall | None, caller: Workspace) -> None:
        self.records = records
        self.workspace = records.workspace
        #: Where the caller stands, which may be a linked worktree.
        self.caller = caller
        self.settings = epic_settings(self.workspace)
        self.folder = self.workspace.path(self.settings.folder)
        self.debt_file = self.folder / epics.DEBT_REGISTER
        self.plan = Plan(self.settings, loop_call=loop_call, record_status=self._record_status)
        self._loaded_bytes: dict[str, bytes] = {}
        for epic_id in epics.epic_ids(self.folder):
            self._load(epic_id)
        for file in not_checked_out(self.folder):
            if file == self.epic_file(file.stem) and file != self.debt_file:
                self.plan.unreadable[file.stem] = not_checked_out_error([file])
        if data := records.files.read(self.debt_file):
            self.plan.debt = epics.parse(DebtRegister, data, self.name(self.debt_file)).items
        # Every change to an epic adds a step to its history.
        self._loaded_steps = {epic.id: len(epic.history) for epic in self.plan.epics.values()}
        self._loaded_debt = [item.model_copy() for item in self.plan.debt]

    def epic(self, epic_id: str) -> Epic:
        epic = self.plan.get(checked_id(epic_id))
        for decision in epic.decisions:
            decision.adr = self._present_id(epic, decision)
        for item in (item for item in epic.feedback if item.debt):
            # Where two branches each took the same id for a debt, the merge renumbered one.
            ids = [d.id for d in self.plan.debt if (d.source, d.text) == (epic.id, item.text)]
            item.debt = item.debt if item.debt in ids or not ids else ids[0]
        return epic

    def records_of(self, epic: Epic) -> list[ADREntity]:
        """The ADRs of its decisions, oldest first."""
        found = (self.records.find(decision.adr) for decision in epic.decisions if decision.adr)
        return [record for record in found if record and record.source_epic_id == epic.id]

    def hypothesis(self, epic: Epic) -> ADREntity | None:
        return next((record for record in self.records_of(epic) if record.id == epic.adr), None)

    def epic_file(self, epic_id: str) -> Path:
        return self.folder / f"{epic_id}{epics.SUFFIX}"

    def handoff_file(self, epic_id: str) -> Path:
        return self.workspace.path(self.settings.handoff.replace("{epic}", epic_id))

    def name(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.workspace.root)).as_posix()

    def save(self) -> None:
        for epic in self.plan.epics.values():
            if len(epic.history) != self._loaded_steps.get(epic.id):
                file = self.epic_file(epic.id)
                if self.records.files.read(file) != self._loaded_bytes.get(epic.id):
                    raise edited_meanwhile(file)
                self._write(file, epic)
        if self.plan.debt != self._loaded_debt:
            self._write(self.debt_file, DebtRegister(items=self.plan.debt))

    def _write(self, file: Path, stored: Epic | DebtRegister) -> None:
        files = self.records.files
        files.write(file, epics.render(stored, files.read(file), self.name(file)))

    def _load(self, epic_id: str) -> None:
        source = self.name(self.epic_file(epic_id))
        try:
            data = epics.read(self.epic_file(epic_id), self.workspace.root, source)
            epic = epics.parse(Epic, data, source)
            epics.check_named(epic, epic_id, source)
            self._loaded_bytes[epic_id] = data
        except AdrlError as error:
            self.plan.unreadable[epic_id] = error
        else:
            self.plan.epics[epic_id] = epic

    def _record_status(self, epic: Epic) -> ADRStatus | None:
        record = self.hypothesis(self.epic(epic.id))
        return record.status if record else None

    @cached_property
    def _record_ids(self) -> dict[str | None, list[str]]:
        ids = defaultdict(list)
        for record in self.records.catalog.of_epics():
            ids[record.epic].append(record.id)
        return ids

    def _present_id(self, epic: Epic, decision: Decision) -> str:
        """A merge can make the record's number ambiguous, and `renumber` can change it."""
        ids = self._record_ids[epic.id]
        if decision.adr in self.records.staged or decision.adr in ids:
            return decision.adr
        claimed = {other.adr for other in epic.decisions}
        unclaimed = (self.records.find(found) for found in ids if found not in claimed)
        return next((r.id for r in unclaimed if r and r.created_at == decision.at), decision.adr)


class Store:
    """Opens sessions on the main work tree's epics, wherever the caller stands."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace.main()
        self._caller = workspace
        self.workspace.after_write = GraphLink(self.workspace).on_write
        self.loop_call = _loop_call(self.workspace)

    def for_call(self, loop_call: LoopCall | None) -> Self:
        other = copy.copy(self)
        other.loop_call = loop_call
        return other

    @contextmanager
    def writing(self, **options: Unpack[WriteOptions]) -> Iterator[tuple[EpicSession, Call]]:
        """Epics, debt, handoffs and ADRs commit together when the block ends without an error."""
        self.workspace.config.section("epics", strict=True)
        with writing(self.workspace, **options) as (records, call):
            session = EpicSession(records, self.loop_call, self._caller)
            yield session, call
            session.save()

    @contextmanager
    def reading(self) -> Iterator[EpicSession]:
        with Catalog(self.workspace) as catalog:
            # Catching up also settles a change that was interrupted half way.
            catalog.refresh()
            yield EpicSession(Session(catalog), self.loop_call, self._caller)


def _loop_call(workspace: Workspace) -> LoopCall | None:
    """An agent that runs adrl itself is held to the same rules as its reply."""
    key, root = os.environ.get("ADRL_CALL"), os.environ.get("ADRL_ROOT")
    if not key or root != str(workspace.root):
        return None
    return LoopCall(os.environ.get("ADRL_EPIC", ""), os.environ.get("ADRL_OPTION", ""), key)


def require_git(workspace: Workspace, purpose: str) -> None:
    if workspace.git is None:
        message = f"{purpose} needs a git repository, and {workspace.root} is not in one."
        raise BadInput("bad_usage", message, "Run `git init`, and commit something.")


def append_lines(
    workspace: Workspace, additions: dict[str, str], *, dry_run: bool = False
) -> list[str]:
    """Add lines to files in the project's root, and give the names of those that lacked any."""
    changes = {}
    for name, lines in additions.items():
        file = workspace.root / name
        if file.is_symlink():
            message = f"{file} is a symbolic link."
            raise BadInput("protected_path", message, "Make it a regular file.")
        saved = decode(read_bytes(file) if file.is_file() else b"", name)
        if not set(lines.splitlines()) <= set(saved.text.splitlines()):
            changes[name] = saved.encode(f"{saved.text.rstrip()}\n\n{lines}".lstrip("\n"))
    with writing_files():
        for name, data in () if dry_run else changes.items():
            write_atomically(workspace.root / name, data)
    return list(changes)
