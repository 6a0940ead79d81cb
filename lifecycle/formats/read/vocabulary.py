"""Looking words up in every language at once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Final, NamedTuple

from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind
from lifecycle.project.record_names import phrases

TEXT_ROLES: Final = ("context", "decision", "rationale")
LIST_ROLES: Final = ("alternatives_considered", "consequences")
CONTENT_ROLES: Final = TEXT_ROLES + LIST_ROLES
DATE_ROLES: Final = ("date", "decided", "created", "updated")
LINK_ROLES: Final = tuple(kind.value for kind in LinkKind)

WORD: Final = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f])+")
_PHRASE: Final = re.compile(rf"{WORD.pattern}(?:[ '’-]{WORD.pattern}){{0,3}}")
_ACCENT: Final = re.compile(r"[\u0300-\u036f]")
_DECORATION: Final = re.compile(r"<[^<>]*>|\{[^{}]*\}|(?<=\s)\([^()]*\)|(?<!\w):[a-z_]+:(?=\s+\w)")
_ALTERNATIVE_LABELS: Final = re.compile(r"\s[-–—]\s|[/&:：(（,]|\s(?:and|und|et|y|e)\s")
_GLOSS: Final = re.compile(r"[^\s()]{1,20} \((?:(?:the|our|its) )?([^()]{1,40})\)", re.IGNORECASE)
_LONGEST_LABEL: Final = 80


class Phrase(NamedTuple):
    meaning: str
    start: int
    end: int


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Only the words of `text`, in lower case and without accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    text = text.casefold()
    return text if text.isalpha() else " ".join(WORD.findall(text))


_PHRASES: Final = phrases()


class Lexicon:
    """The phrases, in any language, that have one of the given meanings."""

    def __init__(self, meanings: Iterable[str]) -> None:
        self._meanings: dict[str, str] = {}
        self._languages: dict[str, list[str]] = {}
        for meaning in meanings:
            for language, table in _PHRASES.items():
                for key in map(fold, table.get(meaning, ())):
                    self._meanings.setdefault(key, meaning)
                    self._languages.setdefault(key, []).append(language)

    def meaning(self, text: str) -> str:
        return self._meanings.get(fold(text), "")

    def languages(self, text: str) -> list[str]:
        return self._languages.get(fold(text), [])

    def at(self, text: str, position: int) -> Phrase | None:
        """The longest phrase that starts at `position`."""
        if run := _PHRASE.match(text, position, position + _LONGEST_LABEL):
            for word in reversed(list(WORD.finditer(text, position, run.end()))):
                if meaning := self.meaning(text[position : word.end()]):
                    return Phrase(meaning, position, word.end())
        return None


STATUSES: Final = Lexicon(status.value for status in ADRStatus)
LINKS: Final = Lexicon(LINK_ROLES)
FILLERS: Final = Lexicon(["filler"])
ADVERBIALS: Final = Lexicon(["adverbial"])
AMENDED: Final = Lexicon(["amended", LinkKind.AMENDED_BY])
PARTLY: Final = Lexicon(["partly"])
_OTHER_ROLES: Final = ("gist", "deciders", "tags", "scope", "title", "meta", "links", "other")
LABELS: Final = Lexicon(("status", *DATE_ROLES, *LINK_ROLES, *CONTENT_ROLES, *_OTHER_ROLES))


@lru_cache(maxsize=4096)
def label_role(label: str) -> str:
    """What a label introduces, or the empty string."""
    if len(label) > _LONGEST_LABEL:
        return ""
    return LABELS.meaning(label) or LABELS.meaning(_DECORATION.sub(" ", label))


def heading_role(text: str) -> str:
    """As `label_role`, but also for "Decision: use X", "Context and goals", "What (decision)"."""
    role = label_role(text)
    if role in ("", "gist") and (gloss := _GLOSS.fullmatch(text)):
        role = explained if (explained := label_role(gloss[1])) in CONTENT_ROLES else role
    if role:
        return role
    parts = _ALTERNATIVE_LABELS.split(text[: _LONGEST_LABEL * 2], maxsplit=2)
    roles = [label_role(part) for part in parts[:2]]
    is_subtitle = " - " in text or (": " in text and roles[-1] == "alternatives_considered")
    if roles[0] in ("", "gist") and roles[-1] in CONTENT_ROLES and is_subtitle:
        return roles[-1]
    return roles[0] if roles[0] in (*CONTENT_ROLES, "status", "gist", "links", "relates") else ""


@cache
def listed(*meanings: str) -> tuple[str, ...]:
    """The phrases that stand under English with these meanings, folded."""
    return tuple(fold(phrase) for meaning in meanings for phrase in _PHRASES["en"][meaning])


def rank(role: str, label: str) -> int:
    """How far down its list a label is. The earlier ones are the surer ones."""
    return listed(role).index(key) if (key := fold(label)) in listed(role) else 0


def spell(meaning: str, language: str) -> str:
    return (_PHRASES[language].get(meaning) or _PHRASES["en"][meaning])[0]


def is_first_choice(meaning: str, phrase: str) -> bool:
    """Whether `phrase` is the one that adrl would write, in some language."""
    return any(fold(spell(meaning, each)) == fold(phrase) for each in LABELS.languages(phrase))


def spellings(meaning: str, language: str) -> list[str]:
    return _PHRASES[language].get(meaning, [])


def language_of(labels: Iterable[str]) -> str:
    votes = Counter(language for label in labels for language in set(LABELS.languages(label)))
    return max(_PHRASES, key=votes.__getitem__)
