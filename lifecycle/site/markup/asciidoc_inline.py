"""The inline marks and macros of AsciiDoc."""

import re
from collections.abc import Mapping
from html import escape
from typing import Final

_PAIRS: Final = {"*": "strong", "_": "em", "`": "code", "#": "mark", "^": "sup", "~": "sub"}
_DEEPEST: Final = 8
#: In one paragraph, so that a short text cannot expand without bound.
_MOST_REFERENCES: Final = 200
_REFERENCE: Final = re.compile(r"(?<!\\)\{([\w-]+)\}")
_BUILT_IN: Final = {"nbsp": "\xa0", "empty": "", "sp": " ", "plus": "+", "vbar": "|"}
_ENTITY: Final = re.compile(r"&amp;(#?\w{1,10};)")
# Every span is bounded, so that a page of unclosed marks costs linear time.
_INLINE: Final = re.compile(
    r"""\\(?P<escaped>[*_`\#^~+{<\[])
    |`\+(?P<literal>.{1,500}?)\+`
    |(?<![\w+])(?P<plus>\+{1,3})(?P<verbatim>[^\s+](?:.{0,500}?[^\s+])?)(?P=plus)(?![\w+])
    |\b(?P<macro>link|xref|image|mailto|footnote|kbd|btn|pass|stem):(?P<target>[^\s\[]{0,2000})
        \[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,500}\]){0,1000})\]
    |\b(?P<url>https?://[^\s\[\]<>]{0,2000}[^\s\[\]<>.,;:!?)*_`])(?:\[(?P<caption>[^\]]{0,500})\])?
    |<<(?P<anchor>[\w./\#-][^,<>\n]{0,200})(?:,(?P<name>[^<>]{0,300}))?>>
    |\[\[(?P<id>[\w:.-]{1,100})\]\]
    |\[\.?line-through\]\#(?P<struck>[^\#]{1,1000})\#
    |(?P<double>[*_`\#])(?P=double)(?P<anywhere>\S.{0,1000}?)(?P=double){2}
    |(?<![\w;:}])(?:\[\.[\w.-]{1,40}\])?(?P<single>[*_`\#])(?P<bounded>\S(?:.{0,1000}?\S)??)(?P=single)(?!\w)
    |(?P<shift>[\^~])(?P<shifted>[^\s^~]{1,50})(?P=shift)
    |(?P<hard_break>\ \+$)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def substituted(text: str, attributes: Mapping[str, str]) -> str:
    """With `{name}` replaced by the attribute's value."""

    def value(found: re.Match[str]) -> str:
        return attributes.get(found[1], _BUILT_IN.get(found[1], found[0]))

    return _REFERENCE.sub(value, text, count=_MOST_REFERENCES)


def render_inline(text: str, attributes: Mapping[str, str]) -> str:
    return _spans(substituted(text, attributes), attributes, 0)


def image(target: str, label: str, attributes: Mapping[str, str]) -> str:
    folder = attributes.get("imagesdir", "")
    source = f"{folder}/{target}" if folder and not re.match(r"/|\w+://", target) else target
    alt = label.partition(",")[0].removeprefix("alt=").strip('"')
    return f'<img src="{escape(source)}" alt="{escape("" if "=" in alt else alt)}">'


def _spans(text: str, attributes: Mapping[str, str], depth: int) -> str:
    parts, position = [], 0
    for found in _INLINE.finditer(text) if depth < _DEEPEST else ():
        parts += [_plain(text[position : found.start()]), _span(found, attributes, depth + 1)]
        position = found.end()
    return "".join(parts) + _plain(text[position:])


def _plain(text: str) -> str:
    return _ENTITY.sub(r"&\1", escape(text))


def _span(found: re.Match[str], attributes: Mapping[str, str], depth: int) -> str:
    def inner(text: str) -> str:
        return _spans(text, attributes, depth)

    if mark := found["double"] or found["single"] or found["shift"]:
        content = found["anywhere"] or found["bounded"] or found["shifted"]
        return (
            f"<{_PAIRS[mark]}>{escape(content) if mark == '`' else inner(content)}</{_PAIRS[mark]}>"
        )
    if found["macro"]:
        return _macro(found, inner(found["label"].rstrip("^")), attributes)
    if found["url"]:
        return _link(found["url"], inner((found["caption"] or "").rstrip("^")))
    if found["anchor"]:
        return _link(_cross_reference(found["anchor"]), inner(found["name"] or found["anchor"]))
    if found["literal"]:
        return f"<code>{escape(found['literal'])}</code>"
    if found["struck"]:
        return f"<del>{inner(found['struck'])}</del>"
    if found["id"]:
        return f'<span id="{found["id"]}"></span>'
    return "<br>" if found["hard_break"] else escape(found["escaped"] or found["verbatim"])


def _macro(found: re.Match[str], label: str, attributes: Mapping[str, str]) -> str:
    target = found["target"]
    match found["macro"]:
        case "image":
            return image(target, found["label"], attributes)
        case "link":
            return _link(target.strip("+"), label)
        case "xref":
            return _link(_cross_reference(target), label)
        case "mailto":
            return _link(f"mailto:{target}", label or escape(target))
        case "footnote":
            return f" <small>({label})</small>"
        case "kbd" | "btn":
            return f"<kbd>{label}</kbd>"
    return escape(found["label"])


def _cross_reference(target: str) -> str:
    if "#" in target or target.endswith(".adoc"):
        return target
    # Sections get GitHub's kind of id here, where Asciidoctor's are like `_my_section`.
    is_generated = target.startswith("_") or " " in target or target.istitle()
    return "#" + (re.sub("[_ ]", "-", target.strip("_").lower()) if is_generated else target)


def _link(address: str, label: str) -> str:
    return f'<a href="{escape(address)}">{label or escape(address)}</a>'
