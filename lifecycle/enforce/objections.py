"""Whether a prompt, or a new record, asks for something that the records have turned down."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from detectors.technologies import key_of, served_by, words_in
from detectors.text import shorten
from detectors.words import STOP_WORDS, stem
from lifecycle.enforce.claims import Package
from lifecycle.enforce.index import ClaimIndex, RuleIndex
from lifecycle.enforce.uses import Use
from lifecycle.enforce.written import Rule
from lifecycle.formats.passages import plain
from lifecycle.records.catalog import Catalog
from lifecycle.records.retirement import why_dropped
from lifecycle.records.views import Summary

_ALIKE: Final = 0.55
_MOST: Final = 3
_OPENING_CHARS: Final = 300
# Words that any proposal may use, whatever it proposes.
_PROPOSING: Final = "add introduce make migrate move new propose run switch try"
_FILLER: Final = frozenset(map(stem, (*STOP_WORDS, *_PROPOSING.split())))
_PURPOSE: Final = re.compile(r" (?:for|as) .*", re.IGNORECASE)


class Objection(NamedTuple):
    record: Summary
    #: To follow the record's id: "replaced or dropped Redis".
    clause: str
    quote: str
    #: It was read from the record's words, and is no written rule.
    is_guess: bool


def objections_to(catalog: Catalog, sentences: Sequence[str]) -> list[Objection]:
    """One for each record that forbids or turned down a thing that the sentences ask for."""
    rules = RuleIndex(catalog).binding()
    # Most text names no such thing, and is not worth reading closely.
    keys = {key for sentence in sentences for key in _keys_in(sentence)}
    is_ruled = any(keys & _keys_of(each.rule) for each in rules)
    if not is_ruled and keys.isdisjoint(ClaimIndex(catalog).refused_keys()):
        return []
    # Every prompt comes this far, and must not wait for these to load.
    from detectors.statements import unmarked, wanted_in
    from lifecycle.enforce.dead_ends import DeadEnds

    dead_ends = DeadEnds(catalog)
    found: dict[str, Objection] = {}
    for name in dict.fromkeys(n.text for each in sentences for n in wanted_in(unmarked(each))):
        for record, _, text, rule, _ in rules:
            if rule and _keys_of(rule) & {key_of(name), served_by().get(key_of(name))}:
                places = f" in {', '.join(rule.paths)}" if rule.paths else ""
                clause = f"forbids {rule.target}{places}"
                found.setdefault(record, Objection(catalog.summary(record), clause, text, False))
        for end in dead_ends.about(Use("dependency", name, 0)):
            guess = Objection(catalog.summary(end.record), end.as_clause(), end.claim.quote, True)
            found.setdefault(end.record, guess)
    return list(found.values())


def _keys_of(rule: Rule | None) -> set[str]:
    if rule is None or rule.kind == "pattern":
        return set()
    ecosystem = "maven" if ":" in rule.target else ""
    return Package(Use("dependency", rule.target, 0, ecosystem)).exact


def _keys_in(text: str) -> set[str]:
    words = words_in(text)
    runs = (" ".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words)))
    keys = set(map(key_of, runs))
    return keys | {served_by()[key] for key in keys & served_by().keys()}


class Rejected(Summary):
    #: Why it was rejected.
    why: str


class _Keywords(NamedTuple):
    terms: frozenset[str]
    #: Those that are written as names, such as `MongoDB`.
    names: frozenset[str]

    def share_in(self, *others: "_Keywords") -> float:
        from detectors.comparison import share

        return share(self.terms, {term for each in others for term in each.terms}, self.names)


def rejected_like(catalog: Catalog, title: str, text: str = "") -> list[Rejected]:
    """Summaries of the rejected records that closely resemble the words, each with `why`."""
    if not (rejected := catalog.openings("rejected", _OPENING_CHARS)):
        return []
    named, said = _keywords(title), _keywords(text)
    likeness = {}
    for path, its_title, its_decision in rejected:
        score = _likeness(named, said, _keywords(its_title), _keywords(its_decision))
        if score >= _ALIKE and not _is_another_choice(named, said, its_title):
            likeness[path] = score
    closest = sorted(likeness, key=lambda path: -likeness[path])[:_MOST]
    reasons = {path: plain(why_dropped(catalog, catalog.stored_fields(path))) for path in closest}
    return [{**catalog.summary(path), "why": shorten(why, 500)} for path, why in reasons.items()]


# A hook asks about each sentence of a prompt in turn.
@lru_cache(maxsize=4096)
def _keywords(text: str) -> _Keywords:
    from detectors.comparison import keywords_of
    from detectors.statements import sides

    opening = sides(text[:_OPENING_CHARS]).kept
    names = keywords_of(" ".join(re.findall(r"(?<=[^.] )[A-Z]\S*|\S+[A-Z]\S*", opening)))
    terms = frozenset(keywords_of(opening)) - _FILLER
    return _Keywords(terms, terms.intersection(names))


def _is_another_choice(named: _Keywords, said: _Keywords, its_title: str) -> bool:
    """A proposal for the same purpose is no dead end if it leaves out what was turned down."""
    chosen = _keywords(_PURPOSE.sub("", its_title))
    shared = chosen.terms & (named.terms | said.terms)
    names_a_rival = named.names - _keywords(its_title).terms
    is_swapped = names_a_rival and chosen.names and not chosen.names & shared
    return bool(is_swapped or (chosen.terms and not shared and _PURPOSE.search(its_title)))


def _likeness(named: _Keywords, said: _Keywords, titled: _Keywords, decided: _Keywords) -> float:
    """How much of each title the other record holds. Holding most of theirs matters most."""
    theirs, ours = titled.share_in(named, said), named.share_in(titled, decided)
    return max((2 * theirs + ours) / 3, min(said.share_in(decided), decided.share_in(said)))
