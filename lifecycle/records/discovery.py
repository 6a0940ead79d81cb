"""Finding a project's ADR folder without being told."""

import os
import re
from collections import deque
from pathlib import Path
from typing import Final

from lifecycle.records.config import CONFIG_NAME, Config
from lifecycle.records.files import read_text, within
from lifecycle.records.formats.names import is_candidate, number_of
from lifecycle.records.scan import SKIPPED_FOLDERS, walk

DEFAULT_FOLDER: Final = "docs/decisions"
MARKERS: Final = (CONFIG_NAME, ".adr-dir", ".log4brains.yml")

_FOLDER_NAME: Final = re.compile(
    r"(\d+[-_ .]*|[._])?(adrs?|((architectur(e|al)|design|technical)[-_ ]?)?"
    r"decisions?([-_ ]?(records?|logs?))?)",
    re.IGNORECASE,
)
_DOCUMENTATION: Final = re.compile(
    r"[._]?(dev[-_]?)?(docs?|documentation|documents)|notes|architecture|design|wiki|handbook"
    r"|website|content|contributing|\.github",
    re.IGNORECASE,
)
_MAX_DEPTH: Final = 4
_MAX_FOLDERS: Final = 300


def declared_folder(root: Path, config: Config) -> Path | None:
    """The folder that the project's own files name. A cloned repository cannot point outside."""
    named = config.text("dir")
    if not named and (root / ".adr-dir").is_file():
        named = read_text(root / ".adr-dir").strip().partition("\n")[0]
    if not named and (root / ".log4brains.yml").is_file():
        named = _log4brains_folder(read_text(root / ".log4brains.yml"))
    return within(root / named.replace("\\", "/"), root) if named else None


def _log4brains_folder(text: str) -> str:
    # Matched and not parsed, to keep YAML off the read path. Packages' folders are indented more.
    found = re.findall(r"^([ \t-]*)adrFolder:[ \t]*(.+)$", text, re.MULTILINE)
    value: str = min(found, key=lambda match: len(match[0]), default=("", ""))[1]
    return value.partition(" #")[0].strip().strip("'\"")


def usual_folder(root: Path) -> Path | None:
    """The shallowest folder with a usual name that holds records, else the first empty one."""
    empty = None
    waiting = deque([(str(root), 0)])
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            break
        parent, depth = waiting.popleft()
        for entry in _subfolders(parent):
            if is_usual_name(entry.name):
                if any(is_candidate(path) for path, _ in walk(Path(entry.path))):
                    return within(Path(entry.path), root)
                if depth or entry.name.lower().startswith("adr"):
                    empty = empty or within(Path(entry.path), root)
            elif _is_worth_entering(entry, depth):
                waiting.append((entry.path, depth + 1))
    return empty


def _is_worth_entering(entry: os.DirEntry[str], depth: int) -> bool:
    if entry.is_symlink() or depth + 1 >= _MAX_DEPTH:
        return False
    if depth == 0:
        return bool(_DOCUMENTATION.fullmatch(entry.name))
    return not entry.name.startswith(".") and entry.name not in SKIPPED_FOLDERS


def is_usual_name(name: str) -> bool:
    return bool(_FOLDER_NAME.fullmatch(name))


def holds_numbered_records(folder: Path) -> bool:
    """Whether most documents directly in the folder are numbered, as in a folder of ADRs."""
    try:
        names = [name for name in os.listdir(folder) if is_candidate(name)]
    except OSError:
        return False
    return 2 * sum(number_of(name) is not None for name in names) > len(names)


def _subfolders(parent: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(parent) as entries:
            return sorted((entry for entry in entries if entry.is_dir()), key=lambda e: e.name)
    except OSError:
        return []
