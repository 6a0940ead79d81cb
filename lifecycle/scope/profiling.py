"""Making the records' profiles: which of their terms are telling, measured against the code."""

import json
import re
import sqlite3
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from heapq import nlargest
from math import ceil, log, sqrt
from typing import Final, NamedTuple
from zlib import crc32

from lifecycle.codebase.files import is_prose, marked_in_attributes
from lifecycle.codebase.terms import common_terms, is_pair, prose_terms, whole_names
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.project.cache import writing
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Fields
from lifecycle.scope import globs
from lifecycle.scope.closeness import products
from lifecycle.scope.code_index import CodeIndex, IndexedFile, check_time
from lifecycle.scope.mentions import mentioned_globs
from lifecycle.scope.profile_commits import commit_rows
from lifecycle.scope.profiles import Profiles
from lifecycle.scope.project_wide import has_wide_title, project_name
from lifecycle.scope.technology import Package, chosen_packages

#: A proposal binds no file, but `adrl code` can say where it would.
_PROFILED: Final = IN_FORCE | {ADRStatus.PROPOSED}
#: Once this share of the files or records has come or gone, every profile is made again.
_DRIFT: Final = 0.05
#: Up to this many files and records, that is so quick that any change is enough.
_FEW_FILES: Final = 200
_FEW_RECORDS: Final = 20
#: How many records are in memory at once, and are enough to tell how rare a word is among them.
_BATCH: Final = 250
_TITLE_BONUS: Final = 4
_COMMON_SHARE: Final = 0.3
#: The most words, and the most pairs, to keep of those that the code has. Others get a fifth.
_KEPT: Final = 120
_MOST_NAMES: Final = 50
_LEAST_WEIGHT: Final = 0.02
#: About this many files are enough to tell how close the closest ones are.
_SAMPLE: Final = 4000
#: A record is project-wide if this share of the files has every word of its title.
_WIDE_SHARE: Final = 0.6


class _Draft(NamedTuple):
    fields: Fields
    counts: Counter[int]
    spellings: dict[int, str]
    title: set[int]
    mentions: list[str]
    #: Terms that tell nothing about it: those of any program, and the project's own name.
    common: frozenset[int]

    def support(self, term: int) -> int:
        return 0 if term in self.common else 1 + (term in self.title)


class _Made(NamedTuple):
    record: str
    component: str
    best: float
    is_wide: bool
    breadths: dict[str, int]
    packages: list[Package]
    weights: dict[int, float]


class _Rarity(NamedTuple):
    """From near 0 for a term that every text has, to 1 for a term that one has."""

    texts: int
    having: Mapping[int, int]

    def of(self, term: int) -> float:
        having = max(self.having.get(term, 0), 1)
        # Among a handful of texts, nothing is known to be common.
        return log((self.texts + 5) / having) / log(self.texts + 5)


def update(catalog: Catalog, profiles: Profiles, key: str, deadline: float | None = None) -> None:
    """Catch up with the records and the code. `key` is stored, to tell later if either changed."""
    state = profiles.state()
    digests = catalog.digests(catalog.unscoped(_PROFILED))
    known = dict(profiles.query("SELECT record, digest FROM sources"))
    changed = {path for path, _ in digests.items() ^ known.items()}
    with CodeIndex(catalog.workspace, deadline) as code:
        stamps = {p: s for p, s in code.stamps().items() if not is_prose(p)} if digests else {}
        few = stamps if len(stamps) <= _FEW_FILES else {}
        sizes = [len(stamps), len(digests)]
        before = state.get("sizes", [0, 0])
        is_whole = (
            any(abs(now - then) > _DRIFT * then for now, then in zip(sizes, before, strict=True))
            or few != state.get("stamps")
            or bool(changed and few and len(digests) <= _FEW_RECORDS)
        )
        if is_whole:
            changed = {*digests, *known}
        # With no code, there is nothing to measure a record against.
        wanted = sorted(changed & digests.keys()) if stamps else []
        others = _terms_of_some(profiles, sorted(known.keys() - changed))
        count = ceil(len(wanted) / _BATCH)
        for at in range(count):
            # Every batch is spread over all the records, so a word is as rare in it as in them.
            batch = {path: digests[path] for path in wanted[at::count]}
            _make(catalog, profiles, code, batch, others, deadline)
            if count > 1:
                catalog.workspace.progress("Linking records to code", at + 1, count)
    head, commits = (
        commit_rows(catalog, "" if is_whole else state["head"], deadline) if stamps else ("", [])
    )
    state |= {"key": key, "at": time.time(), "head": head, "stamps": few}
    state |= {
        "sizes": sizes if is_whole else before,
        "is_small": bool(digests) and len(stamps) <= _FEW_FILES,
    }
    marked = marked_in_attributes(catalog.workspace) if digests else set()

    def store(db: sqlite3.Connection) -> None:
        with writing(db):
            _remove(db, changed.difference(wanted))
            if is_whole:
                db.execute("DELETE FROM commits")
            db.executemany("REPLACE INTO commits VALUES (?, ?, ?, ?, ?)", commits)
            db.execute("DELETE FROM marked")
            db.executemany("INSERT INTO marked VALUES (?)", zip(filter(str.isprintable, marked)))
            values = [(name, json.dumps(value)) for name, value in state.items()]
            db.executemany("REPLACE INTO meta VALUES (?, ?)", values)

    profiles.use(store)


def _terms_of_some(profiles: Profiles, records: list[str]) -> list["array[int]"]:
    sql = "SELECT terms FROM sources WHERE record IN (SELECT value FROM json_each(?))"
    sample = records[:: len(records) // _BATCH + 1]
    return [array("I", terms) for (terms,) in profiles.query(sql, json.dumps(sample))]


def _make(
    catalog: Catalog,
    profiles: Profiles,
    code: CodeIndex,
    digests: dict[str, str],
    others: list["array[int]"],
    deadline: float | None,
) -> None:
    """Store these records' profiles. `others` are the terms of records that keep theirs."""
    common = common_terms().union(dict(_terms_of(project_name(catalog.workspace.root))))
    drafts = {path: _draft(catalog, path, common, deadline) for path in digests}
    made = list(_profiles(catalog, code, drafts, others))

    def store(db: sqlite3.Connection) -> None:
        with writing(db):
            _remove(db, drafts)
            for each in made:
                _add(db, each, digests[each.record], drafts[each.record])

    profiles.use(store)


def _remove(db: sqlite3.Connection, records: Iterable[str]) -> None:
    among = "WHERE record IN (SELECT value FROM json_each(?))"
    names = (json.dumps(list(records)),)
    # The weights are in order of term, so a record's are found by the terms that it has.
    known = db.execute(
        f"SELECT number, terms FROM profiles JOIN sources USING (record) {among}", names
    )
    for number, terms in known.fetchall():
        db.execute(
            "DELETE FROM weights WHERE number = ? AND term IN (SELECT value FROM json_each(?))",
            (number, json.dumps(array("I", terms).tolist())),
        )
    db.execute(f"DELETE FROM packages WHERE number IN (SELECT number FROM profiles {among})", names)
    db.execute(f"DELETE FROM profiles {among}", names)
    db.execute(f"DELETE FROM sources {among}", names)


def _add(db: sqlite3.Connection, made: _Made, digest: str, draft: _Draft) -> None:
    row = (made.record, made.component, made.best, made.is_wide, json.dumps(made.breadths))
    number = db.execute("INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    terms = array("I", draft.counts).tobytes()
    db.execute("INSERT INTO sources VALUES (?, ?, ?)", (made.record, digest, terms))
    db.executemany(
        "INSERT INTO packages VALUES (?, ?, ?, ?, ?)",
        [(*package, number) for package in made.packages if package.sureness],
    )
    db.executemany(
        "INSERT INTO weights VALUES (?, ?, ?, ?, ?)",
        [
            (term, number, weight, draft.spellings[term], draft.support(term))
            for term, weight in made.weights.items()
        ],
    )


def _draft(catalog: Catalog, path: str, common: frozenset[int], deadline: float | None) -> _Draft:
    check_time(deadline)
    fields, text = catalog.stored_fields(path), catalog.text(path)
    title = _terms_of(fields["title"])
    terms = [*title, *_terms_of(re.sub(r"https?://\S+", " ", text))]
    counts = Counter(term for term, _ in terms)
    spellings = dict(reversed(terms)) | dict(_spelled_whole(text))
    return _Draft(fields, counts, spellings, set(dict(title)), mentioned_globs(text), common)


def _spelled_whole(text: str) -> Iterator[tuple[int, str]]:
    """`DASer` splits into "da" and "ser", which a reader would not know as a reason."""
    for name in sorted(set(re.findall(r"\b[A-Z]{2,20}[a-z]{2,20}\b", text)))[:_MOST_NAMES]:
        for term, words in prose_terms(name):
            if not re.search(rf"(?i)\b{words}\b", text):
                yield term, name


def _terms_of(prose: str) -> list[tuple[int, str]]:
    return [*prose_terms(prose), *whole_names(prose)]


def _profiles(
    catalog: Catalog, code: CodeIndex, drafts: dict[str, _Draft], others: list["array[int]"]
) -> Iterator[_Made]:
    having = Counter(term for draft in drafts.values() for term in draft.counts)
    wanted = set(having)
    for terms in others:
        having.update(wanted.intersection(terms))
    in_records = _Rarity(len(others) + len(drafts), having)
    in_code = code.over_code(lambda files: _rarity(files, wanted))
    weights = [_weights(draft, in_code, in_records) for draft in drafts.values()]
    declared, paths = code.dependencies(), globs.PathSet(code.stamps())
    own_name = project_name(catalog.workspace.root)
    folders = [catalog.workspace.folder_of(path).component for path in drafts]
    # A folder that holds records and no code, such as `design`, is no component.
    with_code = {f for f in set(folders) if f and not all(map(is_prose, paths.matching(f"/{f}")))}
    components = [f"{folder}/" if folder in with_code else "" for folder in folders]
    best = code.over_code(lambda files: _best(files, weights, components, in_code))
    for at, (path, draft) in enumerate(drafts.items()):
        chosen = chosen_packages(draft.fields, declared, own_name)
        packages = [_by_rarity(each, in_code) for each in chosen]
        breadths = {g: n for g in draft.mentions if (n := len(set(paths.matching(g)))) > 1}
        is_wide = has_wide_title(draft.fields["title"]) or _is_everywhere(draft, in_code)
        yield _Made(path, components[at], best[at], is_wide, breadths, packages, weights[at])


def _rarity(files: Iterator[IndexedFile], wanted: set[int]) -> _Rarity:
    having: Counter[int] = Counter()
    count = 0
    for file in files:
        having.update(wanted.intersection(file.terms))
        count += 1
    return _Rarity(count, having)


def _weights(draft: _Draft, in_code: _Rarity, in_records: _Rarity) -> dict[int, float]:
    """Two vectors of length 1 or less: the record's most telling words, and pairs."""
    groups: dict[tuple[bool, bool], dict[int, float]] = defaultdict(dict)
    for term, count in draft.counts.items():
        weight = (count**0.75 + _TITLE_BONUS * (term in draft.title)) * in_code.of(term)
        weight *= _COMMON_SHARE if term in draft.common else 1
        groups[is_pair(term), term in in_code.having][term] = weight * sqrt(in_records.of(term))
    kept: dict[int, float] = {}
    for kind in (False, True):
        present, absent = groups[kind, True], groups[kind, False]
        # Words that no file has make the record less about this code. They stay, for new code.
        length = sqrt(
            sum(w * w for w in present.values()) + 0.1 * sum(w * w for w in absent.values())
        )
        for group, most in ((present, _KEPT), (absent, _KEPT // 5)):
            kept |= {t: group[t] / length for t in nlargest(most, group, key=group.__getitem__)}
    return {term: weight for term, weight in kept.items() if weight > _LEAST_WEIGHT}


def _best(
    files: Iterator[IndexedFile],
    weights: list[dict[int, float]],
    components: list[str],
    in_code: _Rarity,
) -> list[float]:
    """For each record, the mean closeness of its closest files. A larger project has more."""
    postings = defaultdict(list)
    for at, terms in enumerate(weights):
        for term, weight in terms.items():
            if not is_pair(term):
                postings[term].append((at, weight))
    scores = [array("f") for _ in weights]
    step = max(in_code.texts // _SAMPLE, 1)
    for file in (file for file in files if crc32(file.path.encode()) % step == 0):
        words, _ = products(zip(file.terms, file.counts, strict=True), postings)
        for at, product in words.items():
            if file.path.startswith(components[at]):
                scores[at].append(product / file.lengths[0])
    few = max(round(sqrt(in_code.texts) / 4 / step), 1)
    return [sum(nlargest(few, each)) / few for each in scores]


def _by_rarity(package: Package, in_code: _Rarity) -> Package:
    """That a file imports what most files import says little."""
    having = min((in_code.having.get(term, 0) for term, _ in prose_terms(package.clue)), default=0)
    share = max(having - 3, 0) / (in_code.texts + 20)
    return package._replace(sureness=round(package.sureness * max(1 - 3 * share, 0), 2))


def _is_everywhere(draft: _Draft, in_code: _Rarity) -> bool:
    counts = [in_code.having.get(term, 0) for term in draft.title if not is_pair(term)]
    return bool(counts) and min(counts) > _WIDE_SHARE * (in_code.texts + 20)
