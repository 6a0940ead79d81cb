import json

import pytest

from tests.detectors.conftest import server  # noqa: F401
from tests.detectors.loopback import completion, failure

RULE = "Never log a customer's address."


@pytest.fixture
def model(project, server, monkeypatch):  # noqa: F811
    project.add("Protect customers", "accepted", decision=RULE, scope=["src/**"])
    project.write("src/a.py", "log(old.address)\n")
    project.commit()
    project.write("src/a.py", "log(old.address)\nlog(customer.address)\nx = 1\n")
    project.write("other.py", "secret = 1\n")
    monkeypatch.setenv("ADRL_LLM_MODEL", "test-model")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


def objections(*pairs):
    return completion(
        {"objections": [{"quote": q, "line": n, "reason": "Logs it."} for q, n in pairs]}
    )


def test_only_a_true_quote_about_an_added_line_is_kept(project, model):
    model.plays(objections((RULE, 2), (RULE, 1), ("Never assign to a variable.", 3)))
    (finding,) = project.json("enforce", "--llm")["findings"]
    assert (finding["line"], finding["quote"]) == (2, RULE)
    assert (finding["basis"], finding["severity"]) == ("llm", "warning")
    (request,) = model.requests
    assert "+2: log(customer.address)" in json.loads(request["messages"][1]["content"])["change"]


def test_the_model_is_asked_only_when_wanted(project, model):
    assert project.json("enforce")["findings"] == model.requests == []


def test_a_model_that_fails_or_is_missing_is_an_error(project, model, monkeypatch):
    model.plays(failure(400))
    assert "The LLM did not finish" in project.run("enforce", "--llm").err
    monkeypatch.delenv("ADRL_LLM_MODEL")
    assert "No LLM is configured" in project.run("enforce", "--llm").err
