"""The decisions that a repository has already made, and the records that it has left behind.

    commits -> traces -> timeline -> choices, replacements   what came and went
    commits -> messages -> statements; documents             what people wrote
    search                                                   ranks them all; drift is the reverse

Nothing heavy is imported until one of these functions is called.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from lifecycle.core.errors import BadInput

if TYPE_CHECKING:
    from lifecycle.service.discover.candidate import Discovery
    from lifecycle.service.discover.drift import Drift
    from lifecycle.service.queries import Queries

DEFAULT_LIMIT: Final = 30


def discover(
    queries: Queries,
    *,
    since: str | None = None,
    limit: int = DEFAULT_LIMIT,
    save: bool = False,
    reword: bool = False,
) -> list[Discovery]:
    """The decisions that the history shows, weightiest first. `save` puts them in the inbox."""
    from lifecycle.service.discover import search
    from lifecycle.service.discover.survey import surveying

    if not isinstance(limit, int) or limit < 1:
        raise BadInput("bad_input", "`limit` must be at least 1.", "Pass a whole number.")
    with surveying(queries.workspace) as survey:
        found = search.candidates(queries, survey, since, limit)
    if reword:
        from lifecycle.service.discover.rewording import reworded

        found = reworded(queries.workspace, found)
    if save:
        search.save(queries.workspace, found)
    return found


def left_behind(queries: Queries) -> list[Drift]:
    """The records that the code no longer agrees with, each with the command that puts it right."""
    from lifecycle.service.discover.drift import drift
    from lifecycle.service.discover.survey import surveying

    with surveying(queries.workspace) as survey:
        return drift(queries, survey)
