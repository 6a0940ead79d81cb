"""What to look for in a file, for each record that declares no scope. A hook reads only this."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any, Final, NamedTuple

from lifecycle.project.cache import Cache, code_version
from lifecycle.project.workspace import Workspace
from lifecycle.scope.closeness import Postings
from lifecycle.scope.technology import Package

_SCHEMA: Final = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT)",
    """CREATE TABLE profiles (number INTEGER PRIMARY KEY, record TEXT UNIQUE,
        component TEXT, best REAL, is_wide INTEGER, breadths TEXT)""",
    """CREATE TABLE packages (name TEXT, clue TEXT, sureness REAL, is_declared INTEGER,
        number INTEGER, PRIMARY KEY (name, clue, is_declared, number)) WITHOUT ROWID""",
    # What each profile was made from.
    "CREATE TABLE sources (record TEXT PRIMARY KEY, digest TEXT, terms BLOB)",
    # `support` is 0 for a word that is common everywhere, 2 for a term of the title, else 1.
    """CREATE TABLE weights (term INTEGER, number INTEGER, weight REAL, words TEXT,
        support INTEGER, PRIMARY KEY (term, number)) WITHOUT ROWID""",
    """CREATE TABLE commits (path TEXT, record TEXT, cites INTEGER, id TEXT, share REAL,
        PRIMARY KEY (path, record, cites, id)) WITHOUT ROWID""",
    # Files that .gitattributes marks as generated or vendored.
    "CREATE TABLE marked (path TEXT PRIMARY KEY)",
)
_FILLED_BY: Final = (
    *("scope/profil*.py", "scope/closeness.py", "scope/technology.py", "scope/project_wide.py"),
    *("scope/mentions.py", "codebase/terms.py", "text/stems.py"),
)
_SHARED: Final = "FROM json_each(?) CROSS JOIN weights ON term = CAST(key AS INTEGER)"


class Profile(NamedTuple):
    number: int
    #: The record's `file`.
    record: str
    #: What the paths start with in the component that its folder belongs to. Empty for all.
    component: str
    #: How close the files are that come closest to it.
    best: float
    is_wide: bool


class Overlap(NamedTuple):
    """What a file has in common with one record."""

    number: int
    #: The cosines.
    words: float
    pairs: float
    support: int


class CommitLink(NamedTuple):
    record: str
    #: Whether the message cites the record. Otherwise the commit changed it.
    cites: bool
    id: str
    #: 1 for a commit of one file, and less for a larger one.
    share: float


class Profiles(Cache):
    """`profiling.update` fills it. Reading never does, so that a hook need not wait."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.index_dir / "profiles.db", code_version(*_FILLED_BY), _SCHEMA)

    def _catch_up(self, db: sqlite3.Connection) -> None:
        """Nothing: see the class."""

    def state(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.query("SELECT * FROM meta")}

    def all(self) -> dict[str, Profile]:
        rows = self.query("SELECT number, record, component, best, is_wide FROM profiles")
        return {row[1]: Profile._make(row) for row in rows}

    def breadths(self, record: str) -> dict[str, int]:
        """For each path that it mentions and that several files match: how many do."""
        rows = self.query("SELECT breadths FROM profiles WHERE record = ?", record)
        return dict(json.loads(rows[0][0])) if rows else {}

    def packages(self) -> list[Package]:
        """What any record names, each once, with the greatest sureness."""
        sql = "SELECT name, clue, max(sureness), is_declared FROM packages"
        return [Package(*row) for row in self.query(f"{sql} GROUP BY name, clue, is_declared")]

    def naming(self, package: Package) -> list[tuple[int, float]]:
        """The numbers of the records that name it, each with how surely it chose it."""
        return self.query(
            "SELECT number, sureness FROM packages WHERE name = ? AND clue = ? AND is_declared = ?",
            *(package.name, package.clue, package.is_declared),
        )

    def overlaps(self, vector: str, in_path: Iterable[int]) -> list[Overlap]:
        """`vector` is a file's, from `closeness.vector_of`. Terms in its path support twice."""
        sums = "total(value * weight * (1 - term % 2)), total(value * weight * (term % 2))"
        support = f"sum(support * (1 + (term IN ({','.join(map(str, in_path))}))))"
        # One word in common is chance, however rare it is.
        groups = f"GROUP BY number HAVING {support} > 1"
        rows = self.query(f"SELECT number, {sums}, {support} {_SHARED} {groups}", vector)
        return [Overlap(*row) for row in rows]

    def shared(self, vector: str, number: int) -> list[str]:
        """The words and pairs that count most, as the record spells them."""
        order = "ORDER BY value * weight DESC, term LIMIT 8"
        rows = self.query(
            f"SELECT words {_SHARED} AND number = ? AND support {order}", vector, number
        )
        return [words for (words,) in rows]

    def postings(self, numbers: Container[int]) -> Postings:
        found = defaultdict(list)
        for term, number, weight in self.query("SELECT term, number, weight FROM weights"):
            if number in numbers:
                found[term].append((number, weight))
        return found

    def commits(self, path: str) -> list[CommitLink]:
        sql = "SELECT record, cites, id, share FROM commits WHERE path = ? ORDER BY share DESC, id"
        return [CommitLink(*row) for row in self.query(sql, path)]

    def committed(self) -> list[tuple[str, str]]:
        """Each record and path that a commit links."""
        return self.query("SELECT DISTINCT record, path FROM commits")

    def is_marked(self, path: str) -> bool:
        return bool(self.query("SELECT 1 FROM marked WHERE path = ?", path))
