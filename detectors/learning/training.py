"""Turns labelled cases into a model, and cross-validates the result."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from detectors.errors import DetectorError
from detectors.evaluation import metrics
from detectors.evaluation.cases import Case
from detectors.extraction.clauses import clauses
from detectors.extraction.components import extract
from detectors.extraction.ranking import choice_candidates, reason_candidates
from detectors.intake import prepare
from detectors.language.lexicon import load_lexicon
from detectors.language.reading import Reading, read
from detectors.learning.features import features
from detectors.learning.fitting import Example, fit
from detectors.learning.model import Features, Model, weigh
from detectors.odds import probability
from detectors.results import Exchange

FOLDS = 5
THRESHOLD = 0.4
_SAME_REASON = 0.5
# Decisions are rarer in use than among the cases, so even odds there only just reach the threshold.
_PRIOR_SHIFT = math.log(THRESHOLD / (1 - THRESHOLD))


class Lesson(NamedTuple):
    """What one case teaches each of the three models."""

    case: Case
    exchange: Exchange
    features: Features
    choices: list[Example]
    reasons: list[Example]


def lesson_from(case: Case) -> Lesson:
    exchange = prepare(case.question, case.answer, None, case.options)
    reading = read(exchange, load_lexicon())
    choices, reasons = _clause_examples(case, reading) if case.chosen else ([], [])
    return Lesson(case, exchange, features(reading), choices, reasons)


def _clause_examples(case: Case, reading: Reading) -> tuple[list[Example], list[Example]]:
    found = clauses(reading.rest)
    candidates = choice_candidates(found, reading)
    right = [i for i in candidates if case.chosen.casefold() in found[i].claim.casefold()][:1]
    choices = [(values, i in right) for i, values in candidates.items()]
    reasons = [
        (values, metrics.overlap(case.rationale, found[i].text) >= _SAME_REASON)
        for i, values in reason_candidates(found, right[0] if right else None).items()
    ]
    # Only cases where there was something to pick between, or to infer, teach anything.
    is_stated = any(clause.reason for clause in found)
    return choices if right and len(choices) > 1 else [], [] if is_stated else reasons


def train(lessons: Sequence[Lesson], seed: int) -> Model:
    significance = fit([(lesson.features, lesson.case.significant) for lesson in lessons], seed)
    significance["bias"] = round(significance.get("bias", 0.0) + _PRIOR_SHIFT, 3)
    return Model(
        significance,
        fit([example for lesson in lessons for example in lesson.choices], seed),
        fit([example for lesson in lessons for example in lesson.reasons], seed),
    )


def cross_validate(files: Sequence[Sequence[Lesson]], seed: int) -> metrics.Figures:
    """Leaves out whole files, so that each case is scored by a model new to its subject."""
    if len(files) < 2:
        raise DetectorError("Cross-validation needs at least two files of cases.")
    unseen = list(_with_unseen_models(files, seed))
    labels = [lesson.case.significant for lesson, _ in unseen]
    scores = [probability(weigh(model.significance, lesson.features)) for lesson, model in unseen]
    parts = [(one.case, extract(one.exchange, model)) for one, model in unseen if one.case.chosen]
    return {
        **metrics.classification(labels, [score >= THRESHOLD for score in scores]),
        **metrics.calibration(labels, scores),
        **metrics.extraction(parts),
    }


def _with_unseen_models(
    files: Sequence[Sequence[Lesson]], seed: int
) -> Iterator[tuple[Lesson, Model]]:
    for fold in range(min(FOLDS, len(files))):
        kept = [lesson for i, file in enumerate(files) if i % FOLDS != fold for lesson in file]
        model = train(kept, seed)
        yield from ((lesson, model) for file in files[fold::FOLDS] for lesson in file)
