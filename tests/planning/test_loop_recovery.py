import shutil

import pytest

from tests.planning.agents import hire, run_loop
from tests.planning.team import OUTLINE

WORKTREE = """cwd = "worktrees/{epic}"
setup = ["git", "worktree", "add", "-b", "feat/{epic}", "worktrees/{epic}"]"""


@pytest.mark.parametrize("again", ["", "['note', {'text': 'First'}], ", "['ralph_done'], "])
def test_only_the_wrong_action_is_asked_for_again(team, project, again):
    team.reach("in_progress")
    script = f"""
if not brief["refusal"]:
    reply(['note', {{'text': 'First'}}], ['note', {{'txet': 'Second'}}], ['ralph_done'])
else:
    assert brief["refusal"]["kept"] == ["note", "ralph_done"] and "work stands" in brief["task"]
    assert {{each["role"] for each in brief["allowed"]}} == {{"implementer"}}
    reply({again}['note', {{'text': 'Second'}}])
"""
    hire(project, implementer=script)
    first, second = run_loop(project)["steps"]
    assert "`text`" in first["error"]
    assert sorted(second["applied"]) == ["note", "note", "ralph_done"]
    assert [note["text"] for note in team.epics.show("E1")["notes"]] == ["First", "Second"]


@pytest.mark.parametrize(
    "script",
    [
        "sys.exit('CONFLICT in a.py')",
        "print('CONFLICT in a.py'); reply()",
        "reply(['note', {'text': 'CONFLICT in a.py'}])",
        "subprocess.run(['adrl', 'epic', 'note', 'E1', '--text', 'CONFLICT in a.py'])",
    ],
)
def test_a_failed_merge_goes_to_the_planner_at_once(team, project, script):
    team.reach("verified")
    hire(project, releaser=script, planner="reply(['rework', {'reason': brief['reason']}])")
    steps = run_loop(project)["steps"]
    assert [(step["role"], step["state"]) for step in steps] == [
        ("releaser", "blocked"),
        ("planner", "in_progress"),
    ]
    assert "CONFLICT in a.py" in team.epics.next()["reason"]


@pytest.mark.parametrize("with_git", [True, False])
def test_a_removed_worktree_comes_back_with_its_commits(team, project, with_git):
    project.commit()
    team.reach("in_progress")
    commit = "open('work', 'w'); os.system('git add work && git commit -qm Work')\n"
    hire(project, extra=WORKTREE, implementer=f"{commit}reply(['ralph_done'])")
    run_loop(project)
    if with_git:
        project.git("worktree", "remove", "worktrees/E1")
    else:
        shutil.rmtree(project.root / "worktrees")
    hire(project, extra=WORKTREE, reviewer="open('work'); reply(['note', {'text': 'Seen'}])")
    assert run_loop(project, "--max-steps", "1")["steps"][0]["applied"] == ["note"]


def test_an_epic_behind_an_unmerged_one_is_said_to_wait_for_it(team, project):
    team.reach("verified")
    team.epics.add("E2", OUTLINE)
    hire(project, planner="reply()")
    assert project.run("loop", "run", "--trust").out.splitlines() == [
        "E1 is verified, waiting for the releaser.",
        "E2 is planned, waiting for E1, which comes first in its lane.",
    ]
