"""Links to other records, and the words before them that say what kind they are."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final, NamedTuple
from urllib.parse import unquote

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document, Field, Span
from lifecycle.formats.read.vocabulary import FILLERS, LINK_ROLES, LINKS, PARTLY, STATUSES, fold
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
_SUCCESSOR_FIRST: Final = (
    r"被[^。]{0,200}?(取代|替代)"
    r"|(?:により|によって|に|で)\s*(置換|置き換え|代替)"
    r"|(?:의해|로)\s*(대체)"
)

VERB_LAST: Final = re.compile(_SUCCESSOR_FIRST)
_PART: Final = r"(?:parts?|portions?|sections?|aspects?|pieces?|clauses?|paragraphs?|half)"
_PART_OF: Final = (
    rf"(?i)(?<!all )\b(?:{_PART}(?: [\d., ]+)?|some|most) (?:of|in|from)(?: the)?[\s*_]*$"
)
_PART_AFTER: Final = (
    rf"(?i)[\s*_,(—–-]*(?:['’]s\b|§|sections? \d|(?:only|partially|partly|in part)\b"
    rf"|(?:for |in )?the [\w -]{{0,40}}\b{_PART}\b|[\w -]{{1,40}} only\))"
)
#: After an id, this makes its number none of ours.
_OF_ANOTHER_PROJECT: Final = (
    r"(?i)[\s*_,(]*(?:in|of|from) (?:the |our )?+(?!this |same |current )(?:[\w`./'’-]+ ){1,2}"
    r"(?:(?:mono)?repo(?:sitory)?|handbook)\b"
)
_RECORD_ROUTE: Final = r"(?i)(?<![a-z])(?:[ml]?adrs?|decisions?|records?|architecture)(?![a-z])"
_MAY_POINT: Final = re.compile(r"[\d\[<`]|[.:][\w/]")
_LONGEST_LINE: Final = 5000
_JOINERS: Final = frozenset({"", "and", "und", "et", "y", "e", "en", "och", "og", "i", "и", "adrs"})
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
    named_number = _named_number(own_id.rstrip("0123456789"))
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


@lru_cache(maxsize=64)
def _named_number(prefix: str) -> re.Pattern[str]:
    if not prefix:
        return _NAMED_NUMBER
    return re.compile(_NAMED_NUMBER.pattern.replace(_ID, f"(?:{re.escape(prefix)}|{_ID})"))


def resolve_address(address: str, path: str) -> str | None:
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
        return (resolve_address(address, path) if named.end(1) < named.end() else None), int(
            named[1]
        )
    if address.startswith("#") and is_log_name(path):
        return path + address, None
    target = resolve_address(address, path)
    # The way to another ADR folder may pass through a hidden one, as in `.archgate/adrs`.
    if target and not is_candidate(re.sub(r"^(\.\./)+((.*/)?\.(?=.*/))?", "", target) or "."):
        return None, None
    name = unquote(address).partition("#")[0]
    if name.startswith("/") and not name.startswith("//"):
        return _route(name, label)
    if (url := _record_url(name)) and (
        url.endswith(RECORD_SUFFIXES) or _NAMED_NUMBER.search(label)
    ):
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
    own_kind = LinkKind(field.role) if field.role in LINK_ROLES else None
    carried = ""
    for span in field.spans:
        text = blank(STRUCK, document.text(span)[:_LONGEST_LINE])
        kind, position, is_about_another = None, 0, False
        verb = VERB_LAST.search(text) if field.role == "status" else None
        for pointer in pointers(text, document.path, definitions, own_id):
            gap = text[position : pointer.start]
            if position == 0 and not fold(gap):
                gap = carried + gap
            # "Replaced" on a line of its own is the status, and what follows it the successor.
            is_later = bool(position) or (
                span != field.spans[0] and bool(fold(text[: pointer.start]))
            )
            stated = _kind_before(gap, pointer, field.role == "status", is_later)
            is_object = (
                field.role == "status" and not (stated or position) and _says_superseded_by(gap)
            )
            if (is_object or (verb and pointer.end < verb.end())) and not pointer.is_bare_number:
                stated = LinkKind.SUPERSEDED_BY
            if pointer.is_bare_number and not _counts(
                text, gap, pointer, stated or kind or own_kind
            ):
                continue
            if position and kind and not stated and _is_joiner(gap):
                stated = kind
            # In "ADR-3, superseded by ADR-4" it is not this record that is superseded.
            kind = None if is_about_another and stated else stated or own_kind
            if own_kind and position and not stated and not re.search(r"[,;&]|\band\b", gap):
                kind = None
            is_about_another = field.role != "status" and kind in (None, LinkKind.RELATES)
            position = pointer.end
            is_foreign = not pointer.path and re.match(_OF_ANOTHER_PROJECT, text[position:])
            if kind and (pointer.path or pointer.number is not None) and not is_foreign:
                where = Span(span.line, span.start + pointer.start, span.start + pointer.end)
                kind = _IN_PART.get(kind, kind) if _is_partial(kind, gap, text[position:]) else kind
                words = pointer.text or text[pointer.start : position + 200]
                yield Mention(kind, pointer.path, pointer.number, where, field, words)
        if fold(text[position:]) and (not position or _keyword(fold(text[position:]).split()[-6:])):
            carried = f"{text[position:]} "
        elif not document.prose[span.line].lstrip().startswith(("-", "*", "+")):
            carried = carried if text.rstrip().endswith((",", "and")) else ""


def _is_partial(kind: LinkKind, before: str, after: str) -> bool:
    """As in "the caching parts of ADR-3", "ADR-3 (in part)" and "ADR-3, section 2"."""
    if kind not in _IN_PART:
        return False
    if len(after) < 30 and PARTLY.meaning(after):
        return True
    # Of a successor these words only say where in it to look.
    return kind is LinkKind.SUPERSEDES and bool(
        re.search(_PART_OF, before[-200:]) or re.match(_PART_AFTER, after)
    )


def _says_superseded_by(gap: str) -> bool:
    """As in "Superseded by the approach taken in ADR-5"."""
    keyword = LINKS.at(gap.lstrip("*_ "), 0)
    is_one_clause = not re.search(r"[.;(]", gap) and not any(map(PARTLY.meaning, gap.split()[:9]))
    return bool(keyword and keyword.meaning == LinkKind.SUPERSEDED_BY and is_one_clause)


def _is_joiner(gap: str) -> bool:
    """Between the links of one list there may be titles, but no new sentence or remark."""
    if fold(gap) in _JOINERS:
        return "(" not in gap and "." not in gap
    return bool(re.fullmatch(r"\s*(?:\([^()]*\)|[:–—-][^.;()]*)\s*(?:,|,? and)\s*", gap[:400]))


def _counts(text: str, gap: str, pointer: Pointer, kind: LinkKind | None) -> bool:
    """Whether a number on its own is a record's: straight after its keyword, and no quantity."""
    words = fold(gap).split()
    follows_keyword = " ".join(words) in _JOINERS or _keyword(words[-6:]) is not None
    after = text[pointer.end : pointer.end + 12]
    is_padded = text[pointer.start] in "0#"
    stands_alone = not re.match(r"\s*[^\W\d]", after) or fold(after).partition(" ")[0] in _JOINERS
    is_year = 1990 <= (pointer.number or 0) <= 2100
    return bool(kind) and follows_keyword and (is_padded or (stands_alone and not is_year))


def _keyword(words: list[str]) -> tuple[LinkKind, list[str]] | None:
    """The link keyword that `words` end with, and the words before it."""
    for size in (4, 3, 2, 1):
        if len(words) >= size and (meaning := LINKS.meaning(" ".join(words[-size:]))):
            return LinkKind(meaning), words[:-size]
    return None


def _replaces(clause: str) -> bool:
    words = fold(clause).split()
    meanings = [LINKS.meaning(word) for word in words]
    return LinkKind.SUPERSEDES in meanings and "not" not in words


def _is_active(gap: str, words: list[str], is_later: bool) -> bool:
    """After another status, "superseded ADR-1" says what this record did, not what befell it."""
    is_english = "en" in STATUSES.languages(words[-1])
    has_object = re.search(rf"(?i)\b{re.escape(words[-1])}[*_]*(?: the)? [*_]*$", gap)
    is_passive = {"is", "was", "been", "now", "status", "later", "then"} & set(words[-3:-1])
    return bool(is_english and has_object and not is_passive and (len(words) > 1 or is_later))


def _kind_before(gap: str, pointer: Pointer, in_status: bool, is_later: bool) -> LinkKind | None:
    undated = gap[-200:]
    for _, start, end in reversed(list(find_dates(undated))):
        undated = undated[:start] + undated[end:]
    words = fold(undated).split()
    # The keyword may be inside the link, as in [Superseded by ADR-5](0005.md).
    if not words and (inside := LINKS.at(pointer.text, 0)) and inside.meaning == "superseded_by":
        return LinkKind.SUPERSEDED_BY
    # "Ersetzt ADR-3" supersedes it, but in "Ersetzt, ADR-3" the word is the status.
    if in_status and gap.rstrip().endswith(",") and STATUSES.meaning(gap) == ADRStatus.SUPERSEDED:
        return LinkKind.SUPERSEDED_BY
    if re.search(_PART_OF, undated) and _replaces(re.split(r"[.;]\s", undated)[-1]):
        return LinkKind.AMENDS
    in_part = False
    for _ in range(6):
        if keyword := _keyword(words):
            kind, before = keyword
            if {"not", "be", "would", "may", "if"} & set(before[-2:]):
                return None
            in_part = in_part or any(map(PARTLY.meaning, before[-2:]))
            in_part = in_part or before[-1:] in (["section"], ["sections"])
            return _IN_PART.get(kind, kind) if in_part else kind
        if words and STATUSES.meaning(words[-1]) == ADRStatus.SUPERSEDED and in_status:
            in_part = in_part or any(map(PARTLY.meaning, words[-3:]))
            if _is_active(gap[-200:], words, is_later):
                return LinkKind.AMENDS if in_part else LinkKind.SUPERSEDES
            return LinkKind.AMENDED_BY if in_part else LinkKind.SUPERSEDED_BY
        if not words or not (
            FILLERS.meaning(words[-1]) or PARTLY.meaning(words[-1]) or words[-1] == "by"
        ):
            return None
        in_part = bool(PARTLY.meaning(words.pop())) or in_part
    return None
