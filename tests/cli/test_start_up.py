"""The everyday writes load nothing that is slow to import."""

import subprocess
import sys

PROGRAM = """
import sys
from lifecycle.cli.main import main
assert main(sys.argv[1:]) == 0
print(*sys.modules)
"""


def modules_loaded_by(project, *arguments):
    command = [sys.executable, "-c", PROGRAM, *arguments, "--json"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return set(done.stdout.splitlines()[-1].split())


def test_new_accept_and_capture_import_neither_pydantic_nor_yaml(project):
    old = project.add("Use RabbitMQ", status="accepted")
    answer = ("--question", "SQL or NoSQL?", "--answer", "PostgreSQL, because we need ACID")
    for arguments in (
        ("new", "Use Kafka", "--decision", "Kafka", "--scope", "src/**", "--supersedes", old),
        ("capture", *answer, "--proposed", "--tag", "storage"),
        ("accept", "2", "3", "--reason", "Agreed"),
    ):
        loaded = modules_loaded_by(project, *arguments)
        assert "lifecycle.records.session" in loaded
        assert not loaded & {"pydantic", "yaml"}, arguments


def test_a_write_says_so_rather_than_index_many_records_for_advice(project, monkeypatch):
    monkeypatch.setattr("lifecycle.service.warnings._MOST_UNINDEXED", 2)
    for title in ("Use Kafka", "Use Vault", "Use Envoy"):
        project.add(title, status="accepted")
    (warning,) = project.json("new", "Log in JSON")["warnings"]
    assert "adrl index" in warning
    project.json("index")
    assert project.json("new", "Sign releases")["warnings"] == []
