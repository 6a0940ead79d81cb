"""Makes `git worktree add -b BRANCH PATH` safe to run again after the worktree was removed."""

import os
from contextlib import suppress
from pathlib import Path

from lifecycle.core.errors import AdrlError
from lifecycle.git.run import run_git


def repeatable(setup: list[str], root: Path) -> list[str]:
    """The command that brings the worktree back with its commits. Any other is left as it is."""
    if setup[:3] != ["git", "worktree", "add"] or "-b" not in setup[:-2]:
        return setup
    flag = setup.index("-b")
    branch, rest = setup[flag + 1], setup[3:flag] + setup[flag + 2 :]
    path = next((word for word in rest if not word.startswith("-")), None)
    if path is None or os.path.lexists(root / path):
        return setup
    # A folder that was deleted without git is still registered.
    with suppress(AdrlError):
        run_git(root, "worktree", "remove", path)
    with suppress(AdrlError):
        run_git(root, "rev-parse", "--verify", f"refs/heads/{branch}")
        return ["git", "worktree", "add", path, branch]
    return setup
