from asyncio import run
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from types import SimpleNamespace

import pytest

from lifecycle.integrations.guardkit import ADRService, DecisionDetector, handle_clarifying_answer

QUESTION = "Which database should hold the orders?"
ANSWER = "PostgreSQL instead of MongoDB, because we need ACID transactions"

Status = Enum("Status", {"ACCEPTED": "accepted", "DEPRECATED": "deprecated"})
Trigger = Enum("Trigger", {"IMPLEMENTATION_CHOICE": "implementation"})


@dataclass
class ForeignEntity:
    id: str
    title: str
    decision: str = "As the title says."
    status: Status = Status.ACCEPTED
    trigger: Trigger = Trigger.IMPLEMENTATION_CHOICE
    created_at: datetime = field(default_factory=datetime.now)


def test_a_client_that_is_not_a_graphiti_is_ignored_with_a_warning(project, caplog):
    service = ADRService(SimpleNamespace(enabled=False))
    assert "not a Graphiti" in caplog.text
    assert run(service.create_adr(ForeignEntity("", "Use NATS"))) == "ADR-0001"


def test_foreign_entities_go_through_the_whole_lifecycle_and_it_is_saved(project):
    service, first = ADRService(None), ForeignEntity("ADR-0042", "Use NATS")
    assert run(service.create_adr(first)) == first.id == "ADR-0001"
    second = ForeignEntity("", "Use Kafka")
    assert run(service.supersede_adr(first.id, second)) == second.id == "ADR-0002"
    assert second.supersedes == "ADR-0001"
    assert run(service.deprecate_adr("ADR-0002")) is True
    assert run(service.get_adr(first.id)).superseded_by == "ADR-0002"
    assert [adr.id for adr in run(service.search_adrs("Kafka", Status.DEPRECATED))] == ["ADR-0002"]


def test_a_failure_is_logged_and_gives_none(project, caplog):
    service = ADRService(None)
    assert run(service.create_adr(ForeignEntity("", " "))) is None
    assert run(service.supersede_adr("ADR-0007", ForeignEntity("", "Use Kafka"))) is None
    assert run(service.deprecate_adr("ADR-0007")) is None
    assert run(service.record_decision(QUESTION, ANSWER, "nonsense")) is None
    assert run(service.search_adrs("Kafka", "nonsense")) == []
    assert run(handle_clarifying_answer(QUESTION, ANSWER, "F", service, actor="x" * 999)) is None
    assert len(caplog.records) == 6
    assert project.snapshot() == {}


@pytest.mark.parametrize("extra", [{}, {"tags": ["db"], "consequences": ["Needs a DBA"]}])
def test_record_decision_keeps_only_what_is_significant(project, extra):
    service, trigger = ADRService(None), Trigger.IMPLEMENTATION_CHOICE
    assert run(service.record_decision("Which colour?", "Blue", trigger, **extra)) is None
    made = run(service.record_decision(QUESTION, ANSWER, trigger, "TASK-1", **extra))
    record = project.service.get_adr(made)
    assert (record.trigger, record.source_task_id) == ("implementation", "TASK-1")
    assert record.model_dump(include=set(extra)) == extra


def test_the_detector_answers_guardkits_calls():
    detector, trigger = DecisionDetector(), Trigger.IMPLEMENTATION_CHOICE
    assert detector.detect_significance("Which colour?", "") == 0
    assert detector.detect_significance(QUESTION, ANSWER) >= 0.4
    assert detector.extract_decision_context(QUESTION, ANSWER)["alternatives"] == ["MongoDB"]
    assert detector.create_adr_from_decision("Which colour?", "Blue", trigger) is None
    draft = detector.create_adr_from_decision(QUESTION, ANSWER, trigger, tags=["db"])
    assert (draft.id, draft.status, draft.context, draft.tags) == ("", "accepted", QUESTION, ["db"])
    with pytest.raises(ValueError, match="threshold"):
        DecisionDetector(1.5)
