"""Writes the site, and replaces or removes only files that an earlier build wrote."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Final

from lifecycle.core.errors import BadInput
from lifecycle.project.files import SITE_MANIFEST, write_atomically

MANIFEST_VERSION: Final = 1
# The manifest may come from a cloned repository, so it is believed only about names like ours.
_OUR_NAME: Final = re.compile(
    r"(?:index|timeline|graph(?:-\d+)?|code|epics)\.html|(?:records|epics|files|assets)/\w[\w.-]*"
)


def publish(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Make `folder` hold these files, and give the names of the outdated ones that were removed."""
    if folder.exists() and not folder.is_dir():
        raise BadInput("bad_folder", f"{folder} is not a folder.", "Name a folder for the site.")
    earlier = _read_manifest(folder)
    changed = [name for name, data in files.items() if _content(folder, name) != data]
    for name in changed:
        if obstacle := _obstacle(folder, name, is_ours=name in earlier):
            raise BadInput(
                "foreign_file",
                f"{obstacle} is in the way, and adrl did not write it.",
                "Nothing was written. Move it, or name another folder.",
            )
    digests = {name: _digest(data) for name, data in files.items()}
    # Claimed first, so that a build that is cut short can be run again.
    _write_manifest(folder, digests | earlier)
    outdated = [name for name in earlier if name not in files]
    removed = [name for name in outdated if _digest(_content(folder, name)) == earlier[name]]
    for name in removed:
        (folder / name).unlink()
    for name in changed:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(files[name])
    _write_manifest(folder, digests)
    return removed


def _obstacle(folder: Path, name: str, *, is_ours: bool) -> Path | None:
    file = folder / name
    if file.parent != folder and (file.parent.is_symlink() or file.parent.is_file()):
        return file.parent
    return file if file.is_symlink() or (os.path.lexists(file) and not is_ours) else None


def _is_linked(folder: Path, name: str) -> bool:
    file = folder / name
    return file.is_symlink() or (file.parent != folder and file.parent.is_symlink())


def _content(folder: Path, name: str) -> bytes | None:
    is_plain = (folder / name).is_file() and not _is_linked(folder, name)
    return (folder / name).read_bytes() if is_plain else None


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.blake2b(data, digest_size=12).hexdigest()


def _read_manifest(folder: Path) -> dict[str, str]:
    """A damaged one claims nothing."""
    version, files = MANIFEST_VERSION, {}
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        stored = json.loads(_content(folder, SITE_MANIFEST) or b"")
        version = int(stored["version"])
        files = dict(stored["files"])
    if version > MANIFEST_VERSION:
        raise BadInput(
            "newer_format",
            f"{folder / SITE_MANIFEST} has version {version}; "
            f"this adrl reads up to {MANIFEST_VERSION}.",
            "Upgrade adr-lifecycle, or name another folder.",
        )
    return {name: digest for name, digest in files.items() if digest and _OUR_NAME.fullmatch(name)}


def _write_manifest(folder: Path, digests: dict[str, str]) -> None:
    manifest = {"version": MANIFEST_VERSION, "files": digests}
    write_atomically(
        folder / SITE_MANIFEST, json.dumps(manifest, indent=1, sort_keys=True).encode()
    )
