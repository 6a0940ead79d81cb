"""`clock-in` and `stale`: the current state, and the warning when it is old."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from lifecycle.artifacts.snapshot.location import SUFFIXES, state_file
from lifecycle.artifacts.staleness import freshness
from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.text.lines import counted

if TYPE_CHECKING:
    from lifecycle.artifacts.snapshot.schema import State


@command("clock-in", writes=True)
@click.option("--format", type=click.Choice(list(SUFFIXES)), help="Default: by the file's suffix.")
@click.option("--output", "path", default="", metavar="FILE", help="From the project's root.")
@click.option("--no-tests", is_flag=True, help="Do not run the project's code to count its tests.")
def write_state(app: App, format: str | None, path: str, no_tests: bool) -> None:
    """Write the project's current state, from queries made now.

    \b
    Examples:
      adrl clock-in
      adrl clock-in --format markdown --no-tests
    """
    from lifecycle.artifacts.state import clock_in

    file = state_file(app.workspace, path, format or "")
    state = clock_in(app.workspace, file, count_tests=not no_tests, dry_run=app.dry_run)
    for drift in state.drift if isinstance(state.drift, list) else ():
        output.warn(f"{drift.file}:{drift.line or 1}: {drift.message}")
    lines = [f"{'Would write' if app.dry_run else 'Wrote'} {file.name}.", *_overview(state)]
    app.emit({"path": file.name, **state.model_dump(mode="json")}, "\n".join(lines))


def _overview(state: State) -> Iterator[str]:
    from lifecycle.artifacts.snapshot import schema

    for name, part in state:
        match part:
            case schema.Unavailable(unavailable=reason):
                summary = f"unavailable: {reason}"
            case schema.Git(branch=branch, commit=commit):
                summary = f"{branch or 'detached'} at {commit[:7] if commit else 'no commit yet'}"
            case schema.Changelog(recent_entries=entries):
                summary = f"last entry on {entries[0].date}" if entries else "no entries"
            case schema.Suite(count=count):
                summary = f"{count:,}"
            case schema.Decisions(in_force=in_force, open_hypotheses=hypotheses):
                unsettled = counted(len(hypotheses), "open hypothesis", "open hypotheses")
                summary = f"{len(in_force):,} in force, {unsettled}"
            case [schema.Epic(), *_]:
                summary = f"{len(part):,}, {sum(bool(e.blockers) for e in part):,} with blockers"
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
