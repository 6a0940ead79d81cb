"""Which files already use a thing. Asked only once a record is found to speak against it."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Final

from lifecycle.codebase.files import list_files, read_source, skipped_by_name, source_of
from lifecycle.codebase.imports import has_imports
from lifecycle.codebase.languages import ECOSYSTEMS, globs_of
from lifecycle.codebase.manifests import MANIFEST_GLOBS, is_manifest
from lifecycle.codebase.packages import import_names
from lifecycle.rules.claims import Claim, Thing
from lifecycle.rules.index import RuleIndex
from lifecycle.rules.technologies import clients, words_in
from lifecycle.rules.uses import CodeFile, Use

#: Enough to tell a few leftovers from wide use.
_ENOUGH: Final = 8
_MOST_PARSED: Final = 60
_MAY_IMPORT: Final = r'\b(?:import|require|use|using|include|from|alias|resource)\b|::|^\s*\w*\s*"'


class Usage:
    def __init__(
        self, index: RuleIndex, revision: Callable[[], str | None], before: dict[str, str]
    ) -> None:
        """Looks at a commit. With none, at the work tree, with the changed files as `before`."""
        self._index = index
        self._workspace = index.catalog.workspace
        self._find_revision = revision
        self._before = before
        self._found: dict[str, list[str]] = {}

    @cached_property
    def _revision(self) -> str | None:
        return self._find_revision()

    def files_using(self, claim: Claim, use: Use) -> list[str]:
        """Some of the files that import or declare what the claim names, as `use` does."""
        needles = _needles(claim, use)
        thing = repr((claim._replace(quote=""), use.ecosystem, needles))
        if thing not in self._found:
            noted = self._index.users(self._revision, thing) if self._revision else None
            if noted is None:
                noted = list(islice(self._users(claim, use.ecosystem, needles), _ENOUGH))
                if self._revision:
                    self._index.note_users(self._revision, thing, noted)
            self._found[thing] = noted
        return self._found[thing]

    def _users(self, claim: Claim, ecosystem: str, needles: list[str]) -> Iterator[str]:
        languages = [name for name, its in ECOSYSTEMS.items() if its == ecosystem]
        globs = [glob for name in languages or ECOSYSTEMS for glob in globs_of(name)]
        places = [place for place in claim.places.split() if claim.places[0] != "!"]
        for path, text in self._candidates(needles, [*globs, *MANIFEST_GLOBS], places):
            file = CodeFile(self._workspace.root, path, text)
            if any(not file.is_own(use) and Thing(use).is_meant_by(claim) for use in file.uses):
                yield path

    def _candidates(
        self, needles: list[str], globs: list[str], places: list[str]
    ) -> Iterator[tuple[str, str]]:
        if not self._revision:
            yield from islice(self._in_work_tree(needles), _MOST_PARSED)
            return
        from lifecycle.git.diff import contents_at, lines_holding

        lines = lines_holding(self._workspace, self._revision, needles, globs)
        paths = {
            path: None for path, line in lines if is_manifest(path) or re.search(_MAY_IMPORT, line)
        }
        kept = [path for path in paths if not skipped_by_name(path)]
        kept.sort(key=lambda path: not any(place in path.lower() for place in places))
        if kept:
            for path, data in contents_at(
                self._workspace, self._revision, kept[:_MOST_PARSED]
            ).items():
                yield path, source_of(data).text

    def _in_work_tree(self, needles: list[str]) -> Iterator[tuple[str, str]]:
        for path in list_files(self._workspace):
            if has_imports(path) or is_manifest(path):
                text = self._before.get(path)
                text = read_source(self._workspace.root, path).text if text is None else text
                if any(needle in text.lower() for needle in needles):
                    yield path, text


def _needles(claim: Claim, use: Use) -> list[str]:
    """Text of which a line that uses the thing must hold one."""
    modules = import_names(claim.name, use.ecosystem or "pypi")
    own = max(words_in(claim.name) or [claim.key], key=len)
    found = {claim.key, own, use.name, *modules, *clients().get(claim.key, ())}
    found = {each.lower() for each in found if each}
    return sorted(each for each in found if not any(other in each for other in found - {each}))
