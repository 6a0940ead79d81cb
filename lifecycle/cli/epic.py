"""The `epic` and `loop` commands."""

import shlex
import shutil
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import click

from lifecycle.cli import output
from lifecycle.cli.commands import App, command, trust_option
from lifecycle.cli.output import inert_line
from lifecycle.core.epic.vocabulary import SENDERS
from lifecycle.core.errors import BadInput
from lifecycle.planning import merge
from lifecycle.planning.loop.agents import TEAMS, init_team
from lifecycle.planning.loop.runner import Loop
from lifecycle.planning.results import Brief, EpicResult, EpicSummary, EpicView, Json, OptionView
from lifecycle.planning.service import SyncEpicService
from lifecycle.project.processes import Approve

_id = click.argument("id")
_llm = click.option("--llm", is_flag=True, help="Ask the LLM, within the epic's budget.")


def _signal_text(result: EpicResult) -> str:
    lines = [inert_line(f"{result['id']} is now {result['state']}. {result['reason']}")]
    if result["adr"] in result["also_changed"]:
        lines.append(f"{result['adr']} is {result['adr_status']}.")
    if result["state"] == "ready":
        lines.append(f"The handoff is {result['handoff']}.")
    return "\n".join([*lines, *_section("To triage", _feedback(result, "untriaged"))])


def _feedback(epic: EpicView, status: str = "") -> list[str]:
    debts = {debt["id"]: f" as {debt['id']}, for {debt['epic']}" for debt in epic["debt"]}
    return [
        inert_line(f"{item['id']} ({item['status']}{debts.get(item['debt'], '')}) {item['text']}")
        for item in epic["feedback"]
        if status in ("", item["status"])
    ]


def _epic_text(epic: EpicView) -> str:
    changed = "" if epic["handoff_intact"] else " (its fixed layers have been changed)"
    facts = {
        "State": f"{epic['state']} (fidelity: {epic['fidelity']}; lane: {epic['lane']})",
        "Reason": epic["reason"],
        "Waits for": epic["waits_for"],
        "ADR": epic["adr"] and f"{epic['adr']} ({epic['adr_status'] or 'missing'})",
        "Handoff": epic["handoff"] and f"{epic['handoff']}{changed}",
    }
    owed = (debt for debt in epic["debt"] if debt["epic"] == epic["id"] and not debt["closed_at"])
    return "\n".join(
        [
            f"{epic['id']}: {epic['title']}",
            *(f"{name}: {inert_line(value)}" for name, value in facts.items() if value),
            "",
            epic["intent"],
            *_section("Acceptance criteria", epic["acceptance_criteria"]),
            *_section("Options", _options(epic)),
            *_section("Notes", (f"{note['actor']}: {note['text']}" for note in epic["notes"])),
            *_section("Escalations", map(_escalation, epic["escalations"])),
            *_section("Feedback", _feedback(epic)),
            *_section("Debt to pay off", (f"{debt['id']} {debt['text']}" for debt in owed)),
        ]
    )


def _brief_text(brief: Brief) -> str:
    if not brief["id"]:
        return brief["task"]
    whose = f" It waits for {brief['waits_for']}." if brief["waits_for"] else ""
    if brief["due"]:
        whose = f" The {brief['role']} ({brief['actor']}) is next."
    allowed = (f"{s['signal']} ({s['role'] or 'anyone'}) -> {s['to']}" for s in brief["allowed"])
    findings = brief["context"]["findings"]
    guarded = (signal for signal in brief["blocked"] if signal["code"] != "illegal_transition")
    return "\n".join(
        [
            inert_line(f"{brief['id']} is {brief['state']}.{whose} {brief['reason']}"),
            brief["task"],
            *(f"Meanwhile, for the {role}: {text}" for role, text in brief["meanwhile"].items()),
            *_section("Findings", (f"{f['file']}:{f['line']}: {f['message']}" for f in findings)),
            *_section("Allowed", allowed),
            *_section("Blocked", (f"{s['signal']}: {s['message']} {s['hint']}" for s in guarded)),
        ]
    )


def _options(epic: EpicView) -> list[str]:
    return [inert_line(f"{o['id']}: {o['title']} ({_standing(o)})") for o in epic["options"]]


def _standing(option: OptionView) -> str:
    if option["failure"]:
        return f"failed: {option['failure']['constraint']}"
    if option["standing"] == "chosen":
        return "chosen"
    standing = option["standing"].replace("_", " ")
    tally = f"{standing}; passes: {len(option['passes'])}, spread: {option['spread']:g}"
    return f"{tally}. {option['why_not']}" if option["why_not"] else tally


def _escalation(raised: Json) -> str:
    said = f"{raised['actor']} ({raised['outcome']}): {raised['evidence']} {raised['constraint']}"
    return f"{said} Answer: {raised['answer']}" if raised["answer"] else said


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {inert_line(line)}" for line in lines]
    return ["", f"{heading}:", *indented] if indented else []


@click.group("epic")
def epic() -> None:
    """Plan work as epics, whose ADRs are hypotheses until reviewed.

    \b
    Examples:
      adrl epic add E1 --title "Store orders" --intent "No order is ever lost"
      adrl epic next --json
    """


def _epics(app: App) -> SyncEpicService:
    return SyncEpicService(workspace=app.workspace)


def _input(app: App, **flags: Any) -> Json:
    """What --input held. Flags win over it."""
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    return {**(app.payload or {}), **given}


def _report(app: App, result: EpicResult, text: str) -> None:
    for warning in result["warnings"]:
        output.warn(warning)
    lines = [text if result["changed"] else f"Nothing to do: {result['id']} is {result['state']}."]
    app.emit_change(result, lines)


def _outline_options(function: Any) -> Any:
    flags = (
        click.option("--title"),
        click.option("--intent", help="The outcome that is wanted, and its rough scope."),
        click.option("--criterion", "acceptance_criteria", multiple=True, metavar="TEXT..."),
        click.option("--lane", help="Epics in different lanes may run side by side."),
        click.option("--order", type=int, help="Lower goes first."),
    )
    for flag in reversed(flags):
        function = flag(function)
    return function


def _check_one_source(app: App, llm: bool) -> None:
    if llm and app.payload is not None:
        raise BadInput("bad_usage", "--llm and --input cannot be used together.", "Choose one.")


@command("add", group=epic, writes=True, payload=True)
@_id
@_outline_options
def add(app: App, id: str, **flags: Any) -> None:
    """Add an epic. A title and an intent make a stub.

    \b
    Input: {title, intent, acceptance_criteria[]?, definition_of_done?, lane?, order?}
    Example:
      adrl epic add E1 --title "Store orders" --intent "No order is ever lost"
    """
    _report(app, _epics(app).add(id, _input(app, **flags), **app.options), f"Added {id}.")


@command("edit", group=epic, writes=True, payload=True)
@_id
@_outline_options
def edit(app: App, id: str, **flags: Any) -> None:
    """Change an epic that has not been decided.

    \b
    Input: any of the fields of `add`
    Example:
      adrl epic edit E1 --criterion "An order survives a restart"
    """
    _report(app, _epics(app).edit(id, _input(app, **flags), **app.options), f"Updated {id}.")


@command("options", group=epic, writes=True, payload=True)
@_id
@_llm
def set_options(app: App, id: str, llm: bool) -> None:
    """Replace an epic's live options. Failed ones stay.

    \b
    Input: {options: [{id, title, approach, assumptions[]?}]}
    Examples:
      adrl epic options E1 --input options.yaml
      adrl epic options E1 --llm
    """
    _check_one_source(app, llm)
    if llm:
        result = _epics(app).generate_options(id, **app.options)
    else:
        result = _epics(app).options(id, app.payload, **app.options)
    _report(app, result, "\n".join(_options(result)))


@command("evaluate", group=epic, writes=True, payload=True)
@_id
@_llm
@click.option("--option", help="The option. With --llm, the default is every live one.")
@click.option("--passes", type=int, help="With --llm: how many. Default: those still needed.")
def evaluate(app: App, id: str, llm: bool, option: str | None, passes: int | None) -> None:
    """Add an evaluation pass on an option.

    \b
    Input: {option, viable, scores: {constraints, farley, adzic, debt, learnings}, notes?}
    Examples:
      adrl epic evaluate E1 --input pass.yaml
      adrl epic evaluate E1 --llm
    """
    _check_one_source(app, llm)
    if llm:
        result = _epics(app).sample_passes(id, option, passes, **app.options)
    elif passes is not None:
        raise BadInput("bad_usage", "--passes needs --llm.", "Give each pass by a call of its own.")
    else:
        result = _epics(app).evaluate(id, _input(app, option=option), **app.options)
    _report(app, result, "\n".join(_options(result)))


@command("note", group=epic, writes=True, payload=True)
@_id
@click.option("--text")
@click.option("--assumption", help="The assumption that the note bears on.")
def note(app: App, id: str, **flags: Any) -> None:
    """Add to the handoff's working layer, as evidence for the review.

    \b
    Example:
      adrl epic note E1 --text "Two workers write at once" --assumption "One writer"
    """
    _report(app, _epics(app).note(id, _input(app, **flags), **app.options), f"Noted on {id}.")


@command("triage", group=epic, writes=True, payload=True)
@_id
@click.option("--item", help="The feedback item, such as F1.")
@click.option("--as", "as_", metavar="fix_now|defer|learning")
@click.option("--epic", "future", help="The epic that a deferred item waits for. Default: a stub.")
def triage(app: App, id: str, item: str | None, as_: str | None, future: str | None) -> None:
    """Send a feedback item to fix now, the debt register or the learnings.

    \b
    Example:
      adrl epic triage E1 --item F1 --as defer --epic E2
    """
    values = _input(app, item=item, epic=future, **{"as": as_})
    result = _epics(app).triage(id, values, **app.options)
    _report(app, result, "\n".join(_feedback(result)))


@command("signal", group=epic, writes=True, payload=True)
@_id
@click.argument(
    "signal", shell_complete=lambda ctx, param, typed: [s for s in SENDERS if s.startswith(typed)]
)
@click.option("--reason", help="For rework, block, defer and cancel.")
@click.option("--evidence", help="For ralph_blocked, bart_fail_viability and bart_fail_adr.")
@click.option("--constraint", help="For the same three: the limit that was found.")
@click.option("--answer", help="For resume: the answer to an escalation.")
def send(app: App, id: str, signal: str, **flags: str | None) -> None:
    """Move an epic. `adrl epic next` says which signals it can take.

    \b
    Examples:
      adrl epic signal E1 lisa_ready --actor lisa --input decision.yaml
      adrl epic signal E1 ralph_done --actor ralph --key E1-try-1
    """
    result = _epics(app).signal(id, signal, _input(app, **flags), **app.options)
    _report(app, result, _signal_text(result))


@command("show", group=epic)
@_id
def show(app: App, id: str) -> None:
    """Show an epic with its options, feedback and debt.

    \b
    Example:
      adrl epic show E1
    """
    document = _epics(app).show(id)
    app.emit(document, _epic_text(document))


@command("list", group=epic)
@click.option(
    "--write",
    "page",
    is_flag=False,
    flag_value="PLAN.md",
    default=None,
    metavar="[FILE]",
    help="Also write the plan into PLAN.md, or another file under the project's root.",
)
def list_epics(app: App, page: str | None) -> None:
    """List the epics, each with its state and level of fidelity.

    \b
    Example:
      adrl epic list --write
    """
    rows = _epics(app).list_epics()
    if page:
        output.tell(f"The plan is in {_epics(app).write_plan(page)['path']}.")
    if app.json:
        output.print_json(rows)
    elif rows:
        cells = itemgetter("id", "state", "fidelity", "lane", "adr", "title")
        headers = ("Epic", "State", "Fidelity", "Lane", "ADR", "Title")
        output.print_table(headers, map(cells, rows))
    else:
        output.tell("There are no epics to list. `adrl epic add` starts one.")


@command("next", group=epic)
@click.argument("id", required=False)
def next_turn(app: App, id: str | None) -> None:
    """Say whose turn it is, what they can send, and what blocks the rest.

    \b
    Example:
      adrl epic next --json
    """
    brief = _epics(app).next(id)
    app.emit(brief, _brief_text(brief))


@command("handoff", group=epic, writes=True)
@_id
def handoff(app: App, id: str) -> None:
    """Restore the handoff's fixed layers, keep the working one, and print it.

    \b
    Example:
      adrl epic handoff E1
    """
    result = _epics(app).handoff(id, **app.options)
    if result["changed"] and not app.dry_run:
        output.tell(f"Restored {result['path']}.")
    app.emit(result, result["text"].rstrip("\n"))


@command("merge", group=epic)
@click.option("--install", is_flag=True, help="Have git do this by itself, in this clone.")
@click.option("--driver", nargs=4, hidden=True)
def merge_files(app: App, install: bool, driver: tuple[str, str, str, str] | None) -> int:
    """Resolve git's conflicts in epics, handoffs and the debt register. Exits 1 if any is left.

    \b
    Examples:
      git merge feature || adrl epic merge
      adrl epic merge --install
    """
    if driver:
        merge.run_as_driver(*driver)
        return 0
    if install:
        changed = merge.install_driver(app.workspace)
        advice = " Commit .gitattributes, and run this once in each clone." if changed else ""
        app.emit({"changed": changed}, f"git now merges epics with adrl.{advice}")
        return 0
    result = merge.resolve_conflicts(app.workspace)
    lines = [f"Merged and staged {name}." for name in result["merged"]]
    lines += [f"{c['file']}: {c['message']} {c['hint']}" for c in result["conflicts"]]
    app.emit(result, "\n".join(map(output.inert_line, lines)) or "git has no epic in conflict.")
    return int(bool(result["conflicts"]))


@click.group("loop")
def loop() -> None:
    """Drive the epics with a team of agents.

    \b
    Examples:
      adrl loop init --agent claude
      adrl loop run --commit
    """


@command("init", group=loop)
@click.option("--agent", required=True, type=click.Choice(list(TEAMS)))
@click.option("--dry-run", "preview", is_flag=True, help="Show the config, and write nothing.")
def init(app: App, agent: str, preview: bool) -> None:
    """Give every role that has no command one that runs this coding agent.

    \b
    Example:
      adrl loop init --agent codex
    """
    result = init_team(app.workspace, agent, dry_run=preview)
    if not result["changed"]:
        text = "Nothing to do: every role has a command. Remove a role's table to replace it."
    elif preview:
        text = f"{result['config']}\nThis was a dry run: nothing was written."
    else:
        text = f"Wrote {' and '.join(result['files'])}. Read and commit, then run `adrl loop run`."
    if shutil.which(agent) is None:
        output.warn(f"`{agent}` is not on the PATH.")
    app.emit(result, text)


@command("run", group=loop)
@click.argument("id", required=False)
@click.option("--commit", is_flag=True, help="Commit the epics' own files after each step.")
@click.option("--max-steps", type=click.IntRange(min=1), help="Stop after this many steps.")
@click.option("--dry-run", "preview", is_flag=True, help="Show the next command, and run nothing.")
@trust_option
def run(
    app: App, id: str | None, commit: bool, max_steps: int | None, preview: bool, approve: Approve
) -> int:
    """Give each role its turn until the epics, or the one named, are done or blocked.

    This runs the commands that [loop.roles] in .adrl.toml names, once you have trusted
    them. It exits 1 if an epic is blocked or the steps run out.

    \b
    Examples:
      adrl loop run --commit
      adrl loop run E1 --dry-run
    """
    runner = Loop(app.workspace, id, commit=commit, announce=output.tell)
    if preview:
        coming = runner.preview()
        app.emit(coming, _preview(coming))
        return 0
    result = runner.run(max_steps, approve)
    lines = [_loop_status(epic) for epic in result["epics"]] or ["There are no epics."]
    if result["outcome"] == "step_cap":
        lines.append(f"Stopped after {len(result['steps'])} step(s). Run it again to go on.")
    if tokens := sum(step["tokens"] for step in result["steps"]):
        cost = sum(step["cost"] for step in result["steps"])
        output.tell(f"The agents used {tokens:,} tokens{f', for ${cost:.2f}' if cost else ''}.")
    app.emit(result, "\n".join(lines))
    return int(result["outcome"] in ("blocked", "step_cap"))


def _loop_status(epic: EpicSummary) -> str:
    waits = f", waiting for {epic['waits_for']}" if epic["waits_for"] else ""
    return output.inert_line(f"{epic['id']} is {epic['state']}{waits}. {epic['reason']}")


def _preview(coming: Json) -> str:
    if not coming["role"]:
        return "Nothing is due."
    if not coming["command"]:
        return f"The {coming['role']} is next, and has no command."
    setup = [f"Set-up: {shlex.join(coming['setup'])}"] if coming["setup"] else []
    whose = f"The {coming['role']} is next on {coming['epic']}, in {coming['cwd']}."
    return "\n".join([whose, *setup, f"Command: {shlex.join(coming['command'])}"])
