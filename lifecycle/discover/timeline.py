"""When each tool came and went along the main line of the history, and how much rests on it.

Parsing every file would take a minute in a large one. Here each different import statement is
parsed once, many to a parse. That misses imports inside functions, which weighing can afford.
"""

import datetime as dt
import glob
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log2
from typing import Final, NamedTuple

from detectors.technologies import BROAD, COMMON_WORDS, key_of
from lifecycle.codebase.files import ECOSYSTEMS, language_of, read_source, source_files
from lifecycle.codebase.globs import matches
from lifecycle.codebase.imports import has_imports, imports_in
from lifecycle.codebase.packages import import_names, provides, words_of
from lifecycle.discover.commits import Commit, Landing
from lifecycle.discover.stream import HistoryStream
from lifecycle.discover.traces import (
    FILE,
    LANGUAGE,
    OWN,
    RESOURCE,
    Tool,
    Trace,
    is_product_code,
    short_name,
    tools_of,
)
from lifecycle.project.workspace import Workspace

#: A tool that is back within this time was only moved, or removed by mistake.
_BRIEF_DAYS: Final = 14

_HEAD_CHARS: Final = 10_000
_BATCH: Final = 400
_WHOLE_LINE: Final = r"\n((?:import|using|require|# ?include|alias|use) [^\n{(]{1,200})", "{}"
#: How to find a statement, and how to write what was found as a statement on one line.
_STATEMENTS: Final = {
    "npm": (r"""(?:from |import |require\()['"]([@\w][^'"\n]{0,200})['"]""", "import '{}';"),
    "pypi": (r"\n[ \t]*(?:from|import) (\w[\w.]*)", "import {}"),
    "go": (r'\n(?:import |\t)(?:[\w.]+ )?"([\w.-]+\.\w+/[^"\s]+)"\s', 'import "{}"'),
    "cargo": (r"\n[ \t]*(?:(?:pub )?use|extern crate) (\w+)", "use {};"),
    "maven": (r"\nimport (?:static )?((?:[a-z]\w*\.)+)", "import {}X;"),
    "composer": (r"\nuse ([\w\\]+)", "<?php use {}; ?>"),
}
_SUFFIXES: Final = {"npm": "js", "maven": "java"}

#: In a larger tree an even sample is read, which tells the widely used from the rest as well.
_MOST_FILES: Final = 5000
_SETTINGS: Final = re.compile(
    r"(?:\.[\w-]+/(?:[^/]+/)?|(?:scripts?|ci)/)?"
    r"(?:[^/]*\.(?:ya?ml|toml|ini|cfg|sh)|(?:Make|[Jj]ust|Docker|Jenkins)file|noxfile\.py|package\.json)"
)
_MOST_SETTINGS: Final = 200
_IN_ANY_NAME: Final = frozenset({"com", "org", "io", "net", "github", "go", "js", "core", "api"})
_MOST_GLOBS: Final = 5

#: What was taken out sooner than this was tried, not used.
TRIAL_DAYS: Final = 120
_RUN_TIME_ROLES: Final = frozenset(
    {"for templates", "as the HTTP client", "for the command line", "for logging", "for JSON"}
)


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


def importers_by_module(
    workspace: Workspace, paths: Sequence[str]
) -> dict[tuple[str, str], set[str]]:
    """By ecosystem and module."""
    holders: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for done, path in enumerate(paths, 1):
        ecosystem = ECOSYSTEMS[str(language_of(path))]
        pattern, form = _STATEMENTS.get(ecosystem, _WHOLE_LINE)
        suffix = _SUFFIXES.get(ecosystem) or path.rpartition(".")[2]
        head = read_source(workspace.root, path).text[:_HEAD_CHARS]
        for found in set(re.findall(pattern, f"\n{head}")):
            holders[ecosystem, suffix][form.format(found)].append(path)
        if done % 500 == 0 or done == len(paths) > 500:
            workspace.progress("Reading imports", done, len(paths))
    importers = defaultdict(set)
    for (ecosystem, suffix), by_statement in holders.items():
        for statement, module in _modules(suffix, sorted(by_statement)):
            importers[ecosystem, module].update(by_statement[statement])
    return importers


def _modules(suffix: str, statements: list[str]) -> Iterator[tuple[str, str]]:
    for start in range(0, len(statements), _BATCH):
        batch = statements[start : start + _BATCH]
        for found in imports_in(f"all.{suffix}", "\n".join(batch) + "\n"):
            if found.line <= len(batch):
                yield batch[found.line - 1], found.module


class Reach:
    def __init__(self, workspace: Workspace, commits: Iterable[Commit]) -> None:
        self.files, self._root = source_files(workspace), workspace.root
        self._modules: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._subjects: dict[str, list[Commit]] = defaultdict(list)
        self._found: dict[Usage, set[str]] = {}
        code = [path for path in self.files if has_imports(path)]
        sample = code[:: len(code) // _MOST_FILES + 1]
        #: How many files of the tree each file that was read stands for.
        self.scale = len(code) / len(sample) if sample else 1.0
        self._importers = importers_by_module(workspace, sample)
        for ecosystem, module in self._importers:
            for word in words_of(module):
                self._modules[ecosystem, word].add(module)
        for commit in commits:
            for word in () if commit.is_bot else set(words_of(commit.subject)):
                self._subjects[word].append(commit)

    def importers(self, usage: Usage) -> set[str]:
        if usage not in self._found:
            files = self._found[usage] = set()
            for ecosystem, name, _ in usage.packages:
                words = set(words_of(" ".join([name, *import_names(name, ecosystem)])))
                near = (self._modules.get((ecosystem, w), ()) for w in words - _IN_ANY_NAME)
                for module in set().union(*near):
                    if provides(name, ecosystem, module):
                        files |= self._importers[ecosystem, module]
        return self._found[usage]

    def mentions(self, usage: Usage) -> list[Commit]:
        """The commits whose subjects name the tool, version bumps apart."""
        words = {max(words_of(name), key=len, default="") for name in usage.names}
        near = {c.sha: c for word in sorted(words) for c in self._subjects.get(word, ())}
        return [commit for commit in near.values() if usage.is_named_in(commit.subject)]

    def is_still_used(self, usage: Usage) -> bool:
        """Whether code imports a tool that left the manifests, or a config or script runs it."""
        return bool(self.importers(usage)) or usage.is_named_in(self._settings)

    @cached_property
    def _settings(self) -> str:
        """Today's config files and scripts, without their comments."""
        paths = [path for path in self.files if _SETTINGS.fullmatch(path) and "lock" not in path]
        texts = (read_source(self._root, path).text for path in paths[:_MOST_SETTINGS])
        return re.sub(r"(?m)(?:^|\s)(?:#|//).*", "", "\n".join(texts))

    def is_most_of_the_code(self, globs: Sequence[str]) -> bool:
        code = [path for path in self.files if has_imports(path) and is_product_code(path)]
        is_broad = any(each.count("/") < 3 and each.endswith("**") for each in globs)
        covered = sum(any(matches(each, path) for each in globs) for path in code[:_MOST_FILES])
        return is_broad and 2 * covered > len(code[:_MOST_FILES])

    def scope(self, usages: Sequence[Usage]) -> list[str]:
        """The folders of the code that imports the tools, or else of the files that show them."""
        importers = {path for usage in usages for path in self.importers(usage)}
        declared = {path for usage in usages for path, _ in usage.places}
        return globs_for(importers or declared)


def globs_for(paths: Collection[str]) -> list[str]:
    """A few globs that cover most of the files and new ones beside them, as narrow as can be."""
    for depth in (6, 5, 4, 3, 2, 1):
        globs = Counter(_glob(path, depth) for path in sorted(paths))
        folders = [name.removesuffix("**") for name in globs if name.endswith("/**")]
        for name in sorted(globs, key=len, reverse=True):
            above = (f"{each}**" for each in folders if name.startswith(each))
            if (outer := min(above, key=len, default=name)) != name:
                globs[outer] += globs.pop(name)
        if len(globs) <= _MOST_GLOBS:
            break
    return sorted(name for name, _ in globs.most_common(_MOST_GLOBS))


def _glob(path: str, depth: int) -> str:
    *folders, name = path.split("/")
    if folders:
        return f"{glob.escape('/'.join(folders[:depth]))}/**"
    return f"/*.{name.rpartition('.')[2]}" if has_imports(path) else glob.escape(path)


def tool_weight(usage: Usage, reach: Reach) -> float:
    """What kind of tool it is, how much code rests on it, and how much work it has drawn."""
    talk = min(1.5, 0.35 * log2(1 + len(reach.mentions(usage))))
    if usage.tool.role == LANGUAGE:
        # A project's first language is rarely worth a record; a second one is.
        is_original = usage.spans[0].start.position < 20 and not usage.packages
        return 2.0 if is_original else 1.5 + min(3.0, 0.4 * log2(usage.most_places)) + talk / 2
    resources = {path for path, trace in usage.places if trace.ecosystem == RESOURCE}
    files = len(reach.importers(usage)) * reach.scale * (not usage.end) + len(resources)
    code = min(2.5, 0.5 * log2(1 + files))
    if usage.end and days_between(usage.start.landing.date, usage.end.landing.date) > TRIAL_DAYS:
        # Its importers are gone. The smaller of the changes that brought and took it stands in.
        changed = min(usage.start.commit.file_count, usage.end.commit.file_count)
        code = min(1.5, 0.35 * log2(max(changed, 1)))
    if usage.tool.weight is None:
        return 0.4 * (code + talk) if usage.is_dev else 0.8 + code + talk
    # A library of the product that only tests or tools use, such as a server to test a client on.
    is_aside = usage.is_dev and (usage.tool.weight > 3.5 or usage.tool.role in _RUN_TIME_ROLES)
    weight = usage.tool.weight + 0.7 * code + talk
    if not is_aside:
        return weight
    # Bundled front ends declare their framework for development, too.
    importers = reach.importers(usage)
    return 0 if importers and not any(map(is_product_code, importers)) else weight / 2


def deliberation(usages: Sequence[Usage], moments: Sequence[Moment], reason: str) -> float:
    """Whether a commit was about this very choice, and said why."""
    subjects = {commit.subject for m in moments for commit in (m.commit, m.landing)}
    is_said = any(usage.is_named_in(subject) for usage in usages for subject in subjects)
    return 0.7 * is_said + 0.9 * bool(reason)


class Survey(NamedTuple):
    stream: HistoryStream
    landings: list[Landing]
    usages: list[Usage]
    #: False for a shallow or partial clone.
    is_whole: bool
