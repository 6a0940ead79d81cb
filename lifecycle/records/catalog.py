"""The project's records, answered from one SQLite index that is checked against the files.

Every read of every front end ends here, so this module imports no model and no parser.
"""

from __future__ import annotations

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Final, NamedTuple, cast

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind, member
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.formats.passages import Passage
from lifecycle.project.cache import Cache, Result, SealedConnection
from lifecycle.project.private_state import find_state
from lifecycle.project.record_names import (
    names_of,
    number_of,
    prefix_of,
)
from lifecycle.project.workspace import Workspace
from lifecycle.records.listing import Listing
from lifecycle.records.recovery import recover_for_reading
from lifecycle.records.views import Fields, LinkView, RecordView, Summary, is_in_force

if TYPE_CHECKING:
    from lifecycle.records.links import LinkResolver


_NUMBER: Final = re.compile(r"(adr[-_ ]?|#)?0*(\d{1,12})", re.IGNORECASE)
_SERIES_ID: Final = re.compile(r"[a-z][a-z_ -]*(\d{1,12})")

#: Touched in the state folder once an epic has written a record.
EPIC_MARK: Final = "has-hypotheses"

#: `7`, `0007`, `ADR-0007`, `core:ADR-0007` or a file name.
RecordId = str | int
_SCHEMA: Final = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT)",
    # The generation changes whenever any record does, and is empty until the links are resolved.
    "INSERT INTO meta VALUES ('generation', 'first')",
    # One row for each page, and for each entry of a one-file `log`. A file that changes gets a new
    # `doc`. `reason` says why a page is no record, and `error` why it cannot be read.
    """CREATE TABLE files (doc INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, stamp, digest,
        log, import_key, reason, error, folder, shape, id, own_id, number, name, stem, title, date,
        status, own_status, stated, epic, by_epic, scope, checksum, distilled, details, fields,
        sections, content)""",
    "CREATE VIEW records AS SELECT * FROM files WHERE id IS NOT NULL AND reason IS NULL",
    "CREATE TABLE links (path TEXT, kind TEXT, target TEXT)",
    "CREATE INDEX links_path ON links (path)",
    # The records that each kind of `FeatureTables` has rows for.
    "CREATE TABLE indexed (feature TEXT, doc INTEGER, PRIMARY KEY (feature, doc)) WITHOUT ROWID",
)

#: `views.is_in_force`, as a condition on the table `records`.
IS_IN_FORCE: Final = "(status = 'accepted' OR status = 'unknown' AND stated = '')"
#: With the status that the other records give it.
_FIELDS: Final = "json_set(fields, '$.status', status)"
_TARGETS: Final = "SELECT json_group_array(target) FROM links WHERE path = records.path AND kind ="
_SUMMARIES: Final = f"""SELECT id, number, title, status, stated, date, path, coalesce(log, path),
    ({_TARGETS} 'supersedes'), ({_TARGETS} 'superseded_by') FROM records"""
#: By number. A log's entries follow the files, oldest first.
_ORDER: Final = "number IS NULL, number, log IS NOT NULL, iif(log IS NULL, path, date), doc"
_NOT_INDEXED: Final = """SELECT doc FROM records
    WHERE doc NOT IN (SELECT doc FROM indexed WHERE feature = ?) ORDER BY path"""


def not_found(catalog: Catalog, name: str) -> AdrlError:
    number = _NUMBER.fullmatch(name)

    def is_meant(path: str) -> bool:
        is_named = name in (path, path.rpartition("/")[2])
        return is_named or bool(number and number_of(path) == int(number[2]))

    for path, problem in catalog.problems().items():
        if is_meant(path):
            return problem
    hints = (
        f"{path} was passed over: {reason}. `records.include` in .adrl.toml would make it a record."
        for path, reason in catalog.not_records().items()
        if is_meant(path)
    )
    return BadInput(
        "not_found",
        f"There is no record {name[:200]!r} in {catalog.workspace.describe_folders()}.",
        next(hints, "`adrl list` shows the ids."),
    )


def _matches(catalog: Catalog, name: str) -> list[str]:
    if (number := _NUMBER.fullmatch(name)) and (paths := catalog.with_number(int(number[2]))):
        return paths
    if not name or "\0" in name:
        return []
    if paths := catalog.paths("id = ?", name):
        return paths
    places = (Path(os.path.realpath(base / name)) for base in (Path(), catalog.workspace.root))
    for spelling in (name, *filter(None, map(catalog.workspace.file_of, places))):
        if paths := catalog.paths("path = ?", spelling):
            return paths
    if "/" in name.rstrip("/"):
        return []
    folded = names_of(name.rstrip("/"))[0]
    if paths := catalog.paths("? IN (name, stem)", folded):
        return paths
    # A team's own id, in any case and with any number of zeros.
    own = _SERIES_ID.fullmatch(folded)
    sql = "SELECT path, own_id FROM records WHERE number = ? AND own_id != '' ORDER BY path"
    rows = catalog.query(sql, int(own[1])) if own else []
    return [path for path, own_id in rows if prefix_of(own_id) == prefix_of(folded)]


class EpicRecord(NamedTuple):
    id: str
    path: str
    status: str
    #: None for a record that an epic changed but did not write.
    epic: str | None


class Catalog(Cache):
    def __init__(self, workspace: Workspace, *, locked: bool = False) -> None:
        """`locked` says that the caller holds the writers' lock and has recovered."""
        # Which pages are records depends on these settings too.
        settings = workspace.config.section("records").values
        super().__init__(workspace.index_dir / "index.db", _SCHEMA, settings)
        self.workspace = workspace
        self._locked = locked
        self._listing = Listing(workspace)
        self._resolver: LinkResolver | None = None

    @property
    def listing(self) -> Listing:
        """The files in the folders, records or not, as the index last saw them."""
        self.use(lambda db: None)
        return self._listing

    def summaries(self, statuses: Iterable[str] = ()) -> list[Summary]:
        """Folder by folder, in order of number. No statuses means all."""
        wanted = valid_statuses(statuses)
        found = self._summaries(f"ORDER BY {_ORDER}")
        folders = self.workspace.folders
        found.sort(key=lambda record: folders.index(self.workspace.folder_of(record["file"])))
        return [record for record in found if not wanted or record["status"] in wanted]

    def in_force(self) -> list[Summary]:
        return [record for record in self.summaries() if is_in_force(record)]

    def summary(self, path: str) -> Summary:
        if not (found := self._summaries("WHERE path = ?", path)):
            raise not_found(self, path)
        return found[0]

    def record(self, path: str) -> RecordView:
        pairs = self.query("SELECT kind, target FROM links WHERE path = ? ORDER BY rowid", path)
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
        rows = self.query(f"SELECT {_FIELDS} FROM records WHERE path = ?", path)
        if not rows:
            raise not_found(self, path)
        return cast(Fields, json.loads(rows[0][0]))

    def map_contents(self, convert: Callable[[Fields, str], Result]) -> list[Result]:
        """`convert` of each record's fields and text, with one in memory at a time."""
        sql = f"SELECT {_FIELDS}, content FROM records ORDER BY path"
        return self.use(
            lambda db: [convert(json.loads(fields), text) for fields, text in db.execute(sql)]
        )

    def paths(self, condition: str, *parameters: object) -> list[str]:
        """Those of the records that meet a condition in SQL, sorted."""
        rows = self.query(f"SELECT path FROM records WHERE {condition} ORDER BY path", *parameters)
        return [path for (path,) in rows]

    def count(self) -> int:
        return int(self.query("SELECT count(*) FROM records")[0][0])

    def with_number(self, number: int) -> list[str]:
        return self.paths("number = ?", number)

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
            """SELECT path, status FROM records
            ORDER BY by_epic AND status = 'proposed' DESC, scope != '[]', number DESC, path DESC"""
        )

    def of_epics(self, epic: str | None = None) -> list[EpicRecord]:
        """The records that epics wrote or changed, or those that one epic wrote, by number."""
        rows = self.query(
            "SELECT id, path, status, epic FROM records"
            " WHERE by_epic AND (? IS NULL OR epic = ?) ORDER BY number",
            *(epic, epic),
        )
        return [EpicRecord(*row) for row in rows]

    def scopes(self) -> dict[str, list[str]]:
        """By path, in order of number: the scope of each record in force that declares one."""
        sql = f"SELECT path, scope FROM records WHERE scope != '[]' AND {IS_IN_FORCE}"
        return {path: json.loads(each) for path, each in self.query(f"{sql} ORDER BY number, path")}

    def placed(self) -> set[str]:
        """The paths of the records that say where they apply: by a scope or a summary."""
        is_summarised = "distilled != '' AND json_extract(fields, '$.summary') != ''"
        return set(self.paths(f"scope != '[]' OR {is_summarised}"))

    def undistilled(self) -> list[tuple[str, str, str, str]]:
        """The path, id, title and checksum of each record in force that waits to be distilled."""
        rows = self.query(
            "SELECT path, id, title, checksum FROM records WHERE checksum != distilled"
            f" AND {IS_IN_FORCE} AND log IS NULL ORDER BY number, path"
        )
        return [row for row in rows if not self.workspace.folder_of(row[0]).is_shared]

    def openings(self, status: str, chars: int) -> list[tuple[str, str, str]]:
        """The path, title and start of the decision of each record with this status."""
        return self.query(
            "SELECT path, title, substr(json_extract(fields, '$.decision'), 1, ?)"
            " FROM records WHERE status = ? ORDER BY path",
            *(chars, status),
        )

    def text(self, path: str) -> str:
        """The file's text without adrl's bookkeeping."""
        rows = self.query("SELECT content FROM records WHERE path = ?", path)
        return rows[0][0] if rows else ""

    def digests(self) -> dict[str, str]:
        """Each record's path with a hash of its file, for projections that catch up."""
        digest = "digest || iif(status = own_status, '', status)"
        return dict(self.query(f"SELECT path, {digest} FROM records"))

    @property
    def generation(self) -> str:
        """Changes whenever any record does."""
        return self.use(lambda db: _meta(db, "generation")) or ""

    def problems(self) -> dict[str, AdrlError]:
        """The files that could not be read, by path."""
        rows = self.query("SELECT path, error FROM files WHERE error IS NOT NULL ORDER BY path")
        return {path: AdrlError(*json.loads(error)) for path, error in rows}

    def warn_of_problems(self) -> None:
        for problem in (*self.problems().values(), *self.listing.skipped):
            self.workspace.warn(f"Skipped: {problem.message}")

    def link_resolver(self) -> LinkResolver:
        from lifecycle.records.links import stored_resolver

        self._resolver = self._resolver or self.use(lambda db: stored_resolver(db, self.workspace))
        return self._resolver

    def not_records(self) -> dict[str, str]:
        """The pages that are not records, each with the reason."""
        stored = self.query("SELECT path, reason FROM files WHERE reason NOT NULL AND log IS NULL")
        return dict(sorted([*stored, *self._listing.left_out.items()]))

    def is_log_entry(self, path: str) -> bool:
        return self._listing.log_of(path) is not None

    def file(self, path: str) -> Path:
        return self._listing.file(path)

    def path_of(self, record_id: str) -> str | None:
        """For an exact id, as links hold them."""
        paths = self.paths("? IN (id, path)", record_id)
        # Histories and epics may call a record ADR-0004 whose id is the team's own, ARCH-004.
        if not paths and (plain := re.fullmatch(r"(.*:|)ADR-(\d{4,9})", record_id)):
            paths = self.paths("folder = ? AND number = ?", plain[1], int(plain[2]))
        return paths[0] if len(paths) == 1 else None

    def resolve(self, record_id: RecordId) -> str:
        """The path of the one record that a user's id means."""
        name = str(record_id).strip().encode(errors="replace").decode().replace("\\", "/")
        folder, rest = self.workspace.folder_named(name) or (None, name)
        paths = (folder and _matches(self, folder.prefix + rest)) or _matches(self, rest)
        # A bare id is the home folder's, if that has such a record.
        wanted = folder or self.workspace.folders[0]
        own = [path for path in paths if self.workspace.folder_of(path) == wanted]
        rows = [self.summary(path) for path in (own if own or folder else paths)]
        if not rows:
            raise not_found(self, name)
        # Of several with one number, it means the main record, and `ADR-7` before `ARCH-7`.
        with_id = [row for row in rows if not row["file"].endswith(row["id"].rpartition(":")[2])]
        plain = [row for row in with_id if re.search(r"(?:^|:)ADR-\d+$", row["id"])]
        if len({self.workspace.folder_of(row["file"]) for row in rows}) == 1:
            rows = plain or with_id or rows
        if rows[1:]:
            message = f"{name} could mean {' or '.join(row['id'] for row in rows[:5])}."
            hint = "Name the file, or give one of them a new number with `adrl renumber FILE`."
            raise BadInput("ambiguous_id", message, "Give the whole id." if with_id else hint)
        return rows[0]["file"]

    def _summaries(self, clause: str, *parameters: object) -> list[Summary]:
        rows = self.query(f"{_SUMMARIES} {clause}", *parameters)
        return [
            {
                "id": record_id,
                "number": number,
                "title": title,
                "status": status,
                "stated_status": stated if status == ADRStatus.UNKNOWN else "",
                "date": date,
                "file": path,
                "location": self.workspace.location(file),
                "supersedes": json.loads(older),
                "superseded_by": json.loads(newer),
            }
            for record_id, number, title, status, stated, date, path, file, older, newer in rows
        ]

    def _catch_up(self, db: SealedConnection) -> None:
        self._resolver = None
        if self.workspace.is_late:
            return
        # A reader that saw changes may have seen half of a writer's, so it looks again.
        for _ in range(3):
            files = self._changed_files(db)
            if not files and _meta(db, "generation"):
                return
            from lifecycle.records.indexing import update

            if not update(db, files, self.workspace) or self._locked:
                return

    def _changed_files(self, db: SealedConnection) -> dict[str, Path | None]:
        """Where each path's file is that differs from the stored one, or None if it is gone."""
        if not self._locked:
            recover_for_reading(self.workspace)
            self.workspace.warn_of_sparse_checkout()
        known = dict(db.execute("SELECT path, stamp FROM files WHERE log IS NULL"))
        listing = self._listing = Listing(self.workspace)
        listing.take()
        self._borrow_hypotheses()
        stamps = listing.stamps
        # Gone by the listing, not by opening: the old name of a file may still open it.
        gone = dict.fromkeys(known.keys() - stamps.keys())
        return gone | {p: listing.file(p) for p, stamp in stamps.items() if known.get(p) != stamp}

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

    def records(self, statuses: Iterable[str] = ()) -> Iterator[RecordView]:
        return (self.record(row["file"]) for row in self.summaries(statuses))

    def lookup(self, record_id: RecordId) -> RecordView:
        """The record that a user's id means. `record` takes its path."""
        return self.record(self.resolve(record_id))

    def sections(self, path: str) -> list[Passage]:
        """The prose under each heading, without code and markup."""
        rows = self.query("SELECT sections FROM records WHERE path = ?", path)
        return [Passage(*section) for (stored,) in rows for section in json.loads(stored)]


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return -1


def valid_statuses(statuses: Iterable[str]) -> list[str]:
    return [member(ADRStatus, status, "status").value for status in statuses if status]


class FeatureTables(ABC):
    """Rows that a feature derives from each record, and keeps in the index under its `doc`.

    They are made when first queried, so that no command pays for what it does not use.
    """

    #: By name, the statement that creates each table. Its first column is the `doc`.
    TABLES: ClassVar[dict[str, str]]
    #: Creates whatever else the tables need.
    SETUP: ClassVar[Sequence[str]] = ()

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._feature = type(self).__name__

    @abstractmethod
    def _add(self, db: SealedConnection, doc: int, fields: Fields, text: str) -> None: ...

    def refresh(self) -> None:
        self.catalog.use(self._catch_up)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        def run(db: SealedConnection) -> list[Any]:
            self._catch_up(db)
            return db.execute(sql, parameters).fetchall()

        return self.catalog.use(run)

    def _catch_up(self, db: SealedConnection) -> None:
        feature, workspace = self._feature, self.catalog.workspace

        def add(doc: int) -> None:
            # Another process may have indexed or replaced the record meanwhile.
            note = "INSERT OR IGNORE INTO indexed SELECT ?, doc FROM records WHERE doc = ?"
            if db.execute(note, (feature, doc)).rowcount:
                sql = f"SELECT {_FIELDS}, content FROM records WHERE doc = ?"
                fields, text = db.execute(sql, (doc,)).fetchone()
                self._add(db, doc, json.loads(fields), text)

        if _meta(db, feature) is None:
            with db.transaction():
                if db.execute("INSERT OR IGNORE INTO meta VALUES (?, '')", (feature,)).rowcount:
                    for statement in (*self.TABLES.values(), *self.SETUP, *self._triggers()):
                        db.execute(statement)
        if not workspace.is_late:
            waiting = [doc for (doc,) in db.execute(_NOT_INDEXED, (feature,))]
            db.index_in_batches(waiting, add, workspace.progress)

    def _triggers(self) -> Iterator[str]:
        """A record's rows go when its file changes, or when it turns out to be no record."""
        deletions = "DELETE FROM indexed WHERE doc = old.doc;"
        for table, statement in self.TABLES.items():
            key = "rowid" if "VIRTUAL" in statement else "doc"
            deletions += f"DELETE FROM {table} WHERE {key} = old.doc;"
        for event in ("DELETE ON files", "UPDATE OF reason ON files WHEN new.reason NOT NULL"):
            yield f"CREATE TRIGGER {self._feature}_{event[:6]} AFTER {event} BEGIN {deletions} END"


def _meta(db: SealedConnection, name: str) -> str | None:
    row = db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else None
