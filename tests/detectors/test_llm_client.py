import json
import sys
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from detectors import DetectorError
from detectors.llm import Budget, LLMClient, LLMError, LLMSettings
from detectors.llm.client import load_prompt
from tests.detectors.loopback import completion, failure, hang, hang_up, respond, trickle


class Pick(BaseModel):
    name: str


GOOD = completion({"name": "NATS"})


def ask(client, data="Which queue?", **options):
    return client.ask("Pick one.", data, Pick, **options).name


def error_from(client):
    with pytest.raises(LLMError) as failed:
        ask(client)
    return failed.value


def test_a_call_sends_the_schema_and_returns_the_validated_reply(server):
    server.plays(GOOD)
    client = LLMClient(server.settings(api_key="my-key"))
    assert ask(client, temperature=0.7, seed=3) == "NATS"
    (request,) = server.requests
    assert (request["model"], request["temperature"], request["seed"]) == ("test-model", 0.7, 3)
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["name"]
    assert server.authorization == "Bearer my-key"


def test_secrets_are_removed_before_sending(server):
    server.plays(GOOD)
    ask(LLMClient(server.settings()), {"notes": ['password: "a b"', 3]})
    sent = json.loads(server.requests[0]["messages"][1]["content"])
    assert sent == {"notes": ['password: "[REDACTED]"', 3]}


@pytest.mark.parametrize(
    "fault", [failure(408), failure(429), failure(500), failure(503, retry_after="soon"), hang_up]
)
def test_a_passing_fault_is_retried(server, fault):
    server.plays(fault, GOOD)
    assert ask(LLMClient(server.settings())) == "NATS"
    assert len(server.requests) == 2


def test_a_request_that_times_out_is_retried(server):
    server.plays(hang, GOOD)
    assert ask(LLMClient(server.settings(timeout=1))) == "NATS"
    assert len(server.requests) > 1


def test_retry_after_is_honoured(server):
    server.plays(failure(429, retry_after="0.6"), GOOD)
    ask(LLMClient(server.settings()))
    assert server.arrivals[1] - server.arrivals[0] >= 0.6


@pytest.mark.parametrize("retry_after", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_wait_that_would_pass_the_deadline_is_not_begun(server, retry_after):
    server.plays(failure(429, retry_after=retry_after), GOOD)
    assert error_from(LLMClient(server.settings())).code == "llm_unavailable"
    assert len(server.requests) == 1


def test_retries_are_bounded_and_the_library_adds_none(server):
    server.plays(failure(500))
    assert error_from(LLMClient(server.settings())).code == "llm_unavailable"
    assert len(server.requests) == 4


@pytest.mark.parametrize("status", [400, 401, 403, 404, 409, 422])
def test_other_client_errors_are_never_retried(server, status):
    server.plays(failure(status, "no such model"), GOOD)
    error = error_from(LLMClient(server.settings()))
    assert error.code == "llm_rejected"
    assert error.message == f"the server answered {status}: no such model"
    assert len(server.requests) == 1


@pytest.mark.parametrize("stall", [hang, trickle])
def test_the_deadline_ends_a_call_that_would_never_finish(server, stall):
    server.plays(stall)
    assert error_from(LLMClient(server.settings(deadline=0.4))).code == "llm_timeout"


def test_a_server_that_keeps_hanging_up_is_unavailable(server):
    server.plays(hang_up)
    error = error_from(LLMClient(server.settings(deadline=1.5)))
    assert error.code in {"llm_unavailable", "llm_timeout"}


def test_an_error_never_repeats_the_key(server):
    server.plays(respond(401, "Bad key\n\x1b[31mopen-sesame"))
    settings = server.settings(api_key="open-sesame")
    assert error_from(LLMClient(settings)).message.endswith("401: Bad key [31m[REDACTED]")
    assert "open-sesame" not in repr(settings)


def test_a_server_without_schemas_gets_plainer_requests_and_is_remembered(server):
    unsupported = failure(400, "response_format is not supported")
    server.plays(unsupported, unsupported, GOOD)
    client = LLMClient(server.settings())
    assert [ask(client), ask(client, "Another?")] == ["NATS", "NATS"]
    formats = [request.get("response_format", {}).get("type") for request in server.requests]
    assert formats == ["json_schema", "json_object", None, None]
    assert '"required":["name"]' in server.requests[-1]["messages"][0]["content"]


def test_parameters_that_a_model_refuses_are_adapted(server):
    server.plays(
        failure(400, "Use 'max_completion_tokens' instead of 'max_tokens'"),
        failure(400, "'temperature' does not support 0"),
        GOOD,
    )
    ask(LLMClient(server.settings()), max_tokens=50)
    assert server.requests[-1]["max_completion_tokens"] == 50
    assert server.requests[-1].keys().isdisjoint({"max_tokens", "temperature"})


@pytest.mark.parametrize(
    "content",
    [
        'Sure!\n```json\n{"name": "NATS"}\n```',
        '<think>{"name": "no"}</think>{"name": "NATS"}',
        [
            {"type": "thinking", "text": '{"name": "no"}'},
            {"type": "text", "text": '{"name": '},
            '"NATS"}',
        ],
    ],
)
def test_json_is_found_inside_prose(server, content):
    server.plays(completion(content))
    assert ask(LLMClient(server.settings())) == "NATS"


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (completion(None, refusal="I can't help"), "llm_refused"),
        (completion([{"type": "refusal", "refusal": "No"}]), "llm_refused"),
        (completion("", finish_reason="content_filter"), "llm_refused"),
        (completion('{"name": "NA', finish_reason="length"), "llm_truncated"),
        (completion("I would rather not."), "llm_invalid_reply"),
        (completion({"name": 7}), "llm_invalid_reply"),
        (completion(None), "llm_invalid_reply"),
        (respond(200, {"choices": []}), "llm_invalid_reply"),
        (respond(200, "<html>Sign in</html>"), "llm_invalid_reply"),
    ],
)
def test_an_unusable_reply_is_named_and_not_cached(server, response, code):
    server.plays(response, GOOD)
    client = LLMClient(server.settings())
    assert error_from(client).code == code
    assert ask(client) == "NATS"


def test_an_empty_account_is_not_retried(server):
    server.plays(respond(429, {"error": {"message": "Pay", "code": "insufficient_quota"}}), GOOD)
    assert error_from(LLMClient(server.settings())).code == "llm_rejected"
    assert len(server.requests) == 1


def cut_off(content, usage=None, **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": "length"}
    return respond(200, {"choices": [choice], "usage": usage})


@pytest.mark.parametrize(
    "thinking",
    [
        cut_off(None),
        cut_off("<think>Well,"),
        cut_off('{"na', reasoning_content="Well,"),
        cut_off('{"na', {"completion_tokens_details": {"reasoning_tokens": 1020}}),
        cut_off('{"na', {"prompt_tokens": 50, "completion_tokens": 4, "total_tokens": 1074}),
    ],
)
def test_a_model_that_ran_out_while_thinking_gets_more_room_and_keeps_it(server, thinking):
    server.plays(thinking, GOOD)
    client = LLMClient(server.settings(), budget=Budget(max_calls=2))
    assert [ask(client), ask(client, "Another?")] == ["NATS", "NATS"]
    assert [request["max_tokens"] for request in server.requests] == [1024, 9216, 9216]


@pytest.mark.parametrize(("budget", "most"), [(None, 33_792), (5_000, 5_000)])
def test_the_room_for_thinking_is_bounded(server, budget, most):
    server.plays(cut_off(None, {"total_tokens": 1_100}))
    client = LLMClient(server.settings(), budget=Budget(max_tokens=budget))
    assert error_from(client).code == "llm_truncated"
    assert 1024 < server.requests[-1]["max_tokens"] <= most


def test_texts_and_lists_over_their_limits_are_cut_and_not_refused(server):
    class Review(BaseModel):
        notes: str = Field(max_length=800)
        risks: list[Annotated[str, Field(max_length=4)]] = Field(max_length=2)

    server.plays(completion({"notes": "n" * 801, "risks": ["cost", "latency", "size"]}))
    review = LLMClient(server.settings()).ask("Review.", "It", Review)
    assert (review.notes, review.risks) == ("n" * 799 + "…", ["cost", "lat…"])


def test_a_reply_is_paid_for_once_across_clients(server, tmp_path):
    server.plays(GOOD)
    ask(LLMClient(server.settings(), cache_dir=tmp_path))
    penniless = LLMClient(server.settings(), cache_dir=tmp_path, budget=Budget(max_calls=0))
    assert ask(penniless) == "NATS"
    assert len(server.requests) == 1


def test_the_cache_tells_requests_apart_and_can_be_turned_off(server, tmp_path):
    server.plays(GOOD)
    client = LLMClient(server.settings(), cache_dir=tmp_path)
    ask(client)
    ask(client, cache=False)
    ask(client, seed=1)
    ask(LLMClient(server.settings(model="other"), cache_dir=tmp_path))
    assert len(server.requests) == 4


def test_a_damaged_or_unwritable_cache_is_only_a_miss(server, tmp_path):
    server.plays(GOOD)
    ask(LLMClient(server.settings(), cache_dir=tmp_path))
    (entry,) = tmp_path.rglob("*.json")
    entry.write_text("{")
    assert ask(LLMClient(server.settings(), cache_dir=tmp_path)) == "NATS"
    assert ask(LLMClient(server.settings(), cache_dir=entry)) == "NATS"


@pytest.mark.parametrize("limits", [{"max_calls": 1}, {"max_tokens": 510}])
def test_a_spent_budget_stops_calls_before_they_are_sent(server, limits):
    server.plays(completion({"name": "NATS"}, tokens=500))
    budget = Budget(**limits)
    client = LLMClient(server.settings(), budget=budget)
    ask(client, "First?")
    assert error_from(client).code == "llm_budget_spent"
    assert (budget.calls, budget.tokens, len(server.requests)) == (1, 500, 1)


def test_a_reply_may_be_no_longer_than_the_budget_allows(server):
    server.plays(GOOD)
    ask(LLMClient(server.settings(), budget=Budget(max_tokens=200)))
    assert 0 < server.requests[0]["max_tokens"] < 200


def test_tokens_are_counted_for_failed_replies_and_estimated_when_unreported(server):
    server.plays(completion("nonsense", tokens=None))
    client = LLMClient(server.settings())
    error_from(client)
    assert client.budget.tokens > 0


def test_a_missing_extra_says_what_to_install(server, monkeypatch):
    monkeypatch.delitem(sys.modules, "detectors.llm.transport", raising=False)
    monkeypatch.setitem(sys.modules, "tenacity", None)
    error = error_from(LLMClient(server.settings()))
    assert error.code == "llm_not_installed"
    assert "adr-lifecycle[llm]" in error.message


def test_a_key_alone_does_not_turn_the_llm_on(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert LLMSettings.from_environment() is None


def test_the_environment_overrides_the_users_config(monkeypatch):
    monkeypatch.setenv("ADRL_LLM_MODEL", "from-env")
    monkeypatch.setenv("ADRL_LLM_DEADLINE", "5")
    table = {"model": "from-file", "base_url": "http://127.0.0.1:8089/v1", "timeout": 2}
    assert LLMSettings.from_environment({"llm": table}) == LLMSettings(
        "from-env", "http://127.0.0.1:8089/v1", timeout=2, deadline=5
    )


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("gpt", "llm must be a table"),
        ({"model": 4}, "llm.model"),
        ({"model": "m", "base_url": "localhost:8089"}, "llm.base_url must start with http"),
        ({"model": "m", "timeout": "soon"}, "llm.timeout"),
        ({"model": "m", "deadline": 0}, "llm.deadline"),
        ({"model": "m", "url": "x"}, "llm.url is not a setting"),
    ],
)
def test_a_bad_llm_setting_is_named(table, complaint):
    with pytest.raises(DetectorError, match=complaint):
        LLMSettings.from_environment({"llm": table})


@pytest.mark.parametrize("name", ["missing", "../README", "/detection/assess.v1"])
def test_only_prompts_can_be_loaded(name):
    with pytest.raises(DetectorError, match="no prompt"):
        load_prompt(name)
