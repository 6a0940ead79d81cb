"""Reading the history: caches, processes, and clones that lack part of it."""

import subprocess

import pytest

from lifecycle.discover.stream import HistoryStream
from tests.support import Project


def clone(shop, *options):
    shop.project.git("config", "uploadpack.allowFilter", "true")
    shop.project.git("clone", "-q", *options, shop.project.root.as_uri(), "../clone")
    return Project(shop.project.root.parent / "clone")


def test_a_second_run_reads_only_new_commits_with_as_many_processes(shop, monkeypatch):
    read, started, commits, start = [], [], HistoryStream.commits, subprocess.Popen.__init__
    monkeypatch.setattr(HistoryStream, "commits", lambda s, x: read.append(len(x)) or commits(s, x))

    def processes():
        with monkeypatch.context() as patched:
            patched.setattr(
                subprocess.Popen, "__init__", lambda *a, **k: started.append(1) or start(*a, **k)
            )
            started.clear()
            shop.found()
        return len(started)

    first = processes()
    shop.commit("2023-01-01", "Add Redis", {"requirements.txt": "redis"})
    assert (processes(), read) == (first, [6, 1])


def test_a_rewritten_history_leaves_nothing_behind(shop):
    assert "Abandon Kafka" in shop.found()
    shop.project.git("reset", "-q", "--hard", shop.removed)
    assert "Abandon Kafka" not in shop.found()


def test_a_shallow_clone_says_what_is_missing_and_gives_no_false_date(shop):
    shallow = clone(shop, "--depth", "1")
    run = shallow.run("discover", "--json")
    assert "shallow" in run.err
    assert {each["title"]: each["date"] for each in run.json} == {
        "Use Express as the web framework": None,
        "Use Day.js for dates": None,
    }
    shallow.git("fetch", "-q", "--unshallow")
    assert shallow.json("discover") == list(shop.found().values())


@pytest.mark.parametrize("lacking", ["blob:none", "tree:0"])
def test_a_partial_clone_says_what_is_missing_and_fetches_nothing(shop, lacking):
    partial = clone(shop, f"--filter={lacking}")
    objects = sorted((partial.root / ".git/objects").rglob("*"))
    run = partial.run("discover", "--json")
    assert (run.status, "partial" in run.err) == (0, True)
    assert {each["date"] for each in run.json if each["kind"] == "adopted"} <= {None}
    assert any("Express" in each["title"] for each in run.json)
    assert sorted((partial.root / ".git/objects").rglob("*")) == objects


def test_a_project_below_the_top_sees_only_its_own_files(story):
    files = {"web/.adrl.toml": "", "web/package.json": ["react"], "requirements.txt": "django"}
    story.commit("2020-01-01", "Start", files)
    (found,) = Project(story.project.root / "web").json("discover")
    assert found["evidence"][0]["file"] == "package.json"


def test_an_empty_repository_has_nothing_and_a_plain_folder_is_refused(project, tmp_path):
    assert "no decision" in project.run("discover").out
    assert Project(tmp_path / "plain").run("discover", "--json").json["error"]["code"] == "no_git"
