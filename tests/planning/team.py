"""Payloads, and a team that takes epics to any state through the real service."""

from lifecycle import SyncEpicService
from lifecycle.core.epic.vocabulary import SENDERS

ACTORS = {"planner": "lisa", "implementer": "ralph", "reviewer": "bart", "releaser": "lovejoy"}
OUTLINE = {"title": "Store orders", "intent": "Keep orders safe.", "acceptance_criteria": ["Kept"]}
OPTIONS = [
    {"id": "a", "title": "Flat files", "approach": "Append lines.", "assumptions": ["One writer"]},
    {"id": "b", "title": "SQLite", "approach": "Use one table."},
]
RETROSPECTIVE = {
    "next_epic": "Mind the index",
    "wrong_constraints": ["No dependencies"],
    "decomposability": "Split well",
    "invalidated_assumptions": ["Disks are fast"],
}
DEAD_END = {"evidence": "Lost writes", "constraint": "Needs transactions"}
PAYLOADS = {
    "lisa_ready": {"option": "a", "rationale": "Simplest"},
    "lisa_redecide": {"option": "b", "rationale": "Has transactions"},
    "bart_ok": {"verdict": "confirmed", "evidence": "It held", "retrospective": RETROSPECTIVE},
    "bart_fail_implementation": {"feedback": [{"text": "Off by one"}]},
    "ralph_blocked": DEAD_END,
    "bart_fail_viability": DEAD_END,
    "bart_fail_adr": DEAD_END,
    **{signal: {"reason": "Because"} for signal in ("rework", "block", "defer", "cancel")},
}
_WORK = ["lisa_ready", "tick", "ralph_done", "bart_ok", "lovejoy_merge"]
ROUTES = {
    "planned": [],
    "ready": _WORK[:1],
    "in_progress": _WORK[:2],
    "implemented": _WORK[:3],
    "verified": _WORK[:4],
    "done": _WORK,
    "blocked": [*_WORK[:2], "block"],
    "deferred": [*_WORK[:2], "defer"],
    "cancelled": [*_WORK[:2], "cancel"],
}


def a_pass(option="a", score=0.8, viable=True, **scores):
    names = ("constraints", "farley", "adzic", "debt", "learnings")
    return {"option": option, "viable": viable, "scores": dict.fromkeys(names, score) | scores}


class Team:
    def __init__(self, project):
        self.project = project

    @property
    def epics(self):
        return SyncEpicService(self.project.root)

    def send(self, signal, epic="E1", *, actor=None, key=None, **values):
        actor = actor or ACTORS.get(SENDERS[signal], "anyone")
        payload = PAYLOADS.get(signal, {}) | values
        return self.epics.signal(epic, signal, payload, actor=actor, key=key)

    def evaluate(self, option="a", epic="E1", times=3, **values):
        for _ in range(times):
            self.epics.evaluate(epic, a_pass(option, **values), actor="lisa")

    def reach(self, state, epic="E1", **outline):
        self.epics.add(epic, OUTLINE | outline, actor="lisa")
        self.epics.options(epic, {"options": OPTIONS}, actor="lisa")
        self.evaluate("a", epic)
        for signal in ROUTES[state]:
            self.send(signal, epic)
        return self.epics.show(epic)

    def adr(self, number=1):
        return self.project.service.get_adr(number)

    def handoff(self, epic="E1"):
        return self.project.root / f"TODO-{epic}.md"
