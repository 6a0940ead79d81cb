"""The walk through the inbox on a terminal, and editing an item in an editor."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import Any, Final

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.service.inbox import Inbox, Item, review
from lifecycle.text.lines import counted, shorten

EMPTY: Final = "The inbox is empty. `adrl discover --save` fills it from the history."

_KEYS: Final = "[k]eep  [a]ccept  [t]itle  [e]dit  [m]erge  [d]rop  [s]kip  [q]uit"
_TEXTS: Final = ("title", "context", "decision", "rationale")
_LISTS: Final = ("alternatives", "consequences", "scope", "tags")
_HEADING: Final = re.compile(rf"^=== ({'|'.join(_TEXTS + _LISTS)}) ===[ \t]*$", re.MULTILINE)
_EDITOR_HELP: Final = "Edit the text under each heading. In a list, each line is one entry.\n"


def walk(app: App) -> None:
    inbox = Inbox(app.workspace)
    items = inbox.items()
    for position, item in enumerate(items, 1):
        if not _review(app, inbox, item, f"{position}/{len(items)}"):
            break
    left = inbox.count()
    output.say(f"\n{counted(left, 'item')} left in the inbox." if items else EMPTY)


def _review(app: App, inbox: Inbox, item: Item, position: str) -> bool:
    """Ask until the item is settled or skipped. False if the person quits."""
    _show(item, position)
    while True:
        print(output.styled(_KEYS, dim=True), flush=True)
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


def _changes(item: Item, key: str) -> dict[str, Any]:
    if key == "e":
        return edit_in_editor(item)
    return {"title": click.prompt("Title", default=item.title, show_default=False)}


def _settle(app: App, inbox: Inbox, item: Item, key: str) -> list[str]:
    if key == "d":
        inbox.drop([item.id])
        return ["Dropped."]
    if key in ("k", "a"):
        return list(describe_kept(review.inbox_keep(app.service, [item.id], accept=key == "a")[0]))
    if key == "m":
        with app.service.queries() as queries:
            hits = queries.search(item.title, limit=3, lexical=True)
        for hit in hits:
            output.say(f"  {hit['id']}  {hit['status']}  {shorten(hit['title'], 70)}")
        if record := click.prompt("Into record (empty to go back)", "", show_default=False):
            return list(describe_kept(review.inbox_merge(app.service, item.id, record)))
    return []


def describe_kept(kept: review.Kept) -> Iterator[str]:
    outcome, record = kept.outcome, kept.outcome.record
    for warning in outcome.warnings:
        output.warn(warning)
    yield f"{record.id} is {record.status}: {record.location}"
    yield from (f"{other.id} is now {other.status}." for other in outcome.others)
    yield from (f"To keep what it replaced out: {rule}" for rule in kept.suggested_rules)


def _show(item: Item, position: str) -> None:
    heard = f", heard {item.times_heard} times" if item.times_heard > 1 else ""
    print(f"\n{output.styled(position, dim=True)}  {output.styled(item.title, bold=True)}")
    fields = {
        "From": f"{item.source or 'unknown'}, {item.date}, confidence {item.confidence:.2f}{heard}",
        "Context": item.context,
        "Decision": "" if item.decision.rstrip(".") == item.title else item.decision,
        "Why": item.rationale,
        "Not chosen": "; ".join(item.alternatives),
        "Scope": " ".join(item.scope),
        "Evidence": ", ".join(item.evidence),
        "Said": item.exchange,
    }
    width = min(shutil.get_terminal_size().columns, 100)
    for label, text in fields.items():
        if text:
            lead = f"  {label:<11}"
            lines = textwrap.wrap(shorten(text, 600), max(width - len(lead), 20))
            print(output.styled(lead, fg="cyan") + f"\n{' ' * len(lead)}".join(lines))


def edit_in_editor(item: Item) -> dict[str, Any]:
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
