"""The inbox commands."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, Final

import click

from detectors.results import Draft
from detectors.text import counted, shorten
from lifecycle.capture import review
from lifecycle.capture.inbox import Inbox
from lifecycle.cli import output
from lifecycle.cli.commands import App, ListingGroup, command, record_argument
from lifecycle.cli.write import content_options, given
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.records.catalog import Catalog
from lifecycle.search.query import search

EMPTY: Final = "The inbox is empty. `adrl discover --save` fills it from the history."

_KEYS: Final = "[k]eep  [a]ccept  [t]itle  [e]dit  [m]erge  [d]rop  [s]kip  [q]uit"
_DISTILLED_KEYS: Final = "[k]eep  keep [w]ithout some parts  [d]rop  [s]kip  [q]uit"
_TEXTS: Final = ("title", "context", "decision", "rationale")
_LISTS: Final = ("alternatives", "consequences", "scope", "tags")
_HEADING: Final = re.compile(rf"^=== ({'|'.join(_TEXTS + _LISTS)}) ===[ \t]*$", re.MULTILINE)
_EDITOR_HELP: Final = "Edit the text under each heading. In a list, each line is one entry.\n"

_DRY_RUN = "This was a dry run: nothing was written."


def review_on_terminal(app: App) -> None:
    inbox = Inbox(app.workspace)
    items = inbox.items()
    for position, item in enumerate(items, 1):
        if not _review(app, inbox, item, f"{position}/{len(items)}"):
            break
    left = inbox.count()
    output.say(f"\n{counted(left, 'item')} left in the inbox." if items else EMPTY)


def _review(app: App, inbox: Inbox, item: Draft, position: str) -> bool:
    """Ask until the item is settled or skipped. False if the person quits."""
    _show(item, position)
    while True:
        print(output.styled(_DISTILLED_KEYS if item.proposal else _KEYS, dim=True), flush=True)
        key = click.getchar().lower()
        if key in ("q", "s", "", "\x1b"):
            return key == "s"
        try:
            if key in ("t", "e"):
                item = inbox.update(item.id, **_changes(item, key))
                _show(item, position)
            elif lines := _settle(app, inbox, item, key):
                output.say("\n".join(lines))
                return True
        except AdrlError as error:
            output.warn(f"{error.message} {error.hint}")


def _changes(item: Draft, key: str) -> dict[str, Any]:
    if key == "e":
        return edit_in_editor(item)
    return {"title": click.prompt("Title", default=item.title, show_default=False)}


def _settle(app: App, inbox: Inbox, item: Draft, key: str) -> list[str]:
    if key == "d":
        inbox.drop([item.id])
        return ["Dropped."]
    if key == "w" and item.proposal:
        without = click.prompt("Leave out (such as: scope rule2)").replace(",", " ").split()
        return list(describe_kept(review.inbox_keep(app.workspace, [item.id], without=without)[0]))
    if key in ("k", "a"):
        return list(
            describe_kept(review.inbox_keep(app.workspace, [item.id], accept=key == "a")[0])
        )
    if key == "m":
        with Catalog(app.workspace) as catalog:
            hits = search(catalog, item.title, limit=3, lexical=True)
        for hit in hits:
            output.say(f"  {hit['id']}  {hit['status']}  {shorten(hit['title'], 70)}")
        if record := click.prompt("Into record (empty to go back)", "", show_default=False):
            return list(describe_kept(review.inbox_merge(app.workspace, item.id, record)))
    return []


def describe_kept(kept: review.Kept) -> Iterator[str]:
    outcome, record = kept.outcome, kept.outcome.record
    for warning in outcome.warnings:
        output.warn(warning)
    state = "distilled" if kept.is_distilled else record.status
    yield f"{record.id} is {state}: {record.location}"
    yield from (f"{other.id} is now {other.status}." for other in outcome.others)
    yield from (f"To keep what it replaced out: {rule}" for rule in kept.suggested_rules)


def _show(item: Draft, position: str) -> None:
    heard = f", heard {item.times_heard} times" if item.times_heard > 1 else ""
    print(f"\n{output.styled(position, dim=True)}  {output.styled(item.title, bold=True)}")
    fields = {
        "From": f"{item.source or 'unknown'}, {item.date}, confidence {item.confidence:.2f}{heard}",
        "Context": item.context,
        "Decision": "" if item.decision.rstrip(".") == item.title else item.decision,
        "Why": item.rationale,
        "Not chosen": "; ".join(item.alternatives),
        "Replaces": item.supersedes,
        "Scope": " ".join(item.scope),
        "Evidence": ", ".join(item.evidence),
        "Said": item.exchange,
    }
    fields = _distilled_fields(item) if item.proposal else fields
    width = min(shutil.get_terminal_size().columns, 100)
    for label, text in fields.items():
        if text:
            lead = f"  {label:<11}"
            rows = text.split("\n") if item.proposal else [shorten(text, 600)]
            room = max(width - len(lead), 20)
            lines = [line for row in rows for line in textwrap.wrap(output.inert_line(row), room)]
            print(output.styled(lead, fg="cyan") + f"\n{' ' * len(lead)}".join(lines))


def _distilled_fields(item: Draft) -> dict[str, str]:
    fields = {}
    for name, part in review.parts_of(item).items():
        if name == "scope":
            old = item.proposal["old_scope"]
            part = " ".join(part) + (
                f"\nin place of {' '.join(old)}" if old and old != part else ""
            )
        elif name.startswith("rule"):
            today = f"{counted(part['hit_count'], 'hit')} today"
            part = "\n".join([part["text"], f"> {part['quote']}", today, *part["hits"]])
        fields[name] = part
    more = "" if item.proposal["is_complete"] else "Only a part of the record was read so far."
    if not (fields.keys() - {"scope"} or item.scope):
        more += " Nothing is proposed. Keeping it notes that the record has no rule."
    elif item.decision and not (item.scope or item.proposal["old_scope"]):
        more += " It has no scope, so once kept the record is no longer linked to files by guess."
    return fields | {"note": more}


def edit_in_editor(item: Draft) -> dict[str, Any]:
    """The fields as the person left them. Any text parses, so an edit is never lost to a typo."""
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise BadInput(
            "bad_usage",
            "There is nothing to change, and no terminal to open an editor in.",
            "Pass the new values as flags: see `adrl inbox edit --help`.",
        )
    texts = {name: getattr(item, name) for name in _TEXTS}
    texts |= {name: "\n".join(getattr(item, name)) for name in _LISTS}
    sections = (f"\n=== {name} ===\n{text}\n" for name, text in texts.items())
    edited = click.edit(_EDITOR_HELP + "".join(sections), require_save=False) or ""
    parts = _HEADING.split(edited)[1:]
    fields = {name: text.strip() for name, text in zip(parts[::2], parts[1::2], strict=True)}
    fields["title"] = fields.get("title") or item.title
    return {
        name: text.splitlines() if name in _LISTS else text
        for name, text in fields.items()
        if text != texts[name]
    }


class _Inbox(ListingGroup):
    def default_command(self, args: list[str]) -> str:
        is_for_a_person = sys.stdin.isatty() and sys.stdout.isatty() and "--json" not in args
        return "review" if is_for_a_person else "list"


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
        output.tell(EMPTY)


@command("show", group=inbox)
@click.argument("id", nargs=-1)
def show(app: App, id: tuple[str, ...]) -> None:
    """Show items in full, or all that wait. A proposed rule comes with today's hits.

    \b
    Example:
      adrl inbox show in-3f9a2c1b
    """
    store = Inbox(app.workspace)
    items = [store.get(name) for name in id] or store.items()
    if app.json:
        output.print_json([item.as_json() for item in items])
        return
    for item in items:
        _show(item, item.id)


@command("review", group=inbox)
def walk(app: App) -> None:
    """Walk through the items, and keep, edit, merge or drop each with one key.

    \b
    Example:
      adrl inbox review
    """
    if app.json or not sys.stdin.isatty():
        raise BadInput("bad_usage", "A review needs a terminal.", "Use `adrl inbox list`.")
    review_on_terminal(app)


@command("keep", group=inbox, writes=True)
@click.argument("id", nargs=-1, required=True)
@click.option("--title", help="The record's title, if not the item's.")
@content_options
@click.option("--accept", is_flag=True, help="Put it in force at once.")
@click.option(
    "--without",
    multiple=True,
    metavar="PART",
    help="Leave out a part of a distilled item: summary, scope, checks, rules, or one, as rule2.",
)
def keep(
    app: App, id: tuple[str, ...], accept: bool, without: tuple[str, ...], **content: Any
) -> None:
    """Make a proposed record of each item, or write a distilled one into its record.

    \b
    Example:
      adrl inbox keep in-3f9a2c1b --title "Keep sessions in Redis" --scope "src/auth/**"
    """
    kept = review.inbox_keep(
        app.workspace, id, given(content), accept=accept, without=without, **app.options
    )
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
    _report(app, [review.inbox_merge(app.workspace, id, record, **app.options)], 1)


def _report(app: App, kept: Sequence[review.Kept], named: int) -> None:
    documents = [each.as_json() for each in kept]
    lines = [line for each in kept for line in describe_kept(each)]
    app.emit_change(documents if named > 1 else documents[0], lines)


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
        changes = edit_in_editor(store.get(id))
    item = store.update(id, dry_run=app.dry_run, **changes)
    app.emit(item.as_json(), _DRY_RUN if app.dry_run else f"{item.id} was edited: {item.title}")
