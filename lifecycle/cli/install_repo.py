"""`install github` and `install pre-commit`, which cli/install.py adds to its group."""

import os

import click

from lifecycle.artifacts.install.edits import Plan, apply
from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command

_dry_run = click.option("--dry-run", is_flag=True, help="Name the changes; write nothing.")
_remove = click.option("--remove", is_flag=True, help="Take out what this command put in.")


@command("github")
@click.option(
    "--source",
    default="",
    metavar="URL",
    help="What the workflows install adrl from. Default: the git URL that this copy came from.",
)
@click.option("--force", is_flag=True, help="Replace a workflow even if it was edited.")
@_remove
@_dry_run
def github(app: App, source: str, force: bool, remove: bool) -> None:
    """Write workflows for the changelog and for `adrl check`.

    \b
    Example:
      adrl install github --source git+https://example.com/tools/adr-lifecycle@v1
    """
    from lifecycle.artifacts.install.workflows import plan_workflows

    _carry_out(app, plan_workflows(app.workspace, source=source, force=force, remove=remove))


@command("pre-commit")
@_remove
@_dry_run
def pre_commit(app: App, remove: bool) -> None:
    """Run `adrl stale` before each commit, beside any other hook.

    \b
    Example:
      adrl install pre-commit
    """
    from lifecycle.artifacts.install.commit_hook import plan_commit_hook

    _carry_out(app, plan_commit_hook(app.workspace, remove=remove))


def _carry_out(app: App, plan: Plan) -> None:
    if not app.dry_run:
        apply(plan.edits)
    for note in plan.notes:
        output.warn(note)
    files = [
        {"path": os.path.relpath(edit.path, app.workspace.root), "action": edit.action}
        for edit in plan.edits
    ]
    changed = any(edit.action != "unchanged" for edit in plan.edits)
    lines = [f"{file['path']}: {file['action']}" for file in files] or ["Nothing to do."]
    if app.dry_run:
        lines.append("This was a dry run: nothing was written.")
    app.emit({"changed": changed, "files": files, "notes": plan.notes}, "\n".join(lines))
