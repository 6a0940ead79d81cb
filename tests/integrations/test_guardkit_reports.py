import pytest

from lifecycle.capture.sources.outline import outline
from lifecycle.capture.sources.reports import winners
from lifecycle.capture.sources.titles import title_for

COOKIES, TABLE = "Keep sessions in signed cookies", "Keep sessions in a database table"


def options(a="", b=""):
    return f"## Options\n### Option A: {COOKIES}{a}\n### Option B: {TABLE}{b}\n"


def matrix(heading, *rows):
    lines = "".join(f"| {name} | {verdict} |\n" for name, verdict in rows)
    return f"## {heading}\n| Option | Recommendation |\n|-|-|\n{lines}"


def read(report, chosen=""):
    return [each.stated for each in winners(outline(f"# Review\n{report}"), "Login", chosen)]


@pytest.mark.parametrize(
    "report",
    [
        options(" (Original Recommendation)", " (Revised Recommendation)")
        + "### Recommended: Option B",
        options(" (Original Recommendation)", " (Revised Recommendation)"),
        options(" (Recommended)", " (Revised Recommendation)") + "## Recommendation: Option A",
        options(" ~~(Recommended)~~", " [RECOMMENDED]"),
        options(" (Not Recommended)", " — RECOMMENDED"),
        options(" (Recommended)") + "## Revised Recommendation\nTake Option B.",
        options() + "## Original Recommendation: Option A\n## Recommendation: Option B",
        options() + "## Revision 2\n**Recommendation**: Option B\n## Recommendation: Option A",
        options() + "## Recommendation\nOption B rather than Option A.",
        options() + "## Recommendation: Option B\n## Secondary Recommendation: Option A",
        options() + "## Recommendation\n**Recommended Option**: B - a table",
        "## Summary\n**Recommendation**: Option B\n" + options(),
        options() + matrix("Decision Matrix", ("A: Cookies", "No"), ("B: Table", "Yes")),
        options(" (Recommended)")
        + matrix("Decision Matrix (Revised)", ("A (Cookies)", "No"), ("B (Table)", "Selected")),
        matrix("Decision Matrix", ("JWT tokens", "Recommended"), ("Opaque keys", "No"))
        + matrix("Revised Decision Matrix", (COOKIES, "No"), (TABLE, "Recommended")),
    ],
)
def test_the_option_that_is_recommended_in_the_end_wins(report):
    assert [(d.decision, d.alternatives_considered) for d in read(report)] == [(TABLE, [COOKIES])]


@pytest.mark.parametrize(
    "report",
    [
        options(),
        options(" (Original Recommendation)"),
        options(" (Recommended)", " (Recommended)"),
        options(" (Recommended)") + "## Revised Recommendation: Option E",
        matrix("Decision Options", ("[A]ccept", "Recommended"), ("[R]evise", "")),
    ],
)
def test_without_one_standing_recommendation_nothing_wins(report):
    assert read(report) == []


@pytest.mark.parametrize(
    "rest",
    [
        "## Recommendation: Option B\nSome steps.\n\n**Justification**:\n1. Revocable\n2. Small",
        "## Recommendation: Option B\n### Why Option B?\n- Revocable\n- Small\n\nNext, build it.",
        "## Recommendation\nOption B is right because:\n- Revocable\n- Small",
        "**Pros**:\n- Revocable\n- Small\n\n**Cons**:\n- A query\n## Recommendation: Option B",
    ],
)
def test_the_reasons_are_kept(rest):
    assert read(options() + rest)[0].rationale == "- Revocable\n- Small"


def test_the_reasons_for_another_option_are_not_kept():
    report = options() + "## Recommendation\nOption A.\n\nRationale: No storage"
    (picked,) = read(report, chosen="B")
    assert (picked.decision, picked.rationale) == (TABLE, "")


def test_each_question_of_a_report_has_its_own_winner():
    queues = "## Queue\n### Option A: NATS\n### Option B: Kafka\n**Recommendation**: Option A\n"
    found = read(f"{options()}**Recommendation**: Option B\n{queues}")
    assert [each.title for each in found] == [f"Login: {TABLE}", "Queue: NATS (Login)"]


def test_two_options_can_be_recommended_together():
    (both,) = read(options() + "### Option C: Tokens\n## Recommended Approach: A + B Combined")
    assert (both.decision, both.alternatives_considered) == (f"{COOKIES} and {TABLE}", ["Tokens"])


def test_an_option_whose_name_says_nothing_is_known_by_its_description():
    hybrid = "### Option C: Hybrid Approach (Recommended)\n**Description**: Put ids in cookies."
    assert read(options() + hybrid)[0].title == "Login: Put ids in cookies"


@pytest.mark.parametrize(
    ("winner", "title"),
    [
        ("Sliding Window\nRenew the cookie on each request.", "Renew the cookie on each request"),
        (
            "Sliding Window\n## Summary\nOption B (Sliding window of idle time) is best.",
            "Sliding window of idle time",
        ),
        ("Sliding Window\nCall `renew()` from the session middleware.", "Sliding Window"),
        ("Sliding Window\nApproach:\n1. Measure idle time of users\n2. Renew", "Sliding Window"),
        ("Redis\nInstall the server from its official package.", "Redis"),
    ],
)
def test_an_option_with_only_a_label_is_titled_by_the_reports_fuller_words(winner, title):
    (found,) = read(f"## Option A: Fixed\n## Option B: {winner}\n## Recommendation: Option B")
    assert found.title == f"Login: {title}"


@pytest.mark.parametrize(
    ("decision", "topic", "subject", "title"),
    [
        ("Store scan events in monthly partitions.", "Layout", "Scan event history", None),
        (
            "Store scans as files",
            "Scan storage",
            "Tracking",
            "Scan storage: Store scans as files (Tracking)",
        ),
        (
            "Avoid global mutable state",
            "",
            "Label printer",
            "Label printer: Avoid global mutable state",
        ),
        ("Route exports through a worker queue", "", "Diagnose the checkout crash", None),
        ("Token bucket", "", "Analyse nightly run 3", None),
        ("A script", "", "Add a --json flag that prints all parcels", "--json flag: A script"),
        (
            "Token bucket",
            "Overview",
            "Review Report: TASK-1 - Rate limits",
            "Rate limits: Token bucket",
        ),
        (
            "Token bucket (see above)",
            "Throttling",
            "Plan: Carrier API",
            "Throttling: Token bucket (Carrier API)",
        ),
        ("`mode: direct` skips the queue; it is rare", "", "", "Mode: direct skips the queue"),
        (
            "Use platform-specific handlers",
            "Pager",
            "Modes",
            "Pager: Use platform-specific handlers",
        ),
        ("Not local models", "Judge", "", "Judge: Not local models"),
        ("We chose Avro because it evolves", "Wire format", "", "Wire format: use Avro"),
    ],
)
def test_a_title_names_the_choice_and_its_subject_if_it_needs_one(decision, topic, subject, title):
    assert title_for(decision, topic, subject) == (title or decision.rstrip("."))
