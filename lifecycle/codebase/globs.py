"""What a `scope` glob covers. The rules are those of .gitignore, with `{a,b}` as well."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Final, NamedTuple

Segments = tuple[str, ...]

_ANY_DEPTH: Final = "**"
_BRACES: Final = r"\{([^{}]*,[^{}]*)\}"
_MOST_SPELLINGS: Final = 256


class Scope(NamedTuple):
    """A record's or an epic's scope. An empty one covers nothing: its files are inferred."""

    globs: tuple[str, ...]
    #: The `!` globs, without the mark. They win wherever they stand.
    exceptions: tuple[str, ...] = ()

    @classmethod
    def of(cls, written: Iterable[str]) -> "Scope":
        """Exceptions alone mean everything else."""
        entries = [entry.strip() for entry in written if entry.strip()]
        exceptions = tuple(entry[1:] for entry in entries if entry[0] == "!")
        globs = tuple(entry for entry in entries if entry[0] != "!")
        return cls(globs or ((_ANY_DEPTH,) if exceptions else ()), exceptions)

    def excepts(self, path: str) -> bool:
        return any(matches(glob, path) for glob in self.exceptions)

    def covers(self, path: str) -> bool:
        return any(matches(glob, path) for glob in self.globs) and not self.excepts(path)

    def overlaps(self, other: "Scope") -> bool:
        """Whether a file could be in both. Globs are compared, so it need not exist yet."""
        return any(
            not self.excepts(shared) and not other.excepts(shared)
            for ours in self.globs
            for theirs in other.globs
            for shared in _shared(ours, theirs)
        )


class PathSet:
    """Paths filed under each name in them, so that a glob is tried on few."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            for name in {"", *segments(path)}:
                self._by_name.setdefault(name, []).append(path)

    def matching(self, glob: str) -> Iterator[str]:
        for pattern in patterns_of(glob):
            lists = [self._by_name.get(name, []) for name in ("", *pattern) if not is_wild(name)]
            for path in min(lists, key=len):
                if len(pattern) in _reached(pattern, segments(path)):
                    yield path


def matches(glob: str, path: str) -> bool:
    """Whether the glob names this path, or a folder above it. Both are relative to the root."""
    parts = segments(path)
    return any(len(pattern) in _reached(pattern, parts) for pattern in patterns_of(glob))


def reaches_into(glob: str, folder: str) -> bool:
    """Whether the glob is about something inside this folder in particular."""
    parts = segments(folder)
    return any(
        _reached(pattern, parts) and (not parts or pattern[0] != _ANY_DEPTH)
        for pattern in patterns_of(glob)
    )


def anchors(glob: str) -> set[str]:
    """Names of which every matching path holds one. An empty name stands for any path."""
    return {
        next((part for part in reversed(pattern) if not is_wild(part)), "")
        for pattern in patterns_of(glob)
    }


def precision(glob: str) -> int:
    """Higher for a glob that spells out more of the path."""
    parts = segments(glob)
    return sum(1 if is_wild(part) else 2 for part in parts if part.strip("*"))


def segments(path: str) -> Segments:
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))


def is_wild(text: str) -> bool:
    return any(sign in text for sign in "*?[{")


def _shared(one: str, other: str) -> list[str]:
    """The part that two globs have in common, as globs: whichever lies within the other."""
    return [
        path
        for outer, inner in ((one, other), (other, one))
        for spelling in _spellings(inner)
        # `src/**` meets `*.py` in `src/**/*.py`.
        for path in (spelling, *_floating_into(outer, spelling))
        if matches(outer, path)
    ]


def _floating_into(glob: str, folder: str) -> list[str]:
    names = [p[-1] for p in patterns_of(glob) if len(p) == 2 and p[0] == _ANY_DEPTH]
    return [f"{folder}/{name}" for name in names if is_wild(name) and folder.endswith(("**", "/"))]


@lru_cache(maxsize=4096)
def patterns_of(glob: str) -> tuple[Segments, ...]:
    patterns = []
    for spelling in _spellings(glob.strip().replace("\\", "/")):
        parts = segments(spelling)
        floats = parts and "/" not in spelling.rstrip("/")
        if spelling:
            patterns.append((_ANY_DEPTH, *parts) if floats or not parts else parts)
    return tuple(patterns)


def _spellings(glob: str) -> list[str]:
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) < _MOST_SPELLINGS:
        text = waiting.pop()
        if found := re.search(_BRACES, text):
            before, after = text[: found.start()], text[found.end() :]
            waiting += [before + choice.strip() + after for choice in found[1].split(",")]
        else:
            done.append(text)
    return done


def _reached(pattern: Segments, parts: Segments) -> set[int]:
    """How much of the pattern the path can use up. Sets of positions keep this polynomial."""
    places = _past_any_depth(pattern, {0})
    for part in parts:
        if len(pattern) in places or not places:
            break
        stays = {at for at in places if pattern[at] == _ANY_DEPTH}
        # Equality first, since `[id]` is also a real folder name.
        moves = {at + 1 for at in places if part == pattern[at] or fnmatchcase(part, pattern[at])}
        places = _past_any_depth(pattern, stays | moves)
    return places


def _past_any_depth(pattern: Segments, places: set[int]) -> set[int]:
    for at, part in enumerate(pattern):
        if at in places and part == _ANY_DEPTH:
            places.add(at + 1)
    return places
