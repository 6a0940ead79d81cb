import json
import os
import sys
from pathlib import Path

import octave_mcp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.text import one_line
from lifecycle.artifacts.state.formats import render
from lifecycle.hooks.respond import refresh_if_kept
from tests.artifacts.merging import Repo, path_with_adrl
from tests.planning.team import Team

STATE = ".hestai/context/current_state.oct"
AWKWARD_SUBJECTS = [
    'Say """hi""" \\" and end in \\',
    "Move C:\\new\\table to ```fence",
    "===END===",
    "K::v -> [a,b] // comment § {x} ⊕ vs true",
    "007",
    "null",
    "Cafe\u0301\tand \x1b[0m\u2028日本語 🎉",
    'GENERATED_AT::"2001-01-01T00:00:00Z"',
    "",
]


def clock_in(project, *arguments):
    return project.json("clock-in", "--no-tests", *arguments)


def as_octave_reads(text):
    def value_of(node):
        if isinstance(node, octave_mcp.Block):
            children = {child.key.lower(): value_of(child) for child in node.children}
            return list(children.values()) if "item_1" in children else children
        if isinstance(node.value, octave_mcp.ListValue):
            return node.value.items
        return getattr(node.value, "content", node.value)

    document = octave_mcp.parse(text)
    meta = {key.lower(): value for key, value in document.meta.items()}
    return {"meta": meta} | {node.key.lower(): value_of(node) for node in document.sections}


def user_config(text):
    file = Path(os.environ["ADRL_CONFIG_DIR"], "config.toml")
    file.parent.mkdir()
    file.write_text(text)


def python(code):
    return json.dumps([sys.executable, "-c", code])


def test_the_state_holds_what_the_project_says_now(repo):
    for number in range(1, 12):
        head = repo.push(f"Change <{number}> (#{number})")
    repo.update()
    repo.add("Use PostgreSQL", "accepted")
    repo.add("Use Redis")
    repo.service.reject_adr(repo.add("Use XML"), "Verbose")
    repo.write("docs/decisions/0009-broken.md", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    os.utime(repo.write(".hestai/context/PROJECT-CONTEXT.oct.md", "x"), (0, 86400))
    clock_in(repo)
    state = clock_in(repo)
    assert (state["git"]["branch"], state["git"]["commit"]) == ("main", head)
    subjects = [commit["subject"] for commit in state["git"]["recent_commits"]]
    assert subjects == [f"Change <{n}> (#{n})" for n in range(11, 1, -1)]
    newest = {"pr": 11, "sha": head[:7], "date": "2026-03-04", "title": "Change <11>"}
    assert state["changelog"]["recent_entries"][0] == newest
    assert state["context_files"] == [
        {"path": ".hestai/context/PROJECT-CONTEXT.oct.md", "modified_at": "1970-01-02T00:00:00Z"}
    ]
    assert state["decisions"] == {
        "in_force": [{"id": "ADR-0001", "title": "Use PostgreSQL", "status": "accepted"}],
        "open_hypotheses": [{"id": "ADR-0002", "title": "Use Redis", "epic": None}],
        "unreadable": ["0009-broken.md"],
    }


def test_blockers_are_those_that_hold_now(repo):
    team = Team(repo)
    team.reach("blocked", "E1")
    team.reach("planned", "E2")
    repo.write("docs/epics/E3.yaml", "[")
    state = clock_in(repo)
    e1, e2, e3 = state["epics"]
    assert (e1["state"], e1["blockers"]) == ("blocked", ["Because"])
    assert e2["blockers"] == ["E1 holds the lane, and is blocked."]
    assert (e3["state"], len(e3["blockers"])) == ("unknown", 1)
    assert state["decisions"]["open_hypotheses"][0]["epic"] == "E1"
    (repo.root / "docs/epics/E3.yaml").unlink()
    for signal in ("resume", "ralph_done", "bart_fail_implementation"):
        team.send(signal)
    (blocker,) = clock_in(repo.worktree("feature"))["epics"][0]["blockers"]
    assert blocker.endswith("is waiting to be fixed: Off by one")
    team.send("cancel")
    assert [epic["blockers"] for epic in clock_in(repo)["epics"]] == [[], []]


def test_octave_reads_the_same_values_as_json(repo):
    for subject in AWKWARD_SUBJECTS:
        repo.push(subject)
    repo.update()
    Team(repo).reach("blocked")
    state = clock_in(repo)
    assert state.pop("path") == STATE
    assert as_octave_reads((repo.root / STATE).read_text()) == state
    subjects = [commit["subject"] for commit in state["git"]["recent_commits"]]
    assert subjects[-2:-8:-1] == AWKWARD_SUBJECTS[:6]
    assert repo.json("stale")["condition"] == "fresh"


@given(st.text(st.sampled_from('\\"nt` :=/[]') | st.characters(), max_size=20))
def test_octave_reads_back_any_text(text):
    text = one_line(text)
    state = {
        "meta": {"type": "ADRL_CURRENT_STATE", "version": 1, "commit": None},
        "git": {"unavailable": f"{text}."},
        "epics": [{"id": text, "title": text, "state": "blocked", "blockers": [text, text]}],
    }
    assert as_octave_reads(render(state, "octave")) == state


@pytest.mark.parametrize(
    ("config", "arguments", "path", "opening"),
    [
        ("", ["--format", "json"], ".hestai/context/current_state.json", "{"),
        ("state.format = 'markdown'", [], ".hestai/context/current_state.md", "---"),
        ("state.path = 'STATE.md'", [], "STATE.md", "---"),
        ("state.path = 'now.oct.md'", [], "now.oct.md", "==="),
    ],
)
def test_the_path_and_format_can_be_chosen(repo, config, arguments, path, opening):
    repo.write(".adrl.toml", config)
    repo.push("<script>|@everyone")
    clock_in(repo, *arguments)
    text = (repo.root / path).read_text()
    assert text.startswith(opening)
    assert ("<script>" in text) is (opening != "---")
    found = repo.json("stale")
    assert (found["path"], found["stale"], found["commits_behind"]) == (path, False, 0)


def test_what_is_unavailable_says_why_and_the_rest_is_written(tmp_path, monkeypatch):
    plain = Repo(tmp_path / "plain")
    plain.add("Use PostgreSQL", "accepted")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setattr("lifecycle.artifacts.state.clock_in.find_spec", lambda name: None)
    assert "1 in force" in plain.run("clock-in").out
    state = as_octave_reads((plain.root / STATE).read_text())
    assert state["git"] == {"unavailable": "plain is not in a git repository."}
    assert state["tests"] == {"unavailable": "pytest is not installed."}
    assert "adrl changelog update" in state["changelog"]["unavailable"]


def test_a_repository_with_no_commit_or_no_branch_has_a_state(project):
    assert clock_in(project)["git"] == {"branch": "main", "commit": None, "recent_commits": []}
    project.git("checkout", "-q", project.commit())
    assert "detached at" in project.run("clock-in", "--no-tests").out


def test_tests_are_counted_as_pytest_collects_them(repo, monkeypatch):
    monkeypatch.setenv("PATH", path_with_adrl())
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    repo.write("pytest.ini", "[pytest]\naddopts = -qq -s -k 'not slow'\n")
    repo.write(
        "test_a.py",
        "import pytest\nprint('99 tests collected')\n"
        "@pytest.mark.parametrize('n', range(3))\ndef test_n(n): pass\ndef test_slow(): pass\n",
    )
    before = repo.snapshot()
    assert repo.json("clock-in", "--trust")["tests"] == {"count": 3}
    assert repo.snapshot().keys() - before.keys() == {STATE}
    repo.write("test_b.py", "import missing_module\n")
    assert "missing_module" in repo.json("clock-in", "--trust")["tests"]["unavailable"]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ("test_command = 'echo 42'", 42),
        ("test_command = ['echo', '3/5 tests collected (2 deselected) in 0.1s']", 3),
        ("test_command = 'echo done'", "printed neither a number"),
        (f"test_command = {python('print(0); exit(3)')}", "exited with status 3"),
        ("test_command = 'no-such-program'", "could not be started"),
        ("test_command = 'sleep 60'\ntest_timeout = 0.05", "timed out after 0.05 s"),
        ("test_command = 'echo 42'\ncount_tests = false", "turned off"),
    ],
)
def test_counting_can_be_replaced_and_never_makes_up_a_zero(repo, settings, wanted):
    repo.write(".adrl.toml", f"[state]\n{settings}")
    tests = repo.json("clock-in", "--trust")["tests"]
    assert tests == {"count": wanted} if isinstance(wanted, int) else wanted in tests["unavailable"]


def test_the_start_up_hook_refreshes_only_a_state_that_is_kept(repo):
    payload = json.dumps(
        {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo.root)}
    )
    repo.add()
    before = repo.snapshot()
    repo.run("hook", "claude", stdin=payload)
    assert repo.snapshot() == before
    clock_in(repo)
    head = repo.push("Newer")
    repo.run("hook", "claude", stdin=payload)
    assert head in (repo.root / STATE).read_text()


@pytest.mark.parametrize(
    ("project_settings", "user_settings", "has_run"),
    [
        ("count_tests_in_hooks = true", "{command}", False),
        ("{command}", "count_tests_in_hooks = true", False),
        ("", "count_tests_in_hooks = true\n{command}", True),
    ],
)
def test_a_hook_runs_code_only_on_the_users_own_word(
    repo, project_settings, user_settings, has_run
):
    command = "test_command = ['touch', 'ran']"
    repo.write(".adrl.toml", f"[state]\n{project_settings.format(command=command)}")
    user_config(f"[state]\n{user_settings.format(command=command)}")
    repo.json("clock-in", "--trust")
    (repo.root / "ran").unlink(missing_ok=True)
    refresh_if_kept(repo.service.workspace)
    assert (repo.root / "ran").exists() is has_run


def test_a_hook_never_overwrites_a_file_that_the_config_points_it_at(repo):
    repo.write(".adrl.toml", "state.path = 'README.md'")
    before = repo.snapshot()
    refresh_if_kept(repo.service.workspace)
    assert repo.snapshot() == before


@pytest.mark.parametrize(
    ("files", "arguments", "code"),
    [
        ({}, ["--output", "README.md"], "not_a_state_file"),
        ({}, ["--output", "../state.oct"], "outside_folder"),
        ({}, ["--output", ".git/hooks/pre-commit"], "bad_state_path"),
        ({".hestai": "a file"}, ["--no-tests"], "write_failed"),
        ({STATE: 'META:\n  TYPE::"ADRL_CURRENT_STATE"\n  VERSION::2\n'}, [], "newer_format"),
        ({".adrl.toml": "state.format = 'xml'"}, [], "bad_config"),
        ({".adrl.toml": "state.context_files = '../*'"}, ["--no-tests"], "bad_config"),
        ({".adrl.toml": "state.test_command = 'a \"b'"}, [], "bad_config"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(repo, files, arguments, code):
    for name, text in files.items():
        repo.write(name, text)
    before = repo.snapshot()
    assert repo.run("clock-in", "--json", *arguments).json["error"]["code"] == code
    assert repo.snapshot() == before


def test_pytests_zero_is_no_count_of_a_project_in_another_language(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    assert repo.json("clock-in", "--trust")["tests"] == {"count": 0}
    repo.write("package.json", "{}")
    assert "test_command" in repo.json("clock-in", "--trust")["tests"]["unavailable"]


@pytest.mark.parametrize("config", ["", '[state]\ntest_command = ["touch", "RAN"]'])
def test_nothing_is_run_until_it_is_trusted_and_the_rest_is_written(repo, config):
    repo.write(".adrl.toml", config)
    repo.write("conftest.py", "open('RAN', 'w')")
    state, ran = repo.json("clock-in"), repo.root / "RAN"
    assert "--trust" in state["tests"]["unavailable"] and state["git"]["commit"]
    assert not ran.exists()
    for flags in (["--trust"], []):
        repo.json("clock-in", *flags)
        ran.unlink()
    repo.write(".adrl.toml", '[state]\ntest_command = ["touch", "RAN", "MORE"]')
    assert "--trust" in repo.json("clock-in")["tests"]["unavailable"]
    assert not ran.exists()
