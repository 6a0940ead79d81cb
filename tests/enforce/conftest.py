import pytest


@pytest.fixture
def findings(project):
    """Runs `adrl enforce`, and gives each finding as `FILE:LINE CODE`."""

    def run(*flags):
        result = project.run("enforce", *flags, "--json")
        assert result.status == (0 if result.json["ok"] else 1), result
        return [f"{f['file']}:{f['line']} {f['code']}" for f in result.json["findings"]]

    return run
