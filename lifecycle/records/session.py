"""A unit of work on the records: lock, load, stage, and commit or change nothing."""

import datetime as dt
import getpass
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Final, NamedTuple, TypedDict, TypeVar, Unpack, cast

from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.model import LINK_VIEWS, ADREntity, Link
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.formats.read.record import ParsedRecord
from lifecycle.formats.write.status import retagged
from lifecycle.project.files import digest, is_valid_text, read_bytes
from lifecycle.project.home_folder import Folder
from lifecycle.project.private_state import bring_home, write_state, writer_lock
from lifecycle.project.repository import not_checked_out_error, run_git
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import EPIC_MARK, Catalog
from lifecycle.records.folder_writer import FolderWriter, destination, identify
from lifecycle.records.index_pages import index_pages
from lifecycle.records.listing import read_only
from lifecycle.records.placement import read_placed
from lifecycle.records.recovery import recover
from lifecycle.records.transaction import Transaction, edited_meanwhile
from lifecycle.records.views import RecordView, Summary

_MAX_NAME_CHARS: Final = 500
_KEYS: Final = "SELECT nullif(json_extract(value, '$.key'), '') FROM json_each(fields, '$.history')"
Name = TypeVar("Name")


def record_of(view: RecordView) -> ADREntity:
    """The catalog's copy of a record: for reading, where `Session.get` is for changing."""
    # `links` holds the successions, which a `ADREntity` has only the first of.
    left_out = ("file", "supersedes", "superseded_by")
    return ADREntity.model_validate({k: v for k, v in view.items() if k not in left_out})


class Session:
    """The machine's Ledger. Other files join through `files`."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.workspace = catalog.workspace
        self.files = Transaction(self.workspace)
        self._stored: dict[str, ADREntity] = {}
        #: The records that were put, by id.
        self.staged: dict[str, ADREntity] = {}
        #: The files of the records whose lines in index pages are to be brought up to date.
        self.listed_anew: set[str] = set()
        self._writers: dict[Folder, FolderWriter] = {}

    def writer_of(self, folder: Folder) -> FolderWriter:
        if folder not in self._writers:
            self._writers[folder] = FolderWriter(self.catalog, self.files, self.staged, folder)
        return self._writers[folder]

    def get(self, reference: str | int) -> ADREntity:
        """The record that a user's ID means, read from its file."""
        if staged := self.staged.get(str(reference)):
            return staged
        return self._load(self.catalog.resolve(reference))

    def find(self, record_id: str) -> ADREntity | None:
        if staged := self.staged.get(record_id):
            return staged
        path = self.catalog.path_of(record_id)
        return self._load(path) if path else None

    def with_key(self, key: str) -> ADREntity | None:
        """The record on which this idempotency key was first used."""
        staged = (r for r in self.staged.values() if any(e.key == key for e in r.history))
        if record := next(staged, None):
            return record
        paths = self.catalog.paths(f"? IN ({_KEYS})", key)
        return self._load(paths[0]) if paths else None

    def put(self, record: ADREntity) -> None:
        before = self.staged.get(record.id) or self._stored.get(record.id)
        if before and before.status is not record.status and record.tags:
            tags = retagged(record.tags, before.status, record.status)
            record = record.replace(tags=tags)
        self.staged[record.id] = record

    def place(self, record: ADREntity, today: dt.date) -> ADREntity:
        """Give a new record its folder, id, number, date and file name."""
        date = record.date or today
        # Their numbers and their folder cannot be seen.
        if hidden := self.workspace.records_not_checked_out:
            raise not_checked_out_error(hidden)
        replaced = filter(None, map(self.find, record.targets(LinkKind.SUPERSEDES)))
        folder = destination(self.workspace, record.scope, [str(old.path) for old in replaced])
        writer = self.writer_of(folder)
        number, inner = writer.new_name(record.title, date)
        path = folder.prefix + inner
        record_id = folder.qualifier + writer.new_id(number, inner)
        record = record.replace(id=record_id, number=number, date=date)
        return record.replace(path=path, location=self.workspace.location(path))

    def flush(self) -> None:
        """Turn the staged records into staged files."""
        for record in self.staged.values():
            before = self._stored.get(record.id)
            if record != before:
                self._write(before, record)
                self._stored[record.id] = record
                if before is None or before.status is not record.status:
                    self.listed_anew.add(str(record.path))

    def mend_indexes(self) -> None:
        """Stage the index pages that lack a new record, or show an old status."""
        ignored = self.workspace.config.section("check").texts("ignore") if self.listed_anew else ()
        if not self.listed_anew or "stale_index" in ignored:
            return
        changed = [cast(Summary, Outcome(each, True).as_json()) for each in self.staged.values()]
        for page in index_pages(self.catalog, self.files.read, changed):
            if gaps := [gap for gap in page.gaps() if gap.record["file"] in self.listed_anew]:
                self.files.write(self.catalog.file(page.file), page.mended(gaps))

    def commit(self) -> None:
        if not self.files.changes:
            return
        if any(entry.epic for record in self.staged.values() for entry in record.history):
            with suppress(OSError):
                write_state(self.workspace, EPIC_MARK, b"1")
        self.files.commit()
        for writer in self._writers.values():
            writer.numbering.remember()
        # So that the next reader, which may be a hook, has nothing to parse.
        self.catalog.refresh()

    def resolved(self, parsed: ParsedRecord, record_id: str) -> ADREntity:
        path = str(parsed.record.path)
        links = [
            Link(kind=each.kind, target=identify(self.catalog, self.staged, path, each))
            for each in parsed.references
        ]
        location = self.workspace.location(path)
        return parsed.record.replace(id=record_id, location=location, links=links)

    def _load(self, path: str) -> ADREntity:
        record_id = self.catalog.summary(path)["id"]
        if record_id not in self._stored and self.catalog.is_log_entry(path):
            self._stored[record_id] = record_of(self.catalog.record(path))
        if record_id not in self._stored:
            file = self.catalog.file(path)
            is_shared = self.workspace.folder_of(path).is_shared
            data = read_bytes(file) if is_shared else self.files.read(file)
            parsed = "" if data is None else read_placed(self.workspace, data, path)
            if isinstance(parsed, str):
                raise edited_meanwhile(file)
            self._stored[record_id] = self.resolved(parsed, record_id)
        return self.staged.get(record_id) or self._stored[record_id]

    def _write(self, before: ADREntity | None, record: ADREntity) -> None:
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
        read = None if isinstance(parsed, str) else self.resolved(parsed, record.id)
        if lost := _lost_fields(before, record, read) if read else ["title"]:
            raise AdrlError(
                "cannot_write_faithfully",
                f"{path} would not read back with its new `{lost[0]}`, so it was left alone.",
                "Make this change by hand, and please report the file as a bug.",
            )


def _check_text(record: ADREntity) -> None:
    for name, value in record.model_dump().items():
        if not is_valid_text(json.dumps(value, ensure_ascii=False, default=str)):
            message = f"`{name}` holds bytes that are not valid text."
            raise BadInput("bad_input", message, "Pass it as UTF-8.")


def _lost_fields(before: ADREntity | None, wanted: ADREntity, read: ADREntity) -> list[str]:
    lost = [
        name
        for name in ADREntity.model_fields
        if name not in ("links", *LINK_VIEWS)
        and getattr(read, name) != getattr(wanted, name)
        # In a hand-written file, a reader may derive one untouched field from a changed one.
        and (before is None or name == "status" or getattr(before, name) != getattr(wanted, name))
    ]
    return lost if set(read.links) == set(wanted.links) else [*lost, "links"]


class WriteOptions(TypedDict, total=False):
    actor: str | None
    #: A write with a key that was seen before does nothing, and returns the first one's record.
    key: str | None
    dry_run: bool


class Outcome(NamedTuple):
    """What a write did."""

    record: ADREntity
    changed: bool
    #: The other records that changed with it, such as retired predecessors.
    others: tuple[ADREntity, ...] = ()
    warnings: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """The record as `show --json` prints it, and what happened to it."""
        return self.record.model_dump(mode="json") | {
            "file": self.record.path,
            "supersedes": self.record.targets(LinkKind.SUPERSEDES),
            "superseded_by": self.record.targets(LinkKind.SUPERSEDED_BY),
            "changed": self.changed,
            "also_changed": [other.id for other in self.others],
            "warnings": list(self.warnings),
        }


@contextmanager
def writing(
    workspace: Workspace, **options: Unpack[WriteOptions]
) -> Iterator[tuple[Session, Call]]:
    """Hold the lock; commit if the block ends without an error. A dry run does all but write."""
    if unknown := options.keys() - WriteOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    actor = _short("actor", (options.get("actor") or "").strip() or default_actor(workspace))
    key = _short("key", options.get("key") or "")
    reserved = reserved_events(workspace)
    dry_run = options.get("dry_run", False)
    bring_home(workspace)
    with Catalog(workspace, locked=True) as catalog, writer_lock(workspace):
        recover(workspace, dry_run=dry_run)
        session = Session(catalog)
        # Read under the lock, so that histories are in the order of their times.
        now = dt.datetime.now().astimezone().replace(microsecond=0)
        yield session, Call(actor, now, key, reserved=reserved)
        session.flush()
        session.mend_indexes()
        if not dry_run:
            session.commit()
    # An editor's text is written as a file, with no record staged.
    edits = (each for each in session.files.changes if workspace.folder_holding(each.path))
    if (session.staged or any(edits)) and not dry_run:
        workspace.after_write()


def default_actor(workspace: Workspace) -> str:
    if actor := os.environ.get("ADRL_ACTOR", "").strip():
        return actor
    with suppress(AdrlError):
        place = next(path for path in (workspace.root, *workspace.root.parents) if path.is_dir())
        if actor := run_git(place, "config", "user.name").decode(errors="replace").strip():
            return actor
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


def derived_key(kind: str, *parts: object) -> str:
    """A key for callers that retry without giving one."""
    return f"{kind}-{digest(json.dumps(parts), 8)}"


def _short(name: str, value: str) -> str:
    if len(value) > _MAX_NAME_CHARS or not is_valid_text(value):
        message = f"`{name}` must be valid text of at most {_MAX_NAME_CHARS} characters."
        raise BadInput("bad_input", message, "Use a short name.")
    return value


def reserved_events(workspace: Workspace) -> dict[str, list[str]]:
    permissions = workspace.config.section("permissions", strict=True)
    return {event: permissions.texts(event) for event in permissions.values}


def write_each(
    session: Session, call: Call, names: Sequence[Name], write: Callable[[Name, Call], str]
) -> Iterator[Outcome]:
    """Run `write`, which gives a record's id, for each name. Each gets its own part of the key."""
    for position, name in enumerate(names):
        key = f"{call.key}/{position}" if call.key and position else call.key
        if key and (first := session.with_key(key)):
            used = next((entry.event for entry in first.history if entry.key == key), "a write")
            seen = f"The key was first used for `{used}` on {first.id}, so nothing was done."
            yield Outcome(first, changed=False, warnings=(seen,))
            continue
        before = dict(session.staged)
        record = session.get(write(name, replace(call, key=key)))
        changed = [each for each in session.staged.values() if before.get(each.id) is not each]
        yield Outcome(record, bool(changed), tuple(r for r in changed if r.id != record.id))


def write_one(
    workspace: Workspace, write: Callable[[Session, Call], str], options: WriteOptions
) -> Outcome:
    """Run `write`, which gives a record's id, in a session of its own."""
    with writing(workspace, **options) as (session, call):
        return next(write_each(session, call, [session], write))
