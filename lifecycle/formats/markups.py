"""The markups that records are written in: Markdown, MDX, AsciiDoc and reStructuredText."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Final, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ATX: Final = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0\u3000]+|$|(?<=##)(?=[^\W\d]))")
_TIGHT_TITLE: Final = re.compile(r"(#)(?=\w)")
_HTML_HEADING: Final = re.compile(r"\s*+<h([1-6])[^<>]*>([^<>]*)</h\1>", re.IGNORECASE)
_COMMENT: Final = re.compile(r"`[^`]*+`|<!--|\{/\*")

_HEADING: Final = re.compile(r"(={1,6}|#{1,6})[ \t]+(?=\S)")
_DELIMITER: Final = re.compile(r"(-{4,}|\.{4,}|/{4,}|\+{4,})\s*$|(```)")
_ASCIIDOC_UNDERLINE: Final = re.compile(r"([=~^-])\1{2,}+\s*$")

_ADORNMENT: Final = re.compile(r"([-=~^\"'`#*+_.:<>])\1{2,}+\s*$")
_EXPLICIT: Final = re.compile(r"\s*+\.\.(?:\s++(?:([\w:-]+?)::(?!\S)|([_\[|]))?|$)")
_CODE_DIRECTIVES: Final = frozenset(
    {"code", "code-block", "sourcecode", "parsed-literal", "raw", "math", "graphviz", "mermaid"}
    | {"uml", "doctest", "toctree", "literalinclude"}
)
_UNDERLINES: Final = "=-~^\"'+*#"
#: Admonitions, tabs, definitions and HTML. CommonMark would take what they hold for code or HTML.
_CONTAINER: Final = re.compile(r"^( {0,3})(?::\s|!!!|\?\?\?|===\s+\S|<(?!pre\b)/?[a-zA-Z]).*")


class Heading(NamedTuple):
    level: int
    text: str
    #: Where the text is.
    line: int
    column: int
    #: The lines that it takes up, with any overline and underline.
    start: int
    end: int


class Outline:
    def __init__(self, prose: list[str]) -> None:
        #: The lines, with code emptied and comments blanked, so that columns still match.
        self.prose = prose
        self.headings: list[Heading] = []
        self.code: set[int] = set()
        #: The line that would close a block left open at the end, and where that block began.
        self.closer = ""
        self.open_from = 0

    def hide_code(self, start: int, end: int) -> None:
        self.code.update(range(start, end))
        self.prose[start:end] = [""] * (end - start)

    def hide_block(self, start: int, closing: int | None, closer: str) -> int:
        """Hide a delimited block, and give the line after it."""
        if closing is None:
            self.closer, self.open_from = closer, start
        end = len(self.prose) if closing is None else closing + 1
        self.hide_code(start, end)
        return end


def scan(lines: Sequence[str], start: int = 0) -> Outline:
    """Find Markdown's headings, code and comments from line `start` on."""
    outline = Outline([""] * start + list(lines[start:]))
    prose, underlined = outline.prose, {}
    for block in _blocks(prose):
        first, end = block.map or (0, 0)
        if block.type == "fence":
            margin = prose[first].partition(block.markup)[0]
            is_closed = len(block.content.splitlines()) < end - first - 1
            is_open = not is_closed and ">" not in margin and not any(prose[end:])
            outline.hide_block(
                first, None if is_open else end - 1, " " * len(margin) + block.markup
            )
        elif block.type == "code_block":
            outline.hide_code(first, end)
        elif block.type == "html_block" and block.content.startswith("<pre"):
            outline.hide_block(first, end - 1 if "</pre>" in block.content else None, "</pre>")
        elif block.type == "heading_open" and not block.level and end - first == 2:
            underlined[first] = int(block.tag[1])
    for index in range(start, len(prose)):
        if "<!--" in prose[index] or "{/*" in prose[index]:
            _blank_comments(outline, index)
        if heading := _heading_at(prose[index], index, underlined.get(index)):
            outline.headings.append(heading)
    return outline


def _blocks(lines: Sequence[str]) -> "list[Token]":
    parser, blocks = _parser(), list["Token"]()
    source = (
        _CONTAINER.sub(r"\1-   #", "#" if _ATX.match(line) and line[0] == "#" else line)
        for line in lines
    )
    parser.block.parse("\n".join(source) + "\n", parser, {}, blocks)
    return blocks


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().disable("reference")


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _blank_comments(outline: Outline, index: int) -> None:
    prose = outline.prose
    line = prose[index]
    kept: list[str] = []
    done = position = 0
    while found := _COMMENT.search(line, position):
        position = found.end()
        if found[0][0] == "`":
            continue
        closer = "-->" if found[0] == "<!--" else "*/}"
        end = line.find(closer, found.start() + 2)
        if end < 0 and not _blank_following(outline, index, found.start(), closer):
            break
        position = len(line) if end < 0 else end + len(closer)
        kept += [line[done : found.start()], " " * (position - found.start())]
        done = position
    prose[index] = "".join(kept) + line[done:]


def _blank_following(outline: Outline, index: int, column: int, closer: str) -> bool:
    """Blank the later lines of a comment. One that opens in mid-line must end in its paragraph."""
    prose = outline.prose
    is_block = not prose[index][:column].strip()
    for at in range(index + 1, len(prose)):
        if (end := prose[at].find(closer)) >= 0:
            prose[index + 1 : at] = [""] * (at - index - 1)
            prose[at] = " " * (end + len(closer)) + prose[at][end + len(closer) :]
            return True
        if not is_block and (not prose[at].strip() or _COMMENT.search(prose[at])):
            return False
    if is_block:
        outline.hide_block(index, None, closer)
    return is_block


def _heading_at(line: str, index: int, underlined_level: int | None) -> Heading | None:
    """A heading as people write it, `##Status` and `<h2>` included."""
    if found := _ATX.match(line) or (index == 0 and _TIGHT_TITLE.match(line)):
        text = line[found.end() :].rstrip()
        if (bare := text.rstrip("#")).endswith(" "):
            text = bare.rstrip()
        return Heading(len(found[1]), text, index, found.end(), index, index + 1)
    if tag := _HTML_HEADING.match(line):
        return Heading(int(tag[1]), tag[2], index, tag.start(2), index, index + 1)
    if underlined_level and line.strip():
        column = len(line) - len(line.lstrip())
        return Heading(underlined_level, line.strip(), index, column, index, index + 2)
    return None


class Markup(ABC):
    suffix: str
    #: What opens and closes a one-line comment, and a code span.
    comment_marks: tuple[str, str]
    code_marks: tuple[str, str]
    #: Finds what would not show as itself in running text.
    active_text: re.Pattern[str]
    #: Finds the marker of a list item that is not nested.
    item_marker: re.Pattern[str]
    #: How a link target or a footnote starts, and the pattern of its first line.
    definition_opener: tuple[str, ...]
    definition: str

    @abstractmethod
    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        """Find headings, code and comments from line `start` on."""

    @abstractmethod
    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        """`peers` holds the lines of one of the file's headings for each level, from the top."""

    @abstractmethod
    def link(self, label: str, address: str) -> str: ...

    @abstractmethod
    def code_block(self, lines: Sequence[str]) -> list[str]: ...

    def code(self, text: str) -> str:
        return text.join(self.code_marks)

    def comment(self, text: str) -> str:
        return text.join(self.comment_marks)


def width_of(text: str) -> int:
    """How long the rule under a heading must be."""
    return max(3, sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text.rstrip()))


class Markdown(Markup):
    suffix = ".md"
    comment_marks = ("<!-- ", " -->")
    code_marks = ("`", "`")
    active_text = re.compile(r"[<*\\{]|\]\(|&#?\w+;|~~|(?<![^\W_])_")
    item_marker = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])(?: +|\t|$)")
    definition_opener = ("[", "*[", " [")
    definition = r"\[\^[^\]]+\]:|\*\[[^\]]+\]:| *\[[^\]]+\]:\s*+(?:<.*>|\S*+)\s*+(?:[\"'(].*)?$"

    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        return scan(lines, start)

    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        if level <= min(len(peers), 2) and len(peers[level - 1]) == 2:
            return [text, "=-"[level - 1] * max(len(text), 3)]
        return [f"{'#' * min(level, 6)} {text}"]

    def link(self, label: str, address: str) -> str:
        return f"[{label}]({address})"

    def code_block(self, lines: Sequence[str]) -> list[str]:
        longest = max(map(len, re.findall("`+", "\n".join(lines))), default=0)
        fence = "`" * max(3, longest + 1)
        return [f"{fence}text", *lines, fence]


class Mdx(Markdown):
    suffix = ".mdx"
    comment_marks = ("{/* ", " */}")


class AsciiDoc(Markup):
    suffix = ".adoc"
    comment_marks = ("// ", "")
    code_marks = ("`+", "+`")
    active_text = re.compile(r"[*+{#^~\\]|<<|:\S*\[|::|(?<![^\W_])_")
    item_marker = re.compile(r" ?(?:[-*.]|\d{1,9}\.)(?: +|\t|$)")
    definition_opener = (":",)
    definition = r":[\w-]+: "

    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        outline = Outline([""] * start + list(lines[start:]))
        index = start
        while index < len(lines):
            line = lines[index]
            if opening := _DELIMITER.match(line):
                fence = opening[1] or opening[2]
                ends = (at for at in range(index + 1, len(lines)) if lines[at].rstrip() == fence)
                index = outline.hide_block(index, next(ends, None), fence)
            elif line.startswith("//"):
                outline.prose[index] = ""
                index += 1
            elif heading := _asciidoc_heading_at(outline.prose, index):
                outline.headings.append(heading)
                index = heading.end
            else:
                index += 1
        return outline

    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        return [f"{'=' * min(level, 6)} {text}"]

    def link(self, label: str, address: str) -> str:
        macro = "xref" if "%" not in address and address.endswith(self.suffix) else "link"
        return f"{macro}:{address}[{label}]"

    def code_block(self, lines: Sequence[str]) -> list[str]:
        longest = max(map(len, re.findall(r"\.+", "\n".join(lines))), default=0)
        fence = "." * max(4, longest + 1)
        return [fence, *lines, fence]


def _asciidoc_heading_at(prose: Sequence[str], index: int) -> Heading | None:
    line = prose[index]
    if found := _HEADING.match(line):
        text = line[found.end() :].rstrip().removesuffix(f" {found[1]}")
        return Heading(len(found[1]), text, index, found.end(), index, index + 1)
    # The older two-line form: an underline as long as the text, give or take one.
    if line[:1].isalnum() and index + 1 < len(prose) and not (index and prose[index - 1].strip()):
        rule = _ASCIIDOC_UNDERLINE.match(prose[index + 1])
        if rule and abs(len(rule[0].rstrip()) - len(line.rstrip())) <= 1:
            return Heading("=-~^".index(rule[1]) + 1, line.rstrip(), index, 0, index, index + 2)
    return None


class Rst(Markup):
    suffix = ".rst"
    comment_marks = (".. ", "")
    code_marks = ("``", "``")
    active_text = re.compile(r"[*`|\\]|_(?!\w)|::$")
    item_marker = re.compile(r" ?(?:[-*+•]|(?:\d{1,9}|#)[.)])(?: +|\t|$)")
    definition_opener = (".. ", "__ ")
    definition = r"\.\. +(?:_.+:|\[\S+\]|\|.+\| )|__ \S"

    def scan(self, lines: Sequence[str], start: int = 0) -> Outline:
        outline = Outline([""] * start + list(lines[start:]))
        levels: dict[tuple[str, bool], int] = {}
        index = start
        while index < len(lines):
            line = lines[index]
            if not line.strip():
                index += 1
            elif heading := _rst_heading_at(outline, index, levels):
                outline.headings.append(heading)
                index = heading.end
            elif explicit := _EXPLICIT.match(line):
                index = _skip_explicit(outline, index, explicit)
            elif line.rstrip().endswith("::"):
                end = _block_end(lines, index)
                outline.hide_code(index + 1, end)
                index = end
            else:
                index += 1
        return outline

    def heading(self, text: str, level: int, peers: Sequence[Sequence[str]] = ()) -> list[str]:
        width = width_of(text)
        if level <= len(peers) and len(peers[level - 1]) > 1:
            rule = peers[level - 1][-1][0] * width
            return [rule, text, rule] if len(peers[level - 1]) == 3 else [text, rule]
        unused = [char for char in _UNDERLINES if all(peer[-1][:1] != char for peer in peers)]
        return [text, (unused or ["."])[max(0, min(level - len(peers), len(unused)) - 1)] * width]

    def link(self, label: str, address: str) -> str:
        return f"`{label} <{address}>`__"

    def code_block(self, lines: Sequence[str]) -> list[str]:
        return ["::", "", *(f"    {line}".rstrip() for line in lines)]


def _rst_heading_at(
    outline: Outline, index: int, levels: dict[tuple[str, bool], int]
) -> Heading | None:
    window = outline.prose[index : index + 3]
    has_overline = bool(_ADORNMENT.match(window[0]))
    offset = int(has_overline)
    if len(window) < offset + 2 or not (rule := _ADORNMENT.match(window[offset + 1])):
        return None
    line = window[offset]
    if not line.strip() or _ADORNMENT.match(line) or (line[0].isspace() and not has_overline):
        return None
    if has_overline and window[0][0] != rule[1]:
        return None
    level = levels.setdefault((rule[1], has_overline), len(levels) + 1)
    column = len(line) - len(line.lstrip())
    return Heading(level, line.strip(), index + offset, column, index, index + offset + 2)


def _skip_explicit(outline: Outline, index: int, explicit: re.Match[str]) -> int:
    directive, target = explicit.groups()
    if target or (directive and directive not in _CODE_DIRECTIVES):
        return index + 1
    end = _block_end(outline.prose, index)
    outline.hide_code(index, end)
    if not directive:
        outline.code.discard(index)
    return end


def _block_end(lines: Sequence[str], index: int) -> int:
    """The line after the indented block that follows line `index`."""
    marker = Rst.item_marker.match(lines[index])
    margin = marker.end() if marker else indent_of(lines[index])
    end = index + 1
    for at in range(index + 1, len(lines)):
        if lines[at].strip():
            if indent_of(lines[at]) <= margin:
                break
            end = at + 1
    return end
