"""`context` and `code`: the decisions that bind some files, and the files that one governs."""

from pathlib import Path
from typing import Final

import click

from lifecycle.cli import output
from lifecycle.cli.commands import App, command, record_argument
from lifecycle.context.code import Code, code_for, save_scope
from lifecycle.context.governing import extent_of
from lifecycle.context.summary import DEFAULT_BUDGET, context_for

_NONE_FOUND: Final = "No decision was found. One may still apply: try `adrl search WORDS`."

_MOST_ROWS: Final = 40
_RETIRED: Final = ("superseded", "deprecated")


@command("context")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--topic", default="", metavar="TEXT", help="A task to find the decisions for.")
@click.option(
    "--budget",
    type=click.IntRange(0),
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="CHARS",
    help="The most text to print.",
)
@click.option("--no-infer", is_flag=True, help="For a path, give only what a scope declares.")
@click.option("--lexical", is_flag=True, help="Match words only; skip the model.")
def context(
    app: App, paths: tuple[str, ...], topic: str, budget: int, no_infer: bool, lexical: bool
) -> None:
    """Give the decisions that bind some files or a task.

    Those that bear most on a file come first. Weak links follow, by title only.

    \b
    Examples:
      adrl context src/orders/store.py --budget 2000
      adrl context --topic "cache the product catalogue"
    """
    if not paths and not topic.strip():
        raise click.UsageError("Give a path, or --topic TEXT.")
    # From outside the project, as with --dir, a relative path can only mean one inside it.
    root, here = app.workspace.root, Path.cwd()
    is_inside = here.is_relative_to(root)
    places = [
        here / path if is_inside or (here / path).resolve().is_relative_to(root) else path
        for path in paths
    ]
    for path, place in zip(paths, places, strict=True):
        if app.workspace.relative(place) is None:
            output.warn(f"{path} is outside the project, {root}.")
    # One character is kept for the line break at the end.
    found = context_for(
        app.catalog,
        places,
        topic=topic,
        budget=max(budget - 1, 0),
        lexical=lexical,
        infer=not no_infer,
    )
    app.catalog.warn_of_problems()
    app.emit(found._asdict(), found.text)
    if not app.json and not found.text:
        from lifecycle.cli.read import empty_notice

        too_small = f"{found.omitted} record(s) apply, but none fits in {budget} characters."
        output.tell(too_small if found.omitted else empty_notice(app) or _NONE_FOUND)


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
    found = code_for(app.catalog, id)
    outcome = save_scope(app.workspace, found, **app.options) if save else None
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
        extent = extent_of(app.catalog, app.catalog.lookup(found.id)["file"])
        whole = f"all of {extent}" if extent else "the whole project"
        output.tell(f"{found.id} is about {whole}, so agents get it in their briefing.")
    elif (record := app.catalog.lookup(found.id))["status"] in _RETIRED:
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
