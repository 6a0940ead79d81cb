"""Running an agent's command so that nothing it starts outlives its turn, or the loop."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Final, NamedTuple

from lifecycle.core.limits import MAX_BYTES
from lifecycle.project.files import read_bytes

_MAX_LOG_BYTES: Final = 20 * MAX_BYTES
_POLL_SECONDS: Final = 0.05
_GRACE_SECONDS: Final = 2
# A loop that is killed runs no code of its own, but its end of this process's input closes.
_WATCHDOG: Final = "import os, sys; sys.stdin.read(); os.killpg(int(sys.argv[1]), 9)"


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


def run(launch: Launch, given: bytes = b"") -> Finished:
    with (
        tempfile.TemporaryFile() as stdin,
        open(launch.output, "wb") as stdout,
        open(launch.errors, "wb") as stderr,
    ):
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                launch.command,
                cwd=launch.folder,
                env={**os.environ, **launch.environment},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Finished(b"", f"could not be started: {error}")
        with _contained(process):
            fault = _wait(process, launch.timeout, stdout, stderr)
        if _size(stdout) > MAX_BYTES or _size(stderr) > _MAX_LOG_BYTES:
            return Finished(b"", "printed more than the limit allows")
    if not fault and process.returncode:
        fault = f"exited with status {process.returncode}{_last_words(launch.errors)}"
    return Finished(read_bytes(launch.output), fault)


def _wait(
    process: subprocess.Popen[bytes], timeout: float, stdout: IO[bytes], stderr: IO[bytes]
) -> str:
    ends_at = time.monotonic() + timeout
    while _size(stdout) <= MAX_BYTES and _size(stderr) <= _MAX_LOG_BYTES:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
            break
        if time.monotonic() > ends_at:
            return f"timed out after {timeout:g} s"
    return ""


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


def _last_words(log: Path) -> str:
    with open(log, "rb") as file:
        file.seek(max(_size(file) - 4096, 0))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return f": {lines[-1]}" if lines else ""
