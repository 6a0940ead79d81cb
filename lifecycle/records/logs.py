"""Finding a project's one-file decision log. Its entries are read-only records."""

import os
from pathlib import Path
from typing import Final

from lifecycle.core.errors import Refusal
from lifecycle.project.folders import package_of_log, relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.text.digests import digest

_NAMES: Final = ("DECISIONS.md", "decisions.md", "DECISION_LOG.md", "decision-log.md", "ADR.md")
_PLACES: Final = ("", "docs/", "doc/")


def find_logs(workspace: Workspace) -> list[str]:
    """Relative to the home folder. Every read asks, so no tree is walked for it."""
    root, home = workspace.root, workspace.folder
    configured = workspace.config.section("records")
    if "log" in configured.values:
        files = [workspace.path(name, reading=True) for name in configured.texts("log") if name]
    else:
        places = [f"{root}/{place}" for place in _PLACES if not workspace.is_one_folder]
        names = [place + name for place in (*places, f"{home}/") for name in _NAMES]
        is_pinned = workspace.config.text("dir") or workspace.config.texts("dirs")
        names += map(str, workspace.found.logs) if places and not is_pinned else ()
        found: dict[object, Path] = {}
        for name in filter(os.path.isfile, names):
            # By inode, since a file system may take two spellings for one name.
            found.setdefault(os.lstat(name).st_ino or name, Path(name))
        files = list(found.values())
    return [relative_path(file, home) for file in files if not file.is_symlink()]


def workspace_of_log(file: str) -> Workspace:
    """The project around a log that the caller named, whatever it is called."""
    path = Path(file).absolute()
    workspace = Workspace.around(path.parent)
    settings = workspace.config.section("records").values
    workspace.config.values["records"] = settings | {"log": relative_path(path, workspace.root)}
    return workspace


def component_of(workspace: Workspace, file: str) -> str:
    """The folder of the code that a record or a log's entry governs. Empty for all of it."""
    log, is_entry, _ = file.partition(".md#")
    if not is_entry or workspace.folder_holding(workspace.file_path(log)):
        return workspace.folder_of(file).component
    return package_of_log(workspace.location(log)) or ""


def keeps_numbers(workspace: Workspace, log: str) -> bool:
    """A package's log counts for itself, so its numbers would be taken for the home folder's."""
    is_named = len(workspace.config.section("records").texts("log")) == 1
    return is_named or component_of(workspace, f"{log}#") in ("", workspace.folders[0].component)


def import_key(entry: str) -> str:
    """The key in the history of the record that was made from the entry at this path."""
    name = entry.rpartition("/")[2].encode(errors="replace")
    return f"import-{digest(name, 8)}"


def read_only(location: str) -> Refusal:
    return Refusal(
        "read_only_log",
        f"This would change an entry of {location}, which adrl only reads.",
        "Run `adrl import` to make each entry a record, or edit the log by hand.",
    )
