import pytest

from tests.planning.team import OPTIONS, a_pass

A, B = OPTIONS


def test_an_option_below_the_floor_is_refused(team, project, refused):
    team.reach("planned")
    team.evaluate("b", score=0)
    assert team.epics.show("E1")["options"][1]["standing"] == "below_floor"
    error = refused("score_too_low", team.send, "lisa_ready", option="b")
    assert error.allowed == ["block", "defer", "cancel"]
    project.write(".adrl.toml", "[epics]\nmin_score = 0.9\n")
    refused("score_too_low", team.send, "lisa_ready")
    project.write(".adrl.toml", "[epics]\nmin_score = 0\n")
    warning, _ = team.send("lisa_ready", option="b")["warnings"]
    assert "a scored clearly better than b" in warning and "0.80 against 0.00" in warning


def test_the_record_and_the_handoff_say_why_each_rival_lost(team, refused):
    team.reach("planned")
    team.epics.options("E1", {"options": [A, B, B | {"id": "c", "title": "Mail"}]})
    for _ in range(3):
        team.epics.evaluate("E1", a_pass("b", debt=0.3) | {"notes": "Needs migrations."})
    team.epics.evaluate("E1", a_pass("c", viable=False) | {"notes": "Loses orders."})
    refused("unknown_option", team.send, "lisa_ready", rivals={"z": "Typo"})
    epic = team.send("lisa_ready", rivals={"b": "SQL is new."})
    reasons = [
        "SQL is new. It scored 0.70 against 0.80, furthest behind on `debt`. Needs migrations.",
        "Found not viable in 1 of 1 passes. Loses orders.",
    ]
    assert ["identical" in warning for warning in epic["warnings"]] == [True]
    assert epic["options"][2]["why_not"] == reasons[1]
    for reason, alternative in zip(reasons, team.adr().alternatives_considered, strict=True):
        assert reason in alternative and reason in team.handoff().read_text()


def test_a_rival_that_was_never_weighed_is_warned_of(team):
    team.reach("planned")
    assert "b was not evaluated" in team.send("lisa_ready")["warnings"][0]
    assert "It was not evaluated." in team.handoff().read_text()


def test_every_pass_is_kept_and_marked(team):
    team.reach("planned")
    team.evaluate("b", score=0.7)
    for signal in ("lisa_ready", "tick", "ralph_done", "bart_fail_adr"):
        team.send(signal)
    team.evaluate("b", times=1)
    failed, kept = team.epics.show("E1")["options"]
    assert [made["counts"] for made in failed["passes"]] == [False] * 3
    assert (failed["means"]["debt"], failed["why_not"]) == (0.8, "Lost writes")
    assert [made["counts"] for made in kept["earlier_passes"] + kept["passes"]] == [
        False,
        False,
        False,
        True,
    ]
    assert len(team.epics.next()["context"]["options"][1]["passes"]) == 1
    epic = team.epics.options("E1", {"options": [B | {"approach": "Two tables."}]})
    [earlier] = epic["withdrawn"]
    assert (earlier["standing"], len(earlier["earlier_passes"])) == ("withdrawn", 4)
    assert not any(made["counts"] for made in earlier["earlier_passes"])


def test_revising_an_option_and_changing_it_back_clears_no_dissent(team, refused):
    team.reach("planned")
    team.evaluate(times=1, viable=False)
    team.epics.options("E1", {"options": [A | {"approach": "Otherwise."}, B]})
    team.epics.options("E1", {"options": [A, B]})
    refused("option_not_viable", team.send, "lisa_ready")


def test_each_verdict_names_its_option_record_and_date(team):
    team.reach("implemented")
    team.send("bart_fail_adr")
    team.evaluate("b")
    for signal in ("lisa_redecide", "tick", "ralph_done", "bart_ok"):
        epic = team.send(signal)
    assert [(r["option"], r["adr"]) for r in epic["reviews"]] == [
        ("a", "ADR-0001"),
        ("b", "ADR-0002"),
    ]
    assert epic["reviews"][1]["at"] == epic["history"][-1]["at"]


def test_identical_passes_are_accepted_and_named_in_the_result_and_the_record(team):
    team.reach("planned")
    told = "3 of the 4 evaluation passes on option a are identical"
    result = team.epics.evaluate("E1", a_pass(score=0.9))
    assert told in result["warnings"][0]
    assert [option["identical_passes"] for option in result["options"]] == [3, 0]
    assert team.epics.evaluate("E1", a_pass("b"))["warnings"] == []
    assert told in team.send("lisa_ready")["warnings"][-1]
    assert told in team.adr().consequences[-1]


def test_passes_that_differ_only_in_their_notes_are_not_called_copies(team):
    team.reach("planned")
    for notes in ("Simple", "Well known", "Easy to test"):
        team.epics.evaluate("E1", a_pass("b") | {"notes": notes})
    assert team.send("lisa_ready", option="b")["warnings"] == []
    assert team.adr().consequences == []


@pytest.mark.parametrize(
    ("op", "given", "valid"),
    [
        ("edit", {"criteria": ["Kept"]}, "title, intent, acceptance_criteria,"),
        ("options", {"options": [{"name": "a"}]}, "id, title, approach, assumptions"),
        ("evaluate", {"scores": {"fit": 1}}, "constraints, farley, adzic, debt, learnings"),
    ],
)
def test_a_wrong_key_at_any_depth_names_the_valid_ones(team, refused, op, given, valid):
    team.reach("planned")
    assert valid in str(refused("bad_input", getattr(team.epics, op), "E1", given))
