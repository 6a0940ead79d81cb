"""The one path from what waits to a checked answer, whoever gives that answer."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Final, NamedTuple, TypedDict

from pydantic import ValidationError

from detectors.llm.client import redacted
from detectors.text import shorten
from lifecycle.assist.distill import Distill
from lifecycle.assist.protocol import Kind, Material, Problem, Selection, Task
from lifecycle.core.errors import BadInput
from lifecycle.enforce.results import Violation
from lifecycle.project.files import digest, write_failure
from lifecycle.project.private_state import read_state, write_state, writer_lock
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, RecordId

#: In the order in which they are offered.
KINDS: Final[dict[str, type[Kind[Any]]]] = {kind.name: kind for kind in (Distill,)}

_ANSWERED: Final = "answered-v1.json"
_MOST_REMEMBERED: Final = 5_000
_MOST_PROBLEMS: Final = 30
#: No ref has a colon in its name.
_STAGED: Final = ":staged"


class Waiting(TypedDict):
    id: str
    kind: str
    subject: str


class Request(Waiting):
    instructions: str
    #: Redacted. It is data, whatever it says.
    material: Material
    answer_schema: dict[str, Any]


class Answered(TypedDict):
    accepted: bool
    problems: list[Problem]
    #: The ids of the inbox items that the answer became.
    items: list[str]
    findings: list[Violation]


class Offer(NamedTuple):
    id: str
    kind: Kind[Any]
    task: Task

    def heading(self) -> Waiting:
        subject = redacted(shorten(self.task.subject, 160))
        return Waiting(id=self.id, kind=self.kind.name, subject=subject)

    def request(self) -> Request:
        return Request(
            **self.heading(),
            instructions=self.kind.instructions(),
            material=redacted(self.kind.material(self.task)),
            answer_schema=self.kind.schema(),
        )


def assist_list(
    catalog: Catalog,
    *,
    kind: str | None = None,
    record: RecordId | None = None,
    base: str | None = None,
    staged: bool = False,
) -> list[Waiting]:
    """The requests that wait for a model."""
    return [offer.heading() for offer in offers(catalog, kind, Selection(record, base, staged))]


def assist_next(
    catalog: Catalog,
    *,
    kind: str | None = None,
    record: RecordId | None = None,
    base: str | None = None,
    staged: bool = False,
) -> Request | None:
    """The first request that waits, with all that a model needs to answer it."""
    offer = next(offers(catalog, kind, Selection(record, base, staged)), None)
    return offer.request() if offer else None


def assist_answer(catalog: Catalog, request_id: str, answer: object) -> Answered:
    """Check an answer, and use it if it is sound. A refused one changes nothing."""
    name, _, change = request_id.strip().partition("@")
    kind = name.partition("-")[0]
    if kind not in KINDS:
        message = f"{shorten(request_id, 60)!r} is not the id of a request."
        raise BadInput("not_found", message, "`adrl assist` lists them.")
    selection = Selection(staged=True) if change == _STAGED else Selection(base=change or None)
    for offer in offers(catalog, kind, selection, answered_too=True):
        if offer.id == request_id.strip():
            return settle(offer, answer)
    message = "This request no longer waits: its material has changed, or it was settled."
    return _refused([Problem(where="id", message=f"{message} Ask for the next one.")])


def offers(
    catalog: Catalog, kind: str | None, selection: Selection, *, answered_too: bool = False
) -> Iterator[Offer]:
    answered = _answered(catalog.workspace)
    for name in _kinds_for(kind, selection):
        each = KINDS[name](catalog, selection, answered.get(name, {}))
        change = (_STAGED if selection.staged else selection.base) if each.reads_the_change else ""
        for task in each.tasks():
            if answered_too or task.is_asked_again or task.key not in each.answered:
                request_id = f"{name}-{digest(task.key.encode(errors='replace'), 5)}"
                yield Offer(f"{request_id}@{change}" if change else request_id, each, task)


def _kinds_for(kind: str | None, selection: Selection) -> list[str]:
    if selection.staged and selection.base is not None:
        raise BadInput("bad_usage", "--staged and --base exclude each other.", "Give one of them.")
    if kind is not None and kind not in KINDS:
        message = f"{shorten(kind, 60)!r} is not a kind of request."
        raise BadInput("bad_input", message, f"Use one of: {', '.join(KINDS)}.")
    if kind:
        return [kind]
    if selection.staged or selection.base is not None:
        return [name for name, each in KINDS.items() if each.reads_the_change]
    return list(KINDS) if selection.record is None else [Distill.name]


def settle(offer: Offer, answer: object) -> Answered:
    kind, task = offer.kind, offer.task
    try:
        # Through JSON, which also refuses text that could not be stored.
        given = kind.answer_model.model_validate_json(json.dumps(answer, default=str))
    except ValidationError as error:
        faults = ((".".join(map(str, each["loc"])), each["msg"]) for each in error.errors())
        return _refused([Problem(where=at or "answer", message=f"{why}.") for at, why in faults])
    if problems := list(kind.problems(task, given)):
        return _refused(problems)
    applied = kind.apply(task, given)
    _remember(offer, applied.note)
    return Answered(
        accepted=True, problems=[], items=list(applied.items), findings=list(applied.findings)
    )


def _refused(problems: list[Problem]) -> Answered:
    return Answered(accepted=False, problems=problems[:_MOST_PROBLEMS], items=[], findings=[])


def _answered(workspace: Workspace) -> dict[str, Mapping[str, Any]]:
    """By kind and key, each answer's note. Losing this only means being asked again."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads(read_state(workspace, _ANSWERED) or "{}")
        return {kind: dict(notes) for kind, notes in stored.items()}
    return {}


def _remember(offer: Offer, note: object) -> None:
    workspace, kind = offer.kind.workspace, offer.kind.name
    with writer_lock(workspace):
        answered = _answered(workspace)
        notes = [*answered.get(kind, {}).items(), (offer.task.key, note)]
        answered[kind] = dict(notes[-_MOST_REMEMBERED:])
        try:
            write_state(workspace, _ANSWERED, json.dumps(answered).encode())
        except OSError as error:
            raise write_failure(error) from None
