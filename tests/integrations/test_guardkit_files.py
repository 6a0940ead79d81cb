import pytest

LISTED = "tasks/backlog/TASK-A1B2-parcel-tracking.md"
MAPPED = "tasks/backlog/TASK-REV-C3D4-plan-label-printing.md"
REVIEWED = "tasks/completed/TASK-REV-E5F6-review-rate-lookups.md"
REPORT = ".claude/reviews/TASK-REV-E5F6-review-report.md"


def captured(project, *files):
    project.json("capture", "--from", *files)
    return project.service.list_adrs()


def change(project, file, old, new):
    text = (project.root / file).read_text()
    assert old in text
    project.write(file, text.replace(old, new))


def test_listed_answers_are_accepted_and_defaults_only_proposed(guardkit):
    chosen, default = captured(guardkit, LISTED)
    assert "PostgreSQL with monthly partitions" in chosen.decision
    assert (chosen.status, chosen.rationale) == ("accepted", "")
    assert (chosen.source_task_id, chosen.source_feature_id) == ("TASK-A1B2", "FEAT-7C01")
    assert (default.status, default.rationale) == ("proposed", "Carriers send updates in bursts")


def test_skipped_questions_leave_only_proposals(guardkit):
    change(guardkit, LISTED, "mode: full", "mode: skip")
    assert {record.status for record in captured(guardkit, LISTED)} == {"proposed"}


def test_a_map_gives_its_design_choices_and_none_of_its_workflow_keys(guardkit):
    assert [(record.title, record.status) for record in captured(guardkit, MAPPED)] == [
        ("Label printing: server side rendering to zpl", "accepted"),
        ("Label storage: object store with signed urls (Label printing)", "accepted"),
    ]


@pytest.mark.parametrize(
    ("block", "titles"),
    [
        ("{context_a: skipped (--no-questions)}", []),
        ("{context_b: {approach: event_sourcing}}", ["Billing: event sourcing"]),
        ("{context_b: {decisions: {approach: option_1, plugins: recommend}}}", []),
        ("{context_b: {approach: event_sourcing, invalidated_by_cancellation: true}}", []),
        ("{decisions: [oops, {answer: Q}]}", []),
        ("[]", []),
    ],
)
def test_odd_clarification_blocks(project, block, titles):
    project.write("task.md", f"---\ntitle: Billing\nclarification: {block}\n---\n")
    assert [record.title for record in captured(project, "task.md")] == titles


def test_a_review_gives_the_winner_of_its_matrix_and_proposes_its_advice(guardkit):
    winner, advice = captured(guardkit, REVIEWED)
    assert (winner.title, winner.status) == ("Cache rates in a shared Redis", "accepted")
    assert winner.alternatives_considered == [
        "Cache rates in each process",
        "Import the rate tables nightly",
    ]
    assert "All workers share one hit rate" in winner.rationale
    assert (winner.trigger, winner.source_task_id) == ("task_review", "TASK-REV-E5F6")
    assert "gRPC" in advice.title
    assert advice.status == "proposed"


@pytest.mark.parametrize(
    ("verdict", "first"),
    [
        (
            "implement_option_c",
            [("Slow carrier rate lookups: Import the rate tables nightly", "accepted")],
        ),
        ("pending", [("Cache rates in a shared Redis", "proposed")]),
        ("'[C]ancel'", []),
    ],
)
@pytest.mark.parametrize("file", [REVIEWED, REPORT])
def test_the_persons_verdict_outranks_the_report(guardkit, file, verdict, first):
    change(guardkit, REVIEWED, "decision: implement", f"decision: {verdict}")
    assert [(record.title, record.status) for record in captured(guardkit, file)[:1]] == first


def test_a_report_without_its_task_is_only_advice(guardkit):
    (guardkit.root / REVIEWED).unlink()
    found = {(record.status, record.source_task_id) for record in captured(guardkit, REPORT)}
    assert found == {("proposed", "TASK-REV-E5F6")}


def test_options_under_headings_are_settled_by_the_recommendation(project):
    project.write(
        "report.md",
        "# Review Report: Sessions\n## Option 1: Keep sessions in signed cookies\n"
        "## Option 2: Keep sessions in the database\n## Recommended Approach: Option 2\n"
        "### Rationale\nThey can be revoked.\n## Decision\nAPPROVED\n\nRationale: Score 87/100\n",
    )
    (record,) = captured(project, "report.md")
    assert (record.title, record.rationale) == (
        "Keep sessions in the database",
        "They can be revoked.",
    )


@pytest.mark.parametrize("path", ["missing.md", "../outside.md"])
def test_a_report_that_is_missing_or_outside_the_project_is_a_warning(guardkit, path):
    guardkit.write("../outside.md", (guardkit.root / REPORT).read_text())
    change(guardkit, REVIEWED, REPORT, path)
    run = guardkit.run("capture", "--from", REVIEWED, "--json")
    assert (run.status, run.json) == (0, [])
    assert "The report of TASK-REV-E5F6 was skipped" in run.err


def test_invalid_yaml_costs_only_the_key_that_holds_it(guardkit):
    change(guardkit, MAPPED, '"Plan: Label printing"', "Plan: Label printing")
    change(guardkit, LISTED, "mode: full", "mode: full: yes")
    run = guardkit.run("capture", "--from", LISTED, MAPPED, "--json")
    assert [result["captured"] for result in run.json] == [True, True]
    assert f"{LISTED} is not valid YAML at line 9" in run.err


def test_running_it_again_adds_nothing_even_after_a_task_moves(guardkit):
    assert len(captured(guardkit, "tasks")) == 6
    (guardkit.root / LISTED).rename(guardkit.root / LISTED.replace("backlog", "completed"))
    before = guardkit.snapshot()
    captured(guardkit, ".", REPORT)
    assert guardkit.snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(guardkit, encoding):
    clean = guardkit.json("capture", "--from", "tasks", "--dry-run")
    for file in (LISTED, MAPPED, REVIEWED, REPORT):
        text = (guardkit.root / file).read_text()
        guardkit.write(file, text.replace("\n", "\r\n").encode(encoding))
    assert guardkit.json("capture", "--from", "tasks", "--dry-run") == clean


def test_an_unreadable_file_is_refused_when_named_and_skipped_in_a_folder(guardkit):
    guardkit.write("tasks/huge.md", "x" * 6_000_000)
    assert guardkit.run("capture", "--from", LISTED, "tasks/huge.md").status == 2
    assert guardkit.service.list_adrs() == []
    assert "huge.md is larger" in guardkit.run("capture", "--from", "tasks").err


@pytest.mark.parametrize(
    ("subject", "winner", "is_kept"),
    [
        ("Diagnose the checkout crash", "Add a null check in parse()", False),
        ("Nightly import failures", "Raise the timeout to 900s", False),
        ("Nightly import failures", "New STAGING database schema", False),
        ("Release readiness", "Defer to the next release", False),
        ("Release readiness", "Commit the fix and retest", False),
        ("Release readiness", "B + C combined", False),
        ("API keys in the database", "Add alias", False),
        ("API schema", "Create a new schema task", False),
        ("Release readiness", "Hybrid approach", False),
        ("Repository cleanup", "Move the schema dumps", False),
        ("Storage", "Expand TASK-42A with a database cache", False),
        ("Storage", "Address the database schema findings", False),
        ("Storage", "Index the database, measure, then decide", False),
        ("Storage", "Use the existing schema", False),
        ("Nightly import failures", "Replace polling with webhooks", True),
        ("Error handling", "Result objects at the boundary", True),
    ],
)
def test_a_reviews_repairs_and_chores_are_no_decisions(project, subject, winner, is_kept):
    matrix = f"| Option | Recommendation |\n|-|-|\n| {winner} | Recommended |\n| Leave it | No |"
    project.write("report.md", f"# Review: {subject}\n## Decision Matrix\n{matrix}\n")
    found = [(r.decision, r.alternatives_considered) for r in captured(project, "report.md")]
    assert found == ([(winner, ["Leave it"])] if is_kept else [])


def test_a_verdict_in_few_words_is_titled_with_its_subject(project):
    results = "review_results: {decision: replace_memcached_with_redis}"
    project.write("task.md", f"---\ntitle: Review the session cache\n{results}\n---\n")
    [record] = captured(project, "task.md")
    assert record.title.lower() == "session cache: replace memcached with redis"


def test_a_pick_that_is_argued_as_the_smallest_fix_is_no_decision(guardkit):
    change(guardkit, REPORT, "All workers share one hit rate", "It is the minimal fix")
    assert not any("Redis" in record.title for record in captured(guardkit, REVIEWED))


@pytest.mark.parametrize(
    ("decision", "confidence"),
    [
        ("Create the `postgresql-api` template", None),
        ("The caching proposal cannot be used for a PostgreSQL database", None),
        ("Python 3.12", None),
        ("Use PostgreSQL as the database", 0.8),
        ("Use PostgreSQL as the database instead of MongoDB", 0.9),
    ],
)
def test_weighty_words_alone_make_neither_a_decision_nor_a_sure_one(project, decision, confidence):
    project.write("report.md", f"# Review: Orders\nDecision: {decision}\nRationale: We know it.")
    found = [record.confidence for record in captured(project, "report.md")]
    assert found == ([confidence] if confidence else [])


def test_choices_with_no_usable_title_are_counted_once_and_not_recorded(guardkit):
    change(guardkit, REPORT, "Cache rates in a shared Redis", "Hybrid approach")
    change(
        guardkit,
        MAPPED,
        "object_store_with_signed_urls",
        "split_blob_store_edge_cache_cross_region",
    )
    run = guardkit.run("capture", "--from", ".", "--json")
    assert (
        "Passed over 2 choices with no usable title in . (TASK-REV-C3D4, TASK-REV-E5F6)" in run.err
    )
    assert len(guardkit.service.list_adrs()) == 4


@pytest.mark.parametrize(
    ("answer", "title", "status"),
    [
        ("approach: grpc_based_no_polling", "Billing: gRPC-based, no polling", "accepted"),
        ("api_auth: signed_jwt", "API auth: signed JWT (Billing)", "accepted"),
        ("cache_demo: ask_operator", "Cache demo: ask operator (Billing)", "proposed"),
    ],
)
def test_a_slug_is_spelled_as_its_task_spells_it(project, answer, title, status):
    block = f"clarification: {{context_b: {{{answer}}}}}"
    project.write("task.md", f"---\ntitle: Billing\n{block}\n---\nSigned: a JWT, a gRPC API.")
    assert [(r.title, r.status) for r in captured(project, "task.md")] == [(title, status)]


@pytest.mark.parametrize(
    ("note", "title", "alternatives"),
    [
        (
            "| Decision | Choice | Why |\n|-|-|-|\n|Workers always use Redis|Not files|Fast|",
            "Parcels: Workers always use Redis, not files",
            [],
        ),
        (
            "### 2.3 Avro vs Protobuf\nChose: Avro\nReason: Schemas evolve",
            "Parcels: Avro rather than Protobuf",
            ["Protobuf"],
        ),
        (
            "## Queue\nDecision: Kafka\nAlternative: A table\nRejected Because: It is slow",
            "Queue: Kafka (Parcels)",
            ["A table: It is slow"],
        ),
    ],
)
def test_a_notes_layout_gives_the_choice_and_its_rivals(project, note, title, alternatives):
    project.write("tasks/TASK-7B-PLAN.md", f"# Parcels\n{note}")
    (record,) = captured(project, "tasks")
    assert (record.title, record.alternatives_considered) == (title, alternatives)


def test_a_pick_that_is_made_to_mend_a_fault_is_only_proposed(guardkit):
    change(guardkit, REVIEWED, "Review slow carrier rate lookups", "Diagnose the checkout crash")
    change(guardkit, REPORT, "Cache rates in a shared Redis", "Call the carriers from a worker")
    winner = captured(guardkit, REVIEWED)[0]
    assert (winner.decision, winner.status) == ("Call the carriers from a worker", "proposed")


def test_no_decision_from_a_file_is_certain(guardkit):
    assert all(record.confidence < 1 for record in captured(guardkit, "tasks"))


def test_a_record_has_the_date_of_its_answer(guardkit):
    dates = [str(record.date) for record in captured(guardkit, LISTED, MAPPED)]
    assert dates == ["2026-03-02", "2026-03-02", "2026-03-04", "2026-03-04"]


@pytest.mark.parametrize(
    ("ended", "written", "date"),
    [
        ("2026-02-03T12:30:00Z", "2026-02-02", "2026-02-03"),
        ("soon", "2026-02-02", "2026-02-02"),
        ("2026-13-45", "last week", "2026-02-01"),
    ],
)
def test_a_review_is_dated_by_its_end_then_its_report_then_its_task(guardkit, ended, written, date):
    dated = f"created: 2026-02-01\nreview_results:\n  completed_at: '{ended}'"
    change(guardkit, REVIEWED, "review_results:", dated)
    change(guardkit, REPORT, "## Findings", f"**Review Date**: {written}\n\n## Findings")
    assert {str(record.date) for record in captured(guardkit, REVIEWED)} == {date}


@pytest.mark.parametrize("order", [(REVIEWED, REPORT), (REPORT, REVIEWED)])
def test_a_decision_in_both_a_task_and_its_report_is_one_record(guardkit, order):
    answer = "clarification: {context_b: {approach: shared_redis_cache}}\nreview_results:"
    change(guardkit, REVIEWED, "review_results:", answer)
    change(guardkit, REVIEWED, "decision: implement", "decision: pending")
    change(guardkit, REVIEWED, "\n# Review", "\nDecision: Use a shared Redis\nWhy: Fast\n# Review")
    for file in order:
        records = captured(guardkit, file)
    (redis,) = (record for record in records if "redis" in record.title.lower())
    assert (redis.status, len(redis.alternatives_considered)) == ("accepted", 2)


def test_a_report_is_matched_to_the_task_that_names_it_whatever_its_own_name(guardkit):
    (guardkit.root / REPORT).rename(guardkit.root / ".claude/reviews/rates.md")
    change(guardkit, REVIEWED, REPORT, ".claude/reviews/rates.md")
    change(guardkit, ".claude/reviews/rates.md", "TASK-REV-E5F6", "Rates")
    winner = captured(guardkit, ".claude/reviews")[0]
    assert (winner.status, winner.source_task_id) == ("accepted", "TASK-REV-E5F6")


def test_the_same_words_from_the_same_task_are_one_record_under_any_title(project):
    body = "## Option A: Signed cookies (Recommended)\n## Option B: A session table\n"
    project.write("reviews/TASK-9-a.md", f"# Login\n{body.replace('Signed', 'Stateless signed')}")
    project.write("reviews/TASK-9-b.md", f"# Portal\n{body.replace('Signed', 'Stateless signed')}")
    captured(project, "reviews/TASK-9-a.md")
    assert len(captured(project, "reviews/TASK-9-b.md")) == 1


NOTE = """# Implementation Summary: TASK-7B - Parcel search

**Date**: 2026-01-20

## Key Design Decisions

- **Paging**: Use cursors in the GraphQL API instead of offsets
- **Logging**: Each query is logged
- Store the index in Redis because workers share it

### Decision 1: Index vs Table Scan
**Chosen**: Trigram index
**Alternative**: Table scan
**Justification**:
1. Labels are misspelt
2. It is fast

### Decision 2: Fixtures
Decision: Split the fixtures
Rationale: Tidier

### ADR-3: Queue
Status: Superseded
Decision: Use Kafka for the event queue
Rationale: It replays.

### Sign-off
Decision: APPROVED for merge
Rationale: The API and the database schema are sound.
"""


def test_a_tasks_notes_give_their_argued_design_decisions_as_proposals(project):
    project.write("tasks/TASK-7B-IMPLEMENTATION-SUMMARY.md", NOTE)
    records = captured(project, "tasks")
    assert [(record.title, record.rationale) for record in records] == [
        (
            "Parcel search: Trigram index rather than Table Scan",
            "- Labels are misspelt\n- It is fast",
        ),
        ("Paging: Use cursors in the GraphQL API instead of offsets", ""),
        ("Parcel search: Store the index in Redis", "Workers share it"),
    ]
    sources = {(each.status, each.source_task_id, str(each.date)) for each in records}
    assert sources == {("proposed", "TASK-7B", "2026-01-20")}


def test_notes_that_were_copied_to_another_task_are_recorded_once(project):
    note = "Decision: Store labels in S3\nRationale: They are large."
    for task in ("TASK-1", "TASK-2"):
        project.write(f"tasks/{task}.md", f"---\nid: {task}\ntitle: Labels {task}\n---\n{note}")
    assert len(project.json("capture", "--from", "tasks")) == 1


def test_a_cancelled_tasks_notes_are_left_out(project):
    project.write("tasks/TASK-7B.md", "---\nid: TASK-7B\nstatus: cancelled\n---\n" + NOTE)
    project.write("tasks/TASK-7B-SUMMARY.md", NOTE)
    assert captured(project, "tasks") == []
