"""Runs a command in a process of its own, with a fault at the nth change to the file system.

The steps are counted by an audit hook, so a new way of writing cannot escape the tests.
"""

import errno
import itertools
import multiprocessing
import os
import signal
import sys

from tests.support import Project

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "tests.support",
        "tests.faults.warm_up",
        "lifecycle.cli.root",
        "lifecycle.cli.epic",
        "lifecycle.cli.write",
        "lifecycle.planning.service",
        "filelock",
        "transitions",
    ]
)

KILLED = -signal.SIGKILL
NO_SUCH_STEP = 99
LEFT_IN_JOURNAL = 98


def run_with_fault(project, arguments, fault, step, stdin=""):
    """The exit status. `fault` is kill, once, full or read-only; the last two persist."""
    process = _CONTEXT.Process(
        target=_child, args=(project.root, arguments, fault, step, stdin, dict(os.environ))
    )
    process.start()
    process.join(120)
    return process.exitcode


def _child(root, arguments, fault, step, stdin, environment):
    os.environ.clear()
    os.environ.update(environment)
    steps = itertools.count(1)
    reached = []

    def hook(event, details):
        creates = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if not (creates or event in ("os.rename", "os.remove")):
            return
        if not str(details[0]).startswith(str(root)):
            return
        if event == "os.remove" and not os.path.exists(details[0]):
            return
        now = next(steps)
        if now == step or (now > step and (fault == "read-only" or (fault == "full" and creates))):
            reached.append(now)
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            code = errno.EROFS if fault == "read-only" else errno.ENOSPC
            raise OSError(code, os.strerror(code), str(details[0]))

    sys.addaudithook(hook)
    run = Project(root).run(*arguments, stdin=stdin)
    if "internal_error" in run.err:
        os._exit(70)
    if "write_interrupted" in run.err:
        os._exit(LEFT_IN_JOURNAL)
    os._exit(run.status if reached else NO_SUCH_STEP)


def run_commands(project, commands, results):
    """Start a process that runs each command, and appends what it printed to `results`."""
    process = _CONTEXT.Process(
        target=_worker, args=(project.root, commands, results, dict(os.environ))
    )
    process.start()
    return process


def _worker(root, commands, results, environment):
    os.environ.clear()
    os.environ.update(environment)
    for arguments in commands:
        run = Project(root).run(*arguments, "--json")
        with open(results, "a") as log:
            log.write(f"{run.status} {run.out}")
