"""Users' text inside generated Markdown, where it can open no heading, fence, tag or script."""

import html
import re
from collections.abc import Iterable
from typing import Final

from detectors.text import one_line

_CONTAINERS: Final = r"(?:[-+*][ \t]|\d{1,9}[.)][ \t]|[> \t])*+"
_BLOCK_START: Final = re.compile(rf"^({_CONTAINERS})(?=#|```|~~~|\[(?:\\.|[^\]\\])*+\]:|[-=]+\s*$)")
# A stray backtick is escaped too: paired with one on another line, it would shift what is code.
_ESCAPE_CODE_OR_TAG: Final = re.compile(
    r"\\.|(?<!`)(``?)[^`]+\1(?!`)|(?P<opener><(?=[A-Za-z/!?])|`)"
)
#: A link to any scheme but the web's, however spelled, or whose address is on the next line.
_ODD_LINK: Final = re.compile(
    r"\]\((?!\s*(?:https?://|mailto:))(?=\s*+(?:$|<|\\<|[^\s()/:&\\]*+[:&\\]))", re.IGNORECASE
)
#: The end of a link definition that began on an earlier line.
_DEFINITION_END: Final = re.compile(r"^((?:\\.|[^\[\]\\])*+\]):")
_TERMINAL_CODE: Final = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CONTROL: Final = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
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


def to_markdown(text: str) -> str:
    """Markdown that shows `text` as typed, and holds no markup, HTML or mention."""
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(text))


def from_markdown(markdown: str) -> str:
    return _ESCAPE.sub(lambda found: found[1] or html.unescape(found[2] or ""), markdown)


def prose(text: str) -> str:
    """Paragraphs and lists stay as they are."""
    lines = _TERMINAL_CODE.sub("", text).splitlines()
    return "\n".join(_inert(_CONTROL.sub("", each).rstrip()) for each in lines)


def line(text: str) -> str:
    return _inert(one_line(_TERMINAL_CODE.sub("", text)))


def bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {line(text)}" for text in texts)


def cell(text: str) -> str:
    return line(text).replace("|", "\\|")


def _inert(text: str) -> str:
    escaped = _ESCAPE_CODE_OR_TAG.sub(lambda m: f"\\{m[0]}" if m["opener"] else m[0], text)
    escaped = _DEFINITION_END.sub(r"\1\\:", _ODD_LINK.sub(r"]\\(", escaped))
    return _BLOCK_START.sub(r"\1\\", escaped)
