"""Text files as people save them, and the way back to the same bytes."""

import codecs
import re
from typing import Final, NamedTuple

from lifecycle.core.errors import BadInput

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_MARKS: Final = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE_END: Final = re.compile(r"\r\n|\r|\n")
_LINE: Final = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_COLOUR_CODE: Final = r"\x1b\[[\d;:]*[mK]|\x1b\(B"
_CONTROL: Final = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")


class Decoded(NamedTuple):
    #: With `\n` line ends, and no byte-order mark or terminal colour codes.
    text: str
    encoding: str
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

        if self.encoding in ("utf-8", "cp1252"):
            saved = self.body.splitlines(keepends=True)
        else:
            lines = _LINE.findall(self.body.decode(self.encoding))
            saved = [line.encode(self.encoding) for line in lines]
        old, new = _LINE.findall(self.text), _LINE.findall(text)
        written = [self._uniform(line) for line in new]
        for source, target, size in SequenceMatcher(None, old, new).get_matching_blocks():
            written[target : target + size] = saved[source : source + size]
        return written


def decode(data: bytes, source: str) -> Decoded:
    """Read Unicode, or an older encoding where it is sure. `source` names the file in errors."""
    mark, encoding = next(
        (known for known in _MARKS if data.startswith(known[0])), (b"", _unmarked(data))
    )
    body = data[len(mark) :]
    try:
        raw = body.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8":
            raise _not_text(source) from None
        raw, encoding = _salvage(body, bool(mark), source)
    if "\0" in raw:
        raise _not_text(source)
    if "\x1b" in raw:
        raw = re.sub(_COLOUR_CODE, "", raw)
    if "\r" not in raw:
        return Decoded(raw, encoding, mark, "\n", body)
    pairs = raw.count("\r\n")
    counts = {"\r\n": pairs, "\n": raw.count("\n") - pairs, "\r": raw.count("\r") - pairs}
    newline = max(counts, key=counts.__getitem__)
    return Decoded(_LINE_END.sub("\n", raw), encoding, mark, newline, body)


def _unmarked(data: bytes) -> str:
    """UTF-16 without a mark shows itself by a zero in every other byte."""
    sample = data[:2048]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) // 8 and min(even, odd) * 10 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _salvage(body: bytes, is_marked: bool, source: str) -> tuple[str, str]:
    """Tell UTF-8 with a few stray bytes from a file in an older encoding."""
    from lifecycle.text.legacy_encodings import legacy_encoding

    text = body.decode("utf-8", "replace")
    if "\0" in text or len(_CONTROL.findall(text, 0, 4096)) > min(len(text), 4096) // 50:
        raise _not_text(source) from None
    damaged = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - damaged
    if is_marked or sound > damaged:
        return text, "utf-8"
    encoding = legacy_encoding(body, source)
    return body.decode(encoding, "replace"), encoding


def _not_text(source: str) -> BadInput:
    return BadInput(
        "not_text",
        f"{source} is not a text file: it holds binary data.",
        "Save it as UTF-8 text, or move it away.",
    )
