"""What one version of one file shows that the project uses."""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from lifecycle.codebase.files import MAX_SOURCE_BYTES, skipped_by_name, source_of
from lifecycle.codebase.manifests import dependencies_in, is_manifest
from lifecycle.core.errors import BadInput
from lifecycle.git.stream import HistoryStream
from lifecycle.service.discover.tools import ACTION, FILE, RESOURCE, tool_of, tool_of_file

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
_DOCUMENT: Final = re.compile(
    r"(?i)(?:[^/]+/){0,2}(?:architecture|design|contributing|hacking|agents|claude|gemini"
    r"|copilot-instructions|change(?:log|s)|history|news|upgrading)(?:\.(?:md|mdx|rst|txt|adoc))?"
)
_OWN_NAME: Final = re.compile(
    r"""(?m)^(?:[ \t]{0,4}"name":\s*"|name\s*=\s*["']|module\s+|\s+name=["'])([@\w./-]+)"""
    r"|^(?:\t| {2}| {4})<artifactId>([\w.-]+)<(?![^\n]*\n(?:[^\n]*\n){0,3}?\s*</parent>)"
)
_VERSION: Final = re.compile(rb"\d\.\d[\w.+-]*")
_RESOURCE: Final = re.compile(r'\n[ \t]*resource\s+"?(\w+)')
_ACTION: Final = re.compile(r"""\buses:\s*["']?([\w.-]+/[\w.-]+)""")
_MOST_REMEMBERED: Final = 4000
_LONGEST_NAME: Final = 215


class Trace(NamedTuple):
    ecosystem: str
    name: str
    #: Only for tests, tools or the build.
    is_dev: bool = False


class FileKind(NamedTuple):
    #: What the file shows by its name alone.
    by_name: frozenset[Trace] = frozenset()
    is_read: bool = False
    #: A page that may state decisions.
    is_document: bool = False


@lru_cache(maxsize=1 << 15)
def kind_of(path: str) -> FileKind:
    folder = path[: path.rfind("/") + 1]
    if _is_passed_over(folder):
        return FileKind()
    tool = tool_of_file(path)
    by_name = [Trace(FILE, tool.name, bool(_SUPPORTING.search(folder)))] if tool else []
    is_read = is_manifest(path) or folder == ".github/workflows/"
    return FileKind(frozenset(by_name), is_read, bool(_DOCUMENT.fullmatch(path)))


def is_product_code(path: str) -> bool:
    """Not a test, a tool, an example or documentation."""
    return not _SUPPORTING.search(path) and not _is_passed_over(path[: path.rfind("/") + 1])


@lru_cache(maxsize=1 << 13)
def _is_passed_over(folder: str) -> bool:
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
    if path.startswith(".github/workflows/"):
        # Most actions are steps of a job, not choices. Only well-known tools count.
        actions = (name for name in _ACTION.findall(text) if tool_of(ACTION, name).role)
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
