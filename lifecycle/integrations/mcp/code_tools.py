"""The tool that finds a decision's code. Its docstring is the description that a model reads."""

from typing import Annotated

from pydantic import BaseModel, Field

from lifecycle.integrations.mcp.arguments import RecordId
from lifecycle.integrations.mcp.project import Project
from lifecycle.service.code import code_of
from lifecycle.service.governing import Basis


class GovernedFile(BaseModel):
    file: str
    basis: Basis = Field(description="Only `scope` was declared by a person.")
    confidence: float
    evidence: str


class GovernedCode(BaseModel):
    id: str
    files: list[GovernedFile]
    omitted: int = Field(description="How many more files there are than the limit.")
    suggested_scope: list[str]
    project_wide: bool


class CodeTools:
    def __init__(self, project: Project) -> None:
        self._project = project

    def code(self, id: RecordId, limit: Annotated[int, Field(ge=1, le=500)] = 30) -> GovernedCode:
        """List the files that a decision governs, surest first, with the evidence for each.

        Call it before changing or superseding a decision, to see what would be affected.
        """
        with self._project.queries() as queries:
            found = code_of(queries, id)
        shown = {"files": found.files[:limit], "omitted": len(found.files[limit:])}
        return GovernedCode.model_validate(found.as_json() | shown)
