"""Searching a project for ADR folders and logs, and remembering what was found.

The answer is trusted while git's index is unchanged and the shallowest folders have the same
sub-folders. An untracked folder deeper than those shows after `git add`, or within minutes.
"""

import json
import os
import re
import time
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.files import SITE_MANIFEST, SKIPPED_FOLDERS
from lifecycle.project.guard import guarded
from lifecycle.project.home_folder import (
    BROADER_NAME,
    holds_records,
    is_usual_name,
    package_of_log,
    reads_as_a_record,
)
from lifecycle.project.record_names import RECORD_SUFFIXES, is_candidate, is_log_name
from lifecycle.project.repository import Repository

#: Other people's code, test data, build output, and copies made for a website.
_NOT_OURS: Final = re.compile(
    r"_?vendor(ed)?|(third|3rd)[-_]?party|externals?|deps|bower_components|pods"
    r"|(.+[-_.])?(examples?|samples?|templates?|tests?|fixtures?)|tests?[-_.].+|testdata|e2e"
    r"|__\w+__|_?build|_site|dist|target|venv|versioned_docs|i18n|locales?|translations"
    r"|worktrees?|\.(git|hg|svn|.*venv|tox|nox|.*cache|next|nuxt|terraform|gradle|yarn|worktrees)",
    re.IGNORECASE,
)
_NAMED_AS_A_RECORD: Final = re.compile(r"(?i)adr[-_ ]?\d")
_OF_A_PACKAGE: Final = (
    r"src|lib|Gemfile|Dockerfile|go\.mod|pom\.xml|mix\.exs|setup\.py|CMakeLists\.txt"
    r"|(package|composer)\.json|(Cargo|pyproject)\.toml|.+\.(gradle|kts|sbt|cabal|edn|tf|[cf]sproj)"
)
#: Without git, the search stops after this many folders.
_MOST_FOLDERS: Final = 3000
_SAMPLES: Final = 5

_VERSION: Final = 2
_WATCHED: Final = 200
_TRUSTED_SECONDS: Final = 300
#: A folder that changed this recently could change again within the same tick of the clock.
_SETTLE_NS: Final = 100_000_000


def subfolders(root: Path, folder: str) -> list[str]:
    """The names that are worth entering. `folder` is relative to `root`."""
    try:
        with os.scandir(root / folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(filter(_may_be_ours, names))


def breadth_first(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its sub-folders, the shallowest first, leaving out other repositories."""
    waiting = deque([""])
    while waiting:
        folder = waiting.popleft()
        if not (folder and os.path.lexists(root / folder / ".git")):
            names = subfolders(root, folder)
            yield folder, names
            waiting += [f"{folder}/{name}".lstrip("/") for name in names]


def walked_pages(root: Path) -> Iterator[str]:
    """The pages of a project that git cannot list."""
    for folder, _ in islice(breadth_first(root), _MOST_FOLDERS):
        try:
            names = os.listdir(root / folder)
        except OSError:
            continue
        pages = (name for name in names if name.lower().endswith(RECORD_SUFFIXES))
        yield from (f"{folder}/{name}".lstrip("/") for name in pages)


def folders_among(root: Path, pages: list[str]) -> list[str]:
    """The ADR folders that these pages lie in. All paths are relative to `root`."""
    by_name: dict[str, list[str]] = defaultdict(list)
    by_content = set()
    by_parent = defaultdict(list)
    for page in pages:
        parent, _, name = page.rpartition("/")
        by_parent[parent].append(name)
    for parent, names in by_parent.items():
        parents = parent.split("/")
        top = next((at + 1 for at, part in enumerate(parents) if is_usual_name(part)), 0)
        if not parent or not all(map(_may_be_ours, parents[: top or None])):
            continue
        if top:
            inner = "".join(f"{part}/" for part in parents[top:])
            by_name["/".join(parents[:top])] += [inner + name for name in names]
        elif BROADER_NAME.fullmatch(parents[-1]) or any(map(_NAMED_AS_A_RECORD.match, names)):
            by_content.add(parent)
    found = [folder for folder, inside in by_name.items() if _has_a_record(root / folder, inside)]
    found += [
        folder
        for folder in sorted(by_content, reverse=True)
        if not any(other.startswith(f"{folder}/") for other in found)
        and holds_records(root / folder)
    ]
    return sorted(folder for folder in found if _is_usable(root, folder))


def logs_among(root: Path, pages: list[str], folders: list[str]) -> list[str]:
    """The one-file logs at the top of the project or of a package, or in the docs there."""
    inside = tuple(f"{folder}/" for folder in folders)
    # A page called `adr.md` is as likely to explain the process.
    named = (page for page in pages if "decision" in page[-24:].lower() and is_log_name(page))
    return sorted(
        page
        for page in named
        if not page.startswith(inside) and all(map(_may_be_ours, page.split("/")[:-1]))
        if (package := package_of_log(page)) is not None
        if (not package or _is_package(root / package)) and _is_usable(root, page)
    )


def _is_package(folder: Path) -> bool:
    try:
        return any(re.fullmatch(_OF_A_PACKAGE, name) for name in os.listdir(folder))
    except OSError:
        return False


def _may_be_ours(name: str) -> bool:
    return name not in SKIPPED_FOLDERS and not _NOT_OURS.fullmatch(name)


def _has_a_record(folder: Path, pages: list[str]) -> bool:
    candidates = filter(is_candidate, sorted(pages, key=lambda page: (page.count("/"), page)))
    return any(
        reads_as_a_record(folder / page)
        or (_NAMED_AS_A_RECORD.match(page) and (folder / page).is_file())
        for page in islice(candidates, _SAMPLES)
    )


def _is_usable(root: Path, folder: str) -> bool:
    """Neither protected, nor behind a link, nor part of what `adrl site` wrote."""
    try:
        guarded(root / folder, root)
    except BadInput:
        return False
    places = [root / place for place in (Path(folder), *Path(folder).parents[:-1])]
    return not any(place.is_symlink() or (place / SITE_MANIFEST).exists() for place in places)


class Found(NamedTuple):
    folders: list[Path]
    logs: list[Path]


def found_in(root: Path, git: Repository | None, file: Path) -> Found:
    """`file` keeps the answer for the next call."""
    index = _modified(git.git_dir / "index") if git else 0
    try:
        checksum, _, body = file.read_bytes().partition(b" ")
        if int(checksum) == zlib.crc32(body):
            version, made, known_index, names, watched = json.loads(body)
            is_recent = abs(time.time() - made) < _TRUSTED_SECONDS
            if (version, known_index) == (_VERSION, index) and is_recent:
                moved = [each for each in watched if _modified(f"{root}/{each[0]}") != each[1]]
                if all(_contents(root, folder) == known for folder, _, known in moved):
                    return _found(root, names)
    except (OSError, ValueError, TypeError):
        pass
    return _found(root, _search(root, git, file, index))


def _found(root: Path, names: list[list[str]]) -> Found:
    return Found(*([root / name for name in each] for each in names))


def _search(root: Path, git: Repository | None, file: Path, index: int) -> list[list[str]]:
    from lifecycle.project.files import write_atomically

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
    from lifecycle.project.record_names import RECORD_SUFFIXES
    from lifecycle.project.repository import run_git

    patterns = (f":(icase)*{suffix}" for suffix in RECORD_SUFFIXES)
    # A repository's own config could name a program to run as the file system monitor.
    listing = ("-c", "core.fsmonitor=false", "ls-files", "-zco", "--exclude-standard")
    try:
        return os.fsdecode(run_git(root, *listing, "--", *patterns)).split("\0")
    except AdrlError:
        return None


def _contents(root: Path, folder: str) -> list[str]:
    """What bears on the search: sub-folders, and whether a likely place has any page yet."""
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
