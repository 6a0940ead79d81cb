"""Where a file breaks a written rule."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from detectors.technologies import clients, key_of, technologies
from lifecycle.codebase.files import ECOSYSTEMS
from lifecycle.codebase.globs import Scope, matches
from lifecycle.codebase.manifests import build_lines, is_build_file
from lifecycle.codebase.packages import canonical, keywords_of, parts_of, provides, words_of
from lifecycle.codebase.patterns import DIALECTS, find_pattern, regex, words_of_pattern
from lifecycle.enforce.claims import Claim, Package
from lifecycle.enforce.uses import CodeFile, FileChange, Use, new_uses
from lifecycle.enforce.written import BY_NAME, FILE_KINDS, Rule


def applies_to(rule: Rule, file: CodeFile) -> bool:
    """By the file's path alone."""
    if rule.kind == "pattern":
        is_of_its_kind = file.language in (rule.language, *DIALECTS.get(rule.language, ()))
    elif rule.kind in FILE_KINDS:
        is_of_its_kind = not any(matches(glob, file.path) for glob in rule.exceptions) and (
            rule.kind != "path" or matches(rule.target, file.path)
        )
    else:
        is_of_its_kind = (
            rule.kind == "text"
            or file.language in (*ECOSYSTEMS, "hcl")
            or (rule.kind != "import" and is_build_file(file.path))
        )
    return is_of_its_kind and (not rule.paths or Scope.of(rule.paths).covers(file.path))


def may_break(rule: Rule, file: CodeFile) -> bool:
    """False where a file lacks the words for it, and so need not be parsed."""
    if rule.kind == "pattern":
        return all(word in file.text for word in words_of_pattern(rule.target))
    if rule.kind not in BY_NAME or file.is_manifest:
        return True
    words = _keywords(rule, ECOSYSTEMS.get(file.language or "", ""))
    # A relative import need not spell the folder that it is in.
    return any(word in file.lowered or word in file.path.lower() for word in words)


@cache
def _keywords(rule: Rule, ecosystem: str) -> list[str]:
    if rule.kind == "technology":
        return list(spellings_of(rule.target))
    last = words_of(rule.target)[-1:] if rule.kind == "import" else []
    return [*last, *keywords_of(rule.target, ecosystem)]


def spellings_of(product: str) -> set[str]:
    """Lower-case text of which a use of the product, by any client, holds some."""
    key = key_of(product)
    # A maker's name comes first, as in "Apache Solr", and says nothing.
    names = {product.split()[-1], key, *clients().get(key, ())}
    names.update(
        name.split()[-1] for each in technologies() if each.key == key for name in each.names
    )
    return {word for name in names for word in keywords_of(name, "") if word} | {key}


def breaches(rule: Rule, file: CodeFile) -> list[Use]:
    """What breaks the rule in a file as it stands, old or new."""
    if rule.kind in FILE_KINDS:
        is_kept = rule.kind == "required_text" and regex(rule.target).search(_bytes(file.text))
        return [Use("file", file.path, 1)] if file.exists and not is_kept else []
    if rule.kind == "text":
        return _matching_lines(rule, file)
    if not may_break(rule, file):
        return []
    if rule.kind == "pattern":
        found = find_pattern(file.syntax, rule.target, file.imports) if file.syntax else ()
        return [
            Use("pattern", code, line)
            for line, code in found
            if not any(allowed in code for allowed in rule.exceptions)
        ]
    uses = [use for use in file.uses if _is_use_of(rule, use, file)]
    if not uses and rule.kind != "import":
        return _mentions(rule, file)
    return [use for use in uses if not any(_is_excepted(n, use, file) for n in rule.exceptions)]


def new_breaches(
    rule: Rule, changes: Sequence[FileChange], find: Callable[[CodeFile], list[Use]]
) -> Iterator[tuple[FileChange, Use]]:
    """Of what `find` gives in files that the rule applies to, that which the change brought."""
    if rule.kind not in FILE_KINDS:
        yield from new_uses(changes, find)
        return
    # A file that broke the rule already may be renamed.
    moved = {c.before.text for c in changes if not c.after.exists and find(c.before)} - {""}
    for change in changes:
        if rule.kind == "companion":
            uses = find(change.after if change.after.exists else change.before)
        else:
            is_old = breaches(rule, change.before) or change.after.text in moved
            uses = [] if is_old else find(change.after)
        yield from ((change, use) for use in uses)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _matching_lines(rule: Rule, file: CodeFile) -> list[Use]:
    search, text = regex(rule.target).search, _bytes(file.text)
    for allowed in rule.exceptions:
        text = text.replace(_bytes(allowed), b"\0")
    # One search clears most files, unless the expression is tied to the ends of its text.
    if not text or not (search(text) or re.search(r"\\[Az]|\(\?\w*-\w*m", rule.target)):
        return []
    lines = enumerate(text.removesuffix(b"\n").split(b"\n"))
    return [Use("text", file.lines[at].strip(), at + 1) for at, line in lines if search(line)]


def _mentions(rule: Rule, file: CodeFile) -> list[Use]:
    """The net under the manifest readers: lines of a build file that name the package."""
    group, _, name = rule.target.lower().rpartition(":")
    names = [name if name.strip("*") else group]
    if rule.kind == "technology":
        names += clients().get(key_of(name), ())
    spellings = "|".join(re.sub(r"\\?[-_. ]", "[-_.]", re.escape(each)) for each in names)
    whole_word = rf"(?<!\w)(?<!\w-)(?:{spellings})(?!\w|-\D|[.](?!git\b|js\b)[a-z])".replace(
        r"\*", r"[\w.-]*"
    )
    # An artifact such as `core` says nothing without its group.
    is_vague = keywords_of(name, "maven") == [""] and group.strip("*") not in file.lowered
    if is_vague or not re.search(whole_word, file.lowered):
        return []
    # A reader has judged these: they are pins, or other packages with the word in their name.
    known = {each.line for each in file.dependencies if re.search(whole_word, each.name.lower())}
    return [
        Use("mention", rule.target, number)
        for number, line in build_lines(file.path, file.text).items()
        if re.search(whole_word, line.lower())
        and number not in known
        and not any(allowed in line for allowed in rule.exceptions)
    ]


def _is_use_of(rule: Rule, use: Use, file: CodeFile) -> bool:
    # In Go, `pgx/v4` and `pgx/v5` are two modules.
    major = use.ecosystem == "go" and re.search(r"[/.]v\d+(?=/|$)", rule.target)
    if major and f"{major[0]}/" not in f"{use.name}/":
        return False
    if rule.kind == "dependency":
        return _uses_package(rule.target, use, file)
    if rule.kind == "import":
        return use.kind == "import" and _imports(rule.target, use, file)
    claim = Claim(key_of(rule.target), "banned", rule.target, "")
    return Package(use).is_meant_by(claim) and not file.is_own(use)


def _is_excepted(name: str, use: Use, file: CodeFile) -> bool:
    return _uses_package(name, use, file) or (use.kind == "import" and _imports(name, use, file))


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
    return bool(is_provided) and not file.is_own(use, target)


def _module_spellings(name: str, ecosystem: str) -> list[str]:
    """A package's whole name, and the shorter ones that people know it by."""
    name = canonical(name, ecosystem)
    if ecosystem == "maven":
        return [name, *name.split(":")]
    if ecosystem == "terraform" and "/" not in name:
        return [name, f"hashicorp/{name}"]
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
