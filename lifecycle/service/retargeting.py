"""Finding and mending all that points at a record which is about to be renumbered."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from lifecycle.core.errors import AdrlError
from lifecycle.git.run import run_git
from lifecycle.project.files import SITE_MANIFEST, read_text
from lifecycle.project.record_names import RECORD_SUFFIXES, record_name
from lifecycle.records.formats.parsed import Target
from lifecycle.records.formats.write.update import retarget_links
from lifecycle.records.ids import prefix_of
from lifecycle.records.session import Session
from lifecycle.service.check.snapshot import Entry, Snapshot
from lifecycle.service.epic_files import files_by_epic
from lifecycle.service.epic_mentions import mend_epics
from lifecycle.text.encoding import decode


class Retargeting:
    """Where two records share the number, links by path decide which of them a page means."""

    def __init__(self, session: Session, old: Target, new: Target) -> None:
        self._session = session
        self._workspace = session.workspace
        self._old, self._new = old, new
        self._path = str(old.path)
        self._folder = Snapshot.of(session.catalog)
        self._old_id = old.label
        series = prefix_of(old.label)
        sharing = {
            e.path: prefix_of(e.own_id)
            for e in self._folder.by_number["", old.number or 0]
            if e.path != old.path
        }
        self._twins = [path for path, prefix in sharing.items() if prefix == series]
        self._other_series = set(sharing.values()) - {series}
        self._old_name, self._new_name = record_name(self._path), record_name(str(new.path))
        letters = "[-_ ]?".join(series) or "adr"
        self._mention = re.compile(rf"(?i:{letters})[-_ #]{{0,2}}0*{old.number}(?!\d)")
        self._of_epics = {file for each in files_by_epic(self._workspace).values() for file in each}
        #: What may still point at the old number, and was left alone.
        self.warnings: list[str] = []

    def mend(self, *, epics_too: bool) -> list[Path]:
        """Stage the changes, and give their files. The bare ids in epics are the home folder's."""
        changed = []
        for file in dict.fromkeys([*self._pages_inside(), *self._files_outside()]):
            data = self._session.files.read(file) or b""
            try:
                mended = self._mended(file, data)
            except AdrlError as error:
                self.warnings.append(f"Links in {self._shown(file)} were left. {error}")
                continue
            if mended != data:
                self._session.files.write(file, mended)
                changed.append(file)
        if epics_too:
            changed += mend_epics(self._session, self._old, self._new, self._epic_means_it)
        return changed

    def _pages_inside(self) -> Iterator[Path]:
        digits = re.compile(rf"(?<!\d)0*{self._old.number}(?!\d)")
        catalog = self._session.catalog
        for page in sorted(self._folder.files):
            file = self._workspace.folder / page
            is_ours = catalog.file(page) == file and file not in self._of_epics
            if _is_page(page) and is_ours and _is_regular(file):
                try:
                    if digits.search(read_text(file)):
                        yield file
                except AdrlError as error:
                    self.warnings.append(f"Links in {page} were left. {error}")

    def _files_outside(self) -> Iterator[Path]:
        """Pages elsewhere in the project are mended too. Code and settings are only named."""
        root, names = self._workspace.root, {self._old_name, quote(self._old_name)}
        words = [*names, *(() if self._twins else [self._old_id])]
        found = b""
        # git grep also fails where nothing matches.
        with suppress(AdrlError):
            if self._workspace.git:
                patterns = [part for word in words for part in ("-e", word)]
                options = ("-lIzF", "--untracked", "--no-color", "--no-full-name")
                found = run_git(root, "grep", *options, "--no-recurse-submodules", *patterns)
        for file in (root / os.fsdecode(name) for name in found.split(b"\0") if name):
            if file in self._of_epics or not _is_regular(file) or _is_generated(file, root):
                continue
            if not _is_page(file.name):
                self.warnings.append(f"{self._shown(file)} names the old number, and was left.")
            elif not file.is_relative_to(self._workspace.folder):
                yield file

    def _mended(self, file: Path, data: bytes) -> bytes:
        if file.is_relative_to(self._workspace.folder):
            page = file.relative_to(self._workspace.folder).as_posix()
            means_it = self._number_means_it(page, decode(data, page).text)
            data = self._retargeted(data, page, bool(means_it))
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
            self.warnings.append(f"{self._shown(file)} mentions {self._old_id}, which was left.")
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

    def _retargeted(self, data: bytes, page: str, numbers_too: bool) -> bytes:
        old = self._old._replace(id=self._old_id if numbers_too else self._path)
        return retarget_links(
            data, page, old, self._new, self._stale_paths(page), self._other_series
        )

    def _stale_paths(self, page: str) -> set[str]:
        """The page's links that lead to no file, and mean a record only by their number."""
        if (entry := self._folder.entries.get(page)) is None:
            return set()
        return {
            each.path
            for each in entry.references
            if each.path and self._path in (e.path for e in self._folder.targets(entry, each))
        }

    def _named_by(self, entry: Entry) -> set[str]:
        named = (each for each in entry.references if each.number == self._old.number)
        return {found.path for each in named for found in self._folder.targets(entry, each)}

    def _with_new_addresses(self, text: str, file: Path) -> str:
        """What is not a plain link: definitions, toctrees, and the files in a record's folder."""
        for start, end in reversed(list(self._addresses(text, file, self._path))):
            is_plain = text[start:end] == self._old_name
            text = (
                text[:start] + (self._new_name if is_plain else quote(self._new_name)) + text[end:]
            )
        return text

    def _addresses(self, text: str, file: Path, path: str) -> Iterator[tuple[int, int]]:
        """The places of a record's name within the addresses that lead to it."""
        name = record_name(path)
        at = path.rfind(name, 0, path.rfind("."))
        wanted = (self._workspace.folder / path[:at] / name).as_posix()
        endings = ("", "/", ".html", path[at + len(name) :])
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

    def _epic_means_it(self, epic: str, text: str) -> bool:
        """An epic names its own hypotheses, what they supersede, and what its handoff links to."""
        if not self._twins:
            return True
        meant = {path for path in (self._path, *self._twins) if quote(path) in text}
        for entry in self._folder.entries.values():
            if entry.epic == epic:
                meant |= {entry.path} if entry.number == self._old.number else self._named_by(entry)
        return meant == {self._path}

    def _shown(self, file: Path) -> str:
        return Path(os.path.relpath(file, self._workspace.root)).as_posix()


def _is_page(path: str) -> bool:
    return path.lower().endswith(RECORD_SUFFIXES)


def _is_regular(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


def _is_generated(file: Path, root: Path) -> bool:
    """Part of what `adrl site` wrote, which the next build replaces."""
    folders = (root / parent for parent in file.relative_to(root).parents[:-1])
    return any((folder / SITE_MANIFEST).is_file() for folder in folders)
