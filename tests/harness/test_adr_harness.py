import pytest

from detectors import DecisionDetector
from lifecycle.core.adr.machine import ADR_TABLE, ENTRY_GUARDS
from lifecycle.testing import ADRStateMachine, check_records, run
from tests.harness.mutation import disable

GUARDS = {guard.__name__: guard for move in ADR_TABLE.moves for guard in move.guards}
GUARDS |= {guard.__name__: guard for guard in ENTRY_GUARDS}
# Only an epic reaches these; the epic harness answers for them.
EPIC_ONLY = {"not_an_open_hypothesis", "was_not_done_by_an_epic"}


class WithReservedEvents(ADRStateMachine):
    config = '[permissions]\nsupersede = ["ann"]\ndeprecate = "Cy"\n'


def test_store_follows_the_model():
    run(ADRStateMachine)


@pytest.mark.exhaustive
def test_store_follows_the_model_under_reserved_events():
    run(WithReservedEvents)


@pytest.mark.parametrize("name", sorted(GUARDS.keys() - EPIC_ONLY))
def test_harness_catches_a_disabled_guard(monkeypatch, name):
    disable(monkeypatch, GUARDS[name])
    with pytest.raises(AssertionError, match=r"should be refused|refused as"):
        run(WithReservedEvents, "quick", shrink=False)


def test_harness_catches_a_detector_that_changes_its_mind():
    class Fickle(DecisionDetector):
        calls = 0

        def detect(self, *arguments):
            self.calls += 1
            return super().detect(*arguments)._replace(significant=self.calls % 3 == 1)

    class Machine(ADRStateMachine):
        def __init__(self):
            super().__init__()
            self.detector = Fickle()

    with pytest.raises(AssertionError):
        run(Machine, "quick", shrink=False)


def test_folder_check_catches_a_status_changed_by_hand(project):
    project.add()
    assert len(check_records(project.service)) == 1
    file = next(project.folder.iterdir())
    file.write_text(file.read_text().replace("status: proposed", "status: accepted"))
    with pytest.raises(AssertionError, match="history ends at proposed"):
        check_records(project.service)
