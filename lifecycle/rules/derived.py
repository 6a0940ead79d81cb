"""What a record's own words say about named things: which it chose, and which it turned down."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from lifecycle.records.formats.read.options import is_named_an_option, name_of
from lifecycle.rules.claims import Claim, Role
from lifecycle.rules.names import (
    Name,
    is_abstract,
    is_distinctive,
    is_well_known,
    listed_names,
    names_within,
    phrase_name,
    tokens_of,
)
from lifecycle.rules.sentences import Sentence, sentences_of, split_sentences, unmarked
from lifecycle.rules.statements import Statement, chooses, read_statement
from lifecycle.rules.technologies import VENDORS, key_of, known_keys, words_in

#: Only sentences with one of these are read closely.
_TELLING: Final = re.compile(
    r"(?i)\b(?:us[ei]|adopt|cho[os]|replac|migrat|mov|switch|drop|remov|retir|instead|rather|no|never"
    r"|avoid|ban|forbid|prohibit|disallow|reject|rul|consider|evaluat|over|prefer|favo|keep|stop"
    r"|phas|deprecat|abandon|swap|against|disc|dis[mt]|tried|look|select|pick|go|went|standardi"
    r"|get rid|sunset|eliminat|decommission|oppos|place|neglect|alternativ|option|why)|n't"
)
_AFTER_LABEL: Final = re.compile(r"\s[-–—]+\s|:\s|[.;]\s|\?|\s(?:because|since|but|which|was|is)\s")
_OPTION_VERB: Final = re.compile(
    r"(?i)^(?:(?:keep|continue|stay|stick|remain|switch|migrate|move|go|use|using|adopt|add|introduce"
    r"|with|on|to|just|only|why not)\s+)+"
)
_ANY_OPTION: Final = re.compile(r"(?i)\b(?:alternatives|options|candidates|considered|evaluated)\b")
_ABOUT_OPTIONS: Final = re.compile(
    r"(?i)\b(?:option|alternativ|pros|cons|good|bad|reject|consider|summary|compar|advantage"
    r"|disadvantage|benefit|drawback|example|description|overview|risk|decision|chosen|selected)"
)
_COMMITS: Final = re.compile(r"(?i)\b(?:we|i)(?:'ll| will| have decided| decided| must| chose)\b")
_MOST_CLAIMS: Final = 300


def claims_of(
    title: str, decision: str, alternatives: Sequence[str], text: str = "", path: str = ""
) -> list[Claim]:
    """A name that the record both chooses and turns down counts as chosen."""
    sentences = list(sentences_of(text, path)) if text else []
    stated = [each for each in sentences_of(decision[:3000], path) if not each.is_heading]
    chosen = list(_chosen(title, stated[:1], sentences or stated))
    kept = {claim.key for claim in chosen}
    refused = [
        *_refused([Sentence(title, "decision"), *stated[:1]], sentences or stated, kept),
        *_passed_over(alternatives, sentences, stated if not kept else []),
    ]
    # A ban in one place stands, whatever is used elsewhere.
    refused = [claim for claim in refused if claim.key not in kept or claim.places]
    unique: dict[tuple[str, bool, str], Claim] = {}
    for claim in (*chosen, *sorted(refused, key=lambda each: each.role == "passed_over")):
        is_refusal = claim.role not in ("picked", "kept")
        unique.setdefault((claim.key, is_refusal, claim.words if is_refusal else ""), claim)
    return list(unique.values())[:_MOST_CLAIMS]


def _claim(name: Name, role: Role, quote: str, *, is_sure: bool = True) -> Claim:
    is_weak = (name.is_weak or not is_sure) and not is_well_known(name.text)
    return Claim(name.key, role, name.text, quote, is_weak, not is_sure)


def _chosen(title: str, opening: list[Sentence], sentences: list[Sentence]) -> Iterator[Claim]:
    """`picked` is what the title says to use. `kept` is all else that the decision rests on."""
    plain = unmarked(title)
    statement = read_statement(plain)
    leading = listed_names(tokens_of(plain))[0] if not statement.refused else []
    picked = statement.picked or [n for n in leading if n.key in known_keys() or " for " in plain]
    yield from (_claim(name, "picked", title) for name in picked)
    for sentence in (*opening, *sentences):
        said = _said(sentence)
        is_opening = sentence in opening
        if sentence.part == "decision" and (is_opening or chooses(said)):
            read = read_statement(re.sub(r"(?i)\boption \w{1,2}\b[:.]?", "", said))
            bare = listed_names(tokens_of(said))[0] if is_opening and not read.refused else []
            names = (*read.picked, *read.named, *bare)
            yield from (_claim(name, "kept", sentence.quote) for name in names)
    yield from (_claim(name, "kept", title) for name in statement.named)


def _refused(opening: list[Sentence], rest: list[Sentence], kept: set[str]) -> Iterator[Claim]:
    for sentence in (*opening, *rest):
        said = _said(sentence)
        if sentence.part == "other" or not _TELLING.search(said) or said.startswith("Forbid "):
            continue
        statement = read_statement(said)
        for name, how, places in statement.refused:
            if _is_decided(sentence, said, statement, how, kept):
                is_main = sentence in opening or bool(statement.picked)
                is_sure = not name.is_weak or is_main or name.key in known_keys()
                claim = _claim(name, how, sentence.quote, is_sure=is_sure)
                yield claim._replace(places=" ".join(places))


def _said(sentence: Sentence) -> str:
    """Without markup, and for a list item after the words that lead in: "Do not use: - X"."""
    item, lead_in = unmarked(sentence.quote), unmarked(sentence.lead_in)
    if not lead_in or re.search(r"\b(?:is|are|will|has)\b", _AFTER_LABEL.split(item)[0]):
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
    is_verdict = re.search(r"(?i)\b(?:reject|ruled out|dis[cm]|considered|evaluated|why not)", said)
    if sentence.part == "consequences":
        return how != "passed_over" or names_the_winner or bool(is_verdict)
    if sentence.part == "context" and (names_the_winner or _COMMITS.search(said)):
        return True
    return how == "passed_over" and bool(is_verdict) and bool(kept)


def _passed_over(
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
        label = _AFTER_LABEL.split(unmarked(_label_of(option)))[0][:200]
        quote = next(iter(split_sentences(option.partition("\n")[0])), "")
        quote = option.partition("\n")[0][:300] if len(quote) < len(label) else quote
        for name in _option_names(label):
            if name.key not in mentioned:
                claim = _claim(name, "passed_over", quote, is_sure=_is_a_product(name, label))
                yield claim._replace(words=" ".join(words_in(label)))


def _is_an_option(heading: str, alternatives: Sequence[str]) -> bool:
    is_plain = not alternatives and not _ABOUT_OPTIONS.search(heading)
    return is_plain or is_named_an_option(heading) or heading.lower().startswith("why not ")


def _is_a_product(name: Name, label: str) -> bool:
    """Options are often ideas, and their labels often have a capital on every word."""
    if is_distinctive(name.text) or f"`{name.text}`" in label:
        return True
    words = name.text.split()
    if len(words) > 1:
        return len(words) == 2 and key_of(words[0]) in known_keys() | VENDORS
    alone = rf"(?:^|\b(?:with|using|via|or|and|[Uu]se) |[+/(] ?){re.escape(name.text)}"
    is_alone = re.search(rf"{alone}(?:$|[,/)]| [(+\d]| (?:with|or|and|library|only)\b)", label)
    is_word = is_abstract(name.text) or (name.is_weak and label != name.text)
    return bool(is_alone) and not is_word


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
