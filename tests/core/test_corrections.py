"""Several ids at once, reasons, discarding a mistake, and renaming after a new title."""

import pytest

from detectors.results import Draft
from lifecycle.capture.inbox import Inbox
from lifecycle.core.errors import BadInput
from lifecycle.records.operations import rename_adr


def statuses(project):
    return [record["status"] for record in project.json("list")]


def test_several_records_are_accepted_together_or_not_at_all(project):
    for title in ("Use Redis", "Use Kafka", "Use gRPC"):
        project.add(title)
    project.json("reject", 3, "--reason", "Too heavy")
    assert project.run("accept", 1, 2, 3).status == 3
    assert statuses(project) == ["proposed", "proposed", "rejected"]
    for changed in (True, False):
        accepted = project.json("accept", 1, 2, "--reason", "Agreed", "--key", "k")
        assert [(each["changed"], each["also_changed"]) for each in accepted] == [(changed, [])] * 2
    assert [each["history"][-1]["reason"] for each in accepted] == ["Agreed"] * 2
    superseded = project.json("supersede", 1, "--by", 2, "--reason", "One broker is enough")
    assert superseded["history"][-1]["reason"] == "One broker is enough"


def test_a_captured_record_that_git_does_not_know_is_removed(project):
    project.commit()
    project.add("Include it", status="accepted", trigger="implementation")
    before = project.snapshot()
    assert "would be removed" in project.run("discard", 1, "--dry-run").out
    assert project.snapshot() == before
    done = project.json("discard", 1)
    assert (done["removed"], project.snapshot()) == (True, {})
    assert (project.root / done["copy"]).read_bytes() in before.values()
    inbox = Inbox(project.service.workspace)
    assert inbox.was_dropped("include it.")
    assert inbox.add(Draft("Include it", exchange="again")).outcome == "dropped"


@pytest.mark.parametrize("status", ["proposed", "accepted"])
def test_a_committed_mistake_neither_binds_nor_warns_and_passes_the_check(project, status):
    project.add("Use MongoDB for orders", status, trigger="implementation", scope=["src/**"])
    project.write("src/a.py", "")
    base = project.commit()
    done = project.json("discard", 1)
    assert (done["removed"], done["status"]) == (False, "deprecated")
    assert project.run("check", "--base", base).status == 0
    assert "MongoDB" not in project.run("context", "src/a.py").out
    assert project.json("new", "Use MongoDB for orders", "--decision", "Yes")["warnings"] == []
    assert project.json("undo", 1, "--reason", "It was meant")["status"] == status


def test_discarding_a_successor_puts_its_predecessor_back(project):
    project.add("Use Redis", "accepted")
    project.add("Use it", "accepted", trigger="implementation", supersedes="ADR-0001")
    assert project.json("discard", 2)["also_changed"] == ["ADR-0001"]
    assert statuses(project) == ["accepted", "deprecated"]
    assert project.run("check").status == 0


def test_what_a_person_wrote_or_cited_is_never_deleted(project):
    project.add("Use Redis")
    project.add("Use Kafka", trigger="implementation")
    project.write("src/a.py", "# See ADR-0002\n")
    assert [project.json("discard", number)["removed"] for number in (1, 2)] == [False, False]


def test_discard_is_no_way_round_a_reserved_event(project):
    project.write(".adrl.toml", '[permissions]\ndeprecate = ["architect"]\n')
    project.add("Use Redis", "accepted", trigger="implementation")
    assert project.run("discard", 1, "--json").json["error"]["code"] == "actor_not_allowed"


def test_a_new_title_renames_an_uncommitted_file_and_mends_links(project):
    project.add("Use Redis", "accepted")
    project.add("Include it", "accepted", supersedes="ADR-0001")
    outcome = rename_adr(project.service.workspace, 2, {"title": "Use Valkey"})
    assert outcome.record.path == project.json("show", 2)["file"] == "0002-use-valkey.md"
    assert not any(b"include-it" in data for data in project.snapshot().values())
    assert project.json("show", 1)["superseded_by"] == ["ADR-0002"]
    assert not rename_adr(project.service.workspace, 2, {}).changed
    project.commit()
    before = project.snapshot()
    with pytest.raises(BadInput, match="committed"):
        rename_adr(project.service.workspace, 2, {"title": "Use KeyDB"})
    assert project.snapshot() == before
