"""Whether a prompt, or a new record, asks for something that the records have turned down."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from detectors.technologies import key_of, served_by, words_in
from detectors.text import shorten
from detectors.words import STOP_WORDS, stem
from lifecycle.enforce.claims import Thing
from lifecycle.enforce.index import BINDING, ClaimIndex, RuleIndex, StoredRule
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
_UNTELLING: Final = frozenset(map(stem, (*STOP_WORDS, *_PROPOSING.split())))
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
    index = ClaimIndex(catalog)
    rules = [each for each in RuleIndex(catalog).rules() if each.status in BINDING]
    # Most text names no such thing, and is not worth reading closely.
    keys = {key for sentence in sentences for key in _keys_in(sentence)}
    is_ruled = any(keys & _keys_of(each.rule) for each in rules)
    if not is_ruled and keys.isdisjoint(index.refused_keys()):
        return []
    # Every prompt comes this far, and must not wait for these to load.
    from detectors.statements import unmarked, wanted_in
    from lifecycle.enforce.dead_ends import DeadEnds, Usage
    from lifecycle.enforce.run import head_of

    dead_ends = DeadEnds(index, Usage(index, lambda: head_of(catalog.workspace), {}))
    found: dict[str, Objection] = {}
    for name in dict.fromkeys(n.text for each in sentences for n in wanted_in(unmarked(each))):
        use = Use("dependency", name, 0)
        for record, clause, quote in _forbidding(rules, name):
            found.setdefault(record, Objection(catalog.summary(record), clause, quote, False))
        for end in dead_ends.about(use):
            guess = Objection(catalog.summary(end.record), end.as_clause(), end.claim.quote, True)
            found.setdefault(end.record, guess)
    return list(found.values())


def _keys_of(rule: Rule | None) -> set[str]:
    if rule is None or rule.kind == "pattern":
        return set()
    ecosystem = "maven" if ":" in rule.target else ""
    return Thing(Use("dependency", rule.target, 0, ecosystem)).exact


def _keys_in(text: str) -> set[str]:
    words = words_in(text)
    runs = (" ".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words)))
    keys = set(map(key_of, runs))
    return keys | {served_by()[key] for key in keys & served_by().keys()}


def _forbidding(rules: list[StoredRule], name: str) -> Iterator[tuple[str, str, str]]:
    for record, _, text, rule, _ in rules:
        if rule and _keys_of(rule) & {key_of(name), served_by().get(key_of(name))}:
            places = f" in {', '.join(rule.paths)}" if rule.paths else ""
            yield record, f"forbids {rule.target}{places}", text


class DeadEnd(Summary):
    #: Why it was rejected.
    why: str


class _Ideas(NamedTuple):
    terms: frozenset[str]
    #: Those that are written as names, such as `MongoDB`.
    names: frozenset[str]

    def share_in(self, *others: "_Ideas") -> float:
        from detectors.comparison import share

        return share(self.terms, {term for each in others for term in each.terms}, self.names)


def dead_ends(catalog: Catalog, title: str, text: str = "") -> list[DeadEnd]:
    """Summaries of the rejected records that closely resemble the words, each with `why`."""
    if not (rejected := catalog.openings("rejected", _OPENING_CHARS)):
        return []
    named, said = _ideas(title), _ideas(text)
    likeness = {
        path: score
        for path, its_title, its_decision in rejected
        if (score := _likeness(named, said, _ideas(its_title), _ideas(its_decision))) >= _ALIKE
        and not _is_another_choice(named, said, its_title)
    }
    closest = sorted(likeness, key=lambda path: -likeness[path])[:_MOST]
    return [
        {
            **catalog.summary(path),
            "why": shorten(plain(why_dropped(catalog, catalog.stored_fields(path))), 500),
        }
        for path in closest
    ]


# A hook asks about each sentence of a prompt in turn.
@lru_cache(maxsize=4096)
def _ideas(text: str) -> _Ideas:
    from detectors.comparison import keywords_of
    from detectors.statements import sides

    opening = sides(text[:_OPENING_CHARS]).kept
    names = keywords_of(" ".join(re.findall(r"(?<=[^.] )[A-Z]\S*|\S+[A-Z]\S*", opening)))
    terms = frozenset(keywords_of(opening)) - _UNTELLING
    return _Ideas(terms, terms.intersection(names))


def _is_another_choice(named: _Ideas, said: _Ideas, its_title: str) -> bool:
    """A proposal for the same purpose is no dead end if it leaves out what was turned down."""
    chosen = _ideas(_PURPOSE.sub("", its_title))
    shared = chosen.terms & (named.terms | said.terms)
    names_a_rival = named.names - _ideas(its_title).terms
    is_swapped = names_a_rival and chosen.names and not chosen.names & shared
    return bool(is_swapped or (chosen.terms and not shared and _PURPOSE.search(its_title)))


def _likeness(named: _Ideas, said: _Ideas, its_name: _Ideas, it_said: _Ideas) -> float:
    """How much of each title the other record holds. Holding most of theirs matters most."""
    theirs, ours = its_name.share_in(named, said), named.share_in(its_name, it_said)
    return max((2 * theirs + ours) / 3, min(said.share_in(it_said), it_said.share_in(said)))
