import os
import tempfile
from pathlib import Path

import pytest

from tests.hosts.harness import ClaudeCode, Codex
from tests.hosts.shop import fill

# These two take a minute more, so they are run on request.
collect_ignore = [] if os.environ.get("ADRL_TEST_GEMINI") else ["test_more_hosts.py"]


@pytest.fixture
def claude_code(project, tmp_path):
    return ClaudeCode(project, tmp_path / "claude")


@pytest.fixture
def codex(project):
    # Not under `tmp_path`, which may be in /dev/shm: Codex's sandbox has a /dev of its own.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch:
        yield Codex(project, Path(scratch))


@pytest.fixture
def shop(project):
    return fill(project)
