"""`check` and `renumber`: keeping a folder in order."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Final

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.ci_logs import annotation, is_on_github, log_line, log_place
from lifecycle.cli.commands import command, record_argument
from lifecycle.service.passed_over import passed_over
from lifecycle.text.lines import counted

if TYPE_CHECKING:
    from lifecycle.service.check import Finding

_COLOURS: Final = {"error": "red", "warning": "yellow", "fixed": "green"}


@command("check", writes=True)
@click.option("--fix", is_flag=True, help="Mend what has one right answer.")
@click.option(
    "--base",
    metavar="REF",
    help="Fail only on errors that REF lacks, and on hand edits since then that no event explains.",
)
@click.option(
    "--passed-over",
    "names_pages",
    is_flag=True,
    help="Name each page that is not read as a record.",
)
def check_folder(app: App, fix: bool, base: str | None, names_pages: bool) -> int:
    """Find contradictions and broken links. Exits 1 on errors.

    \b
    Examples:
      adrl check
      adrl check --base origin/main
      adrl check --fix --dry-run
    """
    from lifecycle.service.check import check

    # Before any fix, so that a bad base or setting is refused with nothing written.
    findings = check(app.workspace, base=base)
    count = app.own_queries.count()
    is_worth_fixing = fix and any(finding.fixable for finding in findings)
    fixed = app.service.fix(**app.options) if is_worth_fixing else []
    if fixed and not app.dry_run:
        findings = check(app.workspace, base=base)
    errors = sum(finding.is_error for finding in findings)
    pages = passed_over(app.own_queries)
    if app.json:
        output.print_json(
            {
                "ok": not errors,
                "records": count,
                "errors": errors,
                "warnings": len(findings) - errors,
                "findings": [_as_json(app, finding) for finding in findings],
                "fixed": [_as_json(app, finding) for finding in fixed],
                "passed_over": [{"file": page.file, "reason": page.reason} for page in pages],
            }
        )
    else:
        for page in pages if names_pages else ():
            place = log_place(os.path.relpath(app.workspace.file_path(page.file)))
            output.say(f"{place}: not a record: {page.reason}.")
        _print_findings(app, findings, fixed)
        output.say(_summary(count, findings, len(fixed), app.dry_run))
    if is_on_github():
        _annotate(app, findings)
    return 1 if errors else 0


def _as_json(app: App, finding: Finding) -> dict[str, object]:
    return finding.as_json() | {"location": os.path.normpath(app.workspace.location(finding.file))}


def _print_findings(app: App, findings: list[Finding], fixed: list[Finding]) -> None:
    def heading(finding: Finding, label: str, colour: str) -> str:
        place = os.path.relpath(app.workspace.file_path(finding.file))
        label = output.styled(label, fg=_COLOURS[colour], bold=True)
        text = f"{log_line(finding.message)} [{finding.code}]"
        return f"{log_place(place)}:{finding.line}: {label}: {text}"

    for finding in fixed:
        print(heading(finding, "would fix" if app.dry_run else "fixed", "fixed"))
    # Errors come last, where the eye lands.
    for finding in sorted(set(findings) - set(fixed), key=lambda each: (each.is_error, each)):
        label = "old error" if finding.inherited else finding.severity
        print(heading(finding, label, finding.severity))
        print(f"    {log_line(finding.remedy)}")


def _summary(records: int, findings: list[Finding], fixed: int, is_dry_run: bool) -> str:
    errors = sum(finding.is_error for finding in findings)
    inherited = sum(finding.inherited for finding in findings)
    counts = [counted(errors, "error"), counted(len(findings) - errors - inherited, "warning")]
    if inherited:
        counts.append(f"{counted(inherited, 'old error')} that the base has too")
    if fixed:
        counts.append(f"{fixed:,} {'would be fixed' if is_dry_run else 'fixed'}")
    return f"Checked {counted(records, 'record')}: {', '.join(counts)}."


def _annotate(app: App, findings: list[Finding]) -> None:
    workspace = app.workspace
    top = workspace.git.top if workspace.git else Path.cwd()
    # GitHub shows only the first few of each kind, so old errors must not crowd out new warnings.
    for finding in sorted(findings, key=lambda each: each.inherited):
        file = Path(os.path.relpath(workspace.file_path(finding.file), top)).as_posix()
        message = f"{finding.message} {finding.remedy}"
        print(
            annotation(finding.severity, file, finding.line, finding.code, message),
            file=sys.stderr if app.json else sys.stdout,
        )


@command("renumber", writes=True)
@record_argument()
@click.option("--to", type=int, metavar="N", help="Default: the next that is free on every branch.")
def renumber_record(app: App, id: str, to: int | None) -> None:
    """Give a record another number, and mend the links to it.

    Where two records share a number, name the file of the one to move.

    \b
    Examples:
      adrl renumber 0007-use-redis.md
      adrl renumber 7 --to 12
    """
    result = app.service.renumber(id, to, **app.options)
    record = result.outcome.record
    for warning in result.outcome.warnings:
        output.warn(warning)
    lines = [f"{result.previous_file} is now {record.id}, in {record.path}."]
    if not result.outcome.changed:
        lines = [f"Nothing to do: {record.path} already has that number."]
    lines += [f"Mended links in {file}." for file in result.mended]
    if app.dry_run:
        lines.append("This was a dry run: nothing was written.")
    app.emit(result.as_json(), "\n".join(lines))
