"""Between a record as its own folder sees it, and as the whole project does.

A file never depends on which folder is home: within it, paths are relative to its own folder, and
ids of that folder are bare. The readers and writers work in those terms.
"""

import re
from collections.abc import Callable

from lifecycle.core.adr.model import ADREntity, Link
from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.links import Reference
from lifecycle.formats.read.record import ParsedRecord, read_page
from lifecycle.project.home_folder import Folder, relative_path
from lifecycle.project.record_names import number_of, own_id
from lifecycle.project.workspace import Workspace
from lifecycle.records.listing import is_listed


def read_placed(workspace: Workspace, data: bytes, file: str) -> ParsedRecord | str:
    """The record in `data` with its paths and ids as the project has them, or why it is none."""
    folder = workspace.folder_of(file)
    inner = folder.inner(file)
    try:
        parsed = read_page(data, inner, is_record=is_listed(workspace, "include", file))
    except AdrlError as error:
        if folder.prefix and error.message.startswith(inner):
            raise type(error)(error.code, folder.prefix + error.message, error.hint) from None
        raise
    if isinstance(parsed, str):
        return parsed
    record = parsed.record
    if folder.prefix:
        record = _with_ids(record, lambda each: project_id(workspace, folder, each), file)
    references = [placed(workspace, folder, each) for each in parsed.references]
    return parsed._replace(record=record, references=references)


def read_entry(workspace: Workspace, text: str, log: str, file: str) -> ParsedRecord | str:
    """An entry of a one-file log. Its links start from the log, and its number is its heading's."""
    parsed = read_page(text.encode(), log, is_record=True)
    assert not isinstance(parsed, str)
    references = [placed(workspace, workspace.folders[0], each) for each in parsed.references]
    record = parsed.record.replace(path=file)
    return parsed._replace(record=record, references=references)


def as_in_its_folder(workspace: Workspace, record: ADREntity) -> ADREntity:
    """The record as the writers need it."""
    folder = workspace.folder_of(str(record.path))
    if not folder.prefix:
        return record
    inner = folder.inner(str(record.path))
    return _with_ids(record, lambda each: local_id(workspace, folder, each), inner)


def placed(workspace: Workspace, folder: Folder, reference: Reference) -> Reference:
    """A link that was read in `folder`, with its path relative to the home folder."""
    path = reference.path
    if path is None:
        qualified = re.match(r"[a-z][\w./-]*:[A-Z]\D{0,30}\d+", reference.text)
        if not qualified:
            return reference._replace(folder=folder.qualifier)
        if named := workspace.folder_named(qualified[0]):
            return reference._replace(folder=named[0].qualifier)
        return reference._replace(path=qualified[0], number=None, folder=None)
    if path.startswith("/"):
        file = workspace.file_of(workspace.root / path.lstrip("/"))
        holder = workspace.folder_of(file) if file else folder
        return reference._replace(path=file or path, folder=holder.qualifier)
    if "://" in path:
        return reference._replace(folder=None)
    if named := workspace.folder_named(path):
        other, rest = named
        if re.fullmatch(r"ADR-\d{1,9}", rest) or own_id(rest) == rest:
            number = number_of(rest)
            return reference._replace(path=None, number=number, folder=other.qualifier, text=rest)
        return reference._replace(path=other.prefix + rest, folder=other.qualifier)
    if not path.startswith("../"):
        return reference._replace(path=folder.prefix + path, folder=folder.qualifier)
    file = relative_path(folder.path / path, workspace.folder)
    holder = workspace.folder_of(file)
    if holder.prefix or not file.startswith("../"):
        return reference._replace(path=file, folder=holder.qualifier)
    # One level up is a link that its author got wrong. Further away is another project's folder.
    return reference._replace(path=file, folder=None if "/" in path[3:] else folder.qualifier)


def local_id(workspace: Workspace, folder: Folder, record_id: str) -> str:
    """How a file in `folder` names the record."""
    if not folder.prefix or _is_outside(record_id):
        return record_id
    if workspace.folder_named(record_id):
        return record_id.removeprefix(folder.qualifier)
    return f"{workspace.folders[0].name}:{record_id}"


def project_id(workspace: Workspace, folder: Folder, record_id: str) -> str:
    """The reverse of `local_id`."""
    if named := workspace.folder_named(record_id):
        return named[0].qualifier + named[1]
    return record_id if _is_outside(record_id) else folder.qualifier + record_id


def _is_outside(record_id: str) -> bool:
    return "://" in record_id or record_id.startswith("../")


def _with_ids(record: ADREntity, convert: Callable[[str], str], path: str) -> ADREntity:
    history = [
        entry.model_copy(update={"targets": tuple(map(convert, entry.targets))})
        for entry in record.history
    ]
    links = [Link(kind=link.kind, target=convert(link.target)) for link in record.links]
    record_id = record.id and convert(record.id)
    return record.replace(id=record_id, path=path, history=history, links=links)
