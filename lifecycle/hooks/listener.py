"""The possible decisions in each kind of event."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import Final

from detectors import DecisionDetector
from detectors.conversation import cues
from detectors.conversation.plans import is_repair
from detectors.conversation.weight import TopicScorer, is_errand
from detectors.results import Draft
from detectors.text import normalised
from detectors.titles import stands_alone
from lifecycle.core.errors import BadInput
from lifecycle.hooks.payload import Payload, object_at, objects_at, text_at
from lifecycle.hooks.turns import Turns
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace

_NO_ANSWER: Final = "[No preference]"
_MOST_ANSWERS: Final = 20
#: A plan that labels more than this is listing details, so only its main decision is taken.
_MOST_LABELLED: Final = 3

_MOST_JUDGED: Final = 10
_LEAST_WEIGHT: Final = 1.0
#: The label alone makes it worth a person's look.
_LEAST_CONFIDENCE: Final = 0.5


class Listener:
    """Reads one event. The detector is loaded only if the event needs it."""

    def __init__(self, payload: Payload, workspace: Workspace) -> None:
        self._payload = payload
        self._workspace = workspace
        self._scales = TopicScorer(tuple(workspace.config.section("detector").texts("topics")))

    def hear(self, job: str) -> list[Draft]:
        readers: dict[str, Callable[[], list[Draft]]] = {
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
        from lifecycle.capture.detector import detector_for

        return detector_for(self._workspace, offline=True)

    def _answers(self) -> list[Draft]:
        from detectors.conversation.prompts import Answer, hear_answer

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

    def _plan(self) -> list[Draft]:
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

    def _labelled(self) -> list[Draft]:
        if not re.search(r"(?im)\b(?:decision|chosen)\b[^\n]{0,12}(?:[:：|]|$)", self.plan):
            return []
        return labelled_in(self.plan, self._scales, self._detector)

    def _prompt(self) -> list[Draft]:
        from detectors.conversation.prompts import hear_prompt

        prompt, turns = text_at(self._payload, "prompt"), Turns(self._payload)
        previous = normalised(turns.previous_message())
        prompt = normalised(cues.ends_of(prompt))
        # Most prompts decide nothing, and need not wait for redaction to load.
        heard = hear_prompt(prompt, previous, self._scales) and hear_prompt(
            _readable(prompt), previous, self._scales
        )
        return [heard] if heard else []

    def _remarks(self) -> list[Draft]:
        from detectors.conversation.plans import hear_remarks

        message = _readable(text_at(self._payload, "last_assistant_message"))
        return hear_remarks(message, self._scales, lambda said: self._detector.detect("", said))


def _answer_text(answer: object) -> str:
    """Several picks may come as a list. Anything else that is not text is no answer."""
    picks = answer if isinstance(answer, list) else [answer]
    return ", ".join(pick for pick in picks if isinstance(pick, str))


def _unsure(found: list[Draft]) -> list[Draft]:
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


def labelled_in(plan: str, scorer: TopicScorer, detector: DecisionDetector) -> list[Draft]:
    """Plans label trifles too, so a label is sure only if its subject and the detector agree."""
    from lifecycle.capture.sources.labelled import labelled_decisions
    from lifecycle.capture.sources.outline import outline

    found, mends = [], is_repair(plan)
    for candidate in labelled_decisions(outline(plan))[:_MOST_JUDGED]:
        if (said := candidate.stated) is None or is_errand(said.decision):
            continue
        is_weighty = scorer.weigh(f"{said.title} {said.decision}").odds >= _LEAST_WEIGHT
        judged = detector.detect("", f"We decided: {said.decision}", said.context)
        if is_weighty or judged.significant:
            heard = Draft(
                said.title,
                said.decision,
                confidence=max(judged.confidence, _LEAST_CONFIDENCE),
                source="plan",
                exchange=f"Decision: {said.decision}",
                context=said.context,
                rationale=said.rationale or judged.rationale,
                alternatives=tuple(said.alternatives_considered) or judged.alternatives,
                consequences=tuple(said.consequences),
            )
            is_sure = is_weighty and judged.significant and stands_alone(said.title) and not mends
            found.append(heard._replace(is_sure=is_sure))
    return found
