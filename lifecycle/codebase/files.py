"""The project's files, with or without git, and which of them are not worth reading."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from posixpath import basename, dirname, join
from typing import Final, Literal, NamedTuple

from detectors.words import word_lists, word_table
from lifecycle.core.errors import AdrlError
from lifecycle.project.files import SITE_MANIFEST, decode_code
from lifecycle.project.record_names import RECORD_SUFFIXES
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace

#: Why a file is skipped. Empty if it is not.
Skip = Literal[
    "", "binary", "generated", "vendored", "huge", "unreadable", "missing", "not checked out"
]

#: Larger files are data, not code that someone edits.
MAX_SOURCE_BYTES: Final = 1024 * 1024

_NAMES: Final = word_lists(Path(__file__).with_suffix(".txt"))
_TOOL_FOLDERS: Final = frozenset(_NAMES["tool folders"])
_VENDOR_FOLDERS: Final = frozenset(_NAMES["vendor folders"])
_GENERATED_FOLDERS: Final = frozenset(_NAMES["generated folders"])
_GENERATED_ENDINGS: Final = tuple(_NAMES["generated endings"])
_LOCK_FILES: Final = frozenset(_NAMES["lock files"])
_BINARY_SUFFIXES: Final = frozenset(_NAMES["binary suffixes"])
#: What a package manager leaves in its folder, and what a copied package brings along.
_MANAGER_FILES: Final = (
    r"modules\.txt|vendor\.(?:txt|json)|autoload\.php|Manifest\.lock|pyvenv\.cfg|Godeps\.json"
    r"|Checkouts"
)
_PACKAGE_FILES: Final = r"(?i)(?:licen[cs]e|copying)\b.*|\.cargo-checksum\.json|README\.chromium"
_GENERATED_MARK: Final = (
    r"(?im)^\W*(?:@generated\b|<auto-?generated|(?:code )?generated (?:by|from|with) .*do not edit"
    r"|(?:this (?:file|code|class) (?:is|was|has been) )(?:auto(?:matically)?[- ]?)?generated\b"
    r"|auto(?:matically)?[- ]?generated (?:by|file|code|from)\b)"
)
_HEADER_CHARS: Final = 1000
_MINIFIED_LINE_CHARS: Final = 1000
_TEST: Final = (
    r"(?:^|/)(?i:tests?|specs?|__tests__|__mocks__|testdata|fixtures|e2e|[\w.]+[._-]tests?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|[^/]*(?:[._-](?:tests?|spec)|[a-z\d](?:Tests?|Spec))\.\w+)$"
)
_README_TITLE: Final = r"(?m)^[#=] +(.+)|<h1[^>]*>\s*([^<]+)|^(\w.*)\n[=#]{3}"

LANGUAGES: Final = tuple(word_table(_NAMES["languages"]))


def _by_value(heading: str) -> dict[str, str]:
    return {value: key for key, values in word_table(_NAMES[heading]).items() for value in values}


_BY_SUFFIX: Final = _by_value("languages")
_BY_OTHER_NAME: Final = _by_value("language names") | _BY_SUFFIX
#: The registry that each language's imports come from, as in `Dependency.ecosystem`.
ECOSYSTEMS: Final = _by_value("ecosystems")


class Source(NamedTuple):
    #: With `\n` line ends. Empty if the file was skipped.
    text: str
    skipped: Skip = ""


def list_files(workspace: Workspace, *, submodules: bool = False) -> list[str]:
    """Every file that git tracks or would track, relative to the project's root, sorted."""
    if workspace.git:
        with suppress(AdrlError):
            return sorted(_known_to_git(workspace.root, submodules))
    return sorted(_walked(workspace.root))


def source_files(workspace: Workspace) -> list[str]:
    """`list_files`, less what its name or .gitattributes shows to be no one's to edit."""
    paths = list_files(workspace)
    marked = marked_in_attributes(workspace, paths)
    return [path for path in paths if path not in marked and not skipped_by_name(path)]


def marked_in_attributes(workspace: Workspace, paths: Sequence[str] | None = None) -> set[str]:
    """What .gitattributes calls generated or vendored, and the sites that adrl built."""
    paths = list_files(workspace) if paths is None else paths
    sites = tuple(p.removesuffix(SITE_MANIFEST) for p in paths if p.endswith(f"/{SITE_MANIFEST}"))
    marked = {path for path, kind in declared_foreign(workspace, paths).items() if kind}
    return marked.union(path for path in paths if path.startswith(sites))


def declared_foreign(workspace: Workspace, paths: Sequence[str]) -> dict[str, Skip]:
    """What .gitattributes calls generated or vendored; empty where it says that a file is not."""
    folders = {above for name in set(map(dirname, paths)) for above in folders_above(f"{name}/")}
    settings = (read_text(workspace.root, join(f, ".gitattributes")).text for f in folders)
    found: dict[str, Skip] = {}
    if workspace.git and any("linguist-" in text for text in settings):
        asking = ("check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored")
        answer = run_git(workspace.root, *asking, stdin=os.fsencode("\0".join(paths)))
        cells = os.fsdecode(answer).split("\0")
        for path, name, value in zip(cells[::3], cells[1::3], cells[2::3], strict=False):
            if value in ("set", "true"):
                found[path] = "vendored" if name.endswith("vendored") else "generated"
            elif value != "unspecified":
                found.setdefault(path, "")
    return found


def evidently_foreign(root: Path, path: str, source: Source) -> Skip:
    """Whether nobody here wrote the file. That takes a name which suggests it, and evidence."""
    *folders, name = path.lower().split("/")
    if not _TOOL_FOLDERS.isdisjoint(folders):
        return "vendored"
    if name in _LOCK_FILES or name.endswith((".lock", ".map", ".snap", ".min.js", ".min.css")):
        return "generated"
    if not skipped_by_name(path):
        return ""
    evidence = _MANAGER_FILES
    for folder in reversed(folders_above(path)):
        is_inside = evidence == _PACKAGE_FILES
        if is_inside or basename(folder).lower() in _VENDOR_FOLDERS:
            if any(re.fullmatch(evidence, each) for each in _names_in(root / folder)):
                return "vendored"
            evidence = _PACKAGE_FILES
        is_bundle = basename(folder) == "dist" and name.endswith((".js", ".cjs", ".mjs", ".d.ts"))
        if is_bundle and "package.json" in _names_in(root / dirname(folder)):
            return "generated"
    return "generated" if _unless_generated(source).skipped == "generated" else ""


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def folders_above(path: str) -> list[str]:
    """From the nearest to the root, which is the empty string."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]


def skipped_by_name(path: str) -> Skip:
    """A quick guess, for what only suggests. A written rule asks `evidently_foreign`."""
    *folders, name = path.lower().split("/")
    if not _VENDOR_FOLDERS.isdisjoint(folders) or not _TOOL_FOLDERS.isdisjoint(folders):
        return "vendored"
    is_generated = name in _LOCK_FILES or name.endswith(_GENERATED_ENDINGS)
    if is_generated or not _GENERATED_FOLDERS.isdisjoint(folders):
        return "generated"
    return "binary" if "." in name and name.rpartition(".")[2] in _BINARY_SUFFIXES else ""


def is_test(path: str) -> bool:
    return bool(re.search(_TEST, path))


def is_prose(path: str) -> bool:
    """Documentation, which shares words with every record and is governed by few."""
    name = path.rpartition("/")[2].lower()
    return name.endswith(RECORD_SUFFIXES) or name.removesuffix(".txt") in _NAMES["prose"]


def project_name(root: Path) -> str:
    """As its README's title gives it. Records and code both repeat it, which links nothing."""
    texts = (read_source(root, name).text for name in ("README.md", "README.rst", "README.adoc"))
    found = re.search(_README_TITLE, next(filter(None, texts), "")[:2000])
    name = re.split(r":|\s[-–—|(<\[]|\s!\[", next(filter(None, found.groups())))[0] if found else ""
    # A longer title describes the project, in words that a record may well be about.
    return name.strip() if len(name.split()) < 3 else ""


def stamp_of(file: str) -> str:
    """Changes when the file does. Empty if there is none."""
    try:
        status = os.lstat(file)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"


def has_more_than(workspace: Workspace, count: int) -> bool:
    """Roughly whether the project has more files than this, without listing them."""
    if not workspace.git:
        return next(islice(_walked(workspace.root), count, None), None) is not None
    with suppress(OSError), open(workspace.git.git_dir / "index", "rb") as index:
        # Git's index starts with a signature, a version and the number of entries.
        return int.from_bytes(index.read(12)[8:]) > count
    return False


def read_source(root: Path, path: str, inside: set[str] | None = None) -> Source:
    """`read_text`, but for a file that its name or its text suggests that nobody here wrote."""
    skipped = skipped_by_name(path)
    return Source("", skipped) if skipped else _unless_generated(read_text(root, path, inside))


def source_of(data: bytes) -> Source:
    """As `read_source`, for a git blob."""
    return _unless_generated(text_of(data))


def read_text(root: Path, path: str, inside: set[str] | None = None) -> Source:
    """Never raises, and follows no symbolic link out of the project.

    For many files, pass the same `inside` each time: it remembers which folders were checked.
    """
    file, inside = os.path.join(root, path), set() if inside is None else inside
    try:
        status = os.lstat(file)
        folder = os.path.dirname(file)
        if folder not in inside and Path(os.path.realpath(folder)).is_relative_to(root):
            inside.add(folder)
        if not stat.S_ISREG(status.st_mode) or folder not in inside:
            return Source("", "unreadable")
        if status.st_size > MAX_SOURCE_BYTES:
            return Source("", "huge")
        with open(file, "rb", buffering=0) as opened:
            return text_of(opened.read(status.st_size + 1))
    except (FileNotFoundError, NotADirectoryError):
        return Source("", "missing")
    except (OSError, ValueError):
        return Source("", "unreadable")


def text_of(data: bytes) -> Source:
    if len(data) > MAX_SOURCE_BYTES:
        return Source("", "huge")
    return Source("", "binary") if "\0" in (text := decode_code(data)) else Source(text)


def _unless_generated(source: Source) -> Source:
    text, header = source.text, source.text[:_HEADER_CHARS]
    is_minified = len(text) > _MINIFIED_LINE_CHARS * max(5, text.count("\n") + 1)
    is_marked = "generated" in header.lower() and re.search(_GENERATED_MARK, header)
    return Source("", "generated") if is_minified or is_marked else source


def _known_to_git(root: Path, submodules: bool) -> set[str]:
    tracked = _listed(root, "--recurse-submodules" if submodules else "--cached")
    others = _listed(root, "--others", "--exclude-standard")
    # A name that ends in a slash is another repository or work tree.
    return {name for name in tracked | others if name[-1] != "/"} - _listed(root, "--deleted")


def _listed(root: Path, *options: str) -> set[str]:
    return set(os.fsdecode(run_git(root, "ls-files", "-z", *options)).split("\0")) - {""}


def _walked(root: Path) -> Iterator[str]:
    left_out = _TOOL_FOLDERS.union(_NAMES["build folders"])
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name.lower() not in left_out]
        prefix = Path(parent).relative_to(root).as_posix()
        yield from (name if prefix == "." else f"{prefix}/{name}" for name in files)


def language_of(path: str) -> str | None:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if dot else None


def language_named(name: str) -> str | None:
    """From a name or a suffix as people write it: `Python`, `ts`, `C#`."""
    name = name.strip().lower()
    return name if name in LANGUAGES else _BY_OTHER_NAME.get(name)
