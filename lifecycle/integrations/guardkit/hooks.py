"""The calls that GuardKit's `/feature-plan` and `/task-review` make when a person has decided."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, Unpack

import detectors
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.errors import BadInput
from lifecycle.core.validation import validated
from lifecycle.integrations.guardkit import adapters
from lifecycle.integrations.guardkit.clarifications import is_about_workflow
from lifecycle.integrations.guardkit.reviews import review_candidates
from lifecycle.integrations.guardkit.values import (
    field,
    name_of,
    spelled_out,
    text,
    texts,
    without_hotkey,
)
from lifecycle.service.async_service import ADRService
from lifecycle.service.capture import Candidate
from lifecycle.service.sync_service import SyncADRService
from lifecycle.service.writing import WriteOptions

Service = ADRService | SyncADRService | adapters.ADRService


class Detector(Protocol):
    def is_significant_decision(
        self, question: str, answer: str, context: Any = None, /
    ) -> tuple[bool, float]: ...

    def extract_decision_components(self, question: str, answer: str, /) -> Mapping[str, Any]: ...


async def handle_clarifying_answer(
    question: object,
    answer: str,
    feature_id: str | None,
    adr_service: Service,
    detector: Detector | None = None,
    **options: Unpack[WriteOptions],
) -> str | None:
    """The id of the record that holds the answer, or None if it is not a decision.

    `question` is a string, or has `text` and perhaps `context`, `tags` and `options`.
    """
    asked = question if isinstance(question, str) else field(question, "text")
    if not isinstance(asked, str) or not isinstance(answer, str):
        message = "`answer` must be text, and `question` must be text or have a `text`."
        raise BadInput("bad_input", message, "Pass both as strings.")
    if is_about_workflow(question):
        return None
    choices = texts(field(question, "options"), name_of)
    candidate = Candidate(
        spelled_out(answer, choices),
        asked,
        context=text(field(question, "context")),
        options=[without_hotkey(choice) for choice in choices],
        command="feature-plan",
        feature_id=feature_id,
        tags=texts(field(question, "tags"), name_of),
    )
    if detector is None or isinstance(detector, detectors.DecisionDetector):
        ids = await _capture(adr_service, [candidate], detector, options)
    else:
        judged = await asyncio.to_thread(_judged_by, detector, candidate)
        ids = await _capture(adr_service, judged, None, options)
    return next(iter(ids), None)


async def on_task_review_complete(
    task_id: str, review_result: object, adr_service: Service, **options: Unpack[WriteOptions]
) -> list[str]:
    """The ids of the records for the review's `decisions`, and for its `comments` that hold one."""
    return await _capture(adr_service, review_candidates(review_result, task_id), None, options)


async def _capture(
    service: Service,
    candidates: Sequence[Candidate],
    detector: detectors.DecisionDetector | None,
    options: WriteOptions,
) -> list[str]:
    if isinstance(service, SyncADRService):
        results = await asyncio.to_thread(service.capture, candidates, detector, **options)
    else:
        results = await service.capture(candidates, detector, **options) or []
    return list(dict.fromkeys(result.id for result in results if result.id))


def _judged_by(detector: Detector, candidate: Candidate) -> list[Candidate]:
    """For a caller's own detector, which need have only the two documented methods."""
    exchange = (candidate.question, candidate.answer)
    is_significant, confidence = detector.is_significant_decision(
        *exchange, candidate.context or None
    )
    if not is_significant:
        return []
    parts = detector.extract_decision_components(*exchange)
    fields = {
        "title": parts.get("title"),
        "context": candidate.question,
        "decision": parts.get("decision") or candidate.answer,
        "rationale": text(parts.get("rationale")),
        "alternatives_considered": texts(parts.get("alternatives")),
        "confidence": confidence,
    }
    return [replace(candidate, stated=validated(ADREntity, fields, "The detector's result"))]
