"""What a source file imports, from its syntax: a comment or a string imports nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Final, Literal, NamedTuple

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
_JVM_CALLS: Final = {"java": "method_invocation"}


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

    def pieces(self) -> Iterator[tuple[int, Syntax]]:
        """What an error may have swallowed, parsed apart, with the number of lines before it.

        These are each unindented block and each line that the parser could not follow.
        """
        if not (lost := {number for lines in self.errors() for number in lines}):
            return
        lines, opening = self.text.split("\n"), "<?php " if self.language == "php" else ""
        lost -= {number for node in self.comments() for number in lines_of(node)[1:]}
        starts = [at for at, line in enumerate(lines) if re.match(r"[^\s)}]", line)]
        blocks = (span for span in pairwise([*starts, len(lines)]) if span[0] + 1 in lost)
        for start, end in {*blocks, *((number - 1, number) for number in lost)}:
            if (text := "\n".join(lines[start:end]).strip()) and text != self.text.strip():
                yield start, Syntax("", f"{opening}{text}\n", self.grammar)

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
    """The module that a plain string literal names, or "" for anything else."""
    found = re.fullmatch(r"""[rRuU@]?(["'`])([^"'`{}\n]+)\1""", text_of(node))
    return re.sub(_CDN, "", found[2]) if found else ""


def first_argument(arguments: SgNode | None) -> SgNode | None:
    named = [child for child in arguments.children() if child.is_named()] if arguments else []
    return next((child for child in named if "comment" not in child.kind()), None)


def code_for(node: SgNode) -> str:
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
    if source.language not in ECOSYSTEMS:
        return []
    read = _READERS[ECOSYSTEMS[source.language]]
    found = set(read(source))
    for offset, piece in source.pieces() if read is not includes else ():
        # A full name in half a statement may be anything.
        found |= {i._replace(line=i.line + offset) for i in read(piece) if i.how != "qualified"}
    return sorted(found, key=lambda each: (each.line, each))


def javascript_imports(source: Syntax) -> Iterator[Import]:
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


def python_imports(source: Syntax) -> Iterator[Import]:
    static = [
        found
        for node in source.nodes("import_statement", "import_from_statement")
        for found in _python_statement(node)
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


def _python_statement(node: SgNode) -> Iterator[Import]:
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
        if found := re.search(directive, code_for(node)):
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
    code = code_for(node)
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
    may_load = any(word in source.text for word in ("forName", "loadClass", "Load(", "GetType("))
    for node in source.nodes(kind, holding=pattern.replace('\\"', '"')) if may_load else ():
        if found := re.match(pattern, node.text()):
            yield Import(found[2], line_of(node), how="dynamic")


#: Each ecosystem's reader.
_READERS: Final[dict[str, Callable[[Syntax], Iterable[Import]]]] = {
    "pypi": python_imports,
    "npm": javascript_imports,
    "maven": jvm,
    "nuget": csharp,
    "cargo": rust,
    "composer": php,
    "go": go,
    "gem": ruby,
    "native": includes,
    "hackage": haskell,
    "swift": swift,
    "pub": dart,
    "hex": elixir,
}
