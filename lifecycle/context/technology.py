"""The packages that a record chose, and whether a file imports or declares one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Final, NamedTuple

from detectors.words import STOP_WORDS
from lifecycle.codebase.files import ECOSYSTEMS, language_of
from lifecycle.core.errors import AdrlError
from lifecycle.records.views import Fields

_DECISION_CHARS: Final = 1500
_OPENING_CHARS: Final = 250
_READ_CHARS: Final = 40_000
_NAME: Final = r"[a-z@][\w.@/+-]*\w"
#: Parts of a package's name that people leave out when they speak of it.
_UNSAID: Final = frozenset(
    "go js py rs rb net node python java core api client clients sdk driver lib binary cli io "  # noqa: SIM905
    "php ruby rust kotlin ktx jvm scala swift dart ex clj hs dotnet "
    "starter boot types dev v2 v3 v4 v5 v6 v7 v8 v9".split()
)
_PROPER_NAME: Final = (
    r"\b(?:[Uu]s(?:e|es|ing)|[Aa]dopt|choose|with|through|via|by|on|and)(?: an?| the)?"
    r" ([A-Z][a-z]\w+)"
)
# Only to spare a parse: the import readers have the last word.
_MAY_IMPORT: Final = ("import", "require", "using ", "use ", "from ", "alias ", "#include")
#: In these, code uses a package by its name alone, as in `Sidekiq::Job`, with no import.
_UNIMPORTED: Final = frozenset({"gem", "cargo", "hex"})
_QUALIFIED: Final = r"(?<![\w.:])(\w+)(?:::|\.)\w+"
_COMMENT_OR_STRING: Final = r"(?m)(?:#(?![!\[{])|//).*|\"[^\"\n]*\""
#: For the languages that have no import reader, such as Clojure, OCaml, F#, Groovy and R.
_ANY_IMPORT: Final = (
    r"(?m)^[ \t]*(?:import|use|using|open)(?: static)? ([\w.:/-]+)|^(?:library|require)\((\w+)"
    r"|\[([\w.-]+) :(?:as|refer)\b"
)


class Package(NamedTuple):
    name: str
    #: A word that any line which imports it has.
    clue: str
    #: From 0 to 1: how surely the record chose it.
    sureness: float
    #: Whether a manifest has it. Otherwise it is only a word that may be a module's name.
    is_declared: bool = False


def chosen_packages(
    fields: Fields, declared: Iterable[tuple[str, str]], own_name: str
) -> list[Package]:
    """What the title or the decision names: a declared dependency, or what may be a module."""
    from detectors.statements import sides
    from lifecycle.codebase.packages import import_names, words_of

    title, decision = (
        sides(t[:_DECISION_CHARS]).kept for t in (fields["title"], fields["decision"])
    )
    opening = re.split(r"(?<=\w{3})\.\s", decision[:_OPENING_CHARS])[0]
    proper = " ".join(re.findall(_PROPER_NAME, opening)).lower()
    title, decision, opening = title.lower(), decision.lower(), opening.lower()
    quoted = " ".join(re.findall(rf"`({_NAME})`", opening))
    stressed, said = set(words_of(f"{title} {quoted}")), set(words_of(decision))
    found = {
        name: Package(name, words_of(name)[-1], 1.0)
        for name in re.findall(_NAME, f"{title} {quoted} {proper}")
        if name not in STOP_WORDS and len(name) > 2 and name != own_name.lower()
    }
    for name, ecosystem in declared:
        parts = [set(words_of(part)) - _UNSAID for part in re.split(r"[/:]", name)]
        words = next((part for part in reversed(parts) if part), None)
        if words and words <= stressed | said and not words <= STOP_WORDS:
            module = words_of(import_names(name, ecosystem)[0]) or [""]
            clue = max(words & set(module) or module, key=lambda word: (len(word), word))
            # Further down, a decision names what it works with as much as what it chose.
            is_chosen = words <= stressed or words <= set(words_of(opening))
            found[name] = Package(name, clue, 1.0 if is_chosen else 0.4, is_declared=True)
    return sorted(found.values())


class Uses:
    """What one file imports or declares. It is parsed only if a package may be there."""

    def __init__(self, path: str, text: str) -> None:
        self._path, self._text = path, text

    def among(self, packages: Iterable[Package]) -> Iterator[tuple[Package, str]]:
        """Those that the file uses, each with a phrase that says so."""
        for package in packages:
            if package.clue in self._clues and (phrase := self._use_of(package.name)):
                yield package, phrase
            elif package.is_declared and (used := self._qualified.get(_squashed(package.name))):
                yield package, f"uses {used}"

    @cached_property
    def _ecosystem(self) -> str:
        return ECOSYSTEMS.get(language_of(self._path) or "", "")

    @cached_property
    def _qualified(self) -> dict[str, str]:
        """Names such as `tokio::spawn`, by their first part."""
        if self._ecosystem not in _UNIMPORTED or self._is_manifest:
            return {}
        found = re.finditer(_QUALIFIED, re.sub(_COMMENT_OR_STRING, "", self._text[:_READ_CHARS]))
        is_rust = self._ecosystem == "cargo"
        names = [f for f in found if ("::" in f[0] if is_rust else f[0][0].isupper())]
        return {_squashed(name[1]): name[0] for name in reversed(names)}

    @cached_property
    def _has_no_reader(self) -> bool:
        return not (self._is_manifest or language_of(self._path))

    def _use_of(self, name: str) -> str:
        from lifecycle.codebase.packages import provides

        if self._is_manifest:
            return f"depends on {name}" if name.lower() in self._names else ""
        if self._has_no_reader:
            short = re.split("[/:]", name)[-1]
            modules = (m for m in self._names if short in re.split("[./:]", m.lower())[:3])
        else:
            modules = (m for m in self._names if provides(name, self._ecosystem, m))
        return next((f"imports {module}" for module in modules), "")

    @cached_property
    def _is_manifest(self) -> bool:
        from lifecycle.codebase.manifests import is_manifest

        return is_manifest(self._path)

    @cached_property
    def _clues(self) -> set[str]:
        text = self._text.lower()
        if self._has_no_reader:
            text = " ".join(self._names).lower()
        elif not self._is_manifest:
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
        if self._has_no_reader:
            return ["".join(each) for each in re.findall(_ANY_IMPORT, self._text[:_READ_CHARS])]
        from lifecycle.codebase.imports import imports_in

        return [each.module for each in imports_in(self._path, self._text)]


def _squashed(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _may_import(line: str) -> bool:
    bare = line.strip()
    is_listed = bare.endswith('"') and bare.count(" ") < 2
    return bare.startswith(_MAY_IMPORT) or is_listed or "require(" in bare or " from " in bare[:8]
