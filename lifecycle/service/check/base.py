"""The folder as it was where this branch left the base, read from git's objects."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Final, NamedTuple

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.core.limits import MAX_BYTES
from lifecycle.git.fork_point import fork_point
from lifecycle.git.run import run_git
from lifecycle.project.files import too_large
from lifecycle.project.home_folder import vacated_places
from lifecycle.project.record_names import is_candidate
from lifecycle.project.repository import find_repository
from lifecycle.project.walk import SKIPPED_FOLDERS
from lifecycle.project.workspace import Workspace
from lifecycle.records.indexing import parse_file
from lifecycle.service.check.snapshot import Entry, Snapshot, entry_of

_BATCH: Final = 200
_REGULAR_FILE: Final = b"100"


class _Blob(NamedTuple):
    id: str
    size: int


class Base:
    def __init__(self, workspace: Workspace, ref: str) -> None:
        """Raises BadInput at once for a ref that cannot be used."""
        git = find_repository(workspace.folder)
        if git is None:
            message = f"--base needs git, and {workspace.folder} is not in a repository."
            raise BadInput("no_git", message, "Run it without --base.")
        self.ref = ref
        self._workspace = workspace
        self._repository = git
        self._tip, self._fork = fork_point(workspace, git, ref)
        #: For each ADR folder, from the top of the repository, what its records' paths start with.
        self._folders = {
            each.path.relative_to(git.top).as_posix(): each.prefix
            for each in workspace.folders
            if find_repository(each.path) == git
        }

    def snapshot(self, now: Snapshot) -> Snapshot:
        """Only the files that differ from `now` are parsed."""
        blobs = self._blobs(self._fork, self._folders)
        changed = self._changed()
        if all(self._workspace.folder_of(path).prefix for path in blobs):
            moved = self._blobs_before_a_move()
            blobs, changed = blobs | moved, changed | moved.keys()
        entries = {path: now.entries[path] for path in blobs.keys() & now.entries.keys() - changed}
        problems = {
            path: now.problems[path] for path in blobs.keys() & now.problems.keys() - changed
        }
        unread = {path: blobs[path] for path in changed & blobs.keys() if self._is_candidate(path)}
        # A page that is passed over now was no record then, unless adrl had written to it.
        strays = now.files - now.entries.keys() - now.problems.keys()
        for path, outcome in self._read(unread):
            if path in strays and isinstance(outcome, Entry) and not outcome.history:
                continue
            if isinstance(outcome, AdrlError):
                problems[path] = outcome
            else:
                entries[path] = outcome
        return Snapshot(self._workspace, entries.values(), problems, blobs)

    def added_since(self) -> list[str]:
        """The records that the base has gained since this branch left it."""
        if self._tip == self._fork:
            return []
        tip, fork = (self._blobs(commit, self._folders) for commit in (self._tip, self._fork))
        return sorted(filter(self._is_candidate, tip.keys() - fork.keys()))

    def _is_candidate(self, path: str) -> bool:
        return is_candidate(self._workspace.folder_of(path).inner(path))

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return run_git(self._repository.top, *arguments, stdin=stdin)

    def _blobs_before_a_move(self) -> dict[str, _Blob]:
        top = self._repository.top
        places = (p for p in vacated_places(self._workspace.root) if p.is_relative_to(top))
        found = (
            self._blobs(self._fork, {place.relative_to(top).as_posix(): ""}) for place in places
        )
        return next((blobs for blobs in found if any(map(is_candidate, blobs))), {})

    def _blobs(self, commit: str, folders: Mapping[str, str]) -> dict[str, _Blob]:
        listing = self._git("ls-tree", "-rlz", commit, "--", *_literally(folders))
        blobs = {}
        for row in listing.split(b"\0"):
            details, _, name = row.partition(b"\t")
            if row.startswith(_REGULAR_FILE) and (path := _record_path(folders, name)):
                _, _, blob, size = details.split()
                blobs[path] = _Blob(blob.decode(), int(size))
        return blobs

    def _changed(self) -> set[str]:
        names = self._git(
            *("diff-index", "--name-only", "--no-renames", "-z", self._fork),
            *("--", *_literally(self._folders)),
        )
        return {_record_path(self._folders, name) for name in names.split(b"\0")}

    def _read(self, blobs: Mapping[str, _Blob]) -> Iterator[tuple[str, Entry | AdrlError]]:
        yield from ((path, too_large(path)) for path in blobs if blobs[path].size > MAX_BYTES)
        paths = sorted(path for path in blobs if blobs[path].size <= MAX_BYTES)
        for start in range(0, len(paths), _BATCH):
            batch = paths[start : start + _BATCH]
            wanted = "".join(f"{blobs[path].id}\n" for path in batch)
            output, end = self._git("cat-file", "--batch", stdin=wanted.encode()), -1
            for path in batch:
                begin = output.index(b"\n", end + 1) + 1
                end = begin + blobs[path].size
                parsed = parse_file(self._workspace, output[begin:end], path)
                if isinstance(parsed, AdrlError):
                    yield path, parsed
                elif not isinstance(parsed, str):
                    fields = parsed.record.as_json()
                    yield path, entry_of(fields, parsed.statuses, parsed.references, parsed.own_id)
            self._workspace.progress(f"Reading {self.ref}", start + len(batch), len(paths))


def _literally(folders: Iterable[str]) -> list[str]:
    return [f":(literal){folder}" for folder in folders]


def _record_path(folders: Mapping[str, str], name: bytes) -> str:
    """From git's name for a file to the catalog's. Empty for one that no listing would hold."""
    path = os.fsdecode(name)
    folder = next((each for each in folders if each == "." or path.startswith(f"{each}/")), "")
    inner = path.removeprefix(f"{folder}/")
    is_hidden = any(part[:1] == "." or part in SKIPPED_FOLDERS for part in inner.split("/"))
    return "" if is_hidden or not folder else folders[folder] + inner
