"""`check` finds no error in a folder that only adrl wrote."""

import random
from contextlib import suppress

import pytest

from lifecycle import BadInput, Refusal
from tests.check.folders import errors, findings, warnings

STATUSES = ["proposed"] * 4 + ["accepted"] * 3 + ["rejected", "deprecated", "superseded", "unknown"]


def act(project, chance, step):
    service = project.service
    ids = [row.id for row in service.list_adrs()]
    one, other = chance.choice(ids), chance.choice(ids)
    links = chance.choice([{}, {"supersedes": one}, {"supersedes": one}, {"superseded_by": one}])
    kind = chance.choice(["supersedes", "superseded_by", "amends", "relates"])
    actions = [
        (3, lambda: project.add(f"Choice {step}", chance.choice(STATUSES), **links)),
        (3, lambda: service.accept_adr(one)),
        (1, lambda: service.reject_adr(one, "No")),
        (1, lambda: service.deprecate_adr(one, "Old")),
        (3, lambda: service.supersede_by(one, chance.sample(ids, chance.choice([1, 1, 2])))),
        (4, lambda: service.undo(one, f"Slip {step}")),
        (2, lambda: service.link_adrs(one, other, kind, remove=chance.random() < 0.3)),
        (1, lambda: project.json("renumber", one)),
    ]
    weights, choices = zip(*actions, strict=True)
    with suppress(Refusal, BadInput):
        chance.choices(choices, weights)[0]()


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_commands_leaves_no_error(project, seed):
    chance = random.Random(seed)
    project.add("First", "accepted")
    project.add("Second")
    project.commit()
    for step in range(40):
        act(project, chance, step)
        assert errors(project, "HEAD") == []
        if step % 10 == 9:
            project.commit()


def test_a_proposal_that_was_itself_replaced_supersedes_nothing(project):
    old = project.add("Old", "accepted")
    proposal = project.add("Proposal", supersedes=old)
    project.add("Better", "accepted", supersedes=proposal)
    assert findings(project) == []


def test_a_missing_successor_or_relative_is_only_a_warning(project):
    project.add("Old", "superseded", related_adrs=["ADR-0042"])
    assert errors(project) == []
    assert {code for _, code in warnings(project)} == {"broken_link", "no_successor"}
