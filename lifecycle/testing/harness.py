"""What both state machines stand on: a throw-away project, and the rules for any call."""

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import ClassVar, Final, TypeVar

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test
from hypothesis.strategies import DataObject, sampled_from

from lifecycle.api import SyncADRService
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.planning.results import EpicView
from lifecycle.planning.service import SyncEpicService
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.workspace import Workspace

Result = TypeVar("Result")

#: Examples, and steps in each.
_PROFILES: Final = {"quick": (12, 20), "long": (200, 40)}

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


def run(machine: type["Harness"], profile: str | None = None, *, shrink: bool = True) -> None:
    """Raises AssertionError with the steps that broke a rule.

    `quick` is seeded. `long`, also chosen by HYPOTHESIS_PROFILE=long, differs on each run.
    """
    name = profile or ("long" if os.environ.get("HYPOTHESIS_PROFILE") == "long" else "quick")
    if name not in _PROFILES:
        raise ValueError(f"The profile must be one of {', '.join(_PROFILES)}, not {name!r}.")
    examples, steps = _PROFILES[name]
    guided = machine()
    try:
        guided.tour()
    finally:
        guided.teardown()
    chosen = settings(
        max_examples=examples // machine.cost,
        stateful_step_count=steps,
        derandomize=name == "quick",
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=chosen)


class Harness(RuleBasedStateMachine):
    #: The text of the `.adrl.toml` to run under.
    config: ClassVar[str] = ""
    #: A machine whose steps are this many times dearer gets as many times fewer examples.
    cost: ClassVar[int] = 1

    def __init__(self) -> None:
        super().__init__()
        self._scratch = Path(tempfile.mkdtemp(prefix="adrl-harness-")).resolve()
        self.root = self._scratch / "project"
        self.root.mkdir()
        (self.root / CONFIG_NAME).write_text(self.config, "utf-8")
        self.service = SyncADRService(workspace=self.open_workspace("cache"))

    def open_workspace(self, cache: str) -> Workspace:
        workspace = Workspace.open(self.root)
        # The temporary folder may itself lie inside someone's repository.
        workspace.git, workspace.cache_dir = None, self._scratch / cache
        return workspace

    def tour(self) -> None:
        """A fixed walk, taken before the random ones, past what they would seldom meet."""

    def teardown(self) -> None:
        shutil.rmtree(self._scratch)

    def snapshot(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in self.root.rglob("*") if file.is_file()}

    def expect_refusal(
        self, call: Callable[[], object], codes: Collection[str], what: object
    ) -> None:
        before = self.snapshot()
        try:
            call()
        except AdrlError as refusal:
            assert refusal.code in codes, f"{what}: refused as {refusal.code}, expected {codes}"
            assert refusal.hint, f"{what}: the refusal names no next step"
        else:
            raise AssertionError(f"{what} went through, but should be refused: {codes}")
        assert self.snapshot() == before, f"{what} was refused, but changed a file"

    def expect_once(self, call: Callable[[], Result], what: object) -> Result:
        """The call succeeds, and repeating it changes nothing."""
        try:
            result = call()
            after = self.snapshot()
            call()
        except AdrlError as error:
            raise AssertionError(f"{what} should go through: {error.code}: {error}") from error
        assert self.snapshot() == after, f"{what} changed a file when it was repeated"
        return result


def pick(data: DataObject, label: str, choices: Iterable[Result]) -> Result:
    """One of the choices, which a failure's steps show under the label."""
    return data.draw(sampled_from(list(choices)), label=label)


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
