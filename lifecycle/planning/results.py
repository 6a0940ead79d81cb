"""The types of what the epic use cases return. Each is a plain dict, and is its command's JSON."""

from typing import Any, NotRequired, TypedDict

from lifecycle.enforce.results import Violation

#: A JSON Schema, or one of the models in `core.epic.model` as JSON.
Json = dict[str, Any]


class EpicSummary(TypedDict):
    id: str
    title: str
    state: str
    fidelity: str
    lane: str
    order: int
    adr: str | None
    #: Whose turn it is. None when it has ended, or waits for a sign-off.
    role: str | None
    #: The same in words, such as "the reviewer" or "E1, which holds the lane".
    waits_for: str
    reason: str


class OptionView(TypedDict):
    id: str
    title: str
    approach: str
    assumptions: list[str]
    #: Those that count or, for a failed option, those that it was chosen on.
    passes: list[Json]
    #: All the others.
    earlier_passes: list[Json]
    failure: Json | None
    spread: float
    #: How many of the passes that count have the same scores and notes as another.
    identical_passes: int
    standing: str
    #: The mean of each score over the passes that count or, with none, over all of them.
    means: dict[str, float]
    #: Why it failed, is ruled out or lost. Empty if none of those is known.
    why_not: str


class OpenFeedback(TypedDict):
    id: str
    text: str
    status: str


class OpenDebt(TypedDict):
    id: str
    text: str
    epic: str


class EpicView(EpicSummary):
    intent: str
    acceptance_criteria: list[str]
    definition_of_done: list[str]
    options: list[OptionView]
    #: Dropped options and earlier revisions that had passes.
    withdrawn: list[OptionView]
    decisions: list[Json]
    notes: list[Json]
    escalations: list[Json]
    feedback: list[Json]
    reviews: list[Json]
    learnings: list[str]
    iterations: int
    spent: dict[str, int]
    history: list[Json]
    adr_status: str | None
    debt: list[Json]
    #: The signals that its state has a move for.
    allowed: list[str]
    file: str
    handoff: str | None
    handoff_intact: bool | None


class EpicResult(EpicView):
    changed: bool
    also_changed: list[str]
    warnings: list[str]


class WrittenPage(TypedDict):
    path: str
    changed: bool


class WrittenHandoff(WrittenPage):
    id: str
    text: str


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
    escalations: list[Json]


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
    notes: list[Json]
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
