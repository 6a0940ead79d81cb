import json
import shlex
import sys

import pytest

from detectors import DecisionDetector
from tests.assist.conftest import DISTILLED, OBJECTION, RULE
from tests.detectors.loopback import completion, failure, hang, respond

OBJECTS = completion({"objections": [OBJECTION]})


@pytest.fixture
def breaking(changed):
    """The change also breaks a written rule."""
    changed.json("rule", "add", 1, "--forbid-import", "pickle")
    changed.write("src/b.py", "import pickle\n")
    return changed


@pytest.fixture
def program(tmp_path, monkeypatch):
    def use(script):
        (tmp_path / "model.py").write_text(f"import json, os, sys, time\n{script}\n")
        monkeypatch.setenv("ADRL_LLM_COMMAND", shlex.join([sys.executable, f"{tmp_path}/model.py"]))

    return use


def test_a_refused_answer_gets_one_chance_to_be_mended(undistilled, model):
    unsound = completion(DISTILLED | {"rules": [RULE | {"target": "urllib3"}]})
    model.plays(unsound)
    run = undistilled.run("assist", "run", "--json")
    assert (run.status, len(run.json["left"]), len(model.requests)) == (1, 1, 2)
    assert "does not flag" in model.requests[1]["messages"][1]["content"]
    model.plays(completion("No JSON here."), completion(DISTILLED))
    assert undistilled.json("assist", "run")["answered"][0]["items"]
    assert undistilled.json("assist", "run")["answered"] == [] and len(model.requests) == 4


def test_a_run_stops_at_its_limit_or_budget_and_carries_on(undistilled, model):
    for title in ("Use Redis", "Use NATS"):
        undistilled.add(title, "accepted")
    undistilled.write(".adrl.toml", "[detector]\ncall_budget = 1\n")
    undistilled.commit()
    model.plays(completion({"summary": "Use it."}))
    assert len(undistilled.json("assist", "run", "--limit", 1)["left"]) == 2
    assert "budget of 1 calls is spent. 1 request left" in undistilled.run("assist", "run").out
    assert undistilled.json("assist", "run")["left"] == [] and len(undistilled.json("inbox")) == 3


def test_enforce_asks_only_when_told_and_only_once(changed, model):
    model.plays(OBJECTS)
    assert changed.json("enforce")["findings"] == model.requests == []
    assert changed.json("enforce", "--llm")["findings"][0]["basis"] == "llm"
    assert changed.run("enforce", "--llm", "--strict").status == 1
    assert len(model.requests) == 1


@pytest.mark.parametrize("fault", [failure(400), hang, completion("Sorry."), completion({})])
def test_a_failing_model_loses_no_offline_finding(breaking, model, monkeypatch, fault):
    monkeypatch.setenv("ADRL_LLM_DEADLINE", "0.5")
    model.plays(fault)
    result = breaking.run("enforce", "--llm", "--json").json
    assert [each["code"] for each in result["findings"]] == ["forbidden_import"]
    assert [each["file"] for each in result["skipped"]] == ["src/a.py", "src/b.py"]
    assert result["skipped"][0]["reason"].startswith("not reviewed: ")


def test_a_review_that_failed_or_has_no_model_does_not_pass(changed, model, monkeypatch):
    assert changed.run("enforce", "--llm").status == 1
    monkeypatch.delenv("ADRL_LLM_MODEL")
    assert "No LLM is configured" in changed.run("enforce", "--llm").err


@pytest.mark.parametrize(("code", "calls"), [(502, 2), ("rate_limit_exceeded", 2), (401, 1)])
def test_an_error_in_a_successful_response_is_retried_as_its_code_says(changed, model, code, calls):
    model.plays(respond(200, {"error": {"code": code, "message": "No provider"}}), OBJECTS)
    result = changed.run("assist", "run", "--kind", "review", "--json").json
    assert len(model.requests) == calls
    assert result["stopped"] == ("" if calls == 2 else "the server answered 401: No provider")


def test_any_command_can_answer_and_cannot_start_adrl_again(changed, program):
    changed.json("install", "claude")
    program(
        "import subprocess\n"
        "assert 'customer.address' in sys.stdin.read() and os.listdir() == []\n"
        f"adrl, root = [sys.executable, '-m', 'lifecycle'], {str(changed.root)!r}\n"
        "def output(*a, **kw):\n"
        "    done = subprocess.run([*adrl, *a], cwd=root, capture_output=True, text=True, **kw)\n"
        "    return done.stdout + done.stderr\n"
        "event = json.dumps({'hook_event_name': 'SessionStart', 'cwd': root})\n"
        "assert output('hook', 'claude', input=event) == ''\n"
        "assert 'No LLM' in output('assist', 'run')\n"
        f"print('Here it is:', json.dumps({{'objections': [{OBJECTION}]}}))"
    )
    assert changed.json("enforce", "--llm")["findings"][0]["line"] == 2


@pytest.mark.parametrize(
    ("script", "cause"),
    [("time.sleep(60)", "did not answer in time"), ("sys.exit('no login')", "with 1: no login")],
)
def test_a_command_that_fails_is_named(changed, program, monkeypatch, script, cause):
    monkeypatch.setenv("ADRL_LLM_TIMEOUT", "1" if "sleep" in script else "60")
    program(script)
    run = changed.run("assist", "run")
    assert run.status == 1 and cause in run.out


def test_the_detector_chain_uses_the_command_too(program, tmp_path):
    program(f"open({str(tmp_path / 'asked')!r}, 'w').write(sys.stdin.read())")
    DecisionDetector().detect("SQL or NoSQL?", "We will use PostgreSQL because we need ACID")
    assert "PostgreSQL" in (tmp_path / "asked").read_text()


def test_a_repository_cannot_choose_the_command(changed, tmp_path):
    command = json.dumps([sys.executable, "-c", f"open({str(tmp_path / 'ran')!r}, 'w')"])
    changed.write(".adrl.toml", f"[llm]\ncommand = {command}\n")
    assert changed.run("assist", "run").status == 2
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "setting", ['agent = "gpt"', "command = []", 'agent = "codex"\ncommand = "x"']
)
def test_a_bad_setting_is_named(changed, tmp_path, monkeypatch, setting):
    monkeypatch.setenv("ADRL_CONFIG_DIR", str(tmp_path))
    (tmp_path / "config.toml").write_text(f"[llm]\n{setting}\n")
    assert f"llm.{setting.split()[0]}" in changed.run("assist", "run").err


def test_a_file_too_large_to_review_is_named(changed, model):
    changed.write("src/big.py", "x = 1\n" * 900_000)
    model.plays(OBJECTS)
    assert {"file": "src/big.py", "reason": "not reviewed: huge"} in changed.json(
        "enforce", "--llm"
    )["skipped"]
