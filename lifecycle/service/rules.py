"""Listing, suggesting, adding and removing the rules that records hold."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from lifecycle.core.errors import BadInput, Refusal
from lifecycle.records.views import Summary
from lifecycle.rules.dead_ends import DeadEnd, DeadEnds
from lifecycle.rules.index import BINDING, RuleIndex
from lifecycle.rules.technologies import clients, key_of
from lifecycle.rules.usage import Usage
from lifecycle.rules.written import Rule, RuleKind, checked, rule_lines
from lifecycle.service.enforce.results import Waived
from lifecycle.service.enforce.run import all_waivers, head_of
from lifecycle.service.queries import Queries, RecordId

if TYPE_CHECKING:
    from lifecycle.core.adr.case import Call
    from lifecycle.records.session import Session
    from lifecycle.service.sync_service import SyncADRService
    from lifecycle.service.writing import Outcome, WriteOptions


class RuleView(TypedDict):
    adr: str
    location: str
    status: str
    kind: RuleKind
    target: str
    paths: list[str]
    language: str
    #: Whether the record's status makes it bind.
    in_force: bool
    #: The rule's line in the record, or for a suggestion the sentence that it comes from.
    quote: str


class RecordRules(NamedTuple):
    rules: list[RuleView]
    waivers: list[Waived]


def rule_of(view: RuleView) -> Rule:
    return Rule(view["kind"], view["target"], tuple(view["paths"]), view["language"])


def list_rules(queries: Queries, record_id: RecordId | None = None) -> list[RuleView]:
    """The written rules of one record, or of all. Warns of any that cannot be used."""
    catalog = queries.catalog
    wanted = None if record_id is None else catalog.resolve(record_id)
    views = []
    # Not from the rule index, which would first work out every record's dead ends.
    for path in (path for path in catalog.holding("orbid") if wanted in (None, path)):
        for line in rule_lines(catalog.text(path).split("\n"), path):
            if line.rule:
                views.append(_view(catalog.summary(path), line.rule, line.text))
            else:
                queries.workspace.warn(f"{queries.workspace.location(path)}: {line.problem}")
    return views


def rules_by_record(queries: Queries) -> dict[str, RecordRules]:
    """By id, for the records that have rules or waivers. It reads the whole project."""
    found: dict[str, RecordRules] = {}
    for rule in list_rules(queries):
        found.setdefault(rule["adr"], RecordRules([], [])).rules.append(rule)
    for waiver in all_waivers(queries):
        found.setdefault(waiver["adr"], RecordRules([], [])).waivers.append(waiver)
    return found


def suggest_rules(queries: Queries, record_id: RecordId | None = None) -> list[RuleView]:
    """The dead ends in records' own words, as rules that they do not have yet."""
    from lifecycle.service.products import is_product

    catalog = queries.catalog
    records = (
        queries.summaries() if record_id is None else [catalog.summary(catalog.resolve(record_id))]
    )
    with RuleIndex(catalog) as index:
        written = {(each.record, key_of(each.rule.target)) for each in index.rules() if each.rule}
        dead_ends = DeadEnds(index, Usage(index, lambda: head_of(queries.workspace), {}))
        return [
            _view(record, rule, end.claim.quote)
            for record in records
            if record["status"] in BINDING
            for end in dead_ends.in_record(record["file"])
            if (record["file"], end.claim.key) not in written
            and is_product(index, end)
            and (rule := _as_rule(queries, dead_ends, end))
        ]


def _as_rule(queries: Queries, dead_ends: DeadEnds, end: DeadEnd) -> Rule | None:
    name, places = end.claim.name, end.claim.places.split()
    is_module = re.fullmatch(r"(?:java|javax|System|std|os)(?:\.|::).+|.+::.+|.+\\.+", name)
    paths = tuple(queries.catalog.stored_fields(end.record)["scope"])
    if dead_ends.is_unbounded(end.record, end.claim):
        paths = ()
    if places:
        paths = tuple(
            f"{'!' * (places[0] == '!')}**/{place}*/**" for place in places if place != "!"
        )
    # "MongoDB" or "Moment.js" is no package's name, and stands for several.
    is_package = name.islower() and " " not in name and end.claim.key not in clients()
    kind: RuleKind = "import" if is_module else "dependency" if is_package else "technology"
    try:
        return checked(Rule(kind, name, paths))
    except BadInput:
        return None


def _view(record: Summary, rule: Rule, quote: str) -> RuleView:
    return RuleView(
        adr=record["id"],
        location=record["location"],
        status=record["status"],
        kind=rule.kind,
        target=rule.target,
        paths=list(rule.paths),
        language=rule.language,
        in_force=record["status"] in BINDING,
        quote=quote,
    )


def add_rules(
    service: SyncADRService,
    record_id: RecordId,
    rules: Sequence[Rule],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """Write rules into a record. One that it already has is left as it is."""
    with service.writing(**options) as (session, call):
        return change_rules(session, call, record_id, rules, present=True)


def remove_rules(
    service: SyncADRService,
    record_id: RecordId,
    rules: Sequence[Rule],
    **options: Unpack[WriteOptions],
) -> Outcome:
    """A rule without paths stands for that rule with any paths."""
    with service.writing(**options) as (session, call):
        return change_rules(session, call, record_id, rules, present=False)


def save_rules(
    service: SyncADRService, suggested: Sequence[RuleView], **options: Unpack[WriteOptions]
) -> None:
    """Write suggestions into their records, all or none. Read-only folders are left alone."""
    workspace = service.workspace
    with service.writing(**options) as (session, call):
        if call.key and session.with_key(call.key):
            return
        for adr in dict.fromkeys(each["adr"] for each in suggested):
            if workspace.folder_of(str(session.get(adr).path)).is_shared:
                workspace.warn(f"{adr} is in a shared folder, so its rules were not saved.")
                continue
            own = [rule_of(each) for each in suggested if each["adr"] == adr]
            change_rules(session, call, adr, own, present=True)
            call = replace(call, key="")


def change_rules(
    session: Session, call: Call, record_id: RecordId, rules: Sequence[Rule], *, present: bool
) -> Outcome:
    """Add or remove rules within a session, and note it in the record's history."""
    from lifecycle.core.adr.case import Case, Event, noted
    from lifecycle.core.adr.guards import actor_is_allowed
    from lifecycle.rules.editing import RecordText
    from lifecycle.service.writing import Outcome

    if not (rules := list(dict.fromkeys(map(checked, rules)))):
        hint = "Give --forbid-dependency, --forbid-import or --forbid-pattern."
        raise BadInput("bad_rule", "No rule was given.", hint)
    record = session.get(record_id)
    path = str(record.path)
    file = session.catalog.file(path)
    session.flush()
    text = RecordText(session.files.read(file) or b"", path)
    due = [rule for rule in rules if text.has(rule, exactly=present) != present]
    if not due or (call.key and session.with_key(call.key)):
        return Outcome(record, changed=False)
    if present and record.status in ("superseded", "deprecated"):
        message = f"{record.id} is {record.status}, so a rule on it would never apply."
        raise Refusal("not_in_force", message, "Add it to the record that is in force.")
    if record.status in BINDING:
        # Changing what binds is as weighty as accepting it.
        actor_is_allowed(Case(record, Event("accept"), call, session))
    names = ", ".join(f"{rule.kind} {rule.target}" for rule in due)
    verb = "forbade" if present else "stopped forbidding"
    record = noted(record, call, "edit", reason=f"{verb} the {names}")
    session.put(record)
    session.flush()
    text = RecordText(session.files.read(file) or b"", path)
    session.files.write(file, text.with_rules(due) if present else text.without_rules(due))
    waits = f"{record.id} is proposed, so its rules do not apply yet."
    return Outcome(
        record, True, warnings=(waits,) if present and record.status == "proposed" else ()
    )
