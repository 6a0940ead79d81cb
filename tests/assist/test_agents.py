"""What an agent meets: the MCP tools and prompts, the briefing, and the invitation to review."""

import json

from lifecycle.assist.requests import KINDS
from tests.assist.conftest import DISTILLED, send
from tests.integrations.test_mcp import converse, serving


def told(project, command="git add -A && git commit -m x", session="one"):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(project.root)}
    event |= {"tool_input": {"command": command}, "session_id": session}
    reply = json.loads(project.run("hook", "claude", stdin=json.dumps(event)).out or "{}")
    assert "permissionDecision" not in reply.get("hookSpecificOutput", {})
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_a_commit_of_governed_files_invites_one_review_that_outlasts_the_commit(changed):
    assert told(changed, "git log") == ""
    command = told(changed).split("`")[1].split()
    assert told(changed) == ""
    changed.commit()
    assert "customer.address" in changed.json(*command[1:])["material"]["diff"]


def test_nothing_invites_a_review_that_is_done_needless_or_switched_off(changed):
    changed.write(".adrl.toml", "[claude]\nreview = false\n")
    assert told(changed) == ""
    (changed.root / ".adrl.toml").unlink()
    send(changed, changed.json("assist", "next"), {"objections": []})
    changed.write("notes.txt", "Not governed.\n")
    assert told(changed) == ""


def test_init_says_how_many_records_wait(undistilled):
    assert "1 record waits to be distilled" in undistilled.run("init").out


def test_an_mcp_client_has_a_prompt_for_each_kind_and_can_answer(undistilled):
    async def talk(call):
        prompts = (await call.client.list_prompts()).prompts
        assert [each.name for each in prompts if each.description] == list(KINDS)
        assert '"distill"' in (await call.client.get_prompt("distill")).messages[0].content.text
        result = await call.client.call_tool("assist_next", {"kind": "distill"})
        request = json.loads(result.content[0].text)
        assert request == undistilled.service.assist_next(kind="distill")
        assert not (await call("assist_answer", id=request["id"], answer={"x": 1}))["accepted"]
        assert (await call("assist_answer", id=request["id"], answer=DISTILLED))["items"]

    converse(talk, serving(undistilled))
    assert undistilled.json("rule", "list") == []


def test_the_briefing_counts_only_the_records_that_have_no_answer(undistilled):
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(undistilled.root)})
    assert "to be distilled" in undistilled.run("hook", "claude", stdin=event).out
    send(undistilled, undistilled.json("assist", "next", "--kind", "distill"), DISTILLED)
    assert "to be distilled" not in undistilled.run("hook", "claude", stdin=event).out
