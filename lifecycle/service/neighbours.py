"""Whether a captured decision repeats a record, or goes against one."""

import re
from typing import Final, NamedTuple

from lifecycle.core.record import ADREntity
from lifecycle.core.vocabulary import IN_FORCE, ADRStatus
from lifecycle.records.session import Session, entity_at
from lifecycle.search.find import search

_STANDING: Final = (*IN_FORCE, ADRStatus.PROPOSED)
_FILLER: Final = frozenset(
    """a all also an and are as at be because been but by can choose chose chosen decide decided do
    does for from go going how i in is it its let lets ll of on option or our s shall should so t
    that the their them there this to us use used uses using we what when where which will with
    would yes adopt""".split()  # noqa: SIM905
)
_NEGATION: Final = re.compile(
    r"\b(?:not|no|never|stop|drop|avoid|remove|abandon|retire|without|cannot)\b|n['’]t\b", re.I
)
_TURNED_AWAY: Final = re.compile(
    r"\b(?:instead of|rather than|away from|(?:switch|mov|migrat)\w* (?:off|from)|replac\w+"
    r"|no longer(?: use)?|stop using|drop(?:ping)?|abandon|retire|(?:not|n['’]t|never) use)"
    r"\s+(.{1,60}?)(?=\s+(?:to|with|by|for|because|and|in|as)\b|[,;:]|\.(?:\s|$)|$)",
    re.IGNORECASE,
)
_CHOICE_CHARS: Final = 600


class Neighbours(NamedTuple):
    duplicate: ADREntity | None
    reversed: list[ADREntity]


def compare_with_records(session: Session, draft: ADREntity) -> Neighbours:
    query = " ".join([_choice(draft), *draft.alternatives_considered, draft.context])[:2000]
    hits = search(session.catalog, query, statuses=_STANDING, limit=8, lexical=True)
    found = {hit["id"]: entity_at(session.catalog, hit["file"]) for hit in hits}
    records = [r for r in (found | session.staged).values() if r.status in _STANDING]
    duplicate = next((record for record in records if _repeats(draft, record)), None)
    reversed_ = [r for r in records if r.status in IN_FORCE and _reverses(draft, r)]
    return Neighbours(duplicate, reversed_[:3])


def _terms(text: str) -> set[str]:
    words = re.findall(r"\w+[+#]*", text[:_CHOICE_CHARS].casefold())
    return {w.removesuffix("s") if len(w) > 3 else w for w in words if w not in _FILLER}


def _choice(record: ADREntity) -> str:
    return f"{record.title}. {record.decision[:_CHOICE_CHARS]}"


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second) if first and second else 0.0


def _is_negative(record: ADREntity) -> bool:
    return bool(_NEGATION.search(_choice(record).replace(record.rationale, "")))


def _repeats(draft: ADREntity, record: ADREntity) -> bool:
    """Strict, since a wrong match loses a decision: the draft's choice must add no word."""
    known = _terms(_choice(record)) | _terms(record.context) | _terms(record.rationale)
    choice = _terms(_choice(draft).replace(draft.rationale, ""))
    is_same_subject = (
        not draft.context or not record.context or _overlap(_terms(draft.context), known) >= 0.2
    )
    return (
        _overlap(_terms(draft.title), _terms(record.title)) >= 0.75
        and _terms(draft.title) - _terms(draft.context) <= _terms(_choice(record))
        and choice <= known
        and is_same_subject
        and _is_negative(draft) == _is_negative(record)
        and not _reverses(draft, record)
    )


def _turned_away(record: ADREntity) -> list[set[str]]:
    names = [*record.alternatives_considered, *_TURNED_AWAY.findall(_choice(record))]
    return [terms for terms in map(_terms, names) if terms]


def _reverses(draft: ADREntity, record: ADREntity) -> bool:
    chosen, earlier = _terms(draft.title), _terms(record.title)
    earlier_refused = _turned_away(record)
    if any(
        refused <= earlier and refused not in earlier_refused for refused in _turned_away(draft)
    ):
        return True
    is_same_question = _overlap(_terms(draft.context), _terms(record.context)) >= 0.7
    takes_a_refused_option = any(
        refused <= chosen - earlier and (chosen - refused) & (earlier | _terms(record.context))
        for refused in earlier_refused
    )
    flips = _overlap(chosen, earlier) >= 0.5 and _is_negative(draft) != _is_negative(record)
    return (
        flips
        or takes_a_refused_option
        or (is_same_question and not chosen <= _terms(_choice(record)))
    )
