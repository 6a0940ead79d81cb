"""Where decisions live: the files that each record governs. The reverse of `governing`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Final, TypedDict, Unpack

from lifecycle.codebase.citations import Citations
from lifecycle.codebase.files import is_prose, is_test, read_source, source_files
from lifecycle.codebase.globs import PathSet, Scope
from lifecycle.codebase.manifests import is_manifest
from lifecycle.codebase.terms import prose_terms
from lifecycle.context.governing import Links
from lifecycle.context.inference import closeness
from lifecycle.context.mentions import mentioned_globs
from lifecycle.context.profiles import Basis, Evidence, Profile, Profiles, confidence, products
from lifecycle.context.profiling import CodeIndex, IndexedFile, subject_of
from lifecycle.core.errors import Refusal
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog, RecordId
from lifecycle.records.retirement import now_in_force
from lifecycle.records.views import Summary

if TYPE_CHECKING:
    from lifecycle.records.session import Outcome, WriteOptions


#: In a project with no more files than this, every one is weighed.
_ALL_WEIGHED: Final = 300

#: By its terms alone. Other evidence may still lift such a file far enough.
_LEAST_CONFIDENCE: Final = 0.3

_MOST_GLOBS: Final = 12
#: A folder stands for its files if this share of its code is among them.
_LEAST_SHARE: Final = 0.6


class CodeFile(TypedDict):
    #: Relative to the project's root.
    file: str
    basis: Basis
    confidence: float
    evidence: str


@dataclass(frozen=True)
class Code:
    id: str
    #: Surest first.
    files: list[CodeFile]
    #: The record's own scope, if it has one. Otherwise empty for a project-wide record.
    suggested_scope: list[str]
    project_wide: bool

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def save_scope(workspace: Workspace, code: Code, **options: Unpack[WriteOptions]) -> Outcome:
    """Make the suggested globs the record's scope."""
    from lifecycle.records.operations import edit_adr

    if not code.suggested_scope:
        cause = "is about the whole project" if code.project_wide else "reaches no code"
        raise Refusal(
            "no_scope_found",
            f"{code.id} {cause}, so there is no scope to save.",
            f"Give one with `adrl edit {code.id} --scope GLOB`.",
        )
    return edit_adr(workspace, code.id, {"scope": code.suggested_scope}, **options)


def records_without_code(catalog: Catalog) -> list[Summary]:
    """The records in force for which no file was found, apart from project-wide ones."""
    wide = project_wide(catalog)
    records = [record for record in catalog.in_force() if record["file"] not in wide]
    if not records:
        return []
    with Links(catalog) as links:
        finder = _Finder(catalog, links, records)
        return [record for record in records if not any(finder.files(record))]


def project_wide(catalog: Catalog) -> set[str]:
    """The `file` of each record in force that is about the whole project, or has `**` as scope."""
    declared = {path for path, scope in catalog.scopes().items() if "**" in scope}
    placed = catalog.placed()
    records = [record for record in catalog.in_force() if record["file"] not in placed]
    if not records:
        return declared
    with Links(catalog) as links:
        profiles = links.inference().profiles
    subjects = {record["file"]: subject_of(record["title"]) for record in records}
    subjects |= {path: profiles[path].subject for path in subjects.keys() & profiles.keys()}
    return declared | {path for path, subject in subjects.items() if subject == "project"}


class _Finder:
    """Picks the files that may be a record's from the index, then weighs them as `context` does."""

    def __init__(self, catalog: Catalog, links: Links, records: Sequence[Summary]) -> None:
        self._catalog = catalog
        inference = links.inference(rescan=True)
        self._links_of = cache(links.inferred)
        self._profiles = inference.profiles
        placed = catalog.placed()
        found = (self._profiles.get(r["file"]) for r in records if r["file"] not in placed)
        code = CodeIndex(catalog.workspace, links.profiles)
        code.update()
        paths = code.stamps()
        self._paths = PathSet(paths)
        self._all_if_few = sorted(paths) if len(paths) <= _ALL_WEIGHED else []
        self._likely = _likely_files(code, links.profiles, {p.number: p for p in found if p})
        citations = Citations(catalog.summaries())
        for path in code.may_cite():
            for cited in citations.find(read_source(catalog.workspace.root, path).text, path):
                for record in self._with_successors(cited.record) if cited.record else ():
                    self._likely.setdefault(record, {})[path] = 1.0

    def _with_successors(self, record: str) -> list[str]:
        successors = now_in_force(self._catalog, self._catalog.summary(record))
        return [record, *(each["file"] for each in successors)]

    def files(self, record: Summary) -> Iterator[CodeFile]:
        """The likeliest early, so that a caller who wants one need not wait for all."""
        scope = Scope.of(self._catalog.stored_fields(record["file"])["scope"])
        return self._declared(scope) if scope.globs else self._inferred(record["file"])

    def _declared(self, scope: Scope) -> Iterator[CodeFile]:
        found = {path: glob for glob in scope.globs for path in self._paths.matching(glob)}
        for path, glob in found.items():
            if not scope.excepts(path):
                yield CodeFile(file=path, basis="scope", confidence=1.0, evidence=f"scope {glob}")

    def _inferred(self, record: str) -> Iterator[CodeFile]:
        guesses = self._likely.get(record, {})
        globs = mentioned_globs(self._catalog.text(record))
        mentioned = (path for glob in globs for path in self._paths.matching(glob))
        likeliest = sorted(guesses, key=lambda path: -guesses[path])
        is_a_policy = record in self._profiles and self._profiles[record].subject == "tests"
        tests = filter(is_test, self._paths.matching("**")) if is_a_policy else ()
        for path in dict.fromkeys([*likeliest, *mentioned, *tests, *self._all_if_few]):
            if link := self._links_of(path).get(record):
                yield CodeFile(
                    file=path, basis=link.basis, confidence=link.confidence, evidence=link.evidence
                )


def code_for(
    catalog: Catalog, adr_id: RecordId, *, save: bool = False, **options: Unpack[WriteOptions]
) -> Code:
    """The files that a record governs, or would if it were in force.

    `save` makes the suggested globs its scope.
    """
    record = catalog.lookup(adr_id)
    with Links(catalog) as links:
        found = _Finder(catalog, links, [record]).files(record)
        files = sorted(found, key=lambda each: (-each["confidence"], each["file"]))
    is_wide = record["file"] in project_wide(catalog)
    scope = record["scope"]
    if not scope and not is_wide:
        scope = suggested_scope([each["file"] for each in files], source_files(catalog.workspace))
    code = Code(record["id"], files, scope, is_wide)
    if save:
        save_scope(catalog.workspace, code, **options)
    return code


def _likely_files(
    code: CodeIndex, store: Profiles, wanted: Mapping[int, Profile]
) -> dict[str, dict[str, float]]:
    """By record: files, each with a first guess at its confidence. `wanted` is by number."""
    postings = store.postings(wanted)
    clues: dict[int, set[str]] = defaultdict(set)
    for profile in wanted.values():
        for term, _ in prose_terms(profile.packages):
            clues[term].add(profile.record)

    def scan(files: Iterator[IndexedFile]) -> dict[str, dict[str, float]]:
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for path, terms, counts, lengths in files:
            for term in clues.keys() & terms:
                for record in clues[term]:
                    found[record][path] = 0.0
            words, pairs = products(zip(terms, counts, strict=True), postings)
            for number, product in words.items():
                profile = wanted[number]
                values = closeness(product / lengths[0], pairs.get(number, 0) / lengths[1], profile)
                guess = confidence(Evidence(*values, component=bool(profile.component)))
                if guess >= _LEAST_CONFIDENCE and path.startswith(profile.component):
                    found[profile.record][path] = guess
        return found

    return code.over_code(scan)


def suggested_scope(governed: list[str], everything: Iterable[str]) -> list[str]:
    """`governed` is surest first, and so are the globs. A test is named only if all are tests."""
    code = [path for path in governed if _is_code(path)]
    ours = Counter(folder for path in code for folder in _folders(path))
    sizes = Counter(folder for path in everything if _is_code(path) for folder in _folders(path))

    def is_whole(folder: str) -> bool:
        return ours[folder] > 1 and ours[folder] >= _LEAST_SHARE * sizes[folder]

    def glob_for(path: str) -> str:
        whole = [folder for folder in _folders(path) if is_whole(folder)]
        # The deepest folder that holds as many of them as the widest does.
        if whole := [folder for folder in whole if ours[folder] == ours[whole[0]]]:
            return f"{whole[-1]}/**"
        # With no slash, a name would match at any depth.
        return path if "/" in path else f"/{path}"

    # A manifest only declares what the code uses, so beside tests alone it is not the subject.
    named = code if not all(map(is_manifest, code)) else governed
    return list(dict.fromkeys(map(glob_for, named)))[:_MOST_GLOBS]


def _is_code(path: str) -> bool:
    return not is_test(path) and not is_prose(path)


def _folders(path: str) -> Iterator[str]:
    """From the top down."""
    return (path[:at] for at, character in enumerate(path) if character == "/")
