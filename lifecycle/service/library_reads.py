"""The library's calls that only read. `SyncADRService` adds the writes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.errors import BadInput
from lifecycle.project.workspace import PathLike, Workspace
from lifecycle.records.session import record_of
from lifecycle.records.views import RecordView
from lifecycle.service.graph_link import GraphLink
from lifecycle.service.queries import DEFAULT_BUDGET, Queries, RecordId, SearchOptions

if TYPE_CHECKING:
    from lifecycle.core.adr.model import ADREntity, HistoryEntry
    from lifecycle.service.check import Finding
    from lifecycle.service.context import Context
    from lifecycle.service.discover.drift import Drift
    from lifecycle.service.enforce import Enforcement
    from lifecycle.service.rules import RuleView


class LibraryReads:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.graph = GraphLink(workspace)

    def queries(self) -> Queries:
        """Light, typed reads that share one look at the files. Use it in a `with`."""
        return Queries(self.workspace, self.graph)

    def get_adr(self, adr_id: RecordId) -> ADREntity | None:
        with self.queries() as queries:
            try:
                return _entity_of(queries.record(adr_id))
            except BadInput as error:
                if error.code == "not_found":
                    return None
                raise

    def list_adrs(self, status: ADRStatus | str | None = None) -> list[ADREntity]:
        with self.queries() as queries:
            queries.warn_of_problems()
            return list(map(_entity_of, queries.records([status or ""])))

    def search_adrs(
        self,
        query: str,
        status: ADRStatus | str | None = None,
        num_results: int = 10,
        **options: Unpack[SearchOptions],
    ) -> list[ADREntity]:
        """Ranked, and filtered before the limit. The graph, if there is one, adds its ranking."""
        with self.queries() as queries:
            hits = queries.search(query, [status or ""], num_results, **options)
            return [_entity_of(queries.record_at(hit["file"])) for hit in hits]

    def context(
        self,
        paths: Iterable[PathLike] = (),
        *,
        topic: str = "",
        budget: int = DEFAULT_BUDGET,
        lexical: bool = False,
        infer: bool = True,
    ) -> Context:
        """The decisions that bind some files or a task. Paths are from the project's root."""
        with self.queries() as queries:
            return queries.context(paths, topic=topic, budget=budget, lexical=lexical, infer=infer)

    def history(self, adr_id: RecordId) -> list[HistoryEntry]:
        with self.queries() as queries:
            return _entity_of(queries.record(adr_id)).history

    def check(self, base: str | None = None) -> list[Finding]:
        """What `adrl check` finds. With a git ref as `base`, only new errors count as errors."""
        from lifecycle.service.check import check

        return check(self.workspace, base=base)

    def left_behind(self) -> list[Drift]:
        """The records that the code no longer bears out."""
        from lifecycle.service.discover import left_behind

        with self.queries() as queries:
            return left_behind(queries)

    def enforce(
        self,
        *,
        base: str | None = None,
        staged: bool = False,
        everything: bool = False,
        strict: bool = False,
        llm: bool = False,
    ) -> Enforcement:
        """What a change breaks. With no argument, the work tree is compared with `HEAD`."""
        from lifecycle.service.enforce import enforce

        with self.queries() as queries:
            return enforce(
                queries, base=base, staged=staged, everything=everything, strict=strict, llm=llm
            )

    def list_rules(self, adr_id: RecordId | None = None) -> list[RuleView]:
        from lifecycle.service.rules import list_rules

        with self.queries() as queries:
            return list_rules(queries, adr_id)

    def suggest_rules(self, adr_id: RecordId | None = None) -> list[RuleView]:
        """The dead ends in records' own words, as rules that they do not have yet."""
        from lifecycle.service.rules import suggest_rules

        with self.queries() as queries:
            return suggest_rules(queries, adr_id)


def _entity_of(view: RecordView) -> ADREntity:
    from lifecycle.core.adr.model import as_entity

    return as_entity(record_of(view))
