"""A status that a record repeats among its tags, as `accepted` or `status/accepted`."""

import re
from collections.abc import Sequence

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.records.formats.read.page import Page
from lifecycle.records.formats.read.vocabulary import STATUSES
from lifecycle.records.formats.write.splicing import in_case_of


def retagged(tags: Sequence[str], old: ADRStatus, new: ADRStatus) -> list[str]:
    """The tags, with any that says `old` saying `new`."""
    if new is ADRStatus.UNKNOWN:
        return list(tags)
    return [_as_status(tag, old, new) or tag for tag in tags]


def usual_tags(samples: Sequence[Page], status: ADRStatus) -> list[str]:
    """The tag for a new record, where most records repeat their status as one."""
    tags = (_as_status(t, page.status, status) for page in samples for t in page.values["tags"])
    found = [tag for tag in tags if tag]
    return found[:1] if 2 * len(found) > len(samples) else []


def _as_status(tag: str, old: ADRStatus, new: ADRStatus) -> str:
    found = re.fullmatch(r"(#?(?:(?:adr|status|state)[-_/: ]+)*)(.+)", tag, re.IGNORECASE)
    # "review" and "active" are statuses too, but as tags they are more often subjects.
    is_status = found and (found[1].strip("#") or found[2].lower() in (old, "draft", "approved"))
    if not found or not is_status or STATUSES.meaning(found[2]) != old:
        return ""
    return found[1] + in_case_of(found[2], new.capitalize())
