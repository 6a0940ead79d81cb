"""What the records, earlier epics and open debt say about an epic."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from detectors.text import shorten
from lifecycle.codebase.globs import Scope
from lifecycle.context.summary import ContextRecord, context_for
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Epic
from lifecycle.formats.passages import plain
from lifecycle.planning.results import Constraints, Json, RecordInForce
from lifecycle.planning.session import EpicSession
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import is_in_force

_MOST_LEARNINGS: Final = 40
_MOST_FROM_THE_LANE: Final = 20
_TOPIC_CHARS: Final = 4000
_DECISION_CHARS: Final = 600
_CONTEXT_BUDGET: Final = 40_000
#: What a person declared comes first, and what adrl worked out comes last.
_BASES: Final = ("scope", "cited", "lane", "mentioned", "inferred", "topic")


class _Match(NamedTuple):
    path: str
    basis: str
    reason: str


def constraints_on(session: EpicSession, epic: Epic) -> Constraints:
    catalog = session.records.catalog
    decision = None if epic.failure else epic.decision
    # A new decision starts from the last one's scope.
    scope = epic.decision.scope if epic.decision else []
    options = [decision.option] if decision else epic.live_options
    words = [epic.title, epic.intent, *(f"{o.title} {o.approach}" for o in options)]
    topic = " ".join([*words, *epic.acceptance_criteria])[:_TOPIC_CHARS]
    found = context_for(catalog, scope, topic=topic, budget=_CONTEXT_BUDGET).records
    matches = [
        *_overlapping(catalog, Scope.of(scope)),
        *_from_the_lane(session, epic),
        *(_match(record) for record in found if is_in_force(record)),
    ]
    best: dict[str, _Match] = {}
    for match in sorted(matches, key=lambda match: _BASES.index(match.basis)):
        best.setdefault(match.path, match)
    # What the epic is testing, or means to replace, does not constrain it.
    own = {made.adr for made in epic.decisions} | set(decision.supersedes if decision else ())
    records = (_record(session, match) for match in best.values())
    return {
        "adrs": [record for record in records if record["id"] not in own],
        "dead_ends": [
            {"id": record["id"], "title": record["title"], "why": record["why"]}
            for record in found
            if record["status"] == ADRStatus.REJECTED and record["id"] not in own
        ],
        "debt": [{"id": d.id, "text": d.text, "epic": d.epic} for d in session.plan.open_debt()],
        "learnings": _learnings(session, epic),
    }


def _match(record: ContextRecord) -> _Match:
    if record["matched"] == "topic":
        return _Match(record["file"], "topic", "shares the epic's words")
    return _Match(record["file"], record["basis"], record["matched"])


def _overlapping(catalog: Catalog, scope: Scope) -> Iterator[_Match]:
    """Compared as globs, since the files that an epic will write do not exist yet."""
    for path, theirs in catalog.scopes().items() if scope.globs else ():
        if Scope.of(theirs).overlaps(scope):
            yield _Match(path, "scope", f"scope {', '.join(theirs)}")


def _from_the_lane(session: EpicSession, epic: Epic) -> list[_Match]:
    """An epic builds on those before it, whether or not they share any words."""
    lane = {other.id for other in session.plan.lane_of(epic)}
    return [
        _Match(record.path, "lane", f"decided by {record.epic}, in this lane")
        for record in session.records.catalog.of_epics()
        if record.status == ADRStatus.ACCEPTED and record.epic in lane
    ][-_MOST_FROM_THE_LANE:]


def _record(session: EpicSession, match: _Match) -> RecordInForce:
    catalog = session.records.catalog
    summary, fields = catalog.summary(match.path), catalog.stored_fields(match.path)
    return {
        "id": summary["id"],
        "title": summary["title"],
        "status": summary["status"],
        "path": session.name(catalog.file(match.path)),
        "decision": shorten(plain(fields["decision"]), _DECISION_CHARS),
        "caveats": fields["caveats"],
        "basis": match.basis,
        "matched": match.reason,
    }


def _learnings(session: EpicSession, epic: Epic) -> list[Json]:
    learnings = session.plan.learnings()
    first_recent = len(learnings) - _MOST_LEARNINGS
    return [
        {"epic": learning.epic, "text": learning.text}
        for position, learning in enumerate(learnings)
        if position >= first_recent or learning.epic == epic.id
    ]
