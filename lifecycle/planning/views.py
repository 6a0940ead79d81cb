"""Epics as `epic list` and `epic show` print them."""

import re
from collections.abc import Iterator
from typing import Final, cast

from lifecycle.core.epic import machine
from lifecycle.core.epic.model import Epic, Option, Review
from lifecycle.core.epic.plan import Plan, Tally, learnings_of
from lifecycle.core.epic.vocabulary import EpicState
from lifecycle.formats.markdown_escapes import bullets, cell, line, prose
from lifecycle.planning.handoff import Handoff
from lifecycle.planning.operations import Effect
from lifecycle.planning.results import EpicResult, EpicSummary, EpicView, Json, OptionView
from lifecycle.planning.session import EpicSession
from lifecycle.planning.turns import turn_of

_START: Final = "<!-- adrl plan v1: rewritten by `adrl epic list --write` -->"
_END: Final = "<!-- end of adrl plan -->"
_OURS: Final = re.compile(
    rf"^{re.escape(_START)}$(?:(?!{re.escape(_START)}).)*?^{re.escape(_END)}$",
    re.MULTILINE | re.DOTALL,
)


def summary_of(plan: Plan, epic: Epic) -> EpicSummary:
    turn = turn_of(plan, epic)
    return {
        "id": epic.id,
        "title": epic.title,
        "state": epic.state.value,
        "fidelity": epic.fidelity.value,
        "lane": epic.lane,
        "order": epic.order,
        "adr": epic.adr,
        "role": turn.role,
        "waits_for": turn.waits_for or (f"the {turn.role}" if turn.role else ""),
        "reason": epic.reason,
    }


def view_of(session: EpicSession, epic: Epic) -> EpicView:
    plan, hypothesis, handoff = session.plan, session.hypothesis(epic), Handoff(session, epic)
    epic = without_scores(epic) if plan.loop_call and plan.loop_call.option else epic
    debt = (item for item in plan.debt if epic.id in (item.source, item.epic))
    view = {
        **summary_of(plan, epic),
        **epic.model_dump(mode="json", exclude={"layers", "resumes_at", "base", "branch"}),
        "options": [option_view(plan, epic, option) for option in epic.options],
        "withdrawn": [option_view(plan, epic, option) for option in epic.withdrawn],
        "reviews": [_review_view(epic, review) for review in epic.reviews],
        "learnings": [learning.text for learning in sorted(learnings_of(epic))],
        "adr_status": hypothesis and hypothesis.status.value,
        "debt": [item.model_dump(mode="json") for item in debt],
        "allowed": machine.allowed_signals(epic),
        "file": session.name(session.epic_file(epic.id)),
        "handoff": session.name(handoff.file) if epic.layers else None,
        "handoff_intact": handoff.is_intact if epic.layers else None,
    }
    return cast(EpicView, view)


def result_of(session: EpicSession, epic: Epic, effect: Effect) -> EpicResult:
    return {
        **view_of(session, epic),
        "changed": effect.changed,
        "also_changed": list(session.records.staged),
        "warnings": list(effect.warnings),
    }


def without_scores(epic: Epic) -> Epic:
    """A copy for a call that makes a pass, which must see no earlier one."""
    return epic.model_copy(
        update={
            "options": [option.model_copy(update={"passes": []}) for option in epic.options],
            "withdrawn": [],
            "decisions": [made.model_copy(update={"rivals": {}}) for made in epic.decisions],
        }
    )


def option_view(plan: Plan, epic: Epic, option: Option) -> OptionView:
    is_live = any(option is live for live in epic.live_options)
    counting = Tally.of(plan, epic, option) if is_live else Tally([])
    decision = None if epic.failure else epic.decision
    standing: str = counting.standing(plan.rules)
    why_not = counting.objection(plan.rules)
    if option.failure:
        standing, why_not = "failed", option.failure.evidence
    elif not is_live:
        standing = "withdrawn"
    elif decision and option.id != decision.option.id:
        why_not = why_not or decision.rivals.get(option.id, "")
    elif decision and epic.state is not EpicState.BLOCKED:
        standing, why_not = "chosen", ""
    passes = [made.model_dump() | {"counts": made in counting.passes} for made in option.passes]
    view = option.model_dump(mode="json") | {
        "passes": [made for made in passes if made["counts"] or option.failure],
        "earlier_passes": [made for made in passes if not (made["counts"] or option.failure)],
        "spread": max(counting.spreads.values(), default=0.0),
        "identical_passes": counting.identical,
        "standing": standing,
        "means": counting.means or Tally(option.passes).means,
        "why_not": why_not,
    }
    return cast(OptionView, view)


def _review_view(epic: Epic, review: Review) -> Json:
    at, decisions, decision = None, iter(epic.decisions), None
    for step in epic.history:
        if step.event in ("lisa_ready", "lisa_redecide"):
            decision = next(decisions, decision)
        if step.number == review.step and step.event.startswith("bart"):
            at = step.model_dump(mode="json")["at"]
            break
    about = {"option": decision and decision.option.id, "adr": decision and decision.adr}
    return review.model_dump(mode="json") | {"at": at} | about


def with_plan(page: str, plan: Plan) -> str:
    """The page with its generated part brought up to date. The rest is its owner's."""
    view = "\n\n".join([_START, *_blocks(plan), _END])
    if _OURS.search(page):
        return _OURS.sub(lambda _: view, page, count=1)
    return f"{page.rstrip() or '# Plan'}\n\n{view}\n"


def _blocks(plan: Plan) -> Iterator[str]:
    epics = plan.in_order()
    rows = [(e.id, e.title, e.lane, e.state, e.fidelity, e.adr or "") for e in epics]
    table = [("Epic", "Title", "Lane", "State", "Fidelity", "ADR"), *rows]
    lines = [f"| {' | '.join(map(cell, row))} |" for row in table]
    yield "\n".join([lines[0], "| --- " * 6 + "|", *lines[1:]])
    for epic in epics:
        yield f"## {epic.id}: {line(epic.title)}"
        yield prose(epic.intent)
        if details := bullets(_details(epic)):
            yield details
    if debt := plan.open_debt():
        yield "## Open debt"
        yield bullets(
            f"{item.id}, from {item.source}, for {item.epic}: {item.text}" for item in debt
        )


def _details(epic: Epic) -> Iterator[str]:
    if epic.reason:
        yield f"Reason: {epic.reason}"
    chosen = epic.decision.option.id if epic.decision else None
    for option in epic.options:
        if option.failure:
            yield f"Failed: {option.title}. {option.failure.constraint}"
        elif option.id == chosen:
            yield f"Chosen: {option.title} ({epic.adr})"
        else:
            yield f"Option: {option.title}"
