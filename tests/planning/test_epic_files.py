import cProfile
import pstats

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle import AdrlError
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.payloads import payload_for
from lifecycle.formats import epics
from lifecycle.planning.operations import perform
from lifecycle.planning.session import Store
from tests.planning.team import OUTLINE

WORDS = st.sampled_from(["null", "~", "no", "0010", "", "a\n b\n", "- x", "a\x85b", "x: #y"])


@given(WORDS | st.text())
def test_any_text_reads_back_as_written(text):
    epic = Epic(id="007", title=text, intent=text, acceptance_criteria=[text])
    assert epics.parse(Epic, epics.render(epic, None, "file"), "file") == epic


@pytest.mark.parametrize("epic_id", ["", "../x", "a/b", "-x", "_debt", "a.", "NUL", "é", "x" * 65])
def test_an_id_must_be_safe_as_a_file_name(team, refused, epic_id):
    refused("bad_epic_id", team.epics.add, epic_id, OUTLINE)


def test_adding_twice_is_safe_and_overwrites_nothing(team, refused):
    assert team.epics.add("E1", OUTLINE)["definition_of_done"]
    assert team.epics.add("E1", OUTLINE)["changed"] is False
    refused("epic_exists", team.epics.add, "E1", OUTLINE | {"title": "Other"})
    refused("epic_exists", team.epics.add, "e1", OUTLINE)
    refused("not_found", team.epics.show, "E2")


def test_epics_are_listed_in_their_order(team):
    for epic_id, order in (("z", None), ("a", None), ("first", "0")):
        team.epics.add(epic_id, OUTLINE | {"order": order})
    assert [row["id"] for row in team.epics.list_epics()] == ["first", "z", "a"]


def test_reading_writes_nothing(team, project):
    team.reach("in_progress")
    team.handoff().unlink()
    before = project.snapshot()
    assert team.epics.list_epics() and team.epics.show("E1") and team.epics.next()
    assert project.snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(team, project, encoding):
    clean = team.reach("ready")
    file = project.root / clean["file"]
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert team.epics.show("E1") == clean
    team.send("tick")
    assert b"state: in_progress\r\n" in file.read_bytes()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("version: 3\nid: bad\n", "newer_format"),
        ("version: 1\nid: bad\ntitle: T\nintent: I\nstate: lost\n", "bad_epic_file"),
        ("version: 1\nid: other\ntitle: T\nintent: I\n", "bad_epic_file"),
        ("", "bad_epic_file"),
        ("<<<<<<< HEAD\na: [\n", "bad_yaml"),
    ],
)
def test_a_damaged_epic_is_named_and_never_assumed_settled(team, project, refused, content, code):
    project.write("docs/epics/bad.yaml", content)
    team.reach("planned")
    listing = project.run("epic", "list")
    assert "E1" in listing.out and "bad.yaml" in listing.err
    refused(code, team.epics.show, "bad")
    refused(code, team.epics.add, "bad", OUTLINE)
    refused("lane_unknown", team.send, "lisa_ready")


@pytest.mark.parametrize(
    ("setting", "code"),
    [
        ('folder = "../elsewhere"', "outside_folder"),
        ('handoff = "../{epic}.md"', "outside_folder"),
        ('handoff = "TODO.md"', "bad_config"),
        ("roles.boss = 'x'", "bad_config"),
        ("min_passes = 0", "bad_config"),
        ('folder = ".adrl.toml"', "protected_path"),
        ('handoff = ".git/hooks/{epic}"', "protected_path"),
        ('folder = "a-file"', "unreadable_file"),
    ],
)
def test_bad_settings_are_refused(team, project, refused, setting, code):
    project.write("a-file", "")
    project.write(".adrl.toml", f"[epics]\n{setting}\n")
    refused(code, team.epics.add, "E1", OUTLINE)


def test_listing_does_work_in_proportion_to_the_epics(team, project):
    text = (project.root / team.epics.add("E0", OUTLINE)["file"]).read_text()

    def calls_to_list(count):
        for number in range(count):
            project.write(f"docs/epics/E{number}.yaml", text.replace("E0", f"E{number}"))
        team.epics.list_epics()
        with cProfile.Profile() as profile:
            team.epics.list_epics()
        return pstats.Stats(profile).total_calls

    small, middle, large = map(calls_to_list, (20, 120, 220))
    assert large - middle < 1.2 * (middle - small)


def test_a_hand_edit_during_a_write_is_not_overwritten(team, project):
    file = project.root / team.epics.add("E1", OUTLINE)["file"]
    with pytest.raises(AdrlError), Store(team.epics.workspace).writing() as (session, call):
        perform(session, "E1", "note", {"text": "Late"}, call)
        file.write_text(file.read_text().replace("Store orders", "Edited"))
    assert team.epics.show("E1")["title"] == "Edited"


@pytest.mark.parametrize(
    ("op", "values", "digest"),
    [
        ("ralph_done", None, "01e7b720ff566d53"),
        ("resume", None, "01e7b720ff566d53"),
        ("lisa_ready", {"option": "a", "rationale": "r"}, "f7feee6b310dbaf0"),
        ("bart_fail_adr", {"evidence": "e", "constraint": "c"}, "b2e05dafc48ac3f2"),
        (
            "bart_ok",
            {
                "verdict": "confirmed",
                "evidence": "e",
                "retrospective": {"next_epic": "", "decomposability": ""},
            },
            "73e1bfa8e92052b2",
        ),
    ],
)
def test_a_retry_matches_the_digest_that_an_earlier_version_stored(op, values, digest):
    assert payload_for(op, values).digest() == digest


def test_comments_outlast_every_command(team, project):
    team.reach("ready")
    file = project.root / "docs/epics/E1.yaml"
    file.write_text(file.read_text().replace("lane:", "# Ask Ops\nlane:") + "# The end\n")
    for note in ("One # not a comment", "Two"):
        team.epics.note("E1", {"text": note})
    comments = [line for line in file.read_text().splitlines() if line.startswith("#")]
    assert comments[1:] == ["# Ask Ops", "# The end"]
