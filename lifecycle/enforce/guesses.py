"""What a change does against the records' own words, where nobody wrote a rule."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Final, NamedTuple

from lifecycle.codebase.files import ECOSYSTEMS
from lifecycle.enforce.claims import Package
from lifecycle.enforce.dead_ends import DeadEnd, DeadEnds, Usage
from lifecycle.enforce.matching import spellings_of
from lifecycle.enforce.uses import CodeFile, FileChange, Use, new_uses
from lifecycle.records.catalog import Catalog

#: Past this many files at once, it pays to parse only those whose imports name a dead end.
_MANY_FILES: Final = 50
#: Roughly, a line that imports something.
_IMPORT_LINE: Final = (
    r'\s*(?:from|use|using|extern|alias|resource|#|\}|\w* ?")|.*(?:import|require)'
)


class Guess(NamedTuple):
    #: The record's `file`.
    record: str
    file: CodeFile
    use: Use
    code: str
    message: str
    quote: str


class Guesses:
    def __init__(self, catalog: Catalog, revision: str | None) -> None:
        self._catalog, self._dead_ends = catalog, DeadEnds(catalog, revision)
        self._claims, self._usage = self._dead_ends.claims, self._dead_ends.usage

    def about(self, changes: Sequence[FileChange], is_whole: bool) -> Iterator[Guess]:
        if self._claims.has_claims():
            self._usage.before.update((change.path, change.before.text) for change in changes)
            yield from self._new_dead_ends(changes)
            yield from self._dropped_choices(changes) if is_whole else ()

    def _new_dead_ends(self, changes: Sequence[FileChange]) -> Iterator[Guess]:
        is_large = len(changes) > _MANY_FILES

        @cache
        def ends_of(file: CodeFile, use: Use) -> list[DeadEnd]:
            is_other = is_large and use.kind == "import" and not self._refused.search(use.name)
            return [] if is_other or file.is_own(use) else self._dead_ends.about(use, file.path)

        # Only added lines are looked up, so old code costs no search of the project.
        suspects = {
            use.identity
            for change in changes
            if (not is_large or self._is_worth_parsing(change.after)) and change.added
            for use in change.after.uses
            if use.line in change.added and ends_of(change.after, use._replace(line=0))
        }

        def suspected(file: CodeFile) -> list[Use]:
            is_read = suspects and (not is_large or self._is_worth_parsing(file))
            return [use for use in file.uses if use.identity in suspects] if is_read else []

        told: set[tuple[str, str, str]] = set()
        for change, use in new_uses(changes, suspected):
            alike = [
                old._replace(line=0) for old in change.before.uses if old.name[:3] == use.name[:3]
            ]
            for end in ends_of(change.after, use._replace(line=0)):
                once = (change.path, end.record, end.claim.key)
                if once not in told and not any(end in ends_of(change.after, old) for old in alike):
                    told.add(once)
                    adr = self._catalog.summary(end.record)["id"]
                    undo = shlex.join(["adrl", "rule", "dismiss", adr, end.claim.name])
                    message = f"{use.as_clause()}, but {adr} {end.as_clause()}."
                    message += f" This is a guess; if it is wrong: {undo}"
                    yield Guess(end.record, change.after, use, "dead_end", message, end.claim.quote)

    @cached_property
    def _refused(self) -> re.Pattern[str]:
        """Finds the names of what the records turned down. Part of an option's label is none."""
        said = self._claims.claims_about(self._claims.refused_keys())
        claims = [s.claim for s in said if s.claim.is_refusal or s.claim.role == "picked"]
        words = {word for claim in claims if not claim.words for word in spellings_of(claim.name)}
        return re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(map(re.escape, words)) or '(?!)'})")

    @cached_property
    def _imports_refused(self) -> Callable[[str], bool]:
        return cache(lambda line: bool(re.match(_IMPORT_LINE, line) and self._refused.search(line)))

    def _is_worth_parsing(self, file: CodeFile) -> bool:
        has_imports = file.language in ECOSYSTEMS
        return file.is_manifest or (has_imports and any(map(self._imports_refused, file.lines)))

    def _dropped_choices(self, changes: Sequence[FileChange]) -> Iterator[Guess]:
        """Where the change takes out the last use of what a record chose."""
        losing = [
            change
            for change in changes
            if change.before.is_manifest or any(re.match(_IMPORT_LINE, x) for x in change.removed)
        ]
        kept = {use.identity for change in losing for use in change.after.uses}
        gone = {u.identity: (c, u) for c in losing for u in c.before.uses if u.identity not in kept}
        paths, seen = {change.path for change in changes}, set()
        for change, use in gone.values():
            package = Package(use)
            for record, _, is_in_force, claim in self._claims.claims_about(package.keys):
                is_chosen = is_in_force and claim.role == "picked" and package.is_meant_by(claim)
                if not is_chosen or (record, claim.key) in seen or change.before.is_own(use):
                    continue
                seen.add((record, claim.key))
                added = (c.after.lines[n - 1].lower() for c in changes for n in c.added)
                # The last question reads the whole work tree, so the quick ones come first.
                if (
                    paths.issuperset(self._usage.files_using(claim, use))
                    and not any(claim.key in line for line in added)
                    and not Usage(self._claims, None).files_using(claim, use)
                ):
                    adr = self._catalog.summary(record)["id"]
                    message = f"Takes out the last use of {claim.name}, which {adr} chose."
                    whole = Use("file", change.path, 1)
                    yield Guess(record, change.after, whole, "chosen_removed", message, claim.quote)
