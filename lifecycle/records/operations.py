"""The use cases that write records: creating, moving, editing, linking and importing them."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack
from urllib.parse import quote

from detectors.redaction import redacted
from detectors.text import shorten
from lifecycle.core.adr import editing, machine
from lifecycle.core.adr.guards import Call, Event, may_send
from lifecycle.core.adr.model import ADREntity, Link, checked_draft, checked_record
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind, Verdict, member
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.formats.read.record import read_page
from lifecycle.formats.write.house_style import usual_naming
from lifecycle.formats.write.update import update_record
from lifecycle.project.files import read_bytes
from lifecycle.project.history import History
from lifecycle.project.home_folder import relative_path
from lifecycle.project.record_names import record_name
from lifecycle.project.repository import files_naming
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, RecordId
from lifecycle.records.folder_writer import number_in, refuse_if_shared
from lifecycle.records.listing import import_key, read_only
from lifecycle.records.placement import read_placed
from lifecycle.records.session import (
    Outcome,
    Session,
    WriteOptions,
    derived_key,
    write_each,
    write_one,
    writing,
)
from lifecycle.records.transaction import edited_meanwhile


def create(session: Session, draft: ADREntity, call: Call) -> ADREntity:
    """Stage the draft under the next id. An id, path or history that it carries is replaced."""
    editing.check_title(draft.title)
    links = [Link(kind=link.kind, target=_link_target(session, link)) for link in draft.links]
    created_at = draft.created_at or call.now
    draft = draft.replace(links=links, created_at=created_at)
    record = session.place(draft, (draft.decided_at or created_at).date())
    editing.begin(session, record, call)
    return session.get(record.id)


def _link_target(session: Session, link: Link) -> str:
    try:
        return session.get(link.target).id
    except BadInput as error:
        # A related record may be on a branch that is not merged yet.
        is_ahead = error.code == "not_found" and number_in(link.target) is not None
        if link.kind is LinkKind.RELATES and is_ahead:
            return link.target
        raise


def first_status(session: Session, call: Call) -> ADRStatus:
    """What a decision that a person made starts as, when it is recorded for them."""
    settings = session.workspace.config.section("capture", strict=True)
    status = settings.text("status", ADRStatus.ACCEPTED.value)
    if status not in (ADRStatus.ACCEPTED, ADRStatus.PROPOSED):
        raise settings.invalid("status", '"accepted" or "proposed"')
    return ADRStatus(status) if may_send(call, "accept") else ADRStatus.PROPOSED


def create_adr(workspace: Workspace, adr: ADREntity, **options: Unpack[WriteOptions]) -> str:
    """Store the record with the status it has, and give its id."""
    return write_one(
        workspace, lambda session, call: create(session, checked_draft(adr), call).id, options
    ).record.id


def supersede_adr(
    workspace: Workspace, old_adr_id: RecordId, new_adr: ADREntity, **options: Unpack[WriteOptions]
) -> str:
    """Store a successor and give its id. A proposed one retires nothing until accepted."""

    def add(session: Session, call: Call) -> str:
        old, draft = session.get(old_adr_id), checked_draft(new_adr)
        earlier = session.find(old.superseded_by) if old.superseded_by else None
        if earlier and _says_the_same(earlier, draft):
            return earlier.id
        return create(session, draft.linked(LinkKind.SUPERSEDES, old.id), call).id

    return write_one(workspace, add, options).record.id


def record_decision(
    workspace: Workspace,
    title: str,
    decision: str,
    rationale: str,
    task_id: str | None = None,
    alternatives: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    **options: Unpack[WriteOptions],
) -> str:
    """Record a choice made while implementing a task. The same call gives the same id."""
    fields = {
        "title": title,
        "decision": decision,
        "rationale": rationale,
        "source_task_id": task_id,
        "alternatives_considered": _texts(alternatives),
        "tags": _texts(tags),
    }
    source = {"trigger": ADRTrigger.IMPLEMENTATION_CHOICE, "source_command": "task-work"}
    draft = checked_record(fields | source, "The decision")
    draft = draft.replace(**{name: redacted(getattr(draft, name)) for name in fields})

    def add(session: Session, call: Call) -> str:
        status = first_status(session, call)
        return create(session, draft.replace(status=status), call).id

    options["key"] = options.get("key") or derived_key("decision", fields)
    return write_one(workspace, add, options).record.id


def accept_adr(
    workspace: Workspace, adr_id: RecordId, reason: str = "", **options: Unpack[WriteOptions]
) -> Outcome:
    return send(workspace, [adr_id], Event("accept", reason or ""), options)[0]


def reject_adr(
    workspace: Workspace, adr_id: RecordId, reason: str, **options: Unpack[WriteOptions]
) -> Outcome:
    return send(workspace, [adr_id], Event("reject", reason or ""), options)[0]


def deprecate_adr(
    workspace: Workspace, adr_id: RecordId, reason: str, **options: Unpack[WriteOptions]
) -> Outcome:
    return send(workspace, [adr_id], Event("deprecate", reason or ""), options)[0]


def verdict(
    workspace: Workspace,
    adr_id: RecordId,
    verdict: Verdict | str,
    evidence: str,
    caveats: Sequence[str] = (),
    constraint: str = "",
    **options: Unpack[WriteOptions],
) -> Outcome:
    event = Event(
        member(Verdict, verdict, "verdict").value,
        evidence=evidence or "",
        constraint=constraint or "",
        caveats=tuple(caveat for caveat in _texts(caveats) if caveat.strip()),
    )
    return send(workspace, [adr_id], event, options)[0]


def undo(
    workspace: Workspace, adr_id: RecordId, reason: str, **options: Unpack[WriteOptions]
) -> Outcome:
    return send(workspace, [adr_id], Event("undo", reason or ""), options)[0]


def accept_adrs(
    workspace: Workspace,
    adr_ids: Sequence[RecordId],
    reason: str = "",
    **options: Unpack[WriteOptions],
) -> list[Outcome]:
    """Accept several proposals. If one is refused, none is accepted."""
    return send(workspace, _texts(adr_ids), Event("accept", reason or ""), options)


def reject_adrs(
    workspace: Workspace, adr_ids: Sequence[RecordId], reason: str, **options: Unpack[WriteOptions]
) -> list[Outcome]:
    """Reject several proposals. If one is refused, none is rejected."""
    return send(workspace, _texts(adr_ids), Event("reject", reason or ""), options)


def supersede_by(
    workspace: Workspace,
    adr_id: RecordId,
    by: RecordId | Sequence[RecordId],
    reason: str = "",
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Retire a record in favour of accepted ones that already exist."""

    def supersede(session: Session, call: Call) -> str:
        targets = tuple(dict.fromkeys(session.get(each).id for each in _texts(by)))
        return fire(session, Event("supersede", reason or "", targets=targets), adr_id, call)

    return write_one(workspace, supersede, options)


def send(
    workspace: Workspace, adr_ids: Sequence[RecordId], event: Event, options: WriteOptions
) -> list[Outcome]:
    """Send one event to several records, all or none."""
    with writing(workspace, **options) as (session, call):
        return list(write_each(session, call, adr_ids, partial(fire, session, event)))


def fire(session: Session, event: Event, adr_id: RecordId, call: Call) -> str:
    record = session.get(adr_id)
    machine.fire(session, record, event, call)
    return record.id


def edit_adr(
    workspace: Workspace,
    adr_id: RecordId,
    changes: Mapping[str, Any],
    *,
    add: bool = False,
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Replace the named fields, or `add` to lists. Only a proposal takes `supersedes`."""
    warnings: list[str] = []

    def edit(session: Session, call: Call) -> str:
        record = session.get(adr_id)
        given = _with_old_items(record, changes) if add else changes
        fields = {name: value for name, value in given.items() if name != "supersedes"}
        editing.edit(session, record, fields, call)
        if "supersedes" in changes:
            wanted = [session.get(name).id for name in _texts(given["supersedes"])]
            for target in dict.fromkeys([*record.targets(LinkKind.SUPERSEDES), *wanted]):
                link = Link(kind=LinkKind.SUPERSEDES, target=target)
                editing.link(session, session.get(record.id), link, call, present=target in wanted)
        warnings.extend(_lost_items(record, session.get(record.id)))
        return record.id

    outcome = write_one(workspace, edit, options)
    return outcome._replace(warnings=(*outcome.warnings, *warnings))


def link_adrs(
    workspace: Workspace,
    adr_id: RecordId,
    other_id: RecordId,
    kind: LinkKind | str = LinkKind.RELATES,
    *,
    remove: bool = False,
    **options: Unpack[WriteOptions],
) -> Outcome:
    link_kind = member(LinkKind, kind, "kind")

    def link(session: Session, call: Call) -> str:
        record = session.get(adr_id)
        # A link whose target is gone can still be removed, by the id that `show` gives.
        is_stated = remove and other_id in record.targets(link_kind)
        target = str(other_id) if is_stated else session.get(other_id).id
        wanted = Link(kind=link_kind, target=target)
        editing.link(session, record, wanted, call, present=not remove)
        return record.id

    return write_one(workspace, link, options)


def _texts(value: Sequence[Any] | RecordId | None) -> list[Any]:
    """One string or id is one item, not a list of letters."""
    return [value] if isinstance(value, str | int) else list(value or ())


def _says_the_same(stored: ADREntity, draft: ADREntity) -> bool:
    fields = ("title", "status", "context", "decision", "rationale")
    return all(getattr(stored, name) == getattr(draft, name) for name in fields)


def _with_old_items(record: ADREntity, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, with each list following what the record already has."""
    added = {
        name: [*old, *(item for item in changes[name] if item not in old)]
        for name, old in _lists(record).items()
        if isinstance(changes.get(name), list | tuple)
    }
    return {**changes, **added}


def _lost_items(before: ADREntity, after: ADREntity) -> list[str]:
    """A warning for each list that lost items."""
    warnings, kept = [], _lists(after)
    for name, old in _lists(before).items():
        if gone := [f'"{shorten(item, 200)}"' for item in old if item not in kept[name]]:
            advice = " To add to a list instead, pass --add." if kept[name] else ""
            warnings.append(f"Removed from `{name}`: {', '.join(gone)}.{advice}")
    return warnings


def _lists(record: ADREntity) -> dict[str, list[str]]:
    names = ("alternatives_considered", "consequences", "scope", "tags", "deciders")
    lists = {name: getattr(record, name) for name in names}
    return lists | {"supersedes": record.targets(LinkKind.SUPERSEDES)}


def rewrite(
    workspace: Workspace,
    adr_id: RecordId,
    editor: Callable[[str], None],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """The editor gets a copy, so that the lock is not held while someone types."""
    with Catalog(workspace) as catalog:
        path = catalog.resolve(adr_id)
        file = catalog.file(path)
        if catalog.is_log_entry(path):
            raise read_only(catalog.summary(path)["location"])
    refuse_if_shared(workspace.folder_of(path))
    original = read_bytes(file)
    copy = Path(tempfile.mkdtemp(prefix="adrl-")) / f"record{file.suffix}"
    copy.write_bytes(original)
    try:
        editor(str(copy))
        edited = read_bytes(copy)
        with writing(workspace, **options) as (session, call):
            before = session.get(path)
            if session.files.read(file) != original:
                raise edited_meanwhile(file)
            parsed = read_placed(workspace, edited, path)
            if isinstance(parsed, str):
                raise BadInput("not_a_record", f"The edited {path} no longer reads as a record.")
            after = session.resolved(parsed, before.id)
            _check_lifecycle_is_untouched(before, after)
            editing.check_decision(before, after)
            if edited != original:
                # Rules and scopes can stand anywhere in the text.
                editing.check_right_to_edit(session, before, call)
            session.files.write(file, edited)
    except AdrlError as error:
        if copy.is_file() and copy.read_bytes() != original:
            error.hint = f"{error.hint} Your text is kept in {copy}.".strip()
        else:
            shutil.rmtree(copy.parent)
        raise
    shutil.rmtree(copy.parent)
    return Outcome(after, edited != original)


def _check_lifecycle_is_untouched(before: ADREntity, after: ADREntity) -> None:
    def lifecycle(record: ADREntity) -> dict[str, object]:
        return {
            "status": record.status,
            "history": record.history,
            "epic": record.source_epic_id,
            "successors": record.targets(LinkKind.SUPERSEDED_BY),
            "predecessors": record.targets(LinkKind.SUPERSEDES),
        }

    for name, value in lifecycle(before).items():
        if lifecycle(after)[name] != value:
            raise Refusal(
                "edit_changes_status",
                f"The edit changes the {name} of {before.id}, which only a command may change.",
                "Use an event such as `adrl accept`, or `adrl link`.",
                machine.allowed_events(before),
            )


def rename_adr(
    workspace: Workspace,
    adr_id: RecordId,
    changes: Mapping[str, Any],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Edit a record, name its uncommitted file after its title, and mend the links to it."""

    def edit(name: RecordId, call: Call) -> str:
        record = session.get(name)
        editing.edit(session, record, changes, call)
        return record.id

    with writing(workspace, **options) as (session, call):
        (outcome,) = write_each(session, call, [adr_id], edit)
        session.flush()
        # A warning here means that the key was seen before.
        record = outcome.record if outcome.warnings else _rename(session, outcome.record, call)
        if record is not outcome.record:
            # It is written already, and must not be written again under its old name.
            session.staged.clear()
        return outcome._replace(record=record, changed=bool(session.files.changes))


def _rename(session: Session, record: ADREntity, call: Call) -> ADREntity:
    old = session.catalog.file(str(record.path))
    if History(session.workspace).knows(old) or record_name(str(record.path)) != old.stem:
        raise BadInput(
            "cannot_rename",
            f"{record.location} is staged, committed or has a folder of its own, "
            "so others may already link to it.",
            "Leave out --rename, or move it with `git mv` and run `adrl check --fix`.",
        )
    day = record.date or call.now.date()
    name = usual_naming([old.name], {}).path_for(record.title, record.number, day)
    if name == old.name:
        return record
    if session.files.read(old.with_name(name)) is not None:
        raise BadInput("cannot_rename", f"{name} is already there.", "Choose another title.")
    for before, after in {old.name: name, quote(old.name): quote(name)}.items():
        for file in files_naming(session.workspace.root, before):
            text = session.files.read(file) or b""
            session.files.write(file, text.replace(before.encode(), after.encode()))
    session.files.write(old.with_name(name), session.files.read(old))
    session.files.write(old, None)
    path = posixpath.join(posixpath.dirname(str(record.path)), name)
    return record.replace(
        id=record.id.replace(old.name, name),
        path=path,
        location=session.workspace.location(path),
    )


class Imported(NamedTuple):
    #: The entry's id until now.
    entry: str
    title: str
    #: The new record's path from the project's root.
    location: str


def import_log(workspace: Workspace, **options: Unpack[WriteOptions]) -> list[Imported]:
    """Entries that were imported before are skipped, so it can be run again as the log grows."""
    with writing(workspace, **options) as (session, call):
        catalog = session.catalog
        if not catalog.query("SELECT 1 FROM files WHERE log NOT NULL"):
            raise BadInput(
                "not_found",
                f"There is no one-file log, such as DECISIONS.md, in {workspace.root}.",
                'If it has another name, set `log = "PATH"` under [records] in .adrl.toml.',
            )
        entries = catalog.query(
            "SELECT path FROM records WHERE log NOT NULL ORDER BY number, date, doc"
        )
        return [_import(session, path, call) for (path,) in entries]


def _import(session: Session, entry: str, call: Call) -> Imported:
    catalog, workspace = session.catalog, session.workspace
    record, writer = session.get(entry), session.writer_of(workspace.folders[0])
    is_free = record.number is not None and catalog.with_number(record.number) == [entry]
    day = record.date or call.now.date()
    _, name = writer.new_name(record.title, day, record.number if is_free else None)
    path = f"{os.path.splitext(name)[0]}.md"
    file = workspace.file_path(path)
    way_back = relative_path(catalog.file(entry).parent, file.parent)
    text = catalog.text(entry)
    data = re.sub(
        r"(?<=\]\()(?![#/<]|[a-zA-Z][\w+.-]*:)[^\s()]+",
        lambda address: os.path.normpath(f"{way_back}/{address[0]}").replace(os.sep, "/"),
        text if is_free else re.sub(r"\A# ADR-\d+: ", "# ", text),
    ).encode()
    parsed = read_page(data, path, is_record=True)
    assert not isinstance(parsed, str)
    source = f"imported from {record.location}"
    made = call.entry("create", None, parsed.record.status, reason=source, key=import_key(entry))
    after = parsed.record.replace(history=[made])
    session.files.write(file, update_record(data, parsed.record, after, writer))
    return Imported(record.id, record.title, workspace.location(path))
