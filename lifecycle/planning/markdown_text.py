"""Users' text inside generated Markdown, where it can open no heading, fence, comment or tag."""

import re
from collections.abc import Iterable
from typing import Final

_CONTAINERS: Final = r"(?:[-+*][ \t]|\d{1,9}[.)][ \t]|[> \t])*+"
_BLOCK_START: Final = re.compile(rf"^({_CONTAINERS})(?=#|```|~~~|\[[^\]]*\]:|[-=]+\s*$)")
_ESCAPE_CODE_OR_TAG: Final = re.compile(r"\\.|(?<!`)`[^`]+`(?!`)|(<)(?=[A-Za-z/!?])")


def prose(text: str) -> str:
    """Paragraphs and lists stay as they are."""
    return "\n".join(_inert(text_line.rstrip()) for text_line in text.splitlines())


def line(text: str) -> str:
    return _inert(" ".join(text.split()))


def bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {line(text)}" for text in texts)


def cell(text: str) -> str:
    return line(text).replace("|", "\\|")


def _inert(text: str) -> str:
    escaped = _ESCAPE_CODE_OR_TAG.sub(lambda found: "\\<" if found[1] else found[0], text)
    return _BLOCK_START.sub(r"\1\\", escaped)
