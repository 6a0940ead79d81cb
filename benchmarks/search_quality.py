"""How often search puts the right record first, beside plain BM25.

    python -m benchmarks.search_quality FOLDERS QUESTIONS.jsonl [--lexical]

Each question is `{"set", "query", "relevant": [file, ...]}`, where `set` is a folder in FOLDERS.
"""

import argparse
import json
import os
import re
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from lifecycle.hooks.indexes import update_indexes
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.search.query import search


def plain_bm25(catalog: Catalog, query: str) -> list[str]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE t USING fts5 (path UNINDEXED, title, body, tokenize=porter)"
        )
        rows = [(r["file"], r["title"], catalog.text(r["file"])) for r in catalog.summaries()]
        db.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        return [
            p for (p,) in db.execute("SELECT path FROM t(?) ORDER BY bm25(t, 0, 4, 1)", (words,))
        ]


def score(folders: Path, questions: Path, *, semantic: bool) -> dict[str, list[tuple[bool, bool]]]:
    """For each method and question: was a right record first, and was one in the top three?"""
    by_folder = defaultdict(list)
    for line in questions.read_text("utf-8").splitlines():
        question = json.loads(line)
        by_folder[question["set"]].append(question)
    results = defaultdict(list)
    for name, asked in by_folder.items():
        with Catalog(Workspace.open(folder=folders / name)) as catalog:
            methods = {"words": True}
            if semantic:
                update_indexes(catalog, by_meaning=True)
                methods["words and vectors"] = False
            for question in asked:
                rankings = {"plain BM25": plain_bm25(catalog, question["query"])}
                for method, lexical in methods.items():
                    hits = search(catalog, question["query"], limit=3, lexical=lexical)
                    rankings[method] = [hit["file"] for hit in hits]
                for method, files in rankings.items():
                    is_right = [file in question["relevant"] for file in files[:3]]
                    results[method].append((any(is_right[:1]), any(is_right)))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--lexical", action="store_true", help="skip the model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("ADRL_CACHE_DIR", cache)
        results = score(options.folders, options.questions, semantic=not options.lexical)
    for method, marks in results.items():
        first, top = (sum(column) for column in zip(*marks, strict=True))
        count = len(marks)
        print(
            f"{method:18} first {first}/{count} ({first / count:.1%})"
            f"  top three {top}/{count} ({top / count:.1%})"
        )


if __name__ == "__main__":
    main()
