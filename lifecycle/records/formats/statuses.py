"""Reading the status. A wrong one is worse than none, so doubt gives `unknown`."""

import datetime as dt
import re
from typing import Final, NamedTuple

from lifecycle.core.vocabulary import ADRStatus, LinkKind
from lifecycle.records.formats.dates import find_dates
from lifecycle.records.formats.document import Document, Field, Span
from lifecycle.records.formats.fields import fields_between, is_placeholder
from lifecycle.records.formats.mentions import LINK, STRUCK, VERB_LAST, blank, link_parts, pointers
from lifecycle.records.formats.words import (
    ADVERBIALS,
    FILLERS,
    LINKS,
    PARTLY,
    STATUSES,
    WORD,
    Phrase,
    fold,
    is_first_choice,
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
_ARROW: Final = re.compile(r"->|=>|→|⇒|➡|➔|⟶")
_CHOICE: Final = re.compile(r"[|/]|\b(?:or|oder|ou|o)\b", re.IGNORECASE)
_BANNER_WORDS: Final = frozenset({*ADRStatus, "superceded", "approved", "draft", "obsolete"})
# Below a status, these report on the work that follows from the decision.
_NEXT_STEPS: Final = frozenset({"review", "pending", "open", "discussion"})
_PROGRESS: Final = frozenset({"implemented", "done", "complete", "completed", "shipped", "active"})
_STATUS_LABEL: Final = re.compile(r"[\W_]{0,8}status\W", re.IGNORECASE)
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
    labelled = [_statement(document, field) for field in fields if field.role == "status"]
    # Beside a plain "Status", a "State" or "Current status" is about something else.
    plain = [
        each for each in labelled if is_first_choice("status", document.text(each.field.label))
    ]
    if overall(plain) is not ADRStatus.UNKNOWN:
        return [each for each in labelled if each.field.form in ("front", "badge") or each in plain]
    if labelled:
        return labelled
    for field in fields:
        if field.form != "front" and (banner := _banner(document, field)):
            return [banner]
    return []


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
        if section.own_end < document.body_end and (section.within or is_option):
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
    for span in spans:
        text = document.text(span)[:_LONGEST_STATEMENT]
        masked = _masked(text)
        entry = _entry(document, span, text, masked)
        if entry and (is_first or _is_new_entry(document, field, entry)):
            entries.append(entry)
        is_first = is_first and (not fold(masked) or _opens_with_link_keyword(masked))
    dated = {entry.date for entry in entries}
    if len(entries) > 1 and None not in dated:
        latest = max(entries, key=lambda entry: (entry.date, _STAGE[entry.status], entry.span))
        return Statement(latest.status, field, latest.span, len(entries))
    if not entries or _is_list_of_choices({entry.status for entry in entries}):
        return Statement(ADRStatus.UNKNOWN, field, spans[0] if spans else None)
    latest = max(entries, key=lambda entry: (_STAGE[entry.status], entry.span))
    first = next(entry for entry in entries if entry.status is latest.status)
    return Statement(first.status, field, first.span)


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
    is_about_work = word in _NEXT_STEPS or (word in _PROGRESS and entry.date is None)
    return entry.stands_alone and not runs_on and not is_about_work


def _banner(document: Document, field: Field) -> Statement | None:
    """A header line that is a status with no label, as in "> Superseded by ADR-5"."""
    if field.role == LinkKind.SUPERSEDED_BY and field.form in ("line", "below", "cell"):
        named = pointers(document.text(field.spans[0]), document.path, {})
        word = STATUSES.at(document.prose[field.label.line], field.label.start)
        span = field.label._replace(end=word.end) if word else None
        return Statement(ADRStatus.SUPERSEDED, field, span) if named and span else None
    if field.role or not field.spans or field.label.line >= document.header_end:
        return None
    span = field.spans[0]._replace(start=field.label.start)
    text = document.text(span)[:_LONGEST_STATEMENT]
    entry = _entry(document, span, text, _masked(text))
    if not entry or not entry.stands_alone or "](#" in text or span.line != field.label.line:
        return None
    is_plain = fold(document.text(entry.span)) in _BANNER_WORDS or not text.isascii()
    return Statement(entry.status, field, entry.span) if is_plain else None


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


def _entry(document: Document, span: Span, text: str, masked: str) -> _Entry | None:
    chain = _chain(masked)
    chosen = _choose(chain, text, masked) if chain else None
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
    stands_alone = date is not None or _is_complete(masked, chosen)
    where = Span(span.line, span.start + chosen.start, span.start + chosen.end)
    return _Entry(status, where, date, stands_alone)


def _chain(masked: str) -> list[Phrase]:
    """The status words that open a value, with nothing but filler between them."""
    chain: list[Phrase] = []
    position = 0
    while word := WORD.search(masked, position):
        if not chain and re.search(r"§|(?i:adr)\W*\d", masked[: word.start()]):
            break
        phrase = STATUSES.at(masked, word.start())
        if phrase:
            chain.append(phrase)
        elif not (FILLERS.meaning(word[0]) or (chain and _CHOICE.fullmatch(word[0]))):
            keyword = LINKS.at(masked, chain[-1].start) if chain else None
            if not keyword or keyword.end < word.end():
                break
        position = phrase.end if phrase else word.end()
    if not chain and (verb := VERB_LAST.search(masked)) and not re.search("部分|一部|일부", masked):
        return [Phrase(ADRStatus.SUPERSEDED, *verb.span(verb.lastindex or 0))]
    return chain


def _choose(chain: list[Phrase], text: str, masked: str) -> Phrase | None:
    first = chain[0]
    between = masked[first.end : chain[-1].start]
    meanings = {phrase.meaning for phrase in chain}
    if len(meanings) == 1:
        is_open_list = re.match(r"[\s*]*\|\s*(?:…|\.\.\.)", masked[chain[-1].end :])
        return None if is_open_list else first
    if _ARROW.search(between):
        return chain[-1]
    is_dated = next(find_dates(text[: chain[-1].start]), None) is not None
    if not is_dated and (_CHOICE.search(between) or len(meanings) > 2):
        marked = [phrase for phrase in chain if text[: phrase.start].endswith(("**", "__"))]
        return marked[0] if len(marked) == 1 else None
    latest = max(chain, key=lambda phrase: _STAGE[ADRStatus(phrase.meaning)])
    return latest if _is_complete(masked, latest) else first


def _is_complete(masked: str, phrase: Phrase) -> bool:
    """Whether a status word is a statement, unlike in "deprecated options" or "Accepted: TBD"."""
    after = masked[phrase.end :].lstrip(" *")
    if after.startswith(":"):
        return not is_placeholder(after) or "§" in after
    word = WORD.match(after)
    keyword = LINKS.at(masked, phrase.start)
    return not word or bool(ADVERBIALS.meaning(word[0]) or (keyword and keyword.end > phrase.end))
