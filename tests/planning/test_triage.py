import pytest

from tests.planning.team import OUTLINE


@pytest.fixture
def triage(team):
    team.reach("implemented")
    team.send("bart_ok", feedback=[{"text": "No index"}, {"text": "Bad name"}])

    def send(item, way, **values):
        return team.epics.triage("E1", {"item": item, "as": way, **values})

    return send


def test_nothing_merges_while_feedback_is_untriaged_or_unfixed(team, triage, refused):
    refused("untriaged_feedback", team.send, "lovejoy_merge")
    assert team.epics.next()["role"] == "planner"
    triage("F1", "fix_now")
    triage("f2", "learning")
    refused("unfixed_feedback", team.send, "lovejoy_merge")
    assert "rework" in team.epics.next()["task"]
    team.send("rework")
    assert [item["id"] for item in team.epics.next()["context"]["feedback"]] == ["F1"]
    for signal in ("ralph_done", "bart_ok", "lovejoy_merge"):
        epic = team.send(signal)
    assert epic["state"] == "done"


def test_debt_waits_for_its_epic_and_closes_when_that_merges(team, triage):
    team.reach("planned", "E2")
    triage("F1", "defer", epic="E2")
    assert triage("F1", "defer", epic="E2")["changed"] is False
    assert triage("F2", "defer")["debt"][1]["epic"] == "E1-debt-1"
    stub = team.epics.show("E1-debt-1")
    assert (stub["fidelity"], stub["intent"]) == ("stub", "Bad name")
    team.evaluate(epic="E2")
    for signal in ("lisa_ready", "tick", "ralph_done", "bart_ok", "lovejoy_merge"):
        team.send(signal, "E2")
    handoff = team.handoff("E2").read_text()
    assert "pays off\n\n- D1: No index\n\n### Debt not to worsen\n\n- D2: Bad name" in handoff
    assert [bool(item["closed_at"]) for item in team.epics.show("E1")["debt"]] == [True, False]
    assert "D2" in team.send("cancel", "E1-debt-1")["warnings"][0]


def test_a_named_epic_that_does_not_exist_yet_gets_a_stub(team, triage):
    triage("F1", "defer", epic="indexes")
    assert team.epics.show("indexes")["state"] == "planned"


def test_triage_that_makes_no_sense_is_refused(team, triage, refused):
    team.epics.add("old", OUTLINE)
    team.send("cancel", "old")
    refused("unknown_item", triage, "F9", "learning")
    refused("bad_input", triage, "F1", "ignore")
    refused("bad_input", triage, "F1", "learning", epic="E2")
    refused("bad_epic_id", triage, "F1", "defer", epic="../out")
    refused("not_a_future_epic", triage, "F1", "defer", epic="E1")
    refused("not_a_future_epic", triage, "F1", "defer", epic="old")
    triage("F1", "learning")
    refused("already_triaged", triage, "F1", "fix_now")


def test_a_cancelled_epics_feedback_can_still_be_triaged_to_free_the_lane(team, triage, refused):
    team.send("cancel")
    assert team.adr().status == "accepted"
    team.reach("planned", "E2")
    refused("lane_busy", team.send, "lisa_ready", "E2")
    refused("illegal_input", triage, "F1", "fix_now")
    triage("F1", "learning")
    triage("F2", "learning")
    assert team.send("lisa_ready", "E2")["state"] == "ready"


def test_a_stubs_title_keeps_the_start_of_text_with_no_spaces(team):
    team.reach("implemented")
    team.send("bart_ok", feedback=[{"text": "索引" * 100}])
    team.epics.triage("E1", {"item": "F1", "as": "defer"})
    assert team.epics.show("E1-debt-1")["title"] == f"Debt: {'索引' * 37}..."


@pytest.mark.parametrize("actor", ["ralph", "Bart", "lovejoy"])
def test_only_the_planner_or_a_person_with_no_role_may_triage(team, triage, refused, actor):
    triage("F1", "fix_now")
    given = {"item": "F1", "as": "learning"}
    refused("wrong_role", team.epics.triage, "E1", given, actor=actor)
    assert team.epics.triage("E1", given, actor="ann")["changed"]
