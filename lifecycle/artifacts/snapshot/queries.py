"""Asking the project how it stands. A source that fails costs its own part and no other."""

import datetime as dt
from collections.abc import Callable
from typing import Final, TypeVar

from lifecycle.artifacts.changelog.entries import SHORT_SHA
from lifecycle.artifacts.changelog.files import ChangelogFiles
from lifecycle.artifacts.snapshot import schema
from lifecycle.artifacts.snapshot.drift import DriftFinder, context_files
from lifecycle.artifacts.snapshot.epics import epics_of
from lifecycle.artifacts.snapshot.suite import Occasion, count_tests
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.core.errors import AdrlError
from lifecycle.git.history import History
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.text.lines import shorten

Answer = TypeVar("Answer")

_RECENT: Final = 10


def gather(workspace: Workspace, occasion: Occasion) -> schema.State:
    def ask(query: Callable[[], Answer]) -> Answer | schema.Unavailable:
        try:
            return query()
        except (AdrlError, OSError) as error:
            # A mistyped setting is the user's to correct, not a fact about the project.
            if getattr(error, "code", "") == "bad_config":
                raise
            # The file may be committed, and should not tell where this checkout is.
            reason = str(error).replace(str(workspace.root), ".")
            return schema.Unavailable(unavailable=reason)

    now = dt.datetime.now(dt.UTC).replace(microsecond=0)
    git = ask(lambda: _git(History(workspace)))
    commit = git.commit if isinstance(git, schema.Git) else None
    with Catalog(workspace.from_root().own()) as catalog:
        return schema.State(
            meta=schema.Meta(generated_at=now, commit=commit),
            git=git,
            changelog=ask(lambda: _changelog(ChangelogFiles(workspace))),
            tests=ask(lambda: schema.Suite(count=count_tests(workspace, occasion))),
            context_files=ask(lambda: _context_files(workspace)),
            decisions=ask(lambda: _decisions(catalog)),
            epics=ask(lambda: epics_of(workspace)),
            drift=ask(DriftFinder(catalog).findings),
        )


def _git(history: History) -> schema.Git:
    head = history.resolve("HEAD")
    commits = [
        schema.RecentCommit(
            sha=commit.sha[:SHORT_SHA],
            date=commit.date,
            author=shorten(commit.author),
            subject=shorten(commit.subject),
        )
        for commit in (history.latest(head, _RECENT) if head else ())
    ]
    return schema.Git(branch=history.current_branch(), commit=head, recent_commits=commits)


def _changelog(changelog: ChangelogFiles) -> schema.Changelog:
    if not changelog.path.is_file():
        message = f"There is no {changelog.name}; `adrl changelog update` starts one."
        raise AdrlError("no_changelog", message)
    entries = [entry for page in changelog.pages() for entry in page.entries]
    recent = [
        schema.RecentEntry(
            pr=entry.pr,
            sha=entry.keys[0][:SHORT_SHA] if entry.keys else None,
            date=entry.date,
            title=shorten(entry.title),
        )
        for entry in entries[:_RECENT]
    ]
    return schema.Changelog(path=changelog.name, recent_entries=recent)


def _context_files(workspace: Workspace) -> list[schema.ContextFile]:
    return [
        schema.ContextFile(
            path=name, modified_at=dt.datetime.fromtimestamp(int(file.stat().st_mtime), dt.UTC)
        )
        for name, file in context_files(workspace).items()
    ]


def _decisions(catalog: Catalog) -> schema.Decisions:
    return schema.Decisions(
        in_force=[
            schema.Decision(id=row["id"], title=row["title"], status=ADRStatus(row["status"]))
            for row in catalog.summaries(IN_FORCE)
        ],
        open_hypotheses=[
            schema.Hypothesis(
                id=row["id"],
                title=row["title"],
                epic=catalog.stored_fields(row["file"]).get("source_epic_id"),
            )
            for row in catalog.summaries([ADRStatus.PROPOSED])
        ],
        unreadable=list(catalog.problems()),
    )
