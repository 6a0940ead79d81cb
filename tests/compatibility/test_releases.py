"""What each release offered and stored, as tools/record_release.py recorded it, still works."""

import base64
import json
import shutil
from pathlib import Path

import pytest

from tools import record_release

RELEASES = sorted((Path(__file__).resolve().parents[2] / "fixtures/releases").iterdir())

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def lines(file):
    return set(file.read_text().splitlines())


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
    return project


def test_names_arguments_flags_and_tools_are_still_there(project, release):
    now = set(record_release.interface())
    # An argument may become optional.
    now |= {line.replace("=...)", ")") for line in now}
    wanted = {line for line in lines(release / "interface.txt") if not line.endswith("self)")}
    assert sorted(wanted - now) == []


def test_the_same_commands_give_the_same_keys_and_exit_statuses(project, release):
    assert sorted(lines(release / "json-keys.txt") - set(record_release.json_keys())) == []


def test_its_project_opens_whole_and_unchanged(stored, release):
    before = stored.snapshot()
    answers = json.loads((release / "answers.json").read_text())
    for command, old in answers.items():
        new = record_release.run(command)[1]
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
    journal = stored.write(".git/adrl/journal", (release / "journal").read_bytes())
    first = json.loads(journal.read_bytes())["files"][0]
    (journal.parent / first["path"]).write_bytes(base64.b64decode(first["after"]["base64"]))
    [successor] = stored.json("show", 6)["superseded_by"]
    assert stored.json("show", successor)["title"] == "Cache in Redis"
    assert not journal.exists()
