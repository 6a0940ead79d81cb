"""The one gate that all HTML made from users' text goes through."""

import re
from functools import cache
from typing import Final

import nh3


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
_ATTRIBUTES: Final = {
    "*": {"id", "class", "title", "align", "lang", "dir"},
    "a": {"href", "name"},
    "img": {"src", "alt", "width", "height"},
    "ol": {"start", "type"},
    "details": {"open"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
#: The classes that the style sheet knows, for those that the renderers write.
_CLASSES: Final = {
    **{name: name for name in _names("admonition admonition-title caption footnotes literal")},
    **dict.fromkeys(("warning", "caution", "danger", "error", "attention"), "warning"),
    **dict.fromkeys(("markdown-alert-warning", "markdown-alert-caution"), "warning"),
    **dict.fromkeys(("tip", "hint", "success", "markdown-alert-tip"), "tip"),
    "markdown-alert": "admonition",
    "markdown-alert-title": "admonition-title",
    "task-list-item": "task",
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
        attributes=_ATTRIBUTES,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "mailto", "data"},
        link_rel=None,
    )


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "class":
        known = (n if _LANGUAGE.fullmatch(n) else _CLASSES.get(n.lower()) for n in value.split())
        return " ".join(filter(None, known)) or None
    if name in ("id", "name") and value.startswith(RESERVED_ID):
        return None
    if name in ("href", "src"):
        # Browsers skip white space and control characters when they look for the scheme.
        bare = re.sub(r"[\x00-\x20]", "", value).lower()
        is_data = bare.startswith("data:")
        return None if is_data and not (tag == "img" and _EMBEDDED_IMAGE.match(bare)) else value
    return value
