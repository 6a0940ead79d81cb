import json

from tests.planning.agents import hire, run_loop
from tests.planning.team import OPTIONS, OUTLINE, PAYLOADS, a_pass

LOGGED = "open('briefs', 'a').write(json.dumps(brief) + '\\n')\n"
# As agents did before passes had calls of their own: everything in one reply.
ALL_AT_ONCE = f"""{LOGGED}
live = [o["id"] for o in brief["context"]["options"] if not o["failure"]]
made = {a_pass(score=0.6125)} | {{"option": (live or ["a"])[0], "notes": "Secret"}}
passes = [["evaluate", made]] * 3
choice = {{"option": (live or ["a"])[-1], "rationale": "Best"}}
signal = "lisa_redecide" if brief["adr"] else "lisa_ready"
reply(*[["options", {{"options": {OPTIONS}}}]] * (not live), *passes, [signal, choice])
"""


def briefs(project):
    return [json.loads(line) for line in (project.root / "briefs").read_text().splitlines()]


def test_each_pass_is_a_call_that_sees_no_score_and_every_option_gets_them(team, project):
    team.epics.add("E1", OUTLINE)
    hire(project, "max_turns = 2", planner=ALL_AT_ONCE)
    steps = run_loop(project)["steps"]
    assert [step["applied"] for step in steps[:8]] == [
        ["options"],
        *[["evaluate"]] * 6,
        ["lisa_ready"],
    ]
    assert not any(step["error"] for step in steps)
    _, *passes, deciding = briefs(project)
    assert [brief["evaluate"] for brief in passes] == list("aaabbb")
    assert passes[0] == passes[2]
    assert not any(word in json.dumps(passes) for word in ("0.6125", "Secret"))
    assert "Secret" in json.dumps(deciding)
    assert "Not chosen" in team.adr().alternatives_considered[0]


def test_an_agent_that_runs_adrl_itself_gets_one_blind_pass(team, project):
    team.reach("planned")
    script = f"""
def adrl(*words, given=""):
    command = [sys.executable, "-m", "lifecycle", "epic", *words, "--json"]
    return json.loads(subprocess.run(command, input=given.encode(), capture_output=True).stdout)
made = [adrl("evaluate", "E1", "--input", "-", given={json.dumps(a_pass("b"))!r}) for _ in "12"]
json.dump(made, open("made", "w"))
"""
    hire(project, planner=script)
    assert run_loop(project, "--max-steps", "1")["steps"][0]["applied"] == ["evaluate"]
    first, second = json.loads((project.root / "made").read_text())
    assert [option["passes"] for option in first["options"]] == [[], []]
    assert second["error"]["code"] == "pass_not_independent"


def test_an_answer_to_an_escalation_costs_no_pass(team, project):
    team.reach("in_progress")
    team.send("ralph_blocked")
    hire(project, planner="reply(['resume', {'answer': 'Take a lock'}])")
    assert [step["applied"] for step in run_loop(project)["steps"]] == [["resume"]]


def test_deciding_again_after_an_escalation_has_every_option_evaluated(team, project):
    team.reach("in_progress")
    team.send("ralph_blocked")
    hire(project, planner=ALL_AT_ONCE)
    run_loop(project)
    assert [brief["evaluate"] for brief in briefs(project)] == [None, *"aaabbb", None]
    assert team.epics.show("E1")["decisions"][-1]["option"]["id"] == "b"


def test_a_planner_that_makes_no_pass_when_asked_blocks_the_epic(team, project):
    team.reach("planned")
    hire(
        project,
        planner=f"reply(['evaluate', {a_pass()}], ['lisa_ready', {PAYLOADS['lisa_ready']}])",
    )
    assert "The planner failed 2 times" in run_loop(project)["epics"][0]["reason"]
    assert [len(option["passes"]) for option in team.epics.show("E1")["options"]] == [3, 0]
