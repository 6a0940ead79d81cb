"""Warm hooks and reads load nothing that is slow to import."""

import json
import os
import subprocess
import sys

import pytest

PROGRAM = """
import sys
from lifecycle.cli.main import main
assert main(sys.argv[1:]) == 0
print()
print(*sys.modules)
"""
SLOW = {"pydantic", "yaml", "markdown_it", "chardet", "asyncio", "rich"}


def modules_loaded_by(project, arguments, stdin):
    command = [sys.executable, "-c", PROGRAM, *arguments]
    done = subprocess.run(command, cwd=project.root, input=stdin, capture_output=True, text=True)
    assert "ADR-0001" in done.stdout, done.stderr
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize(
    "command", ["hook claude", "list --json", "show 1 --json", "search kafka", "context src/a.py"]
)
def test_a_warm_read_imports_nothing_slow(project, command):
    project.write("src/a.py", "x = 1\n")
    project.add("Use Kafka", status="accepted", scope=["src/**"])
    for file in project.folder.iterdir():
        os.utime(file, (1e9, 1e9))
    project.json("index")
    tool = {"tool_name": "Read", "tool_input": {"file_path": "src/a.py"}}
    payload = {"hook_event_name": "PreToolUse", "cwd": str(project.root), **tool}
    assert not modules_loaded_by(project, command.split(), json.dumps(payload)) & SLOW
