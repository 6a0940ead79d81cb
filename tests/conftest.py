import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Project

_RELAXED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=50, derandomize=True, **_RELAXED)
settings.register_profile("long", max_examples=2000, **_RELAXED)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

NO_CORPUS = "the shared corpus is not beside this checkout"


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also run the slow sweeps")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("exhaustive"):
        config.hook.pytest_deselected(items=[i for i in items if "exhaustive" in i.keywords])
        items[:] = [item for item in items if "exhaustive" not in item.keywords]


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    """No test sees the user's caches, keys, endpoints or git settings."""
    for name in list(os.environ):
        is_ours = name.startswith("ADRL_") and not name.startswith("ADRL_TEST_")
        if is_ours or name.startswith(("OPENAI_", "GIT_", "GITHUB_", "GH_", "CLAUDE_")):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("user")
    (home / "gitconfig").write_text(
        "[user]\nname = tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("ADRL_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("ADRL_CONFIG_DIR", str(home / "config"))
    # Else what a hook says would depend on the speed of the machine.
    monkeypatch.setenv("ADRL_HOOK_SECONDS", "600")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty git repository, which is also the current directory."""
    made = Project(tmp_path / "project")
    made.git("init", "-q")
    monkeypatch.chdir(made.root)
    return made


@pytest.fixture(scope="session")
def corpus():
    folder = Path(__file__).resolve().parents[2] / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip(NO_CORPUS)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    """CI installs all that the tests need, so there a skip means that a step is missing."""
    is_strict = os.environ.get("ADRL_TEST_NO_SKIPS") and not hasattr(report, "wasxfail")
    if is_strict and report.skipped and "corpus" not in str(report.longrepr[-1]):
        report.outcome = "failed"
        report.longrepr = f"Skipped where nothing may be: {report.longrepr[-1]}"
    return report
