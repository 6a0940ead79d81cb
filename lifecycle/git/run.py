"""Running git."""

from pathlib import Path

from lifecycle.core.errors import AdrlError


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
