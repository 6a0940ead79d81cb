"""The real Claude Code, with what `adrl install` wrote."""

import json
import re

import pytest

from tests.hosts.harness import allow
from tests.hosts.scripted_model import Call
from tests.hosts.shop import (
    BRIEFED,
    DEAD_END,
    DENIED,
    EVENTS,
    FILE_CONTEXT,
    PROPOSAL,
    REMARK,
    REQUEST,
    forbid_requests,
    noticed,
    titles,
)
from tests.support import Project

ASKING = ("--permission-mode", "default")
PLAN = "# Queue\n\nDecision: Use RabbitMQ for background jobs\nRationale: We need retries.\n"


@pytest.fixture(autouse=True)
def installed(shop):
    shop.json("install", "claude")
    shop.commit()


def write_plan(request):
    return Call(
        "Write", {"file_path": re.search(r"/\S+/plans/\S+\.md", request.text)[0], "content": PLAN}
    )


def test_the_briefing_a_dead_end_and_file_context_reach_the_model(claude_code, shop):
    outcome = claude_code.run(REQUEST, [Call("Read", {"file_path": str(shop.root / EVENTS)})])
    assert [outcome.first_seen(text) for text in (BRIEFED, DEAD_END, FILE_CONTEXT)] == [0, 0, 1]
    # The shared and the local settings hold the same hooks, which must not run twice.
    assert outcome.requests[0].text.count(BRIEFED + ".") == 1


def test_started_in_a_sub_folder_a_mentioned_file_brings_its_records(claude_code, shop):
    outcome = claude_code.run("Tidy @orders/events.py.", cwd=shop.root / "src")
    assert (outcome.first_seen(BRIEFED), outcome.first_seen(FILE_CONTEXT)) == (0, 0)


def test_a_subagent_is_briefed_and_a_file_read_by_bash_brings_its_records(claude_code):
    task = {"description": "Look", "prompt": "Look around.", "run_in_background": False}
    steps = [Call("Agent", task), Call("Bash", {"command": "cd src && head orders/events.py"})]
    outcome = claude_code.run("Ask a helper.", steps, *ASKING)
    assert "Ask a helper." not in outcome.requests[1].text
    assert BRIEFED in outcome.requests[1].text
    assert outcome.first_seen(FILE_CONTEXT) == 2


def test_an_edit_that_breaks_a_rule_is_denied_and_a_clean_one_is_made(claude_code, shop):
    forbid_requests(shop)
    file = {"file_path": str(shop.root / EVENTS)}
    edits = [file | {"old_string": "json", "new_string": name} for name in ("requests", "httpx")]
    outcome = claude_code.run(
        "Go.", [Call("Read", file), *(Call("Edit", e) for e in edits)], *ASKING
    )
    assert outcome.first_seen(DENIED) == 2
    assert (shop.root / EVENTS).read_text() == "import httpx\n"


def test_an_answer_is_captured(claude_code, shop):
    question = "Which database should the billing service use?"
    options = [{"label": name, "description": name} for name in ("PostgreSQL", "SQLite")]
    asked = {"question": question, "header": "Database", "options": options, "multiSelect": False}
    outcome = claude_code.run(
        "Ask me.",
        [Call("AskUserQuestion", {"questions": [asked]})],
        person=lambda tool, given: allow(given | {"answers": {question: "PostgreSQL"}}),
    )
    assert "PostgreSQL" in titles(shop, "accepted")[-1]
    assert outcome.first_seen("ADR-0004") == 1


def test_an_approved_plan_is_captured(claude_code, shop):
    steps = [write_plan, Call("ExitPlanMode", {})]
    outcome = claude_code.run("Plan it.", steps, "--permission-mode", "plan")
    assert "RabbitMQ" in titles(shop, "accepted")[-1]
    assert outcome.first_seen("ADR-0004") == 2


def test_a_plan_approved_with_the_context_cleared_is_captured(claude_code, shop):
    claude_code.write_home(".claude/settings.json", '{"showClearContextOnPlanAccept": true}')
    read = Call("Read", {"file_path": str(shop.root / EVENTS)})
    steps = [write_plan, Call("ExitPlanMode", {}), read, "Finished."]
    keys = [("clear context", "1"), ("adrl recorded", "")]
    outcome = claude_code.run_in_terminal("Plan it.", steps, keys, "--permission-mode", "plan")
    assert "Plan it." not in outcome.requests[2].text
    assert "RabbitMQ" in titles(shop, "accepted")[-1]


def test_a_remark_is_captured_after_another_hook_kept_the_agent_going(claude_code, shop):
    claude_code.add_program("nag", "grep -q '\"stop_hook_active\":true' || exit 2")
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "nag"}]}]}
    claude_code.write_home(".claude/settings.json", json.dumps({"hooks": hooks}))
    outcome = claude_code.run("Add sessions.", ["Nearly there.", REMARK])
    assert len(outcome.requests) == 2
    assert "Redis" in noticed(shop)


def test_a_failing_launcher_blocks_neither_the_prompt_nor_an_edit(claude_code, shop):
    claude_code.add_program("uv", "echo 'Failed to parse pyproject.toml' >&2; exit 2")
    shop.json("install", "claude", "--command", "uv run adrl")
    mend = Call("Write", {"file_path": str(shop.root / "pyproject.toml"), "content": "[project]\n"})
    outcome = claude_code.run("Mend it.", [mend], *ASKING)
    assert (shop.root / "pyproject.toml").read_text() == "[project]\n"
    assert len(outcome.requests) == 2


def test_mcp_proposes_in_the_worktree_that_the_agent_entered_and_cannot_accept(claude_code, shop):
    shop.json("install", "mcp")
    shop.commit()
    steps = [
        Call("EnterWorktree", {"name": "side"}),
        Call("mcp__adrl__record_decision", PROPOSAL),
        Call("ExitWorktree", {"action": "keep"}),
        Call("mcp__adrl__record_decision", {"title": "Log as JSON", "decision": "Logs are JSON."}),
    ]
    outcome = claude_code.run("Work aside.", steps, *ASKING)
    assert titles(Project(shop.root / ".claude/worktrees/side"), "proposed") == [PROPOSAL["title"]]
    assert titles(shop, "proposed") == ["Log as JSON"]
    offered = outcome.requests[-1].tools + outcome.requests[-1].text
    assert "mcp__adrl__search" in offered
    assert "mcp__adrl__transition" not in offered


def test_the_other_epic_tools_arrive_with_the_first_epic(claude_code, shop):
    shop.json("install", "mcp")
    first = {"id": "E1", "op": "add", "input": {"title": "Export", "intent": "As CSV"}}
    # The host asks for the new list while it goes on with the turn.
    steps = [Call("mcp__adrl__epic_input", first), Call("Bash", {"command": "sleep 1"})]
    requests = claude_code.run("Plan it.", steps, *ASKING).requests
    offered = ["mcp__adrl__epic_signal" in each.tools + each.text for each in requests]
    assert (offered[0], offered[-1]) == (False, True)


def test_a_plain_fact_goes_from_a_prompt_through_a_request_into_the_inbox(claude_code, shop):
    shop.json("install", "mcp")
    title = "Run imports on their own queue"
    decision = {"quote": "imports get their own queue", "title": title, "decision": f"{title}."}

    def answer(request):
        name = re.search(r"capture-[0-9a-f]{10}", request.text)[0]
        return Call("mcp__adrl__assist_answer", {"id": name, "answer": {"decisions": [decision]}})

    commit = Call("Bash", {"command": "git commit --allow-empty -m Queue"})
    steps = [commit, Call("mcp__adrl__assist_next", {"kind": "capture"}), answer]
    outcome = claude_code.run("By the way, imports get their own queue.", steps, *ASKING)
    assert outcome.first_seen("adrl holds what the user said") == 1
    assert [item["title"] for item in shop.json("inbox")] == [title]
