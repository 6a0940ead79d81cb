"""Time `adrl changelog update` and count its git calls: python -m benchmarks.changelog [N...]"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from lifecycle.artifacts.changelog.update import update_changelog
from lifecycle.project.workspace import Workspace

_FIRST_SECOND = 1_700_000_000


def build_history(root: Path, commits: int, records: int) -> None:
    """A main branch of `commits` commits: one in ten a merge commit, the rest squashed."""
    subprocess.run(["git", "init", "-q", "-b", "main", str(root)], check=True)
    stream = "".join(_commits(commits, max(commits // records, 1)))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream.encode(), check=True)


def _commits(count: int, record_every: int) -> Iterator[str]:
    for number in range(1, count + 1):
        files = {f"src/{number % 20}.py": f"value = {number}\n"}
        if number % record_every == 0:
            path = f"docs/decisions/{number // record_every:04d}-choice.md"
            files[path] = f"# Choice {number}\n\n## Status\n\nAccepted\n\n## Decision\n\nDo it.\n"
        parent = f"from :{number - 1}\n" if number > 1 else ""
        message = f"Change {number} (#{number})"
        if number % 10 == 0:
            yield _commit("feature", count + number, "Work", parent, files)
            message = f"Merge pull request #{number} from ada/feature\n\nChange {number}"
            parent += f"merge :{count + number}\n"
        yield _commit("main", number, message, parent, files)


def _commit(branch: str, mark: int, message: str, parents: str, files: dict[str, str]) -> str:
    changes = (f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return (
        f"commit refs/heads/{branch}\nmark :{mark}\n"
        f"committer Ada <ada@example.com> {_FIRST_SECOND + mark * 3600} +0000\n"
        f"data {len(message)}\n{message}\n{parents}{''.join(changes)}\n"
    )


@contextmanager
def counting_git_calls() -> Iterator[list[str]]:
    """Afterwards the list holds each command that git itself traced."""
    calls: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        with patch.dict(os.environ, GIT_TRACE=str(trace)):
            yield calls
        lines = trace.read_text().splitlines()
        calls += [line.partition("built-in: ")[2] for line in lines if "built-in: " in line]


def _measure(root: Path) -> str:
    started, cpu = time.perf_counter(), sum(os.times()[:4])
    with counting_git_calls() as calls:
        added = update_changelog(Workspace.open(root), offline=True).added
    seconds, cpu = time.perf_counter() - started, sum(os.times()[:4]) - cpu
    return f"{len(added):>7,} entries {len(calls):>2} git calls {seconds:6.2f} s {cpu:6.2f} s CPU"


def main(sizes: list[int]) -> None:
    for commits in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch)
            build_history(root, commits, records=max(commits // 50, 1))
            subprocess.run(["git", "checkout", "-q", "main"], cwd=root, check=True)
            print(f"{commits:>7,} commits, first run: {_measure(root)}")
            merge = ["commit", "-q", "--allow-empty", "-m", "One more"]
            author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
            subprocess.run(["git", *author, *merge], cwd=root, check=True)
            print(f"{commits:>7,} commits, next run:  {_measure(root)}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1_000, 10_000])
