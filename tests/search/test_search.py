import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.text import shorten
from lifecycle import BadInput
from lifecycle.formats.passages import passages, plain
from lifecycle.formats.read.record import read_record
from lifecycle.records.catalog import Catalog
from lifecycle.search.query import search

TITLES = [
    "Write the engine in C++",
    "Write the client in C#",
    "Write the driver in C",
    "Café menus are cached",
    "Größe der Warteschlange begrenzen",
    "データベースにPostgreSQLを採用する",
    "使用消息队列处理订单",
    "데이터베이스를 분리한다",
    "Использовать очередь сообщений",
    "कतार का उपयोग",
    "Split OrderService",
    "Deploy on Kubernetes",
    "Write tools in Go",
    "Serialize with a backend library",
    "ใช้ฐานข้อมูลเดียว",
]


def test_questions_find_their_record_in_any_script_and_spelling(record, found):
    for number, title in enumerate(TITLES, 1):
        record(number, title)
    wanted = {
        "why C++?": 1,
        "c#": 2,
        "why did we choose C?": 3,
        "cafe": 4,
        "CAFE\u0301": 4,
        "GROSSE": 5,
        "なぜデータベースを選んだ？": 6,
        "ｐｏｓｔｇｒｅｓ": 6,
        "队列": 7,
        "单": 7,
        "데이터베이스": 8,
        "очереди": 9,
        "कतार": 10,
        "order service": 11,
        "k8s": 12,
        "kuberentes": 12,
        "why Go?": 13,
        "serialise": 14,
        "back-end": 14,
        "ฐานข้อมูล": 15,
    }
    assert {query: found(query)[:1] for query in wanted} == {q: [n] for q, n in wanted.items()}
    assert found("zebra crossing") == []


def test_no_query_is_syntax(project, record, found):
    record(1, "Use NEAR real-time queues")
    for query in [
        '"queues',
        "queues*",
        "NEAR(a b",
        "title:queues",
        "^queues -x",
        'a "" "!" queues',
    ]:
        assert found(query) == [1], query

    with Catalog(project.service.workspace) as catalog:

        @given(st.text(st.characters() | st.sampled_from('"*():^-\0\ud800 ')))
        def never_fails(query):
            assert [hit["id"] for hit in search(catalog, query)] in ([], ["ADR-0001"])

        never_fails()


@pytest.mark.parametrize("query", ["ADR-7", "adr 0007", "7", "#7", "what does ADR-7 say of logs?"])
def test_a_record_called_by_its_number_comes_first(record, found, query):
    record(1, "Keep logs for 7 days")
    record(7, "Use Kafka")
    assert found(query)[0] == 7
    assert 7 not in found(query, "--status", "rejected")


def test_a_title_outranks_a_passing_mention_and_a_phrase_outranks_its_words(record, found):
    record(1, "Logging", "We looked at Redis, and at a rate for the limit.")
    record(2, "Redis", "It holds the sessions.")
    record(3, "Gateway", "We looked at a queue, and at a rate limit for it.")
    assert found("redis") == [2, 1]
    assert found("rate limit") == found('"rate limit"') == [3, 1]


def test_a_long_text_is_searched_by_its_rarest_words(record, found):
    common = " ".join(f"word{number}" for number in range(60))
    record(1, "Logging", common)
    record(2, "Sessions", f"{common} Redis")
    assert found(f"{common} redis") == [2, 1]


def test_a_hit_shows_the_passage_that_matches(project, record):
    filler = "Nothing of note happened here. " * 40
    record(1, "Storage", f"{filler}\n\n## Notes\n\nBackups go to [Glacier](https://example.com).")
    (hit,) = project.json("search", "where do backups go?")
    assert hit["passage"] == "Backups go to Glacier."
    assert project.run("search", "backups").out.startswith(
        "ADR-0001  accepted  2020-01-01  Storage"
    )


def test_a_superseded_hit_leads_to_the_record_now_in_force(project):
    project.add("Use MongoDB", "accepted", rationale="Flexible", alternatives_considered=["Files"])
    project.add("Use MySQL", "accepted", supersedes="ADR-0001")
    project.add("Use SQLite", "accepted", supersedes="ADR-0002")
    successor, hit, *_ = project.json("search", "mongodb")
    assert successor["id"] == "ADR-0003"
    assert (hit["rationale"], hit["alternatives_considered"]) == ("Flexible", ["Files"])
    assert [new["id"] for new in hit["now_in_force"]] == ["ADR-0003"]
    assert "Now in force: ADR-0003 Use SQLite" in project.run("search", "mongodb").out


def test_a_successor_is_not_put_before_a_filter_or_a_number(record, found):
    record(1, "Use tabs", status="Superseded by ADR-0002")
    record(2, "Use spaces")
    assert found("tabs") == [2, 1]
    assert found("tabs", "--status", "superseded") == [1]
    assert found("ADR-1 tabs")[0] == 1


def test_a_question_by_kind_finds_the_record_that_names_the_product(record, found):
    record(1, "Keep orders in MongoDB", status="Superseded by ADR-0002")
    record(2, "Move orders to PostgreSQL")
    record(3, "Send events through NATS", "Services publish to NATS.")
    record(4, "Use Vitest instead of Kafka Connect's own runner")
    assert found("why did we choose our database?")[0] == 2
    assert found("which message broker do we use?") == [3]


def test_what_a_record_decides_outweighs_what_it_mentions(record, found):
    record(1, "Storage", "We will use Postgres, because orders need transactions.")
    record(2, "Back up nightly", "A job dumps PostgreSQL. PostgreSQL's log goes to a bucket.")
    record(3, "Use MySQL instead of PostgreSQL for the blog")
    record(4, "Pool connections", "Use pgbouncer in front of PostgreSQL.")
    assert found("Why did we choose PostgreSQL?")[0] == 1


def test_the_excerpt_is_the_reason_unless_the_question_is_about_something_else(project, record):
    diagram = "```mermaid\ngraph LR; Redis --> Redis2\n```"
    body = f"{diagram}\n\nUse Redis. Keys expire. We chose it because quotes are shared."
    record(1, "Cache", f"{body}\n\n## Consequences\n\nSomeone must be on call for it.")
    (hit,) = project.json("search", "why redis?")
    assert hit["passage"] == "Use Redis. We chose it because quotes are shared."
    assert project.json("search", "on call")[0]["passage"] == "Someone must be on call for it."


def test_records_that_supersede_each_other_lead_nowhere(project, record):
    record(1, "Use tabs", status="Superseded by ADR-0002")
    record(2, "Use spaces", status="Superseded by ADR-0001")
    assert project.json("search", "tabs")[0]["now_in_force"] == []


def test_a_rejected_hit_shows_what_was_learned_and_is_found_by_it(project):
    project.add("Use MongoDB")
    project.service.verdict(1, "invalidated", "Lost writes", constraint="Orders need ACID")
    assert "Learned: Lost writes. Orders need ACID" in project.run("search", "acid").out


def test_filters_apply_before_the_limit(project, found):
    for _ in range(2):
        project.add("Cache cache cache", "accepted")
    source = {"source_task_id": "TASK-1", "source_feature_id": "F-1", "trigger": "task_review"}
    project.add("Pages", decision="We may cache some.", tags=["Web", "speed"], **source)
    for filters in (
        ["--status", "proposed"],
        ["--tag", "web", "--tag", "speed"],
        ["--task", "task-1"],
        ["--feature", "F-1"],
        ["--trigger", "task_review"],
    ):
        assert found("cache", "--limit", 1, *filters) == found(*filters) == [3]
    assert found("cache", "--tag", "web", "--tag", "other") == []
    service = project.service
    assert [r.id for r in service.search_adrs("cache", None, 1, tags="web")] == ["ADR-0003"]
    with pytest.raises(BadInput):
        service.search_adrs("cache", trigger="whim")


def test_as_of_answers_with_what_was_in_force(project, record, found):
    record(1, "Queue on Redis", status="Superseded by ADR-0002", date="2019-01-01")
    record(2, "Queue on Kafka", date="2021-06-01")
    record(3, "Queue on paper", status="Rejected", date="2018-01-01")
    record(4, "Queue names", date="")
    days = ["2018-12-31", "2019-01-01", "2021-05-31", "2021-06-01"]
    assert [found("queue", "--as-of", day) for day in days] == [[], [1], [1], [2]]
    assert "0004-record.md" in project.run("search", "queue", "--as-of", days[0]).err

    project.service.deprecate_adr(2, "No more queues")
    assert found("queue", "--as-of", "2022-01-01") == [2]
    assert found("queue", "--as-of", "2999-01-01") == [4]
    project.service.undo(2, "A mistake")
    assert sorted(found("queue", "--as-of", "2999-01-01")) == [2, 4]


def test_a_proposal_is_in_force_from_its_acceptance(project, found):
    project.add("Queue on Kafka", created_at="2019-01-01T00:00:00Z")
    project.service.accept_adr(1)
    assert (found("--as-of", "2020-01-01"), found("--as-of", "2999-01-01")) == ([], [1])


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], "bad_usage"),
        (["x", "--as-of", "last week"], "bad_date"),
        (["x " * 60_000], "too_large"),
        (["x", "--limit", 10**30], "bad_input"),
    ],
)
def test_bad_input_is_named(project, arguments, code):
    run = project.run("search", *arguments, "--json")
    assert (run.status, run.json["error"]["code"]) == (2, code)


def test_the_index_follows_edits_and_deletions(record, found):
    files = [record(number, "Use Kafka") for number in range(1, 6)]
    assert len(found("kafka")) == 5
    record(1, "Use NATS")
    files[1].unlink()
    assert (sorted(found("kafka")), found("nats")) == ([3, 4, 5], [1])


@pytest.mark.parametrize("damage", ["garbage", "cut", "older", "unwritable"])
def test_a_damaged_index_is_rebuilt_or_bypassed(project, record, found, damage):
    record(1, "Use Kafka")
    assert project.json("index")["records"] == 1
    file = project.service.workspace.cache_dir / "index.db"
    if damage == "older":
        db = sqlite3.connect(file)
        db.executescript("DELETE FROM words; PRAGMA user_version = 1")
        db.close()
    elif damage == "unwritable":
        file.unlink()
        file.mkdir()
    else:
        file.write_bytes(b"x" * 9000 if damage == "garbage" else file.read_bytes()[:5000])
    assert found("kafka") == [1]
    assert project.json("index", "--rebuild")["records"] == 1


@given(st.text("ab .#\n`=", max_size=300), st.integers(1, 40))
def test_passages_and_shortened_text_keep_to_their_size(text, most):
    found = passages([("", plain(text))], most + 1)
    assert all(0 < len(passage.text) <= most + 1 for passage in found)
    assert len(shorten(text, most)) <= most


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Кэширование каталога", "почему кэш?"),
        ("Выбираем базу данных", "какая база?"),
        ("Χρήση της βάσης", "γιατί βάση;"),
        ("قررنا استخدام التخزين", "لماذا تخزين؟"),
        ("قاعدة بيانات", "البيانات"),
        ("נשתמש במטמון", "למה המטמון?"),
    ],
)
def test_a_word_matches_in_another_form(record, found, written, asked):
    record(1, "First", written)
    record(2, "Second", "Журнал событий, سجل الأحداث")
    assert found(asked) == [1]


def test_the_passage_is_the_decision_and_not_its_list_of_options(project):
    project.add("Orders", decision="We use PostgreSQL", alternatives_considered=["NoSQL"])
    (hit,) = project.json("search", "postgres")
    assert "We use PostgreSQL" in hit["passage"]
    assert "NoSQL" not in hit["passage"]


def test_finding_nothing_says_what_to_try(project, record):
    assert "no records in" in project.run("search", "zebra").err
    assert "no records in" in project.run("context", "a.py").err
    record(1, "Use Kafka")
    assert "index --semantic" in project.run("search", "zebra").err
    assert "index --semantic" not in project.run("search", "zebra", "--lexical").err


@pytest.mark.parametrize(
    ("status", "body", "why"),
    [
        ("Rejected: too few people to run them", "Split it up.", "too few people to run them"),
        ("Rejected", "Split it up.\n\n## Why it was rejected\n\nCost.", "Cost."),
        ("Rejected", "We will not split it.", "We will not split it."),
        ("Rejected on 2021-03-04", "Split it up.", ""),
    ],
)
def test_a_proposal_is_never_given_as_the_reason_against_itself(project, record, status, body, why):
    record(1, "Use microservices", body, status)
    assert [hit["why"] for hit in project.json("search", "microservices")] == [why]


def test_the_present_needs_no_dates(project, record, found):
    record(1, "Cache in memory", date=None)
    record(2, "Cache on disk", status="Deprecated")
    assert found("cache", "--as-of", "2999-01-01") == [1]
    assert project.run("search", "cache", "--as-of", "2999-01-01").err == ""


@pytest.mark.parametrize("changes", [1, 102])
def test_index_catches_up_after_few_changes_and_after_more_than_are_remembered(project, changes):
    project.add("Use NATS")
    project.add("Use Redis")
    assert len(project.json("search", "nats redis")) == 2
    next(project.folder.glob("0002*")).unlink()
    for turn in range(changes):
        project.service.edit_adr(1, {"rationale": f"turn{turn}"}, actor="a")
    assert project.json("search", "redis") == []
    assert [hit["id"] for hit in project.json("search", f"turn{changes - 1}")] == ["ADR-0001"]


def test_a_heading_ends_a_passage_and_stays_out_of_it():
    text = "# T\n\n##\u00a0One\n\na\n\nTwo\n---\n\nb\n"
    found = passages(read_record(text.encode(), "0001-t.md").sections, 100)
    assert found == [("One", "a"), ("Two", "b")]
