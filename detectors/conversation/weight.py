"""How much a text is about design, as opposed to the day's errands."""

import re
from functools import lru_cache
from typing import NamedTuple

from detectors.lexicon import PROJECT_TOPIC, WEIGHTY_TOPICS, Lexicon
from detectors.text import CHATTER, lowered, words

_DESIGN = WEIGHTY_TOPICS | {"design"}
_MOST_COUNTED = 3
#: Work that is done once and binds nothing.
_ERRAND = (
    r"(?:(?:first|also|just|now|then|quickly|please|go ahead and|try to|be) )*"
    r"(?:(?:commit|push|rebase|merge|squash|revert|undo|run|re-?run|test|fix|debug|investigate"
    r"|check|double|verify|review|look|have a look|take a look|read|see|discuss|talk|think|examine"
    r"|explore|try|continue|proceed|carry on|move on|move to|start (?:with|on|by)|begin|finish"
    r"|address|tackle|respond|reply|open|close|mark|document|explain|show|list|print|summari[sz]e"
    r"|clean ?up|tidy|kill|retry (?:it|the)|bump|deploy|ship|update|restart|keep going|touch"
    r"|wait|leave|skip|ignore|park|do nothing|do (?:a|an|the"
    r"|these|those|both|all)|get|know|understand|make sure|worry|forget|work|pass|fail)\b"
    r"|(?:\w+ ){1,5}?(?:tests?|prs?|pull request|issues?|tickets?|docs?|documentation|readme"
    r"|comments?|plan|todos?|changelog|commit message|new branch|bugs?)\b)"
)


class Weight(NamedTuple):
    """How many different phrases of each kind a text holds."""

    technologies: int
    design: int
    light: int

    @property
    def odds(self) -> float:
        """What the subject adds to the log-odds of a decision."""
        design, light = min(self.design, _MOST_COUNTED), min(self.light, _MOST_COUNTED)
        return bool(self.technologies) + 0.5 * design - 0.5 * light


class TopicScorer:
    """Weighs texts by the built-in subjects and a project's own `topics`."""

    def __init__(self, topics: tuple[str, ...] = ()) -> None:
        self._topics = topics

    def weigh(self, text: str) -> Weight:
        kinds: dict[str, set[str]] = {}
        for mention in _lexicon(self._topics).mentions(words(text)):
            kinds.setdefault(mention.phrase.removesuffix("s"), set()).add(mention.kind)
        named = {p for p, k in kinds.items() if PROJECT_TOPIC in k or _is_product(p, k, text)}
        light = {p for p, k in kinds.items() if k & {"errand", "appearance"}} - named
        design = {p for p, k in kinds.items() if k & _DESIGN} - light
        return Weight(len(named), len(design | named), len(light))


def _is_product(phrase: str, kinds: set[str], text: str) -> bool:
    """Not "the rest", and not the `toml` of a file's name."""
    return "technology" in kinds and not any(
        f"{lead}{phrase}" in text for lead in (".", "the ", "/", "a ")
    )


@lru_cache(maxsize=4)
def _lexicon(topics: tuple[str, ...]) -> Lexicon:
    return Lexicon(topics=topics, files=("topics.txt", "design.txt"))


def is_errand(action: str) -> bool:
    """Whether an action, such as "add some tests", is a piece of work and not a choice."""
    return bool(re.match(CHATTER + _ERRAND, lowered(action).strip()))
