"""What only a whole folder can tell: which pages are records, their ids, and their successors."""

import re

import pytest

PARTS = "\n\n## Context\n\nA need.\n\n## Decision\n\nDo it.\n"


def page(title, status="Accepted", front=""):
    matter = f"---\n{front}\n---\n" if front else ""
    return f"{matter}# {title}\n\n## Status\n\n{status}{PARTS}"


def fill(project, pages):
    for name, text in pages.items():
        project.write(f"docs/adr/{name}", text)


def listed(project, key="file"):
    return {row["file"]: row[key] for row in project.json("list")}


def new(project, *arguments):
    return project.json("new", "Keep all logs", "--decision", "Keep them.", *arguments)


NUMBERED = {f"000{n}-topic.md": page(f"{n}. Topic {n}") for n in (1, 2, 3)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.md", "# Terms\n\nStatus: Active\n\n## Queue\n\nA list."),
        ("review-schedule.md", "# Review schedule\n\nDate: 2024-01-02\n\nStatus: Draft"),
        ("writing-guide.md", page("Writing guide")),
        ("0000-glossary.md", "# Glossary\n\nWords."),
        ("notes/2024-06-01.md", "# Saturday\n\nWe talked."),
        ("2024-06-01-sync.md", "# Sync\n\n## Attendees\n\nAnn\n\n## Decisions\n\n- None"),
        ("tutorial/01-start.md", "# Start\n\nRun it."),
        ("0004-stub.md", "# Stub\n\n{% include '../../x/0004-real.md' %}"),
        ("0001-topic/README.md", "# Pictures\n\nFor the record."),
    ],
)
def test_a_page_that_does_not_fit_is_passed_over_and_named(project, name, text):
    fill(project, NUMBERED | {name: text})
    assert list(listed(project)) == list(NUMBERED)
    assert "Passed over 1 page." in project.run("list").err
    assert f"{name}: not a record: " in project.run("check", "--passed-over").out
    assert new(project)["number"] in (4, 5)


@pytest.mark.parametrize(
    ("others", "name", "text"),
    [
        ({"2024-01-02-a/README.md": page("A")}, "2024-03-04-b/README.md", "# B\n\nWe go on."),
        ({"0001-a/README.md": page("A")}, "0002-b/README.md", "#  2 . B\n\nWe go on."),
        (NUMBERED, "not-yet-numbered.md", page("Not yet numbered")),
        (NUMBERED, "0004-thin.md", "# Thin\n\nWe go on."),
    ],
)
def test_a_page_that_fits_is_a_record(project, others, name, text):
    fill(project, others | {name: text})
    assert name in listed(project)
    assert project.run("list").err == ""


def test_a_page_comes_back_when_its_folder_no_longer_speaks_against_it(project):
    fill(project, NUMBERED | {"plan.md": "# Plan\n\nStatus: Accepted"})
    assert "plan.md" not in listed(project)
    assert "was passed over" in project.run("show", "plan.md").err
    for name in NUMBERED:
        (project.root / "docs/adr" / name).unlink()
    assert list(listed(project)) == ["plan.md"]


def test_the_config_includes_and_excludes(project):
    fill(project, NUMBERED | {"old/rules.md": "# Rules\n\nAsk first.\n"})
    assert "old/rules.md" not in listed(project)
    project.write(".adrl.toml", '[records]\ninclude = ["old"]\nexclude = ["docs/adr/0002-*"]\n')
    assert list(listed(project)) == ["0001-topic.md", "0003-topic.md", "old/rules.md"]
    assert project.json("check")["passed_over"] == [
        {"file": "0002-topic.md", "reason": "`records.exclude` names it"}
    ]


@pytest.mark.parametrize(
    ("name", "following"),
    [
        ("2024-03-01_007-x.md", r"\d{4}-\d\d-\d\d_008-keep-all-logs\.md"),
        ("2024-03-01-7-x.md", r"\d{4}-\d\d-\d\d-8-keep-all-logs\.md"),
        ("use-x.md", r"keep-all-logs\.md"),
        ("007-Use-Some-Tool.md", r"008-Keep-All-Logs\.md"),
        ("007-Use_some_tool.md", r"008-Keep_all_logs\.md"),
    ],
)
def test_the_next_record_follows_the_number_and_the_spelling(project, name, following):
    fill(project, {name: page("7. X", front="slug: 7")})
    assert project.json("show", 7)["file"] == name
    made = new(project)
    assert re.fullmatch(following, made["file"])
    assert project.json("show", 8)["file"] == made["file"]
    assert "slug: 8\n" in (project.root / made["location"]).read_text()


def test_a_counter_that_starts_again_each_day_is_no_duplicate(project):
    fill(project, {f"2024-03-0{day}-001-x.md": page("X") for day in (1, 2)})
    assert project.json("check")["findings"] == []


@pytest.mark.parametrize("name", ["ARCH-00{}-x.md", "00{}-x.md"])
def test_a_teams_own_prefix_is_the_id(project, name):
    pages = {1: "Superseded by ARCH-002", 2: "Accepted\n\nSupersedes ARCH-001"}
    fill(project, {name.format(n): page(f"ARCH-00{n}: X", status) for n, status in pages.items()})
    assert project.json("show", "arch-1")["superseded_by"] == ["ARCH-002"]
    made = new(project, "--supersedes", "ADR-0002", "--status", "accepted")
    assert (made["id"], made["supersedes"]) == ("ARCH-003", ["ARCH-002"])
    assert "[ARCH-003](" in (project.folder / name.format(2)).read_text()
    assert project.json("check")["findings"] == []
    assert project.json("renumber", 3, "--to", 9)["id"] == "ARCH-009"
    assert project.json("show", 2)["superseded_by"] == ["ARCH-009"]


def test_an_exact_id_is_never_ambiguous(project):
    names = ("ADR-002-a.md", "ADR-002-annex-b.md", "SPEC-002-a.md", "RFC-003-a.md", "SEC-003-a.md")
    fill(project, dict.fromkeys(names, page("X")))
    for name, record_id in listed(project, "id").items():
        assert project.json("show", record_id)["file"] == name
    assert project.json("show", "ADR-002")["id"] == "ADR-0002"
    assert "RFC-003 or SEC-003" in project.run("show", 3).err
    assert project.json("check")["errors"] == 0


def test_a_name_and_a_heading_that_disagree_are_a_warning(project):
    fill(project, {"0001-x.md": page("ADR-0004: X")})
    assert [each["code"] for each in project.json("check")["findings"]] == ["number_mismatch"]


@pytest.mark.parametrize(
    ("status", "front", "successor"),
    [
        ("Superseded by [the new one](/adr/3)", "", ["ADR-0003"]),
        ("Superseded by [it](/docs/adr/0003-use-kafka.md)", "", ["ADR-0003"]),
        ("Superseded by [it](/decisions/use-kafka/)", "", ["ADR-0003"]),
        ("Superseded by [it](/issues/3)", "", []),
        ("Superseded by [ADR-2](0002-use-kafka.md)", "", ["ADR-0003"]),
        ("Superseded by [Use Kafka](/adr/2)", "", ["ADR-0003"]),
        ("Superseded by [ADR-3: Use Kafka](0002-log-as-json.md)", "", ["ADR-0003"]),
        ("Superseded by ADR-2 (Use Kafka)", "", ["ADR-0003"]),
        ("Superseded by ADR-2 (JSON)", "", ["ADR-0002"]),
        ("Superseded by [it](/adr/2)", "superseded_by: 3", ["ADR-0003"]),
        ("Superseded by [it](0003-use-kafka.md)", "superseded_by: 2", ["ADR-0003"]),
        ("Replaced\n\n- [Kafka](0003-use-kafka.md)", "", ["ADR-0003"]),
        ("Superseded by billing:ADR-0002", "", ["billing:ADR-0002"]),
    ],
)
def test_the_successor_is_the_one_that_was_meant(project, status, front, successor):
    later = {"0002-log-as-json.md": page("Log as JSON"), "0003-use-kafka.md": page("Use Kafka")}
    fill(project, {"0001-queue.md": page("Queue", status, front), **later})
    assert project.json("show", 1)["superseded_by"] == successor
    findings = project.run("check", "--json").json["findings"]
    assert "dangling_supersession" not in [each["code"] for each in findings]


@pytest.mark.parametrize(
    ("claim", "is_retired"),
    [
        ("Accepted\n\nSupersedes ADR-1", True),
        ("In consideration\n\nSupersedes ADR-1", False),
        ("Accepted\n\nReplaces the retry parts of [ADR-1](0001-a.md)", False),
        ("Accepted\n\nSupersedes: the retry section of ADR-1", False),
        ("Accepted\n\nSupersedes ADR-1 (retries only)", False),
        ("Accepted\n\nSupersedes ADR-1, except for mail", False),
    ],
)
def test_a_record_that_another_replaces_is_not_in_force(project, claim, is_retired):
    fill(project, {"0001-a.md": page("Retry mail", front="scope: [src/**]")})
    assert project.json("search", "retry mail", "--status", "accepted", "--lexical")
    fill(project, {"0002-b.md": page("Queue", claim)})
    assert project.json("show", 1)["superseded_by"] == ["ADR-0002"] * is_retired
    assert (
        "Retry mail" in project.run("context", "src/a.py").out.partition("Queue")[0]
    ) != is_retired
    found = project.json("search", "retry mail", "--status", "superseded", "--lexical")
    assert bool(found) == is_retired
    (project.folder / "0002-b.md").unlink()
    assert listed(project, "status") == {"0001-a.md": "accepted"}


def test_a_status_that_is_a_tag_too_changes_with_it(project):
    fill(project, {"0001-a.md": page("A", front="tags: [review, status/accepted]")})
    file = project.root / new(project, "--tag", "status/proposed")["location"]
    assert project.json("accept", 2)["tags"] == ["status/accepted"]
    assert "tags: [status/accepted]" in file.read_text()
    assert project.json("undo", 2, "--reason", "Too soon")["tags"] == ["status/proposed"]
    assert "tags: [status/proposed]" in file.read_text()


def test_a_new_record_has_none_of_the_templates_filler(project):
    head = "# {}\n\n- XP: {}\n- author: {}\n- status: {}\n- supersedes: {}\n- superseded by: {}"
    choice = "{ - | [ADR-2](0002-x.md)}"
    template = head.format("XP NNNN: Title", "NNNN", "Ann Example", "draft", choice, choice)
    project.write("shared/template.md", f"{template}{PARTS}\n## Rollback\n")
    fill(project, {"0001-a.md": head.format("XP 1: A", 1, "Lee", "accepted", "-", "-") + PARTS})
    (project.folder / "template.md").symlink_to("../../shared/template.md")
    text = (project.root / new(project, "--supersedes", 1)["location"]).read_text()
    link = "[ADR-0001](0001-a.md)"
    assert text.startswith(
        head.format("XP 2: Keep all logs", 2, "", "proposed", link, "-").replace(": \n", ":\n")
    )
    assert "## Rollback" in text


def test_new_amends_and_opens_an_editor(project, monkeypatch):
    fill(project, NUMBERED)
    monkeypatch.setenv("VISUAL", "sed -i s/Keep.them/Rotate/")
    made = new(project, "--amends", 1, "--edit", "--status", "accepted")
    assert (made["decision"], made["status"]) == ("Rotate.", "accepted")
    assert project.json("show", 1)["links"] == [{"kind": "amended_by", "target": "ADR-0004"}]
    assert project.json("show", 1)["status"] == "accepted"


def test_new_creates_nothing_if_there_is_no_editor(project, monkeypatch):
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    before = project.snapshot()
    assert "bad_usage" in project.run("new", "X", "--edit").err
    assert project.snapshot() == before


def test_an_edit_says_what_it_replaced_or_adds(project):
    project.add(scope=["a/**"], consequences=["Slow"])
    added = project.json("edit", 1, "--add", "--scope", "b/**", "--consequence", "Dear")
    assert (added["scope"], added["consequences"]) == (["a/**", "b/**"], ["Slow", "Dear"])
    assert added["warnings"] == []
    assert 'Removed from `scope`: "a/**". To add' in project.run("edit", 1, "--scope", "b/**").err


def test_editing_a_page_that_is_passed_over_is_no_change_to_a_record(project):
    fill(project, NUMBERED | {"terms.md": "# Terms\n\nStatus: Accepted\n"})
    base = project.commit()
    fill(project, {"terms.md": "# Terms\n\nStatus: Accepted\n\nMore.\n"})
    assert project.json("check", "--base", base)["findings"] == []
