"""The commands that move a record through the machine."""

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command, complete_id, record_argument
from lifecycle.core.adr.vocabulary import Verdict
from lifecycle.service.writing import Outcome

# Not `required`: a missing reason is the guard's to refuse, in the same way for every caller.
_reason = click.option("--reason", default="", help="Why. It is kept in the record's history.")


def _report(app: App, outcome: Outcome) -> None:
    app.report(outcome, f"{outcome.record.id} is now {outcome.record.status}.")


@command("accept", writes=True)
@record_argument()
def accept(app: App, id: str) -> None:
    """Accept a proposal, and retire what it supersedes.

    \b
    Example:
      adrl accept 7
    """
    _report(app, app.service.accept_adr(id, **app.options))


@command("reject", writes=True)
@record_argument()
@_reason
def reject(app: App, id: str, reason: str) -> None:
    """Reject a proposal. It stays, as a warning to the next author.

    \b
    Example:
      adrl reject 7 --reason "The licence does not allow hosting"
    """
    _report(app, app.service.reject_adr(id, reason, **app.options))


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
def supersede(app: App, id: str, by: tuple[str, ...]) -> None:
    """Retire a record in favour of accepted successors.

    \b
    Example:
      adrl supersede 3 --by 7 8
    """
    _report(app, app.service.supersede_by(id, by, **app.options))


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
