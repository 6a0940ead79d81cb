import os
import shutil
from pathlib import Path

import pytest

from detectors.results import Draft
from lifecycle.capture.inbox import Inbox
from lifecycle.project.private_state import writer_lock
from tests.faults.sandbox import read_only
from tests.faults.test_interrupted_writes import half_done, statuses  # noqa: F401

FINISHED = ["superseded", "superseded", "accepted"]


def cache():
    (folder := Path(os.environ["ADRL_CACHE_DIR"])).mkdir(exist_ok=True)
    return folder


def sandbox(project):
    """As Codex has it: only the work tree can be written."""
    return read_only(project.root / ".git", cache())


@pytest.mark.parametrize("is_first_use", [True, False])
def test_writes_work_and_leave_git_only_the_records(project, is_first_use):
    project.add("Old", "accepted")
    project.commit()
    if is_first_use:
        shutil.rmtree(project.root / ".git/adrl")
        shutil.rmtree(cache())
    with sandbox(project):
        assert project.json("new", "Dry", "--dry-run")["id"] == "ADR-0002"
        project.json("new", "Use Kafka", "--decision", "D", "--supersedes", 1)
        project.json("accept", 2)
        project.json("changelog", "update", "--offline")
        project.json("clock-in", "--no-tests")
        assert statuses(project) == ["superseded", "accepted"]
        assert "ADR-0002" in project.run("search", "kafka").out
        assert project.run("check").status == 0
    assert ".adrl" not in project.git("status", "--porcelain", "-uall")
    assert statuses(project) == ["superseded", "accepted"]


def test_write_works_when_only_the_adr_folder_is_writable(project):
    project.add()
    folder = project.folder
    with read_only(project.root, cache()):
        for path in (folder, *folder.iterdir()):
            path.chmod(0o755)
        assert project.json("accept", 1)["status"] == "accepted"


def test_write_works_without_git_and_with_a_read_only_cache(project):
    shutil.rmtree(project.root / ".git")
    with read_only(cache()):
        assert project.json("new", "T")["id"] == "ADR-0001"


@pytest.mark.parametrize("has_git", [True, False])
def test_writers_inside_and_outside_exclude_each_other(project, has_git):
    project.write(".adrl.toml", "lock_timeout = 0.05\n")
    if not has_git:
        shutil.rmtree(project.root / ".git")
    locked = [cache(), *([project.root / ".git"] if has_git else [])]
    with read_only(*locked):
        (inside := writer_lock(project.service.workspace)).__enter__()
    assert project.run("new", "T", "--json").json["error"]["code"] == "lock_timeout"
    inside.__exit__(None, None, None)
    with writer_lock(project.service.workspace), read_only(*locked):
        assert project.run("new", "T", "--json").json["error"]["code"] == "lock_timeout"


def test_journal_that_cannot_be_removed_is_settled_once(half_done):  # noqa: F811
    with sandbox(half_done):
        assert "Finished an interrupted change" in half_done.run("list").err
        half_done.json("undo", 3, "--reason", "Mistake")
        assert half_done.run("list").err == ""
    assert half_done.run("list").err == ""
    assert statuses(half_done) == ["accepted", "accepted", "proposed"]
    assert not half_done.service.workspace.journal_file.exists()
    assert not list(half_done.root.glob(".adrl-local/closed*"))


def test_reads_work_beside_a_journal_when_nothing_can_be_written(half_done):  # noqa: F811
    with read_only(half_done.root, cache()):
        run = half_done.run("list", "--json")
        assert (run.status, len(run.json), "half made" in run.err) == (0, 3, True)
        assert half_done.run("new", "T", "--dry-run").status == 0
        assert half_done.run("new", "T", "--json").json["error"]["code"] == "write_failed"
    assert statuses(half_done) == FINISHED


def test_change_set_aside_in_a_sandbox_can_be_finished_outside(half_done):  # noqa: F811
    half_done.git("switch", "-q", "-c", "other")
    with sandbox(half_done):
        assert "`adrl recover`" in half_done.run("list").err
    assert len(half_done.json("recover")) == 1
    half_done.json("recover", "--finish")
    assert statuses(half_done) == FINISHED


def test_change_cut_short_in_a_sandbox_is_finished_outside(project, monkeypatch):
    project.add("Old", "accepted")
    project.add("New", "accepted")
    replace, made = os.replace, []

    def fail_after_one_record(source, target):
        if str(target).endswith(".md"):
            if made:
                raise OSError(5, "Input/output error")
            made.append(target)
        replace(source, target)

    with sandbox(project), monkeypatch.context() as patch:
        patch.setattr(os, "replace", fail_after_one_record)
        assert "write_interrupted" in project.run("supersede", 1, "--by", 2).err
    assert "Finished an interrupted change" in project.run("list").err
    assert statuses(project) == ["superseded", "accepted"]


def test_private_state_is_one_on_both_sides_and_in_every_worktree(project):
    from lifecycle.project.private_state import read_state, state_folder, write_state

    project.commit()
    here, there = project.service.workspace, project.worktree("side").service.workspace
    for turn in range(3):
        write_state(here, "notes/a", b"outside %d" % turn)
        with sandbox(project):
            assert read_state(there, "notes/a") == b"outside %d" % turn
            write_state(there, "notes/a", b"inside")
            assert state_folder(there, "logs") == there.root / ".adrl-local/logs"
        assert read_state(here, "notes/a") == b"inside"
    with sandbox(project):
        write_state(there, "notes/a", None)
    assert read_state(here, "notes/a") is None


@pytest.mark.parametrize("is_link", [False, True])
def test_state_that_came_with_the_repository_is_neither_read_nor_written(project, is_link):
    from lifecycle.project.private_state import read_state, write_state

    project.write(f"{'src' if is_link else '.adrl-local'}/notes", "planted")
    if is_link:
        (project.root / ".adrl-local").symlink_to("src")
    project.commit()
    workspace = project.service.workspace
    assert read_state(workspace, "notes") is None
    with sandbox(project):
        write_state(workspace, "notes", b"ours")
    assert read_state(workspace, "notes") == b"ours"
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("command", [["inbox", "list"], ["list"], ["new", "T"]])
def test_items_from_a_sandbox_outlast_git_clean_once_a_command_ran_outside(project, command):
    project.commit()
    with sandbox(project):
        Inbox(project.service.workspace).add(Draft("Use Vault"))
    project.json(*command)
    project.git("clean", "-fdxq")
    assert [item["title"] for item in project.json("inbox", "list")] == ["Use Vault"]


def test_without_git_the_inbox_and_used_numbers_outlast_the_cache(project):
    shutil.rmtree(project.root / ".git")
    project.add("Kept")
    project.add("Deleted")
    Inbox(project.service.workspace).add(Draft("Use Vault"))
    next(project.folder.glob("0002*")).unlink()
    shutil.rmtree(cache())
    assert len(project.json("inbox", "list")) == 1
    assert project.add("Next") == "ADR-0003"


def test_without_git_an_inbox_that_an_older_release_left_in_the_cache_is_read(project):
    shutil.rmtree(project.root / ".git")
    workspace = project.service.workspace
    Inbox(workspace).add(Draft("Use Vault"))
    (workspace.state_dir / "inbox.json").rename(workspace.cache_dir / "inbox.json")
    Inbox(workspace).add(Draft("Use Kafka"))
    shutil.rmtree(cache())
    assert len(project.json("inbox", "list")) == 2
