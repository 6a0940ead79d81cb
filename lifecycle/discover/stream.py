"""Reads commits and blobs from git as a stream."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Final, NamedTuple, Self

from lifecycle.core.errors import AdrlError

# A partial clone would fetch each missing object. Older gits know only the second setting.
_OFFLINE: Final = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


_FORMAT: Final = ("--format=%H%x00%as%x00%aN%x00%B", "--encoding=UTF-8", "--no-notes", "-z")


_CHUNK_BYTES: Final = 1 << 16


class Touched(NamedTuple):
    path: str
    #: The blobs before and after. Empty where there is no regular file.
    old: str
    new: str


class LoggedCommit(NamedTuple):
    sha: str
    #: The author's day, as YYYY-MM-DD.
    date: str
    author: str
    message: str
    #: What differs from the first parent, under the folder and relative to it.
    files: list[Touched]


class HistoryStream:
    """Use it in a `with`, which stops the process that serves blobs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running = ExitStack()
        self._blobs: subprocess.Popen[bytes] | None = None
        settings = self.lines("config", "--list")
        filters = [s.partition("=")[2] for s in settings if ".partialclonefilter=" in s]
        is_partial = filters or any(
            ".promisor=true" in s or ".partialclone=" in s for s in settings
        )
        #: The objects that a partial clone left out.
        self.missing: set[str] = set()
        if is_partial and self.lines("rev-list", "-1", "--ignore-missing", "HEAD", "--"):
            listed = self.lines("rev-list", "--objects", "--missing=print", "--quiet", "HEAD", "--")
            self.missing = {line[1:] for line in listed if line.startswith("?")}
        self.lacks_trees = bool(self.missing) and any("tree" in each for each in filters)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    def lines(self, *arguments: str) -> list[str]:
        with self._output(arguments, ()) as output:
            return output.read().decode(errors="replace").splitlines()

    def parents(self) -> dict[str, list[str]]:
        """Each commit that HEAD holds, HEAD first. Empty before the first commit."""
        listed = self.lines(
            "rev-list", "--parents", "--topo-order", "--ignore-missing", "HEAD", "--"
        )
        return {sha: parents for sha, *parents in map(str.split, listed)}

    def commits(self, spans: Sequence[Sequence[str]]) -> Iterator[LoggedCommit]:
        """Each span is a commit, then the parent to compare it with if it has one."""
        command = ["diff-tree", "--always", "--root", "-r", "--raw", "--no-renames", "--relative"]
        lines = [" ".join(span) for span in spans]
        if self.lacks_trees:
            command, lines = ["log", "--no-walk=unsorted", "-s"], [span[0] for span in spans]
        if not lines:
            return
        with self._output((*command, *_FORMAT, "--no-show-signature", "--stdin"), lines) as output:
            fields, commit = _fields(output), None
            for field in fields:
                if commit and field.lstrip("\n").startswith(":"):
                    old_mode, new_mode, old, new, _ = field.lstrip("\n:").split()
                    old, new = (old * (old_mode[:3] == "100"), new * (new_mode[:3] == "100"))
                    commit.files.append(Touched(next(fields, ""), old, new))
                    continue
                if commit:
                    yield commit
                date, author, message = next(fields, ""), next(fields, ""), next(fields, "")
                commit = LoggedCommit(field.strip(), date, author, message, [])
            if commit:
                yield commit

    def files_at(self, sha: str) -> list[Touched]:
        """Every regular file of a commit, as if the commit had added it."""
        with self._output(("ls-tree", "-rz", sha), ()) as output:
            rows = (field.partition("\t") for field in _fields(output))
            return [Touched(path, "", row.split()[2]) for row, _, path in rows if row[:3] == "100"]

    def blob(self, name: str, most_bytes: int) -> bytes | None:
        """None if the clone lacks it. One that is larger than `most_bytes` is cut a byte later."""
        if name in self.missing:
            return None
        if self._blobs is None:
            started = self._start(("cat-file", "--batch"), subprocess.PIPE, subprocess.DEVNULL)
            self._blobs = self._running.enter_context(started)
        requests, replies = self._blobs.stdin, self._blobs.stdout
        assert requests and replies
        with suppress(BrokenPipeError):
            os.write(requests.fileno(), f"{name}\n".encode())
        header = replies.readline().split()
        if len(header) != 3:
            return None
        size = int(header[2])
        data = replies.read(min(size, most_bytes + 1))
        left = size + 1 - len(data)
        while left and (skipped := replies.read(min(left, _CHUNK_BYTES))):
            left -= len(skipped)
        return data

    def _start(
        self, arguments: Sequence[str], stdin: IO[bytes] | int, stderr: IO[bytes] | int
    ) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                ["git", *arguments],
                cwd=self._folder,
                env=os.environ | _OFFLINE,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError as error:
            message = f"Cannot run git: {error}."
            raise AdrlError("git_unavailable", message, "Check that git is installed.") from None

    @contextmanager
    def _output(self, arguments: Sequence[str], lines: Sequence[str]) -> Iterator[IO[bytes]]:
        # Files, not pipes: git would block on a full pipe while this process reads another.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write("".join(f"{line}\n" for line in lines).encode())
            stdin.seek(0)
            with self._start(arguments, stdin, stderr) as process:
                assert process.stdout
                yield process.stdout
            if process.returncode:
                stderr.seek(0)
                cause = stderr.readline().decode(errors="replace").strip()
                message = f"git failed in {self._folder}: {cause}"
                raise AdrlError("git_failed", message, "Check `git status` there.")


def _fields(output: IO[bytes]) -> Iterator[str]:
    rest = b""
    while chunk := output.read(max(_CHUNK_BYTES, len(rest))):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from (field.decode(errors="replace") for field in whole)
