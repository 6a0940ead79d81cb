"""The decisions that a plan marks with a label such as `Decision:`."""

from typing import Final

from detectors import DecisionDetector
from detectors.conversation.heard import Heard
from detectors.conversation.plans import is_repair
from detectors.conversation.titles import stands_alone
from detectors.conversation.weight import Scales, is_errand
from lifecycle.integrations.sources.labelled import labelled_decisions
from lifecycle.integrations.sources.outline import outline

_MOST_JUDGED: Final = 10
_LEAST_WEIGHT: Final = 1.0
#: The label alone makes it worth a person's look.
_LEAST_CONFIDENCE: Final = 0.5


def labelled_in(plan: str, scales: Scales, detector: DecisionDetector) -> list[Heard]:
    """Plans label trifles too, so a label is sure only if its subject and the detector agree."""
    found, mends = [], is_repair(plan)
    for candidate in labelled_decisions(outline(plan))[:_MOST_JUDGED]:
        if (said := candidate.stated) is None or is_errand(said.decision):
            continue
        is_weighty = scales.weigh(f"{said.title} {said.decision}").odds >= _LEAST_WEIGHT
        judged = detector.detect("", f"We decided: {said.decision}", said.context)
        if is_weighty or judged.significant:
            heard = Heard(
                said.title,
                said.decision,
                max(judged.confidence, _LEAST_CONFIDENCE),
                "plan",
                f"Decision: {said.decision}",
                said.context,
                said.rationale or judged.rationale,
                tuple(said.alternatives_considered) or judged.alternatives,
                tuple(said.consequences),
            )
            is_sure = is_weighty and judged.significant and stands_alone(said.title) and not mends
            found.append(heard._replace(is_sure=is_sure))
    return found
