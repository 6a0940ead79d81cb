"""What is installed for which host, whether it works, and how to fix what does not."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Final, Literal, NamedTuple

from lifecycle.core.errors import AdrlError
from lifecycle.install import agent_hosts, hosts, mcp
from lifecycle.install.edits import saved_text
from lifecycle.install.hosts import CLAUDE_LOCAL, HOSTS, Host
from lifecycle.project import processes
from lifecycle.project.workspace import Workspace, hook_log

Status = Literal["ok", "note", "problem"]

_START_SECONDS: Final = 60
_LAST_ERRORS: Final = 5
_PROJECT_FOLDER: Final = re.compile(r"\$\{?(?:\w+_PROJECT_DIR|workspaceFolder)\b\}?")


class Check(NamedTuple):
    #: Empty for what concerns every host.
    host: str
    part: Literal["hooks", "mcp", "instructions", "settings", "log"]
    file: str
    status: Status
    message: str
    fix: str = ""


class Doctor:
    """A command that came with the clone is the repository's code, so it runs only with `start`."""

    def __init__(self, workspace: Workspace, *, start: bool = False) -> None:
        self._workspace = workspace
        self._start = start
        self._faults: dict[tuple[str, ...], str] = {}

    def examine(self) -> list[Check]:
        checks = [check for host in HOSTS.values() for check in self._host(host)]
        return [*checks, *self._instructions(), *self._log()]

    def _host(self, host: Host) -> list[Check]:
        root = self._workspace.root
        checks: list[Check] = []
        names = [host.hooks_file, CLAUDE_LOCAL] if host.name == "claude" else [host.hooks_file]
        parts = [(self._hooks, name) for name in names]
        for part, name in [*parts, (self._server, host.server_file_in(root))]:
            try:
                checks += part(host, name, saved_text(root, name))
            except AdrlError as error:
                fix = f"Correct {name}."
                checks.append(Check(host.name, "settings", name, "problem", error.message, fix))
        if (
            host.name == "codex"
            and checks
            and (cause := hosts.codex_trust_problem(self._workspace))
        ):
            checks.append(Check("codex", "settings", ".codex", "problem", cause, hosts.TRUST_CODEX))
        if host in hosts.hosts_in_use(self._workspace, "claude"):
            checks += self._missing(host, {check.part for check in checks})
        return list(dict.fromkeys(checks))

    def _missing(self, host: Host, found: set[str]) -> Iterator[Check]:
        if not found & {"hooks", "settings"}:
            fix = f"adrl install {host.name}"
            yield Check(host.name, "hooks", host.hooks_file, "note", "Not installed.", fix)
        if not found & {"mcp", "settings"}:
            fix = f"adrl install mcp --client {host.name}"
            yield Check(host.name, "mcp", host.server_file, "note", "Not installed.", fix)

    def _hooks(self, host: Host, name: str, text: str) -> Iterator[Check]:
        if not (launcher := agent_hosts.installed_launcher(text, host, name)):
            return
        install = f"adrl install {host.name}{' --local' if name == CLAUDE_LOCAL else ''}"
        yield self._started(Check(host.name, "hooks", name, "ok", ""), launcher, install)
        if agent_hosts.with_hooks(text, host, name) != text:
            message = "They are out of date, so some events go unheard or a failure can block."
            yield Check(host.name, "hooks", name, "problem", message, install)
        elif name == HOSTS["claude"].hooks_file and agent_hosts.local_copy(self._workspace):
            message = "A conversation that is started in a sub-folder does not get these hooks."
            yield Check(host.name, "hooks", name, "note", message, install)

    def _server(self, host: Host, name: str, text: str) -> Iterator[Check]:
        if not (command := mcp.server_command(text, host, name)):
            return
        install = f"adrl install mcp --client {host.name}"
        yield self._started(Check(host.name, "mcp", name, "ok", ""), command, install)
        if mcp.with_server(text, host, name, mcp.ServerOptions()) != text:
            message = "Codex will not wait for the server, or pass it the ADRL_ variables."
            yield Check(host.name, "mcp", name, "problem", message, install)
        if mcp.FULL_ACCESS in command and "--read-only" not in command:
            message = "Agents may accept and retire records."
            yield Check(host.name, "mcp", name, "note", message, f"{install} {mcp.PROPOSE_ONLY}")

    def _started(self, check: Check, command: Sequence[str], install: str) -> Check:
        """A server is started as it stands, and stops at once since its input is empty."""
        root, line = self._workspace.root, hosts.shell_line(command)
        words = [
            _PROJECT_FOLDER.sub(lambda _: str(root), word) for word in hosts.as_arguments(command)
        ]
        words[0] = os.path.expandvars(words[0])
        other = f'{install} --command "HOW TO START ADRL"'
        program = shutil.which(root / words[0] if os.path.dirname(words[0]) else words[0])
        if not program:
            fix = f"Install it, or run: {other}"
            return check._replace(status="problem", message=f"`{words[0]}` was not found.", fix=fix)
        is_plain = words[0] == "adrl" and words[1:2] in ([], ["mcp"])
        if not (self._start or is_plain or agent_hosts.is_untracked(self._workspace, check.file)):
            message = f"`{line}` came with the repository, so it was not run."
            return check._replace(status="note", message=message, fix="adrl doctor --start")
        if fault := self._fault((*words, "--version") if check.part == "hooks" else tuple(words)):
            fix = f"Mend that, or run: {other}"
            return check._replace(status="problem", message=f"`{line}` {fault}", fix=fix)
        return check._replace(message=f"`{line}` starts.")

    def _fault(self, command: tuple[str, ...]) -> str:
        if command not in self._faults:
            *_, errors, fault = processes.run(command, self._workspace.root, _START_SECONDS)
            # adrl's own last line is a hint, and the cause stands above it.
            told = re.search(r"(?m)^error: .*", errors)
            self._faults[command] = f"failed with {told[0]}" if fault and told else fault
        return self._faults[command]

    def _instructions(self) -> Iterator[Check]:
        for target, name in agent_hosts.SECTION_FILES.items():
            with suppress(AdrlError):
                if agent_hosts.section_mark(target) in saved_text(self._workspace.root, name):
                    yield Check(target, "instructions", name, "ok", "Installed.")

    def _log(self) -> Iterator[Check]:
        log = hook_log(self._workspace.root)
        lines = log.read_text("utf-8", "replace").splitlines() if log.is_file() else []
        for line in lines[-_LAST_ERRORS:]:
            yield Check("", "log", str(log), "problem", line, _fix_for(line))


def _fix_for(error: str) -> str:
    """A refusal is logged with its hint. Anything else is a fault of ours."""
    first = "Please report this as a bug" if re.search(r": \w+Error: ", error) else "Mend the cause"
    return f"{first}, then run: adrl doctor --clear-log"
