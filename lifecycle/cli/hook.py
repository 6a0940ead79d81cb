"""`adrl hook` in the help and in completion. `main` serves the calls themselves, before click."""

import click

from lifecycle.cli.hook_entry import run_hook


@click.command("hook")
@click.argument("host", type=click.Choice(["claude"]))
@click.option("--dir", "folder", metavar="FOLDER", help="The ADR folder, if not the one found.")
def hook(host: str, folder: str | None) -> int:
    """Answer one of Claude Code's hook events.

    Reads the event's JSON on standard input, and always exits 0. `adrl install claude`
    registers it, and `adrl check` points to the log of any failures.

    \b
    Example:
      echo '{"hook_event_name": "SessionStart"}' | adrl hook claude
    """
    return run_hook([host, "--dir", folder] if folder else [host])
