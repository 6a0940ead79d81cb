"""The commands that publish: the site, diagrams, the changelog and the current state."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Final

import click

from detectors.text import counted
from lifecycle.artifacts.state.location import SUFFIXES, freshness, state_file
from lifecycle.cli import output
from lifecycle.cli.commands import App, command, complete_id, trust_option
from lifecycle.core.errors import missing_extra

if TYPE_CHECKING:
    from lifecycle.artifacts.state.formats import State
    from lifecycle.project.processes import Approve
    from lifecycle.site.diagrams import Language


_EXTRA: Final = ("docutils", "jinja2", "mdit_py_plugins", "nh3", "pygments")
_MOST_WARNINGS: Final = 10

_MOST_NAMED: Final = 10


@command("site")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--title", help="The project's name. Default: `site.title`, or the root folder's.")
def site(app: App, out: Path, title: str | None) -> None:
    """Build a static site of the decisions and epics in the folder OUT.

    It works from a file or any web server, with no network. Files in OUT that adrl did not write
    are left alone.

    \b
    Examples:
      adrl site public
      adrl site public --dir ../billing/doc/adr --title Billing
    """
    if not all(map(find_spec, _EXTRA)):
        raise missing_extra("site", "`adrl site`")
    from lifecycle.site.build import build_site

    app.own_catalog.warn_of_problems()
    built = build_site(app.own_catalog, out, title=title)
    if not app.json:
        for warning in built.warnings[:_MOST_WARNINGS]:
            output.warn(warning)
        if (more := len(built.warnings) - _MOST_WARNINGS) > 0:
            output.warn(f"And {more:,} more; --json lists them all.")
    counts = counted(built.records, "record")
    counts += f" and {counted(built.epics, 'epic')}" if built.epics else ""
    app.emit(built._asdict(), f"Built a site of {counts}. Open {built.home}")


@command("diagram")
@click.argument("subject", type=click.Choice(["decisions", "adr", "epic"]), default="decisions")
@click.option(
    "--format",
    "language",
    type=click.Choice(["mermaid", "dot"], case_sensitive=False),
    default="mermaid",
    show_default=True,
    help="DOT is for Graphviz.",
)
@click.option("--linked", is_flag=True, help="Leave out records that have no links.")
@click.option("--around", metavar="ID", shell_complete=complete_id, help="Start from this record.")
@click.option(
    "--depth",
    type=click.IntRange(min=0),
    default=2,
    show_default=True,
    help="How many links to follow with --around.",
)
@click.option("--hide", multiple=True, metavar="NAME", help="Leave out a machine's event or state.")
def diagram(
    app: App,
    subject: str,
    language: Language,
    linked: bool,
    around: str | None,
    depth: int,
    hide: tuple[str, ...],
) -> None:
    """Print the decision graph or a state machine, as Mermaid or DOT.

    `decisions`, the default, is the records and their links; `adr` and `epic` are the machines.

    \b
    Examples:
      adrl diagram --linked
      adrl diagram --around 7 --format dot
      adrl diagram adr --hide undo --hide unknown
    """
    from lifecycle.site.decisions import Decisions
    from lifecycle.site.diagrams import connected_to, decision_diagram, machine_diagram

    if subject != "decisions":
        if linked or around:
            raise click.UsageError("--linked and --around are for the decision graph.")
        text = machine_diagram(subject, language, hide=hide)
    else:
        if hide:
            raise click.UsageError("--hide is for the `adr` and `epic` machines.")
        decisions = Decisions(dict(record) for record in app.own_catalog.records())
        app.own_catalog.warn_of_problems()
        ids = {each for each in decisions.by_id if not linked or decisions.edges_of(each)}
        if around:
            centre = app.own_catalog.lookup(around)["id"]
            ids = connected_to(decisions, centre, depth)
        text = decision_diagram(decisions, language, only=ids)
    app.emit({"subject": subject, "format": language, "text": text}, text.rstrip("\n"))


@click.group("changelog")
def changelog() -> None:
    """Keep a changelog of merges, derived from git."""


@command("update", group=changelog, writes=True)
@click.option("--since", default="", metavar="DATE|REF", help="Start on a day, or after a commit.")
@click.option("--branch", default="", metavar="NAME", help="Default: main or master.")
@click.option("--offline", is_flag=True, help="Do not ask GitHub, even if GITHUB_API_URL is set.")
@click.option("--references", is_flag=True, help="Print only what was added, for a commit message.")
def update(app: App, since: str, branch: str, offline: bool, references: bool) -> None:
    """Add an entry for every merge to the main branch that lacks one.

    \b
    Examples:
      adrl changelog update
      adrl changelog update --since 2026-01-01
    """
    from lifecycle.artifacts.changelog.update import update_changelog

    result = update_changelog(
        app.workspace, branch=branch, since=since, offline=offline, dry_run=app.dry_run
    )
    added = result.added
    named = ", ".join(entry.reference for entry in added[:_MOST_NAMED])
    named += f" and {len(added) - _MOST_NAMED:,} more" if len(added) > _MOST_NAMED else ""
    lines = [f"Added {counted(len(added), 'entry', 'entries')} to {result.path}: {named}."]
    lines = lines if added else [f"There is nothing to add to {result.path}."]
    document = {"path": result.path, "changed": result.changed}
    if references and not app.json:
        app.emit(None, named)
    else:
        app.emit_change(document | {"added": [entry.as_json() for entry in added]}, lines)


@command("archive", group=changelog, writes=True)
def archive(app: App) -> None:
    """Move the entries of past quarters to files of their own.

    \b
    Example:
      adrl changelog archive
    """
    from lifecycle.artifacts.changelog.update import archive_changelog

    archives = archive_changelog(app.workspace, dry_run=app.dry_run)
    lines = [f"Moved {counted(a.entries, 'entry', 'entries')} to {a.path}." for a in archives]
    document = {"changed": bool(archives), "archives": [each._asdict() for each in archives]}
    app.emit_change(document, lines or ["No entry is from a past quarter."])


@command("clock-in", writes=True)
@click.option("--format", type=click.Choice(list(SUFFIXES)), help="Default: by the file's suffix.")
@click.option("--output", "path", default="", metavar="FILE", help="From the project's root.")
@click.option("--no-tests", is_flag=True, help="Do not run the project's code to count its tests.")
@trust_option
def write_state(app: App, format: str | None, path: str, no_tests: bool, approve: Approve) -> None:
    """Write the project's current state, from queries made now.

    \b
    Examples:
      adrl clock-in
      adrl clock-in --format markdown --no-tests
    """
    from lifecycle.artifacts.state.clock_in import clock_in, count_tests

    file = state_file(app.workspace, path, format or "")
    skip = "Counting tests is turned off." if no_tests else ""
    skip = skip or ("A dry run does not run the project's code." if app.dry_run else "")
    count = partial(count_tests, app.workspace, approve, skip)
    state = clock_in(app.workspace, [file], count, dry_run=app.dry_run)
    for drift in state["drift"] if isinstance(state["drift"], list) else ():
        output.warn(f"{drift['file']}:{drift['line'] or 1}: {drift['message']}")
    lines = [f"{'Would write' if app.dry_run else 'Wrote'} {file.name}.", *_overview(state)]
    app.emit({"path": file.name, **state}, "\n".join(lines))


def _overview(state: State) -> Iterator[str]:
    for name, part in state.items():
        match part:
            case {"unavailable": reason}:
                summary = f"unavailable: {reason}"
            case {"branch": branch, "commit": commit}:
                summary = f"{branch or 'detached'} at {commit[:7] if commit else 'no commit yet'}"
            case {"recent_entries": entries}:
                summary = f"last entry on {entries[0]['date']}" if entries else "no entries"
            case {"count": count}:
                summary = f"{count:,}"
            case {"in_force": in_force, "open_hypotheses": hypotheses}:
                unsettled = counted(len(hypotheses), "open hypothesis", "open hypotheses")
                summary = f"{len(in_force):,} in force, {unsettled}"
            case [{"blockers": _}, *_]:
                summary = f"{len(part):,}, {sum(bool(e['blockers']) for e in part):,} with blockers"
            case _:
                continue
        yield f"  {name:10} {summary}"


@command("stale")
@click.option("--max-age", type=click.FloatRange(min=0), metavar="HOURS", help="Default: 24.")
@click.option("--quiet", is_flag=True, help="Say nothing when the state is fresh.")
def stale(app: App, max_age: float | None, quiet: bool) -> None:
    """Warn when the current state is missing or old. Always exits 0.

    \b
    Examples:
      adrl stale
      adrl stale --max-age 8
    """
    found = freshness(app.workspace, max_age_hours=max_age)
    if found.is_stale and not app.json:
        output.warn(found.message)
    else:
        app.emit(found.as_json(), "" if quiet else found.message)
