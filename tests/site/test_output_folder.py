import json

import pytest

from lifecycle.project.files import SITE_MANIFEST
from lifecycle.site.build import _digest
from tests.site.sites import Site, record


def test_a_rebuild_removes_only_its_own_outdated_and_unedited_pages(project):
    files = [record(project, name) for name in ("0001-a", "0002-b", "0003-c")]
    Site(project)
    kept = [project.write(f"public/{name}", "mine") for name in ("CNAME", "records/0002-b.html")]
    files[0].unlink()
    files[1].unlink()
    assert Site(project).report["removed"] == ["records/0001-a.html"]
    assert [file.read_text() for file in kept] == ["mine", "mine"]


def test_the_same_records_give_the_same_bytes(project):
    project.add(tags=["a", "b"], related_adrs=[project.add("Other")])
    Site(project)
    first = project.snapshot()
    Site(project)
    assert project.snapshot() == first


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("public/index.html", "mine", "foreign_file"),
        ("public/records", "mine", "foreign_file"),
        ("public", "mine", "bad_folder"),
        (f"public/{SITE_MANIFEST}", '{"version": 2}', "newer_format"),
    ],
)
def test_a_file_in_the_way_stops_the_build_before_any_write(project, name, content, code):
    project.add()
    project.write(name, content)
    before = project.snapshot()
    run = project.run("site", "public", "--json")
    assert (run.status, run.json["error"]["code"]) == (2, code)
    assert project.snapshot() == before


def test_nothing_is_written_through_a_symbolic_link(project, tmp_path):
    project.add()
    (tmp_path / "elsewhere").mkdir()
    (project.root / "public").mkdir()
    (project.root / "public/records").symlink_to(tmp_path / "elsewhere")
    assert project.run("site", "public").status == 2
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_forged_manifest_cannot_delete_other_files(project):
    names = ("../LICENSE", "CNAME", "records/../../LICENSE")
    files = [project.write(name, "known") for name in ("LICENSE", "public/CNAME")]
    forged = {"version": 1, "files": dict.fromkeys(names, _digest(b"known"))}
    project.write(f"public/{SITE_MANIFEST}", json.dumps(forged))
    assert Site(project).report["removed"] == []
    assert all(file.exists() for file in files)


def test_a_build_that_was_cut_short_can_be_run_again(project, monkeypatch):
    def fill_the_disk(file, data):
        file.write_text("half")
        raise OSError(28, "No space left on device")

    project.add()
    with monkeypatch.context() as faulty:
        faulty.setattr("pathlib.Path.write_bytes", fill_the_disk)
        assert project.run("site", "public").status == 1
    assert "Use PostgreSQL" in Site(project).page("records/*").text
