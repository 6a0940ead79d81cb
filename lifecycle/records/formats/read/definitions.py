"""Link targets and footnotes. They serve the whole file, whichever section they stand in."""

import re
from collections.abc import Sequence

from lifecycle.records.formats.markups.base import Markup


def find_definitions(lines: Sequence[str], prose: Sequence[str], markup: Markup) -> list[range]:
    """The lines of each one."""
    opener = markup.definition_opener
    found: list[range] = []
    for start, line in enumerate(prose):
        is_new = line.startswith(opener) and not (found and start in found[-1])
        if is_new and re.match(markup.definition, line[:3000]):
            found.append(range(start, _end(lines, start, line.startswith("[^"))))
    return found


def _end(lines: Sequence[str], start: int, is_footnote: bool) -> int:
    end = start + 1
    for index in range(end, len(lines)):
        line = lines[index]
        if not line.strip():
            continue
        runs_on = is_footnote and index == end and line[0].isalnum()
        if not (line[0].isspace() or runs_on):
            break
        end = index + 1
    return end
