"""Imports in languages where one statement names one module."""

import re
from collections.abc import Iterator

from lifecycle.codebase.imports.syntax import Import, Syntax, line_of, literal, text_of


def go(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("import_spec"):
        if module := literal(node.field("path")):
            yield Import(module, line_of(node), alias=text_of(node.field("name")))


def ruby(source: Syntax) -> Iterator[Import]:
    call = r"^(?:Kernel\.)?(require_relative|require_dependency|require|load|autoload)\b"
    named = re.compile(rf"""{call}[\s(]*(?::\w+\s*,\s*)?["']([^"'#]+)["']""")
    for node in source.nodes("call", holding=call):
        if found := named.match(node.text()):
            is_relative = found[1] == "require_relative" and not found[2].startswith(".")
            yield Import(f"./{found[2]}" if is_relative else found[2], line_of(node))


def includes(source: Syntax) -> Iterator[Import]:
    """By line: macros often leave the parser unsure of what surrounds an `#include`."""
    hidden = source.nodes("comment", *(["raw_string_literal"] if source.language == "cpp" else []))
    spans = [(node.range().start.index, node.range().end.index) for node in hidden]
    directive = (
        r"""(?m)^[ \t]*(?:#[ \t]*(?:include|include_next|import)[ \t]*[<"]([^>"\n]+)[>"]"""
        r"""|(?:export[ \t]+)?import[ \t]+[<"]?([\w./]+)[>"]?;)"""
    )
    for found in re.finditer(directive, source.text):
        if not any(start < found.end() - 1 < end for start, end in spans):
            yield Import(found[1] or found[2], source.text.count("\n", 0, found.end()) + 1)


def haskell(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("import"):
        if module := text_of(node.field("module")):
            yield Import(module, line_of(node), alias=text_of(node.field("alias")))


def swift(source: Syntax) -> Iterator[Import]:
    return _matching(source, "import_declaration", r"([\w.]+)\s*$")


def dart(source: Syntax) -> Iterator[Import]:
    return _matching(source, "import_or_export", r"""["'](?:package:)?([^"']+)""")


def elixir(source: Syntax) -> Iterator[Import]:
    return _matching(source, "call", r"^(?:import|alias|use|require)\s+([A-Z]\w*(?:\.\w+)*)")


def _matching(source: Syntax, kind: str, pattern: str) -> Iterator[Import]:
    for node in source.nodes(kind, holding=pattern):
        if found := re.search(pattern, node.text()):
            yield Import(found[1], line_of(node))
