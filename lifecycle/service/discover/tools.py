"""What a package or a file stands for: a well-known tool, or else the family that it belongs to."""

import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.codebase.packages import canonical

LANGUAGE: Final = "as the language"
#: The ecosystems that are not a language's registry.
FILE: Final = "file"
RESOURCE: Final = "resource"
ACTION: Final = "action"
NO_LANGUAGE: Final = frozenset({FILE, RESOURCE, ACTION, "docker", "helm", "terraform"})

_PROVIDERS: Final = {"aws": "AWS", "google": "Google Cloud", "azurerm": "Azure"}
_SERVERS: Final = ("as the database", "as the key-value store", "for messaging")
_ADAPTER: Final = re.compile(r"^(?:spring-(?:boot|cloud)-starter|quarkus|micronaut)-")

_COMMON: Final = """
    api app base build cache cli client code common config core crypto data db debug dev docs error
    errors events file files go http image io json lib log logger mail make net next node parser
    path plugin process proxy request requests sdk server service store stream task test testing
    tests text time tools types ui url util utils version web
    bolt chef click dep echo express fiber flow got helm hyper invoke just less lit play pest realm
    relay room sled solid stack tracing warp wire
"""
COMMON_WORDS: Final = frozenset(_COMMON.split())


class Tool(NamedTuple):
    name: str
    #: As a title says it: "for tests". Empty for a package that tools.txt does not list.
    role: str = ""
    #: From 0, a small helper, to 5. None for a package that tools.txt does not list.
    weight: float | None = None

    @property
    def is_client(self) -> bool:
        return self.role.endswith(" client") and self.role != "as the HTTP client"


class _Patterns:
    def __init__(self) -> None:
        self._exact: dict[str, Tool] = {}
        self._globs: list[tuple[str, str, Tool]] = []

    def add(self, pattern: str, tool: Tool) -> None:
        if "*" in pattern:
            self._globs.append((max(pattern.split("*"), key=len), pattern, tool))
        else:
            self._exact.setdefault(pattern, tool)

    def find(self, *names: str) -> Tool | None:
        exact = (self._exact[name] for name in names if name in self._exact)
        joined = " ".join(names)
        matched = (
            tool
            for part, glob, tool in self._globs
            if part in joined and any(fnmatchcase(name, glob) for name in names)
        )
        return next(exact, None) or next(matched, None)


class _Listed(NamedTuple):
    packages: _Patterns
    files: _Patterns
    by_name: dict[str, Tool]


@cache
def _listed() -> _Listed:
    listed, role, weight = _Listed(_Patterns(), _Patterns(), {}), "", 0.0
    for line in Path(__file__).with_name("tools.txt").read_text("utf-8").splitlines():
        if heading := re.fullmatch(r"\[([\d.]+) \| (.*)\]", line):
            weight, role = float(heading[1]), heading[2]
        elif line and not line.startswith("#"):
            for name, _, patterns in (entry.partition(": ") for entry in line.split("; ")):
                tool = listed.by_name[name] = Tool(name, role, weight)
                for pattern in patterns.split() or [name.lower()]:
                    kind = listed.files if pattern[0] == "/" else listed.packages
                    kind.add(pattern.removeprefix("/"), tool)
    return listed


@cache
def tool_names() -> frozenset[str]:
    """The names of the well-known tools in lower case, less those that are everyday words."""
    names = (tool.name.lower() for tool in _listed().by_name.values() if tool.role)
    return frozenset(names) - COMMON_WORDS


def tool_of_file(path: str) -> Tool | None:
    """The tool that a file shows by its name alone, such as `.travis.yml`."""
    *folders, name = path.split("/")
    hidden = next((at for at, folder in enumerate(folders) if folder.startswith(".")), None)
    inside = () if hidden is None else ("/".join([*folders[hidden:], name]),)
    return _file_tool(*inside, name)


@lru_cache(maxsize=1 << 15)
def _file_tool(*names: str) -> Tool | None:
    return _listed().files.find(*names)


@cache
def tool_of(ecosystem: str, name: str) -> Tool:
    if ecosystem == FILE:
        return _listed().by_name[name]
    full, short = canonical(name, ecosystem), short_name(ecosystem, name)
    packages = _listed().packages
    # A framework's adapter, such as `spring-boot-starter-kafka`, stands for what it adapts.
    adapted = _ADAPTER.sub("", short) if ecosystem == "maven" else short
    found = (
        packages.find(f"maven={adapted}", adapted, adapted[5:] if adapted[:5] == "data-" else "")
        if adapted != short
        else None
    )
    if not (found and found.role):
        found = packages.find(f"{ecosystem}={full}", f"{ecosystem}={short}", full, short)
    return found or Tool(_family(ecosystem, name))


@cache
def tools_of(ecosystem: str, name: str) -> tuple[Tool, ...]:
    """The tool, and for a datastore's client the client too: one may be swapped for another."""
    tool = tool_of(ecosystem, name)
    if tool.role in _SERVERS and ecosystem not in NO_LANGUAGE:
        return tool, Tool(_family(ecosystem, name), f"as the {tool.name} client", 2.0)
    return (tool,)


def short_name(ecosystem: str, name: str) -> str:
    """Without its group, host or registry."""
    name = canonical(name, ecosystem)
    if ecosystem == "go":
        return "/".join(name.split("/")[1:3]) or name
    if ecosystem in ("docker", "terraform", "swift"):
        return name.rpartition("/")[2]
    return name.rpartition(":")[2]


def _family(ecosystem: str, name: str) -> str:
    """One name for the packages that are released together."""
    if ecosystem == "go":
        return re.sub(r"^github\.com/", "", "/".join(canonical(name, "go").split("/")[:3]))
    if ecosystem == "nuget":
        return ".".join(name.split(".")[: 3 if name.startswith(("Microsoft.", "Azure.")) else 2])
    if ecosystem == RESOURCE:
        provider, service, *_ = (*name.split("_"), "")
        return f"{_PROVIDERS.get(provider, provider)} {service}".strip()
    if ecosystem == "maven":
        # An artifact such as `core` means nothing without its group.
        artifact = short_name(ecosystem, name)
        return name if artifact in COMMON_WORDS else artifact
    return canonical(name, ecosystem)
