"""GuardKit's structured fields as candidates: clarifying answers and a review's results."""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from enum import Enum
from typing import Any, Final

from detectors.redaction import redact
from detectors.results import Draft
from detectors.titles import titled
from lifecycle.capture.candidates import Candidate, stated
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput

_NAMES: Final = ("label", "name", "title", "option", "text")
_HOTKEY: Final = re.compile(r"(?<!\w)\[([A-Za-z])\](?=\w)|^\[[A-Za-z0-9]\]\s+")
_ISO: Final = re.compile(
    r"((?:19[7-9]|20\d)\d-\d\d-\d\d)([T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)?"
)
#: How GuardKit should go about the work, as opposed to what is built.
_WORKFLOW_KEY: Final = re.compile(
    r"""(?:review\ |analysis\ |specific\ |parallel\ |future\ |implementation\ )?
        (?:focus|aspects|depth|concerns?|execution|testing|trade\ ?offs?|priority|extensibility
          |mode|constraints|(?:critical\ )?findings)
        (?:\ (?:preference|priority|depth|testing|speed\ vs\ quality))?
      | (?:workspace|conductor|parallelization|workflow\ prefs|quality\ gates|role\ custom).*""",
    re.VERBOSE,
)
_ECHO: Final = re.compile(r"(?:user|default|using default|auto-?(?:selected|applied))\b", re.I)
_COMMENT_FIELDS: Final = ("comments", "review_comments", "comment", "feedback")
_COMMENT_TEXT: Final = ("text", "body", "comment", "content", "message")


def field(source: object, *names: str) -> Any:
    """The first of these keys or attributes that holds something. A method holds nothing."""
    for name in names:
        value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
        if value and not callable(value):
            return value
    return None


def text(value: object) -> str:
    if isinstance(value, Enum):
        return str(value.value)
    if isinstance(value, Mapping):
        return "\n".join(f"{key}: {text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "\n".join(map(text, value))
    return "" if value is None else str(value).strip()


def name_of(item: object) -> str:
    """What an option, alternative or tag is called, whether it is text or has a name."""
    return text(_name_in(item) or item)


def described(item: object) -> str:
    """Its name, and then whatever else it says."""
    name = _name_in(item)
    if name is None:
        return text(item)
    parts = item.values() if isinstance(item, Mapping) else getattr(item, "__dict__", {}).values()
    said = "; ".join(text(part) for part in parts if part and part is not name)
    return f"{text(name)}: {said}" if said else text(name)


def _name_in(item: object) -> object:
    return None if isinstance(item, Enum) else field(item, *_NAMES)


def items(value: object) -> list[Any]:
    """One string or mapping is one item."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [value] if value else []
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def texts(value: object, worded: Callable[[object], str] = described) -> list[str]:
    return [words for words in map(worded, items(value)) if words]


def without_hotkey(label: str) -> str:
    """`[F]ast path` as `Fast path`."""
    return _HOTKEY.sub(lambda found: found[1] or "", label)


def spelled_out(answer: str, options: Iterable[str] = ()) -> str:
    """An answer in words, where it may be just the key that was pressed."""
    key = f"[{answer.strip().upper()}]"
    chosen = next((option for option in options if option.upper().startswith(key)), None)
    return without_hotkey(chosen or {"[Y]": "Yes", "[N]": "No"}.get(key, answer))


def moment_in(*values: object) -> dt.datetime | None:
    """The first ISO date among the values. A bare day is taken at noon, local time."""
    for found in filter(None, (_ISO.search(str(value)) for value in values)):
        try:
            moment = dt.datetime.fromisoformat(found[1] + (found[2] or "T12:00"))
        except ValueError:
            continue
        return moment.astimezone(dt.UTC if found[2] else None)
    return None


def answers_in(block: object) -> Iterator[Candidate]:
    """The listed answers under `clarification:`. A map holds only slugs, which a model reads."""
    block = {"decisions": block} if isinstance(block, list) else block
    if not isinstance(block, Mapping) or _is_true(block.get("invalidated_by_cancellation")):
        return
    for key, context in block.items():
        yield from answers_in(context) if str(key).startswith("context_") else ()
    nobody_chose = text(block.get("mode")) in ("skip", "defaults") or _is_true(
        field(block, "default_used", "defaults_used")
    )
    for entry in items(block.get("decisions")):
        answer = spelled_out(text(field(entry, "answer_text", "answer")))
        if len(answer) > 1 and not is_about_workflow(entry):
            rationale = text(entry.get("rationale"))
            yield Candidate(
                answer,
                text(entry.get("question")) or f"Which {_words(entry.get('question_id'))}?",
                rationale="" if _ECHO.match(rationale) else rationale,
                command="task-work",
                tags=texts(entry.get("category")),
                proposed=nobody_chose or _is_true(entry.get("default_used")),
                decided_at=moment_in(block.get("timestamp")),
            )


def slugs_in(block: object) -> Iterator[str]:
    """The answers that a `clarification:` map gives about the design, as `key: value`."""
    if isinstance(block, Mapping) and not _is_true(block.get("invalidated_by_cancellation")):
        for key, value in block.items():
            if isinstance(value, Mapping):
                yield from slugs_in(value)
            elif key not in ("decisions", "timestamp") and not _WORKFLOW_KEY.fullmatch(_words(key)):
                yield f"{key}: {', '.join(texts(value))}"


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


def _words(key: object) -> str:
    return re.sub("[_-]", " ", text(key).lower())


def _is_true(value: object) -> bool:
    return text(value).lower() in ("true", "yes", "on")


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
    return [
        replace(each, trigger=ADRTrigger.TASK_REVIEW, command="task-review", task_id=task_id)
        for each in (*decisions, *comments)
    ]


def _decision(entry: object) -> Candidate:
    if isinstance(entry, str):
        return Candidate(entry)
    title = text(field(entry, "title"))
    choice = text(field(entry, "choice", "decision")) or title
    if not choice:
        message = "A review's decision has neither a `title` nor a `choice`."
        raise BadInput("bad_input", message, "Say what was chosen. Nothing was recorded.")
    draft = Draft(
        title or titled(redact(choice)) or choice,
        choice,
        text(field(entry, "context")),
        text(field(entry, "rationale")),
        texts(field(entry, "alternatives")),
        consequences=texts(field(entry, "implications", "consequences")),
    )
    tags, scope = texts(field(entry, "tags"), name_of), texts(field(entry, "scope"))
    return replace(stated(draft), tags=tags, scope=scope)
