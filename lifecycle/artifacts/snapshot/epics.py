"""Each epic's state and blockers, for the state snapshot."""

from collections.abc import Iterator

from lifecycle.artifacts.snapshot import schema
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import OPEN_STATES, EpicState, FeedbackStatus
from lifecycle.planning.session import EpicSession
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.session import Session


def epics_of(workspace: Workspace) -> list[schema.Epic]:
    """From the main work tree, where epics live."""
    with Catalog(workspace.main()) as catalog:
        # Catching up also settles a change that was interrupted half way.
        catalog.refresh()
        return _listed(EpicSession(Session(catalog)).plan)


def _listed(plan: Plan) -> list[schema.Epic]:
    epics = [
        schema.Epic(
            id=epic.id,
            title=epic.title,
            state=epic.state.value,
            blockers=list(_blockers(plan, epic)) if epic.state in OPEN_STATES else [],
        )
        for epic in plan.in_order()
    ]
    return epics + [
        schema.Epic(id=name, title="", state="unknown", blockers=[problem.message])
        for name, problem in plan.unreadable.items()
    ]


def _blockers(plan: Plan, epic: Epic) -> Iterator[str]:
    is_blocked = epic.state is EpicState.BLOCKED
    if is_blocked:
        yield epic.reason or "It was blocked with no reason given."
    if epic.state is EpicState.PLANNED or is_blocked:
        for other in plan.holding_up(epic):
            yield f"{other.id} holds the lane, and is {other.state}."
    if epic.state is EpicState.VERIFIED and plan.lacks_sign_off(epic):
        yield f"{epic.adr} has not been signed off by {' or '.join(epic.sign_off)}."
    for item in epic.items(FeedbackStatus.UNTRIAGED):
        yield f"Feedback {item.id} is not triaged: {item.text}"
    for item in epic.items(FeedbackStatus.FIX_NOW):
        yield f"Feedback {item.id} is waiting to be fixed: {item.text}"
