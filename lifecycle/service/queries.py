"""The one way to read: the CLI, library, MCP server, hooks and site all ask here.

A warm read ends here, so nothing is imported before it is needed, and pydantic never is.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final, Self, TypedDict, Unpack

from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind, member
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import RecordView, Summary

if TYPE_CHECKING:
    import datetime as dt

    from lifecycle.search.query import Hit
    from lifecycle.search.resemblance import DeadEnd
    from lifecycle.service.context import Context
    from lifecycle.service.graph_link import GraphLink

#: `7`, `0007`, `ADR-0007`, `core:ADR-0007` or a file name.
RecordId = str | int

#: The most characters that `context` gives, unless told otherwise.
DEFAULT_BUDGET: Final = 4000


class SearchOptions(TypedDict, total=False):
    #: A record must have all of them.
    tags: Sequence[str]
    task: str | None
    feature: str | None
    trigger: str | None
    #: Only what was in force at the end of this day.
    as_of: dt.date | str | None
    #: Match words only: no model and no graph.
    lexical: bool


class Queries:
    """One look at the project's records, for one thread. Close it, or use it in a `with`."""

    def __init__(self, workspace: Workspace, graph: GraphLink | None = None) -> None:
        self.workspace = workspace
        #: For use cases in `service`, `planning` and `artifacts`. Front ends use the methods.
        self.catalog = Catalog(workspace)
        self._graph = graph

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.catalog.close()

    def count(self) -> int:
        return self.catalog.count()

    def summaries(self, statuses: Iterable[str] = ()) -> list[Summary]:
        """Folder by folder, in order of number. No statuses means all."""
        return self.catalog.summaries(_statuses(statuses))

    def records(self, statuses: Iterable[str] = ()) -> Iterator[RecordView]:
        return (self.catalog.record(row["file"]) for row in self.summaries(statuses))

    def record(self, record_id: RecordId) -> RecordView:
        return self.catalog.record(self.catalog.resolve(record_id))

    def record_at(self, file: str) -> RecordView:
        """`file` is that key of a result. Quicker than `record`, which must interpret its id."""
        return self.catalog.record(file)

    def text_at(self, file: str) -> str:
        """The text of a record's file, without adrl's bookkeeping."""
        return self.catalog.text(file)

    def path_at(self, file: str) -> Path:
        return self.catalog.file(file)

    def linked_from(self, file: str, address: str) -> str | None:
        """The `file` of the one record that an address in a page means, such as `/adr/7`."""
        from lifecycle.records.formats.parsed import Reference
        from lifecycle.records.formats.read.links import pointers
        from lifecycle.records.placement import placed

        folder = self.workspace.folder_of(file)
        for found in pointers(f"[]({address})", folder.inner(file), {})[:1]:
            link = Reference(LinkKind.RELATES, found.path, found.number, 0)
            files = self.catalog.link_resolver().targets(file, placed(self.workspace, folder, link))
            return files[0] if len(files) == 1 else None
        return None

    def by_priority(self) -> list[tuple[str, str]]:
        """Each record's `file` and status, in the order that a briefing gives them."""
        return self.catalog.by_priority()

    def warn_of_problems(self) -> None:
        """Name each file that could not be read."""
        self.catalog.warn_of_problems()

    def search(
        self,
        query: str,
        statuses: Iterable[str] = (),
        limit: int = 10,
        **options: Unpack[SearchOptions],
    ) -> list[Hit]:
        """Ranked, and filtered before the limit. The graph, if there is one, adds its ranking."""
        from lifecycle.search.query import check_query, search
        from lifecycle.service.graph_link import GraphLink

        check_query(query, limit)
        wanted = _statuses(statuses)
        tags, trigger = options.get("tags") or (), options.get("trigger")
        options["tags"] = [tags] if isinstance(tags, str) else tags
        options["trigger"] = trigger and member(ADRTrigger, trigger, "trigger")
        graph = self._graph or GraphLink(self.workspace)
        asks_graph = query.strip() and not options.get("lexical")
        ranked = graph.suggestions(query, wanted, limit) if asks_graph else []
        return search(
            self.catalog, query, statuses=wanted, limit=limit, suggested=ranked, **options
        )

    def context(
        self,
        paths: Iterable[PathLike] = (),
        *,
        topic: str = "",
        budget: int = DEFAULT_BUDGET,
        exclude: Iterable[str] = (),
        lexical: bool = False,
        infer: bool = True,
        wait: bool = True,
    ) -> Context:
        """The decisions that bind some files or a task.

        `exclude` holds ids already shown. Without `wait`, inference uses what is indexed so far.
        """
        from lifecycle.service.context import context_for

        return context_for(
            self.catalog,
            paths,
            topic=topic,
            budget=budget,
            exclude=exclude,
            lexical=lexical,
            infer=infer,
            wait=wait,
        )

    def dead_ends(self, title: str, text: str = "") -> list[DeadEnd]:
        """The rejected records that a proposal closely resembles."""
        from lifecycle.search.resemblance import dead_ends

        return dead_ends(self.catalog, title, text)


def _statuses(statuses: Iterable[str]) -> list[str]:
    return [member(ADRStatus, status, "status").value for status in statuses if status]
