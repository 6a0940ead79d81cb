"""Cursor's hook payloads, with the fields that its documentation gives."""

import json

import pytest

from tests.hosts.shop import BRIEFED, DEAD_END, DENIED, EVENTS, FOR_FILE, REQUEST, fill


@pytest.fixture
def cursor(project, monkeypatch, tmp_path):
    """Sends an event. As for a user's own hooks, the process does not start in the project."""
    fill(project)
    httpx = project.add("Use httpx", "accepted")
    project.json("rule", "add", httpx, "--forbid-import", "requests")

    def send(event, command="cursor", **fields):
        payload = {
            "hook_event_name": event,
            "conversation_id": "c1",
            "generation_id": "g1",
            "model": "any",
            "cursor_version": "3.0.0",
            "workspace_roots": [str(project.root)],
            "transcript_path": None,
            **fields,
        }
        run = type(project)(tmp_path / "elsewhere").run(
            "hook", command, stdin="\ufeff" + json.dumps(payload)
        )
        assert (run.status, run.err) == (0, "")
        return run.json if run.out else {}

    return send


def writing(project, content):
    given = {"file_path": str(project.root / EVENTS), "content": content}
    return {"tool_name": "Write", "tool_input": given, "tool_use_id": "call\n1"}


@pytest.mark.parametrize("command", ["cursor", "claude"])
def test_a_conversation_is_briefed(cursor, command):
    reply = cursor("sessionStart", command, session_id="c1", composer_mode="agent")
    assert list(reply) == ["additional_context"]
    assert BRIEFED in reply["additional_context"]


@pytest.mark.parametrize("tool", ["Read", "Shell"])
def test_a_files_records_come_once_with_the_tools_result(cursor, project, tool):
    given = {
        "Read": {"file_path": str(project.root / EVENTS)},
        "Shell": {"command": "cat orders/events.py", "working_directory": "src"},
    }
    call = {"tool_name": tool, "tool_input": given[tool], "tool_use_id": "t1", "cwd": ""}
    assert cursor("preToolUse", **call) == {}
    assert FOR_FILE in cursor("postToolUse", **call, tool_output="{}")["additional_context"]
    assert cursor("postToolUse", **call, tool_output="{}") == {}


def test_of_several_roots_the_one_that_holds_the_file_counts(cursor, project, tmp_path):
    roots = [str(tmp_path / "elsewhere"), str(project.root)]
    call = {"tool_name": "Read", "tool_input": {"file_path": str(project.root / EVENTS)}}
    assert FOR_FILE in cursor("postToolUse", workspace_roots=roots, **call)["additional_context"]


def test_a_warning_on_an_edit_waits_for_its_result(cursor, project):
    call = writing(project, "import requests\n")
    assert cursor("preToolUse", **call) == {}
    project.write(EVENTS, "import requests\n")
    assert cursor("postToolUse", **call)["additional_context"].count("This edit breaks a rule") == 1
    assert cursor("postToolUse", **call) == {}


@pytest.mark.parametrize("command", ["cursor", "claude"])
def test_an_edit_can_be_denied_and_nothing_is_ever_granted(cursor, project, command):
    project.write(".adrl.toml", "enforce.deny_edits = true\n")
    reply = cursor("preToolUse", command, **writing(project, "import requests\n"))
    assert reply["permission"] == "deny"
    assert DENIED in reply["agent_message"]
    assert "permission" not in cursor("preToolUse", command, **writing(project, "import httpx\n"))


def test_a_dead_end_in_a_prompt_comes_with_the_next_result(cursor):
    assert cursor("beforeSubmitPrompt", prompt=REQUEST, attachments=[]) == {}
    reply = cursor("postToolUse", tool_name="Shell", tool_input={"command": "ls"})
    assert DEAD_END in reply["additional_context"]


def test_the_other_events_get_no_reply(cursor, project):
    edits = [{"old_string": "json", "new_string": "os"}]
    assert cursor("afterFileEdit", file_path=str(project.root / EVENTS), edits=edits) == {}
    assert cursor("afterAgentResponse", text="Done.") == {}
    assert cursor("stop", status="completed", loop_count=0) == {}


def test_with_hooks_of_its_own_claude_codes_stay_silent(cursor, project):
    project.json("install", "cursor", "--command", "sh -c adrl")
    hooks = json.loads((project.root / ".cursor/hooks.json").read_text())
    assert hooks["version"] == 1
    assert hooks["hooks"]["preToolUse"][0].keys() >= {"command", "matcher"}
    assert cursor("sessionStart", "claude") == {}
    assert BRIEFED in cursor("sessionStart")["additional_context"]


def test_what_a_shell_command_broke_is_told_in_the_next_turn(cursor, project):
    project.commit()
    call = {"tool_name": "Shell", "tool_input": {"command": "./generate"}}
    cursor("preToolUse", **call)
    project.write("made.py", "import requests\n")
    assert cursor("afterAgentResponse", text="Done.") == {}
    assert cursor("beforeSubmitPrompt", prompt="Go on.") == {}
    assert "made.py:1" in cursor("postToolUse", **call)["additional_context"]
