"""An index page for the ADR folder, in Markdown, to be saved as its README.md."""

import re
from collections.abc import Iterable
from typing import Final
from urllib.parse import quote

from lifecycle.records.views import Summary
from lifecycle.site.decisions import label_of

_HEAD: Final = "# Architecture decisions\n\n<!-- Written by `adrl list --markdown`. -->\n\n"
# A plain code span is kept; any other mark is escaped, so that a title stays text.
_ACTIVE: Final = re.compile(r"(`[^`|\\<\]]+`(?!`))|[\\`*_\[\]<>|&~{}$]")


def index_page(rows: Iterable[Summary]) -> str:
    """A table of these records. Links are relative to the ADR folder."""
    by_id = {row["id"]: row for row in rows}
    if not by_id:
        return f"{_HEAD}No decisions are recorded yet.\n"
    lines = ["| Record | Title | Status | Date |", "| --- | --- | --- | --- |"]
    for row in by_id.values():
        link = _link(row["title"], row["file"])
        cells = (_text(label_of(row)), link, _status(row, by_id), row["date"] or "")
        lines.append(f"| {' | '.join(cells)} |")
    return _HEAD + "\n".join(lines) + "\n"


def _status(row: Summary, by_id: dict[str, Summary]) -> str:
    successors = ", ".join(
        _link(other, by_id[other]["file"]) if other in by_id else _text(other)
        for other in row["superseded_by"]
    )
    if not successors:
        return row["status"]
    lead = "" if row["status"] == "superseded" else f"{row['status']}, "
    return f"{lead}superseded by {successors}"


def _link(label: str, path: str) -> str:
    return f"[{_text(label)}]({quote(path, safe='/#' if '.md#' in path else '/')})"


def _text(text: str) -> str:
    return _ACTIVE.sub(lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))
