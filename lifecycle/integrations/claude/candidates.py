"""The possible decisions in each kind of event."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Final

from detectors.conversation import cues
from detectors.conversation.heard import Heard
from detectors.conversation.weight import Scales
from detectors.language.text import normalised
from lifecycle.core.errors import BadInput
from lifecycle.integrations.claude.payload import Payload, object_at, objects_at, text_at
from lifecycle.integrations.claude.turns import Turns
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace

if TYPE_CHECKING:
    from detectors import DecisionDetector

_NO_ANSWER: Final = "[No preference]"
_MOST_ANSWERS: Final = 20
#: A plan that labels more than this is listing details, so only its main decision is taken.
_MOST_LABELLED: Final = 3


class Listener:
    """Reads one event. The detector is loaded only if the event needs it."""

    def __init__(self, payload: Payload, workspace: Workspace) -> None:
        self._payload = payload
        self._workspace = workspace
        self._scales = Scales(tuple(workspace.config.section("detector").texts("topics")))

    def hear(self, job: str) -> list[Heard]:
        readers: dict[str, Callable[[], list[Heard]]] = {
            "answers": self._answers,
            "plan": self._plan,
            "prompts": self._prompt,
            "remarks": self._remarks,
            "edits": list,
        }
        return readers[job]()

    @cached_property
    def plan(self) -> str:
        """The approved plan's text, or an empty string."""
        response = object_at(self._payload, "tool_response")
        if response.get("awaitingLeaderApproval"):
            return ""
        return _readable(
            cues.plan_in(text_at(self._payload, "prompt"))
            or text_at(response, "plan")
            or text_at(object_at(self._payload, "tool_input"), "plan")
            or _saved_plan(text_at(response, "filePath"))
        )

    @cached_property
    def _detector(self) -> "DecisionDetector":
        from lifecycle.service.detection import detector_for

        return detector_for(self._workspace, offline=True)

    def _answers(self) -> list[Heard]:
        from detectors.conversation.answers import Answer, hear_answer

        response = object_at(self._payload, "tool_response")
        asked = objects_at(response, "questions") or objects_at(
            object_at(self._payload, "tool_input"), "questions"
        )
        answers, annotations = object_at(response, "answers"), object_at(response, "annotations")
        if len(asked) == 1 and (typed := text_at(response, "response")):
            answers.setdefault(text_at(asked[0], "question"), typed)
        found = []
        for question in list(answers)[:_MOST_ANSWERS]:
            answer, annotation = _answer_text(answers[question]), object_at(annotations, question)
            if answer.strip() in ("", _NO_ANSWER) or annotation.get("unanswered"):
                continue
            offered = next((entry for entry in asked if entry.get("question") == question), {})
            given = Answer(
                _readable(question),
                _readable(answer),
                {
                    _readable(text_at(option, "label")): _readable(text_at(option, "description"))
                    for option in objects_at(offered, "options")
                },
                _readable(text_at(offered, "header")),
                _readable(text_at(annotation, "notes")),
            )
            if heard := hear_answer(given, self._scales, lambda said: self._detector.detect(*said)):
                found.append(heard)
        # The dialog timed out, so whatever was selected is nobody's choice.
        return _unsure(found) if "afkTimeoutMs" in response else found

    def _plan(self) -> list[Heard]:
        from detectors.conversation.plans import hear_plan

        labelled = self._labelled()
        # A subagent's plan was approved by no person.
        if object_at(self._payload, "tool_response").get("isAgent"):
            labelled = _unsure(labelled)
        sure = [heard for heard in labelled if heard.is_sure]
        if sure and len(labelled) <= _MOST_LABELLED:
            return sure
        whole = hear_plan(self.plan, self._scales)
        found = [whole] if whole and (whole.confidence >= 0.5 or not labelled) else labelled
        return _unsure(sorted(found, key=lambda heard: -heard.confidence)[:1])

    def _labelled(self) -> list[Heard]:
        if not re.search(r"(?im)\b(?:decision|chosen)\b[^\n]{0,12}(?:[:：|]|$)", self.plan):
            return []
        from lifecycle.integrations.claude.plan_labels import labelled_in

        return labelled_in(self.plan, self._scales, self._detector)

    def _prompt(self) -> list[Heard]:
        from detectors.conversation.prompts import hear_prompt

        prompt, turns = text_at(self._payload, "prompt"), Turns(self._payload)
        previous = normalised(turns.previous_message())
        turns.forget_message()
        prompt = normalised(cues.ends_of(prompt))
        # Most prompts decide nothing, and need not wait for redaction to load.
        heard = hear_prompt(prompt, previous, self._scales) and hear_prompt(
            _readable(prompt), previous, self._scales
        )
        return [heard] if heard else []

    def _remarks(self) -> list[Heard]:
        from detectors.conversation.remarks import hear_remarks

        message = _readable(text_at(self._payload, "last_assistant_message"))
        return hear_remarks(message, self._scales, lambda said: self._detector.detect("", said))


def _answer_text(answer: object) -> str:
    """Several picks may come as a list. Anything else that is not text is no answer."""
    picks = answer if isinstance(answer, list) else [answer]
    return ", ".join(pick for pick in picks if isinstance(pick, str))


def _unsure(found: list[Heard]) -> list[Heard]:
    return [heard._replace(is_sure=False) for heard in found]


def _saved_plan(file: str) -> str:
    """The host may leave the text out, and name the file that it kept the plan in."""
    return read_text(file) if file.endswith(".md") and os.path.isfile(file) else ""


def _readable(text: str) -> str:
    """Redacted before anything is cut from it, as half a secret would pass later."""
    from detectors.redaction import redact

    if len(text) > cues.MAX_CHARACTERS:
        message = f"The text has {len(text):,} characters; the limit is {cues.MAX_CHARACTERS:,}."
        raise BadInput("too_large", message)
    return redact(normalised(text))
