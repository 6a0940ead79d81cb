"""The commands that find records."""

from typing import Any

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.read import status_option
from lifecycle.cli.search_text import DEFAULT_LIMIT, answer
from lifecycle.core.adr.vocabulary import ADRTrigger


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
@click.option(
    "--limit", type=click.IntRange(1), default=DEFAULT_LIMIT, show_default=True, metavar="N"
)
@click.option("--lexical", is_flag=True, help="Match words only; skip the model.")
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
    if not query and not any(filters.values()):
        raise click.UsageError("Give a question, or a filter such as --tag.")
    answer(app, " ".join(query), limit, lexical, **filters)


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
    from lifecycle.service.indexes import update_indexes

    if model and semantic is False:
        raise click.UsageError("--model cannot go with --no-semantic.")
    done = update_indexes(app.queries, by_meaning=semantic, model=model, rebuild=rebuild)
    app.queries.warn_of_problems()
    vectors = f" Embedded {done['embedded']:,} with {done['model']}." if done["semantic"] else ""
    app.emit(done, f"Indexed {done['records']:,} record(s).{vectors}")
