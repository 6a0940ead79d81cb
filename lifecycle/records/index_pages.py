"""Pages that list a folder's records, such as its README: what they lack, and mending them.

A page is an index if its list items or table rows lead to at least half of the records beside it.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Final, NamedTuple
from urllib.parse import quote

from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.dates import find_dates
from lifecycle.formats.read.document import Document
from lifecycle.formats.read.links import LINK, Pointer, link_parts, pointers
from lifecycle.formats.read.vocabulary import DATE_ROLES, STATUSES, WORD, fold, label_role, spell
from lifecycle.formats.write.draft import in_case_of
from lifecycle.formats.write.links import with_number
from lifecycle.formats.write.status import EMOJI
from lifecycle.project.files import decode
from lifecycle.project.record_names import around_name, is_template, record_name
from lifecycle.records.catalog import Catalog
from lifecycle.records.links import is_annex
from lifecycle.records.views import Summary

_NAME: Final = (
    r"(?i)readme|index|toc\b|summary|contents|log\b|list\b|overview|^(?:adrs?|decisions)\."
)
_ITEM: Final = r"\s*(?:[-*+]\s|\d+\.\s|\|)"
_DESCRIPTION: Final = re.compile(r"\s+[^\s*+-]")
_IN_TOCTREE: Final = r"( +)([\w./-]+)\s*$"
#: What sets off the parts of a list item. A table's row is cut at its bars.
_SEPARATOR: Final = r"(\s[-–—·|]\s|[()\[\]:]|[*_`]{1,2}(?!\w)|(?<!\w)[*_`]{1,2})"
_LINK_MARK: Final = "\0"
_RETIRED: Final = ("rejected", "deprecated", "superseded")


class _Row(NamedTuple):
    """A list item or table row that stands for one record."""

    record: Summary
    #: With the lines of its description.
    lines: range
    pointer: Pointer
    #: The heading above it, and the roles of its table's columns.
    heading: str
    columns: list[str]


class Gap(NamedTuple):
    """A record that an index lacks, or gives another status."""

    record: Summary
    #: Counted from 1.
    line: int
    #: The status that the page shows. Empty if it lacks the record.
    shown: str
    #: False where only a person can say under which heading the record belongs.
    is_mendable: bool


class IndexPage:
    def __init__(self, file: str, data: bytes, records: Sequence[Summary]) -> None:
        """`file` and the records' files are relative to the home folder."""
        self.file = file
        self._decoded = decode(data, file)
        self._document = Document(self._decoded.text.split("\n"), file)
        self._records = records
        self._mentioned: set[str] = set()
        self._rows = list(self._find_rows())
        self._by_heading: dict[str, list[_Row]] = defaultdict(list)
        marks: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self._rows:
            self._by_heading[row.heading].append(row)
            marks[row.record["status"]][self._emoji(row)] += 1
        #: The emoji that the page usually gives each status.
        self._marks = {status: each.most_common(1)[0][0] for status, each in marks.items()}

    def gaps(self) -> list[Gap]:
        listed = {row.record["file"]: row.record for row in self._rows}
        folders = set(map(_folder_of, listed))
        # Many pages list only the records in force, and none lists an addendum.
        has_retired = any(record["status"] in _RETIRED for record in listed.values())
        wanted = [
            record
            for record in self._records
            if _folder_of(record["file"]) in folders and not is_annex(record["file"])
            if has_retired or record["status"] not in _RETIRED
        ]
        is_table = any(row.columns for row in self._rows)
        if len(listed) < (1 if is_table else 2) or 2 * len(listed) < len(wanted):
            return []
        end = self._rows[-1].lines.stop
        missing = (each for each in wanted if each["file"] not in self._mentioned)
        stale = ((row, self._stale_status(row)) for row in self._rows)
        return [Gap(each, end, "", bool(self._group_for(each))) for each in missing] + [
            Gap(row.record, row.lines.start + 1, shown, True) for row, shown in stale if shown
        ]

    def mended(self, gaps: Sequence[Gap]) -> bytes:
        lines = self._document.lines
        #: What each line becomes.
        result = [[line] for line in [*lines, ""]]
        rows = {row.lines.start + 1: row for row in self._rows}
        added: dict[int, list[list[str]]] = defaultdict(list)
        for gap in gaps:
            group = self._group_for(gap.record)
            if gap.shown:
                row = rows[gap.line]
                result[row.lines.start] = [self._restated(row)]
                if not (group and _statuses_of(row.heading)) or row in group:
                    continue
                block = [line for at in row.lines for line in result[at]]
                result[row.lines.start : row.lines.stop] = [[] for _ in row.lines]
            elif group:
                block = [self._new_line(group, gap.record)]
            else:
                continue
            # Before the first row that belongs after it, whichever way the page is sorted.
            is_newest_first = _order(group[0].record) > _order(group[-1].record)
            later = (r for r in group if (_order(r.record) > _order(gap.record)) != is_newest_first)
            at = next((each.lines.start for each in later), group[-1].lines.stop)
            added[at].insert(0 if is_newest_first else len(added[at]), block)
        for at, blocks in added.items():
            result[at][:0] = [line for block in blocks for line in block]
        return self._decoded.encode("\n".join(line for each in result for line in each)[:-1])

    def _find_rows(self) -> Iterator[_Row]:
        document = self._document
        by_file = {record["file"]: record for record in self._records}
        numbers = Counter(record["number"] for record in self._records)
        by_number = {r["number"]: r for r in self._records if numbers[r["number"]] == 1}
        headings = {each.line: each.text for each in document.outline.headings}
        heading, columns = "", list[str]()
        for index, line in enumerate(document.prose):
            heading = headings.get(index, heading)
            is_row = line.lstrip().startswith("|")
            columns = (columns or list(map(label_role, _cells(line)[::2]))) if is_row else []
            found = pointers(line, self.file, {})
            name = re.match(_IN_TOCTREE, document.lines[index])
            if name and self.file.endswith(".rst"):
                path = posixpath.join(posixpath.dirname(self.file), name[2].removesuffix(".rst"))
                line, found = "- ", [Pointer(*name.span(2), f"{path}.rst", None)]
            # A link is surer than a number, which counts only in a table's first cell.
            named = [(at, by_file[at.path]) for at in found if at.path in by_file]
            if is_row and found and not named and found[0].number in by_number.keys() - {None}:
                lead = line[: found[0].start]
                is_first = not fold(lead) and lead.count("|") == 1
                is_id = not found[0].is_bare_number or "status" in columns
                named = [(found[0], by_number[found[0].number])] * (is_first and is_id)
            self._mentioned.update(record["file"] for _, record in named)
            lead = line[: named[0][0].start] if named else ""
            if named and re.match(_ITEM, line) and (is_row or len(fold(lead).split()) < 2):
                below = [] if is_row else document.prose[index + 1 :]
                end = index + 1 + len(list(takewhile(_DESCRIPTION.match, below)))
                yield _Row(named[0][1], range(index, end), named[0][0], heading, columns)

    def _parts(self, row: _Row) -> list[str]:
        """The row's line in parts, with a separator between each two and a mark for its link."""
        line = self._document.lines[row.lines.start]
        line = line[: row.pointer.start] + _LINK_MARK + line[row.pointer.end :]
        return _cells(line) if row.columns else re.split(_SEPARATOR, line)

    def _status_at(self, row: _Row, parts: list[str]) -> int | None:
        """Which part is the status: that column of a table, or a part that says nothing else."""
        if row.columns:
            at = 2 * row.columns.index("status") if "status" in row.columns else len(parts)
            return at if at < len(parts) else None
        words = (re.sub(r"(?i) by\b.*", "", part) for part in parts)
        return next((at for at, word in enumerate(words) if STATUSES.meaning(word)), None)

    def _emoji(self, row: _Row) -> str:
        parts = self._parts(row)
        at = self._status_at(row, parts)
        found = re.search(EMOJI, parts[0].partition(_LINK_MARK)[0] + (parts[at] if at else ""))
        return found[0] if found else ""

    def _stale_status(self, row: _Row) -> str:
        """The status that a row shows, by a word, its heading or an emoji, if that is wrong."""
        parts, status = self._parts(row), row.record["status"]
        at, above = self._status_at(row, parts), _statuses_of(row.heading)
        mark = self._emoji(row)
        if at is not None:
            shown = _statuses_of(parts[at])
        elif above:
            shown = above if self._group_for(row.record) else []
        else:
            shown = [each for each, usual in self._marks.items() if mark and usual == mark]
        is_right = status in (*shown, "unknown") or set(shown) <= {"unknown"}
        # A status that is partly superseded is still accepted.
        return "" if is_right or (at and re.search(r"(?i)\bpart", parts[at])) else shown[0]

    def _group_for(self, record: Summary) -> list[_Row]:
        """The rows among which a record belongs. None, on a page that is divided by subject."""
        groups = [
            rows
            for heading, rows in self._by_heading.items()
            if _folder_of(record["file"]) in {_folder_of(row.record["file"]) for row in rows}
            if record["status"] in (_statuses_of(heading) or [record["status"]])
            or len(self._by_heading) == 1
        ]
        whole = [rows for rows in groups if len(groups) == 1 or 2 * len(rows) > len(self._records)]
        return whole[0] if whole else []

    def _with_status(self, row: _Row, record: Summary, parts: list[str]) -> list[str]:
        status, at = record["status"], self._status_at(row, parts)
        if at is not None and (word := WORD.search(parts[at])):
            languages = STATUSES.languages(word[0])
            new = spell(status, languages[0] if languages else "en") if status != "unknown" else ""
            lead = parts[at][: word.start()]
            closing = re.sub(r"[^*_`]", "", lead)
            parts[at] = _fitted(parts[at], lead.lstrip() + in_case_of(word[0], new) + closing)
        if old := self._emoji(row):
            mark = self._marks.get(status, "")
            at = at if at and old in parts[at] else 0
            parts[at] = re.sub(f"{old}( ?)", lambda gap: mark and mark + gap[1], parts[at], count=1)
        return parts

    def _restated(self, row: _Row) -> str:
        link = self._document.lines[row.lines.start][row.pointer.start : row.pointer.end]
        parts = self._with_status(row, row.record, self._parts(row))
        return "".join(parts).replace(_LINK_MARK, link)

    def _new_line(self, group: list[_Row], record: Summary) -> str:
        """The shortest row of the group, with this record's facts in place of its own."""
        lines = self._document.lines
        row = min(
            group, key=lambda each: len(lines[each.lines.start]) - 2 * len(each.record["title"])
        )
        model, parts = row.record, self._parts(row)
        title = " ".join(re.sub(r"[\[\]<>|`*~\\{}\0]", "", record["title"]).split())
        link = self._new_link(row, record, title)
        status_at, has_title = self._status_at(row, parts), title in link
        parts = self._with_status(row, record, parts)
        for at in range(0, len(parts), 2):
            part, role = parts[at], "".join(row.columns[at // 2 : at // 2 + 1])
            head, mark, text = part.rpartition(_LINK_MARK)
            if at == status_at or not re.search(r"\w", text):
                continue
            if role in DATE_ROLES or next(find_dates(text[:14]), None):
                new = record["date"] or ""
            elif re.fullmatch(rf"(?i)\W*(?:[a-z]+[- ])?0*{model['number']}\W*", text):
                new = with_number(text.strip(), model["number"], record["number"])
            elif fold(text) == "status":
                continue
            else:
                new = "" if has_title or role not in ("", "title", "decision") else title
                has_title = True
            if not (new or row.columns):
                # The rest of a list item is the model's own description.
                parts[at:] = [head + mark]
                break
            parts[at] = head + mark + _fitted(text, new)
        line = "".join(parts)
        return (line if row.columns else line.rstrip(" -–—·:(")).replace(_LINK_MARK, link)

    def _new_link(self, row: _Row, record: Summary, title: str) -> str:
        model, (start, end) = row.record, row.pointer[:2]
        written = self._document.lines[row.lines.start][start:end]
        link = LINK.fullmatch(written)
        label, address = link_parts(link) if link else ("", written)
        if not row.pointer.path:
            return with_number(written, model["number"], record["number"])
        old, new = record_name(model["file"]), record_name(record["file"])
        moved = re.sub(f"{re.escape(old)}|{re.escape(quote(old))}", quote(new), address)
        prefix = re.match(rf"(?i)\W*(?:[a-z]+[- ]?){{0,2}}0*{model['number']}\b\W*", label)
        if prefix and record["number"] is not None:
            named = with_number(prefix[0], model["number"], record["number"])
            named += title if fold(label[prefix.end() :]) else ""
        else:
            named = title
        named = label.replace(old, new) if old in label else named
        before, _, after = written.rpartition(address)
        if label in before:
            return before.replace(label, named if label else "", 1) + moved + after
        return before + moved + after.replace(label, named, 1)


def _cells(line: str) -> list[str]:
    return re.split(r"((?<!\\)\|)", line)


def _fitted(old: str, text: str) -> str:
    """`text` with the spaces around `old`, and as wide where `old` is padded to line up."""
    before, after = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :][:1]
    return (before + text + after).ljust(len(old) if old.endswith("  ") else 0)


def _statuses_of(text: str) -> list[str]:
    """Those that a heading or a cell opens with, as in "Superseded / Deprecated"."""
    parts = re.split(r"[/&,]|\b(?:and|or)\b|->|→", text)
    words = (
        re.sub(r"(?i)\(.*|\b(?:adrs?|decisions|records)\b| by\b.*", "", part) for part in parts
    )
    return list(filter(None, map(STATUSES.meaning, words)))


def _folder_of(file: str) -> str:
    return around_name(file)[0]


def _order(record: Summary) -> tuple[int, str]:
    return record["number"] or 0, record["file"]


def index_pages(
    catalog: Catalog, read: Callable[[Path], bytes | None], changed: Collection[Summary] = ()
) -> Iterator[IndexPage]:
    """The pages of the ADR folders that may be indexes. `changed` are records not yet stored."""
    folder_of = catalog.workspace.folder_of
    pages = [
        file
        for file in catalog.not_records()
        if re.search(_NAME, file.rpartition("/")[2]) and not is_template(file)
        if not folder_of(file).is_shared and not catalog.file(file).is_symlink()
    ]
    if not pages:
        return
    # An index repeats what each file says, even where a successor contradicts that.
    stated = dict(catalog.query("SELECT path, own_status FROM records"))
    stored: list[Summary] = [
        {**each, "status": stated[each["file"]]} for each in catalog.summaries()
    ]
    records = {each["file"]: each for each in [*stored, *changed]}
    for file in pages:
        own = [each for each in records.values() if folder_of(each["file"]) == folder_of(file)]
        try:
            yield IndexPage(file, read(catalog.file(file)) or b"", own)
        except (AdrlError, OSError):
            continue
