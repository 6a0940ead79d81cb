"""A state machine that drives the real store through the ADR lifecycle, beside the model."""

import itertools
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Final, NamedTuple

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from detectors import DecisionDetector
from lifecycle.api import SyncADRService
from lifecycle.capture.candidates import Candidate
from lifecycle.capture.detector import detector_for
from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.records.session import Outcome
from lifecycle.testing import strategies
from lifecycle.testing.harness import LEGAL_MOVES, Harness, check_records, pick

VERDICTS = ("confirmed", "partially_confirmed", "invalidated")

_MOST_RECORDS: Final = 7
#: The fields that the store fills in, and so differ from a draft's.
_IDENTITY: Final = {"id", "number", "path", "location"}
_ASSIGNED: Final = _IDENTITY | {"date", "decided_at", "history", "links", "supersedes"}


class Action(NamedTuple):
    record: str
    event: str
    actor: str
    reason: str = ""
    evidence: str = ""
    caveat: str = ""
    constraint: str = ""
    by: tuple[str, ...] = ()

    @property
    def payload(self) -> tuple[object, ...]:
        return (self.event, *self[3:-1], frozenset(self.by))


@dataclass
class Record:
    status: str
    author: str | None
    has_decision: bool
    supersedes: set[str] = field(default_factory=set)
    superseded_by: set[str] = field(default_factory=set)
    learnings: set[str] = field(default_factory=set)
    #: The statuses that `undo` leads back through, each with the event that left it.
    earlier: list[tuple[str, str]] = field(default_factory=list)
    changes: list[Action] = field(default_factory=list)


class ADRModel:
    def __init__(self, permissions: dict[str, list[str]]) -> None:
        self.records: dict[str, Record] = {}
        self.permissions = permissions

    def may(self, actor: str, event: str) -> bool:
        names = [event]
        if event in VERDICTS:
            names += ["verdict", "reject" if event == "invalidated" else "accept"]
        reserved = (self.permissions[name] for name in names if name in self.permissions)
        return actor.casefold() in map(str.casefold, next(reserved, [actor]))

    def is_repeat(self, action: Action) -> bool:
        changes = self.records[action.record].changes
        return bool(changes) and changes[-1].payload == action.payload

    def objections(self, action: Action) -> set[str]:
        """The codes of every rule that the action breaks."""
        record = self.records[action.record]
        # Unless it is reserved itself, `undo` takes the right to the event that it takes back.
        takes_back = action.event == "undo" and record.earlier and "undo" not in self.permissions
        if not self.may(action.actor, record.earlier[-1][1] if takes_back else action.event):
            return {"actor_not_allowed"}
        if self.is_repeat(action):
            return set()
        if action.event == "undo" and not record.earlier:
            return {"nothing_to_undo"}
        if action.event != "undo" and record.status not in LEGAL_MOVES[action.event][0]:
            return {"illegal_transition"}
        return {code for code, is_broken in self._rules(record, action) if is_broken}

    def _rules(self, record: Record, action: Action) -> Iterator[tuple[str, bool]]:
        event = action.event
        yield "no_reason", event in ("reject", "deprecate", "undo") and not action.reason.strip()
        if event in VERDICTS:
            yield "no_evidence", not action.evidence.strip()
            yield "self_review", action.actor == record.author
            yield "no_caveat", event == "partially_confirmed" and not action.caveat.strip()
            yield "no_constraint", event == "invalidated" and not action.constraint.strip()
        if event in ("accept", "confirmed", "partially_confirmed"):
            yield "no_decision", not record.has_decision
            yield from self.retiring_rules(record.supersedes, action.actor)
        if event == "supersede":
            yield "no_successor", not action.by
            yield "self_supersession", action.record in action.by
            yield "supersession_cycle", bool(self._ancestors(action.record) & set(action.by))
            statuses = {self.records[name].status for name in action.by}
            yield "successor_not_accepted", bool(statuses - {"accepted"})

    def retiring_rules(self, predecessors: set[str], actor: str) -> Iterator[tuple[str, bool]]:
        statuses = {self.records[name].status for name in predecessors}
        yield "already_superseded", "superseded" in statuses
        yield "predecessor_rejected", "rejected" in statuses
        yield "actor_not_allowed", bool(predecessors) and not self.may(actor, "supersede")

    def _ancestors(self, name: str) -> set[str]:
        direct = self.records[name].supersedes
        return direct.union(*map(self._ancestors, direct))

    def add(self, name: str, record: Record) -> None:
        self.records[name] = record
        if record.status == "accepted":
            self._retire_predecessors(name)

    def apply(self, action: Action) -> None:
        if self.is_repeat(action):
            return
        name, record = action.record, self.records[action.record]
        record.changes.append(action)
        if action.event == "undo":
            self._undo(action)
            return
        record.earlier.append((record.status, action.event))
        record.status = LEGAL_MOVES[action.event][1]
        record.learnings |= {action.constraint} - {""}
        record.superseded_by |= set(action.by)
        for successor in action.by:
            self.records[successor].supersedes.add(name)
        if record.status == "accepted":
            self._retire_predecessors(name)

    def _retire_predecessors(self, name: str) -> None:
        for old in sorted(self.records[name].supersedes):
            self.apply(Action(old, "supersede", "", by=(name,)))

    def _undo(self, action: Action) -> None:
        name, record = action.record, self.records[action.record]
        left, record.status = record.status, record.earlier.pop()[0]
        for successor in (self.records[other] for other in record.superseded_by):
            if successor.status not in ("proposed", "unknown"):
                successor.supersedes.discard(name)
        record.superseded_by = set()
        for old in sorted(record.supersedes) if left == "accepted" else ():
            if self.records[old].superseded_by == {name}:
                self.apply(action._replace(record=old))
            self.records[old].superseded_by.discard(name)


class ADRStateMachine(Harness):
    """Subclass it to set `config` or `detector`, or to add rules, then pass it to `run`."""

    #: Judges the answers that are captured. By default, the offline chain that `config` sets up.
    detector: ClassVar[DecisionDetector | None] = None

    def __init__(self) -> None:
        super().__init__()
        reserved = tomllib.loads(self.config).get("permissions", {})
        lists = {event: [who] if isinstance(who, str) else who for event, who in reserved.items()}
        self.model = ADRModel(lists)
        self.actors = sorted({"ann", "ben", *itertools.chain(*lists.values())})
        self._keys = (f"key-{n}" for n in itertools.count())
        self._tried: set[tuple[str, str]] = set()

    def tour(self) -> None:
        """Records in each standing, and successors that must not be accepted."""
        events = ("accept", "reject", "supersede")
        permitted = (a for a in self.actors if all(self.model.may(a, event) for event in events))
        if not (actor := next(permitted, None)):
            return
        for status, decision, old in (
            ("accepted", "A", None),
            ("proposed", "", None),
            ("proposed", "B", "ADR-0001"),
            ("accepted", "C", "ADR-0001"),
            ("proposed", "D", "ADR-0004"),
        ):
            draft = ADREntity(title="Tour", status=ADRStatus(status), decision=decision)
            self._create(draft, old, actor)
            self.each_guard_holds_on_its_own()
        self.answer_a_request("Tour", {})
        self.store_agrees_with_the_model()

    @initialize(has_foreign_file=st.booleans())
    def start(self, has_foreign_file: bool) -> None:
        if has_foreign_file:
            folder = self.service.workspace.folder
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "0001-by-hand.md").write_text("# By hand\n\n## Decision\n\nKeep it.\n")
            self.model.add("ADR-0001", Record("unknown", None, has_decision=True))

    @precondition(lambda self: len(self.model.records) < _MOST_RECORDS)
    @rule(draft=strategies.records(decision=st.just("") | strategies.statements()), data=st.data())
    def create(self, draft: ADREntity, data: st.DataObject) -> None:
        actor = pick(data, "actor", self.actors)
        self._create(draft, pick(data, "supersedes", [*self.model.records, None]), actor)

    def _create(self, draft: ADREntity, old: str | None, actor: str) -> None:
        predecessors = {old} if old else set()
        linked = draft.linked(LinkKind.SUPERSEDES, old) if old else draft
        call = partial(self.service.create_adr, linked, actor=actor, key=next(self._keys))
        rules = [("actor_not_allowed", not self.model.may(actor, "accept"))]
        rules += self.model.retiring_rules(predecessors, actor)
        if draft.status == "accepted" and (codes := {code for code, broken in rules if broken}):
            self.expect_refusal(call, codes, "create")
            return
        name = self.expect_once(call, "create")
        assert name not in self.model.records, f"{name} was given out twice"
        stored = self.service.get_adr(name)
        assert stored and stored.model_dump(exclude=_ASSIGNED) == draft.model_dump(
            exclude=_ASSIGNED
        )
        self.model.add(name, Record(draft.status.value, actor, bool(draft.decision), predecessors))

    @precondition(lambda self: len(self.model.records) < _MOST_RECORDS)
    @rule(exchange=strategies.exchanges(), proposed=st.booleans())
    def capture(self, exchange: tuple[str, str], proposed: bool) -> None:
        detector = self.detector or detector_for(self.service.workspace, offline=True)
        detection = detector.detect(*exchange)
        failures = [note for note in detection.notes if "stage failed" in note]
        assert not failures, failures
        candidate = Candidate(exchange[1], exchange[0], proposed=proposed)
        call = partial(self.service.capture, [candidate], detector, actor="ann")
        [result] = self.expect_once(call, "capture")
        assert result.captured == detection.significant and 0 <= result.confidence <= 1
        if result.changed:
            assert result.status == "proposed" or (not proposed and self.model.may("ann", "accept"))
            self.model.add(str(result.id), Record(str(result.status), "ann", has_decision=True))

    @precondition(lambda self: self.model.records)
    @rule(text=strategies.statements(), data=st.data())
    def move(self, text: str, data: st.DataObject) -> None:
        """Something that the model allows. Picked by event first, so that each is as likely."""
        allowed = [action for action in self._actions(text) if not self.model.objections(action)]
        if allowed:
            event = pick(data, "event", sorted({action.event for action in allowed}))
            action = pick(data, "action", (each for each in allowed if each.event == event))
            outcome = self.expect_once(partial(self._send, action), action)
            assert outcome.changed != self.model.is_repeat(action), f"{action}: `changed` is wrong"
            self.model.apply(action)

    @precondition(lambda self: self.model.records)
    @rule(data=st.data())
    def attempt_a_forbidden_move(self, data: st.DataObject) -> None:
        action = pick(data, "action", filter(self.model.objections, self._actions("why")))
        self.expect_refusal(partial(self._send, action), self.model.objections(action), action)

    @precondition(lambda self: self.model.records)
    @rule(text=strategies.statements(), data=st.data())
    def edit(self, text: str, data: st.DataObject) -> None:
        name = pick(data, "record", self.model.records)
        field = pick(data, "field", ["title", "context", "decision", "rationale"])
        call = partial(self.service.edit_adr, name, {field: text}, actor="ben")
        status = self.model.records[name].status
        right = "reject" if status == "rejected" else "accept"
        is_change = text != getattr(self.service.get_adr(name), field)
        needs_right = is_change and field != "context" and status != "proposed"
        if needs_right and not self.model.may("ben", right):
            self.expect_refusal(call, {"actor_not_allowed"}, "edit")
            return
        self.expect_once(call, "edit")
        assert getattr(self.service.get_adr(name), field) == text
        self.model.records[name].has_decision |= field == "decision"

    @rule(text=strategies.statements(), more=st.sampled_from([{}, {"status": "rejected"}]))
    def answer_a_request(self, text: str, more: dict[str, str]) -> None:
        """No answer changes a file, and so a status. Its rule binds only once it is kept."""
        if not (request := self.service.assist_next(kind="distill")):
            return
        glob, quote = f"{next(self._keys)}.lock", request["material"]["record"]["text"][:500]
        bad, good = ({"file": name, "text": ""} for name in (glob, "other"))
        forbidden = {"kind": "path", "target": glob, "quote": quote}
        rules = [{**forbidden, "violates": bad, "complies": good}]
        before = self.snapshot(), self.service.list_rules()
        answer = {"summary": text[:200], "rules": rules, **more}
        result = self.service.assist_answer(request["id"], answer)
        assert (self.snapshot(), self.service.list_rules()) == before, "an answer binds"
        assert not (more and result["accepted"]), "an answer with a status was accepted"
        keepers = [actor for actor in self.actors if self.model.may(actor, "accept")]
        if result["items"] and keepers:
            keep = partial(self.service.inbox_keep, result["items"], actor=keepers[0])
            self.expect_once(keep, "keep")
            assert glob in [each["target"] for each in self.service.list_rules()]

    @precondition(lambda self: self.model.records)
    @rule()
    def reopen_without_the_index(self) -> None:
        fresh = SyncADRService(workspace=self.open_workspace(next(self._keys)))
        assert fresh.list_adrs() == self.service.list_adrs()
        assert [finding for finding in fresh.check() if finding.severity == "error"] == []

    @invariant()
    def each_guard_holds_on_its_own(self) -> None:
        """Chance seldom breaks exactly one rule, so each such move is tried once it is possible."""
        for action in self._actions("why"):
            codes = self.model.objections(action)
            if len(codes) == 1 and (trial := (action.event, *codes)) not in self._tried:
                self._tried.add((trial[0], trial[1]))
                self.expect_refusal(partial(self._send, action), codes, action)

    @invariant()
    def store_agrees_with_the_model(self) -> None:
        stored = {record.id: record for record in check_records(self.service)}
        assert stored.keys() == self.model.records.keys()
        for name, expected in self.model.records.items():
            record = stored[name]
            changes = [e.event for e in record.history if e.from_ not in (None, e.to)]
            assert record.status == expected.status, name
            assert changes == [action.event for action in expected.changes], name
            assert set(record.targets(LinkKind.SUPERSEDES)) == expected.supersedes, name
            assert set(record.targets(LinkKind.SUPERSEDED_BY)) == expected.superseded_by, name
            assert set(record.learnings) == expected.learnings, name

    def _actions(self, text: str) -> Iterator[Action]:
        names = list(self.model.records)
        groups = [(), *zip(names), *itertools.pairwise(names)]
        for name, actor in itertools.product(names, self.actors):
            yield Action(name, "accept", actor)
            yield from (Action(name, "supersede", actor, by=group) for group in groups)
            for words in (text, ""):
                for event in ("reject", "deprecate", "undo"):
                    yield Action(name, event, actor, reason=words)
                yield Action(name, "confirmed", actor, evidence=words)
                for more in (text, ""):
                    yield Action(name, "partially_confirmed", actor, evidence=words, caveat=more)
                    yield Action(name, "invalidated", actor, evidence=words, constraint=more)

    def _send(self, action: Action) -> Outcome:
        service, name, actor = self.service, action.record, action.actor
        if action.event in VERDICTS:
            details = (action.evidence, [action.caveat], action.constraint)
            return service.verdict(name, action.event, *details, actor=actor)
        if action.event == "supersede":
            return service.supersede_by(name, action.by, actor=actor)
        send = service.undo if action.event == "undo" else getattr(service, f"{action.event}_adr")
        outcome: Outcome = send(name, action.reason, actor=actor)
        return outcome
