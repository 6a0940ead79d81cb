import asyncio
import signal
import socket
import subprocess
import sys
import time

import pytest
from filelock import FileLock

from lifecycle import ADREntity, AdrlError, ADRService
from lifecycle.graph import link

EPISODES = "MATCH (n:Episodic) RETURN n.name"
DONE = "MATCH (n:Decision) WHERE n.digest IS NOT NULL RETURN n.adr_id"


@pytest.fixture
def silent_port():
    """A server that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_a_client_gets_each_write_without_being_asked(project, server):
    async def scenario():
        async with server.client() as client, asyncio.timeout(60):
            service = ADRService(client)
            await service.create_adr(ADREntity(title="Dry"), dry_run=True)
            await service.record_decision("Use Kafka", "Events go to Kafka", "Replay", "T-1")
            while not server.cypher(DONE):
                await asyncio.sleep(0.02)
            await service.supersede_adr(1, ADREntity(title="Use NATS", decision="NATS"))
            return await service.sync()

    assert asyncio.run(scenario())["records"] == 2
    assert server.cypher(EPISODES) == [("adr_ADR-0001",), ("adr_ADR-0002",)]


def test_search_includes_what_only_the_graph_finds(project, graph, server, monkeypatch):
    project.add("Authenticate with OAuth", decision="Users log on through an identity provider.")
    question = "how do people sign in?"
    assert (project.service.search_adrs(question), project.service.sync()) == ([], None)
    monkeypatch.setenv("ADRL_GRAPH_URL", server.url)
    monkeypatch.setattr(link, "SEARCH_SECONDS", 60)

    async def scenario():
        await ADRService().sync()
        # Also from a thread that is running a loop.
        return await ADRService().search_adrs(question), project.service.search_adrs(question)

    assert [[r.id for r in hits] for hits in asyncio.run(scenario())] == [["ADR-0001"]] * 2
    assert project.service.search_adrs(question, "accepted") == []
    assert project.service.search_adrs(question, lexical=True) == []


def test_a_hung_client_holds_up_neither_writes_nor_searches(project, server, monkeypatch):
    monkeypatch.setattr(link, "SEARCH_SECONDS", 0.05)

    async def scenario():
        async with server.client() as client:
            service = ADRService(client)
            server.process.send_signal(signal.SIGSTOP)
            try:
                await service.create_adr(ADREntity(title="Use Kafka"))
                hits = await service.search_adrs("kafka")
            finally:
                server.process.send_signal(signal.SIGCONT)
            await service.sync()
            return hits

    assert [record.id for record in asyncio.run(scenario())] == ["ADR-0001"]
    assert server.cypher(EPISODES) == [("adr_ADR-0001",)]


def test_a_client_whose_server_is_down_fails_only_sync(project, server, caplog):
    async def scenario():
        async with server.client() as client:
            service = ADRService(client)
            server.kill()
            try:
                await service.create_adr(ADREntity(title="Use Kafka"))
                with pytest.raises(AdrlError, match="failed"):
                    await service.sync()
            finally:
                server.start()
            await service.sync()

    asyncio.run(scenario())
    assert server.cypher(EPISODES) == [("adr_ADR-0001",)]


def test_a_script_that_records_and_exits_is_projected(project, server, monkeypatch):
    monkeypatch.setenv("ADRL_GRAPH_URL", server.url)
    script = (
        "import asyncio, sys; from lifecycle import record_decision;"
        "asyncio.run(record_decision('Use Kafka', 'Kafka', 'Replay'));"
        "sys.exit('graphiti_core' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    deadline = time.monotonic() + 300
    while not server.cypher(DONE) and time.monotonic() < deadline:
        time.sleep(0.1)
    with FileLock(project.service.workspace.cache_dir / "graph.lock"):
        assert server.cypher(EPISODES) == [("adr_ADR-0001",)]


def test_a_burst_of_writes_starts_one_sync(project, server, graph, monkeypatch):
    started, popen = [], subprocess.Popen

    def start(command, **options):
        if link.__name__ in command:
            started.append(command)
            command = ["true"]
        return popen(command, **options)

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setenv("ADRL_GRAPH_URL", server.url.replace("s3cret", "wrong"))
    project.add("One")
    project.add("Two")
    assert len(started) == 1
    link.sync_in_background(project.service.workspace)
    assert "failed" in graph("status")["last_failure"]
    project.add("Three")
    assert len(started) == 2
    monkeypatch.setenv("ADRL_GRAPH_URL", server.url)
    link.sync_in_background(project.service.workspace)
    assert (graph("status")["last_failure"], graph("status")["current"]) == (None, 3)


@pytest.mark.parametrize("scheme", ["falkor", "bolt"])
def test_search_answers_when_the_server_does_not(
    project, server, silent_port, scheme, monkeypatch, caplog
):
    project.add("Use Kafka")
    monkeypatch.setenv("ADRL_GRAPH_URL", f"{scheme}://me:s3cret@127.0.0.1:{silent_port}")
    monkeypatch.setattr(link, "SEARCH_SECONDS", 0.05)
    assert [record.id for record in project.service.search_adrs("kafka")] == ["ADR-0001"]
    assert "without the graph" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize("command", [["renumber", "1"], ["check", "--fix"], ["edit", "1"]])
def test_mending_and_editing_start_a_sync_too(project, server, monkeypatch, command):
    project.add("Use Kafka", decision="See [the next](0002-use-nat.md).")
    project.add("Use NATS")
    started = []
    monkeypatch.setattr(link, "start_sync", started.append)
    monkeypatch.setenv("ADRL_GRAPH_URL", server.url)
    monkeypatch.setenv("VISUAL", "sed -i s/next/other/")
    project.json(*command, "--dry-run")
    assert started == []
    project.json(*command)
    assert len(started) == 1
