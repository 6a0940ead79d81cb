"""Every record of the project, answered from SQLite and checked against the files on each opening.

A warm read ends here, so this module imports no model and no parser.
"""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Final, NamedTuple, cast

from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.git.private_state import find_state
from lifecycle.project.cache import Cache, Result
from lifecycle.project.folders import Folder
from lifecycle.project.record_names import is_candidate, number_of
from lifecycle.project.workspace import Workspace
from lifecycle.records import indexing
from lifecycle.records.listing import Listing
from lifecycle.records.recovery import recover_for_reading
from lifecycle.records.views import Fields, LinkView, RecordView, Summary

#: Touched in the state folder once an epic has written a record.
EPIC_MARK: Final = "has-hypotheses"

_NUMBER: Final = re.compile(r"(?:adr[-_ ]?|#)?0*(\d{1,12})", re.IGNORECASE)
_SERIES_ID: Final = re.compile(r"\D+(\d{1,12})")
_SUMMARY: Final = "SELECT id, number, title, status, date, path FROM records"


class EpicRecord(NamedTuple):
    id: str
    path: str
    status: str
    #: None for a record that an epic changed but did not write.
    epic: str | None


class Catalog(Cache):
    def __init__(self, workspace: Workspace, *, locked: bool = False) -> None:
        """`locked` says that the caller holds the writers' lock and has recovered."""
        file = workspace.index_dir / "catalog.db"
        super().__init__(file, indexing.reader_version(), indexing.SCHEMA)
        self.workspace = workspace
        self._locked = locked
        self._listing = Listing(workspace)

    @property
    def all_paths(self) -> list[str]:
        """Every file in the folder, record or not."""
        self.ensure_fresh()
        return self._listing.paths

    @property
    def other_paths(self) -> list[str]:
        """The files that are not records: templates, images, and any that cannot be read."""
        unparsed = self.query("SELECT path FROM files EXCEPT SELECT path FROM records")
        stamps = self._listing.stamps
        return [*(path for path in self.all_paths if path not in stamps), *(p for (p,) in unparsed)]

    @property
    def skipped(self) -> list[AdrlError]:
        self.ensure_fresh()
        return self._listing.skipped

    def summaries(self, statuses: Iterable[str] = ()) -> list[Summary]:
        """Folder by folder, in order of number. No statuses means all."""
        wanted = set(statuses)
        # Sorted here, which is quicker than in SQLite, from the order of paths that the table has.
        rows = self.query(f"{_SUMMARY} ORDER BY path")
        rows.sort(key=lambda row: float("inf") if row[1] is None else row[1])
        if len(folders := self.workspace.folders) > 1:
            rows.sort(key=lambda row: folders.index(self.workspace.folder_of(row[5])))
        links = self.query("SELECT path, kind, target FROM links WHERE kind LIKE 'supersede%'")
        return self._summaries([row for row in rows if not wanted or row[3] in wanted], links)

    def summary(self, path: str) -> Summary:
        rows = self.query(f"{_SUMMARY} WHERE path = ?", path)
        if not rows:
            raise self._not_found(path)
        return self._summaries(rows, self._links(path))[0]

    def record(self, path: str) -> RecordView:
        pairs = dict.fromkeys((kind, target) for _, kind, target in self._links(path))
        links = [LinkView(kind=kind, target=target) for kind, target in pairs]
        summary = self.summary(path)
        return {
            **summary,
            **self.stored_fields(path),
            # Again, since the stored fields hold an empty id and no links.
            **summary,
            "links": links,
            "related_adrs": [target for kind, target in pairs if kind == LinkKind.RELATES],
        }

    def stored_fields(self, path: str) -> Fields:
        def load(db: sqlite3.Connection) -> Fields:
            row = db.execute("SELECT fields FROM contents WHERE path = ?", (path,)).fetchone()
            return _parsed_fields(path, row and row[0])

        return self.use(load)

    def map_contents(self, convert: Callable[[Fields, str], Result]) -> list[Result]:
        """`convert` of each record's fields and text, with one in memory at a time."""
        sql = "SELECT path, fields, text FROM contents ORDER BY path"
        return self.use(
            lambda db: [
                convert(_parsed_fields(path, fields), text)
                for path, fields, text in db.execute(sql)
            ]
        )

    def count(self) -> int:
        return int(self.query("SELECT count(*) FROM records")[0][0])

    def with_number(self, number: int) -> list[str]:
        rows = self.query("SELECT path FROM records WHERE number = ? ORDER BY path", number)
        return [path for (path,) in rows]

    def newest_first(self, paths: Iterable[str]) -> list[tuple[str, str]]:
        """These records' paths and statuses."""
        return self.query(
            "SELECT path, status FROM records WHERE path IN (SELECT value FROM json_each(?))"
            " ORDER BY date DESC, number DESC, path",
            json.dumps(list(paths)),
        )

    def by_priority(self) -> list[tuple[str, str]]:
        """Paths and statuses: open hypotheses, records with no scope, then the rest."""
        return self.query(
            """SELECT path, status FROM records JOIN contents USING (path)
            ORDER BY by_epic AND status = 'proposed' DESC,
                json_array_length(fields, '$.scope') > 0, number DESC, path DESC"""
        )

    def of_epics(self, epic: str | None = None) -> list[EpicRecord]:
        """The records that epics wrote or changed, or those that one epic wrote, by number."""
        rows = self.query(
            "SELECT id, path, status, epic FROM records"
            " WHERE by_epic AND (? IS NULL OR epic = ?) ORDER BY number",
            *(epic, epic),
        )
        return [EpicRecord(*row) for row in rows]

    def scopes(self) -> list[tuple[str, str, list[str]]]:
        """The path, status and scope of each record that declares one, by number."""
        rows = self.query(
            "SELECT path, status, json_extract(fields, '$.scope') AS scope"
            " FROM records JOIN contents USING (path) WHERE scope != '[]' ORDER BY number"
        )
        return [(path, status, json.loads(scope)) for path, status, scope in rows]

    def openings(self, status: str, chars: int) -> list[tuple[str, str, str]]:
        """The path, title and start of the decision of each record with this status."""
        return self.query(
            "SELECT path, title, substr(json_extract(fields, '$.decision'), 1, ?)"
            " FROM records JOIN contents USING (path) WHERE status = ?",
            *(chars, status),
        )

    def stated_statuses(self) -> list[tuple[str, str, int]]:
        """Every statement of a status: the record's path, the status and its line."""
        return self.query("SELECT path, status, line FROM statuses ORDER BY rowid")

    def references(self) -> list[tuple[str, str, str | None, int | None, int, str | None]]:
        """Every link as written: its record's path, then the fields of a `Reference`."""
        return self.query("SELECT * FROM refs ORDER BY rowid")

    def text(self, path: str) -> str:
        """The file's text without adrl's bookkeeping."""
        return "".join(
            row[0] for row in self.query("SELECT text FROM contents WHERE path = ?", path)
        )

    def digests(self, among: Iterable[str] | None = None) -> dict[str, str]:
        """Each record's path with a hash of its file, for projections that catch up."""
        sql = "SELECT path, digest FROM records JOIN files USING (path)"
        if among is None:
            return dict(self.query(sql))
        return dict(row for path in among for row in self.query(f"{sql} WHERE path = ?", path))

    @property
    def generation(self) -> str:
        """Changes whenever any record does."""
        rows = self.query("SELECT token FROM generations ORDER BY rowid DESC LIMIT 1")
        return rows[0][0] if rows else ""

    def changed_since(self, generation: str) -> list[str] | None:
        """The paths that changed or went, or None if that generation is too old to tell."""
        if not (rows := self.query("SELECT serial FROM generations WHERE token = ?", generation)):
            return None
        return [
            path for (path,) in self.query("SELECT path FROM changes WHERE serial > ?", *rows[0])
        ]

    def problems(self) -> dict[str, AdrlError]:
        """The files that could not be read, by path."""
        rows = self.query("SELECT path, code, message, hint FROM problems ORDER BY path")
        return {path: AdrlError(*error) for path, *error in rows}

    def warn_of_problems(self) -> None:
        for problem in (*self.problems().values(), *self.skipped):
            self.workspace.warn(f"Skipped: {problem.message}")

    def is_candidate(self, path: str) -> bool:
        """Whether a file of this name may be a record."""
        return is_candidate(self.workspace.folder_of(path).inner(path))

    def inside(self, folder: Folder, paths: Iterable[str]) -> list[str]:
        """Those of the paths that are in the folder, relative to it."""
        if not self.workspace.folders[1:]:
            return list(paths)
        return [folder.inner(path) for path in paths if self.workspace.folder_of(path) == folder]

    def highest_number(self, folder: Folder) -> int:
        sql = "SELECT coalesce(max(number), 0) FROM records WHERE folder = ?"
        return int(self.query(sql, folder.qualifier)[0][0])

    def latest(self, folder: Folder, count: int) -> list[str]:
        """The folder's unnumbered records, and `count` of those with the highest numbers."""
        rows = self.query(
            "SELECT path FROM records WHERE folder = ?"
            " ORDER BY number IS NULL DESC, instr(plain_id, '/') > 0, number DESC"
            " LIMIT ? + (SELECT count(*) FROM records WHERE number IS NULL AND folder = ?)",
            *(folder.qualifier, count, folder.qualifier),
        )
        return [path for (path,) in rows]

    def identify(self, path: str | None, number: int | None, folder: str | None) -> str:
        """The id that a link stands for. The arguments are those of a `Reference`."""
        link = "SELECT ? AS to_path, ? AS to_number, ? AS folder"
        sql = f"SELECT {indexing.TARGET_OF_REF} FROM ({link}) AS refs"
        return str(self.query(sql, path, number, folder)[0][0])

    def file(self, path: str) -> Path:
        return self._listing.file(path)

    def path_of(self, record_id: str) -> str | None:
        """For an exact id, as links hold them."""
        rows = self.query("SELECT path FROM records WHERE id = ? OR path = ?", record_id, record_id)
        return rows[0][0] if rows else None

    def path_with_key(self, key: str) -> str | None:
        rows = self.query("SELECT path FROM keys WHERE key = ? ORDER BY path", key)
        return rows[0][0] if rows else None

    def resolve(self, reference: str | int) -> str:
        """The path of the one record meant by `7`, `0007`, `ADR-0007`, a file name or a path."""
        name = str(reference).strip().encode(errors="replace").decode()
        paths = self._in_likeliest_folder(name)
        if len({self.workspace.folder_of(path) for path in paths}) > 1:
            ids = " or ".join(self.summary(path)["id"] for path in paths[:5])
            raise BadInput("ambiguous_id", f"{name} could mean {ids}.", "Give the whole id.")
        if len(paths) > 1:
            raise BadInput(
                "ambiguous_id",
                f"{name} could mean {' or '.join(paths[:5])}.",
                "Name the file, or give one of them a new number with `adrl renumber FILE`.",
            )
        if not paths:
            raise self._not_found(name)
        return paths[0]

    def _in_likeliest_folder(self, name: str) -> list[str]:
        """A bare id is the home folder's, if that has such a record."""
        workspace = self.workspace
        if named := workspace.folder_named(name):
            folder, rest = named
            paths = self._matches(folder.prefix + rest) or self._matches(rest)
            return [path for path in paths if workspace.folder_of(path) == folder]
        paths = self._matches(name)
        return [path for path in paths if not workspace.folder_of(path).prefix] or paths

    def _matches(self, name: str) -> list[str]:
        def where(condition: str, value: object) -> list[str]:
            rows = self.query(f"SELECT path FROM records WHERE {condition} ORDER BY path", value)
            return [path for (path,) in rows]

        if (number := _NUMBER.fullmatch(name)) and (paths := where("number = ?", int(number[1]))):
            return paths
        if not name or "\0" in name:
            return []
        name = name.replace("\\", "/")
        places = (Path(os.path.realpath(base / name)) for base in (Path(), self.workspace.root))
        spellings = filter(None, map(self.workspace.file_of, places))
        for spelling in (name, *spellings):
            if paths := where("path = ?", spelling):
                return paths
        if "/" in name.rstrip("/"):
            return []
        folded = indexing.names_of(name.rstrip("/"))[0]
        if paths := where("? IN (name, stem)", folded):
            return paths
        # A team's own id, such as SEC-001: the start of a name, up to the end of its number.
        series = _SERIES_ID.fullmatch(folded)
        same_number = where("number = ?", int(series[1])) if series else []
        own_id = re.compile(rf"{re.escape(folded)}(?![^\W_])")
        return [path for path in same_number if own_id.match(indexing.names_of(path)[1])]

    def _not_found(self, name: str) -> AdrlError:
        number = _NUMBER.fullmatch(name)
        for path, problem in self.problems().items():
            if name in (path, path.rpartition("/")[2]) or (
                number and number_of(path) == int(number[1])
            ):
                return problem
        return BadInput(
            "not_found",
            f"There is no record {name[:200]!r} in {self.workspace.describe_folders()}.",
            "`adrl list` shows the ids.",
        )

    def _summaries(self, rows: list[Any], links: list[Any]) -> list[Summary]:
        location = self.workspace.location
        by_path: dict[str, Summary] = {
            path: {
                "id": record_id,
                "number": number,
                "title": title,
                "status": status,
                "date": date,
                "file": path,
                "location": location(path),
                "supersedes": [],
                "superseded_by": [],
            }
            for record_id, number, title, status, date, path in rows
        }
        for path, kind, target in links:
            if (summary := by_path.get(path)) and kind.startswith("supersede"):
                targets = summary["supersedes" if kind == "supersedes" else "superseded_by"]
                if target not in targets:
                    targets.append(target)
        return list(by_path.values())

    def _links(self, path: str) -> list[Any]:
        return self.query(
            "SELECT path, kind, target FROM links WHERE path = ? ORDER BY rowid", path
        )

    def note_written(self, files: Iterable[Path]) -> None:
        """Index a writer's own files, so that the next reader has nothing to parse."""
        trees = (self.workspace, self.workspace.main())
        paths = {tree.file_of(file) for file in files for tree in trees}
        written = {path: self.file(path) for path in paths if path and self.is_candidate(path)}
        self.use(lambda db: indexing.update(db, written, self.workspace))

    def _catch_up(self, db: sqlite3.Connection) -> None:
        # A reader that saw changes may have seen half of a writer's, so it looks again.
        for _ in range(3):
            if not self._locked:
                recover_for_reading(self.workspace)
            known = dict(db.execute("SELECT path, stamp FROM files"))
            self._listing = Listing(self.workspace)
            self._listing.take(known)
            self._borrow_hypotheses()
            stamps = self._listing.stamps
            # Gone by the listing, not by opening: the old name of a file may still open it.
            files: dict[str, Path | None] = {
                path: self.file(path) if path in stamps else None
                for path, _ in stamps.items() ^ known.items()
            }
            if not indexing.update(db, files, self.workspace) or self._locked:
                break

    def _borrow_hypotheses(self) -> None:
        """In a linked worktree: the records that epics wrote and that this branch lags on."""
        main = self.workspace.main()
        if main is self.workspace or not find_state(main, EPIC_MARK):
            return
        with Catalog(main, locked=self._locked) as catalog:
            rows = catalog.of_epics()
        for _, path, status, _ in rows:
            # A history only grows, so the longer file is the later one.
            if status == "proposed" or _size(main.file_path(path)) > _size(self.file(path)):
                self._listing.borrow(path, main.file_path(path))


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return -1


def _parsed_fields(path: str, stored: str) -> Fields:
    try:
        return cast(Fields, dict(json.loads(stored)))
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError(f"The row for {path} is damaged.") from error
