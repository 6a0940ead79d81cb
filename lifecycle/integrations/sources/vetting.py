"""Whether what a report or note calls a decision is one.

Agents give that name to any pick: a verdict on the work, a repair, or what to do first.
"""

import re
from dataclasses import replace
from typing import Final

from detectors.conversation.titles import stands_alone
from detectors.conversation.weight import Scales
from detectors.odds import probability
from lifecycle.core.adr.model import ADREntity
from lifecycle.integrations.sources.titles import choice_in, is_instruction, specific_words
from lifecycle.service.capture import Candidate

#: What a review says about the work, or what to do with the review.
VERDICT: Final = re.compile(
    r"""\W*(?:recommendation:\ )?(?:\[?[a-z]\]|approv|accept|reject|conditional(?:ly)?\ (?:pass|app)
        |pass(?:ed)?\b|fail(?:ed)?\W*$|proceed|auto.proceed|go\b(?!\ with)|no.go|revis|cancel
        |pending|partial|ready|needs|review\ |not\ (?:required|recommended)|recommend|fix\b
        |implement(?:\W*$|\ [-–—(]|\W(?:with|all|both|task|phased|direct|recommend|option)))""",
    re.IGNORECASE | re.VERBOSE,
)
#: A review of such a subject mostly weighs ways to mend it.
_FAULT: Final = re.compile(
    r"""\b(?:bugs?|fail(?:s|ed|ing|ures?)?|regressions?|crash\w*|broken|fix(?:es|ing)?|debug\w*
        |diagnos\w+|root\ cause|flaky|leaks?|stall\w*|hang(?:s|ing)?|missing|gaps?|not\ \w+ing
        |errors?(?!\ (?:handling|model|report|format)))\b""",
    re.IGNORECASE | re.VERBOSE,
)
#: Nor does tidying up, or a check of work that is done, settle a design.
_HOUSEKEEPING: Final = re.compile(
    r"""\b(?:clean-?\ ?up|archiv\w+|readme|messaging\ and|documentation|test(?:ing)?\ results)\b
      | (?:^|:\ )(?:validate|verify|organi[sz]e)\b""",
    re.IGNORECASE | re.VERBOSE,
)
#: The edit of one function, or a pick that is argued as the smallest repair.
_PATCH: Final = re.compile(r"\w\(\)|\b(?:fix(?:es)?|bugs?|root cause|\d+ lines)\b", re.IGNORECASE)
#: A repair, housekeeping, or how much of the work to do and when.
_CHORE: Final = re.compile(
    r"""^(?:must\ |can\ |do\ not\ )?
        (?:defer|postpone|wait|pause|do\ nothing|commit|mark|re-?(?:run|test)|retry|resume|patch
          |revert|restore|rename|archive|evaluate|investigate|consider|verify|start|continue
          |document|close|merge\b(?!\ \w+\ into)|ship|complete|finish
          |(?:full|partial|minimal|phased)\ (?:implementation|documentation))\b
      | \b(?:(?:hot|bug)?fix(?:es)?|workaround|typo|waves?|backlog|sprint|subtasks?|follow-up
          |changelog|readme|(?:task|issue|ticket)\ (?:scope|creation)
          |(?:new|separate|future)\ tasks?
          |if\ needed|for\ now|status\ quo|not\ worth|find.and.replace|one.time|manually)\b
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
_WORK_ITEM: Final = re.compile(r"(?:create|add|build|remove)\b", re.IGNORECASE)
_MOST_CONFIDENCE: Final = 0.95


def vetted(candidate: Candidate, subject: str, odds: float) -> Candidate | None:
    """The candidate with a confidence, or None if it is no decision or has no usable title.

    `subject` is the document's title. `odds` are the log-odds that its kind of source gives it.
    What its source does not call a decision is left for the detector.
    """
    said = candidate.stated
    if said is None:
        return candidate
    choice = choice_in(said.decision)
    if not is_choice(choice) or _REFERENCE.search(said.title) or not stands_alone(said.title):
        return None
    # "Add alias" leaves out what was decided, whatever subject is put before it.
    if _WORK_ITEM.match(choice) and len(specific_words(choice)) < 3:
        return None
    odds += _own_odds(said, choice) - 2.0 * bool(_HOUSEKEEPING.search(subject))
    if _FAULT.search(subject):
        odds -= 1.0 + bool(_PATCH.search(f"{choice} {said.rationale[:300]}"))
    if odds <= 0:
        return None
    confidence = round(min(probability(odds), _MOST_CONFIDENCE), 2)
    return replace(candidate, stated=said.model_copy(update={"confidence": confidence}))


def _own_odds(said: ADREntity, choice: str) -> float:
    """How much it is about design, and how well it is argued."""
    scales, opening = Scales(), said.decision[:300]
    # The title names the subject too, which can be weighty when the choice is not.
    odds = (scales.weigh(opening).odds + scales.weigh(f"{said.title} {opening}").odds) / 2
    has_rival = bool(said.alternatives_considered or _CONTRAST.search(choice))
    odds += 0.5 * bool(said.rationale or said.consequences) + 0.5 * has_rival
    is_rule = is_instruction(choice) and not _WORK_ITEM.match(choice)
    # With no rival, a noun or a thing to build is mostly just a feature.
    is_feature = not (has_rival or is_rule or scales.weigh(choice).technologies)
    return odds - 2.0 * is_feature


def is_choice(choice: str) -> bool:
    """Not a verdict, a chore, a question, a bare reference or a name such as "Hybrid"."""
    return bool(
        specific_words(choice)
        and not choice.isupper()
        and not choice.endswith("?")
        and not VERDICT.match(choice)
        and not _CHORE.search(choice)
        and not _REFERENCE.search(choice)
    )
