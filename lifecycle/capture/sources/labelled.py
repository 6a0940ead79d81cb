"""Decisions written under labels such as `Decision:` and `Rationale:`, in any markup.

Research notes, review reports and plans all use these labels, as bullets, bold text or headings.
"""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Final

from detectors.conversation.prompts import stated_reason
from detectors.titles import stands_alone
from lifecycle.capture.candidates import Candidate
from lifecycle.capture.sources.outline import Block, Heading, Passage, Table, sections
from lifecycle.capture.sources.titles import is_instruction, is_statement
from lifecycle.core.adr.model import checked_record
from lifecycle.core.adr.vocabulary import LinkKind

#: The words of a choice between ways of building, as opposed to a step or a chore.
CHOICE_WORDS: Final = re.compile(
    r"\b(?:instead of|rather than|decid|cho(?:se|ose)|adopt\b|standardi[sz]e on|we(?: will|['’]ll))"
    r"|^(?:use|store|switch|replace|migrate)\b",
    re.IGNORECASE,
)

_ISO: Final = re.compile(
    r"((?:19[7-9]|20\d)\d-\d\d-\d\d)([T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)?"
)
_DATE_LABEL: Final = re.compile(
    r"(?:^|\| )[*_]?(?:(?:review|report|decision|completion|revision) )?"
    r"(?:date|completed|generated|reviewed|revised|decided|created)(?: at| on)?: ?(.{10,40})",
    re.IGNORECASE,
)

_LABELS: Final = {
    "decision": r"(?:final |design |architectur(?:e|al) )?decision(?: made| #?\d{1,3})?"
    r"|chose(?:n(?: approach| option)?)?",
    "rationale": r"(?:decision )?rationale|reason(?:s|ing)?|why|justification",
    "alternatives": r"(?:rejected )?alternatives?(?: considered| rejected| evaluated)?"
    r"(?: (?:and|&) rejected)?|options (?:considered|evaluated)",
    "context": r"context|(?:research )?question|problem",
    "consequences": r"consequences?|implications|trade-?offs",
    "status": r"status",
}
_LABEL: Final = re.compile(
    r"[*_]?(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items())
    + r")[*_]?(?:\s?[:：][*_]?\s*|\s[-–—]\s|$)",
    re.IGNORECASE,
)
_OTHER_LABEL: Final = re.compile(r"[A-Z][\w /-]{0,30}:(?:\s|$)")
NUMBERING: Final = re.compile(
    r"^(?:(?:research(?: task| topic| question| item)?|topic|part|section|priority|recommendation"
    r"|rec|decision|[a-z]{1,2})[ -]?#?)?\d{1,3}"
    r"(?:(?:\.\d{1,3})*(?:[.:)](?!\d)|\s[-–—])|(?:\.\d{1,3})+(?=\s(?-i:[A-Z])))\s*",
    re.IGNORECASE,
)
_UNDECIDED: Final = re.compile(
    r"\[[^\]]*\]$|\{.*\}$|\W*$|(?:tbd|todo|pending|undecided|n/a|none)\W*$|.*NEEDS CLARIFICATION",
    re.IGNORECASE,
)
_GIVEN_UP: Final = re.compile(r"\W*(?:rejected|superseded|withdrawn|deprecated)", re.IGNORECASE)
_OPEN: Final = re.compile(r"\W*(?:proposed|draft|pending)", re.IGNORECASE)
_WHY_NOT: Final = re.compile(r"(?:rejected(?: because)?|why (?:not|rejected)):\s*", re.IGNORECASE)
_SEPARATOR: Final = re.compile(r";\s+(?![^()]{0,200}\))")
_COMMA: Final = re.compile(r",\s+(?:and\s+|or\s+)?(?![^()]{0,200}\))")

_HEADING: Final = re.compile(
    r"^(?:[\d.]+ )?(?:(?:key|design|architectur(?:e|al)|technical) )+decisions(?: made)?$", re.I
)
_TOPIC: Final = re.compile(r"([^:.`]{3,50}): (.+)")
_CONTRAST: Final = re.compile(r"\b(?:instead of|rather than|(?:selected|chosen) over) ([^.;,(]+)")


def stated(
    decision: str,
    *,
    title: str = "",
    topic: str = "",
    subject: str = "",
    context: str = "",
    rationale: str = "",
    alternatives: Sequence[str] = (),
    consequences: Sequence[str] = (),
    supersedes: Sequence[str] = (),
) -> Candidate:
    """Without a title, one is made from the decision, its topic and its document's subject."""
    fields: dict[str, Any] = {
        "title": " ".join(title.split()) or _title(decision, topic, subject),
        "context": context or topic,
        "decision": decision,
        "rationale": rationale,
        "alternatives_considered": list(alternatives),
        "consequences": list(consequences),
        "links": [{"kind": LinkKind.SUPERSEDES, "target": old} for old in supersedes],
    }
    return Candidate(decision, stated=checked_record(fields, "The decision"))


def _title(decision: str, topic: str, subject: str) -> str:
    # Imported late, as the MCP server loads this module and always gives a title.
    from lifecycle.capture.sources.titles import title_for

    return title_for(decision, topic, subject)


def moment_in(*values: object) -> dt.datetime | None:
    """The first ISO date among the values. A bare day is taken at noon, local time."""
    for found in filter(None, (_ISO.search(str(value)) for value in values)):
        try:
            return dt.datetime.fromisoformat(found[1] + (found[2] or "T12:00")).astimezone(
                dt.UTC if found[2] else None
            )
        except ValueError:
            continue
    return None


def stated_date(blocks: Sequence[Block]) -> dt.datetime | None:
    """From the first line such as `Review Date: 2026-03-09`."""
    labels = (_DATE_LABEL.search(block.text) for block in blocks if isinstance(block, Passage))
    return moment_in(*(label[1] for label in labels if label))


def labelled_decisions(blocks: Iterable[Block], subject: str = "") -> list[Candidate]:
    """`subject` is the title of the document, for the titles that need it."""
    reader = _Reader(subject)
    for block in blocks:
        if isinstance(block, Heading):
            reader.heading(block)
        elif isinstance(block, Passage):
            reader.passage(block)
        else:
            reader.table(block)
    reader.finish()
    return reader.found


class _Reader:
    def __init__(self, subject: str) -> None:
        self._subject = subject
        self.found: list[Candidate] = []
        self._topic = ""
        self._parts: dict[str, list[Passage]] = defaultdict(list)
        #: The part being read, and the heading or passage that held its label.
        self._part = ""
        self._label: Heading | Passage = Heading("", 0)
        #: The words after `Decision:` in a heading, which may turn out to be only the topic.
        self._headline = ""
        self._previous = Passage("", 0)

    def heading(self, heading: Heading) -> None:
        if label := _LABEL.match(heading.text) or _LABEL.match(NUMBERING.sub("", heading.text)):
            self._open(label, heading)
        elif self._is_under_label(heading) and self._part != "decision":
            self._parts[self._part].append(Passage(heading.text, -1))
        else:
            self.finish()
            self._topic = NUMBERING.sub("", heading.text)

    def passage(self, passage: Passage) -> None:
        is_nested = isinstance(self._label, Passage) and passage.depth > self._label.depth
        label = _LABEL.match(passage.text)
        # "Why: too slow" under an alternative is about that alternative.
        if label and not (self._part == "alternatives" and is_nested and not label["decision"]):
            self._open(label, passage)
            # In a list, the item above a decision is its topic.
            if label["decision"] and 0 < self._previous.depth < passage.depth:
                self._topic = self._previous.text
        elif self._part and (is_nested or self._continues(passage)):
            self._parts[self._part].append(passage)
        else:
            self._part = ""
        if not label:
            self._previous = passage

    def table(self, table: Table) -> None:
        columns = [found and found.lastgroup for found in map(_LABEL.fullmatch, table.header)]
        if self._part == "alternatives":
            rows = (": ".join(filter(None, (row[0], "; ".join(row[1:])))) for row in table.rows)
            self._parts["alternatives"] += [Passage(row, 0) for row in rows]
        elif {"decision", "rationale"} <= set(columns) and not self.found and not self._parts:
            # After labelled decisions, such a table only sums them up.
            for row in table.rows:
                self._row(columns, table.header, row)

    def finish(self) -> None:
        parts, self._parts, self._part = self._parts, defaultdict(list), ""
        self._headline = ""
        decision = _text(parts["decision"])
        status = _text(parts["status"])
        if not _UNDECIDED.match(decision) and not _GIVEN_UP.match(status):
            candidate = stated(
                decision,
                topic=self._topic,
                subject=self._subject,
                context=_text(parts["context"]),
                rationale=_text(parts["rationale"]) or stated_reason(decision),
                alternatives=_items(parts["alternatives"]),
                consequences=_items(parts["consequences"], inline_lists=False),
            )
            self.found.append(replace(candidate, proposed=bool(_OPEN.match(status))))

    def _open(self, label: re.Match[str], block: Heading | Passage) -> None:
        part, text = str(label.lastgroup), label.string[label.end() :]
        if part == "decision":
            is_topic = self._headline and not self._parts["rationale"]
            if is_topic and not (isinstance(block, Heading) and text):
                self._topic, self._headline = self._headline, ""
                self._parts["decision"].clear()
            elif self._parts["decision"]:
                self.finish()
            self._headline = text if isinstance(block, Heading) else ""
        self._part, self._label = part, block
        self._parts[part] += [Passage(text, 0)] if text else []

    def _row(self, columns: list[str | None], header: list[str], row: list[str]) -> None:
        cells = {
            column or name.lower(): Passage(cell, 0)
            for column, name, cell in zip(columns, header, row, strict=True)
        }
        # In `Decision | Choice | Rationale` the first column is the subject.
        subject = row[0] if "choice" in cells or not columns[0] else self._topic
        cells["decision"] = cells.get("choice", cells["decision"])
        # Unless it states the decision, to which the choice only adds a detail.
        if "choice" in cells and is_statement(subject):
            detail = re.sub(
                r"^[A-Z](?=[a-z]+ )", lambda first: first[0].lower(), cells["choice"].text
            )
            cells["decision"], subject = Passage(f"{subject}, {detail}", 0), self._topic
        self._parts.update({part: [cell] for part, cell in cells.items()})
        self._topic, outer = subject, self._topic
        self.finish()
        self._topic = outer

    def _is_under_label(self, heading: Heading) -> bool:
        label = self._label
        return bool(self._part) and isinstance(label, Heading) and heading.level > label.level

    def _continues(self, passage: Passage) -> bool:
        if passage.depth == 0 and _OTHER_LABEL.match(passage.text):
            return self._part == "alternatives" and not passage.text.endswith(":")
        return isinstance(self._label, Heading) or not self._parts[self._part]


def _text(passages: list[Passage]) -> str:
    is_list = len(passages) > 1
    return "\n".join(f"- {p.text}" if is_list and p.depth > 0 else p.text for p in passages)


def _items(passages: list[Passage], *, inline_lists: bool = True) -> list[str]:
    """The outermost passages, each with what is nested under it."""
    if len(passages) == 1 and passages[0].depth == 0 and inline_lists:
        items = _listed_in(passages[0].text)
    else:
        listed = [p for p in passages if p.depth or not p.text.endswith(":")]
        items = []
        for passage in listed:
            outer, why_not = listed[0].depth, _WHY_NOT.match(passage.text)
            if items and (why_not or passage.depth > outer > 0 or outer < 0 <= passage.depth):
                detail = passage.text[why_not.end() if why_not else 0 :]
                items[-1] += f"{'; ' if ': ' in items[-1] else ': '}{detail}"
            else:
                items.append(passage.text.rstrip(":"))
    return [item for item in items if not _UNDECIDED.match(item)]


def _listed_in(text: str) -> list[str]:
    text = text.rstrip(".")
    if len(items := _SEPARATOR.split(text)) > 1:
        return items
    # Commas separate names, but not the clauses of a sentence.
    items = _COMMA.split(text)
    return items if all(len(item.partition("(")[0].split()) <= 4 for item in items) else [text]


def listed_decisions(blocks: Sequence[Block], subject: str) -> Iterator[Candidate]:
    """Most such items describe the code. One that names a rival or a reason is a choice."""
    for section in sections(blocks, _HEADING):
        for item in (b.text for b in section if isinstance(b, Passage) and b.depth == 1):
            labelled = _TOPIC.fullmatch(item)
            topic, decision = labelled.groups() if labelled else ("", item)
            rival, reason = _CONTRAST.search(decision), stated_reason(decision)
            if (rival or (reason and is_instruction(decision))) and stands_alone(decision):
                yield stated(
                    decision,
                    topic=topic,
                    subject=subject,
                    context=subject,
                    rationale=reason,
                    alternatives=[rival[1].strip()] if rival else [],
                )
