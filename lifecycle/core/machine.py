"""A transition table as data, run on `transitions`. The ADR and epic machines share it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from types import SimpleNamespace
from typing import Generic, TypeVar

State = TypeVar("State", bound=StrEnum)
Case = TypeVar("Case")


@dataclass(frozen=True)
class Move(Generic[State, Case]):
    event: str
    sources: tuple[State, ...]
    target: State
    #: Each raises a Refusal or returns None.
    guards: tuple[Callable[[Case], None], ...] = ()
    #: Picks between rows that share an event and a source. The first that holds is taken.
    when: Callable[[Case], bool] | None = None


class Table(Generic[State, Case]):
    def __init__(self, states: type[State], moves: Iterable[Move[State, Case]]) -> None:
        self.states = states
        self.moves = tuple(moves)
        settled: set[tuple[str, State]] = set()
        for move in self.moves:
            pairs = {(move.event, source) for source in move.sources}
            if pairs & settled:
                raise ValueError(f"A row for {move.event} can never be reached.")
            if move.when is None:
                settled |= pairs

    @property
    def events(self) -> list[str]:
        return list(dict.fromkeys(move.event for move in self.moves))

    def allowed(self, state: State) -> list[str]:
        return list(dict.fromkeys(move.event for move in self.moves if state in move.sources))

    def fire(self, state: State, event: str, case: Case) -> State | None:
        """Run the guards and give the next state, or None where the table has no such move."""
        from transitions import Machine

        model = SimpleNamespace()
        machine = Machine(
            model,
            states=[member.value for member in self.states],
            initial=state.value,
            # Left on, it adds model.to_<state>(), a way past every guard.
            auto_transitions=False,
        )
        rows = [move for move in self.moves if move.event == event and state in move.sources]
        for move in rows:
            machine.add_transition(
                event,
                state.value,
                move.target.value,
                conditions=[partial(move.when, case)] if move.when else None,
                # Under `conditions`, a passing guard's None would read as failure.
                before=[partial(guard, case) for guard in move.guards],
            )
        return self.states(model.state) if rows and model.trigger(event) else None
