import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from lifecycle.project.workspace import hook_log

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


@pytest.fixture
def guardkit(project):
    shutil.copytree(FIXTURES / "guardkit", project.root, dirs_exist_ok=True)
    return project


@pytest.fixture
def speckit(project):
    shutil.copytree(FIXTURES / "speckit", project.root, dirs_exist_ok=True)
    return project


class Claude:
    """Sends the hook what Claude Code would."""

    def __init__(self, project):
        self.project = project

    def payload(self, event, **fields):
        return {
            "session_id": "first",
            "transcript_path": str(self.project.root.parent / "transcript.jsonl"),
            "cwd": str(self.project.root),
            "permission_mode": "default",
            "hook_event_name": event,
            **fields,
        }

    def send(self, event, **fields):
        run = self.project.run("hook", "claude", stdin=json.dumps(self.payload(event, **fields)))
        assert (run.status, run.err) == (0, "")
        return run.json if run.out else {}

    def told(self, event, **fields):
        """The context for the agent, with capture switched off."""
        with patch.dict(os.environ, ADRL_HOOKS="briefing,file,dead_ends,enforce"):
            reply = self.send(event, **fields)
        if not reply:
            return ""
        assert set(reply) == {"hookSpecificOutput"}
        assert set(reply["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
        assert reply["hookSpecificOutput"]["hookEventName"] == event
        return reply["hookSpecificOutput"]["additionalContext"]

    def starts(self, source="startup", **fields):
        return self.told("SessionStart", source=source, **fields)

    def reads(self, path, tool="Read", **fields):
        key = "notebook_path" if tool == "NotebookEdit" else "file_path"
        tool_input = {key: str(self.project.root / path)}
        return self.told("PreToolUse", tool_name=tool, tool_input=tool_input, **fields)

    @property
    def log(self):
        file = hook_log(self.project.root)
        return file.read_text() if file.exists() else ""


@pytest.fixture
def claude(project):
    return Claude(project)
