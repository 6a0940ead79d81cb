"""The agents of a loop: their settings and prompts, and the teams that `adrl loop init` writes."""

import json
import os
import re
import shlex
import sysconfig
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Final

from pydantic import Field

from detectors.llm.client import load_prompt
from detectors.llm.settings import estimate_tokens
from detectors.redaction import redact
from lifecycle.core.epic.plan import LoopCall, Settings
from lifecycle.core.epic.vocabulary import Role
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.planning.loop.replies import AgentOutput, Reply
from lifecycle.planning.results import Brief, Json
from lifecycle.planning.session import append_lines, require_git
from lifecycle.project import processes
from lifecycle.project.config import CONFIG_NAME
from lifecycle.project.files import read_text
from lifecycle.project.repository import find_repository, run_git
from lifecycle.project.workspace import Workspace

Command = Annotated[list[str], Field(min_length=1)]
Seconds = Annotated[float, Field(gt=0)]

_PLACEHOLDER: Final = re.compile(r"\{(epic|role|root|git|cwd_git)\}")

#: For each coding agent, the config that `adrl loop init` adds: a paragraph for each role.
TEAMS: Final = {file.stem: file for file in sorted(Path(__file__).parent.glob("teams/*.toml"))}


class Agent(Settings):
    """Placeholders such as `{epic}` are filled in, in `command`, `cwd` and `setup`."""

    command: Command
    cwd: str | None = None
    #: Run in the project's root while `cwd` does not exist; with no `cwd`, before every turn.
    setup: Command | None = None
    timeout: Seconds | None = None
    #: A file in the project, in place of the prompt that adrl ships.
    prompt: str | None = None

    def as_text(self) -> str:
        """All that decides what runs, as the user is asked to trust it."""
        extras = {"in": self.cwd, "after": shlex.join(self.setup or ()), "prompt": self.prompt}
        return shlex.join(self.command) + "".join(f" ({k} {v!r})" for k, v in extras.items() if v)


class LoopSettings(Settings):
    roles: dict[Role, Agent] = Field(default_factory=dict)
    timeout: Seconds = 1800
    retries: int = Field(default=2, ge=0)
    #: For one run, over all epics.
    max_steps: int = Field(default=200, ge=1)
    #: These three are for each epic, over all runs. A budget of 0 is unlimited.
    max_turns: int = Field(default=50, ge=1)
    max_tokens: int = Field(default=0, ge=0)
    max_cost: float = Field(default=0, ge=0)

    def setup_of(self, role: Role) -> list[str]:
        """Its own, or that of another role which works in the same folder."""
        agent = self.roles[role]
        sharers = (other for other in self.roles.values() if agent.cwd and other.cwd == agent.cwd)
        return next((each.setup for each in (agent, *sharers) if each.setup), [])


def commands_of(agents: Mapping[Role, Agent]) -> dict[str, str]:
    return {f"the {role}": agent.as_text() for role, agent in agents.items()}


def repeatable(setup: list[str], root: Path) -> list[str]:
    """The command that brings the worktree back with its commits. Any other is left as it is."""
    if setup[:3] != ["git", "worktree", "add"] or "-b" not in setup[:-2]:
        return setup
    flag = setup.index("-b")
    branch, rest = setup[flag + 1], setup[3:flag] + setup[flag + 2 :]
    path = next((word for word in rest if not word.startswith("-")), None)
    if path is None or os.path.lexists(root / path):
        return setup
    # A folder that was deleted without git is still registered.
    with suppress(AdrlError):
        run_git(root, "worktree", "remove", path)
    with suppress(AdrlError):
        run_git(root, "rev-parse", "--verify", f"refs/heads/{branch}")
        return ["git", "worktree", "add", path, branch]
    return setup


class AgentCall:
    def __init__(self, workspace: Workspace, settings: LoopSettings, brief: Brief) -> None:
        self._workspace = workspace
        self._brief = brief
        self._role = Role(brief["role"] or "")
        self._agent = settings.roles[self._role]
        self._timeout = self._agent.timeout or settings.timeout
        self._values = {"epic": brief["id"], "role": self._role.value, "root": str(workspace.root)}
        self.setup = [self._filled(word) for word in settings.setup_of(self._role)]
        self.folder = workspace.root / self._filled(self._agent.cwd or "")

    @property
    def command(self) -> list[str]:
        """Not fixed until the set-up has run, which may make the folder a worktree."""
        return [self._filled(word, self.folder) for word in self._agent.command]

    def run(self, logs: Path, call: LoopCall, retry: Json) -> AgentOutput:
        """`retry` holds what the brief says of earlier attempts."""
        root = self._workspace.root
        if self.setup and not (self._agent.cwd and self.folder.is_dir()):
            prepared = self._run(repeatable(self.setup, root), root, logs, call)
            if prepared.fault:
                return AgentOutput(b"", fault=f"The set-up command {prepared.fault}")
        given = json.dumps(self._message(call) | retry)
        finished = self._run(self.command, self.folder, logs, call, given)
        printed = AgentOutput(finished.output, finished.errors)
        printed.usage.tokens = printed.usage.tokens or estimate_tokens(given + printed.text)
        if finished.fault:
            printed.gave_up = bool(finished.status)
            # A host that prints JSON gives its error there, not on standard error.
            words = f": {printed.prose[-300:]}" if printed.gave_up and printed.prose else ""
            printed.fault = f"The command {finished.fault}{words}"
        return printed

    def _message(self, call: LoopCall) -> Json:
        own = (self._role, None)
        return {
            "prompt": self._prompt(call),
            **self._brief,
            "allowed": [each for each in self._brief["allowed"] if each["role"] in own],
            "blocked": [each for each in self._brief["blocked"] if each["role"] in own],
            # Passes are asked for one at a time.
            "inputs": [e for e in self._brief["inputs"] if call.option or e["op"] != "evaluate"],
            "evaluate": call.option or None,
            "reply_schema": Reply.model_json_schema(),
        }

    def _prompt(self, call: LoopCall) -> str:
        file = self._agent.prompt
        parts = [read_text(self._workspace.path(file, reading=True)).strip()] if file else []
        if call.option or not file:
            parts.append(load_prompt(f"planning/{'pass' if call.option else self._role}.v1"))
        return "\n\n".join([*parts, load_prompt("planning/protocol.v1")])

    def _run(
        self, command: list[str], folder: Path, logs: Path, call: LoopCall, given: str = ""
    ) -> processes.Finished:
        handoff = self._brief["context"]["handoff"]
        environment = {
            "ADRL_ACTOR": self._brief["actor"] or "",
            "ADRL_HANDOFF": handoff["path"] if handoff else "",
            # The prompts invite `adrl`, which may be in a virtual environment that is not active.
            "PATH": os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")]),
            "ADRL_CALL": call.key,
            "ADRL_OPTION": call.option,
            # Hooks capture nothing while ADRL_ROLE is set. A pass does without their briefing too.
            **({"ADRL_HOOKS": "off"} if call.option else {}),
            **{f"ADRL_{name.upper()}": value for name, value in self._values.items()},
        }
        done = processes.run(command, folder, self._timeout, environment, given.encode())
        for stream, text in (("out", done.output.decode(errors="replace")), ("err", done.errors)):
            (logs / f"{self._role}.{stream}").write_bytes(redact(text).encode())
        return done

    def _filled(self, text: str, folder: Path | None = None) -> str:
        root = self._workspace.root
        git = find_repository(folder or root)
        shared, own = (git.common_dir, git.git_dir) if git else (root, root)
        values = self._values | {"git": str(shared), "cwd_git": str(own)}
        return _PLACEHOLDER.sub(lambda found: values[found[1]], text)


def init_team(workspace: Workspace, agent: str, *, dry_run: bool = False) -> Json:
    """Give a command to each role that has none."""
    workspace = workspace.main()
    require_git(workspace, "The team, which works in git worktrees,")
    present = workspace.config.section("loop").section("roles").values
    tables = zip(Role, TEAMS[agent].read_text("utf-8").strip().split("\n\n"), strict=True)
    missing = {role.value: f"{table}\n" for role, table in tables if role not in present}
    config, file = "\n".join(missing.values()), workspace.root / CONFIG_NAME
    try:
        tomllib.loads(f"{read_text(file) if file.is_file() else ''}\n{config}")
    except tomllib.TOMLDecodeError:
        message = f"{CONFIG_NAME} gives `loop` as an inline table, which nothing can be added to."
        raise BadInput("bad_config", message, "Write it as [loop.roles.ROLE] tables.") from None
    additions = {CONFIG_NAME: config, ".gitignore": "/worktrees/\n"}
    written = append_lines(workspace, additions, dry_run=dry_run)
    if not dry_run:
        team = LoopSettings.model_validate(tomllib.loads(config).get("loop", {})).roles
        processes.require_trust(workspace, commands_of(team), lambda question: True)
    return {
        "agent": agent,
        "roles": list(missing),
        "config": config,
        "files": written,
        "changed": bool(written),
    }
