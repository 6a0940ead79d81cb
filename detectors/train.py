"""Rebuild the learned weights from labelled cases: python -m detectors.train"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from detectors.errors import DetectorError
from detectors.evaluation.cases import case_files, read_cases
from detectors.learning.model import SHIPPED_WEIGHTS, save_model
from detectors.learning.training import cross_validate, lesson_from, train

TRAINING_CASES = Path(__file__).parent.parent / "fixtures" / "decisions" / "train"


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
