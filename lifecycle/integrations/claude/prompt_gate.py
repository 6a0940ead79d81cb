"""Spares most prompts the opening of the project, by noting which words could raise a warning.

The note holds while the ADR folders and the configuration are unchanged, and for five minutes at
most, since a new folder elsewhere in the tree changes neither.
"""

import json
import os
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Final

from lifecycle.project.config import CONFIG_NAME, user_cache_folder, user_config_file
from lifecycle.project.walk import walk

if TYPE_CHECKING:
    from lifecycle.project.workspace import Workspace

_FRESH_SECONDS: Final = 300
#: No note is kept for more files than this, since checking it would use up a hook's time.
_MOST_FILES: Final = 20_000


def is_quiet(payload: dict[str, object]) -> bool:
    """Whether a fresh note shows that the prompt holds none of the watched words."""
    prompt, words = str(payload.get("prompt")), _fresh_words(payload)
    # Accents and other scripts are spelled differently in the index.
    if words is None or any(c.isalpha() and not c.isascii() for c in prompt):
        return False
    spelled = prompt.lower().replace("++", "plusplus").replace("#", "sharp")
    letters = "".join(filter(str.isalnum, spelled))
    return not any(word in letters for word in words)


def watch(
    payload: dict[str, object], workspace: "Workspace", words: Callable[[], Iterable[str]]
) -> None:
    """Renew the note. Every prompt that deserves a warning must hold one of the `words`.

    They may be stems, and are matched whatever the case, spacing and punctuation.
    """
    from lifecycle.project.time_limit import time_limit

    limit = time_limit()
    if workspace.is_one_folder or limit.is_up(0.7) or _fresh_words(payload) is not None:
        return
    folders = [str(workspace.folder), *(str(folder.path) for folder in workspace.folders)]
    files = [str(workspace.root / CONFIG_NAME), str(user_config_file())]
    # Stamped before the words are read, so that a change in between spoils the note.
    stamp = _stamp(folders, files)
    letters = {"".join(filter(str.isalnum, word.lower())) for word in words()}
    if stamp is None or limit.fell_short:
        return
    note = {"folders": folders, "files": files, "stamp": stamp, "words": sorted(letters - {""})}
    with suppress(OSError):
        file = _file(payload)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(json.dumps(note))


def _fresh_words(payload: dict[str, object]) -> list[str] | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        file = _file(payload)
        if 0 <= time.time() - file.stat().st_mtime < _FRESH_SECONDS:
            note = json.loads(file.read_bytes())
            if note["stamp"] == _stamp(note["folders"], note["files"]):
                return list(map(str, note["words"]))
    return None


def _stamp(folders: list[str], files: list[str]) -> int | None:
    found = [(file, os.stat(file)) for file in files if os.path.exists(file)]
    for folder in dict.fromkeys(folders):
        entries = islice(walk(Path(folder)), _MOST_FILES + 1)
        found += [(name, entry.stat(follow_symlinks=False)) for name, entry in entries]
        if len(found) > _MOST_FILES:
            return None
    marks = sorted((name, s.st_mtime_ns, s.st_ctime_ns, s.st_size) for name, s in found)
    return zlib.crc32(ascii(marks).encode())


def _file(payload: dict[str, object]) -> Path:
    settings = (os.environ.get(name) for name in ("CLAUDE_PROJECT_DIR", "ADRL_DIR"))
    place = ascii((payload.get("cwd") or os.getcwd(), *settings)).encode()
    return user_cache_folder() / "turns" / f"{zlib.crc32(place):08x}{zlib.adler32(place):08x}.words"
