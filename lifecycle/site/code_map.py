"""What the site says about code: each record's files, and the answers of the look-up by path."""

import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.codebase.files import list_files
from lifecycle.codebase.globs import Scope, patterns_of
from lifecycle.context.code import project_wide
from lifecycle.context.governing import Links, extent_of
from lifecycle.context.profiles import Governing
from lifecycle.core.errors import AdrlError
from lifecycle.discover.drift import Drift
from lifecycle.discover.run import left_behind
from lifecycle.enforce.results import Waived
from lifecycle.enforce.run import all_waivers
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import is_in_force
from lifecycle.site.decisions import Record, label_of

_BASES: Final = {
    "scope": "Declared",
    "cited": "Cited",
    "mentioned": "Guessed",
    "inferred": "Guessed",
}
#: A file name with no word in it, which stands for any new file of its folder and suffix.
_NEW_FILE: Final = "__"


class RecordCode(NamedTuple):
    #: Under "Declared", "Cited" or "Guessed": each file, and the evidence for it.
    files: dict[str, list[tuple[str, str]]]
    #: For a record about everything: "the whole project", or "all of" its component.
    whole: str
    waivers: list[Waived]
    drift: list[Drift]


class CodeMap:
    """Asks `context` about every path that the site may name, so that the two agree."""

    def __init__(
        self,
        catalog: Catalog,
        records: Sequence[Record],
        warn: Callable[[str], None],
        is_tracked: Callable[[Path], bool],
    ) -> None:
        self._root, self._is_tracked = catalog.workspace.root, is_tracked
        self._records = records
        self._wide = {file: extent_of(catalog, file) for file in project_wide(catalog)}
        paths = sorted(filter(self._may_name, list_files(catalog.workspace)))
        folders = {path[:at] for path in paths for at, mark in enumerate(path) if mark == "/"}
        new_files = {
            posixpath.join(posixpath.dirname(path), _NEW_FILE + posixpath.splitext(path)[1])
            for path in paths
        }
        with Links(catalog) as links:
            links.inference(rescan=True)
            self._by_file = {}
            for path in paths:
                self._by_file[path] = links.of(path)
                catalog.workspace.progress("Linking code", len(self._by_file), len(paths))
            self._by_folder = {folder: _unnamed(links.of(folder)) for folder in sorted(folders)}
            self._by_new_file = {path: links.of(path) for path in sorted(new_files)}
        self._files: dict[str, list[tuple[str, Governing]]] = defaultdict(list)
        for path, found in self._by_file.items():
            for link in (each for each in found if not each.is_weak):
                self._files[link.record].append((path, link))
        self._waivers = [each for each in all_waivers(catalog) if self._may_name(each["file"])]
        self._drift: dict[str, list[Drift]] = defaultdict(list)
        try:
            for each in left_behind(catalog) if catalog.workspace.git and records else ():
                self._drift[each.adr] += [each] if self._may_name(each.file) else []
        except AdrlError as error:
            warn(f"Drift is left out: {error.message}")

    def of(self, record: Record) -> RecordCode:
        files: dict[str, list[tuple[str, str]]] = {basis: [] for basis in _BASES.values()}
        for path, link in self._files[record["file"]]:
            files[_BASES[link.basis]].append((path, link.evidence))
        extent = self._wide.get(record["file"])
        return RecordCode(
            {basis: found for basis, found in files.items() if found},
            "" if extent is None else f"all of {extent}" if extent else "the whole project",
            [each for each in self._waivers if each["adr"] == record["id"]],
            self._drift[record["id"]],
        )

    def script(self) -> bytes:
        """For `static/lookup.js`. Many paths share a link, so each is written once and numbered."""
        places = {record["file"]: at for at, record in enumerate(self._records)}
        rows: dict[tuple[int, str, str], int] = {}

        def number_of(link: Governing) -> int:
            basis = "May be related" if link.is_weak else _BASES[link.basis]
            return rows.setdefault((places[link.record], basis, link.evidence), len(rows))

        def numbered(by_path: dict[str, list[Governing]]) -> dict[str, list[int]]:
            return {path: list(map(number_of, found)) for path, found in by_path.items()}

        data = {
            "files": numbered(self._by_file),
            "folders": numbered(self._by_folder),
            "newFiles": numbered(self._by_new_file),
            "newName": _NEW_FILE,
            "links": list(rows),
            "records": list(map(self._for_lookup, self._records)),
        }
        return f"adrlLookup({json.dumps(data)});\n".encode()

    def _for_lookup(self, record: Record) -> dict[str, object]:
        """Its scope goes as globs, so that a file need not exist yet."""
        scope = Scope.of(record["scope"])
        globs = scope.globs if is_in_force(record) or record["status"] == "rejected" else ()
        return {
            **{name: record[name] for name in ("url", "title", "lead", "status")},
            "label": label_of(record),
            "globs": [(glob, patterns_of(glob)) for glob in globs],
            "exceptions": [each for glob in scope.exceptions for each in patterns_of(glob)],
            "extent": self._wide.get(record["file"]),
        }

    def _may_name(self, path: str) -> bool:
        """A file that is gone is named only by git's history."""
        return self._is_tracked(self._root / path) or not os.path.lexists(self._root / path)


def _unnamed(links: list[Governing]) -> list[Governing]:
    """A folder's evidence names one of its files, which may be one that git does not track."""
    return [
        link if link.basis == "scope" else link._replace(evidence="for files in this folder")
        for link in links
    ]
