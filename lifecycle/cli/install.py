"""`adrl install`: connect the tools that should call adrl."""

import shlex
import shutil
from collections.abc import Sequence

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.install_plan import carry_out, dry_run_option, remove_option
from lifecycle.cli.install_repo import github, pre_commit
from lifecycle.integrations.install.claude import hooks_change
from lifecycle.integrations.install.edits import Edit, Plan
from lifecycle.integrations.install.guardkit import rule_change
from lifecycle.integrations.install.mcp import CLIENTS, clients_in_use, server_change

_program = click.option(
    "--command", "program", metavar="TEXT", help='How to start adrl, such as "uv run adrl".'
)


@click.group("install", commands=[github, pre_commit])
def install() -> None:
    """Connect Claude Code, MCP clients, GuardKit, git or GitHub.

    Each command merges into the project's settings, and running it again changes nothing.

    \b
    Examples:
      adrl install claude
      adrl install mcp --client cursor --dry-run
    """


@command("claude", group=install)
@click.option("--local", is_flag=True, help="For you alone: use .claude/settings.local.json.")
@_program
@remove_option
@dry_run_option
def claude(app: App, local: bool, program: str | None, remove: bool) -> None:
    """Add the hooks that brief Claude Code and capture decisions.

    \b
    Example:
      adrl install claude --local
    """
    change = hooks_change(app.workspace, program=program, local=local, remove=remove)
    _finish(app, [change], needs_path=not (remove or program))


@command("mcp", group=install)
@click.option(
    "--client",
    "clients",
    multiple=True,
    type=click.Choice(list(CLIENTS)),
    help="Default: claude, and each other client that has a folder in the project.",
)
@click.option("--actor", "actors", multiple=True, metavar="NAME...", help="As for `adrl mcp`.")
@click.option("--read-only", is_flag=True, help="As for `adrl mcp`.")
@_program
@remove_option
@dry_run_option
def mcp(
    app: App,
    clients: tuple[str, ...],
    actors: tuple[str, ...],
    read_only: bool,
    program: str | None,
    remove: bool,
) -> None:
    """Register the MCP server with Claude Code, Cursor or Codex.

    \b
    Example:
      adrl install mcp --client claude codex --read-only
    """
    flags = [word for actor in actors for word in ("--actor", actor)]
    flags += ["--read-only"] if read_only else []
    start = [*_words(program or "adrl"), "mcp", *flags] if program or flags else []
    changes = [
        server_change(app.workspace, client, command=start, remove=remove)
        for client in dict.fromkeys(clients or clients_in_use(app.workspace))
    ]
    _finish(app, changes, needs_path=not (remove or program))


@command("guardkit", group=install)
@remove_option
@dry_run_option
def guardkit(app: App, remove: bool) -> None:
    """Add the rule that makes GuardKit's commands call adrl.

    \b
    Example:
      adrl install guardkit
    """
    _finish(app, [rule_change(app.workspace, remove=remove)], needs_path=not remove)


def _words(program: str) -> list[str]:
    try:
        # Doubled, so that a Windows path keeps its backslashes.
        return shlex.split(program.replace("\\", "\\\\")) or ["adrl"]
    except ValueError as error:
        raise click.BadParameter(f"{error}.", param_hint="--command") from None


def _finish(app: App, edits: Sequence[Edit], *, needs_path: bool) -> None:
    is_missing = needs_path and not shutil.which("adrl")
    notes = ["`adrl` is not on the PATH, where these settings expect it."] if is_missing else []
    carry_out(app, Plan(edits, notes))
