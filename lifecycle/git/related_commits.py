"""The commits that may have carried out a decision: those that touch or mention a record."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.git.run import run_git

# A partial clone would otherwise fetch what it lacks, and finding renames would need file contents.
_LOG: Final = (
    *("-c", "protocol.allow=never", "log", "-z", "--no-renames", "--name-only", "--relative"),
    *("--no-show-signature", "--max-count=1000", "--format=%x01%h%x02%B%x02"),
    # A first commit, or the oldest of a shallow clone, holds every file.
    *("--min-parents=1", "--max-parents=1"),
)


class Commit(NamedTuple):
    id: str
    message: str
    #: Relative to the project's root.
    files: list[str]


def head_commit(root: Path) -> str:
    """Empty before the first commit, or without git."""
    with suppress(AdrlError):
        return run_git(root, "rev-parse", "--verify", "-q", "HEAD").decode().strip()
    return ""


def related_commits(
    root: Path, folders: Collection[str], revisions: str, seconds: float
) -> Iterator[Commit]:
    """Those that change one of the ADR folders or speak of an ADR. One may come twice.

    History that takes longer than `seconds` to read, or that the clone lacks, gives none.
    """
    touching = ("--full-diff", "--", *(f":(literal){folder}" for folder in folders))
    speaking = ("-i", "-E", "--grep=adr|decisions?/", "--")
    for options in (touching, speaking) if folders else (speaking,):
        with suppress(AdrlError):
            log = os.fsdecode(run_git(root, *_LOG, revisions, *options, timeout=seconds / 2))
            for entry in log.split("\x01"):
                if len(parts := entry.split("\x02")) == 3:
                    files = [name.lstrip("\n") for name in parts[2].split("\0")]
                    yield Commit(parts[0], parts[1], [name for name in files if name])
