"""What each signal and input carries. `epic next` publishes these as JSON Schemas."""

import hashlib
from typing import Annotated, Any, ClassVar, Final, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from lifecycle.core.errors import MAX_TITLE_CHARS, BadInput
from lifecycle.core.validation import validated

MAX_TEXT_CHARS: Final = 20_000
MAX_ITEMS: Final = 200


def _plain_line_ends(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _one_line(text: str) -> str:
    if not (line := " ".join(_plain_line_ends(text).split())):
        raise ValueError("it is blank")
    return line


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a score is a number from 0 to 1")
    return value


def _as_words(value: object) -> object:
    """A judgement may come as a flag, and advice as a list."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    return value


def _sized(least: int, most: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=least, max_length=most)


Text = Annotated[str, _sized(1, MAX_TEXT_CHARS), AfterValidator(_plain_line_ends)]
#: Text that may be left blank.
Remark = Annotated[
    str,
    _sized(0, MAX_TEXT_CHARS),
    AfterValidator(_plain_line_ends),
    BeforeValidator(lambda value: "" if value is None else value),
]
Reflection = Annotated[Remark, BeforeValidator(_as_words)]
Title = Annotated[str, _sized(1, MAX_TITLE_CHARS), AfterValidator(_one_line)]
Name = Annotated[str, _sized(1, 100), AfterValidator(_one_line)]
Texts = Annotated[list[Text], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)]
Score = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False), BeforeValidator(_not_a_flag)]


class Payload(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
    #: Fields that count in a digest only when given, so that stored digests still match.
    _ADDED_LATER: ClassVar[tuple[str, ...]] = ("summary", "answer", "rivals")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {k: v for k, v in values.items() if v is not None or k not in optional}

    def digest(self) -> str:
        unused = {name for name in self._ADDED_LATER if not getattr(self, name, None)}
        text = self.model_dump_json(exclude=unused)
        return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


class Nothing(Payload):
    """This signal carries no values."""


class Reason(Payload):
    reason: Text


class Completion(Payload):
    summary: Reflection = Field(default="", description="What was done. It is kept as a note.")


class Answer(Payload):
    answer: Remark = Field(
        default="",
        validation_alias=AliasChoices("answer", "reason"),
        description="The answer to an escalation: how the work is to go on.",
    )


class Choice(Payload):
    option: Name = Field(description="The id of a live option whose passes agree.")
    rationale: Text = Field(description="Why this option and not the others.")
    rivals: dict[Name, Text] = Field(
        default={}, max_length=20, description="Why each other option lost, by its id."
    )
    scope: Texts = Field(
        default=[], description="Path globs that it governs. Default: those of the last decision."
    )
    supersedes: Texts = Field(default=[], description="ADRs that it retires once accepted.")


class Retrospective(Payload):
    next_epic: Reflection = Field(description="What the planner of the next epic should know.")
    wrong_constraints: Texts = Field(default=[], description="Constraints that proved wrong.")
    decomposability: Reflection = Field(description="How well the epic split into small steps.")
    invalidated_assumptions: Texts = Field(default=[], description="Assumptions that failed.")


class Comment(Payload):
    text: Text


class Approval(Payload):
    verdict: Literal["confirmed", "partially_confirmed"]
    evidence: Text = Field(description="What was measured or observed about the ADR.")
    caveats: Texts = Field(default=[], description="At least one if partially confirmed.")
    feedback: list[Comment] = Field(default=[], max_length=MAX_ITEMS)
    retrospective: Retrospective


class Defects(Payload):
    feedback: list[Comment] = Field(min_length=1, max_length=MAX_ITEMS)


class Obstacle(Payload):
    evidence: Text = Field(description="What showed that the approach cannot go on as decided.")
    constraint: Text = Field(description="The limit that was found.")


class DeadEnd(Payload):
    _ADDED_LATER = ("feedback",)

    evidence: Text = Field(description="What showed that the option cannot work.")
    constraint: Text = Field(description="What any other option must now respect.")
    feedback: list[Comment] = Field(default=[], max_length=MAX_ITEMS)


class Invalidation(DeadEnd):
    retrospective: Retrospective | None = None


class Outline(Payload):
    title: Title
    intent: Text = Field(description="The outcome that is wanted, and its rough scope.")
    acceptance_criteria: Texts = []
    definition_of_done: Texts = []
    lane: Name = "default"
    order: int | None = Field(default=None, description="Lower goes first. Default: last.")


class Amendment(Payload):
    """Only the fields that are given change."""

    title: Title | None = None
    intent: Text | None = None
    acceptance_criteria: Texts | None = None
    definition_of_done: Texts | None = None
    lane: Name | None = None
    order: int | None = None


class Proposal(Payload):
    id: Name
    title: Title
    approach: Text
    assumptions: Texts = []


class Proposals(Payload):
    options: list[Proposal] = Field(min_length=1, max_length=20)

    @field_validator("options")
    @classmethod
    def _ids_differ(cls, options: list[Proposal]) -> list[Proposal]:
        if len({option.id for option in options}) < len(options):
            raise ValueError("two options have the same `id`")
        return options


class Scores(Payload):
    constraints: Score = Field(description="Fit with the ADRs in force.")
    farley: Score = Field(description="Predicted quality of the tests.")
    adzic: Score = Field(description="How well it can be specified by example.")
    debt: Score = Field(description="1 if it leaves the registered debt no worse.")
    learnings: Score = Field(description="Fit with what earlier work taught.")


class Evaluation(Payload):
    option: Name
    viable: bool
    scores: Scores
    notes: Remark = ""


class Observation(Payload):
    text: Text
    assumption: Remark | bool = Field(
        default="", description="The assumption that it bears on, or true if it states one."
    )


class Triage(Payload):
    model_config = ConfigDict(serialize_by_alias=True)

    item: Name = Field(description="The id of a feedback item.")
    as_: Literal["fix_now", "defer", "learning"] = Field(alias="as")
    epic: Name | None = Field(default=None, description="The epic that a deferred item waits for.")


PAYLOADS: Final[dict[str, type[Payload]]] = {
    "lisa_ready": Choice,
    "tick": Nothing,
    "ralph_done": Completion,
    "ralph_blocked": Obstacle,
    "bart_ok": Approval,
    "bart_fail_implementation": Defects,
    "bart_fail_viability": DeadEnd,
    "bart_fail_adr": Invalidation,
    "lisa_redecide": Choice,
    "rework": Reason,
    "lovejoy_merge": Nothing,
    "block": Reason,
    "defer": Reason,
    "resume": Answer,
    "cancel": Reason,
    "add": Outline,
    "edit": Amendment,
    "options": Proposals,
    "evaluate": Evaluation,
    "note": Observation,
    "triage": Triage,
}


def payload_for(op: str, values: object) -> Payload:
    model = PAYLOADS[op]
    try:
        return validated(model, {} if values is None else values, f"The input of `{op}`")
    except BadInput as error:
        advice = error.hint if model.model_fields else f"`{op}` takes no input."
        error.hint = f"{advice} `adrl epic next --json` gives the schema."
        raise
