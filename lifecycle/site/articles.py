"""Turns a file's text into the part of a page that is the author's own."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, Final, NamedTuple
from urllib.parse import quote

from docutils import core, nodes
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.gfm import gfm_plugin

from lifecycle.formats.markups import scan
from lifecycle.formats.read.document import Document
from lifecycle.formats.read.vocabulary import CONTENT_ROLES, label_role
from lifecycle.project.record_names import ASCIIDOC_SUFFIXES, RST_SUFFIXES
from lifecycle.project.time_limit import TooSlow, time_limit
from lifecycle.site.addresses import Addresses, svg_address
from lifecycle.site.asciidoc import render_asciidoc
from lifecycle.site.finishing import Body, Resolver, finished, sanitised
from lifecycle.site.mermaid import Mermaid

_CONTAINER: Final = re.compile(r"\s*\{?(\w+)\}?\s*\[?(.*?)\]?$")
# Authors put "**Status:** ..." and "**Date:** ..." on lines of their own, and mean them to stay so.
_NEXT_FIELD: Final = re.compile(r"(?<!<br />)\n(?=<strong>[^<\n]{1,40}(?::</strong>|</strong>:))")
_MDX_CODE: Final = re.compile(
    r"^(?:import .* from ['\"].*|export (?:const|default) .*|\{/\*.*\*/\})$", re.MULTILINE
)

#: Gives the address and the title of the record that holds a Sphinx label, if one does.
FindLabel = Callable[[str], tuple[str, str] | None]

_SETTINGS: Final[dict[str, Any]] = {
    # A docutils.conf in the repository could turn the rest back on.
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "embed_stylesheet": False,
    "stylesheet_path": [],
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "math_output": "LaTeX",
    "report_level": 2,
    "halt_level": 5,
    "warning_stream": False,
    "traceback": True,
}
_LABEL: Final = re.compile(r"^\.\. _`?([^`:\n]{1,200})`?:[ \t]*$", re.MULTILINE)
_ROLE: Final = re.compile(r":([\w:.-]+):`([^`<]*)(?:<([^`>]*)>)?`")
_CODE_OPTIONS: Final = re.compile(
    r"^([ \t]*\.\. (?:code-block|sourcecode)::.*\n)(?:[ \t]+:[\w-]+:.*\n)+", re.MULTILINE
)
_SUBSTITUTION: Final = re.compile(
    r"(\.\. +\|[^|]{1,200}\|\s+replace::)(.*(?:\n[ \t]+(?!\.\. )\S.*)*)"
)
_LONGEST_SUBSTITUTION: Final = 1000
_MERMAID: Final = re.compile(r"^([ \t]*\.\. )mermaid::[ \t]*$", re.MULTILINE)
_AS_CODE: Final = r"\1code-block:: mermaid"
_SPHINX_NOTE: Final = re.compile(r"^([ \t]*\.\. )(?:seealso|todo)::", re.MULTILINE)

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


def render_markdown(text: str) -> str:
    return _NEXT_FIELD.sub("<br>\n", _parser().render(text))


def render_mdx(text: str) -> str:
    lines = text.split("\n")
    code = scan(lines).code
    shown = (line if at in code else _MDX_CODE.sub("", line) for at, line in enumerate(lines))
    return render_markdown("\n".join(shown))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").use(gfm_plugin).use(admon_plugin).use(deflist_plugin)
    # "~5 ms to ~9 ms" is more common in a record than a strike-through with one tilde.
    parser.options["strikethrough_single_tilde"] = False
    return parser.use(
        container_plugin,
        "admonition",
        validate=lambda info, *_: bool(_CONTAINER.match(info[:300])),
        render=_container,
    )


def _container(_: object, tokens: Sequence[Token], index: int, *__: Any) -> str:
    found = _CONTAINER.match(tokens[index].info[:300])
    if tokens[index].nesting < 0 or not found:
        return "</div>"
    title = escape(found[2] or found[1].capitalize())
    return f'<div class="admonition {found[1]}"><p class="admonition-title">{title}</p>'


def labels_in(text: str) -> list[str]:
    return [label.lower() for label in _LABEL.findall(text)]


def render_rst(text: str, find_label: FindLabel) -> str:
    plain = _SPHINX_NOTE.sub(r"\1note::", _CODE_OPTIONS.sub(r"\1", _MERMAID.sub(_AS_CODE, text)))
    tree = core.publish_doctree(_SUBSTITUTION.sub(_flattened, plain), settings_overrides=_SETTINGS)
    for problem in list(tree.findall(nodes.problematic)):
        problem.parent.replace(problem, _sphinx_role(problem.astext(), find_label))
    for message in list(tree.findall(nodes.system_message)):
        # What docutils could not or may not run, such as an include, is shown as it was written.
        is_lost = message["level"] > 2 or "disabled" in message.astext()
        sources = list(message.findall(nodes.literal_block)) if is_lost else []
        message.parent.replace(message, sources)
    tree.transform_messages.clear()
    for section in list(tree.findall(nodes.section)):
        if "system-messages" in section["classes"]:
            section.parent.remove(section)
    for image in tree.findall(nodes.image):
        # Either would have the writer open the file.
        image.attributes.pop("loading", None)
        image.attributes.pop("scale", None)
    return _write(tree)


def _flattened(definition: re.Match[str]) -> str:
    """Substitutions within substitutions can make a gigabyte of a few lines."""
    return definition[1] + definition[2][:_LONGEST_SUBSTITUTION].replace("|", "\\|")


def _write(tree: nodes.document) -> str:
    from docutils.writers.html5_polyglot import Writer

    writer = Writer()
    core.publish_from_doctree(tree, writer=writer, settings_overrides=_SETTINGS)
    return "".join(writer.body)  # type: ignore[attr-defined]


def _sphinx_role(source: str, find_label: FindLabel) -> nodes.Node:
    if not (found := _ROLE.fullmatch(source)):
        return nodes.Text(source)
    role, text, target = found[1], found[2].strip(), found[3] or found[2]
    if role in ("doc", "download"):
        return nodes.reference("", text or target, refuri=target)
    if role == "ref" and (place := find_label(target.lower())):
        return nodes.reference("", text if found[3] else place[1], refuri=place[0])
    return nodes.Text(text) if role in ("ref", "term", "abbr") else nodes.literal("", text)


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
                with time_limit(_SECONDS + _SECONDS_PER_CHARACTER * len(text), cpu=True):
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
