"""Spreading pure work over the processor's cores, in forked copies of this process.

`multiprocessing` needs semaphores, which sandboxes deny, and its workers outlive a killed parent.
These end at their next result, when they find the pipe closed.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, Final, NoReturn, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

#: More would only wait for the one process that stores the results.
_MOST_WORKERS: Final = 4
_LEAST_TASKS: Final = 4


def in_parallel(
    work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Generator[Result, None, None]:
    """`map`, in order. `work` must change nothing and use no open database. Close the iterator.

    The first task is done here, so that the workers inherit what it imports. So is any task
    whose worker could not start, or died.
    """
    yield from map(work, tasks[:1])
    rest = tasks[1:]
    count = _worker_count() if len(rest) >= _LEAST_TASKS else 0
    with ExitStack() as workers:
        pipes: list[BinaryIO] = []
        with suppress(OSError):
            for place in range(count):
                pipes.append(_start(workers, work, rest[place::count], pipes))
        for at, task in enumerate(rest):
            try:
                result = pickle.load(pipes[at % count]) if pipes else work(task)
            except (IndexError, EOFError, pickle.UnpicklingError):
                result = work(task)
            yield result


def _worker_count() -> int:
    # A lock that another thread holds at the fork would stay locked in the copy.
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS) if cores > 1 else 0


def _start(
    workers: ExitStack,
    work: Callable[[Task], object],
    tasks: Sequence[Task],
    others: Sequence[BinaryIO],
) -> BinaryIO:
    reading, writing = os.pipe()
    results = workers.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb") as pipe:
        if not (worker := os.fork()):  # pragma: no cover
            _serve(work, tasks, pipe, [results, *others])
    workers.callback(_stop, worker)
    return results


def _serve(
    work: Callable[[Task], object], tasks: Sequence[Task], pipe: BinaryIO, unused: list[BinaryIO]
) -> NoReturn:  # pragma: no cover
    try:
        for each in unused:
            each.close()
        for task in tasks:
            pipe.write(pickle.dumps(work(task)))
            pipe.flush()
    finally:
        # With no clean-up: the buffers, databases and locks are the parent's.
        os._exit(0)


def _stop(worker: int) -> None:
    with suppress(OSError):
        if os.waitpid(worker, os.WNOHANG)[0] == 0:
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, 0)
