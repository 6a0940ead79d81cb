"""What every command is handed: the shared flags, and the project that they select."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lifecycle.cli import output
from lifecycle.core.errors import BadInput
from lifecycle.project.workspace import Workspace
from lifecycle.service.queries import Queries

if TYPE_CHECKING:
    from lifecycle.service.sync_service import SyncADRService
    from lifecycle.service.writing import Outcome, WriteOptions


class App:
    def __init__(self, flags: dict[str, Any], payload: Any = None) -> None:
        self.json: bool = flags["as_json"]
        self.folder: str | None = flags["folder"]
        self.dry_run: bool = flags.get("dry_run", False)
        #: To pass on to any write: `service.accept_adr(id, **app.options)`.
        self.options: WriteOptions = {
            "actor": flags.get("actor"),
            "key": flags.get("key"),
            "dry_run": self.dry_run,
        }
        #: What `--input` held, or None.
        self.payload = payload

    @property
    def _is_log(self) -> bool:
        """Whether --dir names a one-file decision log."""
        return (self.folder or "").lower().endswith(".md") and os.path.isfile(self.folder or "")

    @cached_property
    def workspace(self) -> Workspace:
        if self._is_log:
            from lifecycle.records.logs import workspace_of_log

            workspace = workspace_of_log(str(self.folder))
        else:
            workspace = Workspace.open(folder=self.folder)
        workspace.warn, workspace.progress = output.warn, output.show_progress
        return workspace

    @cached_property
    def queries(self) -> Queries:
        if self.folder and not self._is_log and not self.workspace.folder.is_dir():
            raise BadInput("bad_folder", f"{self.folder} does not exist.", "Check --dir.")
        return Queries(self.workspace)

    @cached_property
    def own_queries(self) -> Queries:
        """Without the user's shared folders, for what is checked or published."""
        own = self.queries.workspace.own()
        return self.queries if own is self.workspace else Queries(own)

    @cached_property
    def service(self) -> SyncADRService:
        from lifecycle.service.sync_service import SyncADRService

        return SyncADRService(workspace=self.workspace)

    def close(self) -> None:
        for name in vars(self).keys() & {"queries", "own_queries"}:
            getattr(self, name).close()

    def emit(self, value: object, text: str) -> None:
        """The result: `value` under --json, else `text`."""
        if self.json:
            output.print_json(value)
        elif text:
            output.say(text)

    def report(self, outcome: Outcome, text: str) -> None:
        """A write's result. `text` says what it did, if it did anything."""
        for warning in outcome.warnings:
            output.warn(warning)
        record = outcome.stored
        lines = [text if outcome.changed else f"Nothing to do: {record.id} is {record.status}."]
        for other in outcome.also_stored:
            moved = other.history[-1].from_ is not other.status
            lines.append(
                f"{other.id} is now {other.status}."
                if moved
                else f"{other.id} was updated to match."
            )
        if self.dry_run:
            lines.append("This was a dry run: nothing was written.")
        self.emit(outcome.as_json(), "\n".join(lines))
