"""What the LLM is asked: a bounded tree of thoughts for options, and independent passes."""

import random
import re
from statistics import fmean
from typing import Annotated, Final, NamedTuple

from pydantic import BaseModel, Field, StringConstraints

from detectors.llm import LLMClient, LLMError
from detectors.prompt_texts import load_prompt
from lifecycle.planning.brief_types import PlanningContext
from lifecycle.planning.results import Json
from lifecycle.planning.settings import TreeShape

_MOST_KEPT: Final = 3
_FULL_MARKS: Final = 10
# Passes at temperature 0 would agree by construction, and so show nothing.
_SAMPLING_TEMPERATURE: Final = 0.7
_TOKENS_AN_IDEA: Final = 500

# Bounded, since a small model that is free to go on will.
_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=160)]
_Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=800)]
# Whole numbers, because a server's grammar can hold those to a range, and not fractions.
_Mark = Annotated[int, Field(ge=0, le=_FULL_MARKS)]


class Idea(BaseModel):
    title: _Phrase
    approach: _Paragraph
    assumptions: list[_Phrase] = Field(max_length=5)


class Ideas(BaseModel):
    options: list[Idea] = Field(min_length=1, max_length=10)


class Marks(BaseModel):
    constraints: _Mark
    farley: _Mark
    adzic: _Mark
    debt: _Mark
    learnings: _Mark


class Judgement(BaseModel):
    # First, so that the scores follow from the reasoning.
    notes: str = Field(max_length=800)
    viable: bool
    scores: Marks

    def as_pass(self) -> Json:
        scores = {name: mark / _FULL_MARKS for name, mark in self.scores}
        return self.model_dump() | {"scores": scores}


class _Branch(NamedTuple):
    idea: Idea
    judgement: Judgement

    @property
    def merit(self) -> tuple[bool, float]:
        return self.judgement.viable, fmean(self.judgement.scores.model_dump().values())


class Deliberation:
    def __init__(self, client: LLMClient, context: PlanningContext) -> None:
        self._client = client
        options = context["options"]
        self._failed = [option for option in options if option["failure"]]
        # No pass sees another, or the passes would not be independent.
        self._situation = {name: value for name, value in context.items() if name != "options"}
        self._situation["failed_options"] = [
            {"title": option["title"], "approach": option["approach"], "failure": option["failure"]}
            for option in self._failed
        ]
        #: Why the search was cut short, if it was.
        self.warnings: list[str] = []

    def options(self, shape: TreeShape, least: int) -> list[Json]:
        """Propose, score, prune, refine. Once `least` are viable, a failure only ends it early."""
        branches: list[_Branch] = []
        try:
            for idea in self._propose(shape.breadth):
                branches.append(_Branch(idea, self.judge(idea.model_dump(), temperature=0)))
            branches = _best(branches)
            for _ in range(shape.depth if len(branches) >= least else 0):
                for position, branch in enumerate(branches):
                    branches[position] = self._refined(branch, branches)
        except LLMError as error:
            if len(_best(branches)) < least:
                raise
            self.warnings.append(f"The search stopped early: {error.message}.")
        return self._named([branch.idea for branch in _best(branches)])

    def judge(self, option: Json, temperature: float = _SAMPLING_TEMPERATURE) -> Judgement:
        shown = {name: option[name] for name in Idea.model_fields}
        return self._client.ask(
            load_prompt("planning/evaluate.v1"),
            self._situation | {"option": shown},
            Judgement,
            temperature=temperature,
            # A server with a fixed seed would otherwise give the same sample each time.
            seed=random.getrandbits(31),
            cache=False,
        )

    def _propose(self, breadth: int) -> list[Idea]:
        ideas = self._client.ask(
            load_prompt("planning/propose.v1"),
            self._situation | {"how_many": breadth},
            Ideas,
            temperature=_SAMPLING_TEMPERATURE,
            cache=False,
            max_tokens=_TOKENS_AN_IDEA * breadth,
        )
        distinct = {idea.title.casefold(): idea for idea in ideas.options}
        return [idea for idea in distinct.values() if not self._has_failed(idea)][:breadth]

    def _refined(self, branch: _Branch, branches: list[_Branch]) -> _Branch:
        rivals = [other.idea.title for other in branches if other is not branch]
        request = {
            "option": branch.idea.model_dump(),
            "critique": branch.judgement.model_dump(),
            "other_options": rivals,
        }
        prompt = load_prompt("planning/refine.v1")
        idea = self._client.ask(prompt, self._situation | request, Idea, cache=False)
        if self._has_failed(idea) or idea.title.casefold() in map(str.casefold, rivals):
            return branch
        refined = _Branch(idea, self.judge(idea.model_dump(), temperature=0))
        return refined if refined.merit >= branch.merit else branch

    def _has_failed(self, idea: Idea) -> bool:
        return any(option["title"].casefold() == idea.title.casefold() for option in self._failed)

    def _named(self, ideas: list[Idea]) -> list[Json]:
        taken = {option["id"] for option in self._failed}
        named = []
        for idea in ideas:
            name = "-".join(re.findall(r"\w+", idea.title.lower())[:4])[:40] or "option"
            while name in taken:
                name += "-2"
            taken.add(name)
            named.append({"id": name, **idea.model_dump()})
        return named


def _best(branches: list[_Branch]) -> list[_Branch]:
    viable = (branch for branch in branches if branch.judgement.viable)
    return sorted(viable, key=lambda branch: branch.merit, reverse=True)[:_MOST_KEPT]
