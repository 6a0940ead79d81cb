import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest
import yaml

from lifecycle.install.workflows import installed_source
from tests.artifacts.merging import CHANGELOG, Repo, path_with_adrl
from tests.assist.conftest import OBJECTION, PRIVACY
from tests.detectors.conftest import server  # noqa: F401
from tests.detectors.loopback import completion

SOURCE = "git+https://example.com/tools/adr-lifecycle@v1"
WORKFLOW = ".github/workflows/adrl-changelog.yml"
CHECK = ".github/workflows/adrl-check.yml"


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


@pytest.mark.parametrize("arguments", [[], ["--source", SOURCE, "--pull-request"]])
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
    check = steps(repo, CHECK)[3]
    repo.add()
    repo.commit()
    runner = repo.clone("runner")
    assert run_step(runner, check).returncode == 0
    runner.write("docs/decisions/0001-twin.md", "# Twin\n\nStatus: accepted\n")
    assert run_step(runner, check).returncode == 1


def test_the_check_workflow_reports_and_fails_a_pull_request_that_breaks_a_rule(repo, tmp_path):
    repo.json("install", "github")
    report, _, enforce = steps(repo, CHECK)[-3:]
    repo.json("rule", "add", repo.add("Use httpx", "accepted"), "--forbid-import", "requests")
    repo.commit()
    runner = repo.clone("runner")
    runner.write("app.py", "import requests\n")
    runner.commit()
    files = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "RUNNER_TEMP": str(tmp_path)}
    assert [run_step(runner, step, **files).returncode for step in (report, enforce)] == [0, 1]
    assert "app.py" in (tmp_path / "summary").read_text()
    assert json.loads((tmp_path / "adrl.sarif").read_text())["runs"][0]["results"]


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
    "source",
    [
        "adr-lifecycle",
        "git+https://a:b@example.com/x",
        "git+ssh://a:b@example.com/x",
        "./${{ github.token }}",
    ],
)
def test_an_unsafe_source_is_refused(repo, source):
    assert repo.run("install", "github", "--source", source).status == 2
    assert not (repo.root / ".github").exists()


def test_a_project_in_a_subfolder_is_run_from_there(repo):
    repo.write("shop/.adrl.toml", "changelog.branch = 'trunk'")
    Repo(repo.root / "shop").json("install", "github")
    assert steps(repo)[-1]["working-directory"] == "shop"
    assert 'branches: ["trunk"]' in (repo.root / WORKFLOW).read_text()


@pytest.mark.parametrize("has_main", [False, True])
def test_the_default_branch_is_the_one_that_is_watched(repo, has_main):
    repo.git(*(["checkout", "-qb"] if has_main else ["branch", "-m"]), "develop")
    project = repo.clone("clone") if has_main else repo
    if has_main:
        project.git("checkout", "-q", "main")
    project.json("install", "github")
    assert 'branches: ["develop"]' in (project.root / WORKFLOW).read_text()


def program(repo, name, script):
    """A PATH on which the script stands for a program that would need the network."""
    repo.write(f"../bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    return f"{repo.root.parent / 'bin'}{os.pathsep}{path_with_adrl()}"


def test_a_private_sources_token_goes_to_its_host_alone(repo):
    repo.json("install", "github", "--source", SOURCE)
    ask = "echo url=https://$host/a | GIT_TERMINAL_PROMPT=0 git credential fill"
    path = program(repo, "python", f"for host in example.org example.com; do {ask}; done")
    done = run_step(repo, steps(repo)[-2], PATH=path, ADRL_SOURCE_TOKEN="s3 $cret")
    assert done.stdout.split("\n")[1:-1] == [
        "host=example.com",
        "username=x-access-token",
        "password=s3 $cret",
    ]


def test_an_ssh_source_gets_its_key_for_the_installation_only_and_must_be_a_known_host(repo):
    run = repo.run("install", "github", "--source", "git@example.com:tools/adrl.git@v1")
    assert "ADRL_SOURCE_SSH_KEY" in run.err and "ADRL_SOURCE_KNOWN_HOSTS" in run.err
    program(repo, "ssh", 'echo "$2" "$6"; cat "$2" "${8#UserKnownHostsFile=}"')
    path = program(repo, "python", 'echo "$5"; sh -c "$GIT_SSH_COMMAND"')
    install = partial(run_step, repo, steps(repo)[-2], PATH=path, ADRL_SOURCE_SSH_KEY="KEY")
    refused = install()
    assert refused.returncode == 1 and "ADRL_SOURCE_KNOWN_HOSTS" in refused.stdout
    source, file, *given = install(ADRL_SOURCE_KNOWN_HOSTS="HOSTS").stdout.split()
    assert source == "git+ssh://git@example.com/tools/adrl.git@v1"
    assert given == ["StrictHostKeyChecking=yes", "KEY", "HOSTS"]
    assert not Path(file).exists()


def test_for_a_protected_branch_one_pull_request_is_opened_and_its_merge_starts_no_other(repo):
    repo.json("install", "github", "--pull-request")
    assert not repo.json("install", "github")["changed"]
    repo.push("First (#1)", "a")
    remote, log = repo.clone("remote.git", "--bare"), repo.write("../created", "")
    gh = f'if [ "$2" = list ]; then wc -l <{log}; else echo "$4 $6" >>{log}; fi'
    variables = {"PATH": program(repo, "gh", gh), "GITHUB_RUN_ID": "1"}
    for name in ("one", "two"):
        assert run_step(remote.clone(name), steps(repo)[-1], **variables).returncode == 0
    assert log.read_text() == "main adrl-changelog/main\n"
    assert remote.git("rev-parse", "main") == repo.git("rev-parse", "HEAD")
    merged = remote.clone("merged")
    merged.git("merge", "--no-ff", "-m", "Merge pull request #2", "origin/adrl-changelog/main")
    log.write_text("")
    assert run_step(merged, steps(repo)[-1], **variables).returncode == 0
    assert log.read_text() == ""


def test_in_a_merge_queue_the_change_is_held_against_the_queues_base(repo, tmp_path):
    repo.json("install", "github")
    workflow = yaml.safe_load((repo.root / CHECK).read_text())
    # YAML reads the key `on` as true.
    assert "merge_group" in workflow[True]
    assert "merge_group.base_sha" in workflow["jobs"]["check"]["env"]["QUEUE_BASE"]
    scripts = [step for step in steps(repo, CHECK)[3:] if "--base" in step.get("run", "")]
    scripts = [step for step in scripts if "REVIEW" not in step.get("if", "")]
    repo.json("rule", "add", repo.add("Use httpx", "accepted"), "--forbid-import", "requests")
    repo.write("old.py", "import requests\n")
    queue = {"GITHUB_BASE_REF": "", "QUEUE_BASE": repo.commit(), "RUNNER_TEMP": str(tmp_path)}
    queue["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary")
    runner = repo.clone("runner")
    runner.git("checkout", "-qb", "gh-readonly-queue/main/pr-1")
    for code, last in (("import httpx\n", 0), ("import requests\n", 1)):
        runner.write("app.py", code)
        runner.commit()
        assert [run_step(runner, step, **queue).returncode for step in scripts] == [0, 0, last]


def test_with_a_key_a_models_review_reaches_the_summary_and_fails_nothing(repo, server, tmp_path):  # noqa: F811
    repo.json("install", "github", "--source", SOURCE)
    install, _, review, report, _, enforce = steps(repo, CHECK)[2:]
    done = run_step(repo, install, PATH=program(repo, "python", 'echo "$5"'), REVIEW="true")
    assert done.stdout == f"adr-lifecycle[llm] @ {SOURCE}\n"
    repo.add("Protect customers", "accepted", decision=PRIVACY, scope=["src/**"])
    repo.commit()
    runner = repo.clone("runner")
    runner.write("src/a.py", "log(customer.address)\n")
    runner.commit()
    server.plays(completion({"objections": [OBJECTION]}))
    model = {"OPENAI_API_KEY": "key", "OPENAI_BASE_URL": server.url, "ADRL_LLM_MODEL": "any"}
    assert run_step(runner, review, **model).returncode == 0
    files = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "RUNNER_TEMP": str(tmp_path)}
    assert [run_step(runner, step, **files).returncode for step in (report, enforce)] == [0, 0]
    assert OBJECTION["reason"] in (tmp_path / "summary").read_text()
