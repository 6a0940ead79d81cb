"""From an answer, comment or remark to a record, if it holds a decision."""

import datetime as dt
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Unpack

from detectors.comparison import compare, rival_names
from detectors.results import Draft
from lifecycle.capture.advice import advice_on
from lifecycle.capture.detector import detector_for
from lifecycle.core.adr.guards import Call
from lifecycle.core.adr.model import ADREntity, checked_record
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger, LinkKind
from lifecycle.core.errors import BadInput, input_errors
from lifecycle.project.workspace import Workspace
from lifecycle.records.operations import create, first_status
from lifecycle.records.session import Session, WriteOptions, derived_key, record_of, writing
from lifecycle.search.query import search

if TYPE_CHECKING:
    from detectors import DecisionDetector


_STANDING: Final = (*IN_FORCE, ADRStatus.PROPOSED)
_MOST_NAMED: Final = 3

_REDACTED_FIELDS: Final = ("title", "context", "decision", "rationale")


class Neighbours(NamedTuple):
    duplicate: ADREntity | None
    similar: list[ADREntity]
    reversed: list[ADREntity]


def draft_of(record: ADREntity) -> Draft:
    parts = record.decision, record.context, record.rationale, record.alternatives_considered
    return Draft(record.title, *parts)


def compare_with_records(session: Session, draft: ADREntity) -> Neighbours:
    parts = [draft.title, draft.decision[:600], *draft.alternatives_considered, draft.context]
    new, duplicates, similar, reversed_ = draft_of(draft), [], [], []
    # With no subject to go by, the earlier choice may share no word with this one.
    queries = filter(None, (parts, rival_names(new)))
    hits = (
        hit
        for query in (" ".join(words)[:2000] for words in queries)
        for hit in search(session.catalog, query, statuses=_STANDING, limit=8, lexical=True)
    )
    found = {hit["id"]: record_of(session.catalog.record(hit["file"])) for hit in hits}
    for record in (found | session.staged).values():
        if record.status not in _STANDING:
            continue
        relation = compare(new, draft_of(record))
        if _is_from_the_same_source(record, draft):
            duplicates.append(record)
        elif relation == "contrary":
            reversed_ += [record] if record.is_in_force else []
        elif relation == "same" and _covers(record, draft):
            duplicates.append(record)
        elif relation != "unrelated":
            similar.append(record)
    return Neighbours(next(iter(duplicates), None), similar[:_MOST_NAMED], reversed_[:_MOST_NAMED])


def _is_from_the_same_source(old: ADREntity, new: ADREntity) -> bool:
    """The same words from the same task or feature, whatever their titles."""
    source = (new.source_task_id, new.source_feature_id)
    opening = new.decision.partition("\n")[0].casefold().split()
    parts = ("context", "rationale", "alternatives_considered")
    return (
        any(source)
        and source == (old.source_task_id, old.source_feature_id)
        and len(opening) > 2
        and opening == old.decision.partition("\n")[0].casefold().split()
        and any(getattr(new, part) and getattr(new, part) == getattr(old, part) for part in parts)
        and _covers(old, new)
    )


def _covers(record: ADREntity, draft: ADREntity) -> bool:
    return set(draft.scope) <= set(record.scope)


@dataclass(frozen=True)
class Candidate:
    """Something that may be a decision. A comment or remark has no question."""

    answer: str
    question: str = ""
    context: str = ""
    #: The choices that the question offered.
    options: Sequence[str] = ()
    trigger: ADRTrigger = ADRTrigger.CLARIFYING_QUESTION
    command: str | None = None
    task_id: str | None = None
    feature_id: str | None = None
    tags: Sequence[str] = ()
    scope: Sequence[str] = ()
    #: For what no person chose: a default, or an agent's remark.
    proposed: bool = False
    #: Content that its source already calls a decision. It is not judged, only kept.
    stated: "ADREntity | None" = None
    #: A reason that was given apart from the answer, such as a note on a chosen option.
    rationale: str = ""
    #: When its source says that it was decided, if that was not just now.
    decided_at: dt.datetime | None = None
    #: The ids of the records that it replaces.
    supersedes: Sequence[str] = ()


def stated(draft: Draft) -> Candidate:
    """A draft that is known to be a decision, so that it is kept without being judged."""
    fields = {
        "title": " ".join(draft.title.split()),
        "context": draft.context,
        "decision": draft.decision,
        "rationale": draft.rationale,
        "alternatives_considered": list(draft.alternatives),
        "consequences": list(draft.consequences),
        "confidence": draft.confidence if draft.source else 1.0,
    }
    return Candidate(draft.decision, stated=checked_record(fields, "The decision"))


class Captured(NamedTuple):
    #: Whether a record holds it. `changed` says whether this call wrote that record.
    captured: bool
    id: str | None
    confidence: float
    changed: bool = False
    title: str | None = None
    status: str | None = None
    #: Set when a record made from other words already says the same.
    duplicate_of: str | None = None
    may_reverse: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    #: Records that seem to say the same, but not surely enough to drop this one.
    may_duplicate: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in self._asdict().items()}


class Judgement(NamedTuple):
    candidate: Candidate
    #: None if it is not a decision.
    draft: ADREntity | None
    confidence: float
    notes: tuple[str, ...] = ()

    def not_a_decision(self) -> Captured:
        return Captured(False, None, self.confidence, warnings=self.notes)

    def kept_as(self, record: ADREntity) -> Captured:
        return Captured(
            True,
            record.id,
            self.confidence,
            False,
            record.title,
            record.status.value,
            warnings=self.notes,
        )

    def found_in(self, record: ADREntity) -> Captured:
        """Says so if the record does not stand, as the caller would think the choice in force."""
        kept = self.kept_as(record)
        if record.is_in_force or self.candidate.proposed:
            return kept
        remedy = (
            f"To put it in force: adrl accept {record.id}"
            if record.status is ADRStatus.PROPOSED
            else "To decide it again, use `adrl new`."
        )
        warning = f"{record.id} already holds this, and is {record.status}. {remedy}"
        return kept._replace(warnings=(*kept.warnings, warning))


def judge(candidate: Candidate, detector: "DecisionDetector") -> Judgement:
    if stated := candidate.stated:
        return Judgement(candidate, _draft(candidate, dict(vars(stated))), stated.confidence)
    if not isinstance(candidate.answer, str):
        raise BadInput("bad_input", "`answer` must be text.", "Pass the answer as a string.")
    said = candidate.answer
    if candidate.rationale:
        said = f"{said.rstrip('.')}. Rationale: {candidate.rationale}"
    with input_errors():
        found = detector.detect(
            candidate.question, said, candidate.context or None, candidate.options
        )
    if not found.significant:
        return Judgement(candidate, None, found.confidence, found.notes)
    content = {
        "title": found.title,
        "context": "\n\n".join(filter(None, (candidate.question, candidate.context))),
        "decision": candidate.answer if candidate.rationale else found.decision,
        "rationale": candidate.rationale or found.rationale,
        "alternatives_considered": list(found.alternatives),
        "confidence": found.confidence,
    }
    # About one in ten of the others is no decision, which is too many to bind.
    candidate = replace(candidate, proposed=candidate.proposed or not found.settled)
    return Judgement(candidate, _draft(candidate, content), found.confidence, found.notes)


def _draft(candidate: Candidate, content: dict[str, Any]) -> ADREntity:
    content |= {name: _redacted(content[name]) for name in _REDACTED_FIELDS}
    for name in ("alternatives_considered", "consequences"):
        content[name] = [_redacted(text) for text in content.get(name, ())]
    source = {
        "created_at": None,
        "decided_at": candidate.decided_at or content.get("decided_at"),
        "links": [
            *content.get("links", ()),
            *({"kind": LinkKind.SUPERSEDES, "target": old} for old in candidate.supersedes),
        ],
        "trigger": candidate.trigger,
        "source_command": candidate.command,
        "source_task_id": candidate.task_id,
        "source_feature_id": candidate.feature_id,
        "tags": [_redacted(tag) for tag in (*content.get("tags", ()), *candidate.tags)],
        "scope": [*content.get("scope", ()), *candidate.scope],
    }
    return checked_record(content | source, "The captured decision")


def _redacted(text: str) -> str:
    """Without secrets, and in one Unicode form. What is not text is left for validation."""
    from detectors.redaction import redact

    return redact(unicodedata.normalize("NFC", text)) if isinstance(text, str) else text


def keep(session: Session, judged: Sequence[Judgement], call: Call) -> list[Captured]:
    results = []
    for position, judgement in enumerate(judged):
        if judgement.draft is None:
            results.append(judgement.not_a_decision())
            continue
        given = f"{call.key}/{position}" if call.key and position else call.key
        key = given or _key_of(judgement.candidate, judgement.draft)
        results.append(_keep(session, judgement, judgement.draft, replace(call, key=key)))
    return results


def _keep(session: Session, judgement: Judgement, draft: ADREntity, call: Call) -> Captured:
    if earlier := session.with_key(call.key):
        return judgement.found_in(earlier)
    neighbours = compare_with_records(session, draft)
    if (twin := neighbours.duplicate) and not judgement.candidate.supersedes:
        return judgement.found_in(twin)._replace(duplicate_of=twin.id)
    is_proposed = judgement.candidate.proposed
    status = ADRStatus.PROPOSED if is_proposed else first_status(session, call)
    record = create(session, draft.replace(status=status), call)
    replaced = record.targets(LinkKind.SUPERSEDES)
    reversed_ = [old for old in neighbours.reversed if old.id not in replaced]
    similar = [old for old in neighbours.similar if old.id not in replaced]
    when = "" if record.status is ADRStatus.ACCEPTED else ", once it is accepted"
    reversals = [
        f'{record.id} may reverse {old.id} "{old.title}". '
        f"If so{when}: adrl supersede {old.id} --by {record.id}"
        for old in reversed_
    ]
    repeats = [
        f'{record.id} may repeat {old.id} "{old.title}". '
        f"If so: adrl supersede {record.id} --by {old.id}"
        for old in similar
    ]
    return judgement.kept_as(record)._replace(
        changed=True,
        may_reverse=tuple(old.id for old in reversed_),
        may_duplicate=tuple(old.id for old in similar),
        warnings=(*judgement.notes, *reversals, *repeats, *advice_on(session, record)),
    )


def _key_of(candidate: Candidate, draft: ADREntity) -> str:
    # From the words given and not those extracted, which change with the detector.
    said = (
        (draft.title, draft.decision)
        if candidate.stated
        else (candidate.question, candidate.answer, *candidate.options)
    )
    words = [" ".join(_redacted(text).casefold().split()) for text in said]
    return derived_key("capture", words, candidate.task_id, candidate.feature_id)


def capture(
    workspace: Workspace,
    candidates: Sequence[Candidate],
    detector: "DecisionDetector | None" = None,
    **options: Unpack[WriteOptions],
) -> list[Captured]:
    """Keep the candidates that are decisions. Running it again adds nothing."""
    detector = detector or detector_for(workspace)
    # Judged before the lock is taken, since an LLM may be slow.
    judged = [judge(candidate, detector) for candidate in candidates]
    if not any(judgement.draft for judgement in judged):
        return [judgement.not_a_decision() for judgement in judged]
    with writing(workspace, **options) as (session, call):
        return keep(session, judged, call)
