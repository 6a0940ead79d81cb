import pytest

LISTED = "tasks/backlog/TASK-A1B2-parcel-tracking.md"
MAPPED = "tasks/backlog/TASK-REV-C3D4-plan-label-printing.md"
REVIEWED = "tasks/completed/TASK-REV-E5F6-review-rate-lookups.md"
REPORT = ".claude/reviews/TASK-REV-E5F6-review-report.md"


def captured(project, *files):
    project.json("capture", "--from", *files)
    return project.service.list_adrs()


def prose(project):
    """What waits for a model."""
    request = project.json("assist", "next", "--kind", "capture")
    return "\n".join(turn["text"] for turn in request["material"]["turns"]) if request else ""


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


@pytest.mark.parametrize("path", ["missing.md", "../outside.md"])
def test_a_report_that_is_missing_or_outside_the_project_is_a_warning(guardkit, path):
    guardkit.write("../outside.md", (guardkit.root / REPORT).read_text())
    change(guardkit, REVIEWED, REPORT, path)
    run = guardkit.run("capture", "--from", REVIEWED, "--json")
    assert (run.status, run.json) == (0, [])
    assert "The report of TASK-REV-E5F6-review-rate-lookups.md was skipped" in run.err


def test_invalid_yaml_costs_only_the_key_that_holds_it(guardkit):
    change(guardkit, MAPPED, '"Plan: Label printing"', "Plan: Label printing")
    change(guardkit, LISTED, "mode: full", "mode: full: yes")
    run = guardkit.run("capture", "--from", LISTED, MAPPED, "--json")
    assert (run.json, "server_side_rendering" in prose(guardkit)) == ([], True)
    assert f"{LISTED} is not valid YAML at line 9" in run.err


def test_running_it_again_adds_nothing_even_after_a_task_moves(guardkit):
    assert len(captured(guardkit, "tasks")) == 2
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


def test_no_decision_from_a_file_is_certain(guardkit):
    assert all(record.confidence < 1 for record in captured(guardkit, "tasks"))


def test_a_record_has_the_date_of_its_answer(guardkit):
    dates = [str(record.date) for record in captured(guardkit, LISTED, MAPPED)]
    assert dates == ["2026-03-02", "2026-03-02"]


def test_a_map_leaves_its_design_choices_and_none_of_its_workflow_keys_for_a_model(guardkit):
    assert captured(guardkit, MAPPED) == []
    assert prose(guardkit).splitlines() == [
        "approach: option_2_server_side_rendering_to_zpl",
        "label_storage: object_store_with_signed_urls",
    ]


@pytest.mark.parametrize(
    "block",
    [
        "{context_b: {approach: event_sourcing, invalidated_by_cancellation: true}}",
        "{decisions: [oops, {answer: Q}]}",
        "[]",
        "7",
    ],
)
def test_odd_clarification_blocks_give_nothing(project, block):
    project.write("task.md", f"---\ntitle: Billing\nclarification: {block}\n---\n")
    assert (captured(project, "task.md"), prose(project)) == ([], "")


@pytest.mark.parametrize("order", [(REVIEWED, REPORT), (REPORT, REVIEWED)])
def test_a_report_is_left_for_a_model_once_with_its_tasks_verdict(guardkit, order):
    run = guardkit.run("capture", "--from", *order)
    assert "The prose of 1 file is for a model" in run.err
    assert guardkit.service.list_adrs() == []
    assert prose(guardkit).startswith("Verdict on the review: implement\n")
    assert "Cache rates in a shared Redis" in prose(guardkit)


def test_a_models_answer_is_dated_and_sourced_and_the_file_is_not_asked_again(guardkit):
    change(guardkit, REVIEWED, "review_results:", "created: 2026-02-01\nreview_results:")
    captured(guardkit, REVIEWED)
    choice = "Cache rates in a shared Redis"
    answer = {"decisions": [{"quote": choice, "title": choice, "decision": f"{choice}."}]}
    request = guardkit.service.assist_next(kind="capture")
    assert guardkit.service.assist_answer(request["id"], answer)["accepted"]
    (item,) = guardkit.json("inbox")
    assert (item["date"], item["evidence"]) == ("2026-02-01", [REVIEWED.rpartition("/")[2]])
    assert "for a model" not in guardkit.run("capture", "--from", REVIEWED).err
    assert prose(guardkit) == ""


def test_a_dry_run_leaves_nothing_for_a_model(guardkit):
    guardkit.json("capture", "--from", "tasks", "--dry-run")
    assert prose(guardkit) == ""


def test_a_cancelled_review_is_left_out_with_its_report(guardkit):
    change(guardkit, REVIEWED, "decision: implement", "decision: '[C]ancel'")
    assert (captured(guardkit, REPORT, REVIEWED), prose(guardkit)) == ([], "")


NOTE = """
## Sessions
**Decision**: Use Redis for session storage
**Rationale**: It is already deployed and is fast.

## Carts
**Decision**: Do not use Redis for cart session storage
**Rationale**: Carts must survive a restart.

## Sign-off
Decision: APPROVED for merge
Rationale: The API and the database schema are sound.
"""


def test_a_tasks_labelled_decisions_are_proposed_even_where_one_opposes_another(project):
    project.write("tasks/TASK-7B.md", f"---\nid: TASK-7B\n---\n{NOTE}")
    assert [(r.title, r.status, r.source_task_id) for r in captured(project, "tasks")] == [
        ("Use Redis for session storage", "proposed", "TASK-7B"),
        ("Do not use Redis for cart session storage", "proposed", "TASK-7B"),
    ]


def test_a_cancelled_tasks_notes_are_left_out(project):
    project.write("tasks/TASK-7B.md", f"---\nid: TASK-7B\nstatus: cancelled\n---\n{NOTE}")
    assert (captured(project, "tasks"), prose(project)) == ([], "")
