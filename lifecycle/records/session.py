"""A unit of work on the records: lock, load, stage, and commit or change nothing."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from lifecycle.core.adr.checking import record_from
from lifecycle.core.adr.record import FIELDS, LINK_VIEWS, Record, RecordLink
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.git.private_state import write_state
from lifecycle.project.files import read_bytes
from lifecycle.project.folders import Folder
from lifecycle.project.lock import writer_lock
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import EPIC_MARK, Catalog
from lifecycle.records.destination import destination
from lifecycle.records.folder_writer import FolderWriter, identify
from lifecycle.records.formats.parsed import ParsedRecord
from lifecycle.records.formats.write.status_tags import retagged, usual_tags
from lifecycle.records.logs import read_only
from lifecycle.records.placement import read_placed
from lifecycle.records.recovery import recover
from lifecycle.records.transaction import Transaction, edited_meanwhile
from lifecycle.records.views import RecordView


@contextmanager
def open_session(workspace: Workspace, *, dry_run: bool = False) -> Iterator["Session"]:
    """Commits when the block ends without an error. A dry run does all but write."""
    with Catalog(workspace, locked=True) as catalog, writer_lock(workspace):
        recover(workspace, dry_run=dry_run)
        session = Session(catalog)
        yield session
        session.flush()
        if not dry_run:
            session.commit()


def record_of(view: RecordView) -> Record:
    """The catalog's copy of a record: for reading, where `Session.get` is for changing."""
    # `links` holds the successions, which a `Record` has only the first of.
    left_out = ("file", "supersedes", "superseded_by")
    return record_from({k: v for k, v in view.items() if k not in left_out})


class Session:
    """The machine's Ledger. Other files join through `files`."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.workspace = catalog.workspace
        self.files = Transaction(self.workspace)
        self._stored: dict[str, Record] = {}
        #: The records that were put, by id.
        self.staged: dict[str, Record] = {}
        self._writers: dict[Folder, FolderWriter] = {}

    def writer_of(self, folder: Folder) -> FolderWriter:
        if folder not in self._writers:
            self._writers[folder] = FolderWriter(self.catalog, self.files, self.staged, folder)
        return self._writers[folder]

    def get(self, reference: str | int) -> Record:
        """The record that a user's ID means, read from its file."""
        if staged := self.staged.get(str(reference)):
            return staged
        return self._load(self.catalog.resolve(reference))

    def find(self, record_id: str) -> Record | None:
        if staged := self.staged.get(record_id):
            return staged
        path = self.catalog.path_of(record_id)
        return self._load(path) if path else None

    def with_key(self, key: str) -> Record | None:
        """The record on which this idempotency key was first used."""
        staged = (r for r in self.staged.values() if any(e.key == key for e in r.history))
        if record := next(staged, None):
            return record
        path = self.catalog.path_with_key(key)
        return self._load(path) if path else None

    def put(self, record: Record) -> None:
        before = self.staged.get(record.id) or self._stored.get(record.id)
        if before and before.status is not record.status and record.tags:
            tags = retagged(record.tags, before.status, record.status)
            record = replace(record, tags=tags)
        self.staged[record.id] = record

    def place(self, record: Record, today: dt.date) -> Record:
        """Give a new record its folder, id, number, date and file name."""
        date = record.date or today
        replaced = filter(None, map(self.find, record.targets(LinkKind.SUPERSEDES)))
        folder = destination(self.workspace, record.scope, [str(old.path) for old in replaced])
        writer = self.writer_of(folder)
        number, inner = writer.new_name(record.title, date)
        path = folder.prefix + inner
        record_id = folder.qualifier + writer.new_id(number, inner)
        tags = [
            tag for tag in usual_tags(writer.style.samples, record.status) if tag not in record.tags
        ]
        record = replace(record, id=record_id, number=number, date=date, tags=record.tags + tags)
        return replace(record, path=path, location=self.workspace.location(path))

    def flush(self) -> None:
        """Turn the staged records into staged files."""
        for record in self.staged.values():
            before = self._stored.get(record.id)
            if record != before:
                self._write(before, record)
                self._stored[record.id] = record

    def commit(self) -> None:
        written = [change.path for change in self.files.changes]
        if not written:
            return
        if any(entry.epic for record in self.staged.values() for entry in record.history):
            with suppress(OSError):
                write_state(self.workspace, EPIC_MARK, b"1")
        self.files.commit()
        for writer in self._writers.values():
            writer.remember_numbers()
        self.catalog.note_written(written)

    def resolved(self, parsed: ParsedRecord, record_id: str) -> Record:
        path = str(parsed.record.path)
        links = [
            RecordLink(kind=each.kind, target=identify(self.catalog, self.staged, path, each))
            for each in parsed.references
        ]
        location = self.workspace.location(path)
        return replace(parsed.record, id=record_id, location=location, links=links)

    def _load(self, path: str) -> Record:
        record_id = self.catalog.summary(path)["id"]
        if record_id not in self._stored and self.catalog.is_log_entry(path):
            self._stored[record_id] = record_of(self.catalog.record(path))
        if record_id not in self._stored:
            file = self.catalog.file(path)
            is_shared = self.workspace.folder_of(path).is_shared
            data = read_bytes(file) if is_shared else self.files.read(file)
            parsed = None if data is None else read_placed(self.workspace, data, path)
            if parsed is None:
                raise edited_meanwhile(file)
            self._stored[record_id] = self.resolved(parsed, record_id)
        return self.staged.get(record_id) or self._stored[record_id]

    def _write(self, before: Record | None, record: Record) -> None:
        path = str(record.path)
        if self.catalog.is_log_entry(path):
            raise read_only(str(record.location))
        writer = self.writer_of(self.workspace.folder_of(path))
        file = self.catalog.file(path)
        old = self.files.read(file)
        if (old is None) != (before is None):
            raise edited_meanwhile(file)
        _check_text(record)
        data = writer.written(old, before, record)
        self.files.write(file, data)
        parsed = read_placed(self.workspace, data, path)
        lost = (
            _lost_fields(before, record, self.resolved(parsed, record.id)) if parsed else ["title"]
        )
        if lost:
            raise AdrlError(
                "cannot_write_faithfully",
                f"{path} would not read back with its new `{lost[0]}`, so it was left alone.",
                "Make this change by hand, and please report the file as a bug.",
            )


def _check_text(record: Record) -> None:
    for name, value in vars(record).items():
        try:
            "".join(_texts_in(value)).encode()
        except UnicodeEncodeError:
            message = f"`{name}` holds bytes that are not valid text."
            raise BadInput("bad_input", message, "Pass it as UTF-8.") from None


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)


def _lost_fields(before: Record | None, wanted: Record, read: Record) -> list[str]:
    lost = [
        name
        for name in FIELDS
        if name not in ("links", *LINK_VIEWS)
        and getattr(read, name) != getattr(wanted, name)
        # In a hand-written file, a reader may derive one untouched field from a changed one.
        and (before is None or name == "status" or getattr(before, name) != getattr(wanted, name))
    ]
    return lost if set(read.links) == set(wanted.links) else [*lost, "links"]
