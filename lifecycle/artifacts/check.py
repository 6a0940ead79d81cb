"""What `check` has to say about the changelog, its archives and the state files."""

import re
from collections.abc import Iterator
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
_KEEP_EITHER: Final = "Keep either side, then run `adrl changelog update` or `adrl clock-in`."


def _artifact_findings(workspace: Workspace) -> Iterator[Finding]:
    """Files of the same names that adrl did not write are their owners' business."""

    def finding(file: Path, error: AdrlError, line: int = 1) -> Finding:
        place = relative_path(file, workspace.folder)
        return Finding(place, line, error.code, "error", error.message, error.hint)

    files: list[Path] = []
    for find in (_changelog_paths, _state_paths):
        try:
            files += [file for file in find(workspace) if file.is_file()]
        except AdrlError as error:
            # Only a warning: the default path may be a link that the project has other uses for.
            yield finding(workspace.root / CONFIG_NAME, error)._replace(severity="warning")
    for file in dict.fromkeys(files):
        text = ""
        try:
            text = read_text(file)
            if (_OUR_CHANGELOG in text or STATE_TYPE in text) and (at := _CONFLICT.search(text)):
                message = f"{relative_path(file, workspace.root)} has an unresolved merge conflict."
                line = text.count("\n", 0, at.start()) + 1
                yield finding(file, AdrlError("merge_conflict", message, _KEEP_EITHER), line)
            elif _OUR_CHANGELOG in text:
                Page(file, read_bytes(file))
            else:
                read_stamp(file)
        except AdrlError as error:
            yield finding(file, error)._replace(severity="error" if text else "warning")


def _changelog_paths(workspace: Workspace) -> list[Path]:
    return ChangelogFiles(workspace).paths()


def _state_paths(workspace: Workspace) -> list[Path]:
    return [state_file(workspace, format=format).path for format in ("", *SUFFIXES)]


def check_all(workspace: Workspace, base: str | None = None) -> list[Finding]:
    """What `adrl check` finds. With a git ref as `base`, only new errors count as errors."""
    return check(workspace, base, _artifact_findings)
