"""One turn on one epic: ask the agent, apply its reply, and block the epic if it gets nowhere."""

import uuid
from collections.abc import Callable
from typing import NamedTuple

from detectors.redaction import redact
from lifecycle.core.epic.model import Epic, Step
from lifecycle.core.epic.vocabulary import OPEN_STATES, SENDERS, EpicState, Role
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.planning.brief import brief_for
from lifecycle.planning.loop.agents import AgentCall
from lifecycle.planning.loop.checkpoint import Checkpoint, Logbook, Pending
from lifecycle.planning.loop.settings import LoopSettings
from lifecycle.planning.operations import perform
from lifecycle.planning.store import Store
from lifecycle.planning.views import Document


class TurnReport(NamedTuple):
    epic: str
    #: None for what the loop did itself.
    role: str | None
    #: The signals and inputs that took effect.
    applied: list[str]
    state: str
    error: str = ""


class Turn:
    """Made while the epic's logbook is held."""

    def __init__(
        self,
        store: Store,
        settings: LoopSettings,
        epic_id: str,
        logbook: Logbook,
        checkpoint: Checkpoint,
    ) -> None:
        self._store = store
        self._settings = settings
        self._epic_id = epic_id
        self._logbook = logbook
        self._checkpoint = checkpoint
        with store.reading() as desk:
            epic = desk.epic(epic_id)
            self._brief = brief_for(desk, epic)
        self._actors = desk.plan.rules.actors
        self._began_at = len(epic.history)
        latest = epic.last_signal.number if epic.last_signal else 0
        if checkpoint.since != latest:
            checkpoint.since, checkpoint.failures, checkpoint.refusal = latest, 0, None

    def take(self, announce: Callable[[str], None]) -> TurnReport | None:
        """None where nothing is due, or the role is a person's."""
        brief, checkpoint = self._brief, self._checkpoint
        if checkpoint.pending:
            return self._apply(checkpoint.pending)
        if not brief["due"]:
            return None
        if brief["state"] == EpicState.READY and brief["role"] == Role.IMPLEMENTER:
            return self._signal("tick", None, Role.IMPLEMENTER)
        if brief["role"] not in self._settings.roles:
            return None
        if reason := self._limit_reached():
            return self._block(reason)
        attempt = checkpoint.failures + 1
        again = f" again (attempt {attempt})" if checkpoint.failures else ""
        announce(f"{self._epic_id} is {brief['state']}: asking the {brief['role']}{again}")
        return self._ask({**brief, "attempt": attempt, "refusal": checkpoint.refusal})

    def _limit_reached(self) -> str:
        used, limit = self._checkpoint, self._settings
        if used.failures > limit.retries and used.refusal:
            times = "once" if used.failures == 1 else f"{used.failures} times in a row"
            return f"The {self._brief['role']} failed {times}. {used.refusal['message']}"
        if used.turns >= limit.max_turns:
            return f"The loop's cap of {limit.max_turns} turns is reached."
        if 0 < limit.max_tokens <= used.tokens:
            return f"The loop's budget of {limit.max_tokens} tokens is spent ({used.tokens} used)."
        if 0 < limit.max_cost <= used.cost:
            return f"The loop's cost budget of {limit.max_cost:g} is spent ({used.cost:g} used)."
        return ""

    def _ask(self, brief: Document) -> TurnReport:
        checkpoint, role = self._checkpoint, Role(brief["role"])
        # Counted first, so that an agent that takes the loop down with it still meets the cap.
        checkpoint.turns += 1
        self._logbook.save(checkpoint)
        call = AgentCall(self._store.workspace, self._settings, brief)
        printed, usage, fault = call.run(self._logbook.folder)
        checkpoint.tokens += usage.tokens
        checkpoint.cost += usage.cost
        if fault:
            return self._finish(role, AdrlError("agent_failed", f"{fault.rstrip('.')}."))
        try:
            actions = printed.actions(role)
        except (BadInput, Refusal) as error:
            # An agent that calls adrl itself owes no reply.
            owes_none = not printed.has_reply and self._new_steps()
            return self._finish(role, None if owes_none else error)
        checkpoint.pending = Pending(
            key=f"loop-{uuid.uuid4().hex[:12]}",
            role=role,
            actor=brief["actor"],
            actions=actions,
            began_at=self._began_at,
        )
        self._logbook.save(checkpoint)
        return self._apply(checkpoint.pending)

    def _apply(self, pending: Pending) -> TurnReport:
        """One transaction an action: a refused decision must not take its passes back with it."""
        self._began_at = pending.began_at
        changed = False
        for position, action in enumerate(pending.actions):
            key = f"{pending.key}-{position}"
            try:
                with self._store.writing(actor=pending.actor, key=key) as (desk, call):
                    _check_not_overtaken(desk.epic(self._epic_id), pending)
                    target = action.epic or self._epic_id
                    changed |= perform(desk, target, action.op, action.input, call).changed
            except (BadInput, Refusal) as error:
                return self._finish(pending.role, error, applied=position)
        if changed or self._new_steps():
            return self._finish(pending.role, None)
        idle = AdrlError("no_progress", "The reply changed nothing.", self._brief["task"])
        return self._finish(pending.role, idle)

    def _finish(self, role: str, error: AdrlError | None, applied: int = 0) -> TurnReport:
        checkpoint = self._checkpoint
        checkpoint.pending = None
        checkpoint.failures = checkpoint.failures + 1 if error else 0
        checkpoint.refusal = error.as_json() | {"applied": applied} if error else None
        self._logbook.save(checkpoint)
        report = self._report(role, _printable(error.message) if error else "")
        if report.state not in OPEN_STATES and not error:
            self._logbook.clear()
        return report

    def _block(self, reason: str) -> TurnReport | None:
        """The counts start again, so that `resume` gives the epic a fresh allowance."""
        is_open = self._brief["state"] in OPEN_STATES
        values = {"reason": _printable(reason)}
        report = self._signal("block", values, Role.PLANNER) if is_open else None
        self._logbook.clear()
        return report and report._replace(error=values["reason"])

    def _signal(self, signal: str, values: object, role: Role) -> TurnReport:
        with self._store.writing(actor=self._actors[role][0]) as (desk, call):
            perform(desk, self._epic_id, signal, values, call)
        return self._report(None, "")

    def _report(self, role: str | None, error: str) -> TurnReport:
        epic = self._epic()
        events = [step.event for step in epic.history[self._began_at :]]
        return TurnReport(self._epic_id, role and str(role), events, epic.state.value, error)

    def _new_steps(self) -> list[Step]:
        return self._epic().history[self._began_at :]

    def _epic(self) -> Epic:
        with self._store.reading() as desk:
            return desk.epic(self._epic_id)


def _check_not_overtaken(epic: Epic, pending: Pending) -> None:
    for step in epic.history[pending.began_at :]:
        if step.event in SENDERS and step.actor != pending.actor:
            message = f"The reply is out of date: {step.actor} has since sent `{step.event}`."
            raise Refusal("overtaken", message, "Work from the new brief.")


def _printable(text: str) -> str:
    """An agent's words, fit to be committed as an epic's reason."""
    visible = "".join(char if char.isprintable() else " " for char in text[:5000])
    return " ".join(redact(visible).split())[:600]
