"""The commands that move a record through the machine."""

from collections.abc import Sequence

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command, complete_id, record_argument
from lifecycle.core.adr.vocabulary import Verdict
from lifecycle.service import events
from lifecycle.service.writing import Outcome

# Not `required`: a missing reason is the guard's to refuse, in the same way for every caller.
_reason = click.option("--reason", default="", help="Why. It is kept in the record's history.")
_records = click.argument("id", nargs=-1, required=True, shell_complete=complete_id)


def _report(app: App, outcome: Outcome) -> None:
    app.report(outcome, f"{outcome.stored.id} is now {outcome.stored.status}.")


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
    _report_all(app, events.accept_adrs(app.service, id, reason, **app.options), len(id))


@command("reject", writes=True)
@_records
@_reason
def reject(app: App, id: tuple[str, ...], reason: str) -> None:
    """Reject proposals. They stay, as a warning to the next author.

    \b
    Example:
      adrl reject 7 --reason "The licence does not allow hosting"
    """
    _report_all(app, events.reject_adrs(app.service, id, reason, **app.options), len(id))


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
    done = events.discard_adr(app.service, id, reason, **app.options)
    if not (done.removed or app.json):
        _report(app, done.outcome)
        return
    would = "would be" if app.dry_run else "was"
    copy = f" A copy is in {done.copy}." if done.copy else ""
    app.emit(done.as_json(), f"{done.outcome.stored.id} {would} removed.{copy}")


@command("deprecate", writes=True)
@record_argument()
@_reason
def deprecate(app: App, id: str, reason: str) -> None:
    """Retire an accepted record that nothing replaces.

    \b
    Example:
      adrl deprecate 7 --reason "The export service was shut down"
    """
    _report(app, app.service.deprecate_adr(id, reason, **app.options))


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
    _report(app, events.supersede_by(app.service, id, by, reason, **app.options))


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
    _report(app, app.service.verdict(id, verdict, evidence, caveats, constraint, **app.options))


@command("undo", writes=True)
@record_argument()
@_reason
def undo(app: App, id: str, reason: str) -> None:
    """Take back a mistaken event. The history keeps both.

    \b
    Example:
      adrl undo 7 --reason "Accepted the wrong number"
    """
    _report(app, app.service.undo(id, reason, **app.options))
