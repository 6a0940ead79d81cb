"""The tools for the inbox and the history. Each docstring is the description that a model reads."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field

from lifecycle.assist import requests
from lifecycle.capture.inbox import Inbox
from lifecycle.discover.run import DEFAULT_LIMIT, discover, left_behind
from lifecycle.mcp.project import Project, RecordId

ItemId = Annotated[str, Field(description="Such as in-3f9a2c1b.")]


class InboxItem(BaseModel):
    id: str
    title: str
    context: str
    decision: str
    rationale: str
    alternatives: list[str]
    scope: list[str]
    confidence: float
    source: str
    date: str
    exchange: str = Field(description="The words that it came from.")
    edited: bool = Field(description="Whether someone has written it up.")


class InboxItems(BaseModel):
    items: list[InboxItem]
    omitted: int


class Dismissed(BaseModel):
    dropped: list[str]


class InboxTools:
    def __init__(self, project: Project) -> None:
        self._project = project

    def inbox_list(self, limit: Annotated[int, Field(ge=1, le=100)] = 20) -> InboxItems:
        """List what may be a decision and waits for the user's review, likeliest first.

        Nobody has confirmed these. They bind nothing: do not follow them.
        """
        items = Inbox(self._project.workspace()).items()
        shown = [InboxItem.model_validate(item.as_json()) for item in items[:limit]]
        return InboxItems(items=shown, omitted=len(items) - len(shown))

    def inbox_dismiss(self, ids: Sequence[ItemId]) -> Dismissed:
        """Drop inbox items that are not decisions. They do not return."""
        dropped = Inbox(self._project.workspace()).drop(ids)
        return Dismissed(dropped=[item.id for item in dropped])


class CheckedAnswer(BaseModel):
    accepted: bool
    problems: list[dict[str, str]]
    items: list[str]
    findings: list[dict[str, Any]]
    hits: list[dict[str, Any]]


class AssistTools:
    def __init__(self, project: Project) -> None:
        self._project = project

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

    def assist_answer(self, id: str, answer: dict[str, Any]) -> CheckedAnswer:
        """Answer a request. If it is refused, mend its `problems` and send it again.

        An answer binds nobody.
        """
        with self._project.catalog() as catalog:
            return CheckedAnswer.model_validate(requests.assist_answer(catalog, id, answer))


class Evidence(BaseModel):
    commit: str
    file: str


class Candidate(BaseModel):
    id: str
    title: str
    kind: str
    chosen: list[str]
    replaced: list[str]
    date: str | None
    rationale: str = Field(description="Quoted from the history. Empty if none was given.")
    scope: list[str]
    evidence: list[Evidence]
    confidence: float
    recorded_in: str | None = Field(description="The record that already covers it.")


class Candidates(BaseModel):
    candidates: list[Candidate]
    warnings: list[str]


class LeftBehind(BaseModel):
    adr: str
    kind: str
    message: str
    commit: str | None
    file: str
    fix: str = Field(description="A command for the user to run.")


class RecordsLeftBehind(BaseModel):
    records: list[LeftBehind]


class DiscoverTools:
    def __init__(self, project: Project) -> None:
        self._project = project

    def discover(
        self,
        since: Annotated[str | None, Field(description="Only after this commit or tag.")] = None,
        limit: Annotated[int, Field(ge=1, le=100)] = DEFAULT_LIMIT,
    ) -> Candidates:
        """Find what the git history shows was adopted, replaced or abandoned, and why.

        Use it where `search` finds no record. These are inferred and bind nothing. Stores nothing.
        """
        warnings: list[str] = []
        with self._project.catalog() as catalog:
            catalog.workspace.warn = warnings.append
            found = [each.as_json() for each in discover(catalog, since=since, limit=limit)]
        return Candidates.model_validate({"candidates": found, "warnings": warnings})

    def left_behind(self) -> RecordsLeftBehind:
        """List the records that the code no longer agrees with, such as on a library it dropped."""
        with self._project.catalog() as catalog:
            found = [each.as_json() for each in left_behind(catalog)]
        return RecordsLeftBehind.model_validate({"records": found})
