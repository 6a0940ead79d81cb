"""Rejected records that a proposal resembles."""

from typing import Any

from lifecycle.records.catalog import Catalog


def dead_ends(catalog: Catalog, title: str, text: str = "") -> list[dict[str, Any]]:
    """Summaries of the rejected records that closely resemble the words, each with `why`."""
    found = []
    for summary in catalog.summaries(["rejected"]):
        if summary["title"].casefold() == title.casefold():
            found.append(
                {**summary, "why": " ".join(catalog.stored_fields(summary["file"])["learnings"])}
            )
    return found
