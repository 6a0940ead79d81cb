"""Opening the desk. Epics live in the main work tree, wherever the caller stands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

from lifecycle.core.adr.case import Call
from lifecycle.planning.session import EpicSession
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.session import Session
from lifecycle.service.sync_service import SyncADRService
from lifecycle.service.writing import WriteOptions


class Store:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace.main()
        self.records = SyncADRService(workspace=self.workspace)

    @contextmanager
    def writing(self, **options: Unpack[WriteOptions]) -> Iterator[tuple[EpicSession, Call]]:
        """Epics, debt, handoffs and ADRs commit together when the block ends without an error."""
        with self.records.writing(**options) as (session, call):
            desk = EpicSession(session)
            yield desk, call
            desk.save()

    @contextmanager
    def reading(self) -> Iterator[EpicSession]:
        with Catalog(self.workspace) as catalog:
            # Catching up also settles a change that was interrupted half way.
            catalog.ensure_fresh()
            yield EpicSession(Session(catalog))
