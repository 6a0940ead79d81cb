import json

import pytest

from tests.detectors.conftest import server  # noqa: F401

PRIVACY = "Never log a customer's address. Every handler calls audit() before it returns."
HTTP = "All HTTP calls go through httpx. Do not use the requests library."
RULE = {
    "kind": "import",
    "target": "requests",
    "paths": ["src/**"],
    "quote": "Do not use the requests library",
    "violates": {"file": "src/new.py", "text": "import requests\n"},
    "complies": {"file": "src/new.py", "text": "import httpx\n"},
}
DISTILLED = {
    "summary": "Make HTTP calls with httpx.",
    "scope": ["src/**"],
    "project_wide": False,
    "checks": ["Does each call set a timeout?"],
    "rules": [RULE],
}
OBJECTION = {
    "adr": "ADR-0001",
    "quote": "Never log a customer's address.",
    "file": "src/a.py",
    "code": "log(customer.address)",
    "reason": "It logs the address.",
}


def send(project, request, answer):
    arguments = ("assist", "answer", request["id"], "--input", "-", "--json")
    run = project.run(*arguments, stdin=json.dumps(answer))
    assert run.status == (0 if run.json["accepted"] else 1)
    return run.json


@pytest.fixture
def undistilled(project):
    project.add("Use httpx", "accepted", decision=HTTP)
    project.write("src/old.py", "import requests\n")
    project.write("src/client.py", "import httpx\n")
    project.commit()
    return project


@pytest.fixture
def changed(project):
    project.add("Protect customers", "accepted", decision=PRIVACY, scope=["src/**"])
    project.write("src/a.py", "def handle(customer):\n    save(customer)\n    audit()\n")
    project.commit()
    project.write(
        "src/a.py", "def handle(customer):\n    log(customer.address)\n    save(customer)\n"
    )
    return project


@pytest.fixture
def model(server, monkeypatch):  # noqa: F811
    monkeypatch.setenv("ADRL_LLM_MODEL", "test-model")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server
