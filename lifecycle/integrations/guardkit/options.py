"""The options that a report weighs, under `Option` headings or in a decision matrix."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from lifecycle.integrations.guardkit.values import without_hotkey
from lifecycle.integrations.sources.labelled import NUMBERING
from lifecycle.integrations.sources.outline import Block, Heading, Table, headings_above, section_at
from lifecycle.integrations.sources.repeats import are_alike
from lifecycle.integrations.sources.vetting import VERDICT

#: Marks what a later part of the report took back, or never advised.
WITHDRAWN: Final = re.compile(
    r"\b(?:original(?:ly)?|initial(?:ly)?|previous(?:ly)?|earlier|former(?:ly)?|was|no longer|not)"
    r" (?:\w+ )?(?:recommend|selected|chosen|viable|decision)|\(original\)"
    r"|\b(?:superseded|withdrawn|rejected)\b|~~",
    re.IGNORECASE,
)
REVISED: Final = re.compile(
    r"\b(?:revis(?:ed|ion)|addendum|corrected|(?:final|updated|new) (?:recommend|decision)"
    r"|recommendation update)",
    re.IGNORECASE,
)

_COLUMN: Final = re.compile(r"options?|approach(?:es)?|alternatives?|solutions?", re.IGNORECASE)
_HEADING: Final = re.compile(r"(?:Option|Approach|Alternative) (?:[A-Z]|\d{1,2})\b")
_LABEL: Final = re.compile(
    r"(?:(?:Option|Approach|Alternative) )?\[?([A-Z]|\d{1,2})\]?(?:[.:)]\s*|\s[-–—]\s|\s(?=\()|$)"
)
_WINNER: Final = re.compile(r"(?:strongly )?(?:recommended|selected|chosen|preferred)\b", re.I)
_STATUS: Final = r"recommend|selected|chosen|preferred|rejected|superseded|withdrawn|viable|revised"
_MARK: Final = re.compile(
    rf"\s?(?:~~)?[(\[][^()\[\]]*(?:{_STATUS})[^()\[\]]*[)\]](?:~~)?"
    rf"|\s(?:[-–—←✅⭐]\W*)(?:not |strongly )?(?:{_STATUS})\w*\W*$",
    re.IGNORECASE,
)
_WEIGHING: Final = re.compile(r"decision|option|approach|alternative|comparison|recommend", re.I)
_DESCRIPTION_COLUMN: Final = re.compile(r"description|summary|how it works", re.IGNORECASE)
_REASON_COLUMN: Final = re.compile(r"rationale|reason|why|justification|pros|benefit", re.I)


class Option(NamedTuple):
    label: str
    name: str
    #: 0 if it is not marked as recommended, 1 if it is, 2 if a revision marks it.
    mark: int
    #: What stands under its heading.
    body: Sequence[Block] = ()
    #: From its row of a matrix.
    reason: str = ""
    description: str = ""


@dataclass
class Comparison:
    """The options for one question."""

    start: int
    topic: str
    is_revision: bool
    options: list[Option] = field(default_factory=list)

    def labelled(self, label: str) -> Option | None:
        return next((o for o in self.options if label and o.label == label), None)

    def absorb(self, later: "Comparison") -> bool:
        """Takes in a second listing of the same options, such as a matrix after the headings."""
        pairs = [(self._same_as(option), option) for option in later.options]
        if 2 * sum(bool(old and are_alike(old.name, new.name)) for old, new in pairs) < len(pairs):
            return False
        overrules = any(option.mark for option in later.options)
        self.options = [o._replace(mark=0) if overrules and o.mark < 2 else o for o in self.options]
        for old, new in ((self._same_as(option), option) for option in later.options):
            if old is None:
                self.options.append(new)
                continue
            fuller = new if new.body and not old.body else old
            mark = new.mark if overrules and later.is_revision else max(old.mark, new.mark)
            both = fuller._replace(
                mark=mark,
                reason=old.reason or new.reason,
                description=old.description or new.description,
            )
            self.options[self.options.index(old)] = both
        return True

    def _same_as(self, option: Option) -> Option | None:
        alike = (old for old in self.options if are_alike(old.name, option.name))
        return self.labelled(option.label) or (None if option.label else next(alike, None))


def comparisons(blocks: Sequence[Block]) -> list[Comparison]:
    """Without those that a revision replaced, and without the checkpoint's menu."""
    found: list[Comparison] = []
    for listing in sorted(_listings(blocks), key=lambda listing: listing.start):
        is_menu = 2 * sum(bool(VERDICT.match(o.name)) for o in listing.options) > len(
            listing.options
        )
        if len(listing.options) < 2 or is_menu:
            continue
        if not any(earlier.absorb(listing) for earlier in reversed(found)):
            found = [c for c in found if c.is_revision or not listing.is_revision] + [listing]
    return found


def option_in(text: str, mark: int = 0) -> Option:
    """Reads `Option B: Redis (Recommended)`."""
    marks = " ".join(_MARK.findall(text))
    if WITHDRAWN.search(marks) or text.startswith("~~"):
        mark = 0
    elif re.search("recommend|selected|chosen|preferred", marks, re.IGNORECASE):
        mark = 2 if REVISED.search(marks) else 1
    name = without_hotkey(_MARK.sub("", text).replace("~~", ""))
    label = _LABEL.match(name)
    name = (name[label.end() :] if label else name).strip(" :✅⭐")
    return Option(label[1] if label else "", re.sub(r"^\((.*)\)$", r"\1", name), mark)


def _listings(blocks: Sequence[Block]) -> Iterator[Comparison]:
    headed: Comparison | None = None
    for position, (block, above) in enumerate(zip(blocks, headings_above(blocks), strict=True)):
        path = " ".join(above[1:])
        if WITHDRAWN.search(path):
            continue
        topic = NUMBERING.sub("", above[-1]) if above[1:] else ""
        if isinstance(block, Heading) and _HEADING.match(text := NUMBERING.sub("", block.text)):
            option = option_in(text)._replace(body=section_at(blocks, position)[1:])
            if headed is None or headed.labelled(option.label):
                headed = Comparison(position, topic, bool(REVISED.search(path)))
                yield headed
            headed.options.append(option)
        elif isinstance(block, Table) and above and _is_matrix(block, above[-1]):
            is_revision = bool(REVISED.search(path))
            rows = [_in_row(row, block.header, 1 + is_revision) for row in block.rows]
            yield Comparison(position, "", is_revision, rows)


def _is_matrix(table: Table, heading: str) -> bool:
    has_options = len(table.header) > 1 and _COLUMN.fullmatch(table.header[0])
    return bool(has_options and _WEIGHING.search(heading))


def _in_row(row: list[str], header: list[str], mark: int) -> Option:
    cells = list(zip(header, row, strict=True))
    verdicts = [cell for name, cell in cells if "recommend" in name.lower()]
    is_yes = any(cell.lower() == "yes" for cell in verdicts)
    option = option_in(row[0], mark * (is_yes or any(map(_WINNER.match, verdicts or row[-1:]))))
    reason = next((cell for name, cell in cells if _REASON_COLUMN.match(name)), "")
    description = next((cell for name, cell in cells if _DESCRIPTION_COLUMN.match(name)), "")
    return option._replace(name=option.name or row[1], reason=reason, description=description)
