"""Candidates from the tools that came and went: adopted, replaced, dropped and dead ends."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from detectors.text import counted
from lifecycle.codebase.packages import words_of
from lifecycle.discover.candidate import Discovery, Evidence, in_words
from lifecycle.discover.commits import Commit
from lifecycle.discover.messages import headline, reason_in
from lifecycle.discover.timeline import (
    TRIAL_DAYS,
    Moment,
    Reach,
    Span,
    Usage,
    days_between,
    deliberation,
    globs_for,
    tool_weight,
)
from lifecycle.discover.traces import ACTION, FILE, LANGUAGE, NO_LANGUAGE, RESOURCE

#: How long the old and the new may have run side by side, and how long after the new may come.
_OVERLAP_DAYS: Final = 550
_GAP_DAYS: Final = 45
_REPLACING: Final = re.compile(
    r"(?i)\b(?:replac|switch|swap|migrat|mov(?:e[ds]?|ing) (?:\S+ )?(?:to|from)|instead|in favou?r"
    r"|rather than|port(?:ed)? |convert|use |using )|->|→"
)
#: What is copied into the tree leaves the manifest, and is still used.
_VENDORING: Final = re.compile(r"(?i)\b(?:vendor|inlin)(?:e|ed|ing)?\b")

#: What is left of the weight of a decision that was itself overturned.
_OVERTURNED: Final = 0.55
_MOST_PACKAGES: Final = 8
_FIRST_COMMITS: Final = 20
_MOST_AT_ONCE: Final = 4
_FEWEST_FILES_OF_A_LANGUAGE: Final = 8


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
    if is_same_commit and is_renaming(old.usage, new.usage):
        return 1.25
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


def choices(usages: Sequence[Usage], reach: Reach) -> Iterator[Discovery]:
    usages = [usage for usage in usages if not _is_a_stray_script(usage)]
    replaced: dict[tuple[Usage, int], list[Stay]] = defaultdict(list)
    dropped: dict[tuple[str, str], list[Stay]] = defaultdict(list)
    renamed = set()
    for old, new in successors(usages):
        if _lives_on(old, new, reach):
            continue
        if new and is_renaming(old.usage, new.usage):
            renamed.add(new.usage)
        elif new:
            replaced[new.usage, new.usage.spans.index(new.span)].append(old)
        elif old.span.end and old.span is old.usage.spans[-1] and not old.usage.tool.is_client:
            dropped[old.span.end.commit.sha, _group(old.usage)].append(old)
    for (usage, position), olds in replaced.items():
        yield _replacement(olds, Stay(usage, usage.spans[position]), reach)
    yield from (_removal(olds, reach) for olds in dropped.values())
    adopted: dict[tuple[str, str], list[Usage]] = defaultdict(list)
    for usage in usages:
        is_successor = usage in renamed or (usage, len(usage.spans) - 1) in replaced
        if not (usage.end or usage.tool.is_client or is_successor):
            adopted[usage.start.commit.sha, _group(usage)].append(usage)
    yield from (_adoption(together, reach) for together in adopted.values())


def _lives_on(old: Stay, new: Stay | None, reach: Reach) -> bool:
    """What left a manifest may still be run or imported, unless its replacement was announced."""
    end = old.usage.end
    if end is None or (new and old.usage.is_named_in(f"{end.commit.subject} {end.commit.body}")):
        return False
    return reach.is_still_used(old.usage)


def _group(usage: Usage) -> str:
    """Tools of one group that come or go in one commit are one decision."""
    if usage.tool.role:
        return usage.tool.role
    # `@scope/a` and `@scope/b`, or `grep-cli` and `grep-regex`.
    return re.split(r"(?<=\w)[/.]" if re.search("[/.]", usage.tool.name) else "-", usage.tool.name)[
        0
    ]


def _is_a_stray_script(usage: Usage) -> bool:
    if usage.tool.role != LANGUAGE:
        return False
    if usage.packages:
        # A compiler may be there only to check declarations or tests.
        return all(trace.is_dev for trace in usage.traces if trace.ecosystem == FILE)
    return usage.most_places < _FEWEST_FILES_OF_A_LANGUAGE or usage.is_dev


def _adoption(usages: list[Usage], reach: Reach) -> Discovery:
    usages.sort(key=lambda usage: (-tool_weight(usage, reach), usage.tool.name))
    first = usages[0]
    # A tool that left the manifests without a word, and came back, was in use all along.
    was_given_up = any(s.end and first.is_named_in(s.end.commit.subject) for s in first.spans)
    start = first.start if was_given_up else first.spans[0].start
    # A revert argues against what it undoes, and not for the tool that it brings back.
    reason = "" if start.commit.subject.lower().startswith("revert") else _reason(usages, [start])
    weight = tool_weight(first, reach) + deliberation(usages, [start], reason)
    title = f"Use {_names(usages)} {first.tool.role}".strip()
    evidence, story = (
        _evidence([start, *(usage.start for usage in usages)]),
        _told(usages, "added", start),
    )
    earlier = _use_before_declared(first, reach)
    date = _date(start)
    if earlier or _is_declared_in_bulk(first):
        date, story = None, _told(usages, "declared", start)
    brings_it = rf"(?i)(?:add|use|introduce) {re.escape(first.tool.name)}(?: |$)"
    if earlier and re.match(brings_it, headline(earlier.subject)):
        date, evidence = earlier.date, [Evidence(earlier.sha, ""), *evidence]
        story = f'{first.tool.name} came on {date}, in "{earlier.subject}". {story}'
    return Discovery(
        key=f"use {min(usage.tool.name for usage in usages)}",
        title=title,
        kind="adopted",
        date=date,
        evidence=evidence,
        weight=weight,
        chosen=_packages(usages),
        rationale=reason,
        scope=reach.scope(usages),
        context=f"{story} {_use_today(usages, reach)}".strip(),
        decision=f"{title}.",
        usages=usages,
    )


def _use_before_declared(usage: Usage, reach: Reach) -> Commit | None:
    """The first commit to work on a tool long before a manifest held it, if several did."""
    declared = usage.start
    earlier = [
        commit
        for commit in reach.mentions(usage)
        if commit.date and days_between(commit.date, declared.commit.date) > TRIAL_DAYS
    ]
    # One that was given up in between was taken up anew.
    removal = rf"(?i)(?:remove|drop) {re.escape(usage.tool.name)}$"
    is_new = len(usage.spans) > 1 or any(re.match(removal, headline(c.subject)) for c in earlier)
    if len(earlier) < 2 or is_new or not declared.is_dated:
        return None
    return min(earlier, key=lambda commit: (commit.date, commit.sha))


def _is_declared_in_bulk(usage: Usage) -> bool:
    """A later commit that lists many packages, and names none, mostly declares what was in use."""
    start = usage.start
    added = {trace.name for change in start.commit.changes for trace in change.added}
    is_named = usage.is_named_in(start.commit.subject)
    return start.position > _FIRST_COMMITS and len(added) > _MOST_AT_ONCE and not is_named


def _replacement(olds: list[Stay], new: Stay, reach: Reach) -> Discovery:
    olds.sort(key=lambda old: (-tool_weight(old.usage, reach), old.usage.tool.name))
    gone = list(dict.fromkeys(old.usage for old in olds))
    ends = [old.span.end for old in olds if old.span.end]
    start, last = new.span.start, max(ends, key=lambda end: end.position)
    moments = [start, *ends]
    reason = _reason([new.usage, *gone], moments)
    is_known = bool(new.usage.tool.role and gone[0].tool.role)
    weight = max(tool_weight(new.usage, reach), tool_weight(gone[0], reach)) + (
        2 if is_known else 1.2
    )
    weight += deliberation([new.usage, *gone], moments, reason)
    lasted = max(days_between(old.span.start.landing.date, last.landing.date) for old in olds)
    weight -= 1.5 * (lasted < 14)
    role = new.usage.tool.role if new.usage.tool.role == gone[0].tool.role else ""
    title = f"Replace {_names(gone)} with {new.usage.tool.name} {role}".strip()
    story = (
        []
        if any(end.commit is start.commit for end in ends)
        else [_told([new.usage], "added", start)]
    )
    for end in sorted({end.commit.sha: end for end in ends}.values(), key=lambda end: end.position):
        left = [old.usage for old in olds if old.span.end and old.span.end.commit is end.commit]
        verb = f"replaced with {new.usage.tool.name}" if end.commit is start.commit else "removed"
        story.append(_told(left, verb, end))
    ended = new.span.end
    story.append(_told([new.usage], "removed", ended) if ended else _use_today([new.usage], reach))
    # Kept without this, it would read as a choice that still holds.
    title += f" (until {ended.commit.date[:4]})" if ended else ""
    finished = max(start, ends[0], key=lambda moment: moment.position)
    decided = start if announces(start, gone[0]) else finished
    still_gone = [usage for usage in gone if usage.end and not reach.is_still_used(usage)]
    return Discovery(
        key=f"replace {min(usage.tool.name for usage in gone)} with {new.usage.tool.name}",
        title=title,
        kind="replaced",
        date=_date(decided),
        evidence=_evidence(moments),
        weight=weight * (_OVERTURNED if ended else 1) * (1 if gone[0].end else _OVERTURNED),
        chosen=_packages([new.usage]),
        replaced=_packages(gone),
        rationale=reason,
        scope=reach.scope([new.usage]) or _manifests(moments, reach),
        context=" ".join(story).strip(),
        decision=" ".join(
            filter(None, ("Use", new.usage.tool.name, role, "instead of", f"{_names(gone)}."))
        ),
        alternatives=[usage.tool.name for usage in gone],
        forbids=_forbidden(still_gone),
        usages=[new.usage, *gone],
    )


def _removal(olds: list[Stay], reach: Reach) -> Discovery:
    olds.sort(key=lambda old: (-tool_weight(old.usage, reach), old.usage.tool.name))
    gone = [old.usage for old in olds]
    start, end = olds[0].span.start, olds[0].span.end
    assert end
    reason = _reason(gone, [end])
    lasted = days_between(start.landing.date, end.landing.date)
    is_trial = start.is_dated and lasted < TRIAL_DAYS
    is_said = any(usage.is_named_in(end.commit.subject) for usage in gone)
    weight = tool_weight(gone[0], reach) * (0.8 if is_said else 0.5) + deliberation(
        gone, [end], reason
    )
    # Clearing away what nothing used decides nothing.
    is_tidying = re.search(r"(?i)\bunused|\bunneeded|\bunnecessary|\bclean", end.commit.subject)
    weight -= 1.5 * bool(is_tidying) + 1.0 * (is_trial and not reason)
    # Work on it went on, so it is still there in some form that no manifest shows.
    later = sum(commit.date > end.landing.date for commit in reach.mentions(gone[0]))
    weight *= 0.5 if later > 3 else 1
    title = f"{'Abandon' if is_trial else 'Stop using'} {_names(gone)}"
    return Discovery(
        key=f"drop {min(usage.tool.name for usage in gone)}",
        title=title,
        kind="dead_end" if is_trial else "dropped",
        date=_date(end),
        evidence=_evidence([start, end]),
        weight=weight,
        replaced=_packages(gone),
        rationale=reason,
        scope=_manifests([end], reach),
        context=f"{_told(gone, 'added', start)} {_told(gone, 'removed', end)}",
        decision=f"Do not use {_names(gone)}.",
        forbids=_forbidden(gone),
        usages=gone,
    )


def _reason(usages: Sequence[Usage], moments: Sequence[Moment]) -> str:
    def is_about(text: str) -> bool:
        return any(usage.is_named_in(text) for usage in usages)

    commits = (c for m in moments if m.is_dated for c in (m.commit, m.landing) if not c.is_bot)
    return next(filter(None, (reason_in(c.subject, c.body, is_about) for c in commits)), "")


def _names(usages: Sequence[Usage]) -> str:
    """Less those that only extend another's name, as `a-plugin` does `a`."""
    names = [usage.tool.name for usage in usages]
    return in_words(name for name in names if not any(name.startswith(f"{n}-") for n in names))


def _packages(usages: Sequence[Usage]) -> list[str]:
    """As the manifests name them, then the tool's own name if none of those holds it."""
    names: list[str] = []
    for usage in usages:
        own = [trace.name for trace in usage.packages[:_MOST_PACKAGES]]
        is_held = any(usage.tool.name.lower() in name.lower() for name in own)
        names += own if is_held else [*own, usage.tool.name]
    return list(dict.fromkeys(names))


def _forbidden(usages: Sequence[Usage]) -> list[str]:
    packages = (trace for usage in usages for trace in usage.packages[:_MOST_PACKAGES])
    return [trace.name for trace in packages if trace.ecosystem not in (FILE, ACTION, RESOURCE)]


def _manifests(moments: Sequence[Moment], reach: Reach) -> list[str]:
    return globs_for({moment.file for moment in moments}.intersection(reach.files))


def _date(moment: Moment) -> str | None:
    return moment.commit.date or None if moment.is_dated else None


def _evidence(moments: Sequence[Moment]) -> list[Evidence]:
    ordered = sorted(moments, key=lambda moment: moment.position)
    return list(dict.fromkeys(Evidence(moment.commit.sha, moment.file) for moment in ordered))


def _told(usages: Sequence[Usage], verb: str, moment: Moment) -> str:
    subject, commit = f"{_names(usages)} {'were' if len(usages) > 1 else 'was'}", moment.commit
    if not moment.is_dated:
        return f"{subject} {verb} by {commit.date}; this clone lacks the history before that."
    return f'{subject} {verb} on {commit.date}, in "{commit.subject}".'


def _use_today(usages: Sequence[Usage], reach: Reach) -> str:
    if not (files := round(len(reach.importers(usages[0])) * reach.scale)):
        return ""
    about = "about " if reach.scale > 1 else ""
    return f"{usages[0].tool.name} is imported by {about}{counted(files, 'file')}."
