"""The types of what the epic use cases return. Each is a plain dict, and is its command's JSON."""

from typing import Any, TypedDict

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


class Constraints(TypedDict):
    adrs: list[RecordInForce]
    #: Rejected records, as {id, title, why}.
    dead_ends: list[Json]
    #: As {id, text, epic}.
    debt: list[Json]
    #: As {epic, text}.
    learnings: list[Json]


class Brief(EpicSummary):
    """With no open epic, the summary is only `id`, `state`, `adr` and `role`, all None."""

    actor: str | None
    due: bool
    task: str
    meanwhile: dict[str, str]
    #: Signals, as {signal, role, schema, to}.
    allowed: list[Json]
    #: Signals that would be refused, as {signal, role, schema?, code, message, hint}.
    blocked: list[Json]
    #: As {op, schema}.
    inputs: list[Json]
    #: The `Constraints`; the epic's title, intent, acceptance_criteria, definition_of_done,
    #: options, escalations, feedback, notes and iterations; and quality, rules, hypothesis,
    #: handoff, future_epics and findings.
    context: Json
