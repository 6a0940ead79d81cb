"""Where a repository keeps things, read from its files; and running git for the rest."""

from pathlib import Path
from typing import NamedTuple

from lifecycle.core.errors import AdrlError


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


def run_git(folder: Path, *arguments: str, stdin: bytes = b"", timeout: float = 120) -> bytes:
    import subprocess

    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, input=stdin, capture_output=True, timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise AdrlError(
            "git_unavailable", f"Cannot run git: {error}.", "Check that git is installed."
        ) from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        cause = lines[0] if lines else f"exit status {done.returncode}"
        raise AdrlError(
            "git_failed", f"git failed in {folder}: {cause}", "Check `git status` there."
        )
    return done.stdout
