"""Writing records in one folder: its house style, its next number, and its view of links."""

import datetime as dt
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from typing import Final

from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.project.files import read_bytes
from lifecycle.project.folders import Folder, relative_path
from lifecycle.project.guard import guarded
from lifecycle.project.record_names import own_id, record_name
from lifecycle.records.catalog import Catalog
from lifecycle.records.formats.parsed import Reference, Target
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.write.house_style import HouseStyle, detect_style, read_pages
from lifecycle.records.formats.write.new_record import render_record
from lifecycle.records.formats.write.update import update_record
from lifecycle.records.numbering import Numbering
from lifecycle.records.placement import as_in_its_folder, local_id, placed, project_id
from lifecycle.records.transaction import Transaction

_MOST_NAMES: Final = 300
_MOST_NEIGHBOURS: Final = 8


class FolderWriter:
    """The format writers' `Directory`: its paths and ids are relative to the folder."""

    def __init__(
        self, catalog: Catalog, files: Transaction, staged: Mapping[str, Record], folder: Folder
    ) -> None:
        refuse_if_shared(folder)
        self._catalog = catalog
        self._workspace = catalog.workspace
        self._files = files
        self._staged = staged
        self._folder = folder
        #: The record that is being written, from which its links are resolved.
        self._source = ""
        self._given: set[str] = set()

    @cached_property
    def numbering(self) -> Numbering:
        return Numbering(self._catalog, self._folder)

    def remember_numbers(self) -> None:
        if "numbering" in vars(self):
            self.numbering.remember()

    @cached_property
    def style(self) -> HouseStyle:
        # The style is that of the latest records, and judging every name would take long.
        paths = [*self._catalog.latest(self._folder, _MOST_NAMES), *self._catalog.other_paths]
        return detect_style(sorted(self._catalog.inside(self._folder, paths)), self._bytes_at)

    def new_name(
        self, title: str, date: dt.date, number: int | None = None
    ) -> tuple[int | None, str]:
        """The number and the path for the next record, which may bring its number along."""
        if number is None and self.style.numbered:
            number = self.numbering.take()
        stored = self._catalog.inside(self._folder, self._catalog.all_paths)
        taken = {path.casefold() for path in (*stored, *self._staged_paths(), *self._given)}
        # The counter comes first in a long title, where the end is cut from the name.
        titles = (f"{title[:30]} {n}" if n > 1 else title for n in count(1))
        paths = (self.style.path_for(each, number or 0, date, taken) for each in titles)
        path = next(path for path in paths if path.casefold() not in taken)
        self._given.add(path)
        return number, path

    def new_id(self, number: int | None, path: str) -> str:
        """With the team's own prefix, where the name or the folder's headings have one."""
        if number is None:
            return path
        if own := own_id(record_name(path)):
            return own
        stated = [page.own_id for page in self.style.samples if page.own_id]
        if 2 * len(stated) <= len(self.style.samples):
            return numbered_id(number)
        return re.sub(r"\d+$", lambda digits: f"{number:0{len(digits[0])}d}", stated[0])

    def written(self, old: bytes | None, before: Record | None, record: Record) -> bytes:
        """The file for `record`: a new one, or `old`, which reads as `before`, edited."""
        self._source = str(record.path)
        after = as_in_its_folder(self._workspace, record)
        if before is None or old is None:
            return render_record(after, self.style, self)
        return update_record(old, as_in_its_folder(self._workspace, before), after, self)

    def neighbours(self) -> list[Page]:
        paths = islice(self._staged_paths(), _MOST_NEIGHBOURS)
        return [*self.style.samples, *(page for page, _ in read_pages(paths, self._bytes_at))]

    def target(self, record_id: str) -> Target:
        known_as = project_id(self._workspace, self._folder, record_id)
        if record := self._staged.get(known_as):
            number, title, path = record.number, record.title, str(record.path)
        elif path := self._catalog.path_of(known_as) or "":
            summary = self._catalog.summary(path)
            number, title = summary["number"], summary["title"]
        else:
            return Target(record_id, number_in(record_id), "", None)
        if self._workspace.folder_of(path) == self._folder:
            return Target(record_id, number, title, self._folder.inner(path))
        # Another folder's number would read as one of this folder's.
        address = relative_path(self._workspace.file_path(path), self._folder.path)
        return Target(record_id, None, title, address)

    def identify(self, reference: Reference) -> str:
        link = placed(self._workspace, self._folder, reference)
        found = identify(self._catalog, self._staged, self._source, link)
        return local_id(self._workspace, self._folder, found)

    def _staged_paths(self) -> list[str]:
        return self._catalog.inside(self._folder, (str(r.path) for r in self._staged.values()))

    def _bytes_at(self, inner: str) -> bytes:
        file = self._catalog.file(self._folder.prefix + inner)
        with suppress(AdrlError, OSError):
            if file.is_symlink():
                return read_bytes(guarded(file, self._workspace.root, reading=True))
            if file.is_file():
                return self._files.read(file) or b""
        return b""


def identify(catalog: Catalog, staged: Mapping[str, Record], source: str, link: Reference) -> str:
    """The id that a link stands for, among the stored records and the staged ones."""
    same = (record.id for record in staged.values() if record.path == link.path)
    return next(same, None) or catalog.link_resolver().identify(source, link)


def number_in(record_id: str) -> int | None:
    """The number of an id such as `ADR-0007`."""
    digits = record_id.removeprefix("ADR-")
    return int(digits) if digits != record_id and digits.isascii() and digits.isdigit() else None


def refuse_if_shared(folder: Folder) -> None:
    if folder.is_shared:
        raise Refusal(
            "read_only_folder",
            f"This would change a record in the shared folder {folder.path}, which is read-only.",
            "Change it in its own repository. To depart from it here, say so in a new record.",
        )
