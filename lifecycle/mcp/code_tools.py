"""The tools about code and its rules. Each docstring is the description that a model reads."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from lifecycle.context.code import code_for
from lifecycle.context.profiles import Basis
from lifecycle.enforce import rules, suggestions
from lifecycle.enforce.run import enforce
from lifecycle.enforce.written import Rule, RuleKind
from lifecycle.mcp.project import Actor, Key, Project, RecordId
from lifecycle.records.catalog import Catalog

Kind = Annotated[RuleKind, Field(description="A pattern is ast-grep's, and a text is a regex.")]
Paths = Annotated[tuple[str, ...], Field(description="Globs. None means anywhere.")]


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
        with self._project.catalog() as catalog:
            found = code_for(catalog, id)
        shown = {"files": found.files[:limit], "omitted": len(found.files[limit:])}
        return GovernedCode.model_validate(found.as_json() | shown)


class Enforced(BaseModel):
    ok: bool
    findings: list[dict[str, Any]]
    decisions: list[dict[str, Any]]
    waivers: list[dict[str, Any]]
    skipped: list[dict[str, Any]]


class Rules(BaseModel):
    rules: list[dict[str, Any]]


class RuleChange(BaseModel):
    id: str
    changed: bool
    warnings: list[str]


class RuleTools:
    def __init__(self, project: Project) -> None:
        self._project = project

    def enforce(
        self,
        base: Annotated[str | None, Field(description="A git ref. Default: HEAD.")] = None,
        staged: bool = False,
        everything: Annotated[bool, Field(description="Check old code too.")] = False,
    ) -> Enforced:
        """Check the work tree's changes against the architecture decisions.

        Call it before you commit. An error breaks a written rule; a warning is inferred.
        """
        with self._project.catalog() as catalog:
            found = enforce(catalog, base=base, staged=staged, everything=everything)
        return Enforced.model_validate(found.as_json())

    def rules(self, id: RecordId | None = None, suggested: bool = False) -> Rules:
        """List what decisions forbid: their written rules, or those that their words suggest."""
        with self._project.catalog() as catalog:
            found = (suggestions.suggest_rules if suggested else rules.list_rules)(catalog, id)
        return Rules.model_validate({"rules": found})

    def change_rule(
        self,
        id: RecordId,
        kind: Kind,
        target: Annotated[str, Field(description="A package, module, pattern, regex or glob.")],
        paths: Paths = (),
        language: Annotated[str, Field(description="For a pattern.")] = "",
        exceptions: Annotated[tuple[str, ...], Field(description="What stays allowed.")] = (),
        remove: bool = False,
        actor: Actor = None,
        key: Key = None,
    ) -> RuleChange:
        """Add a rule to a decision, or remove one. Do it only when the user asks."""
        service = self._project.records().blocking
        with Catalog(service.workspace) as catalog:
            if catalog.lookup(id)["status"] != "proposed":
                self._project.check_may_decide("change_rule")
        change = service.remove_rules if remove else service.add_rules
        options = self._project.writing_as(actor, key)
        outcome = change(id, [Rule(kind, target, paths, language, exceptions)], **options)
        warnings = list(outcome.warnings)
        return RuleChange(id=outcome.record.id, changed=outcome.changed, warnings=warnings)
