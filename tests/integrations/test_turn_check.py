"""What an agent's turn really changed is checked, whatever tool made the change."""

import pytest

BAD = "import requests\n"


@pytest.fixture
def agent(project, claude, monkeypatch):
    project.add("Replace Moment.js with Luxon", "accepted")
    project.json("rule", "add", 1, "--forbid-dependency", "requests")
    project.commit()
    monkeypatch.setenv("ADRL_HOOKS", "enforce")
    monkeypatch.setenv("ADRL_HOOK_SECONDS", "60")
    return claude


def runs_a_command(agent):
    assert agent.send("PreToolUse", tool_name="Bash", tool_input={"command": "make"}) == {}


def test_a_rule_broken_through_the_shell_is_told_once(project, agent):
    project.write("earlier.py", BAD)
    runs_a_command(agent)
    project.write("earlier.py", f"import os\n{BAD}")
    project.write("new.py", BAD)
    runs_a_command(agent)
    reply = agent.send("Stop")
    assert reply["decision"] == "block"
    assert "new.py:1" in reply["reason"]
    assert "earlier.py" not in reply["reason"]
    assert agent.send("Stop", stop_hook_active=True) == {}
    runs_a_command(agent)
    assert agent.send("Stop") == {}


def test_what_the_turn_committed_counts_and_what_it_merged_does_not(project, agent):
    project.git("checkout", "-b", "side")
    project.write("theirs.py", BAD)
    project.commit()
    project.git("checkout", "-")
    runs_a_command(agent)
    project.git("merge", "--no-ff", "-m", "Merge", "side")
    project.write("ours.py", BAD)
    project.commit()
    reason = agent.send("Stop")["reason"]
    assert ("ours.py" in reason, "theirs.py" in reason) == (True, False)


def test_what_the_edit_hook_said_is_not_said_again(project, agent):
    edit = {"file_path": str(project.root / "a.py"), "content": BAD}
    assert "ADR-0001" in agent.told("PreToolUse", tool_name="Write", tool_input=edit)
    project.write("a.py", BAD)
    assert agent.send("Stop") == {}


def test_a_guess_waits_for_the_next_prompt(project, agent):
    runs_a_command(agent)
    project.write("package.json", '{"dependencies": {"moment": "2"}}')
    assert agent.send("Stop") == {}
    project.write("by_the_user.py", BAD)
    told = agent.told("UserPromptSubmit", prompt="Thanks")
    assert ("package.json" in told, "by_the_user" in told) == (True, False)
    assert not agent.told("UserPromptSubmit", prompt="Thanks")


def test_a_turn_without_a_stop_is_checked_at_the_next_prompt(project, agent):
    runs_a_command(agent)
    project.write("a.py", BAD)
    assert "a.py:1" in agent.told("UserPromptSubmit", prompt="Continue")
