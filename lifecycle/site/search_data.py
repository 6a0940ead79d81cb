"""What the site's search works on. `static/search.js` ranks as `adrl search --lexical` does.

Its word lists and weights come from here, so that the two cannot drift apart.
"""

import json
from collections.abc import Mapping
from typing import Any, TypedDict

from lifecycle.search import inflections, lexical, query, synonyms, terms
from lifecycle.search.word_index import GIST_CHARS
from lifecycle.site.decisions import Decisions, Record
from lifecycle.text import words


class Searchable(TypedDict):
    id: str
    number: int | None
    status: str
    title: str
    #: The decision's opening and the tags, where a word counts for more than in `text`.
    gist: str
    #: What the page shows, from which the excerpt is taken.
    text: str
    #: What is searched but not shown.
    aside: str
    #: The pages of the records that are in force in its place.
    heirs: list[str]


def searchable_record(record: Record, text: str, decisions: Decisions) -> Searchable:
    sources = [record[f"source_{kind}_id"] or "" for kind in ("task", "feature", "epic")]
    reasons = [entry[key] for entry in record["history"] for key in ("reason", "evidence")]
    lists = [item for key in ("caveats", "learnings", "scope", "deciders") for item in record[key]]
    return Searchable(
        id=record["id"],
        number=record["number"],
        status=record["status"],
        title=record["title"],
        gist=" ".join([record["decision"][:GIST_CHARS], *record["tags"], *sources]),
        text=text,
        aside=" ".join([*lists, *reasons, record["file"]]),
        heirs=[heir["url"] for heir in decisions.in_force_instead(record["id"])[:10]],
    )


def searchable_epic(epic: Mapping[str, Any]) -> Searchable:
    options = [f"{option['title']}: {option['approach']}" for option in epic["options"]]
    evidence = [review["evidence"] for review in epic["reviews"]]
    debt = [item["text"] for item in epic["debt"]]
    parts = [epic["intent"], *epic["acceptance_criteria"], *options, *evidence, *epic["learnings"]]
    return Searchable(
        id=epic["id"],
        number=None,
        status="",
        title=epic["title"],
        gist="",
        text=" ".join([*parts, *debt]),
        aside="",
        heirs=[],
    )


def search_script(pages: Mapping[str, Searchable]) -> bytes:
    """A script, since a page that is opened from disk may load one but may not fetch data."""
    rules = {
        "accents": words.ACCENTS,
        "unspaced": words.UNSPACED,
        "plainLetters": {chr(code): plain for code, plain in words.PLAIN_LETTERS.items()},
        "stopWords": sorted(words.STOP_WORDS),
        "askingWords": sorted(words.ASKING_WORDS),
        "synonyms": synonyms.groups(),
        "british": synonyms.BRITISH,
        "lastLatin": inflections.LAST_LATIN,
        "statusPrior": query.STATUS_PRIOR,
        "weights": {
            "title": lexical.IN_TITLE,
            "gist": lexical.IN_GIST,
            "guess": terms.GUESS_WEIGHT,
            "pair": terms.PAIR_WEIGHT,
            "synonym": terms.SYNONYM_WEIGHT,
            "asking": terms.ASKING_WEIGHT,
            "quote": terms.QUOTE_WEIGHT,
        },
    }
    return f"adrlSearch({json.dumps({'rules': rules, 'pages': pages})});\n".encode()
