"""`assist`: handing a request to a model, and checking its answer."""

import json
import sys
from collections.abc import Callable, Mapping
from textwrap import indent
from typing import Any

import click

from detectors.text import counted
from lifecycle.cli import output
from lifecycle.cli.commands import App, ListingGroup, command, complete_id, read_source


@click.group("assist", cls=ListingGroup)
def assist() -> None:
    """Let a model distil records and review changes; adrl checks it.

    Any model may answer, such as the agent that runs this: take a request with `next`, and send
    the JSON that it asks for to `answer`. An answer binds nobody until a person keeps it.

    \b
    Examples:
      adrl assist
      adrl assist next --kind distill --json
    """


def _selection(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--staged", is_flag=True, help="Review what is staged."),
        click.option("--base", metavar="REF", help="Review all since the branch left REF."),
        click.option(
            "--record", metavar="ID", shell_complete=complete_id, help="Only about this record."
        ),
        click.option("--kind", metavar="KIND", help="review, capture, distill or discover."),
    ):
        function = option(function)
    return function


@command("list", group=assist)
@_selection
def list_requests(app: App, **selection: Any) -> None:
    """List the requests that wait.

    \b
    Example:
      adrl assist list --kind distill
    """
    from lifecycle.assist.requests import assist_list

    waiting = assist_list(app.catalog, **selection)
    if app.json:
        output.print_json(waiting)
    elif waiting:
        output.print_table(("Id", "Kind", "Subject"), (list(each.values()) for each in waiting))
        sys.stdout.flush()
        output.tell("Ask your agent to answer them with `adrl assist next`, or: adrl assist run")
    else:
        output.tell("No request waits.")


@command("next", group=assist)
@_selection
def next_request(app: App, **selection: Any) -> None:
    """Print the next request: its instructions, material and answer's schema.

    \b
    Example:
      adrl assist next --staged --json
    """
    from lifecycle.assist.requests import assist_next

    request = assist_next(app.catalog, **selection)
    if app.json:
        # Unescaped, or a record in Chinese would be six times its size.
        print(json.dumps(request, ensure_ascii=False))
    elif request is None:
        output.tell("No request waits.")
    else:
        output.say(f"# {request['subject']}\n\n{request['instructions']}")
        output.say(f"\n## material\n{_as_text(request['material'])}")
        output.say(f"\n## answer_schema\n\n{json.dumps(request['answer_schema'])}")
        output.say(f"\nSend the answer to: adrl assist answer {request['id']} --input -")


@command("answer", group=assist)
@click.argument("id")
@click.option("--input", "source", required=True, metavar="FILE|-", help="The answer, as JSON.")
def answer(app: App, id: str, source: str) -> int:
    """Check an answer. Exits 1, and says what to mend, if it is refused.

    \b
    Example:
      adrl assist answer distill-3f9a2c1b07 --input answer.json
    """
    from lifecycle.assist.requests import assist_answer

    result = assist_answer(app.catalog, id, read_source(source))
    lines = _described(result)
    for rule in result["hits"]:
        lines.append(f"{rule['rule']} has {counted(rule['count'], 'hit')} today")
        lines += rule["first"]
    if result["items"]:
        lines.append(f"For a person to review with `adrl inbox`: {' '.join(result['items'])}")
    lines.append("Accepted." if result["accepted"] else "Refused. Nothing was changed.")
    app.emit(result, "\n".join(map(output.log_place, lines)))
    return 0 if result["accepted"] else 1


@command("run", group=assist)
@_selection
@click.option("--limit", type=click.IntRange(1), metavar="N", help="At most this many requests.")
def run(app: App, **selection: Any) -> int:
    """Have your configured model answer what waits. Run it again to carry on.

    \b
    Example:
      ADRL_LLM_AGENT=claude adrl assist run --kind distill --limit 10
    """
    from lifecycle.assist.requests import assist_run, has_failures

    result = assist_run(app.catalog, **selection)
    lines = []
    for each in result["answered"]:
        lines += [f"{'Answered' if each['accepted'] else 'Refused'}: {each['subject']}"]
        lines += _described(each)
    if items := {item for each in result["answered"] for item in each["items"]}:
        lines.append(f"{counted(len(items), 'item')} to review with `adrl inbox`.")
    stopped = f"Stopped: {result['stopped']}. " if result["stopped"] else ""
    lines.append(f"{stopped}{counted(len(result['left']), 'request')} left.")
    app.emit(result, "\n".join(map(output.log_place, lines)))
    return int(has_failures(result))


def _as_text(value: object) -> str:
    """Long texts with their line ends, indented so that none can pass for a heading."""
    if isinstance(value, dict):
        return "".join(
            f"\n{key}: {indent(_as_text(v), '  ').lstrip(' ')}" for key, v in value.items()
        )
    if isinstance(value, list) and any("\\n" in json.dumps(each) for each in value):
        return "\n".join(map(_as_text, value))
    if isinstance(value, str):
        return f"\n{value}" if "\n" in value else value
    return json.dumps(value, ensure_ascii=False)


def _described(result: Mapping[str, Any]) -> list[str]:
    lines = [f"{each['where']}: {each['message']}" for each in result["problems"]]
    return lines + [f"{f['file']}:{f['line']}: {f['message']}" for f in result["findings"]]
