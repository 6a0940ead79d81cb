import pytest

from tests.check.folders import FOLDER, errors, findings, record, rewrite
from tests.support import Project

LEGAL = {
    "Proposed": {"Accepted", "Rejected", "Deprecated", "Superseded"},
    "Accepted": {"Deprecated", "Superseded"},
    "Deprecated": {"Superseded"},
    "Rejected": set(),
    "Superseded": set(),
    "Unclear": {"Proposed", "Accepted", "Rejected", "Deprecated", "Superseded"},
}


def test_a_hand_edit_passes_only_along_a_legal_path(project):
    pairs = dict(enumerate(((old, new) for old in LEGAL for new in LEGAL), 1))
    for number, (old, _) in pairs.items():
        record(project, f"{number:04d}-x.md", old)
    project.commit()
    for number, (_, new) in pairs.items():
        record(project, f"{number:04d}-x.md", new, body="More.\n")
    assert errors(project, "HEAD") == [
        (f"{number:04d}-x.md", "illegal_transition")
        for number, (old, new) in pairs.items()
        if new != old and new not in LEGAL[old]
    ]
    assert errors(project) == []


def test_old_errors_stay_old_when_lines_move_and_records_are_renumbered(project):
    old = record(project, "0001-a.md", "Superseded by [2. B](0002-b.md)")
    for name in ("0002-b.md", "0003-c.md", "0003-d.md", "0003-e.md"):
        record(project, name)
    record(project, "0004-f.md", body="<<<<<<< HEAD\n=======\n>>>>>>> x\n")
    base = project.commit()
    rewrite(old, "Date", "A remark.\n\nDate")
    for name in ("1", "2", "0003-e.md"):
        project.json("renumber", name)
    assert [(f.code, f.severity) for f in findings(project, base) if f.inherited] == [
        ("duplicate_number", "warning"),
        ("duplicate_number", "warning"),
        ("merge_conflict", "warning"),
        ("one_sided_supersession", "warning"),
    ]
    run = project.run("check", "--base", base)
    assert (run.status, "4 old errors" in run.out) == (0, True)


def test_a_new_error_beside_an_old_one_of_its_kind_fails(project):
    record(project, "0001-a.md", "Superseded by ADR-0008")
    project.commit()
    record(project, "0001-a.md", "Superseded by ADR-0008 and ADR-0009")
    assert [f.others for f in findings(project, "HEAD") if f.is_error] == [("ADR-0009",)]


def test_a_deleted_record_is_found_even_if_its_number_is_reused(project):
    record(project, "0001-a.md")
    gone = record(project, "0002-b.md")
    project.commit()
    gone.unlink()
    assert errors(project, "HEAD") == [("0002-b.md", "deleted_record")]
    record(project, "0002-c.md")
    assert errors(project, "HEAD") == [("0002-b.md", "deleted_record")]


def test_deleting_the_whole_folder_is_found(project):
    record(project, "0001-a.md")
    base = project.commit()
    project.git("rm", "-rq", "doc")
    assert errors(project, base) == [("0001-a.md", "deleted_record")]


def test_moving_the_whole_folder_keeps_old_errors_old_and_hides_no_edit(project):
    record(project, "0001-a.md", "Superseded by ADR-0009")
    record(project, "0002-b.md", "Rejected")
    base = project.commit()
    record(project, "0002-b.md", "Accepted")
    project.git("mv", "doc", "docs")
    assert errors(project, base) == [("0002-b.md", "illegal_transition")]


def test_renaming_does_not_hide_an_illegal_edit(project):
    file = record(project, "0001-a.md", "Rejected")
    project.commit()
    rewrite(file, "Rejected", "Accepted")
    rewrite(file, "1. Use a", "5. Another title")
    file.rename(file.with_name("0005-another.md"))
    assert errors(project, "HEAD") == [("0005-another.md", "illegal_transition")]


def test_undo_is_legal_only_where_the_history_shows_it(project):
    project.service.reject_adr(project.add(), "A slip")
    (file,) = project.folder.iterdir()
    base = project.commit()
    rewrite(file, "rejected", "accepted")
    assert [each.code for each in findings(project, base)] == ["illegal_transition"]
    edited = project.commit()
    rewrite(file, "accepted", "rejected")
    project.service.undo(1, "The wrong record")
    project.service.accept_adr(1)
    assert errors(project, base) == errors(project, edited) == []


@pytest.mark.parametrize(
    "event", ["**undo** by x (accepted to proposed)", "**accept** by x (accepted to rejected)"]
)
def test_an_entry_that_the_machine_would_not_write_explains_nothing(project, event):
    project.add(status="accepted")
    (file,) = project.folder.iterdir()
    project.commit()
    rewrite(file, "accepted", event[-9:-1])
    file.write_text(f"{file.read_text()}* 2030-01-01 10:00:00+00:00 {event}\n")
    assert errors(project, "HEAD") == [(file.name, "illegal_transition")]


def test_a_hand_edit_is_not_laundered_by_a_later_event(project):
    file = record(project, "0001-a.md", "Rejected")
    project.commit()
    rewrite(file, "Rejected", "Proposed")
    project.service.accept_adr(1)
    assert errors(project, "HEAD") == [("0001-a.md", "illegal_transition")]


def test_a_history_may_only_grow(project):
    project.service.accept_adr(project.add())
    (file,) = project.folder.iterdir()
    project.commit()
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    assert errors(project, "HEAD") == [(file.name, "history_rewritten")]


def test_what_the_base_gained_later_is_not_missing_but_its_numbers_are_taken(project):
    record(project, "0001-a.md", "Proposed")
    project.commit()
    branch = project.worktree("branch")
    record(project, "0001-a.md", "Rejected")
    record(project, "0002-b.md")
    project.commit()
    assert errors(branch, "main") == []
    record(branch, "0002-c.md")
    assert errors(branch, "main") == [("0002-c.md", "duplicate_number")]
    branch.json("renumber", 2)
    branch.commit()
    branch.git("merge", "--no-commit", "main")
    assert errors(branch, "main") == []


def test_a_shallow_clone_compares_with_the_tip(project, tmp_path):
    record(project, "0001-a.md", "Rejected")
    project.commit()
    project.git("switch", "-qc", "topic")
    record(project, "0001-a.md", "Accepted")
    project.commit()
    clone = Project(tmp_path / "clone")
    clone.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), ".")
    run = clone.run("check", "--base", "origin/main")
    assert (run.status, "illegal_transition" in run.out, "shallow" in run.err) == (1, True, True)


@pytest.mark.parametrize("prefix", ["", "my docs [é]/"])
def test_the_folder_may_be_anywhere_in_the_repository(project, prefix):
    project.write(f"{prefix}0001-é.md", "# A\n\nStatus: rejected\n")
    project.commit()
    project.write(f"{prefix}0001-é.md", "# A\n\nStatus: accepted\n")
    report = project.run("check", "--base", "HEAD", "--dir", prefix or ".", "--json").json
    assert [(f["file"], f["code"]) for f in report["findings"]] == [
        ("0001-é.md", "illegal_transition")
    ]


def test_a_base_without_records_makes_every_error_new(project):
    project.commit()
    record(project, "0001-a.md", "Superseded by ADR-0009")
    assert errors(project, "HEAD") == [("0001-a.md", "dangling_supersession")]


@pytest.mark.parametrize("ref", ["nowhere", "", "--all", "HEAD..HEAD", "HEAD:doc", "0" * 40])
def test_a_base_that_is_no_commit_is_bad_input(project, ref):
    record(project, "0001-a.md")
    project.commit()
    run = project.run("check", f"--base={ref}", "--json")
    assert (run.status, run.json["error"]["code"]) == (2, "bad_base")


def test_a_base_needs_git(tmp_path):
    plain = Project(tmp_path)
    record(plain, "0001-a.md")
    assert plain.run("check", "--base", "main", "--dir", FOLDER).status == 2
