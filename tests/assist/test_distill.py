import io
import json

import pytest

from lifecycle.assist.distill import recipes
from lifecycle.cli.commands import App
from lifecycle.cli.inbox import review_on_terminal
from lifecycle.codebase.files import language_of
from lifecycle.enforce.run import example_hits
from lifecycle.enforce.written import Rule
from tests.assist.conftest import DISTILLED, RULE, send

SUFFIXES = "py js ts tsx go java kt scala cs rs rb php c cpp hs swift dart ex"


def take(project, *flags):
    return project.json("assist", "next", "--kind", "distill", *flags)


def propose(project, answer=DISTILLED):
    (item,) = send(project, take(project), answer)["items"]
    return item


def test_an_answer_binds_only_once_it_is_kept(undistilled):
    project = undistilled
    request, before = take(project), project.snapshot()
    assert "Do not use the requests" in request["material"]["record"]["text"]
    assert request["material"]["files"] == [
        {"file": "src/client.py", "has": ["httpx"], "imports": ["httpx"]}
    ]
    assert {each["language"] for each in request["material"]["recipes"]} == {"python"}
    result = send(project, request, DISTILLED)
    assert result["hits"][0]["first"] == ["src/old.py:1: requests"]
    assert project.snapshot() == before and take(project) is None
    assert "1 hit today" in project.run("inbox", "show").out

    project.json("inbox", "keep", *result["items"])
    record = project.json("show", 1)
    assert [record[name] for name in ("summary", "scope", "checks")] == [
        DISTILLED[name] for name in ("summary", "scope", "checks")
    ]
    assert [entry["event"] for entry in record["history"]] == ["create", "edit"]
    assert (
        "* Summary: Make HTTP calls with httpx." in project.snapshot()[record["location"]].decode()
    )
    project.write("src/new.py", "import requests\n")
    assert project.run("enforce").status == 1


def test_a_changed_record_waits_again_and_its_rules_hold(undistilled):
    project = undistilled
    project.json("inbox", "keep", propose(project))
    project.json("rule", "add", 1, "--forbid-import", "urllib3")
    file = project.root / project.json("show", 1)["location"]
    file.write_text(file.read_text().replace("httpx. Do", "httpx.\nDo"))
    assert take(project) is None
    project.json("edit", 1, "--rationale", "It is async.")
    assert take(project)["material"]["written_rules"][0] == "Forbid import: `requests` in `src/**`"
    project.json("inbox", "keep", propose(project))
    assert len(project.json("rule", "list")) == 2 and take(project) is None


def test_no_rule_is_remembered_in_the_record_for_every_clone(undistilled):
    project = undistilled
    project.json("inbox", "keep", propose(project, {"summary": "", "project_wide": True}))
    (project.root / ".git/adrl/answers-v1.json").unlink()
    assert take(project) is None
    assert project.json("show", 1)["scope"] == ["**"]


@pytest.mark.parametrize(
    ("change", "where"),
    [
        ({"scope": ["lib/**"]}, "scope.0"),
        ({"scope": ["../**"]}, "scope.0"),
        ({"project_wide": True}, "project_wide"),
        ({"status": "rejected"}, "status"),
        ({"summary": 3}, "summary"),
        ({"summary": "\ud800"}, "answer"),
        ({"rules": [RULE | {"quote": "Never use requests at all"}]}, "rules.0.quote"),
        ({"rules": [RULE | {"quote": "the"}]}, "rules.0.quote"),
        ({"rules": [RULE | {"target": "urllib3"}]}, "rules.0.violates"),
        ({"rules": [RULE | {"complies": RULE["violates"]}]}, "rules.0.complies"),
        ({"rules": [RULE | {"kind": "text", "target": "(?<=a)b"}]}, "rules.0"),
    ],
)
def test_an_unsound_answer_is_refused_and_can_be_mended(undistilled, change, where):
    request = take(undistilled)
    result = send(undistilled, request, DISTILLED | change)
    assert [problem["where"] for problem in result["problems"]] == [where]
    assert undistilled.json("inbox") == [] and take(undistilled) == request
    assert send(undistilled, request, DISTILLED)["accepted"]


def test_an_answer_or_an_item_about_old_text_is_refused(undistilled):
    project = undistilled
    request, item = take(project), propose(project)
    project.json("edit", 1, "--decision", "Use requests after all.")
    assert send(project, request, DISTILLED)["problems"][0]["where"] == "id"
    assert project.run("inbox", "keep", item, "--json").json["error"]["code"] == "stale_item"
    assert project.json("rule", "list") == []


def test_parts_are_left_out_and_a_second_answer_replaces_the_first(undistilled):
    project, request = undistilled, take(undistilled)
    send(project, request, {"summary": "First."})
    (item,) = send(project, request, DISTILLED)["items"]
    assert len(project.json("inbox")) == 1
    assert "Its parts are" in project.run("inbox", "keep", item, "--without", "rule2").err
    record = project.json("inbox", "keep", item, "--without", "rule1", "--without", "scope")
    assert (record["summary"], record["scope"]) == (DISTILLED["summary"], [])
    assert record["checks"] == DISTILLED["checks"] and project.json("rule", "list") == []
    assert not project.json("inbox", "keep", item)["changed"]


def test_keeping_needs_the_right_to_accept(undistilled):
    item = propose(undistilled)
    undistilled.write(".adrl.toml", '[permissions]\naccept = ["lisa"]\n')
    assert undistilled.run("inbox", "keep", item, "--actor", "agent").status == 3
    assert undistilled.json("inbox", "keep", item, "--actor", "lisa")["changed"]


def test_a_dropped_proposal_returns_only_when_its_record_is_named(undistilled):
    undistilled.json("inbox", "drop", propose(undistilled))
    assert take(undistilled) is None
    assert send(undistilled, take(undistilled, "--record", 1), DISTILLED)["items"]
    assert take(undistilled, "--record", 1) is None


@pytest.mark.parametrize("filler", ["Some background. ", '"引用\\" '])
def test_a_long_record_is_read_whole_in_parts_and_makes_one_item(undistilled, filler):
    project = undistilled
    project.json("edit", 1, "--context", f"{filler * 50}\n\n" * 70 + "The end.")
    texts = []
    while request := take(project):
        assert len(json.dumps(request, ensure_ascii=False)) <= 35_000
        texts.append(request["material"]["record"]["text"])
        send(project, request, DISTILLED | {"checks": [f"Check {len(texts)}?"]})
    assert len(texts) > 1 and "".join(texts).count(filler.strip()) == 3500
    (item,) = project.json("inbox")
    assert len(project.json("inbox", "keep", item["id"])["checks"]) == len(texts)
    assert len(project.json("rule", "list")) == 1


def test_a_hand_written_record_keeps_its_lines_and_is_distilled(project):
    text = "---\nstatus: accepted\nscope: [old/**]\n---\n# Use httpx\n\n## Decision\n\nUse it.\n"
    file = project.write("docs/adr/0001-use-httpx.md", text)
    project.write("src/a.py", "")
    project.json("inbox", "keep", propose(project, DISTILLED | {"rules": []}))
    (project.root / ".git/adrl/answers-v1.json").unlink()
    assert "## Decision\n\nUse it.\n" in file.read_text() and take(project) is None


@pytest.mark.parametrize("recipe", recipes(), ids=lambda recipe: recipe["target"])
def test_each_recipe_flags_its_example(recipe):
    rule = Rule("pattern", recipe["target"], language=recipe["language"])
    files = (f"a.{suffix}" for suffix in SUFFIXES.split())
    file = next(each for each in files if language_of(each) == recipe["language"])
    assert example_hits(rule, file, recipe["flags"] + "\n")
    assert not example_hits(rule, file, "x\n")


def test_a_record_whose_distillation_was_reverted_waits_again(undistilled):
    undistilled.json("inbox", "keep", propose(undistilled))
    undistilled.git("checkout", ".")
    assert undistilled.json("inbox", "keep", propose(undistilled))["changed"]


def test_a_request_can_be_read_without_json_and_a_record_cannot_forge_its_parts(undistilled):
    lines = undistilled.run("assist", "next").out.split("\n")
    assert any(line.strip().startswith("All HTTP calls") for line in lines)
    assert [line for line in lines if line.startswith("## ")] == ["## material", "## answer_schema"]


def test_a_rule_that_holds_a_secret_is_refused(undistilled):
    token = "ghp_" + "Zq8Lk2Xv9Rt4Wn7Bc1Md5Hs3Jf6Gp0Ya8Ue2"
    bad = {"file": "src/a.py", "text": token}
    rule = RULE | {"kind": "text", "target": token, "violates": bad}
    result = send(undistilled, take(undistilled), {"rules": [rule]})
    assert not result["accepted"] and token not in json.dumps(result)


def test_an_empty_answer_leaves_the_record_linked_to_its_code(undistilled):
    before = undistilled.json("code", 1)["files"]
    undistilled.json("inbox", "keep", propose(undistilled, {}))
    assert undistilled.json("code", 1)["files"] == before != []


@pytest.mark.parametrize(
    ("text", "status"),
    [('{"rules": [', 1), ("Here:\n```json\n{}\n```", 0), ("", 1)],
)
def test_an_answer_is_found_in_its_text_or_refused_as_any_other(undistilled, text, status):
    start = take(undistilled)["id"][:-2]
    run = undistilled.run("assist", "answer", start, "--input", "-", "--json", stdin=text)
    assert (run.status, len(run.json["problems"])) == (status, status)


def test_a_whole_sentence_is_a_quote_however_short(undistilled):
    rules = [RULE | {"quote": quote} for quote in ("Use httpx", "not use")]
    undistilled.json("edit", 1, "--rationale", "Use httpx.")
    result = send(undistilled, take(undistilled), {"rules": rules})
    assert [problem["where"] for problem in result["problems"]] == ["rules.1.quote"]


def test_on_a_terminal_a_proposal_is_shown_with_its_hits_and_kept_in_part(undistilled, monkeypatch):
    propose(undistilled)
    monkeypatch.setattr("click.getchar", lambda: "w")
    monkeypatch.setattr("click.prompt", lambda text: "check1, scope")
    monkeypatch.setattr("sys.stdout", shown := io.StringIO())
    review_on_terminal(App({"as_json": False, "folder": None}))
    assert "src/old.py:1: requests" in shown.getvalue()
    record = undistilled.json("show", 1)
    assert record["checks"] == record["scope"] == [] and undistilled.json("rule", "list")
