"""A program of the user's as the model: their headless agent, or any command."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from detectors.llm.settings import INSIDE_MODEL, LLMError, LLMSettings, Question
from detectors.redaction import redact
from detectors.text import shorten

_MOST_BYTES = 5 * 1024 * 1024
#: No hooks, MCP servers, plugins, instruction files or tools. The user's login stays.
_CLAUDE = "-p --safe-mode --strict-mcp-config --no-session-persistence --output-format json"
_CODEX = "exec --ephemeral --skip-git-repo-check --sandbox read-only --ignore-rules"
_CODEX_FEATURES = """
    hooks shell_tool unified_exec view_image apps multi_agent plugins goals image_generation
    browser_use computer_use sleep_tool tool_suggest daemon_auto_start
"""


def run_command(settings: LLMSettings, question: Question) -> str:
    """The reply's text. The program runs in an empty folder, so no repository configures it."""
    with tempfile.TemporaryDirectory(prefix="adrl-", ignore_cleanup_errors=True) as scratch:
        ask = {"claude": _claude, "codex": _codex}.get(settings.agent)
        if ask:
            return ask(settings, question, Path(scratch))
        prompt = f"{question.system}\n\n{question.user}"
        return _run(settings.command, settings, Path(scratch), prompt)


def _claude(settings: LLMSettings, question: Question, folder: Path) -> str:
    (folder / "system.md").write_text(question.system, encoding="utf-8")
    command = ["claude", *_CLAUDE.split(), "--tools", "", "--system-prompt-file", "system.md"]
    command += ["--json-schema", json.dumps(question.schema)]
    command += ["--model", settings.model] if settings.model else []
    # It would read `@path` as a file to attach. In JSON, the escape means the same character.
    output = _run(command, settings, folder, question.user.replace("@", "\\u0040"))
    try:
        result = json.loads(output)
        result = result[-1] if isinstance(result, list) else result
        if result.get("is_error") or result["subtype"] != "success":
            cause = _safe(str(result.get("result") or result["subtype"]))
            raise LLMError("llm_rejected", f"claude failed: {cause}")
    except (ValueError, LookupError, AttributeError):
        raise LLMError("llm_invalid_reply", "claude did not print its result as JSON") from None
    reply = result.get("structured_output")
    return json.dumps(reply) if reply else str(result.get("result"))


def _codex(settings: LLMSettings, question: Question, folder: Path) -> str:
    (folder / "schema.json").write_text(json.dumps(question.schema), encoding="utf-8")
    # A feature that this release does not know would be an error.
    known = _run(["codex", "features", "list"], settings, folder).split()
    flags = [f"--disable={name}" for name in _CODEX_FEATURES.split() if name in known]
    # No flag leaves out the user's MCP servers but keeps their model, so each is switched off.
    try:
        servers = json.loads(_run(["codex", "mcp", "list", "--json", *flags], settings, folder))
        options = [f"mcp_servers.{server['name']}.enabled=false" for server in servers]
    except (ValueError, LookupError, TypeError):
        raise LLMError("llm_unavailable", "codex did not list its MCP servers") from None
    options += ['web_search="disabled"', "project_doc_max_bytes=0", "notify=[]"]
    command = ["codex", *_CODEX.split(), *flags, *(f"--config={option}" for option in options)]
    command += ["--model", settings.model] if settings.model else []
    command += ["--output-schema", "schema.json", "-"]
    return _run(command, settings, folder, f"{question.system}\n\n{question.user}")


def _run(command: Sequence[str], settings: LLMSettings, folder: Path, prompt: str = "") -> str:
    name = command[0]
    if not (program := shutil.which(os.path.expanduser(name))):
        raise LLMError("llm_unavailable", f"there is no program called {name}")
    # Git tells its hooks where the repository is, and the program must not find it.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            process = subprocess.Popen(
                [os.path.abspath(program), *command[1:]],
                cwd=folder,
                env=environment | {INSIDE_MODEL: "1"},
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise LLMError("llm_unavailable", f"{name} could not be started: {error}") from None
        try:
            seconds = min(settings.timeout, settings.deadline)
            process.communicate(prompt.encode(errors="replace"), seconds)
        except subprocess.TimeoutExpired:
            raise LLMError("llm_timeout", f"{name} did not answer in time") from None
        finally:
            # With all that it started. Windows has no process groups.
            with suppress(OSError, AttributeError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
        stdout.seek(0)
        stderr.seek(max(stderr.seek(0, os.SEEK_END) - 2000, 0))
        output, errors = (f.read(_MOST_BYTES).decode(errors="replace") for f in (stdout, stderr))
    # Claude Code explains a failure in its JSON result.
    if process.returncode and not (settings.agent == "claude" and output.startswith(("{", "["))):
        cause = _safe((errors.strip() or output.strip()).rpartition("\n")[2])
        raise LLMError("llm_unavailable", f"{name} exited with {process.returncode}: {cause}")
    return output


def _safe(text: str) -> str:
    return shorten(redact(text[:2000]), 200)
