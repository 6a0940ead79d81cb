"""The epics, the debt register and the ADRs, open together within one session."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Debt, DebtRegister, Decision, Epic
from lifecycle.core.epic.plan import LoopCall, Plan
from lifecycle.core.epic.vocabulary import checked_id
from lifecycle.core.errors import AdrlError
from lifecycle.planning.epic_cache import parsed_epic
from lifecycle.planning.settings import epic_settings
from lifecycle.project.workspace import Workspace
from lifecycle.records.session import Session
from lifecycle.records.transaction import edited_meanwhile
from lifecycle.service import epic_files


class EpicSession:
    """Changes to `plan` join the records' transaction when `save` is called."""

    def __init__(
        self, records: Session, loop_call: LoopCall | None = None, caller: Workspace | None = None
    ) -> None:
        self.records = records
        self.workspace = records.workspace
        #: Where the caller stands, which may be a linked worktree.
        self.caller = caller or self.workspace
        self.settings = epic_settings(self.workspace)
        self.folder = self.workspace.path(self.settings.folder)
        self.debt_file = self.folder / epic_files.DEBT_REGISTER
        self.plan = Plan(
            self.settings.rules, loop_call=loop_call, record_status=self._record_status
        )
        self._loaded_bytes: dict[str, bytes] = {}
        folder_name = f"{self.name(self.folder)}/".removeprefix("./")
        for epic_id in epic_files.epic_ids(self.folder):
            self._load(epic_id, folder_name)
        if data := records.files.read(self.debt_file):
            self.plan.debt = epic_files.parse(DebtRegister, data, self.name(self.debt_file)).items
        # Every change to an epic adds a step to its history.
        self._loaded_steps = {epic.id: len(epic.history) for epic in self.plan.epics.values()}
        self._loaded_debt = [item.model_copy() for item in self.plan.debt]

    def epic(self, epic_id: str) -> Epic:
        epic = self.plan.get(checked_id(epic_id))
        for decision in epic.decisions:
            decision.adr = self._present_id(epic, decision)
        for item in (item for item in epic.feedback if item.debt):
            # Where two branches each took the same id for a debt, the merge renumbered one.
            ids = [d.id for d in self._debt_by_source[epic.id] if d.text == item.text]
            item.debt = item.debt if item.debt in ids or not ids else ids[0]
        return epic

    def records_of(self, epic: Epic) -> list[Record]:
        """The ADRs of its decisions, oldest first."""
        found = (self.records.find(decision.adr) for decision in epic.decisions if decision.adr)
        return [record for record in found if record and record.source_epic_id == epic.id]

    def hypothesis(self, epic: Epic) -> Record | None:
        return next((record for record in self.records_of(epic) if record.id == epic.adr), None)

    def epic_file(self, epic_id: str) -> Path:
        return self.folder / f"{epic_id}{epic_files.SUFFIX}"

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
        files.write(file, epic_files.render(stored, files.read(file), self.name(file)))

    def _load(self, epic_id: str, folder_name: str) -> None:
        source = f"{folder_name}{epic_id}{epic_files.SUFFIX}"
        try:
            data = epic_files.read(self.epic_file(epic_id), self.workspace.root, source)
            epic = parsed_epic(data, source, self.workspace.cache_dir / "epics" / epic_id)
            epic_files.check_named(epic, epic_id, source)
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

    @cached_property
    def _debt_by_source(self) -> dict[str, list[Debt]]:
        debt = defaultdict(list)
        for item in self.plan.debt:
            debt[item.source].append(item)
        return debt

    def _present_id(self, epic: Epic, decision: Decision) -> str:
        """A merge can make the record's number ambiguous, and `renumber` can change it."""
        ids = self._record_ids[epic.id]
        if decision.adr in self.records.staged or decision.adr in ids:
            return decision.adr
        claimed = {other.adr for other in epic.decisions}
        unclaimed = (self.records.find(found) for found in ids if found not in claimed)
        return next((r.id for r in unclaimed if r and r.created_at == decision.at), decision.adr)
