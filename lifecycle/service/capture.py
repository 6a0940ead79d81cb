"""From an answer, comment or remark to a record, if it holds a decision."""

import datetime as dt
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from lifecycle.core.adr.case import Call
from lifecycle.core.adr.checking import checked_record
from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger, LinkKind
from lifecycle.core.errors import BadInput
from lifecycle.records.session import Session
from lifecycle.service import create
from lifecycle.service.detection import input_errors
from lifecycle.service.duplicates import compare_with_records
from lifecycle.service.warnings import advice_on
from lifecycle.service.writing import derived_key

if TYPE_CHECKING:
    from detectors import DecisionDetector
    from lifecycle.core.adr.model import ADREntity

_REDACTED_FIELDS: Final = ("title", "context", "decision", "rationale")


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
    stated: "ADREntity | Record | None" = None
    #: A reason that was given apart from the answer, such as a note on a chosen option.
    rationale: str = ""
    #: When its source says that it was decided, if that was not just now.
    decided_at: dt.datetime | None = None
    #: The ids of the records that it replaces.
    supersedes: Sequence[str] = ()
    #: Used in place of the detector's title, where the source knows more about the subject.
    title: str = ""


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
    draft: Record | None
    confidence: float
    notes: tuple[str, ...] = ()

    def passed_over(self) -> Captured:
        return Captured(False, None, self.confidence, warnings=self.notes)

    def kept_as(self, record: Record) -> Captured:
        return Captured(
            True,
            record.id,
            self.confidence,
            False,
            record.title,
            record.status.value,
            warnings=self.notes,
        )

    def found_in(self, record: Record) -> Captured:
        """Says so if the record does not stand, as the caller would think the choice in force."""
        kept = self.kept_as(record)
        if record.status in IN_FORCE or self.candidate.proposed:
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
        "title": candidate.title or found.title,
        "context": "\n\n".join(filter(None, (candidate.question, candidate.context))),
        "decision": candidate.answer if candidate.rationale else found.decision,
        "rationale": candidate.rationale or found.rationale,
        "alternatives_considered": list(found.alternatives),
        "confidence": found.confidence,
    }
    return Judgement(candidate, _draft(candidate, content), found.confidence, found.notes)


def _draft(candidate: Candidate, content: dict[str, Any]) -> Record:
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
            results.append(judgement.passed_over())
            continue
        given = f"{call.key}/{position}" if call.key and position else call.key
        key = given or _key_of(judgement.candidate, judgement.draft)
        results.append(_keep(session, judgement, judgement.draft, replace(call, key=key)))
    return results


def _keep(session: Session, judgement: Judgement, draft: Record, call: Call) -> Captured:
    if earlier := session.with_key(call.key):
        return judgement.found_in(earlier)
    neighbours = compare_with_records(session, draft)
    if (twin := neighbours.duplicate) and not judgement.candidate.supersedes:
        return judgement.found_in(twin)._replace(duplicate_of=twin.id)
    is_proposed = judgement.candidate.proposed
    status = ADRStatus.PROPOSED if is_proposed else create.first_status(session, call)
    record = create.create(session, replace(draft, status=status), call)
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


def _key_of(candidate: Candidate, draft: Record) -> str:
    # From the words given and not those extracted, which change with the detector.
    said = (
        (draft.title, draft.decision)
        if candidate.stated
        else (candidate.question, candidate.answer, *candidate.options)
    )
    words = [" ".join(_redacted(text).casefold().split()) for text in said]
    return derived_key("capture", words, candidate.task_id, candidate.feature_id)
