"""Running a project's or an agent's command: only once trusted, and so that nothing outlives it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Final, NamedTuple

from lifecycle.core.errors import MAX_BYTES, Refusal
from lifecycle.project.files import digest, read_bytes, write_atomically
from lifecycle.project.workspace import Workspace

_MAX_LOG_BYTES: Final = 20 * MAX_BYTES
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
    output: bytes
    #: What went wrong, as a clause; empty if it exited with status 0.
    fault: str


class Launch(NamedTuple):
    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    timeout: float
    #: The two streams go to files, which cannot fill up and can be watched.
    output: Path
    errors: Path


class Unfinished(Exception):
    """The command did not run to its end. The message is a clause that says why."""


class NotStarted(Unfinished):
    """The message is the operating system's reason."""


class TimedOut(Unfinished):
    pass


def run(launch: Launch, given: bytes = b"") -> Finished:
    """For a command whose whole output is wanted."""
    try:
        status = execute(launch, given, MAX_BYTES)
    except NotStarted as cause:
        return Finished(b"", f"could not be started: {cause.__cause__}")
    except TimedOut as cause:
        return Finished(read_bytes(launch.output), str(cause))
    except Unfinished as cause:
        return Finished(b"", str(cause))
    last_line = tail(launch.errors, 4096).strip().splitlines()[-1:]
    fault = ": ".join([f"exited with status {status}", *last_line]) if status else ""
    return Finished(read_bytes(launch.output), fault)


def _located(command: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """npm installs agents on Windows as `.cmd` shims, which start only by their full names."""
    found = shutil.which(command[0], path=environment.get("PATH"))
    return [found if found and os.path.isabs(found) else command[0], *command[1:]]


def execute(launch: Launch, given: bytes = b"", most_output: int = _MAX_LOG_BYTES) -> int:
    """The exit status. Raises `Unfinished`."""
    with (
        tempfile.TemporaryFile() as stdin,
        open(launch.output, "wb") as stdout,
        open(launch.errors, "wb") as stderr,
    ):
        stdin.write(given)
        stdin.seek(0)
        environment = {**os.environ, **launch.environment}
        try:
            process = subprocess.Popen(
                _located(launch.command, environment),
                cwd=launch.folder,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise NotStarted(getattr(error, "strerror", error)) from error

        def is_too_long() -> bool:
            return _size(stdout) > most_output or _size(stderr) > _MAX_LOG_BYTES

        ends_at = time.monotonic() + launch.timeout
        with _contained(process):
            while process.poll() is None and not is_too_long() and time.monotonic() < ends_at:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            status = process.poll()
        if is_too_long():
            raise Unfinished("printed more than the limit allows")
    if status is None:
        raise TimedOut(f"timed out after {launch.timeout:g} s")
    return status


def tail(log: Path, most_bytes: int) -> str:
    with open(log, "rb") as file:
        file.seek(max(_size(file) - most_bytes, 0))
        return file.read().decode(errors="replace")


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
        try:
            with _watchdog(process.pid):
                yield
        finally:
            # Asked first, so that git can remove its lock files.
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(_GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def _watchdog(group: int) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(group)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
