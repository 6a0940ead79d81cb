"""Where decisions live: the files that each record governs."""

from collections import defaultdict
from typing import TypedDict

from lifecycle.codebase.files import source_files
from lifecycle.core.adr.vocabulary import IN_FORCE
from lifecycle.records.views import Summary
from lifecycle.service.governing import Basis, governing
from lifecycle.service.queries import Queries


class CodeFile(TypedDict):
    #: Relative to the project's root.
    file: str
    basis: Basis
    confidence: float
    evidence: str


def code_by_record(queries: Queries) -> dict[str, list[CodeFile]]:
    """By each record's `file`: the files that it governs, surest first."""
    found: dict[str, list[CodeFile]] = defaultdict(list)
    for file, links in governing(queries.catalog, source_files(queries.workspace)).items():
        for record, _, basis, confidence, evidence in links:
            found[record].append(
                CodeFile(file=file, basis=basis, confidence=confidence, evidence=evidence)
            )
    return {path: sorted(files, key=lambda f: -f["confidence"]) for path, files in found.items()}


def without_code(queries: Queries) -> list[Summary]:
    """The records in force for which no file was found."""
    reached = code_by_record(queries)
    return [record for record in queries.summaries(IN_FORCE) if record["file"] not in reached]
