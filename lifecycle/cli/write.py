"""The commands that write records: their content, and their moves through the machine."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final

import click
from click.core import ParameterSource

from detectors.text import counted
from lifecycle.capture import review
from lifecycle.capture.advice import new_adr
from lifecycle.cli.commands import App, command, complete_id, record_argument
from lifecycle.core.adr.model import checked_record
from lifecycle.core.adr.vocabulary import LinkKind, Verdict
from lifecycle.core.errors import BadInput
from lifecycle.records import operations
from lifecycle.records.session import Outcome

_CONTENT: Final = (
    click.option("--context", help="The problem, and what bears on it."),
    click.option("--decision", help="What was decided."),
    click.option("--rationale", help="Why."),
    click.option(
        "--alternative",
        "alternatives_considered",
        multiple=True,
        metavar="TEXT...",
        help="Options that were not chosen.",
    ),
    click.option(
        "--consequence", "consequences", multiple=True, metavar="TEXT...", help="What follows."
    ),
    click.option("--scope", multiple=True, metavar="GLOB...", help="The paths that it binds."),
    click.option("--tag", "tags", multiple=True, metavar="TAG...", help="Labels to filter by."),
    click.option("--decider", "deciders", multiple=True, metavar="NAME...", help="Who decided."),
    click.option("--task", "source_task_id", metavar="ID", help="The task that it came from."),
    click.option(
        "--feature", "source_feature_id", metavar="ID", help="The feature that it came from."
    ),
    click.option(
        "--supersedes",
        multiple=True,
        metavar="ID...",
        shell_complete=complete_id,
        help="The records that it retires once accepted.",
    ),
)

# Not `required`: a missing reason is the guard's to refuse, in the same way for every caller.
_reason = click.option("--reason", default="", help="Why. It is kept in the record's history.")
_records = click.argument("id", nargs=-1, required=True, shell_complete=complete_id)


def content_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_CONTENT):
        function = option(function)
    return function


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The values that were passed. `--tag ""` passes an empty list."""
    context = click.get_current_context()
    return {
        name: [item for item in value if item] if isinstance(value, tuple) else value
        for name, value in values.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT and value is not None
    }


@command("new", writes=True)
@click.argument("title")
@content_options
@click.option(
    "--status",
    type=click.Choice(["proposed", "accepted"], case_sensitive=False),
    default="proposed",
    help="Default: proposed.",
)
@click.option(
    "--amends",
    multiple=True,
    metavar="ID...",
    shell_complete=complete_id,
    help="The records that it changes in part. They stay in force.",
)
@click.option("--edit", "opens_editor", is_flag=True, help="Open the new record in $EDITOR.")
def new(app: App, title: str, status: str, opens_editor: bool, **content: Any) -> None:
    """Propose a decision, in the style of the folder.

    \b
    Examples:
      adrl new "Use PostgreSQL" --decision "Orders live in PostgreSQL" --scope "src/orders/**"
      adrl new "Use CockroachDB" --decision "Orders move to CockroachDB" --supersedes 1
      adrl new "Shard orders by region" --amends 2 --edit
    """
    fields = given(content)
    kinds = (LinkKind.SUPERSEDES, LinkKind.AMENDS)
    links = [{"kind": kind, "target": old} for kind in kinds for old in fields.pop(kind.value, [])]
    fields |= {"title": title, "status": status, "links": links}
    draft = checked_record(fields, "The record")
    if opens_editor and not app.dry_run:
        from lifecycle.capture.advice import compose

        _require_editor("adrl new")
        outcome = compose(app.workspace, draft, _open_editor, **app.options)
    else:
        outcome = new_adr(app.workspace, draft, **app.options)
    record = outcome.record
    _warn_of_relative_scope(app, fields.get("scope", ()))
    file = app.workspace.file_path(str(record.path))
    shown = os.path.relpath(file) if file.is_relative_to(os.getcwd()) else file
    app.report(outcome, f"{record.id} is {record.status}: {shown}")


@command("edit", writes=True)
@record_argument()
@click.option("--title", help="A new title. The file keeps its name, unless you pass --rename.")
@click.option(
    "--rename", is_flag=True, help="Name the file after the title. It must be uncommitted."
)
@click.option("--add", is_flag=True, help="Add to the lists that are given, and keep their items.")
@content_options
def edit(app: App, id: str, rename: bool, add: bool, **content: Any) -> None:
    """Change a record's content. With no flags, open it in $EDITOR.

    A list flag replaces the whole list and says what went, unless you pass --add. An empty
    value clears it.

    \b
    Examples:
      adrl edit 7 --rationale "We need ACID transactions" --tag storage orders
      adrl edit 7 --add --scope "src/billing/**"
      adrl edit 7
    """
    if rename:
        if add:
            raise BadInput("bad_usage", "--add does not go with --rename.", "Make two edits.")
        outcome = operations.rename_adr(app.workspace, id, given(content), **app.options)
    elif (changes := given(content)) or app.payload is not None:
        outcome = operations.edit_adr(app.workspace, id, changes, add=add, **app.options)
    else:
        _require_editor("adrl edit")
        outcome = operations.rewrite(app.workspace, id, _open_editor, **app.options)
    _warn_of_relative_scope(app, given(content).get("scope", ()))
    app.report(outcome, f"{outcome.record.id} was edited.")


def _warn_of_relative_scope(app: App, scope: Iterable[str]) -> None:
    """Inside a package, `src/**` is easily meant for the package's `src`."""
    here = app.workspace.relative(os.getcwd())
    for glob in scope if here not in (None, ".") else ():
        top, slash, _ = glob.removeprefix("./").partition("/")
        if top and slash and os.path.isdir(top) and not (app.workspace.root / top).exists():
            meant = f"{here}/{glob.removeprefix('./')}"
            app.workspace.warn(f"A scope starts at the project's root. For {glob}, write {meant}.")


def _require_editor(command_name: str) -> None:
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise BadInput(
            "bad_usage",
            "There is no terminal to open an editor in, and $EDITOR is not set.",
            f"Pass the values as flags: see `{command_name} --help`.",
        )


def _open_editor(file: str) -> None:
    click.edit(filename=file)


@command("link", writes=True)
@record_argument()
@record_argument("other")
@click.option(
    "--kind",
    type=click.Choice([kind.value for kind in LinkKind], case_sensitive=False),
    default=LinkKind.RELATES.value,
    help="What ID is to OTHER. Default: relates.",
)
@click.option("--remove", is_flag=True, help="Remove the link.")
def link(app: App, id: str, other: str, kind: str, remove: bool) -> None:
    """Link two records, on both sides.

    \b
    Example:
      adrl link 7 3 --kind amends
    """
    outcome = operations.link_adrs(app.workspace, id, other, kind, remove=remove, **app.options)
    app.report(
        outcome, f"The link was {'removed from' if remove else 'added to'} {outcome.record.id}."
    )


def _report(app: App, outcome: Outcome) -> None:
    app.report(outcome, f"{outcome.record.id} is now {outcome.record.status}.")


def _report_all(app: App, outcomes: Sequence[Outcome], named: int) -> None:
    """Under --json, one id gives an object and several give an array."""
    if app.json and named > 1:
        app.emit([outcome.as_json() for outcome in outcomes], "")
        return
    for outcome in outcomes:
        _report(app, outcome)


@command("accept", writes=True)
@_records
@_reason
def accept(app: App, id: tuple[str, ...], reason: str) -> None:
    """Accept proposals, and retire what they supersede. If one is refused, none is accepted.

    \b
    Examples:
      adrl accept 7
      adrl accept 8 9 --reason "Agreed at the design review"
    """
    _report_all(app, operations.accept_adrs(app.workspace, id, reason, **app.options), len(id))


@command("reject", writes=True)
@_records
@_reason
def reject(app: App, id: tuple[str, ...], reason: str) -> None:
    """Reject proposals. They stay, as a warning to the next author.

    \b
    Example:
      adrl reject 7 --reason "The licence does not allow hosting"
    """
    _report_all(app, operations.reject_adrs(app.workspace, id, reason, **app.options), len(id))


@command("discard", writes=True)
@record_argument()
@_reason
def discard(app: App, id: str, reason: str) -> None:
    """Take back a record that was made by mistake. It leaves no warning behind.

    A captured record that git does not know yet is removed. Any other becomes deprecated.

    \b
    Example:
      adrl discard 7
    """
    done = review.discard_adr(app.workspace, id, reason, **app.options)
    if not (done.removed or app.json):
        _report(app, done.outcome)
        return
    would = "would be" if app.dry_run else "was"
    copy = f" A copy is in {done.copy}." if done.copy else ""
    app.emit(done.as_json(), f"{done.outcome.record.id} {would} removed.{copy}")


@command("deprecate", writes=True)
@record_argument()
@_reason
def deprecate(app: App, id: str, reason: str) -> None:
    """Retire an accepted record that nothing replaces.

    \b
    Example:
      adrl deprecate 7 --reason "The export service was shut down"
    """
    _report(app, operations.deprecate_adr(app.workspace, id, reason, **app.options))


@command("supersede", writes=True)
@record_argument()
@click.option(
    "--by",
    multiple=True,
    metavar="ID...",
    shell_complete=complete_id,
    help="The accepted successors.",
)
@_reason
def supersede(app: App, id: str, by: tuple[str, ...], reason: str) -> None:
    """Retire a record in favour of accepted successors.

    \b
    Example:
      adrl supersede 3 --by 7 8
    """
    _report(app, operations.supersede_by(app.workspace, id, by, reason, **app.options))


@command("verdict", writes=True)
@record_argument()
@click.argument("verdict", type=click.Choice([v.value for v in Verdict], case_sensitive=False))
@click.option("--evidence", default="", help="What was measured or observed.")
@click.option("--caveat", "caveats", multiple=True, metavar="TEXT...", help="What did not hold.")
@click.option("--constraint", default="", help="What an invalidation taught.")
def give_verdict(
    app: App, id: str, verdict: str, evidence: str, caveats: tuple[str, ...], constraint: str
) -> None:
    """Settle someone else's proposal with evidence.

    \b
    Examples:
      adrl verdict 7 confirmed --evidence "p95 is 40 ms under load" --actor bart
      adrl verdict 8 invalidated --evidence "Lost writes" --constraint "Needs ACID"
    """
    _report(
        app,
        operations.verdict(
            app.workspace, id, verdict, evidence, caveats, constraint, **app.options
        ),
    )


@command("undo", writes=True)
@record_argument()
@_reason
def undo(app: App, id: str, reason: str) -> None:
    """Take back a mistaken event. The history keeps both.

    \b
    Example:
      adrl undo 7 --reason "Accepted the wrong number"
    """
    _report(app, operations.undo(app.workspace, id, reason, **app.options))


@command("import", writes=True)
def import_log(app: App) -> None:
    """Split a one-file decision log, such as DECISIONS.md, into records.

    The log is left as it is, and entries that were imported before are skipped.

    \b
    Example:
      adrl import --dry-run
    """
    imported = operations.import_log(app.workspace, **app.options)
    lines = [f"{each.location}: {each.title}" for each in imported]
    lines.append(f"Imported {counted(len(imported), 'decision')}. The log was not changed.")
    document = {"changed": bool(imported), "records": [each._asdict() for each in imported]}
    app.emit_change(document, lines)
