"""Running a project's or an agent's command: only once trusted, and so that nothing outlives it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Final, NamedTuple

from lifecycle.core.errors import MAX_BYTES, Refusal
from lifecycle.project.files import digest, write_atomically
from lifecycle.project.workspace import Workspace

_KEPT_ERROR_BYTES: Final = 2**18
_POLL_SECONDS: Final = 0.05
_GRACE_SECONDS: Final = 2
# When adrl is killed it runs no code of its own, but its end of this process's input closes.
_WATCHDOG: Final = "import os, sys; sys.stdin.read(); os.killpg(int(sys.argv[1]), 9)"


#: Is shown a question about commands that are new to this clone, and says whether they may run.
Approve = Callable[[str], bool]


def require_trust(
    workspace: Workspace, commands: Mapping[str, str], approve: Approve | None
) -> None:
    """Refuse unless the user trusts each command, by its name, as it now reads.

    The answer is kept only in `state_dir`, since the work tree's content comes with a clone.
    """
    clone = str(workspace.git.common_dir if workspace.git else workspace.root)
    inside = os.path.relpath(workspace.root, workspace.git.top) if workspace.git else "."
    marks = {
        name: workspace.state_dir / "trusted" / digest(json.dumps([clone, inside, name, text]), 16)
        for name, text in commands.items()
    }
    new = [f"{name}: {commands[name]}" for name, mark in marks.items() if not mark.is_file()]
    if not new:
        return
    listed = "".join(f"  {line}\n" for line in new)
    if not (approve and approve(f"This runs the repository's code with your rights:\n{listed}")):
        raise Refusal(
            "not_trusted",
            f"Nobody has trusted this clone to run {'; '.join(new)}.",
            "If you trust the repository, run this again on a terminal or with --trust.",
        )
    # A sandbox cannot remember the answer, which then holds for this run.
    with suppress(OSError):
        for mark in marks.values():
            write_atomically(mark, b"")


class Finished(NamedTuple):
    #: None if it did not run to its end.
    status: int | None
    output: bytes
    #: The end of its standard error.
    errors: str
    #: What went wrong, as a clause; empty if it exited with status 0.
    fault: str


def run(
    command: Sequence[str],
    folder: Path,
    timeout: float,
    environment: Mapping[str, str] | None = None,
    given: bytes = b"",
) -> Finished:
    """`environment` is added to ours, and `given` is the command's standard input."""
    environment = {**os.environ, **(environment or {})}
    # npm installs agents on Windows as `.cmd` shims, which start only by their full names.
    found = shutil.which(command[0], path=environment.get("PATH"))
    # Files, unlike pipes, cannot fill up or be held open by a child.
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                [found if found and os.path.isabs(found) else command[0], *command[1:]],
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Finished(None, b"", "", f"could not be started: {error}")

        def is_too_long() -> bool:
            return _size(stdout) > MAX_BYTES or _size(stderr) > 20 * MAX_BYTES

        ends_at = time.monotonic() + timeout
        with _contained(process):
            while process.poll() is None and not is_too_long() and time.monotonic() < ends_at:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            status = process.poll()
        if is_too_long():
            return Finished(None, b"", "", "printed more than the limit allows")
        stdout.seek(0)
        stderr.seek(max(_size(stderr) - _KEPT_ERROR_BYTES, 0))
        output, errors = stdout.read(), stderr.read().decode(errors="replace")
    if status is None:
        return Finished(None, output, errors, f"timed out after {timeout:g} s")
    fault = ": ".join([f"exited with status {status}", *errors.strip().splitlines()[-1:]])
    return Finished(status, output, errors, fault if status else "")


if sys.platform == "win32":  # pragma: no cover

    @contextmanager
    def _contained(process: subprocess.Popen[bytes]) -> Iterator[None]:
        try:
            yield
        finally:
            if process.poll() is None:
                tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
                subprocess.run(tree, capture_output=True)
            process.wait()

else:

    @contextmanager
    def _contained(process: subprocess.Popen[bytes]) -> Iterator[None]:
        watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            yield
        finally:
            # Asked first, so that git can remove its lock files.
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(_GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            watchdog.kill()
            watchdog.communicate()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
