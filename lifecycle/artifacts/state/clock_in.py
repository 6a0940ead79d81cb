"""Writing the current state. Importing this is cheap, as the start-up hook does so every time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lifecycle.artifacts.state.location import (
    StateFile,
    is_state,
    kept_files,
    read_stamp,
    state_file,
)
from lifecycle.core.errors import BadInput
from lifecycle.project.files import write_atomically, write_failure
from lifecycle.project.guard import require_own_kind
from lifecycle.project.repository import require_checked_out
from lifecycle.project.workspace import Workspace

if TYPE_CHECKING:
    from lifecycle.artifacts.state.gather import Occasion
    from lifecycle.artifacts.state.schema import State
    from lifecycle.project.processes import Approve


def clock_in(
    workspace: Workspace,
    file: StateFile | None = None,
    *,
    count_tests: bool = True,
    dry_run: bool = False,
    approve: Approve | None = None,
) -> State:
    """Query the project now, and write the answers to `file` or else the configured place."""
    files = [file or state_file(workspace)]
    occasion: Occasion = "skipped" if not count_tests else "dry run" if dry_run else "asked"
    return _refresh(workspace, files, occasion, approve, dry_run=dry_run)


def refresh_if_kept(workspace: Workspace) -> None:
    """For hooks: rewrite the state files that exist, and create none."""
    if files := kept_files(workspace):
        _refresh(workspace, files, "hook", None, dry_run=False)


def _refresh(
    workspace: Workspace,
    files: Sequence[StateFile],
    occasion: Occasion,
    approve: Approve | None,
    *,
    dry_run: bool,
) -> State:
    from lifecycle.artifacts.state.gather import gather
    from lifecycle.artifacts.state.schema import render

    for file in files:
        _check_replaceable(file, workspace.root)
    state = gather(workspace, occasion, approve)
    for file in () if dry_run else files:
        try:
            write_atomically(file.path, render(state, file.format).encode())
        except OSError as error:
            raise write_failure(error) from None
    return state


def _check_replaceable(file: StateFile, root: Path) -> None:
    require_checked_out(file.path)
    read_stamp(file.path)  # Refuses a newer format.
    require_own_kind(file.path, root, "state file", is_of_kind=True)
    is_named_so = re.fullmatch(r"current_state(\.oct|\.json|\.md)+", file.path.name)
    is_occupied = file.path.exists() and file.path.stat().st_size > 0
    if is_occupied and not (is_named_so or is_state(file.path)):
        raise BadInput(
            "not_a_state_file",
            f"{file.name} exists and was not written by `adrl clock-in`, so it was left alone.",
            "Choose another path, or delete the file first.",
        )
