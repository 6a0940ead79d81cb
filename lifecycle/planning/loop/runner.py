"""The orchestrator: picks the epic that is due, and gives it turn after turn."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from filelock import FileLock

from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.vocabulary import EpicState
from lifecycle.core.errors import BadInput
from lifecycle.planning.brief import brief_for
from lifecycle.planning.loop.agents import AgentCall, LoopSettings, commands_of
from lifecycle.planning.loop.turn import Logbook, Turn, TurnReport
from lifecycle.planning.results import EpicSummary, Json
from lifecycle.planning.session import EpicSession, Store, require_git
from lifecycle.planning.turns import due_epic, turn_of
from lifecycle.planning.views import summary_of
from lifecycle.project.private_state import state_folder
from lifecycle.project.processes import Approve, require_trust
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace


class LoopResult(TypedDict):
    #: done, waiting, blocked or step_cap.
    outcome: str
    steps: list[TurnReport]
    epics: list[EpicSummary]


class Loop:
    """The config is read once, so nothing that an agent merges changes which commands run."""

    def __init__(
        self,
        workspace: Workspace,
        epic_id: str | None,
        commit: bool,
        announce: Callable[[str], None],
    ) -> None:
        self._store = Store(workspace.main()).for_call(None)
        self._workspace = self._store.workspace
        self._settings = self._workspace.config.section("loop", strict=True).model(LoopSettings)
        self._epic_id = epic_id
        self._commits = commit
        self._announce = announce
        #: The epics on which this run can do no more, each with its lane.
        self._stopped: dict[str, str] = {}
        if not self._settings.roles:
            hint = "Run `adrl loop init --agent claude|codex`, or add [loop.roles] to .adrl.toml."
            raise BadInput("bad_config", "No agent is configured for the loop.", hint)
        if commit:
            require_git(self._workspace, "--commit")

    def run(self, max_steps: int | None, approve: Approve) -> LoopResult:
        require_trust(self._workspace, commands_of(self._settings.roles), approve)
        steps: list[TurnReport] = []
        epic = self._due()
        self._commit("Record the state of the epics")
        while epic and len(steps) < (max_steps or self._settings.max_steps):
            logbook = Logbook(self._workspace, epic.id)
            with logbook.held():
                report = Turn(self._store, self._settings, logbook).take(self._announce)
            if report:
                steps.append(report)
                self._announce(_progress_lines(report))
                self._commit(f"Epic {epic.id}: {_applied(report) or 'notes'}")
            if report is None or (
                report["state"] == EpicState.BLOCKED and not self._is_due(epic.id)
            ):
                self._stopped[epic.id] = epic.lane
            epic = self._due()
        with self._store.reading() as session:
            epics = [self._summary(session, each) for each in self._in_scope(session)]
        return {
            "outcome": "step_cap" if epic else _outcome({each["state"] for each in epics}),
            "steps": steps,
            "epics": epics,
        }

    def preview(self) -> Json:
        """The commands that the next turn would run."""
        nothing: Json = {"epic": None, "role": None, "command": [], "setup": [], "cwd": None}
        epic = self._due()
        if epic is None:
            return nothing
        with self._store.reading() as session:
            brief = brief_for(session, session.epic(epic.id))
        turn: Json = {**nothing, "epic": epic.id, "role": brief["role"]}
        if brief["role"] not in self._settings.roles:
            return turn
        call = AgentCall(self._workspace, self._settings, brief)
        return turn | {"command": call.command, "setup": call.setup, "cwd": str(call.folder)}

    def _due(self) -> Epic | None:
        with self._store.reading() as session:
            # No decision can pass the lane guard, so every agent would be paid to fail.
            for problem in session.plan.unreadable.values():
                raise problem
            free = (epic for epic in self._in_scope(session) if not self._held_by(epic))
            return due_epic(session.plan, free)

    def _held_by(self, epic: Epic) -> str | None:
        """No new epic starts behind a stopped one: it would lack that work, or fail as that did."""
        if epic.id in self._stopped:
            return epic.id
        earlier = (name for name, lane in self._stopped.items() if lane == epic.lane)
        return None if epic.decision else next(earlier, None)

    def _summary(self, session: EpicSession, epic: Epic) -> EpicSummary:
        summary, holder = summary_of(session.plan, epic), self._held_by(epic)
        if holder not in (None, epic.id) and turn_of(session.plan, epic).is_due:
            summary["waits_for"] = f"{holder}, which comes first in its lane"
        return summary

    def _is_due(self, epic_id: str) -> bool:
        with self._store.reading() as session:
            return turn_of(session.plan, session.epic(epic_id)).is_due

    def _in_scope(self, session: EpicSession) -> list[Epic]:
        return session.plan.in_order() if self._epic_id is None else [session.epic(self._epic_id)]

    def _commit(self, message: str) -> None:
        """Only the epics' own files."""
        if not (self._commits and (git := self._workspace.git)):
            return
        # Not the writers' lock, which a commit hook that runs adrl would wait for.
        with FileLock(state_folder(self._workspace) / "commit-lock"):
            with self._store.reading() as session:
                owned = _epic_files(session)
            status = run_git(git.top, "status", "--porcelain", "-z", "-uall", "--no-renames")
            changed = (entry[3:] for entry in status.split(b"\0") if entry)
            paths = b"\0".join(path for path in changed if git.top / os.fsdecode(path) in owned)
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            for command in (("add",), ("commit", "--only", "-m", message)) if paths else ():
                run_git(git.top, "--literal-pathspecs", *command, *listed, stdin=paths)


def _epic_files(session: EpicSession) -> set[Path]:
    catalog, epics = session.records.catalog, session.plan.epics.values()
    return {
        session.debt_file,
        *(session.epic_file(epic.id) for epic in epics),
        *(session.handoff_file(epic.id) for epic in epics if epic.layers),
        *(catalog.file(path) for _, path, _, _ in catalog.of_epics()),
    }


def _outcome(states: set[str]) -> str:
    if EpicState.BLOCKED in states:
        return "blocked"
    return "done" if states <= {EpicState.DONE, EpicState.CANCELLED} else "waiting"


def _applied(report: TurnReport) -> str:
    return ", ".join(dict.fromkeys(report["applied"]))


def _progress_lines(report: TurnReport) -> str:
    did = f"{report['role'] or 'loop'}: {_applied(report) or 'no change'} -> {report['state']}."
    lines = [f"{did} {report['error']}".rstrip(), *report["warnings"]]
    return "\n".join(f"  {line}" for line in lines)
