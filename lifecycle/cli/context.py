"""`adrl context`: the decisions that bind some files or a task."""

from pathlib import Path
from typing import Final

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.service.queries import DEFAULT_BUDGET

_NONE_FOUND: Final = "No decision was found. One may still apply: try `adrl search WORDS`."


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

    Records whose scope covers a path come first. Up to three more are inferred from the file.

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
    found = app.queries.context(
        places,
        topic=topic,
        budget=max(budget - 1, 0),
        lexical=lexical,
        infer=not no_infer,
    )
    app.queries.warn_of_problems()
    app.emit(found._asdict(), found.text)
    if not app.json and not found.text:
        from lifecycle.cli.search_text import empty_notice

        too_small = f"{found.omitted} record(s) apply, but none fits in {budget} characters."
        output.tell(too_small if found.omitted else empty_notice(app) or _NONE_FOUND)
