"""`adrl import`: each entry of a one-file log becomes a record. The log is left as it is."""

import os
import re
from typing import NamedTuple, Unpack

from lifecycle.core.adr.guards import Call
from lifecycle.core.errors import BadInput
from lifecycle.formats.read.record import read_page
from lifecycle.formats.write.update import update_record
from lifecycle.project.home_folder import relative_path
from lifecycle.project.workspace import Workspace
from lifecycle.records.listing import import_key
from lifecycle.records.session import Session, WriteOptions, writing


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
        if not catalog.has_log():
            raise BadInput(
                "not_found",
                f"There is no one-file log, such as DECISIONS.md, in {workspace.root}.",
                'If it has another name, set `log = "PATH"` under [records] in .adrl.toml.',
            )
        return [_import(session, path, call) for path in catalog.log_entries()]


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
