import pytest

from lifecycle import ADREntity, Candidate

QUESTION = "Should we use SQL or NoSQL for this feature?"
ANSWER = "We will use PostgreSQL because we need ACID transactions"


def capture(project, answer=ANSWER, question=QUESTION, *flags):
    [result] = project.json("capture", "--question", question, "--answer", answer, *flags)
    return result


def stated(project, title, decision="", **fields):
    content = ADREntity(title=title, decision=decision or title, **fields)
    [result] = project.service.capture([Candidate(title, stated=content)])
    return result


def test_decision_keeps_its_confidence_and_source(project):
    result = capture(project, ANSWER, QUESTION, "--feature", "FEAT-1", "--scope", "src/**", "db/**")
    record = project.service.get_adr(result["id"])
    assert "PostgreSQL" in record.title and "ACID" in record.rationale
    assert (record.status, record.context, record.trigger) == (
        "accepted",
        QUESTION,
        "clarifying_question",
    )
    assert (record.source_feature_id, record.scope) == ("FEAT-1", ["src/**", "db/**"])
    assert record.confidence == result["confidence"] > 0.5


def test_noise_writes_nothing(project):
    result = capture(project, "Blue", "What color should the button be?")
    assert (result["captured"], result["id"], project.snapshot()) == (False, None, {})


def test_same_answer_gives_the_same_id_even_after_rejection(project):
    first = capture(project, ANSWER, QUESTION, "--proposed")
    project.service.reject_adr(first["id"], "no")
    again = capture(project, f"  {ANSWER.lower()}\n")
    assert (again["id"], again["changed"], again["status"]) == (first["id"], False, "rejected")


def test_same_decision_from_another_source_is_noticed(project):
    first = capture(project)
    again = capture(
        project,
        "We'll use PostgreSQL, because we need ACID transactions.",
        QUESTION,
        "--task",
        "T-2",
    )
    assert (again["id"], again["duplicate_of"]) == (first["id"], first["id"])


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Use PostgreSQL for orders", "Use PostgreSQL for analytics"),
        (
            "Keep audit logs for 30 days in the archive",
            "Keep audit logs for 90 days in the archive",
        ),
        (
            "Use sticky sessions at the load balancer",
            "Do not use sticky sessions at the load balancer",
        ),
        ("Use REST instead of GraphQL", "Use GraphQL instead of REST"),
        ("Migrate from MySQL to PostgreSQL", "Migrate from PostgreSQL to MySQL"),
    ],
)
def test_similar_words_for_another_decision_are_not_a_duplicate(project, earlier, later):
    stated(project, earlier)
    assert stated(project, later).id == "ADR-0002"


def test_possible_reversal_is_pointed_out_and_not_applied(project):
    old = project.add("Use RabbitMQ for events", "accepted")
    project.add("Use Redis for sessions", "accepted")
    result = stated(project, "Use Kafka for events", "Kafka instead of RabbitMQ for events")
    assert result.may_reverse == (old,)
    assert f"adrl supersede {old} --by {result.id}" in result.warnings[0]
    assert project.service.get_adr(old).status == "accepted"


def test_secrets_never_reach_the_file(project):
    secret = "sk-" + "a1B2c3D4" * 5
    capture(project, f"{ANSWER}, password=hunter2secret and key {secret}", f"{QUESTION} ({secret})")
    [content] = project.snapshot().values()
    assert secret.encode() not in content and b"hunter2secret" not in content


def test_batch_with_a_repeat_makes_one_record(project):
    results = project.service.capture([Candidate(ANSWER, QUESTION), Candidate("Thanks!")] * 2)
    assert [result.id for result in results] == ["ADR-0001", None] * 2


def test_a_captured_decision_can_supersede_a_record(project):
    project.add("Use MySQL for orders", "accepted")
    said = "We will use PostgreSQL for orders instead of MySQL, because we need JSONB"
    (result,) = project.json("capture", "--answer", said, "--supersedes", "1")
    assert (result["may_reverse"], result["warnings"]) == ([], [])
    assert project.json("show", "1")["superseded_by"] == [result["id"]]
    assert project.run("capture", "--from", "spec.md", "--supersedes", "1").status == 2


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("We will use PostgreSQL because we need ACID transactions", "accepted"),
        ("Use MySQL. Actually no, scratch that.", "proposed"),
        ("Our competitor uses Cassandra because it scales", "proposed"),
        ("Last year we decided to use Oracle, which was a disaster", "proposed"),
    ],
)
def test_only_a_plain_choice_is_accepted_and_any_other_is_proposed(project, answer, status):
    question = "Which database should we use for orders?"
    [result] = project.json("capture", "--question", question, "--answer", answer)
    assert result["status"] == status
