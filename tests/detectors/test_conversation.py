"""Invented exchanges of the kinds that conversations with a coding agent hold."""

import pytest

from detectors.comparison import restates
from detectors.conversation import cues
from detectors.conversation.plans import hear_plan, hear_remarks
from detectors.conversation.prompts import Answer, hear_answer, hear_prompt
from detectors.conversation.weight import TopicScorer
from detectors.results import Draft
from detectors.titles import stands_alone

QUESTION = "Where should invoice PDFs be stored?"
FORMS = {
    "bold": "**A) {}** - simple\n**B) {}** - scorer",
    "headings": "### Option 1: {}\n1. Add a column\n2. Backfill\n### Option 2: {} (Recommended)",
    "table": "| Option | Notes |\n|--|--|\n| **A. {}** | simple |\n| **B. {}** | scorer |",
    "numbers": "Two options:\n1. **{}** - simple\n2. **{}** - scorer",
}
OPTIONS = ("Keep invoices in a database column", "Put invoices in object storage")
OFFER = (
    f"{QUESTION}\n\n{FORMS['bold'].format(*OPTIONS)}\n\nI recommend option B because it is cheap."
)
PROPOSAL = "I'd suggest moving the rate limiter into the API gateway. Want me to do that?"


def heard(prompt, previous=""):
    found = cues.may_decide(prompt, previous) and hear_prompt(prompt, previous, TopicScorer())
    return found if found and found.confidence >= 0.4 else None


@pytest.mark.parametrize("form", FORMS)
def test_options_are_read_in_each_form(form):
    label = "B" if form in ("bold", "table") else "2"
    found = heard(label, f"{QUESTION}\n\n{FORMS[form].format(*OPTIONS)}\n\nWhich do you prefer?")
    assert (found.title, found.alternatives) == (OPTIONS[1], OPTIONS[:1])
    assert found.context == QUESTION


@pytest.mark.parametrize(
    "reply",
    ["B.", "I think B) is fine", "ok, option b", "let's go with the second one", "object storage"],
)
def test_a_short_reply_picks_an_option(reply):
    found = heard(reply, f"{OFFER}\n\nWhich do you prefer?")
    assert (found.title, found.rationale) == (OPTIONS[1], "It is cheap.")


def test_the_persons_reason_comes_before_the_agents():
    assert heard("B, because backups get too big", OFFER).rationale == "Backups get too big"


def test_an_option_that_the_agent_only_names_again_can_be_picked():
    previous = "So the **write-through cache layer** (option 3) looks best for the API."
    assert "rite-through cache" in heard("I'd go with option 3", previous).title


def test_a_yes_takes_the_agents_proposal():
    assert heard("yes please", PROPOSAL).title == "Move the rate limiter into the API gateway"


def test_a_pronoun_is_given_the_agents_subject():
    previous = "The avatar is fetched each time. An avatar is small. Each avatar has an ETag."
    assert heard("let's store it in Redis", previous).title == "Avatar: store it in Redis"


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("From now on all money is integer cents.", "All money is integer cents"),
        ("Use pnpm instead of npm", "Use pnpm instead of npm"),
        (
            "we should never call the database from a handler",
            "Never call the database from a handler",
        ),
        ("let's use Zod for validation, can you set it up?", "Use Zod for validation"),
        ("can you switch the worker to Celery instead of cron?", "Switch the worker to Celery"),
        ("Always go through the repository layer for queries", None),
        ("No, I want the API to be versioned in the URL, not in a header", None),
        ("I don't want an ORM here. We'll write plain SQL with sqlc.", None),
        ("We're dropping support for Python 3.9", "Drop support for Python 3.9"),
        ("let's use Inngest for background jobs", "Use Inngest for background jobs"),
        ("I want each tenant to have its own schema", "Each tenant should have its own schema"),
        ("no mocks in integration tests from now on", "No mocks in integration tests"),
        ("We chose Kafka because we need replay", "Use Kafka"),
        ("we're not going to support Windows", "Do not support Windows"),
        ("Let's go with Postgres", "Use Postgres"),
    ],
)
def test_a_person_says_how_things_are_to_be(prompt, title):
    found = heard(prompt)
    assert stands_alone(found.title)
    assert title in (None, found.title)


@pytest.mark.parametrize(
    ("prompt", "previous"),
    [
        ("B", ""),
        ("why is B cheaper?", OFFER),
        ("B. how would that work with backups?", OFFER),
        ("what if we go with option B?", OFFER),
        ("B won't work", OFFER),
        ("thanks", OFFER),
        ("yes, but what does that cost?", PROPOSAL),
        ("yes", "The schema migration is done. Want me to commit and push?"),
        ("2", "I found:\n1. The cache key is wrong\n2. The API client leaks\n\nWhat next?"),
        ("1", "Options:\n1. Run the database tests\n2. Open a PR\n\nWhich do you prefer?"),
        ("should we use Kafka instead of SQS?", ""),
        ("maybe we should use Kafka instead of SQS", ""),
        ("stop the server and restart redis", ""),
        ("keep going with the database migration", ""),
        ("let's fix the Postgres connection bug", ""),
        ("let's add tests for the GraphQL schema", ""),
        ("make the button blue instead of grey", ""),
        ("the Redis cache should work now", ""),
        ("I want to understand how the Kafka consumer stores offsets", ""),
        ("TypeError: you must use Redis instead of a cache", ""),
        ("it says\n```\nyou should use Postgres instead of SQLite\n```", ""),
        ("Stale cache. Medium Severity. The client should use Redis instead of memory.", ""),
    ],
)
def test_other_prompts_decide_nothing(prompt, previous):
    assert heard(prompt, previous) is None


def test_a_projects_own_topic_is_weighty():
    prompt = "let's keep one pricing tier"
    assert heard(prompt) is None
    assert hear_prompt(prompt, "", TopicScorer(("pricing tier",))).confidence > 0.4


PLAN = """# Plan: SHOP-12: Move carts to Redis

## Context
Carts live in process memory and vanish on each deploy.

## Approach
Keep each cart in a Redis hash.

## Why
Redis is already run for rate limits.

## Alternatives considered
- Sticky sessions: lost on a restart
- A Postgres table

## Steps
1. Edit `cart.py`
"""


def test_a_plan_gives_the_parts_of_a_record():
    found = hear_plan(cues.plan_in(f"Implement the following plan:\n\n{PLAN}"), TopicScorer())
    assert found.title == "Move carts to Redis"
    assert found.context == "Carts live in process memory and vanish on each deploy."
    assert found.decision == "Keep each cart in a Redis hash."
    assert found.rationale == "Redis is already run for rate limits."
    assert found.alternatives == ("Sticky sessions: lost on a restart.", "A Postgres table.")


@pytest.mark.parametrize(
    "plan",
    [
        "",
        "# Plan\n```\ncode\n```",
        "# Fix the cart's total\n## Root cause\nThe Redis hash keeps a stale field.",
        "# Plan: Add tests for the cart API",
        "# Update the README\nDescribe the Redis cache.",
        "# Make the sidebar icons bigger\nChange the padding and the icon size.",
    ],
)
def test_a_plan_of_repairs_or_upkeep_decides_nothing(plan):
    found = hear_plan(plan, TopicScorer())
    assert found is None or found.confidence < 0.4


def answers(detector, question, answer, *options, header=""):
    given = Answer(question, answer, dict.fromkeys(options, ""), header)
    found = hear_answer(given, TopicScorer(), lambda said: detector.detect(*said))
    return found if found and found.confidence >= 0.4 else None


def test_an_answer_with_no_subject_of_its_own_takes_the_questions_and_is_not_sure(detector):
    question = "Should we add encryption to the backups, or leave that for later?"
    found = answers(detector, question, "Include it", "Include it (Recommended)", "Later")
    assert (found.title, found.is_sure) == ("Add encryption to the backups", False)


def test_a_persons_own_design_in_place_of_a_pick_is_not_sure(detector):
    said = "Is that needed? I'd rather store the tokens in a cookie"
    found = answers(detector, "Where do tokens go?", said, "Memory", "Local storage")
    assert (found.title, found.is_sure) == ("Store the tokens in a cookie", False)


@pytest.mark.parametrize(
    "asked",
    [
        ("Ready to migrate the database schema?", "Yes", "Yes", "Not yet"),
        ("How should I split this into PRs?", "Two", "One", "Two"),
        ("Which package should I start with?", "The API client", "The API client", "The database"),
        ("Which database are you running locally?", "Postgres", "Postgres", "MySQL"),
        ("Which colour for the banner?", "Blue", "Blue", "Red"),
        ("Which database?", "we already have a doc on Postgres", "Postgres", "MySQL"),
    ],
)
def test_an_answer_about_the_work_or_a_trifle_decides_nothing(detector, asked):
    assert answers(detector, *asked) is None


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("I added an ESLint rule that bans default exports.", "Add an ESLint rule that bans"),
        (
            "Added a section to AGENTS.md explaining the outbox pattern.",
            "Follow the outbox pattern",
        ),
        ("I went with gRPC for the internal API. It has typed clients.", "Use gRPC for the"),
    ],
)
def test_the_agent_announces_a_choice_or_a_convention(detector, message, title):
    assert cues.may_announce(message)
    (found,) = hear_remarks(message, TopicScorer(), lambda said: detector.detect("", said))
    assert found.title.startswith(title)


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("Store user sessions in Redis", "Use Redis for sessions", True),
        ("Store sessions in Redis", "Store sessions in Postgres", False),
        ("Store sessions in Redis", "Do not store sessions in Redis", False),
        ("Move carts from Redis to Postgres", "Move carts from Postgres to Redis", False),
        ("Keep audit logs for 30 days", "Keep audit logs for 90 days", False),
        ("Use Redis for sessions instead of Postgres", "Use Postgres for sessions", False),
    ],
)
def test_a_restatement_names_nothing_new(old, new, is_same):
    assert restates(Draft(new), Draft(old)) == is_same
