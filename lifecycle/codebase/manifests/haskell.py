"""The manifests of Cabal, hpack and Stack."""

import re
from collections.abc import Iterator
from typing import Any

from lifecycle.codebase.manifests.base import (
    HASH,
    Dependency,
    Kind,
    items,
    line_at,
    line_of,
    parse_yaml,
    table,
    without,
    without_comments,
)


def cabal(text: str, path: str) -> Iterator[Dependency]:
    text = without(text, r"--[^\n]*")
    # A field goes on over the lines that are indented more than its name.
    field = r"(?im)^([ \t]*)build-depends[ \t]*:(.*(?:\n(?:\1[ \t]+.*|[ \t]*$))*)"
    for listed in re.finditer(field, text):
        stanzas = re.findall(r"(?m)^[A-Za-z-]+", text[: listed.start()])
        is_dev = "".join(stanzas[-1:]).lower() in ("test-suite", "benchmark")
        entries = without(listed[2], r"\{[^}]*\}")
        for found in re.finditer(r"(?:^|,)\s*([A-Za-z0-9][\w-]*)([^,]*)", entries):
            line = line_at(text, listed.start(2) + found.start(1))
            version = " ".join(found[2].split())
            yield Dependency(found[1], "hackage", line, "dev" if is_dev else "direct", version)


def hpack(text: str, path: str) -> Iterator[Dependency]:
    bare = without_comments(text, HASH)

    def within(value: Any, keys: tuple[str, ...]) -> Iterator[Dependency]:
        kind: Kind = "dev" if keys[:1] in (("tests",), ("benchmarks",)) else "direct"
        if keys[-1:] == ("dependencies",):
            for entry in [value] if isinstance(value, str) else value or []:
                name, _, version = str(table(entry).get("name", entry)).partition(" ")
                line = line_of(bare, *(f"{key}:" for key in keys), name)
                yield Dependency(name, "hackage", line, kind, version)
            return
        for key, inner in table(value).items():
            yield from within(inner, (*keys, key))
        for inner in items(value):
            yield from within(inner, keys)

    return within(parse_yaml(text, path), ())


def stack(text: str, path: str) -> Iterator[Dependency]:
    bare = without_comments(text, HASH)
    for entry in items(table(parse_yaml(text, path)).get("extra-deps")):
        if found := re.match(r"([\w-]+?)-(\d[\d.]*)(?:@|$)", str(entry)):
            line = line_of(bare, "extra-deps", entry)
            yield Dependency(found[1], "hackage", line, "indirect", found[2])
