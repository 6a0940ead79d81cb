import pytest

from tests.planning.team import DEAD_END, OPTIONS


@pytest.fixture
def escalated(team):
    team.reach("planned")
    team.evaluate("b")
    team.send("lisa_ready", scope=["src/**", "!src/legacy"])
    team.send("tick")
    return team.send("ralph_blocked")


def test_the_planner_is_next_and_the_implementer_may_go_on(team, escalated):
    brief = team.epics.next()
    assert (escalated["state"], brief["role"], brief["due"]) == ("blocked", "planner", True)
    assert "does not depend on the approach" in brief["meanwhile"]["implementer"]
    assert brief["context"]["escalations"][0]["constraint"] == DEAD_END["constraint"]
    assert team.epics.note("E1", {"text": "Wrote the tests"}, actor="ralph")["changed"]
    team.send("block")
    assert team.epics.next()["due"] is False


def test_an_answer_reaches_the_implementer_and_leaves_the_decision(team, project, escalated):
    project.json("epic", "signal", "E1", "resume", "--actor", "lisa", "--answer", "Take a lock")
    brief = team.epics.next()
    assert (brief["state"], team.adr().status) == ("in_progress", "proposed")
    assert brief["context"]["escalations"][0]["answer"] == "Take a lock"
    assert brief["context"]["handoff"]["working"].endswith("Answer to ralph: Take a lock")
    assert "Answer: Take a lock" in project.run("epic", "show", "E1").out
    assert brief["context"]["options"][1]["standing"] == "stable"
    team.send("ralph_blocked")
    assert "no `answer`" in team.send("resume")["warnings"][0]
    assert team.send("ralph_done")["state"] == "implemented"


def test_choosing_another_option_fails_the_old_one_and_keeps_its_scope(team, escalated, refused):
    refused("too_few_passes", team.send, "lisa_redecide")
    team.evaluate("b")
    epic = team.send("lisa_redecide")
    assert [option["standing"] for option in epic["options"]] == ["failed", "chosen"]
    assert (team.adr(1).status, team.adr(1).learnings) == ("rejected", [DEAD_END["constraint"]])
    assert team.adr(2).scope == ["src/**", "!src/legacy"]
    assert len(epic["learnings"]) == 1


def test_a_revision_of_the_same_option_can_meet_the_constraint(team, escalated):
    team.epics.options("E1", {"options": [OPTIONS[0] | {"approach": "Append under a lock."}]})
    team.evaluate("a")
    epic = team.send("lisa_redecide", option="a", scope=["lib/**"])
    assert (epic["options"][0]["failure"], team.adr(2).scope) == (None, ["lib/**"])
    assert epic["learnings"] == [DEAD_END["constraint"]]


def test_a_summary_and_feedback_on_a_failure_are_kept(team):
    team.reach("in_progress")
    assert team.send("ralph_done", summary="All green")["notes"][0]["text"] == "All green"
    assert team.handoff().read_text().endswith("- ralph: All green\n")
    epic = team.send("bart_fail_adr", feedback=[{"text": "Also slow"}])
    assert [(item["text"], item["status"]) for item in epic["feedback"]] == [
        ("Also slow", "untriaged")
    ]


def test_dropping_what_was_to_be_superseded_is_warned_of(team, project):
    project.add("Old way", "accepted")
    team.reach("planned")
    team.send("lisa_ready", supersedes=[1])
    team.send("block")
    warnings = team.send("lisa_redecide", option="a")["warnings"]
    assert any("was to supersede ADR-0001" in warning for warning in warnings)
