from asyncio import run
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from detectors import DecisionDetector
from lifecycle import ADRService, BadInput, handle_clarifying_answer, on_task_review_complete

QUESTION = "Which database should hold the orders?"
ANSWER = "PostgreSQL instead of MongoDB, because we need ACID transactions"
DECISION = {
    "title": "Publish events through an outbox",
    "context": "Events were lost when the broker was down.",
    "choice": "Write each event to an outbox table.",
    "rationale": "It commits with the order.",
    "alternatives": ["Publish directly", "Change data capture"],
    "implications": ["A relay must run"],
}


def answer(question, said=ANSWER, detector=None):
    detector = detector or DecisionDetector()
    return run(handle_clarifying_answer(question, said, "FEAT-1", ADRService(), detector))


def review(result):
    return run(on_task_review_complete("TASK-9", result, ADRService()))


@pytest.mark.parametrize("shape", [SimpleNamespace, dict])
def test_a_significant_answer_becomes_a_record_that_names_its_source(project, shape):
    record = project.service.get_adr(answer(shape(text=QUESTION, tags=["storage"], context={})))
    assert (record.context, record.status, record.tags) == (QUESTION, "accepted", ["storage"])
    assert (record.trigger, record.source_command) == ("clarifying_question", "feature-plan")
    assert record.source_feature_id == "FEAT-1"
    assert "ACID" in record.rationale
    assert record.confidence == DecisionDetector().is_significant_decision(QUESTION, ANSWER)[1]


def test_a_trivial_answer_gives_none_and_writes_nothing(project):
    assert answer("What colour should the button be?", "Blue") is None
    assert project.snapshot() == {}


def test_the_same_answer_gives_the_same_record(project):
    assert answer(QUESTION) == answer(QUESTION) == "ADR-0001"
    assert run(handle_clarifying_answer(QUESTION, ANSWER, "FEAT-1", project.service)) == "ADR-0001"


def test_a_pressed_key_stands_for_its_option(project):
    question = SimpleNamespace(text=QUESTION, options=["[P]ostgreSQL", "[M]ongoDB"])
    record = project.service.get_adr(answer(question, "p"))
    assert "PostgreSQL" in record.title
    assert record.alternatives_considered == ["MongoDB"]


def test_a_detector_needs_only_the_two_documented_methods(project):
    class Colours:
        def is_significant_decision(self, question, answer, context=None):
            return answer == "Blue", 0.75

        def extract_decision_components(self, question, answer):
            return {"title": "Blue buttons", "decision": answer, "alternatives": ["Red"]}

    assert answer(QUESTION, detector=Colours()) is None
    record = project.service.get_adr(answer("Which colour?", "Blue", Colours()))
    assert (record.title, record.confidence) == ("Blue buttons", 0.75)


@pytest.mark.parametrize(("question", "said"), [(object(), ANSWER), (QUESTION, None)])
def test_what_is_not_text_is_bad_input(project, question, said):
    with pytest.raises(BadInput):
        answer(question, said)


@pytest.mark.parametrize("shape", [SimpleNamespace, dict])
def test_each_decision_of_a_review_becomes_a_record(project, shape):
    result = shape(decisions=[shape(**DECISION), shape(title="Keep one region")])
    assert review(result) == review(result) == ["ADR-0001", "ADR-0002"]
    record = project.service.get_adr(1)
    assert (record.trigger, record.source_command) == ("task_review", "task-review")
    assert (record.source_task_id, record.status) == ("TASK-9", "accepted")
    assert list(DECISION.values()) == [
        record.title,
        record.context,
        record.decision,
        record.rationale,
        record.alternatives_considered,
        record.consequences,
    ]


@pytest.mark.parametrize(
    ("comment", "choice", "reason"),
    [
        ("Approved. Use Redis for the session store because it expires keys.", "Redis", "expires"),
        (
            "Rejected: don't poll the carrier API. Use webhooks instead, because polling hits"
            " their rate limit.",
            "webhooks",
            "rate limit",
        ),
    ],
)
def test_a_comment_that_names_an_approach_becomes_a_record(project, comment, choice, reason):
    (made,) = review(SimpleNamespace(comments=["LGTM", {"body": comment}, "Typo in line 3"]))
    record = project.service.get_adr(made)
    assert choice in record.title
    assert reason in record.rationale
    assert review(comment) == [made]


def test_a_review_with_an_empty_decision_records_none_of_them(project):
    with pytest.raises(BadInput):
        review({"decisions": [DECISION, {"rationale": "Why not"}]})
    assert review(SimpleNamespace(decisions=None)) == []
    assert project.snapshot() == {}


@pytest.mark.parametrize("shape", [SimpleNamespace, dict])
def test_options_and_alternatives_may_be_objects_too(project, shape):
    options = [shape(label="PostgreSQL", description="ACID"), shape(label="MongoDB")]
    record = project.service.get_adr(answer(shape(text=QUESTION, options=options), "PostgreSQL"))
    assert "label" not in record.title
    assert record.alternatives_considered == ["MongoDB"]
    (made,) = review({"decisions": [DECISION | {"alternatives": [shape(name="2PC", why="Slow")]}]})
    assert project.service.get_adr(made).alternatives_considered == ["2PC: Slow"]


def test_an_object_that_answers_to_any_name_gives_only_what_was_set(project):
    record = project.service.get_adr(answer(Mock(text=QUESTION)))
    assert (record.context, record.tags) == (QUESTION, [])


@pytest.mark.parametrize("name", ["text", "body", "comment", "content", "message"])
def test_a_comments_words_are_found_under_their_usual_names(project, name):
    assert review({"comments": [{name: f"Use {ANSWER}"}]}) == ["ADR-0001"]


def test_a_workflow_preference_is_no_decision_here_either(project):
    question = {"id": "tradeoff_priority", "text": "What trade-offs are you optimizing for?"}
    assert answer(question | {"options": ["[S]peed", "[M]aintainability"]}, "M") is None
