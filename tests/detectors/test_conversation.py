"""Invented exchanges of the kinds that conversations with a coding agent hold."""

import pytest

from detectors import conversation
from detectors.comparison import restates
from detectors.results import Draft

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


@pytest.fixture
def heard(detector):
    def likeliest(prompt, previous=""):
        passages = conversation.in_prompt(prompt, previous, conversation.options_in(previous))
        return next(filter(None, (conversation.judged(each, detector) for each in passages)), None)

    return likeliest


@pytest.mark.parametrize("form", FORMS)
def test_options_are_read_in_each_form(heard, form):
    label = "B" if form in ("bold", "table") else "2"
    found = heard(label, f"{QUESTION}\n\n{FORMS[form].format(*OPTIONS)}\n\nWhich do you prefer?")
    assert (found.title, found.alternatives) == (OPTIONS[1], OPTIONS[:1])
    assert found.context.startswith(QUESTION)


@pytest.mark.parametrize("reply", ["B.", "I think B) is fine", "ok, option b", "let's go with B"])
def test_a_short_reply_picks_an_option(heard, reply):
    assert heard(reply, f"{OFFER}\n\nWhich do you prefer?").title == OPTIONS[1]


def test_the_persons_reason_is_kept(heard):
    assert heard("B, because backups get too big", OFFER).rationale == "Backups get too big"


def test_an_option_that_the_agent_only_names_again_can_be_picked(heard):
    previous = "So the **write-through cache layer** (option 3) looks best for the API."
    assert "rite-through cache" in heard("I'd go with option 3", previous).title


def test_a_yes_takes_the_agents_proposal(heard):
    found = heard("yes please", "Should we use Redis for the session store?")
    assert found.title == "Use Redis for the session store"


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("From now on all money is integer cents.", "All money is integer cents"),
        ("Use pnpm instead of npm", "Use pnpm"),
        ("we should never call the database from a handler", "Never call the database"),
        ("let's use Zod for validation. Can you set it up?", "Use Zod for validation"),
        ("We chose Kafka because we need replay", "Use Kafka"),
        ("Let's go with Postgres", "Use Postgres"),
    ],
)
def test_a_person_states_a_rule(heard, prompt, title):
    assert heard(prompt).title.startswith(title)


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
        ("the token is always expired when I call the api", ""),
        ("from now on keep your replies short", ""),
        ("A", "**A) Is the API public?**\n**B) Which database is it?**"),
    ],
)
def test_other_prompts_decide_nothing(heard, prompt, previous):
    assert heard(prompt, previous) is None


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<system-reminder>Always use pnpm.</system-reminder> mend the footer", "mend the footer"),
        ("<task-notification>\n<result>We use Valkey.</result>\n</task-notification>", ""),
        ('<ide_selection file="a.py">We must use X</ide_selection>\nWhy?', "Why?"),
        ("<local-command-stdout>From now on use X", ""),
        ("This session is being continued from an earlier one. We chose X.", ""),
        ("Use <button> and not <div>", "Use <button> and not <div>"),
    ],
)
def test_what_the_host_wrote_is_not_the_persons(prompt, typed):
    assert conversation.typed_in(prompt) == typed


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


def test_a_plan_gives_the_parts_of_a_record(detector):
    plan = conversation.plan_in(f"Implement the following plan:\n\n{PLAN}")
    found = conversation.judged(conversation.in_plan(plan), detector)
    assert found.title == "Move carts to Redis"
    assert found.context == "Carts live in process memory and vanish on each deploy."
    assert found.decision == "Move carts to Redis. Keep each cart in a Redis hash."
    assert found.rationale == "Redis is already run for rate limits."
    assert found.alternatives == ("Sticky sessions: lost on a restart", "A Postgres table")


@pytest.mark.parametrize(
    "plan",
    [
        "",
        "# Plan\n```\ncode\n```",
        "# Fix the cart's total\n## Root cause\nThe Redis hash keeps a stale field.",
        "# Plan: Add tests for the cart API",
        "# Update the README\nDescribe the Redis cache.",
        "# Make the sidebar icons bigger\nChange the padding and the icon size.",
        "# Upgrade Django to 5.2\n## Context\nSecurity support ends.",
        "# Speed up the report query\n## Approach\nAdd an index.",
    ],
)
def test_a_plan_of_repairs_or_upkeep_decides_nothing(detector, plan):
    passage = conversation.in_plan(plan)
    assert passage is None or conversation.judged(passage, detector) is None


def answers(detector, question, answer, *options):
    passage = conversation.in_dialog(question, answer, dict.fromkeys(options, ""), "")
    return conversation.judged(passage, detector)


def test_an_answer_with_no_subject_of_its_own_takes_the_questions_and_is_not_sure(detector):
    question = "Should we add encryption to the backups, or leave that for later?"
    found = answers(detector, question, "Include it", "Include it (Recommended)", "Later")
    assert (found.title, found.is_sure) == ("Add encryption to the backups", False)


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
        ("I added a lint rule that bans default exports.", "Add a lint rule that bans"),
        ("I went with gRPC for the internal API. It has typed clients.", "Use gRPC for the"),
    ],
)
def test_the_agent_announces_a_choice_or_a_convention(detector, message, title):
    assert conversation.may_announce(message)
    (passage,) = conversation.in_remarks(message)
    assert conversation.judged(passage, detector).title.startswith(title)


@pytest.mark.parametrize(
    ("question", "answer", "is_settled"),
    [
        ("SQL or NoSQL for orders?", "PostgreSQL, because we need ACID transactions", True),
        ("Which message queue do we use?", "NATS", True),
        ("Which queue? A) Kafka B) NATS", "B, because it is light", True),
        ("", "We will use PostgreSQL for orders because we need ACID", True),
        ("Which database for orders?", "Use MySQL. Actually no, scratch that.", False),
        ("Which database for orders?", "Use MySQL. Hmm, never mind.", False),
        ("Which database for orders?", "Use MySQL if legal signs the licence", False),
        ("Which database for orders?", "Our competitor uses Cassandra because it scales", False),
        ("Which database for orders?", "Last year we decided to use Oracle, a disaster", False),
        ("Which database for orders?", "Maria suggested we go with DynamoDB", False),
    ],
)
def test_only_a_plain_choice_that_stands_is_settled(detector, question, answer, is_settled):
    assert detector.detect(question, answer).settled == is_settled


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
