import errno
import os
from pathlib import Path

import pytest

from tests.check.folders import FOLDER, findings, record
from tests.support import Project


def text(project, name):
    return (project.root / FOLDER / name).read_text()


def test_the_file_its_heading_and_every_link_to_it_move(project):
    record(project, "0001-a.md", "Superseded by [2. Use bus](0002-bus.md)")
    record(project, "0002-bus.md", "Accepted\n\nSupersedes [1. Use a](0001-a.md)")
    body = "See ADR-0002 and [it][b], 2 times, not ADR-0020.\n\n[b]: ./0002-bus.md#status\n"
    record(project, "0003-c.md", body=body)
    project.write(f"{FOLDER}/README.md", "* [2. Use bus](0002-bus.md)\r\n".encode("utf-16"))
    project.write(f"{FOLDER}/index.rst", ".. toctree::\n\n   0001-a\n   0002-bus\n")
    guide = project.write("README.md", "[ADR-0002](doc/adr/0002-bus.md), [x](web/0002-bus.md)\n")
    code = project.write("src/bus.py", "# See ADR-0002\n")
    project.commit()
    result = project.json("renumber", 2)
    assert (result["id"], result["file"], result["changed"]) == ("ADR-0004", "0004-bus.md", True)
    assert not (project.folder / "0002-bus.md").exists()
    assert text(project, "0004-bus.md").startswith("# 4. Use bus\n")
    assert "Superseded by [4. Use bus](0004-bus.md)" in text(project, "0001-a.md")
    assert text(project, "0003-c.md").endswith(body.replace("0002", "0004"))
    index = "* [4. Use bus](0004-bus.md)\r\n".encode("utf-16")
    assert (project.folder / "README.md").read_bytes() == index
    assert text(project, "index.rst").endswith("0001-a\n   0004-bus\n")
    assert guide.read_text() == "[ADR-0004](doc/adr/0004-bus.md), [x](web/0002-bus.md)\n"
    assert code.read_text() == "# See ADR-0002\n"
    assert any("src/bus.py" in warning for warning in result["warnings"])
    assert [each.code for each in findings(project, "HEAD")] == ["unknown_citation"]


@pytest.mark.parametrize(("moved", "now"), [("SPEC-002", "SPEC-003"), ("ADR-002", "ADR-003")])
def test_only_the_ids_of_its_own_series_move(project, moved, now):
    body = "See ADR-002 and SPEC-002: [SPEC-002](SPEC-002-x.md), [ADR-002](ADR-002-x.md).\n"
    for name in ("ADR-001", "ADR-002", "SPEC-001", "SPEC-002"):
        page = f"# {name}: X\n\n## Status\n\nAccepted\n\n## Decision\n\n"
        project.write(f"{FOLDER}/{name}-x.md", page + (body if name.endswith("1") else "Do it.\n"))
    project.commit()
    assert project.json("renumber", moved, "--to", 3)["warnings"] == []
    assert text(project, "ADR-001-x.md").endswith(body.replace(moved, now))
    assert text(project, "SPEC-001-x.md").endswith(body.replace(moved, now))


def test_links_to_another_folders_record_of_that_number_stay(project):
    body = (
        "[ADR-0002](../../web/adr/0002-other.md) https://example.com/0002-b.md\n`02_Glossary.md`\n"
    )
    record(project, "0001-a.md", "Accepted\n\nAmended by ADR-0002", body=body)
    record(project, "0002-b.md")
    project.json("renumber", 2)
    assert text(project, "0001-a.md").endswith(body)
    assert "Amended by ADR-0003" in text(project, "0001-a.md")


def test_after_a_merge_of_two_clones_each_link_follows_its_own_record(project, tmp_path):
    first, second = project.add("First", "accepted"), project.add("Second", "accepted")
    project.commit()
    clone = Project(tmp_path / "clone")
    clone.git("clone", "-q", str(project.root), ".")
    project.add("Ours", "accepted", supersedes=first)
    clone.add("Theirs", "accepted", supersedes=second)
    project.commit()
    clone.commit()
    clone.git("pull", "-q", "--no-rebase", "--no-edit")
    assert clone.run("check").status == 1
    assert clone.run("renumber", 3, "--json").json["error"]["code"] == "ambiguous_id"
    note = clone.write("docs/decisions/README.md", "Read ADR-0003.\n")
    result = clone.json("renumber", "0003-theirs.md")
    assert [row["superseded_by"] for row in clone.json("list")[:2]] == [["ADR-0003"], ["ADR-0004"]]
    assert [clone.service.history(id)[-1].targets for id in (1, 2)] == [
        ("ADR-0003",),
        ("ADR-0004",),
    ]
    assert note.read_text() == "Read ADR-0003.\n"
    assert result["warnings"] == ["docs/decisions/README.md mentions ADR-0003, which was left."]
    assert findings(clone, "origin/main") == []


def test_a_bare_number_follows_the_twin_that_links_back(project):
    record(project, "0001-a.md", "Superseded by ADR-0002")
    record(project, "0002-b.md")
    record(project, "0002-c.md", "Accepted\n\nSupersedes ADR-0001")
    project.json("renumber", "0002-c.md")
    assert "Superseded by ADR-0003" in text(project, "0001-a.md")


def test_a_record_with_its_own_folder_takes_all_of_it_along(project):
    record(project, "0001-a/index.md", body="[b](../0002-b/index.md) ![x](../0002-b/img/x.png)\n")
    record(project, "0002-b/index.md", body="![x](img/x.png)\n")
    project.write(f"{FOLDER}/0002-b/img/x.png", b"\x89PNG\0")
    project.write(f"{FOLDER}/0002-b/.run.sh", "true\n").chmod(0o755)
    assert project.json("renumber", 2, "--to", 12)["file"] == "0012-b/index.md"
    assert sorted(os.listdir(project.folder)) == ["0001-a", "0012-b"]
    assert (project.folder / "0012-b/img/x.png").read_bytes() == b"\x89PNG\0"
    assert os.access(project.folder / "0012-b/.run.sh", os.X_OK)
    assert findings(project) == []


@pytest.mark.parametrize(
    ("names", "to", "expected"),
    [
        (["ADR-007.md"], 12, "ADR-012.md"),
        (["7-a.md"], 12, "12-a.md"),
        (["12-a.md"], 7, "7-a.md"),
        (["1144-a.md", "0263-b.md"], 5, "0005-a.md"),
        (["api/0003-d.md", "api/0001-a.md", "web/0001-b.md", "web/0002-c.md"], 2, "api/0002-d.md"),
    ],
)
def test_the_name_keeps_its_style_and_its_series(project, names, to, expected):
    for name in names:
        record(project, name)
    assert project.json("renumber", names[0], "--to", to)["file"] == expected


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("1", "--to", "2"), "number_taken"),
        (("1", "--to", "3"), "number_taken"),
        (("1", "--to", "-1"), "bad_input"),
        (("1", "--to", "20240101"), "bad_input"),
        (("9", "--to", "2"), "not_found"),
        (("plain.md",), "not_numbered"),
    ],
)
def test_bad_input_changes_nothing(project, arguments, code):
    for name in ("0001-a.md", "0002-b.md", "plain.md"):
        record(project, name)
    record(project, "0003-c.md", body="\0")
    before = project.snapshot()
    run = project.run("renumber", *arguments, "--json")
    assert (run.status, run.json["error"]["code"]) == (2, code)
    assert project.snapshot() == before


def test_a_dry_run_and_a_retry_write_nothing(project):
    project.add()
    before = project.snapshot()
    assert "is now ADR-0002" in project.run("renumber", 1, "--dry-run").out
    assert project.snapshot() == before
    for arguments in ((1, "--to", 5), (5, "--key", "k")):
        first = project.json("renumber", *arguments)
        after = project.snapshot()
        again = project.json("renumber", *arguments)
        assert (again["id"], again["changed"], project.snapshot()) == (first["id"], False, after)
    reasons = [entry.reason for entry in project.service.history(6)]
    assert reasons == ["", "from 1 to 5", "from 5 to 6"]


def test_a_chosen_number_that_another_branch_has_is_warned_of(project):
    record(project, "0001-a.md")
    project.commit()
    record(project.worktree("other"), "0002-b.md")
    assert "0002-b.md" in project.run("renumber", 1, "--to", 2).err


def test_a_failure_midway_leaves_every_file_as_it_was(project, monkeypatch):
    record(project, "0001-a.md", body="[b](0002-b.md)\n")
    record(project, "0002-b.md")
    before, unlink = project.snapshot(), Path.unlink

    def failing(path, **options):
        if path.name == "0002-b.md":
            raise OSError(errno.EIO, "Input/output error")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", failing)
    assert project.run("renumber", 2).status == 1
    assert project.snapshot() == before


def test_an_unreadable_page_is_named_and_left(project):
    body = "<<<<<<< HEAD\nADR-0002\n=======\n>>>>>>> x\n\n<!-- adrl: format 99 -->\n"
    record(project, "0001-a.md", body=body)
    record(project, "0002-b.md")
    assert "0001-a.md" in project.run("renumber", 2).err
    assert text(project, "0001-a.md").endswith(body)


def test_a_generated_site_is_not_reported(project):
    project.add()
    project.json("site", "public")
    project.write("notes.txt", "See ADR-0001")
    [warning] = project.json("renumber", 1, "--to", 12)["warnings"]
    assert "notes.txt" in warning
