"""`adrl capture`: keep what is a decision, and pass over what is not."""

from dataclasses import replace
from pathlib import Path

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.core.adr.vocabulary import ADRTrigger
from lifecycle.service.capture import Candidate, Captured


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
    if (answer is None) == (not files):
        raise click.UsageError("Give either --answer or --from.")
    if supersedes and files:
        raise click.UsageError("--supersedes goes with --answer: a file may hold many decisions.")
    if answer is None:
        from lifecycle.integrations.sources.files import candidates_in

        found = [
            candidate for file in files for candidate in candidates_in(Path(file), app.workspace)
        ]
    else:
        trigger = ADRTrigger.CLARIFYING_QUESTION if question else ADRTrigger.DISCOVERED
        found = [Candidate(answer, question, options=options, trigger=trigger, command="capture")]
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
    results = app.service.capture(candidates, **app.options)
    for warning in dict.fromkeys(warning for result in results for warning in result.warnings):
        output.warn(warning)
    lines = [_describe(*pair) for pair in zip(results, candidates, strict=True)]
    lines = lines or ["Found no answers or decisions to capture."]
    if app.dry_run:
        lines.append("This was a dry run: nothing was written.")
    app.emit([result.as_json() for result in results], "\n".join(lines))


def _describe(result: Captured, candidate: Candidate) -> str:
    if not result.captured:
        said = output.inert_line(candidate.answer[:60])
        return f"Not a decision (confidence {result.confidence:.2f}): {said}"
    verb = "Captured as" if result.changed else "Already recorded as"
    title = output.inert_line(result.title)
    return f"{verb} {result.id}, {result.status} (confidence {result.confidence:.2f}): {title}"
