"""The decision itself, and the options that were turned down."""

import pytest

from tests.formats.shelf import Shelf, read

Y = (
    "In the context of sending mail, facing outages, we decided for a queue and neglected "
    "retries, polling, to achieve no lost mail, accepting that mail is slower."
)
Y_IN_BOLD = (
    "**In the context of** sending mail,\n\n**facing** outages,\n\n**we decided for** a queue,\n\n"
    "**and neglected** retries, polling,\n\n**to achieve** no lost mail,\n\n"
    "**accepting that** mail is slower.\n\nSigned by the team."
)


def record(body):
    return read(f"# 1. Mail\n\n{body}\n").record


@pytest.mark.parametrize(
    "text", [Y, f"> {Y}", Y_IN_BOLD, "- " + Y.replace(" fa", "\n- fa").replace(" we", "\n- we")]
)
@pytest.mark.parametrize("heading", ["", "## Y-statement\n\n", "## Summary\n\n"])
def test_a_y_statement_gives_each_part(text, heading):
    found = record(f"## Proposal: queue\n\n| A | B |\n|---|---|\n| Date | x |\n\n{heading}{text}")
    assert found.decision == "We decided for a queue."
    assert found.context == "In the context of sending mail, facing outages."
    assert found.rationale == "To achieve no lost mail."
    assert found.alternatives_considered == ["retries", "polling"]
    assert found.consequences == ["Mail is slower."]


def test_a_stated_decision_wins_over_a_y_statement_unless_it_is_one():
    assert record(f"{Y}\n\n## Decision\n\nUse NATS.").decision == "Use NATS."
    assert record(f"## Decision\n\n{Y}").decision == "We decided for a queue."


@pytest.mark.parametrize(
    "options",
    [
        "## Options\n\n### Option 1: Redis\n\nFast.\n\n### Option 2: NATS\n\nSmall.",
        "## Considered Options\n\n1. Redis\n2. NATS",
        "## Context\n\n### Option 1 - Redis\n\n### Option 2 - NATS",
        "## Context\n\n- Option 1: Redis\n- Option 2: NATS",
        "## Options\n\nWe looked at:\n\n**Redis**\n\n- Fast\n\n**NATS**\n\n- Small",
        "## Options\n\n| Name | Cost |\n|---|---|\n| Redis | 1 |\n| NATS | 2 |",
        "## Pros and Cons of the Options\n\n### Redis\n\n### NATS",
    ],
)
@pytest.mark.parametrize(
    ("stated", "decision"),
    [
        ("Option 2.", "NATS"),
        ('Chosen option: "Option 2", because it is small.', "NATS"),
        ("We go with option 2 for now.", "We go with option 2 (NATS) for now."),
        ("Option 1 was rejected. Take option 2.", "Option 1 was rejected. Take option 2 (NATS)."),
    ],
)
def test_an_option_called_by_its_number_is_named(options, stated, decision):
    found = record(f"{options}\n\n## Decision\n\n{stated}")
    assert found.decision == decision
    assert ["Redis" in each for each in found.alternatives_considered] == [True]


@pytest.mark.parametrize(
    ("heading", "decision", "turned_down"),
    [
        ("Considered Options", "We will use NATS for jobs.", ["Redis - a cache"]),
        ("Considered Options", 'Chosen option: "Redis", because it is there.', ["NATS"]),
        ("Considered Options", "We will not use NATS.", ["Redis - a cache", "NATS"]),
        ("Considered Options", "Use Redis Streams.", ["Redis - a cache", "NATS"]),
        ("Rejected alternatives", "Use NATS as we do, by hand.", ["Redis - a cache", "NATS"]),
    ],
)
def test_the_chosen_option_is_no_alternative(heading, decision, turned_down):
    found = record(f"## {heading}\n\n- Redis - a cache\n- NATS\n\n## Decision\n\n{decision}")
    assert found.alternatives_considered == turned_down


def test_nothing_is_turned_down_by_a_record_that_only_weighs_options():
    assert record("## Option A: x\n\n## Option B: y").alternatives_considered == []
    assert record("## Alternatives\n\nN/A").alternatives_considered == []


@pytest.mark.parametrize(
    "body",
    [
        Y,
        "## Option A: x\n\n## Option B: y\n\n## Decision\n\nOption A",
        "## Alternatives\n\n**Redis**\n\nFast.\n\n**NATS**\n\nSmall.\n\n## Decision\n\nKafka.",
    ],
)
def test_an_added_alternative_shows_on_the_page_and_takes_nothing_away(body):
    shelf = Shelf({"0001-a.md": f"# 1. Mail\n\n{body}\n"})
    before = shelf.read("0001-a.md")
    more = [*before.alternatives_considered, "Pigeons"]
    shelf.write(before.replace(alternatives_considered=more))
    text = shelf.text("0001-a.md")
    assert "adrl: exact" not in text
    assert set(body.split("\n")) <= set(text.split("\n"))


@pytest.mark.parametrize(
    "front",
    [
        'files: ["src/**/*.{ts,js}", "package.json"]',
        "paths:\n  - src/**/*.{ts,js}\n  - package.json",
        "scope: backend\napplies_to: src/**/*.{ts,js}, package.json",
    ],
)
def test_paths_in_front_matter_are_the_scope(front):
    found = read(f"---\n{front}\n---\n# 1. Mail\n").record
    assert found.scope == ["src/**/*.{ts,js}", "package.json"]


def test_a_heading_may_explain_itself_in_brackets():
    assert record("## Why (our need)\n\nA.\n\n## What (our decision)\n\nB.").decision == "B."
