"""`adrl hook` in the help and in completion. `main` serves the calls themselves, before click."""

import click

from lifecycle.cli.hook_entry import run_hook
from lifecycle.integrations.claude.other_hosts import HOSTS


@click.command("hook")
@click.argument("host", type=click.Choice(HOSTS))
@click.option("--dir", "folder", metavar="FOLDER", help="The ADR folder, if not the one found.")
def hook(host: str, folder: str | None) -> int:
    """Answer a hook event of Claude Code or another agent host.

    Reads the event's JSON on standard input, and always exits 0. `adrl install HOST`
    registers it, and `adrl doctor` shows any failures.

    \b
    Example:
      echo '{"hook_event_name": "SessionStart"}' | adrl hook claude
    """
    return run_hook([host, "--dir", folder] if folder else [host])
