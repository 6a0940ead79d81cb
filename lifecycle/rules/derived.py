"""What a record's own words say about named things: which it chose, and which it turned down."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from lifecycle.rules.claims import Claim
from lifecycle.rules.names import (
    Name,
    claim_about,
    listed_names,
    looks_like_a_product,
    tokens_of,
)
from lifecycle.rules.options import (
    AFTER_LABEL,
    compared_in_tables,
    listed_options,
    weighed_in_prose,
)
from lifecycle.rules.sentences import Sentence, sentences_of, unmarked
from lifecycle.rules.statements import Statement, chooses, read_statement
from lifecycle.rules.technologies import BROAD, key_of, known_keys

#: Only sentences with one of these are read closely.
_TELLING: Final = re.compile(
    r"(?i)\b(?:us[ei]|adopt|cho[os]|replac|migrat|mov|switch|drop|remov|retir|instead|rather|no|never"
    r"|avoid|ban|forbid|prohibit|disallow|reject|rul|consider|evaluat|over|prefer|favo|keep|stop"
    r"|phas|deprecat|abandon|swap|against|disc|dis[mt]|tried|look|select|pick|go|went|standardi"
    r"|get rid|sunset|eliminat|decommission|oppos|place|neglect|alternativ|option|why)|n't"
    r"|\b(?:compar|investigat|explor|uninstall|out\b|off\b|away|clear of|neither"
    r"|end.of|unmaint|archived|obsolete|transition)"
)
_COMMITS: Final = re.compile(r"(?i)\b(?:we|i)(?:'ll| will| have decided| decided| must| chose)\b")
_REMOVAL: Final = re.compile(r"(?i)\b(?:remov|retir|drop|phas|uninstall|decommission|sunset)")
_VERDICT: Final = re.compile(
    r"(?i)\b(?:reject|ruled out|dis[cm]|considered|evaluated|looked (?:at|into)|investigated"
    r"|compar(?:ed|ing)|explored|decided against|why not)"
)
_MOST_CLAIMS: Final = 300


def claims_of(
    title: str, decision: str, alternatives: Sequence[str], text: str = "", path: str = ""
) -> list[Claim]:
    """A name that the record both chooses and turns down counts as chosen."""
    sentences = list(sentences_of(text, path)) if text else []
    stated = [each for each in sentences_of(decision[:3000], path) if not each.is_heading]
    prose = sentences or stated
    gone = set(_removed(prose))
    chosen = list(_chosen(title, stated[:1], gone))
    picks, mentions = _also_used(prose)
    winners = {claim.key for claim in (*chosen, *picks)} - BROAD
    options = list(listed_options(alternatives, sentences, [] if winners else stated))
    # An option that lost often comes up again in the reasons, which does not make it chosen.
    lost = {claim.key for claim in options} if winners else set()
    lost |= gone
    chosen += [*picks, *(claim for claim in mentions if claim.key not in lost)]
    kept = {claim.key for claim in chosen}
    refused = [
        *_refused([Sentence(title, "decision"), *stated[:1]], prose, kept),
        *options,
        *compared_in_tables(prose, winners),
        *weighed_in_prose(prose, winners, f"{title} {decision[:400]}"),
    ]
    # A ban in one place stands, whatever is used elsewhere.
    refused = [claim for claim in refused if claim.key not in kept or claim.places]
    unique: dict[tuple[str, bool, str], Claim] = {}
    for claim in (*chosen, *sorted(refused, key=lambda each: each.is_doubtful)):
        is_refusal = claim.role not in ("picked", "kept")
        # A broad name means something only with the rest of its label, so each label counts.
        unique.setdefault((claim.key, is_refusal, claim.words * (claim.key in BROAD)), claim)
    return list(unique.values())[:_MOST_CLAIMS]


def _removed(sentences: list[Sentence]) -> Iterator[str]:
    """What the decision takes out altogether. To name it elsewhere is then not to choose it."""
    for sentence in sentences:
        if sentence.part == "decision" and _REMOVAL.search(sentence.quote):
            said = _said(sentence)
            if not re.search(r"\b(?:for|from) ", said):
                refused = read_statement(said).refused
                yield from (each.name.key for each in refused if each.how == "replaced")


def _chosen(title: str, opening: list[Sentence], gone: set[str]) -> Iterator[Claim]:
    """`picked` is what the title says to use. `kept` is all else that the decision rests on."""
    plain = unmarked(title)
    statement = read_statement(plain)
    leading = listed_names(tokens_of(plain))[0] if not statement.refused else []
    picked = statement.picked or [n for n in leading if n.key in known_keys() or " for " in plain]
    # In "Keep orders in a file" or "Add retries", the object is no product.
    takes_up = bool(re.search(r"(?i)\b(?:us[ei]|adopt|cho[os]|replac|switch)", plain))
    for name in picked:
        is_sure = takes_up or not name.is_weak or name.key in known_keys()
        yield claim_about(name, "picked", title, is_sure=is_sure)
    for sentence in opening:
        said = re.sub(r"(?i)\boption \w{1,2}\b[:.]?", "", _said(sentence))
        read = read_statement(said)
        bare = [] if read.refused else listed_names(tokens_of(said))[0]
        named = (name for name in (*read.named, *bare) if name.key not in gone)
        yield from _kept((*read.picked, *named), sentence.quote)
    yield from _kept((name for name in statement.named if name.key not in gone), title)


def _also_used(sentences: list[Sentence]) -> tuple[list[Claim], list[Claim]]:
    """In the rest of the decision: what is said to be used, and what else those sentences name."""
    picks: list[Claim] = []
    mentions: list[Claim] = []
    for sentence in sentences:
        if sentence.part == "decision" and chooses(said := _said(sentence)):
            read = read_statement(said)
            picks += _kept(read.picked, sentence.quote)
            mentions += _kept(read.named, sentence.quote)
    return picks, mentions


def _kept(names: Iterable[Name], quote: str) -> Iterator[Claim]:
    for name in names:
        yield claim_about(name, "kept", quote)
        # To choose "Prettier-ESLint" is to choose both.
        parts = name.text.split("-")
        for part in parts if len(parts) > 1 and all(p[:1].isupper() for p in parts) else ():
            yield claim_about(Name(part, key_of(part)), "kept", quote)


def _refused(opening: list[Sentence], rest: list[Sentence], kept: set[str]) -> Iterator[Claim]:
    for sentence in (*opening, *rest):
        said = _said(sentence)
        if sentence.part == "other" or not _TELLING.search(said) or said.startswith("Forbid "):
            continue
        statement = read_statement(said)
        for name, how, places in statement.refused:
            if _is_decided(sentence, said, statement, how, kept):
                has_winner = any(each.key in kept for each in statement.picked)
                is_sure = sentence in opening or has_winner or looks_like_a_product(name)
                claim = claim_about(name, how, sentence.quote, is_sure=is_sure)
                yield claim._replace(places=" ".join(places))


def _said(sentence: Sentence) -> str:
    """Without markup, and for a list item after the words that lead in: "Do not use: - X"."""
    item, lead_in = unmarked(sentence.quote), unmarked(sentence.lead_in)
    if not lead_in or re.search(r"\b(?:is|are|will|has)\b", AFTER_LABEL.split(item)[0]):
        return item
    banned = (
        r"(?i)\b(?:banned|forbidden|prohibited|not (?:allowed|permitted|be used))(?: \w+s)?\W*$"
    )
    if re.search(banned, lead_in):
        return f"Banned: {item}"
    verb = r"(?i)(.*\b(?:use|adopt|avoid|remove|drop))(?: the following| these)?(?: \w+s)?:\W*$"
    opening = re.match(verb, lead_in)
    return f"{opening[1]} {item}" if opening else item


def _is_decided(sentence: Sentence, said: str, read: Statement, how: str, kept: set[str]) -> bool:
    """Outside the decision, a sentence may describe the past, or an option that lost."""
    if sentence.part == "decision":
        return True
    names_the_winner = any(name.key in kept for name in (*read.picked, *read.named))
    is_verdict = _VERDICT.search(said)
    if sentence.part == "consequences":
        return how != "passed_over" or names_the_winner or bool(is_verdict)
    if sentence.part == "context" and (names_the_winner or _COMMITS.search(said)):
        return True
    return how == "passed_over" and bool(is_verdict) and bool(kept)
