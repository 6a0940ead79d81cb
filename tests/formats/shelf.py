"""A folder held in memory, with just enough of a store to drive the formats."""

import datetime as dt
from pathlib import Path

from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.model import ADREntity, Link
from lifecycle.core.adr.vocabulary import ADRStatus, numbered_id
from lifecycle.formats.read.record import read_record
from lifecycle.formats.write.house_style import detect_style
from lifecycle.formats.write.links import Target
from lifecycle.formats.write.update import render_record, update_record
from lifecycle.project.record_names import is_candidate, number_of

STYLES = Path(__file__).parents[2] / "fixtures" / "styles"
STYLE_NAMES = sorted(path.name for path in STYLES.iterdir() if path.is_dir())
NOW = dt.datetime(2031, 3, 4, 10, 30, tzinfo=dt.UTC)


def entry(event, before, after, **details):
    return Call("ada", NOW).entry(event, before, after).model_copy(update=details)


def moved(record, status, event="move", **changes):
    history = [*record.history, entry(event, record.status, status, was=record.stated_status)]
    moment = {"accepted": "decided_at", "rejected": "decided_at", "deprecated": "deprecated_at"}
    changes |= {moment[status]: NOW} if status in moment else {}
    return record.replace(status=status, stated_status="", history=history, **changes)


def read(text, path="0001-example.md"):
    return read_record(text if isinstance(text, bytes) else text.encode(), path)


class Shelf:
    def __init__(self, files=()):
        self.files = {
            path: data.encode() if isinstance(data, str) else data
            for path, data in dict(files).items()
        }

    @classmethod
    def of(cls, folder):
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        return cls({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})

    @classmethod
    def in_style(cls, name):
        return cls.of(STYLES / name)

    def records(self):
        return [path for path in self.files if is_candidate(path) and self.parse(path)]

    def id_of(self, path):
        number = number_of(path)
        shared = sum(number_of(other) == number for other in self.files if is_candidate(other)) > 1
        return path if number is None or shared else numbered_id(number)

    def target(self, record_id):
        for path in self.files:
            is_named = record_id in (path, numbered_id(number_of(path) or 0))
            if is_named and is_candidate(path) and self.id_of(path) == record_id:
                return Target(record_id, number_of(path), "A [title] | with `marks`", path)
        digits = record_id.removeprefix("ADR-")
        return Target(record_id, int(digits) if digits.isdigit() else None, "", None)

    def identify(self, reference):
        if reference.path in self.files:
            return self.id_of(reference.path)
        return reference.path if reference.number is None else numbered_id(reference.number)

    def neighbours(self):
        return detect_style(list(self.files), self.files.__getitem__).samples

    def parse(self, path):
        return read_record(self.files[path], path)

    def read(self, path):
        parsed = self.parse(path)
        links = [Link(kind=each.kind, target=self.identify(each)) for each in parsed.references]
        return parsed.record.replace(links=links).replace(id=self.id_of(path))

    def text(self, path):
        return self.files[path].decode()

    def write(self, record):
        """Store a change, and hold it to the law that it reads back exactly."""
        path = record.path
        self.files[path] = update_record(self.files[path], self.read(path), record, self)
        assert self.read(path).model_dump(mode="json") == record.model_dump(mode="json")
        return record

    def create(self, **fields):
        style = detect_style(list(self.files), self.files.__getitem__)
        numbers = [number_of(path) or 0 for path in self.files]
        number = max(numbers, default=0) + 1 if style.numbered else None
        status = fields.setdefault("status", ADRStatus.PROPOSED)
        fields.setdefault("history", [entry("create", None, status)])
        fields.setdefault("created_at", NOW)
        fields.setdefault("date", NOW.date())
        path = style.naming.path_for(fields["title"], number, NOW.date(), self.files)
        record_id = path if number is None else numbered_id(number)
        record = ADREntity(id=record_id, number=number, path=path, **fields)
        self.files[path] = render_record(record, style, self)
        assert self.read(path).model_dump(mode="json") == record.model_dump(mode="json")
        return record
