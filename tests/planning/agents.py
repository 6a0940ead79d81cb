"""Agents for the loop that are a few lines of Python each."""

import json
import sys

PRELUDE = """\
import json, os, subprocess, sys, time
brief = json.load(sys.stdin)
def reply(*actions, **more):
    print(json.dumps({"actions": [dict(zip(("op", "input", "epic"), a)) for a in actions], **more}))
"""


def hire(project, loop="retries = 1", extra="", **scripts):
    tables = "".join(
        f"[loop.roles.{role}]\n{extra}\n"
        f"command = {json.dumps([sys.executable, '-S', '-c', PRELUDE + script])}\n"
        for role, script in scripts.items()
    )
    project.write(".adrl.toml", f"[loop]\n{loop}\n{tables}")


def run_loop(project, *arguments):
    run = project.run("loop", "run", "--trust", *arguments, "--json")
    assert "error" not in run.json, run
    assert run.status == (run.json["outcome"] in ("blocked", "step_cap"))
    return run.json
