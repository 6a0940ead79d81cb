"""What a record plainly says about named things: which it chose, and which it turned down.

Whether a name is really a package's or a product's is for `dead_ends` to find out.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final, Literal, NamedTuple

from detectors.statements import (
    Name,
    Refused,
    Statement,
    chooses,
    listed_names,
    names_within,
    read_statement,
    tokens_of,
    unmarked,
)
from detectors.technologies import are_rivals, key_of, products, words_in
from lifecycle.enforce.claims import Claim, Role
from lifecycle.formats.read.document import markup_of
from lifecycle.formats.read.options import is_named_an_option, label_of, name_of

Part = Literal["decision", "options", "background", "other"]

_PARTS: Final[dict[Part, re.Pattern[str]]] = {
    "other": re.compile(
        r"(?i)\b(?:references?|links?|future|open (?:questions|issues)|history|change ?log|revisit"
        r"|out of scope|non-goals|appendix|status|related|see also|rollback|risks?)\b"
    ),
    "options": re.compile(r"(?i)\b(?:option|alternativ|pros and cons|rejected|why not|considered)"),
    "background": re.compile(
        r"(?i)\b(?:[ck]ontext|background|problem|motivation|drivers|current|consequences?"
        r"|implications|trade-?offs|konsequenz)"
    ),
    "decision": re.compile(r"(?i)\b(?:decisions?|outcome|chosen|solution|entscheidung)\b"),
}
_ITEM: Final = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)]|>)\s+")
_END: Final = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<!etc\.)\s+")
_AFTER_LABEL: Final = re.compile(r"\s[-–—]+\s|:\s|[.;]\s|\?|\s(?:because|since|but|which|was|is)\s")
_OPTION_VERB: Final = re.compile(
    r"(?i)^(?:(?:keep|continue|stay|stick|remain|switch|migrate|move|go|use|using|adopt|add|introduce"
    r"|with|on|to|why not)\s+)+"
)
_BANNED_LIST: Final = (
    r"(?i)\b(?:banned|forbidden|prohibited|not (?:allowed|permitted|be used))(?: \w+s)?\W*$"
)
_VERB_LIST: Final = (
    r"(?i)(.*\b(?:use|adopt|avoid|remove|drop))(?: the following| these)?(?: \w+s)?:\W*$"
)
_OPTION_LIST: Final = re.compile(
    r"(?i)\W*(?:\w+ ){0,3}(?:alternatives|other options)(?: \w+){0,3}\W*"
)
_ONLY_CONSIDERED: Final = re.compile(
    r"(?i)\b(?:we|i|after)\b.{0,20}(?:consider|evaluat|look|tri|investigat|explor|compar)|why not"
)
_MOST_CHARS: Final = 700
_MOST_LINES: Final = 3000
_MOST_CLAIMS: Final = 300


class Sentence(NamedTuple):
    #: As written, on one line.
    quote: str
    part: Part
    is_heading: bool = False
    #: For a list item: the line that leads into the list, if it ends with a colon.
    lead_in: str = ""

    @property
    def said(self) -> str:
        """Without markup, and for a list item after the words that lead in: "Do not use: - X"."""
        item, lead_in = unmarked(self.quote), unmarked(self.lead_in)
        if not lead_in or re.search(r"\b(?:is|are|will|has)\b", _AFTER_LABEL.split(item)[0]):
            return item
        if re.search(_BANNED_LIST, lead_in):
            return f"Banned: {item}"
        opening = re.match(_VERB_LIST, lead_in)
        return f"{opening[1]} {item}" if opening else item


def claims_of(
    title: str, decision: str, alternatives: Sequence[str], text: str = "", path: str = ""
) -> list[Claim]:
    """A name that the record both chooses and turns down counts as chosen."""
    stated = [each for each in _sentences_of(decision[:3000], path) if not each.is_heading]
    sentences = list(_sentences_of(text, path)) if text else stated
    opening = [Sentence(title, "decision"), *stated[:1]]
    decided = [*opening, *(s for s in sentences if s.part == "decision" and not s.is_heading)]
    read = {each: read_statement(each.said) for each in decided}
    refused = [c for each in read for c in _refused(each, read[each], is_title=each is opening[0])]
    gone = {claim.key for claim in refused if claim.role == "replaced" and not claim.is_limited}
    chosen = list(_chosen(read, opening, gone))
    winners = {claim.key for claim in chosen} & products().keys()
    # To have weighed a thing is no verdict, unless another won.
    refused = [c for c in refused if winners or not _ONLY_CONSIDERED.search(c.quote)]
    refused += _compared(sentences, winners)
    # Where no product won, whatever the decision mentions may have.
    unsure = [] if winners else decided
    mentioned = {key_of(token) for each in unsure for token in tokens_of(each.said)}
    listed = [each.quote for each in sentences if _is_an_option(each)]
    for option in dict.fromkeys([*alternatives, *listed]) if stated else ():
        losing = _losing_names(option, stated[0].quote, winners)
        refused += (claim for claim in losing if claim.key not in mentioned)
    kept = {claim.key for claim in chosen}
    unique: dict[tuple[str, bool, str], Claim] = {}
    stopped = {claim.key: claim for claim in _named_in_stop_title(title)}
    # A ban in one place stands, whatever is used elsewhere.
    refused = [c for c in refused if c.key not in kept or c.places]
    for claim in (*stopped.values(), *(c for c in chosen if c.key not in stopped), *refused):
        unique.setdefault((claim.key, claim.is_refusal, claim.words), claim)
    return list(unique.values())[:_MOST_CLAIMS]


def _named_in_stop_title(title: str) -> Iterator[Claim]:
    """In "Stop using A and B" each word is a name, however ordinary it looks."""
    listed = re.fullmatch(r"(?i)stop using (.*?)\.?", unmarked(title).replace("`", ""))
    for name in re.split(r",? and |, ", listed[1]) if listed else ():
        if key_of(name) and (" " not in name or key_of(name) in products()):
            yield Claim(key_of(name), "replaced", name, title, is_weak=name.islower())


def _claim(name: Name, role: Role, quote: str) -> Claim:
    return Claim(name.key, role, name.text, quote, name.is_weak)


def _chosen(
    read: dict[Sentence, Statement], opening: list[Sentence], gone: set[str]
) -> Iterator[Claim]:
    """`picked` is what the title or first sentence says to use; `kept`, all else that is used."""
    for sentence in opening:
        said = re.sub(r"(?i)^(?:chosen )?option\b(?: \w{1,2}\b)?[:.]? ", "", sentence.said)
        leading = [] if read[sentence].refused else listed_names(tokens_of(said))[0]
        picked = read[sentence].picked or [n for n in leading if n.key in products()]
        yield from (_claim(name, "picked", sentence.quote) for name in picked)
    for sentence, statement in read.items():
        if sentence in opening or chooses(sentence.said):
            named = (name for name in statement.named if name.key not in gone)
            for name in (*statement.picked, *named):
                # To choose "Prettier-ESLint" is to choose both.
                parts = name.text.split("-") if name.text[0].isupper() else []
                for each in (name, *(Name(part, key_of(part)) for part in parts if part)):
                    yield _claim(each, "kept", sentence.quote)


def _refused(sentence: Sentence, statement: Statement, *, is_title: bool) -> Iterator[Claim]:
    for each in statement.refused if not sentence.said.startswith("Forbid ") else ():
        # A plain word is taken for a name only in the title, or beside other names.
        if is_title or statement.picked or not each.name.is_weak or len(statement.refused) > 1:
            yield _refusal(each, sentence)


def _refusal(refused: Refused, sentence: Sentence) -> Claim:
    claim = _claim(refused.name, refused.how, sentence.quote)
    return claim._replace(places=" ".join(refused.places), is_limited=refused.is_limited)


def _compared(sentences: list[Sentence], winners: set[str]) -> Iterator[Claim]:
    """Outside the decision, only a sentence that prefers a winner to its rival counts."""
    for sentence in sentences:
        squashed = sentence.quote.lower().replace(" ", "")
        if sentence.part in ("background", "options") and any(w[:4] in squashed for w in winners):
            statement = read_statement(sentence.said)
            picked = winners.intersection(name.key for name in statement.picked)
            for each in statement.refused:
                if any(are_rivals(each.name.key, winner) for winner in picked):
                    yield _refusal(each._replace(how="passed_over"), sentence)


def _is_an_option(sentence: Sentence) -> bool:
    """A heading such as "Option 2: NATS", or an item under the words "Alternatives considered:"."""
    if not sentence.is_heading:
        return sentence.part != "other" and bool(_OPTION_LIST.fullmatch(sentence.lead_in))
    is_named = is_named_an_option(sentence.quote) or sentence.quote.lower().startswith("why not ")
    return sentence.part == "options" and is_named


def _losing_names(option: str, verdict: str, winners: set[str]) -> Iterator[Claim]:
    """What an option stands for: the names that are all of its label, or a winner's rival in it."""
    line = option.partition("\n")[0][:300]
    number = label_of(option)
    is_taken = number and re.search(rf"(?i)\b(?:option|alternative) {number}\b", verdict)
    # `name_of` drops backticks, which tell a name from a word.
    label = name_of(line.replace("`", "\u02cb")).replace("\u02cb", "`")
    label = _AFTER_LABEL.split(unmarked(label))[0][:200]
    is_against = re.search(r"(?i)^(?:no|do(?:n't| not))\b|\b(?:without|remov|drop|replac)", label)
    if is_taken or is_against or re.search(r"(?i)\b(?:chosen|selected)\b|[✅✔]", line[:120]):
        return
    tokens = tokens_of(_OPTION_VERB.sub("", label))
    names, end = listed_names(tokens)
    whole = names if tokens[end : end + 1] in ([], ["("], [")"], ["."]) else []
    quote = max(line[: len(label) + 20], _split(line)[0], key=len) if line.strip() else line
    yield from (_claim(name, "passed_over", quote) for name in whole)
    for name in names_within(tokens_of(label.partition("(")[0])) if winners and not whole else ():
        is_a_rival = any(are_rivals(name.key, winner) for winner in winners)
        claim = _claim(name, "passed_over", quote)
        yield claim if is_a_rival else claim._replace(words=" ".join(words_in(label)))


def _split(text: str) -> list[str]:
    return [each[:_MOST_CHARS] for each in _END.split(" ".join(text.split())) if each]


def _sentences_of(text: str, path: str) -> Iterator[Sentence]:
    """Code blocks, comments and tables are left out."""
    outline = markup_of(path).scan(text.split("\n")[:_MOST_LINES])
    within: list[tuple[int, Part]] = []
    start = 0
    for heading in outline.headings:
        yield from _section(outline.prose[start : heading.start], within)
        within = [each for each in within if each[0] < heading.level]
        # The first heading is the title, whatever words it has.
        if heading is not outline.headings[0] or heading.level > 1:
            part = next((p for p, words in _PARTS.items() if words.search(heading.text)), None)
            if re.match(r"(?i)\W*(?:chosen|selected|decision outcome)", heading.text):
                part = "decision"
            # What is inside an option is about that option.
            if not within or (part and within[-1][1] != "options"):
                within.append((heading.level, part or "background"))
            yield Sentence(heading.text, within[-1][1], is_heading=True)
        start = heading.end
    yield from _section(outline.prose[start:], within)


def _section(lines: list[str], within: list[tuple[int, Part]]) -> Iterator[Sentence]:
    part = within[-1][1] if within else "decision"
    lead_in = ""
    for block, is_item in _blocks([line for line in lines if not line.lstrip().startswith("|")]):
        for position, sentence in enumerate(_split(block)):
            yield Sentence(sentence, part, lead_in=lead_in if is_item and not position else "")
        if not is_item:
            lead_in = _split(block)[-1] if block.rstrip("*_ ").endswith(":") else ""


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
