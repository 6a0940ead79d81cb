"""Rebuild the learned weights from labelled cases: python -m detectors.train"""

import argparse
import math
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from detectors import evaluate
from detectors.chain import prepare
from detectors.clauses import clauses
from detectors.evaluate import Case, case_files, read_cases
from detectors.extraction import choice_candidates, extract, reason_candidates
from detectors.lexicon import load_lexicon
from detectors.reading import Reading, read
from detectors.results import DetectorError, Exchange, probability
from detectors.stages.offline import features
from detectors.weights import SHIPPED_WEIGHTS, Features, Model, save_model, weigh

Example = tuple[Features, bool]

EPOCHS = 15
FIRST_STEP = 0.25
PENALTY = 0.0005
# A feature seen in one case could only memorise it.
MIN_CASES = 2
# Smaller weights would double the file, and slow every hook's start, for no gain.
SMALLEST_KEPT = 0.03

FOLDS = 5
THRESHOLD = 0.4
_SAME_REASON = 0.5
# Decisions are rarer in use than among the cases, so even odds there only just reach the threshold.
_PRIOR_SHIFT = math.log(THRESHOLD / (1 - THRESHOLD))

TRAINING_CASES = Path(__file__).parent.parent / "fixtures" / "decisions" / "train"


def fit(examples: Sequence[Example], seed: int) -> dict[str, float]:
    """The weight of each feature. The same examples and seed give the same weights."""
    seen = Counter(name for features, _ in examples for name in features)
    weights = {name: 0.0 for name, cases in seen.items() if cases >= MIN_CASES}
    rows = [
        ([(name, value) for name, value in features.items() if name in weights], label)
        for features, label in examples
    ]
    shuffler = random.Random(seed)
    for epoch in range(EPOCHS):
        step = FIRST_STEP * (1 - epoch / EPOCHS) ** 2
        shuffler.shuffle(rows)
        for row, label in rows:
            error = probability(sum(weights[name] * value for name, value in row)) - label
            for name, value in row:
                # The penalty is shared out over the cases in which the feature occurs.
                decay = PENALTY * len(rows) / seen[name] * weights[name]
                weights[name] -= step * (error * value + decay)
    return {name: round(w, 3) for name, w in sorted(weights.items()) if abs(w) >= SMALLEST_KEPT}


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
        (values, evaluate.overlap(case.rationale, found[i].text) >= _SAME_REASON)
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


def cross_validate(files: Sequence[Sequence[Lesson]], seed: int) -> evaluate.Figures:
    """Leaves out whole files, so that each case is scored by a model new to its subject."""
    if len(files) < 2:
        raise DetectorError("Cross-validation needs at least two files of cases.")
    unseen = list(_with_unseen_models(files, seed))
    labels = [lesson.case.significant for lesson, _ in unseen]
    scores = [probability(weigh(model.significance, lesson.features)) for lesson, model in unseen]
    parts = [(one.case, extract(one.exchange, model)) for one, model in unseen if one.case.chosen]
    return {
        **evaluate.classification(labels, [score >= THRESHOLD for score in scores]),
        **evaluate.calibration(labels, scores),
        **evaluate.extraction(parts),
    }


def _with_unseen_models(
    files: Sequence[Sequence[Lesson]], seed: int
) -> Iterator[tuple[Lesson, Model]]:
    for fold in range(min(FOLDS, len(files))):
        kept = [lesson for i, file in enumerate(files) if i % FOLDS != fold for lesson in file]
        model = train(kept, seed)
        yield from ((lesson, model) for file in files[fold::FOLDS] for lesson in file)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m detectors.train", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[TRAINING_CASES])
    parser.add_argument("--output", type=Path, default=SHIPPED_WEIGHTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--cross-validate", action="store_true", help="print figures; write nothing"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        files = [list(map(lesson_from, read_cases(path))) for path in case_files(arguments.files)]
        if arguments.cross_validate:
            for name, value in cross_validate(files, arguments.seed).items():
                print(f"{name.replace('_', ' '):<25}{value}")
        else:
            lessons = [lesson for file in files for lesson in file]
            model = train(lessons, arguments.seed)
            save_model(arguments.output, model, cases=len(lessons), seed=arguments.seed)
            print(f"Wrote the weights from {len(lessons)} cases to {arguments.output}")
    except (DetectorError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
