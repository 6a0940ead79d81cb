import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lifecycle import AdrlError
from tests.planning.team import OPTIONS, OUTLINE, a_pass

MERITS = {"Flat files": 9, "Queue": 8, "SQLite": 7, "Kafka": 6, "Pigeons": 0}


class Model(HTTPServer):
    """An OpenAI-compatible server that scores options by their titles."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.titles = list(MERITS)
        self.on_request = lambda: None

    def answer(self, asked):
        if "how_many" in asked:
            return {"options": [idea(title) for title in self.titles]}
        title = asked["option"]["title"]
        if "critique" in asked:
            return idea(title, "Worse" if title == "Queue" else "Better")
        change = {"Better": 1, "Worse": -3}.get(asked["option"]["approach"], 0)
        scores = a_pass(score=MERITS[title] + change)["scores"]
        return {"notes": "Weighed", "viable": MERITS[title] > 0, "scores": scores}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request["asked"] = json.loads(request["messages"][1]["content"])
        self.server.requests.append(request)
        self.server.on_request()
        message = {"content": json.dumps(self.server.answer(request["asked"]))}
        body = json.dumps({"choices": [{"message": message}], "usage": {"total_tokens": 100}})
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def idea(title, approach="Plain"):
    return {"title": title, "approach": approach, "assumptions": []}


@pytest.fixture
def model(monkeypatch):
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ADRL_LLM_MODEL", "test")
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


def code_for(call, *arguments, **keywords):
    with pytest.raises(AdrlError) as raised:
        call(*arguments, **keywords)
    return raised.value.code


def test_the_tree_proposes_scores_prunes_and_refines(team, project, model):
    project.add("Encrypt stored orders", "accepted")
    team.epics.add("E1", OUTLINE)
    epic = project.json("epic", "options", "E1", "--llm", "--key", "once")
    kept = [(option["id"], option["approach"]) for option in epic["options"]]
    assert kept == [("flat-files", "Better"), ("queue", "Plain"), ("sqlite", "Better")]
    assert epic["spent"] == {"calls": 12, "tokens": 1200}
    assert all(r["asked"]["adrs"][0]["id"] == "ADR-0001" for r in model.requests)
    assert team.epics.generate_options("E1", key="once")["changed"] is False
    assert len(model.requests) == 12


def test_passes_are_independent_samples_that_allow_a_decision(team, project, model):
    team.reach("planned")
    epic = project.json("epic", "evaluate", "E1", "--llm", "--key", "once")
    assert [option["standing"] for option in epic["options"]] == ["stable", "stable"]
    assert epic["options"][1]["passes"][0]["scores"]["farley"] == 0.7
    assert len({request["seed"] for request in model.requests}) == len(model.requests) == 3
    assert len({json.dumps(request["messages"]) for request in model.requests}) == 1
    assert all(request["temperature"] > 0 for request in model.requests)
    assert team.epics.sample_passes("E1", "b", 2, key="once")["changed"] is False
    assert ["identical" in warning for warning in team.send("lisa_ready")["warnings"]] == [True]
    assert "It scored 0.70 against 0.80" in team.adr().alternatives_considered[0]


def test_a_failed_option_is_shown_to_the_model_and_never_proposed_again(team, model):
    team.reach("in_progress")
    team.send("bart_fail_viability")
    model.titles = ["Flat files", "SQLite"]
    epic = team.epics.generate_options("E1")
    assert [option["id"] for option in epic["options"]] == ["a", "sqlite"]
    assert "Needs transactions" in json.dumps(model.requests[0]["asked"]["failed_options"])


def test_the_budget_belongs_to_the_epic_and_cuts_the_search_short(team, project, model):
    project.write(".adrl.toml", "[epics.budget]\ncalls = 4\n")
    team.epics.add("E1", OUTLINE)
    epic = team.epics.generate_options("E1")
    assert len(epic["options"]) == 3
    assert "budget of 4 calls" in epic["warnings"][0]
    assert code_for(team.epics.generate_options, "E1") == "llm_budget_spent"
    project.write(".adrl.toml", "[epics.budget]\ncalls = 6\n")
    assert code_for(team.epics.sample_passes, "E1") == "llm_budget_spent"
    assert len(team.epics.show("E1")["options"][0]["passes"]) == 2
    project.write(".adrl.toml", "[epics.budget]\ntokens = 650\n")
    assert code_for(team.epics.sample_passes, "E1") == "llm_budget_spent"
    assert len(model.requests) == 6


@pytest.mark.parametrize(
    ("titles", "code", "calls"),
    [(["Pigeons", "Queue"], "no_viable_options", 3), ([], "llm_invalid_reply", 1)],
)
def test_a_fruitless_search_keeps_the_options_and_is_paid_for(team, model, titles, code, calls):
    before = team.reach("planned")
    model.titles = titles
    assert code_for(team.epics.generate_options, "E1") == code
    after = team.epics.show("E1")
    assert (after["options"], after["spent"]["calls"]) == (before["options"], calls)


def test_a_pass_on_an_option_that_was_revised_meanwhile_is_dropped(team, model):
    team.reach("planned")
    revised = [OPTIONS[0], OPTIONS[1] | {"approach": "Two tables."}]
    model.on_request = lambda: team.epics.options("E1", {"options": revised})
    epic = team.epics.sample_passes("E1", "b", 1)
    assert epic["options"][1]["passes"] == []
    assert "revised" in epic["warnings"][0]


def test_nothing_is_spent_on_a_request_that_must_fail(team, model, refused, monkeypatch):
    team.reach("ready")
    team.epics.add("E2", OUTLINE)
    refused("illegal_input", team.epics.generate_options, "E1")
    refused("unknown_option", team.epics.sample_passes, "E2")
    refused("bad_input", team.epics.sample_passes, "E2", passes=0)
    refused("bad_usage", team.epics.generate_options, "E2", dry_run=True)
    monkeypatch.delenv("ADRL_LLM_MODEL")
    refused("llm_not_configured", team.epics.generate_options, "E2")
    assert model.requests == []
