"""The project's paths that a text names, as the scope of the decision in it."""

import os
import re
from pathlib import Path
from typing import Final

from lifecycle.project.workspace import Workspace

_MOST: Final = 12
_URL: Final = re.compile(r"\b[a-z]{2,10}://\S+")
_TOKEN: Final = re.compile(r"(`?)((?:[A-Za-z]:[\\/])?[\w.*/\\-][\w.*/\\@\[\]-]*)")
_FILE_NAME: Final = re.compile(r"[\w*.-]*\.[a-z]\w{0,5}")


def named_paths(text: str, workspace: Workspace) -> list[str]:
    """A wrong scope would hide a project-wide decision, so a doubtful word is no path."""
    found: dict[str, None] = {}
    for tick, token in dict.fromkeys(_TOKEN.findall(_URL.sub(" ", text))):
        if glob := _glob(_unemphasised(token.replace("\\", "/")), workspace, is_code=bool(tick)):
            found[glob] = None
    # What names this many places is about the whole project.
    return list(found) if len(found) <= _MOST else []


def _unemphasised(token: str) -> str:
    token = token.rstrip(".")
    return token.strip("*") if token.startswith("**") and token[2:3] != "/" else token


def _glob(token: str, workspace: Workspace, *, is_code: bool) -> str | None:
    root = workspace.root
    is_word = "/" not in token and not _FILE_NAME.fullmatch(token)
    if (is_word and not is_code) or not token.strip("*./"):
        return None
    place = Path(os.path.normpath(root / token))
    if place == root or not place.is_relative_to(root) or place.is_relative_to(workspace.folder):
        return None
    relative = place.relative_to(root)
    if os.path.isdir(place):
        return f"{relative.as_posix()}/**"
    if os.path.exists(place):
        return relative.as_posix()
    if "/" not in token:
        return None
    # Yet to be written, or a glob. `read/write` and `TCP/IP` are neither.
    is_shaped = token.endswith(("/", "*")) or _FILE_NAME.fullmatch(relative.name)
    is_rooted = os.path.isdir(root / relative.parts[0])
    if (is_shaped and (is_rooted or is_code)) or (is_rooted and is_code):
        return f"{relative.as_posix()}/**" if token.endswith("/") else relative.as_posix()
    return None
