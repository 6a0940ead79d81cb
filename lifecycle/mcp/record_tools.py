"""The tools for records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from detectors.results import Draft
from detectors.text import shorten
from lifecycle.capture.candidates import stated
from lifecycle.capture.detector import detector_for
from lifecycle.context.summary import DEFAULT_BUDGET, context_for
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, Verdict
from lifecycle.core.errors import BadInput, input_errors
from lifecycle.graph.link import GraphLink
from lifecycle.mcp.project import Actor, Key, RecordId, Result, Tools, returns
from lifecycle.records.views import RecordView, Summary

_SCOPE = (
    "Globs of the files that it binds; `**` is every file, `!glob` an exception."
    " With none, adrl infers them."
)


def _row(record: Result, *keys: str) -> dict[str, object]:
    """In a list, a record has only its summary and these keys. `get` gives the rest."""
    return {key: record[key] for key in (*Summary.__annotations__, *keys)}


class RecordTools(Tools):
    @returns(results=list)
    def search(
        self,
        query: Annotated[str, Field(description="A question or keywords.")],
        status: ADRStatus | None = None,
        limit: Annotated[int, Field(ge=1, le=100)] = 10,
    ) -> Result:
        """Find architecture decisions, best first.

        Use it before choosing a technology or design, and to learn why something is as it is.
        A rejected record says why, and a superseded one names what is now in force.
        """
        with self._project.catalog() as catalog:
            hits = GraphLink(catalog.workspace).search(catalog, query, [status or ""], limit)
        return {"results": [_row(hit, "score", "passage", "why", "now_in_force") for hit in hits]}

    @returns(RecordView)
    def get(self, id: RecordId) -> Result:
        """Read one decision in full, with its links and history."""
        with self._project.catalog() as catalog:
            return catalog.lookup(id)

    @returns(records=list, omitted=int, related=list)
    def context(
        self,
        paths: Annotated[Sequence[str], Field(description="Relative to the project's root.")] = (),
        topic: Annotated[str, Field(description="The task, in a sentence.")] = "",
        budget: Annotated[int, Field(ge=0, description="In characters.")] = DEFAULT_BUDGET,
        infer: Annotated[bool, Field(description="Also records that only seem to apply.")] = True,
    ) -> Result:
        """List the decisions that bind some files or a task, and the rejected ones to avoid.

        Call it before changing those files. Only the `basis` scope was declared by a person, and
        those under `related` are weak links.
        """
        if not paths and not topic.strip():
            raise BadInput("bad_input", "Nothing was asked about.", "Give `paths` or a `topic`.")
        with self._project.catalog() as catalog:
            found = context_for(catalog, paths, topic=topic, budget=budget, infer=infer)
        # Whole decisions would overrun the budget that the shortened text was fitted to.
        share = max(budget // (len(found.records) or 1), 1)
        shown = ("caveats", "why", "matched", "basis", "confidence")
        records = [
            _row(r, *shown) | {"decision": shorten(r["excerpt"], share)} for r in found.records
        ]
        return {"records": records, "omitted": found.omitted, "related": found.related}

    @returns(significant=bool, confidence=float, title=str, decision=str, alternatives=list)
    def detect(
        self,
        answer: Annotated[str, Field(description="An answer, comment or remark.")],
        question: str = "",
    ) -> Result:
        """Judge whether a text holds an architecture decision, and extract it. Stores nothing."""
        with input_errors():
            found = detector_for(self._project.workspace()).detect(question, answer)
        return found.as_json()

    @returns(Summary, changed=bool, warnings=list)
    def record_decision(
        self,
        title: Annotated[str, Field(description='The choice, such as "Use NATS for events".')],
        decision: Annotated[str, Field(description="What is to be done.")],
        rationale: Annotated[str, Field(description="Why this and not the alternatives.")] = "",
        context: Annotated[str, Field(description="The problem that called for it.")] = "",
        alternatives: Sequence[str] = (),
        consequences: Sequence[str] = (),
        scope: Annotated[Sequence[str], Field(description=_SCOPE)] = (),
        supersedes: Annotated[
            Sequence[RecordId], Field(description="Records that it retires once it is accepted.")
        ] = (),
        tags: Sequence[str] = (),
        task_id: str | None = None,
        actor: Actor = None,
        key: Key = None,
    ) -> Result:
        """Record an architecture decision as a proposal, for someone to accept.

        For choices that are costly to reverse or that bind later work. One that is already
        recorded is returned unchanged. Read the warnings: they name rejected look-alikes.
        """
        if not title.strip() or not decision.strip():
            raise BadInput("bad_input", "`title` and `decision` cannot be blank.", "Give both.")
        options, service = self._project.writing_as(actor, key), self._project.records()
        draft = Draft(title, decision, context, rationale, alternatives, consequences=consequences)
        candidate = replace(
            stated(draft),
            supersedes=[str(old) for old in supersedes],
            trigger=ADRTrigger.IMPLEMENTATION_CHOICE,
            command="mcp",
            task_id=task_id,
            tags=tags,
            scope=scope,
            proposed=True,
        )
        (kept,) = service.capture([candidate], **options)
        record = self.get(str(kept.id))
        warnings = list(kept.warnings)
        if not kept.changed:
            warnings.append(
                f"Nothing was written: {kept.id} already says this, and is {kept.status}. "
                "To change it, record the new decision with `supersedes`."
            )
        return {**record, "changed": kept.changed, "also_changed": [], "warnings": warnings}

    @returns(Summary, changed=bool, also_changed=list, warnings=list)
    def transition(
        self,
        id: RecordId,
        event: Literal["accept", "reject", "deprecate", "supersede", "undo"],
        reason: Annotated[str, Field(description="Needed to reject, deprecate or undo.")] = "",
        by: Annotated[
            Sequence[RecordId], Field(description="To supersede: the accepted successors.")
        ] = (),
        actor: Actor = None,
        key: Key = None,
    ) -> Result:
        """Change a decision's status, when the user has decided to.

        Accept or reject a proposal; deprecate or supersede an accepted record; undo a mistake.
        A refusal changes nothing, and says what to do next.
        """
        if by and event != "supersede":
            message = f"`{event}` takes no `by`."
            raise BadInput("bad_input", message, "To name successors, send `supersede`.")
        options, service = self._project.writing_as(actor, key), self._project.records()
        if event == "supersede":
            return service.supersede_by(id, by, reason, **options).as_json()
        move = service.undo if event == "undo" else getattr(service, f"{event}_adr")
        return dict(move(id, reason, **options).as_json())

    @returns(Summary, changed=bool, also_changed=list, warnings=list)
    def verdict(
        self,
        id: RecordId,
        verdict: Verdict,
        evidence: Annotated[str, Field(description="What was measured or observed.")],
        caveats: Annotated[
            Sequence[str], Field(description="What did not hold; needed if partially confirmed.")
        ] = (),
        constraint: Annotated[
            str, Field(description="What was learned; needed if invalidated.")
        ] = "",
        actor: Actor = None,
        key: Key = None,
    ) -> Result:
        """Settle someone else's proposal with evidence. Unless invalidated, it is accepted."""
        options, service = self._project.writing_as(actor, key), self._project.records()
        return service.verdict(id, verdict, evidence, caveats, constraint, **options).as_json()
