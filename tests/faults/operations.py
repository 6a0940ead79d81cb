"""Every operation that changes several files: each prepares a project and gives its command."""

import json

from lifecycle import SyncEpicService
from lifecycle.testing.strategies import signal_inputs


def _two_and_a_successor(project):
    old = [project.add(title, "accepted") for title in ("First", "Second")]
    return project.add("Both", links=[{"kind": "supersedes", "target": id} for id in old])


def accept(project):
    return ["accept", _two_and_a_successor(project)]


def verdict(project):
    return ["verdict", _two_and_a_successor(project), "confirmed", "--evidence", "Measured"]


def undo(project):
    project.service.accept_adr(_two_and_a_successor(project))
    return ["undo", 3, "--reason", "Mistake"]


def new(project):
    return ["new", "New", "--status", "accepted", "--supersedes", project.add("Old", "accepted")]


def supersede(project):
    return ["supersede", project.add("Old", "accepted"), "--by", project.add("New", "accepted")]


def link(project):
    return ["link", project.add("A"), project.add("B"), "--kind", "amends"]


def renumber(project):
    project.service.accept_adr(_two_and_a_successor(project))
    return ["renumber", 3, "--to", 9]


def _signal(project, name, actor, values):
    file = project.write(".git/input.json", json.dumps(values))
    return ["epic", "signal", "E1", name, "--actor", actor, "--input", file]


def epic_decision(project):
    old = project.add("Old", "accepted")
    project.write(".adrl.toml", "[epics]\nmin_passes = 1\n")
    epics = SyncEpicService(project.root)
    epics.add("E1", {"title": "T", "intent": "I", "acceptance_criteria": ["C"]})
    epics.options("E1", {"options": [{"id": id, "title": id, "approach": id} for id in "ab"]})
    scores = dict.fromkeys(("constraints", "farley", "adzic", "debt", "learnings"), 1)
    epics.evaluate("E1", {"option": "a", "viable": True, "scores": scores})
    return _signal(
        project, "lisa_ready", "lisa", {"option": "a", "rationale": "R", "supersedes": [old]}
    )


def _implemented(project):
    project.json(*epic_decision(project))
    project.json("epic", "signal", "E1", "tick")
    project.json("epic", "signal", "E1", "ralph_done", "--actor", "ralph")


def epic_review(project):
    _implemented(project)
    return _signal(project, "bart_ok", "bart", signal_inputs("bart_ok", "Fine", [])[0])


def epic_invalidation(project):
    _implemented(project)
    return _signal(project, "bart_fail_adr", "bart", {"evidence": "E", "constraint": "C"})


def epic_debt(project):
    project.json(*epic_review(project))
    file = project.write(".git/input.json", '{"item": "F1", "as": "defer"}')
    return ["epic", "triage", "E1", "--actor", "lisa", "--input", file]


def check_fix(project):
    for old, new in ((1, 2), (3, 4)):
        project.write(
            f"doc/adr/000{old}-a.md", f"# {old}. A\n\n## Status\n\nSuperseded by ADR-000{new}\n"
        )
        project.write(f"doc/adr/000{new}-b.md", f"# {new}. B\n\n## Status\n\nAccepted\n")
    return ["check", "--fix"]


OPERATIONS = [accept, verdict, undo, new, supersede, link, renumber, check_fix]
OPERATIONS += [epic_decision, epic_review, epic_invalidation, epic_debt]
