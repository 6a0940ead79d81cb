"""What the hooks do with a plain decision: record or queue it, and give it a scope."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Final

from detectors.conversation import Heard, judged
from detectors.results import Draft
from detectors.text import counted, one_line
from lifecycle.capture.detector import detector_for
from lifecycle.capture.digest import Turn
from lifecycle.capture.inbox import ID_PREFIX, Inbox
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger
from lifecycle.core.errors import AdrlError, input_errors
from lifecycle.hooks.payload import Payload, text_at
from lifecycle.hooks.quoting import QUOTED, Notice, quoted
from lifecycle.hooks.turns import Turns
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

if TYPE_CHECKING:
    from lifecycle.capture.candidates import Captured

#: One event gives at most this many records and items, the likeliest first.
MOST_PER_EVENT: Final = 4

_MOST_MESSAGE_CHARS: Final = 1_000
_ANSWERS: Final = ("answer", "reply")
_PLANS: Final = ("plan", "label")
_MOST_GLOBS: Final = 8
#: Notes, tests and lock files change along with every decision, and say nothing of its reach.
_BY_PRODUCT: Final = re.compile(
    r"\.(?:md|mdx|rst|lock|sum)$|-lock\.\w+$|(?:^|/)(?:tests?|__tests__|\.claude)/"
    r"|(?:^|/)test_|[._](?:test|spec)\.\w+$"
)


def decisions_in(turn: Turn, heard: Heard, workspace: Workspace) -> list[Draft]:
    """What the chain makes of one turn. Only a dialog or a plan gives more than one."""
    detector = detector_for(workspace, offline=True)
    with input_errors():
        found = [draft for each in heard.passages if (draft := judged(each, detector))]
        sure = [draft for draft in found if draft.is_sure and heard.may_bind]
        whole = None if sure or not heard.whole else judged(heard.whole, detector)
    likeliest = sorted([whole] if whole else found, key=lambda draft: -draft.confidence)[:1]
    trigger = ADRTrigger.IMPLEMENTATION_CHOICE
    return [
        draft._replace(
            is_sure=bool(sure),
            key=f"{turn.key}/{position}",
            exchange=turn.shown(),
            session=turn.session,
            trigger=ADRTrigger.CLARIFYING_QUESTION if draft.source in _ANSWERS else trigger,
        )
        for position, draft in enumerate(sure or likeliest)
    ]


class Filing:
    """The records and inbox items of one event."""

    def __init__(self, payload: Payload, workspace: Workspace) -> None:
        self._workspace, self._turns, self._inbox = workspace, Turns(payload), Inbox(workspace)
        self._host = text_at(payload, "host") or "claude-code"
        self._recorded: list[Captured] = []
        self._queued: list[str] = []
        self._notes: list[str] = []

    def file(self, found: list[Draft], edited: list[str]) -> Notice:
        """A decision's scope is the paths that it names, else its plan's, else those `edited`."""
        from lifecycle.context.mentions import named_paths

        found.sort(key=lambda draft: (not draft.is_sure, -draft.confidence))
        for draft in found[:MOST_PER_EVENT]:
            said = "\n".join((draft.context, draft.decision, draft.rationale))
            plan = draft.exchange if draft.source in _PLANS else ""
            scope = named_paths(said, self._workspace) or named_paths(plan, self._workspace)
            if not self._inbox.was_dropped(draft.title):
                self._file(draft._replace(scope=[] if draft.is_project_wide else scope or edited))
        if len(found) > MOST_PER_EVENT and (self._recorded or self._queued):
            self._notes.append(f"It passed over more: one event gives at most {MOST_PER_EVENT}.")
        return self._notice()

    def _notice(self) -> Notice:
        parts = [
            f"adrl recorded {r.id} ({r.status}): {r.title}. To undo: adrl discard {r.id}."
            for r in self._recorded
        ]
        if self._queued:
            count = counted(len(self._queued), "possible decision")
            parts.append(f"adrl queued {count} for `adrl inbox`: {'; '.join(self._queued)}.")
        lines = [quoted(r.as_json(), "may_reverse", chars=120) for r in self._recorded]
        for_agent = [f"adrl has recorded these decisions. {QUOTED}", *lines] if lines else []
        for_user = one_line(" ".join([*parts, *self._notes]))[:_MOST_MESSAGE_CHARS]
        return Notice("\n".join(for_agent), for_user)

    def _file(self, draft: Draft) -> None:
        """A record needs a whole index, for its number and its duplicates. The inbox needs none."""
        if draft.is_sure and not self._workspace.is_late:
            # Whatever keeps the record from being written, such as another writer, it is queued.
            with suppress(AdrlError):
                self._record(draft)
                return
        if not self._workspace.is_late and self._is_recorded(draft):
            return
        item, outcome = self._inbox.add(draft)
        if outcome == "queued":
            self._queued.append(item.title)
            # A plan names the files that it reads as well as those that it changes.
            is_guess = draft.source in _PLANS or not draft.scope
            if is_guess and draft.source != "remark" and not draft.is_project_wide:
                self._turns.await_scope(item.id)

    def _record(self, draft: Draft) -> None:
        from detectors.comparison import restates
        from lifecycle.capture.candidates import capture, stated

        trigger = ADRTrigger(draft.trigger)
        candidate = replace(stated(draft), trigger=trigger, command=self._host, scope=draft.scope)
        detector = detector_for(self._workspace, offline=True)
        [result] = capture(self._workspace, [candidate], detector)
        if result.changed:
            self._recorded.append(result)
            self._notes += result.warnings
            if not draft.scope:
                self._turns.await_scope(str(result.id))
            if settled := [item for item in self._inbox.items() if restates(item, draft)]:
                self._inbox.mark_kept({item.id: str(result.id) for item in settled})
        elif result.status not in IN_FORCE:
            # Else a person would take their choice for recorded, when it binds no one.
            self._notes.append(
                f"adrl recorded nothing: {result.id} says the same, and is {result.status}."
            )

    def _is_recorded(self, draft: Draft) -> bool:
        from detectors.comparison import restates
        from lifecycle.search.query import search

        with Catalog(self._workspace) as catalog:
            hits = search(catalog, draft.title, (*IN_FORCE, ADRStatus.PROPOSED), 5, lexical=True)
        known = (
            Draft(hit["title"], hit["decision"], alternatives=hit["alternatives_considered"])
            for hit in hits
        )
        return any(restates(draft, record) for record in known)


def settle_scopes(turns: Turns, workspace: Workspace) -> list[str]:
    """Give the edited code to the decisions that wait for a scope, and return it as globs."""
    scope = scope_of(turns.take_edits(), workspace)
    if not scope or not workspace.config.section("claude").flag("edits", True):
        return []
    for name in turns.take_unscoped():
        # It may have been discarded or retired since.
        with suppress(AdrlError):
            if name.startswith(ID_PREFIX):
                Inbox(workspace).guess_scope(name, scope)
            else:
                _scope_record(name, scope, workspace)
    return scope


def scope_of(paths: list[str], workspace: Workspace) -> list[str]:
    """The project's code among the paths. Many files give way to their folders."""
    places = (Path(os.path.realpath(path)) for path in paths)
    inside = (p.relative_to(workspace.root) for p in places if p.is_relative_to(workspace.root))
    globs = sorted({name for path in inside if not _BY_PRODUCT.search(name := path.as_posix())})
    depth = max((glob.count("/") for glob in globs), default=0)
    while len(globs) > _MOST_GLOBS and depth:
        globs = sorted({_cut(glob, depth) for glob in globs})
        depth -= 1
    # What touches this many top folders is about the whole project.
    return globs if len(globs) <= _MOST_GLOBS else []


def _cut(glob: str, depth: int) -> str:
    parts = PurePosixPath(glob).parts
    return "/".join((*parts[:depth], "**")) if len(parts) > depth else glob


def _scope_record(record_id: str, scope: list[str], workspace: Workspace) -> None:
    from lifecycle.records.operations import edit_adr

    with Catalog(workspace) as catalog:
        has_scope = catalog.lookup(record_id)["scope"]
    if not has_scope and not workspace.is_late:
        edit_adr(workspace, record_id, {"scope": scope})
