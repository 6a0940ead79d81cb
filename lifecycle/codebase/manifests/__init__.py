"""The dependencies that a manifest declares, read from its text. No manifest is ever run."""

import re
from fnmatch import translate
from functools import lru_cache
from importlib import import_module
from typing import Final

from lifecycle.codebase.manifests.base import Dependency, Kind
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
    "scripting.deno": "deno.json deno.jsonc",
    "scripting.composer": "composer.json",
    "scripting.gems": "Gemfile gems.rb *.gemfile *.gemspec",
    "scripting.mix": "mix.exs",
    "compiled.pom": "pom.xml",
    "compiled.gradle": "*.gradle *.gradle.kts",
    "compiled.version_catalog": "*.versions.toml",
    "compiled.sbt": "*.sbt",
    "compiled.clojure": "deps.edn project.clj",
    "compiled.msbuild": "*.csproj *.fsproj *.vbproj Directory.*.props Directory.*.targets "
    "Packages.props packages.config",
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
