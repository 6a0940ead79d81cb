"""Where the current branch left the ref that `--base` names."""

from contextlib import suppress
from typing import NamedTuple

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.git.run import run_git
from lifecycle.project.repository import Repository
from lifecycle.project.workspace import Workspace


class ForkPoint(NamedTuple):
    #: The commit that the ref names.
    tip: str
    #: What the ref gained after this commit is not missing here: it is yet to be merged.
    commit: str


def fork_point(workspace: Workspace, repository: Repository, ref: str) -> ForkPoint:
    """Raises BadInput for a ref that cannot be used."""
    tip = _commit_of(repository, ref)
    merging = ["MERGE_HEAD"] if (repository.git_dir / "MERGE_HEAD").exists() else []
    with suppress(AdrlError):
        return ForkPoint(tip, _git(repository, "merge-base", tip, "HEAD", *merging))
    workspace.warn(
        f"{ref} shares no commit with HEAD, as in a shallow clone, so its tip is compared."
    )
    return ForkPoint(tip, tip)


def _commit_of(repository: Repository, ref: str) -> str:
    try:
        if ref.isprintable() and not ref.startswith(("-", "^")):
            return _git(repository, "rev-parse", "--verify", f"{ref}^{{commit}}")
    except AdrlError as error:
        if error.code != "git_failed":
            raise
        # Tells a repository that git refuses to read from a name that it does not know.
        _git(repository, "rev-parse", "--git-dir")
    raise BadInput(
        "bad_base",
        f"--base {ref[:200]!r} is not a commit in this repository.",
        "Fetch it first; on GitHub Actions, check out with `fetch-depth: 0`.",
    )


def _git(repository: Repository, *arguments: str) -> str:
    return run_git(repository.top, *arguments).decode().strip()
