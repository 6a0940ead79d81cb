"""What the installed entries do: launchers, upgrades, access, and the copy for sub-folders."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from skills_ref import validate

from tools.generate_plugin import MANIFEST, manifest

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
SKILL = ".agents/skills/adrl/SKILL.md"
HOOK_FILES = {
    "claude": SHARED,
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
    "vscode": ".github/hooks/adrl.json",
}


def read(project, name):
    return json.loads((project.root / name).read_text())


def commands(project, name):
    groups = [group for groups in read(project, name)["hooks"].values() for group in groups]
    return [hook["command"] for group in groups for hook in group.get("hooks", [group])]


def program(project, path, script):
    file = project.write(path, f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file


def shell(command, project):
    environment = {"PATH": "/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(project.root / "my tools")}
    options = {"env": environment, "cwd": project.root, "capture_output": True, "text": True}
    return subprocess.run(command, shell=True, **options)


@pytest.mark.parametrize("host", HOOK_FILES)
def test_a_failing_launcher_blocks_nothing_in_syntax_that_powershell_has_too(project, host):
    launcher = program(project, "../uv", "exit 2")
    project.json("install", host, "--command", f"{launcher} run adrl")
    lines = commands(project, HOOK_FILES[host])
    # No status blocks Claude Code's first event, where the failure is shown.
    failing = [line for line in lines if shell(line, project).returncode]
    assert failing == (lines[:1] if host == "claude" else [])
    assert not re.search(r"\|\||&&", "".join(lines))


def test_hooks_from_before_powershell_was_served_are_upgraded(project):
    project.json("install", "claude")
    current = (project.root / SHARED).read_text()
    old = current.replace("|PowerShell", "").replace('hook claude"', 'hook claude || exit 1"')
    assert "|| exit 1" in old
    project.write(SHARED, old)
    project.json("install", "claude")
    assert (project.root / SHARED).read_text() == current


def test_a_file_that_powershell_reads_brings_its_records(claude, project):
    project.write("src/orders.py", "")
    project.add("Use NATS", "accepted", scope=["src/**"])
    given = {"command": "Get-Content src\\orders.py"}
    assert "Use NATS" in claude.told("PreToolUse", tool_name="PowerShell", tool_input=given)


def test_install_alone_sets_up_the_hosts_in_use_and_says_what_is_next(project):
    assert "adrl install claude|" in project.run("install").out
    assert project.snapshot() == {}
    project.write("AGENTS.md", "# Agents\n")
    assert [file["path"] for file in project.json("install")["files"]] == ["AGENTS.md"]
    project.write("CLAUDE.md", "")
    project.write(".cursor/rules/own.mdc", "")
    before = project.snapshot()
    assert "adrl discover" in "".join(project.json("install")["next"])
    assert project.snapshot().keys() - before.keys() == {
        *(SHARED, LOCAL, ".mcp.json", ".claude/skills/adrl/SKILL.md"),
        *(".cursor/hooks.json", ".cursor/mcp.json", SKILL),
    }
    assert project.run("install").out == "Nothing to do.\n"
    project.json("install", "--remove")
    assert project.snapshot() == before


def test_the_skill_is_valid_stays_while_a_host_reads_it_and_keeps_edits(project):
    project.json("install", "codex")
    project.json("install", "gemini")
    assert validate((project.root / SKILL).parent) == []
    project.json("install", "codex", "--remove")
    edited = (project.root / SKILL).read_text().replace("# ", "# Our ")
    project.write(SKILL, edited)
    project.json("install", "gemini")
    project.json("install", "gemini", "--remove")
    assert project.snapshot() == {SKILL: edited.encode()}


def test_the_plugin_has_the_hooks_that_are_installed_and_a_valid_skill():
    assert MANIFEST.read_text() == manifest(), "run `make docs`"
    assert validate(MANIFEST.parents[1] / json.loads(manifest())["skills"] / "adrl") == []


@pytest.mark.parametrize(
    "launcher",
    [
        "{tools}/adrl",
        "'{tools}/adrl'",
        "$CLAUDE_PROJECT_DIR/adrl",
        '"$CLAUDE_PROJECT_DIR"/adrl',
        "cd 'my tools' && ./adrl",
        '"$(pwd)/my tools/adrl"',
    ],
)
def test_a_path_with_spaces_is_quoted(project, launcher):
    tools = program(project, "my tools/adrl", 'echo "$@"').parent
    project.json("install", "claude", "--command", launcher.format(tools=tools))
    assert {shell(line, project).stdout for line in commands(project, SHARED)} == {"hook claude\n"}
    assert not project.json("install", "claude")["changed"]


def test_a_launcher_that_needs_a_shell_gets_one_for_the_server(project):
    program(project, "tools/adrl", 'echo "$@"')
    project.json("install", "mcp", "--command", "cd tools && ./adrl")
    entry = read(project, ".mcp.json")["mcpServers"]["adrl"]
    assert subprocess.check_output([entry["command"], *entry["args"]]) == b"mcp --propose-only\n"


def test_the_copy_for_sub_folders_follows_the_shared_hooks_and_is_never_committed(project):
    project.json("install", "claude")
    project.json("install", "claude", "--command", "uv run adrl")
    assert read(project, LOCAL) == read(project, SHARED)
    assert (
        project.git("status", "--short", "-uall") == f"?? {SHARED}\n?? .claude/skills/adrl/SKILL.md"
    )
    project.json("install", "claude", "--remove")
    assert "adrl" not in (project.root / ".git/info/exclude").read_text()


@pytest.mark.parametrize("kind", ["own launcher", "committed", "broken"])
def test_local_settings_that_are_not_our_copy_are_left_alone(project, kind):
    project.write(LOCAL, "{" if kind == "broken" else "{}")
    if kind == "own launcher":
        project.json("install", "claude", "--local", "--command", "poetry run adrl")
    if kind == "committed":
        project.commit()
    before = project.snapshot()
    project.json("install", "claude")
    assert project.snapshot()[LOCAL] == before[LOCAL]
    project.json("install", "claude", "--remove")
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("old", "flags", "new"),
    [
        (None, "", "mcp --propose-only"),
        (None, "--full-access", "mcp --full-access"),
        ("mcp", "", "mcp"),
        ("mcp", "--actor lisa", "mcp --actor lisa --propose-only"),
        ("mcp --full-access", "--actor lisa", "mcp --actor lisa --full-access"),
        ("mcp --actor lisa", "--propose-only", "mcp --actor lisa --propose-only"),
        ("mcp --propose-only", "--actor lisa", "mcp --actor lisa --propose-only"),
        ("mcp --propose-only", "--full-access", "mcp --full-access"),
        ("mcp --read-only", "--command adrl", "mcp --read-only"),
        ("mcp --read-only", "--actor lisa", "mcp --actor lisa --propose-only"),
    ],
)
def test_a_new_server_only_proposes_and_an_old_one_keeps_its_access(project, old, flags, new):
    if old:
        entry = {"command": "adrl", "args": old.split()}
        project.write(".mcp.json", json.dumps({"mcpServers": {"adrl": entry}}))
    project.json("install", "mcp", *flags.split())
    assert read(project, ".mcp.json")["mcpServers"]["adrl"]["args"] == new.split()


def test_codex_is_given_every_variable_that_the_server_may_read(project):
    project.json("install", "codex")
    config = (project.root / ".codex/config.toml").read_text()
    source = Path(__file__).resolve().parents[2]
    files = [*source.glob("lifecycle/**/*.py"), *source.glob("detectors/**/*.py")]
    reading = r'(?:environ\.get\(|user_setting\(.*|_user_folder\()"(ADRL_\w+)"'
    read_anywhere = {name for file in files for name in re.findall(reading, file.read_text())}
    for_hooks = {"ADRL_HOOKS", "ADRL_HOOK_SECONDS", "ADRL_ROLE", "ADRL_INSIDE_MODEL"}
    assert "ADRL_GRAPH_URL" in read_anywhere
    assert [name for name in read_anywhere - for_hooks if f'"{name}"' not in config] == []


def test_an_untrusted_project_is_told_that_codex_ignores_it(project, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(project.root.parent))
    assert "does not trust" in project.run("install", "mcp", "--client", "codex").err
    project.write("../config.toml", f'[projects."{project.root}"]\ntrust_level = "trusted"\n')
    assert "does not trust" not in project.run("install", "codex").err


def test_run_from_the_plugin_install_leaves_claude_code_to_it(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{MANIFEST.parents[1] / 'bin'}:/usr/bin:/bin")
    project.write("CLAUDE.md", "")
    assert "The plugin serves" in project.run("install").out
    assert list(project.snapshot()) == ["CLAUDE.md"]
    assert "not on the PATH" in project.run("install", "codex").err
