"""Which parts of a template or a model record belong in every record."""

import re
from collections.abc import Sequence
from typing import Final

from lifecycle.records.formats.read.dates import find_dates
from lifecycle.records.formats.read.document import Document, Field, Section
from lifecycle.records.formats.read.labels import is_placeholder
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.vocabulary import CONTENT_ROLES, LINK_ROLES
from lifecycle.records.formats.write.draft import Lines

# A date, a ticket, a version, an address or a handle: true of the record that has it, not the next.
_FACT: Final = r"(?:19|20)\d\d|[A-Za-z]-\d|#\d|\d[./]\d|\d{3}(?!%|px)|://|@"
_CHECK_ITEM: Final = r"\s*[-*+] \[[ xX]\] "
_GUIDANCE: Final = r"(?i)\W*(?:note|tip|hint|usage|instructions?|how to|important|example|todo)\b"
_PROMPT: Final = r"(?i)^[\[{<(].*\w|\s\|\s|\.\.\.|…|\b(?:x{3,}|n{3,}|yyyy|e\.g|example|your)\b"
_VARIABLE: Final = r"\{\{?\s*(?:page|\$?front[mM]atter)\.[\w.]+\s*\}\}?"
_IMAGE: Final = r"\s*(?:\[?!\[[^\]]*\]\([^()]*\)(?:\]\([^()]*\))?|image:\S+\[[^\]]*\])"


def is_fact(text: str) -> bool:
    return bool(re.search(_FACT, text))


def without_sample_links(text: str) -> str:
    """A template's link to `XXXX-title.md` would be a broken link in a record."""
    return re.sub(r"\[([^\[\]]*)\]\((?!https?:)[^()]*\)", r"\1", text)


def status_badge(line: str) -> str:
    """Without the badges beside it, which give another record's date or author."""
    return re.sub(_IMAGE, lambda image: image[0] * ("status" in image[0].lower()), line).strip()


class Boilerplate:
    def __init__(self, document: Document, samples: Sequence[Page], is_template: bool) -> None:
        self._document = document
        self._samples = samples
        self._is_template = is_template

    def is_shared(self, line: str) -> bool:
        """Whether most of the folder's records have this very line."""
        count = sum(line in page.document.lines[:80] for page in self._samples)
        return count > max(1, len(self._samples) * 2 // 3)

    def is_variable(self, text: str) -> bool:
        """As in `{status}`, which shows a value that is set elsewhere in the file."""
        attribute = f":{text[1:-1]}:" if text[:1] + text[-1:] == "{}" else None
        is_set = attribute and any(line.startswith(attribute) for line in self._document.lines)
        return bool(is_set or re.fullmatch(_VARIABLE, text))

    def is_required(self, index: int) -> bool:
        """Whether a line is the template's, with nothing to say that it may be left out."""
        document = self._document
        if not self._is_template:
            return False
        if re.match(_GUIDANCE, document.lines[index]):
            return False
        near = document.lines[: document.body_start] if index < document.body_start else []
        notes = [line for line in near if line.startswith("#")]
        return "optional" not in " ".join([*notes, document.lines[index]]).lower()

    def is_filler(self, field: Field) -> bool:
        """Whether a template's value is an example or a prompt, and not a default to keep."""
        text = self._document.text(field.spans[0])
        if self.is_shared(self._document.lines[field.label.line]) or self.is_variable(text):
            return bool(next(find_dates(text), None))
        return is_fact(text) or bool(re.search(_PROMPT, text))

    def numbered(self, label: str) -> tuple[str, int] | None:
        """How a record fills in the template's field for its number, and that number."""
        for page in self._samples if self._is_template else ():
            for field in page.fields:
                if page.number and field.spans and page.document.text(field.label) == label:
                    text = page.document.text(field.spans[0])
                    if re.fullmatch(rf"\D*0*{page.number}", text):
                        return text, page.number
        return None

    def none(self, field: Field) -> str:
        """What most records put in a field of this kind when it is empty, such as `-`."""
        values = [
            page.document.text(each.spans[0])
            for page in self._samples
            if (each := page.field(field.role)) and each.form == field.form
        ]
        is_usual = len(values) > len(self._samples) * 2 // 3
        return next(filter(is_placeholder, values), "") if is_usual else ""

    def is_frame(self, index: int) -> bool:
        """Whether a line of the header that is not a field belongs in every record."""
        document, title = self._document, self._document.title
        line = document.lines[index]
        if re.match(_CHECK_ITEM, line):
            return self.is_required(index)
        # AsciiDoc names the author, and then the revision, straight below the title.
        is_byline = (
            document.markup.suffix == ".adoc"
            and title
            and index in (title.end, title.end + 1)
            and all(each[:1].isalnum() for each in document.lines[title.end : index + 1])
        )
        is_credit = re.match(r"(?i)\W*(?:\w+ )?by\b", line)
        return self.is_shared(line) and not (is_byline or is_credit or is_fact(line))

    def form(self, section: Section) -> Lines:
        """The checklist and the labelled blanks that a template's section asks to have filled."""
        heading, prose = section.heading, self._document.prose
        above = " ".join(self._document.lines[max(0, heading.start - 2) : heading.end])
        is_part = section.role in (*CONTENT_ROLES, *LINK_ROLES, "links", "status")
        if not self._is_template or is_part or "optional" in above.lower():
            return []
        blank = _CHECK_ITEM if section.within else rf"{_CHECK_ITEM}|[-*+] \*\*[^*]+(?::\*\*|\*\*:)"
        own = range(heading.end, section.own_end)
        found = filter(None, (re.match(blank, prose[at].rstrip()) for at in own))
        # After a label comes only the template's example or prompt.
        return [each[0] if "**" in each[0] else without_sample_links(each.string) for each in found]
