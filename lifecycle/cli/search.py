"""The commands that find records."""

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.read import status_option
from lifecycle.search.find import search


@command("search")
@click.argument("query")
@status_option
@click.option("--limit", type=click.IntRange(1), default=10)
def search_records(app: App, query: str, statuses: tuple[str, ...], limit: int) -> None:
    """Answer a plain question with the records that bear on it."""
    hits = search(app.catalog, query, statuses=statuses, limit=limit)
    if app.json:
        output.print_json(hits)
    else:
        output.print_table(
            ("ID", "Status", "Title"), [(h["id"], h["status"], h["title"]) for h in hits]
        )
