import pytest

from lifecycle.artifacts.state.drift import cited_records, outline, waiting_pulls

CONTEXT = ".hestai/context/PROJECT-CONTEXT.oct.md"


@pytest.mark.parametrize(
    ("text", "waiting"),
    [
        ("PR #12 is pending", [12]),
        ("EXPORT::BLOCKED[waiting_on_PR_#12]", [12]),
        ("PR_12::IN_PROGRESS", [12]),
        ('PR#12::"OPEN"', [12]),
        ("- [ ] Merge https://example.com/a/b/pull/12", [12]),
        ("| #12 | Export | blocked |", [12]),
        ("PR #12, PR #13 pending", [12, 13]),
        ("PR #12 merged, PR #13 pending", [13]),
        ("PR #12 is not yet merged", [12]),
        ("Blocked until PR #12 is merged", [12]),
        ("BLOCKERS::[\n  PR_#12[export],\n  PR_#13_merged\n]\nDONE::[\n  PR_#14\n]", [12]),
        ("## Pending\n\n- PR #12\n\n## Shipped\n\n- PR #13", [12]),
        ("PR_12:\n  STATUS::PENDING\nPR_13:\n  STATUS::DONE", [12]),
        ("A:\n  STATUS::BLOCKED\n  PR::12\nB:\n  PR::13\n  STATUS::DONE", [12]),
        ("PR #12 merged, docs pending", []),
        ("DOCS::UNBLOCKED[PR_#12]", []),
        ("Export was blocked by PR #12", []),
        ("- [x] PR #12 pending jobs queue", []),
        ("Issue #12 is pending, as is phase #2", []),
        ("PRs: 3 pending", []),
        ("PR #12 adds open telemetry", []),
    ],
)
def test_the_nearest_words_say_whether_a_pull_request_is_waiting(text, waiting):
    assert [number for _, number in waiting_pulls(outline(text))] == waiting


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("STORAGE::ADR_0007[postgres]", [7]),
        ("See ADR 7 and [it](../decisions/0008-use-redis.md)", [7, "0008-use-redis.md"]),
        ("ADR-0007 was superseded by ADR-0009", []),
        ("## Rejected\n- ADR-0007", []),
    ],
)
def test_a_record_is_cited_unless_the_text_knows_that_it_is_retired(text, cited):
    assert [name for _, name in cited_records(outline(text))] == cited


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_hand_kept_files_are_reported_on_and_left_alone(repo, encoding, newline):
    repo.push("Export (#12)", "a")
    old, new = repo.add("Use MySQL", "accepted"), repo.add("Use PostgreSQL", "accepted")
    repo.service.supersede_by(old, [new])
    lines = ["PR_#12::PENDING", "PR_#13::PENDING", "STORE::[ADR-0001,ADR-0002]"]
    saved = newline.join(lines).encode(encoding)
    file = repo.write(CONTEXT, saved)
    repo.write(".hestai/context/diagram.png", b"\x89PNG\0\1")
    run = repo.run("clock-in", "--no-tests")
    assert run.err.splitlines() == [
        f"warning: {CONTEXT}:1: PR #12 is called pending or blocked, but was merged on 2026-03-04.",
        f"warning: {CONTEXT}:3: ADR-0001 is cited, but is not in force: "
        "it is superseded by ADR-0002.",
    ]
    assert file.read_bytes() == saved


def test_a_rebase_merge_is_known_from_the_changelog(repo, github):
    github.add(7, "Export", [repo.push("One", "a")])
    repo.update()
    repo.write("PROJECT-CHECKLIST.oct.md", "PR_7::BLOCKED")
    (drift,) = repo.json("clock-in", "--no-tests")["drift"]
    assert (drift["kind"], drift["file"]) == ("merged_pr", "PROJECT-CHECKLIST.oct.md")


def test_a_file_that_cannot_be_read_is_named_and_one_outside_is_not_opened(repo, tmp_path):
    repo.write(CONTEXT, "x" * (5 * 2**20 + 1))
    (tmp_path / "private.md").write_text("x")
    (repo.root / "PROJECT-LINK.md").symlink_to(tmp_path / "private.md")
    state = repo.json("clock-in", "--no-tests")
    assert [file["path"] for file in state["context_files"]] == [CONTEXT]
    assert [drift["kind"] for drift in state["drift"]] == ["unreadable_file"]
