"""The library's search: the local indexes, with the graph's ranking merged in."""

import datetime as dt
from collections.abc import Sequence
from typing import Any, TypedDict

from lifecycle.core.validation import member
from lifecycle.core.vocabulary import ADRTrigger
from lifecycle.records.catalog import Catalog
from lifecycle.search.find import check_query, search
from lifecycle.service.graph_link import GraphLink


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


def hits(
    catalog: Catalog,
    graph: GraphLink,
    query: str,
    statuses: Sequence[str],
    limit: int,
    options: SearchOptions,
) -> list[dict[str, Any]]:
    check_query(query, limit)
    if isinstance(tags := options.get("tags") or (), str):
        tags = [tags]
    trigger = options.get("trigger")
    options = options | {
        "tags": tags,
        "trigger": trigger and member(ADRTrigger, trigger, "trigger"),
    }
    asks_graph = query.strip() and not options.get("lexical")
    suggested = graph.suggestions(query, statuses, limit) if asks_graph else []
    return search(catalog, query, statuses=statuses, limit=limit, suggested=suggested, **options)
