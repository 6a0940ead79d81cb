"""Colours for code blocks."""

from functools import cache
from html import escape
from itertools import groupby
from typing import Any, Final

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token
from pygments.util import ClassNotFound

#: Some lexers take quadratic time, so a longer block stays plain.
_LONGEST: Final = 10_000
_CLASSES: Final = (
    (Token.Comment, "code-comment"),
    (Token.Keyword, "code-keyword"),
    (Token.String, "code-string"),
    (Token.Generic.Inserted, "code-string"),
    (Token.Generic.Deleted, "code-number"),
    (Token.Number, "code-number"),
    (Token.Name.Tag, "code-name"),
    (Token.Name.Function, "code-name"),
    (Token.Name.Class, "code-name"),
)


def highlighted(code: str, language: str) -> str:
    lexer = _lexer(language.lower()) if len(code) <= _LONGEST else None
    if lexer is None:
        return escape(code)
    parts = []
    for name, tokens in groupby(lexer.get_tokens(code), key=lambda token: _class_of(token[0])):
        text = escape("".join(value for _, value in tokens))
        parts.append(f'<span class="{name}">{text}</span>' if name else text)
    return "".join(parts)


@cache
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None


@cache
def _class_of(kind: Any) -> str:
    return next((name for family, name in _CLASSES if kind in family), "")
