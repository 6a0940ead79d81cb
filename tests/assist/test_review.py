import json

import pytest

from tests.assist.conftest import OBJECTION, send


def take(project, *flags):
    return project.json("assist", "next", "--kind", "review", *flags)


def test_a_finding_appears_wherever_enforce_reports_and_fails_nothing(changed):
    (finding,) = send(changed, take(changed), {"objections": [OBJECTION]})["findings"]
    assert (finding["line"], finding["basis"], finding["severity"]) == (2, "llm", "warning")
    assert take(changed) is None
    assert changed.json("enforce", "--strict")["findings"] == [finding]
    changed.git("add", "-A")
    assert take(changed, "--staged") is None
    for form in ("text", "sarif", "markdown"):
        assert "It logs the address" in changed.run("enforce", "--staged", "--format", form).out
    changed.write("src/a.py", "def handle(customer):\n    audit()\n")
    assert changed.json("enforce")["findings"] == [] and take(changed)


@pytest.mark.parametrize(("code", "line"), [("-    audit()", 3), ("save(customer)", 3)])
def test_a_removed_or_neighbouring_line_can_be_objected_to(changed, code, line):
    objection = OBJECTION | {"code": code, "quote": "Every handler … before it **returns**"}
    assert send(changed, take(changed), {"objections": [objection]})["findings"][0]["line"] == line


def test_a_deleted_file_is_reviewed(changed):
    (changed.root / "src/a.py").unlink()
    answer = {"objections": [OBJECTION | {"code": "audit()"}]}
    assert send(changed, take(changed), answer)["findings"] == changed.json("enforce")["findings"]


@pytest.mark.parametrize(
    "change",
    [{"adr": "ADR-0009"}, {"quote": "Never write any code."}, {"file": "b.py"}, {"code": "x = 1"}],
)
def test_an_objection_must_rest_on_the_record_and_the_diff(changed, change):
    result = send(changed, take(changed), {"objections": [OBJECTION, OBJECTION | change]})
    assert [each["where"] for each in result["problems"]] == [f"objections.1.{min(change)}"]
    assert changed.json("enforce")["findings"] == []


def test_a_waiver_answers_an_objection(changed):
    changed.write("src/a.py", "log(customer.address)  # adrl: allow ADR-0001 it is hashed\n")
    assert send(changed, take(changed), {"objections": [OBJECTION]})["findings"] == []


def test_only_a_real_change_outdates_a_request(changed):
    request = take(changed)
    changed.write("request.json", json.dumps(request))
    changed.json("init")
    changed.write("answer.json", '{"objections": []}')
    assert changed.json("assist", "answer", request["id"], "--input", "answer.json")["accepted"]
    changed.write("src/a.py", "x = 1\n")
    assert send(changed, request, {"objections": []})["problems"][0]["where"] == "id"


def test_a_branch_is_reviewed_with_its_purpose_and_without_its_secrets(changed):
    changed.git("switch", "-q", "-c", "work")
    changed.write("src/keys.py", 'password = "hunter2-Xk29fj3"\n')
    changed.commit("Log where orders go")
    assert take(changed) is None
    request = changed.json("assist", "next", "--base", "main")
    assert request["material"]["purpose"] == "Log where orders go"
    assert "hunter2" not in json.dumps(request)
    assert send(changed, request, {"objections": [OBJECTION]})["findings"]


def test_among_long_records_the_passage_that_shares_a_name_is_given(project):
    filler = "\n\n".join(
        f"Paragraph {n} tells of the weather and the tides." * 8 for n in range(60)
    )
    for number in range(1, 25):
        rule = "Never call `flushCache()` from a handler.\n\n" if number == 17 else ""
        text = (
            f"# Topic {number}\n\nStatus: accepted\n\n## Decision\n\n{filler}\n\n{rule}{filler}\n"
        )
        project.write(f"docs/adr/{number:04}-topic.md", text)
    project.commit()
    project.write("a.js", "flushCache();\n")
    request = take(project)
    material = request["material"]
    assert "Never call `flushCache()`" in material["records"][0]["text"]
    assert len(material["records"]) + len(material["others"]) == 24

    wanted = material["others"][0].split()[0]
    send(project, request, {"objections": [], "read": [wanted]})
    request = take(project)
    assert [record["id"] for record in request["material"]["records"]] == [wanted]
    send(project, request, {"objections": [], "read": [wanted]})
    assert take(project) is None


def test_a_large_change_and_a_large_folder_make_more_requests_and_lose_nothing(project):
    for number in range(1, 161):
        text = (
            f"# Topic {number} {'of some length ' * 5}\n\nStatus: accepted\n\n## Decision\n\nDo.\n"
        )
        project.write(f"docs/adr/{number:04}-topic.md", text * 1 + "More of it. " * 100)
    project.commit()
    project.write("a.py", "".join(f'value_{n} = "値\\"{n}"\n' for n in range(700)))
    diffs, named = set(), set()
    while request := take(project):
        assert len(json.dumps(request, ensure_ascii=False)) <= 35_000
        material = request["material"]
        diffs.add(material["diff"])
        named |= {r["id"] for r in material["records"]} | {o[:8] for o in material["others"]}
        send(project, request, {"objections": []})
    assert len(diffs) > 1 and "".join(diffs).count("+value_") == 700 and len(named) == 160


def test_an_objection_lapses_when_its_record_is_reworded_or_retired(changed):
    for command in (
        ("edit", 1, "--rationale", "Hashes are fine."),
        ("deprecate", 1, "--reason", "x"),
    ):
        assert send(changed, take(changed), {"objections": [OBJECTION]})["findings"]
        changed.json(*command)
        assert changed.json("enforce")["findings"] == []
