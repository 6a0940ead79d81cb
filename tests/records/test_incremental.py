"""Updating the catalog in part gives what indexing it afresh does."""

import os
import random
from collections import Counter

import pytest

from lifecycle.records.catalog import Catalog

TITLES = ("Use Redis", "Use Kafka", "Use gRPC", "Drop Redis")
TABLES = {
    "records": "path, id, number, title, status, date, json(fields)",
    "links": "*",
}


def nygard(number, title="Use Redis", status="Accepted"):
    return f"# {number}. {title}\n\n## Status\n\n{status}\n\n## Decision\n\nDo it.\n"


def name_of(chance):
    folder = chance.choice(["", "", "", "api/", "web/"])
    slug = chance.choice(TITLES).lower().replace(" ", "-")
    return f"{folder}{chance.randint(1, 5):04}-{slug}.md"


def page(chance, name):
    number, title = chance.randint(1, 6), chance.choice(TITLES)
    link = chance.choice([f"ADR-{number}", f"ADR-{number} {title}", f"[x]({name_of(chance)})"])
    status = chance.choice(
        ["Accepted", "Proposed", f"Superseded by {link}", f"Accepted\n\nSupersedes {link}"]
    )
    own = int(name.rpartition("/")[2][:4])
    return chance.choice([nygard(own, chance.choice(TITLES), status)] * 9 + ["Notes.\n"])


def tables(project, *, afresh=False):
    with Catalog(project.service.workspace) as catalog:
        if afresh:
            catalog.discard()
        return {t: Counter(catalog.query(f"SELECT {each} FROM {t}")) for t, each in TABLES.items()}


@pytest.mark.parametrize("seed", range(4))
def test_links_after_any_edits_are_those_of_a_fresh_index(project, monkeypatch, seed):
    chance, files = random.Random(seed), []
    for _ in range(40):
        if len(files) > 8 or (files and chance.random() < 0.2):
            files.pop(chance.randrange(len(files))).unlink(missing_ok=True)
        name = name_of(chance)
        files.append(project.write(f"docs/adr/{name}", page(chance, name)))
        followed = tables(project)
        with monkeypatch.context() as patched:
            patched.setenv("ADRL_CACHE_DIR", str(project.root.parent / "other"))
            assert tables(project, afresh=True) == followed


@pytest.fixture
def settled(project):
    for number in range(1, 31):
        project.write(f"docs/adr/{number:04}-a.md", nygard(number, f"Tool {number}", "Proposed"))
    for file in project.folder.iterdir():
        os.utime(file, (1e9, 1e9))
    return project


def test_write_sees_every_number_that_was_taken_a_moment_ago(settled):
    unnumbered = settled.write("docs/adr/queues.md", nygard(31, "Queues"))
    tables(settled)
    unnumbered.write_text(nygard(40, "Queues"))
    assert settled.add("Use NATS") == "ADR-0041"
    settled.write("docs/adr/0050-by-hand.md", nygard(50))
    assert settled.add("Use Envoy") == "ADR-0051"


def test_write_sees_an_edit_made_in_place_a_moment_ago(settled):
    tables(settled)
    settled.write("docs/adr/0007-a.md", nygard(7, "Tool 7", "Rejected"))
    assert settled.run("accept", "7").status == 3
    settled.write("docs/adr/0008-a.md", nygard(8, "", "Proposed").replace("8. ", "ARCH-008: Tool"))
    assert settled.json("accept", "ARCH-008")["id"] == "ARCH-008"


def test_capture_sees_a_duplicate_that_was_written_a_moment_ago(settled):
    capture = ("capture", "--question", "Which database?", "--answer")
    answer = "We will use PostgreSQL because we need ACID transactions"
    settled.json(*capture, answer)
    [made] = settled.folder.glob("0031-*")
    text = made.read_text()
    made.write_text(nygard(31, "Something else"))
    settled.json("search", "database")
    made.write_text(text)
    settled.json(*capture, answer)
    assert len(settled.json("list")) == 31


def test_index_of_an_empty_project_takes_the_first_record(project):
    assert project.json("search", "redis") == []
    project.write("docs/adr/0001-a.md", nygard(1))
    assert [hit["id"] for hit in project.json("search", "redis")] == ["ADR-0001"]


def test_page_leaves_and_rejoins_the_search_as_its_folder_changes(project):
    def found():
        return [hit["file"] for hit in project.json("search", "pigeons")]

    project.write("docs/adr/mail.md", "# Mail by pigeons\n\nStatus: accepted\n")
    assert found() == ["mail.md"]
    numbered = [project.write(f"docs/adr/000{n}-a.md", nygard(n)) for n in (1, 2, 3)]
    assert found() == []
    for file in numbered:
        file.unlink()
    assert found() == ["mail.md"]
