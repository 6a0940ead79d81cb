"""What became of a record: why it was turned down, and what stands in its place."""

import re
from typing import Final

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.formats.passages import Passage, passages
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Fields, Summary, is_in_force

_REASON_CHARS: Final = 600
_REASON_HEADING: Final = r"(?i)\brejection\b|\b(?:why|reasons?)\b.*\breject|^why not\W*$|^lessons\b"
_REASON_IN_STATUS: Final = (
    r"(?i)^\W*(?:status\W+)?(?:rejected|declined|withdrawn|abandoned)\W+(\S.*)"
)
_TURNS_DOWN: Final = (
    r"(?i)\b(?:reject|declin|abandon|withdr|(?:no|not|never|cannot|against|because|but|too)\b)"
    r"|n['’]t\b|[^\x00-\x7f]|\b(?:nicht|kein|pas|non|niet)"
)


def why_dropped(catalog: Catalog, fields: Fields) -> str:
    """For a rejected or deprecated record: the reason that was given, and what was learned."""
    status = fields["status"]
    if status not in (ADRStatus.REJECTED, ADRStatus.DEPRECATED):
        return ""
    moves = [e for e in fields["history"] if e["to"] == status and e["from"] != status]
    given = [moves[-1]["reason"], moves[-1]["evidence"]] if moves else []
    parts = [part.strip() for part in (*given, *fields["learnings"]) if part.strip()]
    if not parts and status == ADRStatus.REJECTED:
        parts = [_reason_written_by_hand(fields, catalog.sections(fields["path"]))]
    *earlier, last = dict.fromkeys(parts or [""])
    return " ".join([*(p if p[-1] in ".!?" else f"{p}." for p in earlier), str(last)])


def _reason_written_by_hand(fields: Fields, sections: list[Passage]) -> str:
    for heading, passage in passages(sections, _REASON_CHARS):
        if re.search(_REASON_HEADING, heading):
            return passage
        remark = re.match(_REASON_IN_STATUS, passage) if heading.lower() == "status" else None
        # "Rejected on 2021-03-04" gives no reason.
        if remark and len(re.findall(r"[^\W\d]{2,}", remark[1])) > 2:
            return remark[1]
    # The decision may still be the proposal, which is no reason against itself.
    is_verdict = not fields["history"] and re.search(_TURNS_DOWN, fields["decision"])
    return str(fields["rationale"] or (fields["decision"] if is_verdict else ""))


def now_in_force(catalog: Catalog, retired: Summary) -> list[Summary]:
    """The records in force at the ends of the chains of successors."""
    chain = {retired["id"]: retired}
    waiting = list(retired["superseded_by"])
    for successor in waiting:
        if successor not in chain and (path := catalog.path_of(successor)):
            record = chain[successor] = catalog.summary(path)
            waiting += [] if is_in_force(record) else record["superseded_by"]
    ends = filter(is_in_force, list(chain.values())[1:])
    return sorted(ends, key=lambda record: (record["number"] or 0, record["file"]))
