"""Questions put to git about commits and changes. Each is one call, however long the history is."""

import datetime as dt
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.repository import Repository, git_grep, read_blobs, run_git
from lifecycle.project.workspace import Workspace

_MAIN_NAMES: Final = ("main", "master")
_COMMIT_FIELDS: Final = ("%H", "%P", "%ct", "%aN", "%aE", "%s", "%b")
_TIMEOUT_SECONDS: Final = 1800
_LAST_SECOND: Final = 253_402_300_799

_REGULAR_FILE: Final = "100"


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    #: The day it was committed, in UTC, so that every machine agrees.
    date: dt.date
    author: str
    email: str
    subject: str
    body: str


class Version(NamedTuple):
    """A file on one side of a change."""

    path: str
    blob: str
    is_regular: bool


class FileChange(NamedTuple):
    before: Version | None
    after: Version | None


class Branch(NamedTuple):
    name: str
    #: The local branch's commit, then that of origin's, for those that exist.
    tips: list[str]


class History:
    def __init__(self, workspace: Workspace) -> None:
        if workspace.git is None:
            raise AdrlError(
                "no_git",
                f"{workspace.root.name} is not in a git repository.",
                "Run this in a clone, or start one with `git init`.",
            )
        self.repository = workspace.git

    @property
    def is_shallow(self) -> bool:
        return (self.repository.common_dir / "shallow").exists()

    def git(self, *arguments: str) -> str:
        return self._run(arguments).decode(errors="replace").strip()

    def knows(self, file: Path) -> bool:
        """Whether the file is staged, or was ever committed on any branch."""
        path = ("--", f":(literal){file}")
        return bool(self.git("ls-files", *path) or self.git("rev-list", "--all", "-1", *path))

    def current_branch(self) -> str | None:
        return self.git("branch", "--show-current") or None

    def resolve(self, revision: str) -> str | None:
        """The commit that a revision names, if it names one."""
        return _commit_of(self.repository, revision)

    def main_branch(self, named: str = "") -> Branch | None:
        """None in a repository that has no commit yet. `named` may be any revision."""
        listing = self.git(
            "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes/origin"
        )
        tips: dict[str, list[str]] = {}
        for sha, _, ref in (line.partition(" ") for line in listing.split("\n") if line):
            name = ref.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/")
            tips.setdefault(name, []).append(sha)
        default_tips = tips.pop("HEAD", [])
        if not tips and not self.resolve("HEAD"):
            return None
        usual = [name for name in _MAIN_NAMES if name in tips]
        if len(usual) > 1 and (current := self.current_branch()) in usual:
            usual = [current]
        defaults = [name for name in tips if tips[name][-1:] == default_tips]
        name = named or next(iter(usual or defaults or (tips if len(tips) == 1 else ())), "")
        if named and name not in tips and (commit := self.resolve(named)):
            return Branch(named, [commit])
        if name not in tips:
            raise BadInput(
                "no_main_branch",
                f"There is no branch {name!r}." if name else "No branch is called main or master.",
                "Name it with --branch, or as `branch` under [changelog] in .adrl.toml.",
            )
        return Branch(name, tips[name])

    def mainline(self, *tips: str, after: str = "") -> list[Commit]:
        """What landed on a branch, newest first, leaving out `after` and all that it holds."""
        return self._log(["--first-parent"], [*tips, *([f"^{after}"] if after else [])])

    def latest(self, tip: str, count: int) -> list[Commit]:
        return self._log([f"--max-count={count}"], [tip])

    def commits(self, shas: Sequence[str]) -> dict[str, Commit]:
        return {commit.sha: commit for commit in self._log(["--no-walk"], shas)} if shas else {}

    def changes(self, spans: Sequence[tuple[str, str]]) -> dict[str, list[FileChange]]:
        """By commit, what differs from its base in each (commit, base). A root has no base."""
        if not spans:
            return {}
        options = ("--stdin", "--always", "--root", "-r", "-z", "--raw", "-M", "-l1000")
        output = self._run(("diff-tree", *options), (" ".join(span).strip() for span in spans))
        fields = iter(output.decode(errors="replace").split("\0")[:-1])
        found: dict[str, list[FileChange]] = {}
        files: list[FileChange] = []
        for field in fields:
            if not field.startswith(":"):
                files = found[field] = []
                continue
            old_mode, new_mode, old_blob, new_blob, kind = field[1:].split()
            old_path = next(fields)
            new_path = next(fields) if kind.startswith("R") else old_path
            before = _version(old_path, old_blob, old_mode)
            files.append(FileChange(before, _version(new_path, new_blob, new_mode)))
        return found

    def blobs(self, names: Sequence[str]) -> dict[str, bytes]:
        return read_blobs(self.repository.top, names)

    def _log(self, options: list[str], revisions: Sequence[str]) -> list[Commit]:
        layout = ("-z", f"--format={'%x00'.join(_COMMIT_FIELDS)}")
        unconfigured = ("--encoding=UTF-8", "--no-show-signature", "--no-notes")
        output = self._run(("log", *options, *layout, *unconfigured, "--stdin"), revisions)
        fields = iter(output.decode(errors="replace").split("\0")[:-1])
        return [
            Commit(sha, tuple(parents.split()), _day(seconds), *texts)
            for sha, parents, seconds, *texts in zip(*[fields] * len(_COMMIT_FIELDS), strict=True)
        ]

    def _run(self, arguments: Sequence[str], lines: Iterable[str] = ()) -> bytes:
        stdin = "".join(f"{line}\n" for line in lines).encode(errors="replace")
        return run_git(self.repository.top, *arguments, stdin=stdin, timeout=_TIMEOUT_SECONDS)


def _version(path: str, blob: str, mode: str) -> Version | None:
    return Version(path, blob, mode.startswith(_REGULAR_FILE)) if int(mode) else None


def _day(seconds: str) -> dt.date:
    # Imported histories hold commits with no time, or an absurd one.
    elapsed = min(int(seconds), _LAST_SECOND) if seconds.isdigit() else 0
    return dt.date(1970, 1, 1) + dt.timedelta(seconds=elapsed)


def head_of(workspace: Workspace) -> str | None:
    """None without git, and before the first commit."""
    return _commit_of(workspace.git, "HEAD") if workspace.git else None


def fork_point(workspace: Workspace, repository: Repository, ref: str) -> tuple[str, str]:
    """The commit that the ref names, and the last one of its history that is merged here."""
    if not (tip := _commit_of(repository, ref)):
        raise BadInput(
            "bad_base",
            f"--base {ref[:200]!r} is not a commit in this repository.",
            "Fetch it first; on GitHub Actions, check out with `fetch-depth: 0`.",
        )
    merging = ["MERGE_HEAD"] if (repository.git_dir / "MERGE_HEAD").exists() else []
    with suppress(AdrlError):
        return tip, run_git(repository.top, "merge-base", tip, "HEAD", *merging).decode().strip()
    workspace.warn(
        f"{ref} shares no commit with HEAD, as in a shallow clone, so its tip is compared."
    )
    return tip, tip


def _commit_of(repository: Repository, revision: str) -> str | None:
    asked = f"{revision}^{{commit}}\n".encode() if revision.isprintable() else b""
    answer = run_git(repository.top, "cat-file", "--batch-check", stdin=asked).split()
    return answer[0].decode() if len(answer) == 3 and answer[1] == b"commit" else None


class ChangedFile(NamedTuple):
    #: From the project's root.
    path: str
    #: Blob ids, empty where there is no such file. None stands for the file in the work tree.
    before: str
    after: str | None


class Diff:
    """The work tree or the index, against `HEAD` or against where `HEAD` left another branch."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        base: str | None = None,
        staged: bool = False,
        commit: str = "",
    ) -> None:
        """`commit` is compared as it is, in place of `HEAD`."""
        self._workspace = workspace
        self._history = History(workspace)
        self._staged = staged
        #: None before the first commit.
        self.commit = commit or (
            self._history.resolve("HEAD")
            if base is None
            else fork_point(workspace, self._history.repository, base)[1]
        )

    @property
    def merging(self) -> list[str]:
        """The other parents of a merge that is under way."""
        file = self._history.repository.git_dir / "MERGE_HEAD"
        return file.read_text("ascii").split() if file.exists() else []

    def files(self) -> list[ChangedFile]:
        """A renamed file is one that went and one that came. Links and submodules are left out."""
        against = self.commit or self._git("hash-object", "-t", "tree", "--stdin").strip()
        options = ("--raw", "-z", "--no-renames", "--no-abbrev", "--relative", "--no-ext-diff")
        which = ("--cached",) if self._staged else ()
        fields = self._git("diff", *options, "--ignore-submodules", *which, against, "--").split(
            "\0"
        )
        found = {}
        for details, path in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old, new, _ = details[1:].split()
            before = old if old_mode.startswith(_REGULAR_FILE) else ""
            # A file that a sparse checkout leaves out is read from the index.
            is_stored = self._staged or not os.path.lexists(self._workspace.root / path)
            after = (new if is_stored else None) if new_mode.startswith(_REGULAR_FILE) else ""
            found[path] = ChangedFile(path, before, after)
        if not self._staged:
            for path in self._git("ls-files", "-z", "--others", "--exclude-standard").split("\0"):
                if path and not path.endswith("/"):
                    found[path] = ChangedFile(
                        path, found[path].before if path in found else "", None
                    )
        return sorted(found.values())

    def blobs(self, ids: Sequence[str]) -> dict[str, bytes]:
        return self._history.blobs(ids)

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(run_git(self._workspace.root, "--no-optional-locks", *arguments))


def lines_holding(workspace: Workspace, commit: str, words: Sequence[str]) -> list[tuple[str, str]]:
    """The path and text of each line in a commit that holds one of the words, in any case."""
    found = git_grep(workspace.root, "-iF", *(f"-e{word}" for word in words), commit, "--")
    rows = (row.partition("\0") for row in found.split("\n") if "\0" in row)
    return [(name.removeprefix(f"{commit}:"), line) for name, _, line in rows]


def contents_at(workspace: Workspace, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
    """Files as a commit has them, by their paths from the project's root."""
    found = read_blobs(workspace.root, [f"{commit}:./{path}" for path in paths])
    return {name.removeprefix(f"{commit}:./"): data for name, data in found.items()}
