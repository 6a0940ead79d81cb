"""An empty record, laid out like the folder's template or its typical record."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document, Field, Section, Span, markup_of
from lifecycle.formats.read.labels import fields_between, is_placeholder
from lifecycle.formats.read.page import NAME_LISTS, Page
from lifecycle.formats.read.titles import is_number_label
from lifecycle.formats.read.vocabulary import (
    CONTENT_ROLES,
    DATE_ROLES,
    LINK_ROLES,
    fold,
    label_role,
    spell,
)
from lifecycle.formats.write.draft import Lines, in_case_of, replace, set_front
from lifecycle.formats.write.header import with_heading_text
from lifecycle.formats.write.house_style import YEAR_AND_COUNT, HouseStyle
from lifecycle.formats.write.links import ANCHOR, NUMBER_LABELS, with_number
from lifecycle.formats.write.status import fresh_choices

# A date, a ticket, a version, an address or a handle: true of the record that has it, not the next.
_FACT: Final = r"(?:19|20)\d\d|[A-Za-z]-\d|#\d|\d[./]\d|\d{3}(?!%|px)|://|@"
_CHECK_ITEM: Final = r"\s*[-*+] \[[ xX]\] "
_GUIDANCE: Final = r"(?i)\W*(?:note|tip|hint|usage|instructions?|how to|important|example|todo)\b"
_PROMPT: Final = r"(?i)^[\[{<(].*\w|\s\|\s|\.\.\.|…|\b(?:x{3,}|n{3,}|yyyy|e\.g|example|your)\b"
_VARIABLE: Final = r"\{\{?\s*(?:page|\$?front[mM]atter)\.[\w.]+\s*\}\}?"
_IMAGE: Final = r"\s*(?:\[?!\[[^\]]*\]\([^()]*\)(?:\]\([^()]*\))?|image:\S+\[[^\]]*\])"

_NUMBER_SLOT: Final = re.compile(
    r"[\[{<]+[\w -]*(?:number|num|id|n{3,}|x{3,})[\w -]*[\]}>]+"
    r"|NUMBER|\b(?:x{3,}|n{3,})\b|\d+|(?<=-)[NX]\b",
    re.IGNORECASE,
)
#: This many records with a plain title outweigh the template.
_HABIT: Final = 3

_UNTITLED: Final = "Untitled"
_PEOPLE: Final = re.compile(r"auth|auto?r|auteur|owner|review|approv|consult|inform|\bby\b", re.I)
_PLACEHOLDER: Final = re.compile(r"[\[{<]|\d|\.\.\.|…")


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


def title_prefix(record: ADREntity, style: HouseStyle, model: Page) -> str:
    shapes = [
        page.titles[0].prefix
        for page in style.samples
        if page.titles[0].span and "**" not in page.titles[0].prefix
    ]
    prefix = ""
    if shapes:
        alike = Counter(re.sub(r"\d+", "0", shape) for shape in shapes).most_common(1)[0][0]
        prefix = next(shape for shape in shapes if re.sub(r"\d+", "0", shape) == alike)
    if not shapes or (not prefix and model is style.template and len(shapes) < _HABIT):
        prefix = _in_template(model.document.title.text if model.document.title else "")
    return with_own_number(prefix, record)


def with_own_number(text: str, record: ADREntity) -> str:
    """`text` with the record's number in its last slot; nothing where the record has none."""
    slots = list(_NUMBER_SLOT.finditer(text))
    if not slots:
        return text
    if record.number is None:
        own = re.search(YEAR_AND_COUNT, record.path or "")
        named, times = re.subn(rf"{YEAR_AND_COUNT}(?![-.]\d)", own[0] if own else "", text, count=1)
        return named if own and times else ""
    slot = slots[-1]
    width = len(slot[0]) if slot[0][0] == "0" or re.fullmatch("(?i)[nx]+", slot[0]) else 0
    return f"{text[: slot.start()]}{record.number:0{width}d}{text[slot.end() :]}"


def _in_template(heading: str) -> str:
    slot = _NUMBER_SLOT.search(heading, 0, 40)
    if not slot or "title" in heading[: slot.end()].lower():
        return ""
    return heading[: len(heading) - len(heading[slot.end() :].lstrip("]).: \t–—-"))]


def skeleton(record: ADREntity, style: HouseStyle) -> Lines:
    path = record.path or ""
    for model in [*([style.template] if style.template else []), *style.samples[:2]]:
        lines = _Skeleton(model, style, record).lines()
        page = Page(lines, path)
        is_blank = not any(page.values[role] for role in CONTENT_ROLES) and not page.mentions
        is_blank = is_blank and (page.status is not ADRStatus.UNKNOWN or not page.statements)
        if is_blank and page.titles[0].text == _UNTITLED and not page.document.outline.closer:
            return lines
    return _standard(record)


def _standard(record: ADREntity) -> Lines:
    """MADR 4 in Markdown. The other markups have no front matter, and get Nygard's layout."""
    markup = markup_of(record.path or "")
    if markup.suffix.startswith(".md"):
        dated = [f"date: {record.date}"] if record.date else []
        head = ["---", "status: proposed", *dated, "---", "", f"# {_UNTITLED}", ""]
        return [*head, "## Context and Problem Statement", "", "## Decision Outcome", ""]
    title = markup.heading(_UNTITLED, 1)
    blocks = [title, [f"Date: {record.date}"] if record.date else []]
    blocks += [markup.heading("Status", 2, [title]), ["Proposed"]]
    blocks += [markup.heading(name, 2, [title]) for name in ("Context", "Decision", "Consequences")]
    return [line for block in blocks if block for line in (*block, "")]


class _Skeleton:
    def __init__(self, model: Page, style: HouseStyle, record: ADREntity) -> None:
        self._model = model
        self._document = model.document
        self._samples = style.samples
        self._is_template = model is style.template
        self._usual = Boilerplate(model.document, style.samples, self._is_template)
        self._record = record
        self._prefix = title_prefix(record, style, model)
        self._old_number = model.number or 0

    def lines(self) -> Lines:
        document, title = self._document, self._document.title
        lines = self._front()
        if title and title.start < document.header_end:
            lines += [*self._header(document.body_start, title.start), *self._title()]
            lines += self._header(title.end, document.header_end)
        else:
            if not any(field.role == "title" for field in self._model.fields):
                lines += ["", *document.markup.heading(_UNTITLED, 1), ""]
            lines += self._header(document.body_start, document.header_end)
        for section in document.sections:
            lines += self._section(section)
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines).strip("\n"))
        return [*text.split("\n"), ""]

    def _title(self) -> Lines:
        heading = self._document.title
        assert heading is not None
        whole = Span(heading.line, heading.column, heading.column + len(heading.text))
        lines = with_heading_text(self._document, whole, self._prefix + _UNTITLED)
        return lines[heading.start : heading.end]

    def _status(self) -> str:
        """A status as the folder writes one, with its emoji and emphasis."""
        for page in [self._model, *self._samples]:
            for statement in page.statements:
                span, field = statement.span, statement.field
                value = next(
                    (each for each in field.spans if span and each.line == span.line), None
                )
                if span and value and statement.status is not ADRStatus.UNKNOWN:
                    line = page.document.lines[span.line]
                    lead = line[value.start : span.start]
                    if re.fullmatch(r"[^\w\[({<~\"']*", lead):
                        word = spell(statement.status, page.language_of(statement))
                        word = in_case_of(line[span.start : span.end], word)
                        return lead + word + re.sub(r"[^*_`]", "", lead)
        word = spell(ADRStatus.PROPOSED, self._model.language)
        is_lower = any(
            each.span and "proposed" in self._document.text(each.span)
            for each in self._model.statements
        )
        return word.lower() if is_lower else word

    def _value(self, field: Field) -> str | None:
        """What a field starts as. None drops it."""
        document, record = self._document, self._record
        text = document.text(field.spans[0]) if field.spans else ""
        if field.role in ("status", *DATE_ROLES) and self._usual.is_variable(text):
            return text
        if field.role == "status":
            return self._status()
        if field.role == "title":
            is_prefixed = any(each.field == field and each.prefix for each in self._model.titles)
            return (self._prefix if is_prefixed else "") + _UNTITLED
        if field.role in DATE_ROLES:
            return str(record.date) if record.date else None
        label = document.text(field.label)
        if fold(label) in NUMBER_LABELS or is_number_label(
            label, self._model.titles[0]._replace(prefix=self._prefix)
        ):
            text, old = self._usual.numbered(label) or (text, self._old_number)
            numbered = with_number(text, old, record.number)
            if numbered == text and (self._is_template or record.number is None):
                numbered = with_own_number(text, record) or text
            return numbered if numbered != text and len(text) < 20 else None
        line = document.lines[field.label.line]
        is_read = field.role in (*CONTENT_ROLES, *NAME_LISTS, *LINK_ROLES)
        is_own = is_read or _PEOPLE.search(label)
        if self._usual.is_required(field.label.line) and len(field.spans) == 1 and not is_read:
            return "" if is_own or self._usual.is_filler(field) else without_sample_links(text)
        if field.role in LINK_ROLES and field.form == "line" and (none := self._usual.none(field)):
            return none
        if not is_own and self._usual.is_shared(line) and len(field.spans) == 1:
            is_setting = field.form == "front" or re.match(r"\s*:[a-z]|\.\. |\w+::\S", line)
            if is_setting:
                return None if is_fact(text) and "::" not in line else text
            return text if is_placeholder(text) else ""
        if field.form in ("cell", "column"):
            return text if is_placeholder(text) and field.role not in CONTENT_ROLES else ""
        is_wanted = field.role in NAME_LISTS and (
            getattr(record, field.role)
            or (field.form == "line" and self._usual.is_required(field.label.line))
        )
        return "" if (is_wanted or field.role in CONTENT_ROLES) and field.form != "below" else None

    def _front(self) -> Lines:
        document = self._document
        if document.front is None:
            return []
        lines = document.lines[: document.body_start]
        fields = [field for field in self._model.fields if field.form == "front"]
        for entry, field in reversed(list(zip(document.front.entries, fields, strict=True))):
            value = self._value(field)
            if value is None:
                del lines[entry.line : entry.end]
            elif value.isdigit():
                lines = replace(Document(lines, document.path), field, field.spans[0], value)
            elif value != document.text(field.spans[0]):
                lines = set_front(Document(lines, document.path), entry.key, value or [])
        kept = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
        return kept if len(kept) > 2 else []

    def _header(self, start: int, end: int) -> Lines:
        """The labelled values and what frames them, without the model's own words."""
        document = self._document
        lines = list(document.lines)
        gone = {
            at for at in range(start, end) if lines[at].strip() and not document.prose[at].strip()
        }
        for field in reversed(fields_between(document, start, end)):
            own = {field.label.line, *(span.line for span in field.spans)}
            line = lines[field.label.line]
            if ANCHOR.match(line):
                lines[field.label.line] = with_number(line, self._old_number, self._record.number)
                gone |= own if lines[field.label.line] == line else set()
            elif field.form == "prose":
                is_banner = any(each.field == field for each in self._model.statements)
                gone |= own if is_banner or not self._usual.is_frame(field.label.line) else set()
            elif field.role == "status" and (choices := fresh_choices(self._model, field)):
                lines = [choices.get(at, each) for at, each in enumerate(lines)]
                gone |= own - {field.label.line, *choices}
            elif (value := self._value(field)) is None and self._is_alone(field):
                gone |= own
            else:
                lines = replace(Document(lines, document.path), field, field.spans[0], value or "")
                gone |= {span.line for span in field.spans[1:]}
                if not value and not line.endswith("  "):
                    lines[field.label.line] = lines[field.label.line].rstrip()
                if field.form == "badge":
                    lines[field.label.line] = status_badge(lines[field.label.line])
        has_prose = {at for at in range(start, end) if document.prose[at] != document.lines[at]}
        return [
            lines[at].partition("<!--")[0].rstrip() if at in has_prose else lines[at]
            for at in range(start, end)
            if at not in gone
        ]

    def _is_alone(self, field: Field) -> bool:
        return sum(each.label.line == field.label.line for each in self._model.fields) <= 1

    def _section(self, section: Section) -> Lines:
        document, heading = self._document, section.heading
        lines = ["", *document.lines[heading.start : heading.end], ""]
        lines[1 + heading.line - heading.start] = document.prose[heading.line].rstrip()
        field = next((each for each in self._model.fields if each.label.line == heading.line), None)
        if field and field.form == "heading":
            value = self._value(field)
            changed = replace(document, field, field.spans[0], value or "")
            return ["", *changed[heading.start : heading.end], ""] if value else []
        if section.role == "meta" and not section.within:
            return [*lines, *self._header(heading.end, section.own_end)]
        if section.role in ("status", "title", *DATE_ROLES) and not section.within:
            if field and (choices := fresh_choices(self._model, field)):
                return [*lines, *choices.values()]
            value = self._value(field) if field else None
            return (
                [*lines, value] if value else [*lines, *self._header(heading.end, section.own_end)]
            )
        if form := self._usual.form(section):
            promoted = ["", *document.heading(heading.text, document.section_level), ""]
            return [*(promoted if section.within else lines), *form]
        if section.within not in ((), ("decision",)) or (
            section.within and section.role == "decision"
        ):
            lines = ["", *document.heading(heading.text, document.section_level), ""]
        return lines if self._is_kept(section) else []

    def _is_kept(self, section: Section) -> bool:
        text, role = section.heading.text, section.role
        if role in CONTENT_ROLES:
            # "Positive Consequences" is no place for all of them.
            if [section] != self._model.content.sections(role) or "positiv" in fold(text):
                return False
            if role == "rationale" and section.within and not self._is_template:
                return False
            is_usual = label_role(text) or self._is_template or self._is_common(text)
            is_expected = role in ("context", "decision") or (
                role == "consequences" and not section.within
            )
            return bool(is_usual and (is_expected or getattr(self._record, role)))
        if section.within or _PLACEHOLDER.search(text):
            return False
        if len(self._samples) > 1:
            return self._is_common(text)
        above = " ".join(
            self._document.lines[max(0, section.heading.start - 2) : section.heading.end]
        )
        return self._is_template and "optional" not in above.lower()

    def _is_common(self, text: str) -> bool:
        count = sum(
            any(each.heading.text == text for each in page.document.sections)
            for page in self._samples
        )
        return count > max(1, len(self._samples) // 2)
