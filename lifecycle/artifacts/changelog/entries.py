"""Changelog entries: from the commits that landed on the main branch to their Markdown."""

import datetime as dt
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Final, NamedTuple

from detectors.redaction import redact
from detectors.text import shorten
from lifecycle.core.adr.vocabulary import ADRStatus, numbered_id
from lifecycle.core.errors import MAX_BYTES, AdrlError
from lifecycle.formats.markdown_escapes import to_markdown
from lifecycle.project.history import Commit, FileChange, History, Version
from lifecycle.project.home_folder import Folder
from lifecycle.project.record_names import is_candidate, number_of, own_id, record_name

FORMAT_VERSION: Final = 1
SHORT_SHA: Final = 7
#: Seven digits would be shared by two commits in one of six histories of 10,000.
KEY_LENGTH: Final = 16
_NUMBERED: Final = re.compile(r"(?:\w[\w./-]*:)?ADR-")

#: A name that GitHub can give an account. Nothing else is ever written after an @.
LOGIN: Final = r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}(?:\[bot\])?"

_NUMBER: Final = r"(?P<number>[1-9][0-9]{0,8})"
_GITHUB_MERGE: Final = re.compile(rf"Merge pull request #{_NUMBER} from (?:(?P<owner>{LOGIN})/)?.*")
_GITLAB_MERGE: Final = re.compile(rf"^See merge request \S*!{_NUMBER}\s*\Z", re.MULTILINE)
_OTHER_SUBJECTS: Final = tuple(
    re.compile(pattern)
    for pattern in (
        rf"Merge pull request '(?P<title>.*)' \(#{_NUMBER}\) from .*",  # Gitea and Forgejo
        rf"Merged in \S+ \(pull request #{_NUMBER}\)",  # Bitbucket
        rf"Merged PR {_NUMBER}: (?P<title>.+)",  # Azure DevOps
        rf"(?P<title>.+)\(#{_NUMBER}\)",  # a squash, or a merge titled as its pull request
    )
)
_PRIVATE_EMAIL: Final = re.compile(rf"(?:[0-9]+\+)?({LOGIN})@users\.noreply\.github\.com")


class StatusChange(NamedTuple):
    id: str
    title: str
    #: None for a record that the merge added.
    before: str | None
    #: None for one that it removed.
    after: str | None


class Entry(NamedTuple):
    #: The commits of the main branch that it covers, newest first.
    commits: list[str]
    pr: int | None
    title: str
    date: dt.date
    #: A GitHub login, where one is known.
    login: str
    name: str
    files_changed: int
    decisions: list[StatusChange]

    @property
    def reference(self) -> str:
        return f"PR #{self.pr}" if self.pr else self.commits[0][:SHORT_SHA]

    def as_json(self) -> dict[str, object]:
        return {
            "pr": self.pr,
            "title": self.title,
            "date": self.date.isoformat(),
            "sha": self.commits[0],
            "commits": self.commits,
            "author": f"@{self.login}" if self.login else self.name,
            "files_changed": self.files_changed,
            "decisions": [
                {"id": each.id, "title": each.title, "from": each.before, "to": each.after}
                for each in self.decisions
            ],
        }

    def as_markdown(self) -> str:
        author = f"@{self.login}" if self.login else to_markdown(self.name)
        lines = [
            f"## [{self.reference}] {to_markdown(self.title)} ({self.date})",
            f"- SHA: {self.commits[0][:SHORT_SHA]}",
            f"- Author: {author}",
            f"- Files changed: {self.files_changed}",
            *(_decision_line(change) for change in self.decisions),
            f"<!-- adrl covers {' '.join(sha[:KEY_LENGTH] for sha in self.commits)} -->",
        ]
        return "\n".join(lines) + "\n"


def _decision_line(change: StatusChange) -> str:
    move = f"{change.before or 'new'} → {change.after or 'removed'}"
    # A path that stands for an id could begin like a heading or a list.
    name = change.id if _NUMBERED.match(change.id) else f"ADR {change.id}"
    return f"- {to_markdown(name)}: {move} ({to_markdown(change.title)})"


class Pull(NamedTuple):
    number: int
    title: str
    #: Its author, when GitHub named one.
    login: str = ""
    #: Who owns the repository that it came from: its author, if that is a fork.
    source_owner: str = ""


def pull_in(commit: Commit) -> Pull | None:
    """The pull request named by a host's default merge or squash message."""
    is_merge = len(commit.parents) > 1
    # These messages give the title on the body's first line. The rest may be the description.
    opening = commit.body.strip().partition("\n")[0]
    if is_merge and (found := _GITHUB_MERGE.fullmatch(commit.subject)):
        return Pull(int(found["number"]), opening or commit.subject, "", found["owner"] or "")
    if is_merge and (found := _GITLAB_MERGE.search(commit.body)):
        return Pull(int(found["number"]), opening if found.start() else commit.subject)
    for pattern in _OTHER_SUBJECTS:
        if found := pattern.fullmatch(commit.subject):
            title = found.groupdict().get("title") or opening or commit.subject
            return Pull(int(found["number"]), title.strip())
    return None


class _Record(NamedTuple):
    id: str
    title: str
    status: str


class _Side(NamedTuple):
    """One version of a file in an ADR folder."""

    #: What its folder's ids begin with.
    qualifier: str
    #: Relative to that folder.
    path: str
    blob: str


_Edit = tuple[_Side | None, _Side | None]


def status_changes(
    history: History, folders: Sequence[Folder], merges: Mapping[str, list[FileChange]]
) -> dict[str, list[StatusChange]]:
    """For each merge's changed files, the records among them whose status differs."""
    top = history.repository.top
    qualifiers = {
        "".join(f"{part}/" for part in folder.path.relative_to(top).parts): folder.qualifier
        for folder in folders
        if folder.path.is_relative_to(top)
    }
    edits = {sha: list(_edits_in(qualifiers, files)) for sha, files in merges.items()}
    sides = {side for each in edits.values() for edit in each for side in edit if side}
    blobs = history.blobs(sorted({side.blob for side in sides}))
    records = {side: _read(side, blobs.get(side.blob)) for side in sides}
    return {
        sha: _compare([(old and records[old], new and records[new]) for old, new in each])
        for sha, each in edits.items()
    }


def _edits_in(qualifiers: Mapping[str, str], files: list[FileChange]) -> Iterator[_Edit]:
    """`qualifiers` has each folder's, by its path from the top of the repository."""
    prefixes = tuple(qualifiers)

    def inside(version: Version | None) -> _Side | None:
        if not (version and version.is_regular and version.path.startswith(prefixes)):
            return None
        prefix = next(filter(version.path.startswith, prefixes))
        path = version.path.removeprefix(prefix)
        return _Side(qualifiers[prefix], path, version.blob) if is_candidate(path) else None

    for change in files:
        before, after = inside(change.before), inside(change.after)
        if after and change.before and not change.before.path.startswith(prefixes):
            # Moved in from the folder's earlier place, which does not make it a new decision.
            before = after._replace(blob=change.before.blob)
        if before or after:
            yield before, after


def _read(side: _Side, data: bytes | None) -> _Record | None:
    # Slow to load, and most merges change no record.
    from lifecycle.formats.read.record import read_record

    path, number = side.path, number_of(side.path)
    plain_id = path if number is None else own_id(record_name(path)) or numbered_id(number)
    unreadable = _Record(side.qualifier + plain_id, path, ADRStatus.UNKNOWN.value)
    if data is None or len(data) > MAX_BYTES:
        return unreadable
    try:
        parsed = read_record(data, path)
    except AdrlError:
        return unreadable
    if parsed is None:
        return None
    record = parsed.record
    record_id = parsed.own_id or (plain_id if record.number is None else numbered_id(record.number))
    return _Record(side.qualifier + record_id, shorten(redact(record.title)), record.status.value)


def _compare(pairs: list[tuple[_Record | None, _Record | None]]) -> list[StatusChange]:
    # git sees a record that was renamed and much rewritten as one file gone and another new.
    gone = {old.id: old for old, new in pairs if old and not new}
    changes = []
    for old, new in pairs:
        if new:
            earlier = old or gone.pop(new.id, None)
            before = earlier.status if earlier else None
            if before != new.status:
                changes.append(StatusChange(new.id, new.title, before, new.status))
    changes += [StatusChange(old.id, old.title, old.status, None) for old in gone.values()]
    return sorted(changes, key=lambda change: (change.id, change.title))


def span_of(run: Sequence[Commit]) -> tuple[str, str]:
    """The last of these commits, given newest first, and the branch as it was before them."""
    return run[0].sha, next(iter(run[-1].parents), "")


def describe(
    history: History,
    commits: Sequence[Commit],
    on_github: Mapping[str, Pull],
    changes: Mapping[str, list[FileChange]],
    *,
    folders: Sequence[Folder],
    owner: str,
) -> list[Entry]:
    """`changes` holds each commit's own files, and `owner` owns the repository."""
    # Only GitHub's word joins commits: `(#12)` on two subjects may as well name an issue.
    runs = [list(run) for _, run in groupby(commits, lambda c: on_github.get(c.sha) or c.sha)]
    rebased = history.changes([span_of(run) for run in runs if run[1:]])
    files = {tip.sha: rebased.get(tip.sha, changes[tip.sha]) for tip, *_ in runs}
    decisions = status_changes(history, folders, files)
    heads = history.commits([sha for tip, *_ in runs for sha in tip.parents[1:2]])
    entries = []
    for run in runs:
        tip, pull = run[0], on_github.get(run[0].sha) or pull_in(run[0])
        # A merge commit's author is whoever pressed the button.
        work = heads[tip.parents[1]] if pull and len(tip.parents) > 1 else tip
        entries.append(
            Entry(
                commits=[commit.sha for commit in run],
                pr=pull.number if pull else None,
                title=shorten(redact(pull.title if pull else tip.subject)) or "No title",
                date=tip.date,
                login=_login(pull, work, owner),
                name=shorten(work.author) or "unknown",
                files_changed=len(files[tip.sha]),
                decisions=decisions[tip.sha],
            )
        )
    return entries


def _login(pull: Pull | None, work: Commit, owner: str) -> str:
    private = _PRIVATE_EMAIL.fullmatch(work.email)
    fork_owner = pull.source_owner if pull and pull.source_owner.lower() != owner.lower() else ""
    return (pull.login if pull else "") or (private[1] if private else fork_owner)
