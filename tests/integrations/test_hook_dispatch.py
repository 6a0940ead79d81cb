"""Which events get which jobs, in each host's own words. tests/hosts runs the hosts themselves."""

import json

import pytest

from lifecycle.hooks.edits import proposed_edits
from lifecycle.hooks.events import files_in

PLAN = "Decision: Use RabbitMQ for background jobs\nRationale: We need retries.\n"


@pytest.fixture
def code(project):
    for name in ("src/a.py", "src/b.py", "my docs/c.md"):
        project.write(name, "one\ntwo\none\n")
    return project


def found(project, event, **fields):
    payload = {"hook_event_name": event, "cwd": str(project.root), **fields}
    return [path.removeprefix(f"{project.root}/") for path in files_in(payload)]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cat src/a.py src/gone.py", ["src/a.py"]),
        ("cd src && sed -n '1,5p' a.py | head; nl b.py", ["src/a.py", "src/b.py"]),
        ("ls\n/usr/bin/grep -n x 'my docs/c.md'", ["my docs/c.md"]),
        ("tail src/*.py", ["src/a.py", "src/b.py"]),
        ("echo x >>src/b.py", ["src/b.py"]),
        ("cat > src/a.py <<END\nit's\nEND", ["src/a.py"]),
        ("pytest src/a.py | tail -3", []),
        ("git status", []),
    ],
)
def test_the_files_that_a_command_reads(code, command, files):
    assert found(code, "PreToolUse", tool_name="Bash", tool_input={"command": command}) == files


@pytest.mark.parametrize(
    ("prompt", "files"),
    [
        ("Tidy @src/a.py, (@src/b.py#L1-2).", ["src/a.py", "src/b.py"]),
        ('Read @"my docs/c.md"', ["my docs/c.md"]),
        (r"@my\ docs/c.md", ["my docs/c.md"]),
        ("Mail me@src/a.py, @ann, @src or @\0", []),
    ],
)
def test_the_files_that_a_prompt_mentions(code, prompt, files):
    assert found(code, "UserPromptSubmit", prompt=prompt) == files


def patch(body):
    return "apply_patch", {"command": f"*** Begin Patch\n{body}\n*** End Patch\n"}


def edit(old, new, **fields):
    return {"file_path": "src/a.py", "old_string": old, "new_string": new, **fields}


@pytest.mark.parametrize(
    ("call", "after"),
    [
        (("Write", {"file_path": "new.py", "content": "x\r\n"}), {"new.py": "x\n"}),
        (("Edit", edit("one", "1")), {"src/a.py": "1\ntwo\none\n"}),
        (("Edit", edit("one", "1", replace_all=True)), {"src/a.py": "1\ntwo\n1\n"}),
        (("Edit", edit("  two\n  one", "2")), {"src/a.py": "one\n2\n"}),
        (("Edit", edit("three", "3")), {}),
        (
            ("MultiEdit", {"edits": [edit("two", "2"), edit("2\none", "3")]}),
            {"src/a.py": "one\n3\n"},
        ),
        (("NotebookEdit", {"notebook_path": "a.ipynb", "new_source": "x"}), {}),
        (patch("*** Add File: c.py\n++x\n+y\n*** Delete File: src/b.py"), {"c.py": "+x\ny\n"}),
        (patch("*** Update File: src/a.py\n@@ two\n-one\n+1"), {"src/a.py": "one\ntwo\n1\n"}),
        (
            patch("*** Update File: src/a.py\n@@\n+0\n one\n@@\n one\n+4\n*** End of File"),
            {"src/a.py": "0\none\ntwo\none\n4\n"},
        ),
        (
            patch("*** Update File: src/a.py\n*** Move to: d.py\n@@\n+end"),
            {"d.py": "one\ntwo\none\nend\n"},
        ),
    ],
)
def test_what_a_file_would_hold_after_an_edit(code, call, after):
    payload = {"hook_event_name": "PreToolUse", "cwd": str(code.root)}
    edits = proposed_edits(payload | {"tool_name": call[0], "tool_input": call[1]})
    assert {edit.path.removeprefix(f"{code.root}/"): edit.after for edit in edits} == after


def send(project, host, **event):
    run = project.run("hook", host, stdin=json.dumps({"cwd": str(project.root), **event}))
    assert (run.status, run.err) == (0, "")
    return run.json if run.out else {}


@pytest.mark.parametrize(
    ("host", "event", "tool", "given"),
    [
        ("codex", "PreToolUse", *patch("*** Delete File: src/a.py")),
        ("gemini", "AfterTool", "run_shell_command", {"command": "cat a.py", "dir_path": "src"}),
        ("opencode", "PreToolUse", "read", {"filePath": "src/a.py"}),
        (
            "vscode",
            "PreToolUse",
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "src/a.py"}]},
        ),
    ],
)
def test_each_host_gets_a_files_records(code, monkeypatch, host, event, tool, given):
    code.add(status="accepted", scope=["src/**"])
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(code.root.parent))
    reply = send(code, host, hook_event_name=event, tool_name=tool, tool_input=given)
    assert reply["hookSpecificOutput"]["hookEventName"] == event
    assert "ADR-0001" in reply["hookSpecificOutput"]["additionalContext"]


def test_vs_codes_documented_spelling_is_understood(project):
    project.add(status="accepted")
    assert "ADR-0001" in json.dumps(send(project, "vscode", hookEventName="SubagentStart"))


def test_what_gemini_adds_to_a_prompt_is_not_taken_for_the_persons_words(project):
    project.service.reject_adr(project.add("Store the orders in MongoDB"), "No")
    said = "Store the orders in MongoDB."
    files = f"--- Content from referenced files ---\n{said}"
    prompt = f"<hook_context>\n{said}\n</hook_context>\nSay hi\n{files}"
    assert send(project, "gemini", hook_event_name="BeforeAgent", prompt=prompt) == {}
    assert "ADR-0001" in json.dumps(
        send(project, "gemini", hook_event_name="BeforeAgent", prompt=said)
    )


@pytest.mark.parametrize(
    ("variables", "briefs", "records"),
    [
        ({}, True, True),
        ({"ADRL_ROLE": "planner", "ADRL_EPIC": "E1"}, True, False),
        ({"ADRL_HOOKS": "off"}, False, False),
        ({"ADRL_HOOKS": "answers, plan"}, False, True),
    ],
)
def test_the_environment_can_switch_jobs_off(
    claude, project, monkeypatch, variables, briefs, records
):
    project.add(status="accepted")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert bool(claude.send("SessionStart")) == briefs
    claude.send("PostToolUse", tool_name="ExitPlanMode", tool_response={"plan": PLAN})
    assert len(project.json("list")) == 1 + records


def test_one_failing_job_does_not_cost_the_others(claude, code, monkeypatch):
    code.add(status="accepted", scope=["src/**"])
    monkeypatch.setattr("lifecycle.hooks.reminders.on_prompt", lambda *_: 1 / 0)
    event = claude.payload("UserPromptSubmit", prompt="Tidy @src/a.py")
    assert "ADR-0001" in code.run("hook", "claude", stdin=json.dumps(event)).out
    assert "ZeroDivisionError" in claude.log


@pytest.mark.parametrize("was_approved", [True, False])
def test_a_plan_from_before_a_clearing_is_captured_once(claude, project, was_approved):
    message = {"type": "user", "message": {"content": f"Implement the following plan:\n\n{PLAN}"}}
    message |= {"uuid": "1", "planContent": PLAN} if was_approved else {}
    project.write("../transcript.jsonl", f'{{"type": "attachment"}}\n{json.dumps(message)}\n')
    reply = claude.send("Stop", last_assistant_message="Done.")
    assert ("ADR-0001" in reply.get("systemMessage", "")) == was_approved
    assert "hookSpecificOutput" not in reply
    for file in project.root.glob("docs/decisions/0*"):
        file.unlink()
    assert claude.send("Stop", last_assistant_message="Done.") == {}


@pytest.fixture
def ruled(code):
    code.json("rule", "add", code.add("Use httpx", "accepted"), "--forbid-import", "requests")
    return code


@pytest.mark.parametrize(
    ("host", "event", "tool", "given"),
    [
        ("claude", "PreToolUse", "Edit", edit("two", "import requests")),
        (
            "codex",
            "PreToolUse",
            *patch("*** Add File: ok.py\n+1\n*** Add File: c.py\n+import requests"),
        ),
        ("gemini", "BeforeTool", "replace", edit("two", "import requests")),
        ("opencode", "PreToolUse", "write", {"filePath": "c.py", "content": "import requests"}),
        ("vscode", "PreToolUse", "create_file", {"filePath": "c.py", "content": "import requests"}),
    ],
)
def test_an_edit_that_breaks_a_rule_is_denied_only_if_the_project_asks(
    ruled, host, event, tool, given
):
    fields = {"hook_event_name": event, "tool_name": tool, "tool_input": given}
    assert '"deny"' not in json.dumps(send(ruled, host, **fields))
    ruled.write(".adrl.toml", "enforce.deny_edits = true")
    reply = json.dumps(send(ruled, host, **fields))
    assert '"deny"' in reply and "ADR-0001" in reply


def test_gemini_is_warned_once_the_edit_is_made(ruled):
    file = str(ruled.write("c.py", "import requests\n"))
    shown = {"filePath": file, "originalContent": None, "newContent": "import requests\n"}
    call = {"tool_name": "write_file", "tool_input": {"file_path": file}}
    reply = send(
        ruled, "gemini", hook_event_name="AfterTool", tool_response={"returnDisplay": shown}, **call
    )
    assert "breaks a rule" in reply["hookSpecificOutput"]["additionalContext"]
