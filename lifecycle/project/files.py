"""Reading and decoding a user's file, replacing one atomically, and listing a folder."""

import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import MAX_BYTES, AdrlError, BadInput
from lifecycle.project.repository import require_checked_out

_LINE: Final = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_COLOUR_CODE: Final = r"\x1b\[[\d;:]*[mK]|\x1b\(B"
#: Python would write these in the machine's byte order, whatever the file's mark says.
_BYTE_ORDERS: Final = {b"\xff\xfe": "-le", b"\xfe\xff": "-be", b"\0\0": "-be"}

TEMPORARY_SUFFIX: Final = ".adrl-tmp"
#: Marks a folder that `adrl site` wrote, and lists its files.
SITE_MANIFEST: Final = ".adrl-site.json"
_MAX_NAME_BYTES: Final = 255
_MAX_PATH_CHARS: Final = 3000

SKIPPED_FOLDERS: Final = frozenset({"node_modules", "__pycache__", "site-packages"})


class Decoded(NamedTuple):
    #: With `\n` line ends, and no byte-order mark or terminal colour codes.
    text: str
    encoding: str
    #: The file's byte-order mark, if it has one.
    mark: bytes
    #: The commonest line end in the file.
    newline: str
    #: The file after its mark.
    body: bytes

    def can_hold(self, text: str) -> bool:
        try:
            # Shift JIS takes some characters that it gives back as others.
            return text.encode(self.encoding).decode(self.encoding) == text
        except UnicodeError:
            return False

    def encode(self, text: str) -> bytes:
        """`text` as this file would hold it. Lines that did not change keep their bytes."""
        if self._uniform(self.text) == self.body:
            return self.mark + self._uniform(text)
        return self.mark + b"".join(self._line_by_line(text))

    def _uniform(self, text: str) -> bytes:
        return text.replace("\n", self.newline).encode(self.encoding, "replace")

    def _line_by_line(self, text: str) -> list[bytes]:
        from difflib import SequenceMatcher

        if not self.encoding.startswith(("utf-16", "utf-32")):
            saved = self.body.splitlines(keepends=True)
        else:
            lines = _LINE.findall(self.body.decode(self.encoding, "replace"))
            saved = [line.encode(self.encoding) for line in lines]
        old, new = _LINE.findall(self.text), _LINE.findall(text)
        written = [self._uniform(line) for line in new]
        for source, target, size in SequenceMatcher(None, old, new).get_matching_blocks():
            written[target : target + size] = saved[source : source + size]
        return written


def decode(data: bytes, source: str) -> Decoded:
    """`source` names the file in errors."""
    # Slow to load, and a warm read decodes no document.
    import chardet

    # Terminal colour codes would pass for binary data.
    found = chardet.detect(
        re.sub(_COLOUR_CODE.encode(), b"", data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=MAX_BYTES,
        compat_names=False,
    )["encoding"]
    if found is None:
        raise BadInput(
            "not_text",
            f"{source} is not a text file: it holds binary data.",
            "Save it as UTF-8 text, or move it away.",
        )
    raw = data.decode(found, "replace")
    pairs = raw.count("\r\n")
    counts = {"\n": raw.count("\n") - pairs, "\r\n": pairs, "\r": raw.count("\r") - pairs}
    text = re.sub(r"\r\n?", "\n", re.sub(_COLOUR_CODE, "", raw))
    mark = data[: len("".encode(found))]
    encoding = (
        "utf-8" if found in ("ascii", "utf-8-sig") else found + _BYTE_ORDERS.get(mark[:2], "")
    )
    newline = max(counts, key=counts.__getitem__)
    return Decoded(text, encoding, mark, newline, data[len(mark) :])


def decode_code(data: bytes) -> str:
    """Source code or settings, which hooks read too often to wait for `decode`.

    Any Unicode encoding is read whole. In an older one, the ASCII that code is written in is.
    """
    return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data), "replace"))


def too_large(source: object) -> BadInput:
    return BadInput(
        "too_large",
        f"{source} is larger than the limit of {MAX_BYTES // 2**20} MB.",
        "Keep large material in a file of its own and link to it.",
    )


def is_valid_text(text: str) -> bool:
    """False for a name or an argument whose bytes were not UTF-8."""
    return not re.search("[\ud800-\udfff]", text)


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
    """A document in any usual encoding, with `\\n` line ends."""
    return decode(_read_or_refuse(path), str(path)).text


def read_code(path: Path | str) -> str:
    """Source code or settings, with `\\n` line ends."""
    return decode_code(_read_or_refuse(path))


def _read_or_refuse(path: Path | str) -> bytes:
    if (data := read_if_there(path, BadInput)) is None:
        raise BadInput("unreadable_file", f"Cannot read {path}: No such file.", "Check the path.")
    return data


def read_if_there(path: Path | str, failure: type[AdrlError] = AdrlError) -> bytes | None:
    """None for a file that does not exist. One that cannot be read raises `failure`."""
    try:
        return read_bytes(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}."
        raise failure("unreadable_file", message, "Check the path and permissions.") from None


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
    require_checked_out(path)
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


@contextmanager
def writing_files() -> Iterator[None]:
    """Turns a failure of the file system into the error that users are promised."""
    try:
        yield
    except OSError as error:
        raise AdrlError(
            "write_failed",
            f"Cannot write {error.filename or 'the change'}: {error.strerror or error}.",
            "Nothing was changed. Check the permissions and the free space, then retry.",
        ) from None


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
                        waiting.append((f"{parent}/{name}", f"{prefix}{name}/"))
        except FileNotFoundError:
            continue
        except OSError as error:
            if on_error:
                on_error(error)


try:
    # The same function as hashlib's, without loading OpenSSL on every call of a hook.
    from _blake2 import blake2b
except ImportError:  # pragma: no cover
    from hashlib import blake2b


def digest(data: bytes | str, size: int) -> str:
    """`size` bytes of BLAKE2b, in hexadecimal."""
    content = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return blake2b(content, digest_size=size).hexdigest()
