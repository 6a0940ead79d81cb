import pytest


@pytest.fixture
def verified(team, project):
    project.add("Old way", "accepted")
    project.write(".adrl.toml", '[permissions]\naccept = ["architect"]\n')
    team.reach("planned")
    team.send("lisa_ready", supersedes=[1])
    team.send("tick")
    team.send("ralph_done")
    assert project.run("accept", 2, "--actor", "architect").status == 3
    return team.send("bart_ok", verdict="partially_confirmed", caveats=["One host"])


def test_the_architect_signs_off_after_the_verdict(team, project, verified, refused):
    assert (verified["state"], verified["adr_status"]) == ("verified", "proposed")
    assert "adrl accept ADR-0002" in verified["warnings"][0]
    brief = team.epics.next()
    assert (brief["actor"], brief["due"]) == ("architect", False)
    assert "waits for architect to accept ADR-0002" in project.run("epic", "next").out
    refused("not_signed_off", team.send, "lovejoy_merge")
    refused("actor_not_allowed", project.service.accept_adr, 2, actor="bart")
    team.reach("planned", "E2")
    refused("lane_busy", team.send, "lisa_ready", "E2")
    project.json("accept", 2, "--actor", "architect")
    assert (team.adr(1).status, team.adr(2).caveats) == ("superseded", ["One host"])
    assert team.send("lovejoy_merge")["state"] == "done"
    assert project.json("check")["ok"]


def test_rework_takes_the_verdict_back(team, project, verified, refused):
    team.send("rework")
    refused("open_hypothesis", project.service.accept_adr, 2, actor="architect")


def test_a_refused_sign_off_goes_back_to_the_planner(team, project, verified, refused):
    project.json("reject", 2, "--reason", "Too costly", "--actor", "architect")
    assert "lisa_redecide" in refused("not_signed_off", team.send, "lovejoy_merge").hint
    assert team.epics.next()["role"] == "planner"
    team.send("block")
    team.evaluate("b")
    assert team.send("lisa_redecide")["state"] == "ready"


def test_a_reserved_verdict_is_no_sign_off_and_next_says_so(team, project, refused):
    project.write(".adrl.toml", '[permissions]\nverdict = ["ann"]\naccept = ["architect"]\n')
    team.reach("implemented")
    assert "bart_ok" not in [each["signal"] for each in team.epics.next()["allowed"]]
    refused("actor_not_allowed", team.send, "bart_ok")
