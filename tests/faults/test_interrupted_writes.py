import itertools
import json
import re
import shutil

import pytest

from detectors.results import Draft
from lifecycle.capture.inbox import Inbox
from lifecycle.project.private_state import writer_lock
from lifecycle.testing import check_records
from tests.faults import operations
from tests.faults.injection import KILLED, LEFT_IN_JOURNAL, NO_SUCH_STEP, run_with_fault
from tests.support import Project

CLOCK = re.compile(rb"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?")
STATUSES = {"kill": {KILLED}, "once": {0, 1}}


def state(project):
    return {name: CLOCK.sub(b"", content) for name, content in project.snapshot().items()}


def copy_of(project, name):
    return Project(shutil.copytree(project.root, project.root.with_name(name)))


@pytest.mark.exhaustive
@pytest.mark.parametrize("fault", ["kill", "full", "read-only"])
@pytest.mark.parametrize("operation", operations.OPERATIONS)
def test_fault_at_every_step_leaves_all_or_nothing(project, operation, fault):
    sweep(project, operation(project), fault)


@pytest.mark.parametrize("fault", ["kill", "once"])
def test_all_or_nothing_holds_without_git(project, fault):
    shutil.rmtree(project.root / ".git")
    sweep(project, operations.accept(project), fault)


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_all_or_nothing_holds_in_a_sparse_clone(project, fault):
    command = operations.accept(project)
    project.write("src/left_out.py", "")
    project.commit()
    sweep(project.sparse_clone("docs"), command, fault)


@pytest.mark.parametrize("fault", ["kill", "once"])
def test_a_hook_against_a_held_lock_keeps_all_or_nothing_at_every_step(project, fault):
    project.add("Use Kafka", "accepted")
    Inbox(project.service.workspace).add(Draft("Use Vault"))
    plan = {"plan": "Decision: Use NATS for the job queue\nRationale: It is deployed."}
    event = {"hook_event_name": "PostToolUse", "tool_name": "ExitPlanMode", "tool_response": plan}
    for step in itertools.count(1):
        victim = copy_of(project, f"step-{step}")
        with writer_lock(victim.service.workspace):
            status = run_with_fault(victim, ["hook", "claude"], fault, step, json.dumps(event))
        titles = {item["title"] for item in victim.json("inbox", "list")}
        assert {"Use Vault"} <= titles <= {"Use Vault", "Use NATS for the job queue"}
        assert state(victim) == state(project)
        if status == NO_SUCH_STEP:
            break
    assert step > 2 and len(titles) == 2


def sweep(project, command, fault):
    finished = copy_of(project, "finished")
    finished.json(*command)
    before, after = state(project), state(finished)
    seen = []
    for step in itertools.count(1):
        victim = copy_of(project, f"step-{step}")
        status = run_with_fault(victim, command, fault, step)
        if status == NO_SUCH_STEP:
            break
        assert status in STATUSES.get(fault, {0, 1, LEFT_IN_JOURNAL})
        # A write also clears away the hidden file of a journal that was never completed.
        victim.json(*(["list"] if (victim.root / ".git").exists() else ["new", "T", "--dry-run"]))
        outcome = state(victim)
        # What was acknowledged is there, and what was reported as failed is not.
        assert outcome in {KILLED: (before, after), 1: (before,)}.get(status, (after,)), step
        seen.append(outcome == after)
    assert len(seen) >= 6 and not seen[0]
    assert fault != "kill" or seen[-1]


@pytest.fixture
def half_done(project):
    """Killed when ADR-0003 is accepted and its predecessors are not yet retired."""
    command = operations.accept(project)
    project.commit()
    for step in itertools.count(1):
        victim = copy_of(project, f"step-{step}")
        assert run_with_fault(victim, command, "kill", step) == KILLED
        if victim.git("diff", "--name-only"):
            break
    return victim


def statuses(project):
    return [record.status for record in check_records(project.service)]


def test_next_command_finishes_the_change_and_says_so(half_done):
    assert "Finished an interrupted change" in half_done.run("show", 1).err
    assert statuses(half_done) == ["superseded", "superseded", "accepted"]


def test_recovery_can_itself_be_killed_at_every_step(half_done):
    for step in itertools.count(1):
        victim = copy_of(half_done, f"recovery-{step}")
        status = run_with_fault(victim, ["list"], "kill", step)
        assert statuses(victim) == ["superseded", "superseded", "accepted"]
        if status == NO_SUCH_STEP:
            break
    assert step > 4


def test_change_is_not_carried_to_another_branch(half_done):
    half_done.git("switch", "-q", "-c", "other")
    before = half_done.snapshot()
    assert "`adrl recover`" in half_done.run("list").err
    assert half_done.snapshot() == before


def test_hand_edit_after_the_kill_is_kept(half_done):
    file = next(half_done.folder.glob("0002*"))
    file.write_text(file.read_text().replace("# Second", "# Edited"))
    assert file.name in half_done.run("list").err
    assert statuses(half_done) == ["accepted", "accepted", "proposed"]
    assert "# Edited" in file.read_text()


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:100], lambda data: b"[]", lambda data: data.replace(b'"LS0t', b'"LS1t')],
    ids=["cut short", "wrong shape", "flipped bit"],
)
def test_damaged_journal_is_named_and_check_mends_the_folder(half_done, damage):
    journal = half_done.service.workspace.journal_file
    journal.write_bytes(damage(journal.read_bytes()))
    assert half_done.run("list", "--json").json["error"]["code"] == "damaged_journal"
    assert half_done.run("check").status == 1
    half_done.run("check", "--fix")
    assert statuses(half_done) == ["superseded", "superseded", "accepted"]


def test_journal_of_a_newer_version_is_refused_and_kept(half_done):
    journal = half_done.service.workspace.journal_file
    journal.write_text(json.dumps(json.loads(journal.read_text()) | {"version": 2}))
    assert half_done.run("new", "T", "--json").json["error"]["code"] == "newer_format"
    assert journal.exists()


def test_journal_in_a_downloaded_folder_cannot_write_outside_it(project, tmp_path):
    shutil.rmtree(project.root / ".git")
    project.add()
    entry = {"path": "../../../planted", "before": None, "after": {"base64": "", "crc32": 0}}
    project.write(
        "docs/decisions/.adrl-journal", json.dumps({"version": 1, "head": "", "files": [entry]})
    )
    assert project.run("list").status == 1
    assert not (tmp_path / "planted").exists()
