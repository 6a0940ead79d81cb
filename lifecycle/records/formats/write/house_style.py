"""What a folder's records look like, so that the next one can look the same."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.project.record_names import (
    DATE_IN_NAME,
    RECORD_SUFFIXES,
    is_candidate,
    is_template,
    number_of,
)
from lifecycle.records.formats.read.document import markup_of
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.shape import why_no_record
from lifecycle.records.formats.write.file_names import Naming, naming_of
from lifecycle.text.encoding import decode

_SAMPLES: Final = 7
_MOST_READS: Final = 20
_MOST_NAMES: Final = 200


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

    def path_for(
        self, title: str, number: int | None, date: dt.date, taken: Collection[str] = ()
    ) -> str:
        return self.naming.path_for(title, number, date, taken)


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
    naming = naming_of(models[:_MOST_NAMES], numbers) if names else None
    templates = [
        path for path in paths if path.lower().endswith(RECORD_SUFFIXES) and is_template(path)
    ]
    if naming:
        markup = type(markup_of(naming.ending))
        templates = [path for path in templates if type(markup_of(path)) is markup]
        samples = [each for each in samples if type(each[0].document.markup) is markup]
    usable = (
        each for each in read_pages(sorted(templates, key=len)[:3], read) if _has_parts(each[0])
    )
    template = list(islice(usable, 1))
    if naming is None:
        naming = Naming(ending=template[0][0].document.markup.suffix) if template else Naming()
    newlines = Counter(newline for _, newline in samples or template).most_common(1)
    return HouseStyle(
        naming,
        newlines[0][0] if newlines else "\n",
        template[0][0] if template else None,
        _typical_first([page for page, _ in samples]),
    )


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


def _typical_first(pages: list[Page]) -> list[Page]:
    """By how many of its labels and headings each page shares with the others."""
    traits = [
        {(field.role, field.form) for field in page.fields if field.role}
        | {(each.role, each.heading.text) for each in page.document.sections if each.role}
        for page in pages
    ]
    counts = Counter(trait for own in traits for trait in own)
    scores = [sum(2 * counts[trait] - len(pages) for trait in own) for own in traits]
    order = sorted(range(len(pages)), key=lambda at: (not pages[at].document.title, -scores[at]))
    return [pages[at] for at in order if _has_parts(pages[at])]
