"""What a folder's records look like and are named, so that the next one can match."""

import datetime as dt
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, takewhile
from statistics import mode
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.document import markup_of
from lifecycle.formats.read.page import Page
from lifecycle.formats.read.record import why_no_record
from lifecycle.formats.read.vocabulary import fold
from lifecycle.project.files import decode
from lifecycle.project.record_names import (
    DATE_IN_NAME,
    RECORD_SUFFIXES,
    around_name,
    is_candidate,
    is_template,
    number_of,
    number_span,
    record_name,
)

_SLUG_BYTES: Final = 80
_LATIN: Final = str.maketrans({"ß": "ss", "æ": "ae", "ø": "o", "œ": "oe", "ł": "l", "ı": "i"})
_RESERVED_ON_WINDOWS: Final = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")
#: As in `ADR-2024-001`, or `2024-05` where it is a month. Neither is a record's number.
YEAR_AND_COUNT: Final = r"(?<!\d)((?:19|20)\d\d)([-_.])(\d{2,4})(?![^\W_])"

_SAMPLES: Final = 7
_MOST_READS: Final = 20
_MOST_NAMES: Final = 200


class Naming(NamedTuple):
    folder: str = ""
    #: What comes before the slug, with slots for `{number}`, `{date}` and the year's `{count}`.
    lead: str = "{number:04d}-"
    #: What joins the slug's words; empty where names have no slug.
    joiner: str = "-"
    #: `.md`, or `/index.md` where each record has a folder.
    ending: str = ".md"
    #: Which of the slug's words have a capital: "none", "first" or "all".
    capitals: str = "none"

    @property
    def numbered(self) -> bool:
        return "{number" in self.lead

    def path_for(
        self, title: str, number: int | None, date: dt.date, taken: Collection[str] = ()
    ) -> str:
        words = _words(title)
        raised = {"none": 0, "first": 1, "all": len(words)}[self.capitals]
        words[:raised] = [word.capitalize() for word in words[:raised]]
        checksum = f"{zlib.crc32(title.encode(errors='replace')):010d}"
        letters = checksum.translate(str.maketrans("0123456789", "abcdefghij"))
        count = _next_count(taken, date.year) if "{count" in self.lead else 0
        lead = self.folder + self.lead.format(number=number or 0, date=date, count=count)
        # A title must not make the name read as a number, a date, a template or an index.
        for slug in (words, ["about", *words], ["about", letters]):
            path = lead + (self.joiner.join(slug) if self.joiner else "") + self.ending
            is_safe = slug and not _RESERVED_ON_WINDOWS.fullmatch(record_name(path))
            # A counter after a date may need the page's heading to confirm it.
            own = number if self.numbered else None
            expected = (own, None) if "{date" in self.lead.rpartition("/")[2] else (own,)
            if is_safe and is_candidate(path) and number_of(path) in expected:
                break
        return path


def _next_count(paths: Collection[str], year: int) -> int:
    """It starts again each year, unless the folder shows that it runs on."""
    names = filterfalse(DATE_IN_NAME.search, map(record_name, filter(is_candidate, paths)))
    found = filter(None, (re.search(YEAR_AND_COUNT, name) for name in names))
    used = sorted({(int(each[1]), int(each[3])) for each in found})
    counts = [count for _, count in used]
    runs_on = len({each for each, _ in used}) > 1 and counts == sorted(set(counts))
    return 1 + max((count for each, count in used if runs_on or each == year), default=0)


def usual_naming(paths: Sequence[str], numbers: Mapping[str, int | None]) -> Naming:
    """The commonest way of naming among `paths`, which are newest first.

    `numbers` has those that pages state, for names that alone leave doubt.
    """
    namings = [_naming(path, numbers.get(path)) for path in paths]
    at_top = [each for each in namings if not each.folder]
    folders = {each.folder for each in namings}
    peers = at_top or namings
    parts = ("lead", "joiner", "ending", "capitals")
    commonest = {part: mode(getattr(each, part) for each in peers) for part in parts}
    if all(re.fullmatch(r"20\d\d/", folder) for folder in folders):
        return Naming(**commonest | {"lead": "{date:%Y}/" + commonest["lead"]})
    return Naming(folders.pop() if len(folders) == 1 else "", **commonest)


def _naming(path: str, number: int | None) -> Naming:
    name, (folder, ending) = record_name(path), around_name(path)
    span, dated = number_span(name), DATE_IN_NAME.search(name)
    if not span and number is not None:
        counter = re.compile(rf"(?<![^\W_])0*{number}(?![^\W_])")
        found = counter.search(name, dated.end() if dated else 0)
        span = found.span() if found else None
    slots = {}
    if span:
        digits = name[span[0] : span[1]]
        slots[span] = f"{{number:0{len(digits)}d}}"
    start = span[1] if span and dated and span[1] <= dated.start() else 0
    if dated and not name[start : dated.start()].strip("adrADR-_ "):
        slots[dated.span()] = f"{{date:%Y{dated[2]}%m{dated[2]}%d}}"
    yearly = None if span or dated else re.search(YEAR_AND_COUNT, name)
    if yearly and re.fullmatch(r"(?:[A-Z]+[-_ ]|(?i:adr)[-_ ]?)*", name[: yearly.start()]):
        is_month = len(yearly[3]) == 2 and int(yearly[3]) <= 12 and not yearly.start()
        second = "{date:%m}" if is_month else f"{{count:0{len(yearly[3])}d}}"
        slots[yearly.span()] = f"{{date:%Y}}{yearly[2]}{second}"
    lead, position = "", 0
    for (start, end), slot in sorted(slots.items()):
        lead += name[position:start].replace("{", "{{").replace("}", "}}") + slot
        position = end
    if not slots and (prefix := re.match(r"adr[-_]", name, re.IGNORECASE)):
        lead, position = prefix[0], prefix.end()
    slug = name[position:].lstrip("-_. ")
    lead += name[position : len(name) - len(slug)]
    joiner = max("-_ ", key=slug.count) if slug else ""
    return Naming(folder, lead, joiner, ending, _capitals(slug))


def _capitals(slug: str) -> str:
    """Short words and acronyms say nothing of the habit."""
    first, *rest = re.split(r"[-_ ]", slug)
    if not first[:1].isupper() or (first.isupper() and not any(map(str.istitle, rest))):
        return "none"
    long = [word for word in rest if len(word) > 3 and not word.isupper()]
    return "all" if all(word[0].isupper() for word in long) else "first"


def _words(title: str) -> list[str]:
    """Latin letters lose their accents; other scripts stay as they are."""
    text = unicodedata.normalize("NFKD", title[:2000]).lower().translate(_LATIN)
    text = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+|['’]", "", text))
    words = "".join(
        char if unicodedata.category(char)[0] in "LMN" else " " for char in text
    ).split()
    # A count at the end tells this name from one that is taken, so it survives the cut.
    count = words[-1:] if words and words[-1].isdigit() and len(words[-1]) < 8 else []
    whole = " ".join(words[: len(words) - len(count)])
    cut = whole.encode()[:_SLUG_BYTES].decode(errors="ignore")
    kept = cut.split()
    return (kept[:-1] if cut != whole and len(kept) > 1 else kept) + count


class HouseStyle(NamedTuple):
    naming: Naming = Naming()
    newline: str = "\n"
    template: Page | None = None
    #: Recent records, the most typical first.
    samples: Sequence[Page] = ()

    @property
    def numbered(self) -> bool:
        """In the names of the files, or else in most of their headings."""
        stating = [page for page in self.samples if page.number is not None]
        return self.naming.numbered or 2 * len(stating) > len(self.samples)


def detect_style(paths: Sequence[str], read: Callable[[str], bytes]) -> HouseStyle:
    """`paths` is every text file in the folder. With no record or template the style is MADR 4."""
    candidates = sorted(filter(is_candidate, paths), key=_recency, reverse=True)
    pages = read_pages(candidates[:_MOST_READS], read)
    samples: list[tuple[Page, str]] = []
    others = set()
    for page, newline in pages:
        if page.document.trailers or not why_no_record(page):
            samples.append((page, newline))
        else:
            others.add(page.document.path)
        if len(samples) == _SAMPLES:
            break
    names = [path for path in candidates if path not in others]
    if not samples:
        names = [path for path in names if _recency(path)[0]]
    names = _usual_names(names)
    samples = [each for each in samples if each[0].document.path in names] or samples
    top = [path for path in names if "/" not in path]
    numbers = {page.document.path: page.number for page, _ in samples}
    stated = [path for path in numbers if numbers[path] is not None and number_of(path) is None]
    models = stated if 2 * len(stated) > len(samples) else top or names
    naming = usual_naming(models[:_MOST_NAMES], numbers) if names else None
    templates = [
        path for path in paths if path.lower().endswith(RECORD_SUFFIXES) and is_template(path)
    ]
    if naming:
        markup = type(markup_of(naming.ending))
        templates = [path for path in templates if type(markup_of(path)) is markup]
        samples = [each for each in samples if type(each[0].document.markup) is markup]
    typical = _typical_first([page for page, _ in samples])
    usable = read_pages(sorted(templates, key=len)[:3], read)
    template = [each for each in usable if _is_followed(each[0], typical)][:1]
    if naming is None:
        naming = Naming(ending=template[0][0].document.markup.suffix) if template else Naming()
    newline = mode([newline for _, newline in samples or template] or ["\n"])
    return HouseStyle(naming, newline, template[0][0] if template else None, typical)


def _usual_names(names: list[str]) -> list[str]:
    """Without the few that lack the number or date which the rest have."""
    patterned = list(takewhile(lambda path: _recency(path)[0], names))
    return patterned if 2 * len(patterned) >= len(names) else names


def _recency(path: str) -> tuple[bool, int, str, str]:
    number, dated = number_of(path), DATE_IN_NAME.search(path)
    return number is not None or bool(dated), number or 0, dated[0] if dated else "", path


def read_pages(paths: Iterable[str], read: Callable[[str], bytes]) -> Iterator[tuple[Page, str]]:
    for path in paths:
        try:
            decoded = decode(read(path), path)
            yield Page(decoded.text.split("\n"), path), decoded.newline
        except (AdrlError, OSError):
            continue


def _has_parts(page: Page) -> bool:
    return bool(page.statements or any(section.role for section in page.document.sections))


def _traits(page: Page) -> set[tuple[str, str]]:
    """How a page states its title and labelled values, and what it calls its sections."""
    sections = {
        (each.role, fold(each.heading.text)) for each in page.document.sections if each.role
    }
    fields = {(field.role, field.form) for field in page.fields if field.role}
    return sections | fields | {("title", "heading" * bool(page.document.title))}


def _is_followed(template: Page, samples: list[Page]) -> bool:
    """Whether a template has the layout that the records share, and is no guide to one."""
    counts = Counter(trait for page in samples for trait in _traits(page))
    usual = {trait for trait, count in counts.items() if count > max(1, len(samples) * 2 // 3)}
    main = ("title", "status", "date", "context", "decision")
    titles = [each for each in template.document.sections if each.heading.level == 1]
    is_guide = template.document.title and any(each.role in ("", "title") for each in titles)
    is_alike = all(role not in main for role, _ in usual - _traits(template))
    return _has_parts(template) and is_alike and not is_guide


def _typical_first(pages: list[Page]) -> list[Page]:
    """By how many of its labels and headings each page shares with the others."""
    counts = Counter(trait for page in pages for trait in _traits(page))
    scores = {
        page: sum(2 * counts[trait] - len(pages) for trait in _traits(page)) for page in pages
    }
    return sorted(filter(_has_parts, pages), key=lambda page: -scores[page])
