import pytest

from tests.check.folders import errors, findings
from tests.planning.team import Team


def test_a_hypothesis_is_no_error_from_either_work_tree(project):
    old = project.add("Old", "accepted")
    project.commit()
    branch = project.worktree("feature")
    team = Team(branch)
    team.reach("planned")
    team.send("lisa_ready", supersedes=[old])
    for signal in ("tick", "ralph_done", "bart_ok"):
        assert errors(branch, "main") == errors(project, "HEAD") == []
        team.send(signal)
    assert findings(branch, "main") == findings(project, "HEAD") == []
    assert branch.run("renumber", 2, "--json").json["error"]["code"] == "in_main_tree"
    branch.add("Newer", "accepted", supersedes="ADR-0002")
    assert errors(branch, "main") == errors(project, "HEAD") == []


def test_an_epic_and_its_handoff_follow_renumbered_records(project):
    old = project.add("Keep orders in memory", "accepted")
    project.add("Orders are kept safe", "accepted", scope=["src/**"])
    team = Team(project)
    team.reach("planned")
    team.send("lisa_ready", supersedes=[old], scope=["src/**"])
    for number in (1, 2, 3):
        assert "docs/epics/E1.yaml" in project.json("renumber", number)["mended"]
    for file in (team.handoff(), project.root / "docs/epics/E1.yaml"):
        assert not any(f"000{number}" in file.read_text() for number in (1, 2, 3))
    for signal in ("tick", "ralph_done", "bart_ok"):
        team.send(signal)
    assert team.adr(4).superseded_by == team.epics.show("E1")["adr"] == "ADR-0006"


def test_an_epic_keeps_to_its_own_record_where_two_share_a_number(project):
    team = Team(project)
    own = team.reach("ready")["adr"]
    (hypothesis,) = project.folder.iterdir()
    twin = project.write("docs/decisions/0001-other.md", "# Twin\n")
    assert project.json("renumber", twin.name)["mended"] == []
    assert team.epics.show("E1")["adr"] == own
    twin = project.write("docs/decisions/0001-third.md", "# Twin\n")
    assert "docs/epics/E1.yaml" in project.json("renumber", hypothesis.name)["mended"]
    assert team.epics.show("E1")["adr"] == "ADR-0003"


def test_renumbering_in_another_folder_leaves_epics_alone(project):
    Team(project).reach("ready")
    project.write("web/log/0001-other.md", "# Other\n")
    assert project.json("renumber", 1, "--dir", "web/log")["mended"] == []


def problems(project, base=None):
    found = project.service.check(base)
    return [(each.severity, each.line, each.message) for each in found if "epic" in each.code]


@pytest.mark.parametrize(
    ("name", "addition", "words"),
    [
        ("docs/epics/E1.yaml", "<<<<<<< HEAD\n", "merge conflict"),
        ("docs/epics/E1.yaml", "state: done\n", "repeats the key `state`"),
        ("docs/epics/_debt.yaml", "items: []\n", "repeats the key `items`"),
        ("TODO-E1.md", ">>>>>>> other\n", "merge conflict"),
    ],
)
def test_a_damaged_file_is_named_with_its_line(project, name, addition, words):
    team = Team(project)
    team.reach("implemented")
    team.send("bart_ok", feedback=[{"text": "Slow"}])
    team.epics.triage("E1", {"item": "F1", "as": "defer"})
    project.write("docs/epics/roadmap.yaml", "goal: [not, ours]\n")
    assert problems(project) == []
    text = (project.root / name).read_text() + addition
    project.write(name, text)
    [(severity, line, message)] = problems(project)
    assert (severity, line) == ("error", text.count("\n")) and words in message


@pytest.mark.parametrize(
    ("signal", "restored", "words"),
    [
        ("bart_ok", "docs/decisions", "is proposed, but E1 confirmed it"),
        ("bart_ok", "docs/epics", "is accepted, but E1 has had no verdict"),
        ("bart_fail_adr", "docs/decisions", "is proposed, but E1 invalidated it"),
        ("cancel", "docs/decisions", "is proposed, but E1 was cancelled"),
    ],
)
def test_an_epic_must_agree_with_its_record(project, signal, restored, words):
    team = Team(project)
    team.reach("implemented")
    project.commit()
    team.send(signal)
    assert problems(project) == []
    project.git("checkout", "--", restored)
    [(severity, _, message)] = problems(project, "HEAD")
    assert severity == "error" and words in message
    project.commit()
    assert problems(project, "HEAD")[0][0] == "warning"


def test_a_missing_record_a_missing_epic_and_an_edited_state_are_found(project):
    Team(project).reach("ready")
    project.commit()
    epic = project.root / "docs/epics/E1.yaml"
    epic.write_text(epic.read_text().replace("state: ready", "state: verified"))
    next(project.folder.iterdir()).unlink()
    edited, missing = (message for _, _, message in problems(project))
    assert "its history ends at ready" in edited and "ADR-0001, which is missing" in missing
    project.git("checkout", "--", ".")
    epic.unlink()
    assert "only E1 can settle" in problems(project)[0][2]
