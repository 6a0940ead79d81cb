"""What a change adds, as against what it keeps, reformats or moves."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from lifecycle.rules.uses import CodeFile, Use


class FileChange:
    """A side on which the file does not exist has no text."""

    def __init__(self, root: Path, path: str, before: str, after: str) -> None:
        self.path = path
        self.before = CodeFile(root, path, before)
        self.after = CodeFile(root, path, after)

    @cached_property
    def added(self) -> set[int]:
        """The numbers of the lines that the file did not have, apart from their indentation."""
        return _unmatched(self.after.lines, self.before.lines)

    @cached_property
    def removed(self) -> set[str]:
        lines = self.before.lines
        return {lines[number - 1].strip() for number in _unmatched(lines, self.after.lines)}


def _unmatched(lines: list[str], others: list[str]) -> set[int]:
    # The common ends are set aside first, so that of two equal lines the right one is new.
    start, most = 0, min(len(lines), len(others))
    while start < most and lines[start] == others[start]:
        start += 1
    tail = 0
    while tail < most - start and lines[-1 - tail] == others[-1 - tail]:
        tail += 1
    spare = Counter(line.strip() for line in others[start : len(others) - tail])
    found = set()
    for at in range(start, len(lines) - tail):
        spare[lines[at].strip()] -= 1
        if spare[lines[at].strip()] < 0:
            found.add(at + 1)
    return found


def new_uses(
    changes: Sequence[FileChange], find: Callable[[CodeFile], list[Use]]
) -> Iterator[tuple[FileChange, Use]]:
    """Of what `find` gives after the change, that which the change did not only keep or move."""
    after = {change: find(change.after) for change in changes if change.after.text}
    if not any(after.values()):
        return
    # A file that never had the name need not be parsed as it was.
    names = {_longest_word(use) for uses in after.values() for use in uses}
    gone: Counter[tuple[str, ...]] = Counter()
    fresh: list[tuple[FileChange, Use]] = []
    earlier: dict[tuple[str, ...], list[FileChange]] = {}
    for change in changes:
        old = change.before.text.lower()
        had_any = old and any(name in old for name in names)
        spare = Counter(use.identity for use in (find(change.before) if had_any else ()))
        for identity in spare:
            earlier.setdefault(identity, []).append(change)
        for use in sorted(after.get(change, ()), key=lambda use: use.line in change.added):
            if spare[use.identity]:
                spare[use.identity] -= 1
            else:
                fresh.append((change, use))
        gone += spare
    # Of several files that gain what one lost, the move is to the one with most of its lines.
    if any(gone[use.identity] for _, use in fresh):
        removed = set().union(*(c.removed for each in earlier.values() for c in each))
        likeness = {change: _likeness(change.after, removed) for change, _ in fresh}
        fresh.sort(key=lambda pair: likeness[pair[0]], reverse=True)
    for change, use in fresh:
        if gone[use.identity]:
            gone[use.identity] -= 1
        elif not _serves_moved_code(change, use, earlier.get(use.identity, [])):
            yield change, use


def _likeness(file: CodeFile, lines: set[str]) -> tuple[float, int]:
    """What share of the file's lines are among these, and how many."""
    own = set(map(str.strip, file.lines)) - {""}
    return len(own & lines) / max(len(own), 1), len(own & lines)


def _longest_word(use: Use) -> str:
    words = re.findall(r"[a-z]{3,}", use.name.lower()) if not use.place else []
    return str(max(words, key=len, default=""))


def _serves_moved_code(change: FileChange, use: Use, sources: list[FileChange]) -> bool:
    """When a file is split, each part needs the import, though no use of it is new."""
    if use.kind != "import":
        return False
    name = use.alias or use.name.rpartition("/")[2].partition(".")[0]
    using = {
        line.strip()
        for number, line in enumerate(change.after.lines, 1)
        if number != use.line and name in line and re.search(rf"\b{re.escape(name)}\b", line)
    }
    return bool(using) and any(using <= other.removed for other in sources if other is not change)
