"""The project's files, with or without git, and which of them are not worth reading."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Final, Literal, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import decode_code
from lifecycle.project.record_names import RECORD_SUFFIXES
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace

#: Why a file is passed over. Empty if it is not.
Skip = Literal["", "binary", "generated", "vendored", "huge", "unreadable", "missing"]

#: Larger files are data, not code that someone edits.
MAX_SOURCE_BYTES: Final = 1024 * 1024

_VENDORED_FOLDERS: Final = """
    node_modules bower_components jspm_packages vendor vendored _vendor third_party third-party
    thirdparty 3rdparty site-packages pods carthage .yarn .venv venv .terraform .bundle godeps
"""
_GENERATED_FOLDERS: Final = """
    __pycache__ __generated__ generated __snapshots__ dist .next .nuxt .tox .gradle .dart_tool
    .mypy_cache .pytest_cache .ruff_cache .git .hg .svn .adrl-local
"""
_LOCK_FILES: Final = """
    package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json go.sum go.work.sum
    package.resolved .terraform.lock.hcl gradle.lockfile gradlew gradlew.bat mvnw mvnw.cmd
"""
_BINARY_SUFFIXES: Final = """
    png jpg jpeg gif webp avif bmp ico icns tif tiff psd svg pdf doc docx xls xlsx ppt pptx odt
    zip gz tgz bz2 xz zst 7z rar tar jar war aar apk whl nupkg deb rpm dmg iso exe dll so dylib a o
    obj lib class pyc wasm bin pdb woff woff2 ttf otf eot mp3 mp4 mov avi wav ogg webm flac db
    sqlite sqlite3 parquet pkl npy npz onnx pt h5 p12 pfx jks keystore der snk
"""
_VENDORED: Final = frozenset(_VENDORED_FOLDERS.split())
_GENERATED: Final = frozenset(_GENERATED_FOLDERS.split())
_LOCKS: Final = frozenset(_LOCK_FILES.split())
_BINARY: Final = frozenset(_BINARY_SUFFIXES.split())
_GENERATED_ENDINGS: Final = (
    *(".lock", ".min.js", ".min.css", ".bundle.js", ".map", ".snap", ".pb.go", ".pb.gw.go"),
    *(".pb.cc", ".pb.h", "_pb2.py", "_pb2.pyi", "_pb2_grpc.py", "_pb.js", "_pb.d.ts", "_pb.rb"),
    *(".g.dart", ".freezed.dart", ".g.cs", ".designer.cs", "_generated.go", ".gen.go", ".gen.ts"),
)
# Without git there is no ignore list, so the usual build folders are left out by name.
_BUILD_FOLDERS: Final = frozenset({"build", "target", "obj", "out", "coverage", "_build"})
_GENERATED_MARK: Final = (
    r"(?im)^\W*(?:@generated\b|<auto-?generated|(?:code )?generated (?:by|from|with) .*do not edit"
    r"|(?:this (?:file|code|class) (?:is|was|has been) )(?:auto(?:matically)?[- ]?)?generated\b"
    r"|auto(?:matically)?[- ]?generated (?:by|file|code|from)\b)"
)
_PROSE_NAMES: Final = frozenset(
    {"readme", "license", "licence", "copying", "notice", "authors", "changelog", "changes"}
)
_HEADER_CHARS: Final = 1000
_MINIFIED_LINE_CHARS: Final = 1000
_TEST: Final = (
    r"(?:^|/)(?i:tests?|specs?|__tests__|__mocks__|testdata|fixtures|e2e|[\w.]+[._-]tests?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|[^/]*(?:[._-](?:tests?|spec)|[a-z\d](?:Tests?|Spec))\.\w+)$"
)

_SUFFIXES: Final = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs vue svelte astro",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "java": "java",
    "kotlin": "kt kts",
    "scala": "scala sc",
    "csharp": "cs",
    "rust": "rs",
    "ruby": "rb rake ru",
    "php": "php phtml",
    "c": "c",
    "cpp": "h cc cpp cxx c++ hh hpp hxx ipp inl cu cuh",
    "haskell": "hs",
    "swift": "swift",
    "dart": "dart",
    "elixir": "ex exs",
    "lua": "lua",
    "hcl": "tf hcl tofu",
    "bash": "sh bash",
    "yaml": "yml yaml",
    "json": "json",
    "html": "html htm",
    "css": "css",
    "nix": "nix",
    "solidity": "sol",
}
LANGUAGES: Final = tuple(_SUFFIXES)
_BY_SUFFIX: Final = {suffix: name for name, each in _SUFFIXES.items() for suffix in each.split()}
_OTHER_NAMES: Final = {"c#": "csharp", "golang": "go", "terraform": "hcl", "shell": "bash"}
#: The registry that each language's imports come from, as in `Dependency.ecosystem`.
ECOSYSTEMS: Final = {
    "python": "pypi",
    **dict.fromkeys(("javascript", "typescript", "tsx"), "npm"),
    **dict.fromkeys(("java", "kotlin", "scala"), "maven"),
    **dict.fromkeys(("c", "cpp"), "native"),
    "go": "go",
    "csharp": "nuget",
    "rust": "cargo",
    "ruby": "gem",
    "php": "composer",
    "haskell": "hackage",
    "swift": "swift",
    "dart": "pub",
    "elixir": "hex",
}


class Source(NamedTuple):
    #: With `\n` line ends. Empty if the file was passed over.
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
    from lifecycle.project.files import SITE_MANIFEST

    paths = list_files(workspace) if paths is None else paths
    sites = tuple(p.removesuffix(SITE_MANIFEST) for p in paths if p.endswith(f"/{SITE_MANIFEST}"))
    return _linguist_marked(workspace, paths).union(p for p in paths if p.startswith(sites))


def _linguist_marked(workspace: Workspace, paths: Sequence[str]) -> set[str]:
    settings = (path for path in paths if path.endswith(".gitattributes"))
    if workspace.git and any("linguist-" in read_source(workspace.root, s).text for s in settings):
        asking = ("check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored")
        with suppress(AdrlError):
            answer = run_git(workspace.root, *asking, stdin=os.fsencode("\0".join(paths)))
            cells = os.fsdecode(answer).split("\0")
            return {
                p
                for p, value in zip(cells[::3], cells[2::3], strict=False)
                if value in ("set", "true")
            }
    return set()


def skipped_by_name(path: str) -> Skip:
    *folders, name = path.lower().split("/")
    if not _VENDORED.isdisjoint(folders):
        return "vendored"
    if not _GENERATED.isdisjoint(folders) or name in _LOCKS or name.endswith(_GENERATED_ENDINGS):
        return "generated"
    return "binary" if "." in name and name.rpartition(".")[2] in _BINARY else ""


def is_test(path: str) -> bool:
    return bool(re.search(_TEST, path))


def is_prose(path: str) -> bool:
    """Documentation, which shares words with every record and is governed by few."""
    name = path.rpartition("/")[2].lower()
    return name.endswith(RECORD_SUFFIXES) or name.removesuffix(".txt") in _PROSE_NAMES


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
    """Never raises, and follows no symbolic link out of the project.

    For many files, pass the same `inside` each time: it remembers which folders were checked.
    """
    if skipped := skipped_by_name(path):
        return Source("", skipped)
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
            return source_of(opened.read(status.st_size + 1))
    except (FileNotFoundError, NotADirectoryError):
        return Source("", "missing")
    except (OSError, ValueError):
        return Source("", "unreadable")


def source_of(data: bytes) -> Source:
    """The text of a file or a git blob, judged by its content alone."""
    if len(data) > MAX_SOURCE_BYTES:
        return Source("", "huge")
    if "\0" in (text := decode_code(data)):
        return Source("", "binary")
    is_minified = len(text) > 5 * _MINIFIED_LINE_CHARS and (
        len(text) > _MINIFIED_LINE_CHARS * (text.count("\n") + 1)
    )
    header = text[:_HEADER_CHARS]
    if is_minified or ("generated" in header.lower() and re.search(_GENERATED_MARK, header)):
        return Source("", "generated")
    return Source(text)


def _known_to_git(root: Path, submodules: bool) -> set[str]:
    tracked = _listed(root, "--recurse-submodules" if submodules else "--cached")
    others = _listed(root, "--others", "--exclude-standard")
    # A name that ends in a slash is another repository or work tree.
    return {name for name in tracked | others if name[-1] != "/"} - _listed(root, "--deleted")


def _listed(root: Path, *options: str) -> set[str]:
    return set(os.fsdecode(run_git(root, "ls-files", "-z", *options)).split("\0")) - {""}


def _walked(root: Path) -> Iterator[str]:
    left_out = _VENDORED | _GENERATED | _BUILD_FOLDERS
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
    return name if name in _SUFFIXES else _OTHER_NAMES.get(name) or _BY_SUFFIX.get(name)


def globs_of(language: str) -> list[str]:
    return [f"*.{suffix}" for suffix in _SUFFIXES[language].split()]
