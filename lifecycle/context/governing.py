"""Which records govern some files, and how that is known."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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
from lifecycle.context.profiles import LEAST_CONFIDENCE, MOST_PER_FILE, Governing, Profiles
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, LinkKind
from lifecycle.project import detached
from lifecycle.project.workspace import PathLike
from lifecycle.records.catalog import Catalog
from lifecycle.records.listing import component_of
from lifecycle.records.retirement import now_in_force

#: Edits that git has not been told of are looked for this often.
_RECHECK_SECONDS: Final = 600
#: A hook does the work itself for up to this many files and records.
_HOOK_FILES: Final = 500

#: How many files stand for a folder or a glob, and how many neighbours for a new file.
_SAMPLE: Final = 40
_NEIGHBOURS: Final = 6
_MOST_PER_FOLDER: Final = 5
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
    catalog: Catalog, paths: Iterable[PathLike], *, infer: bool = True
) -> dict[str, list[Governing]]:
    """For each file, folder or glob, by its path from the root: its records, declared ones first.

    A path that starts with `!` is an exception to the others, as in a scope.
    """
    written = [os.fspath(path) for path in paths]
    asked = globs.Scope.of(path for path in written if path.startswith("!"))
    places = (catalog.workspace.relative(path) for path in written if not path.startswith("!"))
    with Links(catalog, infer=infer) as links:
        return {place: links.of(place, asked) for place in dict.fromkeys(places) if place}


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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.profiles.close()

    def inference(self, asked: str = "", *, rescan: bool = False) -> Inference:
        """Catches up the first time that it is called."""
        if self._inference is None:
            if rescan or is_stale(self._catalog, self.profiles, asked):
                catch_up(self._catalog, self.profiles)
            self._inference = Inference(self._catalog, self.profiles)
        return self._inference

    def of(self, place: str, asked: globs.Scope | None = None) -> list[Governing]:
        """`asked` holds the exceptions of whoever asks."""
        file = self._root / place
        is_many = os.path.isdir(file) or ("*" in place and not os.path.exists(file))
        may_be_folder = is_many or not (file.suffix or os.path.exists(file))
        claims = self._claims.claims_on(place, is_folder=may_be_folder)
        if asked:
            claims = [c for c in claims if not asked.excepts(c.glob.removeprefix("**/"))]
        claims.sort(key=lambda c: (globs.precision(c.glob), c.date, c.path), reverse=True)
        declared = [
            Governing(claim.path, claim.status, "scope", 1.0, f"scope {claim.glob}")
            for claim in claims
            if claim.is_scope
        ]
        found = self._standing(declared)
        if self._infers and self._catalog.count():
            mentions = [claim for claim in claims if not claim.is_scope]
            inferred = (
                self._of_many(place, mentions, asked) if is_many else self._of_file(place, mentions)
            )
            more = [link for link in inferred if link.record not in found]
            found |= {x.record: x for x in more[: _MOST_PER_FOLDER if is_many else MOST_PER_FILE]}
        return self._with_amendments(found)

    def inferred(self, path: str) -> dict[str, Governing]:
        """By record: every likely link of one file, also to records that are not in force."""
        links = self._likely(self.candidates(path))
        return self._standing(links) | {link.record: link for link in links}

    def candidates(self, path: str) -> dict[str, Candidate]:
        """All the evidence about one file, however weak."""
        mentions = [c for c in self._claims.claims_on(path, is_folder=False) if not c.is_scope]
        return self._weighed(path, mentions)[0]

    def _weighed(self, path: str, mentions: list[Claim]) -> tuple[dict[str, Candidate], bool]:
        """The candidates, and whether the file is new: missing or empty."""
        text, skipped = read_source(self._root, path)
        if skipped not in ("", "missing") or self._is_record(path):
            return {}, False
        inference = self.inference(path)
        if self.profiles.is_marked(path):
            return {}, False
        return inference.candidates(path, text, mentions), not text.strip()

    def _of_file(
        self, path: str, mentions: list[Claim], *, is_asked: bool = True
    ) -> list[Governing]:
        candidates, is_new = self._weighed(path, mentions)
        links = self._likely(candidates)
        if is_asked and is_new:
            links += self._common(self._neighbours(path), "the files beside it", least_share=0.5)
        return list(self._standing(links).values())

    def _of_many(
        self, place: str, mentions: list[Claim], asked: globs.Scope | None
    ) -> list[Governing]:
        paths = self._files.matching(f"/{place}" if place != "." else place)
        files = [path for path in paths if not (asked and asked.excepts(path))]
        links = self._likely(self.inference().candidates(place, "", mentions))
        links = [link for link in links if link.basis == "mentioned"]
        sample = files[:: len(files) // _SAMPLE + 1]
        return list(self._standing([*links, *self._common(sample, "", least_share=0.1)]).values())

    def _likely(self, candidates: dict[str, Candidate]) -> list[Governing]:
        links = []
        for record, candidate in candidates.items():
            # A hook may have older profiles than records, so the catalog has the last word.
            if candidate.is_likely and self._catalog.path_of(record):
                fields = self._catalog.stored_fields(record)
                links += [] if fields["scope"] else [candidate.link(record, fields["status"])]
        links.sort(key=lambda link: (link.basis != "cited", -link.confidence, link.record))
        return [link._replace(confidence=round(link.confidence, 2)) for link in links]

    def _common(self, files: Sequence[str], where: str, least_share: float) -> list[Governing]:
        """The records that are inferred for enough of these files, the commonest first."""
        links: dict[str, list[tuple[Governing, str]]] = defaultdict(list)
        for file in files:
            for link in self._of_file(file, [], is_asked=False)[:MOST_PER_FILE]:
                links[link.record].append((link, file))
        common = []
        for found in sorted(links.values(), key=lambda f: -sum(link.confidence for link, _ in f)):
            if len(found) >= least_share * len(files):
                link, file = max(found, key=lambda each: each[0].confidence)
                if where:
                    sureness = max(round(link.confidence * 0.75, 2), LEAST_CONFIDENCE)
                    link = link._replace(basis="inferred", confidence=sureness)
                reason = f"governs {where}" if where else f"{file}: {link.evidence}"
                common.append(link._replace(evidence=reason))
        return common

    def _neighbours(self, path: str) -> list[str]:
        """Files of the same kind in the same folder."""
        folder, _, name = path.rpartition("/")
        try:
            entries = [e.name for e in os.scandir(self._root / folder) if e.is_file()]
        except (OSError, ValueError):
            return []
        suffix = os.path.splitext(name)[1]
        names = sorted(n for n in entries if n != name and os.path.splitext(n)[1] == suffix)
        return [f"{folder}/{n}".lstrip("/") for n in names[:: len(names) // _NEIGHBOURS + 1]]

    @cached_property
    def _files(self) -> globs.PathSet:
        listed = list_files(self._catalog.workspace)
        return globs.PathSet(path for path in listed if not skipped_by_name(path))

    def _is_record(self, path: str) -> bool:
        return is_prose(path) and bool(self._catalog.workspace.folder_holding(self._root / path))

    def _standing(self, links: Iterable[Governing]) -> dict[str, Governing]:
        found: dict[str, Governing] = {}
        for link in links:
            for current in standing_for(self._catalog, link):
                found.setdefault(current.record, current)
        return found

    def _with_amendments(self, found: dict[str, Governing]) -> list[Governing]:
        """Neither an amendment nor what it amends tells the whole decision."""
        links = list(found.values())
        for link in list(links):
            record = self._catalog.record(link.record)
            for other in record["links"] if link.status in IN_FORCE else ():
                path = other["kind"] in _AMENDING and self._catalog.path_of(other["target"])
                if not path or path in found:
                    continue
                fields = self._catalog.stored_fields(path)
                # An amendment with a scope of its own has said where it applies.
                is_elsewhere = other["kind"] == LinkKind.AMENDED_BY and fields["scope"]
                if fields["status"] in IN_FORCE and not is_elsewhere:
                    reason = f"{_AMENDING[other['kind']]} {record['id']}"
                    found[path] = link._replace(
                        record=path, status=fields["status"], evidence=reason
                    )
                    links.insert(links.index(link) + 1, found[path])
        return links


def standing_for(catalog: Catalog, link: Governing) -> Iterator[Governing]:
    """The link itself, or for a superseded record the same link to what replaced it."""
    if link.status in IN_FORCE or link.status == ADRStatus.REJECTED:
        yield link
    elif link.status == ADRStatus.SUPERSEDED:
        old = catalog.summary(link.record)
        for new in now_in_force(catalog, old):
            # A successor with a scope of its own has said where it applies.
            if link.evidence == "topic" or not catalog.stored_fields(new["file"])["scope"]:
                yield link._replace(
                    record=new["file"], status=new["status"], evidence=f"supersedes {old['id']}"
                )
