"""Links that lead nowhere. Web addresses are not followed."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import Final, NamedTuple
from urllib.parse import unquote

from lifecycle.check.snapshot import Finding, Snapshot, name_in
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.document import Document
from lifecycle.formats.read.parsed import Reference
from lifecycle.project.files import read_text
from lifecycle.project.home_folder import relative_path
from lifecycle.project.record_names import (
    ASCIIDOC_SUFFIXES,
    RECORD_SUFFIXES,
    RST_SUFFIXES,
    is_template,
    number_of,
    record_name,
)
from lifecycle.records.catalog import Catalog

# In each, the group that matched is the address.
_MARKDOWN: Final = re.compile(
    r"\]\(\s*+(?:<([^<>\n]++)>|((?:[^\s()]|\([^\s()]*+\)){1,2000}+)(?=\)|\s+[\"']))"
    r"|^ {0,3}\[[^\^\[\]\n][^\[\]\n]*+\]:[ \t]*+(\S*[./]\w\S*+)(?=[ \t]*+(?:$|[\"'(]))"
    r"|<(?:a|img) [^<>\n]{0,200}?(?:href|src)=\"([^\"\n]++)\"",
    re.MULTILINE,
)
_RST: Final = re.compile(
    r"<([^<>`\n]++)(?<!_)>`_|:doc:`(?:[^`<\n]*+<)?([^`<>\n]++)>?`"
    r"|^\.\. (?:_[^:\n]++:|image::|figure::) +(\S++)(?<!_)$",
    re.MULTILINE,
)
_ASCIIDOC: Final = re.compile(
    r"\blink:([^\s\[\]]{1,500}+)\[|(?:\bxref:|<<)([^\s\[\],<>#]{1,500}\.adoc)(?=[#,\[>])"
)
_CODE_SPAN: Final = re.compile(r"(?<!`)(`++)(?:[^`]|(?!\1)`){1,500}+\1")
#: Web addresses, places within the page or the site, and what a site generator fills in.
_NOT_A_PATH: Final = re.compile(r"^(?:[/#?~@]|www\.|$)|[:{}$<>*…]|^\.{3}$")
_LIKENESS_OF_A_RENAME: Final = 0.7


class BrokenLink(NamedTuple):
    page: str
    line: int
    column: int
    #: As written, without any `#fragment`.
    address: str
    #: The one file that it can have meant.
    meant: str | None


class Links:
    def __init__(self, catalog: Catalog, folder: Snapshot) -> None:
        self._catalog = catalog
        self._folder = folder
        self._workspace = catalog.workspace

    def findings(self) -> Iterator[Finding]:
        reported = set()
        for link in self.broken():
            reported.add((link.page, link.line))
            yield finding_for(link)
        for finding in self._unresolved_references():
            if (finding.file, finding.line) not in reported:
                yield finding

    def broken(self) -> Iterator[BrokenLink]:
        pages = sorted(
            path
            for path in self._folder.files - self._folder.problems.keys()
            if path.lower().endswith(RECORD_SUFFIXES) and not is_template(path)
        )
        for done, page in enumerate(pages, 1):
            yield from self._broken_in(page)
            if done % 500 == 0 or done == len(pages) > 500:
                self._workspace.progress("Checking links", done, len(pages))

    def _broken_in(self, page: str) -> Iterator[BrokenLink]:
        file = self._catalog.file(page)
        try:
            text = read_text(file) if file.is_file() and not file.is_symlink() else ""
        except AdrlError:
            return
        pattern = _pattern_for(page)
        # Most pages have no broken link, and need not be parsed to tell code from prose.
        if not any(self._is_broken(page, address) for _, address in _addresses(pattern, text)):
            return
        for number, line in enumerate(Document(text.split("\n"), page).prose, 1):
            prose = line if pattern is _RST else _CODE_SPAN.sub(lambda m: " " * len(m[0]), line)
            for column, address in _addresses(pattern, prose):
                if self._is_broken(page, address):
                    yield BrokenLink(page, number, column, address, self._meant(page, address))

    def _target(self, page: str, address: str) -> str:
        target = _joined(posixpath.dirname(page), address)
        if not target.startswith("../"):
            return target
        return relative_path(self._workspace.file_path(target), self._workspace.folder)

    def _is_broken(self, page: str, address: str) -> bool:
        target = self._target(page, address)
        if target in self._folder.files:
            return False
        place = os.path.normpath(self._workspace.folder / target)
        # Beyond the project, as `../../issues/7` is on GitHub, nothing can be known.
        if not f"{place}{os.sep}".startswith(os.path.join(self._workspace.root, "")):
            return False
        spellings = [target]
        if not target.lower().endswith(RECORD_SUFFIXES):
            # A published site drops the suffix, and may serve each page as a folder.
            for each in (target, _joined(posixpath.splitext(page)[0], address)):
                spellings += [each.removesuffix(".html") + suffix for suffix in RECORD_SUFFIXES]
        return not any(os.path.exists(self._workspace.file_path(each)) for each in spellings)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._folder.files:
            found[_name(path)].append(path)
        return found

    def _meant(self, page: str, address: str) -> str | None:
        """A file of that name elsewhere in the folder, or the record with its slug reworded."""
        target = self._target(page, address)
        if not target.lower().endswith(RECORD_SUFFIXES):
            return None
        name, number, holder = _name(target), number_of(target), self._folder.folder_of(target)
        if number is None and (target.startswith("../") or name in ("readme", "index")):
            return None
        link = Reference(LinkKind.RELATES, target, number, 0, holder.qualifier)
        named = self._by_name.get(name, [])
        found = (
            [path for path in named if self._folder.folder_of(path) == holder]
            or named
            # A number alone is too little to rewrite a link by.
            or [
                path
                for path in self._folder.resolver.targets(page, link)
                if SequenceMatcher(None, name, _name(path)).ratio() >= _LIKENESS_OF_A_RENAME
            ]
        )
        return found[0] if len(found) == 1 and found[0] != page else None

    def _unresolved_references(self) -> Iterator[Finding]:
        for entry in self._folder.entries.values():
            for reference in entry.references:
                name, line = name_in(reference), reference.line
                found = [each.path for each in self._folder.targets(entry, reference)[:5]]
                is_supersession = reference.kind in (LinkKind.SUPERSEDES, LinkKind.SUPERSEDED_BY)
                if len(found) > 1:
                    message = f"{name} could mean {' or '.join(found)}."
                    remedy = "Link to the file that is meant."
                    yield Finding(
                        entry.path, line, "ambiguous_link", "warning", message, remedy, (*found,)
                    )
                elif not is_supersession and self._folder.is_dangling(entry, reference):
                    message = f"There is no record {name}."
                    remedy = "Correct the link, unless that record is still on another branch."
                    yield Finding(
                        entry.path, line, "broken_link", "warning", message, remedy, (name,)
                    )


def finding_for(link: BrokenLink) -> Finding:
    return Finding(
        link.page,
        link.line,
        "broken_link",
        "warning",
        f"The link to {link.address} leads to no file.",
        f"Run `adrl check --fix` to point it at {link.meant}."
        if link.meant
        else "Correct the address, or remove the link.",
        (link.address,),
        fixable=link.meant is not None,
    )


def _pattern_for(page: str) -> re.Pattern[str]:
    if page.lower().endswith(RST_SUFFIXES):
        return _RST
    return _ASCIIDOC if page.lower().endswith(ASCIIDOC_SUFFIXES) else _MARKDOWN


def _addresses(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    for found in pattern.finditer(text):
        group = found.lastindex or 0
        if not _NOT_A_PATH.search(found[group]):
            yield found.start(group), re.split("[#?]", found[group])[0]


def _joined(folder: str, address: str) -> str:
    path = re.sub(r"\\(?=[\W_])", "", unquote(address))
    return posixpath.normpath(posixpath.join(folder, path))


def _name(path: str) -> str:
    return record_name(path).casefold() if path.lower().endswith(RECORD_SUFFIXES) else path
