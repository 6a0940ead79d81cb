"""Links, citations and file names that lead nowhere. Web addresses are not followed."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Final, NamedTuple
from urllib.parse import unquote

from lifecycle.check.snapshot import Finding, Snapshot, name_in, warning
from lifecycle.codebase.files import is_prose, is_test, list_files, read_source, source_files
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.document import Document
from lifecycle.formats.read.links import Reference, blank
from lifecycle.project.files import read_text
from lifecycle.project.folder_search import may_be_ours
from lifecycle.project.home_folder import relative_path
from lifecycle.project.record_names import (
    ASCIIDOC_SUFFIXES,
    RECORD_SUFFIXES,
    RST_SUFFIXES,
    is_template,
    number_of,
    record_name,
)
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace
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
_LABELLED_LINK: Final = (
    r"\[[*_`]*(?P<label>(?P<word>(?i:adr)[-_ #]?)?(?P<number>\d{1,6}))(?![\w-]|\.\d)(?P<stop>[.:]?)"
    r"[^\[\]\n]{0,300}\]\((?P<address>[^()\s#]{1,500})"
)
_FILE_IN_CODE: Final = r"(?a)`((?:\.?\w[\w.@-]*/)+[\w.-]+\.[a-z]\w{0,5})(?::[\w:,-]+)?`"
#: A record that speaks so of a file expects it to go, or knows that it has.
_REMOVING: Final = (
    r"(?i)remov|delet|\bmov(?:e|ing)|renam|replac|retir|\bdrop|split|extract|migrat|merg|consolidat"
    r"|legacy|former|previous|no longer|\b(?:old|was|were|before)\b|→|->"
)
_CITATION: Final = r"(?<![\w\"'`/:-])ADR[- ]?(\d{1,5})(?![\w'\"]|[.-]\d)"
_COMMENT: Final = r"(?:^|\s)(?:#|//|/\*|\*|--|;|<!--)|\"\"\""
#: An example, or another project's record.
_NOT_OURS: Final = r"(?i)e\.g\.|example|such as|upstream|\brepo(?:sitory)?\b|\bbranch\b|://"
_LIKENESS_OF_A_RENAME: Final = 0.7


class BrokenLink(NamedTuple):
    finding: Finding
    column: int
    #: As written, without any `#fragment`.
    address: str
    #: The one file that it can have meant.
    meant: str | None


class Links:
    def __init__(self, catalog: Catalog, folder: Snapshot) -> None:
        self._folder = folder
        self._workspace = catalog.workspace
        #: The page, number and prose of each line of the folder's pages, records or not.
        self._lines: list[tuple[str, int, str]] = []
        for page in sorted(folder.files - folder.problems.keys()):
            file = catalog.file(page)
            is_page = page.lower().endswith(RECORD_SUFFIXES) and not is_template(page)
            if is_page and file.is_file() and not file.is_symlink():
                with suppress(AdrlError):
                    lines = _prose(page, read_text(file))
                    self._lines += [(page, at, line) for at, line in enumerate(lines, 1)]

    def findings(self) -> list[Finding]:
        broken = [link.finding for link in self.broken()]
        reported = {(each.file, each.line) for each in broken}
        unresolved = (each for each in self._unresolved() if (each.file, each.line) not in reported)
        return [*broken, *self._mislabelled(), *unresolved]

    def broken(self) -> Iterator[BrokenLink]:
        for page, number, line in self._lines:
            for column, address in _addresses(_pattern_for(page), line):
                if self._is_broken(page, address):
                    message = f"The link to {address} leads to no file."
                    remedy = "Correct the address, or remove the link."
                    if meant := self._meant(page, address):
                        remedy = f"Run `adrl check --fix` to point it at {meant}."
                    finding = warning(page, number, "broken_link", message, remedy, address)
                    yield BrokenLink(finding._replace(fixable=bool(meant)), column, address, meant)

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

    def _meant(self, page: str, address: str) -> str | None:
        """A file of that name elsewhere in the folder, or the record with its slug reworded."""
        target = self._target(page, address)
        if not target.lower().endswith(RECORD_SUFFIXES):
            return None
        name, number, holder = _name(target), number_of(target), self._folder.folder_of(target)
        if number is None and (target.startswith("../") or name in ("readme", "index")):
            return None
        link = Reference(LinkKind.RELATES, target, number, 0, holder.qualifier)
        named = [path for path in self._folder.files if _name(path) == name]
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

    def _mislabelled(self) -> Iterator[Finding]:
        """Links whose label is one record's id, and whose address is another's file."""
        for page, number, line in self._lines:
            for found in re.finditer(_LABELLED_LINK, line):
                target = self._folder.entries.get(self._target(page, found["address"]))
                if not target or target.record.number in (None, int(found["number"])):
                    continue
                label, title = found["label"], target.record.title
                is_id = found["word"] or found["number"][0] == "0" or found["stop"]
                if is_id and not title.startswith(label):
                    message = f"The link labelled {label} leads to {target.id} ({title})."
                    remedy = "Correct the label or the address."
                    yield warning(page, number, "label_mismatch", message, remedy, target.path)

    def _unresolved(self) -> Iterator[Finding]:
        for entry in self._folder.entries.values():
            for reference in entry.references:
                name, line = name_in(reference), reference.line
                found = self._folder.resolver.targets(entry.path, reference)[:5]
                is_supersession = reference.kind in (LinkKind.SUPERSEDES, LinkKind.SUPERSEDED_BY)
                if len(found) > 1:
                    message = f"{name} could mean {' or '.join(found)}."
                    remedy = "Link to the file that is meant."
                    yield warning(entry.path, line, "ambiguous_link", message, remedy, *found)
                elif not is_supersession and self._folder.is_dangling(entry, reference):
                    message = f"There is no record {name}."
                    remedy = "Correct the link, unless that record is still on another branch."
                    yield warning(entry.path, line, "broken_link", message, remedy, name)


def _prose(page: str, text: str) -> list[str]:
    """The lines with code and comments blanked."""
    lines = Document(text.split("\n"), page).prose
    return lines if _pattern_for(page) is _RST else [blank(_CODE_SPAN, line) for line in lines]


def unknown_citations(catalog: Catalog) -> Iterator[Finding]:
    """Comments in the project's code that cite a number which nothing in its folders has."""
    workspace, records = catalog.workspace, catalog.summaries()
    # One folder of several, or records that go by another prefix, cannot judge an `ADR-7`.
    is_partial = workspace.is_one_folder or workspace.unused_folders()
    if is_partial or not any("ADR-" in record["id"] for record in records):
        return
    known = {0, *map(number_of, catalog.listing.paths), *(record["number"] for record in records)}
    for path in source_files(workspace):
        if is_prose(path) or is_test(path) or not all(map(may_be_ours, path.split("/")[:-1])):
            continue
        text = read_source(workspace.root, path).text
        for number, line in enumerate(text.split("\n") if "ADR" in text else (), 1):
            for cited in re.finditer(_CITATION, line[:1000]) if "ADR" in line else ():
                is_known = int(cited[1]) in known or catalog.paths(
                    "instr(content, ?)", f"# {cited[0]}"
                )
                is_in_comment = re.search(_COMMENT, line[: cited.start()])
                if is_in_comment and not (is_known or re.search(_NOT_OURS, line)):
                    file = relative_path(workspace.root / path, workspace.folder)
                    message = f"This cites {cited[0]}, and there is no such record."
                    remedy = "Correct the number, unless that record is still on another branch."
                    yield warning(file, number, "unknown_citation", message, remedy, cited[0])


def deleted_files(catalog: Catalog) -> Iterator[Finding]:
    """Files that a record in force speaks of as present, and that git has seen go since."""
    workspace = catalog.workspace
    records = catalog.in_force() if workspace.git else []
    named = {
        each["file"]: {*re.findall(_FILE_IN_CODE, catalog.text(each["file"]))} for each in records
    }
    absent = [p for p in set().union(*named.values()) if not os.path.lexists(workspace.root / p)]
    # Prose often leaves out the first folders of a path.
    present = "\n".join([*list_files(workspace), ""]) if absent else ""
    days = _days_deleted(workspace, [path for path in absent if f"/{path}\n" not in present])
    for record in records:
        file = record["file"]
        gone = sorted(path for path in named[file] if days.get(path, "") > (record["date"] or ""))
        document = Document(catalog.text(file).split("\n") if gone else [], file)
        past = [s for s in document.sections if s.role in ("context", "alternatives_considered")]
        lines = {}
        for path in gone:
            places = [at for at, line in enumerate(document.prose) if f"`{path}" in line]
            around = " ".join(" ".join(document.prose[max(at - 1, 0) : at + 2]) for at in places)
            places = [at for at in places if not any(s.heading.start <= at < s.end for s in past)]
            if places and not re.search(_REMOVING, around):
                lines[path] = places[0] + 1
        if lines:
            names = [f"{path} ({days[path]})" for path in lines]
            shown = ", ".join([*names[:3], "…"] if names[3:] else names)
            message = f"{record['id']} names what has since been deleted or moved: {shown}."
            remedy = "Name the file that took its place, or retire the record."
            yield warning(file, min(lines.values()), "deleted_file", message, remedy, *lines)


def _days_deleted(workspace: Workspace, paths: list[str]) -> dict[str, str]:
    days: dict[str, str] = {}
    options = ("--diff-filter=D", "--no-renames", "--name-only", "--relative", "--format=%x00%cs")
    wanted = "\n".join(["HEAD", "--", *paths, ""]).encode()
    with suppress(AdrlError):
        arguments = ("log", "--no-show-signature", *options, "--stdin")
        log = run_git(workspace.root, *arguments, stdin=wanted) if paths else b""
        for day, *names in map(str.split, log.decode(errors="replace").split("\0")[1:]):
            days = dict.fromkeys(names, day) | days
    return days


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
