"""`capture` keeps what is a decision, and `detect` only says what the detector makes of it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from detectors import Detection
from detectors.text import counted
from lifecycle.capture import digest
from lifecycle.capture.candidates import Candidate, Captured
from lifecycle.capture.detector import detector_for
from lifecycle.cli import output
from lifecycle.cli.commands import App, command, read_source, source_name
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.core.errors import BadInput, input_errors


@command("capture", writes=True)
@click.option("--question", default="", help="What was asked, if anything.")
@click.option("--answer", help="The answer, comment or remark.")
@click.option("--option", "options", multiple=True, metavar="TEXT...", help="The choices offered.")
@click.option(
    "--from", "files", multiple=True, metavar="FILE...", help="GuardKit or spec-kit files."
)
@click.option("--task", metavar="ID", help="The task that it came from.")
@click.option("--feature", metavar="ID", help="The feature that it came from.")
@click.option("--scope", multiple=True, metavar="GLOB...", help="The paths that it binds.")
@click.option("--tag", "tags", multiple=True, metavar="TAG...", help="Labels to filter by.")
@click.option("--supersedes", multiple=True, metavar="ID...", help="The records that it replaces.")
@click.option("--proposed", is_flag=True, help="Start as proposed: nobody has approved it.")
def capture(
    app: App,
    question: str,
    answer: str | None,
    options: tuple[str, ...],
    files: tuple[str, ...],
    task: str | None,
    feature: str | None,
    scope: tuple[str, ...],
    tags: tuple[str, ...],
    supersedes: tuple[str, ...],
    proposed: bool,
) -> None:
    """Record an answer if it is a decision. Running it again adds nothing.

    \b
    Examples:
      adrl capture --question "SQL or NoSQL?" --answer "PostgreSQL, because we need ACID"
      adrl capture --from specs/004-export/spec.md specs/004-export/research.md
    """
    from lifecycle.capture.candidates import capture as keep_decisions

    if (answer is None) == (not files):
        raise click.UsageError("Give either --answer or --from.")
    if supersedes and files:
        raise click.UsageError("--supersedes goes with --answer: a file may hold many decisions.")
    if answer is None:
        from lifecycle.capture.files import Reader

        reader = Reader(app.workspace)
        for file in files:
            reader.read(Path(file))
        found, remainder = reader.candidates, reader.remainder
    else:
        trigger = ADRTrigger.CLARIFYING_QUESTION if question else ADRTrigger.DISCOVERED
        found = [Candidate(answer, question, options=options, trigger=trigger, command="capture")]
        remainder = []
    candidates = [
        replace(
            candidate,
            task_id=task or candidate.task_id,
            feature_id=feature or candidate.feature_id,
            scope=(*candidate.scope, *scope),
            tags=(*candidate.tags, *tags),
            supersedes=(*candidate.supersedes, *supersedes),
            proposed=proposed or candidate.proposed,
        )
        for candidate in found
    ]
    results = keep_decisions(app.workspace, candidates, **app.options)
    for warning in dict.fromkeys(warning for result in results for warning in result.warnings):
        output.warn(warning)
    lines = [_describe(*pair) for pair in zip(results, candidates, strict=True)]
    lines = lines or ["Found no answers or decisions to capture."]
    if remainder and (unread := digest.hold(app.workspace, remainder, dry_run=app.dry_run)):
        count = counted(unread, "file")
        output.tell(f"The prose of {count} is for a model: adrl assist next --kind capture")
    app.emit_change([result.as_json() for result in results], lines)


def _describe(result: Captured, candidate: Candidate) -> str:
    if not result.captured:
        said = output.inert_line(candidate.answer[:60])
        return f"Not a decision (confidence {result.confidence:.2f}): {said}"
    verb = "Captured as" if result.changed else "Already recorded as"
    title = output.inert_line(result.title)
    return f"{verb} {result.id}, {result.status} (confidence {result.confidence:.2f}): {title}"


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
