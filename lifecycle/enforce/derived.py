"""What a record's own words say about named things: which it chose, and which it rejected."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Final, Literal, NamedTuple

from detectors.statements import (
    Name,
    Statement,
    chooses,
    is_distinctive,
    is_name,
    is_well_known,
    listed_names,
    looks_like_a_product,
    names_within,
    phrase_name,
    read_statement,
    tokens_of,
)
from detectors.technologies import BROAD, competitors_of, key_of, known_keys, words_in
from lifecycle.enforce.claims import Claim, Role
from lifecycle.formats.read.document import markup_of
from lifecycle.formats.read.options import is_named_an_option, name_of

Part = Literal["decision", "context", "options", "consequences", "other"]

_PARTS: Final[dict[Part, re.Pattern[str]]] = {
    "other": re.compile(
        r"(?i)\b(?:references?|links?|future|open (?:questions|issues)|history|change ?log|revisit"
        r"|out of scope|non-goals|appendix|status|related|see also|rollback|risks?)\b"
    ),
    "options": re.compile(r"(?i)\b(?:option|alternativ|pros and cons|rejected|why not|considered)"),
    "context": re.compile(r"(?i)\b(?:[ck]ontext|background|problem|motivation|drivers|current)"),
    "consequences": re.compile(r"(?i)\b(?:consequences?|implications|trade-?offs|konsequenz)"),
    "decision": re.compile(r"(?i)\b(?:decisions?|outcome|chosen|solution|entscheidung)\b"),
}
_ITEM: Final = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)]|>|\|)\s+")
_END: Final = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<!etc\.)\s+")
_MARKUP: Final = re.compile(
    r"!?\[([^\[\]]{0,200})\](?:\([^()\s]{0,500}\)|\[[^\[\]]{0,80}\])"
    r"|`([^`<]{1,200}?)(?: ?<[^`>]*>)?`_+"
    r"|https?://[^\s\[]+\[([^\[\]]{1,200})\]|<?https?://[^\s)>\]]+>?|\*+|(?<!\w)_+|_+(?!\w)"
    r"|[\"“”\[\]]|(?<!\w)['‘]|['’](?!\w)"
)
_MOST_CHARS: Final = 700
_MOST_LINES: Final = 3000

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


class Sentence(NamedTuple):
    #: As written, on one line.
    quote: str
    part: Part
    is_heading: bool = False
    #: For a list item: the line that leads into the list, if it ends with a colon.
    lead_in: str = ""


def unmarked(text: str) -> str:
    """Without links, emphasis and quotes. Code keeps one backtick on each side."""
    text = _MARKUP.sub(lambda found: found[1] or found[2] or found[3] or "", text[:_MOST_CHARS])
    return re.sub(r"`\+|\+`|``+", "`", text).replace("’", "'")


def split_sentences(text: str) -> list[str]:
    return [each[:_MOST_CHARS] for each in _END.split(" ".join(text.split())) if each]


def sentences_of(text: str, path: str) -> Iterator[Sentence]:
    """Code blocks and comments are left out."""
    outline = markup_of(path).scan(text.split("\n")[:_MOST_LINES])
    within: list[tuple[int, Part]] = []
    start, end = 0, len(outline.prose)
    for heading in outline.headings:
        yield from _section(outline.prose[start : heading.start], within)
        within = [each for each in within if each[0] < heading.level]
        # The first heading is the title, whatever words it has.
        if heading is not outline.headings[0] or heading.level > 1:
            if within and within[-1][1] == "options":
                yield Sentence(heading.text, "options", is_heading=True)
            elif part := next(
                (p for p, words in _PARTS.items() if words.search(heading.text)), None
            ):
                is_choice = re.match(r"(?i)\W*(?:chosen|selected|decision outcome)", heading.text)
                within.append((heading.level, "decision" if is_choice else part))
                yield Sentence(heading.text, within[-1][1], is_heading=True)
        start = heading.end
    yield from _section(outline.prose[start:end], within)


def _section(lines: list[str], within: list[tuple[int, Part]]) -> Iterator[Sentence]:
    part = within[-1][1] if within else "decision"
    lead_in = ""
    for block, is_item in _blocks(lines):
        for position, sentence in enumerate(split_sentences(block)):
            yield Sentence(sentence, part, lead_in=lead_in if is_item and not position else "")
        if not is_item:
            lead_in = split_sentences(block)[-1] if block.rstrip("*_ ").endswith(":") else ""


def _blocks(lines: list[str]) -> Iterator[tuple[str, bool]]:
    block: list[str] = []
    is_item = False
    for line in (*lines, ""):
        item = _ITEM.match(line)
        if item or not line.strip():
            if text := " ".join(block).strip():
                yield text, is_item
            block, is_item = [], bool(item)
        block.append(line[item.end() :] if item else line)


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


def claim_about(name: Name, role: Role, quote: str, *, is_sure: bool = True) -> Claim:
    is_weak = (name.is_weak or not is_sure) and not is_well_known(name.text)
    return Claim(name.key, role, name.text, quote, is_weak, not is_sure)
