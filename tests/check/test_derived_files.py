import pytest

CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n"


def findings(project, *arguments):
    found = project.run("check", *arguments, "--json").json["findings"]
    return [(each["code"], each["severity"]) for each in found]


@pytest.mark.parametrize(
    "name",
    [
        "docs/CHANGELOG.md",
        "docs/CHANGELOG-2020-Q1.md",
        ".hestai/context/current_state.oct",
        ".hestai/context/current_state.json",
    ],
)
def test_conflict_in_a_derived_file_fails_the_check(project, name):
    project.add()
    project.commit()
    project.json("changelog", "update", "--offline")
    project.write("docs/CHANGELOG-2020-Q1.md", (project.root / "docs/CHANGELOG.md").read_text())
    for format in ("octave", "json"):
        project.json("clock-in", "--no-tests", "--format", format)
    assert findings(project) == []
    project.write(name, CONFLICT + (project.root / name).read_text())
    assert findings(project) == [("merge_conflict", "error")]


def test_changelog_that_adrl_did_not_write_is_not_checked(project):
    project.add()
    project.write("docs/CHANGELOG.md", CONFLICT)
    assert findings(project) == []


def test_changelog_of_a_newer_format_or_in_a_protected_place_is_named(project):
    project.add()
    project.write("docs/CHANGELOG.md", "<!-- adrl changelog v9 -->\n")
    assert findings(project) == [("newer_format", "error")]
    project.write(".adrl.toml", "changelog.path = '.git/config'\n")
    assert findings(project) == [("protected_path", "warning")]


def test_changelog_and_state_cover_every_folder(project):
    for folder in ("docs/adr", "packages/web/docs/adr"):
        project.write(f"{folder}/0001-a.md", "# 1. A\n\n## Status\n\nAccepted\n")
    project.commit()
    project.json("changelog", "update", "--offline")
    page = (project.root / "docs/CHANGELOG.md").read_text()
    assert "- ADR-0001: new" in page and "- web:ADR-0001: new" in page
    in_force = project.json("clock-in", "--no-tests")["decisions"]["in_force"]
    assert sorted(each["id"] for each in in_force) == ["ADR-0001", "web:ADR-0001"]


@pytest.mark.parametrize(
    ("status", "new", "is_told"),
    [
        ("accepted", "We keep orders in MySQL, as ADR-0007 says.", True),
        ("accepted", "We keep orders\nin **PostgreSQL**, as ADR-0009 says", False),
        ("proposed", "We keep orders in MySQL.", False),
    ],
)
def test_accepted_decision_reworded_by_hand_is_a_warning(project, status, new, is_told):
    project.add(
        "Storage", status, decision=(old := "We keep orders in PostgreSQL, as ADR-0007 says.")
    )
    project.commit()
    project.json("edit", 1, "--tag", "data")
    file = next(project.folder.iterdir())
    file.write_text(file.read_text().replace(old, new))
    assert (("decision_rewritten", "warning") in findings(project, "--base", "HEAD")) == is_told
    run = project.run("check", "--base", "HEAD")
    assert (run.status, "--supersedes" in run.out) == (0, is_told)


def test_decision_changed_by_the_edit_command_is_on_record(project):
    project.add(status="accepted")
    project.commit()
    project.json("edit", 1, "--decision", "Use PostgreSQL 17.")
    assert findings(project, "--base", "HEAD") == []
