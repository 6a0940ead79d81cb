"""The trailing section: the history, and whatever else a house style has no place for.

The format is described in docs/record-format.md.

A heading cannot hold a line break, and a section cannot end in a space or contain `## Status`.
The page shows the nearest harmless text, and a correction restores the rest. It names the text
that it corrects by a checksum, so it lapses as soon as someone edits that text by hand.
"""

import datetime as dt
import json
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

from lifecycle.core.adr.model import HistoryEntry
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.formats.markups import Markup
from lifecycle.formats.read.document import TRAILER_MARK, Document

VERSION: Final = 1
HEADING: Final = "Record history"

FACT_LABELS: Final = {
    "date": "Date",
    "deciders": "Decider",
    "tags": "Tag",
    "scope": "Scope",
    "trigger": "Trigger",
    "source_task_id": "Task",
    "source_feature_id": "Feature",
    "source_command": "Command",
    "source_epic_id": "Epic",
    "confidence": "Confidence",
    "created_at": "Created",
    "decided_at": "Decided",
    "deprecated_at": "Deprecated",
    "caveats": "Caveat",
    "learnings": "Learning",
    "summary": "Summary",
    "checks": "Check",
    "distilled": "Distilled from",
}
LINK_LABELS: Final = {
    LinkKind.SUPERSEDES: "Supersedes",
    LinkKind.SUPERSEDED_BY: "Superseded by",
    LinkKind.AMENDS: "Amends",
    LinkKind.AMENDED_BY: "Amended by",
    LinkKind.RELATES: "Relates to",
}
_NAMES: Final = {label: str(name) for name, label in (*FACT_LABELS.items(), *LINK_LABELS.items())}
_DETAILS: Final = {
    "record": "targets",
    "reason": "reason",
    "evidence": "evidence",
    "constraint": "constraint",
    "caveat": "caveats",
    "epic": "epic",
    "was": "was",
    "key": "key",
}
_DETAIL: Final = re.compile(rf"; ({'|'.join(_DETAILS)}): ")
_ITEM: Final = re.compile(r"[-*+] +(.*)")
_LOOKS_LIKE_EVENT: Final = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:|.*\*\* by ")
_CORRECTION: Final = re.compile(r"\S+ adrl: exact (\w+) (\w+) (\d{1,9}) (\d{1,9}) (\".*\")")
_WORDING: Final = r'\S+ adrl: wording (\w+) \[("(?:\\.|[^"\\])*+"), ("(?:\\.|[^"\\])*+")\]'


class Correction(NamedTuple):
    name: str
    checksum: str
    #: How many characters of the shown value's JSON to keep from each end, and what goes between.
    head: int
    tail: int
    text: str


def correct(name: str, shown: object, wanted: object) -> Correction:
    old, new = _as_json(shown), _as_json(wanted)
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    return Correction(name, _checksum(old), head, tail, new[head : len(new) - tail])


def corrected(shown: object, correction: Correction) -> object:
    """Raises ValueError for a correction that has been tampered with."""
    old = _as_json(shown)
    if _checksum(old) != correction.checksum:
        return shown
    return json.loads(old[: correction.head] + correction.text + old[len(old) - correction.tail :])


def shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'surrogatepass')):08x}"


@dataclass
class Trailer:
    #: The name of a field or a kind of link, its value as text, and the line that it is on.
    facts: list[tuple[str, str, int]] = field(default_factory=list)
    history: list[HistoryEntry] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    #: From version 0.2: a status, the lines that an undo to it writes, and the file's own.
    wordings: list[tuple[str, str, str]] = field(default_factory=list)
    #: Lines that people added.
    notes: list[str] = field(default_factory=list)
    heading: list[str] = field(default_factory=list)
    #: The lines of each entry as they stand, so that a rewrite leaves them alone.
    saved: dict[HistoryEntry, list[str]] = field(default_factory=dict)
    bullet: str = "*"


def damaged(path: str, line: int, cause: str) -> AdrlError:
    return AdrlError(
        "damaged_history",
        f"{path}, line {line + 1}: {cause}.",
        "Correct that line, or restore it from version control.",
    )


def read_trailer(document: Document) -> Trailer:
    trailer = Trailer()
    for lines in document.trailers:
        _check_version(document, lines.start)
        heading = next((each for each in document.outline.headings if each.start in lines), None)
        if heading:
            trailer.heading = document.lines[heading.start : heading.end]
        start = heading.end if heading else lines.start + 1
        for index, item in _items(document.lines, document.filled(start, lines.stop)):
            try:
                _read_item(trailer, item, index, document.markup)
            except (ValueError, RecursionError):
                cause = "this entry of the record's history cannot be read"
                raise damaged(document.path, index, cause) from None
    return trailer


def read_value(text: str, markup: Markup) -> str:
    opener, closer = markup.code_marks
    if not (text.startswith(opener) and text.endswith(closer) and len(text) > len(opener + closer)):
        return text
    inner = text[len(opener) : -len(closer)]
    return str(json.loads(inner)) if inner.startswith('"') else inner


class TrailerWriter:
    def __init__(self, document: Document, can_hold: Callable[[str], bool]) -> None:
        self._document = document
        self._markup = document.markup
        self._can_hold = can_hold

    def lines(self, trailer: Trailer) -> list[str]:
        """Nothing at all where there is nothing to keep."""
        labels = {name: label for label, name in _NAMES.items()}
        items = [f"{trailer.bullet} {labels[name]}: {text}" for name, text, _ in trailer.facts]
        for entry in trailer.history:
            items += trailer.saved.get(entry) or [f"{trailer.bullet} {self._event(entry)}"]
        exact = [self._markup.comment(_correction(each)) for each in trailer.corrections]
        exact += [
            self._markup.comment(f"adrl: wording {occasion} {_in_comment(lines)}")
            for occasion, *lines in trailer.wordings
        ]
        notes = "\n".join(trailer.notes).strip("\n")
        if not (items or exact or notes):
            return []
        document = self._document
        heading = trailer.heading or document.heading(HEADING, document.section_level)
        mark = [self._markup.comment(f"adrl: format {VERSION}")]
        blocks = [mark, heading, exact, items, notes.split("\n") if notes else []]
        return [line for block in blocks if block for line in ("", *block)][1:]

    def value(self, text: str, as_code: bool = False) -> str:
        """Plain where that is safe, else as code, else as a JSON string in code."""
        is_tidy = text == " ".join(text.split()) and text.isprintable() and self._can_hold(text)
        if text and is_tidy and not _DETAIL.search(f"{text} "):
            if not (as_code or text[0] == "`" or self._markup.active_text.search(text)):
                return text
            if "`" not in text and text[0] != '"' and "** by " not in text:
                return self._markup.code(text)
        quoted = "".join(
            char if char.isprintable() and self._can_hold(char) else json.dumps(char)[1:-1]
            for char in json.dumps(text, ensure_ascii=False)
        )
        quoted = _DETAIL.sub(r"\\u003b \1: ", quoted.replace("`", "\\u0060"))
        return self._markup.code(quoted.replace("** by ", "**\\u0020by "))

    def _event(self, entry: HistoryEntry) -> str:
        is_implied = entry.from_ == _implied_start(entry.event, entry.to)
        move = entry.to if is_implied else f"{entry.from_ or ''} to {entry.to}".lstrip()
        parts = [
            f"{entry.at.isoformat(' ')} **{self.value(entry.event)}** "
            f"by {self.value(entry.actor)} ({move})"
        ]
        for label, name in _DETAILS.items():
            value = getattr(entry, name)
            texts = value if isinstance(value, tuple) else [value] if value else []
            parts += [f"{label}: {self.value(text)}" for text in texts]
        return "; ".join(parts)


def _implied_start(event: str, status: ADRStatus) -> ADRStatus | None:
    """Where an entry that names one status came from: nowhere, or that same status."""
    return None if event == "create" else status


def _correction(correction: Correction) -> str:
    name, seen, head, tail, text = correction
    return f"adrl: exact {name} {seen} {head} {tail} {_in_comment(text)}"


def _in_comment(value: object) -> str:
    """Nothing in the JSON may close the comment, and any encoding must be able to hold it."""
    return json.dumps(value).replace("--", "-\\u002d").replace("*/", "*\\u002f")


def _check_version(document: Document, index: int) -> None:
    mark = TRAILER_MARK.match(document.lines[index])
    version = mark[1] if mark else ""
    if not re.fullmatch(r"[0-9]{1,6}", version):
        raise damaged(document.path, index, "the format version is not a number")
    if int(version) > VERSION:
        raise AdrlError(
            "newer_format",
            f"{document.path} is in format {version}, and this adrl reads up to format {VERSION}.",
            "Upgrade adr-lifecycle.",
        )


def _items(lines: list[str], within: range) -> Iterator[tuple[int, list[str]]]:
    """Each line, with the indented ones that a formatter wrapped it onto."""
    index = within.start
    while index < within.stop:
        end = index + 1
        while end < within.stop and lines[index] and re.match(r"\s+[^\s*+-]", lines[end]):
            end += 1
        yield index, lines[index:end]
        index = end


def _read_item(trailer: Trailer, item: list[str], index: int, markup: Markup) -> None:
    joined = " ".join(line.strip() for line in item)
    bulleted = _ITEM.fullmatch(joined) if item[0][:1].strip() else None
    text = bulleted[1] if bulleted else ""
    label, _, value = text.partition(": ")
    if exact := _CORRECTION.match(joined):
        name, seen, head, tail, quoted = exact.groups()
        trailer.corrections.append(Correction(name, seen, int(head), int(tail), json.loads(quoted)))
    elif " adrl: wording " in joined[:24] and (kept := re.match(_WORDING, joined)):
        trailer.wordings.append((kept[1], json.loads(kept[2]), json.loads(kept[3])))
    elif label in _NAMES:
        read_value(value, markup)
        trailer.facts.append((_NAMES[label], value, index))
        trailer.bullet = joined[0]
    elif _LOOKS_LIKE_EVENT.match(text[:200]):
        entry = _read_event(text, markup)
        trailer.history.append(entry)
        trailer.saved[entry] = item
        trailer.bullet = joined[0]
    else:
        trailer.notes += item


def _read_event(text: str, markup: Markup) -> HistoryEntry:
    head, *details = _DETAIL.split(text)
    at, _, rest = head.partition(" **")
    event, _, rest = rest.partition("** by ")
    actor, _, move = rest.rpartition(" (")
    if not (event and actor and move.endswith(")")):
        raise ValueError(text)
    before, is_move, after = f" {move[:-1]}".rpartition(" to ")
    event, status = read_value(event, markup), ADRStatus(after.strip())
    stated = ADRStatus(before.strip()) if before else None
    values: dict[str, Any] = {"targets": (), "caveats": ()}
    for label, written in zip(details[::2], details[1::2], strict=True):
        name, value = _DETAILS[label], read_value(written, markup)
        values[name] = (*values[name], value) if name in ("targets", "caveats") else value
    return HistoryEntry(
        at=dt.datetime.fromisoformat(at),
        actor=read_value(actor, markup),
        event=event,
        from_=stated if is_move else _implied_start(event, status),
        to=status,
        **values,
    )
