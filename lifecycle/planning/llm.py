"""`--llm`: the model is asked outside the lock, and what it spends is kept whatever comes of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Final

from detectors.llm import Budget, LLMClient, LLMError, LLMSettings
from lifecycle.core.epic import inputs as epic_inputs
from lifecycle.core.epic.model import Epic, Option
from lifecycle.core.epic.payloads import Nothing, Proposal
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.planning.brief import planning_context
from lifecycle.planning.deliberation import Deliberation
from lifecycle.planning.operations import Effect, perform, repeat_of
from lifecycle.planning.results import EpicResult, Json
from lifecycle.planning.session import EpicSession
from lifecycle.planning.store import Store
from lifecycle.planning.views import result_of
from lifecycle.service.detection import input_errors
from lifecycle.service.writing import WriteOptions

_HINTS: Final = {
    "llm_budget_spent": "Raise [epics.budget] in .adrl.toml, or give the input with --input.",
}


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
    chosen = [epic_inputs.live_option(epic, option_id)] if option_id else epic.live_options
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
            perform(
                session, epic_id, "evaluate", values, replace(call, key="") if position else call
            )
        stale = len(made) - len(current)
        warnings = (f"Dropped {stale} pass(es) on options revised meanwhile.",) if stale else ()
        return result_of(session, epic, Effect(bool(current), warnings))


def _client_for(session: EpicSession, epic: Epic, op: str, options: WriteOptions) -> LLMClient:
    epic_inputs.check_taken(epic, op)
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
        hint = _HINTS.get(error.code, "Check the model and its server, or use --input.")
        raise AdrlError(error.code, f"The LLM did not finish: {error.message}.", hint) from None
    finally:
        if budget.calls > epic.spent.calls:
            with store.writing(actor=options.get("actor")) as (session, call):
                latest = session.epic(epic.id)
                latest.spent.calls += budget.calls - epic.spent.calls
                latest.spent.tokens += budget.tokens - epic.spent.tokens
                session.plan.record(latest, "spend", Nothing(), call)
