"""Whether a prompt, or a new record, asks for something that the records have turned down."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Summary
from lifecycle.rules.claims import Thing
from lifecycle.rules.dead_ends import DeadEnds
from lifecycle.rules.index import BINDING, RuleIndex, StoredRule
from lifecycle.rules.technologies import key_of, served_by, spellings_of, words_in
from lifecycle.rules.usage import Usage
from lifecycle.rules.uses import Use
from lifecycle.rules.written import Rule
from lifecycle.search.resemblance import telling_stems
from lifecycle.service.enforce.run import head_of


class Objection(NamedTuple):
    record: Summary
    #: To follow the record's id: "replaced or dropped Redis".
    clause: str
    quote: str


def objections_to(catalog: Catalog, sentences: Sequence[str]) -> list[Objection]:
    """One for each record that forbids or turned down a thing that the sentences ask for."""
    with RuleIndex(catalog) as index:
        rules = [each for each in index.rules() if each.status in BINDING]
        # Most text names no such thing, and is not worth reading closely.
        keys = {key for sentence in sentences for key in _keys_in(sentence)}
        is_ruled = any(keys & _keys_of(each.rule) for each in rules)
        if not is_ruled and not index.refused_keys(keys):
            return []
        dead_ends = DeadEnds(index, Usage(index, lambda: head_of(catalog.workspace), {}))
        found: dict[str, Objection] = {}
        for name in dict.fromkeys(_wanted(sentences)):
            use = Use("dependency", name, 0)
            against = [
                *_forbidding(rules, name),
                *((end.record, end.as_clause(), end.claim.quote) for end in dead_ends.about(use)),
            ]
            for record, clause, quote in against:
                found.setdefault(record, Objection(catalog.summary(record), clause, quote))
        return list(found.values())


def watched_words(catalog: Catalog) -> set[str]:
    """Any text that draws an objection, or resembles a rejected record, holds one of these."""
    with RuleIndex(catalog) as index:
        rules = (each.rule for each in index.rules() if each.status in BINDING)
        keys = index.refused_keys().union(*map(_keys_of, rules))
    return telling_stems(catalog).union(*map(spellings_of, keys))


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


def _wanted(sentences: Sequence[str]) -> Iterator[str]:
    from lifecycle.rules.sentences import unmarked
    from lifecycle.rules.statements import wanted_in

    return (name.text for sentence in sentences for name in wanted_in(unmarked(sentence)))


def _forbidding(rules: list[StoredRule], name: str) -> Iterator[tuple[str, str, str]]:
    for record, _, text, rule, _ in rules:
        if rule and _keys_of(rule) & {key_of(name), served_by().get(key_of(name))}:
            places = f" in {', '.join(rule.paths)}" if rule.paths else ""
            yield record, f"forbids {rule.target}{places}", text
