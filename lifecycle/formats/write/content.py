"""Writing a record's title, date, short lists such as its tags, and sections."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.formats.read.document import (
    BOLD_LEVEL,
    CONFLICT_MARK,
    Document,
    Span,
    find_definitions,
)
from lifecycle.formats.read.page import Page
from lifecycle.formats.read.titles import Title
from lifecycle.formats.read.trailer import shared_start
from lifecycle.formats.read.vocabulary import CONTENT_ROLES, fold, heading_role, rank, spell
from lifecycle.formats.write.draft import (
    Lines,
    PageEdit,
    insert_block,
    remove_field,
    remove_lines,
    replace,
    set_front,
    with_heading_text,
    with_value,
)

_ORDER: Final = ("context", "decision", "rationale", "alternatives_considered", "consequences")
_MADR_ORDER: Final = ("context", "alternatives_considered", "decision", "rationale", "consequences")
_MADR_HEADINGS: Final = {
    "context": "Context and Problem Statement",
    "alternatives_considered": "Considered Options",
}
_OPTION: Final = re.compile(r'[^"\n]{0,200}[^"\n.!?:]')
_MOST_BATCHES: Final = 20
_ALTERNATIVES: Final = "alternatives_considered"
_DECISION_PARTS: Final = ("decision", "rationale", _ALTERNATIVES)


def write_title(draft: PageEdit, title: str) -> None:
    text = draft.one_line(unicodedata.normalize("NFC", title)).replace("<!--", "&lt;!--")
    if not text:
        return
    old = draft.page.titles[0].text
    places = [at for at, each in enumerate(draft.page.titles) if each.text == old]
    for position in reversed(places):
        for form in (text, draft.literal(text)):
            page = draft.page

            def is_titled(new: Page, position: int = position, form: str = form) -> bool:
                shown = new.titles[position : position + 1]
                return any(each.span and form.endswith(each.text) for each in shown)

            if draft.attempt([_retitled(page, page.titles[position], form)], ["title"], is_titled):
                break


def write_date(draft: PageEdit, date: dt.date | None) -> None:
    draft.give("date", date, _dated(draft.page, date))


def write_names(draft: PageEdit, role: str, names: list[str]) -> None:
    """Where the page cannot give them exactly it gives none, and the trailing section does."""
    is_showable = all(name == draft.one_line(name) for name in names)
    for wanted in [names, []] if is_showable else [[]]:
        page = draft.page
        if page.values[role] == wanted or draft.give(role, wanted, _named(page, role, wanted)):
            return


def _retitled(page: Page, title: Title, text: str) -> Lines:
    document = page.document
    if title.field and title.field.form == "front":
        return set_front(document, document.text(title.field.label), title.prefix + text)
    if title.field and title.span:
        return replace(document, title.field, title.span, text)
    if title.span:
        return with_heading_text(document, title.span, text)
    if heading := document.title:
        end = heading.column + len(heading.text)
        return with_heading_text(document, Span(heading.line, end, end), f": {text}")
    return insert_block(document.lines, document.body_start, document.markup.heading(text, 1))


def _dated(page: Page, date: dt.date | None) -> Iterator[Lines]:
    document, span = page.document, page.dated[1]
    holders = [f for f in page.fields if span and any(at.line == span.line for at in f.spans)]
    field = page.field("date") or next(iter(holders), None)
    if field and date and (span or field.spans):
        place = span if span and field in holders else field.spans[0]
        yield replace(document, field, place, date.isoformat())
    elif field and field.role == "date":
        yield remove_field(page, field)
    if date and document.front:
        yield set_front(document, "date", date.isoformat())


def _named(page: Page, role: str, names: list[str]) -> Iterator[Lines]:
    document, field = page.document, page.field(role)
    if field is None:
        if document.front and any(each.field.form == "front" for each in page.statements):
            yield set_front(document, "decision-makers" if role == "deciders" else role, names)
        return
    if not names and field.form != "cell":
        yield remove_field(page, field)
    if field.form == "front":
        yield set_front(document, document.text(field.label), names)
    elif field.spans and (
        role != "scope" or page.values[role] or not document.text(field.spans[0])
    ):
        shown = map(document.markup.code, names) if role == "scope" else names
        yield with_value(document, field, ", ".join(shown))


def write_content(draft: PageEdit, before: ADREntity, after: ADREntity) -> None:
    if before.context != after.context:
        _write_text(draft, "context", after.context, ["context"])
    is_redecided = (before.decision, before.rationale) != (after.decision, after.rationale)
    options, was_sentence = draft.page.values[_ALTERNATIVES], draft.page.content.choice
    if is_redecided:
        _write_decision(draft, before, after)
    for role in (_ALTERNATIVES, "consequences"):
        old, new = getattr(before, role), getattr(after, role)
        # The option that was chosen until now is in the list too.
        is_moved = role == _ALTERNATIVES and draft.page.values[role] != options
        if is_moved and (was_sentence or old != new):
            old = draft.page.values[role]
        if old != new:
            _write_items(draft, role, old, new, keep_heading=after.author is not None)


def _is_madr(page: Page) -> bool:
    sections = page.content.sections("decision")
    return bool(sections) and fold(sections[0].heading.text).endswith("decision outcome")


def _write_decision(draft: PageEdit, before: ADREntity, after: ADREntity) -> None:
    page = draft.page
    decision, rationale = after.decision, after.rationale
    was_sentence = page.content.choice is not None
    is_option = _OPTION.fullmatch(decision) and decision not in after.alternatives_considered
    is_sentence = is_option and (was_sentence or (_is_madr(page) and before.decision != decision))
    if is_sentence:
        is_clause = re.match(r"[a-z]|[-*] ", rationale) and not page.content.sections("rationale")
        gap = " " if rationale[:1].isalpha() else "\n\n"
        ending = f", because{gap}{rationale}" if is_clause else "."
        text = f'Chosen option: "{decision}"{ending}'
        if _write_text(draft, "decision", text, _DECISION_PARTS, as_given=True):
            if not is_clause:
                _write_text(draft, "rationale", rationale, ["rationale"])
            return
    if was_sentence or (before.decision != decision and not _fill_stand_in(draft, decision)):
        changing = _DECISION_PARTS if was_sentence else ["decision", _ALTERNATIVES]
        _write_text(draft, "decision", decision, changing)
    if was_sentence or before.rationale != rationale:
        _write_text(draft, "rationale", rationale, _DECISION_PARTS)


def _fill_stand_in(draft: PageEdit, decision: str) -> bool:
    """A folder that decides under "Proposal" or "What" needs no heading "Decision" beside it."""
    content = draft.page.content
    if content.has_list("decision") or draft.page.values["decision"] or not decision.strip():
        return False
    lines = draft.showable(decision).strip("\n").rstrip().split("\n")
    places = (
        insert_block(draft.document.lines, section.heading.end, lines)
        for section in content.stand_ins()[:1]
        if not content.body(section) and rank("gist", section.heading.text) <= rank("gist", "what")
    )
    return draft.give("decision", decision, places)


def _write_text(
    draft: PageEdit, role: str, text: str, changing: Sequence[str], as_given: bool = False
) -> bool:
    lines = draft.showable(text).strip("\n").rstrip().split("\n") if text.strip() else []
    if draft.page.content.stated(role) == "\n".join(lines) and (lines or role != "decision"):
        return True
    for form in [lines] if as_given else _forms(draft, lines):
        words, defined = _without_closing_definitions(draft.document, form)
        shown = "\n".join(words).strip("\n").rstrip()

        def is_whole(page: Page, shown: str = shown) -> bool:
            return page.content.stated(role) == shown

        # Adding the section puts a statement in the place of a guess.
        names = [*changing, "decision"] if not draft.page.content.sections("decision") else changing
        block = [*words, *(["", *defined] if defined else [])]
        if draft.attempt(_placements(draft.page, role, block), names, is_whole):
            return True
    return False


def _without_closing_definitions(document: Document, text: Lines) -> tuple[Lines, Lines]:
    """The text's own words, and those definitions at its end that the file does not have yet."""
    markup, end = document.markup, len(text)
    known = {tuple(document.lines[at.start : at.stop]) for at in {*document.definitions.values()}}
    new: Lines = []
    for lines in reversed(find_definitions(text, markup.scan(text).prose, markup)):
        if not lines.start or any(map(str.strip, text[lines.stop : end])):
            break
        end, block = lines.start, text[lines.start : lines.stop]
        new[:0] = [] if tuple(block) in known else block
    while 0 < end < len(text) and not text[end - 1].strip():
        end -= 1
    return text[:end], new


def _overwritten(document: Document, lines: Lines, gone: range, text: Lines) -> Lines:
    """`text` in place of `gone`. Definitions stay, since any part of the file may use them."""
    held = dict.fromkeys(document.definitions[at] for at in gone if at in document.definitions)
    kept = [lines[at] for each in held if lines[each.start] not in text for at in each]
    block = [*text, *([""] if text and kept else []), *kept]
    return (
        [*lines[: gone.start], *block, *lines[gone.stop :]] if block else remove_lines(lines, gone)
    )


def _forms(draft: PageEdit, lines: Lines) -> Iterator[Lines]:
    """The text as given; then with what would break out of its section made harmless."""
    yield lines
    if lines:
        yield _defused(draft, lines)
        yield draft.document.markup.code_block([f" {line}".rstrip() for line in lines])


def _defused(draft: PageEdit, lines: Lines) -> Lines:
    markup = draft.document.markup
    outline = markup.scan(lines)
    defused = list(lines)
    for index, line in enumerate(lines):
        is_open = bool(outline.closer) and index == outline.open_from
        is_hidden = index not in outline.code and line.strip() and not outline.prose[index].strip()
        is_last = index == len(lines) - 1 and index not in outline.code
        is_rule = is_last and re.fullmatch(r"[-*_' ]{3,}", line)
        if is_open or is_hidden or is_rule or CONFLICT_MARK.match(outline.prose[index]):
            defused[index] = draft.literal(line)
    for heading in outline.headings:
        role, span = heading_role(heading.text), slice(heading.start, heading.end)
        if role in ("status", *CONTENT_ROLES) or not heading.text:
            defused[span] = map(draft.literal, lines[span])
        elif role or heading.end - heading.start > 1:
            defused[span] = [f"**{heading.text}**", *[""] * (heading.end - heading.start - 1)]
        else:
            level = draft.document.section_level + max(heading.level, 2)
            defused[heading.line] = markup.heading(heading.text, level)[0]
    return defused


def _placements(page: Page, role: str, text: Lines) -> Iterator[Lines]:
    document, content = page.document, page.content
    if sections := content.sections(role):
        section = sections[0]
        body = content.body(section)
        if not text and role == "rationale":
            whole = document.filled(section.heading.start, body.stop)
            yield _overwritten(document, document.lines, whole, [])
        if body:
            yield _overwritten(document, document.lines, body, text)
        else:
            lines = document.lines
            yield insert_block(lines, section.heading.end, text) if text else lines
        return
    if (field := content.field(role)) and len(text) <= 1:
        yield with_value(document, field, "".join(text))
    yield from _new_section(page, role, text)


def _new_section(page: Page, role: str, text: Lines) -> Iterator[Lines]:
    document, content = page.document, page.content
    is_madr = _is_madr(page)
    order = _MADR_ORDER if is_madr else _ORDER
    name = (is_madr and _MADR_HEADINGS.get(role)) or spell(role, page.language)
    present = {each: content.sections(each)[0] for each in CONTENT_ROLES if content.sections(each)}
    level = min((each.heading.level for each in present.values()), default=document.section_level)
    places = []
    if is_madr and role in ("rationale", "consequences"):
        decision = present["decision"]
        last = present.get("rationale", decision) if role == "consequences" else decision
        at = document.filled(last.heading.start, content.body(last).stop).stop
        places.append((at, decision.heading.level + 1))
    position = order.index(role)
    later = [present[each] for each in order[position + 1 :] if each in present]
    earlier = [present[each] for each in order[:position] if each in present]
    starts = [each.heading.start for each in later if each.heading.level == level]
    places += [(min(starts), level)] if starts else []
    ends = [each.end for each in earlier if each.heading.level == level and level != BOLD_LEVEL]
    for end in [*sorted(ends)[-1:], document.body_end]:
        places.append((document.filled(0, end).stop, level))
    for at, depth in places:
        block = [*document.heading(name, depth), *([""] if text else []), *text]
        yield insert_block(document.lines, at, block)


def _write_items(
    draft: PageEdit, role: str, old: list[str], new: list[str], keep_heading: bool
) -> None:
    shown = _listed(draft.page, role)
    if len(shown) != len(old):
        old = shown
    same = shared_start(old, new)
    # Removing only, as an undo does, must leave what follows alone too.
    removed = len(old) - len(new)
    is_cut = removed > 0 and old[same + removed :] == new[same:]
    gone = draft.page.content.items(role)[same : same + removed if is_cut else len(shown)]
    if gone:
        places = [item.lines for item in gone]
        draft.attempt(_without(draft.page, role, places, keep_heading and not new), [role])
    added = [] if is_cut else new[same:]
    if added and not _append(draft, role, added, as_given=True):
        # One awkward item need not flatten the others, but each batch costs a reading.
        size = 1 + len(added) // _MOST_BATCHES
        for start in range(0, len(added), size):
            _append(draft, role, added[start : start + size], as_given=False)


def _listed(page: Page, role: str) -> list[str]:
    """Items that are only implied, as by a Y-statement, give way to a section that lists them."""
    return list(page.values[role]) if page.content.has_list(role) else []


def _without(page: Page, role: str, gone: list[range], keep_heading: bool) -> Iterator[Lines]:
    document, lines = page.document, page.document.lines
    for section in page.content.sections(role)[-1:]:
        body = document.filled(section.heading.end, section.end)
        is_main = keep_heading and section.heading.level == document.section_level
        is_all = body == range(gone[0].start, gone[-1].stop)
        if is_all and not is_main and document.definitions.keys().isdisjoint(body):
            yield remove_lines(lines, range(section.heading.start, body.stop))
    for item in reversed(gone):
        lines = _overwritten(document, lines, item, []) if item else lines
    yield lines


def _append(draft: PageEdit, role: str, items: list[str], as_given: bool) -> bool:
    texts = [draft.showable(item).strip() for item in items]
    flat = [draft.one_line(item) for item in items]
    forms = [texts] if as_given else [texts, flat, [draft.literal(each or "-") for each in flat]]
    page, listed = draft.page, _listed(draft.page, role)
    return any(draft.give(role, listed + form, _appendings(page, role, form)) for form in forms)


def _appendings(page: Page, role: str, items: list[str]) -> Iterator[Lines]:
    document, content = page.document, page.content
    sections = content.sections(role)
    body = content.body(sections[-1]) if sections else range(0)
    if role == _ALTERNATIVES and content.choice and not body:
        items = [content.choice.option, *items]
    if not sections:
        yield from _new_section(page, role, _list(page, items, None))
        return
    section = sections[-1]
    if options := content.option_headings(section):
        level = options[0].heading.level
        headings = [line for item in items for line in ("", *document.heading(item, level))]
        yield insert_block(document.lines, body.stop, headings[1:])
        return
    if role == _ALTERNATIVES:
        body = content.trimmed(section.heading.end, section.own_end)
    marker = _last_marker(page, body)
    at = body.stop if body else section.heading.end
    if marker:
        yield [*document.lines[:at], *_list(page, items, marker), *document.lines[at:]]
    yield insert_block(document.lines, at, _list(page, items, None))
    # Where the options are names in bold, a list would read as remarks on the last of them.
    names = [line for item in items for line in ("", f"**{item}**")]
    yield insert_block(document.lines, at, names[1:])


def _last_marker(page: Page, body: range) -> str | None:
    """The marker of the list that a section ends with."""
    for index in reversed(body):
        line = page.document.prose[index]
        if marker := page.document.markup.item_marker.match(line):
            return marker[0]
        if not line.strip() or index in page.document.outline.code:
            break
    return None


def _list(page: Page, items: list[str], marker: str | None) -> Lines:
    if marker is None:
        used = (line[:2] for line in page.document.prose if line.startswith(("- ", "* ")))
        marker = next(used, "* ")
    lines = []
    for item in items:
        marker = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), marker)
        first, *rest = item.split("\n")
        lines += [marker + first, *(" " * len(marker) + line if line else "" for line in rest)]
    return lines
