import pytest


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_init_adds_the_missing_roles_and_keeps_the_rest(team, project, agent):
    own = '# Ours\r\n[loop.roles.releaser]\r\ncommand = ["mine"]\r\n'
    config = project.write(".adrl.toml", own)
    assert "[loop.roles.planner]" in project.run("loop", "init", "--agent", agent, "--dry-run").out
    assert config.read_bytes() == own.encode()
    result = project.json("loop", "init", "--agent", agent)
    assert result["roles"] == ["planner", "implementer", "reviewer"]
    assert config.read_bytes().startswith(own.encode())
    assert project.git("check-ignore", "worktrees/epic-E1")
    assert project.run("loop", "init", "--agent", agent).out.startswith("Nothing to do")
    team.reach("in_progress")
    command = project.json("loop", "run", "--dry-run")["command"]
    assert command[0] == agent and str(project.root) in command


def test_init_changes_nothing_that_it_cannot_extend(project):
    project.write(".adrl.toml", "loop = {retries = 1}\n")
    before = project.snapshot()
    assert project.run("loop", "init", "--agent", "codex").status == 2
    assert project.snapshot() == before
    project.write(".adrl.toml", "")
    (project.root / ".gitignore").symlink_to(".git/config")
    assert "symbolic link" in project.run("loop", "init", "--agent", "codex").err
