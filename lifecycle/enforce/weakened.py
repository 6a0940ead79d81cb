"""The rules in force that a change takes away, so that it cannot quietly delete one it breaks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from lifecycle.codebase.globs import Scope
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.index import BINDING, RuleIndex
from lifecycle.enforce.results import Violation
from lifecycle.enforce.uses import FileChange
from lifecycle.enforce.written import Rule, rule_lines
from lifecycle.records.catalog import Catalog


def weakened_rules(catalog: Catalog, changes: Sequence[FileChange]) -> Iterator[Violation]:
    """A rule that has moved to another record in force, or has grown, is not weakened."""
    workspace = catalog.workspace
    current = [r.rule for r in RuleIndex(catalog).rules() if r.rule and r.status in BINDING]
    for change in changes:
        file = workspace.file_of(workspace.root / change.path)
        lines = list(rule_lines(change.before.text.split("\n"), file)) if file else []
        if not (file and lines and (title := _title_if_binding(change.before.text, file))):
            continue
        for line, old in ((line, line.rule) for line in lines if line.rule):
            alike = [rule for rule in current if _is_alike(rule, old)]
            if any(_covers(rule, old) for rule in alike):
                continue
            name = catalog.summary(file)["id"] if catalog.path_of(file) else file
            how = f"narrowed to {alike[0].as_text()}" if alike else "removed or retired"
            yield Violation(
                adr=name,
                title=title,
                location=change.path,
                file=change.path,
                line=line.lines.start + 1,
                code="weakened_rule",
                severity="warning",
                basis="rule",
                message=f"A rule of {name} that was in force is {how}.",
                quote=line.text,
            )


def _title_if_binding(text: str, file: str) -> str:
    from lifecycle.formats.read.record import read_record

    with suppress(AdrlError):
        found = read_record(text.encode(errors="replace"), file)
        if found and (found.record.is_in_force or found.record.status == "rejected"):
            return found.record.title
    return ""


def _is_alike(new: Rule, old: Rule) -> bool:
    return (new.kind, new.target, new.language) == (old.kind, old.target, old.language)


def _covers(new: Rule, old: Rule) -> bool:
    now, before = (Scope.of(rule.paths or ["**"]) for rule in (new, old))
    folders = tuple(glob.removesuffix("**") for glob in now.globs if glob.endswith("**"))
    return (
        all(glob in now.globs or glob.startswith(folders) for glob in before.globs)
        and set(now.exceptions) <= set(before.exceptions)
        and set(new.exceptions) <= set(old.exceptions)
    )
