"""Builds the static site. Needs the `site` extra."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, Final, NamedTuple
from urllib.parse import quote

from lifecycle.core.errors import AdrlError
from lifecycle.project.files import read_text
from lifecycle.project.guard import guarded_links
from lifecycle.project.record_names import RECORD_SUFFIXES, record_name
from lifecycle.service.queries import Queries
from lifecycle.site import pictures
from lifecycle.site.addresses import Addresses, page_names
from lifecycle.site.articles import Article, Articles
from lifecycle.site.board import columns_of, read_epics
from lifecycle.site.decisions import Decisions, Record
from lifecycle.site.output_folder import publish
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
    site = _Site(queries, Settings.of(queries.workspace, title))
    site.add_records()
    site.add_attachments()
    site.add_overviews()
    site.add_graph()
    site.add_epics()
    files = site.files | site.addresses.copies | static_files()
    removed = publish(out, files)
    home = str(out / "index.html")
    return Built(home, len(site.records), len(site.epics), len(files), removed, site.warnings)


class _Site:
    def __init__(self, queries: Queries, settings: Settings) -> None:
        self.files: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self.records = [dict[str, Any](record) for record in queries.records()]
        self.epics = read_epics(queries.workspace, self.warnings.append)
        self.addresses = Addresses(queries, (record["file"] for record in self.records), settings)
        self._queries = queries
        self._articles = Articles(self.addresses)
        self._written = self._read_records()
        ids = {self._file_of(record): record["id"] for record in self.records}
        mentions = ((ids[origin], ids[target]) for origin, target in self.addresses.followed)
        self._decisions = Decisions(self.records, mentions)
        self._epic_pages = page_names("epics", (epic["id"] for epic in self.epics))
        self._jinja = environment(settings)
        self._jinja.globals.update(
            decisions=self._decisions,
            epic_urls={epic_id: quote(page) for epic_id, page in self._epic_pages.items()},
        )

    def add_records(self) -> None:
        for at, record in enumerate(self.records):
            self._render(
                "record.html",
                self.addresses.pages[record["file"]],
                record=record,
                article=self._written[record["id"]],
                drawing=pictures.neighbourhood(self._decisions, record["id"]),
                source=self.addresses.source_link(self._file_of(record)),
                before=self.records[at - 1] if at else None,
                after=self.records[at + 1] if at + 1 < len(self.records) else None,
            )
            self._queries.workspace.progress("Writing pages", at + 1, len(self.records))

    def add_attachments(self) -> None:
        """Pages for the guides, templates and SVGs that records link to, and that those do."""
        attachments = self.addresses.attachments
        while waiting := [file for file, page in attachments.items() if page not in self.files]:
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
        tags = Counter(tag for record in self.records for tag in set(record["tags"]))
        facets = {
            "counts": Counter(record["status"] for record in self.records),
            "tags": sorted(tags.items(), key=lambda item: (-item[1], item[0])),
        }
        self._render("index.html", "index.html", records=self.records, **facets)
        self._render("timeline.html", "timeline.html", months=by_month(self.records), **facets)
        words = {r["url"]: _searchable(r, self._written[r["id"]]) for r in self.records}
        self.files["assets/words.js"] = f"adrlSearch({json.dumps(words)});\n".encode()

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
            record["tags"] = [*record["tags"], *_folder_tag(record["file"])]
            gist = record["decision"] or record["context"]
            record["summary"] = excerpt(self._articles.opening_words(self._file_of(record), gist))
            self._queries.workspace.progress("Rendering", len(written), len(texts))
        return written

    def _file_of(self, record: Record) -> Path:
        return self._queries.workspace.folder / str(record["file"])

    def _article(self, file: Path, text: str) -> Article:
        article = self._articles.article(file, text)
        name = file.relative_to(self._queries.workspace.folder)
        self.warnings += [f"{name.as_posix()}: {problem}" for problem in article.body.problems]
        return article

    def _text_of(self, file: Path) -> str:
        try:
            return read_text(file)
        except AdrlError as error:
            self.warnings.append(error.message)
            return "This file could not be read."

    def _render(self, template: str, page: str, **values: Any) -> None:
        root = "../" * page.count("/")
        html = self._jinja.get_template(template).render(values, root=root, page=page)
        self.files[page] = html.encode(errors="replace")


def _folder_tag(path: str) -> list[str]:
    """Teams that file records by area can filter by it."""
    folders = path.split("/")[:-1]
    is_its_own = folders == [record_name(path)]
    return [f"{folders[0]}/"] if folders and not is_its_own else []


def _searchable(record: Record, article: Article) -> str:
    reasons = [entry[key] for entry in record["history"] for key in ("reason", "evidence")]
    sources = [record[f"source_{kind}_id"] for kind in ("task", "feature", "epic")]
    lists = [item for key in ("caveats", "learnings", "scope", "deciders") for item in record[key]]
    return " ".join(filter(None, [article.body.text, *lists, *reasons, *sources, record["file"]]))
