"""Tables and keys in the config files that adrl does not know."""

import re
from collections.abc import Iterator
from pathlib import Path

from lifecycle.project.files import read_text
from lifecycle.project.folders import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.service.check.finding import Finding


def unknown_settings(workspace: Workspace) -> Iterator[Finding]:
    for config in (workspace.config, workspace.user_config):
        for unknown in config.unknown:
            yield Finding(
                relative_path(config.source, workspace.folder),
                _line_of(unknown.name.rpartition(".")[2], Path(config.source)),
                "unknown_setting",
                "warning",
                f"`{unknown.name[:100]}` is not a setting, and has no effect.",
                unknown.advice,
            )


def _line_of(key: str, file: Path) -> int:
    written = re.compile(rf"(?:^|[\[.{{,])[\s\"']*{re.escape(key)}[\s\"']*[=\].]")
    lines = enumerate(read_text(file).split("\n"), 1)
    return next((number for number, line in lines if written.search(line)), 1)
