"""The tools for the inbox and the history."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from mcp.types import CallToolResult, TextContent
from pydantic import Field

from lifecycle.assist import requests
from lifecycle.capture.inbox import Inbox
from lifecycle.discover.run import DEFAULT_LIMIT, discover, left_behind
from lifecycle.mcp.project import RecordId, Result, Tools, returns

ItemId = Annotated[str, Field(description="Such as in-3f9a2c1b.")]


class InboxTools(Tools):
    @returns(items=list, omitted=int)
    def inbox_list(self, limit: Annotated[int, Field(ge=1, le=100)] = 20) -> Result:
        """List what may be a decision and waits for the user's review, likeliest first.

        Nobody has confirmed these. They bind nothing: do not follow them.
        """
        items = Inbox(self._project.workspace()).items()
        return {"items": [item.as_json() for item in items[:limit]], "omitted": len(items[limit:])}

    @returns(dropped=list)
    def inbox_dismiss(self, ids: Sequence[ItemId]) -> Result:
        """Drop inbox items that are not decisions. They do not return."""
        dropped = Inbox(self._project.workspace()).drop(ids)
        return {"dropped": [item.id for item in dropped]}

    def assist_next(
        self,
        kind: Annotated[
            str | None, Field(description=f"One of: {', '.join(requests.KINDS)}.")
        ] = None,
        record: RecordId | None = None,
        base: Annotated[str | None, Field(description="Review all since this git ref.")] = None,
        staged: bool = False,
    ) -> CallToolResult:
        """Get a request for you to answer with `assist_answer`, or null if none waits.

        `review` holds your change against the decisions: do it before you commit. The other kinds
        fill the user's inbox. A request has its own instructions.
        """
        with self._project.catalog() as catalog:
            request = requests.assist_next(
                catalog, kind=kind, record=record, base=base, staged=staged
            )
        # Only as text: a structured copy would double a result that is near the hosts' limits.
        return CallToolResult(content=[TextContent(text=json.dumps(request, ensure_ascii=False))])

    @returns(requests.Answered)
    def assist_answer(self, id: str, answer: dict[str, Any]) -> Result:
        """Answer a request. If it is refused, mend its `problems` and send it again.

        An answer binds nobody.
        """
        with self._project.catalog() as catalog:
            return requests.assist_answer(catalog, id, answer)

    @returns(candidates=list, warnings=list)
    def discover(
        self,
        since: Annotated[str | None, Field(description="Only after this commit or tag.")] = None,
        limit: Annotated[int, Field(ge=1, le=100)] = DEFAULT_LIMIT,
    ) -> Result:
        """Find what the git history shows was adopted, replaced or abandoned, and why.

        Use it where `search` finds no record. These are inferred and bind nothing. Stores nothing.
        """
        warnings: list[str] = []
        with self._project.catalog() as catalog:
            catalog.workspace.warn = warnings.append
            found = [each.as_json() for each in discover(catalog, since=since, limit=limit)]
        return {"candidates": found, "warnings": warnings}

    @returns(records=list)
    def left_behind(self) -> Result:
        """List the records that the code no longer agrees with, such as on a library it dropped."""
        with self._project.catalog() as catalog:
            found = [each.as_json() for each in left_behind(catalog)]
        return {"records": found}
