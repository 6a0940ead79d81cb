"""What a source file imports, from its syntax: a comment or a string imports nothing."""

from importlib import import_module
from typing import Final

from lifecycle.codebase.imports.syntax import Import, Syntax
from lifecycle.codebase.languages import ECOSYSTEMS, language_of

__all__ = ["Import", "Syntax", "has_imports", "imports_in", "imports_of"]

#: Each ecosystem's reader, as `module.function`.
_READERS: Final = {
    "pypi": "python.imports",
    "npm": "javascript.imports",
    "maven": "namespaces.jvm",
    "nuget": "namespaces.csharp",
    "cargo": "namespaces.rust",
    "composer": "namespaces.php",
    "go": "statements.go",
    "gem": "statements.ruby",
    "native": "statements.includes",
    "hackage": "statements.haskell",
    "swift": "statements.swift",
    "pub": "statements.dart",
    "hex": "statements.elixir",
}


def has_imports(path: str) -> bool:
    """Whether imports can be read in this file's language."""
    return language_of(path) in ECOSYSTEMS


def imports_in(path: str, text: str) -> list[Import]:
    """In the order of their lines. Broken code gives those that can still be made out."""
    language = language_of(path)
    return imports_of(Syntax(path, text, language)) if language in ECOSYSTEMS and language else []


def imports_of(source: Syntax) -> list[Import]:
    if source.language not in ECOSYSTEMS:
        return []
    module, _, function = _READERS[ECOSYSTEMS[source.language]].partition(".")
    found = set(getattr(import_module(f"{__name__}.{module}"), function)(source))
    return sorted(found, key=lambda each: (each.line, each))
