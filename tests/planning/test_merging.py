import subprocess
from pathlib import Path

import pytest

from tests.planning.team import OUTLINE

EPIC = "docs/epics/E1.yaml"


@pytest.fixture
def merge(project, monkeypatch):
    """Makes a change on each of two branches, and gives the exit status of `git merge`."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))

    def diverge_and_merge(ours, theirs):
        project.commit()
        project.git("checkout", "-qb", "other")
        theirs()
        project.commit()
        project.git("checkout", "-q", "-")
        ours()
        project.commit()
        command = ["git", "merge", "--no-edit", "other"]
        return subprocess.run(command, cwd=project.root, capture_output=True).returncode

    return diverge_and_merge


def noting(team, text):
    return lambda: team.epics.note("E1", {"text": text}, actor="ralph")


def test_with_the_driver_git_merges_notes_and_a_signal_cleanly(team, project, merge):
    team.reach("in_progress")
    assert project.json("epic", "merge", "--install")["changed"]
    assert not project.json("epic", "merge", "--install")["changed"]
    assert merge(lambda: team.send("ralph_done", summary="Ours"), noting(team, "Theirs")) == 0
    epic = team.epics.show("E1")
    assert sorted(note["text"] for note in epic["notes"]) == ["Ours", "Theirs"]
    assert (epic["state"], epic["handoff_intact"]) == ("implemented", True)
    assert epic["history"][-1]["event"] == "ralph_done"
    assert team.handoff().read_text().endswith("own)\n\n- ralph: Ours\n- ralph: Theirs\n")


def test_the_driver_leaves_a_true_conflict_to_a_person(team, project, merge):
    team.reach("in_progress")
    project.json("epic", "merge", "--install")
    assert merge(lambda: team.send("ralph_done"), lambda: team.send("cancel")) == 1
    assert "<<<<<<<" in (project.root / EPIC).read_text()
    run = project.run("epic", "merge")
    assert run.status == 1 and "one side has `ralph_done` and the other `cancel`" in run.out


def test_with_no_set_up_one_command_joins_the_debt_of_both_sides(team, project, merge, refused):
    team.reach("implemented")
    team.send("bart_ok", feedback=[{"text": "No index"}, {"text": "Bad name"}])
    team.epics.add("E2", OUTLINE)

    def deferring(item):
        return lambda: team.epics.triage("E1", {"item": item, "as": "defer", "epic": "E2"})

    assert merge(deferring("F1"), deferring("F2")) == 1
    assert "adrl epic merge" in refused("bad_yaml", team.epics.show, "E1").hint
    assert project.json("epic", "merge")["merged"] == [EPIC, "docs/epics/_debt.yaml"]
    project.git("commit", "--no-edit")
    epic = team.epics.show("E1")
    assert [(debt["id"], debt["text"]) for debt in epic["debt"]] == [
        ("D1", "No index"),
        ("D2", "Bad name"),
    ]
    assert [item["debt"] for item in epic["feedback"]] == ["D1", "D2"]


def test_passes_from_both_sides_all_count(team, project, merge):
    team.reach("planned")
    merge(lambda: team.evaluate("b", times=2), lambda: team.evaluate("b", times=1, viable=False))
    project.json("epic", "merge")
    option = team.epics.show("E1")["options"][1]
    assert (len(option["passes"]), option["standing"]) == (3, "not_viable")


def test_keeping_both_sides_by_hand_cannot_hide_a_note(team, project, merge, refused):
    team.reach("in_progress")
    project.git("config", "merge.conflictStyle", "merge")
    merge(noting(team, "Ours"), noting(team, "Theirs"))
    file = project.root / EPIC
    lines = [
        line for line in file.read_text().splitlines() if line[:4] not in ("<<<<", "====", ">>>>")
    ]
    file.write_text("\n".join(lines))
    error = refused("bad_yaml", noting(team, "Third"))
    assert "repeats the key" in error.message and "at line" in error.message
    assert "left alone" in project.run("epic", "merge").out
