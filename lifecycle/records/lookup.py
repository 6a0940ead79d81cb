"""From what a user calls a record, such as `7`, `ARCH-007` or a file name, to its path."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Final

from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.record_names import number_of
from lifecycle.records.schema import names_of

if TYPE_CHECKING:
    from lifecycle.records.catalog import Catalog

_NUMBER: Final = re.compile(r"(adr[-_ ]?|#)?0*(\d{1,12})", re.IGNORECASE)
_SERIES_ID: Final = re.compile(r"[a-z][a-z_ -]*(\d{1,12})")


def find_path(catalog: Catalog, reference: str | int) -> str:
    name = str(reference).strip().encode(errors="replace").decode()
    paths = _in_likeliest_folder(catalog, name)
    if len(paths) > 1:
        rows = [catalog.summary(path) for path in paths[:5]]
        has_ids = any(not row["id"].endswith(row["file"].rpartition("/")[2]) for row in rows)
        raise BadInput(
            "ambiguous_id",
            f"{name} could mean {' or '.join(row['id'] for row in rows)}.",
            "Give the whole id."
            if has_ids
            else "Name the file, or give one of them a new number with `adrl renumber FILE`.",
        )
    if not paths:
        raise not_found(catalog, name)
    return paths[0]


def not_found(catalog: Catalog, name: str) -> AdrlError:
    number = _NUMBER.fullmatch(name)

    def is_meant(path: str) -> bool:
        is_named = name in (path, path.rpartition("/")[2])
        return is_named or bool(number and number_of(path) == int(number[2]))

    for path, problem in catalog.problems().items():
        if is_meant(path):
            return problem
    hints = (
        f"{path} was passed over: {reason}. `records.include` in .adrl.toml would make it a record."
        for path, reason in catalog.passed_over().items()
        if is_meant(path)
    )
    return BadInput(
        "not_found",
        f"There is no record {name[:200]!r} in {catalog.workspace.describe_folders()}.",
        next(hints, "`adrl list` shows the ids."),
    )


def _in_likeliest_folder(catalog: Catalog, name: str) -> list[str]:
    """A bare id is the home folder's, if that has such a record."""
    workspace = catalog.workspace
    if named := workspace.folder_named(name):
        folder, rest = named
        paths = _matches(catalog, folder.prefix + rest) or _matches(catalog, rest)
        paths = [path for path in paths if workspace.folder_of(path) == folder]
    else:
        paths = _matches(catalog, name)
        paths = [path for path in paths if not workspace.folder_of(path).prefix] or paths
    return (
        _main(catalog, paths)
        if len(paths) > 1 and _NUMBER.fullmatch(named[1] if named else name)
        else paths
    )


def _main(catalog: Catalog, paths: list[str]) -> list[str]:
    """Of those with one number, the one that is ADR-n; else those that have any id by it."""
    sql = "SELECT id != plain_id, own_id = '' FROM records WHERE path = ?"
    traits = {path: catalog.query(sql, path)[0] for path in paths}
    plain = [path for path in paths if traits[path][1]]
    if len({catalog.workspace.folder_of(path) for path in paths}) > 1:
        return paths
    return [path for path in plain or paths if traits[path][0]] or plain or paths


def _matches(catalog: Catalog, name: str) -> list[str]:
    def where(condition: str, value: object) -> list[str]:
        rows = catalog.query(f"SELECT path FROM records WHERE {condition} ORDER BY path", value)
        return [path for (path,) in rows]

    if (number := _NUMBER.fullmatch(name)) and (paths := where("number = ?", int(number[2]))):
        return paths
    if not name or "\0" in name:
        return []
    name = name.replace("\\", "/")
    if paths := where("id = ?", name):
        return paths
    places = (Path(os.path.realpath(base / name)) for base in (Path(), catalog.workspace.root))
    for spelling in (name, *filter(None, map(catalog.workspace.file_of, places))):
        if paths := where("path = ?", spelling):
            return paths
    if "/" in name.rstrip("/"):
        return []
    folded = names_of(name.rstrip("/"))[0]
    if paths := where("? IN (name, stem)", folded):
        return paths
    return _by_own_id(catalog, folded) if _SERIES_ID.fullmatch(folded) else []


def _by_own_id(catalog: Catalog, name: str) -> list[str]:
    """In any case, and with any number of zeros."""
    from lifecycle.records.ids import prefix_of

    sql = "SELECT path, own_id, id != plain_id FROM records WHERE number = ? ORDER BY path"
    rows = catalog.query(sql, int(re.sub(r"\D", "", name)))
    found = [row for row in rows if row[1] and prefix_of(row[1]) == prefix_of(name)]
    return [path for path, _, has_id in found if has_id] or [path for path, _, _ in found]
