"""Which record a link means. The catalog, the writers, `check` and the site all ask here."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Final

from lifecycle.core.adr.vocabulary import INVERSE, LinkKind, numbered_id
from lifecycle.project.record_names import DATE_IN_NAME, number_of, number_span, own_id, record_name
from lifecycle.records.ids import Named, ids_of, main_records, prefix_of
from lifecycle.records.series import Series, series_of

if TYPE_CHECKING:
    from lifecycle.records.formats.parsed import Reference

#: An id, and the words after it up to the end of their clause.
_ID_AND_WORDS: Final = re.compile(
    r"[\W_]*(?:[a-z][\w./-]*:(?=[A-Z]))?"
    r"(?P<id>(?:[A-Za-z]+[-‑_ ]){0,3}[A-Za-z]*#?(?P<number>\d{1,9})\b)?"
    r"[\W_]*(?P<words>.*?)(?:[)\];]|\.(?!\w)|,? (?:and )?[A-Z]+-\d|$)"
)


#: The kinds of alias. Each alias starts with its kind.
PATH, NUMBER, _NAME, _WORDS = "p", "#", "n", "w"


def aliases_of(record: Named) -> list[str]:
    """What a link may call the record, besides its path."""
    name = record_name(record.path)
    words = {_words(record.title), _words(_slug(name))} - {""}
    numbers = [] if record.number is None else [f"{NUMBER}{record.number}"]
    return [*numbers, _NAME + name.casefold(), *(_WORDS + each for each in words)]


class Resolver(ABC):
    """A link may give a file's name, a number and some words. Where they differ, the name and the
    words are trusted over the number, which is what goes stale.
    """

    @abstractmethod
    def _at(self, path: str) -> Named | None: ...

    @abstractmethod
    def _called(self, alias: str) -> Sequence[Named]: ...

    @abstractmethod
    def _all(self) -> Iterable[Named]: ...

    @abstractmethod
    def _id_of(self, path: str) -> str: ...

    @abstractmethod
    def _links_of(self, path: str) -> Sequence[Reference]: ...

    @abstractmethod
    def _is_other_page(self, path: str) -> bool: ...

    def targets(self, source: str, link: Reference) -> list[str]:
        """The paths that a link in `source` may mean: one, unless it dangles or is ambiguous."""
        found, is_sure = self._match(source, link)
        if is_sure:
            return found
        answering = [path for path in found if self._answers(path, source, link.kind)]
        return answering or self._stated_elsewhere(source, link) or found

    def identify(self, source: str, link: Reference) -> str:
        """The id that a link stands for, or else what it calls its target."""
        return self.resolve(source, link)[0]

    def resolve(self, source: str, link: Reference) -> tuple[str, str | None]:
        """As `identify`, with the path of the record that has that id, if one does."""
        found = self.targets(source, link)
        if len(found) == 1:
            return self._id_of(found[0]), found[0]
        if link.path and (link.number is None or self.leads_elsewhere(link)):
            return link.path, None
        name = (link.folder or "") + (own_id(link.text) or numbered_id(link.number or 0))
        numbered = self._called(f"{NUMBER}{link.number}")
        return name, next((each.path for each in numbered if self._id_of(each.path) == name), None)

    def leads_elsewhere(self, link: Reference) -> bool:
        """Whether it is to another project, or to a page that is not a record."""
        return link.folder is None or bool(link.path and self._is_other_page(link.path))

    def _match(self, source: str, link: Reference) -> tuple[list[str], bool]:
        """The candidates, and whether more than a number speaks for them."""
        written = _ID_AND_WORDS.match(link.text)
        assert written is not None
        if link.path and (record := self._at(link.path)):
            said = int(written["number"] or -1)
            is_at_odds = written["words"] and said not in (-1, record.number)
            titled = self._titled(record.folder, written["words"]) if is_at_odds else []
            return [each.path for each in titled if each.number == said] or [record.path], True
        if link.folder is None:
            return self._named_in(link), True
        if self.leads_elsewhere(link):
            return [], True
        name = record_name(link.path or "")
        number = number_of(name) if link.number is None and own_id(name) == name else link.number
        numbered = [] if number is None else self._in(link.folder, f"{NUMBER}{number}")
        if name and len(same := self._in(link.folder, _NAME + name.casefold())) == 1:
            return [same[0].path], True
        for words in filter(None, (_slug(name), written["words"])):
            # The usual case, and one that needs no index of every title.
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
        if named and (origin := self._at(source)) and prefix_of(origin.own_id) not in ("", named):
            # From API-2, a link to DB-7 is no link to API-7.
            found = [each for each in found if prefix_of(each.own_id) == named]
        if len(found) > 1:
            own = None if re.search("[A-Za-z]", written_id) else self._at(source)
            prefix = prefix_of(own.own_id if own else written_id)
            found = _narrowed(found, lambda each: prefix_of(each.own_id) == prefix)
            found = main_records(_narrowed(found, lambda each: each.path != source))
        if len(found) > 1:
            series = self._series_of(source)
            found = _narrowed(found, lambda each: self._series_of(each.path) == series)
        return [each.path for each in found]

    def _stated_elsewhere(self, source: str, link: Reference) -> list[str]:
        """Where front matter and text each name one successor, they mean the same record."""
        is_doubtful = link.kind is LinkKind.SUPERSEDED_BY or (
            link.kind is LinkKind.SUPERSEDES and link.path
        )
        pair = [each for each in self._links_of(source) if each.kind is link.kind]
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
            for each in self._links_of(other)
        )

    def _named_in(self, link: Reference) -> list[str]:
        """A URL or a far folder may hold another project's records, so the name must agree."""
        name = record_name(link.path or "").casefold()
        found = self._called(_NAME + name)
        return [each.path for each in found if each.number is not None]

    def _titled(self, folder: str, words: str) -> list[Named]:
        return self._in(folder, _WORDS + _words(words))

    def _in(self, folder: str, alias: str) -> list[Named]:
        return [each for each in self._called(alias) if each.folder == folder]

    def _series_of(self, path: str) -> Series | None:
        return self._series.get(path)

    @cached_property
    def _series(self) -> dict[str, Series]:
        by_folder = defaultdict(list)
        for record in self._all():
            by_folder[record.folder].append(record.path)
        return {path: s for paths in by_folder.values() for path, s in series_of(paths).items()}


class LinkResolver(Resolver):
    """For records that are all in memory."""

    def __init__(
        self,
        records: Iterable[Named],
        references: Mapping[str, Sequence[Reference]],
        other_files: Container[str] = (),
    ) -> None:
        """`references` holds each record's links, and `other_files` the other pages."""
        self._records = {record.path: record for record in records}
        self._references = references
        self._other_files = other_files
        self.ids = ids_of(self._records.values())

    def _at(self, path: str) -> Named | None:
        return self._records.get(path)

    def _called(self, alias: str) -> Sequence[Named]:
        return self._by_alias.get(alias, ())

    def _all(self) -> Iterable[Named]:
        return self._records.values()

    def _id_of(self, path: str) -> str:
        return self.ids[path]

    def _links_of(self, path: str) -> Sequence[Reference]:
        return self._references.get(path, ())

    def _is_other_page(self, path: str) -> bool:
        return path in self._other_files

    @cached_property
    def _by_alias(self) -> dict[str, list[Named]]:
        groups = defaultdict(list)
        for record in self._records.values():
            for alias in aliases_of(record):
                groups[alias].append(record)
        return groups


def _narrowed(found: Sequence[Named], fits: Callable[[Named], bool]) -> Sequence[Named]:
    return list(filter(fits, found)) or found


def _is_about(record: Named, words: str, *, wholly: bool = False) -> bool:
    """Whether its title or name has most of the words, or all of them."""
    wanted, own = _words(words).split(), _words(f"{record.title} {record.path}").split()
    shared = sum(word in own for word in wanted)
    return 2 * shared > len(wanted) and (shared == len(wanted) or not wholly)


def _slug(name: str) -> str:
    span = number_span(name)
    return name[span[1] :] if span else DATE_IN_NAME.sub("", name)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
