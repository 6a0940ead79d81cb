"""The epic use cases. Each gives the JSON that its command prints."""

from collections.abc import Mapping
from typing import Any, Unpack

from lifecycle.core.epic.machine import signal_named
from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.vocabulary import OPEN_STATES
from lifecycle.planning.brief import brief_for, nothing_due
from lifecycle.planning.handoff import Handoff
from lifecycle.planning.operations import perform
from lifecycle.planning.results import Brief, EpicResult, EpicSummary, EpicView, Json
from lifecycle.planning.session import EpicSession, Store
from lifecycle.planning.turns import due_epic, first_to_work_on, naming_allowed
from lifecycle.planning.views import result_of, summary_of, view_of, with_plan
from lifecycle.project.files import decode
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.session import WriteOptions

Input = Mapping[str, Any] | None


class SyncEpicService:
    """Works in the main work tree, wherever it is opened. Threads may share one."""

    def __init__(self, root: PathLike | None = None, *, workspace: Workspace | None = None) -> None:
        self._store = Store(workspace or Workspace.open(root))
        self.workspace = self._store.workspace

    def add(self, epic_id: str, input: Input, **options: Unpack[WriteOptions]) -> EpicResult:
        return self._perform(epic_id, "add", input, options)

    def edit(self, epic_id: str, input: Input, **options: Unpack[WriteOptions]) -> EpicResult:
        """Change the fields that are given, until the epic is decided."""
        return self._perform(epic_id, "edit", input, options)

    def options(self, epic_id: str, input: Input, **options: Unpack[WriteOptions]) -> EpicResult:
        """Replace the live options. One that is given unchanged keeps its passes."""
        return self._perform(epic_id, "options", input, options)

    def evaluate(self, epic_id: str, input: Input, **options: Unpack[WriteOptions]) -> EpicResult:
        """Add one pass. Equal passes count separately, so a retry needs a key."""
        return self._perform(epic_id, "evaluate", input, options)

    def note(self, epic_id: str, input: Input, **options: Unpack[WriteOptions]) -> EpicResult:
        return self._perform(epic_id, "note", input, options)

    def triage(self, epic_id: str, input: Input, **options: Unpack[WriteOptions]) -> EpicResult:
        return self._perform(epic_id, "triage", input, options)

    def signal(
        self, epic_id: str, signal: str, input: Input = None, **options: Unpack[WriteOptions]
    ) -> EpicResult:
        """Move the epic, together with its ADR, its handoff and the debt register."""
        with naming_allowed(self._store, epic_id, signal, options.get("actor")):
            name = signal_named(signal)
        return self._perform(epic_id, name, input, options)

    def show(self, epic_id: str) -> EpicView:
        with self._store.reading() as session:
            return view_of(session, session.epic(epic_id))

    def list_epics(self) -> list[EpicSummary]:
        with self._store.reading() as session:
            return [summary_of(session.plan, epic) for epic in _readable(session)]

    def next(self, epic_id: str | None = None) -> Brief:
        """The brief for an epic; with no id, for the one that is due, else the first open one."""
        with self._store.reading() as session:
            if epic_id is not None:
                return brief_for(session, session.epic(epic_id))
            epics = _readable(session)
            waiting = (epic for epic in epics if epic.state in OPEN_STATES)
            epic = due_epic(session.plan, epics) or first_to_work_on(waiting)
            return brief_for(session, epic) if epic else nothing_due()

    def handoff(self, epic_id: str, **options: Unpack[WriteOptions]) -> Json:
        """Restore the three fixed layers, and keep the working one."""
        with self._store.writing(**options) as (session, _):
            epic = session.epic(epic_id)
            handoff = Handoff(session, epic)
            text = handoff.write()
            changed = bool(session.records.files.changes)
            return {"id": epic.id, "path": str(handoff.file), "text": text, "changed": changed}

    def write_plan(self, path: str = "PLAN.md", **options: Unpack[WriteOptions]) -> Json:
        """Write the plan into a Markdown file, leaving whatever else it holds."""
        with self._store.writing(**options) as (session, _):
            file, files = self.workspace.path(path), session.records.files
            saved = decode(files.read(file) or b"", path)
            text = with_plan(saved.text, session.plan)
            files.write(file, saved.encode(text) if saved.can_hold(text) else text.encode())
            return {"path": str(file), "changed": bool(files.changes)}

    def generate_options(self, epic_id: str, **options: Unpack[WriteOptions]) -> EpicResult:
        """Have the LLM propose, score, prune and refine options, within the epic's budget."""
        from lifecycle.planning import llm

        return llm.generate_options(self._store, epic_id, options)

    def sample_passes(
        self,
        epic_id: str,
        option: str | None = None,
        passes: int | None = None,
        **options: Unpack[WriteOptions],
    ) -> EpicResult:
        """Have the LLM make independent passes: by default, those that each live option lacks."""
        from lifecycle.planning import llm

        return llm.sample_passes(self._store.for_call(None), epic_id, option, passes, options)

    def _perform(self, epic_id: str, op: str, input: Input, options: WriteOptions) -> EpicResult:
        with (
            naming_allowed(self._store, epic_id, op, options.get("actor")),
            self._store.writing(**options) as (session, call),
        ):
            effect = perform(session, epic_id, op, input, call)
            return result_of(session, session.epic(epic_id), effect)


def _readable(session: EpicSession) -> list[Epic]:
    for problem in session.plan.unreadable.values():
        session.workspace.warn(f"Skipped: {problem.message}")
    return [session.epic(epic.id) for epic in session.plan.in_order()]
