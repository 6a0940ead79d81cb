"""`--llm`: the model is asked outside the lock, and what it spends is kept whatever comes of it."""

import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean
from typing import Annotated, Any, Final, NamedTuple

from pydantic import BaseModel, Field, StringConstraints

from detectors.llm import Budget, LLMClient, LLMError, LLMSettings
from detectors.llm.client import load_prompt
from lifecycle.core.epic import guards, inputs
from lifecycle.core.epic.model import Epic, Option
from lifecycle.core.epic.payloads import Nothing, Proposal
from lifecycle.core.errors import AdrlError, BadInput, input_errors
from lifecycle.core.validation import Model
from lifecycle.planning.brief import planning_context
from lifecycle.planning.operations import Effect, perform, repeat_of
from lifecycle.planning.results import EpicResult, Json
from lifecycle.planning.session import EpicSession, Store, TreeShape
from lifecycle.planning.views import result_of
from lifecycle.records.session import WriteOptions

_MOST_KEPT: Final = 3
_FULL_MARKS: Final = 10
# Passes at temperature 0 would agree by construction, and so show nothing.
_SAMPLING_TEMPERATURE: Final = 0.7
_TOKENS_AN_IDEA: Final = 500

# Bounded, since a small model that is free to go on will.
_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=160)]
_Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=800)]
# Whole numbers, because a server's grammar can hold those to a range, and not fractions.
_Mark = Annotated[int, Field(ge=0, le=_FULL_MARKS)]

_RAISE_BUDGET: Final = "Raise [epics.budget] in .adrl.toml, or give the input with --input."
_CHECK_MODEL: Final = "Check the model and its server, or use --input."


class Idea(BaseModel):
    title: _Phrase
    approach: _Paragraph
    assumptions: list[_Phrase] = Field(max_length=5)


class Ideas(BaseModel):
    options: list[Idea] = Field(min_length=1, max_length=10)


class Marks(BaseModel):
    constraints: _Mark
    farley: _Mark
    adzic: _Mark
    debt: _Mark
    learnings: _Mark


class Judgement(BaseModel):
    # First, so that the scores follow from the reasoning.
    notes: str = Field(max_length=800)
    viable: bool
    scores: Marks

    def as_pass(self) -> Json:
        scores = {name: mark / _FULL_MARKS for name, mark in self.scores}
        return self.model_dump() | {"scores": scores}


class _Branch(NamedTuple):
    idea: Idea
    judgement: Judgement

    @property
    def merit(self) -> tuple[bool, float]:
        return self.judgement.viable, fmean(self.judgement.scores.model_dump().values())


class Deliberation:
    def __init__(self, client: LLMClient, context: Json) -> None:
        self._client = client
        options = context["options"]
        self._failed = [option for option in options if option["failure"]]
        # No pass sees another, or the passes would not be independent.
        self._situation = {name: value for name, value in context.items() if name != "options"}
        shown = ("title", "approach", "failure")
        self._situation["failed_options"] = [{key: o[key] for key in shown} for o in self._failed]
        #: Why the search was cut short, if it was.
        self.warnings: list[str] = []

    def options(self, shape: TreeShape, least: int) -> list[Json]:
        """Propose, score, prune, refine. Once `least` are viable, a failure only ends it early."""
        branches: list[_Branch] = []
        try:
            for idea in self._propose(shape.breadth):
                branches.append(_Branch(idea, self.judge(idea.model_dump(), temperature=0)))
            branches = _best(branches)
            for _ in range(shape.depth if len(branches) >= least else 0):
                for position, branch in enumerate(branches):
                    branches[position] = self._refined(branch, branches)
        except LLMError as error:
            if len(_best(branches)) < least:
                raise
            self.warnings.append(f"The search stopped early: {error.message}.")
        return self._named([branch.idea for branch in _best(branches)])

    def judge(self, option: Json, temperature: float = _SAMPLING_TEMPERATURE) -> Judgement:
        shown = {name: option[name] for name in Idea.model_fields}
        # A server with a fixed seed would otherwise give the same sample each time.
        sampling = {"temperature": temperature, "seed": random.getrandbits(31)}
        return self._ask("evaluate", {"option": shown}, Judgement, **sampling)

    def _ask(self, prompt: str, request: Json, reply: type[Model], **sampling: Any) -> Model:
        text = load_prompt(f"planning/{prompt}.v1")
        return self._client.ask(text, self._situation | request, reply, cache=False, **sampling)

    def _propose(self, breadth: int) -> list[Idea]:
        sampling = {"temperature": _SAMPLING_TEMPERATURE, "max_tokens": _TOKENS_AN_IDEA * breadth}
        ideas = self._ask("propose", {"how_many": breadth}, Ideas, **sampling)
        distinct = {idea.title.casefold(): idea for idea in ideas.options}
        return [idea for idea in distinct.values() if not self._has_failed(idea)][:breadth]

    def _refined(self, branch: _Branch, branches: list[_Branch]) -> _Branch:
        rivals = [other.idea.title for other in branches if other is not branch]
        request = {
            "option": branch.idea.model_dump(),
            "critique": branch.judgement.model_dump(),
            "other_options": rivals,
        }
        idea = self._ask("refine", request, Idea)
        if self._has_failed(idea) or idea.title.casefold() in map(str.casefold, rivals):
            return branch
        refined = _Branch(idea, self.judge(idea.model_dump(), temperature=0))
        return refined if refined.merit >= branch.merit else branch

    def _has_failed(self, idea: Idea) -> bool:
        return any(option["title"].casefold() == idea.title.casefold() for option in self._failed)

    def _named(self, ideas: list[Idea]) -> list[Json]:
        taken = {option["id"] for option in self._failed}
        named = []
        for idea in ideas:
            name = "-".join(re.findall(r"\w+", idea.title.lower())[:4])[:40] or "option"
            while name in taken:
                name += "-2"
            taken.add(name)
            named.append({"id": name, **idea.model_dump()})
        return named


def _best(branches: list[_Branch]) -> list[_Branch]:
    viable = (branch for branch in branches if branch.judgement.viable)
    return sorted(viable, key=lambda branch: branch.merit, reverse=True)[:_MOST_KEPT]


def generate_options(store: Store, epic_id: str, options: WriteOptions) -> EpicResult:
    with store.reading() as session:
        epic = session.epic(epic_id)
        if repeat := repeat_of(session, epic.id, options.get("key") or ""):
            return result_of(session, epic, repeat)
        client = _client_for(session, epic, "options", options)
        deliberation = Deliberation(client, planning_context(session, epic))
    least = 1 if epic.decision else 2
    with _charged(store, epic, client.budget, options):
        proposals = deliberation.options(session.settings.tree, least)
    if len(proposals) < least:
        raise AdrlError(
            "no_viable_options",
            f"The model found {len(proposals)} viable option(s), and {epic.id} needs {least}.",
            "Try again, loosen the epic with `adrl epic edit`, or give options with --input.",
        )
    with store.writing(**options) as (session, call):
        effect = perform(session, epic.id, "options", {"options": proposals}, call)
        warnings = (*effect.warnings, *deliberation.warnings)
        return result_of(session, session.epic(epic.id), Effect(effect.changed, warnings))


def sample_passes(
    store: Store, epic_id: str, option_id: str | None, passes: int | None, options: WriteOptions
) -> EpicResult:
    with store.reading() as session:
        epic = session.epic(epic_id)
        if repeat := repeat_of(session, epic.id, options.get("key") or ""):
            return result_of(session, epic, repeat)
        client = _client_for(session, epic, "evaluate", options)
        wanted = _wanted_passes(session, epic, option_id, passes)
        deliberation = Deliberation(client, planning_context(session, epic))
    made: list[tuple[Proposal, Json]] = []
    try:
        with _charged(store, epic, client.budget, options):
            for option in wanted:
                store.workspace.progress("Evaluating", len(made), len(wanted))
                judgement = deliberation.judge(option.model_dump())
                made.append((option.proposal(), judgement.as_pass()))
    except AdrlError:
        # Dropping the passes that were made would let an unfavourable one be forgotten.
        _keep(store, epic.id, made, {**options, "key": None})
        raise
    finally:
        store.workspace.progress("Evaluating", len(wanted), len(wanted))
    return _keep(store, epic.id, made, options)


def _wanted_passes(
    session: EpicSession, epic: Epic, option_id: str | None, passes: int | None
) -> list[Option]:
    """Each option, once for every pass that is to be made on it."""
    if passes is not None and not 1 <= passes <= 100:
        raise BadInput("bad_input", f"`passes` cannot be {passes}.", "Ask for 1 to 100.")
    chosen = [guards.live_option(epic, option_id, BadInput)] if option_id else epic.live_options
    if not chosen:
        message = f"{epic.id} has no live `options` to evaluate."
        raise BadInput("unknown_option", message, f"Set some with `adrl epic options {epic.id}`.")
    least = session.plan.rules.min_passes
    return [
        option
        for option in chosen
        for _ in range(passes or least - len(session.plan.current_passes(epic, option)))
    ]


def _keep(
    store: Store, epic_id: str, made: list[tuple[Proposal, Json]], options: WriteOptions
) -> EpicResult:
    with store.writing(**options) as (session, call):
        epic = session.epic(epic_id)
        if repeat := repeat_of(session, epic_id, call.key):
            return result_of(session, epic, repeat)
        live = [option.proposal() for option in epic.live_options]
        current = [{"option": judged.id, **found} for judged, found in made if judged in live]
        for position, values in enumerate(current):
            keyed = replace(call, key="") if position else call
            perform(session, epic_id, "evaluate", values, keyed)
        stale = len(made) - len(current)
        warnings = (f"Dropped {stale} pass(es) on options revised meanwhile.",) if stale else ()
        return result_of(session, epic, Effect(bool(current), warnings))


def _client_for(session: EpicSession, epic: Epic, op: str, options: WriteOptions) -> LLMClient:
    inputs.check_taken(epic, op)
    if options.get("dry_run"):
        message = "A dry run cannot ask the LLM, since what it spends must be recorded."
        raise BadInput("bad_usage", message, "Leave out --dry-run.")
    with input_errors("bad_config"):
        settings = LLMSettings.from_environment(session.workspace.user_config.values)
    if settings is None:
        hint = "Set ADRL_LLM_MODEL, or give the input yourself with --input."
        raise BadInput("llm_not_configured", "No LLM is configured.", hint)
    limit, spent = session.settings.budget, epic.spent
    budget = Budget(limit.calls, limit.tokens, calls=spent.calls, tokens=spent.tokens)
    return LLMClient(settings, budget=budget)


@contextmanager
def _charged(store: Store, epic: Epic, budget: Budget, options: WriteOptions) -> Iterator[None]:
    try:
        yield
    except LLMError as error:
        hint = _RAISE_BUDGET if error.code == "llm_budget_spent" else _CHECK_MODEL
        raise AdrlError(error.code, f"The LLM did not finish: {error.message}.", hint) from None
    finally:
        if budget.calls > epic.spent.calls:
            with store.writing(actor=options.get("actor")) as (session, call):
                latest = session.epic(epic.id)
                latest.spent.calls += budget.calls - epic.spent.calls
                latest.spent.tokens += budget.tokens - epic.spent.tokens
                session.plan.record(latest, "spend", Nothing(), call)
