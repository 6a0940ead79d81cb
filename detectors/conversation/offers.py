"""What the agent's message put to the person: options to pick from, or one proposal."""

import re
from typing import NamedTuple

from detectors.conversation.cues import lowered
from detectors.conversation.markdown import lines_of, opening, prose_of, unmarked
from detectors.language.text import is_question, plain, sentences, trimmed

# "## Option 1: X", "**A) X**", "| **A. X** | y |" and "1. **X** - y".
_OPTION = (
    r"(?i) {0,3}(?:[-*|#]+ +)?(?:\*\*)?(?:(?P<word>option|approach|solution|alternative) +)?"
    r"\(?(?P<label>[a-f1-6])(?:\*\*)?(?(word)(?:[).:]| *[-–—|]|(?= \())|(?:[).:]| *\|))"
    r"(?:\*\*)? +(?P<text>.+)"
)
_RECOMMENDED = r"(?i) ?[(\[](?:recommended|preferred|my \w+|simplest|most \w+)[^()]*[)\]]"
_FRAMES_A_CHOICE = r"\b(?:options?|approach(?:es)?|alternatives?|prefer\w*|either|ways|should we)\b"
_ADVISES = (
    r"(?i)\b(?:i(?:'d| would)? (?:suggest|recommend|propose|go with|lean towards?)"
    r"|i'm leaning towards?|(?:my )?recommendation(?: is|:)|the \w+ (?:fix|way|approach|solution)"
    r" (?:is|would be)|we(?:'d| would) need to|we (?:could|should))(?: that| to| we| just)* (.+)"
)
_ASKS_LEAVE = (
    r"(?i)\b(?:(?:want|like) me to|(?:should|shall) (?:i|we)(?! be))"
    r"(?: just| now| also| go ahead and)* (.+)"
)


class Option(NamedTuple):
    label: str
    name: str
    #: What the agent said about it.
    details: str


class Choice(NamedTuple):
    """Options, with the questions around them."""

    options: list[Option]
    questions: list[str]
    #: The line that introduces them.
    lead: str = ""


def without_recommendation(name: str) -> str:
    return re.sub(_RECOMMENDED, "", name).strip()


def choices_in(message: str) -> list[Choice]:
    """Each run of labelled options, likeliest first. Numbered steps or questions are none."""
    lines = lines_of(message)
    runs: list[list[tuple[int, re.Match[str]]]] = []
    for position, line in enumerate(lines):
        if not (match := re.match(_OPTION, line)):
            continue
        # The steps of an option may be numbered too, so a run goes on past them.
        run = next((run for run in reversed(runs[-3:]) if _follows(run[-1][1], match)), None)
        if run:
            run.append((position, match))
        elif match["label"] in "aA1":
            runs.append([(position, match)])
    runs = [run for run in reversed(runs[-8:]) if len(run) > 1 and _is_choice(run, lines)]
    return [_choice(run, lines) for run in sorted(runs, key=lambda run: not run[0][1]["word"])]


def options_named_in(message: str) -> list[Choice]:
    """Options of an earlier message that this one names again, as in "**X** (option 2)"."""
    pattern = r"(?i)\*\*([^*\n]{4,80})\*\* \((?:option|approach) ([a-f1-6])\)"
    named = re.findall(pattern, message)
    return [Choice([Option(label.lower(), unmarked(name), "") for name, label in named], [])]


def _follows(last: re.Match[str], match: re.Match[str]) -> bool:
    is_next = ord(match["label"].lower()) == ord(last["label"].lower()) + 1
    return is_next and bool(last["word"]) == bool(match["word"])


def _is_choice(run: list[tuple[int, re.Match[str]]], lines: list[str]) -> bool:
    (start, first), end = run[0], run[-1][0]
    if any("?" in match["text"] for _, match in run[:-1]):
        return False
    around = lowered(" ".join(lines[max(0, start - 1) : start] + lines[end + 1 :][-1:]))
    return bool(first["word"] or first["label"].isalpha() or re.search(_FRAMES_A_CHOICE, around))


def _choice(run: list[tuple[int, re.Match[str]]], lines: list[str]) -> Choice:
    starts = [position for position, _ in run]
    last = starts[-1] + (starts[-1] - starts[-2])
    options = [
        _option(match, lines[start + 1 : end])
        for (start, match), end in zip(run, [*starts[1:], last], strict=True)
    ]
    around = "\n".join(lines[max(0, starts[0] - 8) : starts[0]] + lines[starts[-1] + 1 :][-2:])
    questions = [text for text in sentences(plain(around)) if is_question(text)]
    return Choice(options, questions, plain(lines[starts[0] - 1]) if starts[0] else "")


def _option(match: re.Match[str], following: list[str]) -> Option:
    text = without_recommendation(match["text"]).removeprefix("**")
    name, *rest = re.split(r"\*\*" if "**" in text else r" [-–—|] |: |\. ", text, maxsplit=1)
    details = prose_of("\n".join([trimmed("".join(rest).strip("| ")), *following]))
    statements = [sentence for sentence in details if not is_question(sentence)]
    return Option(match["label"].lower(), trimmed(unmarked(name)), opening(statements, 300))


def proposal_in(message: str) -> str:
    """What a "yes" to the message agrees to, or an empty string if it proposed nothing."""
    prose = prose_of(message)
    asked = next(filter(is_question, reversed(prose[-2:])), "")
    if not asked or " or " in asked:
        return ""
    leave = re.search(_ASKS_LEAVE, asked)
    is_vague = r"(?i)(?:do|implement|make|apply|go|proceed|add|try)\b(?: \w+){0,2}? (?:it|th\w+)\b"
    if leave and not re.match(is_vague, leave[1]):
        return trimmed(leave[1])
    advice = [match[1] for sentence in prose if (match := re.search(_ADVISES, sentence))]
    # "I'd go with X" often only points at advice that was given in full earlier.
    return trimmed(max(advice[-2:], key=len, default=""))


def reason_for(option: Option, message: str) -> str:
    """Why the agent recommended this option, if it did, or else the advantages that it listed."""
    because = rf"(?is)\b(?:option|approach) {option.label}\b[^\n.]{{0,40}}? because:?\s(.{{1,600}})"
    if advised := re.search(because, message):
        return opening(prose_of(advised[1].strip().partition("\n\n")[0]), 400)
    listed = re.search(r"Pros:? (.+?)(?= Cons\b|$)", option.details)
    return listed[1] if listed else ""
