import os
import sqlite3

import pytest

from lifecycle import AdrlError, BadInput
from lifecycle.records.catalog import Catalog


def nygard(number, title, status="Accepted"):
    return f"# {number}. {title}\n\n## Status\n\n{status}\n\n## Decision\n\nDo it.\n"


def listed(project):
    return [(row["id"], row["status"]) for row in project.json("list")]


@pytest.mark.parametrize(
    "name", ["7", "0007", "ADR-0007", "adr-7", "0007-café.md", "0007-CAFÉ", "doc/adr/0007-café.md"]
)
def test_spellings_of_an_id(project, name):
    project.write("doc/adr/0007-café.md", nygard(7, "Café"))
    project.write("doc/adr/0017-other.md", nygard(17, "Other"))
    assert project.json("show", name)["id"] == "ADR-0007"


@pytest.mark.parametrize("name", ["1", "caf", "", "../0007-café.md", "%", "\0", "9" * 40])
def test_part_of_an_id_names_nothing(project, name):
    project.write("doc/adr/0007-café.md", nygard(7, "Café"))
    assert project.service.get_adr(name) is None


def test_shared_number_makes_paths_the_ids_until_it_is_freed(project):
    project.write("doc/adr/0001-a.md", nygard(1, "A"))
    assert listed(project) == [("ADR-0001", "accepted")]
    twin = project.write("doc/adr/0001-b.md", nygard(1, "B"))
    assert [id for id, _ in listed(project)] == ["0001-a.md", "0001-b.md"]
    with pytest.raises(BadInput, match=r"0001-a\.md or 0001-b\.md"):
        project.service.get_adr(1)
    twin.unlink()
    assert listed(project) == [("ADR-0001", "accepted")]


def test_edit_that_keeps_size_and_time_is_seen(project, monkeypatch):
    monkeypatch.setattr("lifecycle.records.indexing._SETTLE_NS", 0)
    file = project.write("doc/adr/0001-a.md", nygard(1, "A"))
    listed(project)
    before = file.stat()
    file.write_text(nygard(1, "A", "Rejected"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert listed(project) == [("ADR-0001", "rejected")]


def test_unreadable_file_is_named_and_keeps_its_number(project):
    project.write("doc/adr/0001-a.md", nygard(1, "A"))
    project.write("doc/adr/0002-binary.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01")
    project.write("doc/adr/0003-huge.md", b"x" * (5 * 2**20 + 1))
    run = project.run("list", "--json")
    assert (run.status, len(run.json)) == (0, 1)
    assert "0002-binary.md" in run.err and "0003-huge.md" in run.err
    with pytest.raises(AdrlError, match="5 MB"):
        project.service.get_adr(3)
    assert project.add() == "ADR-0004"


def test_successor_that_only_the_newer_record_names_is_found(project):
    project.write("doc/adr/0001-a.md", nygard(1, "A", "Superseded"))
    project.write("doc/adr/0002-b.md", nygard(2, "B", "Accepted\n\nSupersedes [1. A](0001-a.md)"))
    assert project.json("list")[0]["superseded_by"] == ["ADR-0002"]


@pytest.mark.parametrize("damage", ["rubbish", "truncated", "version", "row", "table", "folder"])
def test_damaged_index_is_not_trusted(project, damage):
    project.add()
    expected = project.json("show", 1)
    file = project.service.workspace.cache_dir / "index.db"
    statements = {
        "version": "UPDATE files SET title = 'Old'; PRAGMA user_version = 1",
        "row": "UPDATE files SET fields = '{'",
        "table": "DROP TABLE links",
    }
    if damage in statements:
        db = sqlite3.connect(file)
        db.executescript(statements[damage])
        db.close()
    elif damage == "folder":
        file.unlink()
        file.mkdir()
    else:
        file.write_bytes(b"rubbish" * 999 if damage == "rubbish" else file.read_bytes()[:5000])
    assert project.json("show", 1) == expected


def test_reading_writes_nothing_in_the_project(project):
    assert project.json("list") == []
    assert os.listdir(project.root) == [".git"]
    project.write("doc/adr/0001-a.md", nygard(1, "A"))
    before = project.snapshot()
    for command in (["list"], ["show", 1], ["search", "it"], ["history", 1]):
        project.json(*command)
    assert project.snapshot() == before


def test_links_and_pipes_in_the_folder_are_not_followed(project, tmp_path):
    project.write("doc/adr/0001-a.md", nygard(1, "A"))
    (tmp_path / "secret.md").write_text(nygard(2, "Secret"))
    (project.folder / "0002-secret.md").symlink_to(tmp_path / "secret.md")
    (project.folder / "loop").symlink_to(project.folder)
    os.mkfifo(project.folder / "0003-pipe.md")
    run = project.run("list", "--json")
    assert len(run.json) == 1
    assert "0002-secret.md" in run.err and "0003-pipe.md" in run.err


def test_catalog_and_files_agree(project):
    outcome = project.service.accept_adr(project.add("B", supersedes=project.add("A")))
    with Catalog(project.service.workspace) as catalog:
        assert catalog.record(outcome.record.path).items() <= outcome.as_json().items()


def test_sub_folder_that_becomes_a_link_leaves_the_catalog(project, tmp_path):
    project.write("doc/adr/0001-a.md", nygard(1, "A"))
    inner = project.write("doc/adr/team/0002-b.md", nygard(2, "B")).parent
    assert len(listed(project)) == 2
    inner.symlink_to(inner.rename(tmp_path / "outside"))
    assert listed(project) == [("ADR-0001", "accepted")]


def test_id_with_the_prefix_of_a_series(project):
    project.write("doc/adr/SEC-001-a.md", nygard(1, "A"))
    project.write("doc/adr/API-001-b.md", nygard(1, "B"))
    assert project.json("show", "sec-001")["file"] == "SEC-001-a.md"
    assert project.service.get_adr("EC-001") is None
