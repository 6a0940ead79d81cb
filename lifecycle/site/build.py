"""Builds the static site. Needs the `site` extra."""

from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Final, NamedTuple
from urllib.parse import quote

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import read_text
from lifecycle.project.guard import guarded_links
from lifecycle.project.record_names import RECORD_SUFFIXES, record_name
from lifecycle.records.formats.read.vocabulary import STATUSES
from lifecycle.service.queries import Queries
from lifecycle.site import pictures
from lifecycle.site.addresses import Addresses, page_names
from lifecycle.site.articles import Article, Articles
from lifecycle.site.board import columns_of, read_epics
from lifecycle.site.code_map import MOST_LISTED, CodeMap
from lifecycle.site.decisions import Decisions, Record
from lifecycle.site.fragments import with_working_fragments
from lifecycle.site.markup.mermaid import Mermaid
from lifecycle.site.output_folder import publish
from lifecycle.site.search_data import search_script, searchable_epic, searchable_record
from lifecycle.site.settings import Settings
from lifecycle.site.templating import environment, excerpt, static_files
from lifecycle.site.timeline import by_month

_DRAWINGS_PER_PAGE: Final = 60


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


def build_site(queries: Queries, out: Path, *, title: str | None = None) -> Built:
    out = guarded_links(out, queries.workspace.root)
    with closing(Mermaid()) as mermaid:
        site = _Site(queries, Settings.of(queries.workspace, title), mermaid)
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
    def __init__(self, queries: Queries, settings: Settings, mermaid: Mermaid) -> None:
        self.pages: dict[str, str] = {}
        self.scripts: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self.records = [dict[str, Any](record) for record in queries.records()]
        self.epics = read_epics(queries.workspace, self.warnings.append)
        self.addresses = Addresses(queries, (record["file"] for record in self.records), settings)
        self._queries = queries
        self._articles = Articles(self.addresses, mermaid)
        self._written = self._read_records()
        ids = {self._file_of(record): record["id"] for record in self.records}
        mentions = ((ids[origin], ids[target]) for origin, target in self.addresses.followed)
        self._decisions = Decisions(self.records, mentions)
        self._epic_pages = page_names("epics", (epic["id"] for epic in self.epics))
        self._code = CodeMap(queries, self.records, self.warnings.append) if settings.code else None
        self._jinja = environment(settings)
        self._jinja.globals.update(
            decisions=self._decisions,
            has_code=self._code and not self._code.is_empty,
            code_link=lambda path: self.addresses.source_link(queries.workspace.root / path),
            most_listed=MOST_LISTED,
            has_components=len({record["component"] for record in self.records}) > 1,
            epic_urls={epic_id: quote(page) for epic_id, page in self._epic_pages.items()},
        )

    def add_records(self) -> None:
        for at, record in enumerate(self.records):
            self._render(
                "record.html",
                self.addresses.pages[record["file"]],
                record=record,
                code=self._code and self._code.of(record),
                article=self._written[record["id"]],
                drawing=pictures.neighbourhood(self._decisions, record["id"]),
                source=self.addresses.source_link(self._queries.path_at(record["file"])),
                before=self.records[at - 1] if at else None,
                after=self.records[at + 1] if at + 1 < len(self.records) else None,
            )
            self._queries.workspace.progress("Writing pages", at + 1, len(self.records))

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
        pages = {
            record["url"]: searchable_record(
                record, self._written[record["id"]].body.text, self._decisions
            )
            for record in self.records
        }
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
        if self._code and not self._code.is_empty:
            self._render("code.html", "code.html")
            self.scripts["assets/paths.js"] = self._code.script()

    def add_epics(self) -> None:
        if self.epics:
            self._render("board.html", "epics.html", columns=columns_of(self.epics))
        for epic in self.epics:
            self._render("epic.html", self._epic_pages[epic["id"]], epic=epic)

    def _read_records(self) -> dict[str, Article]:
        texts = [self._queries.text_at(record["file"]) for record in self.records]
        for record, text in zip(self.records, texts, strict=True):
            self._articles.note_labels(self._file_of(record), record["title"], text)
        written = {}
        for record, text in zip(self.records, texts, strict=True):
            written[record["id"]] = self._article(self._file_of(record), text)
            record["url"] = quote(self.addresses.pages[record["file"]])
            folder = self._queries.workspace.folder_of(record["file"])
            record["component"] = folder.name
            record["tags"] = _tags_of(record, folder.inner(record["file"]))
            gist = record["decision"] or record["context"]
            record["summary"] = excerpt(self._articles.opening_words(self._file_of(record), gist))
            self._queries.workspace.progress("Rendering", len(written), len(texts))
        return written

    def _file_of(self, record: Record) -> Path:
        return self._queries.workspace.file_path(record["file"])

    def _article(self, file: Path, text: str) -> Article:
        article = self._articles.article(file, text)
        name = self._queries.workspace.file_of(file) or file.name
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
