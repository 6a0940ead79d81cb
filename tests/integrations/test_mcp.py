import asyncio
import json
import os
import sys

import pytest

pytest.importorskip("mcp")

from mcp import Client, MCPError, StdioServerParameters, stdio_client

from lifecycle.mcp.project import Project
from lifecycle.mcp.server import Server

NATS = {
    "title": "Use NATS for order events",
    "decision": "Orders publish their events to NATS.",
    "scope": ["src/orders/**"],
}


class Caller:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return json.loads(result.content[0].text)["error"]


def converse(talk, server):
    async def connected():
        async with Client(server) as client:
            await talk(Caller(client))

    asyncio.run(connected())


def serving(project, *actors, read_only=False):
    return Server(Project(project.root, actors=actors, propose_only=False), read_only=read_only)


def test_over_stdio_an_answer_reaches_a_later_conversation(project, tmp_path):
    project.json("install", "mcp", "--actor", "ralph", "bart", "--full-access")
    entry = json.loads((project.root / ".mcp.json").read_text())["mcpServers"]["adrl"]
    server = StdioServerParameters(
        command=os.path.join(os.path.dirname(sys.executable), entry["command"]),
        args=entry["args"],
        env=os.environ | {"CLAUDE_PROJECT_DIR": str(project.root)},
        cwd=tmp_path,
    )

    async def first(call):
        found = await call("detect", question="Which message queue?", answer="NATS, not Kafka")
        assert found["significant"]
        parts = {name: found[name] for name in ("title", "decision", "alternatives")}
        made = await call("record_decision", **parts, scope=["src/orders/**"])
        assert (made["status"], made["history"][0]["actor"]) == ("proposed", "ralph")
        await call("verdict", id=made["id"], verdict="confirmed", evidence="It held", actor="bart")

    async def later(call):
        (record,) = (await call("context", paths=["src/orders/events.py"]))["records"]
        assert (record["id"], record["status"]) == ("ADR-0001", "accepted")
        assert "NATS" in record["decision"]

    converse(first, stdio_client(server))
    converse(later, stdio_client(server))


def test_every_tool_is_described_and_typed_and_read_only_hides_the_writers(project):
    offered = {}

    async def everything(call):
        for tool in (await call.client.list_tools()).tools:
            assert tool.description
            assert tool.name == "assist_next" or tool.output_schema["properties"]
            offered[tool.name] = tool.annotations.read_only_hint

    async def reading(call):
        names = {tool.name for tool in (await call.client.list_tools()).tools}
        assert names == {name for name, reads in offered.items() if reads} > {"search"}
        assert (await call.client.call_tool("record_decision", NATS)).is_error
        assert (await call("search", query="NATS"))["results"] == []

    converse(everything, serving(project))
    converse(reading, serving(project, read_only=True))
    assert project.snapshot() == {}


def test_a_record_goes_through_its_lifecycle_and_retries_change_nothing(project):
    project.add("Poll the orders table", "accepted")

    async def talk(call):
        assert (await call("record_decision", **NATS, supersedes=[1]))["changed"]
        assert not (await call("record_decision", **NATS, supersedes=[1]))["changed"]
        assert (await call("transition", id=2, event="accept"))["also_changed"] == ["ADR-0001"]
        (old,) = (await call("search", query="poll", status="superseded"))["results"]
        assert old["now_in_force"][0]["id"] == "ADR-0002"
        await call("transition", id=2, event="deprecate", reason="Gone")
        await call("transition", id=2, event="undo", reason="A slip")
        await call("transition", id=2, event="supersede", by=[project.add("Kafka", "accepted")])
        events = [entry["event"] for entry in (await call("get", id="ADR-0002"))["history"]]
        assert events == ["create", "accept", "deprecate", "undo", "supersede"]

    converse(talk, serving(project))


def test_a_refusal_is_a_tool_error_with_the_next_step(project):
    project.add(status="accepted")
    before = project.snapshot()

    async def talk(call):
        error = await call.refused("transition", id=1, event="reject", reason="No")
        assert "deprecate" in error["allowed"]
        assert error["hint"]
        assert (await call.refused("get", id=9))["code"] == "not_found"
        assert (await call.refused("context"))["code"] == "bad_input"
        assert (await call.refused("record_decision", title=" ", decision="x"))["hint"]
        assert "rationale" in (await call.refused("record_decision", **NATS, why="x"))["hint"]

    converse(talk, serving(project))
    assert project.snapshot() == before


def test_a_client_cannot_speak_as_anyone_else_nor_pass_for_the_user(project):
    async def talk(call):
        await call("record_decision", **NATS)
        project.write(".adrl.toml", '[permissions]\naccept = ["tester"]\n')
        error = await call.refused("transition", id=1, event="accept", actor="tester")
        assert error["code"] == "actor_not_allowed"
        await call.refused("transition", id=1, event="accept")

    converse(talk, serving(project))
    record = project.service.get_adr(1)
    assert (record.status, record.author) == ("proposed", "agent")


def test_records_are_resources_and_others_changes_show_at_once(project):
    async def talk(call):
        assert (await call.client.list_resources()).resources == []
        project.write(
            "doc/adr/team/no number.md", "# Use Rust\n\nStatus: accepted\n## Decision\nRust"
        )
        file = project.write("doc/adr/0001-go.md", "# Use Go\n\nStatus: accepted\n")
        listed = (await call.client.list_resources()).resources
        assert [resource.title for resource in listed] == ["Use Go", "Use Rust"]
        file.write_text("# Use Zig\n\nStatus: accepted\n")
        texts = [(await call.client.read_resource(r.uri)).contents[0].text for r in listed]
        assert [text.split("\n")[0] for text in texts] == ["# Use Zig", "# Use Rust"]
        assert (await call("record_decision", **NATS))["id"] == "ADR-0002"
        with pytest.raises(MCPError, match="no record"):
            await call.client.read_resource("adr://records/ADR-0009")

    converse(talk, serving(project))


def test_an_epic_is_planned_and_decided_through_the_tools(project):
    outline = {"title": "Export", "intent": "Export orders", "acceptance_criteria": ["It is fast"]}
    options = [{"id": name, "title": f"Use {name}", "approach": name} for name in ("csv", "orc")]
    scores = dict.fromkeys(("constraints", "farley", "adzic", "debt", "learnings"), 0.8)
    choice = {"option": "csv", "rationale": "Everyone reads it"}

    async def talk(call):
        assert (await call("epic_next"))["id"] is None
        await call("epic_input", id="E1", op="add", input=outline)
        await call("epic_input", id="E1", op="options", input={"options": options})
        assert (await call.refused("epic_signal", id="E1", signal="lisa_ready", input=choice))[
            "hint"
        ]
        for _ in range(3):
            evaluation = {"option": "csv", "viable": True, "scores": scores}
            await call("epic_input", id="E1", op="evaluate", input=evaluation)
        assert "lisa_ready" in [move["signal"] for move in (await call("epic_next"))["allowed"]]
        decided = await call("epic_signal", id="E1", signal="lisa_ready", input=choice)
        assert (decided["state"], decided["adr"]) == ("ready", "ADR-0001")
        assert "Export orders" in (await call("epic_handoff", id="E1"))["text"]
        assert len((await call("epic_show", id="E1"))["options"]) == 2
        assert [epic["id"] for epic in (await call("epic_list"))["epics"]] == ["E1"]

    converse(talk, serving(project, "lisa"))


def test_writes_are_handed_to_the_graph_when_one_is_named(project, monkeypatch):
    synced = []
    monkeypatch.setenv("ADRL_GRAPH_URL", "embedded")
    monkeypatch.setattr("lifecycle.graph.link.start_sync", synced.append)
    converse(lambda call: call("record_decision", **NATS), serving(project))
    assert [workspace.folder for workspace in synced] == [project.folder]


def test_without_the_extra_the_command_says_what_to_install(project, monkeypatch):
    monkeypatch.setattr("lifecycle.cli.install.find_spec", lambda name: None)
    assert project.run("mcp", "--json").json["error"]["code"] == "missing_extra"


def test_a_hint_names_the_tools_argument_and_not_a_flag(project):
    async def talk(call):
        await call("record_decision", **NATS)
        refusal = await call.refused("transition", id=1, event="reject")
        assert refusal["hint"] == "Say why with the argument `reason`."

    converse(talk, serving(project))


def test_no_argument_is_dropped_in_silence(project):
    async def talk(call):
        await call("record_decision", **NATS)
        again = await call("record_decision", **NATS, rationale="It is deployed")
        assert "ADR-0001 already says this, and is proposed" in again["warnings"][-1]
        refusal = await call.refused("transition", id=1, event="reject", reason="No", by=[2])
        assert "takes no `by`" in refusal["message"]
        accepted = await call("transition", id=1, event="accept", reason="Agreed")
        assert accepted["history"][-1]["reason"] == "Agreed"

    converse(talk, serving(project))


def test_a_server_that_only_proposes_neither_accepts_nor_retires(project):
    theirs = project.add(status="accepted")

    async def talk(call):
        made = await call("record_decision", **NATS, supersedes=[theirs])
        names = {tool.name for tool in (await call.client.list_tools()).tools}
        assert names.isdisjoint({"transition", "verdict"}) and "epic_input" in names
        for refusal in (
            await call.refused("transition", id=made["id"], event="accept"),
            await call.refused("transition", id=theirs, event="deprecate", reason="in my way"),
            await call.refused("verdict", id=made["id"], verdict="confirmed", evidence="Trust me"),
        ):
            assert refusal["code"] == "propose_only"

    converse(talk, Server(Project(project.root)))
    assert [record["status"] for record in project.json("list")] == ["accepted", "proposed"]


def test_an_oversized_call_is_refused_before_the_project_is_opened(project, monkeypatch):
    async def talk(call):
        monkeypatch.setattr(Project, "workspace", lambda self: 1 / 0)
        refusal = await call.refused("record_decision", title="Big", decision="word " * 1_200_000)
        assert refusal["code"] == "too_large"

    converse(talk, serving(project))


def test_a_call_is_served_in_the_work_tree_that_the_hook_saw(claude, project, monkeypatch):
    project.commit()
    side = project.worktree("side")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    event = {"tool_name": "mcp__adrl__record_decision", "tool_use_id": "call-1"}
    assert claude.send("PreToolUse", cwd=str(side.root), **event) == {}

    async def talk(call):
        meta = {"claudecode/toolUseId": "call-1"}
        await call.client.call_tool("record_decision", NATS, meta=meta)
        assert (await call("search", query="NATS"))["results"] == []

    converse(talk, serving(project))
    assert [record["title"] for record in side.json("list")] == [NATS["title"]]


def test_a_server_that_is_started_with_no_flag_only_proposes(project):
    async def talk(call):
        names = {tool.name for tool in (await call.client.list_tools()).tools}
        assert "record_decision" in names and not names & {"transition", "verdict", "change_rule"}

    plain = {"command": sys.executable, "args": ["-m", "lifecycle", "mcp"], "env": dict(os.environ)}
    converse(talk, stdio_client(StdioServerParameters(**plain, cwd=project.root)))


def test_the_epic_tools_are_listed_only_where_they_are_of_use(project):
    async def listed(call):
        tools = (await call.client.list_tools()).tools
        return [tool.name for tool in tools if tool.name.startswith("epic_")]

    async def with_a_role(call):
        assert len(await listed(call)) == 6

    async def adding_the_first(call):
        assert await listed(call) == ["epic_input"]
        assert (await call("epic_list"))["epics"] == []
        await call("epic_input", id="E1", op="add", input={"title": "Export", "intent": "CSV"})
        assert len(await listed(call)) == 6

    converse(with_a_role, serving(project, "Lisa"))
    converse(adding_the_first, serving(project))


def test_a_record_has_the_keys_that_show_prints(project):
    project.add()

    async def talk(call):
        assert await call("get", id=1) == project.json("show", 1)

    converse(talk, serving(project))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *((name, {}) for name in ("enforce", "rules", "inbox_list", "discover", "left_behind")),
        ("code", {"id": 1}),
        ("change_rule", {"id": 1, "kind": "import", "target": "pickle"}),
    ],
)
def test_a_result_fits_the_schema_that_is_published(project, tool, arguments):
    project.write("app.py", "")
    project.add(status="accepted", scope=["app.py"])
    project.commit()

    async def talk(call):
        (listed,) = (each for each in (await call.client.list_tools()).tools if each.name == tool)
        assert (await call(tool, **arguments)).keys() >= listed.output_schema["properties"].keys()

    converse(talk, serving(project))
