import json

import pytest

from lifecycle.project.workspace import hook_log

START = json.dumps({"hook_event_name": "SessionStart"})
STOP = {"hook_event_name": "Stop"}
BAD_INPUT = {
    "empty": (b"", "empty"),
    "truncated": (START[:20], "not valid JSON"),
    "oversized": (START + " " * 6_000_000, "larger than the limit"),
    "binary": (b"\xff\x00\xfe\x01\x80", "not valid JSON"),
    "deep": ("[" * 200_000, "not valid JSON"),
    "endless": (json.dumps(STOP | {"last_assistant_message": "I chose X. " * 20_000}), "limit"),
    "array": ("[]", "hook_event_name"),
    "mistyped": ('{"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": 3}', "int"),
}


@pytest.mark.parametrize("kind", BAD_INPUT)
def test_bad_input_exits_zero_changes_nothing_and_is_logged(claude, project, kind):
    project.add(status="accepted")
    before, (stdin, cause) = project.snapshot(), BAD_INPUT[kind]
    run = project.run("hook", "claude", stdin=stdin)
    assert (run.status, run.out) == (0, "")
    assert project.snapshot() == before
    assert cause in claude.log


@pytest.mark.parametrize("arguments", [[], ["emacs"], ["claude", "--nonsense"]])
def test_bad_usage_exits_zero_since_two_would_block(claude, project, arguments):
    assert project.run("hook", *arguments, stdin=START).status == 0
    assert "Expected `adrl hook claude`" in claude.log


def test_an_unknown_event_is_no_failure(claude):
    assert claude.send("Notification", message="Hello") == {}
    assert claude.log == ""


def test_check_points_to_the_log_of_an_internal_error(claude, project, monkeypatch):
    project.add(status="accepted")
    with monkeypatch.context() as patched:
        patched.setattr("lifecycle.hooks.reminders.quoted", lambda *a, **k: 1 / 0)
        assert project.run("hook", "claude", stdin=START)[:2] == (0, "")
    assert "SessionStart: ZeroDivisionError" in claude.log
    assert "hook-errors.log" in project.run("check", "--json").out


def test_a_failed_state_refresh_does_not_cost_the_briefing(claude, project, monkeypatch):
    project.add(status="accepted")
    monkeypatch.setattr("lifecycle.hooks.respond.refresh_if_kept", lambda workspace: 1 / 0)
    assert "ADR-0001" in project.run("hook", "claude", stdin=START).out
    assert "ZeroDivisionError" in claude.log


def test_check_points_to_what_failed_while_the_config_was_broken(claude, project):
    project.write(".adrl.toml", "[")
    assert project.run("hook", "claude", stdin=START)[:2] == (0, "")
    project.write(".adrl.toml", "")
    assert "not valid TOML" in claude.log
    assert str(hook_log(project.root)) in project.run("check").out


def test_check_points_to_what_failed_in_another_work_tree(claude, project, tmp_path):
    project.git("commit", "--allow-empty", "-m", "Start")
    project.git("worktree", "add", str(tmp_path / "side"))
    event = {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": 3}
    project.run("hook", "claude", stdin=json.dumps(event | {"cwd": str(tmp_path / "side")}))
    assert "hook-errors.log" in project.run("check").out


def test_the_log_does_not_grow_without_end(claude, project):
    project.write(hook_log(project.root), "old\n" * 50_000)
    project.run("hook", "claude")
    assert len(claude.log) < 60_000


def test_the_hook_works_without_a_cache(claude, project, monkeypatch):
    project.add(status="accepted", scope=["src/**"])
    monkeypatch.setenv("ADRL_CACHE_DIR", str(project.write("../a-file", "")))
    assert "ADR-0001" in claude.reads("src/a.py")
    assert project.run("hook", "claude").status == 0


@pytest.mark.parametrize("flags", [["--dir", "notes"], ["--dir=notes", "--json"]])
def test_the_folder_can_be_named(project, flags):
    project.write("notes/0001-use-rust.md", "# Use Rust\n\nStatus: accepted\n")
    assert "Use Rust" in project.run("hook", "claude", *flags, stdin=START).out
