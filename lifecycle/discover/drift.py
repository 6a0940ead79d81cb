"""Records that the code has left behind."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, Final, Literal, NamedTuple

from detectors.comparison import compare
from detectors.results import Draft
from detectors.statements import unmarked
from lifecycle.codebase.citations import Citation, Citations, may_cite
from lifecycle.codebase.files import is_prose, read_source, skipped_by_name, source_files
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.discover.candidate import Discovery, in_words
from lifecycle.discover.choices import is_renaming, successors
from lifecycle.discover.timeline import Moment, Survey, Usage
from lifecycle.enforce.claims import Claim
from lifecycle.enforce.derived import claims_of
from lifecycle.project.history import lines_holding
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import now_in_force
from lifecycle.records.views import Summary

#: What comes before a citation in a comment, in most languages.
_COMMENT: Final = re.compile(r'(?:^|\s)(?:#|//|/\*|\*+|-- |;|"""|<!--)')
#: A comment with one of these tells history or gives an example, and cites the old record rightly.
_PAST: Final = re.compile(
    r"(?i)\b(?:supersed|revert|roll(?:ed )?back|replac|remov|dropp|delet|legacy|former|previous"
    r"|old\b|era\b|was\b|were\b|used to|no longer|until|pre-|e\.g|example|fixture)"
)


class Stance(NamedTuple):
    """What a record says of the things that it names, read as `enforce` reads it."""

    record: Summary
    claims: list[Claim]
    #: The first sentence of its decision.
    opening: str

    @classmethod
    def of(cls, catalog: Catalog, record: Summary) -> "Stance":
        fields = catalog.stored_fields(record["file"])
        claims = claims_of(record["title"], fields["decision"], fields["alternatives_considered"])
        return cls(record, claims, re.split(r"(?<=[.!?])\s|\n\n", fields["decision"].strip())[0])

    def is_titled_for(self, usage: Usage) -> bool:
        title = self.record["title"]
        return any(c.role == "picked" and c.quote == title for c in self._about(usage))

    def chose(self, usage: Usage) -> bool:
        """Further down, a decision names what it works with as much as what it chose."""
        is_used = any(not claim.is_refusal for claim in self._about(usage))
        return self.is_titled_for(usage) or (is_used and usage.is_named_in(unmarked(self.opening)))

    def refused(self, usage: Usage) -> bool:
        """A ban in one place says nothing of the rest of the project."""
        return any(c.is_refusal and not c.places and not c.words for c in self._about(usage))

    def _about(self, usage: Usage) -> Iterator[Claim]:
        return (claim for claim in self.claims if claim.key in usage.keys)


def covering_record(found: Discovery, stances: Sequence[Stance]) -> str | None:
    """The id of the record that says the same: by its title, else by its decision."""
    draft = Draft(found.title)
    covering = [s for s in stances if compare(draft, Draft(s.record["title"])) == "same"]
    for usage in found.usages[:1]:
        if found.chosen:
            covering += [stance for stance in stances if stance.is_titled_for(usage)]
            covering += [stance for stance in stances if stance.chose(usage)]
        else:
            covering += [s for s in stances if s.refused(usage) or _fell_with(s, usage)]
    return covering[0].record["id"] if covering else None


def _fell_with(stance: Stance, usage: Usage) -> bool:
    title = stance.record["title"]
    if stance.record["status"] in ("rejected", "deprecated"):
        return stance.is_titled_for(usage)
    return bool(
        re.match(r"(?i)(?:do not|don['’]t|never|no|abandon)\b", title)
    ) and usage.is_named_in(title)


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


def drift(catalog: Catalog, survey: Survey) -> list[Drift]:
    own = catalog.workspace.own().folders
    records = (r for r in catalog.in_force() if catalog.workspace.folder_of(r["file"]) in own)
    stances = [Stance.of(catalog, record) for record in records]
    usages = [
        usage
        for usage in survey.usages
        if not usage.tool.is_client or usage.end
        if not (usage.end and any(s.chose(usage) for s in stances) and _lingers(catalog, usage))
    ]
    heirs = {old.usage: new.usage for old, new in successors(survey.usages) if new}
    found = [each for stance in stances for each in _of_tools(stance, usages, heirs, stances)]
    return [*found, *_stale_citations(catalog, survey)]


def _lingers(catalog: Catalog, usage: Usage) -> bool:
    """Whether today's code or set-up still names a tool that has left the manifests."""
    lines = lines_holding(catalog.workspace, "HEAD", [usage.tool.name, *usage.names])
    return any(
        usage.is_named_in(line) and not _COMMENT.match(line.strip())
        for path, line in lines
        if not is_prose(path) and not skipped_by_name(path)
    )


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
        is_back = is_new and usage.start.is_dated and not usage.end and stance.refused(usage)
        # Another record may have taken it up since, or for another job.
        if is_back and not any(
            other.chose(usage) and _is_later(other, stance) for other in stances
        ):
            name = usage.tool.name
            message = f"It turned {name} down, which was {'put back' if has_left else 'added'}"
            fix = _successor_command(stance, f"Use {name} {usage.tool.role}".strip())
            yield _drift(stance, "replaced_is_back", message, usage.start, fix)


def _is_later(one: Stance, other: Stance) -> bool:
    first, second = ((s.record["date"] or "", s.record["number"] or 0) for s in (one, other))
    return first > second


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


def _stale_citations(catalog: Catalog, survey: Survey) -> Iterator[Drift]:
    workspace, summaries = catalog.workspace, catalog.summaries()
    retired = {row["file"]: row for row in summaries if row["status"] == ADRStatus.SUPERSEDED}
    if not retired:
        return
    citations, changed = Citations(summaries), _last_changes(survey, list(retired.values()))
    # Pages, such as a changelog or another record, rightly speak of the past.
    for path in (path for path in source_files(workspace) if not is_prose(path)):
        text = read_source(workspace.root, path).text
        cited = citations.find(text, path) if may_cite(text) else []
        files, lines = {each.record for each in cited}, text.split("\n")
        told = (each for each in reversed(cited) if _is_relied_on(each, lines))
        for file, line in {each.record: each.line for each in told}.items():
            heirs = now_in_force(catalog, retired[file]) if file in retired else []
            if not file or not heirs or any(heir["file"] in files for heir in heirs):
                continue
            row, ids = retired[file], [heir["id"] for heir in heirs]
            message = f"{path}:{line} cites it, but it is superseded. Cite {in_words(ids)}."
            commit, date = changed.get(row["location"], (None, None))
            place = row["id"], row["title"], row["location"]
            fix = shlex.join(["adrl", "show", ids[0]])
            yield Drift(*place, "cites_superseded", message, commit, date, path, line, fix)


def _is_relied_on(citation: Citation, lines: list[str]) -> bool:
    """Whether it is in a comment, and neither in quotes nor in talk of the past."""
    before = lines[citation.line - 1].lower().partition(citation.written)[0]
    around = " ".join(lines[max(citation.line - 2, 0) : citation.line + 1])
    is_an_example = before.endswith((' "', " '"))
    return bool(_COMMENT.search(before)) and not is_an_example and not _PAST.search(around)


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
