"""Context, decision, rationale, alternatives and consequences: where they are and what they say."""

import re
import textwrap
from bisect import bisect_left
from functools import cached_property
from typing import Final, NamedTuple

from lifecycle.formats.read.document import Document, Field, Section
from lifecycle.formats.read.labels import is_stub
from lifecycle.formats.read.options import (
    find_chosen,
    is_named_an_option,
    refers_to_option,
    resolve_option,
)
from lifecycle.formats.read.vocabulary import (
    CONTENT_ROLES,
    TEXT_ROLES,
    is_first_choice,
    label_role,
    rank,
)

_OPENING: Final = re.compile(r"[\W_]{0,9}in the context of\b", re.IGNORECASE)
# Few records need these, so they are compiled on first use.
_MARKS: Final = r"(?m)^[ >]*(?:[-*+] +)?|\*\*?|(?<!\w)_+|_+(?!\w)|<br ?/?>|\\$"
_CLAUSES: Final = (
    r"(?is)(?P<context>in the context of\b.+?)[\s,;]+"
    r"(?P<decision>(?:we|the team|it was) (?:have )?(?:decided?|chose|chosen|opted)\b.+?)"
    r"(?:[\s,;]+(?:and |but )?(?:we )?(?:decided )?"
    r"(?:neglect(?:ed|ing)|(?:(?<=and )|(?<=decided ))(?:against|not)|reject(?:ed|ing)|discarded)"
    r":?\s+(?P<neglected>.+?))?"
    r"(?:[\s,;]+(?P<rationale>(?:in order )?to achieve\b.+?))?"
    r"(?:[\s,;]+(?:and )?accepting(?: that)?:?\s+(?P<accepted>.+?))?[\s,;.]*"
)
_CLAUSE_START: Final = (
    r"(?i)[\W_]*(?:facing|we |and |but |neglect|to achieve|in order|accepting|because)"
)
_MOST_LINES: Final = 60
_LONGEST: Final = 3000

_CHOSEN: Final = re.compile(r'Chosen option: "([^"\n]+)"(?:\.?|,? because\s+(.+))', re.DOTALL)
_DECIDING: Final = re.compile(
    r"\b(?:we (?:have |'ve )?(?:decided|chose|chosen|agreed|will|shall|propose)|chosen option"
    r"|it was (?:decided|agreed)|the decision is)\b|^\W{0,6}decision\W{0,2}:",
    re.IGNORECASE,
)
_RULE: Final = re.compile(r"\s*+(?:[-*_'] ?){3,}$|\.\. _[^:]+:$|\[\[[\w-]+\]\]$")
_CAPTION: Final = re.compile(r"(?:\*\*|__)[^*_]{1,40}(?:\*\*|__):?|\w+:")
_TABLE_RULE: Final = re.compile(r"[\s|:=+-]*$")
_OPTIONS: Final = "alternatives_considered"
_ONLY_OTHERS: Final = re.compile(r"alternati|reject|other|discard", re.IGNORECASE)
_PROS_AND_CONS: Final = re.compile(r"pros (?:and|&) cons of", re.IGNORECASE)
_NO_OPTION: Final = re.compile(r"(?:N/A\b.*|None(?: considered)?\.?|TBD\.?|!\[.*\))$")
_BOLD_NAME: Final = re.compile(r"\*{2,3}([^*]{2,200}?):?\*{2,3}:?\s*$")
_REMARK: Final = re.compile(
    r"[\W_]*(?:pros?|cons?|(?:dis)?advantages?|benefits?|drawbacks?|trade-?offs?|comparison"
    r"|summary|conclusion|verdict|description|status|why \w+|reason\w*)"
    r"(?: (?:and |& )?(?:cons|summary|table|matrix))?[*_]*(?::|$)|(?:good|bad|neutral), because",
    re.IGNORECASE,
)
_MOST_SECTIONS: Final = 40
_MOST_HEADINGS: Final = 200
_NOT_CONTENT: Final = ("status", "links", "relates", "other", "date", "deciders")


class YStatement(NamedTuple):
    lines: range
    context: str
    decision: str
    rationale: str
    alternatives_considered: list[str]
    consequences: list[str]


def find_y_statement(prose: list[str]) -> YStatement | None:
    """The first one in the lines. Its clauses may each be a paragraph or a list item."""
    openings = (at for at, line in enumerate(prose) if "ontext of" in line and _OPENING.match(line))
    if (start := next(openings, None)) is None:
        return None
    end = start + 1
    for at in range(end, min(len(prose), start + _MOST_LINES)):
        line = prose[at]
        if not line.strip():
            continue
        is_open = at == end or re.search(r"[:,][*_ ]*$|(?:\*\*|__) *$", prose[end - 1][-9:])
        if line[0] in "#=" or not (is_open or re.match(_CLAUSE_START, line[:40])):
            break
        end = at + 1
    text = "\n".join(prose[start:end])[:_LONGEST]
    found = re.fullmatch(_CLAUSES, " ".join(re.sub(_MARKS, "", text).split()).lstrip('"“'))
    if not found:
        return None
    neglected = re.split(r"[,;] (?:and |or )?(?![^()]*\))", found["neglected"] or "")
    return YStatement(
        range(start, end),
        _sentence(found["context"]),
        _sentence(found["decision"]),
        _sentence(found["rationale"] or ""),
        [option for option in neglected if option],
        [_sentence(found["accepted"])] if found["accepted"] else [],
    )


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:].rstrip('.')}." if clause else ""


class Choice(NamedTuple):
    """MADR's sentence: Chosen option: "X", because Y."""

    option: str
    because: str


class Item(NamedTuple):
    text: str
    #: Empty for an item that a field or a sentence gives.
    lines: range = range(0)


class Content:
    def __init__(self, document: Document, fields: list[Field], strays: list[Field]) -> None:
        """`strays` are fields that stand inside a section without being part of its text."""
        self._strays = {span.line for field in strays for span in (field.label, *field.spans)}
        self._document = document
        self._fields = fields
        self._sections = {role: self._find(role) for role in CONTENT_ROLES}

    def sections(self, role: str) -> list[Section]:
        return self._sections[role]

    def field(self, role: str) -> Field | None:
        """A labelled value that plays the part of a section, as in Tyree and Akerman's table."""
        found = (each for each in self._fields if each.role == role and each.form != "section")
        return next(found, None)

    def body(self, section: Section) -> range:
        """A section's lines, up to the first sub-section that is another part of the record."""
        own = {other for sections in self._sections.values() for other in sections}

        def is_another_part(inner: Section) -> bool:
            if inner in own:
                return section.role in TEXT_ROLES
            if section.role == "decision":
                return label_role(inner.heading.text) in _NOT_CONTENT
            return inner.role == "status" and is_first_choice("status", inner.heading.text)

        cut = next(filter(is_another_part, self._inside(section)), None)
        end = cut.heading.start if cut else section.end
        return self.trimmed(section.heading.end, end)

    @cached_property
    def choice(self) -> Choice | None:
        found = _CHOSEN.fullmatch(self.stated("decision"))
        if not found or (found[2] and self.stated("rationale")):
            return None
        return Choice(found[1], found[2] or "")

    def text(self, role: str) -> str:
        if role == "decision":
            decision = self._decision
            if not refers_to_option(decision):
                return decision
            texts = [item.text for item in self._options]
            named = resolve_option(texts, decision, self._may_list_chosen())
            return named or resolve_option(self._weighed(), decision, True) or decision
        if stated := self.stated(role):
            return stated
        choice = self.choice if role == "rationale" else None
        if choice and not is_stub(choice.option):
            return choice.because
        return getattr(self._summary, role) if self._summary else ""

    def items(self, role: str) -> list[Item]:
        """The consequences, or the options that were turned down."""
        if role == "consequences":
            items = self._listed(role)
        else:
            options = self._options
            texts = [item.text for item in options]
            chosen = find_chosen(texts, self._decision, self._may_list_chosen()) if texts else None
            # Options that are only weighed in passing are not turned down until one is chosen.
            is_open = chosen is None and not self.has_list(role)
            items = [] if is_open else [item for at, item in enumerate(options) if at != chosen]
        summary = self._summary if role == "consequences" else self.y_statement
        if items or not summary or self.has_list(role):
            return items
        return [Item(text) for text in getattr(summary, role)]

    def has_list(self, role: str) -> bool:
        """Whether the items have a section or field of their own, and are not just implied."""
        return bool(self.sections(role) or self.field(role))

    @cached_property
    def y_statement(self) -> YStatement | None:
        return find_y_statement(self._document.prose)

    @cached_property
    def _summary(self) -> YStatement | None:
        """A Y-statement that stands outside the record's parts, and so can speak for each."""
        found = self.y_statement
        parts = (section for sections in self._sections.values() for section in sections)
        if found and any(part.heading.start < found.lines.start < part.end for part in parts):
            return None
        return found

    @cached_property
    def _decision(self) -> str:
        choice, summary = self.choice, self.y_statement
        decision = choice.option if choice else self.stated("decision")
        if summary and decision in ("", self._shown(summary.lines)):
            return summary.decision
        decision = decision or self._implied_decision()
        opening = decision.partition('Chosen option: "')[2].partition('"')[0]
        return "" if is_stub(decision) or (opening and is_stub(opening)) else decision

    @cached_property
    def _options(self) -> list[Item]:
        """Every option that the record weighs, the chosen one too."""
        if self.has_list(_OPTIONS):
            return [item for item in self._listed(_OPTIONS) if not _NO_OPTION.match(item.text)]
        return [Item(text) for text in self._weighed()]

    def _weighed(self) -> list[str]:
        """Options that headings or lines name as such, wherever they stand."""
        sections = self._document.sections[:_MOST_HEADINGS]
        named = [each for each in sections if is_named_an_option(each.heading.text)]
        if not named:
            weighing = (each for each in sections if _PROS_AND_CONS.match(each.heading.text))
            named = [inner for each in weighing for inner in self._inside(each)]
        depth = min((len(each.within) for each in named), default=0)
        texts = [each.heading.text for each in named if len(each.within) == depth]
        if not texts and refers_to_option(self._decision):
            own = {at for each in self.sections("decision") for at in self.body(each)}
            lines = (line for at, line in enumerate(self._document.prose) if at not in own)
            texts = list(filter(is_named_an_option, (line.lstrip("-*+ ") for line in lines)))
        return texts[:_MOST_SECTIONS] if len(texts) > 1 else []

    def _may_list_chosen(self) -> bool:
        headings = [section.heading.text for section in self.sections(_OPTIONS)]
        return bool(self.choice) or not any(map(_ONLY_OTHERS.search, headings))

    def _listed(self, role: str) -> list[Item]:
        field = self.field(role)
        texts = (field.values or [self._field_text(field)]) if field else []
        items = [Item(text) for text in texts]
        for section in self.sections(role):
            items += self._items(section)
        return [item for item in items if item.text]

    def option_headings(self, section: Section) -> list[Section]:
        """The sub-sections that each name an alternative, where no list does."""
        inner = self._inside(section) if section.role == _OPTIONS else []
        own = self._document.prose[section.heading.end : section.own_end]
        if any(map(self._document.markup.item_marker.match, own)):
            return []
        direct = [each for each in inner if len(each.within) == len(section.within) + 1]
        return [each for each in direct if not _REMARK.match(each.heading.text)]

    def _find(self, role: str) -> list[Section]:
        found = [
            section
            for section in self._document.sections
            if section.role == role
            and _OPTIONS not in section.within
            and role not in section.within
            and (role == "decision" or set(section.within) <= {"decision", "gist", "context", ""})
        ]
        depth = min((len(section.within) for section in found), default=0)
        found = [section for section in found if len(section.within) == depth]
        if role == "consequences":
            return found[:_MOST_SECTIONS]
        exact = [section for section in found if label_role(section.heading.text)]
        return (exact or found)[:1]

    def _inside(self, section: Section) -> list[Section]:
        sections = self._document.sections
        start, end = (
            bisect_left(sections, line, key=lambda each: each.heading.start)
            for line in (section.own_end, section.end)
        )
        return sections[start:end]

    def stated(self, role: str) -> str:
        if sections := self.sections(role):
            return self._shown(self.body(sections[0]))
        return self._field_text(field) if (field := self.field(role)) else ""

    def _field_text(self, field: Field) -> str:
        return "\n".join(field.values or map(self._document.text, field.spans)).strip()

    def _shown(self, lines: range) -> str:
        """The lines as written, less those that hold only a comment."""
        document = self._document
        kept = [
            document.lines[index]
            for index in lines
            if index in document.outline.code
            or (document.prose[index].strip() and index not in self._strays)
            or not document.lines[index].strip()
        ]
        return "\n".join(kept).strip("\n").rstrip()

    def stand_ins(self) -> list[Section]:
        """The sections, such as "Proposal", that may hold the decision. The likeliest is first."""
        found = [each for each in self._document.sections if each.role == "gist"][:20]
        return sorted(found, key=lambda each: (len(each.within), rank("gist", each.heading.text)))

    def _implied_decision(self) -> str:
        """What a reader would take for the decision where no section states it."""
        document = self._document
        if stated := self.sections("decision"):
            # An empty section means that nothing is decided yet, unless sub-sections say it.
            inner = [each for each in self._inside(stated[0]) if not each.role]
            in_heading = stated[0].heading.text.partition(": ")[2]
            return self._shown(self.body(inner[0])) if inner else in_heading
        if self.field("decision"):
            return ""
        for section in self.stand_ins():
            text = self._shown(self.body(section))
            # A table of dates and names under "Proposal" is the header, not what is proposed.
            if not all(line[:1] in "|" for line in text.split("\n")):
                return text
        for index, line in enumerate(document.prose):
            if line and _DECIDING.search(line):
                return self._shown(document.paragraph(index))
        return ""

    def _items(self, section: Section) -> list[Item]:
        if options := self.option_headings(section):
            return [
                Item(each.heading.text, self.trimmed(each.heading.start, each.end))
                for each in options
            ]
        if section.role == _OPTIONS:
            return self._option_blocks(section.heading.end, section.own_end)
        parts = [section]
        if section.own_end < section.end:
            end = self.body(section).stop
            parts += [each for each in self._inside(section) if each.heading.start < end]
        return [item for part in parts for item in self._blocks(part.heading.end, part.own_end)]

    def _option_blocks(self, start: int, end: int) -> list[Item]:
        """The options in a section's own text, without what introduces or discusses them."""
        prose, marker = self._document.prose, self._document.markup.item_marker
        bold = [(at, _BOLD_NAME.match(prose[at])) for at in range(start, end)]
        names = [(at, name[1]) for at, name in bold if name and not _REMARK.match(name[1])]
        if len(names) > 1:
            stops = [*(at for at, _ in names[1:]), end]
            return [
                Item(name, self.trimmed(at, stop))
                for (at, name), stop in zip(names, stops, strict=True)
            ]
        blocks = self._blocks(start, end)
        if blocks and all(block.text[:1] == "|" for block in blocks):
            return [row._replace(text=row.text.split("|")[1].strip()) for row in blocks[1:]]
        labelled = [block for block in blocks if is_named_an_option(block.text)]
        paragraphs = [block for block in labelled if not marker.match(prose[block.lines.start])]
        if len(paragraphs) > 1:
            return labelled
        return [
            block
            for block in blocks
            if not (_REMARK.match(block.text) and block is not blocks[0])
            and (marker.match(prose[block.lines.start]) or not block.text.endswith(":"))
        ]

    def _blocks(self, start: int, end: int) -> list[Item]:
        """Each list item, table row and paragraph."""
        document = self._document
        starts: list[tuple[int, int]] = []
        after_gap = True
        for index in range(start, end):
            prose = document.prose[index]
            is_gap = not prose.strip() or _RULE.match(prose)
            if (is_gap and index not in document.outline.code) or index in document.definitions:
                after_gap = True
                continue
            marker = document.markup.item_marker.match(prose)
            if marker or not starts or prose[:1] == "|" or (after_gap and prose[:1].strip()):
                starts.append((index, marker.end() if marker else 0))
            after_gap = False
        items = []
        for (index, width), stop in zip(starts, [*(at for at, _ in starts[1:]), end], strict=False):
            lines = self.trimmed(index, stop)
            first, _, rest = self._shown(lines).partition("\n")
            text = f"{first[width:]}\n{textwrap.dedent(rest)}".strip()
            if width or not (_CAPTION.fullmatch(text) or _TABLE_RULE.match(text)):
                items.append(Item(text, lines))
        return items

    def trimmed(self, start: int, end: int) -> range:
        """Without the blank lines around, and the rules and definitions that close a section."""
        document = self._document
        lines = document.filled(start, end)
        while lines and (
            lines[-1] in self._strays
            or lines[-1] in document.definitions
            or _RULE.match(document.prose[lines[-1]])
        ):
            lines = document.filled(lines.start, lines[-1])
        return lines
