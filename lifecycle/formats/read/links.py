"""Links to other records, and the words before them that say what kind they are.

Only what a record says of itself counts: the keyword must open its clause, or follow "this ADR".
A supersession that anything limits is an amendment.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Final, NamedTuple
from urllib.parse import unquote

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document, Field, Span
from lifecycle.formats.read.vocabulary import (
    FILLERS,
    LINK_ROLES,
    LINKS,
    PARTLY,
    STATUSES,
    WORD,
    fold,
    spell,
)
from lifecycle.project.home_folder import is_usual_name
from lifecycle.project.record_names import (
    DATE_IN_NAME,
    RECORD_SUFFIXES,
    is_candidate,
    is_log_name,
    number_of,
)

_TEXT: Final = r"(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,400}+"
_ADDRESS: Final = r"(?:[^()]|\([^()]{0,200}+\)){0,2000}+"
_SUFFIX: Final = "|".join(suffix[1:] for suffix in RECORD_SUFFIXES)
# Each alternative has the groups `xN` for its text and `aN` for its address.
LINK: Final = re.compile(
    r"\[\[(?P<a1>[^\[\]|]{1,300}+)(?:\|(?P<x1>[^\[\]]{0,300}+))?\]\]"
    rf"|!?\[(?P<x2>{_TEXT})\]\(\s*+(?P<a2>{_ADDRESS})\)"
    r"|(?::\w+:)?`(?P<x3>[^`<]{0,400}+)<(?P<a3>[^`>]{1,2000}+)>`_{0,2}"
    r"|:(?:doc|ref|any):`(?P<a4>[^`]{1,400}+)`"
    r"|(?:\b(?:link|xref):|\b(?=https?:))(?P<a5>[^\s\[\]]{1,2000}+)\[(?P<x5>[^\[\]]{0,400}+)\]"
    r"|<<(?P<a6>[^,<>]{1,300}+)(?:,(?P<x6>[^<>]{0,300}+))?>>"
    r"|<a href=[\"'](?P<a7>[^\"']{1,2000}+)[^<>]{0,200}+>(?P<x7>[^<>]{0,400}+)</a>"
    r"|\b(?P<a8>https?://[^\s<>()\"']{1,2000}+)"
    r"|\[(?P<x9>[^\[\]]{1,300}+)\](?:\[(?P<name>[^\[\]]{0,100}+)\])?"
    rf"|(?<![\w./%-])(?P<a10>[\w./%-]{{1,255}}\.(?:{_SUFFIX}))\b",
    re.IGNORECASE,
)
_ID: Final = r"(?:[A-Z]{2,8}-)?(?i:[ml]?adr|dr|decision)[-‑_ #:]{0,3}(?:[A-Za-z]{2,12}-)?"
_NUMBER: Final = r"(\d{1,7})(?![0-9]|[-./]\d|[a-zA-Z%])"
# With the name of another ADR folder before it, as in `web:ADR-0001`.
_QUALIFIER: Final = r"(?:(?!by:|see:|supersedes:|amends:)[a-z][a-z0-9./_-]{0,40}:(?=[A-Z]))?"
_NAMED_NUMBER: Final = re.compile(
    rf"(?<![A-Za-z0-9]){_QUALIFIER}{_ID}{_NUMBER}(?:-[a-z][a-z0-9-]*)?"
)
_LEADING_NUMBER: Final = re.compile(rf"[\s*`]*(?:#(?=0))?{_NUMBER}")
_BARE_NUMBER: Final = re.compile(rf"(?<![A-Za-z0-9#./])(?:#(?=0))?{_NUMBER}(?:-[a-z][a-z0-9-]*)?")
_SLUG: Final = re.compile(r"(?<![\w./-])\d{8}-[\w-]+")
_DEFINITION: Final = re.compile(r" {0,3}\[([^\[\]]+)\]:\s*(\S+)")
STRUCK: Final = re.compile(
    r"~~[^~]{1,500}+~~|(?<!~)~\w[^~]{0,80}+~|<(s|del|strike)>.{0,500}?</\1>"
    r"|\[\.?line-through\]#[^#]{0,500}+#|:(?:strike|del):`[^`]{0,500}+`"
)
#: "Superseded" in the languages that name the successor before the verb, which is group 1 to 3.
VERB_LAST: Final = re.compile(
    r"被[^。]{0,200}?(取代|替代)"
    r"|(?:により|によって|に|で)\s*(置換|置き換え|代替)"
    r"|(?:의해|로)\s*(대체)"
)
#: After a link, these words limit what is superseded.
_LIMITED: Final = (
    r"(?i)^[\s*_]*(?:['’]s\b|(?:for|where|regarding)\b)|§|\b(?:only|except|parts?|sections?"
    r"|partial(?:ly)?|partly|portions?|aspects?|unchanged|remains?|retained|preserved)\b"
)
#: After an id, this makes its number none of ours.
_OF_ANOTHER_PROJECT: Final = (
    r"(?i)[\s*_,(]*(?:in|of|from) (?:the |our )?+(?!this |same |current )(?:[\w`./'’-]+ ){1,2}"
    r"(?:(?:mono)?repo(?:sitory)?|handbook)\b"
)
_RECORD_ROUTE: Final = r"(?i)(?<![a-z])(?:[ml]?adrs?|decisions?|records?|architecture)(?![a-z])"
_MAY_POINT: Final = re.compile(r"[\d\[<`]|[.:][\w/]")
_LONGEST_LINE: Final = 5000
#: Between the links of one list there may be titles, but no new sentence or remark.
_JOINER: Final = (
    r"[\s*_`'\"]*(?:\([^()]*\)|[:–—-][^.;()]*(?=,| and ))?[\s*_`'\",;&/+]*"
    r"(?:(?:and|und|et|y|e|en|och|og|i|и) )?[\s*_`'\"]*"
)
_SENTENCE_END: Final = r"[.;!?][*_]*\s"
_CLAUSE_END: Final = rf"{_SENTENCE_END}|[,(:|—–→]|\s(?:-|and|but)\s"
#: These make a clause say what is not so, quote it, or say it of something else.
_UNREAL: Final = r"(?i)\b(?:not|never|be|would|will|may|if|previously|formerly|which)\b|[\"“`]\W*$"
#: For each status that may have a successor, the words that introduce it.
_BEFORE_SUCCESSOR: Final = {
    "rejected": r"(?i)\bin favou?r of\W*$",
    "deprecated": r"(?i)\bin favou?r of\W*$",
    "superseded": r"(?i)\b(?:in favou?r of|(?<!ed )by|see)\W*$",
}
_PASSIVE: Final = r"(?i)\b(?:is|was|been|now|status|later|then)\b"
_PARTLY: Final = "\0"
_IN_PART: Final = {
    LinkKind.SUPERSEDES: LinkKind.AMENDS,
    LinkKind.SUPERSEDED_BY: LinkKind.AMENDED_BY,
}


class Pointer(NamedTuple):
    """A link, a file name or an id in running text."""

    start: int
    end: int
    path: str | None
    number: int | None
    text: str = ""
    is_bare_number: bool = False


class Reference(NamedTuple):
    """A link as one file states it. Only the whole folder can say which record it means."""

    kind: LinkKind
    #: The linked file, normalised and relative to the ADR folder; or its URL.
    path: str | None
    #: Used where there is no path, or no record at it.
    number: int | None
    line: int
    #: The qualifier of the folder that `number` counts in. None for a URL or a path outside them.
    folder: str | None = ""
    #: The link's label, or the id as written with the words that follow it.
    text: str = ""
    in_front_matter: bool = False


class Mention(NamedTuple):
    kind: LinkKind
    path: str | None
    number: int | None
    span: Span
    field: Field
    #: The link's label, or the id as written with the words that follow it.
    text: str = ""


def blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


def link_parts(found: re.Match[str]) -> tuple[str, str]:
    """The text and the address of a match of `LINK`."""
    parts = {name[0]: value for name, value in found.groupdict().items() if value}
    return parts.get("x", ""), parts.get("a", "")


def find_mentions(document: Document, fields: list[Field], own_id: str = "") -> list[Mention]:
    definitions = {
        found[1].casefold(): found[2]
        for line in document.prose
        if "]:" in line and (found := _DEFINITION.match(line))
    }
    found_at: dict[Span, Mention] = {}
    for field in fields:
        if field.role in (*LINK_ROLES, "status", "links", ""):
            for mention in _in_field(document, field, definitions, own_id):
                found_at.setdefault(mention.span, mention)
    return [found_at[span] for span in sorted(found_at)]


def pointers(text: str, path: str, definitions: dict[str, str], own_id: str = "") -> list[Pointer]:
    """Everything in `text` that may name a record. `path` is the file that holds the text.

    Ids with the same prefix as `own_id`, that of the file's own record, count too.
    """
    if not _MAY_POINT.search(text):
        return []
    prefix = re.escape(own_id.rstrip("0123456789")) or _ID
    named_number = re.compile(_NAMED_NUMBER.pattern.replace(_ID, f"(?:{prefix}|{_ID})"))
    found: list[Pointer] = []
    rest = list(text)
    for link in LINK.finditer(text):
        label, address = link_parts(link)
        address = address or definitions.get((link["name"] or label).casefold(), "")
        if address:
            found.append(Pointer(*link.span(), *_resolve(address, label, path), label))
            rest[link.start() : link.end()] = " " * len(link[0])
    text = "".join(rest)
    for slug in _SLUG.finditer(text):
        found.append(Pointer(*slug.span(), *_resolve(slug[0], "", path)))
    found += [Pointer(*each.span(), None, int(each[1])) for each in named_number.finditer(text)]
    rest = list(blank(named_number, blank(_SLUG, text)))
    for _, start, end in find_dates(text):
        rest[start:end] = " " * (end - start)
    for bare in _BARE_NUMBER.finditer("".join(rest)):
        found.append(Pointer(*bare.span(), None, int(bare[1]), is_bare_number=True))
    return sorted(found, key=lambda pointer: pointer.start)


def _file_at(address: str, path: str) -> str | None:
    """The file that a relative address means. Published sites drop or change the suffix."""
    address = re.split(r"""\s+["']|[#?]""", address.strip().lstrip("<"), maxsplit=1)[0]
    address = unquote(address.rstrip(">").removeprefix("link:"))
    if not address or re.match(r"[a-zA-Z][\w+.-]*:|/", address):
        return None
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(path), address))
    if joined.lower().endswith(RECORD_SUFFIXES):
        return joined
    joined = joined.removesuffix(".html")
    if re.search(r"\.[a-zA-Z]\w{1,5}$", joined):
        return None
    own_name = posixpath.basename(path)
    if own_name.lower().startswith(("index.", "readme.")):
        return f"{joined}/{own_name}"
    return joined + posixpath.splitext(path)[1]


def _resolve(address: str, label: str, path: str) -> tuple[str | None, int | None]:
    if named := _NAMED_NUMBER.fullmatch(address):
        has_slug = named.end(1) < named.end()
        return (_file_at(address, path) if has_slug else None), int(named[1])
    if address.startswith("#") and is_log_name(path):
        return path + address, None
    target = _file_at(address, path)
    # The way to another ADR folder may pass through a hidden one, as in `.archgate/adrs`.
    if target and not is_candidate(re.sub(r"^(\.\./)+((.*/)?\.(?=.*/))?", "", target) or "."):
        return None, None
    name = unquote(address).partition("#")[0]
    if name.startswith("/") and not name.startswith("//"):
        return _route(name, label)
    url = _record_url(name)
    if url and (url.endswith(RECORD_SUFFIXES) or _NAMED_NUMBER.search(label)):
        return url, number_of(url)
    number = number_of(target or name) if target or name.endswith(RECORD_SUFFIXES) else None
    if number is None and (named := _NAMED_NUMBER.search(label)):
        number = int(named[1])
    if number is None and target and (leading := _LEADING_NUMBER.match(label)):
        number = int(leading[1]) if label[leading.end() :][:1] in ("", ".", ":") else None
    return (None if number is None and target and _is_other_document(target) else target), number


def _is_other_document(target: str) -> bool:
    """Outside this folder, and with nothing about its path to suggest another ADR folder."""
    *parents, name = target.split("/")
    is_record = DATE_IN_NAME.search(name) or any(map(is_usual_name, parents))
    return parents[:1] == [".."] and not is_record


def _route(address: str, label: str) -> tuple[str | None, int | None]:
    """An address from the root of the site or repository, such as `/adr/7`."""
    route = re.split(r"""\s+["']|\?""", address, maxsplit=1)[0].rstrip("/").removesuffix(".html")
    number, named = number_of(route), _NAMED_NUMBER.search(label)
    if number is None and named:
        number = int(named[1])
    # `/issues/7` and `/blog/7` are no records.
    is_ours = named or re.search(_RECORD_ROUTE, route) or route.count("/") == 1
    is_file = route.lower().endswith(RECORD_SUFFIXES)
    return (route, number) if is_ours else (route if is_file else None, None)


def _record_url(address: str) -> str | None:
    """A URL that ends in a record's name. Only the folder can tell whether it is one of its own."""
    if not address.startswith(("http://", "https://")):
        return None
    url = address.partition("?")[0].partition(' "')[0].rstrip("/.,;").removesuffix(".html")
    is_named = url.endswith(RECORD_SUFFIXES) or re.search(r"\d[-_][^\W\d]{2}[^/]*$", url[-200:])
    return url if is_named and number_of(url) is not None else None


def _in_field(
    document: Document, field: Field, definitions: dict[str, str], own_id: str
) -> Iterator[Mention]:
    #: The words that a link at the start of a paragraph continues: a label, or the line above.
    opening = spell(field.role, "en") if field.role in LINK_ROLES else ""
    for count, spans in enumerate(_paragraphs(document, field)):
        text, found = "", []
        for span in spans:
            line = blank(STRUCK, document.text(span)[:_LONGEST_LINE])
            named = pointers(line, document.path, definitions, own_id)
            # A capital starts a new statement, even where the line above has no full stop.
            is_new = line.lstrip("*_")[:1].isupper() and not (named and named[0].start < 3)
            text += (". " if is_new else " ") if text else ""
            found += [(len(text), span, pointer) for pointer in named]
            text += line
        reader = _Paragraph(text, field.role, opening, is_first=not count)
        for offset, (line_number, column, _), pointer in found:
            start, end = offset + pointer.start, offset + pointer.end
            kind = reader.kind_of(pointer, start, end)
            if kind and (pointer.path or pointer.number is not None):
                where = Span(line_number, column + pointer.start, column + pointer.end)
                words = pointer.text or text[start : end + 200]
                yield Mention(kind, pointer.path, pointer.number, where, field, words)
        if field.role not in LINK_ROLES and not reader.position and fold(text):
            opening = text if len(fold(text).split()) < 6 else ""


def _paragraphs(document: Document, field: Field) -> list[list[Span]]:
    """The lines of a value, by paragraph or list item."""
    paragraphs: list[list[Span]] = []
    for span in field.spans:
        is_item = re.match(r"[\s>]*(?:[-*+]|\d+[.)])\s", document.lines[span.line])
        runs_on = paragraphs and paragraphs[-1][-1].line == span.line - 1
        if is_item or not runs_on or field.form in ("front", "column"):
            paragraphs.append([])
        paragraphs[-1].append(span)
    return paragraphs


class _Paragraph:
    """Tells the kind of each link in a paragraph, from first to last."""

    def __init__(self, text: str, role: str, opening: str, *, is_first: bool) -> None:
        self._text, self._role, self._opening, self._is_first = text, role, opening, is_first
        #: Where the last link ended, and the kind that was stated for it.
        self.position = 0
        self._last: LinkKind | None = None

    def kind_of(self, pointer: Pointer, start: int, end: int) -> LinkKind | None:
        """None for a link that is not the record's own, or a number that is no record's."""
        gap, after = self._text[self.position : start][-400:], self._text[end : end + 300]
        is_listed = bool(self.position and re.fullmatch(_JOINER, gap))
        if not self.position and (self._role in LINK_ROLES or not fold(gap)):
            # The keyword may be inside the link, as in [Superseded by ADR-5](0005.md).
            inside = LINKS.at(pointer.text, 0)
            is_inside = inside and inside.meaning == LinkKind.SUPERSEDED_BY
            gap = f"{'superseded by' if is_inside else self._opening}: {gap}"
        kind = self._last if is_listed else self._stated(gap, after)
        if pointer.is_bare_number:
            is_alone = not re.match(r"\s*(?!and\b)[^\W\d]", after)
            is_year = 1990 <= (pointer.number or 0) <= 2100
            is_id = self._text[start] in "0#" or (is_alone and not is_year)
            keyword = _last_keyword(gap)
            if not (kind and is_id and (is_listed or (keyword and not fold(keyword[2])))):
                return None
        self.position, self._last = end, kind
        if not pointer.path and re.match(_OF_ANOTHER_PROJECT, after):
            return None
        remark = re.split(_SENTENCE_END, after)[0]
        is_limited = kind is LinkKind.SUPERSEDES and re.search(_LIMITED, blank(LINK, remark))
        return _IN_PART.get(kind, kind) if kind and (is_limited or PARTLY.meaning(remark)) else kind

    def _stated(self, gap: str, after: str) -> LinkKind | None:
        """The kind that the words before a link give it."""
        is_status = self._role == "status"
        if is_status and not self.position and _names_successor(gap, after):
            return LinkKind.SUPERSEDED_BY
        by_default = LinkKind.RELATES if self._role == LinkKind.RELATES else None
        if self.position and not re.search(r"[,;&]|\band\b", gap):
            by_default = None
        if not (keyword := _last_keyword(gap)):
            return by_default
        before, meaning, tail = keyword
        lead = re.split(_CLAUSE_END, before)[-1]
        is_unreal = re.search(_UNREAL, lead) or re.search(r"\(was\b", before)
        if is_unreal or self._is_about_another(before):
            return by_default
        if meaning == ADRStatus.SUPERSEDED:
            # After another status, "superseded ADR-1" says what this record did.
            is_later = (fold(before) or not self._is_first) and not re.search(_PASSIVE, lead)
            is_active = is_later and re.fullmatch(r"[\s*_]*(?:the )?", tail)
            if not is_status or not _is_filler(tail):
                return by_default
            meaning = LinkKind.SUPERSEDES if is_active else LinkKind.SUPERSEDED_BY
        elif re.search(rf"{_SENTENCE_END}|\((?!(?:see)?\W*$)", tail) or len(fold(tail).split()) > 8:
            return by_default
        kind = LinkKind(meaning)
        is_own = _is_filler(re.sub(r"(?i)^\W*this \w+", "", lead))
        if not (is_own or (is_status and kind is LinkKind.SUPERSEDED_BY)):
            return by_default
        is_whole = is_own and (kind is not LinkKind.SUPERSEDES or _is_filler(tail))
        return kind if is_whole and _PARTLY not in tail else _IN_PART.get(kind, kind)

    def _is_about_another(self, before: str) -> bool:
        """Whether a keyword follows another record, as in "ADR-2 (which superseded ADR-1)"."""
        if not self.position:
            return False
        is_bracketed = before.count("(") > before.count(")")
        is_new_sentence = re.search(_SENTENCE_END, before.partition("(")[0])
        if is_new_sentence and (
            self._role == "status" or self._last not in (None, LinkKind.RELATES)
        ):
            return False
        is_joined = self._last is not LinkKind.RELATES or re.search(r"\band\b", before)
        return is_bracketed or not (self._last and is_joined)


def _names_successor(gap: str, after: str) -> bool:
    """Whether the first link in a status is the successor, whatever remark stands between."""
    first = WORD.search(gap)
    status = STATUSES.at(gap, first.start()) if first else None
    ending = _BEFORE_SUCCESSOR.get(status.meaning) if status else None
    is_whole = not any(map(PARTLY.meaning, fold(gap).split()))
    return bool(
        (ending and is_whole and re.search(ending, gap)) or VERB_LAST.search(f"{gap}§{after}")
    )


def _last_keyword(gap: str) -> tuple[str, str, str] | None:
    """What stands before the last keyword, its meaning, and what follows it.

    Dates and remarks in brackets are left out, and a word such as "partly" becomes a mark.
    """
    for _, start, end in reversed(list(find_dates(gap))):
        gap = re.sub(r"\b(?:on|as of|since|in)[\s*]*$", "", gap[:start]) + gap[end:]
    limits = re.compile(r"(?i)\bin[ -]part\b|[^\W\d_]+")
    is_partial = any(map(PARTLY.meaning, limits.findall(re.split(_SENTENCE_END, gap)[-1])))
    gap = limits.sub(lambda word: "" if PARTLY.meaning(word[0]) else word[0], gap)
    gap = re.sub(r"\([^()]*\)|\[[xX]\]|[*_]+|(?<=[^\W\d])-+(?=\s)", " ", gap)
    gap, last = " ".join(gap.split()) + " ", None
    for word in WORD.finditer(gap):
        status = STATUSES.at(gap, word.start())
        phrase = LINKS.at(gap, word.start())
        # German "Ersetzt ADR-3" supersedes it, but in "Ersetzt, ADR-3" the word is the status.
        if status and status.meaning == ADRStatus.SUPERSEDED:
            phrase = phrase if phrase and not gap.startswith(",", status.end) else status
        if phrase and not (last and phrase.start < last.end):
            last = phrase
    return last and (gap[: last.start], last.meaning, gap[last.end :] + _PARTLY * is_partial)


def _is_filler(text: str) -> bool:
    return all(FILLERS.meaning(word) or STATUSES.meaning(word) for word in fold(text).split())
