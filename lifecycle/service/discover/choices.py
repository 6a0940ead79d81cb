"""Candidates from the tools that came and went: adopted, replaced, dropped and dead ends."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log2
from typing import Final

from lifecycle.service.discover.candidate import Discovery, Evidence, in_words
from lifecycle.service.discover.messages import reason_in
from lifecycle.service.discover.reach import Reach, globs_for
from lifecycle.service.discover.replacements import Stay, is_renaming, successors
from lifecycle.service.discover.timeline import Moment, Usage, days_between
from lifecycle.service.discover.tools import ACTION, FILE, LANGUAGE, RESOURCE
from lifecycle.text.lines import counted

#: What was taken out sooner than this was tried, not used.
_TRIAL_DAYS: Final = 120
#: What is left of the weight of a decision that was itself overturned.
_OVERTURNED: Final = 0.55
_MOST_PACKAGES: Final = 8
_FEWEST_FILES_OF_A_LANGUAGE: Final = 8


def choices(usages: Sequence[Usage], reach: Reach) -> Iterator[Discovery]:
    usages = [usage for usage in usages if not _is_a_stray_script(usage)]
    replaced: dict[tuple[Usage, int], list[Stay]] = defaultdict(list)
    dropped: dict[tuple[str, str], list[Stay]] = defaultdict(list)
    for old, new in successors(usages):
        if new and not is_renaming(old.usage, new.usage):
            replaced[new.usage, new.usage.spans.index(new.span)].append(old)
        elif (
            not new
            and old.span.end
            and old.span is old.usage.spans[-1]
            and not old.usage.tool.is_client
        ):
            dropped[old.span.end.commit.sha, _group(old.usage)].append(old)
    for (usage, position), olds in replaced.items():
        yield _replacement(olds, Stay(usage, usage.spans[position]), reach)
    yield from (_removal(olds, reach) for olds in dropped.values())
    adopted: dict[tuple[str, str], list[Usage]] = defaultdict(list)
    for usage in usages:
        if (
            not usage.end
            and not usage.tool.is_client
            and (usage, len(usage.spans) - 1) not in replaced
        ):
            adopted[usage.start.commit.sha, _group(usage)].append(usage)
    yield from (_adoption(together, reach) for together in adopted.values())


def _group(usage: Usage) -> str:
    """Tools of one group that come or go in one commit are one decision."""
    if usage.tool.role:
        return usage.tool.role
    # `@scope/a` and `@scope/b`, or `grep-cli` and `grep-regex`.
    return re.split(r"(?<=\w)[/.]" if re.search("[/.]", usage.tool.name) else "-", usage.tool.name)[
        0
    ]


def _is_a_stray_script(usage: Usage) -> bool:
    is_few = usage.most_places < _FEWEST_FILES_OF_A_LANGUAGE or usage.is_dev
    return usage.tool.role == LANGUAGE and is_few and not usage.packages


def _adoption(usages: list[Usage], reach: Reach) -> Discovery:
    usages.sort(key=lambda usage: (-_weight(usage, reach), usage.tool.name))
    first, start = usages[0], usages[0].start
    reason = _reason(usages, [start])
    weight = _weight(first, reach) + _deliberation(usages, [start], reason)
    title = f"Use {_names(usages)} {first.tool.role}".strip()
    return Discovery(
        key=f"use {min(usage.tool.name for usage in usages)}",
        title=title,
        kind="adopted",
        date=_date(start),
        evidence=_evidence([usage.start for usage in usages]),
        weight=weight,
        chosen=_packages(usages),
        rationale=reason,
        scope=reach.scope(usages),
        context=f"{_told(usages, 'added', start)} {_use_today(usages, reach)}".strip(),
        decision=f"{title}.",
        usages=usages,
    )


def _replacement(olds: list[Stay], new: Stay, reach: Reach) -> Discovery:
    olds.sort(key=lambda old: (-_weight(old.usage, reach), old.usage.tool.name))
    gone = list(dict.fromkeys(old.usage for old in olds))
    ends = [old.span.end for old in olds if old.span.end]
    start, last = new.span.start, max(ends, key=lambda end: end.position)
    moments = [start, *ends]
    reason = _reason([new.usage, *gone], moments)
    is_known = bool(new.usage.tool.role and gone[0].tool.role)
    weight = max(_weight(new.usage, reach), _weight(gone[0], reach)) + (2 if is_known else 1.2)
    weight += _deliberation([new.usage, *gone], moments, reason)
    lasted = max(days_between(old.span.start.landing.date, last.landing.date) for old in olds)
    weight -= 1.5 * (lasted < 14)
    role = new.usage.tool.role if new.usage.tool.role == gone[0].tool.role else ""
    title = f"Replace {_names(gone)} with {new.usage.tool.name} {role}".strip()
    story = [_told([new.usage], "added", start), _told(gone, "removed", last)]
    if start.commit is last.commit:
        story = [_told(gone, f"replaced with {new.usage.tool.name}", last)]
    ended = new.span.end
    story.append(_told([new.usage], "removed", ended) if ended else _use_today([new.usage], reach))
    still_gone = [usage for usage in gone if usage.end]
    return Discovery(
        key=f"replace {min(usage.tool.name for usage in gone)} with {new.usage.tool.name}",
        title=title,
        kind="replaced",
        date=_date(max(start, last, key=lambda moment: moment.position)),
        evidence=_evidence(moments),
        weight=weight * (_OVERTURNED if ended or not still_gone else 1),
        chosen=_packages([new.usage]),
        replaced=_packages(gone),
        rationale=reason,
        scope=reach.scope([new.usage]) or _manifests(moments, reach),
        context=" ".join(story).strip(),
        decision=f"{title}.",
        alternatives=[usage.tool.name for usage in gone],
        forbids=_forbidden(still_gone),
        usages=[new.usage, *gone],
    )


def _removal(olds: list[Stay], reach: Reach) -> Discovery:
    olds.sort(key=lambda old: (-_weight(old.usage, reach), old.usage.tool.name))
    gone = [old.usage for old in olds]
    start, end = olds[0].span.start, olds[0].span.end
    assert end
    reason = _reason(gone, [end])
    lasted = days_between(start.landing.date, end.landing.date)
    is_trial = start.is_dated and lasted < _TRIAL_DAYS
    is_said = any(usage.is_named_in(end.commit.subject) for usage in gone)
    weight = _weight(gone[0], reach) * (0.8 if is_said else 0.5) + _deliberation(
        gone, [end], reason
    )
    # Clearing away what nothing used decides nothing.
    is_tidying = re.search(r"(?i)\bunused|\bunneeded|\bunnecessary|\bclean", end.commit.subject)
    weight -= 1.5 * bool(is_tidying) + 1.0 * (is_trial and not reason)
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


def _weight(usage: Usage, reach: Reach) -> float:
    """What kind of tool it is, how much code rests on it, and how much work it has drawn."""
    talk = min(1.5, 0.35 * log2(1 + len(reach.mentions(usage))))
    if usage.tool.role == LANGUAGE:
        # A project's first language is rarely worth a record; a second one is.
        is_original = usage.spans[0].start.position < 20 and not usage.packages
        return 2.0 if is_original else 1.5 + min(3.0, 0.4 * log2(usage.most_places)) + talk / 2
    resources = {path for path, trace in usage.places if trace.ecosystem == RESOURCE}
    files = len(reach.importers(usage)) * reach.scale + len(resources)
    code = min(2.5, 0.5 * log2(1 + files))
    if usage.end and days_between(usage.start.landing.date, usage.end.landing.date) > _TRIAL_DAYS:
        # Its importers are gone. The smaller of the changes that brought and took it stands in.
        changed = min(usage.start.commit.file_count, usage.end.commit.file_count)
        code = min(1.5, 0.35 * log2(max(changed, 1)))
    if usage.tool.weight is None:
        return 0.4 * (code + talk) if usage.is_dev else 0.8 + code + talk
    # A library of the product that only tests or tools use, such as a server to test a client on.
    is_aside = usage.is_dev and usage.tool.weight > 3.5
    is_aside |= "framework" in usage.tool.role and 0 < files < len(reach.files) / 250
    return (usage.tool.weight + 0.7 * code + talk) * (0.5 if is_aside else 1)


def _deliberation(usages: Sequence[Usage], moments: Sequence[Moment], reason: str) -> float:
    """Whether a commit was about this very choice, and said why."""
    subjects = {commit.subject for m in moments for commit in (m.commit, m.landing)}
    is_said = any(usage.is_named_in(subject) for usage in usages for subject in subjects)
    return 0.7 * is_said + 0.9 * bool(reason)


def _reason(usages: Sequence[Usage], moments: Sequence[Moment]) -> str:
    def is_about(text: str) -> bool:
        return any(usage.is_named_in(text) for usage in usages)

    commits = (c for m in moments if m.is_dated for c in (m.commit, m.landing) if not c.is_bot)
    return next(filter(None, (reason_in(c.subject, c.body, is_about) for c in commits)), "")


def _names(usages: Sequence[Usage]) -> str:
    return in_words(usage.tool.name for usage in usages)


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
    files = len({path for usage in usages for path in reach.importers(usage)})
    about = "about " if reach.scale > 1 else ""
    return f"Imported by {about}{counted(round(files * reach.scale), 'file')}." if files else ""
