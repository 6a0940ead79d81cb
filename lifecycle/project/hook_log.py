"""Where a project's hooks log their failures."""

import os
from pathlib import Path

from lifecycle.project.config import user_cache_folder
from lifecycle.project.repository import find_repository
from lifecycle.project.workspace import PathLike, project_root
from lifecycle.text.digests import digest


def hook_log(place: PathLike) -> Path:
    """One for all work trees. It is found without the config, which may be what failed."""
    start = Path(os.path.realpath(place))
    git = find_repository(start)
    project = git.common_dir if git else project_root(start, None)
    name = digest(os.fsencode(project), 10)
    return user_cache_folder() / "projects" / name / "hook-errors.log"
