"""The library's front: the same use cases as `SyncADRService`, off the event loop."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.service.graph_client import CALLING_LOOP, ClientLink
from lifecycle.service.sync_service import SyncADRService
from lifecycle.service.writing import WriteOptions

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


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
