"""The commands for the Graphiti graph."""

from typing import Any, Final

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.read import status_option

_LAGS: Final = {
    "missing": "Not in the graph",
    "stale": "Changed since the last sync",
    "orphaned": "No longer in the folder (`adrl graph sync --prune` removes them)",
}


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
    from lifecycle.service.graph_link import sync_now

    done = sync_now(app.queries.workspace, prune=prune, rebuild=rebuild)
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
    from lifecycle.graph.background import last_failure
    from lifecycle.graph.projection import Projection, run
    from lifecycle.graph.settings import without_secrets

    projection = Projection(app.queries.workspace)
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
    hits = run(Projection(app.queries.workspace).search(" ".join(query), **options))
    if app.json:
        output.print_json(hits)
    elif hits:
        rows = [(h["project"], h["id"], h["status"], h["date"], h["title"]) for h in hits]
        output.print_table(("Project", "ID", "Status", "Date", "Title"), rows)
    else:
        output.tell("Nothing in the graph matches. `adrl graph status` shows what it lacks.")
