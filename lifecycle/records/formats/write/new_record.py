"""Writing a new record: an empty one in the folder's style, then an edit that fills it in."""

from lifecycle.core.adr.checking import record_from
from lifecycle.core.adr.record import Record
from lifecycle.records.formats.parsed import Directory
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.write.house_style import HouseStyle
from lifecycle.records.formats.write.skeleton import skeleton
from lifecycle.records.formats.write.update import update_record


def render_record(record: Record, style: HouseStyle, directory: Directory) -> bytes:
    """The file for `record`, which has its id, number, path, date and history."""
    lines = skeleton(record, style)
    empty = record_from(Page(lines, record.path or "").values)
    data = style.newline.join(lines).encode()
    return update_record(data, empty, record, directory)
