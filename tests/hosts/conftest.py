import os

import pytest

from tests.hosts.harness import ClaudeCode, Codex
from tests.hosts.shop import fill

# These two take a minute more, so they are run on request.
collect_ignore = [] if os.environ.get("ADRL_TEST_GEMINI") else ["test_more_hosts.py"]


@pytest.fixture
def claude_code(project, tmp_path):
    return ClaudeCode(project, tmp_path / "claude")


@pytest.fixture
def codex(project, tmp_path):
    return Codex(project, tmp_path / "codex")


@pytest.fixture
def shop(project):
    return fill(project)
