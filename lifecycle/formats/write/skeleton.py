"""An empty record, laid out like the folder's template or its typical record."""

import re
from collections import Counter
from typing import Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.formats.read.document import Document, Field, Section, markup_of, span_of
from lifecycle.formats.read.labels import fields_between, is_placeholder
from lifecycle.formats.read.page import NAME_LISTS, Page
from lifecycle.formats.read.titles import name_title
from lifecycle.formats.read.vocabulary import (
    CONTENT_ROLES,
    DATE_ROLES,
    LINK_ROLES,
    STATUSES,
    fold,
    label_role,
    listed,
    spell,
)
from lifecycle.formats.write.draft import Lines, in_case_of, replace, set_front, with_heading_text
from lifecycle.formats.write.house_style import YEAR_AND_COUNT, HouseStyle
from lifecycle.formats.write.links import ANCHOR, with_number
from lifecycle.formats.write.status import BOX, EMOJI, before_word, emoji_for, ticked

# A date, a ticket, a version, an address or a handle: true of the record that has it, not the next.
_FACT: Final = r"(?:19|20)\d\d|[A-Za-z]-\d|#\d|\d[./]\d|\d{3}(?!%|px)|://|@"
_PROMPT: Final = r"(?i)^[\[{<(].*\w|\s\|\s|\.\.\.|…|\b(?:x{3,}|n{3,}|yyyy|e\.g|example|your)\b"
_OPTIONAL: Final = r"(?i)optional|^\W*(?:note|tip|hint|usage|instructions?|how to|important|todo)\b"
_PEOPLE: Final = r"(?i)auth|auto?r|auteur|owner|review|approv|consult|inform|\bby\b"
_CHECK_ITEM: Final = r"\s*[-*+] \[[ xX]\] "
#: As in `{status}` and `{{ page.date }}`, which show a value that is set elsewhere in the file.
_VARIABLE: Final = r"\{\{?\s*(?:page|\$?front[mM]atter)\.[\w.]+\s*\}\}?"
_IMAGE: Final = r"\s*(?:\[?!\[[^\]]*\]\([^()]*\)(?:\]\([^()]*\))?|image:\S+\[[^\]]*\])"
_SAMPLE_LINK: Final = r"\[([^\[\]]*)\]\((?!https?:)[^()]*\)"
_NUMBER_SLOT: Final = re.compile(
    r"[\[{<]+[\w -]*(?:number|num|id|n{3,}|x{3,})[\w -]*[\]}>]+"
    r"|NUMBER|\b(?:x{3,}|n{3,})\b|\d+|(?<=-)[NX]\b",
    re.IGNORECASE,
)
#: This many records outweigh the template.
_HABIT: Final = 3
_UNTITLED: Final = "Untitled"


def _title_prefix(record: ADREntity, style: HouseStyle, model: Page) -> str:
    """What most records have before their title, such as `ADR-7: `, with this one's number."""
    titles = [page.titles[0] for page in style.samples]
    shapes = [title.prefix for title in titles if title.span and "**" not in title.prefix]
    alike = Counter(re.sub(r"\d+", "0", shape) for shape in shapes)
    prefix = max(shapes, key=lambda shape: alike[re.sub(r"\d+", "0", shape)], default="")
    heading = model.document.title.text if model.document.title else ""
    slot = _NUMBER_SLOT.search(heading, 0, 40) if model is style.template else None
    has_no_habit = not prefix and len(shapes) < _HABIT
    if slot and has_no_habit and "title" not in heading[: slot.end()].lower():
        prefix = heading.removesuffix(heading[slot.end() :].lstrip("]).: \t–—-"))
    return _with_own_number(prefix, record)


def _with_own_number(text: str, record: ADREntity) -> str:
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


def skeleton(record: ADREntity, style: HouseStyle) -> Lines:
    """The lines of a record that is still untitled and empty."""
    path = record.path or ""
    for model in [*([style.template] if style.template else []), *style.samples[:2]]:
        lines = _Skeleton(model, style, record).lines()
        page = Page(lines, path)
        is_blank = not any(page.values[role] for role in CONTENT_ROLES) and not page.mentions
        is_blank = is_blank and (page.status is not ADRStatus.UNKNOWN or not page.statements)
        is_untitled = page.titles[0].text == _UNTITLED or not page.titles[0].span
        if is_blank and is_untitled and not page.document.outline.closer:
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
    """A model page without its own words. What most records have is kept, and a template's too."""

    def __init__(self, model: Page, style: HouseStyle, record: ADREntity) -> None:
        self._model = model
        self._document = model.document
        self._samples = style.samples
        self._is_template = model is style.template
        self._record = record
        self._prefix = _title_prefix(record, style, model)

    def lines(self) -> Lines:
        document, title = self._document, self._document.title
        lines = self._front()
        if title and title.start < document.header_end:
            heading = with_heading_text(document, span_of(title), self._prefix + _UNTITLED)
            lines += self._header(document.body_start, title.start)
            lines += heading[title.start : title.end]
            lines += self._header(title.end, document.header_end)
        else:
            # Where the name is the title, a heading is added only for a title that it cannot hold.
            is_named_so = name_title(str(self._record.path)) == self._record.title
            if not (is_named_so or self._model.field("title")):
                lines += ["", *document.markup.heading(_UNTITLED, 1), ""]
            lines += self._header(document.body_start, document.header_end)
        for section in document.sections:
            lines += self._section(section)
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines).strip("\n"))
        return [*text.split("\n"), ""]

    def _is_shared(self, line: str, share: float = 2 / 3) -> bool:
        """Whether most of the records have this very line."""
        count = sum(line in page.document.lines for page in self._samples)
        return count > max(1, len(self._samples) * share)

    def _is_required(self, index: int, end: int | None = None) -> bool:
        """Whether the template has this line, does not call it optional, and records follow it."""
        document = self._document
        line = document.lines[index]
        front = document.lines[: document.body_start] if index < document.body_start else []
        notes = [line, *(each for each in front if each.startswith("#"))]
        is_optional = any(re.search(_OPTIONAL, note) for note in notes)
        written = (each for page in self._samples for each in page.document.lines)
        is_used = any(each.startswith(line[:end].rstrip()) for each in written)
        return self._is_template and not is_optional and (is_used or len(self._samples) < _HABIT)

    def _status(self) -> str:
        """The first status, in the language, case and emphasis that most of the records have."""
        forms: Counter[str] = Counter()
        for page in [*self._samples, self._model]:
            for statement in page.statements[:1] if page.status is not ADRStatus.UNKNOWN else ():
                old = page.document.text(statement.span) if statement.span else ""
                word = in_case_of(old, spell(ADRStatus.PROPOSED, page.language_of(statement)))
                lead = re.sub(rf"(?:{EMOJI}) ?", "", before_word(page, statement))
                marks = lead if re.fullmatch("[*_`]*", lead) else ""
                forms[marks + word + marks] += 1
        word = spell(ADRStatus.PROPOSED, self._model.language)
        choices = "".join(self._document.text(e.span) for e in self._model.statements if e.span)
        usual = max(
            forms, key=forms.__getitem__, default=word.lower() if "proposed" in choices else word
        )
        # Any emoji will do for a record that is given another status at once.
        emojis = (
            emoji_for(each, self._samples) for each in (ADRStatus.PROPOSED, self._record.status)
        )
        return next(filter(None, emojis), "") + usual

    def _value(self, field: Field) -> str | None:
        """What a field starts as. None drops it."""
        document, record = self._document, self._record
        label, line = document.text(field.label), document.lines[field.label.line]
        text = document.text(field.spans[0]) if field.spans else ""
        is_set = text[:1] == "{" and any(at.startswith(f":{text[1:-1]}:") for at in document.lines)
        if field.role in ("status", *DATE_ROLES) and (is_set or re.fullmatch(_VARIABLE, text)):
            return text
        if field.role == "status":
            return self._status()
        if field.role == "title":
            is_prefixed = any(each.field == field and each.prefix for each in self._model.titles)
            return (self._prefix if is_prefixed else "") + _UNTITLED
        if field.role in DATE_ROLES:
            is_early = field.role == "decided" and record.status is ADRStatus.PROPOSED
            return "" if is_early else str(record.date) if record.date else None
        if fold(label) in listed("id", "numbered") or fold(label) == fold(self._prefix) != "":
            return self._number(label, text)
        is_read = field.role in (*CONTENT_ROLES, *NAME_LISTS, *LINK_ROLES)
        is_own = is_read or re.search(_PEOPLE, label)
        is_required = len(field.spans) == 1 and self._is_required(field.label.line, field.label.end)
        is_shared = len(field.spans) == 1 and self._is_shared(line)
        if field.role in LINK_ROLES and field.form == "line":
            # What the records put there when they have no link, such as `-`.
            others = [(page, page.field(field.role)) for page in self._samples]
            values = [page.document.text(at.spans[0]) for page, at in others if at and at.spans]
            is_usual = 2 * len(values) > len(others)
            return next(filter(is_placeholder, values), None) if is_usual else None
        if is_required and not is_read:
            is_example = re.search(_FACT, text) or (not is_shared and re.search(_PROMPT, text))
            return "" if is_own or is_example else re.sub(_SAMPLE_LINK, r"\1", text)
        is_setting = field.form == "front" or re.match(r"\s*:[a-z]|\.\. |\w+::\S", line)
        if is_shared and is_setting and not is_own:
            return None if re.search(_FACT, text) and "::" not in line else text
        if field.form in ("cell", "column") or (is_shared and not is_own):
            return text if is_placeholder(text) and field.role not in CONTENT_ROLES else ""
        is_wanted = field.role in NAME_LISTS and (
            getattr(record, field.role) or (field.form == "line" and is_required)
        )
        return "" if (is_wanted or field.role in CONTENT_ROLES) and field.form != "below" else None

    def _number(self, label: str, text: str) -> str | None:
        """The value of a field that holds the record's number, as another record fills it in."""
        values = (
            (page.document.text(field.spans[0]), page.number)
            for page in self._samples
            for field in page.fields
            if field.spans and page.document.text(field.label) == label
        )
        written, old = next(values, (text, self._model.number or 0))
        numbered = with_number(written, old, self._record.number)
        if numbered == written and (self._is_template or self._record.number is None):
            numbered = _with_own_number(text, self._record) or written
        return numbered if numbered != written and len(written) < 20 else None

    def _choices(self, field: Field) -> dict[int, str]:
        """The lines of a status that is a list of check boxes, without any dates or remarks."""
        lines = {}
        for index, _, _ in field.spans if field.role == "status" else ():
            line = self._document.prose[index]
            boxes = [(box, STATUSES.at(line, box.start(1))) for box in BOX.finditer(line)]
            if items := [f"{box[0]} {line[word.start : word.end]}" for box, word in boxes if word]:
                lines[index] = ticked(
                    line[: boxes[0][0].start()] + " ".join(items), ADRStatus.PROPOSED
                )
        return lines if len(BOX.findall(" ".join(lines.values()))) > 1 else {}

    def _front(self) -> Lines:
        document = self._document
        if document.front is None:
            return []
        lines = document.lines[: document.body_start]
        fields = [field for field in self._model.fields if field.form == "front"]
        for entry, field in reversed(list(zip(document.front.entries, fields, strict=True))):
            value, (index, _, end) = self._value(field), field.spans[0]
            lines[index] = lines[index][:end] + re.sub(r"\s+#.*", "", lines[index][end:])
            if value is None:
                del lines[entry.line : entry.end]
            elif value.isdigit() or (field.role == "decided" and not document.front.is_toml):
                lines = replace(Document(lines, document.path), field, field.spans[0], value)
            elif value != document.text(field.spans[0]):
                lines = set_front(Document(lines, document.path), entry.key, value or [])
        kept = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
        return kept if len(kept) > 2 else []

    def _header(self, start: int, end: int) -> Lines:
        """The labelled values and what frames them."""
        document = self._document
        lines = list(document.lines)
        commented = {at for at in range(start, end) if document.prose[at] != lines[at]}
        gone = {at for at in commented if not document.prose[at].strip()}
        for field in reversed(fields_between(document, start, end)):
            index = field.label.line
            own, line = {index, *(span.line for span in field.spans)}, lines[index]
            is_alone = sum(each.label.line == index for each in self._model.fields) <= 1
            if ANCHOR.match(line):
                lines[index] = with_number(line, self._model.number or 0, self._record.number)
                gone |= own if lines[index] == line else set()
            elif field.form == "prose":
                gone |= set() if self._is_frame(field) else own
            elif choices := self._choices(field):
                lines = [choices.get(at, each) for at, each in enumerate(lines)]
                gone |= own - {index, *choices}
            elif (value := self._value(field)) is None and is_alone:
                gone |= own
            else:
                lines = replace(Document(lines, document.path), field, field.spans[0], value or "")
                gone |= {span.line for span in field.spans[1:]}
                if not (value or line.endswith("  ")):
                    lines[index] = lines[index].rstrip()
                if field.form == "badge":
                    # The badges beside it give another record's date or author.
                    kept = re.sub(
                        _IMAGE, lambda at: at[0] * ("status" in at[0].lower()), lines[index]
                    )
                    lines[index] = kept.strip()
        return [
            lines[at].partition("<!--")[0].rstrip() if at in commented else lines[at]
            for at in range(start, end)
            if at not in gone
        ]

    def _is_frame(self, field: Field) -> bool:
        """Whether a line of the header that has no label belongs in every record."""
        index, title = field.label.line, self._document.title
        line = self._document.lines[index]
        if re.match(_CHECK_ITEM, line):
            return self._is_required(index)
        # AsciiDoc names the author, and then the revision, straight below the title.
        is_byline = self._document.markup.suffix == ".adoc" and title and index < title.end + 2
        is_credit = (is_byline and line[:1].isalnum()) or re.match(r"(?i)\W*(?:\w+ )?by\b", line)
        is_banner = any(each.field == field for each in self._model.statements)
        return self._is_shared(line) and not (is_credit or is_banner or re.search(_FACT, line))

    def _section(self, section: Section) -> Lines:
        document, heading = self._document, section.heading
        lines = ["", *document.lines[heading.start : heading.end], ""]
        lines[1 + heading.line - heading.start] = document.prose[heading.line].rstrip()
        field = next((each for each in self._model.fields if each.label.line == heading.line), None)
        if field and field.form == "heading":
            value = self._value(field)
            changed = replace(document, field, field.spans[0], value or "")
            return ["", *changed[heading.start : heading.end], ""] if value else []
        if section.role in ("meta", "status", "title", *DATE_ROLES) and not section.within:
            if "history" in heading.text.lower() and len(self._model.fields) > 1:
                return []
            if field and (choices := self._choices(field)):
                return [*lines, *choices.values()]
            value = self._value(field) if field else None
            return lines + ([value] if value else self._header(heading.end, section.own_end))
        form = self._form(section)
        if section.within and (
            form or section.within != ("decision",) or section.role == "decision"
        ):
            lines = ["", *document.heading(heading.text, document.section_level), ""]
        return lines + form if form or self._is_kept(section) else []

    def _is_offered(self, section: Section) -> bool:
        """Whether a section is the template's, with no note above it that calls it optional."""
        heading = section.heading
        above = " ".join(self._document.lines[max(0, heading.start - 2) : heading.start])
        return self._is_required(heading.line) and "optional" not in above.lower()

    def _form(self, section: Section) -> Lines:
        """The checklist and the labelled blanks that a template's section asks to have filled."""
        if section.role in (*CONTENT_ROLES, *LINK_ROLES, "links") or not self._is_offered(section):
            return []
        blank = _CHECK_ITEM if section.within else rf"{_CHECK_ITEM}|[-*+] \*\*[^*]+(?::\*\*|\*\*:)"
        own = self._document.prose[section.heading.end : section.own_end]
        found = filter(None, (re.match(blank, line.rstrip()) for line in own))
        # After a label comes only the template's example or prompt.
        return [at[0] if "**" in at[0] else re.sub(_SAMPLE_LINK, r"\1", at.string) for at in found]

    def _is_kept(self, section: Section) -> bool:
        text, role = section.heading.text, section.role
        is_common = self._is_shared(self._document.lines[section.heading.line], 1 / 2)
        if role in CONTENT_ROLES:
            # "Positive Consequences" is no place for all of them.
            if [section] != self._model.content.sections(role) or "positiv" in fold(text):
                return False
            if role == "rationale" and section.within and not self._is_template:
                return False
            is_expected = role in ("context", "decision") or (
                role == "consequences" and not section.within
            )
            is_usual = label_role(text) or self._is_template or is_common
            return bool(is_usual and (is_expected or getattr(self._record, role)))
        if section.within or re.search(r"[\[{<]|\d|\.\.\.|…", text):
            return False
        return is_common if len(self._samples) > 1 else self._is_offered(section)
