"""What the manifest readers share: the result, and finding lines in text."""

import re
from typing import Any, Final, Literal, NamedTuple

#: `dev` is for tests, tools and the build. `indirect` only pins what something else brings in.
Kind = Literal["direct", "dev", "indirect"]

_STRING: Final = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
HASH: Final = r"#[^\n]*"
SLASHES: Final = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_DEV_WORDS: Final = (
    r"(?i)(?<![a-z])(?:dev|develop|development|tests?|testing|docs?|lint|linting|ci|quality|typing"
    r"|bench|benchmarks?|tox|tools)(?![a-z])"
)


class Dependency(NamedTuple):
    #: As its registry has it, whatever alias the manifest gives it: `group:artifact` for Maven,
    #: an image without its tag, a Terraform provider's or module's source.
    name: str
    #: pypi, npm, go, maven, nuget, cargo, gem, composer, native (C and C++), hackage, hex, pub,
    #: swift, docker, system (apt, apk…), helm or terraform.
    ecosystem: str
    #: From 1.
    line: int
    kind: Kind = "direct"
    #: Where an alias is defined, as `FILE ALIAS`; or "local" for a package of the project itself.
    reference: str = ""
    #: In a catalog or a workspace: what other manifests call it.
    aliases: tuple[str, ...] = ()


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def matching(text: str, pattern: str, ecosystem: str, kind: Kind = "direct") -> list[Dependency]:
    """A dependency for each match of a pattern whose first group is the name."""
    return [
        Dependency(found[1], ecosystem, line_at(text, found.start(1)), kind)
        for found in re.finditer(pattern, text)
    ]


def _blank(text: str) -> str:
    """Spaces in place of all but the line ends."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def without_comments(text: str, comment: str) -> str:
    """The text with every offset kept. A comment mark inside a string is no comment."""
    pattern = re.compile(f"({comment})|{_STRING}", re.DOTALL)
    return pattern.sub(lambda found: _blank(found[0]) if found[1] else found[0], text)


def without(text: str, pattern: str) -> str:
    return re.sub(pattern, lambda found: _blank(found[0]), text, flags=re.DOTALL)


def kind_named(name: str) -> Kind:
    """What a file or a group with this name holds."""
    return "dev" if re.search(_DEV_WORDS, name) else "direct"


def line_of(text: str, *names: str) -> int:
    """Where the last name stands, as a whole word, after each of those before it."""
    at = 0
    for name in names:
        found = re.compile(rf"(?<![\w/-]){re.escape(name)}(?![\w/-])").search(text, at)
        at = found.start() if found else at
    return line_at(text, at)


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The mapping under these keys in parsed data, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def parse_yaml(text: str, path: str) -> Any:
    from lifecycle.formats.yaml import load_yaml

    return load_yaml(text, path, last_key_wins=True)


class Toml:
    """A TOML file's data, and the lines of its keys."""

    def __init__(self, text: str) -> None:
        import tomllib

        self.data = tomllib.loads(text)
        self._text = without_comments(text, HASH)
        self._headers: dict[tuple[str, ...], int] = {}
        for header in re.finditer(r"(?m)^[ \t]*\[([^\[\]\n=,]+)\][ \t]*$", self._text):
            keys = re.findall(rf"{_STRING}|[\w-]+", header[1])
            self._headers[tuple(key.strip("\"' ") for key in keys)] = header.start()

    def line_of(self, *keys: str, item: str = "") -> int:
        """The line of a key, or of a string in the array under it."""
        depth = next((n for n in range(len(keys), 0, -1) if keys[:n] in self._headers), 0)
        at = self._headers.get(keys[:depth], 0)
        for key in keys[depth:]:
            at = self._key_after(at, key)
        quoted = [self._text.find(f"{mark}{item}{mark}", at) for mark in "\"'" if item]
        return line_at(self._text, min((each for each in quoted if each >= 0), default=at))

    def _key_after(self, at: int, key: str) -> int:
        text, found = self._text, self._text.find(key, at)
        while found >= 0:
            before = text[text.rfind("\n", 0, found) + 1 : found].rstrip("\"' \t")
            after = text[found + len(key) :][:80].lstrip("\"' \t")
            if before[-1:] in ("", "{", ",", ".") and after[:1] in ("=", "."):
                return found
            found = text.find(key, found + 1)
        return at
