"""The decisions of one task: from its questions, its text and its review report."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Final

from lifecycle.capture.candidates import Candidate
from lifecycle.capture.sources.guardkit_tasks import (
    Task,
    field,
    items,
    name_of,
    spelled_out,
    text,
    texts,
    unslugged,
    without_hotkey,
)
from lifecycle.capture.sources.labelled import (
    labelled_decisions,
    listed_decisions,
    moment_in,
    stated,
    stated_date,
)
from lifecycle.capture.sources.outline import Block
from lifecycle.capture.sources.reports import OPTION_NAMED, recommendations, winners
from lifecycle.capture.sources.titles import (
    Untitled,
    choice_in,
    is_legible,
    respelled,
    subject_in,
    title_for,
    untitled,
)
from lifecycle.capture.sources.vetting import is_choice, repeats, vetted, without_repeats
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput

#: How GuardKit should go about the work, as opposed to what is built.
_WORKFLOW_KEY: Final = re.compile(
    r"""(?:review\ |analysis\ |specific\ |parallel\ |future\ |implementation\ )?
        (?:focus|aspects|depth|concerns?|execution|testing|trade\ ?offs?|priority|extensibility
          |mode|constraints|(?:critical\ )?findings)
        (?:\ (?:preference|priority|depth|testing|speed\ vs\ quality))?
      | (?:workspace|conductor|parallelization|workflow\ prefs|quality\ gates|role\ custom).*""",
    re.VERBOSE,
)
_BOOKKEEPING: Final = re.compile(r"timestamp|context|skipped|default.*|invalidated.*|.* at")
#: A value that names no choice, or leaves it to GuardKit.
_NO_CHOICE: Final = re.compile(
    r"yes|no|true|false|all|none|(?:auto ?)?detect|auto|default|recommend(?:ed)?(?: for me)?"
    r"|skip(?:ped\b.*)?|(?:option )?\w?",
    re.IGNORECASE,
)
_OPTION_NUMBER: Final = re.compile(r"^option \w\b[\s:-]*(?=\w)", re.IGNORECASE)
#: The log-odds that a person's answer starts with.
_ANSWER_ODDS: Final = 2.0
#: Below this confidence, nothing in the answer is about design.
_SURE: Final = 0.6
_ECHO: Final = re.compile(r"(?:user|default|using default|auto-?(?:selected|applied))\b", re.I)

_NOT_TAKEN_UP: Final = re.compile(r"cancel|reject", re.IGNORECASE)
_STILL_OPEN: Final = re.compile(r"$|pending|revis|needs|defer|no.go|partial", re.IGNORECASE)
#: The log-odds that each kind of source starts with.
_WINNER: Final = 0.0
_LABEL: Final = -0.5
_LIST_ITEM: Final = -1.0
#: Below this confidence, a person's verdict on the whole review does not put it in force.
_SURE_CONFIDENCE: Final = 0.7
_COMMENT_FIELDS: Final = ("comments", "review_comments", "comment", "feedback")
_COMMENT_TEXT: Final = ("text", "body", "comment", "content", "message")


def clarification_candidates(block: object, task: Task) -> Iterator[Candidate]:
    if isinstance(block, list):
        block = {"decisions": block}
    if not isinstance(block, Mapping) or _is_true(block.get("invalidated_by_cancellation")):
        return
    contexts = [value for key, value in block.items() if key.startswith("context_")]
    for context in contexts:
        yield from clarification_candidates(context, task)
    decisions = block.get("decisions", {} if contexts else block)
    nobody_chose = text(block.get("mode")) in ("skip", "defaults") or _is_true(
        field(block, "default_used", "defaults_used")
    )
    when = moment_in(block.get("timestamp"))
    if isinstance(decisions, Mapping):
        found = [_from_slug(key, value, task) for key, value in decisions.items()]
    else:
        found = [
            _from_answer(entry, task.title) for entry in decisions or () if isinstance(entry, dict)
        ]
    for candidate in filter(None, found):
        yield replace(candidate, proposed=candidate.proposed or nobody_chose, decided_at=when)


def is_about_workflow(question: object) -> bool:
    key, category = (
        _words(field(question, "question_id", "id")),
        _words(field(question, "category")),
    )
    # A trade-off can be about the design too, so there the question's own id decides.
    return bool(
        _WORKFLOW_KEY.fullmatch(key)
        or (category != "tradeoff" and _WORKFLOW_KEY.fullmatch(category))
    )


def _from_answer(entry: dict[str, Any], subject: str) -> Candidate | None:
    if is_about_workflow(entry):
        return None
    answer = spelled_out(text(field(entry, "answer_text", "answer")))
    if len(answer) <= 1:
        return None
    rationale = text(entry.get("rationale"))
    return Candidate(
        answer,
        text(entry.get("question")) or _question(_words(entry.get("question_id")), subject),
        rationale="" if _ECHO.match(rationale) else rationale,
        command="task-work",
        tags=texts(entry.get("category")),
        proposed=_is_true(entry.get("default_used")),
    )


def _from_slug(slug: str, value: object, task: Task) -> Candidate | None:
    key = _words(slug)
    choice = _OPTION_NUMBER.sub("", ", ".join(map(unslugged, texts(value))))
    if _WORKFLOW_KEY.fullmatch(key) or _BOOKKEEPING.fullmatch(key) or _NO_CHOICE.fullmatch(choice):
        return None
    question = _question(key, task.title)
    # A phrase is a design in a few words, which is too little for the detector to go on.
    if key != "approach" and " " not in choice:
        return Candidate(choice, question, command="feature-plan")
    prose = f"{task.title}\n{task.markdown}"
    title = title_for(respelled(choice, prose), respelled(key, prose), task.title)
    said = replace(stated(choice, title=title, context=question), command="feature-plan")
    found = vetted(said, task.title, _ANSWER_ODDS)
    # The approach is always about the design. An agent makes up the other keys as it goes.
    if found is None or found.stated is None or key == "approach":
        return found
    if choice not in texts(value) and not is_legible(choice):
        return untitled(found)
    return replace(found, proposed=found.stated.confidence < _SURE)


def _question(key: str, subject: str) -> str:
    subject = subject_in(subject)
    return f'Which {key} should we use for "{subject}"?' if subject else f"Which {key}?"


def _words(key: object) -> str:
    return unslugged(text(key).lower())


def _is_true(value: object) -> bool:
    return text(value).lower() in ("true", "yes", "on")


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
    return candidate.stated is not None and candidate.stated.confidence < _SURE_CONFIDENCE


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


def review_candidates(review: object, task_id: str | None) -> list[Candidate]:
    """`review` has `decisions` and `comments`, or is itself a comment or a list of them."""
    if isinstance(review, str | list | tuple):
        review = {"comments": review}
    decisions = [_decision(entry) for entry in items(field(review, "decisions"))]
    comments = [
        Candidate(comment if isinstance(comment, str) else text(field(comment, *_COMMENT_TEXT)))
        for name in _COMMENT_FIELDS
        for comment in items(field(review, name))
    ]
    return [from_review(candidate, task_id) for candidate in (*decisions, *comments)]


def from_review(candidate: Candidate, task_id: str | None) -> Candidate:
    return replace(
        candidate, trigger=ADRTrigger.TASK_REVIEW, command="task-review", task_id=task_id
    )


def _decision(entry: object) -> Candidate:
    if isinstance(entry, str):
        return Candidate(entry)
    title = text(field(entry, "title"))
    choice = text(field(entry, "choice", "decision")) or title
    if not choice:
        message = "A review's decision has neither a `title` nor a `choice`."
        raise BadInput("bad_input", message, "Say what was chosen. Nothing was recorded.")
    candidate = stated(
        choice,
        title=title,
        context=text(field(entry, "context")),
        rationale=text(field(entry, "rationale")),
        alternatives=texts(field(entry, "alternatives")),
        consequences=texts(field(entry, "implications", "consequences")),
    )
    return replace(
        candidate, tags=texts(field(entry, "tags"), name_of), scope=texts(field(entry, "scope"))
    )
