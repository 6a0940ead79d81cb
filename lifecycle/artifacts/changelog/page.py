"""A changelog file: entries among hand-written text, which is carried along untouched."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.artifacts.changelog.entries import FORMAT_VERSION
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.formats.markdown_escapes import from_markdown
from lifecycle.formats.markups import scan
from lifecycle.project.files import decode, read_if_there
from lifecycle.project.guard import require_own_kind
from lifecycle.project.history import Commit
from lifecycle.project.record_names import MARKDOWN_SUFFIXES
from lifecycle.project.workspace import Workspace

_HEADING: Final = re.compile(
    r"## \\?\[(?:PR #(?P<pr>[0-9]{1,18})|(?P<sha>[0-9a-f]{7,64}))\\?\] ?(?P<title>.*)"
    r" \((?P<date>[0-9]{4}-(?:0[1-9]|1[0-2])-[0-9]{2})\)\s*"
)
_SHA_FIELD: Final = re.compile(r"^[-*+] +SHA: `?([0-9a-f]{7,64})\b", re.MULTILINE)
_COVERS: Final = re.compile(r"^ *<!-- adrl covers ([0-9a-f ]+) -->[ \t]*$", re.MULTILINE)
_START: Final = re.compile(
    r"<!-- adrl changelog v(?P<version>[0-9]{1,9})(?:, after (?P<after>[0-9a-f]+))?.*-->\s*"
)
_SECTION: Final = re.compile(r"##? |<!-- adrl changelog ")
_CONFLICT: Final = re.compile(r"^<{7} ", re.MULTILINE)

DEFAULT_PATH: Final = "docs/CHANGELOG.md"

_KIND: Final = re.compile(
    r"(?i)(?<![a-z])(?:change(?:s|.?log)|history|release(?:s|.?notes)|news|merges)(?![a-z])"
)
_DOCUMENT_SUFFIXES: Final = ("", ".md", ".markdown", ".mdx", ".txt")


class Written(NamedTuple):
    """An entry as it stands in a file."""

    text: str
    pr: int | None
    title: str
    date: str
    #: The beginnings of the ids of its commits, newest first.
    keys: list[str]

    @property
    def quarter(self) -> str:
        return f"{self.date[:4]}-Q{(int(self.date[5:7]) + 2) // 3}"


class Start(NamedTuple):
    """The line under which entries begin. It remembers where `--since` drew the line."""

    after: str = ""

    @property
    def text(self) -> str:
        bound = f", after {self.after}" if self.after else ""
        return f"<!-- adrl changelog v{FORMAT_VERSION}{bound} -->\n"


Part = Written | Start | str


class Page:
    def __init__(self, path: Path, data: bytes | None, title: str = "Changelog") -> None:
        self.path = path
        self._saved = decode(data or b"", path.name)
        if _CONFLICT.search(self._saved.text):
            raise AdrlError(
                "merge_conflict",
                f"{path} has an unresolved merge conflict.",
                "Keep either side's entries; the next update adds those that are missing.",
            )
        self._parts = list(_split(self._saved.text or f"# {title}\n", path))

    @property
    def entries(self) -> list[Written]:
        return [part for part in self._parts if isinstance(part, Written)]

    @property
    def start(self) -> Start | None:
        return next((part for part in self._parts if isinstance(part, Start)), None)

    @property
    def keys(self) -> set[str]:
        """Also those of entries that were reworded or deleted, but for their `covers` line."""
        loose = (_COVERS.findall(part) for part in self._parts if isinstance(part, str))
        keys = {key for found in loose for line in found for key in line.split()}
        return keys.union(*(entry.keys for entry in self.entries))

    def require_changelog(self, root: Path) -> None:
        """Refuses to add to a file that is neither adrl's, nor new, nor named or titled as one."""
        title, suffix = self._saved.text.lstrip().partition("\n")[0], self.path.suffix.lower()
        is_named = _KIND.search(self.path.stem) and suffix in _DOCUMENT_SUFFIXES
        is_titled = not title or (title.startswith("#") and _KIND.search(title))
        is_ours = self.start is not None or self.entries
        is_changelog = is_ours or is_named or (is_titled and suffix in MARKDOWN_SUFFIXES)
        require_own_kind(self.path, root, "changelog", bool(is_changelog))

    def begin(self, start: Start) -> None:
        """Above the entries that are there, or else below all the hand-written text."""
        if self.start is not None:
            self._parts[self._parts.index(self.start)] = start
        elif entries := self.entries:
            first = self._parts.index(entries[0])
            self._parts[first:first] = [start, "\n"]
        else:
            self._parts += [*([] if self._text().endswith("\n\n") else ["\n"]), start]

    def add(self, new: Sequence[Written], is_newer: Callable[[Written, Written], bool]) -> None:
        """Put each of `new`, given newest first, above the first entry that it is newer than."""
        if self.start is None:
            self.begin(Start())
        waiting = list(reversed(new))
        parts: list[Part] = []
        end = 0
        for part in self._parts:
            while isinstance(part, Written) and waiting and is_newer(waiting[-1], part):
                parts += [waiting.pop(), "\n"]
            parts.append(part)
            end = end if isinstance(part, str) else len(parts)
        parts[end:end] = [piece for entry in reversed(waiting) for piece in ("\n", entry)]
        self._parts = parts

    def remove(self, is_leaving: Callable[[Written], bool]) -> None:
        kept: list[Part] = []
        for part in self._parts:
            if not (isinstance(part, Written) and is_leaving(part)):
                kept.append(part)
            elif kept and kept[-1] == "\n":
                kept.pop()
        self._parts = kept

    def as_bytes(self) -> bytes:
        """In the encoding and line ends that the file had."""
        encoding = self._saved.encoding
        text = self._text().encode(encoding, "xmlcharrefreplace").decode(encoding)
        return self._saved.encode(text)

    def _text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self._parts)


def parse_entry(text: str) -> Written | None:
    heading = _HEADING.fullmatch(text.partition("\n")[0])
    if heading is None:
        return None
    covered = _COVERS.findall(text) or _SHA_FIELD.findall(text) or [heading["sha"] or ""]
    pr = int(heading["pr"]) if heading["pr"] else None
    keys = " ".join(covered).split()
    return Written(text, pr, from_markdown(heading["title"]), heading["date"], keys)


def _split(text: str, path: Path) -> Iterator[Part]:
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    code = scan(text.split("\n")).code if "```" in text or "~~~" in text else set()
    at = 0
    while at < len(lines):
        line, length = lines[at], 1
        if start := _START.fullmatch(line):
            yield _checked(start, path)
        elif _HEADING.fullmatch(line) and (extent := _extent(lines, at, at in code)):
            length = extent
            yield parse_entry("".join(lines[at : at + length])) or line
        else:
            yield line
        at += length


def _extent(lines: list[str], heading: int, is_fenced: bool) -> int:
    """An entry runs to its `covers` line. One that adrl did not write ends with its list."""
    listed, is_in_list = 1, True
    for at in range(heading + 1, len(lines)):
        line = lines[at]
        if _COVERS.match(line):
            return at + 1 - heading
        if _SECTION.match(line):
            break
        if line.strip() and (is_in_list := is_in_list and line.startswith(("- ", "* ", "  "))):
            listed = at + 1 - heading
    return 0 if is_fenced else listed


def _checked(start: re.Match[str], path: Path) -> Start:
    if int(start["version"]) > FORMAT_VERSION:
        raise BadInput(
            "newer_format",
            f"{path} has format version {start['version']}; this adrl reads {FORMAT_VERSION}.",
            "Upgrade adr-lifecycle.",
        )
    return Start(start["after"] or "")


class ChangelogFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        settings = workspace.config.section("changelog")
        self.path = workspace.path(settings.text("path", DEFAULT_PATH))
        if self.path.is_dir():
            raise settings.invalid("path", f"a file, but {self.path.name} is a folder")
        self.name = self.path.relative_to(workspace.root).as_posix()
        stem, suffix = re.escape(self.path.stem), re.escape(self.path.suffix)
        self._names = re.compile(rf"{stem}(?:-[0-9]{{4}}-Q[1-4])?{suffix}")

    def holds(self, file: Path) -> bool:
        return bool(self._names.fullmatch(file.name)) and file.parent == self.path.parent

    def archive_for(self, quarter: str) -> Path:
        return self.path.with_stem(f"{self.path.stem}-{quarter}")

    def paths(self) -> list[Path]:
        """The changelog, whether or not it exists, then its archives from the newest."""
        archives = (f for f in self.path.parent.glob("*-Q[1-4]*") if self.holds(f))
        files = dict.fromkeys([self.path, *sorted(archives, reverse=True)])
        for file in files:
            self._workspace.path(str(file))  # An archive may be a link to anywhere.
        return list(files)

    def pages(self, read: Callable[[Path], bytes | None] = read_if_there) -> list[Page]:
        return [Page(file, read(file)) for file in self.paths()]


class Positions:
    """How far back on the main branch each commit is, looked up by any beginning of its id."""

    def __init__(self, mainline: Sequence[Commit]) -> None:
        self._mainline = mainline
        self._by_length: dict[int, dict[str, int]] = {}

    def of(self, key: str) -> int | None:
        if len(key) not in self._by_length:
            shas = (commit.sha[: len(key)] for commit in self._mainline)
            self._by_length[len(key)] = {sha: at for at, sha in enumerate(shas)}
        return self._by_length[len(key)].get(key)

    def of_entry(self, entry: Written) -> int | None:
        return self.of(entry.keys[0]) if entry.keys else None

    def is_newer(self, one: Written, other: Written) -> bool:
        here, there = self.of_entry(one), self.of_entry(other)
        return one.date >= other.date if here is None or there is None else here < there
