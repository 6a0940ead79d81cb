"""The decisions in a review report. Reports have no fixed layout, only habits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Final, NamedTuple

from detectors.conversation.prompts import stated_reason
from lifecycle.capture.candidates import Candidate
from lifecycle.capture.sources.guardkit_tasks import without_hotkey
from lifecycle.capture.sources.labelled import CHOICE_WORDS, NUMBERING, stated
from lifecycle.capture.sources.outline import (
    Block,
    Heading,
    Passage,
    Table,
    headings_above,
    section_at,
    sections,
)
from lifecycle.capture.sources.titles import (
    choice_in,
    is_instruction,
    names_technology,
    specific_words,
    title_for,
)
from lifecycle.capture.sources.vetting import VERDICT, is_choice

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

OPTION_NAMED: Final = re.compile(
    r"(?<![a-z])(?:option|approach)(?:[ _-]|: )((?-i:[A-Z])|(?<!: )[a-z]|\d{1,2})(?![a-z0-9])",
    re.IGNORECASE,
)
REASON: Final = re.compile(
    r"(?:primary |decision |key )?(?:rationale|reason(?:s|ing)?|justification|why(?! not))"
    r"(?: (?:for |this|option|approach|it)[^:?]{0,40})?(?:[:?]\s*|$)|.{0,120}\bbecause:$",
    re.IGNORECASE,
)

_ADVISES: Final = re.compile(
    r"(?:(?:primary|final|revised|updated|overall|new|decision|my|our|we|i) )*"
    r"(?:recommend(?:ed|ation)?|decision|selected|chosen)"
    r"(?: (?:approach|option|decision|solution|path|update|outcome))?(?: \(\w+\))?"
    r"(?:$|:|\s[-–—(]|\s(?=option))",
    re.IGNORECASE,
)
_AND_ANOTHER: Final = re.compile(r"\b([A-Z\d]) (?:\+|and|&) (?:Option )?([A-Z\d])\b")
#: What follows is about another option than the one advised.
_CONTRAST: Final = re.compile(
    r"\. |;|\b(?:over|instead of|rather than|not|because|unless|if|fall ?back|then)\b", re.I
)

_DESCRIPTION: Final = re.compile(r"(?:description|approach|concept|summary|idea):\s*", re.I)
_PROS: Final = re.compile(r"(?:pros|advantages|benefits|strengths)(?::\s*|$)", re.IGNORECASE)
_CONS: Final = re.compile(r"(?:cons|disadvantages|drawbacks|trade-?offs)(?::\s*|$)", re.IGNORECASE)
_LABELLED: Final = re.compile(r"[\w /-]{1,30}:|.*:$")
_ARGUES: Final = re.compile(r"\b(?:because|since|avoids?|provides?|\w{3,}est)\b", re.IGNORECASE)
_RECOMMENDATIONS: Final = re.compile(r"\brecommendations\b", re.IGNORECASE)
_PRIORITY: Final = re.compile(
    r"\s?[(\[](?:P\d|critical|high|medium|low|recommended)[^)\]]*[)\]]", re.I
)

_SHARED: Final = 0.75
_MOST_CHARS: Final = 120
#: A call, an assignment or a file's name: the text describes an edit.
_CODE: Final = re.compile(r"\w\(|=|\w\.[a-z]{2,4}\b")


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


class Advice(NamedTuple):
    position: int
    labels: tuple[str, ...]
    is_revision: bool
    #: The blocks that follow, which may hold the reasons.
    section: Sequence[Block]


def advice_in(blocks: Sequence[Block]) -> Iterator[Advice]:
    """Each heading or line such as `Recommended: Option B`, or a `Recommendation` section."""
    for position, (block, above) in enumerate(zip(blocks, headings_above(blocks), strict=True)):
        if isinstance(block, Table) or not _ADVISES.match(text := NUMBERING.sub("", block.text)):
            continue
        section = section_at(blocks, position)
        opening = [b.text for b in section[:2] if not isinstance(b, Table)]
        labels = next(filter(None, map(_labels, opening if len(text) < 30 else opening[:1])), ())
        path = " ".join([*above[1:], text[:40]])
        if not WITHDRAWN.search(path):
            yield Advice(position, labels, bool(REVISED.search(path)), section)


def advised(comparison: Comparison, advice: Sequence[Advice]) -> list[Option]:
    """A revision outranks a plain recommendation, which outranks a mark beside an option."""
    named = [each for each in advice if each.labels]
    revised = [each for each in named if each.is_revision]
    best = max(option.mark for option in comparison.options)
    if revised or (named and best < 2):
        options = [comparison.labelled(label) for label in (revised or named)[-1].labels]
        # Advice for an option that is not listed still withdraws the one that is marked.
        return [option for option in options if option] if all(options) else []
    marked = [option for option in comparison.options if best and option.mark == best]
    return marked if len(marked) == 1 else []


def under_label(blocks: Sequence[Block], label: re.Pattern[str]) -> list[str]:
    """The text after the first such label, and the items of the list below it."""
    for position, block in enumerate(blocks):
        if isinstance(block, Table) or not (found := label.match(block.text)):
            continue
        rest = block.text[found.end() :]
        outer = block.depth if isinstance(block, Passage) else 0
        after = list(takewhile(lambda b: isinstance(b, Passage), blocks[position + 1 :]))
        lines = [rest] if rest else []
        for passage in (b for b in after if isinstance(b, Passage)):
            if passage.depth > outer:
                lines.append(f"{'  ' * (passage.depth - outer - 1)}- {passage.text}")
            elif lines or passage.depth:
                break
            else:
                lines.append(passage.text)
        if lines:
            return lines
    return []


def _labels(text: str) -> tuple[str, ...]:
    claim = _CONTRAST.split(text)[0]
    if both := _AND_ANOTHER.search(claim):
        return both.groups()
    return tuple(dict.fromkeys(label.upper() for label in OPTION_NAMED.findall(claim)))[:1]


def winners(blocks: Sequence[Block], subject: str, chosen: str = "") -> Iterator[Candidate]:
    """The winner of each comparison. `chosen` labels a person's pick, which outranks the advice."""
    found, advice = comparisons(blocks), list(advice_in(blocks))
    main = next((each for each in reversed(found) if each.labelled(chosen)), None)
    for comparison, following in zip(found, [*found[1:], None], strict=False):
        # A summary above the options can only be about them if there are no others.
        start = comparison.start if len(found) > 1 else 0
        end = following.start if following else len(blocks)
        own = [each for each in advice if start <= each.position < end]
        picked = advised(comparison, own)
        if comparison is main and chosen not in (option.label for option in picked):
            picked = [option for option in comparison.options if option.label == chosen]
            own = [each for each in own if each.labels]
        if picked:
            topic = comparison.topic if len(found) > 1 else ""
            yield _decision(picked, comparison, own, topic, subject, blocks[start:end])


def _decision(
    picked: list[Option],
    among: Comparison,
    advice: list[Advice],
    topic: str,
    subject: str,
    blocks: Sequence[Block],
) -> Candidate:
    labels = {option.label for option in picked}
    agreeing = [each.section for each in reversed(advice) if set(each.labels) == labels]
    # Of the recommendations that name no option, only the next one can be about these.
    following = [each for each in advice if each.position > among.start][:1]
    agreeing += [each.section for each in following if not each.labels]
    body = [block for option in picked for block in option.body]
    name = " and ".join(choice_in(option.name) for option in picked)
    described = (_description(body) or picked[0].description) if len(picked) == 1 else ""
    if len(picked) == 1 and not specific_words(name):
        # "Hybrid approach" says nothing, but its description may.
        decision = described or name
    else:
        decision = "\n\n".join(filter(None, (" and ".join(o.name for o in picked), described)))
    reasons = (
        *(under_label(section, REASON) for section in (*agreeing, body)),
        [option.reason for option in picked if option.reason],
        under_label(body, _PROS),
        [text for section in agreeing for text in _prose(section[1:3]) if _ARGUES.search(text)][:1],
    )
    is_label = len(picked) == 1 and specific_words(name)
    worded = plainest(picked[0], described, blocks) if is_label else decision
    return stated(
        decision,
        title=title_for(worded, topic, subject),
        context=subject,
        rationale="\n".join(next(filter(None, reasons), [])),
        alternatives=[option.name for option in among.options if option not in picked],
        consequences=[line.removeprefix("- ").strip() for line in under_label(body, _CONS)],
    )


def _description(body: Sequence[Block]) -> str:
    lines = under_label(body[:4], _DESCRIPTION) or _prose(body[:1])
    # One step of several is not the option, and one word is a label that has lost its colon.
    is_step = len(lines) > 1 and lines[0].startswith("- ")
    return lines[0] if lines and " " in lines[0] and not is_step else ""


def _prose(blocks: Sequence[Block]) -> list[str]:
    paragraphs = (block.text for block in blocks if isinstance(block, Passage) and not block.depth)
    return [text for text in paragraphs if not _LABELLED.match(text)]


def recommendations(blocks: Sequence[Block]) -> list[Candidate]:
    """Those worded as a choice. Most are fixes and chores, so each is for the detector to judge."""
    found: list[str] = []
    for _, *section in sections(blocks, _RECOMMENDATIONS):
        headed = [
            _recommendation(heading, body)
            for heading, *body in sections(section, NUMBERING)
            if isinstance(heading, Heading) and CHOICE_WORDS.search(NUMBERING.sub("", heading.text))
        ]
        # Under headings, the lists are only steps and benefits.
        opening = takewhile(lambda block: not isinstance(block, Heading), section)
        listed = [b.text for b in opening if isinstance(b, Passage) and b.depth == 1]
        # Without a reason, "Replace X with Y" in a list is an edit to make.
        found += [*(t for t in listed if CHOICE_WORDS.search(t) and stated_reason(t)), *headed]
    return [Candidate(text, proposed=True) for text in dict.fromkeys(found)]


def _recommendation(heading: Heading, body: Sequence[Block]) -> str:
    title = _PRIORITY.sub("", NUMBERING.sub("", heading.text)).rstrip(".")
    prose = [
        b.text for b in body if isinstance(b, Passage) and not b.depth and b.text.endswith(".")
    ]
    return " ".join([f"{title}.", *prose[:2]])


def are_alike(one: str, other: str) -> bool:
    """Whether nearly all that the shorter says is in the longer."""
    fewer, more = sorted((specific_words(one), specific_words(other)), key=len)
    return bool(fewer) and len(fewer & more) >= _SHARED * len(fewer)


def plainest(option: Option, description: str, blocks: Sequence[Block]) -> str:
    """The option's name, or if that is only a label, the report's fuller words for it."""
    name = choice_in(option.name)
    if is_instruction(name) or names_technology(name):
        return option.name
    label = specific_words(name)
    fuller = (
        choice
        for text in (description, *_mentions(option, blocks))
        if len(choice := choice_in(text)) <= _MOST_CHARS
        and is_choice(choice)
        and not _CODE.search(choice)
        and len(said := specific_words(choice)) > len(label)
        and (label <= said or text == description)
    )
    return next(fuller, option.name)


def _mentions(option: Option, blocks: Sequence[Block]) -> Iterator[str]:
    """What the prose calls it, as in `Option B (Cookies signed by the gateway)`."""
    named = re.compile(rf"\bOption {re.escape(option.label)}\b.{{1,300}}")
    for block in blocks:
        if option.label and isinstance(block, Passage) and (found := named.search(block.text)):
            name = option_in(found[0].partition(". ")[0]).name
            aside = re.match(r"\(([^()]+)\)", name)
            yield aside[1] if aside else name
