"""One pass over the history. What each commit said and changed is cached, so it is read once."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final, NamedTuple

from lifecycle.discover.messages import is_bot, is_worth_keeping, split_message
from lifecycle.discover.stream import HistoryStream, LoggedCommit
from lifecycle.discover.traces import Trace, TraceReader, kind_of
from lifecycle.project.cache import Cache, SealedConnection
from lifecycle.project.workspace import Workspace

_SCHEMA: Final = ("CREATE TABLE commits (span TEXT PRIMARY KEY, facts TEXT NOT NULL)",)
_BATCH: Final = 200
_MOST_FOLDERS: Final = 3


class Change(NamedTuple):
    path: str
    added: Sequence[Trace]
    removed: Sequence[Trace]
    #: The version before could not be read, so `added` is all that the file now shows.
    is_whole: bool = False


class Commit(NamedTuple):
    sha: str
    date: str
    subject: str
    #: Empty unless it may bear on a decision.
    body: str
    is_bot: bool
    file_count: int
    #: The folders that hold most of the changed files, and one of those files.
    folders: Sequence[str]
    file: str
    changes: Sequence[Change]


class Landing(NamedTuple):
    """A commit on the main line, with the commits that it merged, oldest first."""

    commit: Commit
    merged: list[Commit]


def read_history(workspace: Workspace, stream: HistoryStream) -> list[Landing]:
    """Oldest first."""
    parents = stream.parents()
    with _CommitCache(workspace, stream, parents) as cache:
        commits = cache.commits()
    mainline = list(islice(parents, 1))
    while mainline and parents[mainline[-1]]:
        mainline.append(parents[mainline[-1]][0])
    order = {sha: position for position, sha in enumerate(parents)}
    seen, landings = set(mainline), []
    for sha in reversed(mainline):
        merged, waiting = [], parents[sha][1:]
        while waiting:
            if (other := waiting.pop()) not in seen:
                seen.add(other)
                waiting += parents[other]
                merged.append(other)
        merged.sort(key=lambda other: -order[other])
        # A merge within the branch only repeats what other commits did.
        own = [commits[other] for other in merged if len(parents[other]) < 2]
        landings.append(Landing(commits[sha], own))
    return landings


class _CommitCache(Cache):
    def __init__(
        self, workspace: Workspace, stream: HistoryStream, parents: dict[str, list[str]]
    ) -> None:
        super().__init__(workspace.cache_dir / "commits.db", _SCHEMA)
        self._workspace, self._stream = workspace, stream
        # A commit reads differently once a shallow clone is deepened, or a partial one filled.
        lacking = f" -{len(stream.missing)}" if stream.missing else ""
        self._head = next(iter(parents), "")
        lacking += f" {self._head}" if stream.lacks_trees else ""
        self._spans = {" ".join([s, *p[:1]]) + lacking: [s, *p[:1]] for s, p in parents.items()}

    def commits(self) -> dict[str, Commit]:
        def load(db: SealedConnection) -> dict[str, Commit]:
            rows = db.execute("SELECT span, facts FROM commits")
            found = (_decoded(facts) for span, facts in rows if span in self._spans)
            return {commit.sha: commit for commit in found}

        return self.use(load)

    def _catch_up(self, db: SealedConnection) -> None:
        known = {span for (span,) in db.execute("SELECT span FROM commits")}
        wanted = [span for span in reversed(self._spans) if span not in known]
        rows, done = self._read(wanted), 0
        while batch := list(islice(rows, _BATCH)):
            with db.transaction():
                db.executemany("INSERT OR REPLACE INTO commits VALUES (?, ?)", batch)
            done += len(batch)
            self._workspace.progress("Reading commits", done, len(wanted))

    def _read(self, wanted: list[str]) -> Iterator[tuple[str, str]]:
        reader = TraceReader(self._stream)
        logged = self._stream.commits([self._spans[span] for span in wanted])
        for span, commit in zip(wanted, logged, strict=True):
            if self._stream.lacks_trees and commit.sha == self._head:
                commit.files.extend(self._stream.files_at(self._head))
            yield span, json.dumps(_facts(commit, reader), separators=(",", ":"))


def _facts(logged: LoggedCommit, reader: TraceReader) -> Commit:
    from detectors.redaction import redact

    changes = []
    for path, old, new in logged.files:
        kind = kind_of(path)
        if kind.is_read or (kind.by_name and not (old and new)):
            before, after = reader.traces(path, old), reader.traces(path, new)
            if after is not None and before is None:
                changes.append(Change(path, sorted(after), (), is_whole=True))
            elif after is not None and before is not None and after != before:
                changes.append(Change(path, sorted(after - before), sorted(before - after)))
            elif after is None and not old and kind.by_name:
                changes.append(Change(path, sorted(kind.by_name), ()))
    subject, body = split_message(logged.message)
    bot = is_bot(logged.author, subject)
    is_kept = not bot and (changes or is_worth_keeping(subject, body))
    paths = [touched.path for touched in logged.files]
    folders, file = _busiest(paths)
    date = logged.date if re.fullmatch(r"\d{4}-\d\d-\d\d", logged.date) else ""
    # As one text, since a secret's name and its value may stand in different parts.
    subject, body = split_message(redact(logged.message if is_kept else logged.message[:500]))
    texts = subject, body if is_kept else ""
    return Commit(logged.sha, date, *texts, bot, len(paths), folders, file, changes)


def _busiest(paths: list[str]) -> tuple[list[str], str]:
    folders = ["/".join(path.split("/", 3)[:-1][:2]) for path in paths]
    busiest = [name for name, _ in Counter(folders).most_common(_MOST_FOLDERS)]
    file = paths[folders.index(busiest[0])] if paths else ""
    return [name for name in busiest if name], file


def _decoded(facts: str) -> Commit:
    commit = Commit(*json.loads(facts))
    changes = [
        Change(path, [Trace(*t) for t in added], [Trace(*t) for t in removed], is_whole)
        for path, added, removed, is_whole in commit.changes
    ]
    return commit._replace(changes=changes)
