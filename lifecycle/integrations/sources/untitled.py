"""Choices that a file makes without naming them. They are counted, and not recorded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from lifecycle.project.workspace import Workspace
from lifecycle.service.capture import Candidate
from lifecycle.text.lines import counted

_MOST_NAMED: Final = 10


@dataclass(frozen=True)
class Untitled(Candidate):
    """A choice, such as "Hybrid" or "B + C", for which no title can be made that stands alone."""


def untitled(candidate: Candidate) -> Untitled:
    return Untitled(**vars(candidate))


def only_titled(
    candidates: Sequence[Candidate], path: Path, workspace: Workspace
) -> list[Candidate]:
    """Leaves out the untitled, with a warning that says how many they are and where."""
    if passed := [each for each in candidates if isinstance(each, Untitled)]:
        tasks = sorted({each.task_id for each in passed if each.task_id})
        more = f" and {len(tasks) - _MOST_NAMED} more" if tasks[_MOST_NAMED:] else ""
        where = f" ({', '.join(tasks[:_MOST_NAMED])}{more})" if tasks else ""
        workspace.warn(
            f"Passed over {counted(len(passed), 'choice')} with no usable title in {path}{where}. "
            "To record one, use `adrl new`."
        )
    return [each for each in candidates if not isinstance(each, Untitled)]
