"""`enforce` and `rule`: holding a change against the records, and the rules that they hold."""

import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any, Final, TextIO

import click

from detectors.text import counted, shorten
from lifecycle.cli import output
from lifecycle.cli.commands import App, command, complete_id, record_argument
from lifecycle.cli.output import annotation, is_on_github, log_line, log_place
from lifecycle.codebase.files import list_files
from lifecycle.codebase.globs import Scope
from lifecycle.enforce.checks import GAPS
from lifecycle.enforce.results import (
    Enforcement,
    as_markdown,
    as_sarif,
    skipped_lines,
    summary,
    way_out,
)
from lifecycle.enforce.run import current_hits, enforce
from lifecycle.enforce.written import LABELS, Rule, RuleKind

_RULE_HELP: Final[dict[RuleKind, tuple[str, str]]] = {
    "dependency": ("NAME", "A package, declared or imported."),
    "import": ("MODULE", "A module or folder, and all in it."),
    "pattern": ("PATTERN", "An ast-grep pattern."),
    "technology": ("NAME", "A product, by any client."),
    "text": ("REGEX", "No added line may match it (RE2 syntax)."),
    "required_text": ("REGEX", "A new file must have it somewhere, and an old one must keep it."),
    "path": ("GLOB", "No new file may be there."),
    "companion": ("GLOB", "A change to the files of --in must also change one of these."),
}
_FORMS: Final = ("text", "sarif", "markdown")
_HITS_SHOWN: Final = 10
_COLOURS: Final = {"error": "red", "waived": "blue"}

_any_record = click.argument("id", required=False, shell_complete=complete_id)


@command("enforce")
@click.option("--staged", is_flag=True, help="Check what is staged.")
@click.option("--base", metavar="REF", help="Check all that was added since the branch left REF.")
@click.option("--all", "everything", is_flag=True, help="Check every file, old code too.")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@click.option("--llm", is_flag=True, help="Also have the configured model review the change.")
@click.option("--skipped", is_flag=True, help="List each skipped file.")
@click.option("--format", "form", type=click.Choice(_FORMS), default="text", show_default=True)
def enforce_rules(app: App, llm: bool, skipped: bool, form: str, **options: Any) -> int:
    """Find what a change adds against the decisions. Exits 1 on errors.

    With no flag, the work tree is compared with HEAD, untracked files included.

    \b
    Examples:
      adrl enforce
      adrl enforce --base origin/main --format sarif > adrl.sarif
    """
    if app.json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    check: Callable[..., Enforcement] = enforce
    if llm:
        from lifecycle.assist import requests

        check = partial(requests.enforce, llm=True)
    result = check(app.catalog, decisions=app.json or form == "markdown", **options)
    app.catalog.warn_of_problems()
    git, root = app.workspace.git, app.workspace.root
    prefix = f"{root.relative_to(git.top).as_posix()}/" if git and git.top != root else ""
    if form == "sarif":
        output.print_json(as_sarif(result, prefix))
    elif form == "markdown":
        output.say(as_markdown(result))
    elif app.json:
        output.print_json(result.as_json())
    else:
        _print(app, result, skipped)
    if form == "text" and is_on_github():
        _annotate(result, prefix, sys.stderr if app.json else sys.stdout)
    return 0 if result.ok else 1


def _print(app: App, result: Enforcement, lists_skipped: bool) -> None:
    def show(file: str, line: int, label: str, text: str) -> None:
        place = log_place(os.path.relpath(app.workspace.root / file))
        label = output.styled(label, fg=_COLOURS.get(label, "yellow"), bold=True)
        print(f"{place}:{line}: {label}: {log_line(text)}")

    # Without the flag, what could not be read is summed up at the end.
    summed_up = () if lists_skipped else ("unparsable", "unread")
    findings = [each for each in result.findings if each["code"] not in summed_up]
    told = {each["file"] for each in findings if each["code"] in GAPS}
    for each in result.skipped if lists_skipped else ():
        if each["file"] not in told:
            show(each["file"], 1, "skipped", each["reason"])
    for waiver in result.waivers:
        show(waiver["file"], waiver["line"], "waived", f"{waiver['adr']}: {waiver['reason']}")
    # Errors come last, where the eye lands.
    for found in sorted(findings, key=lambda each: each["severity"] == "error"):
        text = f"{found['message']} [{found['code']}]"
        show(found["file"], found["line"], found["severity"], text)
        if found["quote"]:
            print(f"    {log_place(found['location'])}: {log_line(found['title'])}")
            print(f"    > {log_line(shorten(found['quote']))}")
    if result.skipped and not lists_skipped:
        print("\n".join(map(log_line, skipped_lines(result))), "List them with --skipped.")
    breaches = [each for each in findings if each["code"] not in (*GAPS, "weakened_rule")]
    if breaches:
        print(log_line(way_out((result.errors or breaches)[-1]["adr"])))
    output.say(summary(result))


def _annotate(result: Enforcement, prefix: str, stream: TextIO) -> None:
    for each in sorted(result.findings, key=lambda each: each["severity"]):
        text = f"{each['message']} {each['location']} says: {shorten(each['quote'])}"
        file = prefix + each["file"]
        print(annotation(each["severity"], file, each["line"], each["code"], text), file=stream)


@click.group("rule")
def rule() -> None:
    """Add, list and suggest the rules that `enforce` applies.

    \b
    Examples:
      adrl rule add 7 --forbid-dependency requests
      adrl rule suggest
    """


def _rule_options(function: Callable[..., Any]) -> Callable[..., Any]:
    repeatable = partial(click.option, multiple=True)
    options = [record_argument()]
    for kind, label in LABELS.items():
        flag, (metavar, text) = f"--{label.lower().replace(' ', '-')}", _RULE_HELP[kind]
        options.append(repeatable(flag, kind, metavar=metavar, help=text))
    places = "Only in these files. `!GLOB` leaves some out."
    allowed = "What stays allowed: a module, plain text inside a match, or a glob of files."
    options += [
        click.option("--language", default="", metavar="NAME", help="The pattern's language."),
        repeatable("--in", "paths", metavar="GLOB", help=places),
        repeatable("--except", "exceptions", metavar="NAME", help=allowed),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def _rules_from(
    language: str, paths: tuple[str, ...], exceptions: tuple[str, ...], **targets: tuple[str, ...]
) -> list[Rule]:
    if language and not targets["pattern"]:
        raise click.UsageError("--language goes with --forbid-pattern. To pick files, use --in.")
    return [
        Rule(kind, target, paths, language if kind == "pattern" else "", exceptions)
        for kind in LABELS
        for target in targets[kind]
    ]


@command("add", group=rule, writes=True)
@_rule_options
def add(app: App, id: str, **values: Any) -> None:
    """Write a rule into a record, and show where today's files break it.

    \b
    Examples:
      adrl rule add 7 --forbid-dependency requests
      adrl rule add 3 --forbid-import shop.db --in 'src/shop/web/**'
      adrl rule add 9 --forbid-pattern 'eval($CODE)' --language python
      adrl rule add 5 --require-change CHANGELOG.md --in 'api/**'
    """
    given = _rules_from(**values)
    from lifecycle.enforce import rules

    outcome = rules.add_rules(app.workspace, id, given, **app.options)
    component = app.workspace.folder_of(str(outcome.record.path)).component
    lines, hits = [], []
    for each in given:
        is_local = component and not each.paths and each.kind != "path"
        applied = each._replace(paths=(f"{component}/**",)) if is_local else each
        hits += (found := current_hits(app.workspace, applied))
        lines.append(f"{outcome.record.id}: {applied.as_text()}")
        places = (f"{hit['file']}:{hit['line']}: {hit['text']}" for hit in found[:_HITS_SHOWN])
        lines += [f"  {output.inert_line(place)}" for place in places]
        if each.paths and not any(map(Scope.of(each.paths).covers, list_files(app.workspace))):
            lines.append("  No file matches --in yet.")
        elif each.kind != "companion":
            rest = " Only new ones fail; `adrl enforce --all` lists them." if found else ""
            lines.append(f"  {counted(len(found), 'hit')} today.{rest}")
    if app.json:
        output.print_json(outcome.as_json() | {"hits": hits})
    else:
        app.report(outcome, "\n".join(lines))


@command("remove", group=rule, writes=True)
@_rule_options
def remove(app: App, id: str, **values: Any) -> None:
    """Take a rule out of a record.

    \b
    Example:
      adrl rule remove 7 --forbid-dependency requests
    """
    from lifecycle.enforce import rules

    outcome = rules.remove_rules(app.workspace, id, _rules_from(**values), **app.options)
    if not outcome.changed:
        missing = f"{outcome.record.id} has no such rule. See: adrl rule list {outcome.record.id}"
        outcome = outcome._replace(warnings=(missing,))
    app.report(outcome, f"Removed from {outcome.record.id}.")


@command("list", group=rule)
@_any_record
def list_rules(app: App, id: str | None) -> None:
    """List the written rules.

    \b
    Example:
      adrl rule list 7
    """
    from lifecycle.enforce import rules

    found = rules.list_rules(app.catalog, id)
    if app.json:
        output.print_json(found)
    elif found:
        rows = [(each["adr"], each["status"], rules.rule_of(each).as_text()) for each in found]
        output.print_table(("Record", "Status", "Rule"), rows)
    else:
        output.tell("No rule is written. `adrl rule suggest` finds some in the records' words.")


@command("suggest", group=rule, writes=True)
@_any_record
@click.option(
    "--save", is_flag=True, help="Write them into their records, so that they are errors."
)
def suggest(app: App, id: str | None, save: bool) -> None:
    """Show what the records' own words rule out, as rules.

    \b
    Examples:
      adrl rule suggest
      adrl rule suggest 7 --save
    """
    from lifecycle.enforce import rules

    found = rules.suggest_rules(app.catalog, id)
    if save:
        rules.save_rules(app.workspace, found, **app.options)
    lines = []
    for (adr, quote), group in groupby(found, lambda each: (each["adr"], each["quote"])):
        lines += [output.inert_line(f"{adr}: {rules.rule_of(e).as_text()}") for e in group]
        lines.append(f"    > {shorten(quote, 200)}")
    if not found:
        lines.append("No record's words suggest a rule that it lacks.")
    elif save and not app.dry_run:
        lines.append(f"Saved {counted(len(found), 'rule')}.")
    else:
        lines.append(
            "These are guesses, and only warn. To make a record's errors: adrl rule suggest ID"
            " --save. To drop one: adrl rule dismiss ID NAME"
        )
    app.emit(found, "\n".join(lines))


@command("dismiss", group=rule, writes=True)
@record_argument()
@click.argument("name")
def dismiss(app: App, id: str, name: str) -> None:
    """Say for good that a record does not rule out what adrl guessed it does.

    \b
    Examples:
      adrl rule dismiss 4 Moment.js
    """
    from lifecycle.enforce.rules import dismiss_guess

    outcome = dismiss_guess(app.workspace, id, name, **app.options)
    app.report(outcome, f"{outcome.record.id} is not taken to rule out {name}.")
