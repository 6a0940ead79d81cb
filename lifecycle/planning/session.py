"""The epics, the debt register and the ADRs, open together within one session."""

import os
from pathlib import Path
from typing import Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.epic.model import DebtRegister, Decision, Epic
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import checked_id
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.planning import yaml_files
from lifecycle.planning.epic_cache import parsed_epic
from lifecycle.planning.settings import epic_settings
from lifecycle.project.files import within
from lifecycle.records.session import Session

_SUFFIX: Final = ".yaml"
# No epic's id starts with an underscore.
_DEBT_REGISTER: Final = "_debt.yaml"


class EpicSession:
    """Changes to `plan` join the session's transaction when `save` is called."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.workspace = session.workspace
        self.settings = epic_settings(self.workspace)
        self.folder = self.workspace.path(self.settings.folder)
        self.debt_file = self.folder / _DEBT_REGISTER
        self.plan = Plan(self.settings.rules)
        for epic_id in self._ids():
            self._load(epic_id)
        if data := session.files.read(self.debt_file):
            self.plan.debt = yaml_files.parse(DebtRegister, data, self.name(self.debt_file)).items
        # Every change to an epic adds a step to its history.
        self._loaded_steps = {epic.id: len(epic.history) for epic in self.plan.epics.values()}
        self._loaded_debt = [item.model_copy() for item in self.plan.debt]

    def epic(self, epic_id: str) -> Epic:
        epic = self.plan.get(checked_id(epic_id))
        for decision in epic.decisions:
            decision.adr = self._present_id(epic, decision)
        return epic

    def records_of(self, epic: Epic) -> list[ADREntity]:
        """The ADRs of its decisions, oldest first."""
        found = (self.session.find(decision.adr) for decision in epic.decisions if decision.adr)
        return [record for record in found if record and record.source_epic_id == epic.id]

    def hypothesis(self, epic: Epic) -> ADREntity | None:
        return next((record for record in self.records_of(epic) if record.id == epic.adr), None)

    def epic_file(self, epic_id: str) -> Path:
        return self.folder / f"{epic_id}{_SUFFIX}"

    def handoff_file(self, epic_id: str) -> Path:
        return self.workspace.path(self.settings.handoff.replace("{epic}", epic_id))

    def name(self, file: Path) -> str:
        return Path(os.path.relpath(file, self.workspace.root)).as_posix()

    def save(self) -> None:
        for epic in self.plan.epics.values():
            if len(epic.history) != self._loaded_steps.get(epic.id):
                self._write(self.epic_file(epic.id), epic)
        if self.plan.debt != self._loaded_debt:
            self._write(self.debt_file, DebtRegister(items=self.plan.debt))

    def _write(self, file: Path, stored: Epic | DebtRegister) -> None:
        files = self.session.files
        files.write(file, yaml_files.render(stored, files.read(file), self.name(file)))

    def _ids(self) -> list[str]:
        try:
            names = sorted(os.listdir(self.folder))
        except FileNotFoundError:
            return []
        except OSError as error:
            message = f"Cannot list {self.folder}: {error.strerror}."
            hint = "Check it, or set `folder` under [epics] in .adrl.toml."
            raise AdrlError("unreadable_file", message, hint) from None
        return [n.removesuffix(_SUFFIX) for n in names if n.endswith(_SUFFIX) and n[0] not in "._"]

    def _load(self, epic_id: str) -> None:
        file = self.epic_file(epic_id)
        try:
            if not within(file, self.workspace.root).is_file():
                raise BadInput("bad_epic_file", f"{self.name(file)} is not a file.", "Remove it.")
            cache_file = self.workspace.cache_dir / "epics" / epic_id
            epic = parsed_epic(self.session.files.read(file) or b"", self.name(file), cache_file)
            if checked_id(epic.id) != epic_id:
                message = f"{self.name(file)} holds the epic {epic.id}."
                raise BadInput("bad_epic_file", message, f"Name it {epic.id}.yaml, or remove it.")
        except AdrlError as error:
            self.plan.unreadable[epic_id] = error
        else:
            self.plan.epics[epic_id] = epic

    def _present_id(self, epic: Epic, decision: Decision) -> str:
        """A merge can make the record's number ambiguous, and `renumber` can change it."""
        catalog = self.session.catalog
        ids = [record.id for record in catalog.of_epics(epic.id)]
        if decision.adr in self.session.staged or decision.adr in ids:
            return decision.adr
        claimed = {other.adr for other in epic.decisions}
        unclaimed = (self.session.find(found) for found in ids if found not in claimed)
        return next((r.id for r in unclaimed if r and r.created_at == decision.at), decision.adr)
