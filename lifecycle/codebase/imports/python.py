"""Python's imports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from lifecycle.codebase.imports.syntax import (
    Import,
    Syntax,
    first_argument,
    line_of,
    literal,
    text_of,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_LOADERS: Final = {"importlib.import_module", "importlib.__import__", "pytest.importorskip"}


def imports(source: Syntax) -> Iterator[Import]:
    static = [
        found
        for node in source.nodes("import_statement", "import_from_statement")
        for found in _statement(node)
    ]
    yield from static
    if "import_module" not in source.text and not any(
        name in source.text for name in ("__import__", "importorskip")
    ):
        return
    meanings = {each.alias: f"{each.module}.{each.member}".rstrip(".") for each in static}
    for call in source.nodes("call", holding=r"""^[\w.]+\(\s*(name\s*=\s*)?[ru]?["']"""):
        first, dot, rest = text_of(call.field("function")).partition(".")
        if first == "__import__" or meanings.get(first, first) + dot + rest in _LOADERS:
            argument = first_argument(call.field("arguments"))
            if argument and (module := literal(argument.field("value") or argument)):
                yield Import(module, line_of(argument), how="dynamic")


def _statement(node: SgNode) -> Iterator[Import]:
    origin = text_of(node.field("module_name"))
    names = node.field_children("name")
    if origin and not names:
        yield Import(origin, line_of(node))
    for each in names:
        name, alias = text_of(each.field("name") or each), text_of(each.field("alias"))
        if origin:
            yield Import(origin, line_of(each), name, alias or name)
        else:
            yield Import(name, line_of(each), alias=alias)
