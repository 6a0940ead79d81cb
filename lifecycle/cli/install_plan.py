"""What every `adrl install` command shares: two options, and carrying out and telling its plan."""

import os
from collections.abc import Callable
from difflib import unified_diff

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.integrations.install.edits import Edit, Plan, apply
from lifecycle.text.encoding import decode


def plan_options(function: Callable[..., None]) -> Callable[..., None]:
    dry_run = click.option("--dry-run", is_flag=True, help="Show the changes; write nothing.")
    remove = click.option("--remove", is_flag=True, help="Take out what this command put in.")
    return remove(dry_run(function))


def carry_out(app: App, plan: Plan) -> None:
    named = [
        (os.path.relpath(e.path, app.workspace.root).replace(os.sep, "/"), e) for e in plan.edits
    ]
    made = [(name, edit) for name, edit in named if edit.action != "unchanged"]
    lines = [_told(name, edit) for name, edit in made] or ["Nothing to do."]
    if app.dry_run:
        lines += [_diff(name, edit) for name, edit in made if not edit.source]
        lines.append("This was a dry run: nothing was written.")
    else:
        apply(plan.edits)
    for note in plan.notes:
        output.warn(note)
    files = [{"path": name, "action": edit.action} for name, edit in named]
    app.emit({"changed": bool(made), "files": files, "notes": list(plan.notes)}, "\n".join(lines))


def _told(name: str, edit: Edit) -> str:
    origin = f" {edit.source.name} to" if edit.source else ""
    return f"{edit.action.capitalize()}{origin} {name}."


def _diff(name: str, edit: Edit) -> str:
    old, new = (decode(data or b"", name).text.splitlines() for data in (edit.before, edit.after))
    return "\n".join(unified_diff(old, new, name, name, lineterm=""))
