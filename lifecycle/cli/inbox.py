"""The inbox commands."""

import sys
from collections.abc import Sequence
from typing import Any

import click

from lifecycle.cli import inbox_review, output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command, record_argument
from lifecycle.cli.write import content_options, given
from lifecycle.core.errors import BadInput
from lifecycle.service.inbox import Inbox, review
from lifecycle.text.lines import counted

_DRY_RUN = "This was a dry run: nothing was written."


class _Inbox(click.Group):
    """With no subcommand it runs `list`, so that `adrl inbox --json` works."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        if is_bare and not ctx.resilient_parsing:
            is_for_a_person = sys.stdin.isatty() and sys.stdout.isatty() and "--json" not in args
            args = ["review" if is_for_a_person else "list", *args]
        return super().parse_args(ctx, args)


@click.group("inbox", cls=_Inbox)
def inbox() -> None:
    """Review what may be a decision. Nothing in it binds anyone.

    On a terminal it walks through the items. Otherwise, and with --json, it lists them.

    \b
    Examples:
      adrl inbox
      adrl inbox keep in-3f9a2c1b --accept
    """


@command("list", group=inbox)
def list_items(app: App) -> None:
    """List the waiting items, likeliest first.

    \b
    Example:
      adrl inbox list --json
    """
    items = Inbox(app.workspace).items()
    if app.json:
        output.print_json([item.as_json() for item in items])
    elif items:
        rows = ((i.id, f"{i.confidence:.2f}", i.source, i.date, i.title) for i in items)
        output.print_table(("Id", "Confidence", "Source", "Date", "Title"), rows)
    else:
        output.tell(inbox_review.EMPTY)


@command("review", group=inbox)
def walk(app: App) -> None:
    """Walk through the items, and keep, edit, merge or drop each with one key.

    \b
    Example:
      adrl inbox review
    """
    if app.json or not sys.stdin.isatty():
        raise BadInput("bad_usage", "A review needs a terminal.", "Use `adrl inbox list`.")
    inbox_review.walk(app)


@command("keep", group=inbox, writes=True)
@click.argument("id", nargs=-1, required=True)
@click.option("--title", help="The record's title, if not the item's.")
@content_options
@click.option("--accept", is_flag=True, help="Put it in force at once.")
def keep(app: App, id: tuple[str, ...], accept: bool, **content: Any) -> None:
    """Make a proposed record of each item.

    \b
    Example:
      adrl inbox keep in-3f9a2c1b --title "Keep sessions in Redis" --scope "src/auth/**"
    """
    kept = review.inbox_keep(app.service, id, given(content), accept=accept, **app.options)
    _report(app, kept, len(id))


@command("merge", group=inbox, writes=True)
@click.argument("id")
@record_argument("record")
def merge(app: App, id: str, record: str) -> None:
    """Add an item's reason, alternatives and scope to a record.

    \b
    Example:
      adrl inbox merge in-3f9a2c1b 7
    """
    _report(app, [review.inbox_merge(app.service, id, record, **app.options)], 1)


def _report(app: App, kept: Sequence[review.Kept], named: int) -> None:
    documents = [each.as_json() for each in kept]
    lines = [line for each in kept for line in inbox_review.describe_kept(each)]
    lines += [_DRY_RUN] if app.dry_run else []
    app.emit(documents if named > 1 else documents[0], "\n".join(lines))


@command("drop", group=inbox, writes=True)
@click.argument("id", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Drop every waiting item.")
def drop(app: App, id: tuple[str, ...], everything: bool) -> None:
    """Drop items. They do not return, and they warn nobody.

    \b
    Example:
      adrl inbox drop in-3f9a2c1b
    """
    if bool(id) == everything:
        raise BadInput("bad_usage", "Name some items, or pass --all.", "See `adrl inbox list`.")
    dropped = Inbox(app.workspace).drop(id or None, dry_run=app.dry_run)
    lines = [f"Dropped {counted(len(dropped), 'item')}.", *([_DRY_RUN] if app.dry_run else [])]
    app.emit({"dropped": [item.id for item in dropped]}, "\n".join(lines))


@command("edit", group=inbox, writes=True)
@click.argument("id")
@click.option("--title", help="A line that names the choice and stands alone.")
@click.option("--context", help="The problem that called for it.")
@click.option("--decision", help="What was decided.")
@click.option("--rationale", help="Why.")
@click.option(
    "--alternative", "alternatives", multiple=True, metavar="TEXT...", help="What was turned down."
)
@click.option(
    "--consequence", "consequences", multiple=True, metavar="TEXT...", help="What follows."
)
@click.option("--scope", multiple=True, metavar="GLOB...", help="The paths that it would bind.")
@click.option("--tag", "tags", multiple=True, metavar="TAG...", help="Labels to filter by.")
def edit(app: App, id: str, **content: Any) -> None:
    """Write an item up. It stays in the inbox. With no flags, open it in $EDITOR.

    \b
    Example:
      adrl inbox edit in-3f9a2c1b --title "Keep sessions in Redis" --rationale "They must expire"
    """
    store = Inbox(app.workspace)
    changes: Any = given(content)
    if not changes and app.payload is None:
        changes = inbox_review.edit_in_editor(store.get(id))
    item = store.update(id, dry_run=app.dry_run, **changes)
    app.emit(item.as_json(), _DRY_RUN if app.dry_run else f"{item.id} was edited: {item.title}")
