"""`adrl enforce`: hold a change against the records."""

import os
import sys

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.ci_logs import annotation, is_on_github, log_line, log_place
from lifecycle.cli.commands import command
from lifecycle.service.enforce import Enforcement, enforce
from lifecycle.service.enforce.results import summary, way_out
from lifecycle.text.lines import shorten


@command("enforce")
@click.option("--staged", is_flag=True, help="Check what is staged.")
@click.option("--base", metavar="REF", help="Check all that was added since the branch left REF.")
@click.option("--all", "everything", is_flag=True, help="Check every file, old code too.")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@click.option("--llm", is_flag=True, help="Also ask the configured LLM about the records' prose.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "sarif", "markdown"]),
    default="text",
    show_default=True,
)
def enforce_rules(
    app: App, staged: bool, base: str | None, everything: bool, strict: bool, llm: bool, form: str
) -> int:
    """Find what a change adds against the decisions. Exits 1 on errors.

    With no flag, the work tree is compared with HEAD, untracked files included.

    \b
    Examples:
      adrl enforce
      adrl enforce --base origin/main --format sarif > adrl.sarif
    """
    if app.json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    result = enforce(
        app.queries,
        base=base,
        staged=staged,
        everything=everything,
        strict=strict,
        llm=llm,
        decisions=app.json or form == "markdown",
    )
    app.queries.warn_of_problems()
    git, root = app.workspace.git, app.workspace.root
    prefix = f"{root.relative_to(git.top).as_posix()}/" if git and git.top != root else ""
    if form == "sarif":
        from lifecycle.service.enforce.reports import as_sarif

        output.print_json(as_sarif(result, prefix))
    elif form == "markdown":
        from lifecycle.service.enforce.reports import as_markdown

        output.say(as_markdown(result))
    else:
        if app.json:
            output.print_json(result.as_json())
        else:
            _print(app, result)
        _annotate(result, prefix, app.json)
    return 0 if result.ok else 1


def _print(app: App, result: Enforcement) -> None:
    def show(file: str, line: int, label: str, colour: str, text: str) -> None:
        place = log_place(os.path.relpath(app.workspace.root / file))
        print(f"{place}:{line}: {output.styled(label, fg=colour, bold=True)}: {log_line(text)}")

    told = {each["file"] for each in result.findings if each["code"] == "unparsable"}
    for each in (each for each in result.skipped if each["file"] not in told):
        show(each["file"], 1, "not fully read", "yellow", each["reason"])
    for waiver in result.waivers:
        show(
            waiver["file"], waiver["line"], "waived", "blue", f"{waiver['adr']}: {waiver['reason']}"
        )
    # Errors come last, where the eye lands.
    for found in sorted(result.findings, key=lambda each: each["severity"] == "error"):
        colour = "red" if found["severity"] == "error" else "yellow"
        show(
            found["file"],
            found["line"],
            found["severity"],
            colour,
            f"{found['message']} [{found['code']}]",
        )
        print(f"    {log_place(found['location'])}: {log_line(found['title'])}")
        print(f"    > {log_line(shorten(found['quote']))}")
    breaches = [each for each in result.findings if each["code"] not in ("unparsable", "bad_rule")]
    if breaches:
        print(log_line(way_out((result.errors or breaches)[-1]["adr"])))
    output.say(summary(result))


def _annotate(result: Enforcement, prefix: str, is_json: bool) -> None:
    if is_on_github():
        for each in sorted(result.findings, key=lambda each: each["severity"]):
            text = f"{each['message']} {each['location']} says: {shorten(each['quote'])}"
            line = annotation(
                each["severity"], prefix + each["file"], each["line"], each["code"], text
            )
            print(line, file=sys.stderr if is_json else sys.stdout)
