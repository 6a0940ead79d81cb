"""Updating the catalog in part, or on several cores, gives what indexing it afresh does."""

import os
import random
from collections import Counter

import pytest

from lifecycle.project import parallel
from lifecycle.records import indexing, listing, relinking
from lifecycle.records.catalog import Catalog
from lifecycle.search.word_index import WordIndex

TITLES = ("Use Redis", "Use Kafka", "Use gRPC", "Drop Redis")
TABLES = {
    "records": "*",
    "contents": "path, json(fields)",
    "aliases": "*",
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


def test_change_relinks_only_the_records_that_depend_on_it(project, monkeypatch):
    for number in range(1, 21, 2):
        project.write(f"docs/adr/{number:04}-a.md", nygard(number))
        status = f"Accepted\n\nSupersedes ADR-{number}"
        project.write(f"docs/adr/{number + 1:04}-b.md", nygard(number + 1, status=status))
    tables(project)
    resolved, resolve = [], relinking._resolve
    monkeypatch.setattr(relinking, "_resolve", lambda db, p: (resolved.extend(p), resolve(db, p)))
    project.write("docs/adr/0003-a.md", nygard(3, "Use Kafka"))
    assert project.json("show", "3")["superseded_by"] == ["ADR-0004"]
    assert sorted(resolved) == ["0003-a.md", "0004-b.md"]


@pytest.fixture
def settled(project, monkeypatch):
    monkeypatch.setattr(indexing, "_SETTLE_NS", -1)
    for number in range(1, 31):
        project.write(f"docs/adr/{number:04}-a.md", nygard(number, f"Tool {number}", "Proposed"))
    return project


@pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("dies", [False, True])
def test_workers_give_the_same_catalog_even_if_they_die(settled, monkeypatch, dies):
    settled.write("docs/adr/0031-binary.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01")
    alone, parent, here, parse = tables(settled), os.getpid(), [], indexing.parse_file

    def watched(*arguments):
        if dies and os.getpid() != parent:
            os._exit(1)
        here.append(arguments)
        return parse(*arguments)

    monkeypatch.setattr(indexing, "_BATCH", 4)
    monkeypatch.setattr(indexing, "parse_file", watched)
    monkeypatch.setattr(parallel, "_worker_count", lambda: 2)
    assert tables(settled, afresh=True) == alone
    assert len(here) == (32 if dies else 5)


def test_file_edited_after_a_worker_read_it_is_read_again(settled, monkeypatch):
    def editing(work, tasks):
        results = list(map(work, tasks))
        settled.write("docs/adr/0009-a.md", nygard(9, "A longer title"))
        yield from results

    monkeypatch.setattr(indexing, "_BATCH", 4)
    monkeypatch.setattr(parallel, "in_parallel", editing)
    with Catalog(settled.service.workspace, locked=True) as catalog:
        assert catalog.query("SELECT title FROM records WHERE number = 9") == [("A longer title",)]


def test_write_checks_only_the_files_that_it_uses(settled, monkeypatch):
    tables(settled)
    stamped, stamp_of = [], listing.stamp_of
    monkeypatch.setattr(listing, "stamp_of", lambda s: stamped.append(s.st_ino) or stamp_of(s))
    settled.json("accept", "7")
    assert len(set(stamped)) == 1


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


def test_backlog_counts_what_an_index_lacks_without_filling_it(settled):
    with Catalog(settled.service.workspace) as catalog, WordIndex(catalog) as index:
        assert (index.backlog(), index.backlog(), index.size(), index.backlog()) == (30, 30, 30, 0)


def test_index_of_an_empty_project_takes_the_first_record(project):
    assert project.json("search", "redis") == []
    project.write("docs/adr/0001-a.md", nygard(1))
    assert [hit["id"] for hit in project.json("search", "redis")] == ["ADR-0001"]
