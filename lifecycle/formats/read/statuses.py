"""Reading the status. A wrong one is worse than none, so doubt gives `unknown`."""

import datetime as dt
import re
from bisect import bisect_right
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
    FILLERS,
    LINK_ROLES,
    LINKS,
    PARTLY,
    STATUSES,
    WORD,
    Phrase,
    fold,
    is_first_choice,
)

STAGE: Final = {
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
#: These report on the work that follows from a decision as often as on the decision.
PROGRESS: Final = frozenset({"implemented", "done", "complete", "completed", "shipped", "active"})
_MOST_CLAUSES: Final = 12
# Few lines need these, so they are compiled on first use.
_THEN: Final = r"(?:later|then|now|subsequently|eventually|afterwards|finally|since)"
_CLAUSE: Final = (
    r"(?i)(?:[,;.(–—]|\s-|\s(?=and\b|but\b|then\b))[\s*]*+(?:(?:and|but|it|this|was|has|been)\s++)*+"
    rf"({_THEN}\s++)?(?:(?:was|been)\s++)?(?=\w)"
)
_UNDONE: Final = (
    r"(?i:reverted|reversed|rolled back|rescinded|overturned|undone|retracted|backed out)\b"
)
_REVIVED: Final = r"(?i:reinstated|revived|reopened)\b"
_WAITING: Final = r"(?i)\b(?:pending|a?waiting|awaits|needs?|subject to|not yet|until|once|if)\b"
_WHEN: Final = r"[\s*:(]*(?:(?:on|in|since|as of) )?(?:[A-Z][a-z]{2,8} |v)?\d"
_ANOTHER_RECORD: Final = r"§|(?i:adr)\W*\d"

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


@lru_cache(maxsize=256)
def masked_line(text: str) -> str:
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


@lru_cache(maxsize=256)
def stated_in(text: str, masked: str) -> Phrase | None:
    """The word that gives the status. `masked` is `text` with all else that may mislead blanked."""
    masked = _without_partial_supersession(masked)
    chain = _chain(masked)
    chosen = _choose(chain, text, masked) if chain else None
    if chosen and chosen.meaning == ADRStatus.REJECTED and masked.startswith(" yet", chosen.end):
        return None
    return (
        _last_word(chosen, text, masked) if chosen and WORD.search(masked, chosen.end) else chosen
    )


def _without_partial_supersession(masked: str) -> str:
    """In "superseded by ADR-9 in part" the hedge comes last, and the record still stands."""
    tail = re.search(r"[§\d]\s*+([^§\d]{6,30})$", masked.rstrip())
    if not tail or not PARTLY.meaning(tail[1]):
        return masked
    phrases = (STATUSES.at(masked, word.start()) for word in WORD.finditer(masked))
    cut = next((p.start for p in phrases if p and p.meaning == ADRStatus.SUPERSEDED), len(masked))
    return masked[:cut].ljust(len(masked))


def is_undoing(masked: str) -> bool:
    """As in "Reverted in v2", which fits none of the statuses but ends an acceptance."""
    return bool(re.match(rf"(?i)\W*(?:{_THEN}\s)?{_UNDONE}", masked))


def is_complete(masked: str, phrase: Phrase) -> bool:
    """Whether a status word is a statement, unlike in "deprecated options" or "Accepted: TBD"."""
    after = masked[phrase.end :].lstrip(" *")
    if after.startswith(":"):
        return not is_placeholder(after) or "§" in after
    if after.startswith("§") and "en" in STATUSES.languages(masked[phrase.start : phrase.end]):
        return False
    word = WORD.match(after)
    keyword = LINKS.at(masked, phrase.start)
    return not word or bool(ADVERBIALS.meaning(word[0]) or (keyword and keyword.end > phrase.end))


def _chain(masked: str) -> list[Phrase]:
    """The status words that open a value, with nothing but filler between them."""
    chain: list[Phrase] = []
    position = 0
    while word := WORD.search(masked, position):
        if not chain and re.search(_ANOTHER_RECORD, masked[: word.start()]):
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
    if len(chain) > 3 and re.search(r"[(\[]", masked[first.end : chain[1].start]):
        # The template's choices, left in brackets after the one that was made.
        is_plain_list = next(find_dates(text), None) is None and not _ARROW.search(between)
        if is_plain_list:
            return first
    if _ARROW.search(between):
        return chain[-1]
    is_dated = next(find_dates(text[: chain[-1].start]), None) is not None
    is_story = is_dated or re.search(rf"(?i)\b{_THEN}\b", between)
    if not is_story and (_CHOICE.search(between) or len(meanings) > 2):
        marked = [phrase for phrase in chain if text[: phrase.start].endswith(("**", "__"))]
        return marked[0] if len(marked) == 1 else None
    latest = max(chain, key=lambda phrase: STAGE[ADRStatus(phrase.meaning)])
    if first.meaning == ADRStatus.PROPOSED and STAGE[ADRStatus(latest.meaning)] == 1:
        # In "Draft - accepted by team A" one party has answered, and the record is still open.
        after = masked[latest.end :]
        is_remark = WORD.search(after) and re.search(r"[^\w\s*]", masked[first.end : latest.start])
        word = masked[latest.start : latest.end].lower()
        is_no_verdict = word.startswith("not ") or (word in PROGRESS and not is_story)
        if is_no_verdict or re.search(_WAITING, after) or (is_remark and not is_story):
            return first
    return latest if is_complete(masked, latest) else first


def _last_word(chosen: Phrase, text: str, masked: str) -> Phrase | None:
    """Follow a line such as "Accepted by the board, later rejected" to its end."""
    for clause in islice(re.compile(_CLAUSE).finditer(masked, chosen.end), _MOST_CLAUSES):
        if re.search(_ANOTHER_RECORD, masked[chosen.end : clause.start()]):
            break
        turn = _UNDONE if chosen.meaning == ADRStatus.ACCEPTED else _REVIVED
        if chosen.meaning != ADRStatus.PROPOSED and re.match(turn, masked[clause.end() :]):
            return None
        later = STATUSES.at(masked, clause.end())
        if not later or later.meaning in (ADRStatus.PROPOSED, chosen.meaning):
            continue
        keyword = LINKS.at(masked, later.start)
        names_successor = (
            later.meaning == ADRStatus.SUPERSEDED
            and keyword
            and keyword.meaning == LinkKind.SUPERSEDED_BY
            and re.match(rf"[\s*:]*(?:{_ANOTHER_RECORD})", masked[keyword.end :])
        )
        is_over = STAGE[ADRStatus(later.meaning)] < STAGE[ADRStatus(chosen.meaning)]
        is_settled = not (is_over or re.search(_WAITING, masked[later.end :]))
        is_bare = clause[0].strip() == "," and not WORD.search(masked, later.end)
        is_turn = chosen.meaning == ADRStatus.ACCEPTED and (
            "but" in clause[0] or (is_bare and not WORD.search(masked, chosen.end, later.start))
        )
        is_next = (
            clause[1]
            or is_turn
            or (
                clause[0][0] in ".;,"
                and STAGE[ADRStatus(later.meaning)] > STAGE[ADRStatus(chosen.meaning)]
                and re.match(_WHEN, text[later.end :])
            )
        )
        if names_successor or (is_next and is_settled and is_complete(masked, later)):
            chosen = later
    return chosen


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
