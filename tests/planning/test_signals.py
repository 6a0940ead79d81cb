import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from lifecycle import BadInput, EpicService, Refusal
from lifecycle.core.epic.payloads import Retrospective
from lifecycle.core.epic.vocabulary import SENDERS, EpicState
from tests.planning.team import ACTORS, DEAD_END, OPTIONS, OUTLINE, PAYLOADS, RETROSPECTIVE, Team

PAUSING = {"block": "blocked", "defer": "deferred", "cancel": "cancelled"}
# Written out from the contract, not derived from the table under test.
MOVES = {
    "planned": {"lisa_ready": "ready", **PAUSING},
    "ready": {"tick": "in_progress", **PAUSING},
    "in_progress": {
        "ralph_done": "implemented",
        "ralph_blocked": "blocked",
        "bart_fail_viability": "blocked",
        **PAUSING,
    },
    "implemented": {
        "bart_ok": "verified",
        "bart_fail_implementation": "in_progress",
        "bart_fail_viability": "blocked",
        "bart_fail_adr": "blocked",
        **PAUSING,
    },
    "verified": {"rework": "in_progress", "lovejoy_merge": "done", **PAUSING},
    "blocked": {"lisa_redecide": "ready", "resume": "in_progress", **PAUSING},
    "deferred": {"resume": "in_progress", **PAUSING},
    "done": {},
    "cancelled": {},
}


@pytest.mark.parametrize("state", EpicState)
def test_every_signal_in_every_state(team, refused, state):
    last = team.reach(state)["history"][-1]["event"]
    if state == "blocked":
        team.evaluate("b")
    assert {signal["signal"] for signal in team.epics.next("E1")["allowed"]} == set(MOVES[state])
    for signal, role in SENDERS.items():
        if role:
            refused("wrong_role", team.send, signal, actor="marge")
        if signal == last:
            assert team.send(signal)["changed"] is False
        elif signal in MOVES[state]:
            actor = ACTORS.get(role, "anyone")
            moved = team.epics.signal("E1", signal, PAYLOADS.get(signal), actor=actor, dry_run=True)
            assert (moved["state"], moved["changed"]) == (MOVES[state][signal], True)
        else:
            error = refused("illegal_transition", team.send, signal)
            assert isinstance(error, Refusal)
            assert set(error.allowed) == {s for s in MOVES[state] if SENDERS[s] in (role, None)}


@pytest.mark.parametrize("state", ["planned", "ready", "in_progress", "implemented", "verified"])
def test_resume_returns_to_the_last_working_state(team, state):
    team.reach(state)
    team.send("block")
    assert team.send("defer", reason="Later")["reason"] == "Later"
    resumed = team.send("resume")
    assert (resumed["state"], resumed["reason"]) == (state, "")


def test_a_malformed_payload_names_its_field(team, refused):
    team.reach("implemented")
    for values, field in [
        ({"verdict": "invalidated"}, "verdict"),
        ({"evidence": " "}, "evidence"),
        ({"evidence": "a\0b"}, "evidence"),
        ({"evidence": "\ud800"}, "evidence"),
        ({"retrospective": {"next_epic": ""}}, "retrospective.decomposability"),
        ({"feedback": ["bare"]}, "feedback.0"),
        ({"caveat": "typo"}, "caveat"),
    ]:
        error = refused("bad_input", team.send, "bart_ok", **values)
        assert isinstance(error, BadInput)
        assert f"`{field}`" in error.message
    unknown = refused("unknown_signal", team.epics.signal, "E1", "note", actor="bart")
    assert "bart_ok" in unknown.allowed


def test_springfields_aliases_and_configured_actors_are_understood(team, project, refused):
    project.write(".adrl.toml", '[epics.roles]\nreleaser = ["Ann", "bo"]\n')
    team.reach("planned")
    team.epics.signal("E1", "lisa_planned", PAYLOADS["lisa_ready"], actor="lisa")
    for signal in ("tick", "ralph_done", "bart_ok"):
        team.send(signal)
    refused("wrong_role", team.send, "lovejoy_merge")
    assert team.epics.signal("E1", "lovejoy_merged", actor="ann")["state"] == "done"


def test_a_key_holds_after_the_epic_has_looped_back(team, project):
    team.reach("implemented")
    team.send("bart_fail_implementation", key="review-1")
    team.send("ralph_done")
    before = project.snapshot()
    again = team.send("bart_fail_implementation", key="review-1")
    assert (again["state"], again["changed"]) == ("implemented", False)
    assert project.snapshot() == before


def test_racing_decisions_make_one_record(team, project):
    team.reach("planned")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: team.send("lisa_ready"), range(4)))
    assert sorted(result["changed"] for result in results) == [False, False, False, True]
    assert len(project.service.list_adrs()) == 1


def test_past_the_iteration_cap_the_epic_is_blocked_until_resumed(team):
    team.reach("implemented")
    for _ in range(5):
        assert team.send("bart_fail_implementation")["state"] == "in_progress"
        assert {item["status"] for item in team.send("ralph_done")["feedback"]} == {"fixed"}
    blocked = team.send("bart_fail_implementation")
    assert blocked["state"] == "blocked"
    assert "iteration cap of 5" in blocked["reason"]
    resumed = team.send("resume")
    assert (resumed["state"], resumed["iterations"]) == ("in_progress", 0)
    assert [entry.event for entry in team.adr().history] == ["create"]


def test_a_decision_drafts_a_hypothesis_that_only_its_epic_can_settle(team, project, refused):
    team.reach("ready")
    record = team.adr()
    assert (record.status, record.title, record.source_epic_id) == ("proposed", "Flat files", "E1")
    assert record.alternatives_considered == ["SQLite: Use one table."]
    refused("open_hypothesis", project.service.accept_adr, 1)
    team.send("cancel", reason="Out of scope")
    assert team.adr().status == "rejected"
    refused("done_by_epic", project.service.undo, 1, "Oops")


def test_the_review_is_one_transaction(team, project, refused, monkeypatch):
    team.reach("implemented")
    review = {"verdict": "partially_confirmed", "feedback": [{"text": "Rename"}]}
    refused("no_caveat", team.send, "bart_ok", **review)
    replace = os.replace

    def failing_disk(source, target):
        if str(target).endswith(".md"):
            raise OSError(5, "Input/output error")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing_disk)
        refused("write_failed", team.send, "bart_ok", **review, caveats=["One host"])
    epic = team.send("bart_ok", **review, caveats=["One host"])
    assert (team.adr().status, team.adr().caveats) == ("accepted", ["One host"])
    assert epic["reviews"][0]["retrospective"] == RETROSPECTIVE
    assert [(item["id"], item["status"]) for item in epic["feedback"]] == [("F1", "untriaged")]


def test_the_author_of_a_hypothesis_cannot_review_it(team, project, refused):
    project.write(".adrl.toml", '[epics.roles]\nreviewer = "lisa"\n')
    team.reach("implemented")
    allowed = refused("self_review", team.send, "bart_ok", actor="lisa").allowed
    assert "bart_fail_viability" in allowed and not {"bart_ok", "bart_fail_adr"} & set(allowed)
    blocked = {each["signal"]: each["code"] for each in team.epics.next()["blocked"]}
    assert blocked["bart_ok"] == "self_review"


def test_an_epic_whose_record_is_gone_cannot_be_verified(team, project, refused):
    team.reach("implemented")
    (project.folder / team.adr().path).unlink()
    project.add("Someone else's record", number=1)
    refused("hypothesis_undecided", team.send, "bart_ok")


def test_an_epic_follows_its_record_when_a_merge_makes_the_number_ambiguous(team, project):
    team.reach("implemented")
    project.write("docs/decisions/0001-other.md", "# Other\n\nStatus: accepted\n")
    epic = team.send("bart_ok")
    assert (epic["adr"], epic["adr_status"]) == ("0001-flat-files.md", "accepted")


def test_a_second_review_adds_its_caveats_to_the_accepted_record(team):
    team.reach("verified")
    team.send("rework")
    team.send("ralph_done")
    team.send("bart_ok", verdict="partially_confirmed", caveats=["Slow on NFS"])
    assert (team.adr().status, team.adr().caveats) == ("accepted", ["Slow on NFS"])


@pytest.mark.parametrize(
    ("was_accepted", "signal", "at_once", "after_redeciding", "in_the_end"),
    [
        (False, "bart_fail_adr", "rejected", "rejected", "rejected"),
        (False, "bart_fail_viability", "proposed", "rejected", "rejected"),
        (True, "bart_fail_adr", "deprecated", "deprecated", "deprecated"),
        (True, "bart_fail_viability", "accepted", "accepted", "superseded"),
    ],
)
def test_what_becomes_of_the_record_of_a_failed_option(
    team, was_accepted, signal, at_once, after_redeciding, in_the_end
):
    team.reach("implemented")
    for step in ("bart_ok", "rework", "ralph_done") if was_accepted else ():
        team.send(step)
    team.send(signal)
    assert team.adr(1).status == at_once
    team.evaluate("b")
    assert team.send("lisa_redecide")["adr"] == "ADR-0002"
    assert team.adr(1).status == after_redeciding
    assert [link.target for link in team.adr(2).links] == ["ADR-0001"]
    for step in ("tick", "ralph_done", "bart_ok"):
        team.send(step)
    assert team.adr(1).status == in_the_end
    if in_the_end != "superseded":
        assert team.adr(1).learnings == [DEAD_END["constraint"]]


def test_a_named_predecessor_is_retired_only_by_the_verdict(team, project, refused):
    project.add("Old way", "accepted")
    project.add("Mere proposal")
    team.reach("planned")
    refused("cannot_supersede", team.send, "lisa_ready", supersedes=[2])
    refused("not_found", team.send, "lisa_ready", supersedes=["ADR-0009"])
    team.send("lisa_ready", supersedes=[1])
    team.send("tick")
    team.send("ralph_done")
    assert team.adr(1).status == "accepted"
    assert set(team.send("bart_ok")["also_changed"]) == {"ADR-0001", "ADR-0003"}
    assert team.adr(1).status == "superseded"


def test_a_predecessor_that_was_superseded_meanwhile_has_a_way_out(team, project, refused):
    project.add("Old way", "accepted")
    team.reach("planned")
    team.send("lisa_ready", supersedes=["1"])
    team.send("tick")
    team.send("ralph_done")
    project.add("Newer way", "accepted", supersedes="ADR-0001")
    assert "lisa_redecide" in refused("already_superseded", team.send, "bart_ok").hint
    team.send("block")
    assert team.send("lisa_redecide", option="a")["state"] == "ready"


def test_a_reviewer_in_a_linked_worktree_and_a_planner_in_main_see_one_state(team, project):
    project.commit()
    linked = project.worktree("feature")
    team.reach("implemented")
    reviewer = Team(linked)
    assert linked.json("epic", "show", "E1") == project.json("epic", "show", "E1")
    assert linked.json("show", "1")["status"] == "proposed"
    reviewer.send("bart_ok")
    assert project.json("epic", "show", "E1")["state"] == "verified"
    assert team.adr().status == "accepted"
    assert linked.git("status", "--porcelain") == ""


def test_the_async_service_does_the_same(project):
    async def plan():
        epics = EpicService(project.root)
        await epics.add("E1", OUTLINE)
        await epics.signal("E1", "defer", {"reason": "Later"}, actor="lisa")
        return await epics.list_epics()

    assert [(row["id"], row["state"]) for row in asyncio.run(plan())] == [("E1", "deferred")]


def test_an_option_that_was_dropped_during_a_pause_can_still_fail(team):
    team.reach("blocked")
    team.epics.options("E1", {"options": OPTIONS[1:]})
    team.send("resume")
    standings = [option["standing"] for option in team.send("bart_fail_viability")["options"]]
    assert standings == ["failed", "needs_passes"]


def test_a_retrospective_takes_a_flag_or_a_list_for_its_texts():
    given = {"next_epic": ["Test early", "Keep it small"], "decomposability": True}
    taken = Retrospective.model_validate(given)
    assert (taken.next_epic, taken.decomposability) == ("Test early; Keep it small", "yes")
