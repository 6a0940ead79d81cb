import base64
import os

import pytest

from lifecycle.site import addresses
from tests.site.sites import HOSTILE_SVG, PNG, SECRET, Site, record, write_hostile

PAGES = ("index", "timeline", "graph")


@pytest.mark.parametrize(
    "address",
    [
        "sub/0002-b%20c.md#why",
        "./sub/0002-b%20c#why",
        "sub/0002-b%20c.html#why",
        "../decisions/sub/0002-b%20c.md?plain=1#why",
        "/docs/decisions/sub/0002-b%20c.md#why",
        "/decisions/sub/0002-b%20c/#why",
    ],
)
def test_a_link_to_a_record_leads_to_its_page(project, address):
    record(project, "0001-a", f"As [that one]({address}) explains.")
    record(project, "sub/0002-b c", "## Why\n\nIt is quick.")
    site = Site(project)
    assert "../records/sub-0002-b-c.html#why" in site.page("records/0001*").values("a", "href")
    assert "Mentioned byADR-0001" in site.page("records/sub*").text


def test_sphinx_labels_lead_across_records(project):
    project.write("docs/decisions/0001-a.rst", ".. _First:\n\nUse A\n=====\n\nText.\n")
    project.write("docs/decisions/0002-b.rst", "Use B\n=====\n\nAs :ref:`first` has it.\n")
    assert (
        'As <a href="../records/0001-a.html">Use A</a>' in Site(project).page("records/0002*").html
    )


def test_images_anywhere_in_the_repository_are_copied_under_their_true_kind(project):
    project.write("art/flow chart.html", PNG)
    record(project, "0001-a", "![Flow](../../art/flow%20chart.html?raw=true)")
    site = Site(project)
    (source,) = site.page("records/*").values("img", "src")
    assert source.endswith(".png")
    assert (site.folder / "records" / source).read_bytes() == PNG


def test_guides_and_pdfs_in_the_folder_are_published_with_the_record(project):
    project.write("docs/decisions/README.md", "# Guide\n\n[Form](template.md) [All](.)")
    project.write("docs/decisions/template.md", b"\0\1\2" * 50)
    project.write("docs/decisions/study.pdf", "%PDF-1.7")
    record(project, "0001-a", "[Guide](README.md) [Study](study.pdf)")
    site = Site(project)
    assert sorted(file.name.split("-")[0] for file in site.folder.glob("files/*")) == [
        "readme",
        "study",
        "template",
    ]
    assert [page.broken_addresses() for page in site.pages() if page.broken_addresses()] == []


def test_other_files_are_never_published_but_can_link_to_the_source(project):
    for name in (".env", "notes.md", "docs/decisions/keys.json", "docs/decisions/.x/a.md"):
        project.write(name, SECRET)
    links = "[a](../../.env) ![b](../../.env) [c](/notes.md#x) [d](keys.json) [e](.x/a.md)"
    record(project, "0001-a", f"{links} [f](../../.git/config) [g](%00) [h](..)")
    site = Site(project)
    assert not site.holds(SECRET)
    assert len(site.report["warnings"]) == 8
    project.write(".adrl.toml", '[site]\nsource_url = "https://git.example/r/{path}"')
    found = Site(project).page("records/*").values("a", "href")
    assert "https://git.example/r/notes.md#x" in found
    assert "https://git.example/r/docs/decisions/0001-a.md" in found


def test_no_symbolic_link_or_pipe_brings_in_a_file_from_outside(project):
    outside = project.root.parent / "outside"
    outside.mkdir()
    (outside / "a.png").write_bytes(PNG + SECRET.encode())
    file = record(
        project, "0001-a", f"![a](a.png) [b](out/a.png) ![c]({outside}/a.png) ![d](d.png)"
    )
    (file.parent / "a.png").symlink_to(outside / "a.png")
    (file.parent / "out").symlink_to(outside)
    os.mkfifo(file.parent / "d.png")
    site = Site(project)
    assert not site.holds(SECRET)
    assert site.warnings.count("leads outside the repository") == 2


def test_an_image_past_the_limit_is_left_out(project, monkeypatch):
    monkeypatch.setattr(addresses, "MAX_FILE_BYTES", 10)
    project.write("docs/decisions/a.png", PNG)
    record(project, "0001-a", "![a](a.png)")
    assert "The image a.png is larger than" in Site(project).warnings


def test_remote_images_become_links_unless_the_config_allows_them(project):
    record(project, "0001-a", "![a](https://i.example/a.png) [![b](//i.example/b)](//b.example)")
    page = Site(project).page("records/*")
    assert page.values("img", "src") == []
    assert {"https://i.example/a.png", "https://b.example"} <= set(page.values("a", "href"))
    project.write(".adrl.toml", "[site]\nremote_images = true")
    page = Site(project).page("records/*")
    assert page.values("img", "src") == ["https://i.example/a.png"]
    assert "data: https:;" in "".join(page.values("meta", "content"))


def test_nothing_active_survives_from_a_hostile_record(project):
    write_hostile(project)
    site = Site(project)
    assert site.report["records"] == 3
    assert "plain text" not in site.warnings
    assert not site.holds(SECRET)
    assert not site.holds(base64.b64encode(PNG[:66]).decode())
    assert not site.holds(HOSTILE_SVG)
    for page in site.pages():
        tags = [tag for tag, _ in page.tags]
        assert not {"iframe", "style", "base", "math", "object"} & set(tags)
        assert tags.count("script") == len(page.values("script", "src"))
        assert page.values("meta", "http-equiv") == ["Content-Security-Policy"]
        assert "adrl-main" not in page.values("p", "id")
        assert page.broken_addresses() == []
        for tag, attributes in page.tags:
            assert not [name for name in attributes if name.startswith(("on", "style", "formact"))]
            assert tag != "a" or attributes.get("href", "#").startswith(("#", ".", "rec", *PAGES))
