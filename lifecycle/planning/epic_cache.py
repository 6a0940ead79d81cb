"""Epics already parsed. Every command needs all of them, and JSON loads far faster than YAML."""

from contextlib import suppress
from pathlib import Path

from lifecycle.core.epic.model import FORMAT_VERSION, Epic
from lifecycle.service import epic_files
from lifecycle.text.digests import digest
from lifecycle.version import __version__


def parsed_epic(data: bytes, source: str, cache_file: Path) -> Epic:
    """A cache that is stale, damaged or cannot be written is only a miss."""
    with suppress(OSError, ValueError):
        seal, _, kept = cache_file.read_bytes().partition(b"\n")
        if seal == _seal(data, kept):
            return Epic.model_validate_json(kept)
    epic = epic_files.parse(Epic, data, source)
    with suppress(OSError, ValueError):
        kept = epic.model_dump_json().encode()
        cache_file.parent.mkdir(parents=True, exist_ok=True)
        cache_file.write_bytes(_seal(data, kept) + b"\n" + kept)
    return epic


def _seal(data: bytes, kept: bytes) -> bytes:
    """A hash of the file and of the copy, so that a torn write is only a miss."""
    version = f"{__version__} {FORMAT_VERSION}".encode()
    return digest(b"\0".join((version, data, kept)), 64).encode()
