import pytest

from tests.artifacts.merging import FakeGitHub


def rebase_merge(repo, github):
    commits = [repo.push("One", "a"), repo.push("Two", "a", "b"), repo.push("Three", "c")]
    github.add(7, "Add the export", commits)
    return commits


def test_a_rebase_merge_is_one_entry_over_all_its_commits(repo, github):
    commits = rebase_merge(repo, github)
    entry, _ = repo.update()
    assert entry["commits"] == commits[::-1]
    assert (entry["pr"], entry["author"], entry["files_changed"]) == (7, "@octocat", 3)
    assert "PRIVATE" not in repo.changelog
    assert (f"/repos/acme/shop/commits/{commits[0]}/pulls", "Bearer test-token") in github.requests


@pytest.mark.parametrize(("first", "then"), [([], ["--offline"]), (["--offline"], [])])
def test_online_and_offline_runs_never_duplicate_each_other(repo, github, first, then):
    rebase_merge(repo, github)
    assert len(repo.update(*first)) == (4 if first else 2)
    github.requests.clear()
    assert repo.update(*then) == []
    assert github.requests == []


def test_github_corrects_the_commit_message_and_its_text_stays_inert(repo, github):
    sha = repo.push("Fix an issue (#3)", "a")
    github.add(8, "Exact\n## [PR #9] Forged (2026-01-01)", [sha], login="x\n## y")
    entry = repo.update()[0]
    assert (entry["pr"], entry["author"]) == (8, "Ada Lovelace")
    assert len(repo.headings) == 2


def test_open_pull_requests_and_those_into_other_branches_are_not_merges(repo, github):
    sha = repo.push("Direct", "a")
    github.add(1, "Open", [sha], merged_at=None)
    github.add(2, "Release", [sha], merge_commit_sha="f" * 40)
    assert repo.update()[0]["pr"] is None


def test_without_merge_commit_sha_the_target_branch_decides(repo, github):
    sha = repo.push("Direct", "a")
    for number, target in ((2, "release"), (3, "main")):
        github.add(
            number, "Merged", [sha], base={"ref": target, "repo": {"default_branch": "main"}}
        )
        del github.pulls[sha][-1]["merge_commit_sha"]
    assert repo.update()[0]["pr"] == 3


@pytest.mark.parametrize(
    "fault", [(403, {}, "{}"), (500, {}, ""), (200, {}, "<html>"), (200, {}, '{"a": 1}')]
)
def test_when_github_fails_git_describes_the_rest(repo, github, fault):
    repo.push("Squashed (#3)", "a")
    github.faults["/"] = fault
    run = repo.run("changelog", "update")
    assert (run.status, len(github.requests)) == (0, 1)
    assert "GitHub could not be used" in run.err
    assert repo.headings[0].startswith("## [PR #3] Squashed")


def test_an_unpushed_commit_does_not_end_the_questions(repo, github):
    rebase_merge(repo, github)
    github.faults[repo.push("Local", "d")] = (422, {}, "{}")
    assert [entry["pr"] for entry in repo.update()] == [None, 7, None]


def test_the_limit_on_questions_never_splits_a_rebase_merge(repo, github):
    repo.push("Older", "z")
    rebase_merge(repo, github)
    repo.write(".adrl.toml", "changelog.github_limit = 1")
    assert [len(entry["commits"]) for entry in repo.update()] == [3, 1, 1]
    assert len(github.requests) == 4


def test_the_token_goes_only_to_the_host_that_the_environment_names(repo, github, monkeypatch):
    other = FakeGitHub()
    try:
        repo.git("remote", "add", "origin", f"{other.url}/acme/old.git")
        monkeypatch.delenv("GITHUB_REPOSITORY")
        github.faults["acme/old"] = (301, {"Location": "/repositories/1/x/pulls"}, "")
        github.faults["repositories"] = (301, {"Location": f"{other.url}/x/pulls"}, "")
        assert "301" in repo.run("changelog", "update", "--dry-run").err
        assert github.requests[1] == ("/repositories/1/x/pulls", "Bearer test-token")
        monkeypatch.delenv("GITHUB_API_URL")
        assert repo.run("changelog", "update").err == ""
    finally:
        other.stop()
    assert (other.requests, len(github.requests)) == ([], 2)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("GITHUB_TOKEN", "sec\nret", "token is malformed"),
        ("GITHUB_API_URL", "nonsense", "not an http"),
        ("GITHUB_REPOSITORY", "", "set GITHUB_REPOSITORY"),
    ],
)
def test_a_bad_environment_is_a_warning(repo, github, monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    run = repo.run("changelog", "update")
    assert (run.status, github.requests) == (0, [])
    assert cause in run.err
    assert "sec" not in run.err
