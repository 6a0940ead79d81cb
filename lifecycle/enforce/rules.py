"""Listing, adding and removing written rules, and turning guesses into rules or dismissing them.

Rules go at the end of the trailing section, which every writer keeps as it finds it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from detectors.technologies import clients, key_of
from lifecycle.core.adr.guards import Call, Case, Event, actor_is_allowed, noted
from lifecycle.core.errors import AdrlError, BadInput, Refusal
from lifecycle.enforce.dead_ends import DeadEnds
from lifecycle.enforce.index import BINDING, DISMISSED, ClaimIndex, RuleIndex, dismissed_in
from lifecycle.enforce.written import LABELS, Rule, RuleKind, RuleLine, checked, rule_lines
from lifecycle.formats.read.page import Page
from lifecycle.formats.read.trailer import TrailerWriter, read_trailer
from lifecycle.formats.write.draft import remove_lines
from lifecycle.project.files import decode
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, RecordId
from lifecycle.records.session import Outcome, Session, WriteOptions, writing
from lifecycle.records.views import Summary


class RecordText:
    def __init__(self, data: bytes, path: str) -> None:
        self._path = path
        self._decoded = decode(data, path)
        self._lines = self._decoded.text.split("\n")
        self._rules = list(rule_lines(self._lines, path))

    def has(self, rule: Rule, *, exactly: bool) -> bool:
        return any(each.rule == rule if exactly else _is(each, rule) for each in self._rules)

    def with_rules(self, rules: Sequence[Rule]) -> bytes:
        """The file must have its trailing section."""
        document = Page(self._lines, self._path).document
        trailer = document.trailers[-1]
        end = document.filled(trailer.start, trailer.stop).stop
        writer = TrailerWriter(document, self._decoded.can_hold)
        bullet = read_trailer(document).bullet
        added = [
            f"{bullet} {rule.as_text(lambda text: writer.value(text, True))}" for rule in rules
        ]
        gap = [] if any(each.lines.stop == end for each in self._rules) else [""]
        lines = [*self._lines[:end], *gap, *added, *self._lines[end:]]
        data = self._decoded.encode("\n".join(lines))
        written = RecordText(data, self._path)
        if not all(written.has(rule, exactly=True) for rule in rules):
            raise AdrlError(
                "cannot_write_faithfully",
                f"{self._path} would not read back with its new rule, so it was left alone.",
                "Add the rule by hand, and please report the file as a bug.",
            )
        return data

    def without_rules(self, rules: Sequence[Rule]) -> bytes:
        lines = self._lines
        for each in reversed(self._rules):
            if any(_is(each, rule) for rule in rules):
                lines = remove_lines(lines, each.lines)
        return self._decoded.encode("\n".join(lines))


def _is(line: RuleLine, rule: Rule) -> bool:
    """A rule without paths or exceptions stands for that rule with any."""
    written = line.rule
    return written is not None and rule == written._replace(
        paths=rule.paths and written.paths, exceptions=rule.exceptions and written.exceptions
    )


class RuleView(TypedDict):
    adr: str
    location: str
    status: str
    kind: RuleKind
    target: str
    paths: list[str]
    language: str
    exceptions: list[str]
    #: Whether the record's status makes it bind.
    in_force: bool
    #: The rule's line in the record, or for a suggestion the sentence that it comes from.
    quote: str


def rule_of(view: RuleView) -> Rule:
    paths, exceptions = tuple(view["paths"]), tuple(view["exceptions"])
    return Rule(view["kind"], view["target"], paths, view["language"], exceptions)


def list_rules(catalog: Catalog, adr_id: RecordId | None = None) -> list[RuleView]:
    """The written rules of one record, or of all. Warns of any that cannot be used."""
    wanted = None if adr_id is None else catalog.resolve(adr_id)
    views = []
    for stored in (each for each in RuleIndex(catalog).rules() if wanted in (None, each.record)):
        if stored.rule:
            views.append(_view(catalog.summary(stored.record), stored.rule, stored.text))
        else:
            catalog.workspace.warn(f"{catalog.workspace.location(stored.record)}: {stored.problem}")
    return views


def _view(record: Summary, rule: Rule, quote: str) -> RuleView:
    return RuleView(
        adr=record["id"],
        location=record["location"],
        status=record["status"],
        kind=rule.kind,
        target=rule.target,
        paths=list(rule.paths),
        language=rule.language,
        exceptions=list(rule.exceptions),
        in_force=record["status"] in BINDING and not record["stated_status"],
        quote=quote,
    )


def add_rules(
    workspace: Workspace, adr_id: RecordId, rules: Sequence[Rule], **options: Unpack[WriteOptions]
) -> Outcome:
    """Write rules into a record. One that it already has is left as it is."""
    with writing(workspace, **options) as (session, call):
        return change_rules(session, call, adr_id, rules, present=True)


def remove_rules(
    workspace: Workspace, adr_id: RecordId, rules: Sequence[Rule], **options: Unpack[WriteOptions]
) -> Outcome:
    """A rule without paths stands for that rule with any paths."""
    with writing(workspace, **options) as (session, call):
        return change_rules(session, call, adr_id, rules, present=False)


def save_rules(
    workspace: Workspace, suggested: Sequence[RuleView], **options: Unpack[WriteOptions]
) -> None:
    """Write suggestions into their records, all or none. Read-only folders are left alone."""
    with writing(workspace, **options) as (session, call):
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
    session: Session, call: Call, adr_id: RecordId, rules: Sequence[Rule], *, present: bool
) -> Outcome:
    """Add or remove rules within a session, and note it in the record's history."""
    if not (rules := list(dict.fromkeys(map(checked, rules)))):
        hint = "Give one, such as --forbid-dependency NAME. See: adrl rule add --help"
        raise BadInput("bad_rule", "No rule was given.", hint)
    record = session.get(adr_id)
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
    names = "; ".join(f"{LABELS[rule.kind].lower()} {rule.target}" for rule in due)
    record = noted(record, call, "edit", reason=f"{'added' if present else 'removed'}: {names}")
    session.put(record)
    session.flush()
    text = RecordText(session.files.read(file) or b"", path)
    session.files.write(file, text.with_rules(due) if present else text.without_rules(due))
    waits = f"{record.id} is proposed, so its rules do not apply yet."
    is_waiting = present and record.status == "proposed"
    return Outcome(record, True, warnings=(waits,) if is_waiting else ())


def suggest_rules(catalog: Catalog, adr_id: RecordId | None = None) -> list[RuleView]:
    """The dead ends in records' own words, as rules that they do not have yet."""
    wanted = None if adr_id is None else catalog.resolve(adr_id)
    known = {(r.record, key_of(r.rule.target)) for r in RuleIndex(catalog).rules() if r.rule}
    dead_ends = DeadEnds(catalog)
    records = {record["file"]: record for record in catalog.summaries()}
    found: dict[str, list[RuleView]] = {record: [] for record in records}
    for record, _, claim in dead_ends.everywhere(wanted):
        if (record, claim.key) not in known:
            known.add((record, claim.key))
            is_unbounded = dead_ends.is_unbounded(record, claim)
            paths = () if is_unbounded else tuple(catalog.stored_fields(record)["scope"])
            # "MongoDB" or "Moment.js" is no package's name, and stands for several.
            is_package = claim.name.islower() and " " not in claim.name
            is_package = is_package and claim.key not in clients()
            rule = Rule("dependency" if is_package else "technology", claim.name, paths)
            found[record].append(_view(records[record], rule, claim.quote))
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
