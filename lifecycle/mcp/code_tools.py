"""The tools about code and its rules."""

from typing import Annotated

from pydantic import Field

from lifecycle.context.code import Code, code_for
from lifecycle.enforce import rules
from lifecycle.enforce.results import Enforcement, abridged
from lifecycle.enforce.run import enforce
from lifecycle.enforce.written import Rule, RuleKind
from lifecycle.mcp.project import Actor, Key, RecordId, Result, Tools, returns

#: Hosts cut a longer result, or put it into a file.
_MOST_CHARS = 20_000

Kind = Annotated[RuleKind, Field(description="A pattern is ast-grep's, and a text is a regex.")]
Paths = Annotated[tuple[str, ...], Field(description="Globs. None means anywhere.")]


class CodeTools(Tools):
    @returns(Code, omitted=int)
    def code(self, id: RecordId, limit: Annotated[int, Field(ge=1, le=500)] = 30) -> Result:
        """List the files that a decision governs, surest first, with the evidence for each.

        Call it before changing or superseding a decision, to see what would be affected.
        """
        with self._project.catalog() as catalog:
            found = code_for(catalog, id)
        shown = {"files": found.files[:limit], "omitted": len(found.files[limit:])}
        return found.as_json() | shown

    @returns(Enforcement, omitted=dict)
    def enforce(
        self,
        base: Annotated[str | None, Field(description="A git ref. Default: HEAD.")] = None,
        staged: bool = False,
        everything: Annotated[bool, Field(description="Check old code too.")] = False,
    ) -> Result:
        """Check the work tree's changes against the architecture decisions.

        Call it before you commit. An error breaks a written rule; a warning is inferred.
        `omitted` counts what a long result leaves out; `adrl enforce` prints it all.
        """
        with self._project.catalog() as catalog:
            found = enforce(catalog, base=base, staged=staged, everything=everything)
        return abridged(found, _MOST_CHARS)

    @returns(rules=list)
    def rules(self, id: RecordId | None = None, suggested: bool = False) -> Result:
        """List what decisions forbid: their written rules, or those that their words suggest."""
        with self._project.catalog() as catalog:
            found = (rules.suggest_rules if suggested else rules.list_rules)(catalog, id)
        return {"rules": found}

    @returns(id=str, changed=bool, warnings=list)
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
    ) -> Result:
        """Add a rule to a decision, or remove one. Do it only when the user asks."""
        service = self._project.records()
        change = service.remove_rules if remove else service.add_rules
        options = self._project.writing_as(actor, key)
        outcome = change(id, [Rule(kind, target, paths, language, exceptions)], **options)
        warnings = list(outcome.warnings)
        return {"id": outcome.record.id, "changed": outcome.changed, "warnings": warnings}
