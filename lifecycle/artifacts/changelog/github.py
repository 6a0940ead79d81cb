"""Asking GitHub which pull request a commit came from.

Only GITHUB_API_URL names the host, so nothing in a cloned repository can steer the token.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Sequence
from http.client import HTTPException
from typing import Any, Final
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lifecycle.artifacts.changelog.pull_requests import LOGIN, Pull
from lifecycle.core.errors import AdrlError
from lifecycle.core.limits import MAX_BYTES
from lifecycle.git.history import Commit, History
from lifecycle.version import __version__

_TIMEOUT_SECONDS: Final = 15
_UNKNOWN_COMMIT: Final = 422
_REPOSITORY: Final = re.compile(r"(?:^|[:/])(\w[\w-]*/(?!\.+$)[\w.-]+?)(?:\.git)?/?$", re.ASCII)


def repository_name(history: History) -> str:
    """`owner/name`, or nothing when neither the environment nor `origin` gives it."""
    address = os.environ.get("GITHUB_REPOSITORY")
    if not address:
        remote = history.git("config", "--default=", "--get", "remote.origin.url")
        address = remote if ":" in remote else ""
    found = _REPOSITORY.search(address)
    return found[1] if found else ""


def pulls_on_github(
    repository: str,
    commits: Sequence[Commit],
    mainline: Collection[str],
    limit: int,
    warn: Callable[[str], None],
    branch: str = "",
) -> dict[str, Pull]:
    """By commit, for the newest `limit` commits. Whatever goes wrong, git alone does the rest."""
    api = os.environ.get("GITHUB_API_URL", "").rstrip("/")
    if not (api and commits and limit):
        return {}
    if not repository:
        warn("GitHub was not asked: set GITHUB_REPOSITORY to the repository's owner/name.")
        return {}
    pulls: dict[str, Pull] = {}
    previous = None
    for asked, commit in enumerate(commits):
        try:
            reply = _get(f"{api}/repos/{repository}/commits/{commit.sha}/pulls")
            pull = _merged_pull(reply, commit.sha, mainline, branch)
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
