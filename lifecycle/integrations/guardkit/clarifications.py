"""A task's `clarification:` block, in both of its shapes: a list of answers, or a map of slugs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Final

from lifecycle.integrations.guardkit.tasks import Task
from lifecycle.integrations.guardkit.values import field, spelled_out, text, texts, unslugged
from lifecycle.integrations.guardkit.wording import is_legible, respelled
from lifecycle.integrations.sources.dates import moment_in
from lifecycle.integrations.sources.stated import stated
from lifecycle.integrations.sources.titles import subject_in, title_for
from lifecycle.integrations.sources.untitled import untitled
from lifecycle.integrations.sources.vetting import vetted
from lifecycle.service.capture import Candidate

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
