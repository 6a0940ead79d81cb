"""Module names: their parts, where a relative one leads, and which are the standard library's."""

import posixpath
import re
import sys
from typing import Final

_BY_SLASH: Final = ("npm", "go", "gem", "native", "pub")
_NODE: Final = """assert buffer child_process cluster console crypto dns events fs http http2 https
    module net os path process querystring readline stream timers tls url util vm zlib"""
_STANDARD: Final = {
    "maven": r"(?:java|javax|jdk|kotlin|scala|android)\.",
    "nuget": r"System\b",
    "cargo": r"(?:std|core|alloc|[iuf]\d+|[iu]size|str|char)\b",
    "go": r"[^./]+(?:/|$)",
    "native": r"[a-z_]+$|sys/|(?:std\w+|string|time|math|signal|errno|unistd)\.h$",
    "gem": r"(?:json|set|time|date|logger|net|uri|csv|erb|open-uri|socket|timeout|thread)\b",
    "hackage": r"Prelude|GHC\.|Control\.(?:Monad|Exception|Concurrent)$|Data\.(?:List|Maybe|Char)",
}


def parts_of(module: str, ecosystem: str) -> list[str]:
    """`a.b`, `a::b` and `a/b.h` all give `a` and `b`, each in its own language."""
    if ecosystem not in _BY_SLASH:
        return re.findall(r"[^.:/\\]+", module.lower() if ecosystem == "composer" else module)
    module = re.sub(r"^(?:node|npm|jsr):|(?<=\w)@[^/]*|\.(?:h|hh|hpp|rb|dart|v\d+)$", "", module)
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
        return module.startswith("node:") or module.partition("/")[0] in _NODE.split()
    return ecosystem in _STANDARD and bool(re.match(_STANDARD[ecosystem], module))
