"""`changelog update` and `changelog archive`: the audit trail."""

from typing import Final

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.text.lines import counted

_MOST_NAMED: Final = 10
_DRY_RUN: Final = "This was a dry run: nothing was written."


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
    app.emit(
        {"path": result.path, "changed": result.changed, "added": [e.as_json() for e in added]},
        named if references else "\n".join(lines + [_DRY_RUN] * app.dry_run),
    )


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
    app.emit(
        {"changed": bool(archives), "archives": [each._asdict() for each in archives]},
        "\n".join((lines or ["No entry is from a past quarter."]) + [_DRY_RUN] * app.dry_run),
    )
