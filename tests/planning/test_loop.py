import os
import runpy
import time
from pathlib import Path

import pytest
from filelock import FileLock

from lifecycle.planning.loop import turn
from lifecycle.planning.loop.turn import Logbook
from tests.planning.agents import hire, run_loop
from tests.planning.team import ACTORS, OUTLINE, PAYLOADS, Team
from tests.support import Project

EXAMPLE = Path(__file__).parents[2] / "examples" / "planning_loop" / "run.py"
# The child holds a lock for as long as it lives, which shows whether it was ended.
HANGS_WITH_A_CHILD = """\
child = "import fcntl, signal, time; signal.signal(15, signal.SIG_IGN); f = open('alive', 'w'); \
fcntl.flock(f, fcntl.LOCK_EX); open('started', 'w'); time.sleep(60)"
subprocess.Popen([sys.executable, "-S", "-c", child])
time.sleep(60)
"""


def assert_child_ends(project):
    assert (project.root / "started").exists()
    FileLock(project.root / "alive").acquire(timeout=20).lock.release()


def test_the_example_takes_two_epics_to_done_and_leaves_main_clean(tmp_path):
    runpy.run_path(str(EXAMPLE))["make_project"](tmp_path / "shop")
    shop = Project(tmp_path / "shop")
    result = run_loop(shop, "--commit")
    assert [(e["id"], e["state"]) for e in result["epics"]] == [
        ("orders", "done"),
        ("totals", "done"),
    ]
    applied = [op for step in result["steps"] for op in step["applied"]]
    story = ["bart_fail_implementation", "bart_fail_adr", "lisa_redecide", "triage"]
    assert [op for op in applied if op in story] == story
    records = shop.service.list_adrs()
    assert [record.status for record in records] == ["rejected", "accepted", "accepted"]
    handoff = (shop.root / "TODO-totals.md").read_text()
    for carried in ("[ADR-0002]", records[1].caveats[0], "Tills write concurrently", "no index"):
        assert carried in handoff
    assert Team(shop).epics.show("totals")["debt"][0]["closed_at"]
    assert shop.git("status", "--porcelain") == ""
    assert shop.git("branch") == "* main"
    assert shop.git("log", "--format=%s", "--", "orders.py") == "Store orders (ADR-0002)"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("sys.exit('out of credit')", "exited with status 1: out of credit"),
        ("print('I am done, honest')", "no valid JSON object with `actions`: 'I am done"),
        ("sys.stdout.buffer.write(bytes(range(256)))", "no valid JSON object"),
        ("print(json.dumps(brief))", "no valid JSON object"),
        ("while True: print('y' * 9999)", "printed more than the limit"),
        ("reply()", "changed nothing"),
        ("reply(['dance'])", "no op 'dance'"),
        ("reply(['note', {'text': 'x'}], ['bart_ok'])", "not for the implementer"),
        ("reply(['note', {'text': 'x'}, 'E2'])", "only the planner"),
        ("reply(['note', {'text': 'x'}], ['note', {}])", "`text`: Field required"),
        ("sys.exit('key sk-' + 'aB3x' * 12)", "REDACTED"),
    ],
)
def test_an_agent_that_always_fails_ends_in_blocked_with_the_reason(team, project, script, reason):
    team.reach("ready")
    team.epics.add("E2", OUTLINE)
    hire(project, implementer=script, planner="reply()")
    assert run_loop(project)["outcome"] == "blocked"
    epic = team.epics.show("E1")
    assert (epic["state"], epic["notes"]) == ("blocked", [])
    assert epic["reason"].startswith("The implementer failed 2 times in a row.")
    assert reason in epic["reason"]
    assert team.epics.show("E2")["state"] == "planned"


@pytest.mark.skipif(os.name == "nt", reason="uses process groups")
def test_a_hanging_agent_is_ended_with_its_children(team, project):
    team.reach("in_progress")
    hire(project, "retries = 0\ntimeout = 2", implementer=HANGS_WITH_A_CHILD)
    assert "timed out after 2 s" in run_loop(project)["epics"][0]["reason"]
    assert_child_ends(project)


@pytest.mark.skipif(os.name == "nt", reason="uses process groups")
def test_killing_the_loop_ends_its_agent_and_frees_the_epic(team, project):
    team.reach("in_progress")
    hire(project, implementer=HANGS_WITH_A_CHILD)
    with project.spawn("loop", "run", "--trust") as loop:
        while not (project.root / "started").exists() and loop.poll() is None:
            time.sleep(0.02)
        second = project.run("loop", "run", "--trust", "--json")
        loop.kill()
    assert second.json["error"]["code"] == "loop_running"
    assert_child_ends(project)
    hire(project, implementer="reply(['ralph_done'])")
    assert run_loop(project)["epics"][0]["state"] == "implemented"


@pytest.mark.parametrize("survived", range(4))
def test_a_reply_that_was_cut_off_is_finished_and_not_repeated(
    team, project, monkeypatch, survived
):
    team.reach("planned")
    team.evaluate("b")
    actions = [
        *(["note", {"text": text}] for text in "aba"),
        ["lisa_ready", PAYLOADS["lisa_ready"]],
    ]
    hire(project, planner=f"open('calls', 'a').write('x'); reply(*{actions})")
    allowance, perform = iter(range(survived)), turn.perform

    def dying(*arguments):
        if next(allowance, None) is None:
            raise KeyboardInterrupt
        return perform(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(turn, "perform", dying)
        assert project.run("loop", "run", "--trust").status == 130
    assert run_loop(project)["outcome"] == "waiting"
    epic = team.epics.show("E1")
    assert (epic["state"], len(epic["notes"])) == ("in_progress", 3)
    assert (project.root / "calls").read_text() == "x"


def test_a_refusal_is_fed_back_and_the_actions_before_it_stay(team, project):
    team.reach("planned")
    team.evaluate("b")
    team.evaluate("a", times=1, score=0.1)
    script = f"""
if not brief["refusal"]:
    reply(["note", {{"text": "Hm"}}], ["lisa_ready", {PAYLOADS["lisa_ready"]}])
else:
    seen = "{{code}} {{applied}}".format(**brief["refusal"]) + f" {{brief['attempt']}}"
    other = ["add", {OUTLINE}, "E2"], ["defer", {{"reason": "-"}}, "E2"]
    reply(*other, ["defer", {{"reason": seen}}])
"""
    hire(project, planner=script)
    assert [epic["reason"] for epic in run_loop(project)["epics"]] == ["unstable_option 1 2", "-"]
    assert len(team.epics.show("E1")["notes"]) == 1


def test_an_agent_may_call_adrl_itself(team, project):
    team.reach("in_progress")
    hire(project, implementer=calling("ralph_done") + "print('All done!')")
    [step] = run_loop(project)["steps"]
    assert (step["applied"], step["state"], step["error"]) == (["ralph_done"], "implemented", "")


def calling(*arguments):
    command = ["-m", "lifecycle", "epic", "signal", "E1", *arguments]
    return f"subprocess.run([sys.executable, *{command}], check=True)\n"


def test_a_reply_is_dropped_if_someone_moved_the_epic_meanwhile(team, project):
    team.reach("in_progress")
    pause = calling("defer", "--reason", "Wait", "--actor", "lisa")
    hire(project, implementer=pause + "reply(['note', {'text': 'Late'}])")
    assert "out of date" in run_loop(project)["steps"][0]["error"]
    assert team.epics.show("E1")["notes"] == []


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ("max_turns = 2", "cap of 2 turns"),
        ("max_tokens = 150", "budget of 150 tokens"),
        ("max_cost = 0.5", "cost budget of 0.5"),
    ],
)
def test_a_busy_agent_meets_the_caps_across_runs(team, project, limit, reason):
    team.reach("in_progress")
    busy = "reply(['note', {'text': time.time()}], usage={'tokens': 100, 'cost': 0.3})"
    hire(project, limit, implementer=busy)
    assert run_loop(project, "--max-steps", "1")["outcome"] == "step_cap"
    assert reason in run_loop(project)["epics"][0]["reason"]
    assert len(team.epics.show("E1")["notes"]) == 2
    team.send("resume")
    assert run_loop(project, "E1", "--max-steps", "1")["steps"][0]["applied"] == ["note"]


def test_a_planner_that_cannot_decide_again_does_not_spin(team, project):
    team.reach("in_progress")
    team.send("bart_fail_viability")
    team.reach("in_progress", "E2", lane="web")
    hire(project, planner="reply()", implementer="reply(['ralph_done'])")
    first, second = run_loop(project)["epics"]
    assert first["reason"].startswith("The planner failed")
    assert second["state"] == "implemented"
    assert run_loop(project)["steps"] == []


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        ('cwd = "missing"', "The command could not be started"),
        ('setup = ["git", "no-such-command"]', "The set-up command exited with status 1"),
    ],
)
def test_a_role_that_cannot_start_blocks_the_epic(team, project, extra, reason):
    team.reach("in_progress")
    hire(project, extra=extra, implementer="reply(['ralph_done'])")
    assert reason in project.run("loop", "run", "--trust").out


@pytest.mark.parametrize("role", ACTORS)
def test_each_role_gets_its_prompt_and_actor(team, project, role):
    states = ("planned", "in_progress", "implemented", "verified")
    team.reach(dict(zip(ACTORS, states, strict=True))[role])
    if role == "planner":
        team.evaluate("b")
    script = "reply(['note', {'text': os.environ['ADRL_ACTOR'] + ': ' + brief['prompt']}])"
    hire(project, **{role: script})
    run_loop(project, "--max-steps", "1")
    if role == "releaser":
        team.send("resume")
    project.write("own.md", "Be brief.")
    hire(project, extra='prompt = "own.md"', **{role: script})
    run_loop(project, "--max-steps", "1")
    shipped, own = (note["text"] for note in team.epics.show("E1")["notes"])
    assert shipped.startswith(f"{ACTORS[role]}: You are the {role}.")
    assert own.startswith(f"{ACTORS[role]}: Be brief.") and "`reply_schema`" in own


def test_commit_takes_the_epics_files_and_no_others(team, project):
    project.add("A person's draft")
    team.reach("ready")
    hire(project, implementer="reply(['ralph_done'])")
    project.write("staged.txt", "mine")
    project.git("add", "staged.txt")
    run_loop(project, "--commit")
    committed = project.git("ls-tree", "-r", "--name-only", "HEAD").split()
    assert committed == ["TODO-E1.md", "docs/decisions/0002-flat-files.md", "docs/epics/E1.yaml"]
    assert project.git("diff", "--cached", "--name-only") == "staged.txt"


def test_a_dry_run_shows_the_command_and_runs_nothing(team, project):
    assert project.run("loop", "run", "--trust").status == 2
    hire(project, extra='setup = ["touch", "{epic}"]', planner="open('ran', 'w')")
    assert project.run("loop", "run", "--dry-run").out == "Nothing is due.\n"
    team.reach("planned")
    before = project.snapshot()
    assert "Set-up: touch E1" in project.run("loop", "run", "--dry-run").out
    assert project.snapshot() == before
    team.send("lisa_ready")
    assert "has no command" in project.run("loop", "run", "--dry-run").out


def test_a_damaged_checkpoint_is_survived_and_a_newer_one_refused(team, project):
    team.reach("in_progress")
    hire(project, implementer="reply(['ralph_done'])")
    file = Logbook(team.epics.workspace, "E1").folder / "checkpoint.json"
    project.write(file, '{"version": 2}')
    assert project.run("loop", "run", "--trust", "--json").json["error"]["code"] == "newer_format"
    project.write(file, "{")
    run = project.run("loop", "run", "--trust")
    assert "damaged" in run.err and "E1 is implemented" in run.out


def test_a_command_is_started_by_the_full_name_that_the_path_gives(team, project, monkeypatch):
    """As on Windows, where `claude` is found as `claude.cmd`, and only that name starts."""
    shim = project.write("../claude.cmd", """#!/bin/sh\necho '{"actions":[{"op":"ralph_done"}]}'""")
    shim.chmod(0o755)
    monkeypatch.setattr("shutil.which", lambda name, **_: str(shim) if name == "agent" else None)
    team.reach("in_progress")
    project.write(".adrl.toml", 'loop.roles.implementer.command = ["agent"]')
    assert run_loop(project)["epics"][0]["state"] == "implemented"
