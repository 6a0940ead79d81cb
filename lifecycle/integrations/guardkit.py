"""GuardKit's two capture points, and stand-ins for the classes in `guardkit.knowledge`.

As in GuardKit, a service call that fails logs the cause and gives None.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from functools import wraps
from typing import Any, Final, ParamSpec, Protocol, TypeVar, Unpack

import detectors
from lifecycle.api import ADRService as LibraryService
from lifecycle.api import SyncADRService
from lifecycle.capture.candidates import Candidate, Captured, judge
from lifecycle.capture.detector import detector_for
from lifecycle.capture.guardkit import (
    field,
    is_about_workflow,
    name_of,
    review_candidates,
    spelled_out,
    text,
    texts,
    without_hotkey,
)
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, member
from lifecycle.core.errors import BadInput
from lifecycle.core.validation import validated
from lifecycle.project.workspace import PathLike
from lifecycle.records.session import WriteOptions

__all__ = [
    "ADREntity",
    "ADRService",
    "ADRStatus",
    "ADRTrigger",
    "DecisionDetector",
    "handle_clarifying_answer",
    "on_task_review_complete",
]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_LOG: Final = logging.getLogger("lifecycle")


def _none_on_failure(
    method: Callable[Arguments, Awaitable[Result]],
) -> Callable[Arguments, Coroutine[Any, Any, Result | None]]:
    @wraps(method)
    async def forgiving(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result | None:
        try:
            return await method(*args, **kwargs)
        except Exception as error:
            _LOG.warning("%s failed: %s", method.__name__.lstrip("_"), error)
            return None

    return forgiving


class DecisionDetector(detectors.DecisionDetector):
    def detect_significance(self, question: str, answer: str) -> float:
        return self.detect(question, answer or "").confidence

    def extract_decision_context(self, question: str, answer: str) -> dict[str, str | list[str]]:
        parts = self.components(question, answer or "")
        return {
            "question": question,
            "answer": answer,
            "rationale": parts.rationale,
            "alternatives": list(parts.alternatives),
        }

    def create_adr_from_decision(
        self,
        question: str,
        answer: str,
        trigger: Enum | str,
        source_task_id: str | None = None,
        source_feature_id: str | None = None,
        source_command: str | None = None,
        **fields: Any,
    ) -> ADREntity | None:
        """An accepted record that is not stored yet, or None below the threshold."""
        source = (trigger, source_task_id, source_feature_id, source_command)
        draft = judge(_candidate(question, answer, *source), self).draft
        return _entity(vars(draft) | fields) if draft else None


class ADRService:
    def __init__(
        self, client: Any = None, significance_threshold: float = 0.4, root: PathLike | None = None
    ) -> None:
        self.client = client
        self.significance_threshold = significance_threshold
        if client is not None and not _is_graphiti(client):
            name = type(client).__name__
            _LOG.warning("Ignoring the %s client: it is not a Graphiti. Records go to files.", name)
            client = None
        #: adrl's own service, with the whole API. Its failures raise.
        self.service = LibraryService(client, significance_threshold, root)

    @_none_on_failure
    async def create_adr(self, adr: Any) -> str:
        """Takes GuardKit's entity or ours. Ids are adrl's to give, so use the one returned."""
        return _numbered(adr, await self.service.create_adr(_entity(adr)))

    async def search_adrs(
        self, query: str, status: Enum | str | None = None, num_results: int = 10
    ) -> list[ADREntity]:
        search = _none_on_failure(self.service.search_adrs)
        return await search(query, _plain(status), num_results) or []

    @_none_on_failure
    async def get_adr(self, adr_id: str) -> ADREntity | None:
        return await self.service.get_adr(adr_id)

    @_none_on_failure
    async def supersede_adr(self, old_adr_id: str, new_adr: Any) -> str:
        new_id = await self.service.supersede_adr(old_adr_id, _entity(new_adr))
        with suppress(AttributeError):
            new_adr.supersedes = (await self.service.get_adr(new_id) or new_adr).supersedes
        return _numbered(new_adr, new_id)

    @_none_on_failure
    async def deprecate_adr(self, adr_id: str, reason: str = "No reason was given.") -> bool:
        await self.service.deprecate_adr(adr_id, reason)
        return True

    @_none_on_failure
    async def record_decision(
        self,
        question: str,
        answer: str,
        trigger: Enum | str,
        source_task_id: str | None = None,
        source_feature_id: str | None = None,
        source_command: str | None = None,
        **fields: Any,
    ) -> str | None:
        """The record's id, or None below the threshold. `fields` are those of `ADREntity`."""
        source = (trigger, source_task_id, source_feature_id, source_command)
        candidate = _candidate(question, answer, *source)
        if fields:
            detector = await asyncio.to_thread(
                detector_for, self.service.workspace, self.significance_threshold
            )
            draft = (await asyncio.to_thread(judge, candidate, detector)).draft
            if draft is None:
                return None
            stated = _entity(vars(draft) | fields)
            candidate = replace(candidate, stated=stated, proposed=stated.status == "proposed")
        return (await self.service.capture([candidate]))[0].id

    @_none_on_failure
    async def capture(
        self,
        candidates: Sequence[Candidate],
        detector: detectors.DecisionDetector | None = None,
        **options: Unpack[WriteOptions],
    ) -> list[Captured]:
        return await self.service.capture(candidates, detector, **options)


def _is_graphiti(client: object) -> bool:
    # By name, since importing graphiti_core takes seconds and it may not be installed.
    return any(
        kind.__name__ == "Graphiti" and kind.__module__.startswith("graphiti_core")
        for kind in type(client).__mro__
    )


def _plain(value: Any) -> Any:
    """GuardKit's enums are not ours, but their values are."""
    return value.value if isinstance(value, Enum) else value


def _entity(source: Any) -> ADREntity:
    fields = source if isinstance(source, dict) else vars(source)
    return validated(ADREntity, {name: _plain(value) for name, value in fields.items()}, "The ADR")


def _numbered(adr: Any, adr_id: str) -> str:
    # GuardKit's callers read the new id from the entity that they passed.
    with suppress(AttributeError):
        adr.id = adr_id
    return adr_id


def _candidate(
    question: str,
    answer: str,
    trigger: Enum | str,
    task_id: str | None,
    feature_id: str | None,
    command: str | None,
) -> Candidate:
    return Candidate(
        answer or "",
        question,
        trigger=member(ADRTrigger, _plain(trigger), "trigger"),
        command=command,
        task_id=task_id,
        feature_id=feature_id,
    )


Service = LibraryService | SyncADRService | ADRService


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
