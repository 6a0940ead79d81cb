"""Whether a captured decision repeats a record, or goes against one."""

from typing import Final, NamedTuple

from lifecycle.core.adr.record import Record
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus
from lifecycle.records.session import Session, record_of
from lifecycle.search.likeness import Terms, overlap, share
from lifecycle.search.query import search
from lifecycle.search.similarity import Gist, gist_of, rivals_of

_STANDING: Final = (*IN_FORCE, ADRStatus.PROPOSED)
_MOST_NAMED: Final = 3


class Neighbours(NamedTuple):
    duplicate: Record | None
    similar: list[Record]
    reversed: list[Record]


def compare_with_records(session: Session, draft: Record) -> Neighbours:
    parts = [draft.title, draft.decision[:600], *draft.alternatives_considered, draft.context]
    new, duplicates, similar, reversed_ = gist_of(draft), [], [], []
    # With no subject to go by, the earlier choice may share no word with this one.
    queries = [parts] if new.subject or not new.technologies else [parts, rivals_of(new)]
    hits = (
        hit
        for query in (" ".join(words)[:2000] for words in queries)
        for hit in search(session.catalog, query, statuses=_STANDING, limit=8, lexical=True)
    )
    found = {hit["id"]: record_of(session.catalog.record(hit["file"])) for hit in hits}
    for record in (found | session.staged).values():
        if record.status not in _STANDING:
            continue
        old = gist_of(record)
        if _is_from_the_same_source(record, draft):
            duplicates.append(record)
        elif _reverses(new, old):
            reversed_ += [record] if record.status in IN_FORCE else []
        elif _repeats(new, old) and _covers(record, draft):
            duplicates.append(record)
        elif _resembles(new, old):
            similar.append(record)
    return Neighbours(next(iter(duplicates), None), similar[:_MOST_NAMED], reversed_[:_MOST_NAMED])


def _is_from_the_same_source(old: Record, new: Record) -> bool:
    """The same words from the same task or feature, whatever their titles."""
    source = (new.source_task_id, new.source_feature_id)
    opening = new.decision.partition("\n")[0].casefold().split()
    parts = ("context", "rationale", "alternatives_considered")
    return (
        any(source)
        and source == (old.source_task_id, old.source_feature_id)
        and len(opening) > 2
        and opening == old.decision.partition("\n")[0].casefold().split()
        and any(getattr(new, part) and getattr(new, part) == getattr(old, part) for part in parts)
        and _covers(old, new)
    )


def _covers(record: Record, draft: Record) -> bool:
    return set(draft.scope) <= set(record.scope)


def _repeats(new: Gist, old: Gist) -> bool:
    """Strict, since a wrong match loses a decision: neither may say what the other does not."""
    shared = new.chosen & old.chosen
    return (
        bool(shared)
        and new.is_negative == old.is_negative
        and new.chosen - new.asked <= old.said
        and new.said | new.subject <= old.everything
        and old.chosen | old.subject <= new.everything
        and _in_order(new, shared) == _in_order(old, shared)
    )


def _in_order(gist: Gist, shared: Terms) -> list[str]:
    """Who calls whom depends on the order, but a lone product's name may stand anywhere."""
    movable = gist.technologies if len(gist.technologies) == 1 else {}
    names = [word for name in movable for word in name.split()]
    return [t for t in gist.title if t in shared and not any(n.startswith(t) for n in names)]


def _resembles(new: Gist, old: Gist) -> bool:
    if new.is_negative != old.is_negative:
        return False
    if new.technologies and new.technologies.keys() == old.technologies.keys():
        return not _differ_in_subject(new, old)
    return overlap(new.chosen, old.chosen) >= 0.6 or overlap(new.said, old.said) >= 0.6


def _reverses(new: Gist, old: Gist) -> bool:
    return (
        _turns_away(new, old)
        or _takes_what_was_refused(new, old)
        or _flips(new, old)
        or _answers_differently(new, old)
        or _fills_the_same_place(new, old)
    )


def _turns_away(new: Gist, old: Gist) -> bool:
    """Leaving Redis bears on every use of it. Not picking it bears only on the same subject."""
    refused = new.renounced if _differ_in_subject(new, old) else new.passed_over
    return not old.is_negative and any(
        terms <= old.chosen
        and terms not in old.passed_over
        and (new.is_negative or not terms <= new.chosen)
        for terms in refused
    )


def _takes_what_was_refused(new: Gist, old: Gist) -> bool:
    refused = old.passed_over if new.subject & old.subject else old.renounced
    return not new.is_negative and any(
        terms <= new.chosen
        and terms not in new.passed_over
        and (old.is_negative or not terms <= old.chosen)
        and (old.is_negative or not _differ_in_subject(new, old))
        for terms in refused
    )


def _flips(new: Gist, old: Gist) -> bool:
    return new.is_negative != old.is_negative and overlap(new.chosen, old.chosen) >= 0.5


def _answers_differently(new: Gist, old: Gist) -> bool:
    is_same_question = overlap(new.asked, old.asked) >= 0.8
    answer, earlier = new.chosen - new.asked, old.chosen - old.asked
    return is_same_question and bool(answer) and not answer & old.said and not earlier & new.said


def _fills_the_same_place(new: Gist, old: Gist) -> bool:
    """Another technology of the same family, or another number, for the same subject."""
    if new.is_negative or old.is_negative:
        return False
    added, dropped = new.chosen - old.said, old.chosen - new.said
    if added and dropped and all(term[0].isdigit() for term in added | dropped):
        return True
    taken = {family for name, family in new.technologies.items() if name not in old.technologies}
    left = {family for name, family in old.technologies.items() if name not in new.technologies}
    is_unstated = not new.subject and not old.subject
    return bool(taken & left and dropped) and (
        is_unstated or _share(new.subject, old.subject) > 0.5
    )


def _differ_in_subject(new: Gist, old: Gist) -> bool:
    return bool(new.subject and old.subject) and _share(new.subject, old.subject) <= 0.5


def _share(first: Terms, second: Terms) -> float:
    """How much of the smaller is in the larger."""
    return max(share(first, second), share(second, first))
