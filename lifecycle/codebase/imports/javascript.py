"""The imports of JavaScript and TypeScript."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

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


def imports(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("import_statement"):
        yield from _statement(node)
    for node in source.nodes("export_statement", holding=r"^export\s*(type\s*)?[*{]"):
        yield from _statement(node)
    made = re.findall(r"(\w+)\s*=\s*(?:(?:\w+\.)?createRequire\(|require\s*[;\n])", source.text)
    loaders = "|".join(["require", "import", r"module\.require", r"require\.resolve", *made])
    for call in source.nodes("call_expression", holding=rf"^(await\s+)?({loaders})\s*\("):
        argument = first_argument(call.field("arguments"))
        is_loader = re.fullmatch(loaders, text_of(call.field("function")))
        if is_loader and argument and (module := literal(argument)):
            parent = call.parent()
            name = text_of(parent.field("name")) if parent else ""
            alias = name if name.isidentifier() else ""
            yield Import(module, line_of(argument), alias=alias, how="dynamic")


def _statement(node: SgNode) -> Iterator[Import]:
    clause = next((each for each in node.children() if each.kind().endswith("_clause")), None)
    origin = node.field("source") or (clause.field("source") if clause else None)
    if not origin or not (module := literal(origin)):
        return
    members = node.find_all(any=[{"kind": "import_specifier"}, {"kind": "export_specifier"}])
    whole = re.match(r"(?:\*\s*as\s+)?([\w$]+)", text_of(clause))
    if whole or not members:
        yield Import(module, line_of(origin), alias=whole[1] if whole else "")
    for each in members:
        name = text_of(each.field("name"))
        yield Import(module, line_of(origin), name, text_of(each.field("alias")) or name)
