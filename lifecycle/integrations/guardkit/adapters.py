"""The calls of GuardKit's `ADRService` and `DecisionDetector`, served by adrl.

As in GuardKit, a service call that fails logs the cause and gives None.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from functools import wraps
from typing import Any, Final, ParamSpec, TypeVar, Unpack

import detectors
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRTrigger, member
from lifecycle.core.validation import validated
from lifecycle.project.workspace import PathLike
from lifecycle.service import async_service
from lifecycle.service.capture import Candidate, Captured, judge
from lifecycle.service.detection import detector_for
from lifecycle.service.writing import WriteOptions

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
        self.service = async_service.ADRService(client, significance_threshold, root)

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
