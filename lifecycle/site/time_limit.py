"""A bound on the processor time of code that we did not write."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

#: The signal is repeated, in case the code that it lands in swallows it.
_REPEAT_SECONDS: Final = 0.1


class TooSlow(BaseException):
    """Not an Exception, which parsers catch and carry on from."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Only a signal can stop a regular expression, so off the main thread nothing is bounded."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise TooSlow

    # Processor time, so that a busy machine builds the same site.
    earlier = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
