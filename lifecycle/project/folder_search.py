"""Searching a project for ADR folders and logs, and remembering what was found.

A folder is judged by how many of its pages read as records. The answer is trusted while git's
index and the shallowest folders are unchanged. An untracked folder deeper than those shows after
`git add`, or within minutes.
"""

import json
import os
import re
import time
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.files import (
    SITE_MANIFEST,
    SKIPPED_FOLDERS,
    read_code,
    walk,
    write_atomically,
)
from lifecycle.project.guard import guarded
from lifecycle.project.home_folder import (
    DOCUMENTATION,
    is_usual_name,
    name_and_component,
    package_of_log,
)
from lifecycle.project.record_names import (
    RECORD_SUFFIXES,
    is_candidate,
    is_folder_page,
    is_log_name,
    naming_of,
    phrases,
)
from lifecycle.project.repository import Repository, run_git

#: Other people's code, test data, agents' skills, build output, and copies made for a website.
_NOT_OURS: Final = (
    r"(?i)_?vendor(ed)?|(third|3rd)[-_]?party|externals?|deps|bower_components|pods|skills"
    r"|(.+[-_.])?(examples?|samples?|templates?|tests?|fixtures?)|tests?[-_.].+|testdata|e2e"
    r"|__\w+__|_?build|_site|dist|target|venv|versioned_docs|i18n|locales?|translations"
    r"|worktrees?|\.(git|hg|svn|.*venv|tox|nox|.*cache|next|nuxt|terraform|gradle|yarn|worktrees)"
)
#: Folders that some projects fill with records directly. The empty name is the project's root.
_BROADER_NAME: Final = r"(?i)|docs?|arch(itecture)?|design"
_CALLED_ADR: Final = r"(?i)[\W_]*(?:[a-z]+-)?adr[-_ ]?(?:[a-z]+-)?\d"
#: The words that open a line as a heading, a label or a table's cell. A nested key is not one.
_LABEL: Final = (
    r"(?m)^(?!  )[^\w\n]{0,8}[\d._ ]{0,6}([^\W\d_][\w '’]{1,40}?)[*_ ]*(?:[:：|(]| [-–—] |$)"
)
_SIGNS: Final = ("status", "context", "decision", "consequences", "alternatives_considered")
_OF_A_PACKAGE: Final = (
    r"src|lib|Gemfile|Dockerfile|go\.mod|pom\.xml|mix\.exs|setup\.py|CMakeLists\.txt"
    r"|(package|composer)\.json|(Cargo|pyproject)\.toml|.+\.(gradle|kts|sbt|cabal|edn|tf|[cf]sproj)"
)
#: Without git, the search stops after this many folders.
_MOST_FOLDERS: Final = 3000
_SAMPLES: Final = 7
_SAMPLED_CHARS: Final = 40_000

_VERSION: Final = 4
_WATCHED: Final = 200
_TRUSTED_SECONDS: Final = 300
#: A folder that changed this recently could change again within the same tick of the clock.
_SETTLE_NS: Final = 100_000_000


class Found(NamedTuple):
    """What a search gives. All paths are relative to the project's root."""

    #: The folder that serves the whole project, if one does. It may hold no record yet.
    home: str | None
    folders: list[str]
    logs: list[str]
    #: Folders that hold records, but are ignored by git or lie around a likelier folder.
    left_out: list[str]


def found_in(root: Path, git: Repository | None, file: Path) -> Found:
    """The folders and logs below `root`. `file` keeps the answer for the next call."""
    index = _modified(git.git_dir / "index") if git else 0
    with suppress(OSError, ValueError, TypeError):
        checksum, _, body = file.read_bytes().partition(b" ")
        version, made, known_index, answer, watched = json.loads(body)
        is_same = (int(checksum), version, known_index) == (zlib.crc32(body), _VERSION, index)
        if is_same and abs(time.time() - made) < _TRUSTED_SECONDS:
            moved = [each for each in watched if _modified(f"{root}/{each[0]}") != each[1]]
            if all(_contents(root, folder) == known for folder, _, known in moved):
                return Found(*answer)
    # Noted before the search, so that a folder made meanwhile is looked for next time.
    shallow = list(islice(_breadth_first(root), _WATCHED))
    watched = [_watch(root, folder) for folder in shallow]
    found = _search(root, git, shallow)
    watched += [_watch(root, folder) for folder in found.folders if folder not in shallow]
    body = json.dumps([_VERSION, time.time(), index, found, watched]).encode()
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, b"%d %s" % (zlib.crc32(body), body))
    return found


def _search(root: Path, git: Repository | None, shallow: list[str]) -> Found:
    pages = _pages_known_to_git(root) if git else None
    if pages is None:
        everywhere = islice(_breadth_first(root), _MOST_FOLDERS)
        pages = [f"{at}/{name}".lstrip("/") for at in everywhere for name in _names(root / at)]
    groups = _by_folder(pages)
    # These may be empty, ignored by git, or a submodule.
    unlisted = [at for at in shallow if is_usual_name(os.path.basename(at)) and at not in groups]
    groups |= {at: [name for name, _ in walk(root / at)] for at in unlisted}
    counts = {at: _count_records(root, at, names) for at, names in groups.items()}
    real = {at: count for at, count in counts.items() if count and _is_usable(root, at)}
    used = {at: count for at, count in real.items() if at not in unlisted or _is_customary(at)}
    # Of two folders where one holds the other, that with more records is read.
    for outer in sorted(used, key=len, reverse=True):
        inner = [at for at in used if _is_inside(at, outer)]
        is_too_wide = (
            used[outer] == 1
            and outer.lower() in ("", "doc", "docs")
            and not is_usual_name((root / outer).name)
        )
        for at in (
            [outer] if is_too_wide or sum(map(used.__getitem__, inner)) >= used[outer] else inner
        ):
            del used[at]
    left_out = [at for at in real if not any(at == each or _is_inside(at, each) for each in used)]
    folders = sorted(used)
    customary = {at: counts[at] for at in groups if _is_customary(at) and _is_for_pages(root, at)}
    home = _home(root, customary | used, groups)
    return Found(home, folders, _logs_among(root, pages, folders), sorted(left_out))


def _home(root: Path, counts: dict[str, int], groups: dict[str, list[str]]) -> str | None:
    """Of the folders that govern the whole project, the likeliest that is not dwarfed."""
    wide = {
        at: count
        for at, count in counts.items()
        if not name_and_component(root, root / at)[1]
        and (count > 1 or is_usual_name((root / at).name))
    }
    most = max(wide.values(), default=0)
    return min(
        (at for at, count in wide.items() if 4 * count >= most),
        key=lambda at: (
            not is_usual_name(os.path.basename(at)),
            not any(map(naming_of, filter(is_candidate, groups[at]))),
            not _is_customary(at),
            at.count("/"),
            at,
        ),
        default=None,
    )


def _by_folder(pages: list[str]) -> dict[str, list[str]]:
    """The pages of each folder. One that is named for ADRs has those of its sub-folders too."""
    by_parent = defaultdict(list)
    for page in pages:
        parent, _, name = page.rpartition("/")
        if is_folder_page(name) and naming_of(page):
            parent, _, own = parent.rpartition("/")
            name = f"{own}/{name}"
        by_parent[parent].append(name)
    groups: dict[str, list[str]] = defaultdict(list)
    for parent, names in by_parent.items():
        parts = parent.split("/")
        top = next((at + 1 for at, part in enumerate(parts) if is_usual_name(part)), len(parts))
        if all(map(may_be_ours, parts[:top])):
            groups["/".join(parts[:top])] += ["/".join([*parts[top:], name]) for name in names]
    return dict(groups)


def _count_records(root: Path, folder: str, names: list[str]) -> int:
    """About how many records a folder holds, or 0 unless most of a sample of its pages are.

    The less its name says that it is for ADRs, the more of a record each page must show.
    """
    is_usual = is_usual_name((root / folder).name)
    is_broad = re.fullmatch(_BROADER_NAME, os.path.basename(folder))
    needed = 1 if _is_customary(folder) else 2 if is_usual else 3 if is_broad else 4
    pages = sorted(filter(is_candidate, names))
    # Records that are called so may be outnumbered by the notes beside them.
    called = [page for page in pages if re.match(_CALLED_ADR, page) and not is_usual]
    named = called if called[1:] else [page for page in pages if naming_of(page)]
    is_series = len(named) > 1 or called
    if not (is_series or is_usual or (len(pages) > 1 and folder.count("/") < 2)):
        return 0
    pages = named if is_series else pages
    sample = pages[:: len(pages) // _SAMPLES + 1]
    misses = 0
    for page in sample:
        signs = _signs(root / folder / page, page)
        misses += len(signs) < needed or (needed > 3 and "decision" not in signs)
        if 2 * misses > len(sample) and needed > 1:
            return 0
    records = len(pages) * (len(sample) - misses) // (len(sample) or 1)
    is_lone = records == 1 and not (is_usual or called)
    return 0 if is_lone else records


def _signs(file: Path, name: str) -> set[str]:
    """The parts of a record that a page shows. Parsing it would be too slow for a hook."""
    try:
        text = read_code(file)[:_SAMPLED_CHARS] if file.is_file() else ""
    except AdrlError:
        text = ""
    roles = _roles()
    labels = {label.casefold() for label in re.findall(_LABEL, text)}
    signs = {roles[label] for label in labels if label in roles}
    title = re.search(r"(?m)^[#=] (.*)", text)
    shown = {
        "number": naming_of(name),
        "called so": re.match(_CALLED_ADR, name) or (title and re.match(_CALLED_ADR, title[1])),
        "history": " adrl: format " in text,
    }
    return signs | {sign for sign, is_shown in shown.items() if is_shown}


@cache
def _roles() -> dict[str, str]:
    """What each label introduces. A list of "Decisions" is a part of many plans and notes."""
    return {
        phrase.casefold(): role
        for table in phrases().values()
        for role in _SIGNS
        for phrase in table.get(role, ())
        if not phrase.startswith("decisions")
    }


def _is_customary(folder: str) -> bool:
    """Whether it is named for ADRs, and lies at the top or in the project's documentation."""
    top, _, rest = folder.partition("/")
    is_placed = not rest or (DOCUMENTATION.fullmatch(top) and (top[0] != "." or "/" not in rest))
    return bool(is_placed) and is_usual_name(os.path.basename(folder))


def _is_for_pages(root: Path, folder: str) -> bool:
    """At the top, `adr/` or `decisions/` may as well be a package of code."""
    files = () if "/" in folder else walk(root / folder)
    return all(name.lower().endswith(RECORD_SUFFIXES) for name, _ in files)


def _is_inside(folder: str, outer: str) -> bool:
    return folder != outer and (not outer or folder.startswith(f"{outer}/"))


def _logs_among(root: Path, pages: list[str], folders: list[str]) -> list[str]:
    """The one-file logs at the top of the project or of a package, or in the docs there."""
    inside = tuple(f"{folder}/" for folder in folders)
    # A page called `adr.md` is as likely to explain the process.
    named = (page for page in pages if "decision" in page[-24:].lower() and is_log_name(page))
    return sorted(
        page
        for page in named
        if not page.startswith(inside) and all(map(may_be_ours, page.split("/")[:-1]))
        if (package := package_of_log(page)) is not None
        if not package or any(re.fullmatch(_OF_A_PACKAGE, name) for name in _names(root / package))
        if _is_usable(root, page)
    )


def may_be_ours(name: str) -> bool:
    """Whether the search enters a folder of this name."""
    return name not in SKIPPED_FOLDERS and not re.fullmatch(_NOT_OURS, name)


def _is_usable(root: Path, folder: str) -> bool:
    """Neither protected, nor behind a link, nor part of what `adrl site` wrote."""
    try:
        guarded(root / folder, root)
    except BadInput:
        return False
    places = [root / place for place in (Path(folder), *Path(folder).parents[:-1])]
    return not any(place.is_symlink() or (place / SITE_MANIFEST).exists() for place in places)


def _pages_known_to_git(root: Path) -> list[str] | None:
    """Tracked or not, but neither ignored nor in a submodule or another worktree."""
    patterns = (f":(icase)*{suffix}" for suffix in RECORD_SUFFIXES)
    # A repository's own config could name a program to run as the file system monitor.
    listing = ("-c", "core.fsmonitor=false", "ls-files", "-zco", "--exclude-standard")
    try:
        return os.fsdecode(run_git(root, *listing, "--", *patterns)).split("\0")
    except AdrlError:
        return None


def _breadth_first(root: Path) -> Iterator[str]:
    """Each folder, the shallowest first. Other repositories count only as documentation."""
    waiting = deque([""])
    while waiting:
        folder = waiting.popleft()
        is_docs = _is_customary(folder) or DOCUMENTATION.fullmatch(folder)
        place = root / folder
        if is_docs or not folder or not (place.is_symlink() or os.path.lexists(place / ".git")):
            yield folder
            if not is_usual_name(os.path.basename(folder)):
                waiting += [f"{folder}/{name}".lstrip("/") for name in _subfolders(place)]


def _subfolders(folder: Path) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(each.name for each in entries if each.is_dir() and may_be_ours(each.name))
    return []


def _names(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _watch(root: Path, folder: str) -> tuple[str, int, list[str]]:
    stamp = _modified(root / folder)
    return folder, stamp if time.time_ns() - stamp > _SETTLE_NS else -1, _contents(root, folder)


def _contents(root: Path, folder: str) -> list[str]:
    """What bears on the search: the sub-folders, and whether there are no, few or many pages."""
    pages = islice(filter(is_candidate, _names(root / folder)), _SAMPLES)
    return _subfolders(root / folder) + ["/" for _ in pages]


def _modified(path: Path | str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
