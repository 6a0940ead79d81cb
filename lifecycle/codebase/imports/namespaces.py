"""Imports in languages where code may also use a full name without importing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from lifecycle.codebase.imports.syntax import Import, Syntax, code_of, line_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

#: For each language: the kind of an import, of a dotted name, and of a call.
_JVM: Final = {
    "java": ("import_declaration", "scoped_type_identifier field_access scoped_identifier"),
    "kotlin": ("import_header", "user_type navigation_expression"),
    "scala": ("import_declaration", "stable_type_identifier field_expression"),
}
_JVM_CALLS: Final = {"java": "method_invocation"}


def jvm(source: Syntax) -> Iterator[Import]:
    statement, dotted = _JVM[source.language]
    for node in source.nodes(statement):
        yield from _tree(node, r"import\s+(?:static\s+)?", ".")
    # Packages in lower case, then a class: not a field of a variable, nor a constant.
    full_name = r"^[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*\.[A-Z]+[a-z0-9]\w*"
    yield from _qualified(source, dotted, full_name, (statement, "package_declaration"))
    call = _JVM_CALLS.get(source.language, "call_expression")
    yield from _loaded(source, call, r"""^(Class\.forName|[\w.()]+\.loadClass)\(\s*"([\w.$]+)\"""")


def csharp(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("using_directive"):
        directive = r"using\s+(?:static\s+)?(?:(\w+)\s*=\s*)?(?:global::)?([\w.]+)"
        if found := re.search(directive, code_of(node)):
            yield Import(found[2], line_of(node), alias=found[1] or "")
    own = ("using_directive", "namespace_declaration", "file_scoped_namespace_declaration")
    yield from _qualified(source, "qualified_name", r"^(global::)?[A-Z]\w*(\.[A-Z]\w*)+", own)
    called = r"^(global::)?[A-Z]\w*(\.[A-Z]\w*){2,}"
    yield from _qualified(source, "member_access_expression", called, ())
    loader = r"""^(Assembly\.Load|Type\.GetType)\(\s*"([\w.]+)[",]"""
    yield from _loaded(source, "invocation_expression", loader)


def rust(source: Syntax) -> Iterator[Import]:
    declared = [
        found
        for node in source.nodes("use_declaration", "extern_crate_declaration")
        for found in _tree(node, r"(?:use|extern\s+crate)\s+", "::")
    ]
    yield from declared
    # After `use crate::log` or `mod log`, `log::x` is not the crate of that name.
    local = {each.alias for each in declared if each.alias != each.module}
    local.update(re.findall(r"\bmod\s+(\w+)", source.text))
    path = r"^(::)?[a-z_][a-z0-9_]*(::\w+)+"
    kinds = "scoped_identifier scoped_type_identifier"
    used = list(_qualified(source, kinds, path, ("use_declaration",)))
    # The arguments of a macro are only tokens.
    for node in source.nodes("identifier", holding="^[a-z]") if "!" in source.text else ():
        after, before = node.next(), node.prev()
        is_first = after and after.kind() == "::" and not (before and before.kind() == "::")
        if is_first and (parent := node.parent()) and parent.kind() == "token_tree":
            used.append(Import(node.text(), line_of(node), how="qualified"))
    yield from (each for each in used if each.module.partition("::")[0] not in local)


def php(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("namespace_use_declaration"):
        yield from _tree(node, r"use\s+(?:(?:function|const)\s+)?", "\\")
    start = r"^\\" if source.nodes("namespace_definition") else r"^\\?"
    full_name = rf"{start}\w+(\\\w+)+"
    yield from _qualified(source, "qualified_name", full_name, ("namespace_use_declaration",))
    kinds = [
        f"{verb}{once}_expression" for verb in ("require", "include") for once in ("", "_once")
    ]
    for node in source.nodes(*kinds):
        if found := re.fullmatch(
            r"""\w+[\s(]*(__DIR__\s*\.\s*)?["']([^"'$]+)["'][\s)]*""", node.text()
        ):
            yield Import(("." if found[1] else "") + found[2], line_of(node), how="dynamic")


def _tree(node: SgNode, keyword: str, separator: str) -> Iterator[Import]:
    """Each name in a declaration such as `use a::{b, c::d as e}`."""
    code = code_of(node)
    start = re.search(keyword, code)
    if not start:
        return
    outer: list[list[str]] = [[]]
    parts: list[str] = []
    alias, is_renamed, line = "", False, line_of(node)
    for token in re.finditer(r"=>|\w+|[{},;*]", f"{code[start.end() :]};"):
        word = token[0]
        if word in ("as", "=>"):
            is_renamed = True
        elif word not in "{},;":
            if is_renamed:
                alias = word
            else:
                parts.append(word)
                line = line_of(node) + code.count("\n", 0, start.end() + token.start())
        else:
            names = outer[-1] + parts
            if word == "{":
                outer.append(names)
            elif parts:
                is_whole = names[-1] in ("*", "_", "self") and len(names) > 1
                kept = names[:-1] if is_whole else names
                known_as = "" if names[-1] in ("*", "_") else kept[-1]
                yield Import(separator.join(kept), line, alias=alias or known_as)
            if word == "}" and len(outer) > 1:
                outer.pop()
            parts, alias, is_renamed = [], "", False


def _qualified(
    source: Syntax, kinds: str, pattern: str, declarations: tuple[str, ...]
) -> Iterator[Import]:
    """Each full name at its longest, except where it is being declared or imported."""
    seen = -1
    for node in source.nodes(*kinds.split(), holding=pattern):
        start, above = node.range().start.index, node.parent()
        if start == seen or not (found := re.match(pattern, node.text())):
            continue
        seen = start
        while above and re.match("scoped_|use_(?!decl)|namespace_use_[cg]", above.kind()):
            above = above.parent()
        if not above or above.kind() not in declarations:
            name = found[0].removeprefix("global").lstrip(":\\")
            yield Import(name, line_of(node), how="qualified")


def _loaded(source: Syntax, kind: str, pattern: str) -> Iterator[Import]:
    for node in source.nodes(kind, holding=pattern.replace('\\"', '"')):
        if found := re.match(pattern, node.text()):
            yield Import(found[2], line_of(node), how="dynamic")
