"""Whether what a report or note calls a decision is one.

Agents give that name to any pick: a verdict on the work, a repair, or what to do first.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Final

from detectors.comparison import restates
from detectors.conversation.weight import TopicScorer
from detectors.results import Draft, probability
from detectors.titles import stands_alone
from lifecycle.capture.candidates import Candidate
from lifecycle.capture.sources.titles import (
    FAULT,
    Untitled,
    choice_in,
    is_instruction,
    names_technology,
    rivals_in,
    specific_words,
    subject_in,
    untitled,
)
from lifecycle.core.adr.model import ADREntity, checked_draft

#: What a review says about the work, or what to do with the review.
VERDICT: Final = re.compile(
    r"""\W*(?:recommendation:\ )?(?:\[?[a-z]\]|approv|accept|reject|conditional(?:ly)?\ (?:pass|app)
        |pass(?:ed)?\b|fail(?:ed)?\W*$|proceed|auto.proceed|go\b(?!\ with)|no.go|revis|cancel
        |pending|partial|ready|needs|review\ |not\ (?:required|recommended)|recommend|fix\b
        |implement(?:\W*$|\ [-–—(]|\W(?:with|all|both|task|phased|direct|recommend|option))
        |(?:the|this)\ (?:\w+\ )?(?:proposal|report|review)\ (?:is|can|should|must))""",
    re.IGNORECASE | re.VERBOSE,
)
#: Nor does tidying up, or a check of work that is done, settle a design.
_HOUSEKEEPING: Final = re.compile(
    r"""\b(?:clean-?\ ?up|archiv\w+|readme|messaging\ and|documentation|test(?:ing)?\ results)\b
      | (?:^|:\ )(?:validate|verify|organi[sz]e)\b""",
    re.IGNORECASE | re.VERBOSE,
)
#: A pick that is argued as a repair.
_PATCH: Final = re.compile(r"\b(?:fix(?:es)?|bugs?|root cause|\d+ lines)\b", re.IGNORECASE)
#: Whatever it changes, a pick that is made for being small settles no design.
_SMALLEST: Final = re.compile(
    r"\b(?:minimal|smallest|quick(?:est)?|one.line) fix\b|^fix\b", re.I | re.M
)
#: A repair, housekeeping, or how much of the work to do and when.
_CHORE: Final = re.compile(
    r"""^(?:must\ |can\ |do\ not\ )?
        (?:defer|postpone|wait|pause|do\ nothing|commit|mark|re-?(?:run|test)|retry|resume|patch
          |revert|restore|(?:re)?name\ |archive|evaluate|investigate|consider|verify|start|continue
          |address|document|close|merge\b(?!\ \w+\ into)|ship|complete|finish
          |(?:full|partial|minimal|phased)\ (?:implementation|documentation))\b
      | \b(?:(?:hot|bug)?fix(?:es)?|workaround|typo|waves?|backlog|sprint|subtasks?|follow-up
          |changelog|readme|(?:task|issue|ticket)\ (?:scope|creation)
          |(?:new|separate|future)\ tasks?
          |if\ needed|for\ now|status\ quo|not\ worth|find.and.replace|one.time|manually)\b
      | ,\ then\ \w+$
      | ^create\b.*\b(?:task|file)\b | ^move\b.*\bsection\b | ^update\b.*\b(?:tests|docs)\b
      | ^(?:implement|create|build)\b.*\b(?:after|before|now|later|first|only)\b""",
    re.IGNORECASE | re.VERBOSE,
)
#: It means something only beside another document: an option's letter, or a task's id.
_REFERENCE: Final = re.compile(
    r"(?i:\b(?:option|approach|layer) [a-z\d]\b|^see\b)|\b[A-Z] ?(?:\+|and |then ) ?[A-Z]\b"
    r"|(?i:\b(?:task|feat)-[a-z]*-?[a-z]*\d)|\b[A-Z]{2,5}-0\d\d\b|^[A-Z]\d+[a-z]?$|^task \w+ \w*\d"
)
_CONTRAST: Final = re.compile(r"\b(?:instead of|rather than)\b|, not ", re.IGNORECASE)
_AS_BEFORE: Final = re.compile(r"\b(?:existing|current)\b", re.IGNORECASE)
_WORK_ITEM: Final = re.compile(r"(?:create|add|build|remove)\b", re.IGNORECASE)
#: One of the project's own files, or a field of a field: it describes an edit.
_EDIT: Final = re.compile(r"_[a-z]+\.[a-z]{2,4}\b|[a-z]\.\w+\.\w+_\w")
#: With fewer specific words, a label or a work item describes no design.
_DESIGN_WORDS: Final = 5
#: The most confidence that words alone can give. A rival and a reason each add a tenth.
_UNARGUED: Final = 0.7


def vetted(candidate: Candidate, subject: str, odds: float) -> Candidate | None:
    """The candidate with a confidence, None if it is no decision, or else `Untitled`.

    `subject` is the document's title. `odds` are the log-odds that its kind of source gives it.
    What its source does not call a decision is left for the detector.
    """
    if candidate.stated is None:
        return candidate
    said = checked_draft(candidate.stated)
    choice = choice_in(said.decision)
    if _is_verdict_or_chore(choice) or _SMALLEST.search(f"{said.decision}\n{said.rationale[:300]}"):
        return None
    if not is_choice(choice) or not _is_usable(said.title):
        return None if _HOUSEKEEPING.search(subject) else untitled(candidate)
    if _says_too_little(choice):
        return None
    rivals = said.alternatives_considered or rivals_in(said.context, choice)
    has_rival = bool(rivals or _CONTRAST.search(choice))
    support = has_rival + bool(said.rationale or said.consequences)
    odds += (
        _weight(said, subject_in(subject) if has_rival else "")
        + 0.5 * support
        - 2.0 * (not has_rival and _is_feature(said, choice))
    )
    odds -= 2.0 * bool(_HOUSEKEEPING.search(subject)) + 1.5 * bool(_EDIT.search(choice))
    if FAULT.search(subject):
        # Whatever it was weighed against, one more part to get past a fault is a repair.
        worded = said.title.rpartition(": ")[2]
        if _is_feature(said, worded) and len(specific_words(worded)) < _DESIGN_WORDS:
            return None
        is_edit = any("()" in option for option in (choice, *rivals))
        odds -= 1.0 + (is_edit or bool(_PATCH.search(f"{choice} {said.rationale[:300]}")))
    if odds <= 0:
        return None
    confidence = round(min(probability(odds), _UNARGUED + 0.1 * support), 2)
    said = said.replace(confidence=confidence, alternatives_considered=rivals)
    return replace(candidate, stated=said)


def is_choice(choice: str) -> bool:
    """Not a verdict, a chore, a question, a bare reference or a name such as "Hybrid"."""
    is_named = specific_words(choice) and not _REFERENCE.search(choice)
    return bool(is_named) and not _is_verdict_or_chore(choice)


def _is_usable(title: str) -> bool:
    """A few nouns with no subject before them do not say what they were chosen for."""
    is_label = ": " not in title and not is_instruction(title) and len(title.split()) < 4
    return stands_alone(title) and not is_label and not _REFERENCE.search(title)


def _says_too_little(choice: str) -> bool:
    """Whatever subject is put before "Add alias" or "Use the existing one", it names no design."""
    least = 3 if _WORK_ITEM.match(choice) else 2 if _AS_BEFORE.search(choice) else 0
    return len(specific_words(choice)) < least and not names_technology(choice)


def _weight(said: ADREntity, subject: str) -> float:
    """How much it is about design."""
    scorer, opening = TopicScorer(), said.decision[:300]
    # The subject can be weighty when the choice is not.
    return (scorer.weigh(opening).odds + scorer.weigh(f"{subject} {said.title} {opening}").odds) / 2


def _is_feature(said: ADREntity, choice: str) -> bool:
    """Whether it is a thing to build or to set, and neither a rule nor a technology to use."""
    if _WORK_ITEM.match(choice):
        return not names_technology(said.decision.partition("\n")[0][:300])
    is_version = re.fullmatch(r"\S+ v?\d[\d.]*", choice)
    return bool(is_version) or not (is_instruction(choice) or names_technology(choice))


def _is_verdict_or_chore(choice: str) -> bool:
    # One word in capitals is a verdict too, as "KEEP" is, unless it is a name such as "NATS".
    is_stamp = choice.isupper() and not names_technology(choice) and not _REFERENCE.search(choice)
    return bool(is_stamp or choice.endswith("?") or VERDICT.match(choice) or _CHORE.search(choice))


def without_repeats(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The first titled wording stays. It gains a repeat's reason, and is accepted if that is."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: isinstance(each, Untitled)):
        at = next((n for n, first in enumerate(kept) if repeats(candidate, first)), None)
        if at is None:
            kept.append(candidate)
        else:
            kept[at] = _merged(kept[at], candidate)
    return kept


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Across files: each task's repeats go, and so does what was copied to another task."""
    groups: dict[object, list[Candidate]] = defaultdict(list)
    owners: dict[object, object] = {}
    for position, candidate in enumerate(candidates):
        group: object = candidate.task_id or position
        if candidate.task_id and candidate.stated and candidate.stated.rationale:
            group = owners.setdefault((candidate.answer, candidate.stated.rationale), group)
        groups[group].append(candidate)
    return [candidate for group in groups.values() for candidate in without_repeats(group)]


def repeats(candidate: Candidate, first: Candidate) -> bool:
    """Two answers to different questions are two decisions, however alike they read."""
    if candidate.question and first.question and candidate.question != first.question:
        return False
    new, old = choice_in(candidate.answer), choice_in(first.answer)
    refused = first.stated.alternatives_considered if first.stated else []
    drafts = Draft(new), Draft(old, alternatives=refused)
    return candidate.answer == first.answer or restates(*drafts) or restates(*drafts[::-1])


def _merged(first: Candidate, repeat: Candidate) -> Candidate:
    said = first.stated
    if said and repeat.stated:
        parts = ("rationale", "alternatives_considered", "consequences")
        said = said.replace(
            **{part: getattr(said, part) or getattr(repeat.stated, part) for part in parts},
        )
    return replace(first, stated=said, proposed=first.proposed and repeat.proposed)
