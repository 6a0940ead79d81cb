"""The epics, as the board and their own pages show them."""

from collections.abc import Callable
from statistics import fmean
from typing import Final

from lifecycle.core.epic.plan import Plan
from lifecycle.core.epic.vocabulary import EpicState
from lifecycle.core.errors import AdrlError
from lifecycle.planning.store import Store
from lifecycle.planning.views import Document, document_of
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


def read_epics(workspace: Workspace, warn: Callable[[str], None]) -> list[Document]:
    """In the plan's order. A broken plan costs the board, not the site."""
    try:
        with Store(workspace).reading() as desk:
            for problem in desk.plan.unreadable.values():
                warn(f"Skipped: {problem.message}")
            documents = [document_of(desk, desk.epic(epic.id)) for epic in desk.plan.in_order()]
    except AdrlError as error:
        warn(f"The epics are left out: {error.message}")
        return []
    return [_for_showing(document, desk.plan) for document in documents]


def columns_of(epics: list[Document]) -> dict[str, list[Document]]:
    return {
        column: [epic for epic in epics if _COLUMN_OF[epic["state"]] == column]
        for column in dict.fromkeys(_COLUMN_OF.values())
    }


def _for_showing(document: Document, plan: Plan) -> Document:
    epic = plan.epics[document["id"]]
    chosen = epic.decision.option.id if epic.decision else None
    for shown, option in zip(document["options"], epic.options, strict=True):
        # Every pass, since a later retrospective does not undo the grounds of a past choice.
        scores = [made.scores.model_dump() for made in option.passes]
        shown["means"] = {name: fmean(s[name] for s in scores) for name in next(iter(scores), ())}
        shown["pass_count"] = len(scores)
        shown["outcome"] = "failed" if option.failure else "chosen" if option.id == chosen else ""
    # While a hypothesis is open, any review was of an earlier one.
    is_judged = epic.reviews and document["adr_status"] != "proposed"
    return document | {
        "learnings": [each.text for each in plan.learnings() if each.epic == epic.id],
        "verdict": epic.reviews[-1].verdict if is_judged else "",
    }
