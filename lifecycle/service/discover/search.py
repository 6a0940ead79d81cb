"""Gathering the candidates, ranking them, and saving them to the inbox."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Final

from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput
from lifecycle.git.history import History
from lifecycle.project.workspace import Workspace
from lifecycle.service.discover.candidate import Discovery
from lifecycle.service.discover.choices import choices
from lifecycle.service.discover.documents import documents
from lifecycle.service.discover.reach import Reach
from lifecycle.service.discover.records import Stance, covering_record
from lifecycle.service.discover.statements import statements
from lifecycle.service.discover.survey import Survey
from lifecycle.service.discover.timeline import days_between
from lifecycle.service.inbox import Added, Inbox, Item
from lifecycle.service.inbox.items import wording
from lifecycle.service.queries import Queries

_LEAST_WEIGHT: Final = 1.0
_SAME_WORK_DAYS: Final = 45
#: Each further candidate from the same source counts for a little less, so that none floods.
_FADING: Final = 0.93


def candidates(queries: Queries, survey: Survey, since: str | None, limit: int) -> list[Discovery]:
    """Weightiest first, then those that a record covers. What was dropped is left out."""
    workspace = queries.workspace
    recent = _commits_since(survey, workspace, since) if since else None
    commits = (c for landing in survey.landings for c in (*landing.merged, landing.commit))
    reach = Reach(workspace, commits)
    of_tools = list(choices(survey.usages, reach))
    said = [
        *_told_once(of_tools, statements(survey.landings, reach)),
        *documents(workspace, survey.stream, survey.landings, is_whole=survey.is_whole),
    ]
    found = [
        each
        for each in _ranked([*of_tools, *_faded(said)])
        if each.weight >= _LEAST_WEIGHT and (recent is None or each.evidence[-1].commit in recent)
    ]
    settled = {
        alias: entry
        for entry in Inbox(workspace).entries().values()
        if entry.state != "waiting"
        for alias in entry.aliases
    }
    stances = [Stance.of(queries.catalog, record) for record in queries.summaries()]
    ids = {stance.record["id"] for stance in stances}
    new: list[Discovery] = []
    covered: list[Discovery] = []
    titles: set[str] = set()
    for each in found:
        words = wording(each.title)
        entry = settled.get(each.id) or settled.get(words)
        if words in titles or (entry and entry.state == "dropped"):
            continue
        titles.add(words)
        kept = entry.record if entry and entry.record in ids else None
        record = kept or covering_record(each, stances)
        (covered if record else new).append(each._replace(recorded_in=record, usages=()))
        if len(new) == limit:
            break
    return [*new, *covered][:limit]


def _ranked(found: Iterable[Discovery]) -> list[Discovery]:
    return sorted(found, key=lambda each: (-each.weight, each.title, each.key))


def _faded(found: Iterable[Discovery]) -> Iterator[Discovery]:
    before: Counter[str] = Counter()
    for each in _ranked(found):
        source = each.evidence[0].file if each.key.startswith("said ") else each.kind
        yield each._replace(weight=each.weight * max(_FADING ** before[source], 0.6))
        before[source] += 1


def _told_once(of_tools: list[Discovery], stated: Iterable[Discovery]) -> Iterator[Discovery]:
    """The statements that are not about a tool. The others join that tool's candidate."""
    by_commit = defaultdict(list)
    for position, each in enumerate(of_tools):
        for evidence in each.evidence:
            by_commit[evidence.commit].append(position)
    for each in stated:
        sha, title = each.evidence[-1].commit, f" {each.title}"
        told = [
            at for at in by_commit[sha] if any(u.is_named_in(title) for u in of_tools[at].usages)
        ]
        replacing = (at for at, other in enumerate(of_tools) if _retells(each, other))
        for at in (told := told or list(replacing)):
            same = of_tools[at]
            known = {name.lower() for name in (*same.alternatives, *same.replaced)}
            others = [text for text in each.alternatives if text.lower() not in known]
            of_tools[at] = same._replace(
                weight=max(same.weight, each.weight),
                rationale=same.rationale or each.rationale,
                alternatives=[*same.alternatives, *others],
            )
        if not told:
            yield each


def _retells(stated: Discovery, of_tools: Discovery) -> bool:
    """Whether another commit's message is about the same replacement or removal."""
    if not of_tools.replaced:
        return False
    is_near = abs(days_between(stated.date or "", of_tools.date or "")) < _SAME_WORK_DAYS
    if not is_near and of_tools.kind != "replaced":
        return False
    named = sum(usage.is_named_in(f" {stated.title}") for usage in of_tools.usages)
    return named >= (2 if of_tools.kind == "replaced" else 1)


def _commits_since(survey: Survey, workspace: Workspace, since: str) -> set[str]:
    commit = History(workspace).resolve(since) if since.isprintable() else None
    if commit is None:
        message = f"--since {since[:200]!r} is not a commit in this repository."
        raise BadInput("bad_base", message, "Name a tag, a branch or a commit that is fetched.")
    return set(survey.stream.lines("rev-list", f"{commit}..HEAD", "--"))


def save(workspace: Workspace, found: Iterable[Discovery]) -> list[Added]:
    """Put those that no record covers in the inbox."""
    return Inbox(workspace).add_all(_item(each) for each in found if not each.recorded_in)


def _item(found: Discovery) -> Item:
    return Item(
        title=found.title,
        decision=found.decision,
        context=found.context,
        rationale=found.rationale,
        alternatives=found.alternatives,
        scope=found.scope,
        confidence=found.confidence,
        source="discover",
        exchange=found.quote,
        trigger=ADRTrigger.DISCOVERED,
        date=found.date or "",
        evidence=[f"{each.commit[:10]} {each.file}".strip() for each in found.evidence],
        forbids=found.forbids,
        key=f"discover:{found.key}",
    )
