"""The stored form of an epic and of the debt register."""

from typing import Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from lifecycle.core.adr.model import Moment
from lifecycle.core.epic.payloads import Proposal, Retrospective, Scores
from lifecycle.core.epic.vocabulary import SENDERS, EpicState, FeedbackStatus, Fidelity

FORMAT_VERSION: Final = 2


class Stored(BaseModel):
    model_config = ConfigDict(
        extra="forbid", validate_by_name=True, serialize_by_alias=True, defer_build=True
    )


class Pass(Stored):
    #: The number of the write that added it. See `Step.number`.
    step: int
    actor: str
    viable: bool
    scores: Scores
    notes: str = ""


class Failure(Stored):
    step: int
    evidence: str
    constraint: str


class Option(Proposal):
    #: Since its last revision.
    passes: list[Pass] = Field(default_factory=list)
    failure: Failure | None = None

    def proposal(self) -> Proposal:
        return Proposal.model_validate(self.model_dump(include=set(Proposal.model_fields)))


class Decision(Stored):
    at: Moment
    #: As it stood when it was chosen.
    option: Proposal
    rationale: str
    #: Why each other live option lost, by its id. One with no pass and no reason is left out.
    rivals: dict[str, str] = {}
    scope: list[str] = []
    supersedes: list[str] = []
    adr: str = ""


class Layers(Stored):
    """The Markdown of the handoff's fixed layers."""

    intent: str
    approach: str
    constraints: str


class Note(Stored):
    actor: str
    text: str
    assumption: str = ""


class Feedback(Stored):
    id: str
    step: int
    text: str
    status: FeedbackStatus
    #: The debt item that it became.
    debt: str = ""


class Escalation(Stored):
    """An obstacle that the implementer or the releaser has put to the planner."""

    step: int
    actor: str
    evidence: str
    #: Empty for a merge that failed, which says nothing about the approach.
    constraint: str = ""
    outcome: Literal["open", "answered", "redecided"] = "open"
    answer: str = ""


class Review(Stored):
    step: int
    verdict: str
    evidence: str
    caveats: list[str] = []
    retrospective: Retrospective | None = None
    #: Who must accept the record, where [permissions] does not let the reviewer.
    sign_off: list[str] = []


class Spent(Stored):
    calls: int = 0
    tokens: int = 0


class Step(Stored):
    """One write. An input leaves `from_` equal to `to`."""

    #: Rises across all epics, and so orders writes that clocks are too coarse to tell apart.
    number: int
    at: Moment
    actor: str
    event: str
    from_: EpicState = Field(alias="from")
    to: EpicState
    reason: str = ""
    key: str = ""
    #: A hash of the payload, which identifies a retry.
    digest: str = ""


class Epic(Stored):
    id: str
    title: str
    state: EpicState = EpicState.PLANNED
    #: Why it is blocked, deferred, cancelled or being reworked.
    reason: str = ""
    lane: str = "default"
    order: int = 0
    intent: str
    acceptance_criteria: list[str] = []
    definition_of_done: list[str] = []
    options: list[Option] = []
    #: Dropped options and earlier revisions. One that comes back has its passes again.
    withdrawn: list[Option] = []
    decisions: list[Decision] = []
    layers: Layers | None = None
    #: The commit at its first decision, and the linked worktree's branch that holds its work.
    base: str = ""
    branch: str = ""
    notes: list[Note] = []
    escalations: list[Escalation] = []
    feedback: list[Feedback] = []
    reviews: list[Review] = []
    #: Failed implementations since the last decision or `resume`.
    iterations: int = 0
    resumes_at: EpicState = EpicState.PLANNED
    spent: Spent = Field(default_factory=Spent)
    history: list[Step] = []

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def adr(self) -> str | None:
        return self.decision.adr if self.decision else None

    @property
    def live_options(self) -> list[Option]:
        return [option for option in self.options if option.failure is None]

    @property
    def failure(self) -> Failure | None:
        """Why the chosen option failed, until another is chosen."""
        chosen = self.option(self.decision.option.id) if self.decision else None
        return chosen.failure if chosen else None

    @property
    def escalation(self) -> Escalation | None:
        """The one that the planner has yet to deal with."""
        return next((each for each in self.escalations if each.outcome == "open"), None)

    @property
    def sign_off(self) -> list[str]:
        """Who must accept the record after the review that verified the epic."""
        is_verified = self.resumes_at is EpicState.VERIFIED and self.reviews
        return self.reviews[-1].sign_off if is_verified else []

    @property
    def last_signal(self) -> Step | None:
        return next((step for step in reversed(self.history) if step.event in SENDERS), None)

    @property
    def fidelity(self) -> Fidelity:
        if self.decision is None or self.failure:
            return Fidelity.OPTIONS if self.live_options else Fidelity.STUB
        return Fidelity.DECISION if self.resumes_at is EpicState.READY else Fidelity.WORKING

    def option(self, option_id: str) -> Option | None:
        return next((option for option in self.options if option.id == option_id), None)

    def items(self, *statuses: FeedbackStatus) -> list[Feedback]:
        return [item for item in self.feedback if item.status in statuses]

    def step_with_key(self, key: str) -> Step | None:
        return next((step for step in self.history if key and step.key == key), None)


class Debt(Stored):
    id: str
    text: str
    #: The epic whose review found it.
    source: str
    #: The epic that will pay it off.
    epic: str
    closed_at: Moment | None = None


class DebtRegister(Stored):
    items: list[Debt] = []
