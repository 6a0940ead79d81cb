"""Which of the things that records turned down are dead ends today. Each one is a guess."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from typing import Final, Literal, NamedTuple

from detectors.technologies import are_rivals, clients, is_everyday, key_of, products, words_in
from detectors.words import stem
from lifecycle.codebase.files import (
    list_files,
    project_name,
    read_source,
    skipped_by_name,
    source_of,
)
from lifecycle.codebase.globs import Scope, reaches_into
from lifecycle.codebase.imports import has_imports
from lifecycle.codebase.manifests import MANIFEST_GLOBS, dependencies_in, is_manifest
from lifecycle.codebase.packages import import_names
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger
from lifecycle.core.errors import AdrlError
from lifecycle.enforce.claims import Claim, Package
from lifecycle.enforce.index import ClaimIndex, StoredClaim
from lifecycle.enforce.uses import CodeFile, Use
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import now_in_force

#: A replaced or banned thing that this many files use is no dead end. For others, one is enough.
_WIDELY: Final = 5
_MOST_PARSED: Final = 60
_MOST_VERSIONS: Final = 3000
_MOST_RECORDS: Final = 3
_MAY_IMPORT: Final = r'\b(?:import|require|use|using|include|from|alias|resource)\b|::|^\s*\w*\s*"'
_VERBS: Final = {
    "replaced": "replaced or dropped {}",
    "banned": "ruled out {}",
    "passed_over": "considered and did not choose {}",
    "rejected": "proposed {}, and was rejected",
}


class Usage:
    """What the project uses, and what its manifests have ever declared."""

    def __init__(self, index: ClaimIndex, revision: str | None) -> None:
        """`revision` is a commit's id or `HEAD`. With none, the work tree is looked at."""
        self._index, self._workspace = index, index.catalog.workspace
        self._revision = revision
        self._found: dict[str, list[str]] = {}
        #: The changed files as they were, for where there is no commit to show that.
        self.before: dict[str, str] = {}

    @cached_property
    def _commit(self) -> str | None:
        # Most edits never ask, and so start no git process.
        from lifecycle.project.history import head_of

        return head_of(self._workspace) if self._revision == "HEAD" else self._revision

    def files_using(self, claim: Claim, use: Use) -> list[str]:
        """Some of the files that import or declare what the claim names, as `use` does."""
        modules = import_names(claim.name, use.ecosystem or "pypi")
        own = max(words_in(claim.name) or [claim.key], key=len)
        spellings = {claim.key, own, use.name, *modules, *clients().get(claim.key, ())}
        needles = sorted({each.lower() for each in spellings if each})
        question = repr((claim.key, claim.is_weak, claim.words, claim.places, needles))
        return self._once(question, lambda: list(islice(self._users(claim, needles), _WIDELY)))

    @cached_property
    def declared(self) -> set[str]:
        """The keys of the packages that a manifest has or, as far as a hook can wait, had."""
        paths = (p for p in list_files(self._workspace) if is_manifest(p))
        today = _keys_in((p, read_source(self._workspace.root, p).text) for p in paths)
        if self._workspace.is_hook or not self._commit:
            return today
        return today.union(self._once("declared", lambda: list(_keys_in(self._old_manifests()))))

    def _once(self, question: str, find: Callable[[], list[str]]) -> list[str]:
        if question not in self._found:
            commit = self._commit
            found = self._index.remembered(commit, question, find) if commit else find()
            self._found[question] = found
        return self._found[question]

    def _old_manifests(self) -> Iterator[tuple[str, str]]:
        """The earlier versions that have a line which, but for its numbers, no later one has."""
        from lifecycle.project.history import History

        history, seen = History(self._workspace), set[str]()
        options = ("--format=", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=MD")
        # A partial clone may lack the old versions, and then only today's count.
        with suppress(AdrlError):
            log = history.git("log", *options, "--", *(f":(glob)**/{g}" for g in MANIFEST_GLOBS))
            versions = re.findall(r"(?m)^:\d+ \d+ (\w+) .*\t(.*)", log)[:_MOST_VERSIONS]
            blobs = history.blobs([blob for blob, _ in versions])
            for blob, path in versions:
                text = source_of(blobs.get(blob, b"")).text
                if not seen.issuperset(lines := re.sub(r"\d+", "", text).split("\n")):
                    seen.update(lines)
                    yield path, text

    def _users(self, claim: Claim, needles: list[str]) -> Iterator[str]:
        for path, text in self._candidates(needles, claim):
            file = CodeFile(self._workspace.root, path, text)
            if any(Package(use).is_meant_by(claim) and not file.is_own(use) for use in file.uses):
                yield path

    def _candidates(self, needles: list[str], claim: Claim) -> Iterable[tuple[str, str]]:
        """The code and manifests, where the claim holds, that have one of the texts."""
        workspace = self._workspace

        def is_wanted(path: str) -> bool:
            is_code = has_imports(path) or is_manifest(path)
            return is_code and not skipped_by_name(path) and _holds_in(claim, path)

        if not self._commit:
            texts = (
                (p, self.before[p] if p in self.before else read_source(workspace.root, p).text)
                for p in filter(is_wanted, list_files(workspace))
            )
            holding = (each for each in texts if any(n in each[1].lower() for n in needles))
            return islice(holding, _MOST_PARSED)
        from lifecycle.project.history import contents_at, lines_holding

        lines = lines_holding(workspace, self._commit, needles)
        paths = {p for p, line in lines if is_manifest(p) or re.search(_MAY_IMPORT, line)}
        kept = sorted(filter(is_wanted, paths), key=lambda p: (not is_manifest(p), p))
        found = contents_at(workspace, self._commit, kept[:_MOST_PARSED]) if kept else {}
        return ((path, source_of(data).text) for path, data in found.items())


def _keys_in(manifests: Iterable[tuple[str, str]]) -> set[str]:
    keys = set()
    for path, text in manifests:
        with suppress(AdrlError):
            for each in dependencies_in(path, text) if not skipped_by_name(path) else ():
                if each.kind != "indirect" and each.reference != "local":
                    keys |= Package(Use("dependency", each.name, 0, each.ecosystem)).exact
    return keys


def _holds_in(claim: Claim, path: str) -> bool:
    """Whether the path is in the place that a ban names, if it names one."""
    places = claim.places.split()
    is_there = set(places) - {"!"} <= set(map(stem, words_in(path)))
    return not places or (bool(path) and is_there != (places[0] == "!"))


class DeadEnd(NamedTuple):
    #: The `file` of the record that says so.
    record: str
    how: Literal["replaced", "banned", "passed_over", "rejected"]
    claim: Claim

    def as_clause(self) -> str:
        """To follow the record's id."""
        return _VERBS[self.how].format(self.claim.name)

    @property
    def is_outright(self) -> bool:
        """The thing is out, and not only for one job."""
        return self.how in ("replaced", "banned") and not self.claim.is_limited


class DeadEnds:
    def __init__(self, catalog: Catalog, revision: str | None = "HEAD") -> None:
        """`revision` shows what the project already uses."""
        self._catalog = catalog
        self.claims = ClaimIndex(catalog)
        self.usage = Usage(self.claims, revision)
        self._scope_of = cache(lambda record: Scope.of(catalog.stored_fields(record)["scope"]))

    def about(self, use: Use, path: str = "") -> list[DeadEnd]:
        """Why the project should not use this, in the file at `path` or at all."""
        package = Package(use)
        said = [
            each
            for each in self.claims.claims_about(package.keys)
            if package.is_meant_by(each.claim) and (not path or self._reaches(each, path))
        ]
        # What a manifest has is a package, whatever else the word may mean.
        is_declared = bool(path) and use.kind == "dependency"
        found = {
            end.record: end
            for end in self._standing(said, package.closeness)
            if _holds_in(end.claim, path)
            and (is_declared or self._is_real(end))
            and not self._is_used(end, use)
        }
        return list(found.values())[:_MOST_RECORDS]

    def everywhere(self, record: str | None) -> Iterator[DeadEnd]:
        """The dead ends of one record, by its `file`, or of all; but for those with a place."""
        for key in sorted(self.claims.refused_keys()):
            for end in self._standing(self.claims.claims_about([key])):
                claim = end.claim
                is_wanted = record in (None, end.record) and not claim.places and not claim.words
                use = Use("dependency", claim.name, 0)
                if is_wanted and self._is_real(end) and not self._is_used(end, use):
                    yield end

    def is_unbounded(self, record: str, claim: Claim) -> bool:
        """A discovered record's scope is where the new tool is. The old one left all the code."""
        is_replaced, fields = claim.role == "replaced", self._catalog.stored_fields
        return is_replaced and fields(record)["trigger"] == ADRTrigger.DISCOVERED

    def _reaches(self, said: StoredClaim, path: str) -> bool:
        """Within its record's scope or component, and in the manifests above that scope."""
        if self.is_unbounded(said.record, said.claim):
            return True
        scope = self._scope_of(said.record)
        if not scope.globs:
            component = self._catalog.workspace.folder_of(said.record).component
            return not component or path.startswith(f"{component}/")
        folder = posixpath.dirname(path).removesuffix("requirements")
        is_above = is_manifest(path) and any(reaches_into(glob, folder) for glob in scope.globs)
        return scope.covers(path) or (is_above and not scope.excepts(path))

    def _standing(
        self, said: list[StoredClaim], closeness: Callable[[Claim], int] = lambda claim: 0
    ) -> Iterator[DeadEnd]:
        """To choose a datastore is not to choose each of its clients."""
        choosers = [each for each in said if each.is_in_force and not each.claim.is_refusal]
        for end in (end for each in said for end in self._ends_of(each)):
            close = (c for c in choosers if closeness(c.claim) >= closeness(end.claim))
            is_overruled = not end.claim.places and any(self._overrules(c, end) for c in close)
            if not is_overruled and self.claims.may_guess(end.record, end.claim.key):
                yield end

    def _ends_of(self, said: StoredClaim) -> Iterator[DeadEnd]:
        record, claim = said.record, said.claim
        if said.is_in_force and claim.role != "picked" and claim.role != "kept":
            yield DeadEnd(record, claim.role, claim)
        elif said.status == ADRStatus.REJECTED and claim.role == "picked":
            if claim.quote == self._catalog.summary(record)["title"]:
                yield DeadEnd(record, "rejected", claim)
        elif said.status == ADRStatus.SUPERSEDED and claim.role == "picked":
            # A successor that picks no rival of it may only refine it.
            for successor in now_in_force(self._catalog, self._catalog.summary(record)):
                for new in self.claims.claims_in(successor["file"]):
                    if new.claim.role == "picked" and are_rivals(new.claim.key, claim.key):
                        old = claim._replace(quote=new.claim.quote, is_limited=True)
                        yield DeadEnd(new.record, "replaced", old)

    def _overrules(self, chooser: StoredClaim, end: DeadEnd) -> bool:
        """Only a later record's own pick lifts an outright ban. Any use lifts a lesser one."""
        if not end.is_outright or chooser.record == end.record:
            return True
        first, second = (self._catalog.summary(path) for path in (chooser.record, end.record))
        dates = first["date"] or "", second["date"] or ""
        is_dated = all(dates) and dates[0] != dates[1]
        numbers = first["number"] or 0, second["number"] or 0
        is_later = dates[0] > dates[1] if is_dated else numbers[0] > numbers[1]
        return is_later and chooser.claim.role == "picked"

    def _is_real(self, end: DeadEnd) -> bool:
        """Whether the name is a product in our table, or a package of this project's manifests."""
        claim = end.claim
        if claim.key == self._own_key:
            return False
        if claim.key in products():
            said = self.claims.claims_in(end.record) if is_everyday(claim.key) else None
            # An everyday word needs a sign that it is a name.
            if said is None or f"`{claim.name}`" in claim.quote or claim.is_a_stop:
                return True
            if any(are_rivals(each.claim.key, claim.key) for each in said):
                return True
        is_traced = " " not in claim.name and self.is_unbounded(end.record, claim)
        return is_traced or claim.key in self.usage.declared

    @cached_property
    def _own_key(self) -> str:
        return key_of(project_name(self._catalog.workspace.root))

    def _is_used(self, end: DeadEnd, use: Use) -> bool:
        enough = _WIDELY if end.is_outright else 1
        return not end.claim.is_a_stop and len(self.usage.files_using(end.claim, use)) >= enough
