"""What must hold in any folder that only adrl wrote, whoever drove it."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Final

from lifecycle.core.record import ADREntity
from lifecycle.core.vocabulary import LinkKind
from lifecycle.service.sync_service import SyncADRService

#: From the manual, and on purpose not from the product's table.
LEGAL_MOVES: Final = {
    "accept": ({"proposed", "unknown"}, "accepted"),
    "confirmed": ({"proposed", "unknown"}, "accepted"),
    "partially_confirmed": ({"proposed", "unknown"}, "accepted"),
    "reject": ({"proposed", "unknown"}, "rejected"),
    "invalidated": ({"proposed", "unknown"}, "rejected"),
    "deprecate": ({"accepted", "unknown"}, "deprecated"),
    "supersede": ({"accepted", "deprecated", "proposed", "unknown"}, "superseded"),
}


def check_records(service: SyncADRService) -> list[ADREntity]:
    """Assert the rules of histories and supersession, and give the records."""
    records = service.list_adrs()
    for record in records:
        _check_history(record)
    _check_supersession(records)
    return records


def _check_history(record: ADREntity) -> None:
    earlier: list[str] = []
    status = record.history[0].from_ if record.history else record.status
    for entry in record.history:
        where = f"{record.id}: {entry.event} from {entry.from_} to {entry.to}"
        assert entry.from_ == status, f"{where} does not follow from {status}"
        if entry.event == "undo":
            assert earlier and earlier.pop() == entry.to, f"{where} undoes nothing"
        elif entry.from_ not in (None, entry.to):
            sources, target = LEGAL_MOVES.get(entry.event, (set(), ""))
            assert entry.from_ in sources and entry.to == target, f"{where} is not in the table"
            earlier.append(str(entry.from_))
        status = entry.to
    assert status == record.status, f"{record.id} is {record.status}; its history ends at {status}"


def _check_supersession(records: Sequence[ADREntity]) -> None:
    by_id = {record.id: record for record in records}
    for record in records:
        successors = record.targets(LinkKind.SUPERSEDED_BY)
        assert not successors or record.status == "superseded", f"{record.id} has a successor"
        for successor in (by_id[name] for name in successors):
            assert record.id in successor.targets(LinkKind.SUPERSEDES), f"{record.id}: one-sided"
            assert _was_accepted(successor), f"{record.id}'s successor was never accepted"
        if record.status == "accepted":
            for old in record.targets(LinkKind.SUPERSEDES):
                assert record.id in by_id[old].targets(LinkKind.SUPERSEDED_BY), f"{old}: one-sided"
    try:
        TopologicalSorter({r.id: r.targets(LinkKind.SUPERSEDES) for r in records}).prepare()
    except CycleError as cycle:
        raise AssertionError(f"Supersession runs in a circle: {cycle.args[1]}") from None


def _was_accepted(record: ADREntity) -> bool:
    has_been = any("accepted" in (entry.from_, entry.to) for entry in record.history)
    return record.status == "accepted" or (
        has_been and record.status in ("deprecated", "superseded")
    )
