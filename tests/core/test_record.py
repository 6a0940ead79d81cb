"""`Record` and its parts stay the twins of the library's pydantic models."""

import datetime as dt
import json
from dataclasses import MISSING, fields

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from lifecycle import ADREntity, ADRStatus, BadInput, HistoryEntry, Link, LinkKind, Outcome
from lifecycle.core.adr.checking import checked_record, entry_from
from lifecycle.core.adr.model import as_entity, as_record
from lifecycle.core.adr.record import FIELDS, Record, RecordEntry, RecordLink
from lifecycle.core.validation import validated
from lifecycle.testing.strategies import records

NOW = dt.datetime(2031, 3, 4, 10, 30, tzinfo=dt.UTC)
ENTRY = {"at": NOW, "actor": "ada", "event": "create", "from": None, "to": "proposed"}
OFFSETS = [dt.timedelta(hours=-3, minutes=-30), dt.timedelta(hours=14)]
VALUES = [
    *(None, True, 0, 1, 2, -1, 0.5, 1.5, float("nan"), b"bytes", {}, {"a"}, [], (), [1], [None]),
    *("", "text", "\udcff", "0.85", "1.0", "1.01", "1e-05", " 1", "1_0", "٠", ["a", "a"], ("a",)),
    *("accepted", "Accepted", "manual", ADRStatus.REJECTED, LinkKind.AMENDS, [LinkKind.AMENDS]),
    *("2024-02-29", "2023-02-29", "20240229", "2024-W09-4", "0000-01-01", NOW.date()),
    *(f"2024-02-29{time}" for time in ("T12:00:00", " 12:00:00Z", " 12:00", "T24:00:00", "x12")),
    *(f"2024-02-29 12:00:00{end}" for end in (".120000+05:30", "-00:00", "+24:00", "+01:99")),
    *("2024-02-29 12:00:00+00:19:32", NOW, NOW.replace(tzinfo=None, microsecond=1000)),
    *(NOW.astimezone(dt.timezone(offset)) for offset in OFFSETS),
    [{"kind": "amends", "target": "b"}, {"kind": LinkKind.SUPERSEDES, "target": "a"}] * 2,
    *([{"kind": "amends", "target": 1}], [{"kind": "likes", "target": "a"}], [{"kind": "amends"}]),
    *([{"kind": "amends", "target": "a", "more": 1}], [("amends", "a")]),
    [Link(kind="relates", target="a")],
    *([ENTRY], [HistoryEntry(**ENTRY)], [ENTRY | {"from_": "accepted"}], [ENTRY | {"more": 1}]),
    *([ENTRY | {"caveats": ["a"]}], [ENTRY | {"reason": 5}], [{"at": NOW}]),
]


def test_the_twins_have_the_same_fields_in_the_same_order():
    assert tuple(ADREntity.model_fields) == FIELDS == tuple(each.name for each in fields(Record))
    assert tuple(HistoryEntry.model_fields) == RecordEntry._fields
    assert tuple(Link.model_fields) == RecordLink._fields


def test_the_twins_have_the_same_defaults():
    assert as_record(ADREntity(title="T", created_at=None)) == Record(title="T")
    required = [
        f.name for f in fields(Record) if f.init and f.default is f.default_factory is MISSING
    ]
    assert required == [name for name, f in ADREntity.model_fields.items() if f.is_required()]
    assert entry_from(ENTRY)._asdict() == vars(HistoryEntry(**ENTRY))


def answer(check):
    try:
        return json.dumps(check())
    except BadInput as error:
        return error.as_json()


@pytest.mark.parametrize("name", [*FIELDS, "no_such_field"])
def test_any_value_gives_what_the_model_gives_or_the_same_error(name):
    def differs(value):
        values = {"title": "T", "created_at": None, name: value}
        ours = answer(lambda: checked_record(values, "It").as_json())
        return ours != answer(lambda: validated(ADREntity, values, "It").model_dump(mode="json"))

    assert list(filter(differs, VALUES)) == []


def test_an_entry_with_a_bad_value_is_refused():
    with pytest.raises(ValidationError, match="reason"):
        entry_from(ENTRY | {"reason": 5})
    assert entry_from(ENTRY | {"reason": b"why"}).reason == "why"


@settings(max_examples=25, derandomize=True, deadline=None)
@given(records(history=st.just([ENTRY]), related_adrs=st.just(["b", "a"])))
def test_a_record_crosses_the_edge_unchanged(entity):
    record = as_record(entity)
    assert as_entity(record) == entity
    assert record.as_json() == entity.model_dump(mode="json")
    assert checked_record(record.as_json(), "It") == record
    assert (entity.author, entity.is_open_hypothesis, entity.awaits_sign_off) == (
        "ada",
        False,
        False,
    )


def test_the_library_hands_out_models(project):
    old, heard, service = project.add(status="accepted"), [], project.service
    service.observers.append(heard.extend)
    outcome = service.new(ADREntity(title="New", decision="Newer", supersedes=old))
    record, changed, (retired,), warnings = outcome
    assert {type(each) for each in (record, retired, *heard)} == {ADREntity}
    assert (type(record.links[0]), type(record.history[0])) == (Link, HistoryEntry)
    assert record == outcome[0] == service.get_adr(record.id)
    assert outcome == Outcome(record, changed, (retired,), warnings) != outcome._replace(changed=0)
    assert repr(outcome).startswith("Outcome(record=")
