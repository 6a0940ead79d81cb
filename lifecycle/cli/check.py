"""`check`, `renumber` and `recover`: keeping a folder in order."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Final

import click

from detectors.text import counted
from lifecycle.artifacts.check import check_all
from lifecycle.check import run
from lifecycle.check.renumbering import renumber
from lifecycle.check.snapshot import Finding
from lifecycle.cli import output
from lifecycle.cli.commands import App, command, record_argument
from lifecycle.cli.output import annotation, is_on_github, log_line, log_place
from lifecycle.project.home_folder import relative_path
from lifecycle.records.recovery import (
    Interrupted,
    Settlement,
    interrupted_changes,
    settle_interrupted,
)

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
    # Before any fix, so that a bad base or setting is refused with nothing written.
    findings = check_all(app.workspace, base)
    count = app.own_catalog.count()
    is_worth_fixing = fix and any(finding.fixable for finding in findings)
    fixed = run.fix(app.workspace, **app.options) if is_worth_fixing else []
    if fixed and not app.dry_run:
        findings = check_all(app.workspace, base)
    errors = sum(finding.is_error for finding in findings)
    pages = app.own_catalog.not_records().items()
    if app.json:
        output.print_json(
            {
                "ok": not errors,
                "records": count,
                "errors": errors,
                "warnings": len(findings) - errors,
                "findings": [_as_json(app, finding) for finding in findings],
                "fixed": [_as_json(app, finding) for finding in fixed],
                "passed_over": [{"file": file, "reason": reason} for file, reason in pages],
            }
        )
    else:
        for file, reason in pages if names_pages else ():
            place = log_place(os.path.relpath(app.workspace.file_path(file)))
            output.say(f"{place}: not a record: {reason}.")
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
        file = relative_path(workspace.file_path(finding.file), top)
        message = f"{finding.message} {finding.remedy}"
        line = annotation(finding.severity, file, finding.line, finding.code, message)
        print(line, file=sys.stderr if app.json else sys.stdout)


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
    result = renumber(app.workspace, id, to, **app.options)
    record = result.outcome.record
    for warning in result.outcome.warnings:
        output.warn(warning)
    lines = [f"{result.previous_file} is now {record.id}, in {record.path}."]
    if not result.outcome.changed:
        lines = [f"Nothing to do: {record.path} already has that number."]
    lines += [f"Mended links in {file}." for file in result.mended]
    app.emit_change(result.as_json(), lines)


@command("recover", writes=True)
@click.option("--finish", is_flag=True, help="Make the rest of the latest one.")
@click.option("--undo", is_flag=True, help="Take back the part of it that was made.")
@click.option("--discard", is_flag=True, help="Forget it, and leave the files as they are.")
def recover(app: App, finish: bool, undo: bool, discard: bool) -> None:
    """Show or settle interrupted changes that adrl did not settle by itself.

    \b
    Examples:
      adrl recover
      adrl recover --finish
    """
    if finish + undo + discard > 1:
        raise click.UsageError("Give only one of --finish, --undo and --discard.")
    if not (finish or undo or discard):
        waiting = interrupted_changes(app.workspace)
        app.emit([change.as_json() for change in waiting], "\n".join(_lines(waiting)))
        return
    how: Settlement = "finish" if finish else "undo" if undo else "discard"
    change = settle_interrupted(app.workspace, how, dry_run=app.dry_run)
    done = {"finish": "Finished", "undo": "Undid", "discard": "Discarded"}[how]
    verb, files = f"Would {how}" if app.dry_run else done, counted(len(change.files), "file")
    app.emit(change.as_json(), f"{verb} the interrupted change to {files}.")


def _lines(waiting: list[Interrupted]) -> Iterator[str]:
    for change in waiting:
        yield from (file["diff"] for file in change.files)
        yield f"\nKept in {change.journal}:"
        yield from (f"  {file['state']:9} {file['location']}" for file in change.files)
    if waiting:
        yield "Run `adrl recover` with --finish, --undo or --discard. It settles the first above."
    else:
        yield "No interrupted change is waiting."
