"""What a person does with a guess: keep it as a written rule, or dismiss it for good."""

from typing import Unpack

from detectors.technologies import clients, key_of
from lifecycle.core.adr.guards import Case, Event, actor_is_allowed, noted
from lifecycle.core.errors import BadInput
from lifecycle.enforce.dead_ends import DeadEnds, Usage
from lifecycle.enforce.index import DISMISSED, ClaimIndex, RuleIndex, dismissed_in
from lifecycle.enforce.rules import RuleView, rule_view
from lifecycle.enforce.run import head_of
from lifecycle.enforce.written import Rule
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, RecordId
from lifecycle.records.session import Outcome, WriteOptions, writing


def suggest_rules(catalog: Catalog, adr_id: RecordId | None = None) -> list[RuleView]:
    """The dead ends in records' own words, as rules that they do not have yet."""
    wanted = None if adr_id is None else catalog.resolve(adr_id)
    index = ClaimIndex(catalog)
    known = {(r.record, key_of(r.rule.target)) for r in RuleIndex(catalog).rules() if r.rule}
    dead_ends = DeadEnds(index, Usage(index, lambda: head_of(catalog.workspace), {}))
    records = {record["file"]: record for record in catalog.summaries()}
    found: dict[str, list[RuleView]] = {record: [] for record in records}
    for record, _, claim in dead_ends.everywhere(lambda record: wanted in (None, record)):
        if (record, claim.key) not in known:
            known.add((record, claim.key))
            is_unbounded = dead_ends.is_unbounded(record, claim)
            paths = () if is_unbounded else tuple(catalog.stored_fields(record)["scope"])
            # "MongoDB" or "Moment.js" is no package's name, and stands for several.
            is_package = claim.name.islower() and " " not in claim.name
            is_package = is_package and claim.key not in clients()
            rule = Rule("dependency" if is_package else "technology", claim.name, paths)
            found[record].append(rule_view(records[record], rule, claim.quote))
    return [view for views in found.values() for view in views]


def dismiss_guess(
    workspace: Workspace, adr_id: RecordId, name: str, **options: Unpack[WriteOptions]
) -> Outcome:
    """Note in a record's history that it does not rule this out, so that no guess says it does."""
    with writing(workspace, **options) as (session, call):
        record, catalog = session.get(adr_id), session.catalog
        path, name = str(record.path), " ".join(name.split())
        if key_of(name) in dismissed_in(catalog.stored_fields(path)):
            return Outcome(record, changed=False)
        said = ClaimIndex(catalog).claims_about([key_of(name)])
        # A successor is taken to rule out what the records before it chose.
        if not any(each.record == path or each.status == "superseded" for each in said):
            message = f"{record.id} is not taken to rule out {name}."
            raise BadInput("not_found", message, "Give the name as the warning spells it.")
        # Lifting a warning is as weighty as accepting the record.
        actor_is_allowed(Case(record, Event("accept"), call, session))
        record = noted(record, call, "edit", reason=f"{DISMISSED}{name}")
        session.put(record)
        return Outcome(record, changed=True)
