"""`adrl discover`: gathering the candidates, ranking them, and saving them to the inbox."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Final

from detectors.comparison import compare
from detectors.results import Draft
from detectors.text import counted
from lifecycle.capture.inbox import Inbox
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput
from lifecycle.discover.candidate import Discovery
from lifecycle.discover.choices import choices
from lifecycle.discover.commits import read_history
from lifecycle.discover.drift import Drift, Stance, covering_record, drift
from lifecycle.discover.statements import statements
from lifecycle.discover.stream import HistoryStream
from lifecycle.discover.timeline import Reach, Survey, usages
from lifecycle.project.history import History
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

_LEAST_WEIGHT: Final = 1.0
_LEAST_SAID: Final = 1.5
_MOST_TOLD: Final = 5

DEFAULT_LIMIT: Final = 30


@contextmanager
def surveying(workspace: Workspace) -> Iterator[Survey]:
    """Warns of what a shallow or partial clone lacks."""
    is_shallow = History(workspace).is_shallow
    with HistoryStream(workspace.root) as stream:
        landings = read_history(workspace, stream)
        if is_shallow and landings:
            # Having no parent here, the oldest commit only seems to have changed every file.
            oldest = landings[0].commit._replace(file_count=0, folders=(), file="")
            landings[0] = landings[0]._replace(commit=oldest)
            workspace.warn(
                f"This clone is shallow: the history before {landings[0].commit.date} is missing, "
                "so older choices have no date or reason. `git fetch --unshallow` gets it."
            )
        if stream.missing:
            workspace.warn(
                f"This clone is partial: it lacks {counted(len(stream.missing), 'object')}, so "
                "dates and replacements are missing. Nothing was fetched; a full clone has them."
            )
        undated = len(landings) if stream.lacks_trees else int(is_shallow)
        tools = usages(landings, undated=undated, is_partial=bool(stream.missing))
        yield Survey(stream, landings, tools, not is_shallow and not stream.missing)


def candidates(
    catalog: Catalog, survey: Survey, since: str | None, limit: int, *, for_model: bool = False
) -> list[Discovery]:
    """The weightiest: first those with a reason or a rival, last those that a record covers."""
    workspace = catalog.workspace
    recent = _commits_since(survey, workspace, since) if since else None
    commits = (c for landing in survey.landings for c in (*landing.merged, landing.commit))
    reach = Reach(workspace, commits)
    of_tools = list(choices(survey.usages, reach))
    said = list(_told_once(of_tools, statements(survey.landings, reach, for_model)))
    found = [
        each
        for each in (*of_tools, *(each for each in said if for_model or each.weight >= _LEAST_SAID))
        if each.weight >= _LEAST_WEIGHT and (recent is None or each.evidence[-1].commit in recent)
    ]
    found.sort(key=lambda each: (-each.weight, each.title, each.key))
    entries = Inbox(workspace).entries()
    settled = [entry for entry in entries.values() if entry.state != "waiting"]
    stances = [Stance.of(catalog, record) for record in catalog.summaries()]
    ids = {stance.record["id"] for stance in stances}
    new: list[Discovery] = []
    covered: list[Discovery] = []
    for each in found:
        draft = Draft(each.title)
        entry = next((e for e in settled if each.id in e.aliases or e.is_restated_by(draft)), None)
        is_listed = any(compare(draft, Draft(other.title)) == "same" for other in (*new, *covered))
        if is_listed or (entry and entry.state == "dropped"):
            continue
        each = _completed(each, reach)
        is_untold = each.is_bare and not any(commit.body for commit in each.story)
        if for_model and is_untold and each.id not in entries:
            # A model would have nothing to write from, and no saved guess to judge.
            continue
        kept = entry.record if entry and entry.record in ids else None
        record = kept or covering_record(each, stances)
        (covered if record else new).append(each._replace(recorded_in=record))
        if len(new) == limit:
            break
    return [*sorted(new, key=lambda each: each.is_bare), *covered][:limit]


def _completed(found: Discovery, reach: Reach) -> Discovery:
    """With its tools' whole story, and with no scope as wide as the source tree if it is bare."""
    spans = [span for usage in found.usages for span in usage.spans]
    turns = [m.commit for span in spans for m in (span.start, span.end) if m][-_MOST_TOLD:]
    argued = [c for usage in found.usages for c in reach.mentions(usage) if c.body][-_MOST_TOLD:]
    story = {commit.sha: commit for commit in (*found.story, *turns, *argued)}.values()
    scope = () if found.is_bare and reach.is_most_of_the_code(found.scope) else found.scope
    in_use = {u.tool.name: not u.end or reach.is_still_used(u) for u in found.usages}
    return found._replace(story=sorted(story, key=lambda c: c.date), scope=scope, in_use=in_use)


def _told_once(of_tools: list[Discovery], stated: Iterable[Discovery]) -> Iterator[Discovery]:
    """The statements that are not about a tool. The others join that tool's candidate."""
    by_commit = defaultdict(list)
    for position, each in enumerate(of_tools):
        for evidence in each.evidence:
            by_commit[evidence.commit].append(position)
    for each in stated:
        near = by_commit[each.evidence[-1].commit]
        told = [n for n in near if any(u.is_named_in(f" {each.title}") for u in of_tools[n].usages)]
        for at in told:
            same = of_tools[at]
            known = {name.lower() for name in (*same.alternatives, *same.replaced)}
            others = [text for text in each.alternatives if text.lower() not in known]
            # Why something was reverted is no reason for taking it up.
            reason = "" if each.kind == "reverted" and same.chosen else each.rationale
            of_tools[at] = same._replace(
                weight=max(same.weight, each.weight),
                rationale=same.rationale or reason,
                alternatives=[*same.alternatives, *others],
            )
        if not told:
            yield each


def _commits_since(survey: Survey, workspace: Workspace, since: str) -> set[str]:
    commit = History(workspace).resolve(since)
    if commit is None:
        message = f"--since {since[:200]!r} is not a commit in this repository."
        raise BadInput("bad_base", message, "Name a tag, a branch or a commit that is fetched.")
    return set(survey.stream.lines("rev-list", f"{commit}..HEAD", "--"))


def _item(found: Discovery) -> Draft:
    return Draft(
        title=found.title,
        decision=found.decision,
        context=found.context,
        rationale=found.rationale,
        alternatives=found.alternatives,
        scope=found.scope,
        confidence=found.confidence,
        source="discover",
        trigger=ADRTrigger.DISCOVERED,
        date=found.date or "",
        evidence=[f"{each.commit[:10]} {each.file}".strip() for each in found.evidence],
        forbids=found.forbids,
        key=f"discover:{found.key}",
    )


def discover(
    catalog: Catalog,
    *,
    since: str | None = None,
    limit: int = DEFAULT_LIMIT,
    save: bool = False,
) -> list[Discovery]:
    """The decisions that the history shows, weightiest first. `save` puts them in the inbox."""
    if not isinstance(limit, int) or limit < 1:
        raise BadInput("bad_input", "`limit` must be at least 1.", "Pass a whole number.")
    with surveying(catalog.workspace) as survey:
        found = candidates(catalog, survey, since, limit)
    if save:
        Inbox(catalog.workspace).add_all(_item(each) for each in found if not each.recorded_in)
    return found


def left_behind(catalog: Catalog) -> list[Drift]:
    """The records that the code no longer agrees with, each with the command that puts it right."""
    with surveying(catalog.workspace) as survey:
        return drift(catalog, survey)
