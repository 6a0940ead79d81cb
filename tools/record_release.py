"""Records what a release offers and stores, for tests/compatibility.

From a checkout of that release: PYTHONPATH=. python PATH/TO/tools/record_release.py OUT
It uses only the documented interface, so that it runs against any release.
"""

import asyncio
import inspect
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any, Final

import click

from lifecycle.cli.main import main
from lifecycle.cli.root import root

_MODULES: Final = {
    "lifecycle": None,
    "lifecycle.testing": None,
    "lifecycle.integrations.guardkit": None,
    "detectors": None,
    "detectors.llm": None,
    "detectors.redaction": ["redact"],
    "lifecycle.site.diagrams": ["machine_diagram"],
}
_SCORES: Final = '{"constraints": 1, "farley": 0.9, "adzic": 0.8, "debt": 1, "learnings": 1}'
_OPTIONS: Final = """{"options": [
    {"id": "a", "title": "Keep sales in SQLite", "approach": "One row each."},
    {"id": "b", "title": "Keep sales in files", "approach": "One file each."}]}"""
_PASS: Final = f'{{"option": "a", "viable": true, "scores": {_SCORES}}}'
_CHOICE: Final = '{"option": "a", "rationale": "It has transactions.", "scope": ["src/sales/**"]}'
_VERDICT: Final = """{"verdict": "partially_confirmed", "evidence": "No sale was lost.",
    "caveats": ["One machine only."], "feedback": [{"text": "There is no index."}],
    "retrospective": {"next_epic": "Try two tills.", "decomposability": "It split well."}}"""


def _epic(name: str) -> list[tuple[str, str]]:
    return [
        (f"epic add {name} --title 'Store sales' --intent 'Lose none' --criterion Kept", ""),
        (f"epic options {name} --input -", _OPTIONS),
        *[(f"epic evaluate {name} --input -", _PASS)] * 3,
        (f"epic signal {name} lisa_ready --actor lisa --input -", _CHOICE),
        (f"epic signal {name} tick", ""),
        (f"epic note {name} --actor ralph --text 'It survived a restart'", ""),
    ]


#: Commands that write a project, each with its standard input.
WRITES: Final = [
    ("init", ""),
    ("new 'Use REST' --decision 'Services speak REST' --status accepted --tag api", ""),
    ("new 'Use gRPC' --decision 'They speak gRPC' --supersedes 1 --scope 'src/api/**'", ""),
    ("accept 2 --key once", ""),
    ("new 'Use MongoDB' --decision 'Orders live in MongoDB' --scope 'src/api/**'", ""),
    ("verdict 3 invalidated --evidence 'A refund was lost' --constraint Atomic --actor b", ""),
    ("capture --question 'SQL or NoSQL?' --answer 'We will use PostgreSQL because of ACID'", ""),
    ("edit 4 --tag storage", ""),
    ("link 4 2", ""),
    ("new 'Cache in memory' --decision 'Pages are cached' --status accepted", ""),
    ("deprecate 5 --reason 'No pages are left'", ""),
    ("undo 5 --reason 'Some are'", ""),
    ("renumber 5 --to 6", ""),
    *_epic("E1"),
    ("epic signal E1 ralph_done --actor ralph", ""),
    ("epic signal E1 bart_ok --actor bart --input -", _VERDICT),
    ("epic triage E1 --item F1 --as defer", ""),
    ("epic signal E1 lovejoy_merge --actor lovejoy", ""),
    *_epic("E2"),
]
#: Commands whose answers about that project must not change.
STORED: Final = ["list", *(f"show {n}" for n in (1, 2, 3, 4, 6, 7)), "epic show E1", "epic show E2"]
#: Commands whose keys and exit statuses must not change.
READS: Final = [
    *("history 3", "search rest", "context src/api/a.py", "index", "check", "diagram"),
    *("epic list", "epic next", "show 99", "accept 3", "clock-in", "stale"),
]
_KILLED_WRITE: Final = """
import os
from lifecycle.cli.main import main
replace = os.replace
def replace_then_die(old, new):
    replace(old, new)
    if str(new).endswith(".md"):
        os._exit(9)
os.replace = replace_then_die
main(["new", "Cache in Redis", "--decision", "Redis", "--status", "accepted", "--supersedes", "6"])
"""


def run(command: str, stdin: str = "") -> tuple[int, Any]:
    """The exit status and the JSON of a command, run in the current directory."""
    out, usual = io.StringIO(), sys.stdin
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    try:
        with redirect_stdout(out), redirect_stderr(io.StringIO()):
            status = main([*shlex.split(command), "--json"])
    finally:
        sys.stdin = usual
    return status, json.loads(out.getvalue())


def keys_of(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            # A JSON Schema describes a payload; its own keywords are not our keys.
            yield from () if key == "schema" else keys_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{path}[]")


def json_keys() -> list[str]:
    """Writes the project in the current directory, and gives each exit status and key."""
    found = set()
    for at, (command, stdin) in enumerate([*WRITES, *((c, "") for c in (*STORED, *READS))]):
        status, answer = run(command, stdin)
        words = " ".join(command.split()[: 2 if command.startswith("epic") else 1])
        found |= {f"{at} {words}: exit {status}", *(f"{words}: {key}" for key in keys_of(answer))}
    return sorted(found)


def interface() -> list[str]:
    """One line for each public name, argument, flag and MCP tool."""
    return sorted({*_python_names(), *_flags(root, "adrl"), *asyncio.run(_mcp_tools())})


def _python_names() -> Iterator[str]:
    for module_name, names in _MODULES.items():
        module = import_module(module_name)
        for name in names or module.__all__:
            value, path = getattr(module, name), f"{module_name}.{name}"
            yield from _signature(path, value)
            if inspect.isclass(value):
                ours = (c for c in value.__mro__ if c.__module__.partition(".")[0] in _MODULES)
                members = [name for each in ours for name in vars(each)]
                members += getattr(value, "model_fields", ())
                for member in (m for m in members if not m.startswith(("_", "model_"))):
                    yield from _signature(f"{path}.{member}", getattr(value, member, None))


def _signature(path: str, value: object) -> Iterator[str]:
    yield path
    if isinstance(value, Enum):
        yield f"{path} = {value.value}"
    elif inspect.isfunction(value) or (
        inspect.isclass(value) and not issubclass(value, Enum | Exception | dict)
    ):
        for at, each in enumerate(inspect.signature(value).parameters.values()):
            if each.kind is each.POSITIONAL_OR_KEYWORD:
                yield f"{path}({at}: {each.name})"
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                yield f"{path}({each.name}{'' if each.default is each.empty else '=...'})"


def _flags(command: click.Command, path: str) -> Iterator[str]:
    yield path
    for option in command.params:
        if isinstance(option, click.Option):
            yield from (f"{path} {flag}" for flag in (*option.opts, *option.secondary_opts))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if inner := command.get_command(context, name):
                yield from _flags(inner, f"{path} {name}")


async def _mcp_tools() -> list[str]:
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(
        command=sys.executable, args=["-m", "lifecycle", "mcp"], env=dict(os.environ)
    )
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
    return [
        f"mcp {tool.name} {side} {name}"
        for tool in tools
        for side, schema in (("takes", tool.input_schema), ("gives", tool.output_schema or {}))
        for name in schema.get("properties", ())
    ]


def record(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        os.environ.update(ADRL_ACTOR="maintainer", ADRL_CACHE_DIR=f"{scratch}/cache")
        subprocess.run(["git", "init", "-q", "-b", "main", project], check=True)
        with chdir(project):
            lines = {"interface.txt": interface(), "json-keys.txt": json_keys()}
            answers = {command: run(command)[1] for command in STORED}
            shutil.copytree(project, out / "project", ignore=shutil.ignore_patterns(".git"))
            subprocess.run([sys.executable, "-c", _KILLED_WRITE], check=False)
        shutil.copy(project / ".git/adrl/journal", out / "journal")
    for name, content in lines.items():
        (out / name).write_text("\n".join(content) + "\n")
    (out / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
