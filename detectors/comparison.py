"""Whether two decisions are the same, similar, contrary or unrelated."""

import re
from collections.abc import Iterable, Set
from functools import cache, lru_cache
from typing import Final, Literal, NamedTuple

from detectors.results import Draft
from detectors.statements import sides
from detectors.technologies import Technology, technologies
from detectors.words import split, stem

Relation = Literal["same", "similar", "contrary", "unrelated"]
Terms = frozenset[str]

_FILLER: Final = frozenset(
    """a about adopt all also an and approach are as at be because been best but by can choice
    choose chose chosen d decide decided decision definitely did do does due for from go goes going
    gone have how i in instead is it its just let lets ll m now of ok okay on one option or our pick
    picked please prefer rather re s settle settled shall should since so t than that the their them
    then there think this to us use used uses using ve via want we went what when where which will
    with would yes""".split()  # noqa: SIM905
)
# They say what kind of thing is chosen, and so do not tell one subject from another.
_KINDS: Final = """database datastore db store storage engine framework library tool technology
    platform provider feature project keep put need"""
_KIND_STEMS: Final = frozenset(map(stem, _KINDS.split()))
_READ_CHARS: Final = 600
_NEGATION: Final = re.compile(
    r"\b(?:not|no(?: longer| more)?|never|stop|drop(?:ping)?|avoid|remove|abandon|retire|without"
    r"|cannot|\w+n['’]t)\b",
    re.IGNORECASE,
)


def compare(new: Draft, old: Draft) -> Relation:
    """How a decision stands to an earlier one. "same" is strict: a wrong match loses a decision."""
    first, second = _summary(new), _summary(old)
    if _reverses(first, second):
        return "contrary"
    if _repeats(first, second):
        return "same"
    return "similar" if _resembles(first, second) else "unrelated"


def restates(new: Draft, old: Draft) -> bool:
    """Whether `new` is `old` said again, with a title that chooses nothing more."""
    first, second = _summary(new), _summary(old)
    if split(new.title) == split(old.title):
        return True
    shared = first.chosen & second.chosen
    is_too_little = not shared or len(shared) < min(2, len(first.chosen | second.chosen))
    if is_too_little or compare(new, old) == "contrary":
        return False
    return (
        first.is_negative == second.is_negative
        and share(first.chosen, second.said) >= 0.8
        and not (first.chosen - second.said and second.chosen - first.chosen)
    )


def rival_names(draft: Draft) -> list[str]:
    """For a technology that is chosen for no stated purpose, those whose place it could take."""
    summary = _summary(draft)
    families = set() if summary.subject else {each.family for each in summary.technologies}
    return [
        name for each in technologies() if each.family in families - {""} for name in each.names
    ]


def keywords_of(text: str) -> tuple[str, ...]:
    """The stems of the words that carry meaning, in order and once each."""
    stems = (stem(word) for word in _words(text) if word not in _FILLER)
    return tuple(dict.fromkeys(each for each in stems if each not in _KIND_STEMS))


def share(terms: Set[str], within: Set[str], names: Set[str] = frozenset()) -> float:
    """How much of `terms` is in `within`, from 0 to 1. Those that are `names` weigh double."""
    found = terms & within
    return (len(found) + len(found & names)) / (len(terms) + len(terms & names) or 1)


def overlap(first: Set[str], second: Set[str]) -> float:
    """The share of all their terms that both have."""
    return share(first | second, first & second)


def _words(text: str) -> list[str]:
    """In lower case, with one spelling for each technology."""
    # "Go" is a language, and "go" is filler.
    words = split(re.sub(r"(?<= )Go\b", "golang", text[:_READ_CHARS]))
    return [_spellings().get(word, word) for word in words]


@cache
def _spellings() -> dict[str, str]:
    named = (each for each in technologies() if each.spellings and each.key not in _FILLER)
    return {"auth": "authentication"} | {n.lower(): each.key for each in named for n in each.names}


@cache
def _technologies_by_phrase() -> dict[str, Technology]:
    """In lower case, a name that only has a role may well be an ordinary word."""
    return {
        " ".join(_words(name)): each
        for each in technologies()
        if each.family or each.jobs
        for name in each.names
        if name.lower() not in _FILLER
    }


def technologies_in(text: str) -> list[Technology]:
    """The well-known technologies that a text names, in its order."""
    words, known = _words(text), _technologies_by_phrase()
    phrases = (" ".join(words[at : at + size]) for at in range(len(words)) for size in (2, 1))
    return list(dict.fromkeys(known[phrase] for phrase in phrases if phrase in known))


def _names(found: Iterable[Technology]) -> Terms:
    return frozenset(term for each in found for name in each.names for term in _terms(name))


def _terms(text: str) -> tuple[str, ...]:
    return keywords_of(_NEGATION.sub(" ", text))


def _each(names: Iterable[str]) -> tuple[Terms, ...]:
    return tuple(frozenset(terms) for terms in map(_terms, names) if terms)


class _Summary(NamedTuple):
    """What a decision chooses, what it turns down and what it is about, as stems."""

    #: The title's words in order, without those of what it turns away.
    title: tuple[str, ...]
    #: The title's and the decision's.
    said: Terms
    asked: Terms
    #: Its reasons and alternatives too.
    everything: Terms
    #: What it says that it leaves or refuses, and then also what it only did not pick.
    renounced: tuple[Terms, ...]
    not_chosen: tuple[Terms, ...]
    #: The technologies in the title.
    technologies: set[Technology]
    #: What the choice is for: the title's and the question's words, less the options.
    subject: Terms
    is_negative: bool

    @property
    def chosen(self) -> Terms:
        return frozenset(self.title)


def _summary(draft: Draft) -> _Summary:
    return _summarise(*draft[:4], tuple(draft.alternatives))


@lru_cache(maxsize=4096)
def _summarise(
    title: str, decision: str, context: str, rationale: str, alternatives: tuple[str, ...]
) -> _Summary:
    decision = decision[:_READ_CHARS]
    if rationale:
        decision = re.sub(re.escape(rationale[:_READ_CHARS]), "", decision, flags=re.I)
    said = f"{title}. {decision}"
    renounced = _each(name for text in (title, decision) for name, _ in sides(text).refused)
    not_chosen = (*renounced, *_each(alternatives))
    kept = sides(title).kept
    is_negative = bool(_NEGATION.search(kept))
    choice = title if is_negative else kept
    found, asked = set(technologies_in(choice)), frozenset(_terms(context))
    options = _names(found | set(technologies_in(context)))
    return _Summary(
        title=_terms(choice),
        said=frozenset(_terms(said)),
        asked=asked,
        everything=asked.union(_terms(said), _terms(rationale), _terms(" ".join(alternatives))),
        renounced=renounced,
        not_chosen=not_chosen,
        technologies=found,
        subject=asked.union(_terms(choice)).difference(options, *not_chosen),
        is_negative=is_negative,
    )


def _repeats(new: _Summary, old: _Summary) -> bool:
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


def _in_order(summary: _Summary, shared: Terms) -> list[str]:
    """Who calls whom depends on the order, but a lone product's name may stand anywhere."""
    movable = _names(summary.technologies if len(summary.technologies) == 1 else ())
    return [term for term in summary.title if term in shared - movable]


def _resembles(new: _Summary, old: _Summary) -> bool:
    if new.is_negative != old.is_negative:
        return False
    if new.technologies and new.technologies == old.technologies:
        return not _differ_in_subject(new, old)
    return overlap(new.chosen, old.chosen) >= 0.6 or overlap(new.said, old.said) >= 0.6


def _reverses(new: _Summary, old: _Summary) -> bool:
    return (
        _turns_away(new, old)
        or _takes_what_was_refused(new, old)
        or _flips(new, old)
        or _answers_differently(new, old)
        or _fills_the_same_place(new, old)
    )


def _turns_away(new: _Summary, old: _Summary) -> bool:
    """Leaving Redis bears on every use of it. Not picking it bears only on the same subject."""
    refused = new.renounced if _differ_in_subject(new, old) else new.not_chosen
    return not old.is_negative and any(
        terms <= old.chosen
        and terms not in old.not_chosen
        and (new.is_negative or not terms <= new.chosen)
        for terms in refused
    )


def _takes_what_was_refused(new: _Summary, old: _Summary) -> bool:
    refused = old.not_chosen if new.subject & old.subject else old.renounced
    return not new.is_negative and any(
        terms <= new.chosen
        and terms not in new.not_chosen
        and (old.is_negative or not terms <= old.chosen)
        and (old.is_negative or not _differ_in_subject(new, old))
        for terms in refused
    )


def _flips(new: _Summary, old: _Summary) -> bool:
    return new.is_negative != old.is_negative and overlap(new.chosen, old.chosen) >= 0.5


def _answers_differently(new: _Summary, old: _Summary) -> bool:
    is_same_question = overlap(new.asked, old.asked) >= 0.8
    answer, earlier = new.chosen - new.asked, old.chosen - old.asked
    return is_same_question and bool(answer) and not answer & old.said and not earlier & new.said


def _fills_the_same_place(new: _Summary, old: _Summary) -> bool:
    """Another technology of the same family, or another number, for the same subject."""
    if new.is_negative or old.is_negative:
        return False
    added, dropped = new.chosen - old.said, old.chosen - new.said
    if added and dropped and all(term[0].isdigit() for term in added | dropped):
        return True
    taken = {group for each in new.technologies - old.technologies for group in each.groups}
    left = {group for each in old.technologies - new.technologies for group in each.groups}
    is_unstated = not new.subject and not old.subject
    return bool(taken & left and dropped) and (
        is_unstated or _share(new.subject, old.subject) > 0.5
    )


def _differ_in_subject(new: _Summary, old: _Summary) -> bool:
    return bool(new.subject and old.subject) and _share(new.subject, old.subject) <= 0.5


def _share(first: Terms, second: Terms) -> float:
    """How much of the smaller is in the larger."""
    return max(share(first, second), share(second, first))
