"""The files that a change touches, and their content on each side of it."""

import os
from collections.abc import Sequence
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.git.fork_point import fork_point
from lifecycle.git.history import History
from lifecycle.git.run import run_git
from lifecycle.project.workspace import Workspace

_REGULAR_FILE: Final = "100"


class ChangedFile(NamedTuple):
    #: From the project's root.
    path: str
    #: Blob ids, empty where there is no such file. None stands for the file in the work tree.
    before: str
    after: str | None


class Diff:
    """The work tree or the index, against `HEAD` or against where `HEAD` left another branch."""

    def __init__(self, workspace: Workspace, *, base: str | None = None, staged: bool = False):
        self._workspace = workspace
        self._history = History(workspace)
        self._staged = staged
        #: None before the first commit.
        self.commit = (
            self._history.resolve("HEAD")
            if base is None
            else fork_point(workspace, self._history.repository, base).commit
        )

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
            after = (new if self._staged else None) if new_mode.startswith(_REGULAR_FILE) else ""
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


def lines_holding(
    workspace: Workspace, commit: str, words: Sequence[str], globs: Sequence[str]
) -> list[tuple[str, str]]:
    """The path and text of each line in a commit that holds one of the words, in any case."""
    options = ("-I", "-i", "-F", "-z", "--no-color", "--no-line-number", "--no-column")
    wanted = [f"-e{word}" for word in words]
    places = [f":(glob)**/{glob}" for glob in globs]
    try:
        found = run_git(
            workspace.root, "grep", *options, "--no-full-name", *wanted, commit, "--", *places
        )
    except AdrlError as error:
        # Finding nothing is an exit status too.
        if error.message.endswith("exit status 1"):
            return []
        raise
    rows = (row.partition("\0") for row in os.fsdecode(found).split("\n") if "\0" in row)
    return [(name.removeprefix(f"{commit}:"), line) for name, _, line in rows]


def contents_at(workspace: Workspace, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
    """Files as a commit has them, by their paths from the project's root."""
    names = b"".join(os.fsencode(f"{commit}:./{path}\n") for path in paths)
    output, at, found = run_git(workspace.root, "cat-file", "--batch", stdin=names), 0, {}
    for path in paths:
        end = output.index(b"\n", at)
        size = output[at:end].rpartition(b" ")[2]
        at = end + 1
        if size.isdigit():
            found[path] = output[at : at + int(size)]
            at += int(size) + 1
    return found
