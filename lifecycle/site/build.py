"""Builds the static site. Needs the `site` extra."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Final, NamedTuple
from urllib.parse import quote

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.enforce.rules import list_rules, rule_of
from lifecycle.formats.read.vocabulary import STATUSES
from lifecycle.project.files import SITE_MANIFEST, read_text, write_atomically
from lifecycle.project.guard import guarded_links
from lifecycle.project.record_names import RECORD_SUFFIXES, record_name
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import is_in_force
from lifecycle.search.gist import gist_of
from lifecycle.site import pictures
from lifecycle.site.addresses import Addresses, page_names, with_working_fragments
from lifecycle.site.articles import Article, Articles
from lifecycle.site.code_map import CodeMap
from lifecycle.site.decisions import Decisions, Record
from lifecycle.site.mermaid import Mermaid
from lifecycle.site.pages import (
    Searchable,
    by_month,
    columns_of,
    read_epics,
    search_script,
    searchable_epic,
    searchable_record,
)
from lifecycle.site.templating import Settings, environment, excerpt, static_files

MANIFEST_VERSION: Final = 1
# The manifest may come from a cloned repository, so it is believed only about names like ours.
_OUR_NAME: Final = re.compile(
    r"(?:index|timeline|graph(?:-\d+)?|code|epics)\.html|(?:records|epics|files|assets)/\w[\w.-]*"
)

_DRAWINGS_PER_PAGE: Final = 60


def publish(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Make `folder` hold these files, and give the names of the outdated ones that were removed."""
    if folder.exists() and not folder.is_dir():
        raise BadInput("bad_folder", f"{folder} is not a folder.", "Name a folder for the site.")
    earlier = _read_manifest(folder)
    changed = [name for name, data in files.items() if _content(folder, name) != data]
    for name in changed:
        if obstacle := _obstacle(folder, name, is_ours=name in earlier):
            raise BadInput(
                "foreign_file",
                f"{obstacle} is in the way, and adrl did not write it.",
                "Nothing was written. Move it, or name another folder.",
            )
    digests = {name: _digest(data) for name, data in files.items()}
    # Claimed first, so that a build that is cut short can be run again.
    _write_manifest(folder, digests | earlier)
    outdated = [name for name in earlier if name not in files]
    removed = [name for name in outdated if _digest(_content(folder, name)) == earlier[name]]
    for name in removed:
        (folder / name).unlink()
    for name in changed:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(files[name])
    _write_manifest(folder, digests)
    return removed


def _obstacle(folder: Path, name: str, *, is_ours: bool) -> Path | None:
    file = folder / name
    if file.parent != folder and (file.parent.is_symlink() or file.parent.is_file()):
        return file.parent
    return file if file.is_symlink() or (os.path.lexists(file) and not is_ours) else None


def _is_linked(folder: Path, name: str) -> bool:
    file = folder / name
    return file.is_symlink() or (file.parent != folder and file.parent.is_symlink())


def _content(folder: Path, name: str) -> bytes | None:
    is_plain = (folder / name).is_file() and not _is_linked(folder, name)
    return (folder / name).read_bytes() if is_plain else None


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.blake2b(data, digest_size=12).hexdigest()


def _read_manifest(folder: Path) -> dict[str, str]:
    """A damaged one claims nothing."""
    version, files = MANIFEST_VERSION, {}
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        stored = json.loads(_content(folder, SITE_MANIFEST) or b"")
        version = int(stored["version"])
        files = dict(stored["files"])
    if version > MANIFEST_VERSION:
        raise BadInput(
            "newer_format",
            f"{folder / SITE_MANIFEST} has version {version}; "
            f"this adrl reads up to {MANIFEST_VERSION}.",
            "Upgrade adr-lifecycle, or name another folder.",
        )
    return {name: digest for name, digest in files.items() if digest and _OUR_NAME.fullmatch(name)}


def _write_manifest(folder: Path, digests: dict[str, str]) -> None:
    manifest = {"version": MANIFEST_VERSION, "files": digests}
    write_atomically(
        folder / SITE_MANIFEST, json.dumps(manifest, indent=1, sort_keys=True).encode()
    )


class Built(NamedTuple):
    """What `site --json` prints."""

    #: The page to open.
    home: str
    records: int
    epics: int
    #: How many files the site has.
    files: int
    #: Files of an earlier build that the site no longer needs.
    removed: list[str]
    warnings: list[str]


def build_site(catalog: Catalog, out: Path, *, title: str | None = None) -> Built:
    out = guarded_links(out, catalog.workspace.root)
    with closing(Mermaid()) as mermaid:
        site = _Site(catalog, Settings.of(catalog.workspace, title), mermaid)
        site.add_records()
        site.add_attachments()
    site.add_overviews()
    site.add_graph()
    site.add_code()
    site.add_epics()
    pages = with_working_fragments(site.pages)
    files = {name: html.encode(errors="replace") for name, html in pages.items()}
    files |= site.scripts | site.addresses.copies | static_files()
    removed = publish(out, files)
    home = str(out / "index.html")
    return Built(home, len(site.records), len(site.epics), len(files), removed, site.warnings)


class _Site:
    def __init__(self, catalog: Catalog, settings: Settings, mermaid: Mermaid) -> None:
        self.pages: dict[str, str] = {}
        self.scripts: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self.records = [dict[str, Any](record) for record in catalog.records()]
        self.epics = read_epics(catalog.workspace, self.warnings.append)
        self.addresses = Addresses(catalog, (record["file"] for record in self.records), settings)
        self._catalog = catalog
        self._articles = Articles(self.addresses, mermaid)
        self._written = self._read_records()
        ids = {self._file_of(record): record["id"] for record in self.records}
        mentions = ((ids[origin], ids[target]) for origin, target in self.addresses.followed)
        self._decisions = Decisions(self.records, mentions)
        self._epic_pages = page_names("epics", (epic["id"] for epic in self.epics))
        self._code = (
            CodeMap(catalog, self.records, self.warnings.append, self.addresses.is_tracked)
            if settings.code
            else None
        )
        self._jinja = environment(settings)
        self._jinja.globals.update(
            decisions=self._decisions,
            has_code=self._code is not None,
            code_link=lambda path: self.addresses.source_link(catalog.workspace.root / path),
            has_components=len({record["component"] for record in self.records}) > 1,
            epic_titles={epic["id"]: epic["title"] for epic in self.epics},
            epic_urls={epic_id: quote(page) for epic_id, page in self._epic_pages.items()},
        )

    def add_records(self) -> None:
        rules = list_rules(self._catalog)
        for at, record in enumerate(self.records):
            self._render(
                "record.html",
                self.addresses.pages[record["file"]],
                record=record,
                rules=[rule_of(rule).as_text() for rule in rules if rule["adr"] == record["id"]],
                code=self._code.of(record) if self._code and is_in_force(record) else None,
                article=self._written[record["id"]],
                drawing=pictures.neighbourhood(self._decisions, record["id"]),
                source=self.addresses.source_link(self._catalog.file(record["file"])),
                before=self.records[at - 1] if at else None,
                after=self.records[at + 1] if at + 1 < len(self.records) else None,
            )
            self._catalog.workspace.progress("Writing pages", at + 1, len(self.records))

    def add_attachments(self) -> None:
        """Pages for the guides, templates and SVGs that records link to, and that those do."""
        attachments = self.addresses.attachments
        while waiting := [file for file, page in attachments.items() if page not in self.pages]:
            for file in waiting:
                is_text = file.name.lower().endswith(RECORD_SUFFIXES)
                self._render(
                    "attachment.html",
                    attachments[file],
                    name=file.name,
                    article=self._article(file, self._text_of(file)) if is_text else None,
                    image=None if is_text else self.addresses.local_image(file),
                )

    def add_overviews(self) -> None:
        components = _by_frequency(record["component"] for record in self.records)
        facets = {
            "counts": Counter(record["status"] for record in self.records),
            "components": components if components[1:] else [],
            "tags": _by_frequency(tag for record in self.records for tag in record["tags"]),
        }
        self._render("index.html", "index.html", records=self.records, epics=self.epics, **facets)
        self._render("timeline.html", "timeline.html", months=by_month(self._decisions), **facets)
        pages = {record["url"]: self._searchable(record) for record in self.records}
        pages |= {quote(self._epic_pages[e["id"]]): searchable_epic(e) for e in self.epics}
        self.scripts["assets/words.js"] = search_script(pages)

    def add_graph(self) -> None:
        drawings = pictures.overview(self._decisions)
        starts = range(0, max(len(drawings), 1), _DRAWINGS_PER_PAGE)
        pages = ["graph.html", *(f"graph-{number + 1}.html" for number in range(1, len(starts)))]
        loners = [record for record in self.records if not self._decisions.edges_of(record["id"])]
        is_split = sum(len(each.boxes) for each in drawings) + len(loners) > len(self.records)
        for page, start in zip(pages, starts, strict=True):
            shown = drawings[start : start + _DRAWINGS_PER_PAGE]
            self._render(
                "graph.html", page, drawings=shown, pages=pages, loners=loners, is_split=is_split
            )

    def add_code(self) -> None:
        if self._code:
            self._render("code.html", "code.html")
            self.scripts["assets/paths.js"] = self._code.script()

    def add_epics(self) -> None:
        if self.epics:
            self._render("board.html", "epics.html", columns=columns_of(self.epics))
        for epic in self.epics:
            self._render("epic.html", self._epic_pages[epic["id"]], epic=epic)

    def _searchable(self, record: Record) -> Searchable:
        file = record["file"]
        gist = gist_of(self._catalog.stored_fields(file), self._catalog.sections(file))
        return searchable_record(record, gist, self._written[record["id"]].body, self._decisions)

    def _read_records(self) -> dict[str, Article]:
        texts = [self._catalog.text(record["file"]) for record in self.records]
        for record, text in zip(self.records, texts, strict=True):
            self._articles.note_labels(self._file_of(record), record["title"], text)
        written = {}
        for record, text in zip(self.records, texts, strict=True):
            written[record["id"]] = self._article(self._file_of(record), text)
            record["url"] = quote(self.addresses.pages[record["file"]])
            folder = self._catalog.workspace.folder_of(record["file"])
            record["component"] = folder.name
            record["tags"] = _tags_of(record, folder.inner(record["file"]))
            gist = record["decision"] or record["context"]
            opening = self._articles.opening_words(self._file_of(record), gist)
            record["lead"] = record["summary"] or excerpt(opening)
            self._catalog.workspace.progress("Rendering", len(written), len(texts))
        return written

    def _file_of(self, record: Record) -> Path:
        return self._catalog.workspace.file_path(record["file"])

    def _article(self, file: Path, text: str) -> Article:
        article = self._articles.article(file, text)
        name = self._catalog.workspace.file_of(file) or file.name
        self.warnings += [f"{name}: {problem}" for problem in article.body.problems]
        return article

    def _text_of(self, file: Path) -> str:
        try:
            return read_text(file)
        except AdrlError as error:
            self.warnings.append(error.message)
            return "This file could not be read."

    def _render(self, template: str, page: str, **values: Any) -> None:
        root = "../" * page.count("/")
        self.pages[page] = self._jinja.get_template(template).render(values, root=root, page=page)


def _tags_of(record: Record, path: str) -> list[str]:
    """A sub-folder counts as a tag, and a tag that only repeats a status does not."""
    # A one-file log may lie outside the folder.
    folders = [] if path.startswith("../") else path.split("/")[:-1]
    area = [f"{folders[0]}/"] if folders and folders != [record_name(path)] else []
    tags = dict.fromkeys([*record["tags"], *area])
    return [tag for tag in tags if not STATUSES.meaning(tag.removeprefix("status:").rstrip("/"))]


def _by_frequency(values: Iterable[str]) -> list[tuple[str, int]]:
    return sorted(Counter(values).items(), key=lambda item: (-item[1], item[0]))
