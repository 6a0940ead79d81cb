"""Choosing the records that bear on a change, and the passages of each that a reviewer needs."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from heapq import nlargest
from itertools import pairwise
from typing import Any, Final, NamedTuple

from detectors.redaction import redact
from detectors.words import STOP_WORDS, TOKENIZER, split, with_name_parts
from lifecycle.assist.protocol import size_of
from lifecycle.codebase.citations import Citations
from lifecycle.context.governing import governing
from lifecycle.core.adr.vocabulary import LinkKind
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import now_in_force
from lifecycle.records.views import Summary
from lifecycle.search.word_index import WordIndex

#: How many records are read closely, and how many of them are given.
_CANDIDATES: Final = 30
_MOST_GIVEN: Final = 10
_LEAST_CHARS: Final = 1_300
_PASSAGE_CHARS: Final = 450
_MOST_TERMS: Final = 250
#: As much as the first place in one ranking.
_SCOPE_VOTE: Final = 0.25
_GAP: Final = "[…]"
#: Headings, as records usually word them, over what binds and over what only explains.
_BINDS: Final = re.compile(r"(?i)decision|rule|amend|addend|exception|update|constraint|don't")
_EXPLAINS: Final = re.compile(r"(?i)context|alternativ|option|reference|related|background")
_DEMANDS: Final = re.compile(r"(?i)\b(?:must|shall|never|always|don.t|do not|forbid|prohibit)")


class _Passage(NamedTuple):
    #: The heading above it, and that of the main section which it is in.
    heading: str
    section: str
    text: str

    @property
    def weight(self) -> float:
        headings = f"{self.section} {self.heading}"
        place = 0.6 if _EXPLAINS.search(headings) else 1.4 if _BINDS.search(headings) else 1.0
        return place * (1.3 if _DEMANDS.search(self.text) else 1.0)


class Excerpts:
    def __init__(
        self,
        catalog: Catalog,
        records: Mapping[str, Summary],
        *,
        files: Mapping[str, str],
        added: Sequence[str],
        removed: Sequence[str],
        around: Sequence[str],
    ) -> None:
        """`files` holds the new text of each changed file, and the rest are its diff's lines."""
        self._catalog, self._records, self._files = catalog, records, files
        self._diff = "\n".join([*added, *removed, *around])
        gained, lost = _terms(added), _terms(removed)
        changed = gained + lost
        # What only one side has is what the change is about.
        differing = [term for term, _ in changed.most_common() if not (gained[term] and lost[term])]
        nearby = [*_terms(files), *(term for term, _ in (changed + _terms(around)).most_common())]
        self._queries = [
            " OR ".join(f'"{term}"' for term in terms[:_MOST_TERMS])
            for terms in (differing, nearby)
            if terms
        ]
        self._passages: dict[str, list[_Passage]] = {}
        self._scores: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))

    def ranked(self) -> list[str]:
        """Every record's path, likeliest to be broken first."""
        votes = self._votes()
        self._score(_best(votes)[:_CANDIDATES])
        best = {
            path: sum(score / at for at, score in enumerate(nlargest(3, scores.values()), 1))
            for path, scores in self._scores.items()
        }
        _vote(votes, _best(best), 2)
        ranked: dict[str, None] = {}
        for path in _best(votes)[:_MOST_GIVEN]:
            ranked |= dict.fromkeys([path, *self._amendments(path)])
        return list(dict.fromkeys([*ranked, *_best(votes), *self._records]))

    def of(self, paths: Sequence[str], room: int, *, evenly: bool = False) -> list[dict[str, Any]]:
        """As many of these records as fit, whole where that is possible. The first get most."""
        count = len(paths) if evenly else min(len(paths), _MOST_GIVEN, room // _LEAST_CHARS)
        if evenly:
            self._score(paths)
        weights = {path: 1 if evenly else 1 / (at + 3) for at, path in enumerate(paths[:count])}
        views = {}
        # Short ones first, so that what they leave goes to the rest.
        for path in sorted(weights, key=lambda each: len(self._catalog.text(each)) / weights[each]):
            share = int(room * weights[path] / sum(weights.values()))
            views[path] = self._view(path, share)
            room -= size_of(views[path]) + 2
            del weights[path]
        for path in paths[count:]:
            if len(self._catalog.text(path)) > room:
                break
            if size_of(view := self._view(path, room)) > room:
                break
            views[path], room = view, room - size_of(view) - 2
        return [views[path] for path in paths if path in views]

    def _votes(self) -> dict[str, float]:
        """From each kind of evidence about whole records: words, citations and paths."""
        votes: dict[str, float] = defaultdict(float)
        index = WordIndex(self._catalog)
        for query in self._queries:
            docs = index.best(query, None, 4 * _CANDIDATES)
            paths = index.paths(docs)
            _vote(votes, (paths[doc] for doc in docs if paths[doc] in self._records), 0.7)
        _vote(votes, self._cited([self._diff]), 3)
        _vote(votes, self._cited(self._files.values()), 1)
        # Only declared scopes: inferring links is slow on a fresh clone, and ranks no better.
        governed = governing(self._catalog, self._files, infer=False).values()
        for record in {link.record for links in governed for link in links} & self._records.keys():
            votes[record] += _SCOPE_VOTE
        return votes

    @cached_property
    def _citations(self) -> Citations:
        return Citations(self._catalog.summaries())

    def _cited(self, texts: Iterable[str]) -> Iterator[str]:
        """The most often cited first. A citation of a superseded record is one of its successor."""
        cited = Counter(each.record for text in texts for each in self._citations.find(text))
        for path, _ in cited.most_common():
            if path and path in self._records:
                yield path
            elif path:
                successors = now_in_force(self._catalog, self._catalog.summary(path))
                yield from (each["file"] for each in successors if each["file"] in self._records)

    def _amendments(self, path: str) -> list[str]:
        links = self._catalog.record(path)["links"]
        later = (link["target"] for link in links if link["kind"] == LinkKind.AMENDED_BY)
        return [p for p in map(self._catalog.path_of, later) if p and p in self._records][-2:]

    def _passages_of(self, path: str) -> list[_Passage]:
        if path not in self._passages:
            self._passages[path] = list(_cut(self._catalog.text(path)))
        return self._passages[path]

    def _score(self, paths: Sequence[str]) -> None:
        """Score each passage of these records by the words that it shares with the change."""
        places = [(path, at) for path in paths for at in range(len(self._passages_of(path)))]
        texts = (with_name_parts(self._passages[path][at].text) for path, at in places)
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute(f"CREATE VIRTUAL TABLE passages USING fts5 (text, {TOKENIZER})")
            db.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(texts))
            for query in self._queries:
                sql = "SELECT rowid, -bm25(passages) FROM passages WHERE passages MATCH ?"
                rows = db.execute(sql, (query,)).fetchall()
                top = max((score for _, score in rows), default=0) or 1
                for row, score in rows:
                    path, at = places[row]
                    self._scores[path][at] += score / top * self._passages[path][at].weight

    def _view(self, path: str, room: int) -> dict[str, Any]:
        record, fields = self._records[path], self._catalog.stored_fields(path)
        view: dict[str, Any] = {"id": record["id"], "title": record["title"][:200]}
        view["status"] = record["status"]
        for name in ("summary", "checks", "caveats"):
            if (value := fields.get(name)) and size_of([view, value]) < room * 2 // 3:
                view[name] = value
        room -= size_of(view) + 14
        text = self._catalog.text(path)
        if size_of(text) > room or size_of(text := redact(text)) > room:
            text = self._excerpt(path, room)
        return view | {"text": text}

    def _excerpt(self, path: str, room: int) -> str:
        """The start of the decision, then the best passages that fit, in the record's order."""
        passages, scores = self._passages_of(path), self._scores[path]
        deciding = (at for at, each in enumerate(passages) if "decision" in each.section.lower())
        opening = next((at for at in deciding if passages[at].weight > 1.3), 0)

        def worth(at: int) -> float:
            """For its length, or examples would crowd out the rules."""
            length = max(len(passages[at].text), _PASSAGE_CHARS)
            return float((scores[at] + passages[at].weight ** 2 / 10) / length**0.5)

        order = sorted(range(len(passages)), key=lambda at: (at != opening, -worth(at)))
        chosen = {}
        for at in order:
            if size_of(passages[at].text) < room:
                text = redact(passages[at].text)
                if (size := size_of([passages[at].heading, text, _GAP])) <= room:
                    chosen[at], room = text, room - size
        lines, heading, last = [], "", -1
        for at in sorted(chosen):
            lines += [_GAP] if at > last + 1 else []
            lines += [passages[at].heading] if passages[at].heading != heading else []
            lines.append(chosen[at])
            heading, last = passages[at].heading, at
        return "\n".join([*lines, _GAP])


def _best(scores: Mapping[str, float]) -> list[str]:
    return sorted(scores, key=lambda path: -scores[path])


def _vote(votes: dict[str, float], ranked: Iterable[str], weight: float) -> None:
    """Rankings are joined by position, since their scores have no common scale."""
    for at, path in enumerate(dict.fromkeys(ranked)):
        votes[path] += weight / (at + 4)


def _terms(lines: Iterable[str]) -> Counter[str]:
    """Words, the parts of names, and neighbouring pairs such as `json parse`."""
    terms: Counter[str] = Counter()
    for line in lines:
        for row in with_name_parts(line).split("\n"):
            words = [word for word in split(row) if not word.isdigit() or len(word) > 2]
            terms.update(word for word in words if len(word) > 2 and word not in STOP_WORDS)
            terms.update(" ".join(p) for p in pairwise(words) if not STOP_WORDS.issuperset(p))
    return terms


def _cut(text: str) -> Iterator[_Passage]:
    """Paragraphs and list items, packed up to a size. Code stays in: it holds the names."""
    heading = section = packed = ""
    is_code = False
    for block in re.split(r"\n(?=\n|#{1,6} | {0,3}(?:[-*+]|\d+\.) )", text):
        first, _, rest = block.strip("\n").partition("\n")
        if not is_code and re.match(r"#{1,6} ", first):
            yield from [_Passage(heading, section, packed)] if packed else []
            heading, packed, block = first[:120], "", rest
            section = section if first.startswith("###") else heading
        is_code ^= bool(len(re.findall(r"(?m)^\s*```", block)) % 2)
        for start in range(0, len(block := block.strip("\n")), 3 * _PASSAGE_CHARS):
            piece = block[start : start + 3 * _PASSAGE_CHARS]
            # A line that ends in a colon stays with the list or table that it opens.
            if len(packed) > 80 and packed[-1] != ":" and len(packed + piece) > _PASSAGE_CHARS:
                yield _Passage(heading, section, packed)
                packed = ""
            packed = f"{packed}\n{piece}".lstrip("\n")
    yield from [_Passage(heading, section, packed)] if packed else []
