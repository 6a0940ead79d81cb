import json
import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from lifecycle import AdrlError
from lifecycle.graph import connection, settings
from lifecycle.graph.settings import embedded_file, graph_url, project_key
from lifecycle.project.workspace import Workspace
from tests.support import Project


def key(root, folder=None):
    return project_key(Workspace.open(root, folder))


@pytest.mark.parametrize(
    "remote",
    [
        "git@example.com:acme/shop.git",
        "https://me:token@example.com/Acme/shop",
        "ssh://git@example.com:22/acme/shop.git/",
    ],
)
def test_every_clone_has_the_same_key(project, remote):
    project.git("remote", "add", "origin", remote)
    assert key(project.root) == "example.com/acme/shop"


def test_the_key_survives_a_worktree_a_new_remote_and_a_move(project):
    first = key(project.root)
    project.commit()
    assert key(project.worktree("feature").root) == first
    project.git("remote", "add", "origin", "git@example.com:acme/shop.git")
    assert key(project.root.rename(project.root.with_name("moved"))) == first


def test_each_package_and_folder_has_its_own_key(project):
    package = Project(project.root / "billing")
    assert len({key(project.root), key(package.root), key(project.root, "other/adr")}) == 3


def test_a_repository_cannot_choose_the_endpoint(project):
    project.write(".adrl.toml", '[graph]\nurl = "embedded"\n')
    assert graph_url(project.service.workspace) == ""


def test_importing_graphiti_reads_no_dotenv_and_turns_telemetry_off(project, falkordb):
    project.write(".env", "ADRL_EMBEDDING_MODEL=theirs\n")
    script = (
        "import os; from lifecycle.graph.settings import import_graphiti; import_graphiti();"
        "from graphiti_core.telemetry import is_telemetry_enabled;"
        "print(os.environ.get('ADRL_EMBEDDING_MODEL'), is_telemetry_enabled())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "None False\n"


@pytest.mark.parametrize("url", ["me:s3cret@nowhere", "falkor://", "bolt://:s3cret@[x", "embeded"])
def test_a_bad_url_is_named_without_its_password(project, monkeypatch, url):
    monkeypatch.setenv("ADRL_GRAPH_URL", url)
    run = project.run("graph", "sync")
    assert (run.status, "bad_graph_url" in run.err, "s3cret" in run.err) == (2, True, False)


@pytest.mark.parametrize("setting", ['group_prefix = "a b"', 'project = "a\\"b"'])
def test_a_bad_name_is_refused(project, setting):
    project.write(".adrl.toml", f"[graph]\n{setting}\n")
    assert project.run("graph", "status", "--json").json["error"]["code"] == "bad_config"


def test_python_3_11_is_told_what_to_do(project, monkeypatch):
    monkeypatch.setattr(
        "lifecycle.graph.settings.sys", SimpleNamespace(version_info=(3, 11), platform="linux")
    )
    (line,) = project.run("graph", "sync").err.splitlines()
    assert "Python 3.12" in line
    assert "ADRL_GRAPH_URL" in line


def test_a_missing_extra_stops_graph_commands_but_no_write(project, server, monkeypatch):
    monkeypatch.setattr(settings, "find_spec", lambda name: None)
    monkeypatch.setenv("ADRL_GRAPH_URL", server.url)
    (line,) = project.run("graph", "sync").err.splitlines()
    assert "`graph` extra" in line
    run = project.run("new", "Use Kafka")
    assert (run.status, "`graph` extra" in run.err) == (0, True)


def test_the_embedded_graph_is_used_by_one_at_a_time(falkordb):
    with (
        connection.running(embedded_file(), 1, pytest.fail),
        pytest.raises(AdrlError, match="Another adrl"),
        connection.running(embedded_file(), 0, pytest.fail),
    ):
        pass


def test_a_graph_command_without_the_extra_says_what_to_install(project):
    script = (
        "import sys; sys.modules['graphiti_core'] = None; from lifecycle.cli.main import main;"
        "main(['graph', 'status', '--json'])"
    )
    environment = os.environ | {"ADRL_GRAPH_URL": "falkor://127.0.0.1:1"}
    out = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert json.loads(out)["error"]["code"] == "missing_extra"


def neo4j_error(project, monkeypatch, port):
    monkeypatch.setenv("ADRL_GRAPH_URL", f"bolt://neo4j:secret@127.0.0.1:{port}")
    error = project.run("graph", "status", "--json").json["error"]
    assert error["code"] == "graph_unavailable"
    return error["message"]


def test_an_unreachable_neo4j_fails_without_the_drivers_retries(project, monkeypatch, caplog):
    with socket.socket() as closed, caplog.at_level("WARNING", "neo4j"):
        closed.bind(("127.0.0.1", 0))
        assert "ServiceUnavailable" in neo4j_error(project, monkeypatch, closed.getsockname()[1])
    assert "retried" not in caplog.text


def test_a_neo4j_that_is_too_old_is_named(project, monkeypatch):
    async def greeting(self):
        return SimpleNamespace(agent="Neo4j/5.9.0")

    monkeypatch.setattr("neo4j.AsyncDriver.get_server_info", greeting)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "5.26 or later" in neo4j_error(project, monkeypatch, closed.getsockname()[1])
