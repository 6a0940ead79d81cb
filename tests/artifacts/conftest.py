import pytest

from tests.artifacts.merging import FakeGitHub, Repo


@pytest.fixture
def repo(project):
    made = Repo(project.root)
    made.push("Start", "README.md", day="2026-01-05")
    return made


@pytest.fixture
def github(monkeypatch):
    server = FakeGitHub()
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/shop")
    monkeypatch.setenv("GITHUB_TOKEN", "test-token")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.stop()
