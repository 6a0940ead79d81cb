"""The packages that a record chose, and whether a file imports or declares one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.records.views import Fields
from lifecycle.text.words import STOP_WORDS

_DECISION_CHARS: Final = 1500
_OPENING_CHARS: Final = 250
_NAME: Final = r"[a-z@][\w.@/+-]*\w"
#: Parts of a package's name that people leave out when they speak of it.
_UNSAID: Final = frozenset(
    "go js py rs rb net node python java core api client clients sdk driver lib binary cli io "  # noqa: SIM905
    "starter boot types dev v2 v3 v4 v5 v6 v7 v8 v9".split()
)
_TURNED_DOWN: Final = r"\b(?:instead of|rather than|in place of|away from|over|not) [^,.;:\n]{1,40}"
# Only to spare a parse: the import readers have the last word.
_MAY_IMPORT: Final = ("import", "require", "using ", "use ", "from ", "alias ", "#include")


class Package(NamedTuple):
    name: str
    #: A word that any line which imports it has.
    clue: str
    #: From 0 to 1: how surely the record chose it.
    sureness: float


def chosen_packages(fields: Fields, declared: Iterable[tuple[str, str]]) -> list[Package]:
    """What the title or the decision names: a declared dependency, or what may be a module."""
    from lifecycle.codebase.packages import import_names, words_of

    title, decision = (
        re.sub(_TURNED_DOWN, " ", text[:_DECISION_CHARS].lower())
        for text in (fields["title"], fields["decision"])
    )
    opening = re.split(r"(?<=\w{3})\.\s", decision[:_OPENING_CHARS])[0]
    quoted = " ".join(re.findall(rf"`({_NAME})`", opening))
    stressed, said = set(words_of(f"{title} {quoted}")), set(words_of(decision))
    found = {
        name: Package(name, words_of(name)[-1], 1.0)
        for name in re.findall(_NAME, f"{title} {quoted}")
        if name not in STOP_WORDS and len(name) > 2
    }
    for name, ecosystem in declared:
        parts = [set(words_of(part)) - _UNSAID for part in re.split(r"[/:]", name)]
        words = next((part for part in reversed(parts) if part), None)
        if words and words <= stressed | said and not words <= STOP_WORDS:
            module = words_of(import_names(name, ecosystem)[0]) or [""]
            clue = max(words & set(module) or module, key=lambda word: (len(word), word))
            # Further down, a decision names what it works with as much as what it chose.
            is_chosen = words <= stressed or words <= set(words_of(opening))
            found[name] = Package(name, clue, 1.0 if is_chosen else 0.4)
    return sorted(found.values())


class Uses:
    """What one file imports or declares. It is parsed only if a package may be there."""

    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text

    def best_of(self, packages: Iterable[Package]) -> tuple[float, str]:
        """The sureness of the surest of these that the file uses, and a phrase that says so."""
        return max(self._used(packages), default=(0.0, ""))

    def _used(self, packages: Iterable[Package]) -> Iterator[tuple[float, str]]:
        for package in packages:
            if package.clue in self._clues and (phrase := self._use_of(package.name)):
                yield package.sureness, phrase

    def _use_of(self, name: str) -> str:
        from lifecycle.codebase.languages import ECOSYSTEMS, language_of
        from lifecycle.codebase.packages import provides

        if self._is_manifest:
            return f"depends on {name}" if name.lower() in self._names else ""
        ecosystem = ECOSYSTEMS.get(language_of(self._path) or "", "")
        modules = (module for module in self._names if provides(name, ecosystem, module))
        return next((f"imports {module}" for module in modules), "")

    @cached_property
    def _is_manifest(self) -> bool:
        from lifecycle.codebase.manifests import is_manifest

        return is_manifest(self._path)

    @cached_property
    def _clues(self) -> set[str]:
        text = self._text.lower()
        if not self._is_manifest:
            lines = (line for line in text.split("\n", 400)[:400] if _may_import(line))
            text = " ".join(lines)
        return set(re.findall(r"[a-z0-9+]+", text))

    @cached_property
    def _names(self) -> list[str]:
        if self._is_manifest:
            from lifecycle.codebase.manifests import dependencies_in

            with suppress(AdrlError):
                return [each.name.lower() for each in dependencies_in(self._path, self._text)]
            return []
        from lifecycle.codebase.imports import imports_in

        return [each.module for each in imports_in(self._path, self._text)]


def _may_import(line: str) -> bool:
    bare = line.strip()
    is_listed = bare.endswith('"') and bare.count(" ") < 2
    return bare.startswith(_MAY_IMPORT) or is_listed or "require(" in bare or " from " in bare[:8]
