"""Writes a short title that names the choice."""

import re

from detectors.extraction.clauses import Clause
from detectors.language.lexicon import WEIGHTY_TOPICS, load_lexicon
from detectors.language.reading import Reading
from detectors.language.replies import content_stems
from detectors.language.text import capitalised, trimmed

MAX_TITLE = 80

_SPEAKER = re.compile(
    r"(?:i think |i guess )?(?:let's|lets|let us|(?:we|i)(?:'ll|'d|'re going to|'m going to|'ve|'re|'m"
    r"| will| shall| should| must| are going to| need to| have to| are| have|(?= (?:now|decided|chose"
    r"|went|picked|opted|settled|use|go|adopt|commit|accept|keep|moved|switched|made)\b)))"
    r" (?:(?:just|now|also|therefore|definitely) )?",
    re.IGNORECASE,
)
_REWORDINGS = tuple(
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"^(?:decided|opted|chose|chosen|agreed) to ", ""),
        (
            r"^(?:go(?:ing)? (?:with|for)|went (?:with|for)|gone with|chose|chosen|picked|opted for"
            r"|settled on|decided on|(?:ended up |be )?using|do(?! not)) ",
            "use ",
        ),
        (r"^(?:we won't|not) (?!\w+ing\b)", "do not "),
        (r"^(?:switch(?:ed|ing)) ", "switch "),
        (r"^(?:mov(?:ed|ing)) ", "move "),
        (r"^(?:replac(?:ed|ing)) ", "replace "),
        (r"^(?:migrat(?:ed|ing)) ", "migrate "),
        (r"^(?:dropp(?:ed|ing)) ", "drop "),
        (r"^made ", "make "),
        (r" (?:instead|from (?:now|here) on|going forward|please|it is)$", ""),
    )
)
_OUR_ACTION = re.compile(
    r"(?:(?:should|shall|do|can|could|will|may|must) (?:we|i)|(?:do|would) you (?:want|like)(?: me| us)? to"
    r"|want me to|(?:is it )?(?:ok|okay|fine|acceptable|alright)(?: for us)? (?:to|if (?:we|i))"
    r"|i (?:recommend|suggest|propose)) (?:still |also |really )?(?:go ahead (?:and )?)?(.+)",
    re.IGNORECASE,
)
_VERBS = (
    "be|have|use|run|go|live|stay|get|keep|require|need|support|share|store|talk|call|own|hold|see"
    "|read|write|send|work|contain|include|move|become|expose|publish|authenticate|leave|ship|wait"
)
_THEIR_ACTION = re.compile(rf"(should|must|can|may|will) (.+?) ((?:{_VERBS})\b.*)", re.IGNORECASE)
_SUBJECT = re.compile(
    r"(?:(?:which|what)(?:'s| is| are)? (?:(?:the|our|kind of|type of) )?(?!(?:do|does|should|about|happens|if|will|would)\b)"
    r"|(?:how|where)(?: long)? (?:should|do|does|will|are|is) (?:(?:we|i) \w+ )?(?:the |our )?)"
    r"(.+?)(?: (?:should|do|does|will|shall|would|are|is|to use|be|get|live|go)\b.*?( for .+)?)?$",
    re.IGNORECASE,
)
_DANGLING = re.compile(r"(?: (?:a|an|the|and|or|of|to|in|on|for|with|by|at|as|that|is|are))+$")


def write_title(reading: Reading, choice: Clause | None) -> str:
    statement = _as_statement(choice.claim) if choice else ""
    option = reading.picked_option
    if reading.pointed and reading.agrees is None:
        statement = option
    elif option and content_stems(statement) <= content_stems(f"{option} use"):
        statement = max(option, statement, key=len)
    elif option and not content_stems(option) & content_stems(statement):
        statement = option
    elif reading.agrees is not None and (reading.pointed or not option):
        return _shortened(_yes_or_no_title(reading, statement))
    return _shortened(_with_subject(statement, reading) or reading.answer or reading.offer.stem)


def proposal(question: str, agreed: bool = True) -> str:
    """A yes-or-no question as a statement: "Should we use X?" gives "use X"."""
    question = trimmed(question.rpartition(": ")[2])
    if ours := _OUR_ACTION.match(question):
        action = re.sub(r"^with ", "use ", ours[1])
        return action if agreed else f"do not {action}"
    if theirs := _THEIR_ACTION.match(question):
        modal, subject, action = theirs.groups()
        return f"{subject} {modal.lower()}{'' if agreed else ' not'} {action}".replace(
            "can not", "cannot"
        )
    return f"{question}: {'yes' if agreed else 'no'}"


def _yes_or_no_title(reading: Reading, statement: str) -> str:
    settled = proposal(reading.offer.stem, bool(reading.agrees))
    kinds = load_lexicon().kinds_in(statement)
    if not reading.agrees:
        offers_another_way = kinds & (WEIGHTY_TOPICS | {"act", "decide", "universal", "change"})
        return _with_subject(statement, reading) if offers_another_way else settled
    if not kinds & (WEIGHTY_TOPICS | {"act", "universal", "rule"}):
        return settled
    if len(both := f"{settled.removesuffix(': yes')}: {_lower(statement)}") <= MAX_TITLE:
        return both
    names_it = "technology" in load_lexicon().kinds_in(settled)
    return statement if not names_it and kinds & {"technology", "act", "decide"} else settled


def _as_statement(claim: str) -> str:
    if speaker := _SPEAKER.match(claim):
        claim = claim[speaker.end() :]
    for pattern, replacement in _REWORDINGS:
        claim = pattern.sub(replacement, claim)
    return claim


def _with_subject(statement: str, reading: Reading) -> str:
    """A bare "Argon2id" says too little in a list of titles, so add what was asked about."""
    if not statement or statement.count(" ") > 3 or " for " in statement:
        return statement
    if reading.offer.purpose:
        titled = f"{statement} {reading.offer.purpose}"
    elif subject := _subject(reading.offer.stem):
        titled = f"{subject}: {_lower(statement)}"
    else:
        return statement
    return titled if len(titled) <= MAX_TITLE else statement


def _subject(question: str) -> str:
    question = trimmed(question.partition(": ")[0])[:200]
    if match := _SUBJECT.match(question):
        subject = match[1] + (match[2] or "")
        return "" if subject.lower() in {"it", "this", "that", "one", "we", "they"} else subject
    is_heading = question.count(" ") < 4 and not re.match(
        r"(?i)wh|how|should|do |is |are ", question
    )
    return question if is_heading else ""


def _lower(statement: str) -> str:
    """Lower the first letter of a common opening word; anything else may be a name."""
    first = statement.partition(" ")[0]
    is_common = load_lexicon().kinds_in(first) & {"act", "universal", "change", "decide"}
    is_small = first in {"A", "An", "The", "In", "On", "We", "It", "Through", "Over", "With", "As"}
    return statement[0].lower() + statement[1:] if is_common or is_small else statement


def _shortened(title: str) -> str:
    title = trimmed(" ".join(title.split()))
    if len(title) > MAX_TITLE:
        head = title[: MAX_TITLE + 1]
        pause = max(head.rfind(mark) for mark in (", ", " and ", " with ", " (", " for "))
        cut = pause if pause >= MAX_TITLE * 2 // 3 else head.rfind(" ")
        title = trimmed(_DANGLING.sub("", head[: cut if cut > 0 else MAX_TITLE]))
    return capitalised(title)
