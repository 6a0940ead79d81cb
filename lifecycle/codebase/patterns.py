"""What a rule looks for: code patterns as ast-grep writes them, and regular expressions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, Final, cast

from lifecycle.codebase.imports import Import, Syntax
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
    ),
    "csharp": (
        "class Z { Z z = %s; }",
        "%s class Z {}",
        "class Z { Z() { %s; } }",
        "class Z { Z() { %s } }",
        "class Z { %s }",
    ),
    "rust": ("fn z() { %s; }", "type Z = %s;"),
    "php": ("<?php %s;", "<?php %s"),
    "haskell": ("z = %s",),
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


def check_pattern(pattern: str, language: str) -> None:
    hint = "Write one whole expression or statement, with `$NAME` or `$$$` for what may vary."
    if re.fullmatch(r"\$+[A-Z_0-9]*", pattern):
        raise BadInput("bad_rule", f"The pattern `{pattern}` would match all code.", hint)
    if not any(_queries(pattern, each) for each in (language, *DIALECTS.get(language, ()))):
        raise BadInput("bad_rule", f"The pattern `{pattern}` is not valid {language}.", hint)


def find_pattern(syntax: Syntax, pattern: str, imports: Sequence[Import]) -> Iterator[SgNode]:
    for spelling in _spellings(pattern, imports):
        for query in _queries(spelling, syntax.grammar):
            yield from syntax.root.find_all(pattern=query)


def _spellings(pattern: str, imports: Sequence[Import]) -> set[str]:
    """After `import requests as r`, the pattern `requests.get($A)` is also `r.get($A)`."""
    spellings = {pattern}
    for each in imports:
        if not re.fullmatch(r"\w+", each.alias) or each.alias == "_":
            continue
        parts = [*re.findall(r"\w+", each.module), *filter(None, [each.member])]
        for start in range(len(parts)):
            name = r"(?:\.|::|\\)".join(parts[start:])
            spellings.add(re.sub(rf"(?<![\w.$:]){name}\b", each.alias, pattern))
    return spellings


@cache
def _queries(pattern: str, language: str) -> list[Any]:
    """What ast-grep takes for each way to read the pattern: `A<B>` is a type and an expression."""
    found: dict[str, Any] = {}
    for surrounding in (*_SURROUNDINGS.get(language, ()), "%s"):
        for sample in _samples(pattern, language):
            syntax = Syntax("", surrounding % sample + "\n", language)
            kind = _kind_of(syntax.root, sample, surrounding.index("%s"))
            if not kind or syntax.broken_lines():
                continue
            query = {"context": surrounding % pattern + "\n", "selector": kind}
            # One that does not find its own sample would never find anything.
            with suppress(RuntimeError):
                if syntax.root.find(pattern=cast(Any, query)):
                    found.setdefault(kind, query)
    return list(found.values())


def _samples(pattern: str, language: str) -> list[str]:
    """The pattern as plain code. `$$$` may stand where a name may not, as in a class's body."""
    name = "$x" if language == "php" else "X"
    many = r"\$\$\$[A-Z_0-9]*"
    lists = [re.sub(many, filler, pattern) for filler in (name, "", f"{name};")]
    return [re.sub(r"\$[A-Z_][A-Z_0-9]*\b", name, each) for each in dict.fromkeys(lists)]


def _kind_of(root: SgNode, text: str, start: int) -> str:
    """The innermost node that is exactly this text."""
    node, kind = root, ""
    while inner := [c for c in node.children() if c.range().start.index <= start]:
        node = inner[-1]
        if node.is_named() and node.text().rstrip() == text:
            kind = node.kind()
    return kind
