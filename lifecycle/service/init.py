"""Marking a project's root and pinning its ADR folder."""

import json
from pathlib import Path
from typing import TypedDict

from lifecycle.core.errors import BadInput
from lifecycle.project.config import CONFIG_NAME, CONFIG_VERSION
from lifecycle.project.files import write_atomically
from lifecycle.project.folders import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_CONFIG = """\
version = {version}
{folder}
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
    #: Every ADR folder in use, and those that the config leaves out, from the project's root.
    folders: list[str]
    unused_folders: list[str]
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
    workspace.search_folders_again()
    workspace = workspace.own()
    config = workspace.root / CONFIG_NAME
    is_new = not config.exists()
    if not is_new and not Workspace.open(workspace.root).folder_holding(workspace.folder):
        message = f"{config} is already there, and leads to another folder."
        raise BadInput("already_initialised", message, "Change `dir` in it.")
    is_alone = len(workspace.folders) == 1
    if not dry_run:
        if is_alone:
            workspace.folder.mkdir(parents=True, exist_ok=True)
        if is_new:
            # With several folders none is pinned, since that would leave the others out.
            name = json.dumps(relative_path(workspace.folder, workspace.root), ensure_ascii=False)
            text = _CONFIG.format(version=CONFIG_VERSION, folder=f"dir = {name}\n" * is_alone)
            write_atomically(config, text.encode())
    used = workspace.folders if workspace.has_home or is_alone else workspace.folders[1:]
    with Catalog(workspace) as catalog:
        count = catalog.count()
    return {
        "config": str(config),
        "folder": str(workspace.folder),
        "folders": [relative_path(each.path, workspace.root) for each in used],
        "unused_folders": Workspace.open(workspace.root).unused_folders(),
        "records": count,
        "changed": is_new,
    }
