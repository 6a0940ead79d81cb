"""`adrl rule`: the rules that records hold."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command, complete_id, record_argument
from lifecycle.rules.written import Rule
from lifecycle.service import rules
from lifecycle.text.lines import counted, shorten

_any_record = click.argument("id", required=False, shell_complete=complete_id)


@click.group("rule")
def rule() -> None:
    """Add, list and suggest the rules that `enforce` applies.

    \b
    Examples:
      adrl rule add 7 --forbid-dependency requests
      adrl rule suggest
    """


def _rule_options(function: Callable[..., Any]) -> Callable[..., Any]:
    def repeatable(flag: str, name: str, metavar: str, text: str) -> Callable[..., Any]:
        return click.option(flag, name, multiple=True, metavar=metavar, help=text)

    for option in (
        repeatable("--forbid-technology", "forbid_technology", "NAME", "A product, by any client."),
        repeatable("--in", "paths", "GLOB", "Only in these files. `!GLOB` leaves some out."),
        click.option("--language", default="", metavar="NAME", help="The pattern's language."),
        repeatable("--forbid-pattern", "forbid_pattern", "PATTERN", "An ast-grep pattern."),
        repeatable(
            "--forbid-import", "forbid_import", "MODULE", "A module or folder, and all in it."
        ),
        repeatable(
            "--forbid-dependency", "forbid_dependency", "NAME", "A package, declared or imported."
        ),
        record_argument(),
    ):
        function = option(function)
    return function


def _rules_from(
    forbid_dependency: Sequence[str],
    forbid_import: Sequence[str],
    forbid_pattern: Sequence[str],
    forbid_technology: Sequence[str],
    language: str,
    paths: tuple[str, ...],
) -> list[Rule]:
    if language and not forbid_pattern:
        raise click.UsageError("--language goes with --forbid-pattern. To pick files, use --in.")
    return [
        *(Rule("dependency", name, paths) for name in forbid_dependency),
        *(Rule("import", module, paths) for module in forbid_import),
        *(Rule("technology", name, paths) for name in forbid_technology),
        *(Rule("pattern", pattern, paths, language) for pattern in forbid_pattern),
    ]


@command("add", group=rule, writes=True)
@_rule_options
def add(app: App, id: str, **values: Any) -> None:
    """Write a rule into a record.

    \b
    Examples:
      adrl rule add 7 --forbid-dependency requests
      adrl rule add 3 --forbid-import shop.db --in 'src/shop/web/**'
      adrl rule add 9 --forbid-pattern 'eval($CODE)' --language python
    """
    given = _rules_from(**values)
    outcome = rules.add_rules(app.service, id, given, **app.options)
    app.report(outcome, "\n".join(f"{outcome.record.id}: {each.as_text()}" for each in given))


@command("remove", group=rule, writes=True)
@_rule_options
def remove(app: App, id: str, **values: Any) -> None:
    """Take a rule out of a record.

    \b
    Example:
      adrl rule remove 7 --forbid-dependency requests
    """
    outcome = rules.remove_rules(app.service, id, _rules_from(**values), **app.options)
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
    found = rules.list_rules(app.queries, id)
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
    found = rules.suggest_rules(app.queries, id)
    if save:
        rules.save_rules(app.service, found, **app.options)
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
            "These are warnings now. To make a record's errors: adrl rule suggest ID --save"
        )
    app.emit(found, "\n".join(lines))
