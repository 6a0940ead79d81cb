"""Where decisions live: the files that each record governs. The reverse of `governing`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Final, TypedDict, Unpack

from lifecycle.codebase.citations import Citations
from lifecycle.codebase.files import read_source, source_files
from lifecycle.core.adr.vocabulary import IN_FORCE
from lifecycle.core.errors import Refusal
from lifecycle.project.time_limit import time_limit
from lifecycle.records.retirement import now_in_force
from lifecycle.records.views import Summary
from lifecycle.scope.globs import PathSet, Scope
from lifecycle.scope.mentions import mentioned_globs
from lifecycle.scope.project_wide import has_wide_title
from lifecycle.service.governing import Basis, Links
from lifecycle.service.queries import Queries, RecordId

if TYPE_CHECKING:
    from lifecycle.service.sync_service import SyncADRService
    from lifecycle.service.writing import Outcome, WriteOptions

#: In a project with no more files than this, every one is weighed.
_ALL_WEIGHED: Final = 300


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


def code_of(queries: Queries, record_id: RecordId) -> Code:
    """The files that one record governs, or would if it were in force."""
    from lifecycle.scope.suggestions import suggested_scope

    record = queries.record(record_id)
    with Links(queries.catalog) as links:
        files = _surest_first(_Finder(queries, links, [record]).files(record))
    is_wide = record["file"] in project_wide(queries)
    scope = record["scope"]
    if not scope and not is_wide:
        scope = suggested_scope([each["file"] for each in files], source_files(queries.workspace))
    return Code(record["id"], files, scope, is_wide)


def save_scope(service: SyncADRService, code: Code, **options: Unpack[WriteOptions]) -> Outcome:
    """Make the suggested globs the record's scope."""
    if not code.suggested_scope:
        cause = "is about the whole project" if code.project_wide else "reaches no code"
        raise Refusal(
            "no_scope_found",
            f"{code.id} {cause}, so there is no scope to save.",
            f"Give one with `adrl edit {code.id} --scope GLOB`.",
        )
    return service.edit_adr(code.id, {"scope": code.suggested_scope}, **options)


def code_by_record(queries: Queries) -> dict[str, list[CodeFile]]:
    """By the `file` of each record in force that governs any: those files, surest first."""
    if not (records := queries.summaries(IN_FORCE)):
        return {}
    with Links(queries.catalog) as links:
        finder = _Finder(queries, links, records)
        return {r["file"]: files for r in records if (files := _surest_first(finder.files(r)))}


def without_code(queries: Queries) -> list[Summary]:
    """The records in force for which no file was found, apart from project-wide ones."""
    wide = project_wide(queries)
    records = [record for record in queries.summaries(IN_FORCE) if record["file"] not in wide]
    if not records:
        return []
    with Links(queries.catalog) as links:
        finder = _Finder(queries, links, records)
        return [record for record in records if not any(finder.files(record))]


def project_wide(queries: Queries, *, wait: bool = True) -> set[str]:
    """The `file` of each record in force that is about the whole project, or has `**` as scope."""
    scoped = {path: (status, scope) for path, status, scope in queries.catalog.scopes()}
    declared = {
        path for path, (status, scope) in scoped.items() if status in IN_FORCE and "**" in scope
    }
    # It only orders a briefing, so a hook that is short of time does without the rest.
    if time_limit().is_up(0.5):
        return declared
    records = [record for record in queries.summaries(IN_FORCE) if record["file"] not in scoped]
    if not records:
        return declared
    with Links(queries.catalog, wait=wait) as links:
        profiles = links.inference().profiles
    return declared | {
        record["file"]
        for record in records
        if (p.is_wide if (p := profiles.get(record["file"])) else has_wide_title(record["title"]))
    }


def _surest_first(files: Iterator[CodeFile]) -> list[CodeFile]:
    return sorted(files, key=lambda each: (-each["confidence"], each["file"]))


class _Finder:
    """Picks the files that may be a record's from the index, then weighs them as `context` does."""

    def __init__(self, queries: Queries, links: Links, records: Sequence[Summary]) -> None:
        from lifecycle.scope.code_index import CodeIndex
        from lifecycle.scope.leads import leads

        self._catalog = queries.catalog
        inference = links.inference(rescan=True)
        self._links_of = cache(links.inferred)
        found = (inference.profiles.get(record["file"]) for record in records)
        with CodeIndex(queries.workspace) as code:
            paths = code.stamps()
            self._paths = PathSet(paths)
            self._for_all = sorted(paths) if len(paths) <= _ALL_WEIGHED else []
            self._leads = leads(code, links.profiles, {p.number: p for p in found if p})
            citations = Citations(queries.summaries())
            for path in code.may_cite():
                for cited in citations.find(read_source(queries.workspace.root, path).text, path):
                    for record in self._with_successors(cited.record) if cited.record else ():
                        self._leads.setdefault(record, {})[path] = 1.0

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
        guesses = self._leads.get(record, {})
        globs = mentioned_globs(self._catalog.text(record))
        mentioned = (path for glob in globs for path in self._paths.matching(glob))
        likeliest = sorted(guesses, key=lambda path: -guesses[path])
        for path in dict.fromkeys([*likeliest, *mentioned, *self._for_all]):
            if link := self._links_of(path).get(record):
                yield CodeFile(
                    file=path, basis=link.basis, confidence=link.confidence, evidence=link.evidence
                )
