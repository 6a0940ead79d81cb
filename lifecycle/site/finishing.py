"""Sanitises all HTML that is made from users' text, and fits it into the site.

The sanitiser writes tags in one form, with `<` and `"` escaped elsewhere, so a pattern reads them.
"""

import re
from collections import Counter
from functools import cache
from html import escape, unescape
from itertools import groupby
from typing import Any, Final, NamedTuple, Protocol

import nh3
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token
from pygments.util import ClassNotFound

#: Some lexers take quadratic time, so a longer block stays plain.
_LONGEST: Final = 10_000
_CLASSES: Final = (
    (Token.Comment, "code-comment"),
    (Token.Keyword, "code-keyword"),
    (Token.String, "code-string"),
    (Token.Generic.Inserted, "code-string"),
    (Token.Generic.Deleted, "code-number"),
    (Token.Number, "code-number"),
    (Token.Name.Tag, "code-name"),
    (Token.Name.Function, "code-name"),
    (Token.Name.Class, "code-name"),
)
_ALLOWED_ATTRIBUTES: Final = {
    "*": {"id", "class", "title", "align", "lang", "dir"},
    "a": {"href", "name"},
    "img": {"src", "alt", "width", "height"},
    "ol": {"start", "type"},
    "details": {"open"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
#: The ids of the page around the record start so.
RESERVED_ID: Final = "adrl-"

_TAG_START: Final = re.compile(r"<(?=/?([a-zA-Z][^\s/>]{0,40}))")
_CHECKBOX: Final = re.compile(r'<input class="task-list-item-checkbox"([^<>]{0,80})>')
_ALIGNMENT: Final = re.compile(r'(?<=<t[dh] )style="text-align:(\w+)"')
_RST_CODE: Final = re.compile(r'<pre class="code ([\w+#-]+) literal-block"><code>')
_RST_ASIDE: Final = re.compile(r"<(/?)aside\b")
_MERMAID: Final = re.compile(r'<(div|pre) class="mermaid">([^<]*)</\1>')
_LANGUAGE: Final = re.compile(r"language-[\w+#-]{1,30}")
_EMBEDDED_IMAGE: Final = re.compile(r"data:image/(?:png|jpeg|gif|webp)[;,]")

_ATTRIBUTES: Final = r'((?: [\w-]+="[^"]*")*)'
_PIECE: Final = re.compile(rf"<(/?)(\w+){_ATTRIBUTES}>|[^<]+")
_ATTRIBUTE: Final = re.compile(r' ([\w-]+)="([^"]*)"')
_HEADINGS: Final = ("h1", "h2", "h3", "h4", "h5", "h6")
_WITHIN_WORDS: Final = frozenset({"a", "b", "code", "em", "i", "span", "strong"})
#: An SVG is written into the page each time that it is shown.
_MOST_EMBEDDED: Final = 40 * 2**20


def highlighted(code: str, language: str) -> str:
    lexer = _lexer(language.lower()) if len(code) <= _LONGEST else None
    if lexer is None:
        return escape(code)
    parts = []
    for name, tokens in groupby(lexer.get_tokens(code), key=lambda token: _class_of(token[0])):
        text = escape("".join(value for _, value in tokens))
        parts.append(f'<span class="{name}">{text}</span>' if name else text)
    return "".join(parts)


@cache
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None


@cache
def _class_of(kind: Any) -> str:
    return next((name for family, name in _CLASSES if kind in family), "")


def _names(text: str) -> set[str]:
    return set(text.split())


_TAGS: Final = _names(
    "a abbr b blockquote br caption cite code dd del details div dl dt em figcaption figure h1 h2"
    " h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp section small span strong sub summary"
    " sup table tbody td tfoot th thead tr u ul var"
)
#: HTML that is dropped while its text stays. Any other tag is prose, like `List<String>`.
_UNWRAPPED: Final = _names(
    "article aside audio base big body button center col colgroup embed font footer form head"
    " header html input label link main math meta nav object picture source strike svg tt video wbr"
)
#: Left open, each of these would swallow the rest of the record.
_SWALLOWING: Final = _names("iframe noscript script style template textarea title")
#: The classes that the style sheet knows, for those that the renderers write.
_ALLOWED_CLASSES: Final = {
    **{name: name for name in _names("admonition admonition-title caption footnotes literal")},
    **dict.fromkeys(("warning", "caution", "danger", "error", "attention"), "warning"),
    **dict.fromkeys(("markdown-alert-warning", "markdown-alert-caution"), "warning"),
    **dict.fromkeys(("tip", "hint", "success", "markdown-alert-tip"), "tip"),
    "markdown-alert": "admonition",
    "markdown-alert-title": "admonition-title",
    "task-list-item": "task",
}


def sanitised(html: str) -> str:
    """Well-formed HTML with no script, style, handler, form, frame or active address."""
    html = _CHECKBOX.sub(lambda box: "☑" if "checked" in box[1] else "☐", html)
    html = _ALIGNMENT.sub(r'align="\1"', html)
    html = _RST_CODE.sub(r'<pre><code class="language-\1">', html)
    html = _MERMAID.sub(r'<pre><code class="language-mermaid">\2</code></pre>', html)
    html = html.replace('class="language-{mermaid}"', 'class="language-mermaid"')
    html = _RST_ASIDE.sub(r"<\1div", html)
    lowered = html.lower()
    markup = _TAGS | _UNWRAPPED | {tag for tag in _SWALLOWING if f"</{tag}" in lowered}
    html = _TAG_START.sub(lambda tag: "<" if tag[1].lower() in markup else "&lt;", html)
    return _cleaner().clean(html)


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=_TAGS,
        clean_content_tags=_SWALLOWING,
        attributes=_ALLOWED_ATTRIBUTES,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "mailto", "data"},
        link_rel=None,
    )


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "class":
        known = (
            n if _LANGUAGE.fullmatch(n) else _ALLOWED_CLASSES.get(n.lower()) for n in value.split()
        )
        return " ".join(filter(None, known)) or None
    if name in ("id", "name") and value.startswith(RESERVED_ID):
        return None
    if name in ("href", "src"):
        # Browsers skip white space and control characters when they look for the scheme.
        bare = re.sub(r"[\x00-\x20]", "", value).lower()
        is_data = bare.startswith("data:")
        return None if is_data and not (tag == "img" and _EMBEDDED_IMAGE.match(bare)) else value
    return value


class Unavailable(Exception):
    """Why a link or an image cannot be published, worded to follow its address."""


class Resolver(Protocol):
    def link(self, address: str) -> str: ...

    def image(self, address: str) -> str | None:
        """None for an image that may only be linked to."""
        ...

    def diagram(self, source: str) -> str:
        """The address of a picture of Mermaid source."""
        ...


class Body(NamedTuple):
    html: str
    #: The prose alone.
    text: str
    #: The listings and the diagrams' sources, which are searched but never quoted.
    code: str
    #: The id and the text of each main section.
    sections: list[tuple[str, str]]
    #: What could not be published.
    problems: list[str]


def finished(clean_html: str, resolver: Resolver) -> Body:
    return _Finisher(clean_html, resolver).body()


class _Finisher:
    def __init__(self, html: str, resolver: Resolver) -> None:
        self._pieces = list(_PIECE.finditer(html))
        self._resolver = resolver
        # The page has its own h1, so the record's headings follow it with no level left out.
        levels = sorted({piece[2] for piece in self._pieces if piece[2] in _HEADINGS})
        self._levels = {tag: f"h{min(at, 6)}" for at, tag in enumerate(levels, 2)}
        self._slugs: Counter[str] = Counter()
        self._sections: list[tuple[str, str]] = []
        self._problems: dict[str, None] = {}
        self._code: list[str] = []
        self._language = ""
        self._in_link = False
        self._embedded = 0
        self._skip_to = 0

    def body(self) -> Body:
        html: list[str] = []
        words: list[str] = []
        in_listing = False
        for index, piece in enumerate(self._pieces):
            closing, tag = piece[1], piece[2]
            if index < self._skip_to:
                continue
            if tag == "pre" and not closing and (figure := self._diagram(index)):
                html.append(figure)
                continue
            if not tag:
                text = unescape(piece[0])
                (self._code if in_listing else words).append(text)
                html.append(highlighted(text, self._language) if self._language else piece[0])
                continue
            in_listing = not closing if tag == "pre" else in_listing
            words.append("" if tag in _WITHIN_WORDS else " ")
            self._language = ""
            attributes = {name: unescape(value) for name, value in _ATTRIBUTE.findall(piece[3])}
            html.append(self._close(tag) if closing else self._open(tag, attributes, index))
        text, code = " ".join("".join(words).split()), " ".join(self._code)
        return Body("".join(html), text, code, self._sections, list(self._problems))

    def _diagram(self, index: int) -> str:
        """For a block of Mermaid that starts here: its picture, with the source folded away."""
        block = [piece[0] for piece in self._pieces[index : index + 5]]
        if block[1:2] != ['<code class="language-mermaid">'] or block[3:] != ["</code>", "</pre>"]:
            return ""
        source = unescape(block[2])
        try:
            picture = self._embed(self._resolver.diagram(source))
        except Unavailable as why:
            self._note("diagram", "in Mermaid", why)
            return ""
        self._code.append(source)
        self._skip_to = index + len(block)
        image = _tag("img", {"src": picture, "alt": "A diagram. Its source follows."})
        listing = f'<pre tabindex="0"><code>{block[2]}</code></pre>'
        folded = f"<details><summary>Source</summary>{listing}</details>"
        return f'<figure class="diagram">{image}{folded}</figure>'

    def _embed(self, source: str) -> str:
        self._embedded += len(source)
        if self._embedded > _MOST_EMBEDDED:
            raise Unavailable("would make the page too large")
        return source

    def _open(self, tag: str, attributes: dict[str, str], index: int) -> str:
        if tag == "img":
            return self._image(attributes)
        if tag == "a":
            self._in_link = True
            self._point(attributes)
        elif tag in _HEADINGS:
            return self._heading(tag, attributes, index)
        elif tag == "code":
            self._language = attributes.pop("class", "").partition("language-")[2]
        elif tag in ("pre", "table"):
            # Both scroll sideways, which the keyboard can do only where it can focus.
            attributes["tabindex"] = "0"
        return _tag(tag, attributes)

    def _close(self, tag: str) -> str:
        self._in_link &= tag != "a"
        return f"</{self._levels.get(tag, tag)}>"

    def _heading(self, tag: str, attributes: dict[str, str], index: int) -> str:
        words = []
        for piece in map(self._pieces.__getitem__, range(index + 1, len(self._pieces))):
            if piece[2] in _HEADINGS:
                break
            words.append("" if piece[2] else unescape(piece[0]))
        text = " ".join("".join(words).split())
        # As GitHub makes them, so that links written for it still work.
        slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-").removeprefix(RESERVED_ID)
        repeats = self._slugs[slug]
        self._slugs[slug] += 1
        attributes.setdefault("id", f"{slug}-{repeats}" if repeats else slug or "section")
        if self._levels[tag] == "h2" and text:
            self._sections.append((attributes["id"], text))
        return _tag(self._levels[tag], attributes)

    def _point(self, attributes: dict[str, str]) -> None:
        if address := attributes.pop("href", "").strip():
            try:
                attributes["href"] = self._resolver.link(address)
            except Unavailable as why:
                attributes |= {"class": "unlinked", "title": self._note("link", address, why)}

    def _image(self, attributes: dict[str, str]) -> str:
        address = attributes.get("src", "").strip()
        label = escape(attributes.setdefault("alt", "") or address.rpartition("/")[2][:80])
        try:
            if not address:
                raise Unavailable("with no safe address is left out")
            source = address if address.startswith("data:") else self._resolver.image(address)
            self._embed(source or "")
        except Unavailable as why:
            title = escape(self._note("image", address, why))
            return f'<span class="absent-image" title="{title}">{label or "Image"}</span>'
        if source:
            return _tag("img", attributes | {"src": source, "loading": "lazy"})
        link = {} if self._in_link else {"href": self._resolver.link(address)}
        tag = "a" if link else "span"
        return f"{_tag(tag, link | {'class': 'remote-image'})}{label}</{tag}>"

    def _note(self, kind: str, address: str, why: Unavailable) -> str:
        problem = " ".join(f"The {kind} {address[:200]} {why}.".split())
        self._problems[problem] = None
        return problem


def _tag(name: str, attributes: dict[str, str]) -> str:
    written = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    return f"<{name}{written}>"
