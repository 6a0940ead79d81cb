"""What the agent's message put to the person: options to pick from, or one proposal."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from detectors.conversation.markdown import lines_of, opening, prose_of
from detectors.text import (
    is_question,
    keywords,
    lowered,
    plain,
    sentences,
    trimmed,
    unmarked,
    without_code,
    words,
)
from detectors.titles import points_back
from detectors.words import stem

_MOST_OPTIONS = 6
# "## Option 1: X", "**A) X**", "| **A. X** | y |" and "1. **X** - y".
_OPTION = (
    r"(?i) {0,3}(?:[-*|#]+ +)?(?:\*\*)?(?:(?P<word>option|approach|solution|alternative) +)?"
    r"\(?(?P<label>[a-f1-6])(?:\*\*)?(?(word)(?:[).:]| *[-–—|]|(?= \())|(?:[).:]| *\|))"
    r"(?:\*\*)? +(?P<text>.+)"
)
# "- **X**: y" and "| **X** | y |".
_UNLABELLED = r"[-*|] +(?P<text>\*\*[^*]{2,60}\*\*.*)"
_ASKS_WHICH = r"\b(?:which|prefer\w*|your (?:call|pick))\b"
#: What comes before the first option of "should it be X, or Y?".
_BEFORE_OPTIONS = (
    r"(?i).*\beither |.*?\b(?:(?:do|would) you (?:want|like|prefer|rather)(?: me)?(?: to)?"
    r"|want me to|(?:should|shall) (?:i|we)|(?:i|we) (?:can|could))(?: just)? "
    r"|should (?P<subject>.{2,40}?) (?:be |(?=(?:use|call|go|live|run|keep|store|stay|have)\b))"
    r"|(?P<topic>[\w -]{2,40}?) (?:can|could) (?:be |go |live |run )?"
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
    #: What the options are for, where the sentence that offers them says.
    subject: str = ""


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
    labelled = [_choice(run, lines) for run in sorted(runs, key=lambda run: not run[0][1]["word"])]
    return labelled or _listed(lines) or _in_a_sentence(message)


def _listed(lines: list[str]) -> list[Choice]:
    """Options in bold with no label, before a question that asks which."""
    run = [(n, match) for n, line in enumerate(lines) if (match := re.match(_UNLABELLED, line))]
    is_asked = lines and re.search(_ASKS_WHICH, lowered(lines[-1]))
    return [_choice(run, lines)] if is_asked and 1 < len(run) <= _MOST_OPTIONS else []


def _in_a_sentence(message: str) -> list[Choice]:
    """The two sides of a closing "X or Y?", or of "we could X, or Y" before "which?"."""
    prose = prose_of(message)[-3:] if " or " in message[-1_000:] else []
    asks_which = prose and re.search(_ASKS_WHICH, lowered(prose[-1]))
    for sentence in reversed(prose):
        lead = (asks_which or is_question(sentence)) and re.match(_BEFORE_OPTIONS, sentence)
        if not lead:
            continue
        rest = sentence[lead.end() :]
        sides = re.split(", or " if ", or " in rest else " or ", rest)
        if len(sides) == 2:
            names = (re.sub(_BEFORE_OPTIONS, "", side, count=1) for side in sides)
            names = (re.sub(r"^an? |, which .*| \(.*", "", trimmed(name)) for name in names)
            before = prose[: prose.index(sentence) + 1]
            options = [Option("", _with_antecedent(name, before), "") for name in names]
            subject = re.sub(r"(?i)^(?:the|our) ", "", lead["subject"] or lead["topic"] or "")
            return [
                Choice(options, list(filter(is_question, [sentence])), " ".join(prose), subject)
            ]
    return []


def advised_in(message: str, options: list[Option]) -> Option | None:
    """The one option that the agent advised."""
    said = lowered(unmarked(message))
    advice = re.search(
        r"\b(?:recommend|suggest|lean(?:ing)? towards?|i'd go with) "
        r"(?:option |approach )?(.{1,60})",
        said,
    )
    found = [
        option
        for option in options
        if f"{lowered(option.name)} (recommended" in said
        or (advice and advice[1].startswith(lowered(option.name)))
        or (
            advice
            and option.label
            and re.match(rf"{option.label}(?:\W*$|[.,)]| because)", advice[1])
        )
    ]
    return found[0] if len(found) == 1 else None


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
    details = prose_of(
        "\n".join([trimmed("".join(rest).strip("| ").replace(" | ", "; ")), *following])
    )
    statements = [sentence for sentence in details if not is_question(sentence)]
    label = match.groupdict().get("label", "")
    return Option(label.lower(), trimmed(unmarked(name)), opening(statements, 300))


def proposal_in(message: str) -> str:
    """What a "yes" to the message agrees to, or an empty string if it proposed nothing."""
    prose = prose_of(message)
    asked = next(filter(is_question, reversed(prose[-2:])), "")
    # Advice in the closing sentences invites a "yes" as a question does.
    if " or " in asked or not (asked or re.search(_ADVISES, " ".join(prose[-2:]))):
        return ""
    leave = re.search(_ASKS_LEAVE, asked)
    is_vague = (
        r"(?i)(?:do|implement|make|apply|go|proceed|add|try)\b(?: \w+){0,2}? (?:it|th\w+)\b"
        r"|(?:go ahead|proceed)\W*$|\w+ (?:it|this|that)(?: up| (?:that|this) way)?\W*$"
    )
    if leave and not re.match(is_vague, leave[1]):
        return _with_antecedent(trimmed(leave[1]), prose)
    advice = [match[1] for sentence in prose if (match := re.search(_ADVISES, sentence))]
    # "I'd go with X" often only points at advice that was given in full earlier.
    return trimmed(max(advice[-2:], key=len, default=""))


def _with_antecedent(action: str, prose: list[str]) -> str:
    """ "Put them in the gateway", after "Rate limits could be…", is about rate limits."""
    about = len(prose) > 1 and re.match(
        r"(?:The )?([\w -]{3,30}?) (?:can|could|are|is) ", prose[-2]
    )
    if not (about and keywords(about[1]) and points_back(action)):
        return action
    name = about[1][0].lower() + about[1][1:] if about[1][1].islower() else about[1]
    return re.sub(r"(?<=\w )(?:it|them)\b", name, action, count=1)


def reason_for(option: Option, message: str) -> str:
    """Why the agent recommended this option, if it did, or else the advantages that it listed."""
    because = rf"(?is)\b(?:option|approach) {option.label}\b[^\n.]{{0,40}}? because:?\s(.{{1,600}})"
    if advised := re.search(because, message):
        return opening(prose_of(advised[1].strip().partition("\n\n")[0]), 400)
    listed = re.search(r"Pros:? (.+?)(?= Cons\b|$)", option.details)
    return listed[1] if listed else ""


def subject_of(message: str) -> str:
    """The word, or pair of words, that a message keeps coming back to."""
    prose = prose_of(re.sub(r"`[^`\n]+`(?!`)", "", without_code(message)))
    # A message names its subject as it opens and as it closes, so those sentences count twice.
    lines = [words(sentence) for sentence in (*prose, *prose[:1], *prose[1:][-2:])]
    telling = set(keywords(" ".join(word for line in lines for word in line)))
    counts = Counter(stem(word) for line in lines for word in line if word in telling)
    # Participles and adverbs are no subjects.
    counts.subtract(stem(w) for line in lines for w in line if w.endswith(("ed", "ly")))
    spelled = {stem(word): word for line in reversed(lines) for word in reversed(line)}
    # Long words are the rarer ones, and say more.
    best = max(counts, key=lambda term: counts[term] * min(len(spelled[term]), 10), default="")
    if counts[best] < 3:
        return ""
    pairs = Counter(
        pair
        for line in lines
        for pair in pairwise(line)
        if telling.issuperset(pair) and best in map(stem, pair)
    )
    return next((" ".join(pair) for pair, n in pairs.most_common(1) if n > 2), spelled[best])


def subject_asked(question: str) -> str:
    """What a question is about: "How should failures be handled?" gives "failures"."""
    patterns = (
        r"\b(?:how|where|when) (?:should|do|does|will) (?:we |i |you want to )?"
        r"(?:handle |store |keep |represent |manage |do )?(?:the |our )?(.{4,45}?)"
        r"(?: be \w+ed(?: and \w+ed)?| work| happen| live| go| look)?\?",
        r"\b(?:which|what) (?!do |is |are |would |should |of )(.{4,45}?)"
        r" (?:do|would|should|will|works?|fits?|makes?|feels?|sounds?)\b",
    )
    found = (re.search(pattern, unmarked(question), re.IGNORECASE) for pattern in patterns)
    return next((match[1] for match in found if match and keywords(match[1])), "")
