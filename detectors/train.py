"""Rebuild the learned stage's weights from labelled cases: python -m detectors.train"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from detectors.errors import DetectorError
from detectors.evaluation import metrics
from detectors.evaluation.cases import case_files, read_cases
from detectors.intake import prepare
from detectors.language.lexicon import load_lexicon
from detectors.language.reading import read
from detectors.learning.features import features
from detectors.learning.fitting import Example, fit
from detectors.learning.model import SHIPPED_WEIGHTS, save_weights, weigh
from detectors.stages.keyword import probability

TRAINING_CASES = Path(__file__).parent.parent / "fixtures" / "decisions" / "train"
FOLDS = 5
THRESHOLD = 0.4


def read_examples(path: Path) -> list[Example]:
    return [
        (
            features(read(prepare(case.question, case.answer, None, case.options), load_lexicon())),
            case.significant,
        )
        for case in read_cases(path)
    ]


def cross_validate(files: Sequence[list[Example]], seed: int) -> metrics.Figures:
    """Leaves out whole files, so that each case is scored by a model new to its subject."""
    if len(files) < 2:
        raise DetectorError("Cross-validation needs at least two files of cases.")
    labels, confidences = [], []
    for fold in range(min(FOLDS, len(files))):
        kept = [example for i, file in enumerate(files) if i % FOLDS != fold for example in file]
        weights = fit(kept, seed)
        for values, label in (example for file in files[fold::FOLDS] for example in file):
            labels.append(label)
            confidences.append(probability(weigh(weights, values)))
    verdicts = [confidence >= THRESHOLD for confidence in confidences]
    return metrics.classification(labels, verdicts) | metrics.calibration(labels, confidences)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m detectors.train", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[TRAINING_CASES])
    parser.add_argument("--output", type=Path, default=SHIPPED_WEIGHTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--cross-validate", action="store_true", help="print figures; write nothing"
    )
    arguments = parser.parse_args(argv)
    try:
        files = [read_examples(path) for path in case_files(arguments.files)]
        if arguments.cross_validate:
            for name, value in cross_validate(files, arguments.seed).items():
                print(f"{name.replace('_', ' '):<25}{value}")
            return 0
        examples = [example for file in files for example in file]
        weights = fit(examples, arguments.seed)
        kept = save_weights(arguments.output, weights, cases=len(examples), seed=arguments.seed)
    except (DetectorError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"Wrote {kept} weights from {len(examples)} cases to {arguments.output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
