"""Maps package names to the modules that code imports, and finds the project's own modules."""

import posixpath
import re
import sys
from pathlib import Path
from typing import Final

from detectors.words import word_lists, word_table

PACKAGE_WORDS: Final = word_lists(Path(__file__).with_suffix(".txt"))
#: For each ecosystem, the packages whose import name no convention gives, with their modules.
_MODULES: Final = {
    ecosystem: word_table(entries)
    for ecosystem, entries in PACKAGE_WORDS.items()
    if "=" in entries[0]
}
_FILLER: Final = frozenset(PACKAGE_WORDS["artifact filler"])
_BY_SLASH: Final = ("npm", "go", "gem", "native", "pub")
#: A registry before a module's name, or a version after it.
_NOT_THE_NAME: Final = r"^(?:node|npm|jsr):|(?<=\w)@[^/]*"
_STANDARD: Final = {
    "maven": r"(?:java|javax|jdk|kotlin|scala|android)\.",
    "nuget": r"System\b",
    "cargo": r"(?:std|core|alloc|[iuf]\d+|[iu]size|str|char)\b",
    "go": r"[^./]+(?:/|$)",
    "native": r"[a-z_]+$|sys/|(?:std\w+|string|time|math|signal|errno|unistd)\.h$",
    "gem": r"(?:json|set|time|date|logger|net|uri|csv|erb|open-uri|socket|timeout|thread)\b",
    "hackage": r"Prelude|GHC\.|Control\.(?:Monad|Exception|Concurrent)$|Data\.(?:List|Maybe|Char)",
}


def canonical(name: str, ecosystem: str) -> str:
    """One spelling for the names that a registry takes as the same package."""
    name = name.lower()
    if ecosystem == "go":
        return re.sub(r"[/.]v\d+$", "", name)
    return re.sub(r"[-_.]+", "-", name) if ecosystem in ("pypi", "cargo", "native") else name


def words_of(name: str) -> list[str]:
    """The parts of a package's or a module's name, in lower case."""
    return re.findall(r"[a-z0-9+]+", name.lower())


def import_names(package: str, ecosystem: str) -> tuple[str, ...]:
    """The modules that a package probably provides. `provides` also knows looser conventions."""
    if known := _listed_modules(package, ecosystem):
        return known
    if ecosystem == "pypi":
        name = canonical(package, ecosystem)
        bare = re.sub(r"^python-|-(?:python|py|binary)$", "", name)
        names = (name.replace("-", "_"), bare.replace("-", "_"), name.replace("-", "."))
        return tuple(dict.fromkeys(names))
    if ecosystem == "gem":
        return tuple(dict.fromkeys((package, package.replace("-", "/"), package.replace("-", "_"))))
    if ecosystem == "native":
        bare = package.removeprefix("lib")
        return tuple(dict.fromkeys((package, bare, f"{bare}.h", f"{bare}.hpp", f"{package}.h")))
    if ecosystem == "maven":
        return (package.partition(":")[0],)
    return (package.replace("-", "_") if ecosystem == "cargo" else package,)


def keywords_of(package: str, ecosystem: str) -> list[str]:
    """Lower-case text of which a file that imports the package holds some. No ecosystem is any."""
    if ecosystem in ("hackage", "hex"):
        # Their modules spell a package's name in several parts.
        return [""]
    names = [package.rpartition(":")[2]]
    for each in [ecosystem] if ecosystem else _MODULES:
        names += _listed_modules(package, each)
    trimmings = {*_FILLER, "python", "py", "binary", "com", "org", "github", "lib"}
    words = [[w.removeprefix("lib") for w in words_of(n) if w not in trimmings] for n in names]
    # A Composer package's vendor may be left out of its namespace.
    return [
        max(each[-1:] if ecosystem == "composer" else each, key=len, default="") for each in words
    ]


def packages_providing(module: str, ecosystem: str) -> list[str]:
    """The known packages that provide a module whose name does not say so."""
    return [
        package
        for package, names in _MODULES.get(ecosystem, {}).items()
        if module.startswith(names) and any(_is_within(module, name, ecosystem) for name in names)
    ]


def provides(package: str, ecosystem: str, module: str) -> bool:
    """Whether importing the module uses the package."""
    if module.startswith("."):
        return False
    names = import_names(package, ecosystem)
    is_known = names in _MODULES.get(ecosystem, {}).values()
    if ecosystem == "maven" and not is_known:
        return _is_in_artifact(package, module)
    if ecosystem == "composer" and not is_known:
        vendor, _, name = (_squashed(part) for part in package.partition("/"))
        parts = [_squashed(part) for part in module.split("\\") if part != "Component"]
        return parts[0] == (name or vendor) or parts[:2] == [vendor, name]
    if ecosystem in ("hackage", "hex") and not is_known:
        parts = module.lower().split(".")
        starts = (0, 1) if parts[0] in PACKAGE_WORDS["haskell categories"] else (0,)
        runs = ("".join(parts[start:end]) for start in starts for end in range(1, len(parts) + 1))
        return _squashed(package) in runs
    if ecosystem == "go":
        return _is_within(module.lower(), canonical(package, "go"), "go")
    return any(_is_within(module.lower(), name.lower(), ecosystem) for name in names)


def _is_within(module: str, parent: str, ecosystem: str) -> bool:
    """Whether the module is that one or lies inside it: `a.b` is in `a`, and `ab` is not."""
    if ecosystem == "npm":
        module, parent = (re.sub(_NOT_THE_NAME, "", name) for name in (module, parent))
    if not module.startswith(parent):
        return False
    rest = module[len(parent) :]
    if ecosystem in _BY_SLASH:
        return not rest or bool(re.match(r"/|\.(?:v\d+(?:/|$)|(?:h|hpp|rb)$)", rest))
    return not rest or rest[0] in ".:\\"


def _is_in_artifact(package: str, module: str) -> bool:
    """Java packages mostly start as the group does, and hold the words of the artifact."""
    group, _, artifact = package.lower().rpartition(":")
    parts = module.lower().split(".")
    if not group and "." in artifact:
        return _is_within(module.lower(), artifact, "maven")
    wanted = [word for word in words_of(artifact) if word not in _FILLER]
    packages = re.split(r"\.[A-Z]", module)[0].lower().split(".")
    # A project's own `com.acme.app.kafka` is not Kafka: a library's name comes early.
    is_early = bool(wanted) and any(part.startswith(wanted[0]) for part in packages[:3])
    is_named = all(word in packages or f"{word}framework" in packages for word in wanted)
    if not group:
        return is_early and is_named
    return is_named and (parts[:2] == group.split(".")[:2] or ("." not in group and is_early))


def _squashed(name: str) -> str:
    return "".join(words_of(name))


def _listed_modules(package: str, ecosystem: str) -> tuple[str, ...]:
    name = re.sub(r"[-_.]+", "-", package.rpartition(":")[2].lower())
    return _MODULES.get(ecosystem, {}).get(name, ())


def parts_of(module: str, ecosystem: str) -> list[str]:
    """`a.b`, `a::b` and `a/b.h` all give `a` and `b`, each in its own language."""
    if ecosystem not in _BY_SLASH:
        return re.findall(r"[^.:/\\]+", module.lower() if ecosystem == "composer" else module)
    module = re.sub(rf"{_NOT_THE_NAME}|\.(?:h|hh|hpp|rb|dart|v\d+)$", "", module)
    return [part for part in module.split("/") if part]


def resolved(path: str, module: str, ecosystem: str) -> str:
    """Where a relative import in the file at `path` leads, from the root. Empty for any other."""
    folder = posixpath.dirname(path)
    if ecosystem == "pypi" and module.startswith("."):
        name = module.lstrip(".")
        steps = [".."] * (len(module) - len(name) - 1) + name.split(".")
    elif ecosystem == "cargo" and re.match(r"(?:crate|self|super)\b", module):
        steps = [{"super": "..", "self": "."}.get(part, part) for part in module.split("::")]
        own = re.sub(r"(?:/(?:mod|lib|main))?\.rs$", "", path)
        folder, steps = (_source_folder(path), steps[1:]) if steps[0] == "crate" else (own, steps)
    elif ecosystem == "npm" and module.startswith(("@/", "~/")):
        folder, steps = _source_folder(path), [module[2:]]
    elif module.startswith(("./", "../")) or module in (".", ".."):
        steps = [re.sub(r"\.(?:[cm]?[jt]sx?|h|hh|hpp|rb|php|dart)$", "", module)]
    else:
        return ""
    return posixpath.normpath(posixpath.join(folder, *steps))


def _source_folder(path: str) -> str:
    before, found, _ = f"/{path}".partition("/src/")
    return f"{before}/src".lstrip("/") if found else ""


def is_standard(module: str, ecosystem: str) -> bool:
    if ecosystem == "pypi":
        return module.partition(".")[0] in sys.stdlib_module_names
    if ecosystem == "npm":
        return module.startswith("node:") or module.split("/")[0] in PACKAGE_WORDS["node modules"]
    return ecosystem in _STANDARD and bool(re.match(_STANDARD[ecosystem], module))
