"""The dependencies and imports that a file uses, and which of them a change adds."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Final, Literal, NamedTuple

from detectors.text import shorten
from lifecycle.codebase.files import ECOSYSTEMS, Source, folders_above, language_of, read_text
from lifecycle.codebase.imports import Import, Syntax, imports_of, line_of
from lifecycle.codebase.manifests import Dependency, dependencies_in, is_manifest
from lifecycle.codebase.packages import canonical, resolved, words_of
from lifecycle.core.errors import BadInput
from lifecycle.project.files import digest

#: Many unrelated projects lie under each of these.
_SHARED_NAMESPACES: Final = (
    r"(?:\w+\.(?:apache|eclipse|google|github|gitlab|microsoft|springframework|jetbrains|co|gov|ac)"
    r"|Microsoft|System|Azure|Google|Amazon|Symfony)\b"
)
_VERBS: Final = {
    "dependency": "Depends on",
    "mention": "May depend on",
    "import": "Imports",
    "pattern": "Uses",
    "text": "Has",
}
MISSING: Final = Source("", "missing")
_COMMENT_MARK: Final = r"(?:^|\s)(?:#|//|/\*|--|;)|<!--"


class Use(NamedTuple):
    kind: Literal["dependency", "import", "pattern", "text", "file", "mention"]
    #: A package, a module as written, the code or line that matched, or a file's path.
    name: str
    line: int
    ecosystem: str = ""
    member: str = ""
    #: The name that the file knows an import by.
    alias: str = ""
    #: For a relative import: its target, as a path from the project's root.
    place: str = ""
    #: It is an entry of a catalog, which other manifests refer to.
    is_shared: bool = False

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for the same use in another place, or at another version."""
        name = canonical(self.name, self.ecosystem) if self.kind == "dependency" else self.name
        return self.kind, self.place or name, self.member

    def as_clause(self) -> str:
        is_resource = self.kind == "import" and self.ecosystem == "terraform"
        return f"{'Uses' if is_resource else _VERBS[self.kind]} `{shorten(self.name, 80)}`"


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
        return imports_of(self.syntax) if self.language in ECOSYSTEMS and self.syntax else []

    @cached_property
    def uses(self) -> list[Use]:
        """Without indirect dependencies, which nobody chose."""
        ecosystem = ECOSYSTEMS.get(self.language or "", "")
        found = [
            Use("dependency", each.name, each.line, each.ecosystem, is_shared=bool(each.aliases))
            for each in self.dependencies
            if each.kind != "indirect"
        ]
        for module, line, member, alias, _ in self.imports:
            place = resolved(self.path, module, ecosystem)
            found.append(Use("import", module, line, ecosystem, member, alias, place))
        if self.language == "hcl" and self.is_manifest:
            from lifecycle.codebase.manifests.deployment import resources

            found += [Use("import", name, line, "terraform") for name, line in resources(self.text)]
        return found

    @cached_property
    def dependencies(self) -> list[Dependency]:
        try:
            return dependencies_in(self.path, self.text, self._catalog_named)
        except BadInput as error:
            self.problem = error.message
            return []

    def _catalog_named(self, name: str) -> str:
        texts = self._texts_above(name)
        return next((text for text in texts if name != "Cargo.toml" or "[workspace" in text), "")

    def _texts_above(self, name: str) -> Iterator[str]:
        paths = (posixpath.join(folder, name) for folder in folders_above(self.path))
        return filter(None, (read_text(self.root, path).text for path in paths))

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def marked_lines(self) -> list[str]:
        """Those that may hold a waiver."""
        return [line for line in self.lines if "adrl" in line] if "adrl" in self.text else []

    @cached_property
    def comments(self) -> dict[int, str]:
        """The part of each line that is a comment."""
        if self.syntax is None:
            marks = ((n, re.search(_COMMENT_MARK, line)) for n, line in enumerate(self.lines, 1))
            return {n: mark.string[mark.start() :] for n, mark in marks if mark}
        return {
            number: text
            for node in self.syntax.comments()
            for number, text in enumerate(node.text().rstrip().split("\n"), line_of(node))
        }

    def is_own(self, use: Use, package: str = "") -> bool:
        """Whether an import is of the project's own code, as far as this file's place shows.

        A `package` that bears the company's name is another artifact of it, and not this one.
        """
        if use.kind != "import" or use.place:
            return bool(use.place)
        if use.ecosystem in ("maven", "nuget", "composer"):
            owner = self._owner(use.ecosystem, package)
            return bool(owner) and re.split(r"\W", use.name)[: len(owner)] == owner
        if use.ecosystem == "go":
            return any(f"{use.name}/".startswith(f"{each}/") for each in self._go_modules)
        folders, inners = folders_above(self.path), ["", "src", "include"]
        if use.ecosystem == "pypi":
            # Only at the top of a project does a file hide the package of its name.
            folders = [f for f in folders if not f or self._is_file(f, "pyproject.toml")]
            first, inners = use.name.partition(".")[0], ["", "src"]
            names = [f"{first}.py", f"{first}/__init__.py"]
        elif use.ecosystem == "gem":
            names, inners = [f"{use.name}.rb"], ["lib"]
        else:
            names = [use.name if use.ecosystem == "native" else f"{use.name.replace('.', '/')}.hs"]
        return any(self._is_file(*parts) for parts in product(folders, inners, names))

    def _is_file(self, *parts: str) -> bool:
        """Whether this is another file of the project. No file imports itself."""
        path = posixpath.join(*parts)
        return path != self.path and os.path.isfile(os.path.join(self.root, path))

    def _owner(self, ecosystem: str, package: str) -> list[str]:
        """The start of the file's own namespace that says whose it is: `com.acme`, or `Acme`."""
        parts = re.findall(r"\w+", name := self._namespace)
        length = (2 if ecosystem == "maven" else 1) + bool(re.match(_SHARED_NAMESPACES, name))
        words = set(words_of(package))
        if not words <= set(words_of(name)):
            while "".join(parts[length - 1 : length]).lower() in words:
                length += 1
        return parts[:length] if len(parts) >= length or not package else []

    @cached_property
    def _namespace(self) -> str:
        own = re.search(r"(?m)^(?:<\?php)?\s*(?:package|namespace)\s+([\w.\\]+)", self.text)
        return own[1] if own else ""

    @cached_property
    def _go_modules(self) -> list[str]:
        return re.findall(r"(?m)^module\s+(\S+)", "\n".join(self._texts_above("go.mod")))


class FileChange:
    def __init__(self, root: Path, path: str, old: Source, new: Source, foreign: str) -> None:
        self.path = path
        self.before, self.after = (
            CodeFile(root, path, None if side == MISSING else side.text) for side in (old, new)
        )
        #: Why the file's new text is not known, and why it is not the project's own code.
        self.unread, self.foreign = "" if new == MISSING else new.skipped, foreign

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
        old = change.before.lowered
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
        if use.is_shared and use.identity in earlier:
            continue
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
