"""The command tree, and the one place where an error becomes a message and an exit status.

A command's module is imported only when that command is asked for.
"""

import io
import os
import sys
from importlib import import_module
from typing import Final

import click

from lifecycle.cli.output import print_json, tell
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.version import __version__

#: Each command and the module in this package that defines it, under its heading in the help.
SECTIONS: Final = {
    "Start": {"init": "start", "discover": "start", "demo": "demo"},
    "Write": {
        "new": "write",
        "edit": "write",
        "link": "write",
        "capture": "capture",
        "detect": "capture",
        "import": "write",
        "inbox": "inbox",
    },
    "Move": {
        "accept": "write",
        "reject": "write",
        "verdict": "write",
        "deprecate": "write",
        "supersede": "write",
        "undo": "write",
        "discard": "write",
    },
    "Find": {
        "list": "read",
        "show": "read",
        "history": "read",
        "search": "search",
        "context": "context",
        "code": "context",
        "index": "search",
        "graph": "search",
    },
    "Keep in order": {
        "check": "check",
        "enforce": "enforce",
        "rule": "enforce",
        "assist": "assist",
        "renumber": "check",
        "recover": "check",
    },
    "Plan": {"epic": "epic", "loop": "epic"},
    "Publish": {
        "site": "publish",
        "diagram": "publish",
        "changelog": "publish",
        "clock-in": "publish",
        "stale": "publish",
    },
    "Connect": {
        "install": "install",
        "hook": "install",
        "mcp": "install",
        "doctor": "install",
        "completion": "start",
    },
}
_MODULES: Final = {name: module for names in SECTIONS.values() for name, module in names.items()}


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"{__package__}.{_MODULES[cmd_name]}")).values()
        commands = [m for m in members if isinstance(m, click.Command)]
        nested = [c for m in commands if isinstance(m, click.Group) for c in m.commands.values()]
        return next(each for each in commands if each.name == cmd_name and each not in nested)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            guesses = get_close_matches(args[0], list(_MODULES), n=1)
            ctx.fail(
                f"No such command {args[0]!r}." + "".join(f" Did you mean {g!r}?" for g in guesses)
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:10}", c.get_short_help_str(66)) for c in commands])


@click.group(
    "adrl",
    cls=_Root,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="adrl %(version)s")
def root() -> None:
    """Keep architecture decisions as ADRs, and move them through a guarded lifecycle.

    \b
    Examples:
      adrl demo
      adrl new "Use PostgreSQL" --decision "Orders live in PostgreSQL"
      adrl search "why did we choose PostgreSQL?"
    """


def invoke(arguments: list[str]) -> int:
    """Run a command and give its exit status, with click's errors turned into ours."""
    try:
        status = root.main(arguments or ["--help"], "adrl", standalone_mode=False)
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.exceptions.NoArgsIsHelpError as error:
        tell(error.format_message())
        return BadInput.exit_status
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'adrl'} --help`."
        raise BadInput("bad_usage", " ".join(error.format_message().split()), hint) from error
    return status if isinstance(status, int) else 0


def run(arguments: list[str]) -> int:
    status = _run(arguments)
    # `stale` runs before commits, and must not stop one even when it cannot do its job.
    return 0 if arguments[:1] == ["stale"] else status


def _run(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe its legacy code page, and the agents that read one expect UTF-8.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        status = invoke(arguments)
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
