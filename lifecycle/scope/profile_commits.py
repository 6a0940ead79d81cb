"""The files that changed with a record, or in a commit that cites it."""

import time
from math import sqrt
from typing import Final

from lifecycle.codebase.citations import Citations
from lifecycle.codebase.files import is_prose
from lifecycle.git.related_commits import head_commit, related_commits
from lifecycle.project.time_limit import OutOfTime
from lifecycle.records.catalog import Catalog
from lifecycle.scope.code_index import check_time

#: A larger commit is a sweep, which says nothing about any one file.
_MOST_FILES: Final = 40
_SECONDS: Final = 10
_HOOK_SECONDS: Final = 0.4

#: A path, then the fields of `profiles.CommitLink`.
Row = tuple[str, str, bool, str, float]


def commit_rows(catalog: Catalog, since: str, deadline: float | None) -> tuple[str, list[Row]]:
    """The commit that is checked out, and the links in the commits after `since`, or in all."""
    workspace = catalog.workspace
    head = head_commit(workspace.root) if workspace.git else ""
    if not head or head == since:
        return head, []
    summaries = catalog.summaries()
    # A change to a log of many records does not say which one it is about.
    records = {r["location"]: r["file"] for r in summaries if not catalog.is_log_entry(r["file"])}
    folders = {path.rpartition("/")[0] or "." for path in records if not path.startswith("../")}
    citations, rows = Citations(summaries), []
    check_time(deadline)
    seconds = _SECONDS if deadline is None else _HOOK_SECONDS
    started, revisions = time.monotonic(), f"{since}..{head}" if since else head
    for commit in related_commits(workspace.root, folders, revisions, seconds):
        files = [path for path in commit.files if not is_prose(path) and path.isprintable()]
        if not files or len(commit.files) > _MOST_FILES:
            continue
        changed = {records[path] for path in commit.files if path in records}
        cited = {found.record for found in citations.find(commit.message, files[0]) if found.record}
        for cites, linked in ((False, changed), (True, cited)):
            rows += [
                (path, record, cites, commit.id, 1 / sqrt(len(files) * len(linked)))
                for record in linked
                for path in files
            ]
    if deadline is not None and time.monotonic() - started > seconds / 2:
        raise OutOfTime
    return head, rows
