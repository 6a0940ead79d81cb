"""A decision's gist: what it chooses, what it turns away and what it is about."""

import re
from typing import Final, NamedTuple

from lifecycle.core.adr.record import Record
from lifecycle.search.likeness import SPELLINGS, Terms, terms_of, words_of

__all__ = ["Gist", "Terms", "gist_of", "rivals_of"]

_NEGATION: Final = re.compile(
    r"\b(?:not|no(?: longer| more)?|never|stop|drop(?:ping)?|avoid|remove|abandon|retire|without"
    r"|cannot|\w+n['’]t)\b",
    re.IGNORECASE,
)
_TURNED_AWAY: Final = re.compile(
    r"\b(?:instead of|rather than|away from|(?:switch|mov|migrat)\w* (?:[\w ]{1,40}? )?(?:off|from)"
    r"|replac\w+|no longer(?: use)?|no more|stop using|drop(?:ping)?|abandon|retire|remove"
    r"|(?:not|\w+n['’]t|never) use)"
    r"\s+(.{1,60}?)"
    r"(?=\s+(?:to|with|by|for|because|since|and|in|as|any ?more)\b|[,;:]|\.(?:\s|$)|$)",
    re.IGNORECASE,
)
_READ_CHARS: Final = 600


class Gist(NamedTuple):
    #: The title's words in order, without those of what it turns away.
    title: tuple[str, ...]
    #: The title's and the decision's.
    said: Terms
    asked: Terms
    #: Its reasons and alternatives too.
    everything: Terms
    #: What it says that it leaves or refuses, and then also what it only did not pick.
    renounced: tuple[Terms, ...]
    passed_over: tuple[Terms, ...]
    #: The technologies in the title, with their families.
    technologies: dict[str, int]
    #: What the choice is for: the title's and the question's words, less the options.
    subject: Terms
    is_negative: bool

    @property
    def chosen(self) -> Terms:
        return frozenset(self.title)


def gist_of(record: Record) -> Gist:
    decision = record.decision[:_READ_CHARS]
    if record.rationale:
        decision = re.sub(re.escape(record.rationale[:_READ_CHARS]), "", decision, flags=re.I)
    said = f"{record.title}. {decision}"
    renounced = _each(_TURNED_AWAY.findall(said))
    passed_over = (*renounced, *_each(record.alternatives_considered))
    is_negative = bool(_NEGATION.search(record.title))
    title = record.title if is_negative else _TURNED_AWAY.sub(" ", record.title)
    technologies, asked = _technologies(title), frozenset(_terms(record.context))
    options = frozenset(_terms(" ".join([*technologies, *_technologies(record.context)])))
    rest = _terms(record.rationale) + _terms(" ".join(record.alternatives_considered))
    return Gist(
        title=_terms(title),
        said=frozenset(_terms(said)),
        asked=asked,
        everything=asked.union(_terms(said), rest),
        renounced=renounced,
        passed_over=passed_over,
        technologies=technologies,
        subject=asked.union(_terms(title)).difference(options, *passed_over),
        is_negative=is_negative,
    )


def rivals_of(gist: Gist) -> list[str]:
    """The technologies whose place its own could take."""
    from detectors.language.lexicon import technology_families

    families = set(gist.technologies.values())
    return [name for name, family in technology_families().items() if family in families]


def _each(names: list[str]) -> tuple[Terms, ...]:
    return tuple(frozenset(terms) for terms in map(_terms, names) if terms)


def _terms(text: str) -> tuple[str, ...]:
    return terms_of(_NEGATION.sub(" ", text))


def _technologies(text: str) -> dict[str, int]:
    from detectors.language.lexicon import load_lexicon, technology_families

    families = technology_families()
    phrases = (mention.phrase for mention in load_lexicon().mentions(words_of(text)))
    names = (phrase if phrase in families else phrase.removesuffix("s") for phrase in phrases)
    return {SPELLINGS.get(name, name): families[name] for name in names if name in families}
