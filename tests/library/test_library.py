import asyncio
import datetime as dt
import threading

import pytest
from pydantic import ValidationError

from lifecycle import ADREntity, ADRService, ADRStatus, ADRTrigger, BadInput, record_decision
from lifecycle.core.validation import validated
from lifecycle.project.private_state import writer_lock

AWKWARD = [
    "a | b",
    "---",
    "x\n## Status\n\nRejected\n",
    "../../outside",
    "\"quoted\" 'too'",
    "\x1b[31mred",
    "決定を記録する",
    " padded\r\nline ",
    "```\nunclosed",
    "<!-- adrl -->",
]


def test_created_record_comes_first_for_its_words(project):
    async def story():
        service = ADRService()
        await service.create_adr(ADREntity(title="Keep one repository", decision="A monorepo."))
        made = await service.create_adr(ADREntity(title="Use repository pattern for data access"))
        return made, await service.search_adrs("repository pattern")

    made, found = asyncio.run(story())
    assert made == found[0].id == "ADR-0002"


def test_search_filters_before_the_limit_and_marks_the_successor(project):
    old = project.add("Old way", "accepted", context="We thought about a cache once.")
    for n in range(4):
        project.add(f"Cache cache {n}")
    new = project.service.supersede_adr(old, ADREntity(title="New way"))
    [found] = project.service.search_adrs("cache", ADRStatus.SUPERSEDED, num_results=1)
    assert (found.id, found.superseded_by) == (old, new)


@pytest.mark.parametrize("text", AWKWARD)
def test_every_field_survives_whatever_its_text(project, text):
    project.add("Related")
    moment = dt.datetime(2024, 5, 6, 7, 8, 9, 123456, dt.timezone(dt.timedelta(hours=5.5)))
    texts = "title context decision rationale source_task_id source_feature_id source_command"
    lists = "alternatives_considered consequences tags scope caveats learnings deciders"
    fields = dict.fromkeys(texts.split(), text) | {name: [text, "plain"] for name in lists.split()}
    fields |= {"created_at": moment, "confidence": 0.123, "related_adrs": ["ADR-0001"]}
    fields |= {"trigger": ADRTrigger.DISCOVERED}
    made = project.service.create_adr(ADREntity(status="proposed", **fields), actor="a|b", key=text)
    project.service.reject_adr(made, text)
    stored = project.service.get_adr(made)
    assert {name: getattr(stored, name) for name in fields} == fields
    assert [(entry.event, entry.reason) for entry in stored.history] == [
        ("create", ""),
        ("reject", text),
    ]
    assert all(name.startswith("docs/decisions/000") for name in project.snapshot())


def test_record_decision_links_its_task_and_can_be_retried(project):
    arguments = ("Use UUIDv7", "UUIDv7 keys", "They sort", "TASK-7", ["serial"], ["db"])
    made = asyncio.run(record_decision(*arguments))
    assert asyncio.run(record_decision(*arguments)) == made
    [stored] = project.service.list_adrs()
    assert (stored.trigger.value, stored.source_command) == ("implementation", "task-work")
    assert (stored.source_task_id, stored.status, stored.tags) == ("TASK-7", "accepted", ["db"])


def test_config_can_make_recorded_decisions_wait(project):
    project.write(".adrl.toml", '[capture]\nstatus = "proposed"\n')
    assert (
        project.service.get_adr(project.service.record_decision("T", "D", "R")).status == "proposed"
    )


def test_retried_supersession_gives_the_first_successor(project):
    old, new = project.add(status="accepted"), ADREntity(title="New", decision="Newer")
    assert project.service.supersede_adr(old, new) == project.service.supersede_adr(old, new)


def test_key_is_honoured_after_the_record_has_moved_on(project):
    record, service = project.add(), project.service
    service.accept_adr(record, key="once")
    service.undo(record, "mistake")
    again = service.accept_adr(record, key="once")
    assert (again.changed, service.get_adr(record).status) == (False, "proposed")
    assert "first used for `accept`" in again.warnings[0]


def test_missing_record_is_none_to_a_reader_and_an_error_to_a_writer(project):
    assert project.service.get_adr("ADR-0009") is None
    with pytest.raises(BadInput, match="ADR-0009"):
        project.service.supersede_adr("ADR-0009", ADREntity(title="New"))
    assert project.snapshot() == {}


def test_entity_defaults_and_bounds():
    record = ADREntity(title="T", decided_at=dt.datetime(2024, 1, 1))
    assert (record.id, record.status, record.trigger, record.confidence) == (
        "",
        "accepted",
        "manual",
        1,
    )
    assert record.decided_at.tzinfo and record.created_at.tzinfo
    with pytest.raises(ValidationError):
        ADREntity(title="T", confidence=1.5)


def test_fields_assigned_after_construction_are_checked_and_kept(project):
    old, record = project.add(status="accepted"), ADREntity(title="New")
    record.supersedes = old
    assert project.service.get_adr(project.service.create_adr(record)).supersedes == old
    record.confidence = 7
    with pytest.raises(BadInput, match="confidence"):
        project.service.create_adr(record)


def test_waiting_for_the_lock_does_not_block_the_loop(project):
    service, held, release = ADRService(), threading.Event(), threading.Event()

    def hold():
        with writer_lock(service.workspace):
            held.set()
            release.wait(30)

    async def story():
        write = asyncio.create_task(service.create_adr(ADREntity(title="Later")))
        await asyncio.sleep(0.05)
        was_waiting = not write.done()
        release.set()
        return was_waiting, await write

    threading.Thread(target=hold).start()
    held.wait(30)
    assert asyncio.run(story()) == (True, "ADR-0001")


def test_links_are_made_and_removed_on_both_sides(project):
    first, second, service = project.add("A"), project.add("B"), project.service
    assert service.link_adrs(second, first, "amends").changed
    assert not service.link_adrs(first, second, "amended_by").changed
    assert service.get_adr(first).targets("amended_by") == [second]
    service.link_adrs(first, second, "amended_by", remove=True)
    assert [record.links for record in service.list_adrs()] == [[], []]


def test_link_to_a_deleted_record_can_be_removed(project):
    first, second = project.add("A"), project.add("B")
    project.service.link_adrs(first, second)
    next(project.folder.glob("0002*")).unlink()
    assert project.service.link_adrs(first, second, remove=True).record.links == []


def test_edit_cannot_reach_the_status(project):
    with pytest.raises(BadInput, match="status"):
        project.service.edit_adr(project.add(), {"status": "accepted"})


def test_malformed_part_is_described_without_class_names():
    with pytest.raises(BadInput, match=r"`links\.0`: Input should be an object\.$"):
        validated(ADREntity, {"title": "T", "links": ["ADR-0001"]}, "The record")
