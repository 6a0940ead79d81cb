import pytest

from lifecycle import ADREntity, ADRStatus, Refusal
from lifecycle.core.machine import Move, Table

# Written out from the manual, not derived from the table under test.
EXPECTED = {
    "proposed": {
        "accept": "accepted",
        "reject": "rejected",
        "supersede": "superseded",
        "confirmed": "accepted",
        "partially_confirmed": "accepted",
        "invalidated": "rejected",
    },
    "accepted": {"deprecate": "deprecated", "supersede": "superseded", "undo": "proposed"},
    "rejected": {"undo": "proposed"},
    "deprecated": {"supersede": "superseded", "undo": "accepted"},
    "superseded": {"undo": "accepted"},
    "unknown": {
        "accept": "accepted",
        "reject": "rejected",
        "deprecate": "deprecated",
        "supersede": "superseded",
        "confirmed": "accepted",
        "partially_confirmed": "accepted",
        "invalidated": "rejected",
    },
}
EVENTS = [*EXPECTED["unknown"], "undo"]


def send(project, record, event):
    service = project.service
    if event == "supersede":
        return service.supersede_by(record, "2")
    if event in ("confirmed", "partially_confirmed", "invalidated"):
        return service.verdict(record, event, "measured", ["slow"], "needs ACID")
    if event == "accept":
        return service.accept_adr(record)
    call = {"reject": service.reject_adr, "deprecate": service.deprecate_adr, "undo": service.undo}
    return call[event](record, "because")


def record_in(project, status):
    """ADR-0001, brought there by other payloads than `send` uses, and an accepted ADR-0002."""
    service = project.service
    if status == "unknown":
        project.write("docs/decisions/0001-old.md", "# Old\n\n## Decision\n\nUse it.\n")
    else:
        project.add()
    project.add("Successor", "accepted")
    if status == "rejected":
        service.reject_adr(1, "earlier")
    elif status in ("accepted", "deprecated", "superseded"):
        service.verdict(1, "confirmed", "earlier")
    if status == "deprecated":
        service.deprecate_adr(1, "earlier")
    if status == "superseded":
        service.supersede_by(1, project.add("Third", "accepted"))
    return "ADR-0001"


def refused(project, call):
    before = project.snapshot()
    with pytest.raises(Refusal) as refusal:
        call()
    assert project.snapshot() == before
    assert refusal.value.hint
    return refusal.value


@pytest.mark.parametrize("event", EVENTS)
@pytest.mark.parametrize("status", EXPECTED)
def test_every_state_and_event(project, status, event):
    record = record_in(project, status)
    if target := EXPECTED[status].get(event):
        assert send(project, record, event).changed
        stored = project.service.get_adr(record)
        last = stored.history[-1]
        assert (stored.status, last.event, last.from_, last.to) == (target, event, status, target)
    else:
        refusal = refused(project, lambda: send(project, record, event))
        assert refusal.code == ("nothing_to_undo" if event == "undo" else "illegal_transition")
        assert set(refusal.allowed) == set(EXPECTED[status])


@pytest.mark.parametrize("event", EVENTS[:-1])
def test_repeating_an_event_writes_nothing_and_undo_takes_it_back(project, event):
    record = record_in(project, "unknown")
    send(project, record, event)
    before = project.snapshot()
    assert not send(project, record, event).changed
    assert project.snapshot() == before
    undone = project.service.undo(record, "mistake").record
    assert (undone.status, undone.links, undone.caveats) == ("unknown", [], [])
    assert undone.consequences == []
    assert [entry.event for entry in undone.history] == [event, "undo"]
    assert project.service.get_adr(2).links == []


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("no_reason", lambda s: s.reject_adr(1, " \n")),
        ("no_reason", lambda s: s.deprecate_adr(2, "")),
        ("no_decision", lambda s: s.accept_adr(3)),
        ("no_decision", lambda s: s.verdict(3, "confirmed", "measured")),
        ("no_decision", lambda s: s.edit_adr(2, {"decision": ""})),
        ("no_evidence", lambda s: s.verdict(1, "confirmed", "")),
        ("no_evidence", lambda s: s.verdict(1, "invalidated", "", constraint="c")),
        ("no_caveat", lambda s: s.verdict(1, "partially_confirmed", "measured", [" "])),
        ("no_constraint", lambda s: s.verdict(1, "invalidated", "measured")),
        ("self_review", lambda s: s.verdict(1, "confirmed", "measured", actor="Author ")),
        ("self_review", lambda s: s.verdict(1, "invalidated", "m", constraint="c", actor="author")),
        ("self_supersession", lambda s: s.supersede_by(2, 2)),
        ("no_successor", lambda s: s.supersede_by(2, [])),
        ("successor_not_accepted", lambda s: s.supersede_by(3, [2, 1])),
        ("supersession_cycle", lambda s: s.supersede_by(3, 2)),
        ("link_changes_status", lambda s: s.link_adrs(2, 1, "supersedes")),
        ("link_changes_status", lambda s: s.link_adrs(1, 2, "superseded_by")),
    ],
)
def test_guard_refuses_and_changes_nothing(project, code, call):
    project.add()
    project.add("Accepted", "accepted")
    project.add("Empty", decision="", supersedes="2" if code == "supersession_cycle" else None)
    assert refused(project, lambda: call(project.service)).code == code


def test_proposed_successor_retires_its_predecessors_only_when_accepted(project):
    old = [project.add(title, "accepted") for title in ("First", "Second")]
    before = project.snapshot()
    new = project.add("Both", links=[{"kind": "supersedes", "target": id} for id in old])
    assert before.items() <= project.snapshot().items()
    outcome = project.service.accept_adr(new)
    assert [(r.id, r.status, r.superseded_by) for r in outcome.others] == [
        (id, "superseded", new) for id in old
    ]


def test_second_successor_is_refused(project):
    old = project.add(status="accepted")
    first, second = (project.add(title, supersedes=old) for title in "AB")
    project.service.accept_adr(first)
    refusal = refused(project, lambda: project.service.accept_adr(second))
    assert (refusal.code, first in refusal.message) == ("already_superseded", True)
    project.service.link_adrs(second, old, "supersedes", remove=True)
    assert project.service.accept_adr(second).record.status is ADRStatus.ACCEPTED


def test_rejected_record_cannot_be_superseded_through_a_successor(project):
    old = project.add(status="rejected")
    new = project.add("New", supersedes=old)
    assert refused(project, lambda: project.service.accept_adr(new)).code == "predecessor_rejected"


def test_undoing_an_acceptance_restores_the_predecessor_and_keeps_the_intent(project):
    old = project.add(status="accepted")
    new = project.add("New", supersedes=old)
    service = project.service
    service.accept_adr(new)
    service.undo(new, "too early")
    assert (service.get_adr(old).status, service.get_adr(old).links) == ("accepted", [])
    assert (service.get_adr(new).status, service.get_adr(new).supersedes) == ("proposed", old)


def test_undoing_one_of_two_successors_leaves_the_other(project):
    old, first, second = (project.add(title) for title in "ABC")
    service = project.service
    service.accept_adr(first)
    service.accept_adr(second)
    service.supersede_by(old, [first, second])
    service.undo(first, "mistake")
    assert (service.get_adr(old).status, service.get_adr(old).superseded_by) == (
        "superseded",
        second,
    )


def test_undo_walks_back_and_never_redoes(project):
    record, service = project.add(), project.service
    service.accept_adr(record)
    service.deprecate_adr(record, "unused")
    assert service.undo(record, "one").record.status == "accepted"
    assert service.undo(record, "two").record.status == "proposed"
    assert refused(project, lambda: service.undo(record, "three")).code == "nothing_to_undo"


def test_verdicts_and_deprecation_leave_their_words_in_the_record(project):
    partial, invalid, service = project.add("A"), project.add("B"), project.service
    service.verdict(partial, "partially_confirmed", "measured", "slow writes")
    service.verdict(invalid, "invalidated", "lost data", constraint="needs ACID")
    service.deprecate_adr(partial, "unused")
    assert service.get_adr(partial).caveats == ["slow writes"]
    assert service.get_adr(partial).consequences == ["Deprecated: unused"]
    assert service.get_adr(partial).deprecated_at.tzinfo
    assert service.get_adr(invalid).learnings == ["needs ACID"]


@pytest.mark.parametrize("event", EVENTS)
def test_open_hypothesis_names_the_epic_signal(project, event):
    record = project.add(source_epic_id="E1")
    project.add("Successor", "accepted")
    refusal = refused(project, lambda: send(project, record, event))
    assert (refusal.code, refusal.allowed) == ("open_hypothesis", [])
    assert "adrl epic signal E1" in refusal.hint


def test_open_hypothesis_keeps_its_decision_but_takes_other_edits(project):
    record, edit = project.add(source_epic_id="E1"), project.service.edit_adr
    assert refused(project, lambda: edit(record, {"decision": "Other"})).code == "open_hypothesis"
    assert edit(record, {"tags": ["storage"]}).changed


def test_reserved_event_has_no_way_round(project):
    record = project.add()
    project.write(".adrl.toml", '[permissions]\naccept = "architect"\n')
    service = project.service
    for call in (
        lambda: service.accept_adr(record),
        lambda: service.verdict(record, "confirmed", "measured"),
        lambda: service.create_adr(ADREntity(title="Straight in")),
    ):
        assert refused(project, call).code == "actor_not_allowed"
    assert service.get_adr(service.record_decision("T", "D", "R")).status == "proposed"
    assert service.accept_adr(record, actor="architect").changed


def test_table_refuses_a_row_that_cannot_be_reached():
    row = Move("accept", (ADRStatus.PROPOSED,), ADRStatus.ACCEPTED)
    with pytest.raises(ValueError, match="never be reached"):
        Table(ADRStatus, [row, row])
