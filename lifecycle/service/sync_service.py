"""The use cases, for callers without an event loop. `ADRService` runs these in a thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from lifecycle.core.adr import editing as adr_editing
from lifecycle.core.adr import machine as adr_machine
from lifecycle.core.adr.case import Call, Event
from lifecycle.core.adr.checking import checked_draft, checked_record
from lifecycle.core.adr.record import Record, RecordLink
from lifecycle.core.adr.vocabulary import ADRTrigger, LinkKind, Verdict, member
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.session import Session
from lifecycle.service import create as creating
from lifecycle.service import detection, events
from lifecycle.service.library_reads import LibraryReads
from lifecycle.service.list_edits import replaced_items, with_old_items
from lifecycle.service.queries import RecordId
from lifecycle.service.writing import Outcome, WriteOptions, derived_key, entities, writing

if TYPE_CHECKING:
    from detectors import DecisionDetector
    from lifecycle.core.adr.model import ADREntity
    from lifecycle.rules.written import Rule
    from lifecycle.service.capture import Candidate, Captured
    from lifecycle.service.check import Finding
    from lifecycle.service.code import Code
    from lifecycle.service.discover.candidate import Discovery
    from lifecycle.service.inbox import Inbox, Item, ItemChanges
    from lifecycle.service.inbox.review import Kept
    from lifecycle.service.init import Initialised
    from lifecycle.service.log_import import Imported
    from lifecycle.service.renumbering import Renumbered
    from lifecycle.service.rules import RuleView


class SyncADRService(LibraryReads):
    """Holds no open file or connection, so threads may share one."""

    def __init__(
        self,
        significance_threshold: float | None = None,
        root: PathLike | None = None,
        *,
        folder: PathLike | None = None,
        workspace: Workspace | None = None,
    ) -> None:
        super().__init__(workspace or Workspace.open(root, folder))
        self.significance_threshold = detection.threshold(self.workspace, significance_threshold)
        #: Each is called after a commit with the records that changed. None may raise or block.
        self.observers: list[Callable[[Sequence[ADREntity]], None]] = []

    def code(
        self, adr_id: RecordId, *, save: bool = False, **options: Unpack[WriteOptions]
    ) -> Code:
        """The files that a record governs. `save` makes the suggested globs its scope."""
        from lifecycle.service.code import code_of, save_scope

        with self.queries() as queries:
            found = code_of(queries, adr_id)
        if save:
            save_scope(self, found, **options)
        return found

    def discover(
        self, *, since: str | None = None, limit: int = 30, save: bool = False, reword: bool = False
    ) -> list[Discovery]:
        """The decisions that the history shows, weightiest first. `save` fills the inbox."""
        from lifecycle.service.discover import discover

        with self.queries() as queries:
            return discover(queries, since=since, limit=limit, save=save, reword=reword)

    def sync(self, *, prune: bool = False, rebuild: bool = False) -> dict[str, Any] | None:
        """Bring the graph up to date, and say what that took. None if there is no graph."""
        return self.graph.sync_blocking(prune=prune, rebuild=rebuild)

    def fix(self, **options: Unpack[WriteOptions]) -> list[Finding]:
        """Mend what has one right answer, as `adrl check --fix` does. Gives what was mended."""
        from lifecycle.service.check.fixing import fix

        fixed = fix(self.workspace, **options)
        if fixed and not options.get("dry_run"):
            self._notify([])
        return fixed

    def renumber(
        self, adr_id: RecordId, to: int | None = None, **options: Unpack[WriteOptions]
    ) -> Renumbered:
        """Give a record the number `to`, or the next free one, and mend the links to it."""
        from lifecycle.service.renumbering import renumber

        result = renumber(self.workspace, adr_id, to, **options)
        if result.outcome.changed and not options.get("dry_run"):
            self._notify([result.outcome.stored])
        return result

    def init(self, *, dry_run: bool = False) -> Initialised:
        """Write `.adrl.toml` unless it is there, and say what the project holds."""
        from lifecycle.service.init import initialise

        return initialise(self.workspace, dry_run=dry_run)

    def import_log(self, **options: Unpack[WriteOptions]) -> list[Imported]:
        """Split a one-file decision log into records, and leave the log as it is."""
        from lifecycle.service.log_import import import_log

        return import_log(self.workspace, **options)

    def new(self, adr: ADREntity | Record, **options: Unpack[WriteOptions]) -> Outcome:
        """As `create_adr`, but gives the whole outcome, with its warnings."""
        from lifecycle.service.warnings import advice_on

        advice: list[str] = []

        def create(session: Session, call: Call) -> str:
            record = creating.create(session, checked_draft(adr), call)
            advice.extend(advice_on(session, record))
            return record.id

        outcome = self._write(create, options)
        return outcome._replace(warnings=(*outcome.warnings, *advice))

    def create_adr(self, adr: ADREntity | Record, **options: Unpack[WriteOptions]) -> str:
        """Store the record with the status it has, and give its id."""
        return self._write(
            lambda session, call: creating.create(session, checked_draft(adr), call).id, options
        ).stored.id

    def supersede_adr(
        self, old_adr_id: RecordId, new_adr: ADREntity | Record, **options: Unpack[WriteOptions]
    ) -> str:
        """Store a successor and give its id. A proposed one retires nothing until accepted."""

        def create(session: Session, call: Call) -> str:
            old, draft = session.get(old_adr_id), checked_draft(new_adr)
            earlier = session.find(old.superseded_by) if old.superseded_by else None
            if earlier and _says_the_same(earlier, draft):
                return earlier.id
            return creating.create(session, draft.linked(LinkKind.SUPERSEDES, old.id), call).id

        return self._write(create, options).stored.id

    def record_decision(
        self,
        title: str,
        decision: str,
        rationale: str,
        task_id: str | None = None,
        alternatives: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
        **options: Unpack[WriteOptions],
    ) -> str:
        """Record a choice made while implementing a task. The same call gives the same id."""
        fields = {
            "title": title,
            "decision": decision,
            "rationale": rationale,
            "source_task_id": task_id,
            "alternatives_considered": _texts(alternatives),
            "tags": _texts(tags),
        }
        source = {"trigger": ADRTrigger.IMPLEMENTATION_CHOICE, "source_command": "task-work"}
        draft = checked_record(fields | source, "The decision")

        def create(session: Session, call: Call) -> str:
            status = creating.first_status(session, call)
            return creating.create(session, replace(draft, status=status), call).id

        options["key"] = options.get("key") or derived_key("decision", fields)
        return self._write(create, options).stored.id

    def capture(
        self,
        candidates: Sequence[Candidate],
        detector: DecisionDetector | None = None,
        **options: Unpack[WriteOptions],
    ) -> list[Captured]:
        """Keep the candidates that are decisions. Running it again adds nothing."""
        from lifecycle.service import capture

        detector = detector or detection.detector_for(self.workspace, self.significance_threshold)
        # Judged before the lock is taken, since an LLM may be slow.
        judged = [capture.judge(candidate, detector) for candidate in candidates]
        if not any(judgement.draft for judgement in judged):
            return [judgement.passed_over() for judgement in judged]
        with self.writing(**options) as (session, call):
            return capture.keep(session, judged, call)

    def accept_adr(
        self, adr_id: RecordId, reason: str = "", **options: Unpack[WriteOptions]
    ) -> Outcome:
        return self._fire(adr_id, Event("accept", reason or ""), options)

    def reject_adr(self, adr_id: RecordId, reason: str, **options: Unpack[WriteOptions]) -> Outcome:
        return self._fire(adr_id, Event("reject", reason or ""), options)

    def deprecate_adr(
        self, adr_id: RecordId, reason: str, **options: Unpack[WriteOptions]
    ) -> Outcome:
        return self._fire(adr_id, Event("deprecate", reason or ""), options)

    def verdict(
        self,
        adr_id: RecordId,
        verdict: Verdict | str,
        evidence: str,
        caveats: Sequence[str] = (),
        constraint: str = "",
        **options: Unpack[WriteOptions],
    ) -> Outcome:
        event = Event(
            member(Verdict, verdict, "verdict").value,
            evidence=evidence or "",
            constraint=constraint or "",
            caveats=tuple(caveat for caveat in _texts(caveats) if caveat.strip()),
        )
        return self._fire(adr_id, event, options)

    def undo(self, adr_id: RecordId, reason: str, **options: Unpack[WriteOptions]) -> Outcome:
        return self._fire(adr_id, Event("undo", reason or ""), options)

    def edit_adr(
        self,
        adr_id: RecordId,
        changes: Mapping[str, Any],
        *,
        add: bool = False,
        **options: Unpack[WriteOptions],
    ) -> Outcome:
        """Replace the named fields, or `add` to lists. Only a proposal takes `supersedes`."""
        warnings: list[str] = []

        def edit(session: Session, call: Call) -> str:
            record = session.get(adr_id)
            given = with_old_items(record, changes) if add else changes
            fields = {name: value for name, value in given.items() if name != "supersedes"}
            adr_editing.edit(session, record, fields, call)
            if "supersedes" in changes:
                wanted = [session.get(name).id for name in _texts(given["supersedes"])]
                for target in dict.fromkeys([*record.targets(LinkKind.SUPERSEDES), *wanted]):
                    link = RecordLink(kind=LinkKind.SUPERSEDES, target=target)
                    adr_editing.link(
                        session, session.get(record.id), link, call, present=target in wanted
                    )
            warnings.extend(replaced_items(record, session.get(record.id)))
            return record.id

        outcome = self._write(edit, options)
        return outcome._replace(warnings=(*outcome.warnings, *warnings))

    def link_adrs(
        self,
        adr_id: RecordId,
        other_id: RecordId,
        kind: LinkKind | str = LinkKind.RELATES,
        *,
        remove: bool = False,
        **options: Unpack[WriteOptions],
    ) -> Outcome:
        link_kind = member(LinkKind, kind, "kind")

        def link(session: Session, call: Call) -> str:
            record = session.get(adr_id)
            # A link whose target is gone can still be removed, by the id that `show` gives.
            is_stated = remove and other_id in record.targets(link_kind)
            target = str(other_id) if is_stated else session.get(other_id).id
            wanted = RecordLink(kind=link_kind, target=target)
            adr_editing.link(session, record, wanted, call, present=not remove)
            return record.id

        return self._write(link, options)

    def add_rules(
        self, adr_id: RecordId, rules: Sequence[Rule], **options: Unpack[WriteOptions]
    ) -> Outcome:
        """Write rules into a record. One that it already has is left as it is."""
        from lifecycle.service.rules import add_rules

        return add_rules(self, adr_id, rules, **options)

    def remove_rules(
        self, adr_id: RecordId, rules: Sequence[Rule], **options: Unpack[WriteOptions]
    ) -> Outcome:
        """A rule without paths stands for that rule with any paths."""
        from lifecycle.service.rules import remove_rules

        return remove_rules(self, adr_id, rules, **options)

    def save_rules(self, suggested: Sequence[RuleView], **options: Unpack[WriteOptions]) -> None:
        """Write what `suggest_rules` gave into the records, all or none."""
        from lifecycle.service.rules import save_rules

        save_rules(self, suggested, **options)

    accept_adrs = events.accept_adrs
    reject_adrs = events.reject_adrs
    supersede_by = events.supersede_by
    discard_adr = events.discard_adr

    def rename_adr(
        self, adr_id: RecordId, changes: Mapping[str, Any], **options: Unpack[WriteOptions]
    ) -> Outcome:
        """Edit a record, name its uncommitted file after its title, and mend the links to it."""
        from lifecycle.service.renaming import rename_adr

        return rename_adr(self, adr_id, changes, **options)

    def inbox(self) -> list[Item]:
        """What may be a decision and waits for review, likeliest first."""
        return self._inbox().items()

    def inbox_edit(self, item_id: str, **changes: Unpack[ItemChanges]) -> Item:
        """Replace fields of a waiting item."""
        return self._inbox().update(item_id, **changes)

    def inbox_drop(self, item_ids: Sequence[str]) -> list[Item]:
        """Drop items. They do not return, and they warn nobody."""
        return self._inbox().drop(item_ids or ())

    def inbox_keep(
        self,
        item_ids: Sequence[str],
        changes: Mapping[str, Any] | None = None,
        *,
        accept: bool = False,
        **options: Unpack[WriteOptions],
    ) -> list[Kept]:
        """Make a proposed record of each item. `changes` replaces fields, as in `edit_adr`."""
        from lifecycle.service.inbox.review import inbox_keep

        return inbox_keep(self, item_ids, changes, accept=accept, **options)

    def inbox_merge(self, item_id: str, adr_id: RecordId, **options: Unpack[WriteOptions]) -> Kept:
        """Give a record the reason, alternatives and scope that an item adds to it."""
        from lifecycle.service.inbox.review import inbox_merge

        return inbox_merge(self, item_id, adr_id, **options)

    @contextmanager
    def writing(self, **options: Unpack[WriteOptions]) -> Iterator[tuple[Session, Call]]:
        """A session whose commit is told to the observers."""
        with writing(self.workspace, **options) as (session, call):
            yield session, call
        # An editor's text is written as a file, with no record staged.
        edits = (c for c in session.files.changes if self.workspace.folder_holding(c.path))
        if (session.staged or any(edits)) and not options.get("dry_run"):
            self._notify(list(session.staged.values()))

    def _inbox(self) -> Inbox:
        from lifecycle.service.inbox import Inbox

        return Inbox(self.workspace)

    def _notify(self, changed: Sequence[Record]) -> None:
        self.graph.on_write(changed)
        for observer in self.observers:
            observer(entities(changed))

    def _fire(self, adr_id: RecordId, event: Event, options: WriteOptions) -> Outcome:
        def fire(session: Session, call: Call) -> str:
            record = session.get(adr_id)
            adr_machine.fire(session, record, event, call)
            return record.id

        return self._write(fire, options)

    def _write(self, action: Callable[[Session, Call], str], options: WriteOptions) -> Outcome:
        with self.writing(**options) as (session, call):
            return next(events.write_each(session, call, [session], action))


def _texts(value: Sequence[Any] | str | None) -> list[Any]:
    """One string is one item, not a list of letters."""
    return [value] if isinstance(value, str) else list(value or ())


def _says_the_same(stored: Record, draft: Record) -> bool:
    fields = ("title", "status", "context", "decision", "rationale")
    return all(getattr(stored, name) == getattr(draft, name) for name in fields)
