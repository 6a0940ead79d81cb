"""Remembers a project's ADR folders and logs, so that finding them walks no tree.

The answer is trusted while git's index is unchanged and the shallowest folders have the same
sub-folders. An untracked folder deeper than those shows after `git add`, or within minutes.
"""

import json
import os
import time
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.project.home_folder import is_usual_name
from lifecycle.project.repository import Repository
from lifecycle.project.time_limit import OutOfTime, time_limit

_VERSION: Final = 2
_WATCHED: Final = 200
_TRUSTED_SECONDS: Final = 300
#: A folder that changed this recently could change again within the same tick of the clock.
_SETTLE_NS: Final = 100_000_000


class Found(NamedTuple):
    folders: list[Path]
    logs: list[Path]


def found_in(root: Path, git: Repository | None, file: Path) -> Found:
    """`file` keeps the answer for the next call."""
    index = _modified(git.git_dir / "index") if git else 0
    earlier = Found([], [])
    try:
        checksum, _, body = file.read_bytes().partition(b" ")
        if int(checksum) == zlib.crc32(body):
            version, made, known_index, names, watched = json.loads(body)
            earlier = _found(root, names) if version == _VERSION else earlier
            is_recent = abs(time.time() - made) < _TRUSTED_SECONDS
            if (version, known_index) == (_VERSION, index) and is_recent:
                moved = [each for each in watched if _modified(f"{root}/{each[0]}") != each[1]]
                if all(_contents(root, folder) == known for folder, _, known in moved):
                    return earlier
    except (OSError, ValueError, TypeError):
        pass
    try:
        return _found(root, _search(root, git, file, index))
    except OutOfTime:
        time_limit().fall_short()
        return earlier


def _found(root: Path, names: list[list[str]]) -> Found:
    return Found(*([root / name for name in each] for each in names))


def _search(root: Path, git: Repository | None, file: Path, index: int) -> list[list[str]]:
    from lifecycle.project.files import write_atomically
    from lifecycle.project.folder_search import (
        breadth_first,
        folders_among,
        logs_among,
        walked_pages,
    )

    # Noted before the search, so that a folder made meanwhile is looked for next time.
    watched = []
    for folder, _ in islice(breadth_first(root), _WATCHED):
        stamp = _modified(root / folder)
        is_settled = time.time_ns() - stamp > _SETTLE_NS
        watched.append((folder, stamp if is_settled else -1, _contents(root, folder)))
    pages = _pages_known_to_git(root) if git else None
    pages = list(walked_pages(root)) if pages is None else pages
    folders = folders_among(root, pages)
    names = [folders, logs_among(root, pages, folders)]
    body = json.dumps([_VERSION, time.time(), index, names, watched]).encode()
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, b"%d %s" % (zlib.crc32(body), body))
    return names


def _pages_known_to_git(root: Path) -> list[str] | None:
    """Tracked or not, but neither ignored nor in a submodule or another worktree."""
    from lifecycle.git.run import run_git
    from lifecycle.project.record_names import RECORD_SUFFIXES

    patterns = (f":(icase)*{suffix}" for suffix in RECORD_SUFFIXES)
    # A repository's own config could name a program to run as the file system monitor.
    listing = ("-c", "core.fsmonitor=false", "ls-files", "-zco", "--exclude-standard")
    try:
        return os.fsdecode(run_git(root, *listing, "--", *patterns)).split("\0")
    except AdrlError:
        return None


def _contents(root: Path, folder: str) -> list[str]:
    """What bears on the search: sub-folders, and whether a likely place has any page yet."""
    from lifecycle.project.folder_search import subfolders
    from lifecycle.project.record_names import is_candidate

    names = subfolders(root, folder)
    if is_usual_name(folder.rpartition("/")[2]):
        with suppress(OSError), os.scandir(root / folder) as entries:
            names += ["/"] * any(is_candidate(entry.name) for entry in entries)
    return names


def _modified(path: Path | str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
