"""What a rule looks for: code patterns as ast-grep writes them, and regular expressions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from lifecycle.codebase.imports import Import, Syntax, line_of
from lifecycle.core.errors import BadInput

if TYPE_CHECKING:
    from ast_grep_py import SgNode


#: Where an expression is not valid, or means something else, at the top of a file.
_SURROUNDINGS: Final = {
    "go": ("func _() {\n%s\n}", "var _ %s"),
    "typescript": ("let z: %s;",),
    "tsx": ("let z: %s;",),
    "c": ("void _() { %s; }", "void _() { %s }"),
    "cpp": ("void _() { %s; }", "void _() { %s }"),
    "java": (
        "class Z { Z() { %s; } }",
        "class Z { Z() { %s } }",
        "class Z { %s }",
        "%s class Z {}",
        "class Z { Z() { try {} %s } }",
    ),
    "csharp": (
        "class Z { Z z = %s; }",
        "%s class Z {}",
        "class Z { Z() { %s; } }",
        "class Z { Z() { %s } }",
        "class Z { %s }",
        "class Z { Z() { try {} %s } }",
    ),
    "rust": ("fn z() { %s; }", "type Z = %s;"),
    "php": ("<?php %s;", "<?php %s"),
    "haskell": ("_ = %s",),
    "dart": ("void z() { %s; }",),
    "hcl": ("z = %s",),
}
#: The languages of the files that a pattern also applies to.
DIALECTS: Final = {
    "javascript": ("typescript", "tsx"),
    "typescript": ("tsx",),
    "c": ("cpp",),
}


@cache
def regex(written: str) -> Any:
    """For bytes. RE2 takes linear time, so no repository's expression can hang a hook."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(written.encode(errors="replace"), options)
        return re2.compile(f"(?m){written}".encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        hint = "Use RE2's syntax, which has no look-around and no back-references."
        raise BadInput("bad_rule", f"`{written}` is not valid: {cause}.", hint) from None


def check_regex(written: str, *, within_a_line: bool) -> None:
    if all(regex(written).search(sample) for sample in (b"", b"a", b" ")):
        hint = "Give text that must be there; put a backslash before a plain `|`, `*` or `?`."
        raise BadInput("bad_rule", f"`{written}` would match any text.", hint)
    outside_sets = re.sub(r"\\[^n]|\[(?:\\.|[^\]])*\]", "x", written)
    if within_a_line and re.search(r"\n|\\n", outside_sets):
        hint = "Forbidden text is looked for in each line. For code, use --forbid-pattern."
        raise BadInput("bad_rule", f"`{written}` holds a line break, so it cannot match.", hint)
    if re.search(r"[\w/-]\^|\$[\w{]", outside_sets.replace("\\n", "|")):
        hint = "Put a backslash before a plain `^` or `$`."
        raise BadInput("bad_rule", f"`{written}` has a misplaced anchor and cannot match.", hint)


class _Query(NamedTuple):
    """One way to read a pattern: `A<B>` is a type and an expression."""

    surrounding: str
    pattern: str
    kind: str

    def find(self, root: SgNode) -> list[SgNode]:
        query: Any = {"context": self.surrounding % self.pattern + "\n", "selector": self.kind}
        return root.find_all(pattern=query)


def check_pattern(pattern: str, language: str) -> None:
    hint = "Write one whole expression or statement, with `$NAME` or `$$$` for what may vary."
    languages = (language, *DIALECTS.get(language, ()))
    if re.fullmatch(r"\$+[A-Z_0-9]*", pattern):
        raise BadInput("bad_rule", f"The pattern `{pattern}` would match all code.", hint)
    if re.search(r"[(,] *\.\.\. *[,)]", pattern):
        raise BadInput("bad_rule", f"In `{pattern}`, the dots match only dots.", hint)
    if not _is_name(pattern) and not any(_queries(pattern, each) for each in languages):
        message = f"The pattern `{pattern}` cannot match {language} code as it is written."
        raise BadInput("bad_rule", message, f"{hint} Or use --forbid-text.")


def find_pattern(syntax: Syntax, pattern: str, imports: Sequence[Import]) -> list[tuple[int, str]]:
    """The line and the code of each match."""
    spellings = sorted(_spellings(pattern, imports))

    def matches(part: Syntax, offset: int) -> list[tuple[int, str]]:
        nodes = {n.range().start.index: n for each in spellings for n in _nodes(part, each)}
        return [(line_of(n) + offset, " ".join(n.text().split())) for n in nodes.values()]

    found = matches(syntax, 0)
    recovered = dict(each for offset, piece in syntax.pieces() for each in matches(piece, offset))
    lines = {line for line, _ in found}
    return sorted([*found, *(each for each in recovered.items() if each[0] not in lines)])


def words_of_pattern(pattern: str) -> list[str]:
    """A file with a match holds each of them, in the match or in an import that it renames."""
    return re.findall(r"(?<![$\w])\w+", pattern)


def _is_name(pattern: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d]\w*", pattern))


def _nodes(syntax: Syntax, pattern: str) -> Iterator[SgNode]:
    if _is_name(pattern):
        # A name's kind depends on where it stands: a type, a field, a variable.
        for node in syntax.root.find_all(regex=f"^{pattern}$"):
            if not node.children() and not re.search("string|content|comment|text", node.kind()):
                yield node
        return
    for query in _queries(pattern, syntax.grammar):
        yield from query.find(syntax.root)
        if syntax.grammar in ("csharp", "java") and query.kind.endswith("_declaration"):
            declarations = syntax.nodes(query.kind, holding="".join(words_of_pattern(pattern)[:1]))
            yield from (
                n for n in declarations if _matches_past_modifiers(n, query, syntax.grammar)
            )


def _matches_past_modifiers(node: SgNode, query: _Query, language: str) -> bool:
    """`class $A : B {}` also means a public class, which ast-grep takes for another shape."""
    start = node.range().start.index
    for modifier, following in pairwise(node.children()):
        if not modifier.kind().startswith(("modifier", "attribute")):
            break
        rest = node.text()[following.range().start.index - start :]
        matched = query.find(Syntax("", query.surrounding % rest, language).root)
        if any(each.text() == rest for each in matched):
            return True
    return False


def _spellings(pattern: str, imports: Sequence[Import]) -> set[str]:
    """After `import requests as r`, the pattern `requests.get($A)` is also `r.get($A)`."""
    spellings = {pattern, pattern.translate(str.maketrans("'\"", "\"'"))}
    for each in imports:
        if not re.fullmatch(r"\w+", each.alias) or each.alias == "_":
            continue
        parts = [*re.findall(r"\w+", each.module), *filter(None, [each.member])]
        for start in range(len(parts)):
            name = r"(?:\.|::|\\)".join(parts[start:])
            spellings.add(re.sub(rf"(?<![\w.$:]){name}\b", each.alias, pattern))
    return spellings


@cache
def _queries(pattern: str, language: str) -> list[_Query]:
    """The readings that find the very code that they were made from."""
    found: dict[str, _Query] = {}
    keywords: dict[str, bool] = {}
    # Without its `;`, C# reads `throw` as the rare expression of that name.
    forms = (pattern, f"{pattern};") if pattern.startswith("throw ") else (pattern,)
    for surrounding, form in product((*_SURROUNDINGS.get(language, ()), "%s"), forms):
        for sample in _samples(form, language):
            syntax = Syntax("", surrounding % sample + "\n", language)
            kind, starts_with_keyword = _kind_of(syntax.root, sample, surrounding.index("%s"))
            if kind and not syntax.broken_lines():
                keywords[kind], query = starts_with_keyword, _Query(surrounding, form, kind)
                with suppress(RuntimeError):
                    if any(node.text().rstrip() == sample for node in query.find(syntax.root)):
                        found.setdefault(kind, query)
    # A parser also takes `lock (a) {}` for a constructor that is named "lock".
    if any(keywords.values()) and not keywords.get("constructor_declaration"):
        found.pop("constructor_declaration", None)
    return list(found.values())


def _samples(pattern: str, language: str) -> list[str]:
    """The pattern as plain code. `$$$` may stand where a name may not, as in a class's body."""
    name = "$x" if language == "php" else "X"
    many = r"\$\$\$[A-Z_0-9]*"
    lists = [re.sub(many, filler, pattern) for filler in (name, "", f"{name};")]
    return [re.sub(r"\$[A-Z_][A-Z_0-9]*\b", name, each) for each in dict.fromkeys(lists)]


def _kind_of(root: SgNode, text: str, start: int) -> tuple[str, bool]:
    """The innermost node that is exactly this text, and whether it starts with a keyword."""
    node, kind = root, ""
    while inner := [c for c in node.children() if c.range().start.index <= start]:
        node = inner[-1]
        if node.is_named() and node.text().rstrip() == text:
            kind = node.kind()
    return kind, not node.is_named() and node.text().isalpha()
