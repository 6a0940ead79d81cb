import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.core.adr import guards as adr_guards
from lifecycle.core.epic import guards
from lifecycle.core.epic.machine import ENTRY_GUARDS, EPIC_TABLE
from lifecycle.core.epic.payloads import payload_for
from lifecycle.testing import EpicStateMachine, run, strategies
from tests.harness.mutation import disable

GUARDS = [guard for move in EPIC_TABLE.moves for guard in move.guards]
GUARDS += [*ENTRY_GUARDS, adr_guards.not_an_open_hypothesis, adr_guards.was_not_done_by_an_epic]
GUARDS += [guards.actor_may_triage, guards.pass_is_independent]


class WithOwnRules(EpicStateMachine):
    config = '[epics]\nmax_iterations = 0\nmin_passes = 1\n[epics.roles]\nreviewer = ["critic"]\n'


class WithSignOff(EpicStateMachine):
    config = '[epics]\nmin_passes = 1\n[permissions]\naccept = ["architect"]\n'
    cost = 6


@pytest.mark.exhaustive
@pytest.mark.parametrize("machine", [EpicStateMachine, WithOwnRules, WithSignOff])
def test_epics_follow_the_model(machine):
    run(machine)


@pytest.mark.exhaustive
@pytest.mark.parametrize("guard", list(dict.fromkeys(GUARDS)))
def test_harness_catches_a_disabled_guard(monkeypatch, guard):
    disable(monkeypatch, guard)
    machine = WithSignOff if guard is guards.record_is_signed_off else WithOwnRules
    with pytest.raises(AssertionError, match=r"should be refused|refused as"):
        run(machine, "quick", shrink=False)


@given(data=st.data(), signal=st.sampled_from(EPIC_TABLE.events))
def test_generated_payloads_are_well_formed(data, signal):
    given_input = data.draw(strategies.signal_payloads(signal))
    assert payload_for(signal, given_input).model_fields_set == given_input.keys()
