import json
import os
import shlex

import pytest

from tests.support import ADRL


@pytest.fixture(autouse=True)
def programs(project, monkeypatch):
    """A folder on the PATH, with this checkout's `adrl` in it."""

    def add(name, script):
        project.write(f"../bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    add("adrl", f'exec {shlex.join(ADRL)} "$@"')
    monkeypatch.setenv("PATH", f"{project.root.parent / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CODEX_HOME", str(project.root.parent))
    return add


def found(project, status, *flags):
    run = project.run("doctor", "--json", *flags)
    assert run.status == (0 if run.json["ok"] else 1)
    return [check for check in run.json["checks"] if check["status"] == status]


def test_with_nothing_installed_it_says_what_to_run(project):
    run = project.run("doctor")
    assert run.status == 0
    assert "adrl install claude" in run.out


def test_each_host_is_listed_and_its_commands_are_started(project):
    pytest.importorskip("mcp")
    hosts = ("gemini", "opencode", "vscode", "cursor")
    for host in (*hosts, "agents"):
        project.json("install", host)
    project.commit()
    working = {(check["host"], check["part"]) for check in found(project, "ok")}
    parts = {(host, part) for host in hosts for part in ("hooks", "mcp")}
    assert working == {*parts, ("agents", "instructions")}


def test_a_missing_or_failing_launcher_is_a_problem(project, programs):
    project.json("install", "claude", "--local", "--command", "no-such-tool run adrl")
    assert "`no-such-tool` was not found" in found(project, "problem")[0]["message"]
    programs("no-such-tool", "echo 'Failed to parse pyproject.toml' >&2; exit 2")
    (problem,) = found(project, "problem")
    assert "status 2: Failed to parse pyproject.toml" in problem["message"]
    assert "adrl install claude --local --command" in problem["fix"]


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_command_that_came_with_the_clone_runs_only_when_asked(project, programs, is_linked):
    programs("tool", "touch started")
    if is_linked:
        (project.root / "elsewhere").mkdir()
        (project.root / ".gemini").symlink_to("elsewhere")
    project.json("install", "gemini", "--command", "tool run adrl")
    project.commit()
    assert "adrl doctor --start" in [check["fix"] for check in found(project, "note")]
    assert not (project.root / "started").exists()
    assert len(found(project, "ok", "--start")) == 2
    assert (project.root / "started").exists()


def test_the_fixes_for_an_older_install_work(project, programs):
    programs("adrl", "true")
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "adrl hook claude"}]}]}
    project.write(".claude/settings.json", json.dumps({"hooks": hooks}))
    project.write(".codex/config.toml", '[mcp_servers.adrl]\ncommand = "adrl"\nargs = ["mcp"]\n')
    hooks, server, trust = found(project, "problem")
    assert "does not trust" in trust["message"]
    project.write("../config.toml", f'[projects."{project.root}"]\ntrust_level = "trusted"\n')
    for check in (hooks, server, *found(project, "note")):
        project.json(*check["fix"].split()[1:])
    assert found(project, "problem") == found(project, "note") == []


def test_a_teammate_is_told_about_sub_folders(project):
    project.json("install", "claude")
    (project.root / ".claude/settings.local.json").unlink()
    assert "sub-folder" in found(project, "note")[0]["message"]


def test_the_last_hook_errors_are_shown_until_cleared_even_with_a_broken_config(project):
    project.write(".adrl.toml", "[")
    project.write(".mcp.json", "{")
    project.run("hook", "claude", stdin='{"hook_event_name": "SessionStart"}')
    problems = [(check["part"], check["message"]) for check in found(project, "problem")]
    assert [part for part, _ in problems] == ["settings", "settings", "log"]
    assert "not valid TOML" in problems[2][1]
    project.write(".adrl.toml", "")
    project.write(".mcp.json", "{}")
    assert found(project, "problem", "--clear-log") == []
