"""The manifests of Swift and Dart."""

import re
from collections.abc import Iterator

from lifecycle.codebase.manifests.base import (
    HASH,
    SLASHES,
    Dependency,
    kind_named,
    line_at,
    line_of,
    parse_yaml,
    table,
    version_in,
    without_comments,
)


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
