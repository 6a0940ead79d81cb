"""Reading the status. A wrong one is worse than none, so doubt gives `unknown`.

A value is read clause by clause. The first gives the status, and a later one changes it only where
it plainly tells what became of this record.
"""

import datetime as dt
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document, Field, Span
from lifecycle.formats.read.labels import (
    fields_between,
    is_about_a_part,
    is_placeholder,
    may_be_a_sign_off,
)
from lifecycle.formats.read.links import (
    LINK,
    STRUCK,
    VERB_LAST,
    blank,
    find_mentions,
    link_parts,
    pointers,
)
from lifecycle.formats.read.vocabulary import (
    ADVERBIALS,
    AMENDED,
    FILLERS,
    LINK_ROLES,
    LINKS,
    PARTLY,
    STATUSES,
    WORD,
    fold,
    is_first_choice,
    listed,
)

_STAGE: Final = {
    ADRStatus.PROPOSED: 0,
    ADRStatus.ACCEPTED: 1,
    ADRStatus.REJECTED: 1,
    ADRStatus.DEPRECATED: 2,
    ADRStatus.SUPERSEDED: 3,
}
_NOISE: Final = re.compile(
    r"(?:\[ \]|☐|⬜)[^\[☐☑☒✅⬜]*|\[[xX]\]|</?[a-zA-Z][^<>]{0,300}>|:[a-z][\w+-]{0,40}:"
    r"|\{[.:#][^{}]{0,100}\}|\[\.?[\w. -]{1,40}\](?=#)|&\w+;|\bicon:[\w-]+\[[^\]]{0,40}\]"
    r"|(?<=\d)T\d\d:[\d:.+Z]*|\bv\d[\d.]*"
)

_MOST_CLAUSES: Final = 40
_CLAUSE: Final = r"(?i)->|=>|[→⇒➡➔⟶,;.(\[–—|/]|\s-|\b(?=(?:and|but|then|or|oder|ou)\b)"
_THEN: Final = r"(?i)[>→⇒➡➔⟶]|\b(?:later|then|now|subsequently|eventually|finally|since|but)\b"
_CHOICE: Final = r"(?i)[|/]|\b(?:or|oder|ou)\b"
#: These end an acceptance, or a retirement, without giving another status.
_UNDONE: Final = r"reverted|reversed|rolled back|rescinded|overturned|undone|retracted|backed out"
_TURN: Final = re.compile(rf"(?i)(?:{_UNDONE}|reinstated|revived|reopened)\b")
_WAITING: Final = r"(?i)\b(?:pending|a?waiting|awaits|needs?|subject to|yet|until|once|if)\b"
_WHEN: Final = r"[\s*:(]*(?:(?:on|in|since|as of) )?(?:[A-Z][a-z]{2,8} |v)?\d"
_ANOTHER_RECORD: Final = r"§|(?i:adr)\W*\d"
# A verb or a word of cause, which makes the text after "Deprecated:" a reason.
_REASON: Final = (
    r"(?i)\b(?:is|was|are|were|has|have|had|no|not|never|we|it|because|since|see|use|favou?r|too"
    r"|now|by|as of|obsolete|\w{3,}ed)\b|n't\b|\b(?:19|20)\d\d\b|^\W*0*\d+\W*$|\]\(|adr\W*\d"
)
_STATUS_LABEL: Final = re.compile(r"[\W_]{0,8}status\W", re.IGNORECASE)
_LONGEST_STATEMENT: Final = 2000


@lru_cache(maxsize=256)
def _masked(text: str) -> str:
    """`text` with all that cannot be the status blanked, keeping every column."""

    def without_address(link: re.Match[str]) -> str:
        label, address = link_parts(link)
        whole = STATUSES.meaning(label) or not address
        keyword = LINKS.at(label, 0)
        if not whole and not (keyword and keyword.meaning == LinkKind.SUPERSEDED_BY):
            return "§".ljust(len(link[0]))
        return (" " * link[0].find(label) + label).ljust(len(link[0]))

    masked = LINK.sub(without_address, blank(_NOISE, blank(STRUCK, text)))
    for _, start, end in list(find_dates(masked)):
        masked = masked[:start] + " " * (end - start) + masked[end:]
    return masked.replace("%20", "   ").replace("_", " ")


class _Entry(NamedTuple):
    """A clause that opens with a status."""

    status: ADRStatus
    #: The status word. Empty before words such as "Amended by", which only imply it.
    span: Span
    #: What stands between the last clause and the word, and what follows it on the line.
    lead: str
    rest: str
    date: dt.date | None
    opens_line: bool
    #: Not just the first word of a sentence, as in "Deprecated options are listed below".
    is_complete: bool


def _entries(document: Document, span: Span) -> Iterator[_Entry]:
    text = document.text(span)[:_LONGEST_STATEMENT]
    masked, line = _masked(text), document.lines[span.line][:_LONGEST_STATEMENT]
    date = next((found.date for found in find_dates(blank(LINK, line))), None)
    starts = [0, *(found.start() for found in re.finditer(_CLAUSE, masked))][:_MOST_CLAUSES]
    position = 0
    for start in starts:
        # After another record's name, the rest of the sentence may be about that one.
        sentence = re.split(r"[.;][\s*]", masked[: start + 2])[-1][:-2]
        if start < position or re.search(_ANOTHER_RECORD, sentence):
            continue
        while found := _opening_status(masked, start):
            status, first, position = found
            where = Span(span.line, span.start + first, span.start + position)
            opens_line = not fold(masked[:start])
            is_whole = first == position or _is_complete(masked, first, position)
            yield _Entry(
                status, where, masked[start:first], text[position:], date, opens_line, is_whole
            )
            # As in "Proposal rejected".
            if first == position or not re.match(r" +\w", masked[position:]):
                break
            start = position
    verb = None if position else VERB_LAST.search(masked)
    if verb and not re.search("部分|一部|일부", masked):
        where = Span(span.line, *(span.start + at for at in verb.span(verb.lastindex or 0)))
        yield _Entry(ADRStatus.SUPERSEDED, where, "", "", date, True, True)


def _opening_status(masked: str, start: int) -> tuple[ADRStatus, int, int] | None:
    """The status that a clause opens with after any filler, and where its word is."""
    for word in WORD.finditer(masked, start):
        at, lead = word.start(), masked[start : word.start()]
        if re.search(rf"{_ANOTHER_RECORD}|\w.*[,;.(|/]|[\"“]", lead):
            break
        phrase, partly = STATUSES.at(masked, at), PARTLY.at(masked, at)
        if phrase and phrase.meaning == ADRStatus.SUPERSEDED:
            rest = masked[phrase.end :]
            # German "Ersetzt" is both "superseded" and "supersedes".
            if LINKS.meaning(word[0]) and re.match(r":?[ *]*(§|ADR|\d)", rest):
                break
            remark = re.sub(rf"(?:\bby\b|{_ANOTHER_RECORD})\d*", "|", re.split(r"[.;]\s", rest)[0])
            if any(map(PARTLY.meaning, remark.split("|"))):
                return ADRStatus.ACCEPTED, at, at
        if phrase:
            return ADRStatus(phrase.meaning), at, phrase.end
        if turn := _TURN.match(masked, at):
            return ADRStatus.UNKNOWN, *turn.span()
        following = partly and WORD.search(masked, partly.end)
        if AMENDED.at(masked, at) or (following and _is_replacement(following[0])):
            return ADRStatus.ACCEPTED, at, at
        if not (FILLERS.meaning(word[0]) or re.fullmatch(f"{_THEN}|{_CHOICE[4:]}", word[0])):
            break
    return None


def _is_replacement(word: str) -> bool:
    return STATUSES.meaning(word) == ADRStatus.SUPERSEDED or bool(AMENDED.meaning(word))


def _is_complete(masked: str, start: int, end: int) -> bool:
    after = masked[end:].lstrip(" *")
    if re.match(r"(?:by)?:", after):
        return not is_placeholder(after.removeprefix("by")) or "§" in after
    if re.match(_ANOTHER_RECORD, after) and "en" in STATUSES.languages(masked[start:end]):
        return False
    word, keyword = WORD.match(after), LINKS.at(masked, start)
    return not word or bool(ADVERBIALS.meaning(word[0]) or (keyword and keyword.end > end))


def _follows(document: Document, old: _Entry, new: _Entry, later_text: str) -> bool:
    """Whether `new` tells what became of the record after `old`."""
    word = fold(document.text(new.span))
    is_told = bool(re.search(_THEN, new.lead)) or (not new.lead.strip(" ") and not new.opens_line)
    if new.status is ADRStatus.UNKNOWN:
        is_undoing = bool(re.match(_UNDONE, word))
        return bool(_STAGE.get(old.status)) and is_undoing == (old.status is ADRStatus.ACCEPTED)
    if re.search(r"[>→⇒➡➔⟶]", new.lead[:3]) or old.status is ADRStatus.UNKNOWN:
        return new.is_complete
    step = _STAGE[new.status] - _STAGE[old.status]
    if step < 0 or new.status is old.status or not new.is_complete:
        return False
    is_dated = re.match(_WHEN, new.rest) or (new.opens_line and new.date)
    if _STAGE[new.status] == 1 and old.status is ADRStatus.PROPOSED:
        # In "Draft - accepted by team A" one party has answered, and the record is still open.
        is_open = re.search(_WAITING, later_text) or word.startswith("not ")
        if is_open or (word in listed("progress") and not (is_dated or is_told)):
            return False
    if is_told:
        return True
    if "(" in new.lead and (not step or re.search(r"(?i)\bwas\b", new.lead)):
        return False
    rest = _masked(new.rest)
    if is_dated or not fold(re.split(_CLAUSE, rest)[0]):
        return True
    if _STAGE[new.status] > 1:
        names_successor = re.match(rf"[^.;(]{{0,20}}(?:{_ANOTHER_RECORD})", rest)
        return bool(names_successor) or (new.opens_line and not _names_a_thing(document, new.span))
    # Below a bare "Proposed", an undated "Approved by Ann" is her word and not yet the team's.
    is_reason = new.status is ADRStatus.REJECTED and not rest.startswith(" by")
    return new.opens_line and bool(is_reason or re.search(r":|\bby\b", old.rest[:200]))


class Statement(NamedTuple):
    status: ADRStatus
    field: Field
    #: The status word; or, for `unknown`, the first line of the value, if it has one.
    span: Span | None
    #: How many dated entries the field lists, when it is a history.
    entries: int = 0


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
    return bool(fold(after)) and not re.search(_REASON, after)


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
        if is_at_edge and found[1].lower() in listed("banner") and STATUSES.meaning(found[1]):
            span = Span(title.line, *(title.column + at for at in found.span(1)))
            field = Field("", "prose", span._replace(end=span.start), [span])
            return [Statement(ADRStatus(STATUSES.meaning(found[1])), field, span)]
    return []


def _is_aside(document: Document, field: Field) -> bool:
    """A status that may be a reviewer's, a linked record's or a past one. Any other wins."""
    after = bisect_right(document.sections, field.label.line, key=lambda each: each.heading.end)
    section = document.sections[after - 1] if after else None
    if section and field.label.line < section.own_end:
        is_past = "history" in section.heading.text.lower()
        if is_past or section.role in ("", "other", "links", *LINK_ROLES):
            return True
    return may_be_a_sign_off(document, field)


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
        is_option = section.role == "alternatives_considered"
        is_option = is_option or bool(re.search(r"\d", section.heading.text))
        is_last = section.own_end >= document.body_end
        if is_about_a_part(section) or (not is_last and (section.within or is_option)):
            continue
        lines = range(section.heading.end, section.own_end)
        found += [(at, lines) for at in lines if _STATUS_LABEL.match(document.prose[at])]
    if len(found) != 1 or sum(bool(_STATUS_LABEL.match(line)) for line in document.prose) > 1:
        return []
    [(index, own)] = found
    lines = document.paragraph(index)
    around = fields_between(document, max(lines.start, own.start), min(lines.stop, own.stop))
    fields = [field for field in around if field.role]
    stated = [_statement(document, field) for field in fields if field.role == "status"]
    return fields if overall(stated) is not ADRStatus.UNKNOWN else []


def _statement(document: Document, field: Field) -> Statement:
    spans = [span for span in field.spans if span.start < span.end]
    unknown = Statement(ADRStatus.UNKNOWN, field, spans[0] if spans else None)
    entries: list[_Entry] = []
    is_first = True
    for span in _without_legend(document, spans):
        found, masked = list(_entries(document, span)), _masked(document.text(span)[:300])
        above = document.prose[span.line - 1].rstrip()
        runs_on = above[-1:].isalpha() and masked[:1].islower() and field.form != "column"
        # Below words that are no status, only a line that is one counts.
        may_open = found and found[0].opens_line and (is_first or found[0].is_complete)
        word = fold(document.text(found[0].span)) if found else ""
        is_about_work = not is_first and word in listed("progress")
        if (entries or (may_open and not is_about_work)) and (is_first or not runs_on):
            entries += found
        is_first = is_first and (not fold(masked) or bool(LINKS.at(masked.lstrip("* "), 0)))
        is_first = is_first and not any(document.text(each.span) for each in entries)
    entries = [each for each in entries if document.text(each.span)] or entries
    if not entries:
        return unknown
    if (choices := _choices(entries)) and choices[0] is entries[0]:
        bold = [each for each in choices if each.rest.startswith(("**", "__"))]
        return Statement(bold[0].status, field, bold[0].span) if len(bold) == 1 else unknown
    entries = [each for each in entries if each not in choices]
    lines = {each.span.line: each for each in reversed(entries) if each.opens_line}
    # A review or a discussion that is dated below the decision is a next step.
    dated = [each for each in lines.values() if _STAGE.get(each.status) or each is entries[0]]
    is_history = len(lines) > 1 and all(each.date for each in lines.values())
    standing = entries[0]
    for entry in entries[1:]:
        later = " ".join(document.text(at) for at in spans[:9] if at.line > entry.span.line)
        if _follows(document, standing, entry, f"{entry.rest} {later}"):
            standing = entry
    if is_history and dated and standing.status not in (ADRStatus.SUPERSEDED, ADRStatus.UNKNOWN):
        standing = max(dated, key=lambda each: (each.date, _STAGE.get(each.status, 0)))
    is_undecided = standing.status is ADRStatus.REJECTED and standing.rest.startswith(" yet")
    if standing.status is ADRStatus.UNKNOWN or is_undecided:
        return unknown
    return Statement(standing.status, field, standing.span, len(lines) if is_history else 0)


def _choices(entries: list[_Entry]) -> list[_Entry]:
    """The statuses that a template lists for its user to choose from, if they are still there."""
    first, *others = entries
    # They may be left in brackets after the choice that was made.
    offered = others if len(others) > 2 and re.search(r"[(\[]", first.rest[:5]) else entries
    is_bare = all(not fold(re.split(_CLAUSE, each.rest)[0].partition(" by")[0]) for each in offered)
    is_story = first.date or any(re.search(_THEN, each.lead) for each in offered)
    statuses = {each.status for each in offered}
    is_choice = any(re.search(_CHOICE, each.lead) for each in offered[1:])
    is_open = re.match(r"[\s*]*\|\s*(?:…|\.\.\.)", offered[-1].rest)
    is_long = offered is others or len(statuses) > 3 or {*list(ADRStatus)[:3]} <= statuses
    is_list = is_open or (is_choice and len(statuses) > 1) or (is_bare and is_long)
    return offered if is_list and not is_story else []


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


def _banner(document: Document, field: Field) -> Statement | None:
    """A header line that is a status with no label, as in "> Superseded by ADR-5"."""
    if field.role == LinkKind.SUPERSEDED_BY and field.form in ("line", "below", "cell"):
        named = pointers(document.text(field.spans[0]), document.path, {})
        word = STATUSES.at(document.prose[field.label.line], field.label.start)
        span = field.label._replace(end=word.end) if word else None
        return Statement(ADRStatus.SUPERSEDED, field, span) if named and span else None
    if field.role or not field.spans or field.label.line >= document.header_end:
        return None
    is_note = fold(document.text(field.label)) in listed("note")
    span = field.spans[0] if is_note else field.spans[0]._replace(start=field.label.start)
    if document.prose[span.line].startswith("  ") and document.prose[span.line].lstrip()[0] in "-*":
        return None
    text = document.text(span)[:_LONGEST_STATEMENT]
    entry = next(_entries(document, span), None)
    if not (entry and entry.opens_line and entry.is_complete and document.text(entry.span)):
        return None
    if entry.status is ADRStatus.UNKNOWN or "](#" in text or span.line != field.label.line:
        return None
    is_plain = fold(document.text(entry.span)) in listed("banner") or not text.isascii()
    return Statement(entry.status, field, entry.span) if is_plain else None
