"""Titles for decisions that a file states: the choice, after its subject if it needs one."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Final

from detectors.conversation.weight import TopicScorer
from detectors.redaction import redact
from detectors.text import counted, keywords
from detectors.titles import as_statement, points_back
from detectors.words import stem
from lifecycle.capture.candidates import Candidate
from lifecycle.project.workspace import Workspace

_TITLE_CHARS: Final = 90
#: A title may run to this length to stay whole.
_WHOLE_CHARS: Final = 120
_SUBJECT_CHARS: Final = 55
#: An instruction with this many specific words needs no subject.
_ENOUGH_WORDS: Final = 3
#: Words that fit any choice, or any document.
_VAGUE_WORDS: Final = """
    hybrid combination combined combine enhanced enhancement pragmatic balanced conservative minimal
    full partial complete comprehensive phased refined revised recommended final
    primary strategy strategies decision decisions design pattern implementation implement create
    summary executive overview conclusion notes analysis report review plan guide completion task
    tasks phase key technical architecture architectural resolution outcome background
    scope management focused existing recommendation recommendations
    acceptance criteria made points details description findings selected results update
"""
_VAGUE: Final = frozenset(_VAGUE_WORDS.split())
_VERBS: Final = """
    add adopt allow always avoid build cache call check convert create delegate delete deploy
    disable do don't drop embed emit enable encrypt expose extend extract fail generate host
    implement import inject integrate introduce keep limit load log maintain make migrate move
    never pass
    persist pin prefer provide publish put read remove render replace require return reuse route run
    send serve share skip split standardise standardize stay stop store support switch track treat
    use validate wire wrap write
"""
_INSTRUCTION: Final = re.compile(f"(?:{'|'.join(_VERBS.split())}) (?!as |to |in )", re.IGNORECASE)
# Most verbs also open a topic, as in "Cache key format". These do not.
_RULE: Final = re.compile(r"(?i)\b(?:always|never|must) \w|^(?:(?:re)?use|keep|avoid) \w+ \w")
_ASIDE: Final = re.compile(r"\s\((?:[^()]|\([^()]*\))*\)")
_CHOICE_END: Final = re.compile(
    r"(?P<code>`[^`\n]*`)"
    r"|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.;:!](?:\s|$)|\n|\s(?:[-–—]|--)\s|,?\s(?:because|since)\s"
)
_PAUSE: Final = re.compile(r"(?i),\s|\s(?:[-–—]|and|for|to|with|using|after|in|on|so|which|that)\s")
_DANGLING: Final = re.compile(
    r"(?:,? (?:and|or|an?|the|of|due|post|from|by|is|are|as|through))+$|,$"
)
_EDGE: Final = re.compile(r"^(?:[ :?–—()]|-(?!-?[a-z]))+|[ :?–—()-]+$")
_SUBJECT_END: Final = re.compile(r":\s|\s(?:[-–—]|that|which|due to|causing)\s")
_VERSUS: Final = re.compile(r" (?:vs\.?|versus) ", re.IGNORECASE)
_ID: Final = re.compile(r"\b(?:TASK|FEAT|EPIC|ADR)-[\w.-]*\w")
#: "Run 3" is when something was noticed, not what it is about.
_OCCASION: Final = re.compile(r"\b(?:run|attempt|round)[ -]?\d", re.IGNORECASE)
#: A review of such a subject mostly weighs ways to mend it.
FAULT: Final = re.compile(
    r"""\b(?:bugs?|fail(?:s|ed|ing|ures?)?|regressions?|crash\w*|broken|fix(?:es|ing)?|debug\w*
        |diagnos\w+|root\ cause|flaky|leaks?|stall\w*|hang(?:s|ing)?|missing|gaps?|not\ \w+ing
        |unavailable|false\ (?:posi|nega)tives?|errors?(?!\ (?:handling|model|report|format)))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DOCUMENT_KIND: Final = re.compile(
    r"""^(?:(?:(?:\w+\ ){0,2}(?:report|summary|guide|plan|review|analysis|design)|task|feature
          |phase\ [\d.]+)\s*(?::|\s[-–—]\s|$)
        |(?:plan|review|analy[sz]e|diagnose|evaluate|investigate|implement|create|add|design
          |assess|identify|define|update|simplify|validate|verify|fix|and|of|the|an?)\s)\s*
      | (?:^|\s)(?:(?:implementation|completion|architectural|code)\ )?
        (?:report|summary|guide|plan|review|complete|decision)$""",
    re.IGNORECASE | re.VERBOSE,
)

_MOST_NAMED: Final = 10

_LINKING_WORD: Final = re.compile(
    r"\b(?:and|or|no|not|then|with|without|for|to|in|on|at|by|of|as|via|per|over|from|into)\b"
)
#: More words than this in a row, with none to link them, can be read in too many ways.
_LONGEST_RUN: Final = 4


@lru_cache(maxsize=4096)
def specific_words(text: str) -> frozenset[str]:
    """The stems of the words that tell this text from any other."""
    return frozenset(stem(word) for word in keywords(text) if word not in _VAGUE)


def is_instruction(choice: str) -> bool:
    """Whether it has a verb and an object of its own, as "Store events in S3" has."""
    return bool(_INSTRUCTION.match(choice)) and not points_back(choice)


def names_technology(text: str) -> bool:
    """Outside code spans, where the name is only a part of some file's or function's."""
    return bool(TopicScorer().weigh(re.sub(r"`[^`]*`", " ", text)).technologies)


def is_statement(text: str) -> bool:
    """Whether a heading or cell lays down a rule, where others only name a topic."""
    return bool(_RULE.search(text))


def rivals_in(topic: str, choice: str) -> list[str]:
    """The sides of a heading such as "Index vs Table Scan" that the choice is not."""
    sides, said = _VERSUS.split(subject_in(topic)), specific_words(choice)
    rivals = [side for side in sides if not specific_words(side) & said]
    return rivals if len(rivals) < len(sides) else []


@lru_cache(maxsize=4096)
def choice_in(decision: str) -> str:
    """The opening clause of a decision, without asides or secrets."""
    # Redacted before the cut, which could leave a piece of a secret that no pattern knows.
    opening = _ASIDE.sub("", redact(decision[:2000])).removeprefix("- ").lstrip(" .;:!\n")
    ends = (found for found in _CHOICE_END.finditer(opening) if not found["code"])
    choice = opening[: next((found.start() for found in ends), None)].replace("`", "").strip()
    return choice or opening.strip() or "Untitled"


def subject_in(heading: str) -> str:
    """What a heading is about: "Review Report: TASK-1 - Rate limits" gives "Rate limits"."""
    subject, before = _ASIDE.sub("", _ID.sub("", redact(heading[:500]))).replace("`", ""), ""
    while subject != before:
        before, subject = subject, _DOCUMENT_KIND.sub("", _EDGE.sub("", subject))
    subject = " ".join(_SUBJECT_END.split(subject)[0].split())
    subject = _DOCUMENT_KIND.sub("", subject)
    subject = _DANGLING.sub("", _cut(subject, _SUBJECT_CHARS).removesuffix("…"))
    return subject if specific_words(subject) and not _OCCASION.search(subject) else ""


def title_for(decision: str, topic: str = "", subject: str = "") -> str:
    """`topic` is the heading above the decision, and `subject` the title of its document."""
    choice = choice_in(decision)
    choice = choice if choice.lower().startswith("not ") else as_statement(choice) or choice
    choice = re.sub(r"^([Uu])ses ", r"\1se ", choice)
    said = specific_words(choice)
    is_whole = is_instruction(choice)
    topic, subject = subject_in(topic), subject_in(subject)
    sides = _VERSUS.split(topic)
    if len(sides) > 1:
        rivals = rivals_in(topic, choice)
        is_bare = len(said) < _ENOUGH_WORDS and len(rivals) == 1
        choice = f"{choice} rather than {rivals[0]}" if is_bare else choice
    elif len(said) < _ENOUGH_WORDS * (1 if is_whole else 2) and specific_words(topic) - said:
        choice = f"{topic}: {choice}"
        said |= specific_words(topic)
    # A decision within a task is about that task's part of the system, and seldom names it.
    shared = len(said & specific_words(subject))
    is_placed = len(said) > _ENOUGH_WORDS and (shared > 1 or (shared and names_technology(choice)))
    is_placed = is_placed or len(f"{choice} ({subject})") > _WHOLE_CHARS + 20 * (not shared)
    # The fault that led to a choice is not what the choice is for.
    is_placed = is_placed or (len(said) >= _ENOUGH_WORDS and bool(FAULT.search(subject)))
    if subject and not is_placed and specific_words(subject) - said:
        # The heading is closer to the decision than the document's title is.
        is_closer = len(sides) == 1 and _adds_to(topic, said)
        place = topic if is_closer else subject
        choice = f"{choice} ({place})" if ": " in choice else f"{place}: {choice}"
    elif len(choice) > _WHOLE_CHARS:
        choice = _cut(choice, _TITLE_CHARS)
    return choice[0].upper() + choice[1:] if re.match(r"[a-z]+\b[ :]", choice) else choice


def _adds_to(topic: str, said: frozenset[str]) -> bool:
    """By how the words begin, since "storage" adds nothing to "store"."""
    return bool({word[:4] for word in specific_words(topic)} - {word[:4] for word in said})


def _cut(text: str, chars: int) -> str:
    """At the last pause that fits, or else at one soon after, or else at a word."""
    line = " ".join(text.split()).rstrip(".") or text
    if len(line) <= chars:
        return line
    pauses = [found.start() for found in _PAUSE.finditer(line, chars // 2, chars + 5)]
    pauses = pauses or [found.start() for found in _PAUSE.finditer(line, chars, chars + 25)][:1]
    return _DANGLING.sub("", line[: pauses[-1]]) if pauses else line[:chars].rsplit(" ", 1)[0] + "…"


@dataclass(frozen=True)
class Untitled(Candidate):
    """A choice, such as "Hybrid" or "B + C", for which no title can be made that stands alone."""


def untitled(candidate: Candidate) -> Untitled:
    return Untitled(**vars(candidate))


def only_titled(
    candidates: Sequence[Candidate], path: Path, workspace: Workspace
) -> list[Candidate]:
    """Leaves out the untitled, with a warning that says how many they are and where."""
    if passed := [each for each in candidates if isinstance(each, Untitled)]:
        tasks = sorted({each.task_id for each in passed if each.task_id})
        more = f" and {len(tasks) - _MOST_NAMED} more" if tasks[_MOST_NAMED:] else ""
        where = f" ({', '.join(tasks[:_MOST_NAMED])}{more})" if tasks else ""
        workspace.warn(
            f"Passed over {counted(len(passed), 'choice')} with no usable title in {path}{where}. "
            "To record one, use `adrl new`."
        )
    return [each for each in candidates if not isinstance(each, Untitled)]


def is_legible(words: str) -> bool:
    """Whether a slug can still be read, now that it has lost its punctuation."""
    runs = _LINKING_WORD.split(words.replace(",", " and "))
    return all(len(run.split()) <= _LONGEST_RUN for run in runs)


def respelled(words: str, text: str) -> str:
    """A slug's words, with the names among them spelled as `text` mostly spells them."""

    def spelling(word: re.Match[str]) -> str:
        uses = Counter(re.findall(rf"(?i)(?<![\w/.-]){word[0]}(?![\w/])", text))
        usual = max(uses, key=uses.__getitem__, default=word[0])
        # A first capital alone may be a heading's, or a sentence's.
        return usual if usual[1:] != usual[1:].lower() else word[0]

    words = re.sub(r"(?<=\w) (?=(?:based|driven)\b)", "-", words)
    words = re.sub(r"(?<!with)(?<!and)(?<=\w) (?=(?:no|not|then) )", ", ", words)
    return re.sub(r"\b[a-z][a-z\d]+\b", spelling, words)
