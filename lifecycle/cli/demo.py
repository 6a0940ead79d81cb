"""`adrl demo`: the whole story, told by running the real commands in a temporary repository."""

import contextlib
import datetime as dt
import io
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

import click

from lifecycle.capture.inbox import item_id
from lifecycle.cli import output
from lifecycle.cli.commands import App, command
from lifecycle.cli.root import run
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.repository import run_git

#: Each commit's day, message and files.
HISTORY: Final = (
    (
        "2022-03-14",
        "Take orders",
        {
            "requirements.txt": "fastapi\nrequests",
            "shop/api.py": "import fastapi",
            "shop/payments/charge.py": "import requests",
            "shop/payments/refund.py": "import requests",
        },
    ),
    ("2023-01-09", "Send receipts with Celery", {"requirements.txt": "celery\nfastapi\nrequests"}),
    (
        "2023-02-20",
        "Remove Celery\n\nA broker is too much to run for one kind of email.",
        {"requirements.txt": "fastapi\nrequests"},
    ),
    (
        "2024-05-06",
        "Charge cards with httpx\n\nOne slow bank stalled every order, because requests blocks.",
        {"requirements.txt": "fastapi\nhttpx\nrequests", "shop/payments/charge.py": "import httpx"},
    ),
    (
        "2024-06-17",
        "Port refunds",
        {"requirements.txt": "fastapi\nhttpx", "shop/payments/refund.py": "import httpx"},
    ),
)

#: What a model might answer.
DISTILLED: Final = {
    "summary": "Call banks with HTTPX, never with Requests, which blocks.",
    "checks": ["Does every call to a bank go through HTTPX?"],
    "rules": [
        {
            "kind": "dependency",
            "target": "requests",
            "quote": "because requests blocks",
            "violates": {"file": "shop/bank.py", "text": "import requests"},
            "complies": {"file": "shop/bank.py", "text": "import httpx"},
        }
    ],
}
OBJECTION: Final = {
    "adr": "ADR-0001",
    "quote": "HTTPX as the HTTP client",
    "file": "shop/payments/payout.py",
    "code": "urlopen(BANK)",
    "reason": "It calls the bank with urllib, which blocks too.",
}


class Step(NamedTuple):
    story: str
    command: str
    exit_status: int = 0
    #: The files that are written first, each with its text.
    writes: tuple[tuple[str, str], ...] = ()


STEPS: Final = (
    Step("This project has no records, but its history holds decisions.", "discover --save"),
    Step(
        "Keep the ones that still matter.",
        f"inbox keep {item_id('discover:replace Requests with HTTPX')} --accept"
        " --scope 'shop/payments/**'",
    ),
    Step(
        "Your agent's model distils it, and adrl tests the rule. This demo's answers are canned.",
        "assist answer {distill} --input ../distilled.json",
        writes=(("../distilled.json", json.dumps(DISTILLED)),),
    ),
    Step("Nothing binds until you keep it.", "inbox keep {item}"),
    Step(
        "Whoever touches that code next, person or agent, is told what binds it.",
        "context shop/payments/refund.py",
    ),
    Step(
        "Someone imports requests again, and the commit is stopped.",
        "enforce",
        exit_status=1,
        writes=(("shop/payments/payout.py", "import requests\n"),),
    ),
    Step(
        "What no rule can say, a model's review finds. adrl checks its quote and its line.",
        "assist answer {review} --input ../review.json",
        writes=(
            ("shop/payments/payout.py", "from urllib.request import urlopen\nurlopen(BANK)\n"),
            ("../review.json", json.dumps({"objections": [OBJECTION]})),
        ),
    ),
    Step(
        "New decisions are heard where they are made, such as in an answer to an agent.",
        "capture --question 'Should we use SQL or NoSQL for orders?'"
        " --answer 'We will use PostgreSQL because we need ACID transactions'",
    ),
    Step(
        "Later a planner proposes a change. A proposal is a hypothesis, and retires nothing.",
        "new 'Store orders in DynamoDB' --decision 'Orders move to DynamoDB' --supersedes 2"
        " --actor planner",
    ),
    Step(
        "Its author cannot confirm it.",
        "verdict 3 confirmed --evidence 'Looks right' --actor planner",
        exit_status=3,
    ),
    Step(
        "A reviewer's evidence goes against it, and what was learned is kept.",
        "verdict 3 invalidated --evidence 'A refund updated one of two tables'"
        " --constraint 'Refunds need transactions across tables' --actor reviewer",
    ),
    Step(
        "Whoever heads for the same dead end is warned.",
        "new 'Store orders in DynamoDB' --decision 'Move orders to DynamoDB' --dry-run",
    ),
    Step(
        "Nothing is deleted. A successor retires the old record, and its rule, in one step.",
        "new 'Call banks through one gateway' --decision 'Only the gateway talks to banks'"
        " --supersedes 1 --status accepted",
    ),
    Step("Months later, someone asks why.", "search 'why did we stop using requests?' --limit 1"),
)


@command("demo")
@click.option(
    "--sample", metavar="FOLDER", help="Only make the demo's repository, to try yourself."
)
def demo(app: App, sample: str | None) -> None:
    """Tell the whole story in a temporary folder, with no key and no network.

    \b
    Examples:
      adrl demo
      adrl demo --sample shop
    """
    if sample is not None:
        _make_sample(Path(sample))
        app.emit({"sample": sample}, f"Made {sample}. In it, run: adrl discover")
        return
    with _scratch_project() as root:
        if app.json:
            output.print_json([_run_quietly(step) for step in map(_prepared, STEPS)])
            return
        for step in map(_prepared, STEPS):
            print(output.styled(f"# {step.story}", dim=True))
            print(output.styled(f"$ adrl {step.command}", bold=True))
            _run(step)
            print()
        file = min((root / "docs/decisions").glob("*.md"))
        print(output.styled("# It is all plain Markdown, to be committed with the code.", dim=True))
        print(output.styled(f"$ cat {file.relative_to(root).as_posix()}", bold=True))
        output.say(file.read_text("utf-8"))


def _prepared(step: Step) -> Step:
    """With its files written, and the id of the waiting request or item in its command."""
    for path, text in step.writes:
        Path(path).write_text(text, "utf-8")
    if "{" not in step.command:
        return step
    from lifecycle.api import SyncADRService

    service = SyncADRService()
    ids = {each["kind"]: each["id"] for each in service.assist()}
    item = next((item.id for item in service.inbox() if item.proposal), "")
    return step._replace(command=step.command.format(**ids, item=item))


def _run(step: Step) -> None:
    # One stream, so that refusals and warnings stay in their place in the story.
    with contextlib.redirect_stderr(sys.stdout):
        status = run(shlex.split(step.command))
    if status != step.exit_status:
        message = f"The demo step `adrl {step.command}` exited with {status}."
        raise AdrlError("demo_failed", message, "Please report this as a bug.")


def _run_quietly(step: Step) -> dict[str, object]:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        _run(step)
    told = {"story": step.story, "command": f"adrl {step.command}"}
    return told | {"exit_status": step.exit_status, "output": printed.getvalue()}


def _make_sample(root: Path) -> None:
    try:
        root.mkdir(parents=True)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInput(
            "bad_folder", f"Cannot make {root}: {cause}.", "Name a new folder."
        ) from None
    with _isolated({}):
        _write_history(root)


def _write_history(root: Path) -> None:
    """With fixed authors and dates, so that the commits' ids are the same everywhere."""
    script = []
    for day, message, files in HISTORY:
        seconds = int(dt.datetime.fromisoformat(f"{day}T12:00:00Z").timestamp())
        script += ["commit refs/heads/main", f"committer Shop <shop@example.com> {seconds} +0000"]
        script += ["data <<END", message, "END"]
        for path, text in files.items():
            script += [f"M 100644 inline {path}", "data <<END", text, "END"]
    run_git(root, "init", "--quiet", "--template=")
    run_git(root, "symbolic-ref", "HEAD", "refs/heads/main")
    run_git(root, "fast-import", "--quiet", stdin="\n".join([*script, ""]).encode())
    run_git(root, "reset", "--quiet", "--hard")


@contextlib.contextmanager
def _scratch_project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="adrl-demo-") as scratch:
        root = Path(scratch, "shop")
        root.mkdir()
        own = {"ADRL_CACHE_DIR": scratch, "ADRL_CONFIG_DIR": scratch, "ADRL_ACTOR": "you"}
        with _isolated(own), contextlib.chdir(root):
            _write_history(root)
            yield root


@contextlib.contextmanager
def _isolated(variables: dict[str, str]) -> Iterator[None]:
    """Cut off from the user's repository, git settings, caches, LLM and graph."""
    saved = dict(os.environ)
    for name in filter(lambda name: name.startswith(("ADRL_", "GIT_", "GITHUB_")), saved):
        del os.environ[name]
    os.environ.update(variables, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(saved)
