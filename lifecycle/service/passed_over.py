"""The pages in the ADR folders that are not records."""

from typing import NamedTuple

from lifecycle.project.record_names import is_candidate, number_of
from lifecycle.service.queries import Queries


class PassedOver(NamedTuple):
    #: Relative to the home folder.
    file: str
    reason: str
    #: The folder's own README or template.
    is_expected: bool


def passed_over(queries: Queries) -> list[PassedOver]:
    pages = []
    for file, reason in queries.catalog.passed_over().items():
        inner = queries.workspace.folder_of(file).inner(file)
        pages.append(PassedOver(file, reason, not (is_candidate(inner) or number_of(inner))))
    return pages
