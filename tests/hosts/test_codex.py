"""The real Codex, in its `workspace-write` sandbox, with what `adrl install` wrote."""

import shlex

import pytest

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

# In place of the review in `/hooks`, which needs a terminal.
HOOKS_TRUSTED = "--dangerously-bypass-hook-trust"


@pytest.fixture(autouse=True)
def installed(shop):
    shop.json("install", "codex")
    shop.commit()


def test_reminders_reach_the_model_and_a_remark_is_captured(codex, shop):
    steps = [Call("exec_command", {"cmd": f"sed -n 1,20p {EVENTS}"}), REMARK]
    outcome = codex.run(REQUEST, steps, HOOKS_TRUSTED)
    assert [outcome.first_seen(text) for text in (BRIEFED, DEAD_END, FILE_CONTEXT)] == [0, 0, 1]
    assert "Redis" in noticed(shop)


def test_a_patch_that_breaks_a_rule_is_denied_and_a_clean_one_is_made(codex, shop):
    forbid_requests(shop)
    patch = "*** Begin Patch\n*** Update File: {}\n@@\n-import json\n+import {}\n*** End Patch\n"
    steps = [Call("apply_patch", patch.format(EVENTS, name)) for name in ("requests", "httpx")]
    assert codex.run("Go.", steps, HOOKS_TRUSTED).first_seen(DENIED) == 1
    assert (shop.root / EVENTS).read_text() == "import httpx\n"


def test_mcp_is_waited_for_gets_our_variables_and_only_proposes(codex, shop):
    codex.environment["ADRL_ACTOR"] = "robot"
    codex.add_program("slowly", 'sleep 3; exec "$@"')
    shop.json("install", "mcp", "--client", "codex", "--command", "slowly adrl")
    accept = Call("transition", {"id": 4, "event": "accept"}, "mcp__adrl")
    codex.run("Record it.", [Call("record_decision", PROPOSAL, "mcp__adrl"), accept])
    record = shop.service.get_adr(4)
    assert (record.status, record.history[0].actor) == ("proposed", "robot")


def test_the_command_line_writes_inside_the_sandbox(codex, shop):
    new = shlex.join(["adrl", "new", PROPOSAL["title"], "--decision", PROPOSAL["decision"]])
    probe = "test -w .git || test -w ~ || echo confined-$?"
    outcome = codex.run("Record it.", [Call("exec_command", {"cmd": f"{probe}; {new}"})])
    assert outcome.first_seen("confined-1") == 1
    assert titles(shop, "proposed") == [PROPOSAL["title"]], outcome.requests[1].body["input"][-1]


def test_a_failing_launcher_blocks_nothing(codex, shop):
    codex.add_program("uv", "echo 'Failed to parse pyproject.toml' >&2; exit 2")
    shop.json("install", "codex", "--command", "uv run adrl")
    patch = "*** Begin Patch\n*** Add File: pyproject.toml\n+[project]\n*** End Patch\n"
    outcome = codex.run("Mend it.", [Call("apply_patch", patch)], HOOKS_TRUSTED)
    assert (shop.root / "pyproject.toml").read_text() == "[project]\n"
    assert len(outcome.requests) == 2
