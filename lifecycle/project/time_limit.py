"""Stopping work that takes too long, wherever it is, so that the work need not watch a clock."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Final

#: The signal is repeated, in case the code that it lands in swallows it.
_REPEAT_SECONDS: Final = 0.1
_is_limited: Final = ContextVar("is_limited", default=False)


class TooSlow(BaseException):
    """Not an Exception, which parsers and error handlers catch and carry on from."""


def is_time_limited() -> bool:
    return _is_limited.get()


@contextmanager
def time_limit(seconds: float, *, cpu: bool = False) -> Iterator[None]:
    """Raises `TooSlow` inside the block. Only the main thread takes signals, and so has a limit.

    With `cpu` it counts processor time, so that a busy machine gives the same result.
    """
    if seconds <= 0:
        raise TooSlow
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    token = _is_limited.set(True)
    try:
        with _alarm(seconds, cpu):
            yield
    finally:
        _is_limited.reset(token)


def _stop(_: int, frame: FrameType | None) -> None:
    # A module that is stopped half loaded may never load again, so the next signal stops the work.
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    if frame is None:
        raise TooSlow


if sys.platform == "win32":  # pragma: no cover

    @contextmanager
    def _alarm(seconds: float, cpu: bool) -> Iterator[None]:
        earlier = signal.signal(signal.SIGBREAK, _stop)
        timer = threading.Timer(seconds, signal.raise_signal, [signal.SIGBREAK])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            signal.signal(signal.SIGBREAK, earlier)

else:

    @contextmanager
    def _alarm(seconds: float, cpu: bool) -> Iterator[None]:
        timer = signal.ITIMER_VIRTUAL if cpu else signal.ITIMER_REAL
        number = signal.SIGVTALRM if cpu else signal.SIGALRM
        earlier = signal.signal(number, _stop)
        signal.setitimer(timer, seconds, _REPEAT_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(timer, 0)
            signal.signal(number, earlier)
