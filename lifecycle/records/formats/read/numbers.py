"""The number and id that a page gives itself, in its heading or metadata."""

import re
from typing import Final, NamedTuple

from lifecycle.project.record_names import own_id
from lifecycle.records.formats.read.document import Document, Field
from lifecycle.records.formats.read.titles import Title
from lifecycle.records.formats.read.vocabulary import fold

ID_LABELS: Final = frozenset({"id", "adr", "number", "no", "nr", "adr id", "adr number", "adr no"})
_ONE_NUMBER: Final = re.compile(r"\D*(?!(?:19|20)\d\d(?!\d))(\d{1,6})\D*")
#: As in "ADR - PROJ-979: Title", where the number is another system's.
_TICKET: Final = re.compile(r"ADR[\s:–—-]*\s[A-Z]{3,}-\d")
_ID: Final = re.compile(r"(?:[A-Za-z]+[-_ ]){0,3}[A-Za-z]*#?\d+")


class StatedNumber(NamedTuple):
    number: int
    #: With the team's own prefix, as in `ARCH-001`; else empty.
    own_id: str
    line: int


def find_numbers(
    document: Document, fields: list[Field], titles: list[Title]
) -> list[StatedNumber]:
    """Those of the metadata come first."""
    texts = [
        (text, field.label.line)
        for field in fields
        if not field.role and field.spans and field.label.line < document.header_end
        if _ID.fullmatch(text := document.text(field.spans[0])[:60])
        and is_number_label(document.text(field.label), titles[0])
    ]
    texts += [(title.prefix, title.span.line) for title in titles if title.span]
    return [
        StatedNumber(int(found[1]), own_id(text) if text.isupper() else "", line)
        for text, line in texts
        if (found := _ONE_NUMBER.fullmatch(text)) and not _TICKET.search(text)
    ]


def is_number_label(label: str, title: Title) -> bool:
    """A series may use its own name as the label: `PEP: 8` below the heading "PEP 8"."""
    words = fold(label)
    return words in (*ID_LABELS, "slug") or bool(words and words == fold(title.prefix))
