"""The two things done to a changelog: catching up with the main branch, and archiving.

Only GITHUB_API_URL names the host, so nothing in a cloned repository can steer the token.
"""

import datetime as dt
import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from http.client import HTTPException
from typing import Any, Final, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lifecycle.artifacts.changelog.entries import LOGIN, Entry, Pull, describe, span_of
from lifecycle.artifacts.changelog.page import (
    ChangelogFiles,
    Page,
    Positions,
    Start,
    Written,
    parse_entry,
)
from lifecycle.core.errors import MAX_BYTES, AdrlError, BadInput
from lifecycle.project.history import Commit, FileChange, History
from lifecycle.project.private_state import writer_lock
from lifecycle.project.workspace import Workspace
from lifecycle.records.recovery import recover
from lifecycle.records.transaction import Transaction
from lifecycle.version import __version__

_TIMEOUT_SECONDS: Final = 15
_UNKNOWN_COMMIT: Final = 422
_REPOSITORY: Final = re.compile(r"(?:^|[:/])(\w[\w-]*/(?!\.+$)[\w.-]+?)(?:\.git)?/?$", re.ASCII)

#: A workflow's token may make 1,000 requests an hour.
_GITHUB_LIMIT: Final = 300
_SMALLEST_ENTRY_BYTES: Final = 100


def repository_name(history: History) -> str:
    """`owner/name`, or nothing when neither the environment nor `origin` gives it."""
    address = os.environ.get("GITHUB_REPOSITORY")
    if not address:
        remote = history.git("config", "--default=", "--get", "remote.origin.url")
        address = remote if ":" in remote else ""
    found = _REPOSITORY.search(address)
    return found[1] if found else ""


def pulls_on_github(
    workspace: Workspace, repository: str, commits: Sequence[Commit], branch: str, landed: set[str]
) -> dict[str, Pull]:
    """By commit, for the newest ones. Whatever goes wrong, git alone does the rest."""
    api, warn = os.environ.get("GITHUB_API_URL", "").rstrip("/"), workspace.warn
    limit = int(workspace.config.section("changelog").number("github_limit", _GITHUB_LIMIT))
    if not (api and limit):
        return {}
    if not repository:
        warn("GitHub was not asked: set GITHUB_REPOSITORY to the repository's owner/name.")
        return {}
    pulls: dict[str, Pull] = {}
    previous = None
    for asked, commit in enumerate(commits):
        try:
            reply = _get(f"{api}/repos/{repository}/commits/{commit.sha}/pulls")
            pull = _merged_pull(reply, commit.sha, landed, branch)
        except AdrlError as error:
            warn(f"{error} Commits from {commit.sha[:7]} back were described from git alone.")
            break
        if pull:
            pulls[commit.sha] = pull
        # A rebase merge that straddles the limit is followed to its end.
        if asked >= limit and not (pull and pull == previous):
            warn(f"GitHub was asked about the newest {limit:,} commits; git described the rest.")
            break
        previous = pull
    return pulls


def _merged_pull(reply: Any, sha: str, mainline: Collection[str], branch: str) -> Pull | None:
    """GitHub also lists open pull requests, and those that took the commit to other branches."""
    try:
        merged = [p for p in reply if p.get("merged_at") and _is_into(p, mainline, branch)]
        if not merged:
            return None
        pull = min(merged, key=lambda p: (p.get("merge_commit_sha") != sha, p["merged_at"]))
        login = str((pull.get("user") or {}).get("login") or "")
        return Pull(
            int(pull["number"]), str(pull["title"]), login if re.fullmatch(LOGIN, login) else ""
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise _unavailable("its reply was not a list of pull requests") from None


def _is_into(pull: Any, mainline: Collection[str], branch: str) -> bool:
    """The API of 2026-03-10 has no `merge_commit_sha`, so there the target branch decides."""
    if merge := pull.get("merge_commit_sha"):
        return merge in mainline
    base = pull["base"]
    return bool(base["ref"] == (branch.removeprefix("origin/") or base["repo"]["default_branch"]))


class _SameHostRedirects(HTTPRedirectHandler):
    """A renamed repository redirects. urllib would carry the token to any host."""

    def redirect_request(self, request: Request, *reply: Any) -> Request | None:
        is_same_host = urlsplit(reply[-1])[:2] == urlsplit(request.full_url)[:2]
        return super().redirect_request(request, *reply) if is_same_host else None


def _get(url: str) -> Any:
    if not url.startswith(("https://", "http://")):
        raise _unavailable("GITHUB_API_URL is not an http or https address")
    # No API version is named, since GitHub refuses one that it has retired.
    headers = {"Accept": "application/vnd.github+json", "User-Agent": f"adrl/{__version__}"}
    if token := (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip():
        headers["Authorization"] = f"Bearer {token}"
    try:
        opener = build_opener(_SameHostRedirects)
        with opener.open(Request(url, headers=headers), timeout=_TIMEOUT_SECONDS) as response:
            return json.loads(response.read(MAX_BYTES))
    except HTTPError as error:
        error.close()
        if error.code == _UNKNOWN_COMMIT:
            return []
        raise _unavailable(f"it answered {error.code} {error.reason}") from None
    except (OSError, HTTPException) as error:
        raise _unavailable(str(getattr(error, "reason", error))) from None
    except ValueError:
        # Its text is left out, since for a malformed header that would be the token.
        raise _unavailable("the token is malformed, or the reply was not JSON") from None


def _unavailable(cause: str) -> AdrlError:
    return AdrlError("github_unavailable", f"GitHub could not be used: {cause}.")


class Update(NamedTuple):
    path: str
    added: list[Entry]
    changed: bool


class Archive(NamedTuple):
    path: str
    entries: int


def update_changelog(
    workspace: Workspace,
    *,
    branch: str = "",
    since: str = "",
    offline: bool = False,
    dry_run: bool = False,
) -> Update:
    """Add an entry for each merge that has none. `since` is a date or a revision."""
    changelog, history = ChangelogFiles(workspace), History(workspace)
    if history.is_shallow:
        raise AdrlError(
            "shallow_clone",
            "This is a shallow clone, so the merges and what they changed cannot be told.",
            "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.",
        )
    main = history.main_branch(branch or workspace.config.section("changelog").text("branch"))
    if main is None:
        return Update(changelog.name, [], changed=False)
    mainline = history.mainline(main.tips[0])
    positions = Positions(mainline)
    with _changing(workspace, dry_run) as files:
        pages = changelog.pages(files.read)
        page = pages[0]
        page.require_changelog(workspace.root)
        start, commits = _in_bounds(history, mainline, page, since)
        covered = {positions.of(key) for each in pages for key in each.keys}
        lacking = [commit for commit in commits if positions.of(commit.sha) not in covered]
        if len(lacking) * _SMALLEST_ENTRY_BYTES > MAX_BYTES:
            raise _too_long(changelog)
        # An entry that was typed by hand, or whose commits were rewritten, still stands for its PR.
        told = {e.pr for each in pages for e in each.entries if positions.of_entry(e) is None}
        described = _entries_for(workspace, history, lacking, mainline, main.name, offline)
        added = [entry for entry in described if entry.pr is None or entry.pr not in told]
        if added or start != page.start:
            page.begin(start)
            written = (parse_entry(entry.as_markdown()) for entry in added)
            page.add(list(filter(None, written)), positions.is_newer)
            if len(data := page.as_bytes()) > MAX_BYTES:
                raise _too_long(changelog)
            files.write(changelog.path, data)
        return Update(changelog.name, added, changed=bool(files.changes))


def archive_changelog(
    workspace: Workspace, *, today: dt.date | None = None, dry_run: bool = False
) -> list[Archive]:
    """Move the entries of each quarter that has ended to a file beside the changelog."""
    changelog = ChangelogFiles(workspace)
    today = today or dt.datetime.now(dt.UTC).date()
    first_day = today.replace(month=today.month - (today.month - 1) % 3, day=1).isoformat()
    with _changing(workspace, dry_run) as files:
        page = Page(changelog.path, files.read(changelog.path))
        page.require_changelog(workspace.root)
        quarters: dict[str, list[Written]] = {}
        for entry in page.entries:
            if entry.date < first_day:
                quarters.setdefault(entry.quarter, []).append(entry)
        archives = []
        for quarter, entries in sorted(quarters.items()):
            path = changelog.archive_for(quarter)
            archive = Page(path, files.read(path), f"Changelog, {quarter}")
            there = {entry.text for entry in archive.entries}
            arriving = [entry for entry in entries if entry.text not in there]
            archive.add(arriving, lambda one, other: one.date >= other.date)
            files.write(path, archive.as_bytes())
            archives.append(Archive(path.relative_to(workspace.root).as_posix(), len(entries)))
        if archives:
            page.remove(lambda entry: entry.date < first_day)
            files.write(changelog.path, page.as_bytes())
        return archives


@contextmanager
def _changing(workspace: Workspace, dry_run: bool) -> Iterator[Transaction]:
    with nullcontext() if dry_run else writer_lock(workspace):
        if not dry_run:
            recover(workspace)
        files = Transaction(workspace)
        yield files
        if not dry_run:
            files.commit()


def _entries_for(
    workspace: Workspace,
    history: History,
    commits: Sequence[Commit],
    mainline: Sequence[Commit],
    branch: str,
    offline: bool,
) -> list[Entry]:
    changelog, top = ChangelogFiles(workspace), history.repository.top

    def is_upkeep(files: list[FileChange]) -> bool:
        sides = (side for change in files for side in change if side)
        return bool(files) and all(changelog.holds(top / side.path) for side in sides)

    changes = history.changes([span_of([commit]) for commit in commits])
    commits = [commit for commit in commits if not is_upkeep(changes[commit.sha])]
    if not commits:
        return []
    repository, landed = repository_name(history), {commit.sha for commit in mainline}
    pulls = {} if offline else pulls_on_github(workspace, repository, commits, branch, landed)
    folders, owner = workspace.from_root().own().folders, repository.partition("/")[0]
    return describe(history, commits, pulls, changes, folders=folders, owner=owner)


def _in_bounds(
    history: History, mainline: list[Commit], page: Page, since: str
) -> tuple[Start, list[Commit]]:
    """The bound to remember, and the commits to consider now. A bound only ever moves back."""

    def commits_after(start: Start) -> list[Commit]:
        return history.mainline(mainline[0].sha, after=start.after) if start.after else mainline

    kept = page.start
    is_lost = bool(kept and kept.after and not history.resolve(kept.after))
    if not since:
        if kept and is_lost:
            raise AdrlError(
                "history_rewritten",
                f"{page.path.name} starts after commit {kept.after[:7]}, which no longer exists.",
                "Say again where it starts: `adrl changelog update --since DATE`.",
            )
        return kept or Start(), commits_after(kept or Start())
    asked = Start(_last_left_out(history, mainline, since))
    commits = commits_after(asked)
    if kept is None or is_lost or len(commits) > len(commits_after(kept)):
        return asked, commits
    return kept, commits


def _last_left_out(history: History, mainline: list[Commit], since: str) -> str:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", since):
        with suppress(ValueError):
            day = dt.date.fromisoformat(since)
            # Clocks disagree, so the bound falls before the oldest commit that is late enough.
            count = max((at + 1 for at, c in enumerate(mainline) if c.date >= day), default=0)
            return mainline[count].sha if count < len(mainline) else ""
    if commit := history.resolve(since):
        return commit
    raise BadInput(
        "bad_input",
        f"--since {since!r} is neither a date nor a commit of this repository.",
        "Give a date as YYYY-MM-DD, or a tag or commit.",
    )


def _too_long(changelog: ChangelogFiles) -> BadInput:
    return BadInput(
        "too_large",
        f"{changelog.name} would be larger than the limit of {MAX_BYTES // 2**20} MB.",
        "Start later with --since, or make room with `adrl changelog archive`.",
    )
