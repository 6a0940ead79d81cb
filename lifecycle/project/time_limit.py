"""How long the work in hand may take. A hook sets a limit; a command has none.

Work that grows with the project asks `time_limit()` as it goes. When time is up, a read stops,
calls `fall_short` and answers with what it has. A write raises `OutOfTime` and changes nothing.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final, TypeVar

Item = TypeVar("Item")

_NONE: Final = float("inf")


class OutOfTime(Exception):
    """Not an `AdrlError`, so that nothing takes it for a fault to warn of and go past."""


class TimeLimit:
    def __init__(self, seconds: float = _NONE, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds, self._clock, self._start = seconds, clock, clock()
        self.is_set = seconds != _NONE
        #: Whether something was left undone, so that the answer may be incomplete.
        self.fell_short = False
        self._done: set[object] = set()

    def is_up(self, share: float = 1.0) -> bool:
        """An early step asks about a `share` of the time, to leave some for the later ones."""
        return self._clock() - self._start >= self._seconds * share

    def left(self) -> float:
        return self._start + self._seconds - self._clock()

    def wait(self, usual: float, least: float) -> float:
        """How long to wait for something: half of what is left, from `least` to `usual` seconds."""
        return min(usual, max(self.left() / 2, least))

    def fall_short(self) -> None:
        self.fell_short = True

    def spares(self, work: object) -> bool:
        """Whether to skip some work, since it has been done once and half the time is gone."""
        is_repeat = work in self._done
        self._done.add(work)
        return is_repeat and self.is_up(0.5)

    def within(self, items: Iterable[Item], least: int) -> Iterator[Item]:
        """The first `least` of the items, and then as many as there is time for."""
        for done, item in enumerate(items):
            if done >= least and self.is_up():
                self.fall_short()
                return
            yield item


_current: ContextVar[TimeLimit] = ContextVar("time_limit")


def time_limit() -> TimeLimit:
    return _current.get(None) or TimeLimit()


@contextmanager
def limited(limit: TimeLimit) -> Iterator[TimeLimit]:
    token = _current.set(limit)
    try:
        yield limit
    finally:
        _current.reset(token)
