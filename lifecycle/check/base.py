"""The folder as it was where this branch left the base, and what has changed since."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Final

from lifecycle.check.records import illegal_changes
from lifecycle.check.snapshot import Entry, Finding, Snapshot, error, warning
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.errors import MAX_BYTES, AdrlError, BadInput
from lifecycle.project.files import SKIPPED_FOLDERS, too_large
from lifecycle.project.history import fork_point
from lifecycle.project.home_folder import relative_path, vacated_places
from lifecycle.project.record_names import is_candidate
from lifecycle.project.repository import find_repository, read_blobs, run_git
from lifecycle.project.workspace import Workspace
from lifecycle.records.indexing import parse_file
from lifecycle.records.links import split_name
from lifecycle.records.listing import why_left_out

_REGULAR_FILE: Final = "100"

_WORD: Final = re.compile(r"[^\W_]+")
#: A link's address, and a record's number in an id, a link's text or a file's name.
_REFERENCE: Final = re.compile(r"\]\([^()\s]*\)|\bADR[ #-]{0,2}\d+|\[\d+|\b\d{3,}(?=-[a-z])", re.I)


def _blobs(top: Path, commit: str, folders: Mapping[Path, str]) -> dict[str, str]:
    """The id of each file in the folders, by its path in the catalog. Each folder has a prefix."""
    blobs = {}
    for folder, prefix in folders.items():
        listing = run_git(
            top, "ls-tree", "-rz", commit, "--", f":(literal){relative_path(folder, top)}"
        )
        for row in os.fsdecode(listing).split("\0"):
            details, _, name = row.partition("\t")
            inner = relative_path(top / name, folder)
            is_hidden = any(part[:1] == "." or part in SKIPPED_FOLDERS for part in inner.split("/"))
            if details.startswith(_REGULAR_FILE) and not is_hidden:
                blobs[prefix + inner] = details.split()[2]
    return blobs


def _snapshot(workspace: Workspace, top: Path, blobs: dict[str, str], now: Snapshot) -> Snapshot:
    pages = {path: blob for path, blob in blobs.items() if not why_left_out(workspace, path)}
    contents = read_blobs(top, list(pages.values()))
    # A page that is passed over now was no record then, unless adrl had written to it.
    strays = now.files - now.entries.keys() - now.problems.keys()
    records, problems = {}, {}
    for path, blob in pages.items():
        data = contents[blob]
        parsed = too_large(path) if len(data) > MAX_BYTES else parse_file(workspace, data, path)
        if isinstance(parsed, AdrlError):
            problems[path] = parsed
        elif not isinstance(parsed, str) and (parsed.record.history or path not in strays):
            records[path] = parsed
    return Snapshot(workspace, records, problems, blobs)


def _slug(entry: Entry) -> str:
    name = split_name(entry.path)
    return name.slug if name else entry.path.rpartition("/")[2]


#: Ways to know a record again under another name, the surest first. Its number is not one, or a
#: record could be deleted unseen by giving its number to the next.
_MARKS: Final[tuple[Callable[[Entry], Hashable], ...]] = (
    lambda entry: (entry.record.title, entry.record.context + entry.record.decision, _slug(entry)),
    lambda entry: entry.record.title,
    lambda entry: entry.record.context + entry.record.decision,
    _slug,
)


class Changes:
    def __init__(self, workspace: Workspace, ref: str, now: Snapshot) -> None:
        git = find_repository(workspace.folder)
        if git is None:
            message = f"--base needs git, and {workspace.folder} is not in a repository."
            raise BadInput("no_git", message, "Run it without --base.")
        self._ref, self._now = ref, now
        tip, fork = fork_point(workspace, git, ref)
        folders = {f.path: f.prefix for f in workspace.folders if find_repository(f.path) == git}
        blobs = _blobs(git.top, fork, folders)
        gained = _blobs(git.top, tip, folders).keys() - blobs.keys() - now.files
        #: The records that the base has gained since this branch left it.
        self._theirs = {path for path in gained if not why_left_out(workspace, path)}
        if all(workspace.folder_of(path).prefix for path in blobs):
            # The home folder may have been moved since.
            places = (p for p in vacated_places(workspace.root) if p.is_relative_to(git.top))
            earlier = (_blobs(git.top, fork, {place: ""}) for place in places)
            blobs |= next((each for each in earlier if any(map(is_candidate, each))), {})
        self.before = _snapshot(workspace, git.top, blobs, now)
        #: Each record's path at the base, with its path now.
        self._paths = _follow(self.before, now)

    def findings(self) -> Iterator[Finding]:
        for path, was in self.before.entries.items():
            if path in self._paths:
                now = self._now.entries[self._paths[path]]
                yield from illegal_changes(was, now, self._ref)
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
        old, new = _wording(was.record.decision), _wording(now.record.decision)
        is_by_hand = _decision_edits(now) <= _decision_edits(was)
        if old and old != new and is_by_hand and was.status is ADRStatus.ACCEPTED:
            message = (
                f"{now.id} is accepted in {self._ref}, and its decision has "
                "since been reworded by hand."
            )
            remedy = (
                "If the decision has changed, put the text back and supersede the record: "
                f"`adrl new TITLE --supersedes {now.argument}`."
            )
            yield warning(now.path, 1, "decision_rewritten", message, remedy)

    def _deleted(self, was: Entry) -> Finding:
        fate = "no longer reads as a record" if was.path in self._now.files else "is gone"
        message = f"{was.id} ({was.record.title}) is in {self._ref}, and {fate}."
        remedy = (
            "Restore it from git. A record is retired with `adrl reject`, `deprecate` or "
            "`supersede`."
        )
        return error(was.path, 1, "deleted_record", message, remedy)

    def _numbers_taken(self) -> Iterator[Finding]:
        ours = self._now.entries.keys() - self.before.entries.keys()
        for group in self._now.clashes([*self._now.entries, *self._theirs]):
            if others := tuple(path for path in group if path in self._theirs):
                for path in ours.intersection(group):
                    message = f"{self._ref} has since given this number to {others[0]}."
                    remedy = f"Run `adrl renumber {shlex.quote(path)}`."
                    yield error(path, 1, "duplicate_number", message, remedy, *others)


def _decision_edits(entry: Entry) -> int:
    """How often `adrl edit` changed the decision."""
    return sum(each.event == "edit" and "decision" in each.reason for each in entry.record.history)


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
