"""Users' text inside generated Markdown, where it can open no heading, fence, comment or tag."""

import html
import re
from collections.abc import Iterable
from typing import Final

from lifecycle.text.lines import one_line

_CONTAINERS: Final = r"(?:[-+*][ \t]|\d{1,9}[.)][ \t]|[> \t])*+"
_BLOCK_START: Final = re.compile(rf"^({_CONTAINERS})(?=#|```|~~~|\[[^\]]*\]:|[-=]+\s*$)")
_ESCAPE_CODE_OR_TAG: Final = re.compile(r"\\.|(?<!`)`[^`]+`(?!`)|(<)(?=[A-Za-z/!?])")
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
    return "\n".join(_inert(text_line.rstrip()) for text_line in text.splitlines())


def line(text: str) -> str:
    return _inert(one_line(text))


def bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {line(text)}" for text in texts)


def cell(text: str) -> str:
    return line(text).replace("|", "\\|")


def _inert(text: str) -> str:
    escaped = _ESCAPE_CODE_OR_TAG.sub(lambda found: "\\<" if found[1] else found[0], text)
    return _BLOCK_START.sub(r"\1\\", escaped)
