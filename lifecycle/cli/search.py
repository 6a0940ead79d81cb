"""The commands that find records."""

from typing import TYPE_CHECKING, Any

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.read import status_option
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain

if TYPE_CHECKING:
    from lifecycle.search.query import Hit

lexical_option = click.option("--lexical", is_flag=True, help="Match words only; skip the model.")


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
@lexical_option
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
    from lifecycle.search.semantic import is_on

    if not query and not any(filters.values()):
        raise click.UsageError("Give a question, or a filter such as --tag.")
    hits = app.queries.search(" ".join(query), limit=limit, lexical=lexical, **filters)
    app.queries.warn_of_problems()
    if app.json:
        output.print_json(hits)
    elif hits:
        print("\n\n".join(map(_described, hits)))
    else:
        is_by_words = not (lexical or any(filters.values()) or is_on(app.workspace))
        hint = " `adrl index --semantic` adds search by meaning." if is_by_words else ""
        output.tell(
            empty_notice(app) or f"No record in {app.workspace.describe_folders()} matches.{hint}"
        )


def empty_notice(app: App) -> str:
    """Finding nothing in the wrong folder must not look like an answer."""
    if app.queries.count():
        return ""
    return (
        f"There are no records in {app.workspace.describe_folders()}. --dir names another folder."
    )


def _described(hit: "Hit") -> str:
    status = hit["status"]
    heading = [
        output.styled(output.inert_line(hit["id"]), bold=True),
        output.styled(status, fg=output.STATUS_COLOURS.get(status)),
        hit["date"],
        output.styled(output.inert_line(hit["title"]), bold=True),
    ]
    notes = [] if hit["passage"] in plain(hit["why"]) else [hit["passage"]]
    if hit["superseded_by"]:
        notes.append(f"Superseded by {', '.join(hit['superseded_by'])}.")
    notes += [f"Now in force: {new['id']} {new['title']}" for new in hit["now_in_force"]]
    if hit["why"]:
        label = "Learned" if status == ADRStatus.REJECTED else "Deprecated"
        notes.append(f"{label}: {shorten(plain(hit['why']), 500)}")
    notes += [f"Caveat: {shorten(caveat, 300)}" for caveat in hit["caveats"]]
    lines = [f"  {output.inert_line(note)}" for note in notes if note]
    return "\n".join(["  ".join(filter(None, heading)), *lines])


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
