import pytest

from tests.planning.agents import hire, run_loop
from tests.planning.team import PAYLOADS, Team

BROKEN = "import pickle\n"


@pytest.fixture
def started(team, project):
    project.write("old.py", BROKEN)
    project.add("Store nothing executable", "accepted")
    project.commit()
    team.reach("in_progress")


def forbid(project):
    project.json("rule", "add", 1, "--forbid-import", "pickle")


def test_committed_work_that_breaks_a_rule_cannot_be_approved(team, project, started, refused):
    forbid(project)
    project.write("new.py", BROKEN)
    project.commit()
    team.send("ralph_done")
    brief = team.epics.next()
    assert [(each["file"], each["adr"]) for each in brief["context"]["findings"]] == [
        ("new.py", "ADR-0001")
    ]
    assert "bart_ok" not in [each["signal"] for each in brief["allowed"]]
    assert "new.py:1" in refused("rule_broken", team.send, "bart_ok").message
    project.write("new.py", "import json\n")
    assert team.send("bart_ok")["state"] == "verified"


def test_a_branch_is_held_to_a_rule_that_it_lacks_wherever_the_reviewer_stands(
    team, project, started, refused
):
    branch = project.worktree("feature")
    forbid(project)
    branch.write("new.py", BROKEN)
    branch.commit()
    Team(branch).send("ralph_done")
    refused("rule_broken", team.send, "bart_ok")


def test_the_loops_reviewer_is_told_of_findings_in_the_epics_worktree(team, project, started):
    forbid(project)
    project.git("worktree", "add", "-b", "work", "trees/E1")
    project.write("trees/E1/new.py", BROKEN)
    team.send("ralph_done")
    script = f"""
if brief["refusal"]:
    reply(["bart_fail_implementation", {{"feedback": brief["context"]["findings"][0]["file"]}}])
else:
    reply(["bart_ok", {PAYLOADS["bart_ok"]}])
"""
    hire(project, extra='cwd = "trees/{epic}"', reviewer=script)
    assert "breaks a written rule" in run_loop(project)["steps"][0]["error"]
    assert team.epics.show("E1")["feedback"][0]["text"] == "new.py"
