"""What must hold in any folder that only adrl wrote, whoever drove it."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Final

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.planning.results import EpicView
from lifecycle.planning.service import SyncEpicService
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

_OPEN: Final = {"planned", "ready", "in_progress", "implemented", "verified", "blocked", "deferred"}
LEGAL_SIGNALS: Final = {
    "lisa_ready": ({"planned"}, {"ready"}),
    "tick": ({"ready"}, {"in_progress"}),
    "ralph_done": ({"in_progress"}, {"implemented"}),
    "ralph_blocked": ({"in_progress"}, {"blocked"}),
    "bart_ok": ({"implemented"}, {"verified"}),
    "bart_fail_implementation": ({"implemented"}, {"in_progress", "blocked"}),
    "bart_fail_viability": ({"implemented", "in_progress"}, {"blocked"}),
    "bart_fail_adr": ({"implemented"}, {"blocked"}),
    "lisa_redecide": ({"blocked"}, {"ready"}),
    "rework": ({"verified", "blocked"}, {"in_progress"}),
    "lovejoy_merge": ({"verified"}, {"done"}),
    "resume": ({"blocked", "deferred"}, _OPEN - {"deferred"}),
    "block": (_OPEN, {"blocked"}),
    "defer": (_OPEN, {"deferred"}),
    "cancel": (_OPEN, {"cancelled"}),
}


def check_epics(service: SyncEpicService) -> list[EpicView]:
    """Assert the rules of epics' histories and hypotheses, and give the epics."""
    epics = [service.show(summary["id"]) for summary in service.list_epics()]
    records = SyncADRService(workspace=service.workspace)
    for epic in epics:
        name, state = epic["id"], "planned"
        for step in epic["history"]:
            sources, targets = LEGAL_SIGNALS.get(step["event"], ({state}, {state}))
            is_legal = step["from"] == state and state in sources and step["to"] in targets
            assert is_legal, f"{name}: {step['event']} cannot lead from {state} to {step['to']}"
            state = step["to"]
        assert state == epic["state"], f"{name} is {epic['state']}; its history ends at {state}"
        if state == "done" or (state == "verified" and not epic["reviews"][-1]["sign_off"]):
            record = records.get_adr(str(epic["adr"]))
            assert record and _was_accepted(record), f"{name} is {state} without an accepted ADR"
        _check_choices(epic)
    return epics


def _check_choices(epic: EpicView) -> None:
    failed_at = {o["id"]: o["failure"]["step"] for o in epic["options"] if o["failure"]}
    steps = [s["number"] for s in epic["history"] if s["event"] in ("lisa_ready", "lisa_redecide")]
    for step, decision in zip(steps, epic["decisions"], strict=True):
        option = decision["option"]["id"]
        assert step <= failed_at.get(option, step), f"{epic['id']} chose {option} after it failed"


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
