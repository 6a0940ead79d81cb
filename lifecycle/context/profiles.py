"""What to look for in a file, for each record. A hook reads only this.

Rarity is all on the record's side, so a file is scored without knowing any other file.
"""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import compress
from math import exp, sqrt
from typing import Any, Final, Literal, NamedTuple

from lifecycle.codebase.terms import Terms
from lifecycle.project.cache import Cache
from lifecycle.project.workspace import Workspace

#: For each term, the records that have it, by number, each with the term's weight there.
Postings = Mapping[int, Sequence[tuple[int, float]]]

#: Added to the squared lengths, or a file of three words would be close to anything that has one.
_PADDING: Final = (60, 20)

_SCHEMA: Final = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT)",
    """CREATE TABLE profiles (number INTEGER PRIMARY KEY, record TEXT UNIQUE,
        component TEXT, best REAL, subject TEXT, ecosystems TEXT, packages TEXT, breadths TEXT)""",
    # What each profile was made from.
    "CREATE TABLE sources (record TEXT PRIMARY KEY, digest TEXT, terms BLOB)",
    # `support` is 0 for a word that is common everywhere, 2 for a term of the title, else 1.
    """CREATE TABLE weights (term INTEGER, number INTEGER, weight REAL, words TEXT,
        support INTEGER, PRIMARY KEY (term, number)) WITHOUT ROWID""",
    # Each source file, apart from its terms so that finding what changed reads little.
    "CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT, may_cite INTEGER)",
    "CREATE TABLE terms (path TEXT PRIMARY KEY, terms BLOB, counts BLOB, words REAL, pairs REAL)",
    # Files that .gitattributes marks as generated or vendored.
    "CREATE TABLE marked (path TEXT PRIMARY KEY)",
)
_SHARED: Final = "FROM json_each(?) CROSS JOIN weights ON term = CAST(key AS INTEGER)"

Basis = Literal["scope", "cited", "mentioned", "inferred"]
#: What a record is about, if not some part of the code: the whole project, or every test.
Subject = Literal["", "project", "tests"]
BIAS: Final = -3.1
#: The fit only decides what is shown. Taken as it is, it is surer than the labels bear out.
_CAUTION: Final = 1.7
#: A link is shown from this confidence on.
LEAST_CONFIDENCE: Final = 0.5
MOST_PER_FILE: Final = 3
#: From this confidence on, a record may be related.
LEAST_RELATED: Final = 0.42


def lengths(terms: Terms) -> tuple[float, float]:
    """Of a file's vector of words, and of its vector of pairs. A term is worth its count's root."""
    pairs = sum(compress(terms.values(), map((1).__and__, terms)))
    return sqrt(_PADDING[0] + sum(terms.values()) - pairs), sqrt(_PADDING[1] + pairs)


def vector_of(terms: Terms) -> str:
    """Each term's worth over its vector's length, as a JSON object for a query to join."""
    length = lengths(terms)
    entries = (f'"{t}":{sqrt(min(n, 255)) / length[t & 1]:.4f}' for t, n in terms.items())
    return f"{{{','.join(entries)}}}"


def products(
    terms: Iterable[tuple[int, int]], postings: Postings
) -> tuple[dict[int, float], dict[int, float]]:
    """By record: the dot product for words, and that for pairs. Counts are at most 255."""
    sums: tuple[dict[int, float], dict[int, float]] = ({}, {})
    for term, count in terms:
        if term in postings:
            total, value = sums[term & 1], sqrt(count)
            for record, weight in postings[term]:
                total[record] = total.get(record, 0.0) + value * weight
    return sums


class Profile(NamedTuple):
    number: int
    #: The record's `file`.
    record: str
    #: What the paths start with in the component that its folder belongs to. Empty for all.
    component: str
    #: How close the files are that come closest to it.
    best: float
    subject: Subject
    #: Those of the languages that it names or shows code in, with a space between them.
    ecosystems: str
    #: The packages that it chose, likewise.
    packages: str


class Profiles(Cache):
    """`profiling.update` fills it. Reading never does, so that a hook need not wait."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.index_dir / "code.db", _SCHEMA)

    def state(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.query("SELECT * FROM meta")}

    def all(self) -> dict[str, Profile]:
        rows = self.query(f"SELECT {', '.join(Profile._fields)} FROM profiles")
        return {row[1]: Profile._make(row) for row in rows}

    def breadths(self, record: str) -> dict[str, int]:
        """For each path that it mentions and that several files match: how many do."""
        rows = self.query("SELECT breadths FROM profiles WHERE record = ?", record)
        return dict(json.loads(rows[0][0])) if rows else {}

    def overlaps(self, vector: str, in_path: Iterable[int]) -> list[tuple[int, float, float, int]]:
        """For each record: its number, the cosines of words and of pairs, and their support.

        `vector` is a file's, from `vector_of`. Terms in its path support twice.
        """
        sums = "total(value * weight * (1 - term % 2)), total(value * weight * (term % 2))"
        support = f"sum(support * (1 + (term IN ({','.join(map(str, in_path))}))))"
        # One word in common is chance, however rare it is.
        groups = f"GROUP BY number HAVING {support} > 1"
        return self.query(f"SELECT number, {sums}, {support} {_SHARED} {groups}", vector)

    def shared(self, vector: str, number: int) -> list[str]:
        """The words and pairs that count most, as the record spells them."""
        sql = f"SELECT words {_SHARED} AND number = ? AND support"
        rows = self.query(f"{sql} ORDER BY value * weight DESC, term LIMIT 8", vector, number)
        return [words for (words,) in rows]

    def postings(self, numbers: Container[int]) -> Postings:
        found = defaultdict(list)
        for term, number, weight in self.query("SELECT term, number, weight FROM weights"):
            if number in numbers:
                found[term].append((number, weight))
        return found

    def is_marked(self, path: str) -> bool:
        return bool(self.query("SELECT 1 FROM marked WHERE path = ?", path))


class Evidence(NamedTuple):
    """Each is 0 where there is none, and about 1 where it is strong."""

    #: Rare words in common, as a share of what the record's closest files have.
    words: float = 0.0
    #: Names and phrases in common, such as `ProblemMatcher` and "problem matcher".
    names: float = 0.0
    #: The file is one of few that import or declare a package that the record chose.
    chosen: float = 0.0
    #: The file cites the record.
    cited: float = 0.0
    #: The record names the file or a folder above it. Less, the more files that path matches.
    mentioned: float = 0.0
    #: The record is in the ADR folder of the file's own component.
    component: float = 0.0
    #: The file is a test, and the record says how tests are written.
    policy: float = 0.0


#: `python -m benchmarks.governs --fit` gives these.
WEIGHTS: Final = Evidence(
    words=6.4,
    names=5.1,
    chosen=6.0,
    cited=6.8,
    mentioned=5.2,
    component=3.1,
    policy=4.0,
)


def weight_of(evidence: Evidence) -> float:
    return sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))


def confidence(evidence: Evidence) -> float:
    """Below 1, which only a declared scope has."""
    return min(1 / (1 + exp(-(BIAS + weight_of(evidence)) / _CAUTION)), 0.99)


class Governing(NamedTuple):
    """A record that is in force for a file, was rejected for it, or may be related to it."""

    #: The record's `file`, as `Catalog.record` takes it.
    record: str
    status: str
    #: Only `scope` was declared by a person.
    basis: Basis
    #: From 0 to 1. A declared scope has 1.
    confidence: float
    #: Why it applies, as in "scope src/**" or "imports pika".
    evidence: str
    #: How much it has to say about the file. Records are ranked by this.
    bearing: float = 0.0
    #: It only may be related: the evidence is slight, or the record binds nothing.
    is_weak: bool = False
