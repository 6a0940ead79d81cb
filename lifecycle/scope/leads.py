"""For each record, the files that are worth weighing. It spares reading a large project whole."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Final

from lifecycle.codebase.terms import prose_terms
from lifecycle.scope.closeness import products
from lifecycle.scope.code_index import CodeIndex, IndexedFile
from lifecycle.scope.evidence import Evidence, confidence
from lifecycle.scope.inference import SURE, closeness
from lifecycle.scope.profiles import Profile, Profiles

#: By its terms alone. Other evidence may still lift such a file far enough.
_LEAST_CONFIDENCE: Final = 0.3


def leads(
    code: CodeIndex, store: Profiles, wanted: Mapping[int, Profile]
) -> dict[str, dict[str, float]]:
    """By record: files, each with a first guess at its confidence. `wanted` is by number."""
    postings = store.postings(wanted)
    clues: dict[int, set[str]] = defaultdict(set)
    for package in (each for each in store.packages() if each.sureness > SURE):
        records = {
            wanted[n].record for n, sure in store.naming(package) if n in wanted and sure > SURE
        }
        for term, _ in prose_terms(package.clue) if records else ():
            clues[term] |= records

    def scan(files: Iterator[IndexedFile]) -> dict[str, dict[str, float]]:
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for path, terms, counts, lengths in files:
            for term in clues.keys() & terms:
                for record in clues[term]:
                    found[record][path] = 0.0
            words, pairs = products(zip(terms, counts, strict=True), postings)
            for number, product in words.items():
                profile = wanted[number]
                values = closeness(product / lengths[0], pairs.get(number, 0) / lengths[1], profile)
                guess = confidence(Evidence(*values, component=bool(profile.component)))
                if guess >= _LEAST_CONFIDENCE and path.startswith(profile.component):
                    found[profile.record][path] = guess
        return found

    found = code.over_code(scan)
    for record, path in store.committed():
        found[record].setdefault(path, 0.0)
    return found
