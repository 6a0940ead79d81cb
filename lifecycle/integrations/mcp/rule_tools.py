"""The tools for rules. Each docstring is the description that a model reads."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from lifecycle.integrations.mcp.arguments import Actor, Key, RecordId
from lifecycle.integrations.mcp.project import Project
from lifecycle.rules.written import Rule, RuleKind
from lifecycle.service import rules
from lifecycle.service.enforce import enforce

Kind = Annotated[RuleKind, Field(description="A pattern is in ast-grep's syntax.")]
Paths = Annotated[tuple[str, ...], Field(description="Globs. None means anywhere.")]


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
        with self._project.queries() as queries:
            found = enforce(queries, base=base, staged=staged, everything=everything)
        return Enforced.model_validate(found.as_json())

    def rules(self, id: RecordId | None = None, suggested: bool = False) -> Rules:
        """List what decisions forbid: their written rules, or those that their words suggest."""
        with self._project.queries() as queries:
            found = (rules.suggest_rules if suggested else rules.list_rules)(queries, id)
        return Rules.model_validate({"rules": found})

    def change_rule(
        self,
        id: RecordId,
        kind: Kind,
        target: Annotated[str, Field(description="The package, module or pattern to forbid.")],
        paths: Paths = (),
        language: Annotated[str, Field(description="For a pattern.")] = "",
        remove: bool = False,
        actor: Actor = None,
        key: Key = None,
    ) -> RuleChange:
        """Add a rule to a decision, or remove one. Do it only when the user asks."""
        from lifecycle.service.sync_service import SyncADRService

        service = SyncADRService(workspace=self._project.workspace())
        with service.queries() as queries:
            if queries.record(id)["status"] != "proposed":
                self._project.check_may_decide("change_rule")
        change = rules.remove_rules if remove else rules.add_rules
        options = self._project.writing_as(actor, key)
        outcome = change(service, id, [Rule(kind, target, paths, language)], **options)
        warnings = list(outcome.warnings)
        return RuleChange(id=outcome.record.id, changed=outcome.changed, warnings=warnings)
