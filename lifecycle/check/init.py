"""Marking a project's root, pinning its ADR folder, and saying what it holds."""

import json
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypedDict

from lifecycle.context.code import records_without_code
from lifecycle.core.errors import BadInput
from lifecycle.project.config import CONFIG_NAME, CONFIG_VERSION
from lifecycle.project.files import write_atomically
from lifecycle.project.history import History
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Summary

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


class NextStep(TypedDict):
    command: str
    why: str


class Initialised(TypedDict):
    """What `init --json` prints."""

    config: str
    folder: str
    #: Every ADR folder in use, and those that the config leaves out, from the project's root.
    folders: list[str]
    unused_folders: list[str]
    records: int
    #: Of the records, those in force; and of those, the ones that govern some file or all.
    in_force: int
    reach_code: int
    #: Those in force that wait for `adrl assist`.
    undistilled: int
    #: The one or two commands to run next, each with what it is for.
    next: list[NextStep]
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
        count, in_force = catalog.count(), len(catalog.in_force())
        undistilled = len(catalog.undistilled())
        unreached = records_without_code(catalog)
    return {
        "config": str(config),
        "folder": str(workspace.folder),
        "folders": [relative_path(each.path, workspace.root) for each in used],
        "unused_folders": Workspace.open(workspace.root).unused_folders(),
        "records": count,
        "in_force": in_force,
        "reach_code": in_force - len(unreached),
        "undistilled": undistilled,
        "next": list(islice(_next_steps(workspace, count, unreached), 2)),
        "changed": is_new,
    }


def _next_steps(workspace: Workspace, count: int, unreached: list[Summary]) -> Iterator[NextStep]:
    """The most useful first."""
    if workspace.git and History(workspace).resolve("HEAD"):
        what = "that no record covers" if count else "already made"
        yield {"command": "adrl discover", "why": f"find the decisions {what}, in the git history"}
    elif not count:
        command = 'adrl new "Use PostgreSQL" --decision "Orders live in PostgreSQL"'
        yield {"command": command, "why": "write the first record"}
    if unreached:
        command = f"adrl edit {shlex.quote(unreached[0]['id'])} --scope GLOB"
        yield {"command": command, "why": "say which code a record governs"}
    yield {"command": "adrl install", "why": "connect your coding agent"}
