"""A change is killed, the user runs git, and only then does adrl run again."""

import itertools
import json
import os
import random
import shutil
import subprocess

import pytest

from tests.faults import operations
from tests.faults.injection import KILLED, run_with_fault
from tests.faults.test_interrupted_writes import copy_of, half_done, state, statuses  # noqa: F401

COMMIT = "add -A; commit -m Half --allow-empty"
#: After these adrl may finish the change, since nothing has been decided about it.
HARMLESS = ["status", "add -A", "tag mark", "branch later", "pack-refs --all"]
DECISIVE = [
    f"{COMMIT}; checkout -b other",
    COMMIT,
    "commit -a --amend --no-edit",
    "reset --hard; clean -fd",
    "reset --hard",
    "restore .; clean -fd",
    "stash -u",
    "stash -u; stash pop",
    "checkout -b other",
    "checkout --detach",
    "checkout -f -b other; checkout main",
]


def git(project, commands):
    for command in commands.split("; "):
        subprocess.run(["git", *command.split()], cwd=project.root, capture_output=True)


def visible(project):
    return {name: data for name, data in state(project).items() if not name.endswith(".adrl-tmp")}


def across_folders(project):
    for package in ("web", "core"):
        text = f"# 1. Use {package}\n\n## Status\n\nAccepted\n\n## Decision\n\nDo.\n"
        project.write(f"packages/{package}/docs/adr/0001-use-{package}.md", text)
    project.write(".adrl.toml", "")
    return ["supersede", "core:ADR-0001", "--by", "web:ADR-0001"]


def kills(project, command):
    for step in itertools.count(1):
        victim = copy_of(project, f"step-{step}")
        if run_with_fault(victim, command, "kill", step) != KILLED:
            return
        yield victim


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "operation", [operations.new, operations.renumber, operations.epic_decision, across_folders]
)
def test_random_git_command_after_a_kill_is_never_overridden(project, operation):
    command = operation(project)
    project.commit()
    finished = copy_of(project, "finished")
    finished.json(*command)
    before, after = visible(project), visible(finished)
    chance, halves = random.Random(operation.__name__), 0
    for killed in kills(project, command):
        is_half = visible(killed) not in (before, after)
        halves += is_half
        for commands in chance.sample(HARMLESS + DECISIVE, 5 if is_half else 1):
            victim = copy_of(killed, f"{killed.root.name}-{chance.random()}")
            git(victim, commands)
            left = visible(victim)
            run = victim.run("list")
            assert run.status == 0
            if commands in HARMLESS:
                assert visible(victim) in (before, after), commands
            else:
                assert visible(victim) == left, commands
                assert left in (before, after) or "`adrl recover`" in run.err, commands
    assert halves


@pytest.mark.parametrize("commands", DECISIVE)
def test_each_decisive_git_command_stands(half_done, commands):  # noqa: F811
    git(half_done, commands)
    left = visible(half_done)
    half_done.json("list")
    assert visible(half_done) == left


def test_committed_record_survives_a_new_branch(project):
    command = operations.new(project)
    project.commit()
    seen = 0
    for victim in kills(project, command):
        git(victim, f"{COMMIT}; checkout -b other")
        victim.json("list")
        seen += len(victim.json("list")) == 2
        assert victim.git("status", "--porcelain") == ""
    assert seen


@pytest.mark.parametrize("has_git", [True, False])
def test_change_across_folders_is_finished_from_anywhere(project, has_git):
    command = across_folders(project)
    if not has_git:
        shutil.rmtree(project.root / ".git")
    finished = copy_of(project, "finished")
    finished.json(*command)
    outcomes = []
    for victim in kills(project, command):
        type(victim)(victim.root / "packages/web").json("list")
        outcomes.append([visible(project), visible(finished)].index(visible(victim)))
    assert set(outcomes) == {0, 1}


@pytest.fixture
def set_aside(half_done):  # noqa: F811
    git(half_done, "checkout -b other")
    assert "`adrl recover`" in half_done.run("list").err
    return half_done


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("--finish", ["superseded", "superseded", "accepted"]),
        ("--undo", ["accepted", "accepted", "proposed"]),
    ],
)
def test_recover_settles_what_was_set_aside(set_aside, flag, expected):
    left = set_aside.snapshot()
    assert set_aside.run("list").err == ""
    assert "interrupted_change" in set_aside.run("check", "--json").out
    [waiting] = set_aside.json("recover")
    assert sorted(file["state"] for file in waiting["files"]) == ["made", "not made", "not made"]
    assert "+status" in set_aside.run("recover").out
    set_aside.json("recover", flag, "--dry-run")
    assert set_aside.snapshot() == left
    set_aside.json("recover", flag)
    assert (statuses(set_aside), set_aside.json("recover")) == (expected, [])
    assert visible(set_aside) == state(set_aside)


def test_recover_overwrites_no_edit_and_can_discard(set_aside):
    file = next(set_aside.folder.glob("0002*"))
    file.write_text(file.read_text() + "\nMine.\n")
    left = visible(set_aside)
    assert set_aside.run("recover", "--finish", "--undo").status == 2
    assert "edited_meanwhile" in set_aside.run("recover", "--finish").err
    set_aside.json("recover", "--discard")
    assert state(set_aside) == left
    assert "No interrupted change" in set_aside.run("recover").out
    assert set_aside.run("recover", "--undo").status == 2


def test_file_that_the_user_took_back_is_not_written_again(half_done):  # noqa: F811
    git(half_done, "restore .")
    half_done.json("list")
    assert half_done.git("status", "--porcelain") == ""


def test_edit_to_a_file_that_was_already_written_is_left_alone(half_done):  # noqa: F811
    file = half_done.root / half_done.git("diff", "--name-only")
    file.write_text(file.read_text() + "\nMine.\n")
    left = half_done.snapshot()
    assert "`adrl recover`" in half_done.run("list").err
    assert half_done.snapshot() == left


@pytest.mark.parametrize("commands", ["status", "reset --hard"])
def test_older_journal_is_finished_only_if_git_has_not_moved(half_done, commands):  # noqa: F811
    file = half_done.service.workspace.journal_file
    body = json.loads(file.read_text())
    file.write_text(json.dumps({key: body[key] for key in ("version", "head", "files")}))
    os.utime(half_done.root / ".git/logs/HEAD", (1, 1))
    os.utime(file, (2, 2))
    git(half_done, commands)
    assert statuses(half_done)[2] == ("accepted" if commands == "status" else "proposed")
