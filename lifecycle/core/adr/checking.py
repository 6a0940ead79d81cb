"""Making a `Record` from values that a user or a file gave.

Values in their usual form are taken as they are. Anything else goes to the pydantic model, which
alone decides what is converted and what is refused, and words the error.
"""

import datetime as dt
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Final

from lifecycle.core.adr.record import (
    LINK_VIEWS,
    Record,
    RecordEntry,
    RecordLink,
    aware,
    links_in_views,
)
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind

if TYPE_CHECKING:
    from lifecycle.core.adr.model import ADREntity

#: Gives a value of a field's type, or raises one of `_UNUSUAL`.
Reader = Callable[[Any], Any]

_UNUSUAL: Final = (ValueError, TypeError, KeyError)
_DECIMAL: Final = re.compile(r"[01](\.[0-9]+)?")
_DATE: Final = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TIME: Final = re.compile(r"[T ]\d\d:\d\d:\d\d(\.\d{6})?(Z|[+-]\d\d:[0-5]\d)?", re.ASCII)


def checked_record(values: Mapping[str, Any], source: str) -> Record:
    """Raises `BadInput`, which starts with `source` and names the field."""
    if record := _usual_record(values):
        return record
    from lifecycle.core.adr.model import ADREntity, as_record, for_pydantic
    from lifecycle.core.validation import validated

    return as_record(validated(ADREntity, for_pydantic(values), source))


def record_from(values: Mapping[str, Any]) -> Record:
    """As `checked_record`, but raises pydantic's own error, which is a `ValueError`."""
    if record := _usual_record(values):
        return record
    from lifecycle.core.adr.model import ADREntity, as_record, for_pydantic

    return as_record(ADREntity.model_validate(for_pydantic(values)))


def refused_field(error: Exception) -> str | None:
    """The field that `record_from` refused, if that is what the error is about."""
    from pydantic import ValidationError

    return str(error.errors()[0]["loc"][0]) if isinstance(error, ValidationError) else None


def entry_from(values: Mapping[str, Any]) -> RecordEntry:
    try:
        return _entry(values)
    except _UNUSUAL:
        from lifecycle.core.adr.model import HistoryEntry

        return RecordEntry(**vars(HistoryEntry.model_validate(values)))


def checked_draft(draft: "ADREntity | Record") -> Record:
    """A caller's draft, whose fields may have been assigned since it was built."""
    return draft if isinstance(draft, Record) else checked_record(vars(draft), "The record")


def _usual_record(values: Mapping[str, Any]) -> Record | None:
    try:
        read = {name: _RECORD[name](value) for name, value in values.items()}
        links = [*read.pop("links", ()), *links_in_views(read)]
        return Record(**{k: v for k, v in read.items() if k not in LINK_VIEWS}, links=links)
    except _UNUSUAL:
        return None


def _exactly(*types: type) -> Reader:
    def read(value: Any) -> Any:
        if type(value) not in types:
            raise TypeError(value)
        return value

    return read


_text: Final = _exactly(str)
_number: Final = _exactly(float, int)
_items: Final = _exactly(list, tuple)
_object: Final = _exactly(dict)


def _optional(read: Reader) -> Reader:
    return lambda value: None if value is None else read(value)


def _each(read: Reader, into: type = list) -> Reader:
    return lambda value: into(map(read, _items(value)))


def _member(choices: type) -> Reader:
    return lambda value: value if type(value) is choices else choices(_text(value))


def _fraction(value: Any) -> float:
    number = float(value) if type(value) is str and _DECIMAL.fullmatch(value) else _number(value)
    if not 0 <= number <= 1:
        raise ValueError(value)
    return float(number)


def _date(value: Any) -> dt.date:
    if type(value) is dt.date:
        return value
    if not _DATE.fullmatch(value):
        raise ValueError(value)
    return dt.date.fromisoformat(value)


def _moment(value: Any) -> dt.datetime:
    if type(value) is dt.datetime:
        return aware(value)
    if not (_DATE.match(value) and _TIME.fullmatch(value, 10)):
        raise ValueError(value)
    return aware(dt.datetime.fromisoformat(value))


def _link(value: Any) -> RecordLink:
    kind, target = value if type(value) is RecordLink else RecordLink(**_object(value))
    return RecordLink(_BY_TYPE[LinkKind](kind), _text(target))


def _entry(value: Any) -> RecordEntry:
    if type(value) is RecordEntry:
        return value
    named = (("from_" if name == "from" else name, part) for name, part in _object(value).items())
    read = {name: _ENTRY[name](part) for name, part in named}
    if len(read) < len(value):
        raise ValueError(value)
    return RecordEntry(**read)


_BY_TYPE: Final[dict[object, Reader]] = {
    str: _text,
    str | None: _optional(_text),
    int | None: _optional(_exactly(int)),
    float: _fraction,
    dt.date | None: _optional(_date),
    dt.datetime: _moment,
    dt.datetime | None: _optional(_moment),
    list[str]: _each(_text),
    tuple[str, ...]: _each(_text, tuple),
    list[RecordLink]: _each(_link),
    list[RecordEntry]: _each(_entry),
    ADRStatus: _member(ADRStatus),
    ADRStatus | None: _optional(_member(ADRStatus)),
    ADRTrigger: _member(ADRTrigger),
    LinkKind: _member(LinkKind),
}
_RECORD: Final = {name: _BY_TYPE[kind] for name, kind in Record.__annotations__.items()}
_ENTRY: Final = {name: _BY_TYPE[kind] for name, kind in RecordEntry.__annotations__.items()}
