"""From the commits that landed on the main branch to the entries that describe them."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from lifecycle.artifacts.changelog.decisions import status_changes
from lifecycle.artifacts.changelog.entries import Entry
from lifecycle.artifacts.changelog.pull_requests import Pull, login_in, pull_in
from lifecycle.git.history import Commit, FileChange, History
from lifecycle.project.folders import Folder
from lifecycle.text.lines import shorten


class Merge(NamedTuple):
    #: Newest first. Only a rebase merge has several.
    commits: list[Commit]
    pull: Pull | None

    @property
    def tip(self) -> Commit:
        return self.commits[0]

    @property
    def span(self) -> tuple[str, str]:
        """Its last commit, and the branch as it was before its first."""
        return self.tip.sha, next(iter(self.commits[-1].parents), "")


def merges_of(commits: Sequence[Commit], on_github: Mapping[str, Pull]) -> list[Merge]:
    """Only GitHub's word joins commits: `(#12)` on two subjects may as well name an issue."""
    runs = (list(run) for _, run in groupby(commits, lambda c: on_github.get(c.sha) or c.sha))
    return [Merge(run, on_github.get(run[0].sha) or pull_in(run[0])) for run in runs]


def describe(
    history: History,
    merges: Sequence[Merge],
    changes: Mapping[str, list[FileChange]],
    *,
    folders: Sequence[Folder],
    owner: str,
) -> list[Entry]:
    """`changes` holds each commit's own files, and `owner` owns the repository."""
    rebased = history.changes([merge.span for merge in merges if len(merge.commits) > 1])
    files = {m.tip.sha: rebased.get(m.tip.sha, changes[m.tip.sha]) for m in merges}
    decisions = status_changes(history, folders, files)
    heads = history.commits([sha for merge in merges for sha in merge.tip.parents[1:2]])
    entries = []
    for merge in merges:
        tip, pull = merge.tip, merge.pull
        # A merge commit's author is whoever pressed the button.
        work = heads[tip.parents[1]] if pull and len(tip.parents) > 1 else tip
        entries.append(
            Entry(
                commits=[commit.sha for commit in merge.commits],
                pr=pull.number if pull else None,
                title=shorten(pull.title if pull else tip.subject) or "No title",
                date=tip.date,
                login=_login(pull, work, owner),
                name=shorten(work.author) or "unknown",
                files_changed=len(files[tip.sha]),
                decisions=decisions[tip.sha],
            )
        )
    return entries


def _login(pull: Pull | None, work: Commit, owner: str) -> str:
    if pull is None:
        return login_in(work)
    is_fork = pull.source_owner.lower() != owner.lower()
    return pull.login or login_in(work) or (pull.source_owner if is_fork else "")
