"""`adrl demo`: the life of a decision, told by running the real commands in a temporary folder."""

import contextlib
import io
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.boundary import run
from lifecycle.cli.commands import command
from lifecycle.core.errors import AdrlError


class Step(NamedTuple):
    story: str
    command: str
    exit_status: int = 0


STEPS: Final = (
    Step(
        "A planning question is answered. That is a decision, so it becomes a record.",
        "capture --question 'Should we use SQL or NoSQL for orders?'"
        " --answer 'We will use PostgreSQL because we need ACID transactions'"
        " --scope 'src/orders/**'",
    ),
    Step(
        "Most answers are not.",
        "capture --question 'What color should the button be?' --answer Blue",
    ),
    Step(
        "Later the planner proposes a replacement. A proposal is a hypothesis and retires nothing.",
        "new 'Store orders in DynamoDB' --decision 'Orders move to DynamoDB' --supersedes 1"
        " --scope 'src/orders/**' --actor planner",
    ),
    Step(
        "Its author cannot confirm it.",
        "verdict 2 confirmed --evidence 'Looks right' --actor planner",
        exit_status=3,
    ),
    Step(
        "The reviewer's evidence goes against it, and what was learned is kept.",
        "verdict 2 invalidated --evidence 'A refund updated one of two tables'"
        " --constraint 'Refunds need transactions across tables' --actor reviewer",
    ),
    Step(
        "The planner tries again.",
        "new 'Store orders in CockroachDB' --decision 'Orders move to CockroachDB'"
        " --rationale 'It keeps transactions and survives the loss of a region' --supersedes 1"
        " --scope 'src/orders/**' --actor planner",
    ),
    Step(
        "This one holds, with a caveat. Accepting it retires the first record in the same step.",
        "verdict 3 partially_confirmed --evidence 'No order was lost in the failover drill'"
        " --caveat 'Writes take 20 ms longer' --actor reviewer",
    ),
    Step("Nothing is deleted.", "list"),
    Step(
        "Months later, someone asks why.",
        "search 'why did we move orders to CockroachDB?' --limit 1",
    ),
    Step(
        "An agent about to touch the code is told what binds it.", "context src/orders/refunds.py"
    ),
    Step(
        "And whoever heads for the same dead end is warned.",
        "new 'Store orders in DynamoDB' --decision 'Move orders to DynamoDB' --dry-run",
    ),
)


@command("demo")
def demo(app: App) -> None:
    """Tell the whole story in a temporary folder, with no key and no network.

    \b
    Example:
      adrl demo
    """
    with _scratch_project() as root:
        if app.json:
            output.print_json([_run_quietly(step) for step in STEPS])
            return
        for step in STEPS:
            print(output.styled(f"# {step.story}", dim=True))
            print(output.styled(f"$ adrl {step.command}", bold=True))
            _run(step)
            print()
        file = max((root / "docs/decisions").glob("*.md"))
        print(output.styled("# It is all plain Markdown, to be committed with the code.", dim=True))
        print(output.styled(f"$ cat {file.relative_to(root).as_posix()}", bold=True))
        output.say(file.read_text("utf-8"))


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
    return step._asdict() | {"command": f"adrl {step.command}", "output": printed.getvalue()}


@contextlib.contextmanager
def _scratch_project() -> Iterator[Path]:
    """Cut off from the user's folder, caches, LLM and graph."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="adrl-demo-") as scratch:
        root = Path(scratch, "shop")
        root.mkdir()
        (root / ".adrl.toml").touch()
        for name in filter(lambda name: name.startswith("ADRL_"), saved):
            del os.environ[name]
        os.environ.update(ADRL_CACHE_DIR=scratch, ADRL_CONFIG_DIR=scratch, ADRL_ACTOR="you")
        try:
            with contextlib.chdir(root):
                yield root
        finally:
            os.environ.clear()
            os.environ.update(saved)
