"""The options that a record weighed and did not take: listed as such, or told in its prose."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Final

from lifecycle.records.formats.read.options import is_named_an_option, name_of
from lifecycle.rules.claims import Claim
from lifecycle.rules.names import (
    Name,
    claim_about,
    is_distinctive,
    is_name,
    listed_names,
    looks_like_a_product,
    names_within,
    phrase_name,
    tokens_of,
)
from lifecycle.rules.sentences import Sentence, split_sentences, unmarked
from lifecycle.rules.statements import read_statement
from lifecycle.rules.technologies import competitors_of, key_of, known_keys, words_in

AFTER_LABEL: Final = re.compile(r"\s[-–—]+\s|:\s|[.;]\s|\?|\s(?:because|since|but|which|was|is)\s")
_OPTION_VERB: Final = re.compile(
    r"(?i)^(?:(?:keep|continue|stay|stick|remain|switch|migrate|move|go|use|using|adopt|add|introduce"
    r"|with|on|to|just|only|why not)\s+)+"
)
_ANY_OPTION: Final = re.compile(r"(?i)\b(?:alternatives|options|candidates|considered|evaluated)\b")
_ABOUT_OPTIONS: Final = re.compile(
    r"(?i)\b(?:option|alternativ|pros|cons|good|bad|reject|consider|summary|compar|advantage"
    r"|disadvantage|benefit|drawback|example|description|overview|risk|decision|chosen|selected)"
)
_WEIGHING: Final = re.compile(
    r"(?i)\b(?:options?|alternatives?|candidates?|contenders?|choices?|between|versus|vs|either"
    r"|compar\w+|(?:could|can) (?:also )?(?:use|have used))\b"
)
_AN_ALTERNATIVE: Final = re.compile(
    r"(?i)\b(?:(?:alternatives?|other options?|another option|candidates)(?: \w+){0,4}?"
    r" (?:is|are|was|were|would be|includes?|included|such as|like)(?: to use)?"
    r"|could (?:also |instead )?(?:have used|have chosen)|alternatively,? we could use):? "
)
_DRAWBACK: Final = re.compile(
    r"(?i)\b(?:but|however|although|unlike|lacks?|too|than|unmaintained|overkill|heavy|slow\w*"
    r"|not|no longer)\b|n't\b"
)
_IN_USE: Final = re.compile(
    r"(?i)\b(?:(?:currently|today|so far|until now|previously|historically|at present|at the moment"
    r"|originally)\b.{0,60}?\b(?:us(?:e|es|ed|ing)|rel(?:y|ies|ied) on|depends? on"
    r"|(?:built|based) on)|(?:have|has) been using) "
)
_TABLE_RULE: Final = re.compile(r"\| ?:?-{3}")
_CHANGING: Final = re.compile(r"(?i)\b(?:switch|migrat|mov|replac|transition|instead|rewrit)")


def listed_options(
    alternatives: Sequence[str], sentences: list[Sentence], unsure: list[Sentence]
) -> Iterator[Claim]:
    """`unsure` is the decision, where it names no winner: whatever it mentions may have won."""
    mentioned = {key_of(word) for each in unsure for word in tokens_of(unmarked(each.quote))}
    listed = [
        each.quote
        for each in sentences
        if each.part != "other"
        and (
            (each.is_heading and each.part == "options" and _is_an_option(each.quote, alternatives))
            or (not alternatives and len(each.lead_in) < 100 and _ANY_OPTION.search(each.lead_in))
        )
    ]
    for option in dict.fromkeys([*alternatives, *listed]):
        label = AFTER_LABEL.split(unmarked(_label_of(option)))[0][:200]
        quote = next(iter(split_sentences(option.partition("\n")[0])), "")
        quote = option.partition("\n")[0][:300] if len(quote) < len(label) else quote
        for name in _option_names(label):
            if name.key not in mentioned:
                claim = claim_about(name, "passed_over", quote, is_sure=_is_a_product(name, label))
                yield claim._replace(words=" ".join(words_in(label)))


def _is_an_option(heading: str, alternatives: Sequence[str]) -> bool:
    is_plain = not alternatives and not _ABOUT_OPTIONS.search(heading)
    return is_plain or is_named_an_option(heading) or heading.lower().startswith("why not ")


def _is_a_product(name: Name, label: str) -> bool:
    """Options are often ideas, and their labels often have a capital on every word."""
    if name.is_weak:
        return label == name.text and ("_" not in label or name.key in known_keys())
    alone = rf"(?:^|\b(?:with|using|via|or|[Uu]se) |[+/(] ?)`?{re.escape(name.text)}`?"
    is_alone = re.search(rf"{alone}(?:$|[,/)]| [(+\d]| (?:with|or|library|only)\b)", label)
    is_marked = is_distinctive(name.text) or " " in name.text
    return looks_like_a_product(name) and bool(is_alone or is_marked)


def _label_of(option: str) -> str:
    """As `name_of`, with code still marked."""
    return name_of(option.replace("`", "\u02cb")).replace("\u02cb", "`")


def _option_names(label: str) -> list[Name]:
    statement = read_statement(re.sub(r"(?i)^why not ", "", label))
    # An option to get rid of something is no vote against that thing.
    spared = {each.name.key for each in statement.refused}
    if re.match(r"(?i)no\b|do(?:n't| not)|without", label):
        return []
    tokens = tokens_of(_OPTION_VERB.sub("", re.split(r"(?i)\swithout\s", label)[0]))
    names = [*listed_names(tokens)[0], *names_within(tokens)]
    if not names and (whole := phrase_name(tokens)):
        names = [whole]
    return [name for name in names if name.key not in spared]


def weighed_in_prose(sentences: list[Sentence], winners: set[str], choice: str) -> Iterator[Claim]:
    """What the record sets against the things that it chose. `choice` is its title and verdict."""
    competitors = {other for key in winners for other in competitors_of(key)}
    is_a_change = bool(_CHANGING.search(choice))
    for sentence in (each for each in sentences if each.part != "other" and winners):
        quote, lowered = sentence.quote, sentence.quote.lower()
        if sentence.part == "context" and (found := _IN_USE.search(quote)):
            for name in listed_names(tokens_of(unmarked(quote[found.end() :])))[0]:
                if name.key in competitors or (is_a_change and not name.is_weak):
                    yield claim_about(name, "former", quote)
        if found := _AN_ALTERNATIVE.search(quote):
            names = listed_names(tokens_of(unmarked(quote[found.end() :])))[0]
            yield from (claim_about(n, "passed_over", quote) for n in names if not n.is_weak)
        if any(key[:5] in lowered for key in winners) and _WEIGHING.search(quote):
            for name in _listed_with(tokens_of(unmarked(quote)), winners):
                yield claim_about(name, "passed_over", quote, is_sure=is_distinctive(name.text))
        is_weighed = any(key[:5] in lowered for key in competitors) and (
            sentence.part == "options" or _DRAWBACK.search(quote)
        )
        for token in tokens_of(unmarked(quote)) if is_weighed else ():
            if (
                key_of(token) in competitors
                and (named := phrase_name([token]))
                and not named.is_weak
            ):
                yield claim_about(named, "passed_over", quote)


def compared_in_tables(sentences: list[Sentence], winners: set[str]) -> Iterator[Claim]:
    """The other columns of a table in which a winner heads a column."""
    for row, following in pairwise(sentences):
        header, *rule = _TABLE_RULE.split(f"{row.quote} | {following.quote[:5]}", maxsplit=1)
        if rule and row.part != "other":
            cells = (tokens_of(unmarked(cell)) for cell in header.split("|"))
            names = [name for cell in cells for name in listed_names(cell)[0][:1]]
            if not winners.isdisjoint(name.key for name in names):
                for name in names:
                    is_sure = is_distinctive(name.text)
                    yield claim_about(name, "passed_over", header.strip("| "), is_sure=is_sure)


def _listed_with(tokens: list[str], winners: set[str]) -> Iterator[Name]:
    """The other names in a list such as "A, B or C" that holds a winner."""
    tokens = ["or" if token in ("vs", "versus") else token for token in tokens if token != "."]
    at = 0
    while at < len(tokens):
        names, count = listed_names(tokens[at:]) if is_name(tokens[at]) else ([], 0)
        if any(name.key in winners for name in names):
            yield from (name for name in names if not name.is_weak)
        at += count if names and count else 1
