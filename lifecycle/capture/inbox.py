"""What may be a decision, held until a person keeps or drops it. Light enough for hooks."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple, TypedDict, Unpack

from detectors.results import Draft
from detectors.text import shorten
from lifecycle.core.adr.vocabulary import ADRTrigger, member
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.files import digest, writing_files
from lifecycle.project.private_state import (
    bring_home,
    find_state,
    find_states,
    write_state,
    writer_lock,
)
from lifecycle.project.workspace import Workspace

ID_PREFIX: Final = "in-"
MAX_TEXT_CHARS: Final = 20_000
_MAX_TITLE_CHARS: Final = 200
_MAX_ENTRIES: Final = 100

_TEXTS: Final = ("title", "context", "decision", "rationale", "exchange", "source", "session")
_LISTS: Final = ("alternatives", "consequences", "scope", "tags", "evidence", "forbids")

VERSION: Final = 3

State = Literal["waiting", "kept", "dropped"]

MAX_WAITING: Final = 1000


class ItemChanges(TypedDict, total=False):
    """The fields that can be replaced. None leaves one as it is."""

    title: str | None
    context: str | None
    decision: str | None
    rationale: str | None
    alternatives: Sequence[str] | None
    consequences: Sequence[str] | None
    scope: Sequence[str] | None
    tags: Sequence[str] | None


def item_id(key: str) -> str:
    return ID_PREFIX + digest(key.encode(errors="replace"), 4)


def proposal_id(record: str) -> str:
    return item_id(f"distill {record}")


def cleaned(item: Draft) -> Draft:
    """The item with secrets redacted and long text cut. Refuses fields of the wrong type."""
    fields: dict[str, Any] = {name: _text(name, getattr(item, name)) for name in _TEXTS}
    for name in _LISTS:
        given = getattr(item, name)
        entries = given if isinstance(given, list | tuple) else [given]
        texts = dict.fromkeys(_text(name, entry) for entry in entries)
        fields[name] = tuple(filter(None, texts))[:_MAX_ENTRIES]
    fields["title"] = shorten(fields["title"], _MAX_TITLE_CHARS)
    if not fields["title"]:
        raise BadInput("bad_input", "An inbox item needs a title.", "Name the choice in a line.")
    fields["trigger"] = member(ADRTrigger, item.trigger, "trigger").value
    fields["confidence"] = round(min(1.0, max(0.0, item.confidence)), 3)
    return item._replace(**fields)


def _text(name: str, value: object) -> str:
    from detectors.redaction import redact

    if not isinstance(value, str):
        raise BadInput("bad_input", f"`{name}` must be text.", "Pass it as a string.")
    # Redacted before the last cut, which could leave half a secret that no pattern knows.
    text = redact(value[: 2 * MAX_TEXT_CHARS].encode(errors="replace").decode()).strip()
    return text if len(text) <= MAX_TEXT_CHARS else f"{text[: MAX_TEXT_CHARS - 1]}…"


def joined(item: Draft, restatement: Draft) -> Draft:
    """The item, with what a restatement adds. Text that it already has is left alone."""
    exchange = item.exchange
    if restatement.exchange not in exchange:
        exchange = f"{exchange}\n\n{restatement.exchange}"
    return item._replace(
        context=item.context or restatement.context,
        decision=item.decision or restatement.decision,
        rationale=item.rationale or restatement.rationale,
        alternatives=(*item.alternatives, *restatement.alternatives),
        scope=(*item.scope, *restatement.scope),
        evidence=(*item.evidence, *restatement.evidence),
        confidence=max(item.confidence, restatement.confidence),
        exchange=exchange,
        session=restatement.session or item.session,
        times_heard=item.times_heard + 1,
    )


class Entry(NamedTuple):
    item: Draft
    state: State = "waiting"
    #: The ids of every event that gave this item.
    aliases: tuple[str, ...] = ()
    #: The record that a kept item became, or was merged into.
    record: str = ""
    #: Every title that it was heard under or given.
    titles: tuple[str, ...] = ()

    def is_restated_by(self, draft: Draft) -> bool:
        from detectors.comparison import restates

        if self.item.source == "distill":
            return False
        earlier = (Draft(title) for title in self.titles if title != self.item.title)
        return any(restates(Draft(draft.title), old) for old in earlier) or restates(
            draft, self.item
        )


Entries = dict[str, Entry]


def read(workspace: Workspace) -> Entries:
    """Every entry by its item's id, oldest first. A damaged file is named and passed over."""
    bring_home(workspace)
    # Listed first: a writer saves the inbox before it removes these.
    heard = _heard_meanwhile(workspace)
    entries = _load(workspace)[0]
    _take_in(entries, heard)
    return entries


@contextmanager
def changing(workspace: Workspace) -> Iterator[Entries]:
    """The entries, under the writers' lock. They are saved if the block ends without an error."""
    with writer_lock(workspace):
        before, damaged = _load(workspace)
        entries = dict(before)
        taken = _take_in(entries, _heard_meanwhile(workspace))
        yield entries
        if entries == before and not taken:
            return
        name = _file_name(workspace)
        body = {"version": VERSION, "items": [_row(entry) for entry in entries.values()]}
        with writing_files():
            if damaged:
                write_state(workspace, f"{name}.damaged-{os.urandom(3).hex()}", damaged)
            write_state(workspace, name, json.dumps(body).encode())
        for file in taken:
            # One that a sandbox cannot remove is known by its id next time.
            with suppress(OSError):
                file.unlink()


def _leave_for_next_writer(workspace: Workspace, item: Draft) -> None:
    """A file of its own needs no lock. Readers see it, and the next writer takes it in."""
    name = f"{_file_name(workspace)}.heard-{os.urandom(6).hex()}"
    with writing_files():
        write_state(workspace, name, json.dumps({"version": VERSION, **_row(Entry(item))}).encode())


def _heard_meanwhile(workspace: Workspace) -> dict[Path, Draft]:
    heard = {}
    for file in find_states(workspace, f"{_file_name(workspace)}.heard-*"):
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            if (row := json.loads(file.read_bytes()))["version"] <= VERSION:
                heard[file] = _entry(row).item
    return heard


def _take_in(entries: Entries, heard: dict[Path, Draft]) -> list[Path]:
    """Add the items, and give the files of those for which the inbox had room."""
    taken = []
    for file, item in heard.items():
        with suppress(BadInput):
            _add(entries, item)
            taken.append(file)
    return taken


def own_name(workspace: Workspace, name: str) -> str:
    """Scopes are relative to the root, so each project in a repository has state of its own."""
    inside = os.path.relpath(workspace.root, workspace.git.top) if workspace.git else "."
    return name if inside == "." else f"{name}-{digest(os.fsencode(inside), 6)}"


def _file_name(workspace: Workspace) -> str:
    return f"{own_name(workspace, 'inbox')}.json"


def _load(workspace: Workspace) -> tuple[Entries, bytes]:
    """The entries, and the file's content if it is damaged."""
    if (file := find_state(workspace, _file_name(workspace))) is None:
        return {}, b""
    try:
        data = file.read_bytes()
    except OSError as error:
        message = f"Cannot read {file}: {error.strerror}."
        raise BadInput("unreadable_file", message, "Check its permissions.") from None
    try:
        stored = json.loads(data)
        if (version := stored["version"]) <= VERSION:
            return {entry.item.id: entry for entry in map(_entry, stored["items"])}, b""
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        workspace.warn(f"{file} is damaged, so the inbox starts empty. Its text will be kept.")
        return {}, data
    raise BadInput(
        "newer_format",
        f"{file} has version {version}; this adrl reads up to {VERSION}.",
        "Upgrade adr-lifecycle.",
    )


def _row(entry: Entry) -> dict[str, Any]:
    fields = entry.item._asdict().items()
    said = {name: value for name, value in fields if value != Draft._field_defaults.get(name)}
    return entry._asdict() | {"item": said}


def _entry(row: dict[str, Any]) -> Entry:
    stored = row["item"].items()
    fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored}
    for name, value in fields.items():
        default = Draft._field_defaults.get(name, "")
        if not isinstance(value, int | float if isinstance(default, float) else type(default)):
            raise TypeError(name)
    aliases = tuple(each for each in row["aliases"] if each.startswith(ID_PREFIX))
    # Version 1 kept each title's keywords among the aliases, with `|` before what it turned down.
    keywords = (
        each.replace("|", " not ").strip() for each in row["aliases"] if each not in aliases
    )
    titles = tuple(row.get("titles", keywords))
    return Entry(Draft(**fields), row["state"], aliases, row["record"], titles)


class Added(NamedTuple):
    item: Draft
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

    def items(self, session: str | None = None) -> list[Draft]:
        """The waiting items, likeliest first. With `session`, those of one conversation."""
        waiting = _waiting(read(self.workspace))
        chosen = (item for item in waiting if session in (None, item.session))
        return sorted(chosen, key=lambda item: -item.confidence)

    def entries(self) -> Entries:
        """Every item by id, the kept and dropped ones too."""
        return read(self.workspace)

    def get(self, name: str) -> Draft:
        return waiting_entry(self.entries(), name).item

    def add(self, item: Draft) -> Added:
        """Queue an item, redacted."""
        return self.add_all([item])[0]

    def add_all(self, items: Iterable[Draft]) -> list[Added]:
        ready = [cleaned(item) for item in items]
        if not ready:
            return []
        try:
            with changing(self.workspace) as entries:
                return [_add(entries, item) for item in ready]
        except AdrlError as error:
            if not (self.workspace.is_hook and error.code == "lock_timeout"):
                raise
        entries = self.entries()
        for item in ready:
            _leave_for_next_writer(self.workspace, item)
        return [_add(entries, item) for item in ready]

    def propose(self, item: Draft) -> Draft:
        """Queue a distilled record, in place of any earlier proposal for it."""
        name = proposal_id(item.proposal["file"])
        item = cleaned(item)._replace(id=name, date=time.strftime("%Y-%m-%d"))
        with changing(self.workspace) as entries:
            entries[name] = Entry(item, aliases=(name,))
        return item

    def write_up(self, drafts: Sequence[Draft], withdrawn: Sequence[str]) -> list[str]:
        """Queue a model's drafts, take back the `withdrawn` guesses, and give the items' ids.

        A draft with the `id` of a guess takes its place, and joins any other item of that id.
        One that `supersedes` an item takes that item back.
        """
        ready, written = [cleaned(draft) for draft in drafts], []
        with changing(self.workspace) as entries:
            for name in (*withdrawn, *(draft.supersedes for draft in ready)):
                if name in entries and entries[name].state == "waiting":
                    del entries[name]
            for draft in ready:
                if draft.supersedes.startswith(ID_PREFIX):
                    kept = entries.get(draft.supersedes)
                    draft = draft._replace(supersedes=kept.record if kept else "")
                if (entry := entries.get(draft.id)) is None:
                    draft = _add(entries, draft).item
                elif entry.state == "waiting":
                    item = cleaned(joined(entry.item, draft)) if entry.item.edited else draft
                    titles = tuple(dict.fromkeys([*entry.titles, draft.title]))
                    entries[draft.id] = entry._replace(item=item._replace(key=""), titles=titles)
                written += [draft.id] if entries[draft.id].state == "waiting" else []
        return list(dict.fromkeys(written))

    def update(self, name: str, *, dry_run: bool = False, **changes: Unpack[ItemChanges]) -> Draft:
        """Replace fields of a waiting item."""
        if dry_run:
            return changed(self.get(name), changes)
        with changing(self.workspace) as entries:
            entry = waiting_entry(entries, name)
            item = changed(entry.item, changes)
            titles = tuple(dict.fromkeys([*entry.titles, item.title]))
            entries[item.id] = entry._replace(item=item, titles=titles)
            return item

    def guess_scope(self, name: str, scope: Sequence[str]) -> None:
        """Replace a waiting item's scope, unless it has one and someone has edited the item."""
        with changing(self.workspace) as entries:
            entry = find_entry(entries, name)
            item = entry.item
            if entry.state == "waiting" and not (item.edited and item.scope):
                entries[item.id] = entry._replace(item=cleaned(item._replace(scope=scope)))

    def drop(self, names: Sequence[str] | None, *, dry_run: bool = False) -> list[Draft]:
        """Drop the named items, or with None all that wait. Dropping twice does no harm."""
        if dry_run:
            return _drop(self.entries(), names)
        with changing(self.workspace) as entries:
            return _drop(entries, names)

    def mark_kept(self, records: dict[str, str]) -> None:
        """Note the record that each item, by id, became."""
        with changing(self.workspace) as entries:
            for name, record in records.items():
                entries[name] = _settled(entries[name], "kept", record)

    def was_dropped(self, title: str) -> bool:
        """Whether someone dropped or discarded a decision with this title, or a restatement."""
        dropped = (entry for entry in self.entries().values() if entry.state == "dropped")
        return any(entry.is_restated_by(Draft(title)) for entry in dropped)

    def remember_dropped(self, item: Draft) -> None:
        """Never queue this or a restatement of it, whether or not it was ever in the inbox."""
        with changing(self.workspace) as entries:
            name = _add(entries, cleaned(item)).item.id
            entries[name] = _settled(entries[name], "dropped")


def changed(item: Draft, changes: ItemChanges) -> Draft:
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
    # Only waiting items are listed, so a start is unique if it is so among them.
    found = [entry for entry in found if entry.state == "waiting"] or found
    if len(found) == 1 and start != ID_PREFIX:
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


def _waiting(entries: Entries) -> list[Draft]:
    return [entry.item for entry in entries.values() if entry.state == "waiting"]


def _add(entries: Entries, item: Draft) -> Added:
    name = item_id(item.key or f"{item.title}\n{item.exchange}")
    known = next((entry for entry in entries.values() if name in entry.aliases), None)
    is_repeat = known is not None
    known = known or next((e for e in entries.values() if e.is_restated_by(item)), None)
    if known is None:
        if sum(not each.proposal for each in _waiting(entries)) >= MAX_WAITING:
            message = f"The inbox already holds {MAX_WAITING:,} items."
            raise BadInput("too_large", message, "Review it, or run `adrl inbox drop --all`.")
        item = item._replace(id=name, key="", date=item.date or time.strftime("%Y-%m-%d"))
        entries[name] = Entry(item, aliases=(name,), titles=(item.title,))
        return Added(item, "queued")
    if known.state != "waiting":
        return Added(known.item, known.state)
    if is_repeat:
        return Added(known.item, "repeated")
    titles = tuple(dict.fromkeys([*known.titles, item.title]))
    item = cleaned(joined(known.item, item))
    entries[item.id] = known._replace(item=item, aliases=(*known.aliases, name), titles=titles)
    return Added(item, "joined")


def _drop(entries: Entries, names: Sequence[str] | None) -> list[Draft]:
    wanted = [item.id for item in _waiting(entries)] if names is None else names
    dropped: dict[str, Draft] = {}
    for name in [wanted] if isinstance(wanted, str) else wanted:
        entry = find_entry(entries, name)
        if entry.state != "dropped":
            entries[entry.item.id] = _settled(waiting_entry(entries, name), "dropped")
        dropped.setdefault(entry.item.id, entry.item)
    return list(dropped.values())


def _settled(entry: Entry, state: State, record: str = "") -> Entry:
    """Only what is needed to know it again is kept. The conversation's words are forgotten."""
    item = Draft(entry.item.title, id=entry.item.id, source=entry.item.source)
    return entry._replace(item=item, state=state, record=record)
