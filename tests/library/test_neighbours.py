"""Each exchange is written as "question|answer"."""

import pytest

from lifecycle import Candidate

SQL = "Should we use SQL or NoSQL for this feature?|"
POSTGRES = f"{SQL}We will use PostgreSQL because we need ACID transactions"
ORDERS = "We will use PostgreSQL for orders because we need transactions"
EVENTS = "We will use RabbitMQ for all events between services"


def capture(project, exchange, **fields):
    question, _, answer = exchange.rpartition("|")
    [result] = project.service.capture([Candidate(answer, question, **fields)])
    assert result.captured
    return result


def notice(project, earlier, later):
    first, second = capture(project, earlier), capture(project, later)
    found = {
        "duplicate": second.duplicate_of == first.id and not second.changed,
        "similar": second.may_duplicate == (first.id,) and second.changed,
        "reversal": second.may_reverse == (first.id,) and second.changed,
    }
    return [name for name, holds in found.items() if holds]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (POSTGRES, f"{SQL}Let's go with Postgres since we need ACID transactions."),
        (POSTGRES, f"{SQL}PostgreSQL, because ACID transactions are required"),
        (POSTGRES, "Which database should we use?|We'll use PostgreSQL, as we need ACID"),
        (ORDERS, "Orders will be stored in Postgres, because we need transactions"),
        (ORDERS, "Which database for orders?|PostgreSQL"),
        ("Should we use Redis for sessions?|Yes", "We decided to use Redis for sessions"),
        ("Should we use GraphQL?|No", "We will not use GraphQL"),
    ],
)
def test_a_plain_rewording_makes_no_second_record(project, earlier, later):
    assert notice(project, earlier, later) == ["duplicate"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (ORDERS, "We will use PostgreSQL for orders, with one schema for each tenant"),
        (POSTGRES, f"{SQL}We will use PostgreSQL 16 because we need ACID transactions"),
        (EVENTS, "From now on all events between services are published through RabbitMQ"),
        ("We will use Redis as the database", "We will use Redis as the message broker"),
        ("All services must log in JSON to stdout", "Every service must log JSON to stdout"),
        (
            "From now on the orders service must always call the billing service over gRPC",
            "From now on the billing service must always call the orders service over gRPC",
        ),
    ],
)
def test_a_looser_match_is_recorded_and_pointed_out(project, earlier, later):
    assert notice(project, earlier, later) == ["similar"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (POSTGRES, f"{SQL}We will use MongoDB because the schema keeps changing"),
        (POSTGRES, "We will use MongoDB instead of Postgres because the schema keeps changing"),
        (POSTGRES, "Which database should we use?|We will use MySQL because ops knows it"),
        (POSTGRES, "We will no longer use PostgreSQL"),
        (ORDERS, "We will use MongoDB for orders because the schema keeps changing"),
        (ORDERS, "We are moving orders from Postgres to DynamoDB"),
        (ORDERS, "We won't use PostgreSQL for orders any more"),
        (EVENTS, "We will use Kafka for all events between services"),
        (EVENTS, "We're replacing RabbitMQ with NATS everywhere"),
        ("Should we use Redis for sessions?|Yes", "Should we use Redis for sessions?|No"),
        ("Should we use GraphQL?|No", "We will use GraphQL for the public API"),
        ("REST or GraphQL for the public API?|REST", "REST or GraphQL for the public API?|GraphQL"),
        ("How do we store money?|Integer minor units", "How do we store money?|Decimals, always"),
        ("We will retain audit logs for 30 days", "We will retain audit logs for 90 days"),
    ],
)
def test_a_plain_reversal_is_recorded_and_pointed_out(project, earlier, later):
    assert notice(project, earlier, later) == ["reversal"]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (ORDERS, "We will use PostgreSQL for analytics because we need transactions"),
        (ORDERS, "We will use Kafka for orders because we need replay"),
        (ORDERS, "We will use ClickHouse for analytics because scans are fast"),
        (
            "Should billing use SQL or NoSQL?|We will use PostgreSQL",
            "Should shipping use SQL or NoSQL?|We will use PostgreSQL",
        ),
        ("We will use Redis for rate limiting", "Redis or Memcached for the page cache?|Memcached"),
        ("Which language for the CLI?|Go", "Which language for the backend?|Kotlin"),
    ],
)
def test_a_decision_on_another_subject_gets_no_notice(project, earlier, later):
    assert notice(project, earlier, later) == []


def test_the_same_choice_for_other_paths_is_kept(project):
    first = capture(project, POSTGRES, scope=["billing/**"], task_id="T-1")
    second = capture(project, POSTGRES, scope=["shipping/**"], task_id="T-2")
    assert second.changed and second.may_duplicate == (first.id,)


def test_the_same_letter_for_other_options_is_another_decision(project):
    capture(project, "Which database?|A", options=["PostgreSQL", "MySQL"])
    assert capture(project, "Which database?|A", options=["MongoDB", "CouchDB"]).changed


def test_an_answer_whose_record_is_not_in_force_says_so(project):
    first = capture(project, POSTGRES, proposed=True)
    assert f"adrl accept {first.id}" in capture(project, POSTGRES, task_id="T-2").warnings[0]
    project.service.reject_adr(first.id, "Too costly")
    assert "is rejected" in capture(project, POSTGRES).warnings[0]
