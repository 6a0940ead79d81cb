import pytest

from tests.hosts.harness import ClaudeCode, Codex


@pytest.fixture
def claude_code(project, tmp_path):
    return ClaudeCode(project, tmp_path / "claude")


@pytest.fixture
def codex(project, tmp_path):
    return Codex(project, tmp_path / "codex")
