"""Holds an edit that an agent proposes against the records, for any host."""

from typing import Final, NamedTuple

from lifecycle.integrations.claude.quoting import QUOTED, quoted
from lifecycle.project.workspace import Workspace
from lifecycle.service.enforce import Violation, enforce_edit
from lifecycle.service.queries import Queries

_MOST_FINDINGS: Final = 6


class Answer(NamedTuple):
    """Texts for the agent. At most one is given."""

    denial: str = ""
    warning: str = ""


def check_edit(workspace: Workspace, path: str, before: str, after: str) -> Answer:
    """Only a written rule denies, and only with `deny_edits` under `[enforce]`."""
    with Queries(workspace) as queries:
        result = enforce_edit(queries, path, before, after)
    # Code is often incomplete between two edits, and a bad rule is not this edit's doing.
    found = [each for each in result.findings if each["code"] not in ("unparsable", "bad_rule")]
    if not found:
        return Answer()
    found = sorted(found, key=lambda each: each["severity"])[:_MOST_FINDINGS]
    lines = [QUOTED, *map(_line, found)]
    way_out = (
        "Find another way, or ask the user. They can allow the line with the comment "
        "`adrl: allow ID REASON`, or supersede the decision: "
        '`adrl new "TITLE" --supersedes ID`, then `adrl accept`.'
    )
    if not result.errors:
        opening = "This edit may go against a decision, as inferred from the record's words."
        return Answer(warning="\n".join([opening, *lines, "If it does, tell the user."]))
    if workspace.config.section("enforce").flag("deny_edits"):
        opening = "This edit was denied, since it breaks a rule of an architecture decision."
        return Answer(denial="\n".join([opening, *lines, way_out]))
    opening = "This edit breaks a rule of an architecture decision, so `adrl enforce` will fail."
    return Answer(warning="\n".join([opening, *lines, way_out]))


def _line(finding: Violation) -> str:
    place = f"{finding['file']}:{finding['line']}"
    values = {**finding, "id": finding["adr"], "at": place}
    return quoted(values, "at", "message", "quote", "location", chars=300)
