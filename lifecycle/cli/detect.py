"""`adrl detect`: what the detector makes of each line. It stores nothing."""

import json
from typing import Any

import click

from detectors import Detection
from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.inputs import read_source, source_name
from lifecycle.core.errors import BadInput
from lifecycle.service.detection import detector_for, input_errors


@command("detect")
@click.argument("file", metavar="FILE|-")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Default: the project's, or 0.4.")
@click.option("--offline", is_flag=True, help="Never ask an LLM.")
def detect(app: App, file: str, threshold: float | None, offline: bool) -> None:
    """Show what each detector stage says. Stores nothing.

    Reads JSON Lines of {"question", "answer"}; "context" and "options" may be added.

    \b
    Example:
      echo '{"question": "Which queue?", "answer": "NATS, as it is light"}' | adrl detect -
    """
    lines = enumerate(read_source(file).split("\n"), 1)
    cases = [_case(line, f"{source_name(file)}, line {n}") for n, line in lines if line.strip()]
    detector = detector_for(app.workspace, threshold, offline=offline)
    with input_errors():
        detections = [detector.detect(**case) for case in cases]
    for note in dict.fromkeys(note for detection in detections for note in detection.notes):
        output.warn(note)
    for case, detection in zip(cases, detections, strict=True):
        if app.json:
            output.print_json(detection.as_json(), compact=True)
        else:
            _explain(case["answer"], detection)


def _case(line: str, where: str) -> dict[str, Any]:
    def bad(problem: str) -> BadInput:
        hint = 'Each line is one object: {"question": "...", "answer": "..."}'
        return BadInput("bad_input", f"{where}: {problem}.", hint)

    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        raise bad("not valid JSON") from None
    if not isinstance(values, dict) or not isinstance(values.get("answer"), str):
        raise bad("`answer` is missing or is not text")
    question, options = values.get("question") or "", values.get("options") or []
    if not isinstance(question, str):
        raise bad("`question` is not text")
    if not isinstance(options, list) or not all(isinstance(option, str) for option in options):
        raise bad("`options` is not a list of text")
    return {
        "question": question,
        "answer": values["answer"],
        "context": values.get("context"),
        "options": options,
    }


def _explain(answer: str, detection: Detection) -> None:
    verdict = "decision" if detection.significant else "no decision"
    colour = "green" if detection.significant else None
    label = output.styled(f"{verdict} ({detection.confidence:.2f})", fg=colour, bold=True)
    print(f"{label}: {output.inert_line(answer[:100])}")
    parts = {
        "title": detection.title,
        "rationale": detection.rationale,
        "alternatives": "; ".join(detection.alternatives),
    }
    for stage in detection.stages:
        score = "abstained" if stage.score is None else f"{stage.score:.2f}"
        parts[f"{stage.name} stage"] = f"{score} {'; '.join(stage.evidence)}"
    for name, text in parts.items():
        if text:
            print(f"  {name + ':':17}{output.inert_line(text)}")
