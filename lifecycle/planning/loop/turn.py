"""One turn on one epic: ask the agent, apply its reply, and block the epic if it gets nowhere."""

import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final, TypedDict

from filelock import FileLock, Timeout
from pydantic import BaseModel

from detectors.redaction import redact
from lifecycle.core.epic.model import Epic, Escalation, Step
from lifecycle.core.epic.plan import LoopCall, Plan
from lifecycle.core.epic.vocabulary import OPEN_STATES, SENDERS, EpicState, FeedbackStatus, Role
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.planning.brief import brief_for
from lifecycle.planning.loop.agents import AgentCall, LoopSettings
from lifecycle.planning.loop.replies import Action, AgentOutput, Usage, checked_actions, with_kept
from lifecycle.planning.operations import perform
from lifecycle.planning.results import Json
from lifecycle.planning.session import Store
from lifecycle.planning.turns import naming_allowed, turn_of
from lifecycle.project.files import digest
from lifecycle.project.private_state import read_state, state_folder, write_state
from lifecycle.project.workspace import Workspace

CHECKPOINT_VERSION: Final = 1

_CORRECT: Final = (
    "Your work stands, so do not repeat it. Only your reply was wrong: see `refusal`, and send "
    "what it lacks. The task was: "
)
_UNASKED: Final = (
    "Passes that the loop did not ask for were left out: each needs a call of its own."
)


def option_to_evaluate(plan: Plan, epic: Epic, *, is_redeciding: bool) -> str:
    """The id of a live option that lacks a pass, if passes are all that a decision lacks.

    After an escalation an answer may be enough, so none is paid for until `is_redeciding`.
    """
    turn, least = turn_of(plan, epic), 1 if epic.decision else 2
    if turn.role != Role.PLANNER or not turn.is_due or epic.items(FeedbackStatus.UNTRIAGED):
        return ""
    if raised := epic.escalation:
        since = (step.event for step in epic.history if step.number > raised.step)
        must_decide = is_redeciding or "options" in since
    else:
        must_decide = epic.state is EpicState.PLANNED or epic.failure is not None
    is_complete = epic.acceptance_criteria and least <= len(epic.live_options) <= 3
    lacking = plan.lacking_passes(epic) if must_decide and is_complete else []
    return lacking[0].id if lacking else ""


class Pending(BaseModel):
    """A reply that was received, and may be partly applied."""

    #: Each action's idempotency key is this, with its position.
    key: str
    role: str
    actor: str
    #: The option that the call was to evaluate, if it was a pass.
    option: str = ""
    actions: list[Action]
    #: What the agent said before its actions.
    prose: str = ""
    #: The length of the epic's history when the turn began.
    began_at: int


class Checkpoint(BaseModel):
    version: int = CHECKPOINT_VERSION
    turns: int = 0
    tokens: int = 0
    cost: float = 0
    #: The attempts that have failed since the signal with this step number.
    since: int = 0
    failures: int = 0
    refusal: Json | None = None
    #: The valid actions of a reply that also had wrong ones, which are None.
    kept: list[Action | None] = []
    #: The planner has met an escalation by choosing to decide again.
    is_redeciding: bool = False
    pending: Pending | None = None

    def follow(self, signal_step: int) -> None:
        """Forget what belongs to the time before the epic's latest signal."""
        if self.since != signal_step:
            self.since, self.failures, self.refusal = signal_step, 0, None
            self.kept, self.is_redeciding = [], False

    def limit_reached(self, limit: LoopSettings, role: str) -> str:
        if self.failures > limit.retries and self.refusal:
            times = "once" if self.failures == 1 else f"{self.failures} times in a row"
            return f"The {role} failed {times}. {self.refusal['message']}"
        if self.turns >= limit.max_turns:
            return f"The loop's cap of {limit.max_turns} turns is reached."
        if 0 < limit.max_tokens <= self.tokens:
            return f"The loop's budget of {limit.max_tokens} tokens is spent ({self.tokens} used)."
        if 0 < limit.max_cost <= self.cost:
            return f"The loop's cost budget of {limit.max_cost:g} is spent ({self.cost:g} used)."
        return ""


class Logbook:
    """One epic's checkpoint, lock and agent logs."""

    def __init__(self, workspace: Workspace, epic_id: str) -> None:
        # One repository may hold several projects.
        project = digest(os.fsencode(workspace.root), 4)
        name = f"loop/{epic_id}-{project}"
        self.folder = state_folder(workspace, name)
        self.epic_id = epic_id
        self._file = f"{name}/checkpoint.json"
        self._workspace = workspace

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            lock = FileLock(self.folder / "lock").acquire(timeout=0)
        except Timeout:
            raise AdrlError(
                "loop_running",
                f"Another `adrl loop run` is working on {self.epic_id}.",
                "Let it finish, or name an epic in another lane.",
            ) from None
        with lock:
            yield

    def save(self, checkpoint: Checkpoint) -> None:
        write_state(self._workspace, self._file, json.dumps(checkpoint.model_dump()).encode())

    def clear(self) -> None:
        write_state(self._workspace, self._file, None)

    def load(self) -> Checkpoint:
        if (data := read_state(self._workspace, self._file)) is None:
            return Checkpoint()
        try:
            values = json.loads(data)
            if values["version"] > CHECKPOINT_VERSION:
                message = f"{self._file} was left by a newer adrl (version {values['version']})."
                raise AdrlError("newer_format", message, "Upgrade adr-lifecycle.")
            return Checkpoint.model_validate(values)
        except (ValueError, KeyError, TypeError):
            self._workspace.warn(f"{self._file} is damaged, so the loop's counts start again.")
            return Checkpoint()


class TurnReport(TypedDict):
    epic: str
    #: None for what the loop did itself.
    role: str | None
    #: The signals and inputs that took effect.
    applied: list[str]
    state: str
    error: str
    warnings: list[str]
    tokens: int
    cost: float


class Turn:
    """Made while the epic's logbook is held."""

    def __init__(self, store: Store, settings: LoopSettings, logbook: Logbook) -> None:
        self._store = store
        self._settings = settings
        self._epic_id = epic_id = logbook.epic_id
        self._logbook = logbook
        self._checkpoint = checkpoint = logbook.load()
        self._warnings: list[str] = []
        self._usage = Usage()
        with store.reading() as session:
            epic = session.epic(epic_id)
            checkpoint.follow(epic.last_signal.number if epic.last_signal else 0)
            option = option_to_evaluate(session.plan, epic, is_redeciding=checkpoint.is_redeciding)
            self._call = LoopCall(epic_id, option, f"loop-{uuid.uuid4().hex[:12]}")
            session.plan.loop_call = self._call
            self._brief = brief_for(session, epic)
        self._actors = session.plan.rules.actors
        self._began_at = len(epic.history)

    def take(self, announce: Callable[[str], None]) -> TurnReport | None:
        """None where nothing is due, or the role is a person's."""
        brief, checkpoint = self._brief, self._checkpoint
        if checkpoint.pending:
            return self._apply(checkpoint.pending)
        if not brief["due"]:
            return None
        if brief["state"] == EpicState.READY and brief["role"] == Role.IMPLEMENTER:
            with self._store.writing(actor=self._actors[Role.IMPLEMENTER][0]) as (session, call):
                perform(session, self._epic_id, "tick", None, call)
            return self._report(None, "")
        if brief["role"] not in self._settings.roles:
            return None
        if reason := checkpoint.limit_reached(self._settings, str(brief["role"])):
            report = self._block(reason) if brief["state"] in OPEN_STATES else None
            # The counts start again, so that `resume` gives the epic a fresh allowance.
            self._logbook.clear()
            return report
        about = f" for a pass on {self._call.option}" if self._call.option else ""
        again = f" again (attempt {checkpoint.failures + 1})" if checkpoint.failures else ""
        announce(f"{self._epic_id} is {brief['state']}: asking the {brief['role']}{about}{again}")
        return self._ask(Role(brief["role"]))

    def _ask(self, role: Role) -> TurnReport:
        checkpoint = self._checkpoint
        printed = self._run_agent()
        if printed.fault:
            error = AdrlError("agent_failed", f"{printed.fault.rstrip('.')}.")
            return self._finish(role, error, gave_up=printed.gave_up)
        actions, wrong = checked_actions(printed, role, self._call)
        # An agent that calls adrl itself owes no reply.
        if not printed.reply and self._new_steps():
            wrong = None
        if not self._call.option and (actions or not wrong):
            checkpoint.kept = actions = with_kept(checkpoint.kept, actions)
        if wrong:
            return self._finish(role, wrong)
        checkpoint.kept = []
        checkpoint.pending = Pending(
            key=self._call.key,
            role=role,
            actor=self._brief["actor"] or "",
            option=self._call.option,
            actions=[action for action in actions if action],
            prose=printed.prose[-500:],
            began_at=self._began_at,
        )
        self._logbook.save(checkpoint)
        return self._apply(checkpoint.pending)

    def _run_agent(self) -> AgentOutput:
        checkpoint, refusal = self._checkpoint, self._checkpoint.refusal
        # Counted first, so that an agent that takes the loop down with it still meets the cap.
        checkpoint.turns += 1
        self._logbook.save(checkpoint)
        retry: Json = {"attempt": checkpoint.failures + 1, "refusal": refusal}
        if refusal and refusal["code"] not in ("agent_failed", "no_progress"):
            retry["task"] = _CORRECT + self._brief["task"]
        agent = AgentCall(self._store.workspace, self._settings, self._brief)
        printed = agent.run(self._logbook.folder, self._call, retry)
        self._usage = printed.usage
        checkpoint.tokens += self._usage.tokens
        checkpoint.cost += self._usage.cost
        self._warnings += [f"The host did not permit: {call}" for call in printed.denied]
        return printed

    def _apply(self, pending: Pending) -> TurnReport:
        """One transaction an action, so that a refusal does not take back those before it."""
        self._began_at = pending.began_at
        changed = False
        for position, action in enumerate(pending.actions):
            try:
                changed |= self._perform(pending, action, position)
            except (BadInput, Refusal) as error:
                is_early = error.code == "too_few_passes" and not action.epic
                if is_early and self._start_passes():
                    return self._finish(pending.role, None)
                return self._finish(pending.role, error, applied=position)
        wants_passes = any(action.op in ("options", "evaluate") for action in pending.actions)
        if wants_passes and not pending.option:
            changed |= self._start_passes()
        if pending.role == Role.RELEASER and self._epic().state is EpicState.VERIFIED:
            has_noted = any(step.event == "note" for step in self._new_steps())
            cause = self._epic().notes[-1].text if has_noted else pending.prose
            failure = AdrlError("agent_failed", cause or "It gave no cause.")
            return self._finish(pending.role, failure, gave_up=True)
        if changed or self._new_steps():
            return self._finish(pending.role, None)
        idle = AdrlError("no_progress", "The reply changed nothing.", self._brief["task"])
        return self._finish(pending.role, idle)

    def _perform(self, pending: Pending, action: Action, position: int) -> bool:
        is_pass = action.op == "evaluate"
        if is_pass and not pending.option:
            self._warnings.append(_UNASKED)
            return False
        store = self._store.for_call(LoopCall(self._epic_id, pending.option, pending.key))
        target = action.epic or self._epic_id
        key = pending.key if is_pass else f"{pending.key}-{position}"
        with (
            naming_allowed(store, target, action.op, pending.actor),
            store.writing(actor=pending.actor, key=key) as (session, call),
        ):
            _check_not_overtaken(session.epic(self._epic_id), pending)
            effect = perform(session, target, action.op, action.input, call)
        self._warnings += effect.warnings if effect.changed else ()
        return effect.changed

    def _start_passes(self) -> bool:
        """Whether the planner's wish to decide leaves passes for the loop to ask for."""
        with self._store.reading() as session:
            epic = session.epic(self._epic_id)
            option = option_to_evaluate(session.plan, epic, is_redeciding=True)
        self._checkpoint.is_redeciding = bool(option)
        return bool(option)

    def _finish(
        self, role: str, error: AdrlError | None, applied: int = 0, *, gave_up: bool = False
    ) -> TurnReport:
        checkpoint = self._checkpoint
        if gave_up and error and role == Role.RELEASER and self._epic().state is EpicState.VERIFIED:
            # Asking again cannot resolve a conflict.
            self._block(f"The releaser did not merge. {error.message}", escalated_by=Role.RELEASER)
        if any(step.event == "evaluate" for step in self._new_steps()):
            # Passes are bounded by the turns that give options, so they use up none.
            checkpoint.turns = max(checkpoint.turns - 1, 0)
        checkpoint.pending = None
        checkpoint.failures = checkpoint.failures + 1 if error else 0
        kept = [action.op for action in checkpoint.kept if action]
        checkpoint.refusal = error.as_json() | {"applied": applied, "kept": kept} if error else None
        self._logbook.save(checkpoint)
        report = self._report(role, error.message if error else "")
        if report["state"] not in OPEN_STATES and not error:
            self._logbook.clear()
        return report

    def _block(self, reason: str, escalated_by: Role | None = None) -> TurnReport:
        """With `escalated_by`, the planner is asked next. Otherwise it waits for a person."""
        with self._store.writing(actor=self._actors[Role.PLANNER][0]) as (session, call):
            perform(session, self._epic_id, "block", {"reason": _printable(reason)}, call)
            epic = session.epic(self._epic_id)
            if escalated_by:
                step, actor = epic.history[-1].number, self._actors[escalated_by][0]
                epic.escalations.append(Escalation(step=step, actor=actor, evidence=epic.reason))
        return self._report(None, reason)

    def _report(self, role: str | None, error: str) -> TurnReport:
        epic = self._epic()
        return {
            "epic": self._epic_id,
            "role": role and str(role),
            "applied": [step.event for step in epic.history[self._began_at :]],
            "state": epic.state.value,
            "error": _printable(error),
            "warnings": list(map(_printable, dict.fromkeys(self._warnings))),
            "tokens": self._usage.tokens,
            "cost": self._usage.cost,
        }

    def _new_steps(self) -> list[Step]:
        return self._epic().history[self._began_at :]

    def _epic(self) -> Epic:
        with self._store.reading() as session:
            return session.epic(self._epic_id)


def _check_not_overtaken(epic: Epic, pending: Pending) -> None:
    for step in epic.history[pending.began_at :]:
        if step.event in SENDERS and step.actor != pending.actor:
            message = f"The reply is out of date: {step.actor} has since sent `{step.event}`."
            raise Refusal("overtaken", message, "Work from the new brief.")


def _printable(text: str) -> str:
    """An agent's words, fit to be committed as an epic's reason."""
    visible = "".join(char if char.isprintable() else " " for char in text[:5000])
    return " ".join(redact(visible).split())[:600]
