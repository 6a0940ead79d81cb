"""When each tool came and went, along the main line of the history."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, NamedTuple

from lifecycle.rules.technologies import BROAD, key_of
from lifecycle.service.discover.commits import Commit, Landing
from lifecycle.service.discover.tools import (
    COMMON_WORDS,
    FILE,
    RESOURCE,
    Tool,
    short_name,
    tools_of,
)
from lifecycle.service.discover.traces import OWN, Trace

#: A tool that is back within this time was only moved, or removed by mistake.
_BRIEF_DAYS: Final = 14


class Moment(NamedTuple):
    #: The commit that did it, which may be on a merged branch.
    commit: Commit
    #: The commit that brought it to the main line, and that commit's place there.
    landing: Commit
    position: int
    file: str
    #: False if the clone lacks the history before it, so that it may be much older.
    is_dated: bool = True


@dataclass
class Span:
    start: Moment
    end: Moment | None = None


@dataclass(eq=False)
class Usage:
    """One tool in this repository."""

    tool: Tool
    spans: list[Span] = field(default_factory=list)
    #: Every package and file name that has stood for it.
    traces: set[Trace] = field(default_factory=set)
    #: What shows it now, by file.
    places: set[tuple[str, Trace]] = field(default_factory=set)
    most_places: int = 0
    #: Only tests, tools and the build have ever used it.
    is_dev: bool = True

    @property
    def start(self) -> Moment:
        return self.spans[-1].start

    @property
    def end(self) -> Moment | None:
        return self.spans[-1].end

    @property
    def packages(self) -> list[Trace]:
        """Those in use now, or all if it is gone. The plainest name comes first."""
        traces = {trace for _, trace in self.places} or self.traces
        named = {t._replace(is_dev=False) for t in traces if t.ecosystem != FILE}
        return sorted(named, key=lambda trace: (len(trace.name), trace))

    @cached_property
    def names(self) -> set[str]:
        """What people would call it, in lower case."""
        name = self.tool.name.lower()
        found = {name, re.sub(r"^(?:amazon|aws|apache) | (?:ci|css|\d)$|\.js$", "", name)}
        for ecosystem, package, _ in self.traces:
            short = short_name(ecosystem, package)
            last = short.rpartition("/")[2]
            if ecosystem == RESOURCE:
                found.add(package.split("_")[:2][-1])
            elif ecosystem == "go":
                found |= {short, last, re.sub(r"^go-|[-.]go$", "", last)}
            elif ecosystem != FILE:
                found |= {package.lower(), short, short.replace("-", "_")}
        return {each for each in found if len(each) > 1 and each not in COMMON_WORDS}

    @cached_property
    def keys(self) -> set[str]:
        """Its names as the claims of records have them."""
        # `Json.NET` is not what a record means by JSON.
        return {key_of(name) for name in (self.tool.name, *self.names)} - {"", *BROAD}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        names = "|".join(map(re.escape, sorted(self.names, key=lambda name: (-len(name), name))))
        # An everyday word counts only as the tool's own spelling, in mid-sentence or in backticks.
        exact = re.escape(self.tool.name)
        spelled = rf"`(?i:{exact})`" + (rf"|(?<= ){exact}" if self.tool.role else "")
        either = f"(?i:{names})|{spelled}" if names else spelled
        return re.compile(rf"(?<![\w-])(?:{either})(?![^\W_]|-\w)")

    def is_named_in(self, text: str) -> bool:
        return bool(self.pattern.search(text))


def days_between(earlier: str, later: str) -> int:
    try:
        return (dt.date.fromisoformat(later) - dt.date.fromisoformat(earlier)).days
    except ValueError:
        return 0


def usages(landings: Sequence[Landing], *, undated: int, is_partial: bool) -> list[Usage]:
    """Every tool that the main line ever held, less helpers and the repository's own packages.

    What the first `undated` landings hold may be older than they are.
    """
    found: dict[Tool, Usage] = {}
    held: dict[str, set[Trace]] = defaultdict(set)
    # The repository's own packages, each with the last position at which it was defined.
    own: dict[str, int] = {}
    changed = (change.path for landing in landings for change in landing.commit.changes)
    is_a_gem = any(path.endswith(".gemspec") and "/" not in path for path in changed)
    for position, landing in enumerate(landings):
        touched: dict[Usage, tuple[str, bool]] = {}
        # Removals first, so that a manifest that moves still defines its package.
        changes = sorted(landing.commit.changes, key=lambda change: bool(change.added))
        for path, added, removed, is_whole in changes:
            before = held[path]
            held[path] = after = set(added) if is_whole else before.difference(removed).union(added)
            for trace in (*sorted(before - after), *sorted(after - before)):
                if trace.ecosystem == OWN:
                    own[trace.name.lower()] = len(landings) if trace in after else position
                    continue
                is_dated = not (is_whole and is_partial) and position >= undated
                for tool in tools_of(trace.ecosystem, trace.name):
                    usage = found.get(tool) or found.setdefault(tool, Usage(tool))
                    _count(usage, path, trace, trace in after)
                    # Beside a gemspec, a Gemfile holds only what developing the gem needs.
                    usage.is_dev &= trace.is_dev or (path == "Gemfile" and is_a_gem)
                    if usage not in touched or path.count("/") < touched[usage][0].count("/"):
                        touched[usage] = path, is_dated
        for usage, (path, is_dated) in touched.items():
            if bool(usage.places) != bool(usage.spans and not usage.end):
                commit, path = _author_of(usage, landing, path)
                _turn(usage, Moment(commit, landing.commit, position, path, is_dated))
    return [u for u in found.values() if u.spans and u.tool.weight != 0 and not _is_own(u, own)]


def _count(usage: Usage, path: str, trace: Trace, is_present: bool) -> None:
    if is_present:
        usage.traces.add(trace)
        usage.places.add((path, trace))
        usage.most_places = max(usage.most_places, len(usage.places))
    else:
        usage.places.discard((path, trace))


def _author_of(usage: Usage, landing: Landing, path: str) -> tuple[Commit, str]:
    """The first merged commit to add the tool, or the last to remove it."""
    is_added = bool(usage.places)
    for commit in landing.merged if is_added else reversed(landing.merged):
        for change in commit.changes:
            if not usage.traces.isdisjoint(change.added if is_added else change.removed):
                return commit, change.path
    return landing.commit, path


def _turn(usage: Usage, moment: Moment) -> None:
    if not usage.places:
        usage.spans[-1].end = moment
        return
    gone = usage.end if usage.spans else None
    was_meant = gone and usage.tool.name.lower() in gone.commit.subject.lower()
    if (
        gone
        and not was_meant
        and days_between(gone.landing.date, moment.landing.date) < _BRIEF_DAYS
    ):
        usage.spans[-1].end = None
    else:
        usage.spans.append(Span(moment))


def _is_own(usage: Usage, own: dict[str, int]) -> bool:
    """A package that was split off before it became a dependency is no longer the project's own."""

    def is_own(trace: Trace) -> bool:
        names = trace.name.lower(), short_name(trace.ecosystem, trace.name)
        return any(own.get(name, -1) > usage.start.position for name in names)

    return all(trace.ecosystem != FILE and is_own(trace) for trace in usage.traces)
