"""Which pages of a folder are records: what the config says, and what the folder's pattern does."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from lifecycle.project.record_names import (
    DATE_IN_NAME,
    RECORD_SUFFIXES,
    is_candidate,
    is_folder_page,
    is_template,
    number_of,
    own_id,
    record_name,
)
from lifecycle.project.workspace import Workspace


class Shape(IntEnum):
    """How much of a record a page has."""

    BARE = 0
    #: A status, or one of the usual sections.
    PARTIAL = 1
    FULL = 2
    #: adrl has written to it, or the config includes it.
    CERTAIN = 3


class Selection:
    """`include` and `exclude` of the config's `[records]`. Paths are a record's `file`."""

    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.config.section("records")
        self.include, self.exclude = settings.texts("include"), settings.texts("exclude")
        self._workspace = workspace

    def includes(self, path: str) -> bool:
        return self._matches(self.include, path) and path.lower().endswith(RECORD_SUFFIXES)

    def may_be_record(self, path: str, inner: str) -> bool:
        """By its name. `inner` is the path within its ADR folder."""
        return (is_candidate(inner) or self.includes(path)) and not self._matches(
            self.exclude, path
        )

    def why_not(self, path: str) -> str:
        """For a page that `may_be_record` turns down."""
        if self._matches(self.exclude, path):
            return "`records.exclude` names it"
        return "its name is a template's" if is_template(path) else "it introduces the folder"

    def _matches(self, globs: list[str], path: str) -> bool:
        """A glob may name the file or a folder above it, from any folder above that."""
        if not globs:
            return False
        place = f"/{self._workspace.location(path)}/"
        patterns = (glob.removeprefix("./").replace("**/", "*").strip("/") for glob in globs)
        return any(fnmatchcase(place, f"*/{pattern}/*") for pattern in patterns)


class _Page(NamedTuple):
    path: str
    shape: int
    #: "number", "date" or empty.
    naming: str


def naming_of(path: str) -> str:
    if number_of(path) is not None:
        return "number"
    return "date" if DATE_IN_NAME.search(record_name(path)) else ""


def strays(pages: Sequence[tuple[str, int, str]]) -> dict[str, str]:
    """Those that do not fit their folder, each with the reason.

    `pages` are the paths, shapes and namings of all in one folder that could be records alone.
    """
    folder = _Pattern([_Page(*page) for page in pages])
    doubtful = (page for page in folder.pages if page.shape < Shape.FULL)
    return {page.path: reason for page in doubtful if (reason := folder.why_stray(page))}


class _Pattern:
    def __init__(self, pages: list[_Page]) -> None:
        self.pages = pages
        self._all = Counter(page.naming for page in pages)
        self._shaped = Counter(page.naming for page in pages if page.shape)
        self._full = Counter(page.naming for page in pages if page.shape >= Shape.FULL)
        # The rest serves only to judge a bare page, which most folders do not have.
        listed = pages if any(not page.shape for page in pages) else []
        self._homes = {_parent(page.path) for page in listed if page.shape}
        self._taken = {_number(page.path) for page in listed if page.shape}
        self._holders = {_parent(page.path) for page in listed if page.naming or page.shape > 1}

    def why_stray(self, page: _Page) -> str:
        if not page.naming:
            named = self._all["number"] + self._all["date"]
            full = self._full["number"] + self._full["date"]
            is_outnumbered = named > max(self._all[""], 1) or (full > 2 and not self._full[""])
            reason = "it lacks the number or date of the folder's records, and their sections"
            return reason if is_outnumbered else ""
        if page.naming == "date" and self._full["number"] > 1 and not self._full["date"]:
            return "it is dated where the folder's records are numbered, and lacks their sections"
        if page.shape:
            return ""
        if is_folder_page(page.path) and posixpath.dirname(page.path) in self._holders:
            return "it introduces a folder of records"
        parent = _parent(page.path)
        if page.naming == "date":
            is_apart = self._homes and parent not in self._homes and not parent[-1:].isdigit()
        else:
            is_alone = parent not in self._homes or is_folder_page(page.path)
            is_apart = is_alone and _number(page.path) in self._taken
        return "it stands apart from the folder's records, and has no status" if is_apart else ""


def _parent(path: str) -> str:
    """The folder that a record is listed in, above any folder of its own."""
    parent = posixpath.dirname(path)
    return posixpath.dirname(parent) if is_folder_page(path) else parent


def _number(path: str) -> str | int | None:
    return own_id(record_name(path)) or number_of(path)
