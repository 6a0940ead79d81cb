"""The words of the handoff's three fixed layers."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Final
from urllib.parse import quote

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Epic, Layers
from lifecycle.planning.brief_types import RecordInForce
from lifecycle.planning.constraints import constraints_on
from lifecycle.planning.session import EpicSession
from lifecycle.text.markdown_escapes import bullets, line, prose

PAUSE: Final = (
    "The chosen option has failed. Pause the work that depends on the approach, and go on with "
    "the rest, such as tests of the acceptance criteria, until the planner has decided again."
)


def fix_layers(session: EpicSession, epic: Epic) -> Layers:
    return Layers(
        intent=_intent(epic), approach=approach(epic), constraints=_constraints(session, epic)
    )


def approach(epic: Epic) -> str:
    decision = epic.decisions[-1]
    chosen = decision.option
    failures = [
        f"{option.title} ({option.id}) failed: {option.failure.evidence.removesuffix('.')}. "
        f"New constraint: {option.failure.constraint}"
        for option in epic.options
        if option.failure
    ]
    others = {o.id: f"{o.title} ({o.id}): {o.approach}" for o in epic.live_options}
    others.pop(chosen.id, None)
    learned = _list("Learned from failed options", failures)
    if epic.failure:
        return _blocks(PAUSE, learned, _list("Kept candidates", others.values()))
    why = dict.fromkeys(others, "It was not evaluated.") | decision.rivals
    replaces = (
        f" It will supersede {', '.join(decision.supersedes)}." if decision.supersedes else ""
    )
    return _blocks(
        line(f"Chosen: {chosen.title} (option {chosen.id})."),
        prose(chosen.approach),
        line(f"This is the hypothesis {decision.adr}, for the review to settle.{replaces}"),
        f"### Why\n\n{prose(decision.rationale)}",
        _list("Assumptions to test", chosen.assumptions),
        _list("Scope", decision.scope),
        _list("Turned down", (f"{text} ({why[name]})" for name, text in others.items())),
        learned,
    )


def _intent(epic: Epic) -> str:
    return _blocks(
        prose(epic.intent),
        _list("Acceptance criteria", epic.acceptance_criteria),
        _list("Definition of done", epic.definition_of_done),
    )


def _constraints(session: EpicSession, epic: Epic) -> str:
    found = constraints_on(session, epic)
    records = "\n".join(_record(session, epic, record) for record in found["adrs"])
    dead_ends = [f"{d['id']} {d['title']}: {d['why']}" for d in found["dead_ends"]]
    debt = [(item["epic"] == epic.id, f"{item['id']}: {item['text']}") for item in found["debt"]]
    return _blocks(
        f"### Decisions in force\n\n{records or 'None bears on this epic.'}",
        _list("Already rejected", dead_ends),
        _list("Quality thresholds", session.settings.quality),
        _list("Commit rules", session.settings.commit_rules),
        _list("Debt that this epic pays off", (text for is_own, text in debt if is_own)),
        _list("Debt not to worsen", (text for is_own, text in debt if not is_own)),
        _list("Learnings", (f"From {n['epic']}: {n['text']}" for n in found["learnings"])),
    )


def _record(session: EpicSession, epic: Epic, record: RecordInForce) -> str:
    link = os.path.relpath(
        session.workspace.root / record["path"], session.handoff_file(epic.id).parent
    )
    label = " (no stated status)" if record["status"] == ADRStatus.UNKNOWN else ""
    summary = line(f"{record['title']}{label}: {record['decision']}".removesuffix(": "))
    head = f"- [{line(record['id'])}]({quote(Path(link).as_posix())}) {summary}"
    details = [f"Caveat: {caveat}" for caveat in record["caveats"]]
    if record["basis"] not in ("scope", "lane"):
        how = "Inferred" if record["basis"] in ("inferred", "topic") else "Applies"
        details.append(f"{how}: {record['matched']}")
    return "\n".join([head, *(f"  - {line(detail)}" for detail in details)])


def _list(heading: str, texts: Iterable[str]) -> str:
    items = bullets(texts)
    return f"### {heading}\n\n{items}" if items else ""


def _blocks(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
