"""The paths that a text names, and which records are about a path."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Final, NamedTuple

from lifecycle.codebase import globs
from lifecycle.codebase.globs import is_wild, segments
from lifecycle.project.cache import SealedConnection
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import FeatureTables
from lifecycle.records.views import Fields

_TOKEN: Final = r"(`?)((?:[\w./\\*@:#~%+-]|(?<=/)\[[\w.]{1,40}\]){2,300})"
_IN_REPOSITORY: Final = r"https?://\S+?/(?:blob|tree)/[^/]+/"
_FILE_NAME: Final = (
    r"/?(?:[\w*.-]*(?:[\w/]\w|\*)\.[a-z][a-z0-9]{0,9}|\.[a-z][\w.-]+|[A-Z][a-z]+file)"
)
# Names that every project has, so that a mention of one says nothing about which is meant.
_COMMONPLACE: Final = (
    r"(?i)src|lib|app|docs?|tests?|bin|tmp|(?:readme|index|main|mod|__init__|utils?)\.\w+"
)
_MOST_IN_SCOPE: Final = 12
_MOST_MENTIONS: Final = 500


class _Token(NamedTuple):
    #: With forward slashes, and without emphasis or a line number.
    path: str
    is_code: bool

    @property
    def is_shaped(self) -> bool:
        """Whether it ends as only a path does. `and/or` and `TCP/IP` do not."""
        # One letter makes a name only after a slash: `src/a.py`, but not `e.g`.
        name = self.path[max(self.path.rfind("/"), 0) :]
        return self.path.endswith(("/", "*")) or bool(re.fullmatch(_FILE_NAME, name))


def named_paths(text: str, workspace: Workspace) -> list[str]:
    """As a scope. A wrong one would hide a decision, so each path is checked against the files."""
    found = dict.fromkeys(glob for token in _tokens(text) if (glob := _in_tree(token, workspace)))
    # What names this many places is about the whole project.
    return list(found) if len(found) <= _MOST_IN_SCOPE else []


def mentioned_globs(text: str) -> list[str]:
    """From the text alone, at any depth: prose often leaves out a path's first folders."""
    tokens = _tokens(re.sub(_IN_REPOSITORY, "`", text))
    return sorted({glob for token in tokens if (glob := _anywhere(token))})[:_MOST_MENTIONS]


def _tokens(text: str) -> Iterator[_Token]:
    for tick, token in dict.fromkeys(re.findall(_TOKEN, text)):
        is_word = token.rstrip(".:").isalpha() and not tick and "file" not in token
        if is_word or "://" in token:
            continue
        path = token.replace("\\", "/").rstrip(".:")
        if path.startswith("**") and path[2:3] != "/":
            path = path.strip("*")
        path = re.sub(r"^(_+)(.+)\1$", r"\2", path).lstrip("@")
        # A colon after one letter is a drive's.
        path = re.sub(r"#.*|(?<=..):.*", "", path)
        if path.strip("*./"):
            yield _Token(path, bool(tick))


def _anywhere(token: _Token) -> str | None:
    parts = [part for part in segments(token.path.rstrip("*")) if part != ".."]
    if all(map(is_wild, parts)):
        return None
    if len(parts) == 1:
        is_path = token.is_shaped and token.path[-1] != "*"
        is_path = is_path and not re.fullmatch(_COMMONPLACE, parts[0])
    else:
        is_rooted = re.fullmatch(_COMMONPLACE, parts[0]) or not "".join(parts).isalpha()
        is_path = token.is_shaped or token.is_code or bool(is_rooted) or len(parts) > 2
    return "/".join(["**", *parts]) if is_path else None


def _in_tree(token: _Token, workspace: Workspace) -> str | None:
    root, (path, is_code) = workspace.root, token
    if "/" not in path and not token.is_shaped and not is_code:
        return None
    place = Path(os.path.normpath(root / path))
    if place == root or not place.is_relative_to(root) or workspace.folder_holding(place):
        return None
    relative = place.relative_to(root)
    if os.path.isdir(place):
        return f"{relative.as_posix()}/**"
    if os.path.exists(place):
        return relative.as_posix()
    # Yet to be written, or a glob.
    signs = (token.is_shaped, is_code, os.path.isdir(root / relative.parts[0]))
    if "/" not in path or sum(signs) < 2:
        return None
    return f"{relative.as_posix()}/**" if path.endswith("/") else relative.as_posix()


class Claim(NamedTuple):
    path: str
    status: str
    date: str
    glob: str
    is_scope: bool


class PathIndex(FeatureTables):
    # `exceptions` holds the scope's `!` globs, as JSON.
    TABLES: ClassVar = {
        "globs": """CREATE TABLE globs (doc INTEGER, glob TEXT, anchor TEXT, is_scope INTEGER,
            exceptions TEXT)"""
    }
    SETUP = ("CREATE INDEX globs_anchor ON globs (anchor, glob, exceptions)",)

    def claims_on(self, path: str, *, is_folder: bool) -> list[Claim]:
        """`path` is relative to the project's root."""
        select = "SELECT DISTINCT glob, exceptions FROM globs"
        names = json.dumps(["", *globs.segments(path)])
        by_anchor = f"{select} WHERE anchor IN (SELECT value FROM json_each(?))"
        fitting = [
            [glob, exceptions]
            for glob, exceptions in (
                self.query(select) if is_folder else self.query(by_anchor, names)
            )
            if globs.matches(glob, path) or (is_folder and _is_inside(glob, path))
            if not any(globs.matches(other, path) for other in json.loads(exceptions))
        ]
        return [
            Claim(*row)
            for glob, exceptions in fitting
            for row in self.query(
                "SELECT path, status, coalesce(date, ''), glob, is_scope"
                " FROM globs JOIN records USING (doc)"
                " WHERE anchor = ? AND glob = ? AND exceptions = ?",
                *(min(globs.anchors(glob)), glob, exceptions),
            )
        ]

    def _add(self, db: SealedConnection, doc: int, fields: Fields, text: str) -> None:
        scope = globs.Scope.of(fields["scope"])
        for glob in scope.globs or mentioned_globs(text):
            for anchor in globs.anchors(glob):
                row = (doc, glob, anchor, bool(scope.globs), json.dumps(scope.exceptions))
                db.execute("INSERT INTO globs VALUES (?, ?, ?, ?, ?)", row)


def _is_inside(glob: str, folder: str) -> bool:
    """A mention of `db/pool.py` may be at any depth, but it is in `db` if it starts at the root."""
    rooted = glob.removeprefix("**/")
    return globs.reaches_into(glob, folder) or globs.reaches_into(rooted, folder)
