"""The epics, as the board and their own pages show them."""

from collections.abc import Callable
from typing import Final

from lifecycle.core.epic.vocabulary import EpicState
from lifecycle.core.errors import AdrlError
from lifecycle.planning.results import EpicView, Json
from lifecycle.planning.store import Store
from lifecycle.planning.views import view_of
from lifecycle.project.workspace import Workspace

_COLUMN_OF: Final = {
    EpicState.PLANNED: "Planned",
    EpicState.READY: "Under way",
    EpicState.IN_PROGRESS: "Under way",
    EpicState.IMPLEMENTED: "Under way",
    EpicState.VERIFIED: "Under way",
    EpicState.BLOCKED: "Held up",
    EpicState.DEFERRED: "Held up",
    EpicState.DONE: "Closed",
    EpicState.CANCELLED: "Closed",
}


def read_epics(workspace: Workspace, warn: Callable[[str], None]) -> list[Json]:
    """In the plan's order. A broken plan costs the board, not the site."""
    try:
        with Store(workspace).reading() as session:
            for problem in session.plan.unreadable.values():
                warn(f"Skipped: {problem.message}")
            views = [view_of(session, session.epic(epic.id)) for epic in session.plan.in_order()]
    except AdrlError as error:
        warn(f"The epics are left out: {error.message}")
        return []
    return [_for_showing(view) for view in views]


def columns_of(epics: list[Json]) -> dict[str, list[Json]]:
    return {
        column: [epic for epic in epics if _COLUMN_OF[epic["state"]] == column]
        for column in dict.fromkeys(_COLUMN_OF.values())
    }


def _for_showing(view: EpicView) -> Json:
    chosen = view["decisions"][-1]["option"]["id"] if view["decisions"] else None
    options = [
        {
            **option,
            "passes": option["earlier_passes"] + option["passes"],
            "outcome": "failed" if option["failure"] else "chosen" * (option["id"] == chosen),
        }
        for option in view["options"]
    ]
    # While a hypothesis is open, any review was of an earlier one.
    is_judged = view["reviews"] and view["adr_status"] != "proposed"
    verdict = view["reviews"][-1]["verdict"] if is_judged else ""
    return {**view, "options": options, "verdict": verdict}
