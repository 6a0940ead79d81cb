"""Terraform's providers and modules."""

import re
from collections.abc import Iterator

from lifecycle.codebase.manifests.base import (
    HASH,
    SLASHES,
    Dependency,
    line_at,
    without,
    without_comments,
)


def configuration(text: str, path: str) -> Iterator[Dependency]:
    """A resource needs its provider, declared or not: it is listed once, at its first use."""
    text = _code(text)
    providers = {"terraform"}
    for block in re.finditer(r"required_providers\s*\{((?:[^{}]|\{[^{}]*\})*)\}", text):
        for entry in re.finditer(r'([\w-]+)\s*=\s*(?:\{([^{}]*)\}|"([^"]*)")', block[1]):
            fields: dict[str, str] = dict(re.findall(r'(\w+)\s*=\s*"([^"]*)"', entry[2] or ""))
            line = line_at(text, block.start(1) + entry.start())
            providers.add(entry[1])
            version = fields.get("version") or entry[3] or ""
            yield Dependency(fields.get("source") or entry[1], "terraform", line, version=version)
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
