"""The one place where an error becomes a message and an exit status."""

import io
import os
import sys
from contextlib import closing

from lifecycle.cli.output import print_json, tell
from lifecycle.core.errors import AdrlError


def run(arguments: list[str]) -> int:
    status = _run(arguments)
    # `stale` runs before commits, and must not stop one even when it cannot do its job.
    return 0 if arguments[:1] == ["stale"] else status


def _run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("Interrupted.")
        return 130
    except BrokenPipeError:
        # The reader has what it wanted. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if os.environ.get("ADRL_DEBUG"):
            raise
        return _report(_explained(error), as_json="--json" in arguments)
    return status


def _dispatch(arguments: list[str]) -> int:
    name, *words = [each for each in arguments if each != "--json"] or [""]
    # The commonest command, in its plain form, is a quarter quicker without click.
    if name == "search" == arguments[0] and words and not any(w[:1] == "-" for w in words):
        from lifecycle.cli.app import App
        from lifecycle.cli.search_text import answer

        with closing(App({"as_json": "--json" in arguments, "folder": None})) as app:
            answer(app, " ".join(words))
        return 0
    from lifecycle.cli.root import invoke

    return invoke(arguments)


def _explained(error: Exception) -> AdrlError:
    if isinstance(error, AdrlError):
        return error
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}."
        return AdrlError("io_error", message, "Check the path, its permissions and the free space.")
    return AdrlError(
        "internal_error",
        f"adrl failed unexpectedly: {type(error).__name__}: {error}",
        "Please report this as a bug; ADRL_DEBUG=1 shows the traceback.",
    )


def _report(error: AdrlError, *, as_json: bool) -> int:
    if as_json:
        print_json({"error": error.as_json()})
    else:
        allowed = ", ".join(error.allowed)
        events = f"Allowed now: {allowed}." if allowed and allowed not in error.hint else ""
        line = " ".join(f"{error.message} {error.hint} {events} [{error.code}]".split())
        tell(line, label="refused" if error.exit_status == 3 else "error")
    return error.exit_status
