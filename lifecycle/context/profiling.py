"""Making the records' profiles: which of their terms are rare, measured against the code."""

import json
import os
import re
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from heapq import nlargest
from math import ceil, hypot, log, sqrt
from typing import Final, NamedTuple
from zlib import crc32

from lifecycle.codebase import globs
from lifecycle.codebase.citations import may_cite
from lifecycle.codebase.files import (
    ECOSYSTEMS,
    is_prose,
    language_named,
    language_of,
    marked_in_attributes,
    project_name,
    read_source,
    source_files,
    stamp_of,
)
from lifecycle.codebase.terms import common_terms, file_terms, is_pair, prose_terms, whole_names
from lifecycle.context.mentions import mentioned_globs
from lifecycle.context.profiles import Profiles, Subject, lengths, products
from lifecycle.context.technology import chosen_packages
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.project.cache import Result, SealedConnection
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Fields

_LANGUAGES: Final = (
    r"python|typescript|javascript|java|kotlin|scala|go|golang|rust|ruby|php|c#|f#|c\+\+|swift"
    r"|dart|elixir|erlang|haskell|clojure|ocaml|english"
)
_WIDE_TITLE: Final = (
    r"(?i)\bdecision (?:records?|logs?)\b|\b(?:record|document)\w* (?:\w+ ){0,2}decisions\b"
    r"|\bmadr\b|^(?:use|using|adopt) adrs?$|\badr (?:process|template|format)\b"
    r"|\bcod(?:e|ing) (?:style|standards?|conventions?|reviews?|format\w*|of conduct)\b"
    r"|\bstyle ?guides?\b|\blint(?:ers?|ing)\b|\bcommit messages?\b|\bconventional commits\b"
    r"|\bbranching\b|\bgit[- ]?(?:flow|workflow)\b|\btrunk[- ]based\b|\bpull requests?\b"
    r"|\bsemantic versioning\b|\bsemver\b|\b(?:release|development|review) process\b"
    r"|\bmono-?repo\b|\b(?:programming|implementation|primary|main) language\b"
    r"|\b(?:open[- ]source|project|mit|apache|a?gpl)\W.{0,6}licen[cs]e\b|\bthis repo(?:sitory)?$"
    rf"|^(?:use|using|adopt|choose|write (?:it |everything )?in) (?:{_LANGUAGES})(?: [\d.]+)?"
    r"(?: everywhere| for (?:everything|all .*|the project))?$"
)
_KIND_OF_TEST: Final = r"(?:(?:unit|automated|all|our|the) )*test(?:s|ing)?"
#: How tests are written, as opposed to the tests of one thing.
_TESTING_TITLE: Final = (
    r"(?i)\btest(?:s|ing)? (?:strateg|polic|standard|convention|guideline|approach|practice|style"
    r"|philosoph|principle|framework|librar|structure|organi[sz]ation|naming|pyramid|doubles)"
    rf"|(?:^|\b(?:for|in|of|writ(?:e|ing)) ){_KIND_OF_TEST}$|^{_KIND_OF_TEST} "
    r"(?:with|use|must|are) |\btest[- ]driven\b|\btdd\b"
)

_FILE_BATCH: Final = 200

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
#: That a file uses a package says little if more than this share of the files name it.
_RARE_SHARE: Final = 0.05
#: A record is project-wide if this share of the files has every word of its title.
_WIDE_SHARE: Final = 0.6


def subject_of(title: str) -> Subject:
    title = title.strip().rstrip(".")
    if re.search(_TESTING_TITLE, title):
        return "tests"
    return "project" if re.search(_WIDE_TITLE, title) else ""


def configures_project(path: str) -> bool:
    """Where a project-wide decision is set up: a file at the top, or in a hidden folder there."""
    is_code = language_of(path) in ECOSYSTEMS and ".config." not in path
    return path.startswith(".") or ("/" not in path and not is_code)


class IndexedFile(NamedTuple):
    path: str
    terms: "array[int]"
    #: How often each term occurs, up to 255.
    counts: bytes
    lengths: tuple[float, float]


class CodeIndex:
    """The `files` and `terms` tables of the profiles' store."""

    def __init__(self, workspace: Workspace, store: Profiles) -> None:
        self._workspace = workspace
        self._store = store
        self._inside: set[str] = set()

    def stamps(self) -> dict[str, str]:
        """Every source file, with a text that changes when the file does."""
        return dict(self._store.query("SELECT path, stamp FROM files"))

    def over_code(self, action: Callable[[Iterator[IndexedFile]], Result]) -> Result:
        """Gives the action every file but prose and what was skipped, one at a time."""

        def files(db: SealedConnection) -> Iterator[IndexedFile]:
            for path, terms, counts, words, pairs in db.execute("SELECT * FROM terms"):
                yield IndexedFile(path, array("I", terms), counts, (words, pairs))

        return self._store.use(lambda db: action(files(db)))

    def may_cite(self) -> set[str]:
        return {path for (path,) in self._store.query("SELECT path FROM files WHERE may_cite")}

    def _add(self, db: SealedConnection, path: str, stamp: str) -> None:
        text = read_source(self._workspace.root, path, self._inside).text
        db.execute("REPLACE INTO files VALUES (?, ?, ?)", (path, stamp, may_cite(text)))
        if text and not is_prose(path):
            terms = file_terms(path, text)
            counts = bytes([count if count < 255 else 255 for count in terms.values()])
            stored = (path, array("I", terms).tobytes(), counts, *lengths(terms))
            db.execute("REPLACE INTO terms VALUES (?, ?, ?, ?, ?)", stored)

    def update(self) -> None:
        root = os.path.join(self._workspace.root, "")
        paths = [path for path in source_files(self._workspace) if path.isprintable()]
        now = {path: stamp_of(root + path) for path in paths}
        stale = sorted({path for path, _ in now.items() ^ self.stamps().items()})

        def replace(batch: list[str], db: SealedConnection) -> None:
            for path in batch:
                for table in ("files", "terms"):
                    db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
                if path in now:
                    self._add(db, path, now[path])

        for start in range(0, len(stale), _FILE_BATCH):
            self._store.write(partial(replace, stale[start : start + _FILE_BATCH]))
            if len(stale) > 10 * _FILE_BATCH:
                done = min(start + _FILE_BATCH, len(stale))
                self._workspace.progress("Reading the code", done, len(stale))


class _RecordTerms(NamedTuple):
    fields: Fields
    counts: Counter[int]
    spellings: dict[int, str]
    title: set[int]
    mentions: list[str]
    ecosystems: set[str]
    #: Terms that tell nothing about it: those of any program, and the project's own name.
    common: frozenset[int]

    def support(self, term: int) -> int:
        return 0 if term in self.common else 1 + (term in self.title)


class _Rarity(NamedTuple):
    """From near 0 for a term that every text has, to 1 for a term that one has."""

    texts: int
    having: Mapping[int, int]

    def of(self, term: int) -> float:
        having = max(self.having.get(term, 0), 1)
        # Among a handful of texts, nothing is known to be common.
        return log((self.texts + 5) / having) / log(self.texts + 5)


def update(catalog: Catalog, profiles: Profiles, key: str) -> None:
    """Catch up with the records and the code. `key` is stored, to tell later if either changed."""
    state = profiles.state()
    profiled = {record["file"] for record in catalog.summaries(_PROFILED)}
    digests = {path: digest for path, digest in catalog.digests().items() if path in profiled}
    known = dict(profiles.query("SELECT record, digest FROM sources"))
    changed = {path for path, _ in digests.items() ^ known.items()}
    code = CodeIndex(catalog.workspace, profiles)
    if digests:
        code.update()
    stamps = {p: s for p, s in code.stamps().items() if not is_prose(p)} if digests else {}
    few = stamps if len(stamps) <= _FEW_FILES else {}
    sizes, before = [len(stamps), len(digests)], state.get("sizes", [0, 0])
    is_whole = (
        any(abs(now - then) > _DRIFT * then for now, then in zip(sizes, before, strict=True))
        or few != state.get("stamps")
        or bool(changed and few and len(digests) <= _FEW_RECORDS)
    )
    if is_whole:
        changed = {*digests, *known}
    # With no code, there is nothing to measure a record against.
    wanted = sorted(changed & digests.keys()) if stamps else []
    others = _sample_terms(profiles, sorted(known.keys() - changed))
    count = ceil(len(wanted) / _BATCH)
    for at in range(count):
        # Every batch is spread over all the records, so a word is as rare in it as in them.
        _make(catalog, profiles, {path: digests[path] for path in wanted[at::count]}, others)
        if count > 1:
            catalog.workspace.progress("Linking records to code", at + 1, count)
    state = {
        "key": key,
        "at": time.time(),
        "stamps": few,
        "sizes": sizes if is_whole else before,
        "is_small": bool(digests) and len(stamps) <= _FEW_FILES,
    }
    marked = marked_in_attributes(catalog.workspace) if digests else set()

    def store(db: SealedConnection) -> None:
        _remove(db, changed.difference(wanted))
        db.execute("DELETE FROM marked")
        db.executemany("INSERT INTO marked VALUES (?)", zip(filter(str.isprintable, marked)))
        values = [(name, json.dumps(value)) for name, value in state.items()]
        db.executemany("REPLACE INTO meta VALUES (?, ?)", values)

    profiles.write(store)


def _sample_terms(profiles: Profiles, records: list[str]) -> list["array[int]"]:
    sql = "SELECT terms FROM sources WHERE record IN (SELECT value FROM json_each(?))"
    sample = records[:: len(records) // _BATCH + 1]
    return [array("I", terms) for (terms,) in profiles.query(sql, json.dumps(sample))]


def _make(
    catalog: Catalog, profiles: Profiles, digests: dict[str, str], others: list["array[int]"]
) -> None:
    """Store these records' profiles. `others` are the terms of records that keep theirs."""
    code = CodeIndex(catalog.workspace, profiles)
    own_name = project_name(catalog.workspace.root)
    common = common_terms().union(dict(_terms_of(own_name)))
    records = [_record_terms(catalog, path, common) for path in digests]
    having = Counter(term for record in records for term in record.counts)
    wanted = set(having)
    for terms in others:
        having.update(wanted.intersection(terms))
    in_code = code.over_code(lambda files: _rarity(files, wanted))
    weights = [_weights(r, in_code, _Rarity(len(others) + len(records), having)) for r in records]
    paths = globs.PathSet(code.stamps())
    sizes = Counter(ECOSYSTEMS.get(language_of(path) or "") for path in code.stamps())
    # A language that the project hardly has is only that of an example.
    written_in = {name for name, size in sizes.items() if size > (sizes.total() - sizes[None]) / 10}
    folders = [catalog.workspace.folder_of(path).component for path in digests]
    # A folder that holds records and no code, such as `design`, is no component.
    with_code = {f for f in set(folders) if f and not all(map(is_prose, paths.matching(f"/{f}")))}
    components = [f"{folder}/" if folder in with_code else "" for folder in folders]
    best = code.over_code(lambda files: _best(files, weights, components, in_code.texts))
    rows = []
    for at, (path, record) in enumerate(zip(digests, records, strict=True)):
        title = record.fields["title"]
        subject = subject_of(title) or ("project" if _is_everywhere(record, in_code) else "")
        ecosystems = " ".join(sorted(record.ecosystems & written_in))
        chosen = chosen_packages(title, record.fields["decision"]) - {own_name.lower()}
        packages = " ".join(sorted(each for each in chosen if _is_rare(each, in_code)))
        breadths = {g: n for g in record.mentions if (n := len(set(paths.matching(g)))) > 1}
        profile = path, components[at], best[at], subject, ecosystems, packages
        rows.append((*profile, json.dumps(breadths)))

    def store(db: SealedConnection) -> None:
        _remove(db, digests)
        for row, record, weighed in zip(rows, records, weights, strict=True):
            new = db.execute("INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            source = row[0], digests[row[0]], array("I", record.counts).tobytes()
            entries = [
                (term, new.lastrowid, weight, record.spellings[term], record.support(term))
                for term, weight in weighed.items()
            ]
            db.execute("INSERT INTO sources VALUES (?, ?, ?)", source)
            db.executemany("INSERT INTO weights VALUES (?, ?, ?, ?, ?)", entries)

    profiles.write(store)


def _remove(db: SealedConnection, records: Iterable[str]) -> None:
    among = "WHERE record IN (SELECT value FROM json_each(?))"
    names = (json.dumps(list(records)),)
    db.execute(f"DELETE FROM weights WHERE number IN (SELECT number FROM profiles {among})", names)
    db.execute(f"DELETE FROM profiles {among}", names)
    db.execute(f"DELETE FROM sources {among}", names)


def _record_terms(catalog: Catalog, path: str, common: frozenset[int]) -> _RecordTerms:
    fields, text = catalog.stored_fields(path), catalog.text(path)
    title = _terms_of(fields["title"])
    terms = [*title, *_terms_of(re.sub(r"https?://\S+", " ", text))]
    counts = Counter(term for term, _ in terms)
    spellings = dict(reversed(terms)) | dict(_spelled_whole(text))
    mentions = mentioned_globs(text)
    ecosystems = _ecosystems_of(fields["title"], text, mentions)
    return _RecordTerms(fields, counts, spellings, set(dict(title)), mentions, ecosystems, common)


def _ecosystems_of(title: str, text: str, mentions: list[str]) -> set[str]:
    """Those of the languages in its title, its code blocks and the files that it names."""
    fenced = re.findall(r"(?m)^ *(?:```+ *|\.\. code(?:-block)?:: |\[source, ?)([\w#+]+)", text)
    named = re.findall(rf"(?i)(?<!\w)(?:{_LANGUAGES})(?!\w)", title)
    languages = [*map(language_named, (*fenced, *named)), *map(language_of, mentions)]
    return {ECOSYSTEMS[each] for each in languages if each in ECOSYSTEMS}


def _spelled_whole(text: str) -> Iterator[tuple[int, str]]:
    """`DASer` splits into "da" and "ser", which a reader would not know as a reason."""
    for name in sorted(set(re.findall(r"\b[A-Z]{2,20}[a-z]{2,20}\b", text)))[:_MOST_NAMES]:
        for term, words in prose_terms(name):
            if not re.search(rf"(?i)\b{words}\b", text):
                yield term, name


def _terms_of(prose: str) -> list[tuple[int, str]]:
    return [*prose_terms(prose), *whole_names(prose)]


def _rarity(files: Iterator[IndexedFile], wanted: set[int]) -> _Rarity:
    having: Counter[int] = Counter()
    count = 0
    for file in files:
        having.update(wanted.intersection(file.terms))
        count += 1
    return _Rarity(count, having)


def _weights(record: _RecordTerms, in_code: _Rarity, in_records: _Rarity) -> dict[int, float]:
    """Two vectors of length 1 or less: the record's weightiest words, and pairs."""
    groups: dict[tuple[bool, bool], dict[int, float]] = defaultdict(dict)
    for term, count in record.counts.items():
        weight = (count**0.75 + _TITLE_BONUS * (term in record.title)) * in_code.of(term)
        weight *= _COMMON_SHARE if term in record.common else 1
        groups[is_pair(term), term in in_code.having][term] = weight * sqrt(in_records.of(term))
    kept: dict[int, float] = {}
    for kind in (False, True):
        present, absent = groups[kind, True], groups[kind, False]
        # Words that no file has make the record less about this code. They stay, for new code.
        length = hypot(hypot(*present.values()), sqrt(0.1) * hypot(*absent.values()))
        for group, most in ((present, _KEPT), (absent, _KEPT // 5)):
            kept |= {t: group[t] / length for t in nlargest(most, group, key=group.__getitem__)}
    return {term: weight for term, weight in kept.items() if weight > _LEAST_WEIGHT}


def _best(
    files: Iterator[IndexedFile], weights: list[dict[int, float]], components: list[str], count: int
) -> list[float]:
    """For each record, the mean closeness of its closest files. A larger project has more."""
    postings = defaultdict(list)
    for at, terms in enumerate(weights):
        for term, weight in terms.items():
            if not is_pair(term):
                postings[term].append((at, weight))
    scores = [array("f") for _ in weights]
    step = max(count // _SAMPLE, 1)
    for file in (file for file in files if crc32(file.path.encode()) % step == 0):
        words, _ = products(zip(file.terms, file.counts, strict=True), postings)
        for at, product in words.items():
            if file.path.startswith(components[at]):
                scores[at].append(product / file.lengths[0])
    few = max(round(sqrt(count) / 4 / step), 1)
    return [sum(nlargest(few, each)) / few for each in scores]


def _is_rare(package: str, in_code: _Rarity) -> bool:
    having = min((in_code.having.get(term, 0) for term, _ in prose_terms(package)), default=0)
    return having <= 3 + _RARE_SHARE * (in_code.texts + 20)


def _is_everywhere(record: _RecordTerms, in_code: _Rarity) -> bool:
    counts = [in_code.having.get(term, 0) for term in record.title if not is_pair(term)]
    return bool(counts) and min(counts) > _WIDE_SHARE * (in_code.texts + 20)
