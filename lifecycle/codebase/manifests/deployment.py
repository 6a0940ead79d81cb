"""Dockerfiles, Compose files, Helm charts, and Terraform's providers and modules."""

import re
from collections.abc import Iterator
from typing import Final

from lifecycle.codebase.manifests.base import (
    HASH,
    SLASHES,
    Dependency,
    Kind,
    items,
    kind_named,
    line_at,
    parse_yaml,
    table,
    without,
    without_comments,
)

_INSTALLERS: Final = {
    "system": r"(?:apt-get|apt|yum|dnf|microdnf|zypper)(?: +-\S+)* +install|apk(?: +-\S+)* +add",
    "pypi": r"pip[3x]? +install|(?:uv|poetry) +add",
    "npm": r"p?npm +(?:install|i|add)|yarn +(?:global +)?add",
    "gem": r"gem +install",
    "cargo": r"cargo +install",
    "go": r"go +(?:install|get)",
    "composer": r"composer +(?:global +)?require",
}
_TAKES_A_VALUE: Final = (
    r"(?<!\S)(?:-[rcetifvo]|--(?:requirement|constraint|target|prefix|virtual|repository|version"
    r"|(?:extra-)?index-url|find-links|trusted-host|registry|python|root|path|git))\s+[^\s-]\S*"
)


def dockerfile(text: str, path: str) -> Iterator[Dependency]:
    text = without(text, r"(?m)^[ \t]*#[^\n]*")
    kind = kind_named(path.rpartition("/")[2])
    defaults = dict(re.findall(r"""(?im)^[ \t]*ARG\s+(\w+)=["']?([^\s"']*)""", text))
    stages = {"scratch", *map(str.lower, re.findall(r"(?im)^[ \t]*FROM\s.*\sAS\s+(\S+)", text))}
    used = r"(?im)^[ \t]*(?:FROM\s+(?:--\S+\s+)*|COPY\s+--from=)(\S+)(?:[ \t]+AS[ \t]+(\S+))?"
    for found in re.finditer(used, text):
        written = re.sub(r"\$\{?(\w+)\}?", lambda name: defaults.get(name[1], name[0]), found[1])
        if written.lower() not in stages or written == found[2]:
            yield from _image(written, line_at(text, found.start(1)), kind)
    for run in re.finditer(r"(?im)^[ \t]*RUN\s(?:.*\\[ \t]*\n(?:[ \t]*\n)*)*.*", text):
        for name, ecosystem, offset in _installed(run[0]):
            yield Dependency(name, ecosystem, line_at(text, run.start() + offset), kind)


def _installed(command: str) -> Iterator[tuple[str, str, int]]:
    command = without(command.replace("\\", " "), r"\b(?:echo|printf)\s[^&;|]*")
    for ecosystem, installer in _INSTALLERS.items():
        for call in re.finditer(rf"\b(?:{installer})\s([^&;|#]*)", command):
            arguments = without(call[1], _TAKES_A_VALUE)
            for word in re.finditer(r"""(?<!\S)["']?(@?[A-Za-z][\w./+-]*)""", arguments):
                yield word[1], ecosystem, call.start(1) + word.start()


def images(text: str, path: str) -> Iterator[Dependency]:
    """In a Compose file or a chart's values."""
    parse_yaml(text, path)
    text, kind = without_comments(text, HASH), kind_named(path.rpartition("/")[2])
    named = r"""(?m)(?:^[ \t-]*|[{,] *)(?:image|repository):[ \t]+["']?([^\s"',]+)"""
    for found in re.finditer(named, text):
        written = re.sub(r"\$\{\w+:?-([^}]*)\}", r"\1", found[1]).rstrip("}")
        yield from _image(written, line_at(text, found.start(1)), kind)


def _image(written: str, line: int, kind: Kind) -> Iterator[Dependency]:
    written = re.sub(r"^(?:\$\{?\w+\}?/|docker\.io/)?(?:library/)?", "", written)
    found = re.fullmatch(
        r"((?:[\w.-]+:\d+/|\d[\w.-]+/)?[A-Za-z][\w./-]*)(?::([^@/]*))?(?:@.*)?", written
    )
    if found:
        yield Dependency(found[1], "docker", line, kind)


def helm_chart(text: str, path: str) -> Iterator[Dependency]:
    bare = without_comments(text, HASH)
    start = max(bare.find("dependencies:"), 0)
    for entry in items(table(parse_yaml(text, path)).get("dependencies")):
        if isinstance(name := table(entry).get("name"), str):
            found = re.compile(rf"""name:\s*["']?{re.escape(name)}(?![\w-])""").search(bare, start)
            line = line_at(bare, found.start() if found else start)
            yield Dependency(name, "helm", line)


def configuration(text: str, path: str) -> Iterator[Dependency]:
    """A resource needs its provider, declared or not: it is listed once, at its first use."""
    text = _code(text)
    providers = {"terraform"}
    for block in re.finditer(r"required_providers\s*\{((?:[^{}]|\{[^{}]*\})*)\}", text):
        for entry in re.finditer(r'([\w-]+)\s*=\s*(?:\{([^{}]*)\}|"([^"]*)")', block[1]):
            fields: dict[str, str] = dict(re.findall(r'(\w+)\s*=\s*"([^"]*)"', entry[2] or ""))
            line = line_at(text, block.start(1) + entry.start())
            providers.add(entry[1])
            yield Dependency(fields.get("source") or entry[1], "terraform", line)
    used = r'(?m)^[ \t]*(?:provider\s+"?([\w-]+)"?\s*\{|(?:resource|data)\s+"([A-Za-z0-9-]+)[_"])'
    for found in re.finditer(used, text):
        if (name := found[1] or found[2]) not in providers:
            providers.add(name)
            yield Dependency(name, "terraform", line_at(text, found.start()))
    sourced = r'(?m)^[ \t]*module\s+"[^"]*"\s*\{(?:(?!^\}).|\n)*?\bsource\s*=\s*"([^"]*)"'
    for found in re.finditer(sourced, text):
        source = re.sub(r"^(?:git::)?(?:\w+://)?(?:git@)?|(?:\.git)?(?://.*|\?.*)?$", "", found[1])
        if not source.startswith((".", "/")):
            yield Dependency(source.replace(":", "/"), "terraform", line_at(text, found.start(1)))


def resources(text: str) -> list[tuple[str, int]]:
    """The type and line of each resource, which is what Terraform has in place of imports."""
    text = _code(text)
    blocks = re.finditer(r'(?m)^[ \t]*resource\s+"?(\w+)', text)
    return [(found[1], line_at(text, found.start(1))) for found in blocks]


def _code(text: str) -> str:
    text = without(text, r"<<-?(\w+)\n.*?\n[ \t]*\1\b")
    return without_comments(text, f"{HASH}|{SLASHES}")
