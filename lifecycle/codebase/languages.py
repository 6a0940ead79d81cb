"""Which language a source file is in, by ast-grep's names for them."""

from typing import Final

_SUFFIXES: Final = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs vue svelte astro",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "java": "java",
    "kotlin": "kt kts",
    "scala": "scala sc",
    "csharp": "cs",
    "rust": "rs",
    "ruby": "rb rake ru",
    "php": "php phtml",
    "c": "c",
    "cpp": "h cc cpp cxx c++ hh hpp hxx ipp inl cu cuh",
    "haskell": "hs",
    "swift": "swift",
    "dart": "dart",
    "elixir": "ex exs",
    "lua": "lua",
    "hcl": "tf hcl tofu",
    "bash": "sh bash",
    "yaml": "yml yaml",
    "json": "json",
    "html": "html htm",
    "css": "css",
    "nix": "nix",
    "solidity": "sol",
}
LANGUAGES: Final = tuple(_SUFFIXES)
_BY_SUFFIX: Final = {suffix: name for name, each in _SUFFIXES.items() for suffix in each.split()}
_OTHER_NAMES: Final = {"c#": "csharp", "golang": "go", "terraform": "hcl", "shell": "bash"}
#: The registry that each language's imports come from, as in `Dependency.ecosystem`.
ECOSYSTEMS: Final = {
    "python": "pypi",
    **dict.fromkeys(("javascript", "typescript", "tsx"), "npm"),
    **dict.fromkeys(("java", "kotlin", "scala"), "maven"),
    **dict.fromkeys(("c", "cpp"), "native"),
    "go": "go",
    "csharp": "nuget",
    "rust": "cargo",
    "ruby": "gem",
    "php": "composer",
    "haskell": "hackage",
    "swift": "swift",
    "dart": "pub",
    "elixir": "hex",
}


def language_of(path: str) -> str | None:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return _BY_SUFFIX.get(suffix.lower()) if dot else None


def language_named(name: str) -> str | None:
    """From a name or a suffix as people write it: `Python`, `ts`, `C#`."""
    name = name.strip().lower()
    return name if name in _SUFFIXES else _OTHER_NAMES.get(name) or _BY_SUFFIX.get(name)


def globs_of(language: str) -> list[str]:
    return [f"*.{suffix}" for suffix in _SUFFIXES[language].split()]
