"""Other people's text, made safe to stand on one line of a generated file."""

import html
import re
import unicodedata
from typing import Final

_UNPRINTABLE: Final = re.compile(
    "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)
_MARKUP: Final = re.compile(r"[\\`*\[\]~|$]|(?<![^\W_])_|_(?![^\W_])|<|>|&(?=#?\w+;)|@|\{(?=[{%])")
_ENTITIES: Final = {
    "<": "&lt;",
    ">": "&gt;",
    "&": "&amp;",
    # GitHub links a mention even when its @ is escaped, but not across a zero-width space.
    "@": "@&#8203;",
    # Static site generators run {{ and {% before they read any Markdown.
    "{": "&#123;",
}
_ESCAPE: Final = re.compile(r"\\([!-/:-@\[-`{-~])|&#8203;|(&#?\w+;)")


def one_line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub(" ", text).split()))


def shortened(text: str, limit: int = 300) -> str:
    line = one_line(text)
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def to_markdown(text: str) -> str:
    """Markdown that shows `text` as typed, and holds no markup, HTML or mention."""
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(text))


def from_markdown(markdown: str) -> str:
    return _ESCAPE.sub(lambda found: found[1] or html.unescape(found[2] or ""), markdown)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
