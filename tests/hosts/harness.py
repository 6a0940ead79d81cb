"""Runs a real agent host in a project: no network but the scripted model, and a scratch home."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.hosts.scripted_model import Request, ScriptedModel
from tests.support import ADRL

# Each run has a network namespace of its own, so the port is always free.
PORT = 8400
MODEL_URL = f"http://127.0.0.1:{PORT}"
# Generous, as other tests share the processor.
PATIENCE = 600

_LAUNCHER = Path(__file__).with_name("loopback_only.py")
_SOURCE = Path(__file__).resolve().parents[2]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str
    #: What reached the model, in order. `requests[n]` holds the result of step `n - 1`.
    requests: list[Request]

    @property
    def events(self):
        return [json.loads(line) for line in self.out.splitlines() if line.startswith("{")]

    def first_seen(self, text):
        """The number of the first request that holds the text, or None."""
        return next((n for n, request in enumerate(self.requests) if text in request.text), None)


class Host:
    """The PATH holds the system's programs, this checkout's `adrl`, and the host as `name`."""

    name = ""

    def __init__(self, project, scratch):
        variable = f"ADRL_TEST_{self.name.upper()}"
        if not (program := os.environ.get(variable)):
            pytest.skip(f"{variable} is not set: source .ci/setup.d/hosts.sh")
        self.project = project
        self.home, self.bin, temporary = (scratch / name for name in ("home", "bin", "tmp"))
        for folder in (self.home, self.bin, temporary):
            folder.mkdir(parents=True, exist_ok=True)
        self.add_program(self.name, f'exec {shlex.quote(program)} "$@"')
        source = shlex.quote(str(_SOURCE))
        self.add_program("adrl", f'PYTHONPATH={source} exec {shlex.join(ADRL)} "$@"')
        shutil.copy(os.environ["GIT_CONFIG_GLOBAL"], self.home / ".gitconfig")
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            # On a busy machine, a late hook would queue what it should record.
            "ADRL_HOOK_SECONDS": "600",
        }
        # Codex runs commands in a login shell, which resets the PATH.
        self.write_home(".profile", f"PATH={shlex.quote(self.environment['PATH'])}\n")
        self.configure()

    def configure(self):
        """Point the host at the scripted model."""

    def add_program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def write_home(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def execute(self, command, steps, *, cwd=None, talk=None):
        """Run any command beside the model. `talk(process)` may converse, and gives the output."""
        ours, theirs = socket.socketpair()
        unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        launcher = [sys.executable, "-I", _LAUNCHER, str(theirs.fileno()), str(PORT)]
        errors = self.home.parent / "stderr.txt"
        with ours, theirs, errors.open("w") as stderr:
            process = subprocess.Popen(
                [*unshare, *launcher, *command],
                cwd=cwd or self.project.root,
                env=self.environment,
                stdin=subprocess.PIPE if talk else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            theirs.close()
            _, descriptors, _, _ = socket.recv_fds(ours, 16, 1)
        with process, _ended_in_time(process):
            assert descriptors, f"No network namespace could be made: {errors.read_text()}"
            with _serving(socket.socket(fileno=descriptors[0]), steps) as model:
                out = talk(process) if talk else process.stdout.read()
                process.wait()
        return Outcome(process.returncode, out, errors.read_text(), model.requests)


@contextlib.contextmanager
def _ended_in_time(process):
    def end():
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(PATIENCE, end)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        end()


@contextlib.contextmanager
def _serving(listener, steps):
    with ScriptedModel(listener, steps) as model:
        threading.Thread(target=model.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class ClaudeCode(Host):
    name = "claude"

    def configure(self):
        self.environment |= {
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def run(self, prompt, steps=(), *flags, cwd=None, person=None):
        """`person(tool, input)` answers each permission prompt; the default allows everything."""
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        command = ["claude", "-p", *streams, "--permission-prompt-tool", "stdio", *flags]

        def talk(process):
            def send(message):
                print(json.dumps(message), file=process.stdin, flush=True)

            send({"type": "user", "message": {"role": "user", "content": prompt}})
            lines = []
            for line in process.stdout:
                lines.append(line)
                event = json.loads(line)
                if event["type"] == "result":
                    process.stdin.close()
                elif event["type"] == "control_request":
                    send(_permission(event, person or (lambda tool, given: allow(given))))
            return "".join(lines)

        return self.execute(command, steps, cwd=cwd, talk=talk)

    def run_in_terminal(self, prompt, steps, keys, *flags):
        """The interactive host. `keys` are pairs: what to wait for on screen, and what to type."""
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [self.environment["ANTHROPIC_API_KEY"]]},
            "projects": {str(self.project.root): {"hasTrustDialogAccepted": True}},
        }
        self.write_home(".claude.json", json.dumps(state))
        self.environment["TERM"] = "xterm-256color"
        terminal = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]

        def talk(process):
            screen = b""
            for awaited, typed in keys:
                start = len(screen)
                while "".join(awaited.split()) not in _letters(screen[start:]):
                    drawn = os.read(process.stdout.fileno(), 65536)
                    assert drawn, f"No {awaited!r} in: {_letters(screen)}"
                    screen += drawn
                # A dialog ignores keys for a moment after it opens.
                time.sleep(1)
                print(typed, end="", file=process.stdin, flush=True)
            process.kill()
            return _letters(screen)

        return self.execute([*terminal, "claude", *flags, prompt], steps, talk=talk)


def _letters(screen):
    """Without escape sequences, and without spaces, which are often drawn as cursor moves."""
    return re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|\s", "", screen.decode(errors="replace"))


def allow(tool_input):
    return {"behavior": "allow", "updatedInput": tool_input}


def _permission(event, person):
    answer = person(event["request"]["tool_name"], event["request"]["input"])
    response = {"subtype": "success", "request_id": event["request_id"], "response": answer}
    return {"type": "control_response", "response": response}


class Codex(Host):
    name = "codex"

    def configure(self):
        trust = f'[projects.{json.dumps(str(self.project.root))}]\ntrust_level = "trusted"\n'
        self.write_home(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\n'
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{MODEL_URL}/v1"\n'
            'wire_api = "responses"\n'
            # The scratch home is under /tmp, and must be as read-only as a real one.
            "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
            "[features]\nplugins = false\napps = false\n" + trust,
        )

    def run(self, prompt, steps=(), *flags, cwd=None):
        command = ["codex", "exec", "--json", "--sandbox", "workspace-write", *flags, prompt]
        return self.execute(command, steps, cwd=cwd)
