"""Where the changelog and its archives are, and what they already cover."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final

from lifecycle.artifacts.changelog.page import Page, Written
from lifecycle.git.history import Commit
from lifecycle.project.files import read_bytes
from lifecycle.project.workspace import Workspace

DEFAULT_PATH: Final = "docs/CHANGELOG.md"

Reader = Callable[[Path], bytes | None]


def _read_if_there(path: Path) -> bytes | None:
    return read_bytes(path) if path.is_file() else None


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

    def pages(self, read: Reader = _read_if_there) -> list[Page]:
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
