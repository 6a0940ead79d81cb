"""The library's front. Each method is a use case, bound to one project."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

from detectors import DecisionDetector
from detectors.results import Draft
from lifecycle.artifacts.check import check_all
from lifecycle.assist import requests
from lifecycle.capture.advice import new_adr
from lifecycle.capture.candidates import Candidate, Captured, capture
from lifecycle.capture.detector import detector_for, threshold
from lifecycle.capture.inbox import Inbox, ItemChanges
from lifecycle.capture.review import discard_adr, inbox_keep, inbox_merge
from lifecycle.check.init import initialise
from lifecycle.check.renumbering import renumber
from lifecycle.check.run import fix
from lifecycle.context.code import code_for
from lifecycle.context.summary import context_for
from lifecycle.core.adr.model import ADREntity, HistoryEntry
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.errors import BadInput
from lifecycle.discover.run import discover, left_behind
from lifecycle.enforce import rules
from lifecycle.graph.client_link import CALLING_LOOP, ClientLink
from lifecycle.graph.link import GraphLink
from lifecycle.planning.service import SyncEpicService
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records import operations
from lifecycle.records.catalog import Catalog, RecordId
from lifecycle.records.operations import import_log, rename_adr
from lifecycle.records.session import WriteOptions, record_of
from lifecycle.search.query import SearchOptions

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_project(
    use_case: Callable[Concatenate[Workspace, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """A use case as a method, with its signature and docstring."""

    @wraps(use_case)
    def method(self: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return use_case(self.workspace, *args, **kwargs)

    return method


def on_catalog(
    use_case: Callable[Concatenate[Catalog, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """The same for one that reads the records."""

    @wraps(use_case)
    def method(self: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with Catalog(self.workspace) as catalog:
            return use_case(catalog, *args, **kwargs)

    return method


def in_thread(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    """The async twin of a method of `self.blocking`, with its signature and docstring."""

    @wraps(method)
    async def twin(self: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        token = CALLING_LOOP.set(asyncio.get_running_loop())
        try:
            return await asyncio.to_thread(method, self.blocking, *args, **kwargs)
        finally:
            CALLING_LOOP.reset(token)

    return twin


class SyncADRService:
    """Holds no open file or connection, so threads may share one."""

    def __init__(
        self,
        significance_threshold: float | None = None,
        root: PathLike | None = None,
        *,
        folder: PathLike | None = None,
        workspace: Workspace | None = None,
    ) -> None:
        self.workspace = workspace or Workspace.open(root, folder)
        self.significance_threshold = threshold(self.workspace, significance_threshold)
        self.graph = GraphLink(self.workspace)
        self.workspace.after_write = lambda: self.graph.on_write()

    def get_adr(self, adr_id: RecordId) -> ADREntity | None:
        with Catalog(self.workspace) as catalog:
            try:
                return record_of(catalog.lookup(adr_id))
            except BadInput as error:
                if error.code == "not_found":
                    return None
                raise

    def history(self, adr_id: RecordId) -> list[HistoryEntry]:
        with Catalog(self.workspace) as catalog:
            return record_of(catalog.lookup(adr_id)).history

    def list_adrs(self, status: ADRStatus | str | None = None) -> list[ADREntity]:
        with Catalog(self.workspace) as catalog:
            catalog.warn_of_problems()
            return list(map(record_of, catalog.records([status or ""])))

    def search_adrs(
        self,
        query: str,
        status: ADRStatus | str | None = None,
        num_results: int = 10,
        **options: Unpack[SearchOptions],
    ) -> list[ADREntity]:
        """Ranked, and filtered before the limit. The graph, if there is one, adds its ranking."""
        with Catalog(self.workspace) as catalog:
            hits = self.graph.search(catalog, query, [status or ""], num_results, **options)
            return [record_of(catalog.record(hit["file"])) for hit in hits]

    def capture(
        self,
        candidates: Sequence[Candidate],
        detector: DecisionDetector | None = None,
        **options: Unpack[WriteOptions],
    ) -> list[Captured]:
        """Keep the candidates that are decisions. Running it again adds nothing."""
        detector = detector or detector_for(self.workspace, self.significance_threshold)
        return capture(self.workspace, candidates, detector, **options)

    def inbox(self) -> list[Draft]:
        """What may be a decision and waits for review, likeliest first."""
        return Inbox(self.workspace).items()

    def inbox_edit(self, item_id: str, **changes: Unpack[ItemChanges]) -> Draft:
        """Replace fields of a waiting item."""
        return Inbox(self.workspace).update(item_id, **changes)

    def inbox_drop(self, item_ids: Sequence[str]) -> list[Draft]:
        """Drop items. They do not return, and they warn nobody."""
        return Inbox(self.workspace).drop(item_ids or ())

    def sync(self, *, prune: bool = False, rebuild: bool = False) -> dict[str, Any] | None:
        """Bring the graph up to date, and say what that took. None if there is no graph."""
        return self.graph.sync_blocking(prune=prune, rebuild=rebuild)

    assist = on_catalog(requests.assist_list)
    assist_next = on_catalog(requests.assist_next)
    assist_answer = on_catalog(requests.assist_answer)
    assist_run = on_catalog(requests.assist_run)
    context = on_catalog(context_for)
    code = on_catalog(code_for)
    discover = on_catalog(discover)
    left_behind = on_catalog(left_behind)
    enforce = on_catalog(requests.enforce)
    list_rules = on_catalog(rules.list_rules)
    suggest_rules = on_catalog(rules.suggest_rules)
    add_rules = on_project(rules.add_rules)
    remove_rules = on_project(rules.remove_rules)
    save_rules = on_project(rules.save_rules)
    dismiss_guess = on_project(rules.dismiss_guess)
    check = on_project(check_all)
    fix = on_project(fix)
    renumber = on_project(renumber)
    init = on_project(initialise)
    import_log = on_project(import_log)
    new = on_project(new_adr)
    create_adr = on_project(operations.create_adr)
    supersede_adr = on_project(operations.supersede_adr)
    record_decision = on_project(operations.record_decision)
    accept_adr = on_project(operations.accept_adr)
    reject_adr = on_project(operations.reject_adr)
    deprecate_adr = on_project(operations.deprecate_adr)
    supersede_by = on_project(operations.supersede_by)
    verdict = on_project(operations.verdict)
    accept_adrs = on_project(operations.accept_adrs)
    reject_adrs = on_project(operations.reject_adrs)
    undo = on_project(operations.undo)
    edit_adr = on_project(operations.edit_adr)
    link_adrs = on_project(operations.link_adrs)
    discard_adr = on_project(discard_adr)
    rename_adr = on_project(rename_adr)
    inbox_keep = on_project(inbox_keep)
    inbox_merge = on_project(inbox_merge)


class ADRService:
    """`client` is a Graphiti. The threshold defaults to the project's setting, else 0.4."""

    def __init__(
        self,
        client: Any = None,
        significance_threshold: float | None = None,
        root: PathLike | None = None,
        *,
        folder: PathLike | None = None,
        workspace: Workspace | None = None,
    ) -> None:
        self.client = client
        #: The same calls, without `await`.
        self.blocking = SyncADRService(
            significance_threshold, root, folder=folder, workspace=workspace
        )
        self.workspace = self.blocking.workspace
        self.significance_threshold = self.blocking.significance_threshold
        if client is not None:
            self.blocking.graph = ClientLink(self.workspace, client)

    async def sync(self, *, prune: bool = False, rebuild: bool = False) -> dict[str, Any] | None:
        """Wait until the graph has every write, and report on it. None if there is no graph."""
        link = self.blocking.graph
        if isinstance(link, ClientLink):
            return await link.sync(prune=prune, rebuild=rebuild)
        return await asyncio.to_thread(self.blocking.sync, prune=prune, rebuild=rebuild)

    get_adr = in_thread(SyncADRService.get_adr)
    list_adrs = in_thread(SyncADRService.list_adrs)
    search_adrs = in_thread(SyncADRService.search_adrs)
    assist = in_thread(SyncADRService.assist)
    assist_next = in_thread(SyncADRService.assist_next)
    assist_answer = in_thread(SyncADRService.assist_answer)
    assist_run = in_thread(SyncADRService.assist_run)
    context = in_thread(SyncADRService.context)
    code = in_thread(SyncADRService.code)
    discover = in_thread(SyncADRService.discover)
    left_behind = in_thread(SyncADRService.left_behind)
    enforce = in_thread(SyncADRService.enforce)
    list_rules = in_thread(SyncADRService.list_rules)
    suggest_rules = in_thread(SyncADRService.suggest_rules)
    add_rules = in_thread(SyncADRService.add_rules)
    remove_rules = in_thread(SyncADRService.remove_rules)
    save_rules = in_thread(SyncADRService.save_rules)
    dismiss_guess = in_thread(SyncADRService.dismiss_guess)
    history = in_thread(SyncADRService.history)
    check = in_thread(SyncADRService.check)
    fix = in_thread(SyncADRService.fix)
    renumber = in_thread(SyncADRService.renumber)
    init = in_thread(SyncADRService.init)
    import_log = in_thread(SyncADRService.import_log)
    new = in_thread(SyncADRService.new)
    create_adr = in_thread(SyncADRService.create_adr)
    supersede_adr = in_thread(SyncADRService.supersede_adr)
    record_decision = in_thread(SyncADRService.record_decision)
    capture = in_thread(SyncADRService.capture)
    accept_adr = in_thread(SyncADRService.accept_adr)
    reject_adr = in_thread(SyncADRService.reject_adr)
    deprecate_adr = in_thread(SyncADRService.deprecate_adr)
    supersede_by = in_thread(SyncADRService.supersede_by)
    verdict = in_thread(SyncADRService.verdict)
    accept_adrs = in_thread(SyncADRService.accept_adrs)
    reject_adrs = in_thread(SyncADRService.reject_adrs)
    discard_adr = in_thread(SyncADRService.discard_adr)
    rename_adr = in_thread(SyncADRService.rename_adr)
    inbox = in_thread(SyncADRService.inbox)
    inbox_keep = in_thread(SyncADRService.inbox_keep)
    inbox_drop = in_thread(SyncADRService.inbox_drop)
    inbox_edit = in_thread(SyncADRService.inbox_edit)
    inbox_merge = in_thread(SyncADRService.inbox_merge)
    undo = in_thread(SyncADRService.undo)
    edit_adr = in_thread(SyncADRService.edit_adr)
    link_adrs = in_thread(SyncADRService.link_adrs)


async def record_decision(
    title: str,
    decision: str,
    rationale: str,
    task_id: str | None = None,
    alternatives: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    *,
    adr_service: ADRService | None = None,
    **options: Unpack[WriteOptions],
) -> str:
    """Record a choice made while implementing a task, in the current project. Gives its id."""
    service = adr_service or await asyncio.to_thread(ADRService)
    return await service.record_decision(
        title, decision, rationale, task_id, alternatives, tags, **options
    )


class EpicService:
    """The same calls as `SyncEpicService`, off the event loop."""

    def __init__(self, root: PathLike | None = None, *, workspace: Workspace | None = None) -> None:
        #: The same calls, without `await`.
        self.blocking = SyncEpicService(root, workspace=workspace)
        self.workspace = self.blocking.workspace

    add = in_thread(SyncEpicService.add)
    edit = in_thread(SyncEpicService.edit)
    options = in_thread(SyncEpicService.options)
    evaluate = in_thread(SyncEpicService.evaluate)
    note = in_thread(SyncEpicService.note)
    triage = in_thread(SyncEpicService.triage)
    signal = in_thread(SyncEpicService.signal)
    show = in_thread(SyncEpicService.show)
    list_epics = in_thread(SyncEpicService.list_epics)
    next = in_thread(SyncEpicService.next)
    handoff = in_thread(SyncEpicService.handoff)
    write_plan = in_thread(SyncEpicService.write_plan)
    generate_options = in_thread(SyncEpicService.generate_options)
    sample_passes = in_thread(SyncEpicService.sample_passes)
