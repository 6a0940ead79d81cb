"""Invented replies, rules and plans in the looser wordings of everyday work."""

import pytest

from detectors.conversation import cues
from detectors.conversation.plans import hear_plan
from detectors.conversation.prompts import Answer, hear_answer, hear_prompt
from detectors.conversation.weight import TopicScorer

EITHER = "I can either cache prices in the client, or push them over a websocket. Which is better?"
BULLETS = """For the search index:
- **Typesense**: one binary
- **Postgres full-text search**: no new server

I recommend Typesense. What's your preference?"""


def heard(prompt, previous=""):
    assert not previous or cues.invites_reply(previous)
    found = cues.may_decide(prompt, previous) and hear_prompt(prompt, previous, TopicScorer())
    return found if found and found.confidence >= cues.DEFAULT_THRESHOLD else None


@pytest.mark.parametrize(
    ("previous", "reply", "chosen", "rival"),
    [
        (EITHER, "the latter, thanks", "over a websocket", "cache prices in the client"),
        (
            EITHER,
            "websocket. prices change a lot",
            "over a websocket",
            "cache prices in the client",
        ),
        ("Should ids be UUIDs or database sequences?", "uuids", "UUIDs", "database sequences"),
        (
            "Carts are in memory. We could keep them in Redis, or use cookies. Which one?",
            "redis",
            "Keep carts in Redis",
            "use cookies",
        ),
        (BULLETS, "2nd one", "Postgres full-text search", "Typesense"),
        (BULLETS, "fts pls", "Postgres full-text search", "Typesense"),
        (BULLETS, "go w/ your rec", "Typesense", "Postgres full-text search"),
    ],
)
def test_options_without_labels_can_be_picked(previous, reply, chosen, rival):
    found = heard(reply, previous)
    assert chosen in found.title
    assert " " in found.title
    assert found.alternatives == (rival,)


@pytest.mark.parametrize(
    ("previous", "reply", "title"),
    [
        (
            "I'd suggest one database schema for each tenant. Shall I set it up?",
            "ya go ahead",
            "One database schema for each tenant",
        ),
        (
            "I recommend storing sessions in Redis, since pods restart. Let me know.",
            "agreed",
            "Store sessions in Redis",
        ),
        (
            "Uploads could be scanned in two places. Should I scan them in the worker?",
            "yes, the worker",
            "Scan uploads in the worker",
        ),
    ],
)
def test_a_yes_takes_the_advice_and_not_the_closing_question(previous, reply, title):
    assert heard(reply, previous).title == title


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("credentials live in Vault, not in env files", "Credentials live in Vault"),
        ("no raw SQL in request handlers", "No raw SQL in request handlers"),
        ("webhook payloads must be signed", "Webhook payloads must be signed"),
        ("can we just standardise on Postgres?", "Standardise on Postgres"),
        ("were moving the workers to Rust", "Move the workers to Rust"),
        ("after the call we decided to drop MongoDB", "Drop MongoDB"),
        ("i'd rather we version the API than break clients", "Version the API"),
        ("let's use Rust for everything but the UI", "Use Rust for everything except the UI"),
    ],
)
def test_a_rule_needs_no_set_phrase_and_its_title_has_no_speaker(prompt, title):
    assert heard(prompt).title == title


def test_a_remark_after_the_choice_is_its_reason_and_no_alternative():
    found = heard("use Postgres rather than MongoDB, less to operate. our data is relational")
    assert (found.alternatives, found.rationale) == (("MongoDB",), "Our data is relational")


@pytest.mark.parametrize(
    ("prompt", "previous"),
    [
        ("the token is always expired when I call the api", ""),
        ("sessions are never refreshed after a deploy", ""),
        ("restore it", "The IAM policy changed. Should I restore the rule, or wait for the team?"),
        ("theres no data in the Postgres replica", ""),
        ("from now on keep your replies short", ""),
        ("You are a reviewer. Never suggest new dependencies.", ""),
        ("use the existing client instead of writing one", ""),
        ("it crashed:\nValueError: you must use Redis instead of a cache", ""),
        ("from the bot:\n1. `jobs.py:12` Celery tasks should always be idempotent", ""),
        ("can we switch to the other branch?", ""),
        ("db", "Should the database client be called `db` or `store`?"),
        ("after the deploy", "Should I run the migration now, or wait until after the deploy?"),
        ("a websocket is overkill", EITHER),
        ("what is your recommendation?", BULLETS),
    ],
)
def test_symptoms_pastes_and_orders_to_the_agent_decide_nothing(prompt, previous):
    assert heard(prompt, previous) is None


@pytest.mark.parametrize(
    "plan",
    [
        "# Upgrade Django to 5.2\n## Context\nSecurity support ends.",
        "# Speed up the report query\n## Approach\nAdd an index.",
        "# Profile shows a stale name\n## Solution\nRead the API instead of the cache.",
        "# Invite by email\n## Summary\nAdd the flow, reusing the mailer and the token table.",
    ],
)
def test_a_routine_plan_decides_nothing(plan):
    found = hear_plan(plan, TopicScorer())
    assert found is None or found.confidence < cues.DEFAULT_THRESHOLD


def test_a_repair_that_changes_the_design_is_titled_by_its_decision():
    plan = "# Fix double charges\n## Design decision\nUse idempotency keys: each API call has one."
    assert hear_plan(f"{plan} Locking was rejected.", TopicScorer()).title == "Use idempotency keys"


def test_a_plan_that_is_headed_by_its_goal_is_titled_by_its_approach():
    plan = "# Faster reports\n## Approach\nRun ClickHouse beside the main database."
    assert hear_plan(plan, TopicScorer()).title == "Run ClickHouse beside the main database"


def test_a_plans_chosen_option_is_no_alternative():
    plan = "# Queue on SQS\n**Problem:** Jobs get lost.\n**Options considered**\n"
    found = hear_plan(f"{plan}- Kafka\n- SQS (chosen)", TopicScorer())
    assert (found.context, found.alternatives) == ("Jobs get lost.", ("Kafka.",))


def test_a_dialogs_short_header_gives_way_to_the_questions_subject(detector):
    options = dict.fromkeys(("JSON", "Avro"), "")
    given = Answer("What format should invoices be stored in?", "Avro", options, "Format")
    found = hear_answer(given, TopicScorer(), lambda said: detector.detect(*said))
    assert found.title == "Format for invoices: Avro"
