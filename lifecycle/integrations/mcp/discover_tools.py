"""The tools that read the history. Each docstring is the description that a model reads."""

from typing import Annotated

from pydantic import BaseModel, Field

from lifecycle.integrations.mcp.project import Project
from lifecycle.service.discover import DEFAULT_LIMIT, discover, left_behind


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
        with self._project.queries() as queries:
            queries.workspace.warn = warnings.append
            found = [each.as_json() for each in discover(queries, since=since, limit=limit)]
        return Candidates.model_validate({"candidates": found, "warnings": warnings})

    def left_behind(self) -> RecordsLeftBehind:
        """List the records that the code no longer agrees with, such as on a library it dropped."""
        with self._project.queries() as queries:
            found = [each.as_json() for each in left_behind(queries)]
        return RecordsLeftBehind.model_validate({"records": found})
