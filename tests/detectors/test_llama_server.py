"""The protocol against a real server. The model is too small for its verdicts to mean much."""

import contextlib
import os
import re
import subprocess
import time
from urllib.request import urlopen

import pytest
from pydantic import Field

from detectors import DecisionDetector
from detectors.llm import LLMSettings
from lifecycle.assist.review import Objections, Review

QUESTION = "Should we use SQL or NoSQL for this feature?"
ANSWER = "We will use PostgreSQL because we need ACID transactions"
# Generous, as other tests share the processor.
PATIENCE = 600


@pytest.fixture
def llama(request, tmp_path):
    program, model = map(os.environ.get, ("ADRL_TEST_LLAMA_SERVER", "ADRL_TEST_LLAMA_MODEL"))
    if not program or not model:
        # The model's converter comes with the corpus, so without that there is nothing to set up.
        request.getfixturevalue("corpus")
        pytest.skip("llama.cpp is not set up: source .ci/setup.d/llm.sh")
    log = tmp_path / "llama.log"
    command = [program, "-m", model, "--host", "127.0.0.1", "--port", "0", "-c", "4096", "-t", "1"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            url = _wait_until_listening(server, log)
            yield LLMSettings("smol", f"{url}/v1", timeout=PATIENCE, deadline=PATIENCE)
        finally:
            server.kill()


def _wait_until_listening(server, log):
    gives_up_at = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < gives_up_at:
        if found := re.search(r"listening on (http://127\.0\.0\.1:\d+)", log.read_text()):
            # It answers 503 until the model is loaded.
            with contextlib.suppress(OSError), urlopen(f"{found[1]}/health", timeout=10):
                return found[1]
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text()}")


def test_a_real_server_gives_a_valid_grounded_and_cached_reply(llama, tmp_path):
    def detect():
        return DecisionDetector(llm=llama, cache_dir=tmp_path).detect(QUESTION, ANSWER)

    first, second = detect(), detect()
    assert first.notes == ()
    assert re.match(r"\d{3,} tokens", first.stages[-1].evidence[-1])
    assert "PostgreSQL" in first.title
    assert all(name.lower() in f"{QUESTION} {ANSWER}".lower() for name in first.alternatives)
    assert second.stages[-1].evidence[-1].startswith("cached")
    assert second[:7] == first[:7]


class NoObjections(Objections):
    objections: list[str] = Field(max_length=0)
    read: list[str] = Field(max_length=0)


def test_a_real_server_answers_a_request(llama, project, monkeypatch):
    # This model would ramble for minutes, so the server must hold it to the empty answer.
    monkeypatch.setattr(Review, "answer_model", NoObjections)
    project.add("Use httpx", "accepted")
    project.commit()
    project.write("a.py", "import httpx\n")
    monkeypatch.setenv("ADRL_LLM_MODEL", llama.model)
    monkeypatch.setenv("OPENAI_BASE_URL", llama.base_url)
    monkeypatch.setenv("ADRL_LLM_TIMEOUT", str(PATIENCE))
    run = project.run("assist", "run", "--kind", "review", "--json").json
    assert ([each["accepted"] for each in run["answered"]], run["left"]) == ([True], []), run
