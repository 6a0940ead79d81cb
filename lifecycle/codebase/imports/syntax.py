"""A parsed source file, and an import in it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Final, Literal, NamedTuple

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_COMPONENTS: Final = (".vue", ".svelte", ".astro")
_COMMENTS: Final = {
    "java": "line_comment block_comment",
    "rust": "line_comment block_comment",
    "kotlin": "line_comment multiline_comment",
    "scala": "comment block_comment",
    "swift": "comment multiline_comment",
}


class Import(NamedTuple):
    #: As written: `os.path`, `..db`, `./util`, `serde::de`, `curl/curl.h`.
    module: str
    #: From 1.
    line: int
    #: What is taken from the module, in Python and JavaScript. There is an import for each.
    member: str = ""
    #: The name that the file knows it by, where it gets one.
    alias: str = ""
    #: `dynamic` is a call with a literal name. `qualified` is a full name used with no import,
    #: such as `reqwest::get`, which may also be the project's own.
    how: Literal["static", "dynamic", "qualified"] = "static"


class Syntax:
    def __init__(self, path: str, text: str, language: str) -> None:
        from ast_grep_py import SgRoot

        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        grammar = language
        if path.endswith(_COMPONENTS):
            text, grammar = _scripts_of(text), "typescript"
        self.path, self.language, self.grammar = path, language, grammar
        self.text = text.encode(errors="replace").decode()
        self.root = SgRoot(self.text, grammar).root()

    def nodes(self, *kinds: str, holding: str = "") -> list[SgNode]:
        """The nodes of these kinds whose text matches a regular expression."""
        if holding:
            return self.root.find_all(any=[{"kind": kind} for kind in kinds], regex=holding)
        return self.root.find_all(any=[{"kind": kind} for kind in kinds])

    def comments(self) -> list[SgNode]:
        return self.nodes(*_COMMENTS.get(self.grammar, "comment").split())

    def errors(self) -> list[range]:
        """The lines on which the parser could not follow the code."""
        return [lines_of(node) for node in self.nodes("ERROR")]

    def broken_lines(self) -> list[range]:
        """`errors`, and the lines where the parser had to supply something that is missing."""
        supplied = (node for node in self.root.find_all(regex="^$") if not node.is_named())
        return self.errors() + [lines_of(node) for node in supplied if node.kind().strip()]


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def lines_of(node: SgNode) -> range:
    span = node.range()
    return range(span.start.line + 1, span.end.line + 2)


def text_of(node: SgNode | None) -> str:
    return node.text() if node else ""


def literal(node: SgNode | None) -> str:
    """The value of a plain string literal, or "" for anything else."""
    found = re.fullmatch(r"""[rRuU@]?(["'`])([^"'`{}\n]+)\1""", text_of(node))
    return found[2] if found else ""


def first_argument(arguments: SgNode | None) -> SgNode | None:
    named = [child for child in arguments.children() if child.is_named()] if arguments else []
    return next((child for child in named if "comment" not in child.kind()), None)


def code_of(node: SgNode) -> str:
    """A declaration's text without its comments, with its lines kept."""
    comment = r"//[^\n]*|/\*.*?\*/"
    return re.sub(comment, lambda found: "\n" * found[0].count("\n"), node.text(), flags=re.DOTALL)


def _scripts_of(text: str) -> str:
    """The code of a component file, on its own lines."""
    kept, at = [], 0
    for found in re.finditer(r"(?s)<!--.*?-->|<script\b[^>]*>(.*?)</script>|\A---(.*?)\n---", text):
        if group := found.lastindex:
            kept += ["\n" * text.count("\n", at, found.start(group)), found[group]]
            at = found.end(group)
    return "".join(kept)
