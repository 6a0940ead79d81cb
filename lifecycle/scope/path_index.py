"""Which records are about a path: by their scope, or else by the paths that they mention."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Final, NamedTuple

from lifecycle.records.catalog import Catalog
from lifecycle.records.derived_index import DerivedIndex, Doc
from lifecycle.scope import globs as scopes
from lifecycle.scope.mentions import mentioned_globs

_SCHEMA: Final = (
    # `exceptions` holds the scope's `!` globs, as JSON.
    "CREATE TABLE claims (doc INTEGER, glob TEXT, anchor TEXT, is_scope INTEGER, exceptions TEXT)",
    "CREATE INDEX claims_doc ON claims (doc)",
    "CREATE INDEX claims_anchor ON claims (anchor, glob, exceptions)",
)


class Claim(NamedTuple):
    path: str
    status: str
    date: str
    glob: str
    is_scope: bool


class PathIndex(DerivedIndex):
    def __init__(self, catalog: Catalog) -> None:
        filled_by = ("scope/path_index.py", "scope/globs.py", "scope/mentions.py")
        super().__init__(catalog, "places.db", _SCHEMA, filled_by)

    def claims_on(self, path: str, *, is_folder: bool) -> list[Claim]:
        """`path` is relative to the project's root."""
        select = "SELECT DISTINCT glob, exceptions FROM claims"
        names = json.dumps(["", *scopes.segments(path)])
        by_anchor = f"{select} WHERE anchor IN (SELECT value FROM json_each(?))"
        fitting = [
            [glob, exceptions]
            for glob, exceptions in (
                self.query(select) if is_folder else self.query(by_anchor, names)
            )
            if scopes.matches(glob, path) or (is_folder and _is_inside(glob, path))
            if not any(scopes.matches(other, path) for other in json.loads(exceptions))
        ]
        return [
            Claim(*row)
            for glob, exceptions in fitting
            for row in self.query(
                "SELECT path, status, date, glob, is_scope FROM claims JOIN docs USING (doc)"
                " WHERE anchor = ? AND glob = ? AND exceptions = ?",
                *(min(scopes.anchors(glob)), glob, exceptions),
            )
        ]

    def _add_all(self, db: sqlite3.Connection, docs: Sequence[Doc]) -> None:
        for doc, fields, text in docs:
            scope = scopes.Scope.of(fields["scope"])
            exceptions = json.dumps(scope.exceptions)
            db.executemany(
                "INSERT INTO claims VALUES (?, ?, ?, ?, ?)",
                [
                    (doc, glob, anchor, bool(scope.globs), exceptions)
                    for glob in scope.globs or mentioned_globs(text)
                    for anchor in scopes.anchors(glob)
                ],
            )

    def _remove(self, db: sqlite3.Connection, doc: int) -> None:
        db.execute("DELETE FROM claims WHERE doc = ?", (doc,))


def _is_inside(glob: str, folder: str) -> bool:
    """A mention of `db/pool.py` may be at any depth, but it is in `db` if it starts at the root."""
    rooted = glob.removeprefix("**/")
    return scopes.reaches_into(glob, folder) or scopes.reaches_into(rooted, folder)
