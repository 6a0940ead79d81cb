"""The decisions in a review report. Reports have no fixed layout, only habits."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Final, NamedTuple

from lifecycle.integrations.guardkit.values import without_hotkey
from lifecycle.integrations.sources.labelled import NUMBERING, labelled_decisions
from lifecycle.integrations.sources.outline import Block, Heading, Passage, Table, sections
from lifecycle.integrations.sources.stated import CHOICE_WORDS, stated
from lifecycle.service.capture import Candidate

#: What a review says about the work, or what to do with the review. Not a design choice.
VERDICT: Final = re.compile(
    r"""\W*(?:recommendation:\ )?(?:\[?[a-z]\]|approv|accept|reject|conditional|pass|fail|proceed
        |go\b|no.go|revis|cancel|pending|partial|ready|needs|review\ |not\ required|fix\b
        |implement(?:\W*$|\W(?:with|all|task|phased|direct|recommend|option\W\w\W*$)))""",
    re.IGNORECASE | re.VERBOSE,
)
OPTION_NAMED: Final = re.compile(r"(?<![a-z])option[ _-]([a-z]|\d{1,2})(?![a-z0-9])", re.IGNORECASE)

_OPTION_COLUMN: Final = re.compile(r"options?|approach(?:es)?|alternatives?|solutions?", re.I)
_OPTION_LABEL: Final = re.compile(r"(?:Option )?([A-Z]|\d{1,2})(?:[.:)]\s*|\s[-–—]\s|$)")
_WINNER: Final = re.compile(r"(?:strongly )?(?:recommended|selected|chosen|preferred)\b", re.I)
_MARKED_WINNER: Final = re.compile(r"\s?[(\[](?:recommended|selected|chosen)[)\]]", re.IGNORECASE)
_WEIGHING: Final = re.compile(r"decision|option|approach|alternative|comparison|recommend", re.I)
_RECOMMENDATION: Final = re.compile(r"\brecommend(?:ation\b|ed (?:approach|option|decision))", re.I)
_RECOMMENDATIONS: Final = re.compile(r"\brecommendations\b", re.IGNORECASE)
_REASON: Final = re.compile(r"(?:primary )?(?:rationale|reason(?:s|ing)?|why)(?::\s*|$)", re.I)
_PRIORITY: Final = re.compile(
    r"\s?[(\[](?:P\d|critical|high|medium|low)[^)\]]*[)\]]", re.IGNORECASE
)


class _Option(NamedTuple):
    label: str
    name: str
    is_recommended: bool


class Report(NamedTuple):
    #: What the report settles: the winner of its options, and what it labels as a decision.
    decisions: list[Candidate]
    #: Mostly fixes and chores, so each is for the detector to judge.
    recommendations: list[Candidate]


def read_report(blocks: Sequence[Block], subject: str, chosen: str = "") -> Report:
    """`chosen` is the label of the option that a person picked, which outranks the advice."""
    decisions = [
        candidate
        for candidate in labelled_decisions(blocks)
        if candidate.stated
        and candidate.stated.rationale
        and _is_a_design(candidate.answer)
        and not candidate.answer.isupper()
    ]
    winner = _winner(blocks, subject, chosen.upper())
    if winner:
        again = re.compile(f"{OPTION_NAMED.pattern}|{re.escape(winner.answer)}", re.IGNORECASE)
        decisions = [winner, *(d for d in decisions if not again.search(d.answer[:100]))]
    return Report(decisions, [Candidate(advice) for advice in _recommendations(blocks)])


def _winner(blocks: Sequence[Block], subject: str, chosen: str) -> Candidate | None:
    advice = list(sections(blocks, _RECOMMENDATION))
    named = next(filter(None, map(_option_advised, advice)), "")
    # A revised report keeps its first matrix above the one that counts.
    for options in [*reversed(list(_matrices(blocks))), _headed_options(blocks)]:
        advised = [o for o in options if o.is_recommended] or _labelled(options, named)
        winners = _labelled(options, chosen) or advised
        if len(winners) == 1 and len(options) > 1 and _is_a_design(winners[0].name):
            reasons = next(filter(None, map(_reasons, advice)), "")
            return stated(
                winners[0].name,
                topic=subject,
                rationale=reasons if winners == advised else "",
                alternatives=[option.name for option in options if option is not winners[0]],
            )
    return None


def _is_a_design(name: str) -> bool:
    """Not an entry of the checkpoint's menu, nor a bare reference such as `B + C`."""
    return bool(re.search(r"[^\W\d]{3}", name.partition("(")[0])) and not VERDICT.match(name)


def _labelled(options: list[_Option], label: str) -> list[_Option]:
    return [option for option in options if label and option.label == label]


def _matrices(blocks: Sequence[Block]) -> Iterator[list[_Option]]:
    heading = ""
    for block in blocks:
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Table) and _WEIGHING.search(heading):
            has_options = len(block.header) > 1 and _OPTION_COLUMN.fullmatch(block.header[0])
            if has_options:
                yield [_in_row(row, block.header) for row in block.rows]


def _in_row(row: list[str], header: list[str]) -> _Option:
    verdicts = [c for c, name in zip(row, header, strict=True) if "recommend" in name.lower()]
    is_yes = any(cell.lower() == "yes" for cell in verdicts)
    option = _option(row[0], is_yes or any(map(_WINNER.match, verdicts or row[-1:])))
    return option if option.name else option._replace(name=row[1])


def _headed_options(blocks: Sequence[Block]) -> list[_Option]:
    headings = [b.text for b in blocks if isinstance(b, Heading) and b.text.startswith("Option ")]
    options = [option for option in map(_option, headings) if option.label and option.name]
    # With two lists of options, a label says nothing.
    return options if len({option.label for option in options}) == len(options) else []


def _option(text: str, is_recommended: bool = False) -> _Option:
    name, marks = _MARKED_WINNER.subn("", without_hotkey(text))
    label = _OPTION_LABEL.match(name)
    name = name[label.end() :] if label else name
    return _Option(label[1] if label else "", name.strip(" ✅⭐"), is_recommended or marks > 0)


def _option_advised(section: Sequence[Block]) -> str:
    opening = " ".join(block.text for block in section[:2] if not isinstance(block, Table))
    labels = {label.upper() for label in OPTION_NAMED.findall(opening)}
    return labels.pop() if len(labels) == 1 else ""


def _reasons(section: Sequence[Block]) -> str:
    """What a recommendation labels as its reasons, or else its first paragraph."""
    lines: list[str] = []
    for block in section[1:]:
        if isinstance(block, Table):
            continue
        if not lines and (label := _REASON.match(block.text)):
            lines.append(block.text[label.end() :])
        elif lines and isinstance(block, Passage) and (block.depth or not any(lines)):
            lines.append(f"- {block.text}" if block.depth else block.text)
        elif lines:
            break
    opening = [b.text for b in section[1:2] if isinstance(b, Passage) and " because " in b.text]
    return "\n".join(filter(None, lines or opening))


def _recommendations(blocks: Sequence[Block]) -> list[str]:
    """Those worded as a choice. Under headings, the lists are only steps and benefits."""
    found: list[str] = []
    for _, *section in sections(blocks, _RECOMMENDATIONS):
        headed = [
            _advice(heading, *body)
            for heading, *body in sections(section, NUMBERING)
            if isinstance(heading, Heading) and CHOICE_WORDS.search(NUMBERING.sub("", heading.text))
        ]
        opening = takewhile(lambda block: not isinstance(block, Heading), section)
        listed = [b.text for b in opening if isinstance(b, Passage) and b.depth == 1]
        found += [*filter(CHOICE_WORDS.search, listed), *headed]
    return list(dict.fromkeys(found))


def _advice(heading: Heading, *body: Block) -> str:
    title = _PRIORITY.sub("", NUMBERING.sub("", heading.text)).rstrip(".")
    prose = [
        b.text for b in body if isinstance(b, Passage) and not b.depth and b.text.endswith(".")
    ]
    return " ".join([f"{title}.", *prose[:2]])
