"""What `check` has to say about the changelog, its archives and the state files."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final

from lifecycle.artifacts.changelog.page import ChangelogFiles, Page
from lifecycle.artifacts.state.location import STATE_TYPE, SUFFIXES, read_stamp, state_file
from lifecycle.check.run import check
from lifecycle.check.snapshot import Finding
from lifecycle.core.errors import AdrlError
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.files import read_bytes, read_text
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace

_CONFLICT: Final = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_OUR_CHANGELOG: Final = "<!-- adrl c"
_KEEP_EITHER: Final = "Keep either side, then run `adrl changelog update` to add what is missing."


def _artifact_findings(workspace: Workspace) -> Iterator[Finding]:
    """Files of the same names that adrl did not write are their owners' business."""
    yield from _checked(workspace, _changelogs, _OUR_CHANGELOG, _KEEP_EITHER, _read_changelog)
    yield from _checked(workspace, _state_files, STATE_TYPE, "Run `adrl clock-in`.", read_stamp)


def _changelogs(workspace: Workspace) -> list[Path]:
    return ChangelogFiles(workspace).paths()


def _read_changelog(file: Path) -> Page:
    return Page(file, read_bytes(file))


def _state_files(workspace: Workspace) -> list[Path]:
    return [state_file(workspace, format=format).path for format in ("", *SUFFIXES)]


def _checked(
    workspace: Workspace,
    find: Callable[[Workspace], list[Path]],
    mark: str,
    remedy: str,
    read: Callable[[Path], object],
) -> Iterator[Finding]:
    def finding(file: Path, line: int, error: AdrlError) -> Finding:
        place = relative_path(file, workspace.folder)
        return Finding(place, line, error.code, "error", error.message, error.hint)

    try:
        files = [file for file in dict.fromkeys(find(workspace)) if file.is_file()]
    except AdrlError as error:
        # Only a warning: the default path may be a link that the project has other uses for.
        yield finding(workspace.root / CONFIG_NAME, 1, error)._replace(severity="warning")
        return
    for file in files:
        try:
            text = read_text(file)
        except AdrlError as error:
            yield finding(file, 1, error)._replace(severity="warning")
            continue
        if mark in text and (conflict := _CONFLICT.search(text)):
            message = f"{relative_path(file, workspace.root)} has an unresolved merge conflict."
            line = text.count("\n", 0, conflict.start()) + 1
            yield finding(file, line, AdrlError("merge_conflict", message, remedy))
        elif mark in text:
            try:
                read(file)
            except AdrlError as error:
                yield finding(file, 1, error)


def check_all(workspace: Workspace, base: str | None = None) -> list[Finding]:
    """What `adrl check` finds. With a git ref as `base`, only new errors count as errors."""
    return check(workspace, base, _artifact_findings)
