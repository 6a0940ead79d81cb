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
