"""`recover`: settling a change that was interrupted."""

from collections.abc import Iterator

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.service.interrupted import (
    Interrupted,
    Settlement,
    interrupted_changes,
    settle_interrupted,
)
from lifecycle.text.lines import counted


@command("recover", writes=True)
@click.option("--finish", is_flag=True, help="Make the rest of the latest one.")
@click.option("--undo", is_flag=True, help="Take back the part of it that was made.")
@click.option("--discard", is_flag=True, help="Forget it, and leave the files as they are.")
def recover(app: App, finish: bool, undo: bool, discard: bool) -> None:
    """Show or settle interrupted changes that adrl did not settle by itself.

    \b
    Examples:
      adrl recover
      adrl recover --finish
    """
    if finish + undo + discard > 1:
        raise click.UsageError("Give only one of --finish, --undo and --discard.")
    if not (finish or undo or discard):
        waiting = interrupted_changes(app.workspace)
        app.emit([change.as_json() for change in waiting], "\n".join(_lines(waiting)))
        return
    how: Settlement = "finish" if finish else "undo" if undo else "discard"
    change = settle_interrupted(app.workspace, how, dry_run=app.dry_run)
    done = {"finish": "Finished", "undo": "Undid", "discard": "Discarded"}[how]
    verb, files = f"Would {how}" if app.dry_run else done, counted(len(change.files), "file")
    app.emit(change.as_json(), f"{verb} the interrupted change to {files}.")


def _lines(waiting: list[Interrupted]) -> Iterator[str]:
    for change in waiting:
        yield from (file["diff"] for file in change.files)
        yield f"\nKept in {change.journal}:"
        yield from (f"  {file['state']:9} {file['location']}" for file in change.files)
    if waiting:
        yield "Run `adrl recover` with --finish, --undo or --discard. It settles the first above."
    else:
        yield "No interrupted change is waiting."
