import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.artifacts.merging import Repo, path_with_adrl

CONFIG = ".pre-commit-config.yaml"
HOOK = ".git/hooks/pre-commit"
WARNING = "current_state.oct is missing"
THEIRS = "- repo: local\n  hooks: [{id: x, name: x, entry: 'true', language: system}]  # mine"


def commit(repo):
    """Whether it went through, and what was shown."""
    repo.git("add", "-A")
    command = ["git", "commit", "--allow-empty", "-m", "Work"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    return done.returncode == 0, done.stderr


@pytest.fixture
def with_pre_commit(repo, tmp_path, monkeypatch):
    pytest.importorskip("pre_commit")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", path_with_adrl())
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)
    return repo


def test_under_pre_commit_the_warning_shows_and_the_commit_goes_through(with_pre_commit):
    repo = with_pre_commit
    repo.write(CONFIG, f"repos:\n{THEIRS}\n")
    hook = (repo.root / HOOK).read_bytes()
    assert repo.json("install", "pre-commit")["notes"] == []
    went_through, shown = commit(repo)
    assert went_through
    assert WARNING in shown
    assert (repo.root / HOOK).read_bytes() == hook


def test_the_shipped_hooks_warn_without_blocking_and_stop_a_broken_record(with_pre_commit):
    repo = with_pre_commit
    shipped = Repo(repo.root.parent / "shipped")
    shipped.git("init", "-q")
    name = ".pre-commit-hooks.yaml"
    shipped.write(name, (Path(__file__).parents[2] / name).read_bytes())
    # `system` spares building a second environment; all else is as shipped.
    hooks = [{"id": hook, "language": "system"} for hook in ("adrl-stale", "adrl-check")]
    source = {"repo": str(shipped.root), "rev": shipped.commit(), "hooks": hooks}
    repo.write(CONFIG, yaml.safe_dump({"repos": [source]}))
    assert not repo.json("install", "pre-commit")["changed"]
    went_through, shown = commit(repo)
    assert went_through
    assert WARNING in shown
    for twin in ("a", "b"):
        repo.write(f"docs/decisions/0001-{twin}.md", f"# Use {twin}\n\nStatus: accepted\n")
    assert not commit(repo)[0]


@pytest.mark.parametrize(
    "config",
    [
        f"# Ours\nrepos:\n{THEIRS}\nfail_fast: true\n",
        "\ufeffrepos:  # all\r\n    -   repo: meta\r\n        hooks: [{id: identity}]\r\n",
        "repos: []  # none yet\nfail_fast: true\n",
    ],
)
def test_the_config_gains_one_hook_and_gives_it_back_exactly(repo, config):
    file = repo.write(CONFIG, config)
    assert "pre-commit install" in repo.run("install", "pre-commit").err
    ours, *others = yaml.safe_load(file.read_bytes())["repos"]
    assert (ours["hooks"][0]["id"], others) == ("adrl-stale", yaml.safe_load(config)["repos"])
    assert not repo.json("install", "pre-commit")["changed"]
    repo.json("install", "pre-commit", "--remove")
    assert file.read_bytes() == config.encode()


@pytest.mark.parametrize("config", ["repos: [", "- a", "repos: [{repo: meta, hooks: []}]"])
def test_a_config_that_cannot_be_added_to_is_left_alone(repo, config):
    file = repo.write(CONFIG, config)
    assert repo.run("install", "pre-commit").status == 2
    assert file.read_text() == config


def test_with_no_hook_one_is_made_and_removed(repo):
    repo.json("install", "pre-commit")
    went_through, shown = commit(repo)
    assert went_through
    assert WARNING in shown
    repo.json("install", "pre-commit", "--remove")
    assert not (repo.root / HOOK).exists()


@pytest.mark.parametrize(
    ("script", "mode", "goes_through"),
    [
        ("#!/usr/bin/env bash\nset -e\nexec false\n", 0o755, False),
        (f"#!{sys.executable}\nraise SystemExit(1)\n", 0o755, False),
        ("#!/bin/sh\nexit 1\n", 0o644, True),
    ],
)
def test_a_hook_that_is_there_still_has_its_say(repo, script, mode, goes_through):
    hook = repo.write(HOOK, script)
    hook.chmod(mode)
    repo.json("install", "pre-commit")
    assert not repo.json("install", "pre-commit")["changed"]
    went_through, shown = commit(repo)
    assert (went_through, WARNING in shown) == (goes_through, True)
    repo.json("install", "pre-commit", "--remove")
    assert (hook.read_text(), hook.stat().st_mode & 0o777) == (script, mode)


def test_a_committed_hook_names_no_path_of_this_machine(repo):
    repo.git("config", "core.hooksPath", ".husky/_")
    hook = repo.write(".husky/pre-commit", "npm test\n")
    repo.json("install", "pre-commit")
    assert (
        hook.read_text() == "# adrl: begin\n(adrl stale --quiet || true)\n# adrl: end\nnpm test\n"
    )


def test_hooks_that_other_repositories_share_are_not_touched(repo, tmp_path):
    repo.git("config", "core.hooksPath", str(tmp_path / "shared"))
    assert "shared_hooks" in repo.run("install", "pre-commit").err
    assert not (tmp_path / "shared").exists()


@pytest.mark.parametrize("config", [None, "repos: []\n"], ids=["git", "pre-commit"])
def test_with_enforce_a_commit_that_breaks_a_rule_is_refused(repo, config):
    def run_hook():
        if config:
            (ours,) = yaml.safe_load((repo.root / ".pre-commit-config.yaml").read_text())["repos"]
        command = shlex.split(ours["hooks"][0]["entry"]) if config else [".git/hooks/pre-commit"]
        environment = os.environ | {"PATH": path_with_adrl()}
        return subprocess.run(command, cwd=repo.root, env=environment).returncode

    if config:
        repo.write(".pre-commit-config.yaml", config)
    repo.json("rule", "add", repo.add("Use httpx", "accepted"), "--forbid-import", "requests")
    repo.json("install", "pre-commit")
    repo.json("install", "pre-commit", "--enforce")
    assert run_hook() == 0
    repo.write("app.py", "import requests\n")
    repo.git("add", "-A")
    assert run_hook() == 1
    repo.write(".adrl.toml", "[enforce")
    assert run_hook() == 1
    (repo.root / ".adrl.toml").unlink()
