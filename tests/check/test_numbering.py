import json
import shutil

import pytest

from tests.check.folders import record
from tests.support import Project


@pytest.fixture
def started(project):
    record(project, "0001-a.md")
    project.commit()
    return project


def on_a_branch(project, branch, name):
    """By hand, so that only git knows of the number."""
    project.git("switch", "-qc", branch)
    record(project, name)
    project.commit()
    project.git("switch", "-q", "main")


def cloned(project, *options):
    clone = Project(project.root.parent / "clone")
    clone.git("clone", "-q", *options, project.root.as_uri(), ".")
    return clone


def test_two_branches_get_different_numbers_and_merge_cleanly(started):
    for branch, expected in (("one", "ADR-0002"), ("two", "ADR-0003")):
        started.git("switch", "-qc", branch, "main")
        assert started.add(branch) == expected
        started.commit()
        shutil.rmtree(started.root / ".git/adrl")
    started.git("merge", "-q", "--no-edit", "one")
    assert started.run("check").status == 0


def test_worktrees_adding_at_once_get_different_numbers(started):
    trees = [started, started.worktree("one"), started.worktree("two")]
    running = [tree.spawn("new", f"Use {tree.root.name}", "--json") for tree in trees]
    assert sorted(json.loads(each.communicate()[0])["number"] for each in running) == [2, 3, 4]


def test_an_uncommitted_file_in_any_worktree_holds_its_number(started):
    one, two = started.worktree("one"), started.worktree("two")
    record(two, "0005-b.md")
    assert one.add() == "ADR-0006"
    record(started, "0009-c.md")
    shutil.rmtree(two.root)
    assert one.add("Next") == "ADR-0010"


def test_remote_tracking_branches_count_as_soon_as_they_are_fetched(started):
    on_a_branch(started, "one", "0004-b.md")
    clone = cloned(started)
    assert clone.add() == "ADR-0005"
    on_a_branch(started, "two", "0008-c.md")
    clone.git("fetch", "-q")
    assert clone.add("Next") == "ADR-0009"


def test_the_number_of_a_deleted_record_is_not_reused(started):
    file = record(started, "0007-b.md")
    started.commit()
    file.unlink()
    started.commit()
    assert started.add() == "ADR-0008"
    started.git("clean", "-fdq")
    assert started.add() == "ADR-0009"


def test_a_stash_and_a_detached_head_count(started):
    record(started, "0003-b.md")
    started.git("stash", "-qu")
    assert started.add() == "ADR-0004"
    started.git("switch", "-q", "--detach")
    file = record(started, "0007-c.md")
    started.commit()
    file.unlink()
    assert started.add("Next") == "ADR-0008"


def test_a_number_given_while_resolving_a_merge_counts(started):
    on_a_branch(started, "one", "0002-b.md")
    started.git("switch", "-qc", "two")
    started.commit()
    started.git("merge", "--no-commit", "one")
    record(started, "0006-c.md")
    started.commit()
    started.git("switch", "-q", "main")
    assert started.add() == "ADR-0007"


def test_a_shallow_clone_sees_more_once_it_is_deepened(started):
    file = record(started, "0009-b.md")
    started.commit()
    file.unlink()
    started.commit()
    clone = cloned(started, "--depth=1")
    assert clone.add() == "ADR-0002"
    clone.git("fetch", "-q", "--unshallow")
    assert clone.add("Next") == "ADR-0010"


def test_tips_that_were_collected_and_tags_of_blobs_do_no_harm(started):
    on_a_branch(started, "one", "0002-b.md")
    started.git("tag", "blob", "HEAD:doc/adr/0001-a.md")
    assert started.add() == "ADR-0003"
    started.commit()
    started.git("branch", "-qD", "one")
    started.git("reflog", "expire", "--expire=now", "--all")
    started.git("gc", "-q", "--prune=now")
    on_a_branch(started, "two", "0006-c.md")
    run = started.run("new", "Next", "--json")
    assert (run.json["number"], run.err) == (7, "")


def test_the_users_git_settings_do_not_hide_numbers(started):
    for setting in ("log.follow", "diff.relative", "diff.noprefix", "log.decorate"):
        started.git("config", setting, "true")
    started.git("config", "color.ui", "always")
    on_a_branch(started, "one", "0004-café au lait.md")
    assert started.add() == "ADR-0005"


def test_a_branch_from_before_the_folder_moved_counts(started):
    on_a_branch(started, "one", "0004-b.md")
    started.git("mv", "doc", "docs")
    started.commit()
    assert started.add() == "ADR-0005"


def test_a_folder_that_is_the_whole_repository_or_a_submodule(project, tmp_path):
    inner = Project(tmp_path / "inner")
    inner.git("init", "-q")
    for name in ("0001-a.md", "0002-b.md"):
        inner.write(name, "# A\n\nStatus: accepted\n\n## Decision\n\nA.\n")
    inner.commit()
    inner.git("switch", "-qc", "one")
    inner.write("0004-b.md", "# B\n")
    inner.commit()
    inner.git("switch", "-q", "main")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.root), "doc/adr")
    assert project.add() == inner.add() == "ADR-0005"


def test_a_new_number_is_free_in_every_series_and_skips_unreadable_files(project):
    for name in ("0001-a.md", "api/0001-b.md", "api/0002-c.md", "9999-template.md"):
        record(project, name)
    assert project.json("new", "Next")["file"] == "0003-next.md"
    record(project, "0004-d.md", body="\0")
    assert project.add() == "ADR-0005"


def test_without_git_a_new_folder_in_the_same_place_starts_afresh(tmp_path):
    plain = Project(tmp_path)
    assert [plain.add("A"), plain.add("B")] == ["ADR-0001", "ADR-0002"]
    (plain.folder / "0002-b.md").unlink()
    assert plain.add("C") == "ADR-0003"
    shutil.rmtree(plain.folder)
    assert plain.add() == "ADR-0001"


def test_a_missing_git_program_costs_a_warning(started, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run = started.run("new", "Next", "--json")
    assert (run.json["number"], "Other branches were not checked" in run.err) == (2, True)


@pytest.mark.parametrize("notes", ["", "[]", '{"version": 1, "folders": {"doc/adr": 3}}'])
def test_damaged_notes_are_made_again(started, notes):
    on_a_branch(started, "one", "0004-b.md")
    started.write(".git/adrl/numbers.json", notes)
    assert started.add() == "ADR-0005"
