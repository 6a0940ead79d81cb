"""Where each page goes, and where a record's links and images lead once it is published."""

import base64
import hashlib
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from html import escape, unescape
from pathlib import Path
from typing import Final
from urllib.parse import quote, unquote

from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.formats.read.links import Reference, pointers
from lifecycle.project.record_names import RECORD_SUFFIXES
from lifecycle.project.repository import tracked_files
from lifecycle.records.catalog import Catalog
from lifecycle.records.placement import placed
from lifecycle.site.finishing import Unavailable
from lifecycle.site.templating import Settings

MAX_FILE_BYTES: Final = 25 * 2**20
_SCHEME: Final = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
# A file is published for what it holds, under that kind's suffix, whatever it is called.
_SIGNATURES: Final = {
    ".png": re.compile(rb"\x89PNG\r\n"),
    ".jpg": re.compile(rb"\xff\xd8\xff"),
    ".gif": re.compile(rb"GIF8[79]a"),
    ".webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
    ".avif": re.compile(rb"....ftypavi[fs]", re.DOTALL),
    ".pdf": re.compile(rb"%PDF-"),
}
_SVG: Final = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<[?!].{0,4000}?)?<svg[\s>]", re.DOTALL)
_PAGE_ENDINGS: Final = ("", *RECORD_SUFFIXES, "/README.md", "/index.md", "/index.rst")

_ID: Final = re.compile(r' (?:id|name)="([^"]*)"')
_LINK: Final = re.compile(r'(?<=<a )([^<>]*?)href="((?:\.\./[^"#:]*\.html)?)#([^"]*)"')
_TOP: Final = "adrl-main"


def page_names(folder: str, keys: Iterable[str]) -> dict[str, str]:
    """A file for each key that is safe on any file system, and the same in every build."""
    stems = {key: _slug(key) for key in keys}
    uses = Counter(stems.values())
    return {
        key: f"{folder}/{stem if uses[stem] == 1 else f'{stem}-{_hash(key.encode())}'}.html"
        for key, stem in stems.items()
    }


def svg_address(data: bytes) -> str:
    """Embedded, since as a file it would run its scripts when opened by itself."""
    return f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}"


def _slug(name: str) -> str:
    stem = name.rpartition(".")[0] if name.lower().endswith(RECORD_SUFFIXES) else name
    words = re.sub(r"\W+", "-", stem.lower()).encode()[:150].decode(errors="ignore")
    return words.strip("-_") or "page"


def _hash(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=5).hexdigest()


class Addresses:
    """Addresses are relative to a page one folder down, where all pages with users' text are."""

    def __init__(self, catalog: Catalog, paths: Iterable[str], settings: Settings) -> None:
        workspace = catalog.workspace
        self._settings = settings
        self._catalog = catalog
        self._workspace = workspace
        self._top = workspace.git.top if workspace.git else workspace.root
        if not workspace.folder.is_relative_to(self._top):
            self._top = workspace.folder
        names = {path: (f := workspace.folder_of(path)).qualifier + f.inner(path) for path in paths}
        pages = page_names("records", names.values())
        #: The page of each record, by its `file`.
        self.pages = {path: pages[name] for path, name in names.items()}
        self._page_of_file = {workspace.file_path(path): page for path, page in self.pages.items()}
        #: Images and PDFs to copy, by their names in the site.
        self.copies: dict[str, bytes] = {}
        #: Other linked files, each to be shown on a page of its own.
        self.attachments: dict[Path, str] = {}
        #: Each link so far from one file to a record's.
        self.followed: list[tuple[Path, Path]] = []
        self._tracked = _with_folders(tracked_files(self._top)) if workspace.git else None
        self._images: dict[Path, str] = {}
        self._attached = cache(self._attach)

    def link(self, origin: Path, address: str) -> str:
        """Raises Unavailable where there is nothing to lead to."""
        if address.startswith("#") or _SCHEME.match(address):
            return f"https:{address}" if address.startswith("//") else address
        fragment = "".join(address.partition("#")[1:])
        try:
            file = self._locate(origin, address, _PAGE_ENDINGS)
        except Unavailable:
            # A route of the team's own site, or a file that has since been renamed.
            meant = self._record_meant(origin, address)
            if meant not in self.pages:
                raise
            file = self._workspace.file_path(meant or "")
        if any(file == folder.path for folder in self._workspace.folders):
            return "../index.html"
        if file in self._page_of_file:
            self.followed.append((origin, file))
        if page := self._page_of_file.get(file) or self._attached(file):
            return f"../{quote(page)}{fragment}"
        if source := self.source_link(file):
            return source + fragment
        raise Unavailable("is not part of the site; `site.source_url` would link to it")

    def image(self, origin: Path, address: str) -> str | None:
        """None for an image on another site, unless the config lets those be loaded."""
        if _SCHEME.match(address):
            is_wanted = self._settings.remote_images and address.lower().startswith("https://")
            return address if is_wanted else None
        return self.local_image(self._locate(origin, address, ("",)))

    def local_image(self, file: Path) -> str:
        if file not in self._images:
            data = _read(file)
            if _SVG.match(data):
                self._images[file] = svg_address(data)
            elif _kind_of(data) in (None, ".pdf"):
                raise Unavailable("is not an image")
            else:
                self._images[file] = f"../{quote(self._copy(file, data))}"
        return self._images[file]

    def source_link(self, file: Path) -> str:
        return self._settings.source_link(self.name_of(file))

    def is_tracked(self, file: Path) -> bool:
        """Without git there is nothing to tell private files from the project's."""
        return self._tracked is None or file in self._tracked

    def name_of(self, file: Path) -> str:
        return file.relative_to(self._top).as_posix()

    def _locate(self, origin: Path, address: str, endings: tuple[str, ...]) -> Path:
        path = unquote(re.split(r"[?#]", address)[0]).replace("\\", "/")
        if "\0" in path or len(path) > 1000:
            raise Unavailable("is not a path")
        # Site generators take "/x" from the folder that they publish, such as docs/.
        rooted = [origin.parent, *origin.parent.parents][::-1]
        bases = (
            [b for b in rooted if b.is_relative_to(self._top)] if path[:1] == "/" else rooted[-1:]
        )
        stems = dict.fromkeys((path.strip("/"), path.strip("/").removesuffix(".html")))
        for base in bases:
            for name in (stem + ending for stem in stems for ending in endings):
                file = Path(os.path.realpath(base / posixpath.normpath(name or origin.name)))
                if not file.is_relative_to(self._top):
                    raise Unavailable("leads outside the repository")
                if file in self._page_of_file or os.path.isfile(file):
                    return self._unless_private(file)
        folder = Path(os.path.realpath(bases[0] / path.strip("/")))
        if os.path.isdir(folder) and folder.is_relative_to(self._top):
            return self._unless_private(folder)
        raise Unavailable("was not found")

    def _unless_private(self, file: Path) -> Path:
        if ".git" in file.relative_to(self._top).as_posix().lower().split("/"):
            raise Unavailable("leads into git's own folder")
        is_adr_folder = any(file == folder.path for folder in self._workspace.folders)
        if not (file in self._page_of_file or is_adr_folder or self.is_tracked(file)):
            raise Unavailable("is not tracked by git, so it is not published")
        return file

    def _attach(self, file: Path) -> str | None:
        """A link must not be a way to publish the repository's code or settings."""
        if not file.is_file():
            return None
        data = _read(file)
        folder = self._workspace.folder_holding(file)
        is_ours = folder and "/." not in f"/{file.relative_to(folder.path).as_posix()}"
        kind = _kind_of(data)
        if kind and (is_ours or kind != ".pdf"):
            return self._copy(file, data)
        if _SVG.match(data) or (is_ours and file.name.lower().endswith(RECORD_SUFFIXES)):
            name = self.name_of(file)
            self.attachments[file] = f"files/{_slug(file.name)}-{_hash(os.fsencode(name))}.html"
        return self.attachments.get(file)

    def _copy(self, file: Path, data: bytes) -> str:
        name = f"files/{_slug(file.stem)}-{_hash(data)}{_kind_of(data)}"
        self.copies[name] = data
        return name

    def _record_meant(self, origin: Path, address: str) -> str | None:
        """The `file` of the one record that an address in a page means, such as `/adr/7`."""
        file = self._workspace.file_of(origin) or ""
        folder = self._workspace.folder_of(file)
        for found in pointers(f"[]({address})", folder.inner(file), {})[:1]:
            link = Reference(LinkKind.RELATES, found.path, found.number, 0)
            files = self._catalog.link_resolver().targets(
                file, placed(self._workspace, folder, link)
            )
            return files[0] if len(files) == 1 else None
        return None


def _with_folders(files: set[Path]) -> set[Path]:
    return files.union(*((folder, *folder.parents) for folder in {file.parent for file in files}))


def _kind_of(data: bytes) -> str | None:
    return next((suffix for suffix, start in _SIGNATURES.items() if start.match(data)), None)


def _read(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise Unavailable(f"is larger than {MAX_FILE_BYTES // 2**20} MB")
        return file.read_bytes()
    except OSError as error:
        raise Unavailable(f"cannot be read: {error.strerror}") from None


def with_working_fragments(pages: Mapping[str, str]) -> dict[str, str]:
    """`pages` holds HTML by file name. A fragment that names nothing leads to the page's top."""
    ids: dict[str, list[str]] = {}

    def repointed(page: str, link: re.Match[str]) -> str:
        target = posixpath.normpath(f"_/{unquote(link[2])}") if link[2] else page
        if target not in pages:
            return link[0]
        if target not in ids:
            ids[target] = list(map(unescape, _ID.findall(pages[target])))
        fragment = _meant(unquote(unescape(link[3])), ids[target])
        return f'{link[1]}href="{link[2]}#{escape(quote(fragment))}"'

    return {
        page: _LINK.sub(lambda link, page=page: repointed(page, link), html)  # type: ignore[misc]
        for page, html in pages.items()
    }


def _meant(fragment: str, ids: list[str]) -> str:
    if fragment in ids:
        return fragment
    wanted = _letters(fragment.removeprefix("user-content-"))
    alike = [each for each in ids if _letters(each) == wanted]
    # A heading that was numbered, or made longer, after the link was written.
    near = [each for each in ids if _letters(each).lstrip("0123456789").startswith(wanted)]
    return alike[0] if alike else near[0] if wanted and len(near) == 1 else _TOP


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
