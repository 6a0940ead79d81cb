"""Which of the things that records turned down are dead ends today."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Final, Literal, NamedTuple

from detectors.technologies import BROAD, clients, key_of, rivals_of, words_in
from detectors.words import STOP_WORDS, stem
from lifecycle.codebase.files import (
    ECOSYSTEMS,
    globs_of,
    is_test,
    list_files,
    read_source,
    skipped_by_name,
    source_of,
)
from lifecycle.codebase.imports import has_imports
from lifecycle.codebase.manifests import MANIFEST_GLOBS, is_manifest
from lifecycle.codebase.packages import import_names
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger
from lifecycle.enforce.claim_index import ClaimIndex, StoredClaim
from lifecycle.enforce.claims import Claim, Thing
from lifecycle.enforce.uses import CodeFile, Use
from lifecycle.records.retirement import now_in_force

#: Enough to tell a few leftovers from wide use.
_ENOUGH: Final = 8
_MOST_PARSED: Final = 60
_MAY_IMPORT: Final = r'\b(?:import|require|use|using|include|from|alias|resource)\b|::|^\s*\w*\s*"'

How = Literal["replaced", "banned", "passed_over", "former", "rejected", "rival"]

#: A thing that this many files use is not a dead end, whatever a record says.
_WIDELY: Final[dict[How, int]] = {
    "replaced": 5,
    "banned": 5,
    "passed_over": 3,
    "rejected": 3,
    "former": 1,
    "rival": 1,
}
_MOST_RECORDS: Final = 3
_VERBS: Final = {
    "replaced": "replaced or dropped",
    "banned": "ruled out",
    "former": "moved on from",
    "passed_over": "considered and did not choose",
}


class Usage:
    def __init__(
        self, index: ClaimIndex, revision: Callable[[], str | None], before: dict[str, str]
    ) -> None:
        """Looks at a commit. With none, at the work tree, with the changed files as `before`."""
        self._index = index
        self._workspace = index.catalog.workspace
        self._find_revision = revision
        self._before = before
        self._found: dict[str, list[str]] = {}

    @cached_property
    def _revision(self) -> str | None:
        return self._find_revision()

    def files_using(self, claim: Claim, use: Use) -> list[str]:
        """Some of the files that import or declare what the claim names, as `use` does."""
        needles = _needles(claim, use)
        thing = repr((claim._replace(quote=""), use.ecosystem, needles))
        if thing not in self._found:
            noted = self._index.users(self._revision, thing) if self._revision else None
            if noted is None:
                noted = list(islice(self._users(claim, use.ecosystem, needles), _ENOUGH))
                if self._revision:
                    self._index.note_users(self._revision, thing, noted)
            self._found[thing] = noted
        return self._found[thing]

    def _users(self, claim: Claim, ecosystem: str, needles: list[str]) -> Iterator[str]:
        languages = [name for name, its in ECOSYSTEMS.items() if its == ecosystem]
        globs = [glob for name in languages or ECOSYSTEMS for glob in globs_of(name)]
        places = [place for place in claim.places.split() if claim.places[0] != "!"]
        for path, text in self._candidates(needles, [*globs, *MANIFEST_GLOBS], places):
            file = CodeFile(self._workspace.root, path, text)
            if any(not file.is_own(use) and Thing(use).is_meant_by(claim) for use in file.uses):
                yield path

    def _candidates(
        self, needles: list[str], globs: list[str], places: list[str]
    ) -> Iterator[tuple[str, str]]:
        if not self._revision:
            yield from islice(self._in_work_tree(needles), _MOST_PARSED)
            return
        from lifecycle.project.history import contents_at, lines_holding

        lines = lines_holding(self._workspace, self._revision, needles, globs)
        paths = {
            path: None for path, line in lines if is_manifest(path) or re.search(_MAY_IMPORT, line)
        }
        kept = [path for path in paths if not skipped_by_name(path)]
        kept.sort(key=lambda path: not any(place in path.lower() for place in places))
        if kept:
            for path, data in contents_at(
                self._workspace, self._revision, kept[:_MOST_PARSED]
            ).items():
                yield path, source_of(data).text

    def _in_work_tree(self, needles: list[str]) -> Iterator[tuple[str, str]]:
        for path in list_files(self._workspace):
            if has_imports(path) or is_manifest(path):
                text = self._before.get(path)
                text = read_source(self._workspace.root, path).text if text is None else text
                if any(needle in text.lower() for needle in needles):
                    yield path, text


def _needles(claim: Claim, use: Use) -> list[str]:
    """Text of which a line that uses the thing must hold one."""
    modules = import_names(claim.name, use.ecosystem or "pypi")
    own = max(words_in(claim.name) or [claim.key], key=len)
    found = {claim.key, own, use.name, *modules, *clients().get(claim.key, ())}
    found = {each.lower() for each in found if each}
    return sorted(each for each in found if not any(other in each for other in found - {each}))


class DeadEnd(NamedTuple):
    #: The `file` of the record that says so.
    record: str
    how: How
    #: For a `rival`, this is about what the record chose.
    claim: Claim

    def as_clause(self) -> str:
        """To follow the record's id."""
        if self.how == "rival":
            return f"chose {self.claim.name} for the same job"
        if self.how == "rejected":
            return f"proposed {self.claim.name}, and was rejected"
        return f"{_VERBS[self.how]} {self.claim.name}"


class DeadEnds:
    def __init__(
        self, index: ClaimIndex, usage: Usage, reaches: Callable[[str, str], bool] | None = None
    ) -> None:
        """`reaches` says whether a record, by its `file`, has a say about a path."""
        self._index = index
        self._catalog = index.catalog
        self._usage = usage
        self._reaches = reaches or (lambda record, path: True)

    def about(self, use: Use, path: str = "") -> list[DeadEnd]:
        """Why the project should not use this, in the file at `path` or at all."""
        thing = Thing(use)
        said = [
            each
            for each in self._index.claims_about(thing.keys)
            if thing.is_meant_by(each.claim)
            and (self._reaches(each.record, path) or self.is_unbounded(each.record, each.claim))
        ]
        found = [
            end
            for end in self._standing(said, thing.closeness)
            # A word that is probably no name counts only as a package's, in code.
            if (path or not end.claim.is_doubtful)
            and self._holds_in(end.claim, path)
            and not self._is_used(end, use)
        ]
        if not said and path:
            found = list(self._rivals(thing, path))
        return list({end.record: end for end in reversed(found)}.values())[::-1][:_MOST_RECORDS]

    def in_record(self, record: str) -> list[DeadEnd]:
        """Those that one record makes, as far as they are surely the names of things."""
        earlier = map(self._catalog.path_of, self._catalog.summary(record)["supersedes"])
        keys = {
            c.claim.key for path in (record, *earlier) for c in self._index.claims_in(path or "")
        }
        found: dict[str, DeadEnd] = {}
        for key in sorted(keys - BROAD):
            for end in self._standing(self._index.claims_about([key])):
                is_offered = end.record == record and not end.claim.is_doubtful
                if is_offered and not self._is_used(end, Use("dependency", end.claim.name, 0)):
                    found.setdefault(key, end)
        return list(found.values())

    def is_unbounded(self, record: str, claim: Claim) -> bool:
        """A discovered record's scope is where the new tool is. The old one left all the code."""
        is_replaced = claim.role == "replaced"
        return (
            is_replaced and self._catalog.stored_fields(record)["trigger"] == ADRTrigger.DISCOVERED
        )

    def _standing(
        self, said: list[StoredClaim], closeness: Callable[[Claim], int] = lambda claim: 0
    ) -> Iterator[DeadEnd]:
        """To choose a datastore is not to choose each of its clients."""
        choosers = [c for c in said if c.status in IN_FORCE and c.claim.role in ("picked", "kept")]
        for each in said:
            for end in self._ends_of(each):
                close = (c for c in choosers if closeness(c.claim) >= closeness(end.claim))
                if end.claim.places or not any(self._overrules(c, end) for c in close):
                    yield end

    def _ends_of(self, said: StoredClaim) -> Iterator[DeadEnd]:
        record, status, _, claim = said
        if status in IN_FORCE and claim.role != "picked" and claim.role != "kept":
            yield DeadEnd(record, claim.role, claim)
        elif status == ADRStatus.REJECTED and claim.role == "picked":
            yield DeadEnd(record, "rejected", claim)
        elif status == ADRStatus.SUPERSEDED and claim.role == "picked":
            for successor in now_in_force(self._catalog, self._catalog.summary(record)):
                file = successor["file"]
                picks = [c.claim for c in self._index.claims_in(file) if c.claim.role == "picked"]
                # A successor that picks nothing else, or still speaks of it, may only refine it.
                if picks and not self._mentions(file, claim.key, "decision"):
                    yield DeadEnd(file, "replaced", claim._replace(quote=picks[0].quote))

    def _overrules(self, chooser: StoredClaim, end: DeadEnd) -> bool:
        """A choice stands, unless a later record drops the thing for the same purpose."""
        if end.how not in ("replaced", "banned", "former") or chooser.record == end.record:
            return True
        first, second = (self._catalog.summary(path) for path in (chooser.record, end.record))
        dates = first["date"] or "", second["date"] or ""
        is_dated = all(dates) and dates[0] != dates[1]
        if dates[0] > dates[1] if is_dated else (first["number"] or 0) > (second["number"] or 0):
            return True
        purposes = _purpose(first["title"]), _purpose(second["title"]) | _purpose(end.claim.quote)
        return all(purposes) and purposes[0].isdisjoint(purposes[1])

    def _holds_in(self, claim: Claim, path: str) -> bool:
        places = claim.places.split()
        if not places:
            return True
        where = f"{self._catalog.workspace.root.name}/{path}"
        is_there = not set(places).isdisjoint(map(stem, words_in(where)))
        return bool(path) and is_there != (places[0] == "!")

    def _is_used(self, end: DeadEnd, use: Use) -> bool:
        users = self._usage.files_using(end.claim, use)
        return sum(self._holds_in(end.claim, path) for path in users) >= _WIDELY[end.how]

    def _rivals(self, thing: Thing, path: str) -> Iterator[DeadEnd]:
        """Records that chose, and a project that uses, another library for this one's job."""
        use = thing.use
        for key in sorted(thing.exact):
            own = Claim(key, "kept", key, "", is_weak=True)
            for record, status, _, claim in self._index.claims_about(rivals_of(key, use.ecosystem)):
                is_a_choice = status in IN_FORCE and claim.role in ("picked", "kept")
                if not is_a_choice or not self._reaches(record, path):
                    continue
                # A record that knew of it and did not turn it down has left it open.
                if self._mentions(record, key) or self._usage.files_using(own, use):
                    continue
                users = self._usage.files_using(claim, use._replace(name=claim.name))
                # A test may need a second HTTP client or server.
                if users and (not is_test(path) or all(map(_is_for_tests, users))):
                    yield DeadEnd(record, "rival", claim)

    def _mentions(self, record: str, key: str, field: Literal["decision", ""] = "") -> bool:
        text = self._catalog.stored_fields(record)[field] if field else self._catalog.text(record)
        words = words_in(text)
        runs = {" ".join(words[at : at + size]) for size in (1, 2) for at in range(len(words))}
        return any(key_of(run) == key for run in runs if key[:3] in run)


def _is_for_tests(path: str) -> bool:
    from lifecycle.codebase.manifests import is_manifest

    return is_test(path) or is_manifest(path)


def _purpose(text: str) -> set[str]:
    found = re.search(r"(?i) (?:for|as) (.*)", text)
    return {stem(word) for word in words_in(found[1] if found else "") if word not in STOP_WORDS}
