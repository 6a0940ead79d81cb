import pytest

from tests.planning.team import OPTIONS, OUTLINE, a_pass

A, B = OPTIONS
C = {"id": "c", "title": "PostgreSQL", "approach": "Run a server."}


def set_options(team, *options):
    return team.epics.options("E1", {"options": list(options)})


def test_fidelity_rises_only_as_the_epic_nears(team, refused):
    def level():
        return team.epics.list_epics()[0]["fidelity"]

    team.epics.add("E1", {"title": "Orders", "intent": "Keep them"})
    assert level() == "stub"
    refused("no_acceptance_criteria", team.send, "lisa_ready")
    team.epics.edit("E1", {"acceptance_criteria": ["Kept"]})
    set_options(team, A)
    refused("too_few_options", team.send, "lisa_ready")
    set_options(team, A, B, C, C | {"id": "d"})
    refused("too_many_options", team.send, "lisa_ready")
    set_options(team, A, B)
    assert level() == "options"
    refused("unknown_option", team.send, "lisa_ready", option="z")
    team.evaluate(times=2)
    refused("too_few_passes", team.send, "lisa_ready")
    team.evaluate(times=1)
    team.send("lisa_ready")
    assert level() == "decision"
    refused("intent_is_fixed", team.epics.edit, "E1", {"intent": "Something else"})
    refused("illegal_input", set_options, team, A, C)
    team.send("tick")
    assert level() == "working"


def test_a_spread_of_exactly_the_limit_is_stable(team):
    team.reach("planned")
    team.evaluate(times=1, score=0.7)
    team.evaluate(times=1, score=0.9)
    assert team.send("lisa_ready")["state"] == "ready"


@pytest.mark.parametrize(
    ("dissent", "code"),
    [({"farley": 0.55}, "unstable_option"), ({"viable": False}, "option_not_viable")],
)
def test_only_a_revision_clears_a_dissenting_pass(team, refused, dissent, code):
    team.reach("planned")
    team.evaluate(times=1, **dissent)
    team.evaluate()
    refused(code, team.send, "lisa_ready")
    assert set_options(team, A, B)["changed"] is False
    set_options(team, B, C)
    set_options(team, A, B)
    refused(code, team.send, "lisa_ready")
    set_options(team, A | {"id": "z"}, B)
    refused(code, team.send, "lisa_ready", option="z")
    set_options(team, A | {"approach": "Append lines under a lock."}, B)
    refused("too_few_passes", team.send, "lisa_ready")
    team.evaluate()
    assert team.send("lisa_ready")["state"] == "ready"


def test_the_count_and_spread_are_configurable(team, project):
    project.write(".adrl.toml", "[epics]\nmin_passes = 2\nmax_spread = 0.5\n")
    team.reach("planned")
    team.evaluate("b", times=1, score=0.4)
    team.evaluate("b", times=1, score=0.9)
    assert team.send("lisa_ready", option="b")["state"] == "ready"


def test_the_next_epic_waits_for_the_evidence_of_the_last(team, refused):
    team.reach("implemented")
    team.reach("planned", "E2")
    assert team.reach("ready", "E3", lane="web")["state"] == "ready"
    refused("lane_busy", team.send, "lisa_ready", "E2")
    team.send("bart_ok", feedback=[{"text": "Batch the writes"}])
    refused("lane_busy", team.send, "lisa_ready", "E2")
    team.epics.triage("E1", {"item": "F1", "as": "learning"})
    refused("too_few_passes", team.send, "lisa_ready", "E2")
    learned = [item["text"] for item in team.epics.next("E2")["context"]["learnings"]]
    assert {"Batch the writes", "Failed assumption: Disks are fast"} <= set(learned)
    team.evaluate(epic="E2")
    assert team.send("lisa_ready", "E2")["state"] == "ready"


def test_a_decided_epic_cannot_resume_into_a_busy_lane(team, refused):
    team.reach("deferred")
    team.reach("ready", "E2")
    team.epics.add("E3", OUTLINE)
    team.send("block", "E3")
    refused("lane_busy", team.send, "resume")
    refused("no_earlier_decision", team.send, "lisa_redecide", "E3")
    assert team.send("resume", "E3")["state"] == "planned"


def test_after_a_failure_the_kept_candidates_are_evaluated_again(team, refused):
    team.reach("planned")
    team.evaluate("b")
    for signal in ("lisa_ready", "tick", "bart_fail_viability"):
        team.send(signal)
    brief = team.epics.next()
    assert (brief["role"], brief["due"]) == ("planner", True)
    assert "Pause the work that depends on the approach" in brief["meanwhile"]["implementer"]
    assert "Needs transactions" in brief["context"]["handoff"]["approach"]
    refused("failed_option", team.send, "lisa_redecide", option="a")
    refused("failed_option", team.epics.evaluate, "E1", a_pass("a"))
    refused("too_few_passes", team.send, "lisa_redecide")
    team.send("defer")
    assert team.send("resume")["state"] == "blocked"
    team.evaluate("b")
    team.send("lisa_redecide")
    approach = team.epics.next()["context"]["handoff"]["approach"]
    assert "Chosen: SQLite" in approach
    assert "Flat files (a) failed: Lost writes. New constraint: Needs transactions" in approach


def test_when_no_candidate_survives_new_options_are_required(team, refused):
    team.reach("in_progress")
    team.send("bart_fail_viability")
    team.evaluate("b", viable=False)
    assert "new options" in team.epics.next()["task"]
    refused("option_not_viable", team.send, "lisa_redecide")
    refused("failed_option", set_options, team, A | {"id": "again"})
    refused("failed_option", set_options, team, C | {"id": "a"})
    standings = {option["id"]: option["standing"] for option in set_options(team, A, C)["options"]}
    assert standings == {"a": "failed", "c": "needs_passes"}
    team.evaluate("c")
    assert team.send("lisa_redecide", option="c")["state"] == "ready"


def test_next_says_what_is_allowed_with_schemas_and_what_blocks_the_rest(team):
    assert team.epics.next()["id"] is None
    team.reach("ready")
    team.reach("planned", "E2")
    assert (team.epics.next()["id"], team.epics.next()["actor"]) == ("E1", "ralph")
    brief = team.epics.next("E2")
    blockers = {signal["signal"]: signal["code"] for signal in brief["blocked"]}
    assert (blockers["lisa_ready"], blockers["tick"]) == ("lane_busy", "illegal_transition")
    team.send("defer")
    brief = team.epics.next()
    ready = next(signal for signal in brief["allowed"] if signal["signal"] == "lisa_ready")
    assert (brief["id"], ready["schema"]["required"]) == ("E2", ["option", "rationale"])
    assert [entry["op"] for entry in brief["inputs"]] == [
        "add",
        "edit",
        "options",
        "evaluate",
        "note",
    ]


@pytest.mark.parametrize("score", [1.5, -1, "nan", True, "high", None])
def test_a_score_is_a_number_from_0_to_1(team, refused, score):
    team.epics.add("E1", OUTLINE)
    error = refused("bad_input", team.epics.evaluate, "E1", a_pass(debt=score))
    assert "`scores.debt`" in error.message


def test_equal_passes_count_separately_unless_they_share_a_key(team, refused):
    team.reach("planned")
    for key in ("one", "one", None, None):
        epic = team.epics.evaluate("E1", a_pass("b"), key=key)
    assert len(epic["options"][1]["passes"]) == 3
    refused("unknown_option", team.epics.evaluate, "E1", a_pass("z"))
    refused("bad_input", set_options, team, A, A)
