"""Marking a project's root and pinning its ADR folder."""

import json
from pathlib import Path
from typing import Any

from lifecycle.core.errors import BadInput
from lifecycle.records.catalog import Catalog
from lifecycle.records.config import CONFIG_NAME, CONFIG_VERSION
from lifecycle.records.files import write_atomically
from lifecycle.records.workspace import Workspace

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


def initialise(folder: str | None = None, *, dry_run: bool = False) -> dict[str, Any]:
    here = Workspace.around(Path.cwd())
    workspace = Workspace.open(here.root, Path(folder).absolute()) if folder else here
    if not workspace.folder.is_relative_to(here.root):
        # A folder in another project: that project gets the file.
        workspace = Workspace.open(folder=folder)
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
        count = len(catalog.summaries())
    return {
        "config": str(config),
        "folder": str(workspace.folder),
        "records": count,
        "changed": is_new,
    }
