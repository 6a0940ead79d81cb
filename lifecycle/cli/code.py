"""`adrl code`: the files that a decision governs."""

from typing import Final

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command, record_argument
from lifecycle.service.code import Code, code_of, save_scope
from lifecycle.service.governing import extent_of

_MOST_ROWS: Final = 40
_RETIRED: Final = ("superseded", "deprecated")


@command("code", writes=True)
@record_argument()
@click.option("--save", is_flag=True, help="Make the suggested globs the record's scope.")
def code(app: App, id: str, save: bool) -> None:
    """Give the files that a decision governs, with the evidence for each.

    \b
    Examples:
      adrl code 7
      adrl code 7 --save
    """
    found = code_of(app.queries, id)
    outcome = save_scope(app.service, found, **app.options) if save else None
    for warning in outcome.warnings if outcome else ():
        output.warn(warning)
    if app.json:
        saved = {"changed": outcome.changed, "dry_run": app.dry_run} if outcome else {}
        output.print_json(found.as_json() | saved)
        return
    _print_files(found)
    scope = " ".join(found.suggested_scope)
    if outcome and outcome.changed:
        output.say(f"The scope of {found.id} {'would be' if app.dry_run else 'is now'}: {scope}")
    elif found.project_wide:
        extent = extent_of(app.queries, app.queries.record(found.id)["file"])
        whole = f"all of {extent}" if extent else "the whole project"
        output.tell(f"{found.id} is about {whole}, so agents get it in their briefing.")
    elif (record := app.queries.record(found.id))["status"] in _RETIRED:
        successors = " and ".join(record["superseded_by"])
        see = f" See {successors}." if successors else ""
        output.tell(f"{found.id} is {record['status']}, so it governs no code.{see}")
    elif not found.files:
        hint = f"`adrl edit {found.id} --scope GLOB` says where it applies."
        output.tell(f"No code was found for {found.id}. {hint}")
    elif found.files[0]["basis"] != "scope":
        output.tell(f"Suggested scope: {scope}\n`adrl code {found.id} --save` keeps it.")


def _print_files(found: Code) -> None:
    rows = [
        (each["file"], each["basis"], f"{each['confidence']:.2f}", each["evidence"])
        for each in found.files[:_MOST_ROWS]
    ]
    if rows:
        output.print_table(("File", "Basis", "Confidence", "Evidence"), rows)
    if more := len(found.files) - len(rows):
        output.tell(f"And {more:,} more, which --json lists.")
