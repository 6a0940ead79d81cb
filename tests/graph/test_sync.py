import asyncio
import datetime as dt
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support import Project

FACTS = "MATCH (a:Decision)-[e:RELATES_TO]->(b) RETURN a.adr_id, e.name, coalesce(b.adr_id, b.name)"
EVERYTHING = "MATCH (n) OPTIONAL MATCH (n)-[e]->() RETURN n.uuid, coalesce(e.uuid, '')"


def counts(report):
    return report["added"], report["updated"], report["unchanged"]


def ids(hits):
    return [hit["id"] for hit in hits]


def test_a_record_has_edges_to_its_sources_and_its_links(project, graph, server):
    project.write(".adrl.toml", '[graph]\nproject = "shop"\n')
    project.add("Use MongoDB", "accepted")
    project.add("Use Kafka", "accepted", source_task_id="T-1", source_feature_id="F-1")
    project.add("Use SQL", "accepted", supersedes="ADR-0001", source_epic_id="E-1")
    project.add("Use NATS", supersedes="ADR-0002", related_adrs=["ADR-0003", "ADR-0099"])
    graph("sync")
    assert {
        ("ADR-0001", "DECIDED_IN", "shop"),
        ("ADR-0002", "DECIDED_FOR_TASK", "T-1"),
        ("ADR-0002", "DECIDED_FOR_FEATURE", "F-1"),
        ("ADR-0003", "DECIDED_FOR_EPIC", "E-1"),
        ("ADR-0003", "SUPERSEDES", "ADR-0001"),
        ("ADR-0004", "PROPOSES_TO_SUPERSEDE", "ADR-0002"),
        ("ADR-0004", "RELATED_TO", "ADR-0003"),
    } <= set(server.cypher(FACTS))
    assert ids(graph("search", "--task", "t-1")) == ids(graph("search", "--feature", "F-1"))
    assert ids(graph("search", "use", "--task", "T-1", "--limit", 1)) == ["ADR-0002"]


def test_a_decision_stops_being_current_when_it_is_retired(project, graph, server):
    current = (
        "MATCH (a)-[e:RELATES_TO {name: 'DECIDED_IN'}]->()"
        " WHERE e.valid_at IS NOT NULL AND e.invalid_at IS NULL RETURN a.adr_id"
    )
    project.add("Use MongoDB", "accepted")
    project.add("Use SQL", supersedes="ADR-0001")
    project.add("Use paper", "rejected")
    project.write("docs/decisions/0004-old.md", "# 4. Undated\n\n## Status\n\nDeprecated\n")
    graph("sync")
    assert server.cypher(current) == [("ADR-0001",)]
    project.service.accept_adr(2)
    assert counts(graph("sync")) == (0, 2, 2)
    assert server.cypher(current) == [("ADR-0002",)]
    assert "PROPOSES_TO_SUPERSEDE" not in str(server.cypher(FACTS))


def test_sync_is_incremental_and_idempotent_and_status_shows_the_lag(project, graph, server):
    project.add("Use Kafka", "accepted", source_task_id="T-1")
    project.add("Use SQL")
    assert graph("status")["missing"] == ["ADR-0001", "ADR-0002"]
    assert graph("search", "kafka") == []
    assert counts(graph("sync")) == (2, 0, 0)
    before = server.cypher(EVERYTHING)
    assert (counts(graph("sync")), counts(graph("sync", "--rebuild"))) == ((0, 0, 2), (0, 2, 0))
    assert server.cypher(EVERYTHING) == before
    project.service.edit_adr(2, {"decision": "Invoices live in CockroachDB."})
    assert (graph("status")["stale"], graph("status")["current"]) == (["ADR-0002"], 1)
    assert counts(graph("sync")) == (0, 1, 1)
    assert ids(graph("search", "cockroachdb"))[0] == "ADR-0002"


def test_renumbering_is_followed_but_removal_needs_prune(project, graph, server):
    project.add("Use Kafka", "accepted")
    project.add("Use SQL", "accepted", source_task_id="T-2")
    project.add("Use Redis", "accepted")
    graph("sync")
    first, second, third = sorted(project.folder.glob("000*"))
    first.rename(first.with_name("0009-use-kafka.md"))
    second.unlink()
    third.write_text(third.read_text() + "\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    report = graph("sync")
    assert (report["renumbered"], report["orphaned"]) == (["ADR-0001"], ["ADR-0002"])
    assert graph("sync", "--prune")["removed"] == ["ADR-0002"]
    episodes = server.cypher("MATCH (n:Episodic) RETURN n.name")
    assert episodes == [("adr_ADR-0003",), ("adr_ADR-0009",)]
    assert server.cypher("MATCH (n:Task) RETURN n.name") == []


def test_two_projects_share_a_server_without_touching_each_other(project, graph, tmp_path):
    other = Project(tmp_path / "elsewhere" / project.root.name)
    other.git("init", "-q")
    project.add("Queue with Kafka", "accepted", source_task_id="T-1")
    other.add("Queue with RabbitMQ", "accepted", source_task_id="T-1")
    graph("sync")
    graph("sync", project=other)

    def titles(*arguments):
        return sorted(hit["title"] for hit in graph("search", *arguments))

    assert titles("message broker queue") == titles("--task", "T-1") == ["Queue with Kafka"]
    assert titles("queue", "--all") == ["Queue with Kafka", "Queue with RabbitMQ"]
    next(project.folder.glob("0001*")).unlink()
    graph("sync", "--prune")
    assert titles("--task", "T-1", "--all") == ["Queue with RabbitMQ"]


def test_a_server_killed_mid_sync_is_caught_up_by_the_next(project, graph, server, monkeypatch):
    from lifecycle.graph import store, sync

    for number in range(1, 6):
        text = (
            f"# {number}. Rule {number}\n\n## Status\n\nAccepted\n\nAmends ADR-{number % 5 + 1}\n"
        )
        project.write(f"docs/decisions/000{number}-rule.md", text)
    graph("sync")
    whole = server.cypher(EVERYTHING)
    server.redis.flushall()
    save, batches = store.add_nodes_and_edges_bulk, []

    async def save_then_die(*arguments):
        await save(*arguments)
        batches.append(arguments)
        if len(batches) == 2:
            server.redis.save()
            server.kill()

    monkeypatch.setattr(sync, "_BATCH", 2)
    monkeypatch.setattr(store, "add_nodes_and_edges_bulk", save_then_die)
    error = graph("sync")["error"]
    server.start()
    assert error["code"] == "graph_unavailable"
    assert "s3cret" not in json.dumps(error)
    assert graph("status")["current"] == 2
    assert graph("sync")["unchanged"] == 2
    assert server.cypher(EVERYTHING) == whole


def test_a_plain_graphiti_client_finds_a_record_and_its_task_edge(project, graph, server):
    from graphiti_core.search.search_config_recipes import NODE_HYBRID_SEARCH_RRF

    project.add("Use PostgreSQL", "accepted", source_task_id="TASK-42")
    graph("sync")

    async def ask():
        async with server.client() as client:
            nodes = await client.search_("PostgreSQL", NODE_HYBRID_SEARCH_RRF, group_ids=["adrs"])
            edges = await client.search("TASK-42", group_ids=["adrs"])
            now = dt.datetime.now(dt.UTC)
            return nodes.nodes, edges, await client.retrieve_episodes(now, group_ids=["adrs"])

    nodes, edges, (episode,) = asyncio.run(ask())
    assert nodes[0].name == "ADR-0001: Use PostgreSQL"
    assert (edges[0].name, edges[0].source_node_uuid) == ("DECIDED_FOR_TASK", nodes[0].uuid)
    assert episode.name == "adr_ADR-0001"
    assert json.loads(episode.content)["source_task_id"] == "TASK-42"


def test_text_stays_text_in_the_graph(project, graph):
    title = "Quote \" ' \\ $x `y` }) DETACH DELETE n // 日本語"
    project.add(title, "accepted", source_task_id="'\"})")
    graph("sync")
    for query in (title, "quote (@group_id:*) | -~%", "quote " * 500, "quote \udcff"):
        assert [hit["title"] for hit in graph("search", query)] == [title]
    assert ids(graph("search", "--task", "'\"})")) == ["ADR-0001"]
    assert graph("search", "?!") == graph("search", "quote", "--status", "rejected") == []


def test_the_embedded_graph_lasts_between_commands_and_leaves_no_server(project, server):
    from lifecycle.graph.settings import embedded_file

    project.add("Use MongoDB", "accepted", source_task_id="T-1")
    assert "1 added" in project.run("graph", "sync").out
    project.add("Use PostgreSQL", "accepted", supersedes="ADR-0001")
    assert "Not in the graph: ADR-0002" in project.run("graph", "status").out
    project.json("graph", "sync")
    assert "superseded" in project.run("graph", "search", "--task", "T-1").out
    assert ids(project.json("graph", "search", "relational SQL database"))[0] == "ADR-0002"
    pidfile = json.loads(embedded_file().with_suffix(".db.settings").read_text())["pidfile"]
    assert not os.path.exists(pidfile)


def test_a_prefix_gives_a_group_of_its_own(project, graph, server):
    project.write(".adrl.toml", '[graph]\ngroup_prefix = "team-a"\n')
    project.add("Use Kafka")
    assert graph("sync")["group"] == "team-a_adrs"
    assert server.cypher("MATCH (n:Episodic) RETURN n.group_id", "team-a_adrs") == [
        ("team-a_adrs",)
    ]
    assert ids(graph("search", "kafka")) == ["ADR-0001"]


def test_vectors_of_another_size_are_kept_out(project, graph, tmp_path, monkeypatch):
    other = Project(tmp_path / "other")
    for each in (project, other):
        each.add("Use Kafka")
    graph("sync")
    monkeypatch.setenv("ADRL_EMBEDDING_DIMENSIONS", "384")
    assert graph("sync", project=other)["error"]["code"] == "embedding_mismatch"
    assert ids(graph("search", "kafka", "--all", project=other)) == ["ADR-0001"]
    assert counts(graph("sync")) == (0, 1, 0)


def test_a_newer_format_is_left_alone(project, graph, server):
    project.add("Use Kafka")
    graph("sync")
    server.cypher("MATCH (n:Decision) SET n.adrl_format = 2 RETURN 1")
    assert graph("sync", "--rebuild")["error"]["code"] == "newer_format"


def test_without_a_model_the_graph_matches_words(project, graph, monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError

    project.add("Use Kafka")
    project.add("Use Redis")
    with monkeypatch.context() as patch:
        patch.delenv("ADRL_MODEL")
        patch.setattr("huggingface_hub.hf_hub_download", offline)
        graph("sync")
        assert ids(graph("search", "kafka")) == ["ADR-0001"]
    assert counts(graph("sync")) == (0, 2, 0)


def test_embeddings_can_come_from_an_endpoint(project, graph, monkeypatch):
    from tests.graph.servers import word_vector

    models = []

    class Embeddings(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            models.append((self.path, asked["model"]))
            data = [{"embedding": word_vector(text)} for text in asked["input"]]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

    project.add("Use Kafka")
    monkeypatch.setenv("ADRL_EMBEDDING_MODEL", "small")
    assert graph("sync")["error"]["code"] == "bad_config"
    with HTTPServer(("127.0.0.1", 0), Embeddings) as endpoint:
        threading.Thread(target=endpoint.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{endpoint.server_port}/v1")
        try:
            graph("sync")
            assert ids(graph("search", "kafka")) == ["ADR-0001"]
        finally:
            endpoint.shutdown()
    assert models == [("/v1/embeddings", "small")] * 2


def test_a_damaged_embedded_graph_is_set_aside_and_filled_again(project, server):
    from lifecycle.graph.settings import embedded_file

    project.add("Use Kafka")
    embedded_file().parent.mkdir(parents=True)
    embedded_file().write_text("damaged")
    result = project.run("graph", "sync")
    assert "1 added" in result.out
    assert "falkor.db.damaged" in result.err
    assert embedded_file().with_suffix(".db.damaged").read_text() == "damaged"


def test_vectors_that_say_nothing_neither_find_nor_bury_a_record(project, graph, server):
    project.add("Use Kafka", decision="Events go through Kafka.")
    project.add("Stream events with a log", decision="Kafka and Pulsar were tried.")
    project.add("استخدام قاعدة البيانات", decision="قررنا استخدام التخزين المؤقت")
    graph("sync")
    assert sorted(ids(graph("search", "kafka"))) == ["ADR-0001", "ADR-0002"]
    server.cypher("MATCH (n:Decision) SET n.embedder = 'another model'")
    assert ids(graph("search", "pulsar")) == ["ADR-0002"]
    assert graph("search", "kafkaesque") == []
