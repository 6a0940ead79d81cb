import pytest


@pytest.mark.parametrize(
    ("question", "answer", "title", "alternatives"),
    [
        ("Which queue? A) Kafka B) NATS C) SQS", "B", "Queue: NATS", ["Kafka", "SQS"]),
        ("Which queue?\n1. Kafka\n2. NATS", "Let's go with 2.", "Queue: NATS", ["Kafka"]),
        ("Which queue?\n- Kafka\n- NATS", "the first one", "Queue: Kafka", ["NATS"]),
        ("Queue? Options: Kafka, NATS, SQS", "SQS", "Queue: SQS", ["Kafka", "NATS"]),
        ("Which queue, Kafka or NATS?", "The latter", "Queue: NATS", ["Kafka"]),
        ("Should we use REST or gRPC for billing?", "gRPC", "gRPC for billing", ["REST"]),
        ("Kafka or NATS?", "Kafka would be too heavy. NATS.", "NATS rather than Kafka", ["Kafka"]),
        ("Should we use Redis for sessions?", "Yes", "Use Redis for sessions", []),
        ("Should we use Redis?", "No", "Do not use Redis", ["Redis"]),
        ("Should tenants share a schema?", "No.", "Tenants should not share a schema", []),
        ("Should we replace Redis with Valkey?", "ok", "Replace Redis with Valkey", ["Redis"]),
        ("Should we keep MongoDB?", "No, move to Postgres.", "Move to Postgres", ["MongoDB"]),
        ("Can we drop SOAP?", "Yes", "Drop SOAP", ["SOAP"]),
        ("Should we keep Redis?", "Use Valkey.", "Use Valkey", ["Redis"]),
        ("", "Flags are evaluated on the server.", "Flags are evaluated on the server", []),
        ("Shall we make the API public?", "We shall.", "Make the API public", []),
        ("", "I went with Caddy instead of nginx or Apache.", "Use Caddy", ["nginx", "Apache"]),
        ("", "Rather than polling, we'll use webhooks.", "Use webhooks", ["polling"]),
        ("", "We're moving from Heroku to Render.", "Move from Heroku to Render", ["Heroku"]),
        (
            "",
            "We looked at Solr and Vespa. We chose Typesense.",
            "Use Typesense",
            ["Solr", "Vespa"],
        ),
        ("", "LGTM. Let's adopt **`uv`** for all builds", "Adopt uv for all builds", []),
        (
            "Redis or Memcached?",
            "Neither, use an LRU map",
            "Use an LRU map",
            ["Redis", "Memcached"],
        ),
        ("Do we need a broker?", "No, out of scope.", "No broker", ["a broker"]),
        ("What about SSO?", "Out of scope for v1", "SSO: out of scope for v1", []),
        ("Is one region enough?", "Yes", "One region is enough", []),
        ("Can we store cards?", "No. Stripe holds them.", "Do not store cards", []),
        ("What should we use for jobs?", "Go with Oban", "Use Oban for jobs", []),
        ("How should we version the API?", "In the URL", "Version the API in the URL", []),
        ("Sync or async?", "Async", "Async rather than Sync", ["Sync"]),
        ("", "I chose Celery over RQ and Huey", "Use Celery", ["RQ", "Huey"]),
        ("", "We will use gRPC over TLS", "Use gRPC over TLS", []),
        ("", "Use Nix (not Docker) for all builds", "Use Nix for all builds", ["Docker"]),
        ("", "Use NATS rather than Kafka for events", "Use NATS for events", ["Kafka"]),
        ("", "Instead of Celery we'll use Dramatiq", "Use Dramatiq", ["Celery"]),
        ("", "After comparing Kafka and SQS, I picked SQS", "Use SQS", ["Kafka"]),
        ("", "We will store events\nin object storage.", "Store events in object storage", []),
    ],
)
def test_the_title_names_the_choice_and_the_rest_are_alternatives(
    detector, question, answer, title, alternatives
):
    parts = detector.components(question, answer)
    assert (parts.title, list(parts.alternatives)) == (title, alternatives)


@pytest.mark.parametrize(
    ("options", "answer", "title", "alternatives"),
    [
        (["Kafka", "NATS"], "NATS", "Transport: NATS", ("Kafka",)),
        (["Kafka", "NATS"], "b", "Transport: NATS", ("Kafka",)),
        (["A) Kafka", "B) NATS"], "A", "Transport: Kafka", ("NATS",)),
        (["[R]EST", "[G]raphQL"], "G", "Transport: GraphQL", ("REST",)),
        (["Kafka", "NATS", "SQS"], "Kafka, SQS", "Transport: Kafka, SQS", ("NATS",)),
        (["Kafka", "NATS"], "Pulsar", "Transport: Pulsar", ("Kafka", "NATS")),
        (["Rust", "C", "Go"], "C", "Transport: C", ("Rust", "Go")),
    ],
)
def test_options_given_beside_the_question_are_resolved(
    detector, options, answer, title, alternatives
):
    parts = detector.components("Which transport?", answer, options)
    assert (parts.title, parts.alternatives) == (title, alternatives)


def test_yes_and_no_offered_as_options_answer_the_question(detector):
    parts = detector.components("Should we encrypt the backups?", "Y", ["[Y]es", "[N]o"])
    assert (parts.title, parts.alternatives) == ("Encrypt the backups", ())
    parts = detector.components("Should we encrypt the backups?", "No", ["Yes", "No"])
    assert parts.title == "Do not encrypt the backups"


def test_an_article_is_not_a_pick_of_option_a(detector):
    parts = detector.components("A) a cron job B) a message queue", "A message queue, I'd say")
    assert parts.alternatives == ("a cron job",)


@pytest.mark.parametrize(
    ("answer", "rationale"),
    [
        ("Use Redis because it expires keys.", "It expires keys"),
        ("Since we need replay, we'll use Kafka.", "We need replay"),
        ("Cron can't retry, so we'll use Temporal.", "Cron can't retry"),
        ("Use a queue so that spikes can't hurt us.", "So that spikes can't hurt us"),
        ("SQLite. We can't afford to run a server.", "We can't afford to run a server"),
        ("Use Kafka.\n**Rationale:** replay\nAlternatives: SQS", "Replay"),
        ("Wir nehmen Kafka, weil wir Replay brauchen.", "Wir Replay brauchen"),
        ("Use Redis as the cache.", ""),
        ("We need to keep Postgres.", ""),
        ("Use Postgres. Put every table in one schema.", ""),
    ],
)
def test_the_rationale_is_the_reason_in_the_answers_own_words(detector, answer, rationale):
    assert detector.components("What do we do?", answer).rationale == rationale


@pytest.mark.parametrize(
    ("question", "answer", "decision"),
    [
        ("Queue? A) Kafka B) NATS", "B, it is lighter.", "NATS, it is lighter."),
        ("Should we use Redis?", "Yes", "Use Redis."),
        ("Should we use Redis?", "Yes.\n```\nttl = 5\n```", "Use Redis. ```\nttl = 5\n```"),
    ],
)
def test_a_short_answer_is_spelled_out_in_the_decision(detector, question, answer, decision):
    assert detector.components(question, answer).decision == decision


def test_a_long_title_is_cut_between_words(detector):
    answer = "Use Postgres " + "with plenty of read replicas " * 9
    title = detector.components("", answer).title
    assert 40 < len(title) <= 80
    assert answer.startswith(f"{title} ")
