"""The PLAN.md view: each epic at the fidelity that it has reached."""

import re
from collections.abc import Iterator
from typing import Final

from lifecycle.core.epic.model import Epic
from lifecycle.core.epic.plan import Plan
from lifecycle.text.markdown_escapes import bullets, cell, line, prose

_START: Final = "<!-- adrl plan v1: rewritten by `adrl epic list --write` -->"
_END: Final = "<!-- end of adrl plan -->"
_OURS: Final = re.compile(
    rf"^{re.escape(_START)}$(?:(?!{re.escape(_START)}).)*?^{re.escape(_END)}$",
    re.MULTILINE | re.DOTALL,
)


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
