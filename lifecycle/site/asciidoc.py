"""The blocks of AsciiDoc that records use. Nothing is ever included from another file.

The mature renderers are GPL or need Ruby or Node, so this one is ours.
"""

import re
from collections import deque
from collections.abc import Iterable, Mapping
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

_ADMONITIONS: Final = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
_LONGEST_VALUE: Final = 500
_ATTRIBUTE: Final = re.compile(r":(!?[\w-]+!?):(?:\s+(.*))?$")
_SKIPPED: Final = re.compile(r"//(?!//)|(?:ifn?def|ifeval|endif|toc)::\S*\[|<<<$|\+$")
_ANCHOR: Final = re.compile(r"\[(?:\[([\w:.-]+)(?:,.*)?\]|#([\w:-]++)\S*)\]$")
_STYLE: Final = re.compile(r"\[([^\[\]]*)\]$")
_CAPTION: Final = re.compile(r"\.([^\s.].*)")
_HEADING: Final = re.compile(r"(={1,6}|#{1,6})\s+(\S.*)")
_UNDERLINE: Final = re.compile(r"([=~^-])\1{2,}$")
_DELIMITER: Final = re.compile(r"(([-.=*_+/])\2{3,}|--|[|,]={3,})$|(```)(.*)")
_IMAGE: Final = re.compile(r"image::([^\[]+)\[(.*)\]$")
_ITEM: Final = re.compile(
    r"\s*+(?:(\*{1,5}|-|\.{1,5}|\d+\.|<\d+>)\s+|(\S.{0,200}?)(:{2,4})(?:\s+|$))"
)
_CELL: Final = re.compile(
    r"(?:(?<!\S)(?:(\d{0,2})(?:\.(\d{1,2}))?\+)?[<^>.]{0,3}[adehlms]?)?(?<!\\)\|"
)
_CHECKS: Final = {"[ ] ": "☐ ", "[x] ": "☑ ", "[*] ": "☑ "}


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


def render_asciidoc(text: str) -> str:
    return _Reader((line.rstrip() for line in text.split("\n")), {}).blocks()


class _Reader:
    def __init__(self, lines: Iterable[str], attributes: dict[str, str]) -> None:
        self._lines = deque(lines)
        self._attributes = attributes

    def blocks(self) -> str:
        parts = []
        while self._lines:
            parts.append(self._block())
        return "\n".join(filter(None, parts))

    def _block(self) -> str:
        """The next block, with the anchor, caption and style that stand above it."""
        above, style = "", ""
        while self._lines:
            line = self._lines[0]
            if found := _ATTRIBUTE.match(line):
                value = substituted(found[2] or "", self._attributes)
                self._attributes[found[1]] = value[:_LONGEST_VALUE]
            elif found := _ANCHOR.match(line):
                above += f'<span id="{found[1] or found[2]}"></span>'
            elif found := _STYLE.match(line):
                style = found[1]
            elif found := _CAPTION.match(line):
                above += f'<p class="caption">{self._inline(found[1])}</p>'
            elif line and not _SKIPPED.match(line):
                return above + self._content(style)
            self._lines.popleft()
        return above

    def _content(self, style: str) -> str:
        if _ITEM.match(self._lines[0]) and not _HEADING.match(self._lines[0]):
            return self._list((), style)
        line = self._lines.popleft()
        if found := _DELIMITER.match(line):
            return self._delimited(found[1] or found[3], f",{found[4]}" if found[4] else style)
        if heading := self._heading(line):
            return heading
        if found := _IMAGE.match(line):
            target = substituted(found[1], self._attributes)
            return f"<p>{image(target, found[2], self._attributes)}</p>"
        if line in ("'''", "---", "***"):
            return "<hr>"
        lines = [line, *self._rest_of_paragraph(in_list=False)]
        if line[0].isspace() or line.startswith("include::") or style.startswith("source"):
            return _code(lines, style)
        text = "\n".join(lines)
        label, _, rest = text.partition(": ")
        if label in _ADMONITIONS:
            style, text = label, rest
        elif line.startswith("> "):
            style, text = "quote", "\n".join(each.lstrip("> ") for each in lines)
        return self._styled(f"<p>{self._inline(text)}</p>", style)

    def _heading(self, line: str) -> str:
        if found := _HEADING.match(line):
            level, text = len(found[1]), found[2].removesuffix(f" {found[1]}")
        elif (
            self._lines
            and _UNDERLINE.match(self._lines[0])
            and abs(len(self._lines[0]) - len(line)) <= 1
        ):
            level, text = "=-~^".index(self._lines.popleft()[0]) + 1, line
        else:
            return ""
        return f"<h{level}>{self._inline(text)}</h{level}>"

    def _rest_of_paragraph(self, *, in_list: bool) -> list[str]:
        lines = []
        while self._lines and (line := self._lines[0]) not in ("", "+"):
            if _DELIMITER.match(line) or _STYLE.match(line) or (in_list and _ITEM.match(line)):
                break
            if not _SKIPPED.match(self._lines.popleft()):
                lines.append(line)
        return lines

    def _delimited(self, fence: str, style: str) -> str:
        lines = []
        while self._lines and (line := self._lines.popleft()) != fence:
            lines.append(line)
        if fence[0] in "|,":
            return self._table(lines, style, is_csv=fence[0] == ",")
        if fence[0] in "/+":
            return "\n".join(lines) if fence[0] == "+" else ""
        if fence[0] in "-.`" and fence != "--":
            return _code(lines, style)
        default = {"_": "quote", "=": "example", "*": "example"}.get(fence[0], "")
        return self._styled(_Reader(lines, self._attributes).blocks(), style or default)

    def _styled(self, html: str, style: str) -> str:
        name, _, credit = style.partition(",")
        if name in _ADMONITIONS:
            title = f'<p class="admonition-title">{name.capitalize()}</p>'
            return f'<div class="admonition {name.lower()}">{title}{html}</div>'
        if name in ("quote", "verse"):
            source = f"<p>— {self._inline(credit.strip())}</p>" if credit else ""
            return f"<blockquote>{html}{source}</blockquote>"
        return f'<div class="admonition">{html}</div>' if name == "example" else html

    def _list(self, outer: tuple[str, ...], style: str = "") -> str:
        marker = self._next_marker()
        items = []
        while self._next_marker() == marker and (found := _ITEM.match(self._lines[0])):
            first = self._lines.popleft()[found.end() :]
            first = _CHECKS.get(first[:4], first[:4]) + first[4:]
            body = self._inline("\n".join([first, *self._rest_of_paragraph(in_list=True)]))
            body += self._attached((*outer, marker))
            term = f"<dt>{self._inline(found[2])}</dt>" if found[2] else ""
            items.append(f"{term}<dd>{body}</dd>" if term else f"<li>{body}</li>")
        tag = {":": "dl", "*": "ul", "-": "ul"}.get(marker[0], "ol")
        start = re.search(r"start=(\d+)", style)
        opening = f'{tag} start="{start[1]}"' if start else tag
        return f"<{opening}>{''.join(items)}</{tag}>"

    def _attached(self, markers: tuple[str, ...]) -> str:
        """The blocks that a `+` joins to an item, and the lists nested in it."""
        parts = []
        while self._lines:
            if self._lines[0] == "+":
                self._lines.popleft()
                parts.append(self._continuation())
            elif (marker := self._next_marker()) and marker not in markers:
                parts.append(self._list(markers))
            else:
                break
        return "".join(parts)

    def _continuation(self) -> str:
        line = self._lines[0] if self._lines else ""
        if any(start.match(line) for start in (_DELIMITER, _STYLE, _CAPTION, _IMAGE)):
            return self._block()
        return _Reader(self._rest_of_paragraph(in_list=True), self._attributes).blocks()

    def _next_marker(self) -> str:
        """That of the item after any blank lines, or nothing if no item comes next."""
        while self._lines and not self._lines[0]:
            self._lines.popleft()
        line = self._lines[0] if self._lines else ""
        found = None if _HEADING.match(line) or _SKIPPED.match(line) else _ITEM.match(line)
        return re.sub(r"\d+", "1", found[1] or found[3]) if found else ""

    def _table(self, lines: list[str], style: str, *, is_csv: bool) -> str:
        lines = [f"|{line.replace(',', '|')}" if is_csv and line else line for line in lines]
        pieces = _CELL.split("\n".join(lines))[1:]
        first_row = _CELL.split(next(filter(None, lines), ""))[1::3]
        width = _columns(style) or sum(int(across or 1) for across in first_row) or 1
        has_header = "noheader" not in style and ("header" in style or lines[1:2] == [""])
        rows: list[str] = []
        taken = [0]  # How many columns are filled, in this row and in those below it.
        for across, down, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            if not rows or taken[0] >= width:
                taken = taken[1:] or [0] if rows else taken
                rows.append("")
            columns, height = int(across or 1), int(down or 1)
            taken += [0] * (height - len(taken))
            taken[:height] = [count + columns for count in taken[:height]]
            tag = "th" if has_header and len(rows) == 1 else "td"
            cell = _Reader(text.replace("\\|", "|").strip().split("\n"), self._attributes).blocks()
            rows[-1] += f'<{tag} colspan="{columns}" rowspan="{height}">{cell}</{tag}>'
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    def _inline(self, text: str) -> str:
        return render_inline(text, self._attributes)


def _columns(style: str) -> int:
    found = re.search(r'cols=(?:"([^"]*)"|([^,]*))', style)
    specs = re.split("[,;]", found[1] or found[2] or "") if found else []
    if len(specs) == 1 and specs[0].isdecimal():
        return int(specs[0][:3])
    return sum(int(m[1]) if (m := re.match(r"\s*(\d{1,3})\*", spec)) else 1 for spec in specs)


def _code(lines: list[str], style: str) -> str:
    language = escape(style.partition(",")[2].partition(",")[0].strip())
    language = "mermaid" if style.startswith("mermaid") else language
    text = escape("\n".join(lines))
    return f'<pre><code class="language-{language}">{text}</code></pre>'
