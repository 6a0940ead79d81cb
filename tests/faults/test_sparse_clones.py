"""A tracked file that is not checked out is never taken for absent."""

import re
import shlex

import pytest

WRITES = [
    ["new", "Use NATS"],
    ["capture", "--question", "Which queue?", "--answer", "We will use NATS instead of Kafka"],
    ["epic", "add", "E1", "--title", "Other", "--intent", "Other"],
    ["install", "claude"],
    ["install", "github", "--force"],
    ["changelog", "update", "--offline"],
    ["clock-in", "--no-tests"],
]


@pytest.fixture
def whole(project):
    project.write("app/a.py", "")
    project.write(".claude/settings.json", '{"permissions": {"deny": ["Read(.env)"]}}')
    project.write(".github/workflows/adrl-check.yml", "name: ours\n")
    project.write("docs/CHANGELOG.md", "# Changelog\n\nHand-written notes.\n")
    project.add("Use PostgreSQL", "accepted")
    project.json("epic", "add", "E1", "--title", "Original", "--intent", "Original")
    project.json("clock-in", "--no-tests")
    project.commit()
    return project


@pytest.mark.parametrize("command", WRITES, ids=lambda command: " ".join(command[:2]))
def test_a_write_is_refused_and_says_what_to_check_out(whole, command):
    clone = whole.sparse_clone("app")
    before = clone.snapshot()
    for flags in (["--dry-run"], []):
        error = clone.run(*command, *flags, "--json").json["error"]
        assert error["code"] == "not_checked_out"
    assert clone.snapshot() == before
    clone.git(*shlex.split(re.search("`git (.*)`", error["hint"])[1]))
    assert "not_checked_out" not in clone.run(*command).err


@pytest.mark.parametrize("command", [["list"], ["show", 1], ["check"], ["context", "app/a.py"]])
def test_a_read_names_the_records_that_it_cannot_see(whole, command):
    run = whole.sparse_clone("app").run(*command)
    assert "0001-use-postgresql.md is tracked by git" in run.err


def test_the_epics_that_cannot_be_seen_are_named(whole):
    assert "E1.yaml is tracked by git" in whole.sparse_clone("app").run("epic", "list").err


def test_records_that_are_checked_out_are_written_as_ever(whole):
    clone = whole.sparse_clone("docs")
    run = clone.run("new", "Use NATS", "--json")
    assert (run.json["id"], run.err) == ("ADR-0002", "")


def test_a_config_that_is_left_out_does_not_turn_its_permissions_off(project):
    project.add()
    project.write(".adrl.toml", '[permissions]\naccept = ["architect"]\n')
    project.commit()
    run = project.sparse_clone("--no-cone", "/docs/").run("accept", 1, "--json")
    assert run.json["error"]["code"] == "not_checked_out"


def test_an_agent_is_told_that_records_are_hidden(whole):
    start = '{"hook_event_name": "SessionStart", "session_id": "s"}'
    assert "hides 1 of" in whole.sparse_clone("app").run("hook", "claude", stdin=start).out
