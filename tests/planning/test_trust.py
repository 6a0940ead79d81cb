"""A repository's commands run only once the user has trusted them for this clone."""

import os
import pty
import shutil

import pytest

from tests.planning.agents import hire
from tests.support import Project

TOUCH = "open('RAN', 'w')"


def code_of(run):
    return run.json.get("error", {}).get("code")


@pytest.fixture
def hired(team, project):
    team.reach("ready")
    hire(project, implementer=TOUCH)
    return project


def test_trust_lasts_until_the_command_changes_and_is_not_copied(hired, tmp_path):
    assert code_of(hired.run("loop", "run", "--json")) == "not_trusted"
    assert hired.json("loop", "run", "--dry-run")["command"]
    assert not (hired.root / "RAN").exists()
    hired.run("loop", "run", "--trust")
    assert (hired.root / "RAN").exists()
    assert code_of(hired.run("loop", "run", "--json")) is None
    copy = Project(shutil.copytree(hired.root, tmp_path / "copy"))
    assert code_of(copy.run("loop", "run", "--json")) == "not_trusted"
    hire(hired, extra='setup = ["true"]', implementer=TOUCH)
    assert code_of(hired.run("loop", "run", "--json")) == "not_trusted"


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_is_asked(hired, answer):
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    hired.spawn("loop", "run", stdin=theirs, stderr=theirs).communicate()
    assert b"the implementer" in os.read(ours, 4096)
    assert (hired.root / "RAN").exists() == (answer == "y")
    os.close(ours)
    os.close(theirs)


def test_init_trusts_what_it_writes_and_nothing_else(project):
    project.json("loop", "init", "--agent", "claude")
    assert project.json("loop", "run")["steps"] == []
    hire(project, implementer=TOUCH)
    project.json("loop", "init", "--agent", "claude")
    error = project.run("loop", "run", "--json").json["error"]
    assert "the implementer" in error["message"] and "the planner" not in error["message"]
