"""The command tree. A command's module is imported only when that command is asked for."""

from importlib import import_module
from typing import Final

import click

from lifecycle.cli.output import tell
from lifecycle.core.errors import BadInput
from lifecycle.version import __version__

#: Each command and the module in this package that defines it, under its heading in the help.
SECTIONS: Final = {
    "Start": {"init": "start", "discover": "discover", "demo": "demo"},
    "Write": {
        "new": "write",
        "edit": "write",
        "link": "write",
        "capture": "capture",
        "detect": "detect",
        "import": "log_import",
        "inbox": "inbox",
    },
    "Move": {
        "accept": "events",
        "reject": "events",
        "verdict": "events",
        "deprecate": "events",
        "supersede": "events",
        "undo": "events",
        "discard": "events",
    },
    "Find": {
        "list": "read",
        "show": "read",
        "history": "read",
        "search": "search",
        "context": "context",
        "code": "code",
        "index": "search",
        "graph": "graph",
    },
    "Keep in order": {
        "check": "check",
        "enforce": "enforce",
        "rule": "rule",
        "renumber": "check",
        "recover": "recover",
    },
    "Plan": {"epic": "epic", "loop": "loop"},
    "Publish": {
        "site": "site",
        "diagram": "site",
        "changelog": "changelog",
        "clock-in": "state",
        "stale": "state",
    },
    "Connect": {
        "install": "install",
        "hook": "hook",
        "mcp": "mcp",
        "doctor": "doctor",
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
        return next(m for m in members if isinstance(m, click.Command) and m.name == cmd_name)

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
