"""What bears on an epic from outside it: decisions, debt and learnings."""

from collections.abc import Iterator
from typing import Any, Final

from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.epic.model import Epic
from lifecycle.planning.session import EpicSession
from lifecycle.records.catalog import Catalog
from lifecycle.scope import globs
from lifecycle.service.context import context_for
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain

_MOST_LEARNINGS: Final = 40
_MOST_FROM_THE_LANE: Final = 20
_TOPIC_CHARS: Final = 4000
_DECISION_CHARS: Final = 600
_CONTEXT_BUDGET: Final = 40_000


def constraints_on(desk: EpicSession, epic: Epic) -> dict[str, list[dict[str, Any]]]:
    catalog = desk.session.catalog
    decision = None if epic.failure else epic.decision
    scope = [glob for glob in decision.scope if glob[0] != "!"] if decision else []
    options = [decision.option] if decision else epic.live_options
    words = [epic.title, epic.intent, *(f"{o.title} {o.approach}" for o in options)]
    topic = " ".join([*words, *epic.acceptance_criteria])[:_TOPIC_CHARS]
    found = context_for(catalog, scope, topic=topic, budget=_CONTEXT_BUDGET).records
    paths = [
        *_overlapping(catalog, scope),
        *_from_the_lane(desk, epic),
        *(record["file"] for record in found if record["status"] in IN_FORCE),
    ]
    # What the epic is testing, or means to replace, does not constrain it.
    own = {made.adr for made in epic.decisions} | set(decision.supersedes if decision else ())
    records = (_summary(desk, path) for path in dict.fromkeys(paths))
    return {
        "adrs": [record for record in records if record["id"] not in own],
        "dead_ends": [
            {name: record[name] for name in ("id", "title", "why")}
            for record in found
            if record["status"] == ADRStatus.REJECTED and record["id"] not in own
        ],
        "debt": [item.model_dump(include={"id", "text", "epic"}) for item in desk.plan.open_debt()],
        "learnings": _learnings(desk, epic),
    }


def _overlapping(catalog: Catalog, scope: list[str]) -> Iterator[str]:
    """Compared as globs, since the files that an epic will write do not exist yet."""
    for path, status, theirs in catalog.scopes() if scope else ():
        pairs = ((a, b) for a in theirs if a[:1] != "!" for b in scope)
        if status in IN_FORCE and any(globs.matches(a, b) or globs.matches(b, a) for a, b in pairs):
            yield path


def _from_the_lane(desk: EpicSession, epic: Epic) -> list[str]:
    """An epic builds on those before it, whether or not they share any words."""
    lane = {other.id for other in desk.plan.lane_of(epic)}
    records = desk.session.catalog.of_epics()
    accepted = [r.path for r in records if r.status == ADRStatus.ACCEPTED and r.epic in lane]
    return accepted[-_MOST_FROM_THE_LANE:]


def _summary(desk: EpicSession, path: str) -> dict[str, Any]:
    catalog = desk.session.catalog
    summary, fields = catalog.summary(path), catalog.stored_fields(path)
    return {
        "id": summary["id"],
        "title": summary["title"],
        "status": summary["status"],
        "path": desk.name(catalog.file(path)),
        "decision": shorten(plain(fields["decision"]), _DECISION_CHARS),
        "caveats": fields["caveats"],
    }


def _learnings(desk: EpicSession, epic: Epic) -> list[dict[str, Any]]:
    learnings = desk.plan.learnings()
    first_recent = len(learnings) - _MOST_LEARNINGS
    return [
        {"epic": learning.epic, "text": learning.text}
        for position, learning in enumerate(learnings)
        if position >= first_recent or learning.epic == epic.id
    ]
