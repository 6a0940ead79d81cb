"""The manifests of JavaScript, PHP, Ruby and Elixir."""

import json
import re
from collections.abc import Iterator
from typing import Final

from lifecycle.codebase.manifests.base import (
    HASH,
    SLASHES,
    Dependency,
    Kind,
    kind_named,
    line_at,
    table,
    version_in,
    without_comments,
)

_NPM: Final[dict[str, Kind]] = {
    "dependencies": "direct",
    "peerDependencies": "direct",
    "optionalDependencies": "direct",
    "devDependencies": "dev",
}
_ALIASED: Final = re.compile(r"(?:npm|jsr):/?((?:@[^/@]+/)?[^/@]+)@?(.*)")


def _entries(text: str, sections: dict[str, Kind]) -> Iterator[tuple[str, str, int, Kind]]:
    data = json.loads(text)
    for section, kind in sections.items():
        # The least indented key of that name is the top-level one.
        keys = re.finditer(rf'([ \t]*)"{section}"\s*:\s*\{{', text) if table(data, section) else ()
        at = min(((len(key[1]), key.end()) for key in keys), default=(0, 0))[1]
        for name, value in table(data, section).items():
            at = max(at, text.find(f'"{name}"', at))
            yield name, version_in(value), line_at(text, at), kind


def package_json(text: str, path: str) -> Iterator[Dependency]:
    for name, version, line, kind in _entries(text, _NPM):
        real = _ALIASED.match(version)
        yield Dependency(real[1] if real else name, "npm", line, kind, real[2] if real else version)


def deno(text: str, path: str) -> Iterator[Dependency]:
    strict = re.sub(r",(?=\s*[}\]])", " ", without_comments(text, SLASHES))
    for _, target, line, kind in _entries(strict, {"imports": "direct"}):
        if real := _ALIASED.match(target):
            yield Dependency(real[1], "npm", line, kind, real[2])


def composer(text: str, path: str) -> Iterator[Dependency]:
    for name, version, line, kind in _entries(text, {"require": "direct", "require-dev": "dev"}):
        if name != "php":
            yield Dependency(name, "composer", line, kind, version)


def gems(text: str, path: str) -> Iterator[Dependency]:
    declared = re.compile(
        r"""(?:^|[\s.;])(gem|add_\w*dependency)[\s(]+(?:["']|%q<)([\w.-]+)["'>]"""
        r"""(?:\.freeze)?(?:\s*,\s*\[?["']([^"']*))?(.*)"""
    )
    blocks: list[Kind] = []
    for number, line in enumerate(without_comments(text, HASH).split("\n"), 1):
        if found := declared.search(line):
            group = "".join(re.findall(r"groups?\b(.*)", found[4]))
            is_dev = "dev" in (*blocks, kind_named(found[1]), kind_named(group))
            yield Dependency(found[2], "gem", number, "dev" if is_dev else "direct", found[3] or "")
        elif re.search(r"\bdo\b[^\"']*$|^\s*(?:if|unless|case|begin|def)\b", line):
            is_group = line.lstrip().startswith("group") and "production" not in line
            blocks.append(kind_named(line) if is_group else "direct")
        elif line.strip() == "end" and blocks:
            blocks.pop()


def mix(text: str, path: str) -> Iterator[Dependency]:
    text = without_comments(text, HASH)
    declared = (
        r"""\{\s*:(\w+)\s*,\s*(?:"([~><=\d][^"]*)"|(?:git|github|path|in_umbrella):)([^}]*)"""
    )
    for found in re.finditer(declared, text):
        kind = kind_named(found[3].partition("only:")[2])
        yield Dependency(found[1], "hex", line_at(text, found.start(1)), kind, found[2] or "")
