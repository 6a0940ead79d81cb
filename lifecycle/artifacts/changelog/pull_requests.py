"""What a commit alone says about the pull request that it merged."""

import re
from typing import Final, NamedTuple

from lifecycle.git.history import Commit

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


def login_in(commit: Commit) -> str:
    found = _PRIVATE_EMAIL.fullmatch(commit.email)
    return found[1] if found else ""
