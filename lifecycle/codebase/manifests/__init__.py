"""The dependencies that a manifest declares, read from its text. No manifest is ever run."""

import re
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Final

from detectors.words import word_lists
from lifecycle.codebase.manifests.base import Dependency, line_at, without, without_comments
from lifecycle.core.errors import BadInput

__all__ = ["MANIFEST_GLOBS", "Dependency", "dependencies_in", "is_manifest"]

#: Each file name's plain ending, its glob, and its reader.
_GLOBS: Final = [
    (glob.rpartition("*")[2], glob, reader)
    for reader, globs in word_lists(Path(__file__).with_name("readers.txt")).items()
    for glob in globs
]
#: As the last parts of a path. For git, put `:(glob)**/` before each.
MANIFEST_GLOBS: Final = tuple(glob for _, glob, _ in _GLOBS)
_ENDINGS: Final = tuple({ending for ending, _, _ in _GLOBS if ending})
_NO_MANIFEST: Final = (".md", ".rst", ".dockerignore")
#: Other files that build or deploy, where no reader knows how a dependency is written.
_BUILD_FILE: Final = (
    r"(?i)\.(?:ya?ml|toml|cfg|ini|sh|bash|ps1|mk|bzl|bazel|nix|hcl|tfvars|bicep|podspec|nuspec"
    r"|\w+proj|ipynb|html|rockspec|opam|nimble|zon|mill|wrap)$"
    r"|(?:^|/)(?:buildSrc/|build-logic/|\.devcontainer/|(?:dep|req|package).*\.(?:txt|in)$)"
    r"|(?:^|/)(?:(?:make|gnumake|just|jenkins|proc|brew|cart|vagrant|earth|tilt|apt|cpan|rake)file"
    r"|build|workspace|description|(?:ivy|build)\.xml|build\.(?:sc|zig)|project/\w+\.scala"
    r"|(?:nox|fab)file\.py|(?:bower|import_?map|dotnet-tools|elm|manifest)\.json|rebar\.config)$"
)
#: YAML also holds translations and API descriptions, which have none of these words or keys.
_BUILD_YAML: Final = (
    r"(?im)\A.*(?:deploy|k8s|kube|helm|chart|values|compose|ansible|role|infra|ci\b|pipeline|env"
    r"|conda|workspace|package|project|stack|meta|build|\.github)|^[ -]*(?:apiVersion|jobs|steps"
    r"|stages|script|repos|image|tasks|hosts|services|Resources|\w*(?:dependencies|packages)):"
)
#: Where a script declares its own dependencies, a notebook imports, or a page loads a library.
_INLINE: Final = (
    r"(?m)^# /// script\n(?:#.*\n)+|^(?:#:package|//DEPS|//> using|@file:DependsOn|@Grab).*"
    r"""|<script[^>]* src=.*|(?:^ *|"source": ?\[)" *(?:import |from |[!%]).*"""
)
#: What names a package without depending on it. Kubernetes has a key `requests`.
_NO_DEPENDENCY: Final = (
    r"<!--.*?-->|<(exclusions|description|name|groupId)>.*?</\1>"
    r"""|\b(?:description|summary|keywords|title)"? *[:=] *(?:"[^"]*"|[^\n]*)"""
    r"|\b(?:exclude\w*|uninstall|remove|purge|echo)\b[^\n&;]*|(?<!\S)requests: *[{\n]"
)


def is_manifest(path: str) -> bool:
    return _reader_of(path) is not None


def dependencies_in(
    path: str, text: str, catalog: Callable[[str], str] = lambda name: ""
) -> list[Dependency]:
    """In the order of their lines. Raises `BadInput` (`unparsable`) for a broken manifest.

    `catalog` gives the text of the nearest Gradle catalog, or pnpm or Cargo workspace, of a name.
    """
    if not text or (reader := _reader_of(path)) is None or text.isspace():
        return []
    module, _, function = reader.partition(".")
    read = getattr(import_module(f"{__name__}.{module}"), function)
    try:
        found = set(read(text.removeprefix("\ufeff").replace("\r\n", "\n"), path))
    except (ValueError, RecursionError, BadInput) as error:
        cause = error.message if isinstance(error, BadInput) else error
        raise BadInput("unparsable", f"{path} cannot be parsed: {cause}", "Correct it.") from None
    catalog = cache(catalog)
    followed = (real for each in found for real in _followed(each, catalog))
    return sorted(followed, key=lambda dependency: (dependency.line, dependency))


def _followed(dependency: Dependency, catalog: Callable[[str], str]) -> list[Dependency]:
    """The packages that an alias stands for. Gradle's aliases are no names of packages."""
    file, _, alias = dependency.reference.partition(" ")
    names = _aliases(file, catalog(file)).get(_plain(alias), []) if alias else []
    fallback = [dependency] if dependency.name else []
    return [dependency._replace(name=name) for name in names] or fallback


def _plain(alias: str) -> str:
    return re.sub(r"[-_]", ".", alias)


@lru_cache(maxsize=16)
def _aliases(name: str, text: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    with suppress(BadInput):
        for each in dependencies_in(name, text):
            for alias in each.aliases:
                found.setdefault(_plain(alias), []).append(each.name)
    return found


@lru_cache(maxsize=1024)
def is_build_file(path: str) -> bool:
    return is_manifest(path) or bool(re.search(_BUILD_FILE, path))


def build_lines(path: str, text: str) -> dict[int, str]:
    """By number, the lines that could name a dependency in a way that no reader knows."""
    if not is_build_file(path) or path.endswith((".ipynb", ".html")):
        spans = ((line_at(text, found.start()), found[0]) for found in re.finditer(_INLINE, text))
        return {n: line for first, span in spans for n, line in enumerate(span.split("\n"), first)}
    if path.endswith((".yml", ".yaml")) and not re.search(_BUILD_YAML, f"{path}\n{text}"):
        return {}
    comment = r"(?<!\S)(?:#|//|-- )[^\n]*|(?<!\S)/\*[\s*].*?\*/"
    return dict(enumerate(without(without_comments(text, comment), _NO_DEPENDENCY).split("\n"), 1))


def _reader_of(path: str) -> str | None:
    if path.endswith(_NO_MANIFEST):
        return None
    folder, _, name = path.rpartition("/")
    is_in_requirements = name.endswith((".txt", ".in")) and "/requirements/" in f"/{folder}/"
    # Most names fail on their ends, which spares compiling each glob at start-up.
    for ending, glob, reader in _GLOBS if name.endswith(_ENDINGS) or "Dockerfile" in name else ():
        if name.endswith(ending) and fnmatchcase(name, glob):
            return reader
    return "scripting.requirements" if is_in_requirements else None
