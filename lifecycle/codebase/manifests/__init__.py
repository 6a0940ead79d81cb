"""The dependencies that a manifest declares, read from its text. No manifest is ever run."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from importlib import import_module
from typing import Final

from lifecycle.codebase.manifests.base import (
    SLASHES,
    Dependency,
    Kind,
    matching,
    without,
    without_comments,
)
from lifecycle.core.errors import BadInput

__all__ = ["MANIFEST_GLOBS", "Dependency", "Kind", "dependencies_in", "is_manifest"]

#: Each reader, as `module.function`, with the files that it reads. The first match wins.
_READERS: Final = {
    "deployment.helm_chart": "Chart.yaml requirements.yaml",
    "compiled.cmake": "CMakeLists.txt *.cmake",
    "scripting.requirements": "*requirements*.txt *requirements*.in requirements/*.txt "
    "requirements/*.in constraints*.txt",
    "scripting.pyproject": "pyproject.toml",
    "scripting.pipfile": "Pipfile",
    "scripting.setup_py": "setup.py",
    "scripting.setup_cfg": "setup.cfg",
    "scripting.conda": "environment.yml environment.yaml",
    "scripting.package_json": "package.json",
    "scripting.pnpm_workspace": "pnpm-workspace.yaml",
    "scripting.deno": "deno.json deno.jsonc",
    "scripting.composer": "composer.json",
    "scripting.gems": "Gemfile gems.rb *.gemfile *.gemspec",
    "scripting.mix": "mix.exs",
    "compiled.pom": "pom.xml",
    "compiled.gradle": "*.gradle *.gradle.kts",
    "compiled.version_catalog": "*.versions.toml",
    "compiled.sbt": "*.sbt",
    "compiled.clojure": "deps.edn project.clj",
    "compiled.msbuild": "*.csproj *.fsproj *.vbproj *.props *.targets packages.config",
    "compiled.paket": "paket.dependencies",
    "compiled.go_mod": "go.mod",
    "compiled.go_dep": "Gopkg.toml",
    "compiled.cargo": "Cargo.toml",
    "compiled.conan": "conanfile.txt conanfile.py",
    "compiled.vcpkg": "vcpkg.json",
    "compiled.meson": "meson.build",
    "compiled.cabal": "*.cabal",
    "compiled.hpack": "package.yaml",
    "compiled.stack": "stack.yaml",
    "compiled.swift": "Package.swift",
    "compiled.pods": "Podfile",
    "compiled.pubspec": "pubspec.yaml",
    "deployment.dockerfile": "Dockerfile Dockerfile.* Dockerfile-* *.Dockerfile *.dockerfile "
    "Containerfile",
    "deployment.images": "*compose.y*ml docker-compose*.y*ml compose.*.y*ml values.y*ml "
    "values-*.y*ml",
    "deployment.configuration": "*.tf *.tofu",
}
#: As the last parts of a path. For git, put `:(glob)**/` before each.
MANIFEST_GLOBS: Final = tuple(glob for globs in _READERS.values() for glob in globs.split())
_NO_MANIFEST: Final = (".md", ".rst", ".dockerignore")
#: Other files that build or deploy, where no reader knows how a dependency is written.
_BUILD_FILE: Final = (
    r"(?i)\.(?:ya?ml|toml|cfg|ini|sh|bash|ps1|mk|bzl|bazel|nix|hcl|tfvars|bicep|podspec|nuspec|\w+proj"
    r"|ipynb|rockspec|opam|nimble|zon|mill|wrap)$|(?:^|/)(?:buildSrc|build-logic|\.devcontainer)/"
    r"|(?:^|/)(?:(?:make|gnumake|just|jenkins|proc|brew|cart|vagrant|earth|tilt|apt|cpan|rake)file"
    r"|build|workspace|description|(?:ivy|build)\.xml|build\.(?:sc|zig)|project/\w+\.scala"
    r"|(?:nox|fab)file\.py|(?:bower|import_?map|dotnet-tools|elm|manifest)\.json|rebar\.config)$"
)
#: A script that declares its own dependencies, in Python, C#, Java, Scala, Kotlin or Groovy.
_INLINE: Final = (
    r"(?m)^# /// script\n(?:#.*\n)+|^(?:#:package|//DEPS|//> using|@file:DependsOn|@Grab).*"
)
#: What names a package without depending on it.
_NO_DEPENDENCY: Final = (
    r"<!--.*?-->|<(exclusions|description|name)>.*?</\1>"
    r"""|(?m:^[ \t"-]*(?:description|summary|keywords|title)\b[^\n]*|^[ \t]*[\w-]+:[ \t]*$"""
    r"|\b(?:exclude\w*|uninstall|remove|purge|echo)\b[^\n&;]*|(?<!\S)requests: *\{)"
)


def is_manifest(path: str) -> bool:
    return _reader_of(path) is not None


def dependencies_in(path: str, text: str) -> list[Dependency]:
    """In the order of their lines. Raises `BadInput` (`unparsable`) for a broken manifest."""
    reader = _reader_of(path)
    if reader is None or not text.strip():
        return []
    module, _, function = reader.partition(".")
    read = getattr(import_module(f"{__name__}.{module}"), function)
    try:
        found = set(read(text.removeprefix("\ufeff").replace("\r\n", "\n"), path))
    except (ValueError, RecursionError, BadInput) as error:
        cause = error.message if isinstance(error, BadInput) else error
        raise BadInput("unparsable", f"{path} cannot be parsed: {cause}", "Correct it.") from None
    return sorted(found, key=lambda dependency: (dependency.line, dependency))


def from_catalogs(path: str, text: str, read: Callable[[str], str]) -> Iterator[Dependency]:
    """What a manifest takes by an alias from a Gradle or pnpm catalog, or a Cargo workspace.

    `read` gives the text of the nearest file of a name above the manifest.
    """
    wanted: list[tuple[str, str, Dependency]] = []
    if _reader_of(path) == "compiled.gradle":
        accessor = r"\b((?:libs|\w+Libs|deps)\.[\w.]+)"
        code = re.sub(
            r'find(Library|Bundle|Plugin)\("', _as_accessor, without_comments(text, SLASHES)
        )
        for each in matching(code.replace("-", "."), accessor, "maven"):
            catalog, _, alias = re.sub(r"\.(?:get|asProvider)\b.*", "", each.name).partition(".")
            wanted.append((f"gradle/{catalog}.versions.toml", alias, each))
    elif "workspace" in text or "catalog:" in text:
        for each in dependencies_in(path, text):
            if each.version == "workspace":
                wanted.append(("Cargo.toml", each.name, each))
            elif each.version.startswith("catalog:"):
                catalog = each.version.removeprefix("catalog:") or "default"
                wanted.append(("pnpm-workspace.yaml", f"{catalog}:{each.name}", each))
    for name, alias, each in wanted:
        if real := _aliases(name, read(name)).get(_plain(alias)):
            yield from (each._replace(name=package) for package in real)


def _as_accessor(found: re.Match[str]) -> str:
    return " libs." + ("" if found[1] == "Library" else f"{found[1].lower()}s.")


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


def is_build_file(path: str) -> bool:
    return is_manifest(path) or bool(re.search(_BUILD_FILE, path))


def build_lines(path: str, text: str) -> dict[int, str]:
    """By number, the lines that could name a dependency in a way that no reader knows."""
    if not is_build_file(path):
        spans = ((text.count("\n", 0, m.start()), m[0]) for m in re.finditer(_INLINE, text))
        return {n: line for at, span in spans for n, line in enumerate(span.split("\n"), at + 1)}
    if path.endswith(".ipynb"):
        lines = enumerate(text.split("\n"), 1)
        return {n: line for n, line in lines if re.search(r'"\s*(?:import |from |[!%])', line)}
    comment = r"(?<!\S)(?:#|//|-- )[^\n]*|(?<!\S)/\*[\s*].*?\*/"
    return dict(enumerate(without(without_comments(text, comment), _NO_DEPENDENCY).split("\n"), 1))


def _reader_of(path: str) -> str | None:
    if path.endswith(_NO_MANIFEST):
        return None
    folder, _, name = path.rpartition("/")
    is_in_requirements = name.endswith((".txt", ".in")) and "/requirements/" in f"/{folder}/"
    return _reader_named(name) or ("scripting.requirements" if is_in_requirements else None)


@lru_cache(maxsize=4096)
def _reader_named(name: str) -> str | None:
    for reader, globs in _READERS.items():
        if any(_matches(name, glob) for glob in globs.split()):
            return reader
    return None


def _matches(name: str, glob: str) -> bool:
    # Most names fail on the ends, which spares compiling each glob at start-up.
    first, *rest = glob.split("*")
    if not rest:
        return name == glob
    has_ends = name.startswith(first) and name.endswith(rest[-1])
    return has_ends and bool(re.match(translate(glob), name))
