"""What one version of one file shows that the project uses."""

import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Final, NamedTuple

from detectors.technologies import COMMON_WORDS, technologies
from lifecycle.codebase.files import MAX_SOURCE_BYTES, skipped_by_name, source_of
from lifecycle.codebase.manifests import dependencies_in, is_manifest
from lifecycle.codebase.packages import canonical
from lifecycle.core.errors import BadInput
from lifecycle.discover.stream import HistoryStream

LANGUAGE: Final = "as the language"
#: The ecosystems that are not a language's registry.
FILE: Final = "file"
RESOURCE: Final = "resource"
ACTION: Final = "action"
NO_LANGUAGE: Final = frozenset({FILE, RESOURCE, ACTION, "docker", "helm", "terraform"})

_PROVIDERS: Final = {"aws": "AWS", "google": "Google Cloud", "azurerm": "Azure"}
_SERVERS: Final = ("as the database", "as the key-value store", "for messaging")
_ADAPTER: Final = re.compile(r"^(?:spring-(?:boot|cloud)-starter|quarkus|micronaut)-")


#: The ecosystem of a package that the repository itself defines.
OWN: Final = "own"

_NOT_THE_PRODUCT: Final = re.compile(
    r"(?i)(?:^|/)(?:_?examples?|samples?|demos?|_*fixtures?_*|test-?data|test[-_]?(?:cases|projects"
    r"|resources|files)|templates?|playgrounds?|bench(?:es|marks?|suite)?|fuzz|externals?|contrib"
    r"|__mocks__|\.devcontainer|tests?/[^/]+|src/(?:test|it))/"
)
_SUPPORTING: Final = re.compile(
    r"(?i)(?:^|/)(?:[\w-]*docs?|website|site|tools?|scripts?|[\w.]*tests?|e2e|ci|hack|\.\w+)/"
)
_OWN_NAME: Final = re.compile(
    r"""(?m)^(?:[ \t]{0,4}"name":\s*"|name\s*=\s*["']|module\s+|\s+name=["'])([@\w./-]+)"""
    r"|^(?:\t| {2}| {4})<artifactId>([\w.-]+)<(?![^\n]*\n(?:[^\n]*\n){0,3}?\s*</parent>)"
)
_VERSION: Final = re.compile(rb"\d\.\d[\w.+-]*")
_RESOURCE: Final = re.compile(r'\n[ \t]*resource\s+"?(\w+)')
_ACTION: Final = re.compile(r"""\buses:\s*["']?([\w.-]+/[\w.-]+)""")
_HOOKS: Final = ".pre-commit-config.yaml"
_HOOK: Final = re.compile(r"""(?m)^[ -]+id:\s*["']?([\w.]+)""")
_MOST_REMEMBERED: Final = 4000
_LONGEST_NAME: Final = 215


class Tool(NamedTuple):
    name: str
    #: As a title says it: "for tests". Empty for a package that is not in the table.
    role: str = ""
    #: From 0, a small helper, to 5. None for a package that is not in the table.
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
    listed = _Listed(_Patterns(), _Patterns(), {})
    for each in technologies():
        if each.weight:
            tool = listed.by_name[each.name] = Tool(each.name, each.role, float(each.weight))
            for pattern in each.patterns.split() or [each.name.lower()]:
                kind = listed.files if pattern[0] == "/" else listed.packages
                kind.add(pattern.removeprefix("/"), tool)
    return listed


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


class Trace(NamedTuple):
    ecosystem: str
    name: str
    #: Only for tests, tools or the build.
    is_dev: bool = False


class FileKind(NamedTuple):
    #: What the file shows by its name alone.
    by_name: frozenset[Trace] = frozenset()
    is_read: bool = False


@lru_cache(maxsize=1 << 15)
def kind_of(path: str) -> FileKind:
    folder = path[: path.rfind("/") + 1]
    if is_passed_over(folder):
        return FileKind()
    tool = tool_of_file(path)
    by_name = [Trace(FILE, tool.name, bool(_SUPPORTING.search(folder)))] if tool else []
    is_read = is_manifest(path) or folder == ".github/workflows/" or path == _HOOKS
    return FileKind(frozenset(by_name), is_read)


def is_product_code(path: str) -> bool:
    """Not a test, a tool, an example or documentation."""
    return not _SUPPORTING.search(path) and not is_passed_over(path[: path.rfind("/") + 1])


@lru_cache(maxsize=1 << 13)
def is_passed_over(folder: str) -> bool:
    """Whether it holds other people's code, examples or test data."""
    return bool(skipped_by_name(folder) or _NOT_THE_PRODUCT.search(folder))


class TraceReader:
    """Most changes to a manifest only move a version, and such a file is not parsed again."""

    def __init__(self, stream: HistoryStream) -> None:
        self._stream = stream
        self._known: dict[tuple[str, str | int], frozenset[Trace] | None] = {}

    def traces(self, path: str, blob: str) -> frozenset[Trace] | None:
        """None where that cannot be told: the file is broken, too large or not in the clone."""
        kind = kind_of(path)
        if not blob or not kind.is_read:
            return kind.by_name if blob else frozenset()
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        if (path, blob) not in self._known:
            if (data := self._stream.blob(blob, MAX_SOURCE_BYTES)) is None:
                return None
            shape = path, hash(_VERSION.sub(b"", data))
            if self._known.get(shape) is None:
                self._known[shape] = _read(path, data)
            self._known[path, blob] = self._known[shape]
        found = self._known[path, blob]
        return None if found is None else found | kind.by_name


def _read(path: str, data: bytes) -> frozenset[Trace] | None:
    text, skipped = source_of(data)
    if skipped:
        return frozenset() if skipped == "generated" else None
    if path.startswith(".github/workflows/") or path == _HOOKS:
        # Most actions and hooks are steps of a job, not choices. Only well-known tools count.
        named = (_HOOK if path == _HOOKS else _ACTION).findall(text)
        actions = (name for name in named if tool_of(ACTION, name).role)
        return frozenset(Trace(ACTION, name, True) for name in actions)
    if path.endswith((".tf", ".tofu")):
        resources = set(_RESOURCE.findall(f"\n{text}"))
        providers = (Trace("terraform", name.partition("_")[0]) for name in resources)
        return frozenset([*providers, *(Trace(RESOURCE, name) for name in resources)])
    try:
        declared = dependencies_in(path, text)
    except BadInput:
        return None
    is_supporting = bool(_SUPPORTING.search(path))
    traces = {
        Trace(each.ecosystem, each.name, is_supporting or each.kind == "dev")
        for each in declared
        if each.kind != "indirect" and each.ecosystem != "system" and len(each.name) < _LONGEST_NAME
    }
    if path.endswith((".cabal", ".gemspec", "proj")):
        traces.add(Trace(OWN, path.rpartition("/")[2].rpartition(".")[0]))
    # In Gopkg.toml, each `name` is a dependency's.
    elif not path.endswith("Gopkg.toml") and (own := _OWN_NAME.search(text)):
        traces.add(Trace(OWN, own[1] or own[2]))
    return frozenset(traces)
