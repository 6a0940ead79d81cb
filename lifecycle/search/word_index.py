"""The full-text index, and a question as weighted terms to look up in it.

Each term is quoted, so nothing that a user types is query syntax.
"""

import json
import math
import re
from collections.abc import Iterable
from itertools import compress, pairwise
from typing import ClassVar, Final, NamedTuple

from detectors.words import ASKING_WORDS, STOP_WORDS, TOKENIZER, is_unspaced, split, with_name_parts
from lifecycle.project.cache import SealedConnection
from lifecycle.records.catalog import FeatureTables
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import Fields

#: What a word adds in each part of a `Gist`. In the body it counts 1 at most.
BONUSES: Final = {"title": 0.5, "choice": 0.9, "decision": 0.1, "problem": 0.25}
# The plus keeps SQLite from running the whole match again for each listed row.
_AMONG: Final = "+rowid IN (SELECT value FROM json_each(?))"

_SHORTEST_STEM: Final = 3
_LONGEST_ENDING: Final = 3
#: Arabic and Hebrew join the article, "and" and some prepositions to the next word. Longest first.
_JOINED: Final = {
    "[\u0621-\u064a]": "وال بال فال كال لل ال و ب ل".split(),  # noqa: SIM905
    "[\u05d0-\u05ea]": "וה שה מה ה ו ב ל מ ש".split(),  # noqa: SIM905
}
LAST_LATIN: Final = "\u024f"

_GROUPS: Final = """
    kubernetes k8s; database db datastore; postgresql postgres; mongodb mongo; javascript js;
    typescript ts; golang go; repository repo; configuration config settings; environment env;
    authentication auth authn login; authorization auth authz permissions;
    documentation docs; application app; production prod; development dev; directory folder dir;
    infrastructure infra; dependency deps; library lib package; certificate cert; tls ssl https;
    internationalization i18n translation; accessibility a11y; observability o11y monitoring;
    organization org; transaction tx txn; identifier id; specification spec; administrator admin;
    parameter param argument; variable var; asynchronous async; message msg;
    broker queue messaging; frontend ui;
    delete remove erase; error failure exception; secret credential password;
    upgrade update; speed performance fast; cost price expensive; machine server instance vm;
    store storage persist; deploy release ship; format style convention; image container;
    alert alarm notification; outbound egress; inbound ingress; diagram chart picture
"""
BRITISH: Final = (("isation", "ization"), ("ise", "ize"), ("ising", "izing"), ("our", "or"))

#: A long question is searched by its rarest words.
_MOST_TERMS: Final = 32
_MOST_WORDS: Final = 200
#: Past this many words, a text says enough without guesses at other spellings, which are slow.
_SHORT: Final = 16
_PREFIX_LETTERS: Final = 4
GUESS_WEIGHT: Final = 0.5
PAIR_WEIGHT: Final = 0.4
SYNONYM_WEIGHT: Final = 0.5
ASKING_WEIGHT: Final = 0.4
QUOTE_WEIGHT: Final = 2.0
#: One wrong letter in six.
_ALIKE: Final = 0.83
_QUOTED: Final = re.compile(r'["“]([^"“”]+)["”]')


class Match(NamedTuple):
    """A record that holds a term."""

    doc: int
    #: FTS5's BM25 score in the body.
    in_body: float
    #: What the parts of its gist that hold the term add.
    bonus: float


class WordIndex(FeatureTables):
    TABLES: ClassVar = {
        "words": "CREATE VIRTUAL TABLE words USING fts5"
        f" ({', '.join(BONUSES)}, excerpt UNINDEXED, body, {TOKENIZER})"
    }
    SETUP = ("CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row)",)

    def size(self) -> int:
        return int(self.query("SELECT count(*) FROM records")[0][0])

    def count(self, expression: str) -> int:
        return int(self.query("SELECT count(*) FROM words WHERE words MATCH ?", expression)[0][0])

    def best(self, expression: str, among: Iterable[int] | None, limit: int) -> list[int]:
        """A quick first ranking by plain BM25."""
        narrowed = () if among is None else (json.dumps(list(among)),)
        rows = self.query(
            f"SELECT rowid FROM words WHERE words MATCH ? {f'AND {_AMONG}' if narrowed else ''}"
            " ORDER BY bm25(words, 6, 6, 2, 2, 0, 1), rowid LIMIT ?",
            *(expression, *narrowed, limit),
        )
        return [doc for (doc,) in rows]

    def matches(self, expression: str, among: Iterable[int]) -> list[Match]:
        # The body, and then each part of the gist, which scores only if it holds the term.
        rows = self.query(
            "SELECT rowid, -bm25(words, 0, 0, 0, 0, 0, 1),"
            " bm25(words, 1, 0, 0, 0, 0, 0), bm25(words, 0, 1, 0, 0, 0, 0),"
            " bm25(words, 0, 0, 1, 0, 0, 0), bm25(words, 0, 0, 0, 1, 0, 0)"
            f" FROM words WHERE words MATCH ? AND {_AMONG}",
            *(expression, json.dumps(list(among))),
        )
        return [
            Match(doc, in_body, sum(compress(BONUSES.values(), in_parts)))
            for doc, in_body, *in_parts in rows
        ]

    def deciding(self, expression: str) -> set[str]:
        """The paths of the records that hold the term in their title or in what they decide."""
        sql = "SELECT path FROM records WHERE doc IN (SELECT rowid FROM words(?))"
        return {path for (path,) in self.query(sql, f"{{title choice decision}}: {expression}")}

    def excerpt(self, path: str) -> str:
        sql = "SELECT excerpt FROM records JOIN words ON words.rowid = doc WHERE path = ?"
        return "".join(excerpt for (excerpt,) in self.query(sql, path))

    def stems_from(self, start: str) -> list[str]:
        sql = "SELECT term FROM vocabulary WHERE term >= ? AND term < ? || char(1114111)"
        return [term for (term,) in self.query(sql, start, start)]

    def paths(self, docs: Iterable[int]) -> dict[int, str]:
        sql = "SELECT doc, path FROM records WHERE doc IN (SELECT value FROM json_each(?))"
        return dict(self.query(sql, json.dumps(list(docs))))

    def _add(self, db: SealedConnection, doc: int, fields: Fields, text: str) -> None:
        from lifecycle.search.gist import gist_of

        gist = gist_of(fields, self.catalog.sections(fields["path"]))
        # These may be kept only in the bookkeeping section, which `text` leaves out.
        aside = [why_dropped(self.catalog, fields), *fields["caveats"], *fields["learnings"]]
        aside += [*fields["scope"], fields["context"], fields["rationale"]]
        aside += fields["alternatives_considered"]
        body = "\n".join([text, fields["path"], *(part for part in aside if part[:40] not in text)])
        parts = [with_name_parts(getattr(gist, part)) for part in BONUSES]
        db.execute(
            f"INSERT INTO words (rowid, {', '.join(BONUSES)}, excerpt, body)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (doc, *parts, gist.excerpt, with_name_parts(body)),
        )


def is_inflectable(word: str) -> bool:
    return len(word) >= _SHORTEST_STEM and word[0] > LAST_LATIN


def beginnings(word: str) -> list[str]:
    """The word without more and more of its ending. At least three fifths of it stay."""
    shortest = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING, (len(word) * 3 + 4) // 5)
    return [word[:length] for length in range(len(word), shortest - 1, -1)]


def rejoined(word: str) -> list[str]:
    """The word with other particles joined to its front, or with none."""
    particles = next((each for script, each in _JOINED.items() if re.match(script, word)), [])
    bare = [word.removeprefix(particle) for particle in particles if word.startswith(particle)]
    stems = [stem for stem in (word, *bare[:1]) if len(stem) >= _SHORTEST_STEM]
    return sorted({particle + stem for stem in stems for particle in ("", *particles)} - {word})


def groups() -> list[list[str]]:
    return [group.split() for group in _GROUPS.split(";")]


def others_for(word: str) -> list[str]:
    spellings = {word}
    if len(word) > 5:
        for british, american in BRITISH:
            spellings |= {word.replace(british, american), word.replace(american, british)}
    forms = spellings | {spelling.removesuffix("s") for spelling in spellings if len(spelling) > 2}
    alike = {other for group in groups() if forms.intersection(group) for other in group}
    return sorted((alike | spellings) - {word, word.removesuffix("s")})


class Term(NamedTuple):
    #: An FTS5 phrase.
    expression: str
    #: How many records hold it.
    holders: int
    weight: float


class Terms(NamedTuple):
    words: list[Term]
    #: These add to a score but find nothing alone: pairs, quotations and words of asking.
    phrases: list[Term]
    #: How many of the question's words there are, found or not.
    asked: int

    @property
    def any_word(self) -> str:
        return " OR ".join(term.expression for term in self.words)


def terms_of(query: str, index: WordIndex) -> Terms:
    said = _without_run_ends(split(query)[:_MOST_WORDS])
    telling = list(dict.fromkeys([word for word in said if word not in STOP_WORDS] or said))
    weigher = _Weigher(index)
    words = [
        term for word in telling for term in weigher.word(word, is_short=len(telling) <= _SHORT)
    ]
    phrases = []
    pairs = [pair for pair in dict.fromkeys(pairwise(said)) if set(pair) <= set(telling)]
    for first, second in pairs[:_MOST_TERMS]:
        phrases += weigher.phrase(f'"{first} {second}"', PAIR_WEIGHT)
        # "data base" and "front-end" are also written as one word.
        words += weigher.phrase(f'"{first}{second}"', GUESS_WEIGHT)
    for quoted in _QUOTED.findall(query)[:_MOST_TERMS]:
        phrases += weigher.phrase(f'"{" ".join(split(quoted))}"', QUOTE_WEIGHT)
    for word in sorted(ASKING_WORDS.intersection(said).difference(telling)):
        phrases += weigher.phrase(f'"{word}"', ASKING_WEIGHT)
    words.sort(key=lambda term: -term.weight)
    return Terms(words[:_MOST_TERMS], phrases, len(telling))


class _Weigher:
    def __init__(self, index: WordIndex) -> None:
        self._index = index
        self._size = index.size()

    def phrase(self, expression: str, trust: float = 1.0) -> list[Term]:
        """Weighted by its rarity. Empty if no record holds it."""
        count = self._index.count(expression)
        rarity = math.log(1 + (self._size - count + 0.5) / (count + 0.5))
        return [Term(expression, count, trust * rarity)] if count else []

    def word(self, word: str, *, is_short: bool) -> list[Term]:
        if is_unspaced(word):
            return self.phrase(f'"{word}"' if word[1:] else f'"{word}"*')
        if not is_short:
            return self.phrase(f'"{word}"')
        found = self._in_any_form(word) if is_inflectable(word) else self._as_written(word)
        # A rare synonym of a common word says no more than the word does.
        most = sum(term.weight for term in found) * SYNONYM_WEIGHT or math.inf
        for other in others_for(word):
            terms = self.phrase(f'"{other}"', SYNONYM_WEIGHT)
            found += [term._replace(weight=min(term.weight, most)) for term in terms]
        if not found and _is_long(word) and (guess := _nearest(word, self._index)):
            return self.phrase(f'"{guess}"*', GUESS_WEIGHT)
        return found

    def _as_written(self, word: str) -> list[Term]:
        return self._with_longer(word, word if _is_long(word) else "")

    def _in_any_form(self, word: str) -> list[Term]:
        # The longest beginning that finds as many records as any does.
        stem = max(beginnings(word), key=lambda start: self._index.count(f'"{start}"*'))
        joined = [t for form in rejoined(word) for t in self.phrase(f'"{form}"', GUESS_WEIGHT)]
        return self._with_longer(word, stem) + joined

    def _with_longer(self, word: str, start: str) -> list[Term]:
        """The word, and the words that have this start, sharing its weight."""
        exact = self.phrase(f'"{word}"')
        longer = self.phrase(f'"{start}"*', GUESS_WEIGHT) if start else []
        if exact and longer and longer[0].holders > exact[0].holders:
            return [exact[0]._replace(weight=exact[0].weight * (1 - GUESS_WEIGHT)), *longer]
        return exact or longer


def _is_long(word: str) -> bool:
    return len(word) >= _PREFIX_LETTERS and not any(letter.isdigit() for letter in word)


def _without_run_ends(words: list[str]) -> list[str]:
    """The last character of an unspaced run is already in the pair before it."""
    return [
        word
        for before, word in pairwise(["", *words])
        if not (is_unspaced(word) and before[1:] == word)
    ]


def _nearest(word: str, index: WordIndex) -> str | None:
    """For a word that no record holds: a stem that it may be a misspelling or an inflection of."""
    from difflib import SequenceMatcher

    def likeness(stem: str) -> float:
        # Stems have lost their endings, so the word is also compared without its own.
        cuts = {word, word[: max(len(stem), len(word) - 3)]}
        return max(SequenceMatcher(None, stem, cut).ratio() for cut in cuts)

    stems = [s for s in index.stems_from(word[:2]) if len(s) > 4 and abs(len(s) - len(word)) < 4]
    best = max(stems, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None
