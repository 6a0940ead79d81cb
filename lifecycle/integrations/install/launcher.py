"""The command that starts adrl, such as `uv run adrl`: as words, and as a line of shell."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Final

from lifecycle.core.errors import BadInput

_PLAIN: Final = re.compile(r"[\w@%+=:,./-]+")
_SHELL_SYNTAX: Final = re.compile(r"\$\(|&&|[`;|<>]")
_VARIABLE: Final = re.compile(r"\$\{?[A-Za-z_]")


class ShellText(str):
    """A launcher that only a shell can read, such as `cd tools && uv run adrl`."""


def launcher_words(text: str) -> list[str]:
    """The path of an existing program stays one word, even with spaces and without quotes."""
    pieces = text.strip().split(" ")
    for count in range(len(pieces), 0, -1):
        if os.path.isfile(os.path.expanduser(path := " ".join(pieces[:count]))):
            return [path, *_split(" ".join(pieces[count:]))]
    return [ShellText(text)] if _SHELL_SYNTAX.search(text) else _split(text) or ["adrl"]


def shell_line(words: Sequence[str]) -> str:
    """Quoted so that only `~` and variables, such as $CLAUDE_PROJECT_DIR, are expanded."""
    return " ".join(map(_quoted, words))


def as_arguments(words: Sequence[str]) -> list[str]:
    """For a host that starts the command without a shell."""
    if any(isinstance(word, ShellText) for word in words) or re.match(r"\w+=", words[0]):
        return ["sh", "-c", f'{shell_line(words)} "$@"', "sh"]
    return [os.path.expanduser(word) for word in words]


def _split(text: str) -> list[str]:
    try:
        # Doubled, so that a Windows path keeps its backslashes.
        return shlex.split(re.sub(r"\\(?! )", r"\\\\", text) if "'" not in text else text)
    except ValueError as error:
        message = f"The command {text!r} cannot be read: {error}."
        raise BadInput("bad_input", message, 'For example: --command "uv run adrl"') from None


def _quoted(word: str) -> str:
    if isinstance(word, ShellText) or _PLAIN.fullmatch(word):
        return word
    if word.startswith("~/"):
        return f"~/{_quoted(word[2:])}"
    if _VARIABLE.search(word):
        return '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'
    return shlex.quote(word)
