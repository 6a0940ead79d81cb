"""The same checks through the hooks, the reports, MCP and an LLM."""

import json
import subprocess
import sys

import pytest

from lifecycle.hooks.edits import on_edit
from lifecycle.hooks.reminders import on_prompt
from lifecycle.mcp.code_tools import CodeTools
from lifecycle.mcp.project import Project as Server


@pytest.fixture
def decided(project):
    project.add("Replace Moment.js with Luxon", "accepted", scope=["src/**"])
    project.add(
        "Keep <b>one</b> | client",
        "accepted",
        decision="Never log a customer's address.",
        scope=["src/**"],
    )
    project.json("rule", "add", 2, "--forbid-dependency", "axios")
    project.commit()
    return project


def test_an_edit_is_told_of_and_denied_only_if_the_project_opts_in(decided):
    def check(after, before="", name="src/a.ts"):
        edit = {"file_path": str(decided.write(name, before)), "content": after}
        payload = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": edit}
        return on_edit(payload, decided.service.workspace)

    assert "ADR-0002" in check('import "axios"').for_agent
    decided.write(".adrl.toml", "[enforce]\ndeny_edits = true\n")
    assert "--supersedes" in check('import "axios"').denial
    assert not check('import "moment"').denial
    assert "Replace Moment.js with Luxon" in check('import "moment"').for_agent
    assert not any(check('import "axios"\nfoo(', before='import "axios"'))
    assert not any(check('import "axios"', name="../elsewhere.ts"))


@pytest.mark.parametrize(
    ("prompt", "record"),
    [
        ("Add moment to format the dates", "ADR-0001"),
        ("The dates look wrong. Could we use MomentJS here?", "ADR-0001"),
        ("npm install axios and call the API", "ADR-0002"),
        ("Wait a moment before you retry", ""),
        ("Remove the last traces of Moment.js", ""),
        ("Don't use axios for this", ""),
        ("Use Luxon instead of Moment.js", ""),
        ("Why did we drop Moment.js?", ""),
    ],
)
def test_a_prompt_that_asks_for_a_dead_end_is_told_so(decided, prompt, record):
    payload = {"prompt": prompt, "session_id": "s", "cwd": str(decided.root)}
    told = on_prompt(payload, decided.service.workspace)
    assert [json.loads(line)["id"] for line in told.splitlines()[1:]] == [record] * bool(record)
    assert not on_prompt(payload, decided.service.workspace)


@pytest.fixture
def changed(decided):
    decided.write("src/a b.ts", 'import "axios"\nimport "moment"\nlog(customer.address)\n')
    decided.write("src/c.ts", 'import "axios" // adrl: allow ADR-0002 [for](now)\n')
    return decided


def test_sarif_places_each_finding(changed):
    run = changed.run("enforce", "--format", "sarif")
    (report,) = run.json["runs"]
    rules = report["tool"]["driver"]["rules"]
    assert run.status == 1
    assert [(rules[r["ruleIndex"]]["id"], r["level"]) for r in report["results"]] == [
        ("ADR-0002/forbidden_dependency", "error"),
        ("ADR-0001/dead_end", "warning"),
    ]
    place = report["results"][1]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == ("src/a%20b.ts", {"startLine": 2})


def test_markdown_lists_the_decisions_and_keeps_text_as_text(changed):
    page = changed.run("enforce", "--format", "markdown").out
    assert "| ADR-0002 | Keep &lt;b&gt;one&lt;/b&gt; \\| client | accepted | scope |" in page
    assert "| ADR-0002 | src/c.ts:1 | \\[for\\](now) |" in page
    assert "1 error, 1 warning, 1 waived" in page


def test_github_gets_annotations(changed, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert (
        "\n::error file=src/a b.ts,line=1,title=forbidden_dependency::"
        in changed.run("enforce").out
    )


def test_mcp_and_the_library_answer_as_the_command_does(changed):
    tools = CodeTools(Server(changed.root))
    expected = changed.run("enforce", "--json").json
    assert tools.enforce()["findings"] == changed.service.enforce().findings == expected["findings"]
    assert tools.change_rule("1", "import", "dayjs")["changed"]
    assert tools.rules()["rules"] == changed.json("rule", "list")
    assert [rule["target"] for rule in tools.rules("1", suggested=True)["rules"]] == ["Moment.js"]


def test_a_long_mcp_result_says_what_it_leaves_out(changed):
    changed.write("src/z.ts", 'import "axios"\n' * 500)
    result = CodeTools(Server(changed.root)).enforce()
    assert len(json.dumps(result)) < 21_000
    assert {each["severity"] for each in result["findings"]} == {"error"}
    assert len(result["findings"]) + result["omitted"]["findings"] == 502


def test_a_check_loads_no_model_library(changed):
    changed.run("enforce")
    script = (
        "from lifecycle.cli.main import main; import sys; main(['enforce']); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ast_grep_py" in done.stdout
    assert not {"pydantic", "yaml", "asyncio"} & set(done.stdout.split())
