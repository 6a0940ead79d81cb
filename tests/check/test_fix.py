import pytest

from tests.check.folders import FOLDER, errors, findings, record


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Superseded by [2. B](0002-b.md)", "Accepted"),
        ("Superseded by ADR-0002", "Deprecated"),
        ("Accepted", "Accepted\n\nSupersedes ADR-0001"),
        ("Accepted", "Accepted\n\nSupersedes [1. Use only A](0001-a.md)"),
        ("Deprecated", "Accepted\n\nSupersedes ADR-0001"),
        ("Superseded", "Accepted\n\nSupersedes ADR-0001"),
    ],
)
def test_the_missing_side_of_a_supersession_is_written(project, first, second):
    record(project, "0001-a.md", first)
    record(project, "0002-b.md", second)
    project.commit()
    before = project.snapshot()
    assert "1 would be fixed" in project.run("check", "--fix", "--dry-run").out
    assert project.snapshot() == before
    assert len(project.json("check", "--fix")["fixed"]) == 1
    old, new = project.json("list")
    assert (old["status"], old["superseded_by"]) == ("superseded", ["ADR-0002"])
    assert new["supersedes"] == ["ADR-0001"]
    assert findings(project, "HEAD") == []


def test_a_chain_and_a_split_are_mended_in_one_run(project):
    record(project, "0004-a.md")
    record(project, "0001-b.md", "Accepted\n\nSupersedes ADR-0002")
    record(project, "0002-c.md", "Accepted\n\nSupersedes ADR-0004")
    record(project, "0003-d.md", "Accepted\n\nSupersedes ADR-0004")
    assert project.run("check", "--fix", "--key", "once").status == 0
    assert [row["superseded_by"] for row in project.json("list")] == [
        [],
        ["ADR-0001"],
        [],
        ["ADR-0002", "ADR-0003"],
    ]


@pytest.mark.parametrize(
    "statuses",
    [
        ("Rejected", "Accepted\n\nSupersedes ADR-0001"),
        ("Accepted", "Deprecated\n\nSupersedes ADR-0001"),
        ("Superseded by ADR-0002", "Proposed"),
        ("Superseded by ADR-0002", "Superseded by ADR-0001"),
        ("Superseded by ADR-0003", *["Accepted\n\nSupersedes ADR-0001"] * 2),
    ],
)
def test_what_needs_a_choice_is_left_alone(project, statuses):
    for number, status in enumerate(statuses, 1):
        record(project, f"000{number}-x.md", status)
    before = project.snapshot()
    assert project.run("check", "--fix").status == 1
    assert project.snapshot() == before


def test_a_fix_is_no_way_round_a_reserved_event(project):
    project.write(".adrl.toml", '[permissions]\nsupersede = ["architect"]\n')
    record(project, "0001-a.md")
    record(project, "0002-b.md", "Accepted\n\nSupersedes ADR-0001")
    assert "reserved for architect" in project.run("check", "--fix").err
    assert errors(project)
    assert project.run("check", "--fix", "--actor", "architect").status == 0


def test_a_bad_base_stops_the_fix(project):
    record(project, "0001-a.md")
    record(project, "0002-b.md", "Accepted\n\nSupersedes ADR-0001")
    before = project.snapshot()
    assert project.run("check", "--fix", "--base", "nowhere").status == 2
    assert project.snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_links_follow_a_moved_or_reworded_record_and_other_bytes_stay(project, encoding):
    record(project, "data/0001-postgres.md")
    record(project, "0002-event-buses.md")
    text = "Café\r\n[a](./{}#status) [b]({}) `[c](0001-postgres.md)` [d](0002-other.md)\r\n"
    index = project.write(
        f"{FOLDER}/README.md", text.format("0001-postgres.md", "0002-event-bus.md").encode(encoding)
    )
    report = project.json("check", "--fix")
    mended = text.format("data/0001-postgres.md", "0002-event-buses.md")
    assert index.read_bytes() == mended.encode(encoding)
    assert [each["others"] for each in report["findings"]] == [["0002-other.md"]]
