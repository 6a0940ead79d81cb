"""Adding, listing, changing and settling inbox items."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final, Literal, NamedTuple, Unpack

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.workspace import Workspace
from lifecycle.service.inbox import storage
from lifecycle.service.inbox.items import (
    ID_PREFIX,
    Item,
    ItemChanges,
    cleaned,
    item_id,
    joined,
    wording,
)
from lifecycle.service.inbox.storage import Entries, Entry
from lifecycle.text.lines import shorten

MAX_WAITING: Final = 1000

#: Whether a new item, given second, restates one that the inbox knows.
Same = Callable[[Item, Item], bool]


class Added(NamedTuple):
    item: Item
    #: `joined` is a restatement of a waiting item, and `repeated` the very same event again.
    #: `kept` and `dropped` were settled earlier, and do not come back.
    outcome: Literal["queued", "joined", "repeated", "kept", "dropped"]


class Inbox:
    """One project's inbox. It holds nothing open, and reading it writes nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def count(self) -> int:
        """How many items wait. It never fails, so that a briefing can always ask."""
        try:
            return len(self.items())
        except AdrlError:
            return 0

    def items(self, session: str | None = None) -> list[Item]:
        """The waiting items, likeliest first. With `session`, those of one conversation."""
        waiting = _waiting(storage.read(self.workspace))
        chosen = (item for item in waiting if session in (None, item.session))
        return sorted(chosen, key=lambda item: -item.confidence)

    def entries(self) -> Entries:
        """Every item by id, the kept and dropped ones too."""
        return storage.read(self.workspace)

    def get(self, name: str) -> Item:
        return waiting_entry(self.entries(), name).item

    def add(self, item: Item, same: Same | None = None) -> Added:
        """Queue an item, redacted. `same` adds a caller's own test for a restatement."""
        return self.add_all([item], same)[0]

    def add_all(self, items: Iterable[Item], same: Same | None = None) -> list[Added]:
        ready = [cleaned(item) for item in items]
        if not ready:
            return []
        with storage.changing(self.workspace) as entries:
            return [_add(entries, item, same) for item in ready]

    def update(self, name: str, *, dry_run: bool = False, **changes: Unpack[ItemChanges]) -> Item:
        """Replace fields of a waiting item."""
        if dry_run:
            return changed(self.get(name), changes)
        with storage.changing(self.workspace) as entries:
            entry = waiting_entry(entries, name)
            item = changed(entry.item, changes)
            aliases = tuple(dict.fromkeys([*entry.aliases, wording(item.title)]))
            entries[item.id] = entry._replace(item=item, aliases=aliases)
            return item

    def guess_scope(self, name: str, scope: Sequence[str]) -> None:
        """Replace a waiting item's scope, unless it has one and someone has edited the item."""
        with storage.changing(self.workspace) as entries:
            entry = find_entry(entries, name)
            item = entry.item
            if entry.state == "waiting" and not (item.edited and item.scope):
                entries[item.id] = entry._replace(item=cleaned(item._replace(scope=scope)))

    def drop(self, names: Sequence[str] | None, *, dry_run: bool = False) -> list[Item]:
        """Drop the named items, or with None all that wait. Dropping twice does no harm."""
        if dry_run:
            return _drop(self.entries(), names)
        with storage.changing(self.workspace) as entries:
            return _drop(entries, names)

    def mark_kept(self, records: dict[str, str]) -> None:
        """Note the record that each item, by id, became."""
        with storage.changing(self.workspace) as entries:
            for name, record in records.items():
                entries[name] = _settled(entries[name], "kept", record)

    def was_dropped(self, title: str) -> bool:
        """Whether someone dropped or discarded a decision with this title, or a restatement."""
        words = wording(title)
        return any(e.state == "dropped" and words in e.aliases for e in self.entries().values())

    def remember_dropped(self, item: Item) -> None:
        """Never queue this or a restatement of it, whether or not it was ever in the inbox."""
        with storage.changing(self.workspace) as entries:
            name = _add(entries, cleaned(item), None).item.id
            entries[name] = _settled(entries[name], "dropped")


def changed(item: Item, changes: ItemChanges) -> Item:
    if unknown := changes.keys() - ItemChanges.__annotations__.keys():
        fields = ", ".join(ItemChanges.__annotations__)
        raise BadInput("bad_input", f"An item has no field `{min(unknown)}`.", f"Use: {fields}.")
    given: dict[str, Any] = {name: value for name, value in changes.items() if value is not None}
    return cleaned(item._replace(**given, edited=item.edited or bool(given)))


def find_entry(entries: Entries, name: str) -> Entry:
    """The entry with this id. Its prefix may be left out, and its end where that is unambiguous."""
    start = ID_PREFIX + str(name).strip().lower().removeprefix(ID_PREFIX)
    found = [entry for key, entry in entries.items() if key.startswith(start)]
    found = found or [entry for entry in entries.values() if start in entry.aliases]
    if len(found) == 1 and len(start) >= len(ID_PREFIX) + 3:
        return found[0]
    raise BadInput(
        "not_found",
        f"{shorten(str(name), 60)!r} does not name one inbox item.",
        "`adrl inbox` lists them, and `adrl discover --save` adds what it finds.",
    )


def waiting_entry(entries: Entries, name: str) -> Entry:
    entry = find_entry(entries, name)
    if entry.state == "waiting":
        return entry
    fate = f"kept as {entry.record}" if entry.state == "kept" else "dropped"
    hint = f"See `adrl show {entry.record}`." if entry.record else "Record it with `adrl new`."
    raise BadInput("already_settled", f"{entry.item.id} was already {fate}.", hint)


def _waiting(entries: Entries) -> list[Item]:
    return [entry.item for entry in entries.values() if entry.state == "waiting"]


def _add(entries: Entries, item: Item, same: Same | None) -> Added:
    words = wording(item.title)
    name = item_id(item.key or f"{words}\n{item.exchange}")
    known = next((entry for entry in entries.values() if name in entry.aliases), None)
    is_repeat = known is not None
    known = known or next(
        (e for e in entries.values() if words in e.aliases or (same and same(e.item, item))), None
    )
    if known is None:
        if len(_waiting(entries)) >= MAX_WAITING:
            message = f"The inbox already holds {MAX_WAITING:,} items."
            raise BadInput("too_large", message, "Review it, or run `adrl inbox drop --all`.")
        item = item._replace(id=name, key="", date=item.date or time.strftime("%Y-%m-%d"))
        entries[name] = Entry(item, aliases=(name, words))
        return Added(item, "queued")
    if known.state != "waiting":
        return Added(known.item, known.state)
    if is_repeat:
        return Added(known.item, "repeated")
    aliases = tuple(dict.fromkeys([*known.aliases, name, words]))
    item = cleaned(joined(known.item, item))
    entries[item.id] = known._replace(item=item, aliases=aliases)
    return Added(item, "joined")


def _drop(entries: Entries, names: Sequence[str] | None) -> list[Item]:
    wanted = [item.id for item in _waiting(entries)] if names is None else names
    dropped: dict[str, Item] = {}
    for name in [wanted] if isinstance(wanted, str) else wanted:
        entry = find_entry(entries, name)
        if entry.state != "dropped":
            entries[entry.item.id] = _settled(waiting_entry(entries, name), "dropped")
        dropped.setdefault(entry.item.id, entry.item)
    return list(dropped.values())


def _settled(entry: Entry, state: storage.State, record: str = "") -> Entry:
    """Only what is needed to know it again is kept. The conversation's words are forgotten."""
    item = Item(entry.item.title, id=entry.item.id, source=entry.item.source)
    return entry._replace(item=item, state=state, record=record)
