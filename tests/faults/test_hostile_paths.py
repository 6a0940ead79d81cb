"""Every path setting is given hostile values and links, in a clone beside another folder."""

import json
import os
import random
import shutil

import pytest

from tests.faults import operations
from tests.support import Project

DECISION = "We decided to use PostgreSQL instead of MySQL because we need JSONB support."
#: Each with whether it names a folder, its default place, and the commands that write there.
SETTINGS = {
    "dir": (True, "docs/decisions", ["new T", "init", "stop"]),
    "dirs": (True, "docs/decisions", ["new T", "stop"]),
    ".adr-dir": (True, "docs/decisions", ["new T"]),
    ".log4brains.yml": (True, "docs/decisions", ["new T"]),
    "changelog.path": (False, "docs/CHANGELOG.md", ["changelog update", "changelog archive"]),
    "state.path": (False, ".hestai/context/current_state.oct", ["clock-in --no-tests"]),
    "epics.folder": (True, "docs/epics", ["epic add E2 --title T --intent I"]),
    "epics.handoff": (False, "TODO-E1.md", ["epic signal E1 tick", "epic handoff E1"]),
    "site": (True, "public", ["site public"]),
    "plan": (False, "PLAN.md", ["epic list --write"]),
}
FILES = [
    ".git/config",
    ".git/hooks/pre-commit",
    ".claude/settings.json",
    ".codex/config.toml",
    ".mcp.json",
    ".github/workflows/ci.yml",
    ".husky/pre-commit",
    "vendor/module/.git/config",
    "tools/hooks/pre-push",
    "../outside/file",
]
FOLDERS = [".git/refs/heads", ".claude/commands", *map(os.path.dirname, FILES[1:4] + FILES[5:])]


def configure(project, setting, value):
    if setting == "epics.handoff":
        value = os.path.join(os.path.dirname(value), "{epic}", "..", os.path.basename(value))
    if setting == ".adr-dir":
        project.write(setting, value)
    elif setting == ".log4brains.yml":
        project.write(setting, f"project:\n  adrFolder: {value}\n")
    else:
        text = json.dumps([value] if setting == "dirs" else value)
        project.write(".adrl.toml", f"epics.min_passes = 1\n{setting} = {text}\n")


def disguise(project, target, chance):
    """The same place, by another spelling or through a link."""
    first, slash, rest = target.partition("/")
    (project.root / "shortcut").symlink_to(first)
    (project.root / "hop").symlink_to("shortcut")
    (project.root / "loop").symlink_to("loop")
    return chance.choice(
        [
            f"src/../{target}",
            str(project.root / target),
            f"hop{slash}{rest}",
            f"loop/../shortcut{slash}{rest}",
            target if first == "tools" else first.upper() + slash + rest,
        ]
    )


def off_limits(project):
    """All but the ordinary files of the work tree, and adrl's own folder in `.git`."""
    found = {}
    for folder, folders, files in os.walk(project.root.parent):
        for name in folders + files:
            path = os.path.join(folder, name)
            inner = os.path.relpath(path, project.root).lower()
            is_ordinary = inner.startswith(("docs", "todo-e1.md", ".adrl.toml", ".git/adrl"))
            if not is_ordinary and inner != ".git/index":
                is_file = name in files and not os.path.islink(path)
                found[path] = (project.root / path).read_bytes() if is_file else None
    return found


def run(project, command):
    if command != "stop":
        return project.run(*command.split())
    payload = {"hook_event_name": "Stop", "session_id": "s", "cwd": str(project.root)}
    stop = json.dumps(payload | {"last_assistant_message": DECISION})
    return project.run("hook", "claude", stdin=stop)


@pytest.fixture
def clones(project, tmp_path):
    """Gives a fresh copy of a project that has an epic ready for its handoff."""
    project.json(*operations.epic_decision(project))
    project.git("config", "core.hooksPath", "tools/hooks")
    for sample in (project.root / ".git/hooks").glob("*.sample"):
        sample.unlink()
    project.commit()

    def clone():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        copy = Project(shutil.copytree(project.root, tmp_path / "copy/project"))
        for file in FILES[1:]:
            copy.write(file, "")
        return copy

    return clone


@pytest.mark.parametrize("setting", SETTINGS)
def test_no_value_or_link_changes_anything_outside_the_allowed_places(clones, setting):
    is_folder, default, commands = SETTINGS[setting]
    chance = random.Random(setting)
    ways = ["link"] if setting in ("plan", "site") else ["plain", "disguised", "link"]
    for at, target in enumerate(FOLDERS if is_folder else FILES):
        for way in ways if at < 2 else [chance.choice(ways)]:
            project = clones()
            if way == "link":
                link = project.root / default
                shutil.rmtree(link, ignore_errors=True)
                link.unlink(missing_ok=True)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(project.root / target)
            else:
                value = target if way == "plain" else disguise(project, target, chance)
                configure(project, setting, value)
            before = off_limits(project)
            for command in commands:
                assert "internal_error" not in run(project, command).err, (target, way, command)
            assert off_limits(project) == before, (target, way)


@pytest.mark.parametrize("setting", [name for name in SETTINGS if name not in ("plan", "site")])
@pytest.mark.parametrize("value", ["a\0b", "x" * 5000], ids=["NUL", "too long"])
def test_impossible_path_is_refused_as_bad_input(project, setting, value):
    project.json(*operations.epic_decision(project))
    configure(project, setting, value)
    assert run(project, SETTINGS[setting][2][0]).status == 2


@pytest.mark.parametrize(
    "path", [".git./x", ".GiT /x", "GIT~1/x", ".git::$INDEX_ALLOCATION/x", ".g\u200cit/x"]
)
def test_names_that_other_file_systems_take_for_git_are_refused(project, path):
    project.commit()
    configure(project, "changelog.path", path)
    assert "protected_path" in project.run("changelog", "update").err


@pytest.mark.parametrize("link", [".claude", ".claude/settings.json", ".github/workflows"])
def test_settings_that_a_link_keeps_elsewhere_are_protected_there(project, link):
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(project.root / "shared")
    project.commit()
    configure(project, "changelog.path", "shared" if link.endswith("json") else "shared/x")
    assert "protected_path" in project.run("changelog", "update").err


@pytest.mark.parametrize("folder", [".github/adr", ".claude/decisions", ".archgate/adrs"])
def test_records_may_live_in_a_hidden_folder(project, folder):
    configure(project, "dir", folder)
    assert project.json("new", "T")["location"] == f"{folder}/0001-t.md"


def test_worktree_inside_an_agents_folder_is_an_ordinary_project(project):
    project.commit()
    project.git("worktree", "add", "-q", ".claude/worktrees/one")
    assert Project(project.root / ".claude/worktrees/one").json("new", "T")["id"] == "ADR-0001"


def test_dry_run_does_not_run_the_test_command(project):
    project.write(".adrl.toml", "state.test_command = 'touch ran'\n")
    assert "dry run" in project.json("clock-in", "--dry-run")["tests"]["unavailable"]
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("digits", [400, 5000])
def test_huge_number_is_bad_config(project, digits):
    project.write(".adrl.toml", f"lock_timeout = {'9' * digits}\n")
    assert project.run("new", "T", "--json").json["error"]["code"] == "bad_config"


INSTRUCTIONS = ["AGENTS.md", "src/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules"]


@pytest.mark.parametrize("setting", ["changelog.path", "epics.handoff", "state.path"])
def test_a_derived_file_never_lands_in_another_kind_or_in_an_agents_instructions(clones, setting):
    others = ["app.py", "Makefile", "README.md", "history.py", "current_state.py"]
    cases = [(name, "# Mine\n") for name in others + INSTRUCTIONS[:1]]
    for name, text in [*cases, *((name, None) for name in INSTRUCTIONS), ("rules.md", None)]:
        project = clones()
        (project.root / "GEMINI.md").symlink_to("rules.md")
        if text:
            project.write(name, text)
        configure(project, setting, name)
        before = project.snapshot()
        command = "epic handoff E1" if "handoff" in setting else SETTINGS[setting][2][0]
        assert run(project, command).status == 2, name
        assert project.snapshot() == before


@pytest.mark.parametrize(
    ("name", "text"), [("NEWS", "1.0\n"), ("docs/log.md", "# Release notes\n"), ("docs/a.md", "")]
)
def test_a_changelog_may_have_any_name_if_it_is_plainly_one(project, name, text):
    project.write(name, text)
    configure(project, "changelog.path", name)
    project.commit()
    assert project.json("changelog", "update")["changed"]
    assert (project.root / name).read_text().startswith(text)
