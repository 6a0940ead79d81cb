"""The commands that write a record's content."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, Final

import click
from click.core import ParameterSource

from lifecycle.cli.app import App
from lifecycle.cli.commands import command, complete_id, record_argument
from lifecycle.core.adr.checking import checked_record
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import BadInput

_CONTENT: Final = (
    click.option("--context", help="The problem, and what bears on it."),
    click.option("--decision", help="What was decided."),
    click.option("--rationale", help="Why."),
    click.option(
        "--alternative",
        "alternatives_considered",
        multiple=True,
        metavar="TEXT...",
        help="Options that were not chosen.",
    ),
    click.option(
        "--consequence", "consequences", multiple=True, metavar="TEXT...", help="What follows."
    ),
    click.option("--scope", multiple=True, metavar="GLOB...", help="The paths that it binds."),
    click.option("--tag", "tags", multiple=True, metavar="TAG...", help="Labels to filter by."),
    click.option("--decider", "deciders", multiple=True, metavar="NAME...", help="Who decided."),
    click.option("--task", "source_task_id", metavar="ID", help="The task that it came from."),
    click.option(
        "--feature", "source_feature_id", metavar="ID", help="The feature that it came from."
    ),
    click.option(
        "--supersedes",
        multiple=True,
        metavar="ID...",
        shell_complete=complete_id,
        help="The records that it retires once accepted.",
    ),
)


def content_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_CONTENT):
        function = option(function)
    return function


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The values that were passed. `--tag ""` passes an empty list."""
    context = click.get_current_context()
    return {
        name: [item for item in value if item] if isinstance(value, tuple) else value
        for name, value in values.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT and value is not None
    }


@command("new", writes=True)
@click.argument("title")
@content_options
@click.option(
    "--status",
    type=click.Choice(["proposed", "accepted"], case_sensitive=False),
    default="proposed",
    help="Default: proposed.",
)
@click.option(
    "--amends",
    multiple=True,
    metavar="ID...",
    shell_complete=complete_id,
    help="The records that it changes in part. They stay in force.",
)
@click.option("--edit", "opens_editor", is_flag=True, help="Open the new record in $EDITOR.")
def new(app: App, title: str, status: str, opens_editor: bool, **content: Any) -> None:
    """Propose a decision, in the style of the folder.

    \b
    Examples:
      adrl new "Use PostgreSQL" --decision "Orders live in PostgreSQL" --scope "src/orders/**"
      adrl new "Use CockroachDB" --decision "Orders move to CockroachDB" --supersedes 1
      adrl new "Shard orders by region" --amends 2 --edit
    """
    fields = given(content)
    kinds = (LinkKind.SUPERSEDES, LinkKind.AMENDS)
    links = [{"kind": kind, "target": old} for kind in kinds for old in fields.pop(kind.value, [])]
    fields |= {"title": title, "status": status, "links": links}
    draft = checked_record(fields, "The record")
    if opens_editor and not app.dry_run:
        from lifecycle.service.editor import compose

        _require_editor("adrl new")
        outcome = compose(app.service, draft, _open_editor, **app.options)
    else:
        outcome = app.service.new(draft, **app.options)
    record = outcome.stored
    _warn_of_relative_scope(app, fields.get("scope", ()))
    file = app.workspace.file_path(str(record.path))
    shown = os.path.relpath(file) if file.is_relative_to(os.getcwd()) else file
    app.report(outcome, f"{record.id} is {record.status}: {shown}")


@command("edit", writes=True)
@record_argument()
@click.option("--title", help="A new title. The file keeps its name, unless you pass --rename.")
@click.option(
    "--rename", is_flag=True, help="Name the file after the title. It must be uncommitted."
)
@click.option("--add", is_flag=True, help="Add to the lists that are given, and keep their items.")
@content_options
def edit(app: App, id: str, rename: bool, add: bool, **content: Any) -> None:
    """Change a record's content. With no flags, open it in $EDITOR.

    A list flag replaces the whole list and says what went, unless you pass --add. An empty
    value clears it.

    \b
    Examples:
      adrl edit 7 --rationale "We need ACID transactions" --tag storage orders
      adrl edit 7 --add --scope "src/billing/**"
      adrl edit 7
    """
    if rename:
        from lifecycle.service.renaming import rename_adr

        if add:
            raise BadInput("bad_usage", "--add does not go with --rename.", "Make two edits.")
        outcome = rename_adr(app.service, id, given(content), **app.options)
    elif (changes := given(content)) or app.payload is not None:
        outcome = app.service.edit_adr(id, changes, add=add, **app.options)
    else:
        from lifecycle.service.editor import rewrite

        _require_editor("adrl edit")
        outcome = rewrite(app.service, id, _open_editor, **app.options)
    _warn_of_relative_scope(app, given(content).get("scope", ()))
    app.report(outcome, f"{outcome.stored.id} was edited.")


def _warn_of_relative_scope(app: App, scope: Iterable[str]) -> None:
    """Inside a package, `src/**` is easily meant for the package's `src`."""
    here = app.workspace.relative(os.getcwd())
    for glob in scope if here not in (None, ".") else ():
        top, slash, _ = glob.removeprefix("./").partition("/")
        if top and slash and os.path.isdir(top) and not (app.workspace.root / top).exists():
            meant = f"{here}/{glob.removeprefix('./')}"
            app.workspace.warn(f"A scope starts at the project's root. For {glob}, write {meant}.")


def _require_editor(command_name: str) -> None:
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise BadInput(
            "bad_usage",
            "There is no terminal to open an editor in, and $EDITOR is not set.",
            f"Pass the values as flags: see `{command_name} --help`.",
        )


def _open_editor(file: str) -> None:
    click.edit(filename=file)


@command("link", writes=True)
@record_argument()
@record_argument("other")
@click.option(
    "--kind",
    type=click.Choice([kind.value for kind in LinkKind], case_sensitive=False),
    default=LinkKind.RELATES.value,
    help="What ID is to OTHER. Default: relates.",
)
@click.option("--remove", is_flag=True, help="Remove the link.")
def link(app: App, id: str, other: str, kind: str, remove: bool) -> None:
    """Link two records, on both sides.

    \b
    Example:
      adrl link 7 3 --kind amends
    """
    outcome = app.service.link_adrs(id, other, kind, remove=remove, **app.options)
    app.report(
        outcome, f"The link was {'removed from' if remove else 'added to'} {outcome.stored.id}."
    )
