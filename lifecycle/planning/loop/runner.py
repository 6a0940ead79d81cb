"""The orchestrator: picks the epic that is due, and gives it turn after turn."""

from collections.abc import Callable

from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.vocabulary import EpicState
from lifecycle.core.errors import BadInput
from lifecycle.planning.brief import brief_for
from lifecycle.planning.loop.agents import AgentCall
from lifecycle.planning.loop.checkpoint import Logbook
from lifecycle.planning.loop.commits import commit_epic_files
from lifecycle.planning.loop.settings import LoopSettings
from lifecycle.planning.loop.turn import Turn, TurnReport
from lifecycle.planning.session import EpicSession
from lifecycle.planning.store import Store
from lifecycle.planning.turns import due_epic, turn_of
from lifecycle.planning.views import Document, summary_of
from lifecycle.project.workspace import Workspace


class Loop:
    """The config is read once, so nothing that an agent merges changes which commands run."""

    def __init__(
        self,
        workspace: Workspace,
        epic_id: str | None = None,
        *,
        commit: bool = False,
        announce: Callable[[str], None] = lambda line: None,
    ) -> None:
        self._store = Store(workspace)
        self._workspace = self._store.workspace
        self._settings = self._workspace.config.section("loop").model(LoopSettings)
        self._epic_id = epic_id
        self._commits = commit
        self._announce = announce
        #: Lanes in which this run can do no more.
        self._halted: set[str] = set()
        if not self._settings.roles:
            hint = "Give each role a `command` under [loop.roles.ROLE] in .adrl.toml."
            raise BadInput("bad_config", "No agent is configured for the loop.", hint)
        if commit and self._workspace.git is None:
            message = f"--commit needs a git repository, and {self._workspace.root} is not in one."
            raise BadInput("bad_usage", message, "Run `git init`, or leave out --commit.")

    def run(self, max_steps: int | None = None) -> Document:
        """Gives `{outcome, steps, epics}`; the outcome is done, waiting, blocked or step_cap."""
        steps: list[TurnReport] = []
        epic = self._due()
        self._commit("Record the state of the epics")
        while epic and len(steps) < (max_steps or self._settings.max_steps):
            report = self._take_turn(epic)
            if report:
                steps.append(report)
                self._announce(_described(report))
                self._commit(
                    f"Epic {epic.id}: {', '.join(dict.fromkeys(report.applied)) or 'notes'}"
                )
            # A new blockage ends its lane for this run, or one bad agent would block every epic.
            if report is None or (report.state == EpicState.BLOCKED and not self._is_due(epic.id)):
                self._halted.add(epic.lane)
            epic = self._due()
        with self._store.reading() as desk:
            epics = [summary_of(desk.plan, each) for each in self._in_scope(desk)]
        return {
            "outcome": "step_cap" if epic else _outcome({each["state"] for each in epics}),
            "steps": [step._asdict() for step in steps],
            "epics": epics,
        }

    def preview(self) -> Document:
        """The commands that the next turn would run."""
        epic = self._due()
        if epic is None:
            return {"epic": None, "role": None, "command": [], "setup": [], "cwd": None}
        with self._store.reading() as desk:
            brief = brief_for(desk, desk.epic(epic.id))
        turn = {"epic": epic.id, "role": brief["role"]}
        if brief["role"] not in self._settings.roles:
            return turn | {"command": [], "setup": [], "cwd": None}
        call = AgentCall(self._workspace, self._settings, brief)
        return turn | {"command": call.command, "setup": call.setup, "cwd": str(call.folder)}

    def _take_turn(self, epic: Epic) -> TurnReport | None:
        logbook = Logbook(self._workspace, epic.id)
        with logbook.held() as checkpoint:
            turn = Turn(self._store, self._settings, epic.id, logbook, checkpoint)
            return turn.take(self._announce)

    def _due(self) -> Epic | None:
        with self._store.reading() as desk:
            # No decision can pass the lane guard, so every agent would be paid to fail.
            for problem in desk.plan.unreadable.values():
                raise problem
            return due_epic(
                desk.plan, (e for e in self._in_scope(desk) if e.lane not in self._halted)
            )

    def _is_due(self, epic_id: str) -> bool:
        with self._store.reading() as desk:
            return turn_of(desk.plan, desk.epic(epic_id)).is_due

    def _in_scope(self, desk: EpicSession) -> list[Epic]:
        return desk.plan.in_order() if self._epic_id is None else [desk.epic(self._epic_id)]

    def _commit(self, message: str) -> None:
        if self._commits and self._workspace.git:
            commit_epic_files(self._store, self._workspace.git, message)


def _outcome(states: set[str]) -> str:
    if EpicState.BLOCKED in states:
        return "blocked"
    return "done" if states <= {EpicState.DONE, EpicState.CANCELLED} else "waiting"


def _described(report: TurnReport) -> str:
    did = ", ".join(dict.fromkeys(report.applied)) or "no change"
    return f"  {report.role or 'loop'}: {did} -> {report.state}. {report.error}".rstrip()
