"""Measure a chain on labelled cases: python -m detectors.evaluate FILE"""

import argparse
import json
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unicodedata import normalize

import chardet

from detectors.chain import DecisionDetector
from detectors.results import Components, Detection, DetectorError
from detectors.text import words

Figures = dict[str, float | None]

_CALIBRATION_BINS = 5
_SAME_ALTERNATIVE = 0.5


class Case(NamedTuple):
    """A labelled exchange. `chosen` is set only where its extraction is labelled too."""

    id: str
    question: str
    answer: str
    significant: bool
    options: tuple[str, ...] = ()
    kind: str = ""
    chosen: str = ""
    rationale: str = ""
    alternatives: tuple[str, ...] = ()


def case_files(paths: list[Path]) -> list[Path]:
    """The paths, with each folder replaced by the .jsonl files in it."""
    files = [
        f for path in paths for f in (sorted(path.glob("*.jsonl")) if path.is_dir() else [path])
    ]
    if not files:
        raise DetectorError(f"There are no .jsonl files in {', '.join(map(str, paths))}.")
    return files


def read_cases(path: Path) -> list[Case]:
    cases = [_case(row, f"{path}, line {number}") for number, row in _rows(path)]
    if not cases:
        raise DetectorError(f"{path} has no cases.")
    return cases


def _rows(path: Path) -> Iterator[tuple[int, Any]]:
    # Not splitlines(): JSON text may hold a raw U+2028.
    lines = _text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, start=1):
        if line := line.strip().removeprefix("\ufeff"):
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                raise DetectorError(
                    f"{path}, line {number}: not JSON. Each line must hold one object."
                ) from error


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise DetectorError(f"Cannot read {path}: {error.strerror}.") from error
    return data.decode(
        chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"] or "utf-8",
        "replace",
    )


def _case(row: Any, place: str) -> Case:
    if not isinstance(row, dict):
        raise DetectorError(f"{place}: each line must hold one JSON object.")
    if not isinstance(row.get("significant"), bool):
        raise DetectorError(f"{place}: `significant` must be true or false.")
    answer = row.get("answer", row.get("text"))
    if not isinstance(answer, str):
        raise DetectorError(f"{place}: `answer` (or `text`) must be text.")
    return Case(
        id=str(row.get("id") or place),
        question=_optional_text(row, "question", place),
        answer=answer,
        significant=row["significant"],
        options=_optional_list(row, "options", place),
        kind=" ".join(words(normalize("NFKC", _optional_text(row, "kind", place)))),
        chosen=_optional_text(row, "chosen", place),
        rationale=_optional_text(row, "rationale", place),
        alternatives=_optional_list(row, "alternatives", place),
    )


def _optional_text(row: dict[str, Any], key: str, place: str) -> str:
    if not isinstance(value := row.get(key) or "", str):
        raise DetectorError(f"{place}: `{key}` must be text.")
    return value


def _optional_list(row: dict[str, Any], key: str, place: str) -> tuple[str, ...]:
    value = row.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise DetectorError(f"{place}: `{key}` must be a list of texts.")
    return tuple(value)


def classification(labels: Sequence[bool], verdicts: Sequence[bool]) -> Figures:
    hits = sum(label and verdict for label, verdict in zip(labels, verdicts, strict=True))
    return {
        "precision": _ratio(hits, sum(verdicts)),
        "recall": _ratio(hits, sum(labels)),
        "f1": _ratio(2 * hits, sum(verdicts) + sum(labels)),
    }


def calibration(labels: Sequence[bool], confidences: Sequence[float]) -> Figures:
    """The Brier score, and the mean gap between confidence and frequency over five bands."""
    pairs = list(zip(labels, confidences, strict=True))
    gaps = [0.0] * _CALIBRATION_BINS
    for label, confidence in pairs:
        gaps[min(int(confidence * _CALIBRATION_BINS), _CALIBRATION_BINS - 1)] += confidence - label
    return {
        "brier": _mean([(confidence - label) ** 2 for label, confidence in pairs]),
        "calibration_error": _ratio(sum(map(abs, gaps)), len(pairs)),
    }


def extraction(results: Sequence[tuple[Case, Components]]) -> Figures:
    found = [parts.alternatives for _, parts in results]
    wanted = [case.alternatives for case, _ in results]
    return {
        "title_names_choice": _mean(
            [case.chosen.casefold() in parts.title.casefold() for case, parts in results]
        ),
        "rationale_overlap": _mean(
            [overlap(case.rationale, parts.rationale) for case, parts in results if case.rationale]
        ),
        "rationale_rightly_empty": _mean(
            [not parts.rationale for case, parts in results if not case.rationale]
        ),
        "alternatives_precision": _share_matched(found, wanted),
        "alternatives_recall": _share_matched(wanted, found),
    }


def overlap(one: str, other: str) -> float:
    """The F1 of two texts' words."""
    first, second = Counter(words(one)), Counter(words(other))
    return _ratio(2 * (first & second).total(), first.total() + second.total()) or 0.0


def _share_matched(these: list[tuple[str, ...]], those: list[tuple[str, ...]]) -> float | None:
    return _mean(
        [
            any(overlap(item, other) >= _SAME_ALTERNATIVE for other in others)
            for items, others in zip(these, those, strict=True)
            for item in items
        ]
    )


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 3) if whole else None


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 3) if values else None


def evaluate(detector: DecisionDetector, cases: Sequence[Case]) -> dict[str, Any]:
    """The figures, with the ids of the cases that the detector got wrong."""
    judged = [(case, _detect(detector, case)) for case in cases]
    labels = [case.significant for case in cases]
    kinds = sorted({case.kind for case in cases} - {""})
    return {
        "cases": len(cases),
        "positive": sum(labels),
        **_classification(judged),
        **calibration(labels, [detection.confidence for _, detection in judged]),
        "kinds": {k: _classification([j for j in judged if j[0].kind == k]) for k in kinds},
        **extraction([(c, _components(detector, c, d)) for c, d in judged if c.chosen]),
        "notes": dict(Counter(note for _, detection in judged for note in detection.notes)),
        "mistakes": [case.id for case, found in judged if found.significant != case.significant],
    }


def _detect(detector: DecisionDetector, case: Case) -> Detection:
    try:
        return detector.detect(case.question, case.answer, options=case.options)
    except DetectorError as error:
        raise DetectorError(f"{case.id}: {error}") from error


def _classification(judged: Sequence[tuple[Case, Detection]]) -> Figures:
    return classification(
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
