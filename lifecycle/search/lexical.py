"""Ranking by words: a quick pass over every record, then a closer scoring of the best."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import closing
from typing import Final

from lifecycle.records.catalog import Catalog
from lifecycle.search.terms import Term, Terms
from lifecycle.search.word_index import WordIndex
from lifecycle.text.passages import passages, plain
from lifecycle.text.words import TOKENIZER, with_name_parts

#: How many records of the quick pass are scored field by field.
_SCORED: Final = 60
# A word counts 1 at most in the body, however often it is there.
IN_TITLE: Final = 0.5
IN_GIST: Final = 0.3
_PASSAGE_CHARS: Final = 320
_MOST_CHARS_READ: Final = 100_000
#: What FTS5's BM25 tends to as a word is repeated: k1 + 1.
_SATURATED: Final = 2.2


def rank(
    index: WordIndex, terms: Terms, among: Collection[int] | None, limit: int
) -> dict[str, float]:
    """Scores by path, for at least `limit` records if so many match."""
    if not terms.words:
        return {}
    docs = index.best(terms.any_word, among, max(limit, _SCORED))
    size = index.size()
    scores: dict[int, float] = defaultdict(float)
    for term in (*terms.words, *terms.phrases):
        # FTS5 gives no weight to a word that half of the records hold, which in a small folder
        # is most of what matters. Its weight is divided out, and the term's own is used.
        rarity = max(math.log((size - term.holders + 0.5) / (term.holders + 0.5)), 1e-6)
        for doc, title, gist, body in index.bm25(term.expression, docs):
            found = body / rarity / _SATURATED + IN_TITLE * bool(title) + IN_GIST * bool(gist)
            scores[doc] += term.weight * found
    return {path: scores[doc] for doc, path in index.paths(docs).items()}


def best_passages(catalog: Catalog, paths: Sequence[str], terms: Sequence[Term]) -> dict[str, str]:
    """For each record, the passage that holds most of the question, if any holds some."""
    cut = [
        (path, passage)
        for path in paths
        for passage in passages(catalog.text(path)[:_MOST_CHARS_READ], _PASSAGE_CHARS)
    ]
    scores: dict[int, float] = defaultdict(float)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE parts USING fts5 (text, content = '', {TOKENIZER})")
        db.executemany(
            "INSERT INTO parts (rowid, text) VALUES (?, ?)",
            [(at, with_name_parts(passage.text)) for at, (_, passage) in enumerate(cut)],
        )
        for term in terms:
            for (at,) in db.execute("SELECT rowid FROM parts(?)", (term.expression,)):
                scores[at] += term.weight
    openings = {p: plain(catalog.stored_fields(p)["decision"][:300])[:40] for p in paths}
    # Of equal passages, the decision itself says more than the list of options that repeats it.
    deciding = {
        at
        for at, (path, passage) in enumerate(cut)
        if openings[path] in passage.text and not passage.text.startswith(("* ", "- "))
    }
    best: dict[str, str] = {}
    for at in sorted(scores, key=lambda at: (-scores[at], at not in deciding, at)):
        path, passage = cut[at]
        best.setdefault(path, passage.text)
    return best
