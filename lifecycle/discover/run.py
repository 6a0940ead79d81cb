"""`adrl discover`: gathering the candidates, ranking them, and saving them to the inbox.

commits -> traces -> timeline -> choices, replacements   what came and went
    commits -> messages -> statements; documents             what people wrote
    search                                                   ranks them all; drift is the reverse

Nothing heavy is imported until one of these functions is called.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Final

from pydantic import BaseModel, Field

from detectors.comparison import compare
from detectors.llm import LLMClient, LLMError, LLMSettings
from detectors.llm.client import load_prompt
from detectors.results import Draft
from detectors.text import counted, one_line
from detectors.words import STOP_WORDS, split, stem
from lifecycle.capture.inbox import Added, Inbox
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput, input_errors
from lifecycle.discover.candidate import Discovery
from lifecycle.discover.choices import choices
from lifecycle.discover.commits import read_history
from lifecycle.discover.drift import Stance, covering_record
from lifecycle.discover.statements import documents, statements
from lifecycle.discover.stream import HistoryStream
from lifecycle.discover.timeline import Reach, Survey, days_between, usages
from lifecycle.project.history import History
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

if TYPE_CHECKING:
    from lifecycle.discover.drift import Drift


_LEAST_WEIGHT: Final = 1.0
_SAME_WORK_DAYS: Final = 45
#: Each further candidate from the same source counts for a little less, so that none floods.
_FADING: Final = 0.93

DEFAULT_LIMIT: Final = 30

#: How much of the new wording must be words of the evidence.
_LEAST_SHARED = 0.7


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


def candidates(catalog: Catalog, survey: Survey, since: str | None, limit: int) -> list[Discovery]:
    """Weightiest first, then those that a record covers. What was dropped is left out."""
    workspace = catalog.workspace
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
    settled = [entry for entry in Inbox(workspace).entries().values() if entry.state != "waiting"]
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


def save_to_inbox(workspace: Workspace, found: Iterable[Discovery]) -> list[Added]:
    """Put those that no record covers in the inbox."""
    return Inbox(workspace).add_all(_item(each) for each in found if not each.recorded_in)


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
        exchange=found.quote,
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
    reword: bool = False,
) -> list[Discovery]:
    """The decisions that the history shows, weightiest first. `save` puts them in the inbox."""
    if not isinstance(limit, int) or limit < 1:
        raise BadInput("bad_input", "`limit` must be at least 1.", "Pass a whole number.")
    with surveying(catalog.workspace) as survey:
        found = candidates(catalog, survey, since, limit)
    if reword:
        found = reworded(catalog.workspace, found)
    if save:
        save_to_inbox(catalog.workspace, found)
    return found


def left_behind(catalog: Catalog) -> list[Drift]:
    """The records that the code no longer agrees with, each with the command that puts it right."""
    from lifecycle.discover.drift import drift

    with surveying(catalog.workspace) as survey:
        return drift(catalog, survey)


class _Reply(BaseModel):
    rationale: str = Field(max_length=600)


def reworded(workspace: Workspace, found: Sequence[Discovery]) -> list[Discovery]:
    """Only candidates with a quoted reason are sent. After a failure the rest keep their quotes."""
    with input_errors("bad_config"):
        settings = LLMSettings.from_environment(workspace.user_config.values)
    if settings is None:
        raise BadInput("bad_usage", "--reword needs a model.", "Set ADRL_LLM_MODEL.")
    client, results = LLMClient(settings, cache_dir=workspace.cache_dir / "llm"), list(found)
    for position, each in enumerate(found):
        if not each.rationale or each.recorded_in:
            continue
        evidence = {"title": each.title, "quote": each.rationale}
        try:
            text = one_line(
                client.ask(load_prompt("discover/reword.v1"), evidence, _Reply).rationale
            )
        except LLMError as error:
            workspace.warn(f"The model failed, so the reasons stay as quoted. {error}")
            break
        if _adds_nothing(text, " ".join(evidence.values())):
            results[position] = each._replace(rationale=text, quote=each.rationale)
    return results


def _adds_nothing(text: str, evidence: str) -> bool:
    said, known = (
        {stem(w) for w in split(each) if w not in STOP_WORDS} for each in (text, evidence)
    )
    has_new_figure = not set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", evidence))
    return bool(said) and len(said & known) >= _LEAST_SHARED * len(said) and not has_new_figure
