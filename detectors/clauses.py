"""Cuts an answer into clauses, each with its claim, the options that it rejects, and its reason."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from detectors.lexicon import WEIGHTY_TOPICS, load_lexicon
from detectors.reading import Reading
from detectors.text import (
    BECAUSE,
    INSTEAD_OF,
    content_stems,
    is_question,
    sentences,
    trimmed,
    words,
)

_BECAUSE = re.compile(BECAUSE)
_FRONTED_REASON = re.compile(
    r"(?:(?:because|since|as(?! an? )|given(?: that)?|due to) |(?=to \w+ ))([^,]{8,200}), (.+)"
    r"|(.{4,80}?)(?:なので|ので|のため|ため)、?(.+)",
    re.IGNORECASE,
)
# "X can't cope, so we'll use Y": here the reason comes first.
_CONCLUSION = re.compile(
    r",? (?:so|therefore|hence),? (?=(?:we|i)(?:'ll|'re going|'m going| will| should| chose| went"
    r"| decided| moved| switched| are going|'re moving|'re switching|'ve)|let's|use |go with )",
    re.IGNORECASE,
)
_CONTRAST = re.compile(
    rf"(?:,? (?:{INSTEAD_OF})"
    r"|(?:,| and| but) not| \((?:not|rather than|instead of)"
    r"|, (?:never|(?:and )?no)(?! exceptions| question| \w+ed\b)|, replacing) ",
    re.IGNORECASE,
)
_FRONTED_CONTRAST = re.compile(
    rf"(?:{INSTEAD_OF}) ([^,]{{2,100}}?)(?:, | (?=(?:we|i|let's)\b))(.+)", re.IGNORECASE
)
# "Over" and "versus" are contrasts only after a verb of choosing, and "over TLS" is a transport.
_PREFERENCE = re.compile(
    r"(.{0,60}?\b(?:(?:cho[os]+en?|pick(?:ed)?|prefer|(?:go|going|gone|went) with) [^,;]{2,50}?"
    r"(?= over (?!(?:tls|ssl|https?|tcp|udp|ssh|the|time)\b(?!-)))"
    r"|use [^,;]{2,50}?(?= vs\.? | versus ))"
    # With no such verb, both sides must be names: "Postgres over MySQL or MongoDB".
    r"|(?:(?:use|adopt) )?(?-i:[\w.+#-]{0,20}[A-Z][\w.+#-]{0,20}(?: [A-Z][\w.+#-]{0,20})?)"
    r"(?= over (?!(?:m?tls|ssl|https?|tcp|udp|ssh|quic|websockets?|vpn)\b)(?-i:\w?[A-Z]))"
    # Or several options follow, and nothing is being sent over them.
    r"|(?![^,;]{0,50}\b(?:sen[dt]|serv|expos|stream|talk|connect|run|spread|iterat|loop))"
    r"[^,;]{2,50}?(?= over (?!(?:m?tls|ssl|https?|tcp|udp|the|\d+)\b)[^,;]{2,40}? or ))"
    r" \S+ (.+)",
    re.IGNORECASE,
)
# In "A rather than B for C", C is what A is for.
_PURPOSE = re.compile(
    r"(?!\w+ing for )(.+?)((?<=\)) .+| (?:for|across|throughout|as (?:the|our)) .+)"
)
_CLAUSE_BREAK = re.compile(
    r"(; |: | [-–—]{1,2} |—|,? but (?!not\b)"
    r"|, (?=(?:then|it|it's|they|they're|there|there's|that's|we're|we've|we (?:can|have|need))\b))"
)
_CHATTER = re.compile(
    r"(?:(?:(?:yes|yeah|yep|no|nope|ok|okay|sure|right|well|actually|honestly|hmm|fine|good|great"
    r"|lgtm|approved|approving|accepted|accept|agreed|rejected|reject|rejecting this|blocking|nit"
    r"|request changes|requesting changes|final|thanks|please|scrap that|given that"
    r"|scratch that|looks good|ship it|change of plan|also|note|update|no way|on second thought"
    r"|neither|none of (?:these|those|them)|good (?:point|question|call)|you're right)"
    r"(?:[,.!]+(?: |$)|$)"
    r"|(?:and|but|so(?! that)|then|actually|honestly|please|just|note that|instead,|in the end,?"
    r"|from (?:now|here) on,?|going forward,?) ))+",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"(?:(?P<reason>rationale|reason|reasoning|why)|alternatives?(?: considered)?"
    r"|rejected alternatives?|other options?):\s*(?P<text>.+)",
    re.IGNORECASE,
)

MAX_MENTIONED = 8

_THING = r"([^,;:]{2,80}?)"
_END = (
    r"(?=$|[,;:]| (?:and|but|for|as|so|until|altogether|entirely|here|anywhere|at all|before|first"
    r"|too|either|in favou?r)\b)"
)
_REPLACED = (
    rf"\b(?:replac(?:e|ed|ing)|swap(?:ped|ping)?(?: out)?) {_THING} (?:with|by|for) ",
    rf"\b(?:switch|mov|migrat|go|went|chang|port)\w*(?: [^,;]{{1,40}}?)? from {_THING} to ",
)
_PASSED_OVER = (
    rf"\b(?:chose|chosen|choose|picked|pick|prefer|with) [^,;]{{2,50}}? over {_THING}{_END}",
    r"(?:^|\b(?:we|i|also|and|after|'ve|have|had) |(?=alternative))"
    r"(?:looked at|considered|evaluated|tried|ruled out|rejected|decided against|comparing"
    r"|alternatives? (?:was|were)) ([^;:]{2,100}?)"
    r"(?=$|[;:]|,? (?:first|too|and (?:it|they|chose|went|picked|settled)|I|we)\b)",
    r"\b(?:(?:we|i) (?:said|suggested|proposed|planned on|agreed on)|going to say|push(?:ed)? for"
    rf"|forget(?: about)?|used to) {_THING}(?:{_END}| (?:earlier|last|in)\b)",
    r"\b(?:don't|do not|won't|will not|not|stop|never) (?:be |going to )?(?:use|using|add|adding"
    rf"|introduc\w+|bring\w* in|adopt\w*|go\w* with|include|support\w*) {_THING}{_END}",
)
_DROPPED = (
    r"\b(?:drop(?:ping|ped)?(?: support for)?|ditch(?:ing)?|removes?|shelve|retir(?:e|ing)"
    r"|abandon(?:ing)?|vetoing|blocking|reject|t(?:ook|ake) out|rip(?:ped|ping)? out"
    r"|mov(?:e|ing) (?:off|away from)"
    rf"|done with|g[ai]ve up on|no more|no longer|shutting down|replaces?) {_THING}{_END}"
)
# These also match ordinary prose, so what they find must be about something weighty.
_PERHAPS_PASSED_OVER = (
    _DROPPED,
    r"^(?:we |i |let's |this )?(?:no|not|never|don't|do not|won't|can't keep|shouldn't|should not"
    rf"|(?:need to )?stop)(?: want| be)? {_THING}{_END}",
    r"^(?!(?:it|that|this|we|i|they)\b)((?:\S+ ){0,4}?\S+) "
    r"(?:would|won't|can't|doesn't|means|(?:is|are|was|were) (?:overkill"
    r"|too|off|out|gone|close|deprecated|more than|not acceptable)|isn't justified|gets? phased)\b",
)
_SURE = [re.compile(pattern, re.IGNORECASE) for pattern in (*_REPLACED, *_PASSED_OVER)]
_UNSURE = [re.compile(pattern, re.IGNORECASE) for pattern in _PERHAPS_PASSED_OVER]
_INSTEAD = rf"(?:{INSTEAD_OF}) {_THING}{_END}"
_GIVEN_UP = [re.compile(pattern, re.IGNORECASE) for pattern in (*_REPLACED, _INSTEAD, _DROPPED)]
_PROPOSED = re.compile(
    r"\b(?:use|using|keep|add|adopt|need|want|build|stay(?:ing)? (?:on|with)|stick with|go with"
    rf"|(?:move|switch|migrate) to|be(?! able| \w+ed\b)) (?:using |to be )?(?!to ){_THING}{_END}",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(r"(?:should|shall|do|can|are|is|will)\b|.*\bstill\b", re.IGNORECASE)
_AGAINST = re.compile(
    r"\b(?:would|was|were|too|said|earlier|originally|wrong|forget|no|not|never)\b|n't\b",
    re.IGNORECASE,
)
_FAVOURS = re.compile(r" (?:is (?:the|our|in)|it is|for|will|goes|handles|holds|stays)\b")
_LIST_SEPARATOR = re.compile(r",? (?:or|nor) |, (?:and )?| and (?=[A-Z]|an? )")
_TRAPPINGS = re.compile(
    r"^(?:using|use|adding|on|in|with|via|to|by) |(?<=\w) (?:for|in the next) .*", re.IGNORECASE
)
_NAMES_ITS_PICK = re.compile(r"Use \S+(?: \S+)?(?: for .+)?$")
_NOT_A_THING = frozenset(words("it that this them those these all yet now sure more any yes no"))


class Clause(NamedTuple):
    """In "use A rather than B because C", A is the claim, B turned down and C the reason.

    `joint` is the punctuation or word that ties it to the clause before, if any.
    """

    text: str
    claim: str
    turned_down: str = ""
    reason: str = ""
    joint: str = ""


def clauses(answer: str) -> list[Clause]:
    """The answer's statements in order, without questions and conversational openings."""
    found = []
    for sentence in sentences(answer):
        if labelled := _LABELLED.match(sentence):
            text = trimmed(labelled["text"])
            found.append(Clause(text, "", *(("", text) if labelled["reason"] else (text, ""))))
        elif not is_question(sentence):
            pieces = ["", *_CLAUSE_BREAK.split(sentence)]
            for joint, piece in zip(pieces[::2], pieces[1::2], strict=True):
                if text := _without_chatter(piece):
                    found.append(_parse(text, joint.strip()))
    return found


def _without_chatter(text: str) -> str:
    text = trimmed(text)
    chatter = _CHATTER.match(text)
    return trimmed(text[chatter.end() :]) if chatter else text


def _parse(text: str, joint: str) -> Clause:
    claim, reason = _split_reason(text)
    if fronted := _FRONTED_CONTRAST.match(claim):
        turned_down, claim = fronted.groups()
    else:
        preference = _PREFERENCE.match(claim)
        claim, *rest = preference.groups() if preference else _CONTRAST.split(claim)
        turned_down = " or ".join(rest)
        if len(rest) == 1 and " for " not in claim and (shared := _PURPOSE.match(turned_down)):
            claim, turned_down = claim + shared[2], shared[1]
    return Clause(text, trimmed(claim), trimmed(turned_down), trimmed(reason), joint)


def _split_reason(text: str) -> tuple[str, str]:
    if fronted := _FRONTED_REASON.match(text):
        return fronted[2] or fronted[4], fronted[1] or fronted[3]
    because, conclusion = _BECAUSE.search(text), _CONCLUSION.search(text)
    if conclusion and (because is None or conclusion.start() <= because.start()):
        return text[conclusion.end() :], text[: conclusion.start()]
    if because is None:
        return text, ""
    # "So that" and "otherwise" are part of the reason's meaning; "because" is not.
    start = because.start(because.lastgroup) if because.lastgroup else because.end()
    return text[: because.start()], text[start:]


def find_alternatives(
    reading: Reading, found: Sequence[Clause], choice: Clause | None, title: str
) -> tuple[str, ...]:
    kept = [
        option
        for index, option in enumerate(reading.offer.options)
        if index != reading.picked
        and not _NOT_A_THING.issuperset(words(option))
        and not (choice and _is_also_chosen(option, choice))
    ]
    limit = len(kept) + MAX_MENTIONED
    chosen = content_stems(reading.picked_option)
    if choice and _NAMES_ITS_PICK.match(title):
        chosen |= content_stems(_TRAPPINGS.sub("", title))
    for candidate in _mentioned(reading, found, choice, title):
        stems = content_stems(candidate) - _NOT_A_THING
        if stems and not stems <= chosen and not any(_same(stems, other) for other in kept):
            kept.append(candidate)
        if len(kept) == limit:
            break
    return tuple(kept)


def _same(stems: set[str], other: str) -> bool:
    return 2 * len(stems & content_stems(other)) >= min(len(stems), len(content_stems(other)) or 1)


def _is_also_chosen(option: str, choice: Clause) -> bool:
    """Several may be chosen together, and "PostgreSQL" chooses "SQL" too."""
    if any(pattern.search(choice.claim) for pattern in _SURE + _UNSURE):
        return False
    return bool(
        re.search(
            rf"(?<!no)(?<!\ba)(?<!non-){re.escape(option)}(?!\w)", choice.claim, re.IGNORECASE
        )
    )


def _mentioned(
    reading: Reading, found: Sequence[Clause], choice: Clause | None, title: str
) -> Iterator[str]:
    for clause in found:
        yield from _items(clause.turned_down)
        yield from _matches(_SURE, clause.claim)
        yield from filter(_is_weighty, _matches(_UNSURE, clause.claim))
    question = trimmed(reading.offer.stem)
    if reading.agrees:
        yield from _matches(_GIVEN_UP, question)
        return
    if not reading.offer.options:
        proposed = _matches([_PROPOSED], question) if _YES_OR_NO.match(question) else ()
        if reading.agrees is False:
            yield from proposed
        elif choice:
            yield from (name for name in proposed if _is_other(name, choice, title))
    if choice:
        yield from (
            name for name in _rivals(reading, found, choice) if _is_other(name, choice, title)
        )


def _is_other(name: str, choice: Clause, title: str) -> bool:
    return content_stems(name).isdisjoint(content_stems(f"{title} {choice.claim}"))


def _rivals(reading: Reading, found: Sequence[Clause], choice: Clause) -> Iterator[str]:
    """Technologies that the question raises, or that the answer leads with or argues against."""
    names_one = bool(_technologies(choice.claim))
    if not reading.offer.options and (names_one or reading.agrees is False):
        yield from _technologies(reading.offer.stem)
    for clause in found:
        is_against = _AGAINST.search(clause.claim)
        for name in _technologies(clause.claim):
            is_subject = clause.claim.startswith(f"{name} ") and not _FAVOURS.search(clause.claim)
            if (is_against and clause.claim.count(" ") > 4) or (names_one and is_subject):
                yield name


def _technologies(text: str) -> list[str]:
    """As the text spells them. In lower case, "rest" and "spring" are only words."""
    phrases = {
        m.phrase: None for m in load_lexicon().mentions(words(text)) if m.kind == "technology"
    }
    spellings = (r"\W".join(map(re.escape, phrase.split())) for phrase in phrases)
    matches = (re.search(rf"(?<!\w){spelling}", text, re.IGNORECASE) for spelling in spellings)
    return [match[0] for match in matches if match and not match[0].islower()]


def _is_weighty(text: str) -> bool:
    return bool(
        load_lexicon().kinds_in(text) & WEIGHTY_TOPICS or re.search(r"\w[A-Z]| [A-Z]", text)
    )


def _matches(patterns: Sequence[re.Pattern[str]], text: str) -> Iterator[str]:
    for pattern in patterns:
        if match := pattern.search(text):
            yield from _items(match[1])


def _items(listing: str) -> Iterator[str]:
    for item in _LIST_SEPARATOR.split(listing):
        if len(item) <= 100 and (item := trimmed(_TRAPPINGS.sub("", item))):
            yield item
