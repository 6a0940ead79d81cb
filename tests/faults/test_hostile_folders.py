import os

import pytest


def test_merge_conflict_is_named_and_never_edited(project):
    project.add()
    project.add("Other")
    project.commit()
    project.git("switch", "-q", "-c", "side")
    project.service.accept_adr(1)
    project.commit()
    project.git("switch", "-q", "main")
    project.service.reject_adr(1, "No")
    project.commit()
    with pytest.raises(AssertionError):
        project.git("merge", "side")
    before = project.snapshot()
    run = project.run("undo", 1, "--reason", "Mistake")
    assert (run.status != 0, "conflict" in run.err, project.snapshot()) == (True, True, before)
    assert [row["id"] for row in project.json("list")] == ["ADR-0002"]
    assert project.run("check").status == 1
    assert project.add("Next") == "ADR-0003"


@pytest.mark.parametrize("link", ["docs", "docs/decisions"])
def test_linked_folder_does_not_lead_a_write_out_of_the_project(project, tmp_path, link):
    (tmp_path / "outside").mkdir()
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(tmp_path / "outside")
    assert project.run("new", "T", "--json").json["error"]["code"] == "outside_folder"
    assert os.listdir(tmp_path / "outside") == []


def test_linked_record_is_not_written_through(project, tmp_path):
    project.add()
    file = next(project.folder.iterdir())
    file.symlink_to(outside := file.rename(tmp_path / "outside.md"))
    content = outside.read_bytes()
    assert project.run("accept", 1).status == 2
    assert outside.read_bytes() == content


def test_dangling_link_at_the_next_name_is_not_written_through(project, tmp_path):
    project.add()
    (project.folder / "0002-t.md").symlink_to(tmp_path / "planted.md")
    assert project.json("new", "T")["file"] == "0003-t.md"
    assert not (tmp_path / "planted.md").exists()
