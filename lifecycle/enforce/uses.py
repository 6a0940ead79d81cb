"""The dependencies and imports that a file uses, and which of them a change adds."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Final, Literal, NamedTuple

from lifecycle.codebase.files import ECOSYSTEMS, language_of
from lifecycle.codebase.imports import Import, Syntax, imports_in, imports_of
from lifecycle.codebase.manifests import Dependency, dependencies_in, is_manifest
from lifecycle.codebase.packages import canonical, resolved
from lifecycle.core.errors import BadInput
from lifecycle.project.files import digest

#: Many unrelated projects lie under each of these.
_SHARED_NAMESPACES: Final = (
    r"(?:\w+\.(?:apache|eclipse|google|github|gitlab|microsoft|springframework|jetbrains|co|gov|ac)"
    r"|Microsoft|System|Azure|Google|Amazon|Symfony)\b"
)


class Use(NamedTuple):
    kind: Literal["dependency", "import", "pattern", "text", "file"]
    #: A package, a module as written, the code or line that matched, or a file's path.
    name: str
    line: int
    ecosystem: str = ""
    member: str = ""
    #: The name that the file knows an import by.
    alias: str = ""
    #: For a relative import: its target, as a path from the project's root.
    place: str = ""
    is_dev: bool = False

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for the same use in another place, or at another version."""
        name = canonical(self.name, self.ecosystem) if self.kind == "dependency" else self.name
        return self.kind, self.place or name, self.member


class CodeFile:
    def __init__(self, root: Path, path: str, text: str | None) -> None:
        self.root, self.path, self.text = root, path, text or ""
        self.exists = text is not None
        self.language = language_of(path)
        self.is_manifest = is_manifest(path)
        #: Why a manifest could not be read. Known once `uses` has been.
        self.problem = ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def syntax(self) -> Syntax | None:
        return Syntax(self.path, self.text, self.language) if self.language and self.text else None

    @cached_property
    def broken_lines(self) -> set[int]:
        return {n for lines in self.syntax.broken_lines() for n in lines} if self.syntax else set()

    @cached_property
    def imports(self) -> list[Import]:
        if self.language not in ECOSYSTEMS or not self.syntax:
            return []
        found = imports_of(self.syntax)
        # Broken code can swallow an import that is sound by itself.
        swallowed = {n for node in self.syntax.errors() for n in node} - {i.line for i in found}
        for number in sorted(swallowed):
            line = "".join(self.lines[number - 1 : number]).strip()
            if re.match(r"(?:import|from|use|using|require)\b|.*= require\(", line):
                opening = "<?php " if self.language == "php" else ""
                alone = imports_in(self.path, f"{opening}{line}\n")
                found += [each._replace(line=number) for each in alone]
        return found

    @cached_property
    def uses(self) -> list[Use]:
        """Without indirect dependencies, which nobody chose."""
        ecosystem = ECOSYSTEMS.get(self.language or "", "")
        found = [
            Use("dependency", each.name, each.line, each.ecosystem, is_dev=each.kind == "dev")
            for each in self._dependencies()
            if each.kind != "indirect"
        ]
        for module, line, member, alias, _ in self.imports:
            place = resolved(self.path, module, ecosystem)
            found.append(Use("import", module, line, ecosystem, member, alias, place))
        if self.language == "hcl" and self.is_manifest:
            from lifecycle.codebase.manifests.deployment import resources

            found += [Use("import", name, line, "terraform") for name, line in resources(self.text)]
        return found

    def _dependencies(self) -> list[Dependency]:
        try:
            return dependencies_in(self.path, self.text) if self.is_manifest else []
        except BadInput as error:
            self.problem = error.message
            return []

    def is_own(self, use: Use) -> bool:
        """Whether an import is of the project's own code, as far as this file's place shows."""
        if use.kind != "import" or use.place:
            return bool(use.place)
        if use.ecosystem in ("maven", "nuget", "composer"):
            owner = self._owner(use.ecosystem)
            return bool(owner) and re.split(r"\W", use.name)[: len(owner)] == owner
        if use.ecosystem == "go":
            return any(f"{use.name}/".startswith(f"{each}/") for each in self._go_modules)
        if use.ecosystem == "pypi":
            first = use.name.partition(".")[0]
            # Only at the top of a project does a file hide the package of its name.
            return any(
                os.path.isfile(folder / inner / name)
                and folder / inner / name != self.root / self.path
                for folder in self._folders
                if folder == self.root or os.path.exists(folder / "pyproject.toml")
                for inner in ("", "src")
                for name in (f"{first}.py", f"{first}/__init__.py")
            )
        names = {"native": use.name, "gem": f"{use.name}.rb"}
        name = names.get(use.ecosystem) or f"{use.name.replace('.', '/')}.hs"
        inners = ("", "src", "include") if use.ecosystem != "gem" else ("lib",)
        return any(os.path.isfile(f / inner / name) for f in self._folders for inner in inners)

    def _owner(self, ecosystem: str) -> list[str]:
        """The start of the file's own namespace that says whose it is: `com.acme`, or `Acme`."""
        own = re.search(r"(?m)^(?:<\?php)?\s*(?:package|namespace)\s+([\w.\\]+)", self.text)
        name = own[1] if own else ""
        length = (2 if ecosystem == "maven" else 1) + bool(re.match(_SHARED_NAMESPACES, name))
        return re.findall(r"\w+", name)[:length]

    @cached_property
    def _folders(self) -> list[Path]:
        return [self.root / folder for folder in Path(self.path).parents]

    @cached_property
    def _go_modules(self) -> list[str]:
        from lifecycle.codebase.files import read_source

        texts = (read_source(self.root, f"{f}/go.mod").text for f in Path(self.path).parents)
        return [name for text in texts for name in re.findall(r"(?m)^module\s+(\S+)", text)]


class FileChange:
    """A side on which the file does not exist is None."""

    def __init__(self, root: Path, path: str, before: str | None, after: str | None) -> None:
        self.path = path
        self.before = CodeFile(root, path, before)
        self.after = CodeFile(root, path, after)

    @cached_property
    def version(self) -> str:
        """The same for the same change to this file."""
        return digest(ascii((self.path, self.before.text, self.after.text)), 8)

    @cached_property
    def added(self) -> set[int]:
        """The numbers of the lines that the file did not have, apart from their indentation."""
        return _unmatched(self.after.lines, self.before.lines)

    @cached_property
    def removed(self) -> set[str]:
        lines = self.before.lines
        return {lines[number - 1].strip() for number in _unmatched(lines, self.after.lines)}


def _unmatched(lines: list[str], others: list[str]) -> set[int]:
    # The common ends are set aside first, so that of two equal lines the right one is new.
    start, most = 0, min(len(lines), len(others))
    while start < most and lines[start] == others[start]:
        start += 1
    tail = 0
    while tail < most - start and lines[-1 - tail] == others[-1 - tail]:
        tail += 1
    spare = Counter(line.strip() for line in others[start : len(others) - tail])
    found = set()
    for at in range(start, len(lines) - tail):
        spare[lines[at].strip()] -= 1
        if spare[lines[at].strip()] < 0:
            found.add(at + 1)
    return found


def new_uses(
    changes: Sequence[FileChange], find: Callable[[CodeFile], list[Use]]
) -> Iterator[tuple[FileChange, Use]]:
    """Of what `find` gives after the change, that which the change did not only keep or move."""
    after = {change: find(change.after) for change in changes if change.after.text}
    if not any(after.values()):
        return
    # A file that never had the name need not be parsed as it was.
    names = {_longest_word(use) for uses in after.values() for use in uses}
    gone: Counter[tuple[str, ...]] = Counter()
    fresh: list[tuple[FileChange, Use]] = []
    earlier: dict[tuple[str, ...], list[FileChange]] = {}
    for change in changes:
        old = change.before.text.lower()
        had_any = old and any(name in old for name in names)
        spare = Counter(use.identity for use in (find(change.before) if had_any else ()))
        for identity in spare:
            earlier.setdefault(identity, []).append(change)
        for use in sorted(after.get(change, ()), key=lambda use: use.line in change.added):
            if spare[use.identity]:
                spare[use.identity] -= 1
            else:
                fresh.append((change, use))
        gone += spare
    # Of several files that gain what one lost, the move is to the one with most of its lines.
    if any(gone[use.identity] for _, use in fresh):
        removed = set().union(*(c.removed for each in earlier.values() for c in each))
        likeness = {change: _likeness(change.after, removed) for change, _ in fresh}
        fresh.sort(key=lambda pair: likeness[pair[0]], reverse=True)
    for change, use in fresh:
        if gone[use.identity]:
            gone[use.identity] -= 1
        elif not _serves_moved_code(change, use, earlier.get(use.identity, [])):
            yield change, use


def _likeness(file: CodeFile, lines: set[str]) -> tuple[float, int]:
    """What share of the file's lines are among these, and how many."""
    own = set(map(str.strip, file.lines)) - {""}
    return len(own & lines) / max(len(own), 1), len(own & lines)


def _longest_word(use: Use) -> str:
    words = re.findall(r"[a-z]{3,}", use.name.lower()) if not use.place else []
    return str(max(words, key=len, default=""))


def _serves_moved_code(change: FileChange, use: Use, sources: list[FileChange]) -> bool:
    """When a file is split, each part needs the import, though no use of it is new."""
    if use.kind != "import":
        return False
    name = use.alias or use.name.rpartition("/")[2].partition(".")[0]
    using = {
        line.strip()
        for number, line in enumerate(change.after.lines, 1)
        if number != use.line and name in line and re.search(rf"\b{re.escape(name)}\b", line)
    }
    return bool(using) and any(using <= other.removed for other in sources if other is not change)
