"""Which status one line states, where it has several status words."""

import re
from functools import lru_cache
from itertools import islice
from typing import Final

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.records.formats.read.dates import find_dates
from lifecycle.records.formats.read.labels import is_placeholder
from lifecycle.records.formats.read.links import LINK, STRUCK, VERB_LAST, blank, link_parts
from lifecycle.records.formats.read.vocabulary import (
    ADVERBIALS,
    FILLERS,
    LINKS,
    PARTLY,
    STATUSES,
    WORD,
    Phrase,
)

STAGE: Final = {
    ADRStatus.PROPOSED: 0,
    ADRStatus.ACCEPTED: 1,
    ADRStatus.REJECTED: 1,
    ADRStatus.DEPRECATED: 2,
    ADRStatus.SUPERSEDED: 3,
}
_NOISE: Final = re.compile(
    r"(?:\[ \]|☐|⬜)[^\[☐☑☒✅⬜]*|\[[xX]\]|</?[a-zA-Z][^<>]{0,300}>|:[a-z][\w+-]{0,40}:"
    r"|\{[.:#][^{}]{0,100}\}|\[\.?[\w. -]{1,40}\](?=#)|&\w+;|\bicon:[\w-]+\[[^\]]{0,40}\]"
    r"|(?<=\d)T\d\d:[\d:.+Z]*|\bv\d[\d.]*"
)
_ARROW: Final = re.compile(r"->|=>|→|⇒|➡|➔|⟶")
_CHOICE: Final = re.compile(r"[|/]|\b(?:or|oder|ou|o)\b", re.IGNORECASE)
#: These report on the work that follows from a decision as often as on the decision.
PROGRESS: Final = frozenset({"implemented", "done", "complete", "completed", "shipped", "active"})
_MOST_CLAUSES: Final = 12
# Few lines need these, so they are compiled on first use.
_THEN: Final = r"(?:later|then|now|subsequently|eventually|afterwards|finally|since)"
_CLAUSE: Final = (
    r"(?i)(?:[,;.(–—]|\s-|\s(?=and\b|but\b|then\b))[\s*]*+(?:(?:and|but|it|this|was|has|been)\s++)*+"
    rf"({_THEN}\s++)?(?:(?:was|been)\s++)?(?=\w)"
)
_UNDONE: Final = (
    r"(?i:reverted|reversed|rolled back|rescinded|overturned|undone|retracted|backed out)\b"
)
_REVIVED: Final = r"(?i:reinstated|revived|reopened)\b"
_WAITING: Final = r"(?i)\b(?:pending|a?waiting|awaits|needs?|subject to|not yet|until|once|if)\b"
_WHEN: Final = r"[\s*:(]*(?:(?:on|in|since|as of) )?(?:[A-Z][a-z]{2,8} |v)?\d"
_ANOTHER_RECORD: Final = r"§|(?i:adr)\W*\d"


@lru_cache(maxsize=256)
def masked_line(text: str) -> str:
    """`text` with all that cannot be the status blanked, keeping every column."""

    def without_address(link: re.Match[str]) -> str:
        label, address = link_parts(link)
        whole = STATUSES.meaning(label) or not address
        keyword = LINKS.at(label, 0)
        if not whole and not (keyword and keyword.meaning == LinkKind.SUPERSEDED_BY):
            return "§".ljust(len(link[0]))
        return (" " * link[0].find(label) + label).ljust(len(link[0]))

    masked = LINK.sub(without_address, blank(_NOISE, blank(STRUCK, text)))
    for _, start, end in list(find_dates(masked)):
        masked = masked[:start] + " " * (end - start) + masked[end:]
    return masked.replace("%20", "   ").replace("_", " ")


@lru_cache(maxsize=256)
def stated_in(text: str, masked: str) -> Phrase | None:
    """The word that gives the status. `masked` is `text` with all else that may mislead blanked."""
    masked = _without_partial_supersession(masked)
    chain = _chain(masked)
    chosen = _choose(chain, text, masked) if chain else None
    if chosen and chosen.meaning == ADRStatus.REJECTED and masked.startswith(" yet", chosen.end):
        return None
    return (
        _last_word(chosen, text, masked) if chosen and WORD.search(masked, chosen.end) else chosen
    )


def _without_partial_supersession(masked: str) -> str:
    """In "superseded by ADR-9 in part" the hedge comes last, and the record still stands."""
    tail = re.search(r"[§\d]\s*+([^§\d]{6,30})$", masked.rstrip())
    if not tail or not PARTLY.meaning(tail[1]):
        return masked
    phrases = (STATUSES.at(masked, word.start()) for word in WORD.finditer(masked))
    cut = next((p.start for p in phrases if p and p.meaning == ADRStatus.SUPERSEDED), len(masked))
    return masked[:cut].ljust(len(masked))


def is_undoing(masked: str) -> bool:
    """As in "Reverted in v2", which fits none of the statuses but ends an acceptance."""
    return bool(re.match(rf"(?i)\W*(?:{_THEN}\s)?{_UNDONE}", masked))


def is_complete(masked: str, phrase: Phrase) -> bool:
    """Whether a status word is a statement, unlike in "deprecated options" or "Accepted: TBD"."""
    after = masked[phrase.end :].lstrip(" *")
    if after.startswith(":"):
        return not is_placeholder(after) or "§" in after
    if after.startswith("§") and "en" in STATUSES.languages(masked[phrase.start : phrase.end]):
        return False
    word = WORD.match(after)
    keyword = LINKS.at(masked, phrase.start)
    return not word or bool(ADVERBIALS.meaning(word[0]) or (keyword and keyword.end > phrase.end))


def _chain(masked: str) -> list[Phrase]:
    """The status words that open a value, with nothing but filler between them."""
    chain: list[Phrase] = []
    position = 0
    while word := WORD.search(masked, position):
        if not chain and re.search(_ANOTHER_RECORD, masked[: word.start()]):
            break
        phrase = STATUSES.at(masked, word.start())
        if phrase:
            chain.append(phrase)
        elif not (FILLERS.meaning(word[0]) or (chain and _CHOICE.fullmatch(word[0]))):
            keyword = LINKS.at(masked, chain[-1].start) if chain else None
            if not keyword or keyword.end < word.end():
                break
        position = phrase.end if phrase else word.end()
    if not chain and (verb := VERB_LAST.search(masked)) and not re.search("部分|一部|일부", masked):
        return [Phrase(ADRStatus.SUPERSEDED, *verb.span(verb.lastindex or 0))]
    return chain


def _choose(chain: list[Phrase], text: str, masked: str) -> Phrase | None:
    first = chain[0]
    between = masked[first.end : chain[-1].start]
    meanings = {phrase.meaning for phrase in chain}
    if len(meanings) == 1:
        is_open_list = re.match(r"[\s*]*\|\s*(?:…|\.\.\.)", masked[chain[-1].end :])
        return None if is_open_list else first
    if len(chain) > 3 and re.search(r"[(\[]", masked[first.end : chain[1].start]):
        # The template's choices, left in brackets after the one that was made.
        is_plain_list = next(find_dates(text), None) is None and not _ARROW.search(between)
        if is_plain_list:
            return first
    if _ARROW.search(between):
        return chain[-1]
    is_dated = next(find_dates(text[: chain[-1].start]), None) is not None
    is_story = is_dated or re.search(rf"(?i)\b{_THEN}\b", between)
    if not is_story and (_CHOICE.search(between) or len(meanings) > 2):
        marked = [phrase for phrase in chain if text[: phrase.start].endswith(("**", "__"))]
        return marked[0] if len(marked) == 1 else None
    latest = max(chain, key=lambda phrase: STAGE[ADRStatus(phrase.meaning)])
    if first.meaning == ADRStatus.PROPOSED and STAGE[ADRStatus(latest.meaning)] == 1:
        # In "Draft - accepted by team A" one party has answered, and the record is still open.
        after = masked[latest.end :]
        is_remark = WORD.search(after) and re.search(r"[^\w\s*]", masked[first.end : latest.start])
        word = masked[latest.start : latest.end].lower()
        is_no_verdict = word.startswith("not ") or (word in PROGRESS and not is_story)
        if is_no_verdict or re.search(_WAITING, after) or (is_remark and not is_story):
            return first
    return latest if is_complete(masked, latest) else first


def _last_word(chosen: Phrase, text: str, masked: str) -> Phrase | None:
    """Follow a line such as "Accepted by the board, later rejected" to its end."""
    for clause in islice(re.compile(_CLAUSE).finditer(masked, chosen.end), _MOST_CLAUSES):
        if re.search(_ANOTHER_RECORD, masked[chosen.end : clause.start()]):
            break
        turn = _UNDONE if chosen.meaning == ADRStatus.ACCEPTED else _REVIVED
        if chosen.meaning != ADRStatus.PROPOSED and re.match(turn, masked[clause.end() :]):
            return None
        later = STATUSES.at(masked, clause.end())
        if not later or later.meaning in (ADRStatus.PROPOSED, chosen.meaning):
            continue
        keyword = LINKS.at(masked, later.start)
        names_successor = (
            later.meaning == ADRStatus.SUPERSEDED
            and keyword
            and keyword.meaning == LinkKind.SUPERSEDED_BY
            and re.match(rf"[\s*:]*(?:{_ANOTHER_RECORD})", masked[keyword.end :])
        )
        is_over = STAGE[ADRStatus(later.meaning)] < STAGE[ADRStatus(chosen.meaning)]
        is_settled = not (is_over or re.search(_WAITING, masked[later.end :]))
        is_bare = clause[0].strip() == "," and not WORD.search(masked, later.end)
        is_turn = chosen.meaning == ADRStatus.ACCEPTED and (
            "but" in clause[0] or (is_bare and not WORD.search(masked, chosen.end, later.start))
        )
        is_next = (
            clause[1]
            or is_turn
            or (
                clause[0][0] in ".;,"
                and STAGE[ADRStatus(later.meaning)] > STAGE[ADRStatus(chosen.meaning)]
                and re.match(_WHEN, text[later.end :])
            )
        )
        if names_successor or (is_next and is_settled and is_complete(masked, later)):
            chosen = later
    return chosen
