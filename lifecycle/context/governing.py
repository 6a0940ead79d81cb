"""Which records govern some files, and how that is known."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Final, Self

from lifecycle.codebase import globs
from lifecycle.codebase.files import (
    has_more_than,
    is_prose,
    list_files,
    read_source,
    skipped_by_name,
    stamp_of,
)
from lifecycle.context.inference import Candidate, Inference
from lifecycle.context.mentions import Claim, PathIndex
from lifecycle.context.profiles import (
    LEAST_CONFIDENCE,
    LEAST_RELATED,
    MOST_PER_FILE,
    Governing,
    Profiles,
)
from lifecycle.core.adr.vocabulary import RETIRED, ADRStatus, LinkKind
from lifecycle.project import detached
from lifecycle.project.workspace import PathLike
from lifecycle.records.catalog import Catalog
from lifecycle.records.listing import component_of
from lifecycle.records.retirement import now_in_force
from lifecycle.records.views import Summary, is_in_force

#: Edits that git has not been told of are looked for this often.
_RECHECK_SECONDS: Final = 600
#: A hook does the work itself for up to this many files and records.
_HOOK_FILES: Final = 500

#: How many files stand for a folder or a glob, and how many neighbours for a new file.
_SAMPLE: Final = 40
_NEIGHBOURS: Final = 6
_MOST_GUESSES: Final = 5
_STRONG: Final = 4.5
_MOST_RELATED: Final = 3
#: What a declared scope adds to a record's bearing, and each step of `globs.precision` too.
_SCOPE: Final = 2.5
_PER_PRECISION: Final = 0.4
_NO_EXCEPTIONS: Final = globs.Scope(())
_AMENDING: Final[dict[str, str]] = {LinkKind.AMENDS: "amended by", LinkKind.AMENDED_BY: "amends"}


def is_stale(catalog: Catalog, profiles: Profiles, asked: str = "") -> bool:
    """Costs a few `stat` calls. In a small project, a change to the file `asked` about counts."""
    state = profiles.state()
    if state.get("key") != _key(catalog) or abs(time.time() - state["at"]) > _RECHECK_SECONDS:
        return True
    file = os.path.join(catalog.workspace.root, asked)
    is_known = state["stamps"].get(asked, "") == stamp_of(file)
    return bool(state["is_small"] and not is_known and os.path.isfile(file) and not is_prose(asked))


def _key(catalog: Catalog) -> str:
    git = catalog.workspace.git
    files = [git.git_dir / name for name in ("index", "HEAD", "logs/HEAD")] if git else []
    return " ".join([catalog.generation, *(stamp_of(str(file)) for file in files)])


def catch_up(catalog: Catalog, profiles: Profiles) -> None:
    """A hook leaves what would take long to the background, and uses the profiles as they are."""
    workspace = catalog.workspace
    if workspace.is_hook and (
        workspace.is_late
        or detached.is_at_work(workspace)
        or catalog.count() > _HOOK_FILES
        or has_more_than(workspace, _HOOK_FILES)
    ):
        workspace.needs_indexing = True
        return
    from lifecycle.context.profiling import update

    update(catalog, profiles, _key(catalog))


def governing(
    catalog: Catalog, paths: Iterable[PathLike], *, infer: bool = True, related: bool = False
) -> dict[str, list[Governing]]:
    """For each file, folder or glob, by its path from the root: its records, by their bearing.

    A path that starts with `!` is an exception to the others, as in a scope. `related` adds the
    weak links, after the others.
    """
    written = [os.fspath(path) for path in paths]
    asked = globs.Scope.of(path for path in written if path.startswith("!"))
    places = (catalog.workspace.relative(path) for path in written if not path.startswith("!"))
    with Links(catalog, infer=infer) as links:
        return {
            place: [link for link in links.of(place, asked) if related or not link.is_weak]
            for place in dict.fromkeys(places)
            if place
        }


def extent_of(catalog: Catalog, record: str) -> str:
    """How far a project-wide record reaches: its component's folder, or empty for everywhere."""
    component = component_of(catalog.workspace, record)
    return "" if catalog.stored_fields(record)["scope"] else component


class Links:
    """Answers for one place after another. Use it in a `with`."""

    def __init__(self, catalog: Catalog, *, infer: bool = True) -> None:
        self._catalog, self._root = catalog, catalog.workspace.root
        self._infers = infer
        self._claims = PathIndex(catalog)
        self.profiles = Profiles(catalog.workspace)
        self._inference: Inference | None = None
        self._guesses: dict[str, list[Governing]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.profiles.close()

    def inference(self, asked: str = "", *, rescan: bool = False) -> Inference:
        """Catches up the first time that it is called."""
        if self._inference is None:
            if rescan or is_stale(self._catalog, self.profiles, asked):
                catch_up(self._catalog, self.profiles)
            self._inference = Inference(self._records, self.profiles)
        return self._inference

    def of(self, place: str, asked: globs.Scope = _NO_EXCEPTIONS) -> list[Governing]:
        """Ranked, and with the weak links last. `asked` holds the exceptions of whoever asks."""
        file = self._root / place
        is_many = os.path.isdir(file) or ("*" in place and not os.path.exists(file))
        may_be_folder = is_many or not (file.suffix or os.path.exists(file))
        claims = self._claims.claims_on(place, is_folder=may_be_folder)
        claims = [c for c in claims if not asked.excepts(c.glob.removeprefix("**/"))]
        claims.sort(key=lambda c: (globs.precision(c.glob), c.date, c.path), reverse=True)
        candidates: dict[str, Candidate] = {}
        inferred: list[Governing] = []
        if self._infers and self._records:
            if is_many:
                inferred = self._of_many(place, claims, asked)
            else:
                candidates, is_new = self._weighed(place, claims)
                inferred = self._guesses[place] = self._likely(candidates)
                if is_new:
                    inferred = [*inferred, *self._common(self._neighbours(place), 0.5)]
        if may_be_folder:
            # A guess about one thing in a folder says less of it than a scope does.
            inferred = [link._replace(bearing=link.bearing / 2) for link in inferred]
        declared = [_declared(claim, candidates) for claim in claims if claim.is_scope]
        links = self._standing([*declared, *inferred])
        return self._with_amendments(_ranked(links, _MOST_GUESSES if is_many else MOST_PER_FILE))

    def inferred(self, path: str) -> dict[str, Governing]:
        """By record: every likely link of one file, also to records that are not in force."""
        links = [link for link in self._likely(self.candidates(path)) if not link.is_weak]
        return {link.record: link for link in (*self._standing(links), *links)}

    def candidates(self, path: str) -> dict[str, Candidate]:
        """All the evidence about one file, however weak."""
        return self._weighed(path, self._claims.claims_on(path, is_folder=False))[0]

    def _weighed(self, path: str, claims: list[Claim]) -> tuple[dict[str, Candidate], bool]:
        """The candidates, and whether the file is new: missing or empty."""
        text, skipped = read_source(self._root, path)
        if skipped not in ("", "missing") or self._is_record(path):
            return {}, False
        inference = self.inference(path)
        if self.profiles.is_marked(path):
            return {}, False
        if (header := re.sub(r"\.(?:c|cc|cpp|cxx|ino|m|mm)$", ".h", path)) != path:
            # A record that names a header is about its implementation too.
            claims = [*claims, *self._claims.claims_on(header, is_folder=False)]
        return inference.candidates(path, text, claims), not text.strip()

    def _of_many(self, place: str, claims: list[Claim], asked: globs.Scope) -> list[Governing]:
        paths = self._files.matching(f"/{place}" if place != "." else place)
        files = [path for path in paths if not asked.excepts(path)]
        links = self._likely(self.inference().candidates(place, "", claims))
        links = [link for link in links if link.basis == "mentioned"]
        return [*links, *self._common(files[:: len(files) // _SAMPLE + 1], 0.1, name_one=True)]

    def _likely(self, candidates: dict[str, Candidate]) -> list[Governing]:
        """Best first. Only a citation links a record that has said where it applies."""
        links = []
        for path, candidate in candidates.items():
            # A hook may have older profiles than records, so the catalog has the last word.
            if candidate.confidence >= LEAST_RELATED and (record := self._records.get(path)):
                if path not in self._placed:
                    links.append(candidate.link(path, record["status"]))
                elif candidate.basis == "cited":
                    link = candidate.link(path, record["status"])
                    links.append(link._replace(bearing=link.bearing / 2))
        return sorted(links, key=lambda link: (-link.bearing, link.record))

    def _common(
        self, files: Sequence[str], least_share: float, *, name_one: bool = False
    ) -> list[Governing]:
        """The records that are inferred for enough of these files."""
        links: dict[str, list[tuple[Governing, str]]] = defaultdict(list)
        for file in files:
            if file not in self._guesses:
                self._guesses[file] = self._likely(self.candidates(file))
            its = self._standing(self._guesses[file])
            for link in [each for each in its if not each.is_weak][:MOST_PER_FILE]:
                links[link.record].append((link, file))
        common = []
        for found in (each for each in links.values() if len(each) >= least_share * len(files)):
            link, file = max(found, key=lambda each: each[0].confidence)
            link = link._replace(bearing=sum(each.bearing for each, _ in found) / len(files))
            if name_one:
                common.append(link._replace(evidence=f"{file}: {link.evidence}"))
            else:
                sureness = max(round(link.confidence * 0.75, 2), LEAST_CONFIDENCE)
                reason = "governs the files beside it"
                common.append(link._replace(basis="inferred", confidence=sureness, evidence=reason))
        return common

    def _neighbours(self, path: str) -> list[str]:
        """Files of the same kind in the same folder."""
        folder, _, name = path.rpartition("/")
        suffix, names = os.path.splitext(name)[1], []
        with suppress(OSError, ValueError):
            entries = (entry.name for entry in os.scandir(self._root / folder) if entry.is_file())
            names = sorted(n for n in entries if n != name and os.path.splitext(n)[1] == suffix)
        return [f"{folder}/{n}".lstrip("/") for n in names[:: len(names) // _NEIGHBOURS + 1]]

    @cached_property
    def _files(self) -> globs.PathSet:
        listed = list_files(self._catalog.workspace)
        return globs.PathSet(path for path in listed if not skipped_by_name(path))

    def _is_record(self, path: str) -> bool:
        return is_prose(path) and bool(self._catalog.workspace.folder_holding(self._root / path))

    @cached_property
    def _records(self) -> dict[str, Summary]:
        return {record["file"]: record for record in self._catalog.summaries()}

    @cached_property
    def _placed(self) -> set[str]:
        """The records that are not guessed at: they have a scope, or were distilled."""
        return self._catalog.placed()

    def _standing(self, links: Iterable[Governing]) -> list[Governing]:
        """One link for each record: its first, unless that is weak and a later one is not."""
        found: dict[str, Governing] = {}
        for link in links:
            for current in standing_for(self._catalog, self._records[link.record], link):
                known = found.setdefault(current.record, current)
                if known.is_weak and not current.is_weak:
                    found[current.record] = current
        return list(found.values())

    def _with_amendments(self, ranked: list[Governing]) -> list[Governing]:
        """Neither an amendment nor what it amends tells the whole decision."""
        firm = {link.record for link in ranked if not link.is_weak}
        links = []
        for link in ranked:
            links += [] if link.is_weak and link.record in firm else [link]
            is_binding = not link.is_weak and link.status != ADRStatus.REJECTED
            for kind, path in self._amending.get(link.record, ()) if is_binding else ():
                # An amendment with a scope of its own has said where it applies.
                is_elsewhere = kind == LinkKind.AMENDED_BY and path in self._placed
                if path not in firm and is_in_force(self._records[path]) and not is_elsewhere:
                    firm.add(path)
                    reason = f"{_AMENDING[kind]} {self._records[link.record]['id']}"
                    status = self._records[path]["status"]
                    links.append(link._replace(record=path, status=status, evidence=reason))
        return links

    @cached_property
    def _amending(self) -> dict[str, list[tuple[str, str]]]:
        """For each record, the kind of each such link and the record that it leads to."""
        found = defaultdict(list)
        sql = "SELECT links.path, kind, records.path FROM links JOIN records ON id = target"
        for path, kind, other in self._catalog.query(f"{sql} WHERE kind LIKE 'amend%'"):
            found[path].append((kind, other))
        return found


def _declared(claim: Claim, candidates: dict[str, Candidate]) -> Governing:
    """A scope bears more on a file the narrower it is, and the more the two have in common."""
    bearing = _SCOPE + _PER_PRECISION * globs.precision(claim.glob)
    bearing += candidates[claim.path].bearing if claim.path in candidates else 0
    return Governing(claim.path, claim.status, "scope", 1.0, f"scope {claim.glob}", bearing)


def _ranked(links: list[Governing], surely: int) -> list[Governing]:
    """Past the first `surely`, a guess is weak unless it bears strongly. Only guesses are cut."""
    links = sorted(links, key=lambda link: (link.is_weak, -link.bearing))
    guesses = [link for link in links if link.basis in ("mentioned", "inferred")]
    stated = [link for link in links if link.basis in ("scope", "cited")]
    firm = [link for link in guesses if not link.is_weak][:_MOST_GUESSES]
    firm[surely:] = [link for link in firm[surely:] if link.bearing >= _STRONG]
    weak = [link._replace(is_weak=True) for link in guesses[len(firm) :][:_MOST_RELATED]]
    return sorted([*stated, *firm, *weak], key=lambda link: (link.is_weak, -link.bearing))


def standing_for(catalog: Catalog, record: Summary, link: Governing) -> Iterator[Governing]:
    """The link to the record, or to what replaced it. One that binds nothing is weak at most."""
    successors = now_in_force(catalog, record) if record["status"] == ADRStatus.SUPERSEDED else []
    for new in successors:
        # A successor with a scope of its own has said where it applies.
        is_anywhere = link.evidence == "topic" or link.basis == "cited"
        if is_anywhere or not catalog.stored_fields(new["file"])["scope"]:
            reason = f"supersedes {record['id']}"
            yield link._replace(record=new["file"], status=new["status"], evidence=reason)
    is_retired = record["status"] in RETIRED
    if is_in_force(record) or record["status"] == ADRStatus.REJECTED:
        yield link
    elif (link.basis == "cited" and not successors) or not (is_retired or link.is_weak):
        yield link._replace(is_weak=True)
