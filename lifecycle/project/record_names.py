"""What a path alone says about a file, and the words that records use. Hooks import this."""

import re
import unicodedata
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Final

MARKDOWN_SUFFIXES: Final = (".md", ".markdown", ".mdx", ".mdown", ".mkd")
RST_SUFFIXES: Final = (".rst", ".rest")
ASCIIDOC_SUFFIXES: Final = (".adoc", ".asciidoc", ".asc")
RECORD_SUFFIXES: Final = MARKDOWN_SUFFIXES + RST_SUFFIXES + ASCIIDOC_SUFFIXES

_FOLDER_PAGES: Final = frozenset({"readme", "index", "_index"})
_RECORD_PAGES: Final = _FOLDER_PAGES | {"adr", "decision", "record"}
_COMPANIONS: Final = _FOLDER_PAGES | frozenset(
    {"toc", "summary", "contents", "changelog", "contributing", "license", "licence", "home"}
    | {"nav", "_sidebar", "_navbar", "_footer", "agents", "claude", "adr-index", "adr-log"}
)
_TEMPLATE_WORDS: Final = "templates?|skeleton|vorlage|plantilla|mod[eè]le|modelo|szablon|sjabloon"
_TEMPLATE_FILLER: Final = (
    r"m?adrs?0*|0+|9{3,}|x+|n{3,}|y{4}|mm|dd|[a-z]{2}|architectur(?:e|al)|decisions?|records?"
    r"|short|long|full|bare|minimal|simple|blank|new|nygard|v\d"
)
_TEMPLATE_HINT: Final = re.compile(rf"{_TEMPLATE_WORDS}|xxx|nnn|yyyy")
_TEMPLATE: Final = (
    rf"(?:^|/)[_.]?(?:{_TEMPLATE_WORDS})/"
    rf"|(?:^|/)_*(?:(?:[a-z]+[-_ ]){{0,2}}0+[-_ .]+)?(?:(?:{_TEMPLATE_FILLER})[-_ .]+){{0,6}}"
    rf"(?:{_TEMPLATE_WORDS})(?:[-_ .]+(?:{_TEMPLATE_FILLER})){{0,4}}_*(?:/index|/readme)?\.\w+$"
    r"|(?:^|/)(?:adr[-_ ]?)?(?:x{3,}|n{3,}|yyyy(?:-?mm-?dd)?)[-_ .][^/]*$"
)
_LOG_NAME: Final = (
    r"(?i)(?:(?:architectur(?:e|al)|design|technical|tech|key)[-_ ])?"
    r"(?:decisions|decisions?[-_ ]?log|decision[-_ ]records|adrs?)\.md"
)
_LONGEST_ANCHOR: Final = 80

DATE_IN_NAME: Final = re.compile(
    r"(?<!\d)((?:19|20)\d\d)([-_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?:\d{4}|\d{6})?(?!\d)"
)
_NOT_A_COUNTER: Final = re.compile(
    rf"{DATE_IN_NAME.pattern}|(?:19|20)\d\d[-_.]\d{{2,4}}(?![^\W_])"
    r"|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d(?!\d)|[12]\d-[01]\d-[0-3]\d(?!\d)"
)
_FIRST_DIGITS: Final = re.compile(r"([^0-9]{0,40})([0-9]{1,9})(?![0-9])(.?)(.?)")
# Padded, or set off by underscores; but not a time of day such as 0930.
_AFTER_DATE: Final = re.compile(r"[-_ .]+(0\d\d|00\d{2,3}|(?<=_)\d{3})(?=[-_ .]|$)")
_RECORD_WORD: Final = r"(?:^|[\W_])(?:[ml]?adrs?|adl|ad|dr|dec|decision|record|rfc|rfd)"
_RECORD_PREFIX: Final = rf"(?i){_RECORD_WORD}[-_ .#]*$"
_RECORD_SERIES: Final = rf"(?i){_RECORD_WORD}[-_ ]"
_SHORT_PREFIX: Final = re.compile(r"[^\W\d_]+(?:[-_ ][^\W\d_]+)?[-_ ]?")
_OWN_PREFIX: Final = re.compile(r"[A-Za-z]+(?:[-_][A-Za-z]+){0,3}[-_]?")
_PLAIN_PREFIX: Final = r"(?i)(?:[ml]?adrs?|architectur(?:e|al)|decisions?|records?|[-_])*"
_PROJECT_KEY: Final = re.compile(r"(?!HTTP|SHA|AES|ISO|PEP|UTF)[A-Z]{2,8}[-_]")
_ID: Final = re.compile(r"(\D*?)[-_ #]*(\d{1,12})")


@cache
def phrases() -> dict[str, dict[str, list[str]]]:
    """For each language in `languages.txt`, the phrases that have each meaning."""
    text = Path(__file__).with_name("languages.txt").read_text("utf-8")
    tables: dict[str, dict[str, list[str]]] = {}
    for language, table in re.findall(r"(?m)^\[(\w+)\]([^\[]*)", text):
        for line in table.strip().splitlines():
            meaning, _, listed = line.partition(": ")
            tables.setdefault(language, {}).setdefault(meaning, []).extend(listed.split(", "))
    return tables


def is_candidate(path: str) -> bool:
    """Whether a path within the ADR folder may be a record. Its content has the last word."""
    lowered = path.lower()
    if not lowered.endswith(RECORD_SUFFIXES) or lowered[0] == "." or "/." in lowered:
        return False
    if "/" not in lowered and lowered.partition(".")[0] in _COMPANIONS:
        return False
    return not is_template(lowered)


def is_template(path: str) -> bool:
    lowered = path.lower()
    return bool(_TEMPLATE_HINT.search(lowered) and re.search(_TEMPLATE, lowered))


def is_log_name(path: str) -> bool:
    """Whether it is named as a one-file log is: DECISIONS.md, `decision-log.md`, ADR.md."""
    return bool(re.fullmatch(_LOG_NAME, path.rpartition("/")[2])) and number_of(path) is None


def anchor_of(title: str) -> str:
    """What follows the `#` in the path of a log's entry."""
    return "-".join(re.findall(r"[^\W_]+", title.casefold()))[:_LONGEST_ANCHOR] or "entry"


def is_folder_page(path: str) -> bool:
    """A README or index: a record only where the folder that holds it is one."""
    return _stem(path.rpartition("/")[2]).lower() in _FOLDER_PAGES


def record_name(path: str) -> str:
    """The part of a path that names the record: the file's stem, or its own folder."""
    folder, _, name = path.rpartition("/")
    stem = _stem(name)
    return folder.rpartition("/")[2] if folder and stem.lower() in _RECORD_PAGES else stem


def number_of(path: str) -> int | None:
    name = record_name(path)
    span = number_span(name)
    if span is None:
        return None
    is_year_folder = len(name) == 4 and name[:2] == "20" and name != _stem(path.rpartition("/")[2])
    return None if is_year_folder else int(name[span[0] : span[1]])


def around_name(path: str) -> tuple[str, str]:
    """What stands before and after its `record_name`: the folder, and `.md` or `/index.md`."""
    name = record_name(path)
    at = path.rfind(name, 0, path.rfind("."))
    return path[:at], path[at + len(name) :]


def slug_of(name: str) -> str:
    """What follows the number or the date in a `record_name`."""
    span = number_span(name)
    return name[span[1] :] if span else DATE_IN_NAME.sub("", name, count=1)


def naming_of(path: str) -> str:
    """How a page's name places it in a series: "number", "date", or empty."""
    if number_of(path) is not None:
        return "number"
    return "date" if DATE_IN_NAME.search(record_name(path)) else ""


def own_id(name: str) -> str:
    """The team's id that a name or heading opens with, such as `ARCH-001`. `ADR-001` is none."""
    span = number_span(name)
    prefix = DATE_IN_NAME.sub("", name[: span[0]]).lstrip("-_ .[*") if span else ""
    if not span or not _OWN_PREFIX.fullmatch(prefix) or re.fullmatch(_PLAIN_PREFIX, prefix):
        return ""
    return (prefix.upper() if prefix.islower() else prefix) + name[span[0] : span[1]]


def number_span(name: str) -> tuple[int, int] | None:
    """Where the digits of the number are in a `record_name`."""
    found = _FIRST_DIGITS.match(name)
    if dated := _NOT_A_COUNTER.match(name, found.start(2) if found else 0):
        found = _FIRST_DIGITS.match(name, dated.end())
        if found and re.search(_RECORD_PREFIX, found[1]):
            return found.span(2)
        counter = _AFTER_DATE.match(name, dated.end()) if dated[1] else None
        return counter.span(1) if counter else None
    return found.span(2) if found and _is_counter(*found.groups()) else None


def _is_counter(prefix: str, digits: str, following: str, after_that: str) -> bool:
    padded = digits[0] == "0" and len(digits) > 1
    if (
        following.isalpha()
        and following.isascii()
        and not (padded or re.search(_RECORD_PREFIX, prefix))
    ):
        return False  # 2fa, 3d
    if not prefix.strip("_#["):
        return padded or not (following == "." and after_that.isdigit())
    if re.search(_RECORD_PREFIX, prefix):
        return True
    if len(digits) < 3:
        return padded and bool(re.search(_RECORD_SERIES, prefix) or _PROJECT_KEY.fullmatch(prefix))
    if padded:
        return bool(re.search(_RECORD_SERIES, prefix) or _SHORT_PREFIX.fullmatch(prefix))
    is_series = re.search(_RECORD_SERIES, prefix) and (prefix.isupper() or "ADR" in prefix)
    return bool(is_series or _PROJECT_KEY.fullmatch(prefix))


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(RECORD_SUFFIXES) else name


def prefix_of(record_id: str) -> str:
    """`arch` for `ARCH-001`, however it is spelt. Empty for `ADR-0001` and for a bare number."""
    found = _ID.match(record_id) if record_id else None
    prefix = re.sub(r"[\W_]", "", found[1]).casefold() if found else ""
    return "" if prefix == "adr" else prefix


def names_of(path: str) -> tuple[str, str]:
    """The file name and the short name, folded. A record with its own folder goes by the folder."""
    parts = unicodedata.normalize("NFC", path).casefold().split("/")
    if ".md#" in parts[-1]:
        return parts[-1], parts[-1].partition("#")[2]
    stem = parts[-1].rpartition(".")[0] or parts[-1]
    return parts[-1], parts[-2] if stem in ("index", "readme") and len(parts) > 1 else stem


class Shape(IntEnum):
    """How much of a record a page has."""

    BARE = 0
    #: A status, or one of the usual sections.
    PARTIAL = 1
    FULL = 2
    #: adrl has written to it, or the config includes it.
    CERTAIN = 3
