"""Where a file breaks a written rule."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from detectors.technologies import key_of
from lifecycle.codebase.files import ECOSYSTEMS
from lifecycle.codebase.packages import canonical, parts_of, provides
from lifecycle.codebase.patterns import DIALECTS, find_pattern
from lifecycle.enforce.claims import Claim, Thing
from lifecycle.enforce.uses import CodeFile, Use
from lifecycle.enforce.written import Rule


def covers(language: str, file_language: str | None) -> bool:
    return file_language == language or file_language in DIALECTS.get(language, ())


def can_break(rule: Rule, file: CodeFile) -> bool:
    """By the kind of file alone."""
    if rule.kind == "pattern":
        return covers(rule.language, file.language)
    has_imports = file.language in ECOSYSTEMS or file.language == "hcl"
    return has_imports or (file.is_manifest and rule.kind != "import")


def breaches(rule: Rule, file: CodeFile) -> list[Use]:
    if rule.kind == "dependency":
        return [use for use in file.uses if _uses_package(rule.target, use, file)]
    if rule.kind == "import":
        return [u for u in file.uses if u.kind == "import" and _imports(rule.target, u, file)]
    if rule.kind == "technology":
        claim = Claim(key_of(rule.target), "banned", rule.target, "")
        return [use for use in file.uses if Thing(use).is_meant_by(claim) and not file.is_own(use)]
    nodes = find_pattern(file.syntax, rule.target, file.imports) if file.syntax else ()
    found = {node.range().start.index: node for node in nodes}
    return [
        Use("pattern", " ".join(node.text().split()), node.range().start.line + 1)
        for _, node in sorted(found.items())
    ]


def _uses_package(target: str, use: Use, file: CodeFile) -> bool:
    ecosystem = use.ecosystem
    if ":" in target and ecosystem != "maven":
        return False
    wanted = canonical(target, ecosystem)
    if use.kind == "dependency":
        return any(fnmatchcase(name, wanted) for name in _module_spellings(use.name, ecosystem))
    if ecosystem == "terraform":
        return False
    if ecosystem == "go":
        module = "/".join(use.name.split("/")[:3])
        is_named = module.count("/") and "." in module and wanted in _module_spellings(module, "go")
        is_provided = is_named or ("." in target and provides(target, ecosystem, use.name))
    elif "*" in target and ecosystem != "maven":
        is_provided = fnmatchcase(canonical(use.name, ecosystem), wanted)
    else:
        full = f"{use.name}.{use.member}" if use.member and ecosystem == "pypi" else use.name
        is_provided = provides(target, ecosystem, full)
    return bool(is_provided) and not file.is_own(use)


def _module_spellings(name: str, ecosystem: str) -> list[str]:
    """A package's whole name, and the shorter ones that people know it by."""
    name = canonical(name, ecosystem)
    if ecosystem == "maven":
        return [name, *name.split(":")]
    if ecosystem in ("go", "docker", "terraform", "composer"):
        parts = name.split("/")
        return ["/".join(parts[start:]) for start in range(len(parts))]
    return [name, name.removeprefix("lib"), f"lib{name}"] if ecosystem == "native" else [name]


def _imports(target: str, use: Use, file: CodeFile) -> bool:
    """The target is a module, which covers those inside it, or a folder of the project."""
    ecosystem = use.ecosystem
    target = re.sub(r"(?:[./\\]|::)\**$", "", target)
    wanted = parts_of(target, ecosystem)
    member = [use.member] if use.member else []
    written = parts_of(use.name, ecosystem) + member
    if not use.name.startswith(".") and _starts_with(written, wanted):
        return True
    if use.place:
        return _leads_into(use.place.split("/") + member, wanted, file, ecosystem)
    if ecosystem == "go":
        is_inside = any(_starts_with(written[at:], wanted) for at in range(1, len(written)))
        return is_inside and (file.is_own(use) or _uses_package(target, use, file))
    if "/" in target and os.path.isdir(file.root / target):
        # A folder such as `src/shop/db` is imported as `shop.db`.
        folders = parts_of(target, ecosystem)
        roots = [
            at + 1 for at, name in enumerate(folders) if name in ("src", "java", "kotlin", "lib")
        ]
        is_a_path = ecosystem not in ("npm", "cargo") and roots and folders[roots[-1] :]
        return bool(is_a_path) and _starts_with(written, folders[roots[-1] :])
    # The package's name may have been given for its module's.
    return ecosystem in ("pypi", "cargo") and len(wanted) == 1 and _uses_package(target, use, file)


def _leads_into(place: list[str], wanted: list[str], file: CodeFile, ecosystem: str) -> bool:
    if ecosystem == "cargo" and wanted[0] == "crate":
        wanted = ["src", *wanted[1:]]
    wanted = ["src", *wanted[1:]] if wanted[0] in ("@", "~") else wanted
    if len(wanted) > 1:
        return any(_starts_with(place[at:], wanted) for at in range(len(place)))
    # One word is a package's name, unless the project has a top-level folder of that name.
    start = 1 if place[0] == "src" and wanted != ["src"] else 0
    is_folder = os.path.isdir(file.root.joinpath(*place[: start + 1]))
    return is_folder and _starts_with(place[start:], wanted)


def _starts_with(parts: list[str], wanted: list[str]) -> bool:
    return 0 < len(wanted) <= len(parts) and all(
        fnmatchcase(part, glob) if "*" in glob else part == glob
        for part, glob in zip(parts, wanted, strict=False)
    )
