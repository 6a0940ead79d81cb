"""Running git."""

from pathlib import Path

from lifecycle.core.errors import AdrlError
from lifecycle.project.time_limit import OutOfTime, time_limit

#: Under a time limit, git still gets this long.
_LEAST_SECONDS = 0.25


def run_git(folder: Path, *arguments: str, stdin: bytes = b"", timeout: float = 120) -> bytes:
    import subprocess

    seconds = min(timeout, max(time_limit().left(), _LEAST_SECONDS))
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, input=stdin, capture_output=True, timeout=seconds
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        if seconds < timeout and isinstance(error, subprocess.TimeoutExpired):
            raise OutOfTime from None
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
