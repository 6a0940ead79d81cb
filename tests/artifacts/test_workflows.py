import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from lifecycle.integrations.install.workflows import installed_source
from tests.artifacts.merging import CHANGELOG, Repo, path_with_adrl

SOURCE = "git+https://example.com/tools/adr-lifecycle@v1"
WORKFLOW = ".github/workflows/adrl-changelog.yml"


def steps(repo, name=WORKFLOW):
    (job,) = yaml.safe_load((repo.root / name).read_text())["jobs"].values()
    return job["steps"]


def run_step(runner, step, **variables):
    """As a runner does, but for `${{ }}` values, which it leaves empty."""
    own = {name: "" if "${{" in value else value for name, value in step.get("env", {}).items()}
    branch = {"GITHUB_REF": "refs/heads/main", "GITHUB_REF_NAME": "main", "GITHUB_BASE_REF": "main"}
    return subprocess.run(
        ["bash", "-e", "-c", step["run"]],
        cwd=runner.root / step.get("working-directory", "."),
        env={**os.environ, "PATH": path_with_adrl(), **own, **branch, **variables},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("arguments", [[], ["--source", SOURCE]])
def test_the_workflows_pass_actionlint(repo, arguments):
    actionlint = os.environ.get("ADRL_TEST_ACTIONLINT") or shutil.which("actionlint")
    if not actionlint:
        pytest.skip("actionlint is not installed")
    repo.write(".adrl.toml", "changelog.path = 'my docs/it: \"is\" $(x).md'")
    files = [file["path"] for file in repo.json("install", "github", *arguments)["files"]]
    path = f"{Path(actionlint).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run([actionlint, *files], capture_output=True, env={"PATH": path})
    assert (len(files), done.returncode) == (2, 0), done.stdout


def test_the_run_that_loses_a_race_retries_and_nothing_is_doubled(repo, tmp_path):
    repo.json("install", "github", "--source", SOURCE)
    update = steps(repo)[-1]
    repo.push("First (#1)", "a")
    remote = repo.clone("remote.git", "--bare")
    slow, quick = remote.clone("slow"), remote.clone("quick")
    slow.write("untracked.txt", "must not be committed")
    # Between the slow run's commit and its push, another merge lands and that one's run finishes.
    repo.push("Second (#2)", "b")
    script = repo.write("../step.sh", update["run"])
    slow.write(
        ".git/hooks/pre-push",
        f'#!/bin/sh\nrm "$0"\nunset GIT_DIR\ncd {repo.root} && git push -q {remote.root} main\n'
        f"cd {quick.root} && GITHUB_RUN_ID=101 bash -e {script}\n"
        f"cd {repo.root} && git pull -q {remote.root} main\n"
        f"git commit -q --allow-empty -m 'Third (#3)' && git push -q {remote.root} main\n",
    ).chmod(0o755)
    done = run_step(slow, update, GITHUB_RUN_ID="100")
    assert done.returncode == 0, done.stderr
    assert "rejected" in done.stderr
    result = remote.clone("result")
    assert [h.split()[-2] for h in result.headings] == ["Third", "Second", "First", "Start"]
    subjects = result.git("log", "-3", "--format=%s").split("\n")
    assert subjects[0] == "Update the changelog for PR #3 (run 100)"
    assert subjects[2].startswith("Update the changelog for PR #2, PR #1, ")
    assert result.git("show", "--name-only", "--format=") == CHANGELOG
    assert run_step(quick, update, GITHUB_RUN_ID="102").returncode == 0
    assert remote.git("rev-parse", "main") == result.git("rev-parse", "HEAD")


def test_the_check_workflow_fails_a_pull_request_that_breaks_a_record(repo):
    repo.json("install", "github")
    check = steps(repo, ".github/workflows/adrl-check.yml")[-1]
    repo.add()
    repo.commit()
    runner = repo.clone("runner")
    assert run_step(runner, check).returncode == 0
    runner.write("docs/decisions/0001-twin.md", "# Twin\n\nStatus: accepted\n")
    assert run_step(runner, check).returncode == 1


def test_with_no_known_source_nothing_is_installed_by_name(repo, monkeypatch):
    monkeypatch.setattr("importlib.metadata.PathDistribution.read_text", lambda *_: None)
    assert "--source" in repo.run("install", "github").err
    done = run_step(repo, steps(repo)[-2])
    assert done.returncode == 1
    assert "ADRL_SOURCE" in done.stdout


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://ada:secret@example.com/a.git", "git+https://example.com/a.git@abc"),
        ("file:///home/ada/a", ""),
    ],
)
def test_the_default_source_is_where_this_copy_came_from(monkeypatch, url, source):
    origin = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    monkeypatch.setattr("importlib.metadata.PathDistribution.read_text", lambda *_: origin)
    assert installed_source() == source


def test_installing_is_repeatable_and_spares_an_edited_workflow(repo):
    before = repo.snapshot()
    assert repo.json("install", "github", "--dry-run")["changed"]
    assert repo.snapshot() == before
    repo.json("install", "github", "--source", SOURCE)
    assert not repo.json("install", "github")["changed"]
    assert repo.json("install", "github", "--source", f"{SOURCE}.1")["changed"]
    repo.write(WORKFLOW, (repo.root / WORKFLOW).read_text().replace("ubuntu-latest", "own"))
    assert "edited_workflow" in repo.run("install", "github", "--remove").err
    repo.json("install", "github", "--remove", "--force")
    assert repo.snapshot() == before


@pytest.mark.parametrize(
    "source", ["adr-lifecycle", "git+https://a:b@example.com/x", "./${{ github.token }}"]
)
def test_an_unsafe_source_is_refused(repo, source):
    assert repo.run("install", "github", "--source", source).status == 2
    assert not (repo.root / ".github").exists()


def test_a_project_in_a_subfolder_is_run_from_there(repo):
    repo.write("shop/.adrl.toml", "changelog.branch = 'trunk'")
    Repo(repo.root / "shop").json("install", "github")
    assert steps(repo)[-1]["working-directory"] == "shop"
    assert 'branches: ["trunk"]' in (repo.root / WORKFLOW).read_text()
