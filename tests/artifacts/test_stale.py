import datetime as dt
import os
import subprocess
import sys

import pytest

STATE = ".hestai/context/current_state.oct"


def keep_state(repo, hours_old, commit=None, encoding="utf-8"):
    made = dt.datetime.now(dt.UTC) - dt.timedelta(hours=hours_old)
    commit = commit or repo.git("rev-parse", "HEAD")
    meta = (
        f'TYPE::ADRL_CURRENT_STATE\r\n  GENERATED_AT::"{made.isoformat()}"\r\n  COMMIT::"{commit}"'
    )
    return repo.write(STATE, f"===CURRENT_STATE===\r\nMETA:\r\n  {meta}\r\n".encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_old_state_is_warned_of_though_its_file_is_new(repo, encoding):
    keep_state(repo, 24.1, encoding=encoding)
    repo.push("One")
    repo.push("Two")
    warning = (
        f"warning: {STATE} is stale: 24 hours old and 2 commits behind. Run `adrl clock-in`.\n"
    )
    assert repo.run("stale") == (0, "", warning)


def test_a_fresh_state_is_fresh_though_its_file_is_old(repo):
    os.utime(keep_state(repo, 23.9), (0, 0))
    assert repo.run("stale") == (0, f"{STATE} is fresh: 23 hours old and 0 commits behind.\n", "")
    assert repo.run("stale", "--quiet") == (0, "", "")


def test_the_limit_can_be_set(repo):
    keep_state(repo, 2)
    repo.write(".adrl.toml", "state.max_age_hours = 1")
    assert repo.json("stale")["stale"]
    assert not repo.json("stale", "--max-age", "3")["stale"]


def test_a_state_that_cannot_be_trusted_says_why(repo):
    assert "is missing" in repo.run("stale").err
    repo.write(STATE, b"\0\1")
    assert "no time that can be read" in repo.run("stale").err
    keep_state(repo, -5)
    assert "in the future" in repo.run("stale").err
    keep_state(repo, 100, commit="f" * 40)
    assert "4 days old, and made at commit fffffff, which is not known" in repo.run("stale").err
    assert repo.json("stale")["commits_behind"] is None


@pytest.mark.parametrize(
    ("config", "arguments"), [("[", []), ("state.max_age_hours = 'x'", []), ("", ["--nope"])]
)
def test_it_exits_0_even_on_bad_config_or_usage(repo, config, arguments):
    repo.write(".adrl.toml", config)
    run = repo.run("stale", *arguments)
    assert (run.status, run.err[:6]) == (0, "error:")


def test_it_starts_without_the_heavy_libraries(repo):
    keep_state(repo, 1)
    code = "import sys, lifecycle.cli.main as m, lifecycle.artifacts.state; m.main(['stale']); "
    done = subprocess.run([sys.executable, "-c", code + "print(*sys.modules)"], capture_output=True)
    loaded = set(done.stdout.decode().split())
    assert "fresh:" in loaded
    assert not loaded & {"pydantic", "yaml", "markdown_it", "rich", "asyncio", "filelock"}
