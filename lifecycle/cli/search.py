"""The commands that find records."""

from pathlib import Path
from typing import Any

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.read import status_option
from lifecycle.core.vocabulary import ADRStatus, ADRTrigger
from lifecycle.search.context import DEFAULT_BUDGET, context_for, relative_place
from lifecycle.search.passages import plain, shorten

_lexical = click.option("--lexical", is_flag=True, help="Match words only; skip the model.")


@command("search")
@click.argument("query", nargs=-1)
@status_option
@click.option("--tag", "tags", multiple=True, help="Only records with this tag.")
@click.option("--task", metavar="ID", help="Only records from this task.")
@click.option("--feature", metavar="ID", help="Only records from this feature.")
@click.option(
    "--trigger",
    type=click.Choice([trigger.value for trigger in ADRTrigger], case_sensitive=False),
    help="Only records that came about this way.",
)
@click.option("--as-of", metavar="DATE", help="Only what was in force on this day (YYYY-MM-DD).")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N")
@_lexical
def search_records(
    app: App, query: tuple[str, ...], limit: int, lexical: bool, **filters: Any
) -> None:
    """Answer a plain question with the records that bear on it.

    \b
    Examples:
      adrl search "why did we choose PostgreSQL?"
      adrl search caching --as-of 2025-06-30
      adrl search --task TASK-42 --json
    """
    from lifecycle.search.find import search
    from lifecycle.search.semantic import is_on

    if not query and not any(filters.values()):
        raise click.UsageError("Give a question, or a filter such as --tag.")
    hits = search(app.catalog, " ".join(query), limit=limit, lexical=lexical, **filters)
    app.catalog.warn_of_problems()
    if app.json:
        output.print_json(hits)
    elif hits:
        print("\n\n".join(map(_described, hits)))
    else:
        is_by_words = not (lexical or any(filters.values()) or is_on(app.workspace))
        hint = " `adrl index --semantic` adds search by meaning." if is_by_words else ""
        output.tell(_if_empty(app) or f"No record in {app.workspace.folder} matches.{hint}")


def _if_empty(app: App) -> str:
    """Finding nothing in the wrong folder must not look like an answer."""
    if app.catalog.query("SELECT 1 FROM records LIMIT 1"):
        return ""
    return f"There are no records in {app.workspace.folder}. --dir names another folder."


def _described(hit: dict[str, Any]) -> str:
    status = hit["status"]
    heading = [
        output.styled(output.one_line(hit["id"]), bold=True),
        output.styled(status, fg=output.STATUS_COLOURS.get(status)),
        hit["date"],
        output.styled(output.one_line(hit["title"]), bold=True),
    ]
    notes = [] if hit["passage"] in plain(hit["why"]) else [hit["passage"]]
    if hit["superseded_by"]:
        notes.append(f"Superseded by {', '.join(hit['superseded_by'])}.")
    notes += [f"Now in force: {new['id']} {new['title']}" for new in hit["now_in_force"]]
    if hit["why"]:
        label = "Learned" if status == ADRStatus.REJECTED else "Deprecated"
        notes.append(f"{label}: {shorten(plain(hit['why']), 500)}")
    notes += [f"Caveat: {shorten(caveat, 300)}" for caveat in hit["caveats"]]
    lines = [f"  {output.one_line(note)}" for note in notes if note]
    return "\n".join(["  ".join(filter(None, heading)), *lines])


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
@_lexical
def context(app: App, paths: tuple[str, ...], topic: str, budget: int, lexical: bool) -> None:
    """Give the decisions that bind some files or a task.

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
        if relative_place(app.workspace, place) is None:
            output.warn(f"{path} is outside the project, {root}.")
    # One character is kept for the line break at the end.
    found = context_for(
        app.catalog, places, topic=topic, budget=max(budget - 1, 0), lexical=lexical
    )
    app.catalog.warn_of_problems()
    app.emit(found._asdict(), found.text)
    if not app.json and not found.text:
        too_small = f"{found.omitted} record(s) apply, but none fits in {budget} characters."
        output.tell(too_small if found.omitted else _if_empty(app) or "No decision applies.")


@command("index")
@click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Turn search by meaning on or off for this folder.",
)
@click.option("--model", default="", metavar="NAME|FOLDER", help="The ONNX model to embed with.")
@click.option("--rebuild", is_flag=True, help="Start again from the files.")
def index(app: App, semantic: bool | None, model: str, rebuild: bool) -> None:
    """Update the search indexes, and add search by meaning.

    \b
    Examples:
      adrl index --semantic
      adrl index --model ~/models/minilm
    """
    from lifecycle.search.upkeep import update_indexes

    if model and semantic is False:
        raise click.UsageError("--model cannot go with --no-semantic.")
    done = update_indexes(app.catalog, by_meaning=semantic, model=model, rebuild=rebuild)
    app.catalog.warn_of_problems()
    vectors = f" Embedded {done['embedded']:,} with {done['model']}." if done["semantic"] else ""
    app.emit(done, f"Indexed {done['records']:,} record(s).{vectors}")
