"""Giving one record another number, and mending what points at it, in one transaction."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Final, NamedTuple, Unpack

from lifecycle.core.adr.case import Call, noted
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.folders import Folder
from lifecycle.project.record_names import is_candidate, number_of, own_id, record_name
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.folder_writer import refuse_if_shared
from lifecycle.records.formats.parsed import Target
from lifecycle.records.formats.read.record import read_record
from lifecycle.records.formats.write.renumbering import with_number
from lifecycle.records.formats.write.update import renumber_record
from lifecycle.records.ids import prefix_of
from lifecycle.records.series import NumberedName, clashes, split_name
from lifecycle.records.session import Session
from lifecycle.service.retargeting import Retargeting
from lifecycle.service.writing import Outcome, WriteOptions, writing

#: Longer runs of digits read as dates.
MAX_NUMBER: Final = 9_999_999


class Renumbered(NamedTuple):
    outcome: Outcome
    #: The record's path before, relative to the ADR folder.
    previous_file: str
    #: The other files whose links were mended, relative to the project's root.
    mended: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        extra = {"previous_file": self.previous_file, "mended": list(self.mended)}
        return self.outcome.as_json() | extra


def renumber(
    workspace: Workspace, adr_id: str | int, to: int | None = None, **options: Unpack[WriteOptions]
) -> Renumbered:
    """Move a record to the number `to`, or to the next that is free on every branch."""
    if to is not None and not 0 <= to <= MAX_NUMBER:
        message = f"The new number must be between 0 and {MAX_NUMBER:,}."
        raise BadInput("bad_input", message, "Leave it out to take the next free one.")
    folder = workspace.folders[0]
    if workspace.folders[1:]:
        with Catalog(workspace) as catalog, suppress(BadInput):
            folder = workspace.folder_of(catalog.resolve(adr_id))
        folder, adr_id = workspace.folder_named(str(adr_id)) or (folder, adr_id)
        refuse_if_shared(folder)
        adr_id, workspace = str(adr_id).removeprefix(folder.prefix), workspace.only(folder)
    return _qualified(_renumber(workspace, adr_id, to, folder, options), folder)


def _qualified(result: Renumbered, folder: Folder) -> Renumbered:
    record = result.outcome.stored
    record = replace(record, id=folder.qualifier + record.id, path=f"{folder.prefix}{record.path}")
    outcome = result.outcome._replace(record=record)
    return Renumbered(outcome, folder.prefix + result.previous_file, result.mended)


def _renumber(
    workspace: Workspace, adr_id: str | int, to: int | None, folder: Folder, options: WriteOptions
) -> Renumbered:
    """`workspace` has only the record's folder, so that the others' pages are mended by path."""
    with writing(workspace, **options) as (session, call):
        first = session.with_key(call.key) if call.key else None
        record = first or _find(session, adr_id, to)
        if first or (to is not None and record.number == to):
            return Renumbered(Outcome(record, changed=False), str(record.path))
        move = _Move(session, record, to)
        result = move.stage(call, is_home=not folder.prefix)
        modes = {new: old.stat().st_mode for old, new in move.files.items()}
    if not options.get("dry_run"):
        move.tidy(modes)
    return result


def _find(session: Session, adr_id: str | int, to: int | None) -> Record:
    try:
        return session.get(adr_id)
    except BadInput as error:
        # A retry names a record that has already moved.
        moved = session.find(numbered_id(to)) if to is not None else None
        reasons = [entry.reason for entry in moved.history[-1:]] if moved else []
        if moved and error.code == "not_found" and _reason(number_of(str(adr_id)), to) in reasons:
            return moved
        raise


def _reason(old: int | None, new: int | None) -> str:
    return f"from {old} to {new}"


class _Move:
    def __init__(self, session: Session, record: Record, to: int | None) -> None:
        self._session = session
        self._record = record
        catalog = session.catalog
        self._folder = session.workspace.folder
        self._old = _movable_name(catalog, record)
        self._numbering = session.writer_of(session.workspace.folders[0]).numbering
        self._number = self._numbering.take() if to is None else to
        self._new = self._old._replace(digits=str(self._number).zfill(_width(catalog, self._old)))
        self._path = "".join(self._new)
        self._warnings: list[str] = []
        self._check_free()
        if to is not None:
            self._warn_if_used_elsewhere()
        #: Where each file goes: the record, and all else in a folder that is its own.
        self.files = self._files()

    def stage(self, call: Call, *, is_home: bool) -> Renumbered:
        session, record = self._session, self._record
        old_path = str(record.path)
        # A file that adrl has never written to gets no history just for this.
        if record.history or call.key:
            reason = _reason(record.number, self._number)
            session.put(noted(record, call, "renumber", reason=reason))
            session.flush()
        stated = with_number(own_id(record.id), record.number, self._number)
        own = own_id(record_name(self._path)) or (stated if record.id != record.path else "")
        taken = map(record_name, session.catalog.with_number(self._number))
        is_shared = any(prefix_of(own_id(name)) == prefix_of(own) for name in taken)
        new_id = self._path if is_shared else own or numbered_id(self._number)
        old = Target(record.id, record.number, record.title, old_path)
        links = Retargeting(session, old, Target(new_id, self._number, record.title, self._path))
        mended = links.mend(epics_too=is_home)
        for source, destination in self.files.items():
            data = session.files.read(source) or b""
            if source == self._folder / old_path:
                data = renumber_record(data, old_path, self._path, self._number)
            session.files.write(destination, data)
            session.files.write(source, None)
        root = session.workspace.root
        names = (Path(os.path.relpath(f, root)).as_posix() for f in mended if f not in self.files)
        warnings = (*self._warnings, *links.warnings)
        outcome = Outcome(self._read_back(new_id), changed=True, warnings=warnings)
        return Renumbered(outcome, old_path, tuple(sorted(names)))

    def tidy(self, modes: dict[Path, int]) -> None:
        """What a transaction does not carry: permissions, and the folder that is left empty."""
        for file, mode in modes.items():
            with suppress(OSError):
                file.chmod(mode)
        if self._has_own_folder:
            for parent, _, _ in os.walk(self._place(self._old), topdown=False):
                with suppress(OSError):
                    os.rmdir(parent)

    @property
    def _has_own_folder(self) -> bool:
        return self._old.ending.startswith("/")

    def _place(self, name: NumberedName) -> Path:
        return self._folder / (name.folder + name.name if self._has_own_folder else "".join(name))

    def _check_free(self) -> None:
        if number_of(self._path) != self._number or not is_candidate(self._path):
            message = f"{self._path} would not read as record number {self._number}."
            raise BadInput("bad_input", message, "Choose another number with --to.")
        catalog = self._session.catalog
        paths = {*catalog.digests(), *catalog.problems(), self._path}
        group = next((each for each in clashes(paths) if self._path in each), [])
        holders = [path for path in group if path != self._path]
        if holders or os.path.lexists(self._place(self._new)):
            raise BadInput(
                "number_taken",
                f"The number {self._number} is that of {(*holders, self._path)[0]}.",
                "Leave out --to, to take the next free number.",
            )

    def _warn_if_used_elsewhere(self) -> None:
        for path in self._numbering.holders_elsewhere(self._number):
            if path != self._path and path not in self._session.catalog.all_paths:
                self._warnings.append(
                    f"{path} has had this number on a branch or in a worktree, and may collide."
                )

    def _files(self) -> dict[Path, Path]:
        source, destination = self._place(self._old), self._place(self._new)
        if not self._has_own_folder:
            return {source: destination}
        files = sorted(file for file in source.rglob("*") if file.is_symlink() or not file.is_dir())
        if odd := [file for file in files if file.is_symlink() or not file.is_file()]:
            message = f"{odd[0]} is not a regular file, so its folder cannot be moved safely."
            raise BadInput("bad_input", message, "Take it out, renumber, and put it back.")
        return {file: destination / file.relative_to(source) for file in files}

    def _read_back(self, new_id: str) -> Record:
        session, was = self._session, self._record
        parsed = read_record(session.files.read(self._folder / self._path) or b"", self._path)
        if parsed is None or parsed.record.status is not was.status:
            raise AdrlError(
                "cannot_write_faithfully",
                f"{was.path} would not read back under its new name, so it was left alone.",
                "Rename it by hand, and please report the file as a bug.",
            )
        return session.resolved(parsed, new_id)


def _movable_name(catalog: Catalog, record: Record) -> NumberedName:
    path = str(record.path)
    if (name := split_name(path)) is None:
        message = f"{path} has no number to change."
        raise BadInput("not_numbered", message, "Rename the file, then run `adrl check --fix`.")
    if catalog.file(path) != catalog.workspace.folder / path:
        raise BadInput(
            "in_main_tree",
            f"{record.id} belongs to an epic, and lives in the main work tree.",
            f"Renumber it in {catalog.workspace.main().root}, or renumber the other record.",
        )
    return name


def _width(catalog: Catalog, name: NumberedName) -> int:
    """`1144` may be padded or not, which only its neighbours can tell."""
    padded = re.compile(rf"{re.escape(name.folder + name.prefix)}(0\d+)")
    widths = (len(found[1]) for path in catalog.all_paths if (found := padded.match(path)))
    return len(name.digits) if name.digits[0] == "0" else max(widths, default=0)
