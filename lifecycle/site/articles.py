"""Turns a file's text into the part of a page that is the author's own."""

import os
import re
from html import escape
from pathlib import Path
from typing import Final, NamedTuple
from urllib.parse import quote

from lifecycle.project.record_names import ASCIIDOC_SUFFIXES, RST_SUFFIXES
from lifecycle.records.formats.read.document import Document
from lifecycle.records.formats.read.vocabulary import CONTENT_ROLES, label_role
from lifecycle.site.addresses import Addresses, svg_address
from lifecycle.site.markup.asciidoc import render_asciidoc
from lifecycle.site.markup.finishing import Body, Resolver, finished
from lifecycle.site.markup.markdown import render_markdown, render_mdx
from lifecycle.site.markup.mermaid import Mermaid
from lifecycle.site.markup.restructured import labels_in, render_rst
from lifecycle.site.markup.sanitising import sanitised
from lifecycle.site.time_limit import TooSlow, time_limit

#: Longer text is shown plain: the parsers take seconds for each megabyte.
LONGEST_RENDERED: Final = 1_000_000
#: The processor time that one text may take. Some short ones would keep docutils busy for hours.
_SECONDS: Final = 3.0
_SECONDS_PER_CHARACTER: Final = 2e-5
_OPENING: Final = 900
_MARKED_UP: Final = re.compile(r"[<`*_\[|#&\\]|::|^\W", re.MULTILINE)
_SHOWN_ELSEWHERE: Final = re.compile(
    "title|status|date|deciders|tags|scope|supersede.*|amend.*|relates"
)
_FOR_A_GENERATOR: Final = re.compile(
    "id|number|layout|parent|grand_parent|slug|permalink|weight|draft|toc|hide.*|has_children"
    "|nav_.*|sidebar.*"
)


class Article(NamedTuple):
    #: The file's own title, which is not in the body.
    heading: str
    #: Front matter that no field of the record holds, such as who was consulted.
    facts: list[tuple[str, str]]
    body: Body


class _From(NamedTuple):
    addresses: Addresses
    mermaid: Mermaid
    origin: Path

    def link(self, address: str) -> str:
        return self.addresses.link(self.origin, address)

    def image(self, address: str) -> str | None:
        return self.addresses.image(self.origin, address)

    def diagram(self, source: str) -> str:
        return svg_address(self.mermaid.svg(source).encode(errors="replace"))


class _Nowhere:
    def link(self, address: str) -> str:
        return "#"

    def image(self, address: str) -> str:
        return "#"

    def diagram(self, source: str) -> str:
        return "#"


class Articles:
    def __init__(self, addresses: Addresses, mermaid: Mermaid) -> None:
        self._mermaid = mermaid
        self._addresses = addresses
        self._labels: dict[str, tuple[Path, str]] = {}

    def note_labels(self, file: Path, title: str, text: str) -> None:
        """Let Sphinx's `:ref:` in other records lead to this one."""
        if file.name.lower().endswith(RST_SUFFIXES):
            self._labels |= dict.fromkeys(labels_in(text), (file, title))

    def article(self, file: Path, text: str) -> Article:
        document = Document(text.split("\n"), file.name)
        title = document.title
        body = self._body(file, _own_text(document), _From(self._addresses, self._mermaid, file))
        return Article(title.text if title else "", _other_facts(document), body)

    def opening_words(self, file: Path, text: str) -> str:
        """The start of a passage of the file, free of its markup."""
        start = text[:_OPENING]
        return self._body(file, start, _Nowhere()).text if _MARKED_UP.search(start) else start

    def _body(self, file: Path, text: str, resolver: Resolver) -> Body:
        if len(text) > LONGEST_RENDERED:
            cause = f"it is longer than {LONGEST_RENDERED:,} characters"
        else:
            try:
                with time_limit(_SECONDS + _SECONDS_PER_CHARACTER * len(text)):
                    html = sanitised(self._html(file, text))
                return finished(html, resolver)
            except TooSlow:
                cause = "its markup takes too long to render"
            except Exception as error:  # A fault in a renderer must cost one page its looks only.
                cause = f"its markup could not be rendered ({type(error).__name__})"
        plain = finished(sanitised(f"<pre>{escape(text)}</pre>"), resolver)
        return plain._replace(problems=[f"It is shown as plain text: {cause}."])

    def _html(self, file: Path, text: str) -> str:
        def find_label(label: str) -> tuple[str, str] | None:
            if label not in self._labels:
                return None
            target, title = self._labels[label]
            return quote(Path(os.path.relpath(target, file.parent)).as_posix()), title

        name = file.name.lower()
        if name.endswith(RST_SUFFIXES):
            return render_rst(text, find_label)
        if name.endswith(ASCIIDOC_SUFFIXES):
            return render_asciidoc(text)
        return render_mdx(text) if name.endswith(".mdx") else render_markdown(text)


def _own_text(document: Document) -> str:
    """Without the front matter, the title, and a template's sections that were left empty."""
    unfilled = [
        section.heading
        for section in document.sections
        if label_role(section.heading.text) in (*CONTENT_ROLES, "links")
        and not document.filled(section.heading.end, section.end)
    ]
    headings = filter(None, [document.title, *unfilled])
    hidden = {line for heading in headings for line in range(heading.start, heading.end)}
    hidden.update(range(document.body_start))
    return "\n".join(line for at, line in enumerate(document.lines) if at not in hidden)


def _other_facts(document: Document) -> list[tuple[str, str]]:
    return [
        (re.sub("[-_]", " ", entry.key).capitalize(), ", ".join(entry.values))
        for entry in (document.front.entries if document.front else ())
        if entry.values
        and any(entry.values)
        and not _FOR_A_GENERATOR.fullmatch(entry.key.lower())
        and not _SHOWN_ELSEWHERE.fullmatch(label_role(entry.key) or entry.key.lower())
    ]
