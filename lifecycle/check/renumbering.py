"""Giving one record another number, and mending what points at it, in one transaction."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, NamedTuple, Unpack
from urllib.parse import quote, unquote

from lifecycle.check.snapshot import Entry, Snapshot, is_borrowed
from lifecycle.core.adr.guards import noted
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.formats.epics import files_by_epic
from lifecycle.formats.read.record import read_record
from lifecycle.formats.write.links import Target, renumber_record, retarget_links, with_number
from lifecycle.project.files import SITE_MANIFEST, decode
from lifecycle.project.home_folder import relative_path
from lifecycle.project.record_names import (
    RECORD_SUFFIXES,
    around_name,
    is_candidate,
    number_of,
    own_id,
    prefix_of,
    record_name,
)
from lifecycle.project.repository import files_naming
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.folder_writer import refuse_if_shared
from lifecycle.records.links import NumberedName, clashes, split_name
from lifecycle.records.session import Outcome, Session, WriteOptions, writing

# In a quoted YAML string, a word may follow an escaped line end.
_WORD: Final = r"(?:(?<![\w-])|(?<=\\n))(?:{})(?![\w-])"

#: Longer runs of digits read as dates.
MAX_NUMBER: Final = 9_999_999


class Retargeting:
    """Where two records share the number, links by path decide which of them a page means."""

    def __init__(self, session: Session, old: Target, new: Target) -> None:
        self._session = session
        self._workspace = session.workspace
        self._old, self._new = old, new
        self._path = str(old.path)
        self._folder = Snapshot.of(session.catalog)
        series = prefix_of(old.label)
        sharing = {
            path: prefix_of(self._folder.entries[path].parsed.own_id)
            for path in session.catalog.with_number(old.number or 0)
            if path != old.path and not self._workspace.folder_of(path).prefix
        }
        self._twins = [path for path, prefix in sharing.items() if prefix == series]
        self._other_series = set(sharing.values()) - {series}
        self._old_name, self._new_name = record_name(self._path), record_name(str(new.path))
        letters = "[-_ ]?".join(series) or "adr"
        self._mention = re.compile(rf"(?i:{letters})[-_ #]{{0,2}}0*{old.number}(?!\d)")
        #: What may still point at the old number, and was left alone.
        self.warnings: list[str] = []

    def mend(self, *, epics_too: bool) -> Iterator[Path]:
        """Stage the changes, and give their files. The bare ids in epics are the home folder's."""
        epics = files_by_epic(self._workspace)
        for file in self._files({file for files in epics.values() for file in files}):
            if not file.name.lower().endswith(RECORD_SUFFIXES):
                self.warnings.append(f"{self._shown(file)} names the old number, and was left.")
                continue
            try:
                data = self._session.files.read(file) or b""
                if (mended := self._mended(file, data)) != data:
                    self._session.files.write(file, mended)
                    yield file
            except AdrlError as error:
                self.warnings.append(f"Links in {self._shown(file)} were left. {error}")
        # An epic with no record here has not decided yet, or is about another folder.
        deciding = {record.epic for record in self._session.catalog.of_epics()}
        if epics_too and self._workspace.main() is self._workspace:
            for epic in (each for each in epics if each in deciding):
                yield from self._mend_epic(epic, epics[epic])

    def _files(self, of_epics: set[Path]) -> Iterator[Path]:
        """The folder's pages, and the files elsewhere that name the record."""
        workspace = self._workspace
        pages = (page for page in self._folder.files if page.lower().endswith(RECORD_SUFFIXES))
        files = [workspace.folder / p for p in pages if not is_borrowed(self._session.catalog, p)]
        names = [self._old_name, quote(self._old_name), *[self._old.label] * (not self._twins)]
        files += files_naming(workspace.root, *names) if workspace.git else []
        for file in sorted(set(files) - of_epics):
            # What `adrl site` wrote is replaced by the next build.
            is_generated = any((folder / SITE_MANIFEST).is_file() for folder in file.parents)
            if file.is_file() and not (file.is_symlink() or is_generated):
                yield file

    def _mend_epic(self, epic: str, files: Iterable[Path]) -> Iterator[Path]:
        """Its files are changed as text, and alike, so that a handoff still equals its epic's."""
        found = {file: self._session.files.read(file) for file in files if file.is_file()}
        texts = {file: decode(data, str(file)) for file, data in found.items() if data}
        whole, new_path = "".join(each.text for each in texts.values()), str(self._new.path)
        names = {self._path: new_path, quote(self._path): quote(new_path)}
        # An epic names its own hypotheses, what they supersede, and what its handoff links to.
        meant = {path for path in (self._path, *self._twins) if quote(path) in whole}
        for entry in (
            each for each in self._folder.entries.values() if each.record.source_epic_id == epic
        ):
            is_twin = entry.record.number == self._old.number
            meant |= {entry.path} if is_twin else self._named_by(entry)
        if not self._twins or meant == {self._path}:
            names[self._old.label] = self._new.id
        pattern = _WORD.format("|".join(map(re.escape, sorted(names, key=len, reverse=True))))
        for file, decoded in texts.items():
            if (text := re.sub(pattern, lambda name: names[name[0]], decoded.text)) != decoded.text:
                self._session.files.write(file, decoded.encode(text))
                yield file

    def _mended(self, file: Path, data: bytes) -> bytes:
        if file.is_relative_to(self._workspace.folder):
            page = file.relative_to(self._workspace.folder).as_posix()
            text = decode(data, page).text
            if not re.search(rf"(?<!\d)0*{self._old.number}(?!\d)", text):
                return data
            means_it, entry = self._number_means_it(page, text), self._folder.entries.get(page)
            # A link that leads to no file may still mean the record, by its number.
            stale = {
                link.path
                for link in (entry.references if entry else ())
                if link.path and self._path in self._folder.resolver.targets(page, link)
            }
            old = self._old._replace(id=self._old.label if means_it else self._path)
            data = retarget_links(data, page, old, self._new, stale, self._other_series)
            is_doubtful = means_it is None
        else:
            # Out here a number may be any folder's, so only paths count.
            page, folder = self._shown(file), self._workspace.folder
            old_path, new_path = (self._shown(folder / str(t.path)) for t in (self._old, self._new))
            old = self._old._replace(id=old_path, path=old_path)
            data = retarget_links(data, page, old, self._new._replace(path=new_path))
            is_doubtful = not self._twins
        decoded = decode(data, page)
        text = self._with_new_addresses(decoded.text, file)
        if is_doubtful and self._mention.search(text):
            self.warnings.append(f"{self._shown(file)} mentions {self._old.label}, which was left.")
        return data if text == decoded.text else decoded.encode(text)

    def _number_means_it(self, page: str, text: str) -> bool | None:
        """Whether the bare number, on this page, is the moving record's. None where unclear."""
        if not self._twins:
            return True
        if page == self._path or page in self._twins:
            return False
        file = self._workspace.folder / page
        meant = {p for p in (self._path, *self._twins) if any(self._addresses(text, file, p))}
        if entry := self._folder.entries.get(page):
            meant |= self._named_by(entry)
        return self._path in meant if len(meant) == 1 else None

    def _named_by(self, entry: Entry) -> set[str]:
        named = (each for each in entry.references if each.number == self._old.number)
        return {path for each in named for path in self._folder.resolver.targets(entry.path, each)}

    def _with_new_addresses(self, text: str, file: Path) -> str:
        """What is not a plain link: definitions, toctrees, and the files in a record's folder."""
        for start, end in reversed(list(self._addresses(text, file, self._path))):
            name = self._new_name if text[start:end] == self._old_name else quote(self._new_name)
            text = text[:start] + name + text[end:]
        return text

    def _addresses(self, text: str, file: Path, path: str) -> Iterator[tuple[int, int]]:
        """The places of a record's name within the addresses that lead to it."""
        name, (folder, ending) = record_name(path), around_name(path)
        wanted = (self._workspace.folder / folder / name).as_posix()
        endings = ("", "/", ".html", ending)
        bases = (file.parent, file.with_suffix(""), self._workspace.root)
        spellings = "|".join(map(re.escape, {name, quote(name)}))
        for found in re.finditer(rf"(?<![\w-])(?:{spellings})(?![\w-])(?=(/|\.\w+|))", text):
            before = re.split(r"[^\w./%-]", text[max(found.start() - 300, 0) : found.start()])[-1]
            # With no slug and nothing of a path about it, the name is only a number.
            is_address = before or found[1] or re.search(r"\d\D*[^\W\d]{2}", name)
            lead = unquote(before).lstrip("/")
            places = (posixpath.normpath(f"{base.as_posix()}/{lead}{name}") for base in bases)
            if is_address and found[1] in endings and wanted in places:
                yield found.span()

    def _shown(self, file: Path) -> str:
        return relative_path(file, self._workspace.root)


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
    outcome, previous_file, mended = _renumber(workspace, adr_id, to, not folder.prefix, options)
    record = outcome.record
    record = record.replace(id=folder.qualifier + record.id, path=f"{folder.prefix}{record.path}")
    return Renumbered(outcome._replace(record=record), folder.prefix + previous_file, mended)


def _renumber(
    workspace: Workspace, adr_id: str | int, to: int | None, is_home: bool, options: WriteOptions
) -> Renumbered:
    """`workspace` has only the record's folder, so that the others' pages are mended by path."""
    with writing(workspace, **options) as (session, call):
        first = session.with_key(call.key) if call.key else None
        record = first or _find(session, adr_id, to)
        if first or (to is not None and record.number == to):
            return Renumbered(Outcome(record, changed=False), str(record.path))
        catalog, numbering = session.catalog, session.writer_of(workspace.folders[0]).numbering
        old = _movable_name(catalog, record)
        number = numbering.take() if to is None else to
        new = old._replace(digits=str(number).zfill(_width(catalog, old)))
        source, destination = (workspace.folder / _own_part(name) for name in (old, new))
        _check_free(catalog, "".join(new), number, destination)
        warnings = [
            f"{path} has had this number on a branch or in a worktree, and may collide."
            for path in (() if to is None else numbering.holders_elsewhere(number))
            if path not in ("".join(new), *catalog.listing.paths)
        ]
        moves = {file: destination / file.relative_to(source) for file in _files_at(source)}
        modes = {moves[file]: file.stat().st_mode for file in moves}
        # A file that adrl has never written to gets no history just for this.
        if record.history or call.key:
            session.put(noted(record, call, "renumber", reason=_reason(record.number, number)))
            session.flush()
        before = Target(record.id, record.number, record.title, str(record.path))
        after = _moved(catalog, before, "".join(new), number)
        links = Retargeting(session, before, after)
        mended = [file for file in links.mend(epics_too=is_home) if file not in moves]
        moved = _stage_moves(session, moves, record, after)
    if not options.get("dry_run"):
        _tidy(source, modes)
    names = tuple(sorted(relative_path(file, workspace.root) for file in mended))
    return Renumbered(Outcome(moved, True, (), (*warnings, *links.warnings)), "".join(old), names)


def _find(session: Session, adr_id: str | int, to: int | None) -> ADREntity:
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


def _own_part(name: NumberedName) -> str:
    """What moves: the record's file, or a folder that is its own."""
    return name.folder + name.name if name.ending.startswith("/") else "".join(name)


def _check_free(catalog: Catalog, path: str, number: int, destination: Path) -> None:
    if number_of(path) != number or not is_candidate(path):
        message = f"{path} would not read as record number {number}."
        raise BadInput("bad_input", message, "Choose another number with --to.")
    groups = clashes({*catalog.digests(), *catalog.problems(), path})
    holders = [other for group in groups if path in group for other in group if other != path]
    if holders or os.path.lexists(destination):
        message = f"The number {number} is that of {(*holders, path)[0]}."
        raise BadInput("number_taken", message, "Leave out --to, to take the next free number.")


def _files_at(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    files = sorted(file for file in place.rglob("*") if file.is_symlink() or not file.is_dir())
    if odd := [file for file in files if file.is_symlink() or not file.is_file()]:
        message = f"{odd[0]} is not a regular file, so its folder cannot be moved safely."
        raise BadInput("bad_input", message, "Take it out, renumber, and put it back.")
    return files


def _moved(catalog: Catalog, old: Target, path: str, number: int) -> Target:
    """The record under its new name, with the id that it will have there."""
    stated = with_number(own_id(old.id), old.number, number)
    own = own_id(record_name(path)) or (stated if old.id != old.path else "")
    taken = map(record_name, catalog.with_number(number))
    is_shared = any(prefix_of(own_id(name)) == prefix_of(own) for name in taken)
    return Target(path if is_shared else own or numbered_id(number), number, old.title, path)


def _stage_moves(
    session: Session, moves: dict[Path, Path], record: ADREntity, new: Target
) -> ADREntity:
    """Gives the record as it reads afterwards."""
    for source, destination in moves.items():
        session.files.write(destination, session.files.read(source) or b"")
        session.files.write(source, None)
    path = str(new.path)
    file = session.workspace.folder / path
    data = renumber_record(session.files.read(file) or b"", str(record.path), new.number or 0)
    session.files.write(file, data)
    parsed = read_record(data, path)
    if parsed is None or parsed.record.status is not record.status:
        raise AdrlError(
            "cannot_write_faithfully",
            f"{record.path} would not read back under its new name, so it was left alone.",
            "Rename it by hand, and please report the file as a bug.",
        )
    return session.resolved(parsed, new.id)


def _tidy(vacated: Path, modes: dict[Path, int]) -> None:
    """What a transaction does not carry: permissions, and a folder that is left empty."""
    for file, mode in modes.items():
        with suppress(OSError):
            file.chmod(mode)
    for folder, _, _ in os.walk(vacated, topdown=False):
        with suppress(OSError):
            os.rmdir(folder)


def _movable_name(catalog: Catalog, record: ADREntity) -> NumberedName:
    path = str(record.path)
    if (name := split_name(path)) is None:
        message = f"{path} has no number to change."
        raise BadInput("not_numbered", message, "Rename the file, then run `adrl check --fix`.")
    if is_borrowed(catalog, path):
        raise BadInput(
            "in_main_tree",
            f"{record.id} belongs to an epic, and lives in the main work tree.",
            f"Renumber it in {catalog.workspace.main().root}, or renumber the other record.",
        )
    return name


def _width(catalog: Catalog, name: NumberedName) -> int:
    """`1144` may be padded or not, which only its neighbours can tell."""
    padded = re.compile(rf"{re.escape(name.folder + name.prefix)}(0\d+)")
    widths = (len(found[1]) for path in catalog.listing.paths if (found := padded.match(path)))
    return len(name.digits) if name.digits[0] == "0" else max(widths, default=0)
