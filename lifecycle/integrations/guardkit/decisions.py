"""The decisions of one task: from its questions, its text and its review report."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Final

from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.integrations.guardkit.advice import OPTION_NAMED
from lifecycle.integrations.guardkit.clarifications import clarification_candidates
from lifecycle.integrations.guardkit.reports import recommendations, winners
from lifecycle.integrations.guardkit.reviews import from_review, review_candidates
from lifecycle.integrations.guardkit.tasks import Task
from lifecycle.integrations.guardkit.values import field, text, unslugged, without_hotkey
from lifecycle.integrations.guardkit.wording import respelled
from lifecycle.integrations.sources.dates import moment_in, stated_date
from lifecycle.integrations.sources.labelled import labelled_decisions
from lifecycle.integrations.sources.listed import listed_decisions
from lifecycle.integrations.sources.outline import Block
from lifecycle.integrations.sources.repeats import repeats, without_repeats
from lifecycle.integrations.sources.titles import choice_in, subject_in, title_for
from lifecycle.integrations.sources.untitled import Untitled
from lifecycle.integrations.sources.vetting import is_choice, vetted
from lifecycle.service.capture import Candidate

_NOT_TAKEN_UP: Final = re.compile(r"cancel|reject", re.IGNORECASE)
_STILL_OPEN: Final = re.compile(r"$|pending|revis|needs|defer|no.go|partial", re.IGNORECASE)
#: The log-odds that each kind of source starts with.
_WINNER: Final = 0.0
_LABEL: Final = -0.5
_LIST_ITEM: Final = -1.0
#: Below this confidence, a person's verdict on the whole review does not put it in force.
_SURE: Final = 0.7


def task_decisions(task: Task, report: Sequence[Block]) -> list[Candidate]:
    reviewed = _reviewed(task, report)
    answers = clarification_candidates(task.fields.get("clarification"), task)
    own = [*answers, *note_decisions(task)]
    # The report comes first, since it has the reasons and the other options.
    return [_sourced(candidate, task) for candidate in without_repeats([*reviewed, *own])]


def report_decisions(task: Task, report: Sequence[Block]) -> list[Candidate]:
    """Worded as they are when the task is read, so that reading both makes one record."""
    found = task_decisions(task, report)
    return [candidate for candidate in found if candidate.trigger is ADRTrigger.TASK_REVIEW]


def note_decisions(task: Task) -> list[Candidate]:
    """What a task's text or plan labels as decided. An agent wrote it, so it is only proposed."""
    if _NOT_TAKEN_UP.match(text(task.fields.get("status"))):
        return []
    noted = (
        replace(each, trigger=ADRTrigger.IMPLEMENTATION_CHOICE, command="task-work", proposed=True)
        for each in _labelled(task.body(), task)
    )
    return [_sourced(candidate, task) for candidate in without_repeats(noted)]


def _reviewed(task: Task, report: Sequence[Block]) -> list[Candidate]:
    """A report is only advice until its task says that a person took it up."""
    results = task.fields.get("review_results")
    results = results if isinstance(results, dict) else {}
    verdict = without_hotkey(text(results.get("decision")))
    if _NOT_TAKEN_UP.match(verdict):
        return []
    option = text(results.get("selected_option"))
    chosen = OPTION_NAMED.search(f"{verdict} {option} option {option}")
    picked = list(winners(report, task.title, chosen[1].upper() if chosen else ""))
    labelled = [each for each in _labelled(report, task) if not _lost(each, picked)]
    decisions = [*_vetted(picked, task, _WINNER), *labelled]
    settles_nothing = all(isinstance(each, Untitled) for each in decisions)
    if " " in (phrase := unslugged(verdict)) and settles_nothing and is_choice(phrase):
        question = f'What was decided on "{subject_in(task.title) or task.id}"?'
        title = title_for(respelled(phrase, task.markdown), subject=task.title)
        decisions.append(Candidate(phrase, question, title=title))
    is_open = bool(_STILL_OPEN.match(verdict)) and not chosen
    advice = [each for each in recommendations(report) if is_choice(choice_in(each.answer))]
    found = [
        *review_candidates(results, task.id),
        *(
            replace(each, proposed=each.proposed or is_open or _is_doubtful(each))
            for each in decisions
        ),
        *(each for each in advice if not _lost(each, picked)),
    ]
    ends = (results.get(key) for key in ("decided_at", "decision_at", "completed_at", "date"))
    when = moment_in(*ends) or stated_date(report)
    return [_dated(from_review(candidate, task.id), when) for candidate in found]


def _is_doubtful(candidate: Candidate) -> bool:
    return candidate.stated is not None and candidate.stated.confidence < _SURE


def _lost(candidate: Candidate, picked: Sequence[Candidate]) -> bool:
    """Whether it is an option that was turned down, as an outdated summary may still say."""
    return any(
        repeats(candidate, Candidate(name)) and not repeats(candidate, winner)
        for winner in picked
        for name in (winner.stated.alternatives_considered if winner.stated else ())
    )


def _labelled(blocks: Sequence[Block], task: Task) -> list[Candidate]:
    """A bare `Decision:` is mostly a verdict or a task's goal, so one must be argued."""
    argued = (
        candidate
        for candidate in labelled_decisions(blocks, task.title)
        if (said := candidate.stated)
        # A list of cases has no one choice to put in a title.
        and not said.decision.startswith("- ")
        and (said.rationale or said.alternatives_considered or said.consequences)
    )
    listed = listed_decisions(blocks, task.title)
    return [*_vetted(argued, task, _LABEL), *_vetted(listed, task, _LIST_ITEM)]


def _vetted(candidates: Iterable[Candidate], task: Task, odds: float) -> list[Candidate]:
    return list(filter(None, (vetted(each, task.title, odds) for each in candidates)))


def _sourced(candidate: Candidate, task: Task) -> Candidate:
    feature = text(field(task.fields, "feature_id", "feature"))
    candidate = replace(candidate, task_id=task.id, feature_id=feature or None)
    return candidate if candidate.decided_at else _dated(candidate, task.date())


def _dated(candidate: Candidate, when: dt.datetime | None) -> Candidate:
    return replace(candidate, decided_at=when)
