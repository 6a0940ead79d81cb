"""The detector: runs the configured stages in order, and assembles their findings."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from detectors.redaction import redact
from detectors.results import Components, Detection, DetectorError, Exchange, Finding, StageReport
from detectors.screening import screen
from detectors.text import normalised

if TYPE_CHECKING:
    from detectors.llm.settings import LLMSettings


MAX_CHARACTERS = 200_000
MAX_OPTIONS = 100
#: Below this confidence, too many are wrong for any to count as settled.
_SURE = 0.7

# A cloned repository must not be able to choose where text or keys are sent.
_USER_ONLY_KEYS = frozenset(
    {"agent", "api_key", "base_url", "command", "endpoint", "key", "model", "url"}
)

ENTRY_POINT_GROUP = "adrl.detector_stages"

# The same targets as in pyproject.toml. Scanning entry points would cost every hook tens of ms.
BUILT_IN_STAGES = {
    "keyword": "detectors.stages.offline:KeywordStage",
    "learned": "detectors.stages.offline:LearnedStage",
    "llm": "detectors.stages.llm:LLMStage",
}


def prepare(question: str, answer: str, context: object, options: Sequence[str]) -> Exchange:
    """Check, normalise and redact the input. `context` is text or a mapping of facts."""
    if isinstance(options, str) or not isinstance(options, Sequence):
        raise DetectorError(f"options must be a list of texts, not {type(options).__name__}.")
    if len(options) > MAX_OPTIONS:
        raise DetectorError(f"There are {len(options)} options; the limit is {MAX_OPTIONS}.")
    return Exchange(
        _clean("question", question or ""),
        _clean("answer", answer),
        _clean("context", _context_text(context)),
        tuple(_clean("option", option) for option in options),
    )


def _context_text(context: object) -> str:
    if isinstance(context, Mapping):
        return "\n".join(f"{key}: {value}" for key, value in context.items())
    return "" if context is None else str(context)


def _clean(field: str, text: object) -> str:
    if not isinstance(text, str):
        raise DetectorError(f"The {field} must be text, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise DetectorError(
            f"The {field} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        )
    return redact(normalised(text))


class DetectorSettings(NamedTuple):
    """Validated settings. `options` holds one table for each third-party stage."""

    stages: tuple[str, ...] = ("keyword", "learned", "llm")
    cues: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    unsure_margin: float = 0.25
    llm_extraction: bool = True
    token_budget: int = 100_000
    call_budget: int = 200
    options: Mapping[str, Mapping[str, Any]] = MappingProxyType({})

    @classmethod
    def from_table(cls, table: Mapping[str, Any] | None) -> "DetectorSettings":
        """Check a raw table. A fault raises `DetectorError`, naming the key."""
        if table is None:
            return cls()
        if not isinstance(table, Mapping):
            raise DetectorError(f"detector must be a table, not {table!r}.")
        return cls(**{key: _checked(key, value) for key, value in table.items()})


def fraction(key: str, value: object) -> float:
    """The value as a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise DetectorError(f"{key} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def _phrases(key: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(
        isinstance(phrase, str) and any(map(str.isalnum, phrase)) for phrase in value
    ):
        raise DetectorError(f"{key} must be a list of words or phrases, not {value!r}.")
    return tuple(phrase.strip() for phrase in value)


def _stage_names(key: str, value: object) -> tuple[str, ...]:
    names = _phrases(key, value)
    if not names or len(set(names)) < len(names):
        raise DetectorError(f"{key} must name at least one stage, and each only once.")
    return names


def _count(key: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise DetectorError(f"{key} must be a whole number, 0 or more, not {value!r}.")
    return value


def _switch(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise DetectorError(f"{key} must be true or false, not {value!r}.")
    return value


def _tables(key: str, value: object) -> Mapping[str, Mapping[str, Any]]:
    if not isinstance(value, Mapping) or not all(isinstance(v, Mapping) for v in value.values()):
        raise DetectorError(f"{key} must hold one table for each stage, as in [{key}.my_stage].")
    return value


_CHECKS: Mapping[str, Callable[[str, object], Any]] = {
    "stages": _stage_names,
    "cues": _phrases,
    "topics": _phrases,
    "unsure_margin": fraction,
    "llm_extraction": _switch,
    "token_budget": _count,
    "call_budget": _count,
    "options": _tables,
}


def _checked(key: str, value: object) -> Any:
    if key in _USER_ONLY_KEYS:
        raise DetectorError(
            f"detector.{key} cannot be set by a repository. "
            "Use ADRL_LLM_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY, or your own config."
        )
    if key not in _CHECKS:
        raise DetectorError(f"detector.{key} is not a setting. Known: {', '.join(_CHECKS)}.")
    return _CHECKS[key](f"detector.{key}", value)


class StageSetup(NamedTuple):
    """What a stage is built from. With `offline` set, it must not use the network."""

    settings: DetectorSettings
    threshold: float
    offline: bool = False
    cache_dir: Path | None = None
    llm: "LLMSettings | None" = None


class Stage(Protocol):
    """One link of the chain. Its entry point is a callable that takes a `StageSetup`."""

    def assess(self, exchange: Exchange, score_so_far: float | None) -> Finding | None:
        """Judge the exchange, or return None to abstain."""


StageFactory = Callable[[StageSetup], Stage]


def load_stage(name: str, setup: StageSetup) -> Stage:
    """Build the stage that is registered under `name`."""
    if name in BUILT_IN_STAGES:
        module, _, attribute = BUILT_IN_STAGES[name].partition(":")
        return cast(StageFactory, getattr(import_module(module), attribute))(setup)
    return _load_plugin(name, setup)


def _load_plugin(name: str, setup: StageSetup) -> Stage:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        known = ", ".join(sorted(installed.names | BUILT_IN_STAGES.keys()))
        raise DetectorError(f"detector.stages: no stage is called {name!r}. Installed: {known}.")
    try:
        return cast(StageFactory, installed[name].load())(setup)
    except Exception as error:
        raise DetectorError(f"detector.stages: {name!r} failed to load: {error}") from error


def _built(stages: Sequence[str | Stage], setup: StageSetup) -> dict[str, Stage]:
    """The stages by name. An object goes by its `name`, or else by its class's."""
    if not isinstance(stages, list | tuple):
        raise DetectorError(f"stages must be a list of names and stages, not {stages!r}.")
    for stage in stages:
        if isinstance(stage, type) or not (isinstance(stage, str) or hasattr(stage, "assess")):
            raise DetectorError(f"stages: {stage!r} is not a name or an object that has `assess`.")
    names = [s if isinstance(s, str) else getattr(s, "name", type(s).__name__) for s in stages]
    return {
        name: load_stage(name, setup) if isinstance(stage, str) else stage
        for name, stage in zip(_stage_names("stages", names), stages, strict=True)
    }


class DecisionDetector:
    """Decides whether an answer, comment or remark deserves an ADR, and extracts its parts.

    `settings` is the raw `[detector]` table. `stages` replaces its list of stages, and may mix
    names with stage objects. An LLM is asked only if `llm` is given or ADRL_LLM_MODEL is set,
    and never when `offline`. Its replies are kept under `cache_dir`, or without one in memory.
    """

    def __init__(
        self,
        significance_threshold: float = 0.4,
        *,
        stages: Sequence[str | Stage] | None = None,
        settings: Mapping[str, Any] | None = None,
        offline: bool = False,
        cache_dir: Path | None = None,
        llm: "LLMSettings | None" = None,
    ) -> None:
        self.significance_threshold = fraction("significance_threshold", significance_threshold)
        checked = DetectorSettings.from_table(settings)
        setup = StageSetup(checked, self.significance_threshold, offline, cache_dir, llm)
        self._stages = _built(checked.stages if stages is None else stages, setup)

    def detect(
        self,
        question: str,
        answer: str,
        context: object = None,
        options: Sequence[str] = (),
        *,
        source: str = "",
    ) -> Detection:
        """Judge one exchange. `options` are the choices that the question offered."""
        given = prepare(question, answer, context, options)._replace(source=source)
        exchange, score, findings = self._run(given)
        confidence = 0.0 if score is None else round(score, 3)
        # A zero is a veto, which even a threshold of 0 must not let through.
        significant = bool(score) and confidence >= self.significance_threshold
        return Detection(
            significant,
            confidence,
            *(_assemble(exchange, findings) if significant else Components()),
            stages=tuple(_report(name, finding) for name, finding in findings.items()),
            notes=tuple(finding.note for finding in findings.values() if finding.note),
            settled=significant and confidence >= _SURE and _is_settled(exchange),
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
        return Finding() if finding is None else _checked_finding(finding)
    except Exception as error:
        return Finding(note=f"The {name} stage failed and was skipped: {error}")


def _checked_finding(finding: object) -> Finding:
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
    from detectors.extraction import extract

    components = extract(exchange)
    for finding in findings.values():
        if finding.components:
            components = components.updated_with(finding.components)
    return components


def _is_settled(exchange: Exchange) -> bool:
    from detectors.extraction import is_settled

    return is_settled(exchange)


def _report(name: str, finding: Finding) -> StageReport:
    score = None if finding.score is None else round(finding.score, 3)
    return StageReport(name, score, tuple(finding.evidence))
