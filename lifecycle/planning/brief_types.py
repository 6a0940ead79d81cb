"""The type of `epic next`'s result."""

from typing import NotRequired, TypedDict

from lifecycle.planning.results import (
    EscalationView,
    Json,
    NoteView,
    OpenDebt,
    OpenFeedback,
    OptionView,
)
from lifecycle.service.enforce.results import Violation


class RecordInForce(TypedDict):
    id: str
    title: str
    status: str
    path: str
    decision: str
    caveats: list[str]
    #: scope, cited, mentioned or inferred as in `adrl context`; else lane or topic.
    basis: str
    #: Why it applies.
    matched: str


class RejectedRecord(TypedDict):
    id: str
    title: str
    why: str


class LearningView(TypedDict):
    epic: str
    text: str


class Constraints(TypedDict):
    adrs: list[RecordInForce]
    dead_ends: list[RejectedRecord]
    debt: list[OpenDebt]
    learnings: list[LearningView]


class PlanningContext(Constraints):
    """What an option is evaluated against."""

    title: str
    intent: str
    acceptance_criteria: list[str]
    definition_of_done: list[str]
    quality: list[str]
    options: list[OptionView]
    escalations: list[EscalationView]


class HypothesisView(TypedDict):
    id: str
    title: str
    status: str
    decision: str
    rationale: str
    caveats: list[str]


class HandoffView(TypedDict):
    path: str
    intact: bool
    intent: str
    approach: str
    constraints: str
    working: str


class Context(PlanningContext):
    hypothesis: HypothesisView | None
    handoff: HandoffView | None
    feedback: list[OpenFeedback]
    notes: list[NoteView]
    iterations: int
    rules: dict[str, float]
    future_epics: list[dict[str, str]]
    #: What `adrl enforce` finds in the work, while it waits for review.
    findings: list[Violation]


class Prospect(TypedDict):
    """A signal, with either the state that it leads `to` or why it would be refused."""

    signal: str
    role: str | None
    schema: NotRequired[Json]
    to: NotRequired[str]
    code: NotRequired[str]
    message: NotRequired[str]
    hint: NotRequired[str]


class InputSchema(TypedDict):
    op: str
    schema: Json


class _Task(TypedDict):
    role: str | None
    actor: str | None
    due: bool
    task: str
    meanwhile: dict[str, str]
    allowed: list[Prospect]
    blocked: list[Prospect]
    inputs: list[InputSchema]


class Brief(_Task):
    id: str
    title: str
    state: str
    fidelity: str
    lane: str
    order: int
    adr: str | None
    waits_for: str
    reason: str
    context: Context


class NothingDue(_Task):
    id: None
    state: None
    adr: None
    context: Json
