"""Small notes in the user's cache, which a hook leaves for a later hook or for the MCP server."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Final

from lifecycle.project.config import user_cache_folder
from lifecycle.text.digests import digest

_KEPT_SECONDS: Final = 30 * 24 * 3600


def leave_note(name: str, text: str = "") -> bool:
    """False if there is a note of that name already."""
    file = _file(name)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8", errors="surrogateescape") as note:
            note.write(text)
    except OSError:
        return not file.exists()
    with suppress(OSError):
        for other in file.parent.iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    return True


def take_note(name: str) -> str:
    """Its text, or an empty string. The note is gone afterwards."""
    text = ""
    with suppress(OSError):
        text = _file(name).read_text("utf-8", "surrogateescape")
        _file(name).unlink()
    return text


def _file(name: str) -> Path:
    return user_cache_folder() / "hook-notes" / digest(name.encode(errors="replace"), 12)
