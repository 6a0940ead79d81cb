"""A decision boiled down to words: what it chooses, what it turns away and what it is about."""

import re
from typing import Final, NamedTuple

from lifecycle.core.adr.model import ADREntity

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
_SPELLINGS: Final = {
    "postgres": "postgresql",
    "mongo": "mongodb",
    "k8s": "kubernetes",
    "golang": "go",
    "auth": "authentication",
}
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

Terms = frozenset[str]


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


def gist_of(record: ADREntity) -> Gist:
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


def _words(text: str) -> list[str]:
    found = re.findall(r"\w+[+#]*", text[:_READ_CHARS])
    # "Go" is a language, and "go" is filler.
    return ["golang" if w == "Go" and i else w.casefold() for i, w in enumerate(found)]


def _terms(text: str) -> tuple[str, ...]:
    stems = (_stem(word) for word in _words(_NEGATION.sub(" ", text)) if word not in _FILLER)
    return tuple(dict.fromkeys(stem for stem in stems if stem not in _KIND_STEMS))


def _stem(word: str) -> str:
    word = _SPELLINGS.get(word, word)
    return word if word == "https" else re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)


def _technologies(text: str) -> dict[str, int]:
    from detectors.language.lexicon import load_lexicon, technology_families

    families = technology_families()
    phrases = (mention.phrase for mention in load_lexicon().mentions(_words(text)))
    names = (phrase if phrase in families else phrase.removesuffix("s") for phrase in phrases)
    return {_SPELLINGS.get(name, name): families[name] for name in names if name in families}


_KIND_STEMS: Final = frozenset(map(_stem, _KINDS.split()))
