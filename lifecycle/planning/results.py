"""The types of what the epic use cases return. Each is a plain dict, and is its command's JSON."""

from typing import Any, TypedDict

#: A JSON Schema, or what a user gave as input.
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


class PassView(TypedDict):
    step: int
    actor: str
    viable: bool
    scores: dict[str, float]
    notes: str
    #: False once the option has failed or been revised, or its lane has learned something.
    counts: bool


class FailureView(TypedDict):
    step: int
    evidence: str
    constraint: str


class ProposalView(TypedDict):
    id: str
    title: str
    approach: str
    assumptions: list[str]


class OptionView(ProposalView):
    #: Those that count or, for a failed option, those that it was chosen on.
    passes: list[PassView]
    #: All the others.
    earlier_passes: list[PassView]
    failure: FailureView | None
    spread: float
    standing: str
    #: The mean of each score over the passes that count or, with none, over all of them.
    means: dict[str, float]
    #: Why it failed, is ruled out or lost. Empty if none of those is known.
    why_not: str


class DecisionView(TypedDict):
    at: str
    option: ProposalView
    rationale: str
    rivals: dict[str, str]
    scope: list[str]
    supersedes: list[str]
    adr: str


class NoteView(TypedDict):
    actor: str
    text: str
    assumption: str


class EscalationView(FailureView):
    actor: str
    outcome: str
    answer: str


class OpenFeedback(TypedDict):
    id: str
    text: str
    status: str


class FeedbackView(OpenFeedback):
    step: int
    debt: str


class RetrospectiveView(TypedDict):
    next_epic: str
    wrong_constraints: list[str]
    decomposability: str
    invalidated_assumptions: list[str]


class ReviewView(TypedDict):
    step: int
    verdict: str
    evidence: str
    caveats: list[str]
    retrospective: RetrospectiveView | None
    sign_off: list[str]
    #: When it was given, and the option and record that it was about.
    at: str | None
    option: str | None
    adr: str | None


class OpenDebt(TypedDict):
    id: str
    text: str
    epic: str


class DebtView(OpenDebt):
    source: str
    closed_at: str | None


_From = TypedDict("_From", {"from": str})


class StepView(_From):
    number: int
    at: str
    actor: str
    event: str
    to: str
    reason: str
    key: str
    digest: str


class EpicView(EpicSummary):
    intent: str
    acceptance_criteria: list[str]
    definition_of_done: list[str]
    options: list[OptionView]
    #: Dropped options and earlier revisions that had passes.
    withdrawn: list[OptionView]
    decisions: list[DecisionView]
    notes: list[NoteView]
    escalations: list[EscalationView]
    feedback: list[FeedbackView]
    reviews: list[ReviewView]
    learnings: list[str]
    iterations: int
    spent: dict[str, int]
    history: list[StepView]
    adr_status: str | None
    debt: list[DebtView]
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
