"""Calling on one role: its folder, its set-up, its prompt and its command."""

import json
import re
from pathlib import Path
from typing import Final

from detectors.llm.budget import estimate_tokens
from detectors.prompt_texts import load_prompt
from lifecycle.core.epic.vocabulary import Role
from lifecycle.planning.loop.replies import Printed, Reply, Usage
from lifecycle.planning.loop.settings import LoopSettings
from lifecycle.planning.views import Document
from lifecycle.project import processes
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace

_PLACEHOLDER: Final = re.compile(r"\{(epic|role|root)\}")


class AgentCall:
    def __init__(self, workspace: Workspace, settings: LoopSettings, brief: Document) -> None:
        self._workspace = workspace
        self._brief = brief
        self._agent = settings.roles[Role(brief["role"])]
        self._timeout = self._agent.timeout or settings.timeout
        self._values = {"epic": brief["id"], "role": brief["role"], "root": str(workspace.root)}
        self.command = [self._filled(word) for word in self._agent.command]
        self.setup = [self._filled(word) for word in self._agent.setup or ()]
        self.folder = workspace.root / self._filled(self._agent.cwd or "")

    def run(self, logs: Path) -> tuple[Printed, Usage, str]:
        """What it printed, what that cost, and what went wrong if anything did."""
        if self.setup and not (self._agent.cwd and self.folder.is_dir()):
            prepared = processes.run(self._launch(self.setup, self._workspace.root, logs))
            if prepared.fault:
                return Printed(b""), Usage(), f"The set-up command {prepared.fault}"
        message = {
            "prompt": self._prompt(),
            **self._brief,
            "reply_schema": Reply.model_json_schema(),
        }
        given = json.dumps(message)
        finished = processes.run(self._launch(self.command, self.folder, logs), given.encode())
        printed = Printed(finished.output)
        usage = printed.usage
        usage.tokens = usage.tokens or estimate_tokens(given + printed.text)
        return printed, usage, f"The command {finished.fault}" if finished.fault else ""

    def _prompt(self) -> str:
        own = (
            read_text(self._workspace.path(self._agent.prompt)).strip()
            if self._agent.prompt
            else load_prompt(f"planning/{self._brief['role']}.v1")
        )
        return f"{own}\n\n{load_prompt('planning/protocol.v1')}"

    def _launch(self, command: list[str], folder: Path, logs: Path) -> processes.Launch:
        handoff = self._brief["context"]["handoff"]
        environment = {
            "ADRL_ACTOR": self._brief["actor"],
            "ADRL_HANDOFF": handoff["path"] if handoff else "",
            **{f"ADRL_{name.upper()}": value for name, value in self._values.items()},
        }
        output, errors = (logs / f"{self._brief['role']}.{stream}" for stream in ("out", "err"))
        return processes.Launch(command, folder, environment, self._timeout, output, errors)

    def _filled(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._values[found[1]], text)
