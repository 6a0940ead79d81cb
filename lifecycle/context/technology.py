"""The packages that a record chose, and whether a file uses one."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Final

from lifecycle.codebase.files import ECOSYSTEMS, language_of
from lifecycle.core.errors import AdrlError

_OPENING_CHARS: Final = 250
_READ_CHARS: Final = 40_000
#: In these, code uses a package by name, as in `Sidekiq::Job`.
_UNIMPORTED: Final = ("gem", "hex")
#: For the languages whose imports are not read, such as Clojure, OCaml and F#.
_ANY_IMPORT: Final = r"(?m)^\W*(?:import|use|using|open|require)\b.*"
_QUALIFIED: Final = r"(?<![\w.:])(\w+)(?:::|\.)\w+"
_COMMENT_OR_STRING: Final = r"(?m)(?:#(?![!\[{])|//).*|\"[^\"\n]*\""


def chosen_packages(title: str, decision: str) -> set[str]:
    """The names in its title and first sentence that it does not turn down, and their clients."""
    from detectors.statements import read_statement, sides, unmarked
    from detectors.technologies import BROAD, clients, products

    opening = re.split(r"(?<=\w{3})\.\s", decision[:_OPENING_CHARS])[0]
    statements = [read_statement(sides(unmarked(text)).kept) for text in (title, opening)]
    names = [name for each in statements for name in (*each.picked, *each.named)]
    # An ordinary word, or a run of them in a title, may also be a module's name.
    is_meant = {n.key: n.key in products() or not (n.is_weak or " " in n.text) for n in names}
    keys = {key for key in is_meant if is_meant[key]} - BROAD
    return keys | {_squashed(client) for key in keys for client in clients().get(key, ())}


def packages_used(path: str, text: str, wanted: Container[str]) -> Iterator[tuple[str, str]]:
    """Those of the packages that a file uses, each with a phrase that says so."""
    words = set(re.findall(r"[a-z][\w-]*", text[:_READ_CHARS].lower()))
    # Most files name none of them, and are not worth parsing.
    if any(each in wanted for word in words for each in _spellings(word)):
        for name, phrase in _uses(path, text):
            yield from ((each, phrase) for each in _spellings(name) if each in wanted)


def _uses(path: str, text: str) -> Iterator[tuple[str, str]]:
    from lifecycle.codebase.imports import imports_in
    from lifecycle.codebase.manifests import dependencies_in, is_manifest
    from lifecycle.codebase.packages import is_standard

    language = language_of(path)
    ecosystem = ECOSYSTEMS.get(language or "", "")
    if is_manifest(path):
        with suppress(AdrlError):
            for each in dependencies_in(path, text):
                yield re.split("[/:]", each.name)[-1], f"depends on {each.name}"
        return
    for module in (each.module for each in imports_in(path, text)) if ecosystem else ():
        if not module.startswith(".") and not is_standard(module, ecosystem):
            # Past these, a name is that of a part of the package.
            parts = re.split(r"[./\\:]+", module)[: 4 if ecosystem in ("go", "maven") else 1]
            yield from ((part, f"imports {module}") for part in parts)
    if ecosystem in _UNIMPORTED or not language:
        code = re.sub(_COMMENT_OR_STRING, "", text[:_READ_CHARS])
        code = code if language else " ".join(re.findall(_ANY_IMPORT, code))
        yield from ((found[1], f"uses {found[0]}") for found in re.finditer(_QUALIFIED, code))


def _spellings(name: str) -> set[str]:
    """`kafka-go` stands for "kafka" too."""
    return {_squashed(name), _squashed(re.split("[-_]", name)[0])}


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
