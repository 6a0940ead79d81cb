"""What has changed since the base: which errors are new, and which edits no event explains."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Final

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.records.series import split_name
from lifecycle.service.check.base import Base
from lifecycle.service.check.finding import Finding
from lifecycle.service.check.history import illegal_changes
from lifecycle.service.check.snapshot import Entry, Snapshot

_WORD: Final = re.compile(r"[^\W_]+")
#: A link's address, and a record's number in an id, a link's text or a file's name.
_REFERENCE: Final = re.compile(r"\]\([^()\s]*\)|\bADR[ #-]{0,2}\d+|\[\d+|\b\d{3,}(?=-[a-z])", re.I)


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
            yield Finding(
                now.path,
                1,
                "decision_rewritten",
                "warning",
                f"{self._now.id_of(now)} is accepted in {self._base.ref}, and its decision has "
                "since been reworded by hand.",
                "If the decision has changed, put the text back and supersede the record: "
                f"`adrl new TITLE --supersedes {self._now.argument(now)}`.",
            )

    def _deleted(self, was: Entry) -> Finding:
        fate = "no longer reads as a record" if was.path in self._now.files else "is gone"
        return Finding(
            was.path,
            1,
            "deleted_record",
            "error",
            f"{self.before.id_of(was)} ({was.title}) is in {self._base.ref}, and {fate}.",
            "Restore it from git. A record is retired with `adrl reject`, `deprecate` or "
            "`supersede`.",
        )

    def _numbers_taken(self) -> Iterator[Finding]:
        theirs = set(self._base.added_since()) - self._now.files
        ours = self._now.entries.keys() - self.before.entries.keys()
        for group in self._now.clashes([*self._now.entries, *theirs]) if theirs else ():
            if others := tuple(path for path in group if path in theirs):
                for path in ours.intersection(group):
                    yield Finding(
                        path,
                        1,
                        "duplicate_number",
                        "error",
                        f"{self._base.ref} has since given this number to {others[0]}.",
                        f"Run `adrl renumber {shlex.quote(path)}`.",
                        others,
                    )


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
