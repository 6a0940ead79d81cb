"""The folder as it was where this branch left the base, and what has changed since."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Final, NamedTuple

from lifecycle.check.records import illegal_changes
from lifecycle.check.snapshot import Entry, Finding, Snapshot, error, warning
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.errors import MAX_BYTES, AdrlError, BadInput
from lifecycle.formats.read.parsed import ParsedRecord
from lifecycle.project.files import SKIPPED_FOLDERS, too_large
from lifecycle.project.history import fork_point
from lifecycle.project.home_folder import vacated_places
from lifecycle.project.record_names import is_candidate
from lifecycle.project.repository import find_repository, read_blobs, run_git
from lifecycle.project.workspace import Workspace
from lifecycle.records.indexing import parse_file
from lifecycle.records.links import split_name

_REGULAR_FILE: Final = b"100"

_WORD: Final = re.compile(r"[^\W_]+")
#: A link's address, and a record's number in an id, a link's text or a file's name.
_REFERENCE: Final = re.compile(r"\]\([^()\s]*\)|\bADR[ #-]{0,2}\d+|\[\d+|\b\d{3,}(?=-[a-z])", re.I)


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
        texts = {}
        for path, parsed in self._read(unread):
            if isinstance(parsed, AdrlError):
                problems[path] = parsed
            elif not isinstance(parsed, str) and (parsed.record.history or path not in strays):
                fields = parsed.record.model_dump(mode="json")
                entries[path] = Entry(
                    fields, parsed.references, parsed.own_id, parsed.statuses, None
                )
                texts[path] = parsed.text
        return Snapshot(
            self._workspace,
            entries.values(),
            problems,
            blobs,
            lambda at: texts.get(at) or now.text_of(at),
        )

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

    def _read(
        self, blobs: Mapping[str, _Blob]
    ) -> Iterator[tuple[str, ParsedRecord | AdrlError | str]]:
        yield from ((path, too_large(path)) for path in blobs if blobs[path].size > MAX_BYTES)
        small = {path: blob.id for path, blob in blobs.items() if blob.size <= MAX_BYTES}
        contents = read_blobs(self._repository.top, list(small.values()))
        for path, blob in small.items():
            yield path, parse_file(self._workspace, contents[blob], path)


def _literally(folders: Iterable[str]) -> list[str]:
    return [f":(literal){folder}" for folder in folders]


def _record_path(folders: Mapping[str, str], name: bytes) -> str:
    """From git's name for a file to the catalog's. Empty for one that no listing would hold."""
    path = os.fsdecode(name)
    folder = next((each for each in folders if each == "." or path.startswith(f"{each}/")), "")
    inner = path.removeprefix(f"{folder}/")
    is_hidden = any(part[:1] == "." or part in SKIPPED_FOLDERS for part in inner.split("/"))
    return "" if is_hidden or not folder else folders[folder] + inner


def _slug(entry: Entry) -> str:
    name = split_name(entry.path)
    return name.slug if name else entry.path.rpartition("/")[2]


#: Ways to know a record again under another name, the surest first. Its number is not one, or a
#: record could be deleted unseen by giving its number to the next.
_MARKS: Final[tuple[Callable[[Entry], Hashable], ...]] = (
    lambda entry: (entry.title, entry.gist, _slug(entry)),
    lambda entry: entry.title,
    lambda entry: entry.gist,
    _slug,
)


class Changes:
    def __init__(self, base: Base, now: Snapshot) -> None:
        self._base = base
        self._now = now
        self.before = base.snapshot(now)
        #: Each record's path at the base, with its path now.
        self._paths = _follow(self.before, now)

    def findings(self) -> Iterator[Finding]:
        for path, was in self.before.entries.items():
            if path in self._paths:
                now = self._now.entries[self._paths[path]]
                yield from illegal_changes(self._now, was, now, self._base.ref)
                yield from self._rewritten(was, now)
            elif path not in self._now.problems:
                yield self._deleted(was)
        yield from self._numbers_taken()

    def excuse(self, findings: Iterable[Finding], old: Iterable[Finding]) -> Iterator[Finding]:
        """Make warnings of the errors that are among `old`, wherever their lines and files went."""
        known = defaultdict(list)
        for finding in old:
            if finding.is_error:
                others = {self._paths.get(path, path) for path in finding.others}
                known[finding.code, self._paths.get(finding.file, finding.file)].append(others)
        for finding in findings:
            earlier = known.get((finding.code, finding.file), ())
            if finding.is_error and any(others.issuperset(finding.others) for others in earlier):
                yield finding._replace(severity="warning", inherited=True)
            else:
                yield finding

    def _rewritten(self, was: Entry, now: Entry) -> Iterator[Finding]:
        is_by_hand = was.decision != now.decision and now.decision_edits <= was.decision_edits
        if not (is_by_hand and was.status is ADRStatus.ACCEPTED):
            return
        if (wording := _wording(was.decision)) and wording != _wording(now.decision):
            message = (
                f"{self._now.id_of(now)} is accepted in {self._base.ref}, and its decision has "
                "since been reworded by hand."
            )
            remedy = (
                "If the decision has changed, put the text back and supersede the record: "
                f"`adrl new TITLE --supersedes {self._now.argument(now)}`."
            )
            yield warning(now.path, 1, "decision_rewritten", message, remedy)

    def _deleted(self, was: Entry) -> Finding:
        fate = "no longer reads as a record" if was.path in self._now.files else "is gone"
        message = f"{self.before.id_of(was)} ({was.title}) is in {self._base.ref}, and {fate}."
        remedy = (
            "Restore it from git. A record is retired with `adrl reject`, `deprecate` or "
            "`supersede`."
        )
        return error(was.path, 1, "deleted_record", message, remedy)

    def _numbers_taken(self) -> Iterator[Finding]:
        theirs = set(self._base.added_since()) - self._now.files
        ours = self._now.entries.keys() - self.before.entries.keys()
        for group in self._now.clashes([*self._now.entries, *theirs]) if theirs else ():
            if others := tuple(path for path in group if path in theirs):
                for path in ours.intersection(group):
                    message = f"{self._base.ref} has since given this number to {others[0]}."
                    remedy = f"Run `adrl renumber {shlex.quote(path)}`."
                    yield error(path, 1, "duplicate_number", message, remedy, *others)


def _wording(decision: str) -> list[str]:
    """The words alone: rewrapping, emphasis, and renumbering another record change none."""
    return _WORD.findall(_REFERENCE.sub(" ", decision).casefold())


def _follow(before: Snapshot, now: Snapshot) -> dict[str, str]:
    paths = {path: path for path in before.entries.keys() & now.entries.keys()}
    gone = {path: entry for path, entry in before.entries.items() if path not in paths}
    added = {path: entry for path, entry in now.entries.items() if path not in paths}
    for mark in _MARKS:
        waiting = defaultdict(list)
        for path, entry in added.items():
            waiting[mark(entry)].append(path)
        for path, entry in list(gone.items()):
            if mark(entry) and (alike := waiting.get(mark(entry))):
                paths[path] = alike.pop(0)
                del gone[path], added[paths[path]]
    return paths
