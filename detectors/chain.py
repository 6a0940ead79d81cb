"""The detector: runs the configured stages in order and assembles their findings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from detectors.intake import prepare
from detectors.results import Components, Detection, Exchange, Finding, StageReport
from detectors.screening import screen
from detectors.settings import DetectorSettings, fraction
from detectors.stage import Stage, StageSetup, load_stage

if TYPE_CHECKING:
    from detectors.llm.settings import LLMSettings


class DecisionDetector:
    """Decides whether an answer, comment or remark deserves an ADR, and extracts its parts.

    `settings` is the raw `[detector]` table. An LLM is asked only if `llm` is given or
    ADRL_LLM_MODEL is set, and never when `offline`. Its replies are kept under `cache_dir`,
    or without one in memory.
    """

    def __init__(
        self,
        significance_threshold: float = 0.4,
        *,
        settings: Mapping[str, Any] | None = None,
        offline: bool = False,
        cache_dir: Path | None = None,
        llm: "LLMSettings | None" = None,
    ) -> None:
        self.significance_threshold = fraction("significance_threshold", significance_threshold)
        checked = DetectorSettings.from_table(settings)
        setup = StageSetup(checked, self.significance_threshold, offline, cache_dir, llm)
        self._stages = {name: load_stage(name, setup) for name in checked.stages}

    def detect(
        self,
        question: str,
        answer: str,
        context: object = None,
        options: Sequence[str] = (),
    ) -> Detection:
        """Judge one exchange. `options` are the choices that the question offered."""
        exchange, score, findings = self._run(prepare(question, answer, context, options))
        confidence = 0.0 if score is None else round(score, 3)
        # A zero is a veto, which even a threshold of 0 must not let through.
        significant = bool(score) and confidence >= self.significance_threshold
        return Detection(
            significant,
            confidence,
            *(_assemble(exchange, findings) if significant else Components()),
            stages=tuple(_report(name, finding) for name, finding in findings.items()),
            notes=tuple(finding.note for finding in findings.values() if finding.note),
        )

    def components(self, question: str, answer: str, options: Sequence[str] = ()) -> Components:
        """The parts of the record that this exchange would make, whatever its score."""
        exchange, _, findings = self._run(prepare(question, answer, None, options))
        return _assemble(exchange, findings)

    def is_significant_decision(
        self, question: str, answer: str, context: object = None
    ) -> tuple[bool, float]:
        """Whether the answer deserves an ADR, and the confidence that it does."""
        detection = self.detect(question, answer, context)
        return detection.significant, detection.confidence

    def extract_decision_components(self, question: str, answer: str) -> dict[str, Any]:
        """`title`, `context`, `decision`, `rationale` and the list `alternatives`."""
        components = self.components(question, answer)
        return {**components._asdict(), "alternatives": list(components.alternatives)}

    def _run(self, exchange: Exchange) -> tuple[Exchange, float | None, dict[str, Finding]]:
        exchange, held_back = screen(exchange)
        findings = {"screening": held_back} if held_back else {}
        if held_back and held_back.final:
            return exchange, held_back.score, findings
        score: float | None = None
        for name, stage in self._stages.items():
            finding = findings[name] = _consult(name, stage, exchange, score)
            if finding.score is not None:
                score = finding.score
            if finding.final:
                break
        return exchange, score, findings


def _consult(name: str, stage: Stage, exchange: Exchange, score: float | None) -> Finding:
    """The stage's finding. One that breaks abstains, so that the others' verdict survives."""
    try:
        finding = stage.assess(exchange, score)
        return Finding() if finding is None else _checked(finding)
    except Exception as error:
        return Finding(note=f"The {name} stage failed and was skipped: {error}")


def _checked(finding: object) -> Finding:
    """A plugin may return anything, and a wrong type would only fail later, in the caller."""
    if not isinstance(finding, Finding):
        raise TypeError(f"it returned {type(finding).__name__}, not a Finding or None.")
    if finding.score is not None:
        fraction("its score", finding.score)
    parts: object = Components() if finding.components is None else finding.components
    if not isinstance(parts, Components):
        raise TypeError(f"its components are {type(parts).__name__}, not Components.")
    _check_texts("evidence", finding.evidence)
    _check_texts("alternatives", parts.alternatives or ())
    _check_texts("note and components", [text or "" for text in (finding.note, *parts[:-1])])
    return finding


def _check_texts(name: str, texts: object) -> None:
    if not isinstance(texts, list | tuple):
        raise TypeError(f"its {name} must be a list of texts, not {type(texts).__name__}.")
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"its {name} must hold only text.")


def _assemble(exchange: Exchange, findings: Mapping[str, Finding]) -> Components:
    # Most answers are not decisions, so most hooks need not compile extraction's patterns.
    from detectors.extraction.components import extract

    components = extract(exchange)
    for finding in findings.values():
        if finding.components:
            components = components.updated_with(finding.components)
    return components


def _report(name: str, finding: Finding) -> StageReport:
    score = None if finding.score is None else round(finding.score, 3)
    return StageReport(name, score, tuple(finding.evidence))
