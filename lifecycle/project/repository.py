"""Where a repository keeps things, read from its files without running git."""

from pathlib import Path
from typing import NamedTuple


class Repository(NamedTuple):
    #: The top of this work tree.
    top: Path
    git_dir: Path
    #: Shared by all linked worktrees.
    common_dir: Path

    @property
    def main_top(self) -> Path:
        """The main work tree. A bare repository has none, so each worktree stands alone."""
        is_linked = self.git_dir != self.common_dir and self.common_dir.name == ".git"
        return self.common_dir.parent if is_linked else self.top

    def worktrees(self) -> list[Path]:
        pointers = self.common_dir.glob("worktrees/*/gitdir")
        linked = [(file.parent / _first_line(file)).resolve().parent for file in pointers]
        return list(dict.fromkeys([self.top, self.main_top, *linked]))

    def head(self) -> str:
        """The branch that is checked out, or the commit when detached."""
        return _first_line(self.git_dir / "HEAD")


def find_repository(start: Path) -> Repository | None:
    for top in (start, *start.parents):
        git_dir = top / ".git"
        if git_dir.is_file():
            git_dir = (top / _first_line(git_dir).removeprefix("gitdir:").strip()).resolve()
        if (git_dir / "HEAD").is_file():
            return Repository(
                top, git_dir, (git_dir / _first_line(git_dir / "commondir")).resolve()
            )
    return None


def _first_line(path: Path) -> str:
    try:
        return path.read_text("utf-8", "surrogateescape").partition("\n")[0].strip()
    except OSError:
        return ""
