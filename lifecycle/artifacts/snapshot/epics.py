"""Each epic's state, and what really stands in its way."""

from importlib import import_module

from lifecycle.artifacts.snapshot import schema
from lifecycle.records.workspace import Workspace


def epics_of(workspace: Workspace) -> list[schema.Epic]:
    service = import_module("lifecycle.planning.service").SyncEpicService(workspace=workspace)
    return [
        schema.Epic(id=e["id"], title=e["title"], state=e["state"], blockers=e["blockers"])
        for e in service.list_epics()
    ]
