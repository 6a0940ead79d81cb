"""Reading the status. A wrong one is worse than none, so doubt gives `unknown`."""

import datetime as dt
import re
from bisect import bisect_right
from itertools import islice
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.records.formats.read.dates import find_dates
from lifecycle.records.formats.read.document import Document, Field, Span
from lifecycle.records.formats.read.labels import fields_between, is_about_a_part, is_placeholder
from lifecycle.records.formats.read.links import LINK, blank, find_mentions, pointers
from lifecycle.records.formats.read.status_line import (
    PROGRESS,
    STAGE,
    is_complete,
    is_undoing,
    masked_line,
    stated_in,
)
from lifecycle.records.formats.read.tables import may_be_a_sign_off
from lifecycle.records.formats.read.vocabulary import (
    LINK_ROLES,
    LINKS,
    PARTLY,
    STATUSES,
    WORD,
    fold,
    is_first_choice,
)

_BANNER_WORDS: Final = frozenset({*ADRStatus, "superceded", "approved", "draft", "obsolete"})
# Below a status, these report on the work that follows from the decision.
_NEXT_STEPS: Final = frozenset({"review", "pending", "open", "discussion"})
_NOTE_LABELS: Final = frozenset({"note", "notice", "warning", "important", "caution", "update"})
_STATUS_LABEL: Final = re.compile(r"[\W_]{0,8}status\W", re.IGNORECASE)
# A verb or a word of cause, which makes the text after "Deprecated:" a reason.
_REASON: Final = (
    r"(?i)\b(?:is|was|are|were|has|have|had|no|not|never|we|it|because|since|see|use|favou?r|too"
    r"|now|by|as of|obsolete|\w{3,}ed)\b|n't\b|\b(?:19|20)\d\d\b|^\W*0*\d+\W*$"
)
_LONGEST_STATEMENT: Final = 2000


class Statement(NamedTuple):
    status: ADRStatus
    field: Field
    #: The status word; or, for `unknown`, the first line of the value, if it has one.
    span: Span | None
    #: How many dated entries the field lists, when it is a history.
    entries: int = 0


class _Entry(NamedTuple):
    status: ADRStatus
    span: Span
    date: dt.date | None
    #: Not just the first word of a sentence.
    stands_alone: bool


def find_statements(document: Document, fields: list[Field]) -> list[Statement]:
    """One for each place that states the record's status."""
    labelled = _labelled(document, fields)
    if labelled and overall(labelled) is not ADRStatus.ACCEPTED:
        return labelled
    banners = (_banner(document, field) for field in fields if field.form != "front")
    if labelled:
        # Whoever puts a notice on an old record seldom changes the status below it.
        return [each for each in banners if each and _is_notice(document, each)][:1] or labelled
    return list(islice(filter(None, banners), 1)) or _in_title(document)


def _is_notice(document: Document, banner: Statement) -> bool:
    """Whether a banner retires the whole record. A plain `Superseded by:` field is only a link."""
    field = banner.field
    line = document.prose[field.label.line]
    is_set_apart = not field.role or line[: field.label.start].strip("-*+_ :")
    if not is_set_apart or field.form == "cell" or banner.span is None:
        return False
    if banner.status is ADRStatus.SUPERSEDED:
        as_status = field._replace(role=field.role or "status")
        return any(
            each.kind is LinkKind.SUPERSEDED_BY for each in find_mentions(document, [as_status])
        )
    return banner.status is ADRStatus.DEPRECATED and not _names_a_thing(document, banner.span)


def _names_a_thing(document: Document, word: Span) -> bool:
    """In "Deprecated: the v1 endpoint" it is not the record that is deprecated."""
    after = document.prose[word.line][word.end :].lstrip("*_ ")[:300]
    if not after.startswith(":") or "en" not in STATUSES.languages(document.text(word)):
        return False
    is_remark = re.search(_REASON, after) or re.search(r"(?i)\]\(|adr\W*\d", after)
    return bool(fold(after)) and not is_remark and next(find_dates(after), None) is None


def _labelled(document: Document, fields: list[Field]) -> list[Statement]:
    labelled = [_statement(document, field) for field in fields if field.role == "status"]
    if len(labelled) > 1:
        sure = [each for each in labelled if not _is_aside(document, each.field)]
        labelled = sure if any(each.span for each in sure) else labelled
    # Beside a plain "Status", a "State" or "Current status" is about something else.
    plain = [
        each for each in labelled if is_first_choice("status", document.text(each.field.label))
    ]
    if overall(plain) is not ADRStatus.UNKNOWN:
        return [each for each in labelled if each.field.form in ("front", "badge") or each in plain]
    return labelled


def _in_title(document: Document) -> list[Statement]:
    """As in "[Superseded] Use Kafka" and "Use Kafka (rejected)"."""
    title = document.title
    if title is None or not ("[" in title.text or "(" in title.text):
        return []
    for found in re.finditer(r"[\[(]([A-Za-z]{5,10})[\])](?!\()", title.text[:300]):
        is_at_edge = found.end() == len(title.text) or found[0][0] == "["
        if is_at_edge and found[1].lower() in _BANNER_WORDS and STATUSES.meaning(found[1]):
            span = Span(title.line, *(title.column + at for at in found.span(1)))
            field = Field("", "prose", span._replace(end=span.start), [span])
            return [Statement(ADRStatus(STATUSES.meaning(found[1])), field, span)]
    return []


def _is_aside(document: Document, field: Field) -> bool:
    """A status that may be a reviewer's or a linked record's, and gives way to any other."""
    after = bisect_right(document.sections, field.label.line, key=lambda each: each.heading.end)
    section = document.sections[after - 1] if after else None
    is_elsewhere = (
        section is not None
        and field.label.line < section.own_end
        and section.role in ("", "other", "links", *LINK_ROLES)
    )
    return is_elsewhere or may_be_a_sign_off(document, field)


def overall(statements: list[Statement]) -> ADRStatus:
    known = {statement.status for statement in statements} - {ADRStatus.UNKNOWN}
    return known.pop() if len(known) == 1 else ADRStatus.UNKNOWN


def wording(document: Document, statements: list[Statement]) -> str:
    """The file's own words, for a status that reads as unknown."""
    if overall(statements) is not ADRStatus.UNKNOWN:
        return ""
    known = [each for each in statements if each.status is not ADRStatus.UNKNOWN]
    return " / ".join(document.text(each.span) for each in known or statements[:1] if each.span)


def stray_fields(document: Document) -> list[Field]:
    """The paragraph with the file's only `Status:` line, where that is not in the header."""
    found = []
    for section in document.sections:
        is_option = section.role == "alternatives_considered" or re.search(
            r"\d", section.heading.text
        )
        is_last = section.own_end >= document.body_end
        if is_about_a_part(section) or (not is_last and (section.within or is_option)):
            continue
        lines = range(section.heading.end, section.own_end)
        found += [(at, lines) for at in lines if _STATUS_LABEL.match(document.prose[at])]
    if len(found) != 1 or sum(bool(_STATUS_LABEL.match(line)) for line in document.prose) > 1:
        return []
    (start, lines), end = found[0], found[0][0] + 1
    while start > lines.start and document.prose[start - 1].strip():
        start -= 1
    while end < lines.stop and document.prose[end].strip():
        end += 1
    fields = [field for field in fields_between(document, start, end) if field.role]
    stated = [_statement(document, field) for field in fields if field.role == "status"]
    return fields if overall(stated) is not ADRStatus.UNKNOWN else []


def _statement(document: Document, field: Field) -> Statement:
    spans = [span for span in field.spans if span.start < span.end]
    entries: list[_Entry] = []
    is_first = True
    for span in _without_legend(document, spans):
        text = document.text(span)[:_LONGEST_STATEMENT]
        masked = masked_line(text)
        entry = _entry(document, span, text, masked)
        if entry and (is_first or _is_new_entry(document, field, entry)):
            entries.append(entry)
        elif entries and _ends_acceptance(entries, masked):
            return Statement(ADRStatus.UNKNOWN, field, spans[0])
        is_first = is_first and (not fold(masked) or _opens_with_link_keyword(masked))
    dated = {entry.date for entry in entries}
    if len(entries) > 1 and None not in dated:
        latest = max(entries, key=lambda entry: (entry.date, STAGE[entry.status], entry.span))
        return Statement(latest.status, field, latest.span, len(entries))
    if not entries or _is_list_of_choices({entry.status for entry in entries}):
        return Statement(ADRStatus.UNKNOWN, field, spans[0] if spans else None)
    latest = max(entries, key=lambda entry: (STAGE[entry.status], entry.span))
    first = next(entry for entry in entries if entry.status is latest.status)
    return Statement(first.status, field, first.span)


def _without_legend(document: Document, spans: list[Span]) -> list[Span]:
    """Three lines such as "Proposed: under discussion" explain the statuses, and state none."""
    if len(spans) < 3:
        return spans
    explained = (
        re.match(r"\W*(\w+)[*`]*(?::|\s[-–—])\D+$", document.text(at)[:300]) for at in spans
    )
    meanings = [STATUSES.meaning(found[1]) if found else "" for found in explained]
    is_legend = len(set(meanings) - {""}) > 2
    return [at for at, meaning in zip(spans, meanings, strict=True) if not (is_legend and meaning)]


def _ends_acceptance(entries: list[_Entry], masked: str) -> bool:
    accepted = [entry for entry in entries if STAGE[entry.status]]
    return [entry.status for entry in accepted] == [ADRStatus.ACCEPTED] and is_undoing(masked)


def _is_list_of_choices(listed: set[ADRStatus]) -> bool:
    return len(listed) > 3 or {ADRStatus.ACCEPTED, ADRStatus.REJECTED, ADRStatus.PROPOSED} <= listed


def _opens_with_link_keyword(masked: str) -> bool:
    word = WORD.search(masked)
    return bool(word and LINKS.at(masked, word.start()) and not STATUSES.at(masked, word.start()))


def _is_new_entry(document: Document, field: Field, entry: _Entry) -> bool:
    """A later line of a value counts where it is a statement, not a sentence running on."""
    line, start, end = entry.span
    if field.form in ("column", "front"):
        return True
    above = document.prose[line - 1].strip()
    runs_on = above[-1:].isalpha() and document.prose[line].lstrip()[0].islower()
    word = fold(document.prose[line][start:end])
    is_about_work = word in _NEXT_STEPS or (word in PROGRESS and entry.date is None)
    is_one_verdict = STAGE[entry.status] == 1 and _is_one_verdict(document, field, entry)
    is_about_part = STAGE[entry.status] > 1 and _names_a_thing(document, entry.span)
    return entry.stands_alone and not (runs_on or is_about_work or is_one_verdict or is_about_part)


def _is_one_verdict(document: Document, field: Field, entry: _Entry) -> bool:
    """Below a bare "Proposed", an undated "Approved by Ann" is her word and not yet the team's."""
    after = document.prose[entry.span.line][entry.span.end :].lstrip("* ")
    if entry.date or not after.startswith(("by ", "by:", ":")):
        return False
    if is_placeholder(after.removeprefix("by")):
        return True
    is_reason = after[0] == ":" and entry.status is ADRStatus.REJECTED
    return not is_reason and not re.search(r":|\bby\b", document.text(field.spans[0])[:200])


def _banner(document: Document, field: Field) -> Statement | None:
    """A header line that is a status with no label, as in "> Superseded by ADR-5"."""
    if field.role == LinkKind.SUPERSEDED_BY and field.form in ("line", "below", "cell"):
        named = pointers(document.text(field.spans[0]), document.path, {})
        word = STATUSES.at(document.prose[field.label.line], field.label.start)
        span = field.label._replace(end=word.end) if word else None
        return Statement(ADRStatus.SUPERSEDED, field, span) if named and span else None
    if field.role or not field.spans or field.label.line >= document.header_end:
        return None
    is_note = fold(document.text(field.label)) in _NOTE_LABELS
    span = field.spans[0] if is_note else field.spans[0]._replace(start=field.label.start)
    if document.prose[span.line].startswith("  ") and document.prose[span.line].lstrip()[0] in "-*":
        return None
    text = document.text(span)[:_LONGEST_STATEMENT]
    entry = _entry(document, span, text, masked_line(text))
    if not entry or not entry.stands_alone or "](#" in text or span.line != field.label.line:
        return None
    is_plain = fold(document.text(entry.span)) in _BANNER_WORDS or not text.isascii()
    return Statement(entry.status, field, entry.span) if is_plain else None


def _entry(document: Document, span: Span, text: str, masked: str) -> _Entry | None:
    chosen = stated_in(text, masked)
    if chosen is None:
        return None
    status = ADRStatus(chosen.meaning)
    after = masked[chosen.end :].lstrip(" *")
    keyword = LINKS.at(masked, chosen.start)
    # German "Ersetzt" is both "superseded" and "supersedes".
    if keyword and keyword.meaning == LinkKind.SUPERSEDES and re.match(r":?[ *]*(§|ADR|\d)", after):
        return None
    is_qualified = PARTLY.meaning(after.partition(")")[0][:40])
    if PARTLY.at(after, 0) or (status is ADRStatus.SUPERSEDED and is_qualified):
        return None
    line = document.lines[span.line][:_LONGEST_STATEMENT]
    date = next((found.date for found in find_dates(blank(LINK, line))), None)
    is_active = status is ADRStatus.SUPERSEDED and re.match(r"ADR\W?\d|§", after)
    stands_alone = is_complete(masked, chosen) or (date is not None and not is_active)
    where = Span(span.line, span.start + chosen.start, span.start + chosen.end)
    return _Entry(status, where, date, stands_alone)
