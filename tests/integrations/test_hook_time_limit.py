"""A hook that has no time left does one small batch, answers with that, and says so."""

import sqlite3
from contextlib import closing

import pytest

from lifecycle.integrations.claude.catching_up import catch_up
from lifecycle.project import detached
from lifecycle.project.lock import writer_lock
from lifecycle.project.time_limit import OutOfTime, TimeLimit, limited
from lifecycle.records import indexing, listing
from lifecycle.records.catalog import Catalog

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
    monkeypatch.setattr(indexing, "_SETTLE_NS", -1)
    monkeypatch.setattr("lifecycle.git.run._LEAST_SECONDS", 60)
    return modules


def reads(claude, number, session="first"):
    file = {"file_path": str(claude.project.root / f"src/{number}/a.py")}
    return claude.told("PreToolUse", tool_name="Read", tool_input=file, session_id=session)


def stored(project):
    file = project.service.workspace.index_dir / "catalog.db"
    with closing(sqlite3.connect(file)) as db:
        return db.execute("SELECT count(*) FROM records").fetchone()[0]


def test_briefing_gives_the_newest_records_and_says_that_there_are_more(claude, started):
    told = claude.starts()
    assert told.startswith(INCOMPLETE) and "ADR-0050" in told and "ADR-0001" not in told
    assert stored(claude.project) == indexing._SHORT_BATCH
    assert started == ["lifecycle.integrations.claude.catching_up"]


def test_later_hooks_finish_the_indexes_with_no_other_process(claude, started):
    told = [reads(claude, 1, f"session {turn}") for turn in range(6)]
    assert told[0].startswith(INCOMPLETE) and "ADR-0001" not in told[0]
    assert "ADR-0001" in told[-1] and stored(claude.project) == RECORDS


def test_detached_process_leaves_a_hook_nothing_to_do(claude, started):
    catch_up(claude.project.service.workspace)
    told = reads(claude, 1)
    assert "ADR-0001" in told and INCOMPLETE not in told and not started


def test_prompt_and_edit_are_answered_in_part(claude, started):
    assert claude.told("UserPromptSubmit", prompt="Add Redis here").startswith(INCOMPLETE)
    edit = {"file_path": str(claude.project.root / "src/a.py"), "content": "import redis\n"}
    assert claude.told("PreToolUse", tool_name="Write", tool_input=edit).startswith(INCOMPLETE)


def test_unwritable_cache_costs_one_batch_a_call(claude, started, monkeypatch):
    monkeypatch.setenv("ADRL_CACHE_DIR", str(claude.project.write("a-file", "") / "cache"))
    parsed, parse = [], indexing.parse_file
    monkeypatch.setattr(indexing, "parse_file", lambda *a: parsed.append(a) or parse(*a))
    told = claude.starts()
    assert told.startswith(INCOMPLETE) and "ADR-0050" in told
    assert len(parsed) == indexing._SHORT_BATCH


def test_index_that_another_process_is_writing_is_used_as_it_is(claude, started):
    workspace = claude.project.service.workspace
    catch_up(workspace)
    claude.project.write("docs/adr/0051-tool.md", record(51))
    with closing(sqlite3.connect(workspace.index_dir / "catalog.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        told = reads(claude, 1)
    assert told.startswith(INCOMPLETE) and "ADR-0001" in told and "ADR-0051" not in told


def test_listing_that_is_cut_short_forgets_no_record(claude, started, monkeypatch):
    catch_up(claude.project.service.workspace)
    monkeypatch.setattr(listing, "_STRIDE", 10)
    assert claude.starts().startswith(INCOMPLETE)
    assert stored(claude.project) == RECORDS


def test_huge_record_is_left_for_a_command(claude, started):
    workspace = claude.project.service.workspace
    catch_up(workspace)
    claude.project.write("docs/adr/0051-tool.md", record(51) + "Words.\n" * 50_000)
    assert claude.starts().startswith(INCOMPLETE) and stored(claude.project) == RECORDS
    assert len(claude.project.json("list")) == RECORDS + 1
    assert INCOMPLETE not in claude.starts()


def test_state_file_is_never_made_from_part_of_the_records(claude, started):
    claude.project.json("clock-in")
    for number in range(51, 100):
        claude.project.write(f"docs/adr/{number:04}-tool.md", record(number))
    before = claude.project.snapshot()
    claude.starts()
    assert claude.project.snapshot() == before
    catch_up(claude.project.service.workspace)
    assert claude.project.snapshot() != before


def test_write_refuses_an_index_that_is_not_whole(project, started):
    before = project.snapshot()
    with limited(TimeLimit(0)), pytest.raises(OutOfTime):
        project.add("Use Redis")
    assert project.snapshot() == before


def test_clock_decides_how_much_is_indexed(project, started, monkeypatch):
    parsed, parse = [], indexing.parse_file
    monkeypatch.setattr(indexing, "parse_file", lambda *a: parsed.append(a) or parse(*a))
    limit = TimeLimit(50, clock=lambda: len(parsed))
    with limited(limit), Catalog(project.service.workspace) as catalog:
        assert catalog.count() == 40 and limit.fell_short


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


def test_decision_is_named_when_another_writer_holds_the_lock(claude, started):
    with writer_lock(claude.project.service.workspace):
        message = decides(claude)
    assert "another writer" in message and "PostgreSQL" in message
