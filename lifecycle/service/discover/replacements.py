"""Which tool took the place of one that is gone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

from lifecycle.codebase.packages import words_of
from lifecycle.service.discover.timeline import Moment, Span, Usage, days_between
from lifecycle.service.discover.tools import FILE, LANGUAGE, NO_LANGUAGE

#: How long the old and the new may have run side by side, and how long after the new may come.
_OVERLAP_DAYS: Final = 550
_GAP_DAYS: Final = 45
_REPLACING: Final = re.compile(
    r"(?i)\b(?:replac|switch|swap|migrat|mov(?:e[ds]?|ing) (?:\S+ )?(?:to|from)|instead|in favou?r"
    r"|rather than|port(?:ed)? |convert|use |using )|->|→"
)
#: What is copied into the tree leaves the manifest, and is still used.
_VENDORING: Final = re.compile(r"(?i)\b(?:vendor|inlin)(?:e|ed|ing)?\b")


class Stay(NamedTuple):
    """One stretch of time in which a tool was used."""

    usage: Usage
    span: Span


def successors(usages: Sequence[Usage]) -> list[tuple[Stay, Stay | None]]:
    """Each stay that has ended, with the one that replaced it if any did."""
    stays = [Stay(usage, span) for usage in usages for span in usage.spans]
    by_role: dict[str, list[Stay]] = defaultdict(list)
    by_position: dict[int, list[Stay]] = defaultdict(list)
    for stay in stays:
        by_role[stay.usage.tool.role].append(stay)
        by_position[stay.span.start.position].append(stay)
    pairs = []
    for old in stays:
        if (end := old.span.end) and not _VENDORING.search(end.commit.subject):
            rivals = by_role[old.usage.tool.role] if old.usage.tool.role else []
            near = (s for at in range(end.position - 20, end.position + 1) for s in by_position[at])
            scored = [(_fit(old, end, new), new) for new in (*rivals, *near)]
            fit, new = max(scored, key=lambda pair: pair[0], default=(0, None))
            pairs.append((old, new if fit > 0 else None))
    return pairs


def _fit(old: Stay, end: Moment, new: Stay) -> float:
    """Above 0 if `new` replaced `old`. The surer, the higher."""
    start, its_end = new.span.start, new.span.end
    outlives = its_end is None or its_end.position > end.position
    if new.usage is old.usage or start.position <= old.span.start.position or not outlives:
        return 0
    overlap = days_between(start.landing.date, end.landing.date)
    is_same_commit = start.commit is end.commit
    if old.usage.tool.role and old.usage.tool.role == new.usage.tool.role:
        is_said = _says_so(old.usage, new.usage, start, end)
        # A tool that came back was not replaced, unless someone said that it was.
        is_near = -_GAP_DAYS <= overlap <= _OVERLAP_DAYS and old.span is old.usage.spans[-1]
        is_near = is_near or start.position == end.position
        if (is_near or (is_said and overlap > 0)) and _share_a_platform(old.usage, new.usage):
            return 2 + 2 * is_said + is_same_commit + 1 / (2 + abs(overlap))
        return 0
    tools = old.usage.tool, new.usage.tool
    if any(tool.role == LANGUAGE or tool.is_client for tool in tools):
        return 0
    if not _share_a_platform(old.usage, new.usage):
        return 0
    if _says_so(old.usage, new.usage, start, end):
        return 1.5 + is_same_commit / 4
    return 1 if is_same_commit and _is_a_swap(old.usage, new.usage, end) else 0


def announces(moment: Moment, old: Usage) -> bool:
    """Whether the commit that brought a tool says that it is to replace `old`."""
    subjects = moment.commit.subject, moment.landing.subject
    return any(_REPLACING.search(subject) and old.is_named_in(subject) for subject in subjects)


def _says_so(old: Usage, new: Usage, start: Moment, end: Moment) -> bool:
    commits = (end.commit, end.landing, start.commit, start.landing)
    texts = [commit.subject for commit in commits] + re.split(r"\n\n|\n\W|\. ", end.commit.body)
    return any(
        _REPLACING.search(text) and new.is_named_in(text) and old.is_named_in(text)
        for text in texts
    )


def _is_a_swap(old: Usage, new: Usage, end: Moment) -> bool:
    """One package for another, under a subject that speaks of replacing and names either."""
    changes, subject = end.commit.changes, end.commit.subject
    removed = {t.name for change in changes for t in change.removed if t.ecosystem != FILE}
    added = {t.name for change in changes for t in change.added if t.ecosystem != FILE}
    others = removed - added - {t.name for t in old.traces}
    is_named = new.is_named_in(subject) or (old.is_named_in(subject) and len(added - removed) == 1)
    is_alike = not (old.tool.role and new.tool.role) and old.is_dev == new.is_dev
    is_one_for_one = not others and bool(old.packages) == bool(new.packages)
    return is_alike and is_one_for_one and is_named and bool(_REPLACING.search(subject))


def _share_a_platform(old: Usage, new: Usage) -> bool:
    """Jest does not replace pytest. A database or a CI service belongs to no language."""
    ours, theirs = ({t.ecosystem for t in usage.traces} - NO_LANGUAGE for usage in (old, new))
    return not ours or not theirs or bool(ours & theirs)


def is_renaming(old: Usage, new: Usage) -> bool:
    """A fork, a new scope or a new major version of the same thing."""
    if old.tool.role and new.tool.role and not old.tool.is_client:
        return False
    ours, theirs = (
        {re.sub(r"\d+$", "", word) for word in words_of(usage.tool.name.rpartition("/")[2])}
        for usage in (old, new)
    )
    return ours <= theirs or theirs <= ours
