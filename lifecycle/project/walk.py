"""Walking the ADR folder. Every read does this once, so it stays with strings and `scandir`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

SKIPPED_FOLDERS: Final = frozenset({"node_modules", "__pycache__", "site-packages"})


def walk(
    folder: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything but folders and hidden files, by relative path. Links are never followed.

    An entry is good only until the next one is asked for, and its `path` means nothing.
    """
    waiting = [(str(folder), "")]
    while waiting:
        parent, prefix = waiting.pop()
        try:
            with _listing(parent) as entries:
                for entry in entries:
                    name = entry.name
                    if name[0] == ".":
                        continue
                    if not entry.is_dir(follow_symlinks=False):
                        yield prefix + name, entry
                    elif name not in SKIPPED_FOLDERS:
                        waiting.append((f"{parent}/{name}", f"{prefix}{name}/"))
        except FileNotFoundError:
            continue
        except OSError as error:
            if on_error:
                on_error(error)


@contextmanager
def _listing(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    # By descriptor where possible: a stat then need not walk the whole path again.
    descriptor = (
        os.open(folder, os.O_RDONLY | os.O_DIRECTORY) if os.scandir in os.supports_fd else None
    )
    try:
        with os.scandir(folder if descriptor is None else descriptor) as entries:
            yield entries
    finally:
        if descriptor is not None:
            os.close(descriptor)
