"""What one sentence chooses and what it turns down, by the words that English has for that."""

import re
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from lifecycle.rules.names import (
    BEFORE,
    Name,
    is_distinctive,
    listed_names,
    names_within,
    tokens_of,
)
from lifecycle.text.stems import stem
from lifecycle.text.words import STOP_WORDS

Refusal = Literal["replaced", "banned", "passed_over"]

_USE: Final = (
    r"(?:us(?:e|ing)|add(?:ing)?|import(?:ing)?|(?:depend|rely|build)(?:ing)? (?:directly )?on"
    r"|introduc(?:e|ing)|adopt(?:ing)?|(?:bring|pull)(?:ing)? in|install(?:ing)?|go(?:ing)? with"
    r"|includ(?:e|ing)|allow|choose|link against|take a dependency on|reintroduce)"
)
_NOT: Final = r"(?:\bnot|n't|\bnever|\bcannot|\bno longer)"
_BE: Final = r"(?:is|are|was|were|(?:has|have|had) been|(?:will|shall|must|should|is to) be)"
_MOVE: Final = r"(?:migrat|mov|switch|transition|port|convert|chang|shift)(?:e|es|ed|ing|ion)?"
#: What follows these is turned down.
_LEADING: Final[dict[Refusal, str]] = {
    "replaced": rf"\b(?:replac(?:e|es|ed|ing)(?! (?:by|with)\b)|replacement (?:for|of)|supersedes"
    rf"|{_MOVE} (?:[\w`.-]+ ){{0,4}}?(?:away from|off of|off|from(?=.* to ))|(?:in|the) place of"
    r"|(?:migrat|switch)\w* to (?:[\w`.-]+ ){1,3}from"
    r"|swap(?:ped|ping)?(?: out)?|drop(?:s|ped|ping)?|remov(?:e|ed|ing|al of)|retir(?:e|ed|ing)"
    r"|abandon(?:ed|ing)?|phas(?:e|ed|ing) out|deprecat(?:e|ing)|ditch(?:ed)?|get rid of"
    r"|decommission(?:ed|ing)?|eliminate|sunset|discontinue|stop(?:ped)? (?:using|depending on)"
    rf"|no longer (?:be )?(?:{_USE}|uses|needs?|depends on)) ",
    "banned": rf"(?:{_NOT} (?:to |be |going to |directly |ever )*{_USE}|\bavoid(?:ing)?|\bban"
    r"|\bforbid|\bprohibit|\bdisallow|\brefrain from|\b(?:stay|keep|steer) (?:away from|clear of)"
    r"|^neither(?=.* be (?:used|added))|^no(?: more| new)?"
    r"|^(?:banned|forbidden|prohibited|not allowed)(?: \w+)?:) ",
    "passed_over": r"(?:\b(?:instead of|rather than|as opposed to|in preference to|decided against"
    r"|(?:we|i|team) (?:have |had |also |therefore )*(?:reject(?:ed)?|ruled? out|discarded"
    r"|dismissed"
    r"|considered|evaluated|looked (?:at|into)|tried|investigated|explored|compared)|neglected"
    r"|why not|after (?:comparing|evaluating|considering|trying|looking at)"
    r"|^rejected(?: \w+)?:|^(?:alternatives|options)(?: considered)?:)"
    r"|(?:,|\band|\() ?(?:not|never)|\bprefer(?:s|red)? (?!to )(?:\S+ ){1,2}?to"
    r"|(?P<compared>\bover)) ",
}
#: What comes before these is turned down.
_TRAILING: Final[dict[Refusal, str]] = {
    "replaced": rf" {_BE} (?:\w+ly |now |being )*(?:replaced|removed|dropped|retired|phased out"
    r"|abandoned|decommissioned|superseded|deprecated|sunset|uninstalled|out(?=[.;,])"
    r"|end.of.life|unmaintained|archived|obsolete|no longer (?:maintained|supported)"
    r"|no longer (?:used|needed))\b",
    "banned": rf" (?:{_BE} (?:\w+ly |now |therefore )*(?:banned|forbidden|prohibited|disallowed"
    r"|discouraged|off.limits|out of the question|off the table|not an option"
    r"|not (?:allowed|permitted|to be used))|(?:must|should|shall|may|will"
    r"|can) ?(?:not|never|no longer) be (?:used|imported|added|introduced|adopted))\b",
    "passed_over": rf" {_BE} (?:\w+ly |also |therefore )*(?:rejected|ruled out|discarded|dismissed"
    r"|discounted|considered(?! (?:an?|the|to)\b)|evaluated|not (?:chosen|selected|adopted))\b",
}
_CHOOSING: Final = (
    r"\b(?:us(?:e|es|ed|ing)|adopt(?:s|ed|ing)?|cho(?:o?se|sen|osing)(?: option| solution)?:?"
    r"|(?:go|went|going|stay|stick|continue|proceed) with|pick(?:ed)?|select(?:ed)?|keep(?:ing)?"
    r"|(?:standardi[sz]e|settle|decide|rely|build|built|based)d? on|opt(?:ed)? for|decided for"
    r"|prefer(?:red)?|favou?r(?:ing)?|in favou?r of|introduc(?:e|ing)|add(?:ing)?|install|import"
    r"|bring (?:back|in)|reintroduce|try|retain"
    rf"|(?:{_MOVE}|back|rewrit\w+) (?:[\w`.-]+ ){{0,7}}?to"
    r"|(?:replac|swap)\w+ (?:\S+ ){0,6}?(?:with|by)) "
)
_LEADS: Final = {kind: re.compile(cue, re.I) for kind, cue in _LEADING.items()}
_TRAILS: Final = {kind: re.compile(cue, re.I) for kind, cue in _TRAILING.items()}
_CHOICE: Final = re.compile(_CHOOSING, re.I)
_HEDGE: Final = re.compile(
    r"(?i)\b(?:may(?! not)|might|could|would|if|whether|unless|perhaps|maybe|possibly|eventually"
    r"|consider(?:ing)?|someday|should we|in case|(?:can|able to|easy to|easier to|possible to)"
    r"(?! ?not| no))\b"
)
_NEGATED: Final = re.compile(
    rf"(?i)(?:{_NOT}|\bwithout|\bno (?:need|plans?|reason))(?: \w+){{0,3}} $"
)
_AGAINST: Final = re.compile(
    rf"(?i){_NOT}|\b(?:remov|delet|drop|uninstall|rid|without|replac|no\b)"
)
_REASON: Final = re.compile(r"(?i)\b(?:because|since|due to|although|whereas|unlike)\b")
_PLACE: Final = re.compile(
    r"(?i)\b(?:(outside|except)(?: of| in| for)?|in|inside|within|from) (.*)"
)
#: "X is slow, so we are switching to Y."
_PROMPTS_A_SWITCH: Final = re.compile(rf"(?i)\bso we(?:'re|'ll| \w+){{0,2}} {_MOVE} to ")
_ARROW: Final = re.compile(r"(?:\bfrom )?((?:(?<= )[A-Z]\S* )?\S+) (?:→|->|=>) ")
_ANYWHERE: Final = """new code codebase project application app repository repo production developer
    team contributor engineer service module package layer file folder directory component system
    future anywhere general source decide agree therefore favour favor case part everyone class
    workspace crate gem solution monorepo going forward now must never longer thus"""
_ANYWHERE_STEMS: Final = frozenset(map(stem, _ANYWHERE.split()))


class Refused(NamedTuple):
    name: Name
    how: Refusal
    #: Stems of the words that say where a ban holds. With `!` first: where it does not.
    places: tuple[str, ...] = ()


class Statement(NamedTuple):
    refused: list[Refused]
    #: The objects of verbs such as "use".
    picked: list[Name]
    #: Every other name, up to where reasons are given.
    named: list[Name]


def read_statement(sentence: str) -> Statement:
    """`sentence` is without markup, except for backticks."""
    # Without such a verb, or in a chain, an arrow shows how data flows.
    if len(_ARROW.findall(sentence)) == 1 and re.search(r"(?i)\b(?:migrat|switch)", sentence):
        sentence = _ARROW.sub(r"; replace \1 with ", sentence)
    refused, rest = [], sentence
    for found, start, end in _refusals(sentence):
        is_sure = not _HEDGE.search(sentence, 0, end) and not sentence.endswith("?")
        refused += found if is_sure else []
        rest = f"{rest[:start]}{'§' * (end - start)}{rest[end:]}"
    rest = _REASON.split(rest)[0]
    picked = [
        name
        for choice in _CHOICE.finditer(sentence, 0, len(rest))
        if not _NEGATED.search(sentence, 0, choice.start())
        for name in listed_names(tokens_of(rest[choice.end() :]))[0]
    ]
    return Statement(refused, picked, list(names_within(tokens_of(rest))))


def chooses(sentence: str) -> bool:
    """Whether the sentence says, without doubt or denial, that something is used."""
    choice = _CHOICE.search(_REASON.split(sentence)[0])
    before = sentence[: choice.start()] if choice else ""
    is_doubted = _HEDGE.search(before) or _NEGATED.search(before) or sentence.endswith("?")
    return bool(choice) and not is_doubted


def wanted_in(sentence: str) -> list[Name]:
    """What a request or a proposal would bring in: "Add X", "Keep it in X", "X for search"."""
    if re.match(r"(?i)\W*(?:why (?!not|don)|what|when|who|explain|tell|describe|did)", sentence):
        return []
    read = read_statement(sentence)
    # Verbs such as "remove" and "don't" may stand far from the name that they are about.
    is_against = not read.picked and _AGAINST.search(sentence)
    leading = listed_names(tokens_of(sentence))[0] if " for " in sentence else []
    return [] if is_against else [*read.picked, *read.named, *leading]


def _refusals(sentence: str) -> Iterator[tuple[list[Refused], int, int]]:
    """What is turned down, and where in the sentence its names are."""
    for how, cue in _LEADS.items():
        for found in cue.finditer(sentence):
            before, after = sentence[: found.start()], sentence[found.end() :]
            if _NEGATED.search(before) or (found.lastgroup and not _is_a_preference(before)):
                continue
            tokens = tokens_of(after)
            names, count = listed_names(tokens)
            length = _length(after, tokens[:count])
            if re.fullmatch(r"(?i)\W*(?:and )?(?:not|never|no|over|avoid\w*|prefer.*) ", found[0]):
                names = [name for name in names if not name.is_weak or "void" in found[0]]
            places = _places(before, after[length:]) if how == "banned" else ()
            if names:
                yield [Refused(n, how, places) for n in names], found.end(), found.end() + length
    subject = sentence.partition(" ")[0]
    if _PROMPTS_A_SWITCH.search(sentence) and is_distinctive(subject):
        names = listed_names(tokens_of(subject))[0]
        yield [Refused(name, "replaced") for name in names], 0, len(subject)
    for how, cue in _TRAILS.items():
        for found in cue.finditer(sentence):
            subject = re.split(
                r"[;:]|\b(?:but|so|that|which|then|therefore|while)\b", sentence[: found.start()]
            )[-1]
            names, count = listed_names(
                tokens_of(re.sub(r"^\s*(?:\w+ly|However|Finally),", "", subject))
            )
            if count >= len(tokens_of(subject.partition("(")[0])):
                places = _places("", sentence[found.end() :]) if how == "banned" else ()
                start = found.start() - len(subject)
                yield [Refused(n, how, places) for n in names], start, found.start()


def _is_a_preference(before: str) -> bool:
    """ "Avro over JSON Schema" is one, and "gRPC over TLS" only reads like one."""
    return bool(
        re.search(
            r"(?i)\b(?:cho[os]|prefer|pick|select|favou?r|opt|recommend|us[ei]|adopt|went)", before
        )
        or len(before.split()) <= 2
    )


def _length(text: str, tokens: list[str]) -> int:
    at = 0
    for token in tokens:
        at = text.find(token, at) + len(token)
    return at


def _places(subject: str, after: str) -> tuple[str, ...]:
    """From "the domain layer must not import X", or "do not use X in the domain layer"."""
    place = _PLACE.search(
        re.split(r"[,;(]|\.(?:\s|$)| (?:because|since|as|for|and|but|to) ", after)[0]
    )
    subject = re.split(r"[,;:]|\b(?:and|but|so|that)\b", subject)[-1]
    has_subject = not re.search(r"(?i)\b(?:we|i|you|it|they|please)\b", subject)
    phrase = place[2] if place else subject if has_subject else ""
    words = [w for w in re.findall(r"[^\W_]+", phrase.lower()) if w not in STOP_WORDS | BEFORE]
    stems = tuple(each for each in map(stem, words) if each not in _ANYWHERE_STEMS and each[2:])
    return ("!", *stems) if stems and place and place[1] else stems
