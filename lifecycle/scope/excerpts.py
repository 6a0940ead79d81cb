"""The part of a decision that bears on a file."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Final

from lifecycle.codebase.files import read_source, stamp_of
from lifecycle.codebase.terms import Terms, file_terms, is_pair, name_terms
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Fields
from lifecycle.text.lines import shorten

_MOST_CHARS: Final = 400
_FRAGMENT_CHARS: Final = 25
_EMPTY_CHARS: Final = 60
_NAME_WORDS: Final = 4
_READ_CHARS: Final = 6_000
#: A decision that says no more than this, such as "Option 1", needs the rest of its record.
_EMPTY: Final = (
    r"(?i)\W*(?:(?:chosen |see )?(?:option|alternative|approach|proposal)\W*\w{0,2}\W*){0,2}"
)
_OPTION_LABEL: Final = r"^(?i:option|alternative) #?(?:\d\d?|[A-Z]) ?[:.)–—-]+ +(?=\S)"
_NO_PART: Final = r"(?i)status|date|change ?log|authors?|deciders|references|links|alternatives?\b"
_SENTENCE_END: Final = r"(?<=\w\w[.!?])\s+(?![a-z])(?:[-*]\s)?|(?<=[。！？])|(?:^|\s)[-*]\s"


def excerpt(catalog: Catalog, fields: Fields, place: str) -> str:
    """A short decision whole. Of a long one, its start and what the file has most of."""
    decision = fields["decision"][: _READ_CHARS if place else 4 * _MOST_CHARS]
    if len(decision) <= _MOST_CHARS and not re.fullmatch(_EMPTY, decision[:_EMPTY_CHARS]):
        return _with_reason(decision, fields["rationale"])
    from lifecycle.text.passages import passages, plain, without_code

    prose = plain(without_code(decision))
    if len(prose) < _EMPTY_CHARS:
        text = without_code(catalog.text(fields["path"])[:_READ_CHARS])
        found = passages(text, _READ_CHARS)
        prose = " ".join(p.text for p in found if not re.match(_NO_PART, p.heading)) or prose
    root = catalog.workspace.root
    in_file = _terms_of(root, place, stamp_of(str(root / place))) if place else {}
    if in_file.keys().isdisjoint(name_terms(prose) if place else ()):
        return shorten(prose, _MOST_CHARS) or decision
    return _chosen([each for each in re.split(_SENTENCE_END, prose) if each.strip()], in_file)


def _with_reason(decision: str, rationale: str) -> str:
    """A chosen option's bare name, such as "Option 5: Next.js", says little without its reason."""
    decision = re.sub(_OPTION_LABEL, "", decision)
    is_sentence = len(decision.split()) > _NAME_WORDS or decision[-1:] in ".!。"
    if is_sentence or not rationale or rationale[:20].casefold() in decision.casefold():
        return decision
    from lifecycle.text.passages import plain

    reason = re.sub(r"(?m)^\s*[-*] +(.*?)[.;,]?$", r"\1;", rationale[: 2 * _MOST_CHARS])
    return shorten(f"{decision}. Why: {plain(reason).rstrip(';')}", _MOST_CHARS)


@lru_cache(maxsize=4)
def _terms_of(root: Path, place: str, stamp: str) -> Terms:
    """`stamp` only keeps an old reading from being used."""
    return file_terms(place, read_source(root, place).text)


def _chosen(sentences: list[str], in_file: Terms) -> str:
    shared = [in_file.keys() & name_terms(each) for each in sentences]
    having = Counter(term for terms in shared for term in terms)

    def bearing(at: int) -> float:
        worth = (
            min(in_file[t], 9) ** 0.5 * (1 + is_pair(t)) / having[t] ** 0.5 for t in shared[at]
        )
        return float(sum(worth) / (len(sentences[at]) + 100) ** 0.5)

    # The first sentence mostly says what was decided.
    ranked = sorted(range(len(sentences)), key=lambda at: (at > 0, -bearing(at), at))
    kept: dict[int, str] = {}
    room = _MOST_CHARS
    for at in ranked[:4]:
        sentence = shorten(sentences[at], _MOST_CHARS // 2 - 4)
        if len(sentence) + 3 > room or (kept and len(sentence) < _FRAGMENT_CHARS):
            continue
        kept[at] = sentence
        room -= len(sentence) + 3
    return " ".join(
        kept[at] if at - 1 in kept or not at else f"… {kept[at]}" for at in sorted(kept)
    )
