"""Reading a project's history once, for the questions that `discover` answers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lifecycle.git.history import History
from lifecycle.git.stream import HistoryStream
from lifecycle.project.workspace import Workspace
from lifecycle.service.discover.commits import Landing, read_history
from lifecycle.service.discover.timeline import Usage, usages
from lifecycle.text.lines import counted


class Survey(NamedTuple):
    stream: HistoryStream
    landings: list[Landing]
    usages: list[Usage]
    #: False for a shallow or partial clone.
    is_whole: bool


@contextmanager
def surveying(workspace: Workspace) -> Iterator[Survey]:
    """Warns of what a shallow or partial clone lacks."""
    is_shallow = History(workspace).is_shallow
    with HistoryStream(workspace.root) as stream:
        landings = read_history(workspace, stream)
        if is_shallow and landings:
            # Having no parent here, the oldest commit only seems to have changed every file.
            oldest = landings[0].commit._replace(file_count=0, folders=(), file="")
            landings[0] = landings[0]._replace(commit=oldest)
            workspace.warn(
                f"This clone is shallow: the history before {landings[0].commit.date} is missing, "
                "so older choices have no date or reason. `git fetch --unshallow` gets it."
            )
        if stream.missing:
            workspace.warn(
                f"This clone is partial: it lacks {counted(len(stream.missing), 'object')}, so "
                "dates and replacements are missing. Nothing was fetched; a full clone has them."
            )
        undated = len(landings) if stream.lacks_trees else int(is_shallow)
        tools = usages(landings, undated=undated, is_partial=bool(stream.missing))
        yield Survey(stream, landings, tools, not is_shallow and not stream.missing)
