"""Records that the code has left behind."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from lifecycle.codebase.citations import Citations
from lifecycle.codebase.files import read_source, source_files
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.project.record_names import RECORD_SUFFIXES
from lifecycle.records.retirement import now_in_force
from lifecycle.records.views import Summary
from lifecycle.service.discover.candidate import in_words
from lifecycle.service.discover.records import Stance
from lifecycle.service.discover.replacements import is_renaming, successors
from lifecycle.service.discover.survey import Survey
from lifecycle.service.discover.timeline import Moment, Usage
from lifecycle.service.queries import Queries


class Drift(NamedTuple):
    """One way in which the code no longer agrees with a record."""

    adr: str
    title: str
    #: The record's file.
    location: str
    kind: Literal["chosen_is_gone", "replaced_is_back", "cites_superseded"]
    message: str
    #: Where it happened. None for a change that is not committed.
    commit: str | None
    date: str | None
    file: str
    line: int | None
    #: The command that puts it right, or for a citation shows what to cite instead.
    fix: str

    def as_json(self) -> dict[str, Any]:
        return self._asdict()


def drift(queries: Queries, survey: Survey) -> list[Drift]:
    own = queries.workspace.own().folders
    records = (
        r for r in queries.summaries(IN_FORCE) if queries.workspace.folder_of(r["file"]) in own
    )
    stances = [Stance.of(queries.catalog, record) for record in records]
    usages = [usage for usage in survey.usages if not usage.tool.is_client or usage.end]
    heirs = {old.usage: new.usage for old, new in successors(survey.usages) if new}
    found = [each for stance in stances for each in _of_tools(stance, usages, heirs, stances)]
    return [*found, *_stale_citations(queries, survey)]


def _of_tools(
    stance: Stance, usages: Sequence[Usage], heirs: dict[Usage, Usage], stances: Sequence[Stance]
) -> Iterator[Drift]:
    record = stance.record
    chosen = [u for u in usages if stance.is_titled_for(u)] or [
        u for u in usages if stance.chose(u)
    ]
    alive = {name for usage in usages if not usage.end for name in usage.names}
    for usage in chosen:
        heir = heirs.get(usage)
        is_gone = usage.end and usage.names.isdisjoint(alive)
        if (
            usage.end
            and is_gone
            and _is_after(usage.end, stance)
            and not (heir and is_renaming(usage, heir))
        ):
            name = usage.tool.name
            fate = f"replaced with {heir.tool.name}" if heir else "removed"
            message = f"It chose {name}, which was {fate}"
            yield _drift(
                stance, "chosen_is_gone", message, usage.end, _fix(stance, usage, heir, stances)
            )
            break
    for usage in usages:
        has_left = len(usage.spans) > 1
        # With no date on the record, only a tool that left and returned is known to be new.
        is_new = usage.start.landing.date > record["date"] if record["date"] else has_left
        # A date cannot order a change on the record's own day; a tool's return on it is news.
        is_new = is_new or (has_left and usage.start.landing.date == record["date"])
        if is_new and usage.start.is_dated and not usage.end and stance.refused(usage):
            name = usage.tool.name
            message = f"It turned {name} down, which was {'put back' if has_left else 'added'}"
            fix = _successor_command(stance, f"Use {name} {usage.tool.role}".strip())
            yield _drift(stance, "replaced_is_back", message, usage.start, fix)


def _is_after(moment: Moment, stance: Stance) -> bool:
    """A change that the record's author knew of is no drift."""
    return moment.is_dated and moment.landing.date >= (stance.record["date"] or "")


def _fix(stance: Stance, gone: Usage, heir: Usage | None, stances: Sequence[Stance]) -> str:
    record = stance.record
    if heir is None or heir.end:
        return shlex.join(
            ["adrl", "deprecate", record["id"], "--reason", f"{gone.tool.name} is no longer used"]
        )
    for other in stances:
        if (
            other is not stance
            and other.record["status"] == ADRStatus.ACCEPTED
            and other.is_titled_for(heir)
        ):
            return shlex.join(["adrl", "supersede", record["id"], "--by", other.record["id"]])
    return _successor_command(stance, f"Replace {gone.tool.name} with {heir.tool.name}")


def _successor_command(stance: Stance, title: str) -> str:
    flags = ["--decision", f"{title}.", "--supersedes", stance.record["id"], "--status", "accepted"]
    return shlex.join(["adrl", "new", title, *flags])


def _drift(
    stance: Stance,
    kind: Literal["chosen_is_gone", "replaced_is_back"],
    message: str,
    moment: Moment,
    fix: str,
) -> Drift:
    record, commit = stance.record, moment.commit
    place = record["id"], record["title"], record["location"]
    message = f'{message} in "{commit.subject}".'
    return Drift(*place, kind, message, commit.sha, commit.date, moment.file, None, fix)


def _stale_citations(queries: Queries, survey: Survey) -> Iterator[Drift]:
    workspace, summaries = queries.workspace, queries.summaries()
    retired = {row["file"]: row for row in summaries if row["status"] == ADRStatus.SUPERSEDED}
    if not retired:
        return
    citations, changed = Citations(summaries), _last_changes(survey, list(retired.values()))
    heirs = {file: now_in_force(queries.catalog, row) for file, row in retired.items()}
    # Pages, such as a changelog or another record, rightly speak of the past.
    for path in (p for p in source_files(workspace) if not p.lower().endswith(RECORD_SUFFIXES)):
        cited = citations.find(read_source(workspace.root, path).text, path)
        files = {each.record for each in cited}
        for file, line in {each.record: each.line for each in reversed(cited)}.items():
            if file not in retired or any(heir["file"] in files for heir in heirs[file]):
                continue
            row, ids = retired[file], [heir["id"] for heir in heirs[file]]
            message = f"{path}:{line} cites it, but it is superseded."
            message += f" Cite {in_words(ids)}." if ids else ""
            commit, date = changed.get(row["location"], (None, None))
            fix = shlex.join(["adrl", "show", (*ids, row["id"])[0]])
            place = row["id"], row["title"], row["location"]
            yield Drift(*place, "cites_superseded", message, commit, date, path, line, fix)


def _last_changes(survey: Survey, rows: Sequence[Summary]) -> dict[str, tuple[str, str]]:
    """By record, the commit that marked it superseded, and its date."""
    if not survey.is_whole or not survey.landings:
        return {}
    paths = [f":(literal){row['location']}" for row in rows if not row["location"].startswith("..")]
    options = (
        "--format=%x01%H %as",
        "--name-only",
        "--relative",
        "--no-show-signature",
        "-i",
        "-Gsupersed",
    )
    found: dict[str, tuple[str, str]] = {}
    commit = ("", "")
    for line in (
        survey.stream.lines(
            "-c", "core.quotePath=false", "log", "--no-textconv", *options, "--", *paths
        )
        if paths
        else ()
    ):
        if line.startswith("\x01"):
            commit = line[1:].partition(" ")[::2]
        elif line:
            found.setdefault(line, commit)
    return found
