"""The manifests of Go, Rust, C, C++, Haskell, Swift and Dart."""

import json
import re
from collections.abc import Iterator
from typing import Any, Final

from lifecycle.codebase.manifests.base import (
    HASH,
    SLASHES,
    Dependency,
    Kind,
    Toml,
    items,
    kind_named,
    line_at,
    line_of,
    parse_yaml,
    table,
    version_in,
    without,
    without_comments,
)

_CARGO: Final[dict[str, Kind]] = {
    "dependencies": "direct",
    "dev-dependencies": "dev",
    "build-dependencies": "dev",
}


def go_mod(text: str, path: str) -> Iterator[Dependency]:
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = code.replace("(", " ( ").split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        verb, *rest = [block, *words] if block else words or [""]
        if verb == "require" and len(rest) == 2:
            kind: Kind = "indirect" if comment.strip().startswith("indirect") else "direct"
            yield Dependency(rest[0].strip('"'), "go", number, kind, rest[1])


def go_dep(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    for each in map(table, items(toml.data.get("constraint"))):
        if isinstance(name := each.get("name"), str):
            yield Dependency(name, "go", toml.line_of(item=name), "direct", version_in(each))


def cargo(text: str, path: str) -> Iterator[Dependency]:
    toml = Toml(text)
    targets = [("target", name) for name in table(toml.data, "target")]
    for parent in ((), ("workspace",), *targets):
        for section, kind in _CARGO.items():
            for alias, value in table(toml.data, *parent, section).items():
                name = str(table(value).get("package", alias))
                line = toml.line_of(*parent, section, alias)
                yield Dependency(name, "cargo", line, kind, version_in(value))


def cmake(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(without(text, r"#\[(=*)\[.*?\]\1\]"), HASH)
    declared = (
        r"(?im)^[ \t]*(?:(?:find_package|find_dependency|FetchContent_Declare|ExternalProject_Add"
        r"|hunter_add_package)\s*\(\s*|pkg_(?:check_modules|search_module)\s*\(\s*\w+"
        r"(?:\s+(?:REQUIRED|QUIET|IMPORTED_TARGET|GLOBAL))*\s+"
        r"""|CPM(?:Add|Find)Package\s*\(\s*(?:NAME\s+|"\w+:[\w.-]+/))"?([\w.+-]+)"""
    )
    for found in re.finditer(declared, text):
        yield Dependency(found[1], "native", line_at(text, found.start(1)))


def conan(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, HASH)
    if path.endswith(".txt"):
        lists = r"\[(\w*)requires\]([^\[]*(?:(?<=/)\[[^\[]*)*)"
    else:
        lists = r"\b(\w*)requires\s*(?:=\s*[\[(]|\(|=)((?:\s*[\"'][^\"'\n]*[\"']\s*,?)+)"
    for listed in re.finditer(lists, text):
        for found in re.finditer(r"(?<![\w.@/+-])([\w.+-]+)/([^\s@\"']+)", listed[2]):
            line = line_at(text, listed.start(2) + found.start())
            yield Dependency(found[1], "native", line, "dev" if listed[1] else "direct", found[2])


def vcpkg(text: str, path: str) -> Iterator[Dependency]:
    data = table(json.loads(text))
    for owner in (data, *table(data, "features").values()):
        for entry in items(table(owner).get("dependencies")):
            name = str(table(entry).get("name", entry))
            yield Dependency(name, "native", line_of(text, '"dependencies"', f'"{name}"'))


def meson(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, HASH)
    for found in re.finditer(r"\b(?:dependency|subproject)\(\s*'([\w.+-]+)'", text):
        yield Dependency(found[1], "native", line_at(text, found.start(1)))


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


def swift(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, SLASHES)
    for found in re.finditer(r'\.package\([^)]*?url:\s*"[^"]*/([\w.-]+?)(?:\.git)?"', text):
        yield Dependency(found[1], "swift", line_at(text, found.start(1)))


def pods(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, HASH)
    for found in re.finditer(r"""(?m)^[ \t]*pod[ (]+["']([\w.+-]+)""", text):
        yield Dependency(found[1], "swift", line_at(text, found.start(1)))


def pubspec(text: str, path: str) -> Iterator[Dependency]:
    data, bare = parse_yaml(text, path), without_comments(text, HASH)
    for section in ("dependencies", "dev_dependencies"):
        for name, value in table(data, section).items():
            line = line_of(bare, f"{section}:", f"{name}:")
            yield Dependency(name, "pub", line, kind_named(section), version_in(value))
