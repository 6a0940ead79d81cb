import json
import tomllib
from unittest.mock import ANY

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.install.edits import edited, parsed

SETTINGS = ".claude/settings.json"
THEIRS = {
    SETTINGS: '{\r\n\t"permissions": {"allow": ["ls", "Read(caf\\u00e9)"]},\r\n\t"hooks": {\r\n'
    '\t\t"Stop": [\r\n\t\t\t{"hooks": [{"type": "command", "command": "say done"}]}\r\n\t\t]\r\n'
    "\t}\r\n}",
    ".mcp.json": '\ufeff{"mcpServers":{"db":{"command":"db"}}, "n": 1.50}\n',
    ".cursor/mcp.json": '{\n    "theme": "é"\n}\n',
    ".codex/config.toml": '# Mine\nmodel = "o3"  # why\n\n[mcp_servers.db]\ncommand = "db"\n',
    ".claude/rules/adrl.md": "# Our notes\n",
    ".claude/settings.local.json": '{"permissions": {"allow": []}}\n',
    ".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"command": "say"}]}]}}',
    ".gemini/settings.json": '// Ours\n{\n  "ui": {"theme": "a//b"} /* dark */\n}\n',
    ".vscode/mcp.json": '{\n\t"servers": {\n\t\t// Local\n\t\t"db": {}, // why\n\t},\n}',
    "opencode.jsonc": "{\n  // Nothing yet\n}\n",
    "AGENTS.md": "# Agents\r\n\r\nBe brief.\r\n",
}
TARGETS = ["claude", "codex", "cursor", "gemini", "opencode", "vscode", "agents", "guardkit"]
COMMANDS = [*([target] for target in TARGETS), ["mcp", "--client", *TARGETS[:6]]]


def read(project, name):
    text = (project.root / name).read_text("utf-8-sig")
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize("existing", [{}, THEIRS], ids=["new", "existing"])
def test_install_is_idempotent_and_remove_restores_every_byte(project, command, existing):
    for name, text in existing.items():
        project.write(name, text)
    before = project.snapshot()
    assert "\n+" in project.run("install", *command, "--dry-run").out
    assert not project.json("install", *command, "--remove")["changed"]
    assert project.snapshot() == before
    assert project.json("install", *command)["changed"]
    installed = project.snapshot()
    assert not project.json("install", *command)["changed"]
    assert project.snapshot() == installed != before
    project.json("install", *command, "--remove")
    assert project.snapshot() == before


def test_hooks_join_the_ones_that_are_there_and_grant_nothing(project):
    project.write(SETTINGS, THEIRS[SETTINGS])
    permissions = read(project, SETTINGS)["permissions"]
    project.json("install", "claude")
    settings = read(project, SETTINGS)
    stop = [group["hooks"][0]["command"] for group in settings["hooks"]["Stop"]]
    assert stop == ["say done", "adrl hook claude; exit 0"]
    assert (len(settings["hooks"]), settings["permissions"]) == (7, permissions)


def test_an_edited_hook_is_kept_and_a_shared_group_loses_only_ours(project):
    name, theirs = ".claude/settings.local.json", {"type": "command", "command": "say done"}
    ours = {"type": "command", "command": "uv run adrl hook claude || true", "timeout": 5}
    project.write(name, json.dumps({"hooks": {"Stop": [{"hooks": [theirs, ours]}]}}))
    project.json("install", "claude", "--local")
    assert read(project, name)["hooks"]["Stop"] == [{"hooks": [theirs, ours]}]
    project.json("install", "claude", "--local", "--command", "python -m lifecycle")
    assert (project.root / name).read_text().count("python -m lifecycle hook claude") == 7
    project.json("install", "claude", "--local", "--remove")
    assert read(project, name) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}


def test_mcp_goes_to_the_clients_in_use(project):
    (project.root / ".codex").mkdir()
    files = [file["path"] for file in project.json("install", "mcp")["files"]]
    assert files == [".mcp.json", ".codex/config.toml"]
    entry = {"command": "adrl", "args": ["mcp", "--propose-only"]}
    assert read(project, ".mcp.json") == {"mcpServers": {"adrl": {"type": "stdio", **entry}}}
    assert read(project, ".codex/config.toml")["mcp_servers"]["adrl"].items() > entry.items()


@pytest.mark.parametrize(
    "toml",
    [
        '[mcp_servers.adrl]\ncommand = "old"\n[mcp_servers.adrl.env]\nA = "1"\n[other]\nb = 2',
        'mcp_servers = {db = {command = "db"}}\n',
        'mcp_servers.db.command = "db"\n[other]\nb = 2\n',
        "[mcp_servers]\ndb = {command = 'db'}",
    ],
)
def test_new_flags_change_only_how_the_server_starts(project, toml):
    name, expected = ".codex/config.toml", tomllib.loads(toml)
    project.write(name, toml)
    project.json("install", "mcp", "--command", "uv run adrl", "--actor", "lisa", "--read-only")
    arguments = ["run", "adrl", "mcp", "--actor", "lisa", "--read-only"]
    expected["mcp_servers"].setdefault("adrl", {}).update(command="uv", args=arguments)
    expected["mcp_servers"]["adrl"].update(startup_timeout_sec=30, env_vars=ANY)
    assert read(project, name) == expected | {"mcp_optional_startup_grace_ms": 30_000}
    project.json("install", "mcp", "--remove")
    assert "adrl" not in (project.root / name).read_text()


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        ("claude", SETTINGS, '{"hooks": '),
        ("claude", SETTINGS, "// Mine\n{}"),
        ("claude", SETTINGS, "[]"),
        ("claude", SETTINGS, '{"a": 1, "a": 2}'),
        ("claude", SETTINGS, '{"hooks": []}'),
        ("claude", SETTINGS, '{"hooks": {"Stop": ["x"]}}'),
        ("mcp", ".codex/config.toml", "[oops"),
        ("opencode", ".opencode/plugins/adrl.js", "// Mine\n"),
        ("vscode", ".vscode/mcp.json", "{ /* unclosed }"),
        ("guardkit", ".claude/rules/adrl.md", "<!-- adrl:guardkit begin -->\nMine\n"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_nothing_is_written(
    project, command, name, text
):
    project.write(name, text)
    run = project.run("install", command, "--json")
    assert (run.status, run.json["error"]["code"]) == (2, "bad_settings")
    assert name in run.json["error"]["message"]
    assert project.snapshot() == {name: text.encode()}


@pytest.mark.parametrize("command", [["claude", "--command", "x"], ["mcp", "--command", "'adrl"]])
def test_a_command_that_cannot_be_adrl_is_bad_input(project, command):
    assert project.run("install", *command).status == 2


def test_settings_linked_from_outside_the_project_are_left_alone(project):
    outside = project.write("../mine.json", "{}")
    (project.root / ".mcp.json").symlink_to(outside)
    assert project.run("install", "mcp").status == 2
    assert outside.read_text() == "{}"


def test_a_missing_adrl_on_the_path_is_a_warning(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "not on the PATH" in project.run("install", "claude").err


def test_the_json_in_guardkits_rule_is_what_capture_takes(project):
    project.json("install", "guardkit")
    lines = (project.root / ".claude/rules/adrl.md").read_text().splitlines()
    example = json.loads(next(line for line in lines if line.startswith("{")))
    example |= {"question": "Which database?", "answer": "PostgreSQL, because we need ACID"}
    project.json("capture", "--input", "-", stdin=json.dumps(example))
    assert project.service.get_adr(1).source_task_id == "TASK-ID"


KEYS = st.sampled_from(["a", "b", 'c", :'])
VALUES = st.recursive(
    st.none() | st.text("a,}]\n", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
)
OBJECTS = st.dictionaries(KEYS, VALUES, min_size=1)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 0, 4, "\t"]))
def test_any_edit_of_any_layout_gives_the_wanted_settings(old, new, indent):
    text = edited(json.dumps(old, indent=indent), "file", lambda settings: settings.update(new))
    assert json.loads(text) == old | new


@given(OBJECTS, VALUES)
def test_a_new_key_keeps_every_comment(old, value):
    before = json.dumps(old, indent=2).replace("\n", ' // "note", }\n')
    text = edited(before, "file", lambda settings: settings.update(new=value), comments=True)
    assert parsed(text, "file", comments=True) == old | {"new": value}
    assert text.count("note") == before.count("note")


def test_a_removal_that_would_lose_a_comment_is_refused(project):
    text = '{"servers": {\n  // Ask Ann first\n  "adrl": {"command": "adrl"}\n}}'
    project.write(".vscode/mcp.json", text)
    assert "a comment" in project.run("install", "vscode", "--remove").err
    assert project.snapshot() == {".vscode/mcp.json": text.encode()}


def test_removing_through_a_symbolic_link_leaves_the_link_whole(project):
    shared = project.write("dotfiles/claude.json", "{}\n")
    (project.root / ".claude").mkdir()
    (project.root / ".claude/settings.json").symlink_to(shared)
    project.json("install", "claude")
    assert "hooks" in shared.read_text()
    project.json("install", "claude", "--remove")
    assert (project.root / ".claude/settings.json").read_text() == "{}\n"


def test_a_folder_in_place_of_the_settings_is_refused(project):
    (project.root / ".mcp.json").mkdir()
    run = project.run("install", "mcp")
    assert run.status == 2
    assert "Cannot read" in run.err and ".mcp.json: Is a directory" in run.err


@pytest.mark.parametrize("target", [*TARGETS, "mcp", "github", "pre-commit"])
def test_every_installer_shows_a_diff_first_and_leaves_nothing_behind(project, target):
    before = sorted(project.root.iterdir())
    assert "\n+++ " in project.run("install", target, "--dry-run").out
    assert project.run("install", target).out.startswith("Created ")
    assert project.run("install", target).out == "Nothing to do.\n"
    assert project.run("install", target, "--remove").out.startswith("Removed ")
    assert sorted(project.root.iterdir()) == before


def test_a_workflow_keeps_its_line_ends_when_it_is_rewritten(project):
    project.json("install", "github", "--source", "./old")
    file = project.root / ".github/workflows/adrl-check.yml"
    saved = file.read_bytes().replace(b"\n", b"\r\n")
    file.write_bytes(saved)
    project.json("install", "github", "--source", "./new")
    assert file.read_bytes() == saved.replace(b"./old", b"./new")
