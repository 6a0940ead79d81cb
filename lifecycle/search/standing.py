"""What became of a record: why it was turned down, and what stands in its place."""

from typing import Any

from lifecycle.core.vocabulary import IN_FORCE, ADRStatus
from lifecycle.records.catalog import Catalog, Summary


def why_dropped(fields: dict[str, Any]) -> str:
    """For a rejected or deprecated record: the reason that was given, and what was learned."""
    status = fields["status"]
    if status not in (ADRStatus.REJECTED, ADRStatus.DEPRECATED):
        return ""
    moves = [e for e in fields["history"] if e["to"] == status and e["from"] != status]
    given = [moves[-1]["reason"], moves[-1]["evidence"]] if moves else []
    parts = [part.strip() for part in (*given, *fields["learnings"]) if part.strip()]
    if not parts and status == ADRStatus.REJECTED:
        # Written by hand: the outcome section is where such a record explains itself.
        parts = [fields["rationale"] or ("" if fields["history"] else fields["decision"])]
    *earlier, last = dict.fromkeys(parts or [""])
    return " ".join([*(p if p[-1] in ".!?" else f"{p}." for p in earlier), str(last)])


def now_in_force(catalog: Catalog, retired: Summary) -> list[Summary]:
    """The records in force at the ends of the chains of successors."""
    found, seen, waiting = [], {retired["file"]}, list(retired["superseded_by"])
    for record_id in waiting:
        path = catalog.path_of(record_id)
        if path is None or path in seen:
            continue
        seen.add(path)
        successor = catalog.summary(path)
        if successor["status"] in IN_FORCE:
            found.append(successor)
        else:
            waiting += successor["superseded_by"]
    return found
