"""What a source file imports, from its syntax: a comment or a string imports nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Final, NamedTuple

from lifecycle.codebase.files import ECOSYSTEMS, language_of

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

_CDN: Final = r"^https://(?:esm\.(?:sh|run)|unpkg\.com|cdn\.skypack\.dev|cdn\.jsdelivr\.net/npm)/"
_LOADERS: Final = {"importlib.import_module", "importlib.__import__", "pytest.importorskip"}

#: For each language: the kind of an import, and those of a dotted name.
_JVM: Final = {
    "java": ("import_declaration", "scoped_type_identifier field_access scoped_identifier"),
    "kotlin": ("import_header", "user_type navigation_expression"),
    "scala": ("import_declaration", "stable_type_identifier field_expression"),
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
    #: A full name used with no import, such as `reqwest::get`. It may be the project's own.
    is_qualified: bool = False


class Syntax:
    def __init__(self, path: str, text: str, language: str) -> None:
        from ast_grep_py import SgRoot

        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        grammar = language
        if path.endswith(_COMPONENTS):
            text, grammar = _scripts_of(text), "typescript"
        self.language, self.grammar = language, grammar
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
        return [_lines_of(node) for node in self.nodes("ERROR")]

    def pieces(self) -> Iterator[tuple[int, Syntax]]:
        """What an error may have swallowed, parsed apart, with the number of lines before it.

        These are each unindented block and each line that the parser could not follow.
        """
        if not (lost := {number for lines in self.errors() for number in lines}):
            return
        lines, opening = self.text.split("\n"), "<?php " if self.language == "php" else ""
        lost -= {number for node in self.comments() for number in _lines_of(node)[1:]}
        starts = [at for at, line in enumerate(lines) if re.match(r"[^\s)}]", line)]
        blocks = (span for span in pairwise([*starts, len(lines)]) if span[0] + 1 in lost)
        for start, end in {*blocks, *((number - 1, number) for number in lost)}:
            if (text := "\n".join(lines[start:end]).strip()) and text != self.text.strip():
                yield start, Syntax("", f"{opening}{text}\n", self.grammar)

    def broken_lines(self) -> list[range]:
        """`errors`, and the lines where the parser had to supply something that is missing."""
        supplied = (node for node in self.root.find_all(regex="^$") if not node.is_named())
        return self.errors() + [_lines_of(node) for node in supplied if node.kind().strip()]


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def _lines_of(node: SgNode) -> range:
    span = node.range()
    return range(span.start.line + 1, span.end.line + 2)


def _text_of(node: SgNode | None) -> str:
    return node.text() if node else ""


def _literal(node: SgNode | None) -> str:
    """The module that a plain string literal names, or "" for anything else."""
    found = re.fullmatch(r"""[rRuU@]?(["'`])([^"'`{}\n]+)\1""", _text_of(node))
    return re.sub(_CDN, "", found[2]) if found else ""


def _first_argument(arguments: SgNode | None) -> SgNode | None:
    named = [child for child in arguments.children() if child.is_named()] if arguments else []
    return next((child for child in named if "comment" not in child.kind()), None)


def _without_comments(node: SgNode) -> str:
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


def has_imports(path: str) -> bool:
    """Whether imports can be read in this file's language."""
    return language_of(path) in ECOSYSTEMS


def imports_in(path: str, text: str) -> list[Import]:
    """In the order of their lines. Broken code gives those that can still be made out."""
    language = language_of(path)
    return imports_of(Syntax(path, text, language)) if language in ECOSYSTEMS and language else []


def imports_of(source: Syntax) -> list[Import]:
    """Its language must be one of `ECOSYSTEMS`."""
    read = _READERS[ECOSYSTEMS[source.language]]
    found = set(read(source))
    for offset, piece in source.pieces() if read is not _includes else ():
        # A full name in half a statement may be anything.
        found |= {i._replace(line=i.line + offset) for i in read(piece) if not i.is_qualified}
    return sorted(found, key=lambda each: (each.line, each))


def _javascript(source: Syntax) -> Iterator[Import]:
    exports = source.nodes("export_statement", holding=r"^export\s*(type\s*)?[*{]")
    for node in source.nodes("import_statement") + exports:
        yield from _javascript_statement(node)
    made = re.findall(r"(\w+)\s*=\s*(?:(?:\w+\.)?createRequire\(|require\s*[;\n])", source.text)
    loaders = "|".join(["require", "import", r"module\.require", r"require\.resolve", *made])
    for call in source.nodes("call_expression", holding=rf"^(await\s+)?({loaders})\s*\("):
        argument = _first_argument(call.field("arguments"))
        is_loader = re.fullmatch(loaders, _text_of(call.field("function")))
        if is_loader and argument and (module := _literal(argument)):
            parent = call.parent()
            name = _text_of(parent.field("name")) if parent else ""
            alias = name if name.isidentifier() else ""
            yield Import(module, line_of(argument), alias=alias)


def _javascript_statement(node: SgNode) -> Iterator[Import]:
    clause = next((each for each in node.children() if each.kind().endswith("_clause")), None)
    origin = node.field("source") or (clause.field("source") if clause else None)
    if not origin or not (module := _literal(origin)):
        return
    members = node.find_all(any=[{"kind": "import_specifier"}, {"kind": "export_specifier"}])
    whole = re.match(r"(?:\*\s*as\s+)?([\w$]+)", _text_of(clause))
    if whole or not members:
        yield Import(module, line_of(origin), alias=whole[1] if whole else "")
    for each in members:
        name = _text_of(each.field("name"))
        yield Import(module, line_of(origin), name, _text_of(each.field("alias")) or name)


def _python(source: Syntax) -> Iterator[Import]:
    statements = source.nodes("import_statement", "import_from_statement")
    static = [found for node in statements for found in _python_statement(node)]
    yield from static
    if not any(name in source.text for name in ("import_module", "__import__", "importorskip")):
        return
    meanings = {each.alias: f"{each.module}.{each.member}".rstrip(".") for each in static}
    for call in source.nodes("call", holding=r"""^[\w.]+\(\s*(name\s*=\s*)?[ru]?["']"""):
        first, dot, rest = _text_of(call.field("function")).partition(".")
        if first == "__import__" or meanings.get(first, first) + dot + rest in _LOADERS:
            argument = _first_argument(call.field("arguments"))
            if argument and (module := _literal(argument.field("value") or argument)):
                yield Import(module, line_of(argument))


def _python_statement(node: SgNode) -> Iterator[Import]:
    origin = _text_of(node.field("module_name"))
    names = node.field_children("name")
    if origin and not names:
        yield Import(origin, line_of(node))
    for each in names:
        name, alias = _text_of(each.field("name") or each), _text_of(each.field("alias"))
        if origin:
            yield Import(origin, line_of(each), name, alias or name)
        else:
            yield Import(name, line_of(each), alias=alias)


def _go(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("import_spec"):
        if module := _literal(node.field("path")):
            yield Import(module, line_of(node), alias=_text_of(node.field("name")))


def _ruby(source: Syntax) -> Iterator[Import]:
    call = r"^(?:Kernel\.)?(require_relative|require_dependency|require|load|autoload)\b"
    named = re.compile(rf"""{call}[\s(]*(?::\w+\s*,\s*)?["']([^"'#]+)["']""")
    for node in source.nodes("call", holding=call):
        if found := named.match(node.text()):
            is_relative = found[1] == "require_relative" and not found[2].startswith(".")
            yield Import(f"./{found[2]}" if is_relative else found[2], line_of(node))


def _includes(source: Syntax) -> Iterator[Import]:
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


def _haskell(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("import"):
        if module := _text_of(node.field("module")):
            yield Import(module, line_of(node), alias=_text_of(node.field("alias")))


def _matching(kind: str, pattern: str, source: Syntax) -> Iterator[Import]:
    """An import for each node of the kind that matches. The first group is the module."""
    for node in source.nodes(kind, holding=pattern):
        if found := re.search(pattern, node.text()):
            yield Import(found[1], line_of(node))


def _jvm(source: Syntax) -> Iterator[Import]:
    statement, dotted = _JVM[source.language]
    for node in source.nodes(statement):
        yield from _declared_names(node, r"import\s+(?:static\s+)?", ".")
    # Packages in lower case, then a class: not a field of a variable, nor a constant.
    full_name = r"^[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*\.[A-Z]+[a-z0-9]\w*"
    yield from _qualified(source, dotted, full_name, (statement, "package_declaration"))
    if "forName" in source.text or "loadClass" in source.text:
        call = "method_invocation" if source.language == "java" else "call_expression"
        loader = r'^(?:Class\.forName|[\w.()]+\.loadClass)\(\s*"([\w.$]+)"'
        yield from _matching(call, loader, source)


def _csharp(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("using_directive"):
        directive = r"using\s+(?:static\s+)?(?:(\w+)\s*=\s*)?(?:global::)?([\w.]+)"
        if found := re.search(directive, _without_comments(node)):
            yield Import(found[2], line_of(node), alias=found[1] or "")
    own = ("using_directive", "namespace_declaration", "file_scoped_namespace_declaration")
    yield from _qualified(source, "qualified_name", r"^(global::)?[A-Z]\w*(\.[A-Z]\w*)+", own)
    called = r"^(global::)?[A-Z]\w*(\.[A-Z]\w*){2,}"
    yield from _qualified(source, "member_access_expression", called, ())
    if "Load(" in source.text or "GetType(" in source.text:
        loader = r'^(?:Assembly\.Load|Type\.GetType)\(\s*"([\w.]+)[",]'
        yield from _matching("invocation_expression", loader, source)


def _rust(source: Syntax) -> Iterator[Import]:
    nodes = source.nodes("use_declaration", "extern_crate_declaration")
    keyword = r"(?:use|extern\s+crate)\s+"
    declared = [found for node in nodes for found in _declared_names(node, keyword, "::")]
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
            used.append(Import(node.text(), line_of(node), is_qualified=True))
    yield from (each for each in used if each.module.partition("::")[0] not in local)


def _php(source: Syntax) -> Iterator[Import]:
    for node in source.nodes("namespace_use_declaration"):
        yield from _declared_names(node, r"use\s+(?:(?:function|const)\s+)?", "\\")
    start = r"^\\" if source.nodes("namespace_definition") else r"^\\?"
    full_name = rf"{start}\w+(\\\w+)+"
    yield from _qualified(source, "qualified_name", full_name, ("namespace_use_declaration",))
    verbs = ("require", "require_once", "include", "include_once")
    included = r"""\w+[\s(]*(__DIR__\s*\.\s*)?["']([^"'$]+)["'][\s)]*"""
    for node in source.nodes(*(f"{verb}_expression" for verb in verbs)):
        if found := re.fullmatch(included, node.text()):
            yield Import(("." if found[1] else "") + found[2], line_of(node))


def _declared_names(node: SgNode, keyword: str, separator: str) -> Iterator[Import]:
    """Each name in a declaration such as `use a::{b, c::d as e}`."""
    code = _without_comments(node)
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
            yield Import(name, line_of(node), is_qualified=True)


#: Each ecosystem's reader.
_READERS: Final[dict[str, Callable[[Syntax], Iterable[Import]]]] = {
    "pypi": _python,
    "npm": _javascript,
    "maven": _jvm,
    "nuget": _csharp,
    "cargo": _rust,
    "composer": _php,
    "go": _go,
    "gem": _ruby,
    "native": _includes,
    "hackage": _haskell,
    "swift": partial(_matching, "import_declaration", r"([\w.]+)\s*$"),
    "pub": partial(_matching, "import_or_export", r"""["'](?:package:)?([^"']+)"""),
    "hex": partial(_matching, "call", r"^(?:import|alias|use|require)\s+([A-Z]\w*(?:\.\w+)*)"),
}
