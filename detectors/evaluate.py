"""Measure a chain on labelled cases: python -m detectors.evaluate FILE"""

import argparse
import json
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from detectors.chain import DecisionDetector
from detectors.errors import DetectorError
from detectors.evaluation import metrics
from detectors.evaluation.cases import Case, case_files, read_cases
from detectors.results import Components, Detection


def evaluate(detector: DecisionDetector, cases: Sequence[Case]) -> dict[str, Any]:
    """The figures, with the ids of the cases that the detector got wrong."""
    judged = [(case, _detect(detector, case)) for case in cases]
    labels = [case.significant for case in cases]
    kinds = sorted({case.kind for case in cases} - {""})
    return {
        "cases": len(cases),
        "positive": sum(labels),
        **_classification(judged),
        **metrics.calibration(labels, [detection.confidence for _, detection in judged]),
        "kinds": {k: _classification([j for j in judged if j[0].kind == k]) for k in kinds},
        **metrics.extraction([(c, _components(detector, c, d)) for c, d in judged if c.chosen]),
        "notes": dict(Counter(note for _, detection in judged for note in detection.notes)),
        "mistakes": [case.id for case, found in judged if found.significant != case.significant],
    }


def _detect(detector: DecisionDetector, case: Case) -> Detection:
    try:
        return detector.detect(case.question, case.answer, options=case.options)
    except DetectorError as error:
        raise DetectorError(f"{case.id}: {error}") from error


def _classification(judged: Sequence[tuple[Case, Detection]]) -> metrics.Figures:
    return metrics.classification(
        [case.significant for case, _ in judged], [found.significant for _, found in judged]
    )


def _components(detector: DecisionDetector, case: Case, found: Detection) -> Components:
    """Extraction is scored on missed decisions too, so that it does not depend on recall."""
    if found.significant:
        return Components(found.title, rationale=found.rationale, alternatives=found.alternatives)
    return detector.components(case.question, case.answer, case.options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m detectors.evaluate", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="JSON Lines files, or folders of them")
    parser.add_argument("--stages", help="the chain, such as keyword,learned or llm")
    parser.add_argument("--config", type=Path, help="a TOML file with a [detector] table")
    parser.add_argument("--threshold", type=float, default=0.4)
    parser.add_argument("--offline", action="store_true", help="never ask an LLM")
    parser.add_argument("--cache-dir", type=Path, help="keep LLM replies here between runs")
    parser.add_argument("--mistakes", action="store_true", help="list the cases judged wrongly")
    parser.add_argument("--json", action="store_true")
    return parser


def _settings(config: Path | None, stages: str | None) -> dict[str, Any]:
    # A measurement should not turn into an offline one halfway through.
    table: dict[str, Any] = {"token_budget": sys.maxsize, "call_budget": sys.maxsize}
    if config:
        try:
            table |= tomllib.loads(config.read_text(encoding="utf-8-sig")).get("detector", {})
        except (OSError, TypeError, ValueError) as error:
            raise DetectorError(f"Cannot read {config}: {error}") from error
    return table | ({"stages": stages.split(",")} if stages else {})


def _report_lines(report: dict[str, Any], with_mistakes: bool) -> Iterator[str]:
    for name, value in report.items():
        if isinstance(value, int | float):
            yield f"{name.replace('_', ' '):<25}{value}"
    for kind, figures in report["kinds"].items():
        yield f"{kind:<25}" + ", ".join(f"{name} {value}" for name, value in figures.items())
    for note, count in report["notes"].items():
        yield f"{count} of {report['cases']} cases: {note}"
    if with_mistakes:
        yield from (f"wrong: {case_id}" for case_id in report["mistakes"])


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        detector = DecisionDetector(
            arguments.threshold,
            settings=_settings(arguments.config, arguments.stages),
            offline=arguments.offline,
            cache_dir=arguments.cache_dir,
        )
        cases = [case for path in case_files(arguments.files) for case in read_cases(path)]
        report = evaluate(detector, cases)
    except DetectorError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    lines = [json.dumps(report)] if arguments.json else _report_lines(report, arguments.mistakes)
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    return 0


if __name__ == "__main__":
    sys.exit(main())
