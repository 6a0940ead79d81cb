"""Weighing the evidence that records govern a file. The file is read as it is now."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from math import sqrt
from typing import Final

from lifecycle.codebase.citations import Citations, may_cite
from lifecycle.codebase.files import ECOSYSTEMS, is_prose, is_test, language_of
from lifecycle.codebase.terms import file_terms, path_terms
from lifecycle.context.mentions import Claim
from lifecycle.context.profiles import (
    LEAST_CONFIDENCE,
    WEIGHTS,
    Basis,
    Evidence,
    Governing,
    Profile,
    Profiles,
    confidence,
    vector_of,
    weight_of,
)
from lifecycle.context.profiling import configures_project
from lifecycle.context.technology import packages_used
from lifecycle.records.views import Summary

#: Added to a record's best closeness, or one that is about no code would still find some.
_DOUBT: Final = 0.1
#: A mention of a path that this many files match is as good as a mention of one file.
_NARROW: Final = 3
#: The least confidence in a citation, which someone wrote on purpose.
_CITED: Final = 0.98
#: What it adds to a record's bearing that the file has a name which only its title has.
_TITLE_NAME: Final = 3.0
_NAME: Final = r"\b(?!ADR)(?:[A-Z][A-Z\d_]{2,}|[A-Za-z][a-z]+[A-Z]\w+)\b"
_READ_CHARS: Final = 40_000


class Candidate:
    """What is known so far of one record and one file."""

    def __init__(self) -> None:
        self.values: dict[str, float] = {}
        self.phrases: dict[str, str] = {}
        #: Gives the terms in common. Few candidates are ever asked for them.
        self.shared: Callable[[], list[str]] = list
        #: Whatever the evidence, it only may be related.
        self.is_doubted = False
        #: What ranks it above or below others that are as likely to apply.
        self.emphasis = 0.0

    def note(self, kind: str, value: float, phrase: str = "") -> None:
        if value > self.values.get(kind, 0):
            self.values[kind], self.phrases[kind] = value, phrase

    @property
    def evidence(self) -> Evidence:
        return Evidence(**self.values)

    @property
    def basis(self) -> Basis:
        if "cited" in self.values:
            return "cited"
        return "mentioned" if "mentioned" in self.values else "inferred"

    @property
    def confidence(self) -> float:
        return _CITED if self.basis == "cited" else confidence(self.evidence)

    @property
    def bearing(self) -> float:
        return weight_of(self.evidence) + self.emphasis

    def link(self, record: str, status: str) -> Governing:
        is_weak = self.is_doubted or self.confidence < LEAST_CONFIDENCE
        found = record, status, self.basis, round(self.confidence, 2), self._reason()
        return Governing(*found, self.bearing, is_weak)

    def _reason(self) -> str:
        """The two things that say most. What a person can check at a glance comes first."""
        if self.basis == "cited":
            return self.phrases["cited"]
        kinds = sorted(self.values, key=lambda kind: -self.values[kind] * getattr(WEIGHTS, kind))
        phrases = [self.phrases[kind] for kind in kinds if self.phrases[kind]]
        if shared := ", ".join(f'"{each}"' for each in _distinct(self.shared())[:3]):
            phrases.append(f"shares {shared}")
        return "; ".join(phrases[:2])


class Inference:
    def __init__(self, records: Mapping[str, Summary], profiles: Profiles) -> None:
        self._records = records
        self._store = profiles

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        return self._store.all()

    @cached_property
    def _nearness(self) -> dict[str, float]:
        """Bonus for a record in the file's component; smaller if that component has many."""
        counts = Counter(profile.component for profile in self.profiles.values())
        several = counts.items() if len(counts) > 1 else ()
        return {name: min(sqrt(_NARROW / count), 1) for name, count in several if name}

    def candidates(self, path: str, text: str, claims: Iterable[Claim]) -> dict[str, Candidate]:
        """By record, wherever there is any evidence."""
        found: dict[str, Candidate] = defaultdict(Candidate)
        if self.profiles and not is_prose(path):
            possible = {p.number: p for p in self.profiles.values() if _may_govern(p, path)}
            # Where there is only a path to go by, its first folders would count for too much.
            named = path if text.strip() else "/".join(path.split("/")[-2:])
            self._note_terms(found, named, text, possible)
            for package, phrase in packages_used(path, text, self._chosen):
                for profile in possible.values():
                    if package in profile.packages.split():
                        found[profile.record].note("chosen", 1.0, phrase)
            for profile in possible.values() if is_test(path) else ():
                if profile.subject == "tests":
                    found[profile.record].note("policy", 1.0, "it is about every test")
            for record, candidate in found.items():
                candidate.note("component", self._nearness.get(self.profiles[record].component, 0))
        for claim in (each for each in claims if not each.is_scope):
            breadth = self._store.breadths(claim.path).get(claim.glob, 1)
            phrase = f"mentions {claim.glob.removeprefix('**/')}"
            found[claim.path].note("mentioned", min(sqrt(_NARROW / breadth), 1), phrase)
        ecosystem = ECOSYSTEMS.get(language_of(path) or "", "")
        for record, candidate in found.items():
            # Words in common prove little of a record about another language's code.
            its = self.profiles[record].ecosystems if record in self.profiles else ""
            is_stated = not candidate.values.keys().isdisjoint(("mentioned", "chosen"))
            candidate.is_doubted = bool(its) and ecosystem not in its and not is_stated
        self._note_citations(found, path, text)
        self._note_emphasis(found, text)
        return found

    def _note_emphasis(self, found: dict[str, Candidate], text: str) -> None:
        """A name in a title says what the record rules on. A file that all mention says little."""
        mentioning = sum(
            "mentioned" in each.values and r in self.profiles for r, each in found.items()
        )
        names, titles = set(re.findall(_NAME, text[:_READ_CHARS])), self._titles_with
        for name in names.intersection(titles):
            for record in found.keys() & titles[name]:
                bonus = _TITLE_NAME / sqrt(len(titles[name]))
                found[record].emphasis = max(found[record].emphasis, bonus)
        for candidate in found.values():
            mention = WEIGHTS.mentioned * candidate.values.get("mentioned", 0)
            candidate.emphasis -= mention * (1 - 1 / sqrt(max(mentioning, 1)))

    @cached_property
    def _titles_with(self) -> dict[str, set[str]]:
        """For each name such as `PROGMEM` or `WebSocket`, the records that have it in the title."""
        found = defaultdict(set)
        for record in self.profiles.keys() & self._records.keys():
            for name in re.findall(_NAME, self._records[record]["title"]):
                found[name].add(record)
        return found

    def _note_terms(
        self, found: dict[str, Candidate], path: str, text: str, possible: Mapping[int, Profile]
    ) -> None:
        vector = vector_of(file_terms(path, text))
        for number, words, pairs, support in self._store.overlaps(vector, path_terms(path)):
            # Four words in common are no chance, nor are two of the title.
            trust = min((support - 1) / 3, 1)
            if profile := possible.get(number):
                candidate = found[profile.record]
                candidate.shared = partial(self._store.shared, vector, number)
                words, names = closeness(words, pairs, profile)
                candidate.note("words", trust * words)
                candidate.note("names", trust * names)

    @cached_property
    def _chosen(self) -> set[str]:
        return {name for profile in self.profiles.values() for name in profile.packages.split()}

    def _note_citations(self, found: dict[str, Candidate], path: str, text: str) -> None:
        if not may_cite(text):
            return
        cited = [c for c in self._citations.find(text, path) if c.record]
        times = Counter(citation.record for citation in cited)
        for line, _, record in cited:
            # Among many citations, a record counts by its share of them.
            share = min(sqrt(4 * times[record] / len(cited)), 1)
            found[str(record)].note("cited", share, f"cited on line {line}")
            # A change log or an index cites records that do not govern it.
            found[str(record)].is_doubted = is_prose(path) and len(times) > _NARROW

    @cached_property
    def _citations(self) -> Citations:
        return Citations(self._records.values())


def closeness(words: float, pairs: float, profile: Profile) -> tuple[float, float]:
    """The two cosines as evidence: `words` and `names`."""
    return min(words / (profile.best + _DOUBT), 1.0), sqrt(max(pairs, 0))


def _distinct(terms: list[str]) -> list[str]:
    """Names before words, and no word that one of the names has, as `RocksDB` has "db"."""
    kept: dict[str, str] = {}
    names = [term for term in terms if " " in term or not term.islower()]
    for term in (*names[:2], *(term for term in terms if term not in names)):
        squashed = term.lower().replace(" ", "")
        if not any(name.startswith(squashed) or name.endswith(squashed) for name in kept):
            kept[squashed] = term
    return list(kept.values())


def _may_govern(profile: Profile, path: str) -> bool:
    inner = path.removeprefix(profile.component)
    return path.startswith(profile.component) and (
        profile.subject != "project" or configures_project(inner)
    )
