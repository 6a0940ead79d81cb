"""Figures for classification and for extraction. One with nothing to measure is None."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from detectors.evaluation.cases import Case
from detectors.language.text import words
from detectors.results import Components

Figures = dict[str, float | None]

_CALIBRATION_BINS = 5
_SAME_ALTERNATIVE = 0.5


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
