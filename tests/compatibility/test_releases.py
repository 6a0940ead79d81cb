"""What each release stored still opens. `answers.json` holds what that release said about it."""

import base64
import json
import shutil
from pathlib import Path

import pytest

from lifecycle.capture.inbox import Inbox

RELEASES = sorted((Path(__file__).resolve().parents[2] / "fixtures/releases").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def lost(old, new, path=""):
    """Where `new` fails to hold what `old` did. It may hold more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in lost(old[key], new.get(key, ...), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for pair in zip(old, new, strict=True) for each in lost(*pair, f"{path}[]")]
    return [] if old == new else [f"{path}: {old!r} became {new!r}"]


@pytest.fixture
def stored(project, release):
    shutil.copytree(release / "project", project.root, dirs_exist_ok=True)
    if (release / "inbox.json").exists():
        project.write(".git/adrl/inbox.json", (release / "inbox.json").read_bytes())
    return project


def test_its_project_opens_whole_and_unchanged(stored, release):
    before = stored.snapshot()
    answers = json.loads((release / "answers.json").read_text())
    for command, old in answers.items():
        new = stored.json(*command.split())
        if "allowed" in old:
            # A later release may allow more signals.
            assert set(old.pop("allowed")) <= set(new["allowed"])
        assert lost(old, new, command) == []
    assert stored.json("check")["errors"] == 0
    assert stored.snapshot() == before


def test_its_records_and_epics_can_still_be_moved(stored, release):
    assert stored.json("accept", 2, "--key", "once")["changed"] is False
    assert stored.json("undo", 1, "--reason", "REST stays")["status"] == "accepted"
    done = stored.json("epic", "signal", "E2", "ralph_done", "--actor", "ralph")
    assert done["state"] == "implemented"
    assert [note["text"] for note in done["notes"]] == ["It survived a restart"]


def test_a_write_that_it_left_half_made_is_finished(stored, release):
    body = json.loads((release / "journal").read_bytes())
    if "positions" in body:
        # It was recorded in another repository, which would count as git having moved.
        body["positions"] = [stored.service.workspace.git.position()]
    journal = stored.write(".git/adrl/journal", json.dumps(body))
    for at, file in enumerate(body["files"]):
        path = journal.parent / file["path"]
        if at == 0:
            path.write_bytes(base64.b64decode(file["after"]["base64"]))
        elif "token" in body:
            path.with_name(f".{body['token']}-{at}.adrl-tmp").touch()
    [successor] = stored.json("show", 6)["superseded_by"]
    assert stored.json("show", successor)["title"] == "Cache in Redis"
    assert not journal.exists()


def test_stored_rules_bind_and_a_stored_inbox_can_be_reviewed(project):
    release = RELEASES[0].with_name("1c9cc49")
    shutil.copytree(release / "project", project.root, dirs_exist_ok=True)
    project.write(".git/adrl/inbox.json", (release / "inbox.json").read_bytes())
    project.write("src/api/server.py", "import xmlrpc\n")
    [finding] = project.run("enforce", "--json").json["findings"]
    assert (finding["adr"], finding["severity"]) == ("ADR-0002", "error")
    [kept] = project.service.inbox_keep(["in-7285b2ed"])
    assert kept.outcome.record.title == "Queue imports in RabbitMQ"
    assert kept.outcome.record.scope == ["src/imports/**"]
    inbox = Inbox(project.service.workspace)
    assert inbox.was_dropped("Use tabs instead of spaces in Makefiles")
    assert not inbox.was_dropped("Use spaces instead of tabs in Makefiles")
