"""What an option's passes add up to, and how it compares with its rivals."""

from collections.abc import Iterator
from statistics import fmean
from typing import Final, Literal, NamedTuple

from lifecycle.core.epic.model import Epic, Option, Pass
from lifecycle.core.epic.payloads import Choice, Scores
from lifecycle.core.epic.plan import Plan, Rules

Standing = Literal["not_viable", "unstable", "needs_passes", "below_floor", "stable"]

#: A rival whose mean is higher by more than this scored clearly better.
_CLEAR_LEAD: Final = 0.1
_NOTES_CHARS: Final = 300


class Tally(NamedTuple):
    passes: list[Pass]

    @classmethod
    def of(cls, plan: Plan, epic: Epic, option: Option) -> "Tally":
        return cls(plan.current_passes(epic, option))

    @property
    def is_viable(self) -> bool:
        return all(made.viable for made in self.passes)

    @property
    def means(self) -> dict[str, float]:
        return {name: _rounded(fmean(scores)) for name, scores in self._columns()}

    @property
    def mean(self) -> float:
        return _rounded(fmean(self.means.values())) if self.passes else 0.0

    @property
    def spreads(self) -> dict[str, float]:
        return {name: _rounded(max(scores) - min(scores)) for name, scores in self._columns()}

    def standing(self, rules: Rules) -> Standing:
        if not self.is_viable:
            return "not_viable"
        if max(self.spreads.values(), default=0) > rules.max_spread:
            return "unstable"
        if len(self.passes) < rules.min_passes:
            return "needs_passes"
        return "below_floor" if self.mean < rules.min_score else "stable"

    def objection(self, rules: Rules) -> str:
        """Why these passes rule the option out, if they do."""
        match self.standing(rules):
            case "not_viable":
                against = [made for made in self.passes if not made.viable]
                found = f"Found not viable in {len(against)} of {len(self.passes)} passes."
                return f"{found} {_notes(against)}".rstrip()
            case "unstable":
                name, spread = max(self.spreads.items(), key=lambda item: item[1])
                return f"Its passes disagree: `{name}` spreads by {spread:g}."
            case "below_floor":
                return f"It scored {self.mean:.2f}, below the floor of {rules.min_score:g}."
        return ""

    def _columns(self) -> Iterator[tuple[str, list[float]]]:
        for name in Scores.model_fields if self.passes else ():
            yield name, [getattr(made.scores, name) for made in self.passes]


def why_rivals_lost(plan: Plan, epic: Epic, choice: Choice) -> dict[str, str]:
    """The planner's own reason for each, then what its passes show."""
    tallies = {option.id: Tally.of(plan, epic, option) for option in epic.live_options}
    winner = tallies.pop(choice.option)
    reasons = {
        rival: (choice.rivals.get(rival), tally.objection(plan.rules) or _compared(tally, winner))
        for rival, tally in tallies.items()
    }
    return {rival: " ".join(filter(None, parts)) for rival, parts in reasons.items() if any(parts)}


def doubts_about(plan: Plan, epic: Epic, choice: Choice) -> Iterator[str]:
    """Warnings on a choice that the guards allow."""
    tallies = {option.id: Tally.of(plan, epic, option) for option in epic.live_options}
    winner = tallies.pop(choice.option)
    for rival, tally in tallies.items():
        if not tally.passes and rival not in choice.rivals:
            yield (
                f"Option {rival} was not evaluated and has no reason under `rivals`, "
                "so the record cannot say why it lost."
            )
        elif tally.is_viable and _rounded(tally.mean - winner.mean) > _CLEAR_LEAD:
            yield (
                f"Option {rival} scored clearly better than {choice.option}, which was chosen: "
                f"{tally.mean:.2f} against {winner.mean:.2f}."
            )


def _compared(rival: Tally, winner: Tally) -> str:
    if not rival.passes:
        return ""
    gap, name = max((winner.means[name] - mean, name) for name, mean in rival.means.items())
    behind = f", furthest behind on `{name}`" if gap > 0 else ""
    scored = f"It scored {rival.mean:.2f} against {winner.mean:.2f}{behind}."
    if rival.mean >= winner.mean:
        return f"{scored} The rationale decided, not the scores."
    return f"{scored} {_notes(rival.passes)}".rstrip()


def _notes(passes: list[Pass]) -> str:
    """Those of the harshest pass that has any."""
    ranked = sorted(passes, key=lambda made: Tally([made]).mean)
    notes = next((made.notes for made in ranked if made.notes), "")
    return notes if len(notes) <= _NOTES_CHARS else f"{notes[:_NOTES_CHARS]}..."


def _rounded(value: float) -> float:
    # 0.9 - 0.7 is a little more than 0.2 in binary.
    return round(value, 9)
