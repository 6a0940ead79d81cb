"""Walking the ADR folder. Every read does this once, so it stays with strings and `scandir`."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final

SKIPPED_FOLDERS: Final = frozenset({"node_modules", "__pycache__", "site-packages"})


def walk(
    folder: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything but folders and hidden files, by relative path. Links are never followed."""
    waiting = [(str(folder), "")]
    while waiting:
        parent, prefix = waiting.pop()
        try:
            with os.scandir(parent) as entries:
                for entry in entries:
                    name = entry.name
                    if name[0] == ".":
                        continue
                    if not entry.is_dir(follow_symlinks=False):
                        yield prefix + name, entry
                    elif name not in SKIPPED_FOLDERS:
                        waiting.append((entry.path, f"{prefix}{name}/"))
        except FileNotFoundError:
            continue
        except OSError as error:
            if on_error:
                on_error(error)
