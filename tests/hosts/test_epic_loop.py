"""The presets of `adrl loop init`, with the real hosts: an epic from idea to done."""

import itertools
import json

import pytest

from tests.hosts.scripted_model import Call
from tests.planning.team import OPTIONS, RETROSPECTIVE, Team, a_pass

DECISION = "We decided to use flat files instead of SQLite, because they need no schema."
MERGE = (
    "git merge --squash feat/epic-E1 && git commit -m 'Store orders' && "
    "git worktree remove worktrees/epic-E1 && git branch -D feat/epic-E1"
)


def reply(*actions, saying=""):
    listed = [{"op": op, "input": values, "epic": "E1"} for op, values in actions]
    return f"{saying}\n```json\n{json.dumps({'actions': listed})}\n```"


def planner(brief):
    context = brief["context"]
    if option := brief["evaluate"]:
        return [reply(("evaluate", a_pass(option, 0.8 if option == "a" else 0.7)))]
    if not context["options"]:
        given = "adrl epic edit E1 --criterion 'An order survives a restart'"
        return [[given], reply(("options", {"options": OPTIONS}))]
    if context["feedback"]:
        return [reply(("triage", {"item": "F1", "as": "learning"}))]
    if brief["state"] == "planned":
        choice = {"option": "a", "rationale": "No schema", "scope": ["orders.py"]}
        return [["adrl epic show E1"], reply(("lisa_ready", choice), saying=DECISION)]
    if context["escalations"][-1]["outcome"] == "open":
        return [reply(("resume", {"answer": "Take a lock"}))]
    return [reply(("lisa_redecide", {"option": "b", "rationale": "It has transactions"}))]


def implementer(brief):
    context = brief["context"]
    if not context["escalations"]:
        return [
            reply(("ralph_blocked", {"evidence": "Two writers", "constraint": "One at a time"}))
        ]
    title = context["hypothesis"]["title"]
    work = f"echo '# {title}' > orders.py && git add orders.py && git commit -m '{title}'"
    notes = f"echo '- [x] {title}' >> \"$ADRL_HANDOFF\" && adrl epic note E1 --text 'Did {title}'"
    return [[f"{work} && {notes}"], reply(("ralph_done", {"summary": "It is committed"}))]


def reviewer(brief):
    if brief["context"]["hypothesis"]["title"] == "Flat files":
        found = {"evidence": "Lost writes", "constraint": "Needs transactions"}
        return [reply(("bart_fail_adr", found | {"feedback": [{"text": "Test two writers"}]}))]
    verdict = {"verdict": "confirmed", "evidence": "It held", "retrospective": RETROSPECTIVE}
    send = f"echo '{json.dumps(verdict)}' | adrl epic signal E1 bart_ok --input -"
    return [[f"grep SQLite orders.py && {send}"], "The work is verified."]


def releaser(brief):
    return [[MERGE], reply(("lovejoy_merge", {}))]


def model(shell):
    """Plays whichever role the brief names. A list in a role's script is a shell command."""

    def answer(request):
        text, body = request.text, json.dumps(request.body)
        brief, _ = json.JSONDecoder().raw_decode(text, text.index('{"prompt":'))
        done = body.count('"type": "tool_result"') + body.count('"type": "function_call_output"')
        roles = {role.__name__: role for role in (planner, implementer, reviewer, releaser)}
        step = roles[brief["role"]](brief)[done]
        return shell(step[0]) if isinstance(step, list) else step

    return itertools.repeat(answer)


def failed_commands(request):
    for item in request.body.get("input", ()):
        if item.get("type") == "function_call_output" and "with code 0" not in item["output"]:
            yield item["output"]
    for message in request.body.get("messages", ()):
        parts = message["content"] if isinstance(message["content"], list) else []
        yield from (part for part in parts if part.get("is_error"))


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_real_host_takes_an_epic_from_idea_to_done(project, request, agent):
    if agent == "claude":
        host = request.getfixturevalue("claude_code")
        host.write_home(".claude/settings.json", '{"verbose": true}')
        steps = model(lambda command: Call("Bash", {"command": command}))
    else:
        host = request.getfixturevalue("codex")
        steps = model(
            lambda command: Call("exec_command", {"cmd": command, "yield_time_ms": 30000})
        )
    # The sandbox may hide the scratch home, and git's settings with it.
    project.git("config", "user.name", "Agent")
    project.git("config", "user.email", "agent@example.com")
    project.write(".adrl.toml", "[epics]\nmin_passes = 2\n")
    project.json("install", agent)
    project.json("loop", "init", "--agent", agent)
    project.json("epic", "add", "E1", "--title", "Store orders", "--intent", "Lose none")
    project.commit()

    outcome = host.execute(["adrl", "loop", "run", "--commit", "--json"], steps)

    failed = [text for each in outcome.requests for text in failed_commands(each)]
    assert not failed, failed[0]
    assert outcome.status == 0, outcome.err
    result = json.loads(outcome.out)
    assert [
        (step["error"], step["warnings"])
        for step in result["steps"]
        if step["error"] or step["warnings"]
    ] == []
    assert [op for step in result["steps"] for op in step["applied"]] == [
        *("edit", "options", *["evaluate"] * 4, "lisa_ready", "tick", "ralph_blocked", "resume"),
        *("note", "ralph_done", "bart_fail_adr", "triage", *["evaluate"] * 2, "lisa_redecide"),
        *("tick", "note", "ralph_done", "bart_ok", "lovejoy_merge"),
    ]
    # The scripted model reports 110 tokens for each request.
    assert sum(step["tokens"] for step in result["steps"]) == 110 * len(outcome.requests)
    records = project.service.list_adrs()
    assert [(r.status, r.scope) for r in records] == [
        ("rejected", ["orders.py"]),
        ("accepted", ["orders.py"]),
    ]
    assert project.json("inbox") == []
    assert "- [x] SQLite" in Team(project).handoff().read_text()
    assert project.git("show", "HEAD:orders.py") == "# SQLite"
    assert project.git("status", "--porcelain") == "" and project.git("branch").count("\n") == 0
    assert project.json("check")["ok"]
