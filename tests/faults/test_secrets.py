"""A secret that passes through adrl ends up in no file that adrl wrote."""

import json
import os
import random
import string
from pathlib import Path

import pytest

from tests.detectors.secret_spellings import ASSIGNED, NEARBY
from tests.planning.agents import hire, run_loop
from tests.planning.team import Team

TOOLS = ["PostgreSQL", "Kafka", "Redis", "MySQL", "NATS", "MongoDB", "RabbitMQ", "Cassandra"]


def hook(project, event, **fields):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(project.root), **fields}
    project.run("hook", "claude", stdin=json.dumps(payload))


def by_capture(project, tool, text):
    project.json("capture", "--question", "Which database?", "--answer", text)


def by_plan(project, tool, text):
    plan = f"Decision: Use {tool} for the job queue\nRationale: {text}"
    hook(project, "PostToolUse", tool_name="ExitPlanMode", tool_response={"plan": plan})


def by_prompt(project, tool, text):
    hook(project, "UserPromptSubmit", prompt=f"From now on: {text}")


def by_remark(project, tool, text):
    hook(project, "Stop", last_assistant_message=f"{text}\n\nShall I go on?")


def by_library(project, tool, text):
    project.service.record_decision(f"Use {tool}", text, text, alternatives=[text])


def by_commit(project, tool, text):
    project.write("requirements.txt", f"{tool.lower()}\n")
    project.commit(text.replace(":\n\n", ": "))
    project.json("changelog", "update", "--offline")
    project.json("clock-in", "--no-tests")
    project.json("discover", "--save")


def written(project):
    """All but git's own files, and the config that the test wrote."""
    files = [*project.root.rglob("*"), *Path(os.environ["ADRL_CACHE_DIR"]).rglob("*")]
    ours = (f for f in files if ".git" not in f.parts or "/.git/adrl/" in f.as_posix())
    return {f: f.read_bytes().lower() for f in ours if f.is_file() and f.name != ".adrl.toml"}


def spelled(chance, template):
    letters = chance.choices(string.ascii_lowercase, k=9)
    secret = f"Z{''.join(letters)}{chance.randrange(10, 100)}Q"
    return secret, template.replace("§", secret)


@pytest.mark.parametrize("way", [by_capture, by_plan, by_prompt, by_remark, by_library, by_commit])
def test_no_spelling_of_a_secret_reaches_a_file(project, way):
    chance = random.Random(way.__name__)
    for tool, template in zip(TOOLS, chance.sample(ASSIGNED + NEARBY, len(TOOLS)), strict=True):
        secret, spelling = spelled(chance, template)
        private = f"<private>It is {secret}.</private>"
        way(project, tool, f"We will use {tool} because it runs. {private} See:\n\n{spelling}")
        files = written(project)
        assert [file for file, data in files.items() if secret.lower().encode() in data] == []
    assert any(b"postgresql" in data or b"cassandra" in data for data in files.values())


def test_what_an_agent_prints_is_redacted_in_the_epic_and_the_logs(project):
    Team(project).reach("ready")
    said = "'It runs with password=Hunter2x9'"
    hire(
        project, implementer=f"print({said}, file=sys.stderr); reply(['note', {{'text': {said}}}])"
    )
    run_loop(project, "--max-steps", 2)
    files = written(project).values()
    assert not any(b"hunter2x9" in data for data in files)
    assert b"It runs with password=" in (project.root / "docs/epics/E1.yaml").read_bytes()
