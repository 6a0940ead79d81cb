"""Reading a user's file within the size limit, and replacing one atomically."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.core.limits import MAX_BYTES

TEMPORARY_SUFFIX: Final = ".adrl-tmp"
#: Marks a folder that `adrl site` wrote, and lists its files.
SITE_MANIFEST: Final = ".adrl-site.json"
_MAX_NAME_BYTES: Final = 255
_MAX_PATH_CHARS: Final = 3000


def too_large(source: object) -> BadInput:
    return BadInput(
        "too_large",
        f"{source} is larger than the limit of {MAX_BYTES // 2**20} MB.",
        "Keep large material in a file of its own and link to it.",
    )


def is_valid_text(text: str) -> bool:
    """False for a name or an argument whose bytes were not UTF-8."""
    return not any("\ud800" <= character <= "\udfff" for character in text)


def read_bytes(path: Path | str) -> bytes:
    with open(path, "rb") as file:
        # Sized first, since read(n) allocates n bytes whatever the file holds.
        size = os.fstat(file.fileno()).st_size
        data = file.read(min(size, MAX_BYTES) + 1)
        if size < len(data) <= MAX_BYTES:
            data += file.read(MAX_BYTES)
    if len(data) > MAX_BYTES:
        raise too_large(path)
    return data


def read_text(path: Path | str) -> str:
    """A text file in any usual encoding, with `\\n` line ends."""
    from lifecycle.text.encoding import decode

    try:
        return decode(read_bytes(path), str(path)).text
    except OSError as error:
        raise BadInput(
            "unreadable_file", f"Cannot read {path}: {error.strerror}.", "Check the path."
        ) from None


def prepare(path: Path, data: bytes, temporary: Path) -> None:
    """Write a synced file beside `path` with its permissions, ready to be renamed over it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _failing_as(path, temporary):
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            temporary.chmod(stat.S_IMODE(path.stat().st_mode))


def replace(path: Path, temporary: Path) -> None:
    with _failing_as(path, temporary):
        os.replace(temporary, path)


@contextmanager
def _failing_as(path: Path, temporary: Path) -> Iterator[None]:
    """An error names the user's file, not the hidden one."""
    try:
        yield
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise


def write_atomically(path: Path, data: bytes) -> None:
    """After a crash the file holds the old bytes or the new."""
    temporary = path.with_name(f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    try:
        prepare(path, data, temporary)
        replace(path, temporary)
    finally:
        with suppress(OSError):
            temporary.unlink()
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def within(path: Path, boundary: Path) -> Path:
    """The real path, provided that no `..` or symbolic link takes it out of `boundary`."""
    try:
        real = Path(os.path.realpath(path))
        is_possible = all(len(os.fsencode(name)) <= _MAX_NAME_BYTES for name in real.parts)
    except ValueError:
        is_possible = False
    if not is_possible or "\0" in str(real) or len(str(real)) > _MAX_PATH_CHARS:
        raise BadInput(
            "bad_path",
            f"{str(path)[:200]!r} cannot be a path: it is too long, or holds a NUL or broken text.",
            "Correct it and retry.",
        )
    # Only a loop of links leaves one unresolved, and with it whatever follows in the path.
    if any(os.path.islink(place) for place in (real, *real.parents)):
        raise BadInput("bad_path", f"{path} leads into a loop of symbolic links.", "Remove them.")
    if not real.is_relative_to(os.path.realpath(boundary)):
        raise BadInput(
            "outside_folder",
            f"{path} leads outside {boundary}.",
            "Use a path inside it, with no symbolic link that leaves it.",
        )
    return real


def write_failure(error: OSError) -> AdrlError:
    return AdrlError(
        "write_failed",
        f"Cannot write {error.filename or 'the change'}: {error.strerror or error}.",
        "Nothing was changed. Check the permissions and the free space, then retry.",
    )
