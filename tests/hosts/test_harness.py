"""The harness keeps its promises, so that the other tests here mean what they say."""

import sys

from tests.hosts.scripted_model import Call


def test_a_host_has_only_loopback_and_none_of_our_environment(claude_code, monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    script = "import os, socket; print(socket.if_nameindex(), 'SECRET' in os.environ)"
    outcome = claude_code.execute([sys.executable, "-c", script], [])
    assert outcome.out == "[(1, 'lo')] False\n"


def test_claude_code_follows_the_script(claude_code):
    outcome = claude_code.run("Count.", [Call("Bash", {"command": "echo n$((6 * 7))"}), "Over."])
    assert outcome.first_seen("n42") == 1, outcome
    assert outcome.events[-1]["result"] == "Over."


def test_codex_follows_the_script(codex):
    outcome = codex.run("Count.", [Call("exec_command", {"cmd": "echo n$((6 * 7))"}), "Over."])
    assert outcome.first_seen("n42") == 1, outcome
    assert "Over." in outcome.out
