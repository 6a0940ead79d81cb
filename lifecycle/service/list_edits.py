"""Edits to a record's lists, which either add to a list or replace it and say what went."""

from collections.abc import Mapping
from typing import Any

from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.text.lines import shorten


def with_old_items(record: Record, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, with each list following what the record already has."""
    added = {
        name: [*old, *(item for item in changes[name] if item not in old)]
        for name, old in _lists(record).items()
        if isinstance(changes.get(name), list | tuple)
    }
    return {**changes, **added}


def replaced_items(before: Record, after: Record) -> list[str]:
    """A warning for each list that lost items."""
    warnings, kept = [], _lists(after)
    for name, old in _lists(before).items():
        if gone := [f'"{shorten(item, 200)}"' for item in old if item not in kept[name]]:
            advice = " To add to a list instead, pass --add." if kept[name] else ""
            warnings.append(f"Removed from `{name}`: {', '.join(gone)}.{advice}")
    return warnings


def _lists(record: Record) -> dict[str, list[str]]:
    names = ("alternatives_considered", "consequences", "scope", "tags", "deciders")
    lists = {name: getattr(record, name) for name in names}
    return lists | {"supersedes": record.targets(LinkKind.SUPERSEDES)}
