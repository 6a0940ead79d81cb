"""The one place where an error becomes a message and an exit status."""

import io
import os
import sys

import click

from lifecycle.cli.output import print_json, tell
from lifecycle.cli.root import root
from lifecycle.core.errors import AdrlError, BadInput


def run(arguments: list[str]) -> int:
    status = _run(arguments)
    # `stale` runs before commits, and must not stop one even when it cannot do its job.
    return 0 if arguments[:1] == ["stale"] else status


def _run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = root.main(arguments or ["--help"], "adrl", standalone_mode=False)
        sys.stdout.flush()
    except (click.Abort, KeyboardInterrupt):
        tell("Interrupted.")
        return 130
    except BrokenPipeError:
        # The reader has what it wanted. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except click.exceptions.NoArgsIsHelpError as error:
        tell(error.format_message())
        return BadInput.exit_status
    except Exception as error:
        if os.environ.get("ADRL_DEBUG"):
            raise
        return _report(_explained(error), as_json="--json" in arguments)
    return status if isinstance(status, int) else 0


def _explained(error: Exception) -> AdrlError:
    if isinstance(error, AdrlError):
        return error
    if isinstance(error, click.ClickException):
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'adrl'} --help`."
        return BadInput("bad_usage", " ".join(error.format_message().split()), hint)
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
