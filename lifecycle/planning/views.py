"""Epics as `epic list` and `epic show` print them."""

from typing import Any

from lifecycle.core.epic import machine as epic_machine
from lifecycle.core.epic.model import Epic, Option
from lifecycle.core.epic.plan import Plan, spreads
from lifecycle.core.epic.vocabulary import EpicState
from lifecycle.planning.handoff import Handoff
from lifecycle.planning.operations import Effect
from lifecycle.planning.session import EpicSession
from lifecycle.planning.turns import turn_of

Document = dict[str, Any]


def summary_of(plan: Plan, epic: Epic) -> Document:
    turn = turn_of(plan, epic)
    return {
        "id": epic.id,
        "title": epic.title,
        "state": epic.state.value,
        "fidelity": epic.fidelity.value,
        "lane": epic.lane,
        "order": epic.order,
        "adr": epic.adr,
        "role": turn.role and turn.role.value,
        "reason": epic.reason,
    }


def document_of(desk: EpicSession, epic: Epic) -> Document:
    hypothesis, handoff = desk.hypothesis(epic), Handoff(desk, epic)
    stored = epic.model_dump(mode="json", exclude={"layers", "withdrawn", "resumes_at"})
    debt = (item for item in desk.plan.debt if epic.id in (item.source, item.epic))
    return {
        **summary_of(desk.plan, epic),
        **stored,
        "options": [option_document(desk.plan, epic, option) for option in epic.options],
        "adr_status": hypothesis and hypothesis.status.value,
        "debt": [item.model_dump(mode="json") for item in debt],
        "allowed": epic_machine.allowed_signals(epic),
        "file": desk.name(desk.epic_file(epic.id)),
        "handoff": desk.name(handoff.file) if epic.layers else None,
        "handoff_intact": handoff.is_intact if epic.layers else None,
    }


def result_of(desk: EpicSession, epic: Epic, effect: Effect) -> Document:
    return document_of(desk, epic) | {
        "changed": effect.changed,
        "also_changed": list(desk.session.staged),
        "warnings": list(effect.warnings),
    }


def option_document(plan: Plan, epic: Epic, option: Option) -> Document:
    """With only the passes that still count."""
    passes = plan.current_passes(epic, option)
    spread = max(spreads(passes).values(), default=0.0)
    chosen = epic.decision.option.id if epic.decision else None
    standings = {
        "failed": option.failure is not None,
        "chosen": epic.state is not EpicState.BLOCKED and option.id == chosen,
        "not_viable": not all(made.viable for made in passes),
        "unstable": spread > plan.rules.max_spread,
        "needs_passes": len(passes) < plan.rules.min_passes,
    }
    return option.model_dump(mode="json") | {
        "passes": [made.model_dump(mode="json") for made in passes],
        "spread": spread,
        "standing": next((name for name, holds in standings.items() if holds), "stable"),
    }
