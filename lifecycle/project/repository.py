"""Running git, and what can be read of a repository without running it."""

import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError

_UNDER_WAY: Final = (
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
)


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

    def position(self) -> str:
        """Changes with any commit, checkout, reset or stash, and when a merge or rebase starts."""
        head, log = self.head(), self.git_dir / "logs" / "HEAD"
        # The log grows even when HEAD ends up where it was, as after `reset --hard`.
        moves = log.stat().st_size if log.is_file() else 0
        under_way = [name for name in _UNDER_WAY if (self.git_dir / name).exists()]
        return " ".join([head, self._commit(head.removeprefix("ref: ")), str(moves), *under_way])

    def _commit(self, ref: str) -> str:
        if commit := _first_line(self.common_dir / ref):
            return commit
        packed = _text(self.common_dir / "packed-refs").partition(f" {ref}\n")
        # A reftable is binary, but its list of tables changes with every update.
        tables = " ".join(_text(self.git_dir / "reftable" / "tables.list").split())
        return packed[0].rpartition("\n")[2] if packed[1] else tables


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
    return _text(path).partition("\n")[0].strip()


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "surrogateescape")
    except OSError:
        return ""


def run_git(folder: Path, *arguments: str, stdin: bytes = b"", timeout: float = 600) -> bytes:
    import subprocess

    # Git sets GIT_DIR for the hooks of a linked worktree, and would then take `folder` for its top.
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=env,
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise AdrlError(
            "git_unavailable", f"Cannot run git: {error}.", "Check that git is installed."
        ) from None
    # Finding nothing is an exit status too.
    if done.returncode and (arguments[0], done.returncode) != ("grep", 1):
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        cause = lines[0] if lines else f"exit status {done.returncode}"
        raise AdrlError(
            "git_failed", f"git failed in {folder}: {cause}", "Check `git status` there."
        )
    return done.stdout


def git_grep(folder: Path, *arguments: str) -> str:
    """In text files under the folder, with a NUL after each path, whatever git's settings are."""
    plain = ("--no-color", "--no-line-number", "--no-column", "--no-full-name")
    return os.fsdecode(
        run_git(folder, "grep", "-Iz", "--no-recurse-submodules", *plain, *arguments)
    )


def files_naming(folder: Path, *texts: str) -> list[Path]:
    """The text files, untracked ones included, that hold any of the texts."""
    found = git_grep(folder, "-lF", "--untracked", *(f"-e{text}" for text in texts))
    return [folder / name for name in found.split("\0") if name]


def read_blobs(folder: Path, names: Sequence[str]) -> dict[str, bytes]:
    """By the name given, such as an id or `COMMIT:./PATH`. What git lacks is left out."""
    names = [name for name in names if "\n" not in name]
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    stream = io.BytesIO(run_git(folder, "cat-file", "--batch", stdin=asked) if names else b"")
    sizes = ((name, stream.readline().split()[-1]) for name in names)
    return {name: stream.read(int(size) + 1)[:-1] for name, size in sizes if size.isdigit()}


def tracked_files(top: Path) -> set[Path]:
    """The files that git tracks under this folder, those of its submodules included."""
    names = run_git(top, "ls-files", "-z", "--recurse-submodules").split(b"\0")
    return {top / os.fsdecode(name) for name in names if name}


def not_checked_out(place: Path) -> list[Path]:
    """The tracked files at or under this real path that a sparse checkout has left out.

    In any other clone this costs a few `stat`s, and git is not run.
    """
    git = find_repository(place)
    if git is None or not (git.git_dir / "info" / "sparse-checkout").exists():
        return []
    listing = run_git(git.top, "--literal-pathspecs", "ls-files", "-zt", "--", str(place))
    skipped = (row[2:] for row in os.fsdecode(listing).split("\0") if row.startswith("S "))
    return [git.top / name for name in skipped if not os.path.lexists(f"{git.top}/{name}")]


def not_checked_out_error(files: Iterable[Path]) -> AdrlError:
    """Names files that `not_checked_out` gave, and the command that brings them back."""
    import shlex

    first, *others = files
    git = find_repository(first)
    names = [file.relative_to(git.top if git else file.parent) for file in (first, *others)]
    places = dict.fromkeys(n.parent.as_posix() if n.parent.name else f"/{n}" for n in names)
    what = f"{names[0].as_posix()} " + (f"and {len(others):,} more are" if others else "is")
    return AdrlError(
        "not_checked_out",
        f"{what} tracked by git, but left out of this sparse checkout.",
        f"Run `git sparse-checkout add {shlex.join(list(places)[:10])}` at the repository's top.",
    )


def require_checked_out(path: Path) -> None:
    """Call this before taking a file for absent: git may hold one that a write would replace."""
    if not os.path.lexists(path) and (hidden := not_checked_out(Path(os.path.realpath(path)))):
        raise not_checked_out_error(hidden)
