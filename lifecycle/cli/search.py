"""The commands that find records, in the index and in the graph."""

from typing import Any, Final

import click

from detectors.text import shorten
from lifecycle.cli import output
from lifecycle.cli.commands import App, command
from lifecycle.cli.read import empty_notice, status_option
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger
from lifecycle.formats.passages import plain
from lifecycle.graph.link import GraphLink, last_failure, sync_now
from lifecycle.graph.settings import without_secrets
from lifecycle.records.views import status_words
from lifecycle.search.query import Hit
from lifecycle.search.semantic import is_on

_LAGS: Final = {
    "missing": "Not in the graph",
    "stale": "Changed since the last sync",
    "orphaned": "No longer in the folder (`adrl graph sync --prune` removes them)",
}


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
    hits = GraphLink(app.workspace).search(
        app.catalog, " ".join(query), limit=limit, lexical=lexical, **filters
    )
    app.catalog.warn_of_problems()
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
    from lifecycle.hooks.indexes import update_indexes

    if model and semantic is False:
        raise click.UsageError("--model cannot go with --no-semantic.")
    done = update_indexes(app.catalog, by_meaning=semantic, model=model, rebuild=rebuild)
    app.catalog.warn_of_problems()
    vectors = f" Embedded {done['embedded']:,} with {done['model']}." if done["semantic"] else ""
    app.emit(done, f"Indexed {done['records']:,} record(s).{vectors}")


def _described(hit: Hit) -> str:
    status = hit["status"]
    heading = [
        output.styled(output.inert_line(hit["id"]), bold=True),
        output.styled(output.inert_line(status_words(hit)), fg=output.STATUS_COLOURS.get(status)),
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


@click.group("graph")
def graph() -> None:
    """Share decisions through a Graphiti graph.

    It is embedded, unless ADRL_GRAPH_URL names a FalkorDB or Neo4j server.

    \b
    Example:
      adrl graph sync
    """


@command("sync", group=graph)
@click.option("--prune", is_flag=True, help="Remove this project's records whose files are gone.")
@click.option("--rebuild", is_flag=True, help="Write every record again from its file.")
def sync(app: App, prune: bool, rebuild: bool) -> None:
    """Write the records that the graph lacks or has out of date.

    \b
    Example:
      adrl graph sync --prune
    """
    done = sync_now(app.catalog.workspace, prune=prune, rebuild=rebuild)
    counts = [f"{done[name]:,} {name}" for name in ("added", "updated", "unchanged")]
    counts += [f"{len(done[name]):,} {name}" for name in ("renumbered", "removed") if done[name]]
    app.emit(done, "\n".join([f"Synced {done['project']}: {', '.join(counts)}.", *_lags(done)]))


@command("status", group=graph)
def status(app: App) -> None:
    """Show which records the graph lags behind on.

    \b
    Example:
      adrl graph status --json
    """
    from lifecycle.graph.projection import Projection, run

    projection = Projection(app.catalog.workspace)
    found = run(projection.status())
    found |= {"url": without_secrets(projection.url), "last_failure": last_failure(app.workspace)}
    lines = [
        f"Project {found['project']}, in the group {found['group']} ({found['url']}).",
        f"{found['current']:,} of {found['records']:,} record(s) are current.",
        *_lags(found),
    ]
    if found["last_failure"]:
        lines.append(f"The sync after the last write failed. {found['last_failure']}")
    app.emit(found, "\n".join(lines))


def _lags(report: dict[str, Any]) -> list[str]:
    return [
        f"{label}: {', '.join(ids[:10])}" + (f" and {len(ids) - 10:,} more" if ids[10:] else "")
        for name, label in _LAGS.items()
        if (ids := report.get(name))
    ]


@command("search", group=graph)
@click.argument("query", nargs=-1)
@click.option("--all", "--all-projects", "all_projects", is_flag=True, help="Search every project.")
@click.option("--task", metavar="ID", help="Only the decisions behind this task.")
@click.option("--feature", metavar="ID", help="Only the decisions behind this feature.")
@click.option("--epic", metavar="ID", help="Only the decisions behind this epic.")
@status_option
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N")
def search(app: App, query: tuple[str, ...], **options: Any) -> None:
    """Search the graph, in this project or in all.

    \b
    Examples:
      adrl graph search "how do services talk to each other?" --all
      adrl graph search --task TASK-42
    """
    from lifecycle.graph.projection import Projection, run

    if not query and not any(options[name] for name in ("task", "feature", "epic")):
        raise click.UsageError("Give a question, or --task, --feature or --epic.")
    hits = run(Projection(app.catalog.workspace).search(" ".join(query), **options))
    if app.json:
        output.print_json(hits)
    elif hits:
        rows = [(h["project"], h["id"], h["status"], h["date"], h["title"]) for h in hits]
        output.print_table(("Project", "ID", "Status", "Date", "Title"), rows)
    else:
        output.tell("Nothing in the graph matches. `adrl graph status` shows what it lacks.")
