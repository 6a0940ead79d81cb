"""Marking a project's root and pinning its ADR folder."""

import json
from pathlib import Path
from typing import TypedDict

from lifecycle.core.errors import BadInput
from lifecycle.project.config import CONFIG_NAME, CONFIG_VERSION
from lifecycle.project.files import write_atomically
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_CONFIG = """\
version = {version}
dir = {folder}

# [capture]
# status = "proposed"   # captured decisions wait for someone to accept them
# threshold = 0.4

# [permissions]
# accept = ["architect"]   # only these actors may send the event

# [graph]
# project = "shop"   # one key for every clone; set it before the first `adrl graph sync`
"""


class Initialised(TypedDict):
    """What `init --json` prints."""

    config: str
    folder: str
    records: int
    changed: bool


def workspace_to_initialise(folder: str | None) -> Workspace:
    """The project around the current directory, with `folder` as its ADR folder if given."""
    here = Workspace.around(Path.cwd())
    workspace = Workspace.open(here.root, Path(folder).absolute()) if folder else here
    # A folder in another project: that project gets the file.
    return (
        workspace if workspace.folder.is_relative_to(here.root) else Workspace.open(folder=folder)
    )


def initialise(workspace: Workspace, *, dry_run: bool = False) -> Initialised:
    config = workspace.root / CONFIG_NAME
    is_new = not config.exists()
    if not is_new and workspace.folder != Workspace.open(workspace.root).folder:
        message = f"{config} is already there, and leads to another folder."
        raise BadInput("already_initialised", message, "Change `dir` in it.")
    if not dry_run:
        workspace.folder.mkdir(parents=True, exist_ok=True)
        if is_new:
            relative = workspace.folder.relative_to(workspace.root).as_posix()
            text = _CONFIG.format(
                version=CONFIG_VERSION, folder=json.dumps(relative, ensure_ascii=False)
            )
            write_atomically(config, text.encode())
    with Catalog(workspace) as catalog:
        count = catalog.count()
    return {
        "config": str(config),
        "folder": str(workspace.folder),
        "records": count,
        "changed": is_new,
    }
