"""Each record's id, and which record a link means.

The catalog, the writers, `check` and the site all ask here.
"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import INVERSE, LinkKind, numbered_id
from lifecycle.formats.passages import Passage
from lifecycle.formats.read.links import Reference
from lifecycle.formats.read.record import ParsedRecord
from lifecycle.project.cache import SealedConnection
from lifecycle.project.record_names import (
    DATE_IN_NAME,
    around_name,
    number_of,
    number_span,
    own_id,
    prefix_of,
    record_name,
    slug_of,
)
from lifecycle.project.workspace import Workspace

_NOT_A_SERIES: Final = re.compile(r"(?<![a-z])(?:m?adrs?|decision|record)(?![a-z])|[\W_]")
_ADDENDUM: Final = re.compile(
    r"[a-z](?![a-z])|\.\d+|[-_ .]+(?:[a-z]+[-_ ])*?"
    r"(?:addend(?:um|a)|annex|appendix|amendment|supplement|errat(?:um|a))(?![a-z]).*"
)
_LANGUAGE: Final = re.compile(r"\.[a-z]{2}(?:[-_][a-z]{2,4})?$")


#: An id, and the words after it up to the end of their clause.
_ID_AND_WORDS: Final = re.compile(
    r"[\W_]*(?:[a-z][\w./-]*:(?=[A-Z]))?"
    r"(?P<id>(?:[A-Za-z]+[-‑_ ]){0,3}[A-Za-z]*#?(?P<number>\d{1,9})\b)?"
    r"[\W_]*(?P<words>.*?)(?:[)\];]|\.(?!\w)|,? (?:and )?[A-Z]+-\d|$)"
)


class Series(NamedTuple):
    #: Empty for the series that runs through the whole folder.
    folder: str
    #: What names have before the number, such as `api` in `ADR-API-0001`.
    prefix: str


class NumberedName(NamedTuple):
    """A path, cut around its number."""

    folder: str
    prefix: str
    digits: str
    slug: str
    #: `.md`, or `/index.md` where the record has a folder of its own.
    ending: str

    @property
    def name(self) -> str:
        return self.prefix + self.digits + self.slug


def split_name(path: str) -> NumberedName | None:
    name = record_name(path)
    span = number_span(name)
    if span is None or number_of(path) is None:
        return None
    (folder, ending), (start, end) = around_name(path), span
    return NumberedName(folder, name[:start], name[start:end], name[end:], ending)


def is_annex(path: str) -> bool:
    """An addendum or a translation, which has the number of the record that it belongs to."""
    name = split_name(path)
    slug = name.slug.casefold() if name else ""
    return bool(_ADDENDUM.match(slug) or _LANGUAGE.search(slug))


def series_of(paths: Iterable[str]) -> dict[str, Series]:
    """For each path that has a number."""
    places: dict[str, Series] = {}
    numbers: dict[Series, set[int]] = defaultdict(set)
    for path in paths:
        if name := split_name(path):
            prefix = _NOT_A_SERIES.sub("", DATE_IN_NAME.sub("", name.prefix).casefold())
            # A counter after a date may start again each day.
            day = name.prefix if DATE_IN_NAME.fullmatch(name.prefix.rstrip("-_. ")) else ""
            places[path] = place = Series(name.folder + day, prefix)
            numbers[place].add(int(name.digits))
    uses = Counter((place.prefix, number) for place, own in numbers.items() for number in own)
    starts = Counter(place.prefix for place, own in numbers.items() if min(own) <= 1)

    def counts_for_itself(place: Series) -> bool:
        own = numbers[place]
        shared = sum(uses[place.prefix, number] > 1 for number in own)
        starts_again = min(own) <= 1 and starts[place.prefix] > 1
        return starts_again or (shared > 2 and 2 * shared > len(own))

    series = {
        place: place if counts_for_itself(place) else Series("", place.prefix) for place in numbers
    }
    return {path: series[place] for path, place in places.items()}


def clashes(paths: Iterable[str]) -> list[list[str]]:
    """The groups of records that share a number. Translations and addenda share it rightly."""
    groups: dict[tuple[Series, int, str], dict[str, str]] = defaultdict(dict)
    for path, series in series_of(sorted(paths)).items():
        if name := split_name(path):
            slug = name.slug.casefold()
            addendum = _ADDENDUM.match(slug)
            group = groups[series, int(name.digits), addendum[0] if addendum else ""]
            original = name._replace(slug=_LANGUAGE.sub("", name.slug), ending="")
            group.setdefault("".join(original), path)
    return [list(group.values()) for group in groups.values() if len(group) > 1]


class Named(NamedTuple):
    """What a record can be called by."""

    path: str
    #: The qualifier of its ADR folder.
    folder: str
    #: Its id where no number is its alone: the qualifier and its path in the folder.
    plain_id: str
    number: int | None
    #: With the team's own prefix, as in `ARCH-001`; else empty.
    own_id: str
    title: str

    @classmethod
    def of(cls, workspace: Workspace, parsed: ParsedRecord) -> Named:
        record, path = parsed.record, str(parsed.record.path)
        folder = workspace.folder_of(path)
        plain_id = folder.qualifier + folder.inner(path).rpartition("../")[2]
        return cls(path, folder.qualifier, plain_id, record.number, parsed.own_id, record.title)


class Succession(NamedTuple):
    """That the record at the path `new` replaces the one at `old`."""

    old: str
    new: str
    #: The line on which each says so, or 0.
    old_line: int
    new_line: int
    #: Either also says that only a part changed.
    is_partial: bool


def ids_of(records: Iterable[Named]) -> dict[str, str]:
    """By path. Of several with one prefix and number, only the main record goes by them."""
    ids = {}
    sharing = defaultdict(list)
    for record in records:
        ids[record.path] = record.plain_id
        if record.number is not None:
            sharing[record.folder, prefix_of(record.own_id), record.number].append(record)
    for (folder, _, number), group in sharing.items():
        main, *others = _main_records(group)
        if not others:
            ids[main.path] = folder + (main.own_id or numbered_id(number))
    return ids


def _main_records(group: Sequence[Named]) -> Sequence[Named]:
    """Without annexes, translations, and pages that have the number only in a heading."""
    main = [each for each in group if number_of(each.path) is not None and not is_annex(each.path)]
    return main or group


class LinkResolver:
    """A link may give a file's name, a number and some words. Where they differ, the name and the
    words are trusted over the number, which is what goes stale.
    """

    def __init__(
        self, workspace: Workspace, records: Iterable[ParsedRecord], other_pages: Container[str]
    ) -> None:
        self.records = {str(parsed.record.path): parsed for parsed in records}
        self.named = {path: Named.of(workspace, each) for path, each in self.records.items()}
        self.ids = ids_of(self.named.values())
        self._other_pages = other_pages
        self._by_number: dict[int | None, list[Named]] = defaultdict(list)
        self._by_name: dict[str, list[Named]] = defaultdict(list)
        self._by_words: dict[str, list[Named]] = defaultdict(list)
        for each in self.named.values():
            name = record_name(each.path)
            self._by_number[each.number] += [each] * (each.number is not None)
            self._by_name[name.casefold()].append(each)
            for words in {_words(each.title), _words(slug_of(name))} - {""}:
                self._by_words[words].append(each)

    @cached_property
    def successions(self) -> dict[tuple[str, str], Succession]:
        """By the old and the new record's path."""
        lines: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
        amended = set()
        for path, parsed in self.records.items():
            for link in parsed.references:
                if link.kind is LinkKind.RELATES or not (other := self._resolve(path, link)[1]):
                    continue
                by_new = link.kind in (LinkKind.SUPERSEDES, LinkKind.AMENDS)
                pair = (other, path) if by_new else (path, other)
                if link.kind in (LinkKind.AMENDS, LinkKind.AMENDED_BY):
                    amended.add(pair)
                else:
                    lines[pair][by_new] = lines[pair][by_new] or link.line
        return {
            pair: Succession(*pair, at[0], at[1], pair in amended) for pair, at in lines.items()
        }

    def targets(self, source: str, link: Reference) -> list[str]:
        """The paths that a link in `source` may mean: one, unless it dangles or is ambiguous."""
        found, is_sure = self._match(source, link)
        if is_sure:
            return found
        answering = [path for path in found if self._answers(path, source, link.kind)]
        return answering or self._stated_elsewhere(source, link) or found

    def identify(self, source: str, link: Reference) -> str:
        """The id that a link stands for, or else what it calls its target."""
        return self._resolve(source, link)[0]

    def _resolve(self, source: str, link: Reference) -> tuple[str, str | None]:
        """As `identify`, with the path of the record that has that id, if one does."""
        found = self.targets(source, link)
        if len(found) == 1:
            return self.ids[found[0]], found[0]
        if link.path and (link.number is None or self.leads_elsewhere(link)):
            return link.path, None
        name = (link.folder or "") + (own_id(link.text) or numbered_id(link.number or 0))
        numbered = self._by_number.get(link.number, [])
        return name, next((each.path for each in numbered if self.ids[each.path] == name), None)

    def leads_elsewhere(self, link: Reference) -> bool:
        """Whether it is to another project, or to a page that is not a record."""
        return link.folder is None or bool(link.path and link.path in self._other_pages)

    def _match(self, source: str, link: Reference) -> tuple[list[str], bool]:
        """The candidates, and whether more than a number speaks for them."""
        written = _ID_AND_WORDS.match(link.text)
        assert written is not None
        if link.path and (record := self.named.get(link.path)):
            said = int(written["number"] or -1)
            is_at_odds = written["words"] and said not in (-1, record.number)
            titled = self._titled(record.folder, written["words"]) if is_at_odds else []
            return [each.path for each in titled if each.number == said] or [record.path], True
        name = record_name(link.path or "")
        if link.folder is None:
            # A URL or a far folder may hold another project's records, so the name must agree.
            same = self._by_name.get(name.casefold(), [])
            return [each.path for each in same if each.number is not None], True
        if self.leads_elsewhere(link):
            return [], True
        number = number_of(name) if link.number is None and own_id(name) == name else link.number
        numbered = _in(link.folder, self._by_number.get(number, []))
        if name and len(same := _in(link.folder, self._by_name.get(name.casefold(), []))) == 1:
            return [same[0].path], True
        for words in filter(None, (slug_of(name), written["words"])):
            if len(numbered) == 1 and _is_about(numbered[0], words, wholly=True):
                return [numbered[0].path], True
            titled = [each for each in self._titled(link.folder, words) if each.path != source]
            titled = [each for each in titled if each in numbered] or titled
            fits_number = any(_is_about(each, words) for each in numbered)
            if len(titled) == 1 and (titled[0] in numbered or not fits_number):
                return [titled[0].path], True
        return self._likeliest(source, numbered, own_id(name) or written["id"] or ""), False

    def _likeliest(self, source: str, found: Sequence[Named], written_id: str) -> list[str]:
        """Among records with one number: by the prefix, then by the series of the source."""
        named = prefix_of(own_id(written_id))
        if (
            named
            and (origin := self.named.get(source))
            and prefix_of(origin.own_id) not in ("", named)
        ):
            # From API-2, a link to DB-7 is no link to API-7.
            found = [each for each in found if prefix_of(each.own_id) == named]
        if len(found) > 1:
            own = None if re.search("[A-Za-z]", written_id) else self.named.get(source)
            prefix = prefix_of(own.own_id if own else written_id)
            found = _narrowed(found, lambda each: prefix_of(each.own_id) == prefix)
            found = _main_records(_narrowed(found, lambda each: each.path != source))
        if len(found) > 1:
            series = series_of(each.path for each in _in(found[0].folder, self.named.values()))
            found = _narrowed(found, lambda each: series.get(each.path) == series.get(source))
        return [each.path for each in found]

    def _stated_elsewhere(self, source: str, link: Reference) -> list[str]:
        """Where front matter and text each name one successor, they mean the same record."""
        is_doubtful = link.kind is LinkKind.SUPERSEDED_BY or (
            link.kind is LinkKind.SUPERSEDES and link.path
        )
        pair = [each for each in self._links_in(source) if each.kind is link.kind]
        others = [each for each in pair if each[:3] != link[:3]]
        if not is_doubtful or len(others) != 1 or sum(e.in_front_matter for e in pair) != 1:
            return []
        found, is_sure = self._match(source, others[0])
        if len(pair) != 2 or len(found) != 1:
            return []
        is_trusted = is_sure or others[0].in_front_matter
        return found if is_trusted or self._answers(found[0], source, link.kind) else []

    def _answers(self, other: str, source: str, kind: LinkKind) -> bool:
        return any(
            each.kind is INVERSE[kind] and source in self._match(other, each)[0]
            for each in self._links_in(other)
        )

    def _titled(self, folder: str, words: str) -> list[Named]:
        return _in(folder, self._by_words.get(_words(words), []))

    def _links_in(self, path: str) -> list[Reference]:
        return self.records[path].references if path in self.records else []


def _narrowed(found: Sequence[Named], fits: Callable[[Named], bool]) -> Sequence[Named]:
    return list(filter(fits, found)) or found


def _is_about(record: Named, words: str, *, wholly: bool = False) -> bool:
    """Whether its title or name has most of the words, or all of them."""
    wanted, own = _words(words).split(), _words(f"{record.title} {record.path}").split()
    shared = sum(word in own for word in wanted)
    return 2 * shared > len(wanted) and (shared == len(wanted) or not wholly)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _in(folder: str, records: Iterable[Named]) -> list[Named]:
    return [each for each in records if each.folder == folder]


def stored_records(db: SealedConnection) -> Iterator[ParsedRecord]:
    """As their files read, from the catalog's index."""
    sql = "SELECT fields, content, sections, details FROM records ORDER BY path"
    for fields, text, sections, details in db.execute(sql):
        links, *rest = json.loads(details)
        references = [Reference(LinkKind(kind), *link) for kind, *link in links]
        passages = list(map(Passage._make, json.loads(sections)))
        yield ParsedRecord(ADREntity.model_validate_json(fields), text, passages, references, *rest)


def stored_resolver(db: SealedConnection, workspace: Workspace) -> LinkResolver:
    others = {path for (path,) in db.execute("SELECT path FROM files WHERE reason IS NOT NULL")}
    return LinkResolver(workspace, stored_records(db), others)
