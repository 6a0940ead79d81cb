"""A hook that has no time left answers from what is stored, and says so."""

import sqlite3
import sys
import time
from contextlib import closing, suppress
from importlib import import_module

import pytest

from lifecycle.hooks.indexes import finish_indexing
from lifecycle.project import detached
from lifecycle.project.private_state import writer_lock
from lifecycle.project.time_limit import TooSlow, time_limit

INCOMPLETE = "adrl had no time to index"
RECORDS = 50


def record(number, status="accepted", scope="src/**"):
    front = f'---\nstatus: {status}\nscope: ["{scope}"]\n---\n'
    return f"{front}\n# Use tool {number}\n\n## Decision\n\nUse tool {number}.\n"


@pytest.fixture
def started(project, monkeypatch):
    """A project that no one has indexed, and the modules that hooks would have started."""
    for number in range(1, RECORDS + 1):
        project.write(f"docs/adr/{number:04}-tool.md", record(number, scope=f"src/{number}/**"))
    modules = []
    monkeypatch.setattr(detached, "start", lambda workspace, module: modules.append(module))
    monkeypatch.setenv("ADRL_HOOK_SECONDS", "0")
    return modules


def reads(claude, number, session="first"):
    file = {"file_path": str(claude.project.root / f"src/{number}/a.py")}
    return claude.told("PreToolUse", tool_name="Read", tool_input=file, session_id=session)


def test_a_late_hook_says_so_and_leaves_the_index_to_another_process(claude, started):
    assert claude.starts().startswith(INCOMPLETE)
    assert started == ["lifecycle.hooks.indexes"]


def test_a_late_hook_answers_from_what_that_process_stored(claude, started):
    assert "ADR-0001" not in reads(claude, 1)
    finish_indexing(claude.project.service.workspace)
    assert "ADR-0001" in reads(claude, 1, "second")


def test_a_hook_with_time_says_nothing_of_it(claude, started, monkeypatch):
    monkeypatch.setenv("ADRL_HOOK_SECONDS", "600")
    told = reads(claude, 1)
    assert "ADR-0001" in told and INCOMPLETE not in told


def test_prompt_and_edit_are_answered_in_part(claude, started):
    assert claude.told("UserPromptSubmit", prompt="Add Redis here").startswith(INCOMPLETE)
    edit = {"file_path": str(claude.project.root / "src/a.py"), "content": "import redis\n"}
    assert claude.told("PreToolUse", tool_name="Write", tool_input=edit).startswith(INCOMPLETE)


def test_index_that_another_process_is_writing_is_used_as_it_is(claude, started, monkeypatch):
    monkeypatch.setenv("ADRL_HOOK_SECONDS", "600")
    workspace = claude.project.service.workspace
    finish_indexing(workspace)
    claude.project.write("docs/adr/0051-tool.md", record(51))
    with closing(sqlite3.connect(workspace.index_dir / "index.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        told = reads(claude, 1)
    assert told.startswith(INCOMPLETE) and "ADR-0001" in told and "ADR-0051" not in told


def test_a_late_hook_forgets_no_record(claude, started):
    finish_indexing(claude.project.service.workspace)
    claude.starts()
    assert len(claude.project.json("list")) == RECORDS


def test_a_time_limit_stops_work_that_swallows_exceptions():
    with pytest.raises(TooSlow), time_limit(0.01):
        while True:
            with suppress(Exception):
                sum(range(1000))


def decides(claude):
    question = "Which database should we use for orders?"
    options = [{"label": "PostgreSQL", "description": "ACID"}, {"label": "MongoDB"}]
    asked = {"questions": [{"question": question, "options": options}]}
    answered = asked | {"answers": {question: "PostgreSQL"}}
    return claude.send(
        "PostToolUse", tool_name="AskUserQuestion", tool_input=asked, tool_response=answered
    )["systemMessage"]


def test_decision_waits_in_the_inbox_until_the_index_is_whole(claude, started):
    assert "queued 1 possible decision" in decides(claude)
    assert len(claude.project.json("list")) == RECORDS


@pytest.mark.parametrize("seconds", ["0", "600"])
def test_decision_is_kept_when_another_writer_holds_the_lock(claude, started, monkeypatch, seconds):
    monkeypatch.setenv("ADRL_HOOK_SECONDS", seconds)
    project = claude.project
    with writer_lock(project.service.workspace):
        assert "queued 1 possible decision" in decides(claude)
        (item,) = project.json("inbox", "list")
    kept = project.json("inbox", "keep", item["id"])
    assert "PostgreSQL" in kept["title"]
    assert project.json("inbox", "list") == []
    assert not list(project.root.glob(".git/adrl/*heard*"))


def test_decision_is_kept_when_the_records_are_not_checked_out(claude, started, monkeypatch):
    monkeypatch.setenv("ADRL_HOOK_SECONDS", "600")
    claude.project.commit()
    claude.project = claude.project.sparse_clone("src")
    assert "queued 1 possible decision" in decides(claude)


def test_a_time_limit_lets_a_module_finish_loading(tmp_path, monkeypatch):
    (tmp_path / "slow_to_load.py").write_text("import time\ntime.sleep(0.3)\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TooSlow), time_limit(0.1):
        import_module("slow_to_load")
        time.sleep(60)
    assert sys.modules.pop("slow_to_load")
