"""Every record of the project, answered from SQLite and checked against the files on each opening.

A warm read ends here, so this module imports no model and no parser.

A writer's catalog only glances: it sees every file that came or went, and every edit that could
change a number. It checks a record's file when asked about that record, and all the files when
asked about what they all say.
"""

import json
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple, cast

from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.git.private_state import find_state
from lifecycle.project.cache import Cache, Result
from lifecycle.project.folders import Folder
from lifecycle.project.record_names import RECORD_SUFFIXES
from lifecycle.project.time_limit import OutOfTime, time_limit
from lifecycle.project.workspace import Workspace
from lifecycle.records import lookup, schema
from lifecycle.records.listing import Listing
from lifecycle.records.recovery import recover_for_reading
from lifecycle.records.views import Fields, LinkView, RecordView, Summary

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import Reference
    from lifecycle.records.links import Resolver

#: Touched in the state folder once an epic has written a record.
EPIC_MARK: Final = "has-hypotheses"

_SUMMARY: Final = "SELECT id, number, title, status, date, path FROM records"
# As one value, which is read three times as fast as thousands of rows.
_STAMPS: Final = "SELECT json_group_object(path, stamp) FROM files WHERE stamp IS NOT NULL"
#: The settled records whose number is in their name, where no edit can change it.
_NUMBERED: Final = f"{_STAMPS} AND stamp != 0 AND naming = 'number' AND reason IS NULL"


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
        # Which pages are records depends on these settings too.
        settings = repr(workspace.config.section("records").values).encode(errors="replace")
        super().__init__(file, zlib.crc32(settings, schema.reader_version()), schema.SCHEMA)
        self._resolver: Resolver | None = None
        self.workspace = workspace
        self._locked = self._glances = locked
        self._listing = Listing(workspace)

    def look_closely(self) -> None:
        """Make a writer's catalog check every file, as a reader's does."""
        if self._glances:
            self._glances = self._is_fresh = False

    def fall_short(self) -> None:
        """Time ran out before an index was whole. A read goes on, but a write must not."""
        time_limit().fall_short()
        if self._locked:
            raise OutOfTime

    @property
    def all_paths(self) -> list[str]:
        """Every file in the folder, record or not."""
        self.ensure_fresh()
        return self._listing.paths

    @property
    def other_paths(self) -> list[str]:
        """Templates, images and the like, and the files that cannot be read."""
        unparsed = self.query("SELECT path FROM problems")
        stamps = self._listing.stamps
        return [*(path for path in self.all_paths if path not in stamps), *(p for (p,) in unparsed)]

    @property
    def skipped(self) -> list[AdrlError]:
        self.ensure_fresh()
        return self._listing.skipped

    def summaries(self, statuses: Iterable[str] = ()) -> list[Summary]:
        """Folder by folder, in order of number. No statuses means all."""
        self.look_closely()
        wanted = set(statuses)
        # Sorted here, which is quicker than in SQLite, from the order of paths that the table has.
        rows = self.query(f"{_SUMMARY} ORDER BY path")
        if self._listing.logs:
            order = {path: at for at, path in enumerate(self.log_entries(), 1)}
            rows.sort(key=lambda row: order.get(row[5], 0))
        rows.sort(key=lambda row: float("inf") if row[1] is None else row[1])
        if len(folders := self.workspace.folders) > 1:
            rows.sort(key=lambda row: folders.index(self.workspace.folder_of(row[5])))
        links = self.query("SELECT path, kind, target FROM links WHERE kind LIKE 'supersede%'")
        return self._summaries([row for row in rows if not wanted or row[3] in wanted], links)

    def summary(self, path: str) -> Summary:
        self._confirm(path)
        rows = self.query(f"{_SUMMARY} WHERE path = ?", path)
        if not rows:
            raise lookup.not_found(self, path)
        return self._summaries(rows, self._links(path))[0]

    def record(self, path: str) -> RecordView:
        self._confirm(path)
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

        self._confirm(path)
        return self.use(load)

    def contents(self, paths: Iterable[str]) -> dict[str, tuple[Fields, str]]:
        """These records' fields and texts as they were indexed."""
        sql = "SELECT * FROM contents WHERE path IN (SELECT value FROM json_each(?))"
        listed = (json.dumps(list(paths)),)
        return self.use(
            lambda db: {
                path: (_parsed_fields(path, fields), text)
                for path, fields, text in db.execute(sql, listed)
            }
        )

    def map_contents(self, convert: Callable[[Fields, str], Result]) -> list[Result]:
        """`convert` of each record's fields and text, with one in memory at a time."""
        self.look_closely()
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
        return self._of_all(
            """SELECT path, status FROM records
            ORDER BY by_epic AND status = 'proposed' DESC, scope != '[]', number DESC, path DESC"""
        )

    def of_epics(self, epic: str | None = None) -> list[EpicRecord]:
        """The records that epics wrote or changed, or those that one epic wrote, by number."""
        rows = self._of_all(
            "SELECT id, path, status, epic FROM records"
            " WHERE by_epic AND (? IS NULL OR epic = ?) ORDER BY number",
            *(epic, epic),
        )
        return [EpicRecord(*row) for row in rows]

    def scopes(self) -> list[tuple[str, str, list[str]]]:
        """The path, status and scope of each record that declares one, by number."""
        rows = self._of_all(
            "SELECT path, status, scope FROM records WHERE scope != '[]' ORDER BY number"
        )
        return [(path, status, json.loads(scope)) for path, status, scope in rows]

    def holding(self, text: str) -> list[str]:
        """The paths of the records that have this very text."""
        sql = "SELECT path FROM contents WHERE instr(text, ?) ORDER BY path"
        return [path for (path,) in self._of_all(sql, text)]

    def unscoped(self, statuses: Iterable[str]) -> list[str]:
        """The paths of the records with these statuses that declare no scope."""
        sql = "SELECT path FROM records WHERE scope = '[]'"
        sql += " AND +status IN (SELECT value FROM json_each(?))"
        return [path for (path,) in self._of_all(sql, json.dumps(list(statuses)))]

    def openings(self, status: str, chars: int) -> list[tuple[str, str, str]]:
        """The path, title and start of the decision of each record with this status.

        For advice, so a writer does not look closely for it.
        """
        return self.query(
            "SELECT path, title, substr(json_extract(fields, '$.decision'), 1, ?)"
            " FROM records JOIN contents USING (path) WHERE status = ?",
            *(chars, status),
        )

    def stated_statuses(self) -> list[tuple[str, str, int]]:
        """Every statement of a status: the record's path, the status and its line."""
        return self._of_all("SELECT path, status, line FROM statuses ORDER BY rowid")

    def references(self) -> "dict[str, list[Reference]]":
        """Every link as written, by its record's path."""
        from lifecycle.records.relinking import references_in

        return references_in(self._of_all("SELECT * FROM refs ORDER BY rowid"))

    def own_statements(self) -> list[tuple[str, str, str, int | None, int | None]]:
        """Path, status and own id as each file has them, and any second number with its line."""
        return self._of_all(
            "SELECT path, own_status, own_id, other_number, other_line FROM records"
        )

    def text(self, path: str) -> str:
        """The file's text without adrl's bookkeeping."""
        self._confirm(path)
        return "".join(
            row[0] for row in self.query("SELECT text FROM contents WHERE path = ?", path)
        )

    def digests(self, among: Iterable[str] | None = None) -> dict[str, str]:
        """Each record's path with a hash of its file, for projections that catch up."""
        sql = (
            "SELECT path, digest || iif(status = own_status, '', status)"
            " FROM records JOIN files USING (path)"
        )
        if among is None:
            return dict(self.query(sql))
        sql += " WHERE path IN (SELECT value FROM json_each(?))"
        return dict(self.query(sql, json.dumps(list(among))))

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
        return self._listing.selection.may_be_record(
            path, self.workspace.folder_of(path).inner(path)
        )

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
            "SELECT path FROM records WHERE folder = ? AND path NOT IN (SELECT path FROM entries)"
            " ORDER BY number IS NULL DESC, instr(plain_id, '/') > 0, number DESC"
            " LIMIT ? + (SELECT count(*) FROM records WHERE number IS NULL AND folder = ?)",
            *(folder.qualifier, count, folder.qualifier),
        )
        return [path for (path,) in rows]

    def link_resolver(self) -> "Resolver":
        from lifecycle.records.relinking import StoredResolver

        self.look_closely()
        self.ensure_fresh()
        self._resolver = self._resolver or StoredResolver(self.query)
        return self._resolver

    def passed_over(self) -> dict[str, str]:
        """The pages that are not records, each with the reason."""
        sql = "SELECT path, reason FROM files WHERE reason IS NOT NULL AND stamp IS NOT NULL"
        reasons, listing = dict(self.query(sql)), self._listing
        for path in set(listing.paths).difference(listing.stamps):
            if path.lower().endswith(RECORD_SUFFIXES) and not self.is_candidate(path):
                reasons[path] = listing.selection.why_not(path)
        return dict(sorted(reasons.items()))

    def has_log(self) -> bool:
        return bool(self.query("SELECT 1 FROM entries LIMIT 1"))

    def log_entries(self) -> list[str]:
        """The records that are entries of a one-file log, oldest first."""
        sql = "SELECT path FROM entries JOIN records USING (path)"
        return [path for (path,) in self.query(f"{sql} ORDER BY number, date, entries.rowid")]

    def is_log_entry(self, path: str) -> bool:
        return self._listing.log_of(path) is not None

    def file(self, path: str) -> Path:
        return self._listing.file(path)

    def path_of(self, record_id: str) -> str | None:
        """For an exact id, as links hold them."""
        found = self._path_of(record_id)
        return found if self._confirm(found) else self._path_of(record_id)

    def _path_of(self, record_id: str) -> str | None:
        rows = self.query("SELECT path FROM records WHERE id = ? OR path = ?", record_id, record_id)
        # Histories and epics may call a record ADR-0007 whose id is the team's own, ARCH-007.
        if not rows and (plain := re.fullmatch(r"(.*:|)ADR-(\d{4,9})", record_id)):
            sql = "SELECT path FROM records WHERE folder = ? AND number = ?"
            rows = self.query(sql, plain[1], int(plain[2]))
        return rows[0][0] if len(rows) == 1 else None

    def path_with_key(self, key: str) -> str | None:
        rows = self._of_all("SELECT path FROM keys WHERE key = ? ORDER BY path", key)
        return rows[0][0] if rows else None

    def resolve(self, reference: str | int) -> str:
        """The path of the one record meant by `7`, `0007`, `ADR-0007`, a file name or a path."""
        if self._glances:
            with suppress(AdrlError):
                if self._confirm(found := lookup.find_path(self, reference)):
                    return found
            self.look_closely()
        return lookup.find_path(self, reference)

    def _confirm(self, path: str | None) -> bool:
        """False if a glance may have missed an edit to this record. The next query will not."""
        if not self._glances:
            return True
        self.ensure_fresh()
        if path is None or not self._listing.is_unchanged(path):
            self.look_closely()
        return self._glances

    def _of_all(self, sql: str, *parameters: object) -> list[Any]:
        """A query whose answer an edit to any record could change."""
        self.look_closely()
        return self.query(sql, *parameters)

    def _summaries(self, rows: list[Any], links: list[Any]) -> list[Summary]:
        location, log_of = self.workspace.location, self._listing.log_of
        by_path: dict[str, Summary] = {
            path: {
                "id": record_id,
                "number": number,
                "title": title,
                "status": status,
                "date": date,
                "file": path,
                "location": location(log_of(path) or path if "#" in path else path),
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
        written = {p: self._listing.place(p) for p in paths if p and self.is_candidate(p)}
        self._resolver = None
        from lifecycle.records.indexing import update

        # The change is made by now, so running out of time must not look like a failure.
        with suppress(OutOfTime):
            self.use(lambda db: update(db, written, self.workspace))

    def _catch_up(self, db: sqlite3.Connection) -> None:
        self._resolver = None
        # Each job of a hook opens a catalog, but one look at the files can serve them all.
        is_shared = self._file and not self._was_rebuilt
        if is_shared and time_limit().spares(self._file) and not self._locked:
            return
        # A reader that saw changes may have seen half of a writer's, so it looks again.
        for _ in range(3):
            files = self._changed_files(db)
            has_changed, is_whole = False, True
            if files or db.execute("SELECT 1 FROM unlinked").fetchone():
                from lifecycle.records.indexing import update

                has_changed, is_whole = update(db, files, self.workspace)
            if not (is_whole and self._listing.is_whole):
                self.fall_short()
                return
            if not has_changed or self._locked or time_limit().is_up(0.5):
                return

    def _changed_files(self, db: sqlite3.Connection) -> dict[str, str | None]:
        """Where each path's file is that differs from the stored one, or None if it is gone."""
        if not self._locked:
            recover_for_reading(self.workspace)
        known = _stamps(db, _STAMPS)
        listing = self._listing = Listing(self.workspace)
        listing.take(known, _stamps(db, _NUMBERED) if self._glances else {})
        self._borrow_hypotheses()
        stamps = listing.stamps
        if stamps == known:
            return {}
        # Gone by the listing, not by opening: the old name of a file may still open it.
        gone = dict.fromkeys(known.keys() - stamps.keys() if listing.is_whole else ())
        return gone | {p: listing.place(p) for p, stamp in stamps.items() if known.get(p) != stamp}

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


def _stamps(db: sqlite3.Connection, sql: str) -> dict[str, int]:
    try:
        return cast(dict[str, int], json.loads(db.execute(sql).fetchone()[0]))
    except ValueError as error:
        raise sqlite3.DatabaseError("The files' stamps are damaged.") from error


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
