"""The site's search and filters, in real Chromium."""

import re
import sqlite3
from pathlib import Path

import pytest

from detectors.words import TOKENIZER
from tests.planning.team import Team
from tests.site.sites import Site, record

expect = pytest.importorskip("playwright.sync_api").expect

SHOWN = ".records > li:visible h2"
CHECKOUT = Path(__file__).resolve().parents[2]


def test_stems_are_sqlites(page, example_site):
    manual = " ".join(file.read_text() for file in (CHECKOUT / "docs").glob("*.md"))
    words = sorted(set(re.findall(r"[a-z]+", manual.lower())))
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE t USING fts5 (word, {TOKENIZER})")
    db.execute("CREATE VIRTUAL TABLE v USING fts5vocab (t, instance)")
    db.executemany("INSERT INTO t (rowid, word) VALUES (?, ?)", enumerate(words))
    wanted = [stem for (stem,) in db.execute("SELECT term FROM v ORDER BY doc")]
    page.goto(f"{example_site.folder.as_uri()}/index.html")
    got = page.evaluate("words => words.map(adrlStem)", words)
    assert len(words) > 1000
    assert [each for each in zip(words, got, wanted, strict=True) if each[1] != each[2]] == []


def test_questions_get_the_answer_that_the_command_gives(page, example_site, project):
    page.goto(f"{example_site.folder.as_uri()}/index.html")
    for question in (
        "which database do we use?",
        "webhooks",
        "ADR-4",
        "4",
        "postgres",
        "outbox evnets",
        "追跡",
    ):
        page.get_by_role("searchbox").fill(question)
        best = project.json("search", question, "--lexical")[0]["title"]
        expect(page.locator(SHOWN).first).to_have_text(best)


def test_what_is_in_force_comes_before_what_it_replaced(page, example_site):
    page.goto(f"{example_site.folder.as_uri()}/index.html?q=where+are+orders+kept%3F")
    titles = page.locator(SHOWN)
    expect(titles.first).to_have_text("Move orders to PostgreSQL")
    assert "Keep orders in MongoDB" in titles.all_inner_texts()


def test_a_kind_finds_its_product_and_the_excerpt_is_the_reason(page, project):
    diagram = "```mermaid\ngraph LR; NATS --> database\n```"
    record(project, "0001-a", "Each order is one MongoDB document.", "superseded by ADR-0002")
    record(project, "0002-b")
    record(project, "0003-c", f"Use NATS, because it is small.\n\n{diagram}")
    page.goto(f"{Site(project).folder.as_uri()}/index.html?q=mongodb")
    expect(page.locator(SHOWN)).to_have_text(["Choice in 0002-b", "Choice in 0001-a"])
    for question in ("which message broker?", "why NATS?"):
        page.get_by_role("searchbox").fill(question)
        expect(page.locator(".summary:visible")).to_have_text(
            "Do it. Use NATS, because it is small."
        )


def test_search_data_that_does_not_load_is_reported_and_filters_still_work(page, project):
    project.add("A", "accepted")
    project.add("B")
    folder = Site(project).folder
    (folder / "assets/words.js").write_text("")
    page.goto(f"{folder.as_uri()}/index.html?q=a&status=proposed")
    expect(page.get_by_role("status")).to_contain_text("could not be loaded")
    expect(page.locator(SHOWN)).to_have_count(0)
    page.get_by_role("searchbox").fill("")
    expect(page.locator(SHOWN)).to_have_text(["B"])


def test_a_tag_that_is_on_can_be_seen_among_many(page, project):
    project.add("A", tags=[f"tag{number:02}" for number in range(60)])
    address = f"{Site(project).folder.as_uri()}/index.html?tag=tag59"
    for width in (1200, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        expect(page.get_by_label("tag59")).to_be_in_viewport()


def test_an_epic_is_found_but_not_listed(page, project):
    Team(project).reach("planned")
    record(project, "0001-a")
    page.goto(f"{Site(project).folder.as_uri()}/index.html")
    expect(page.locator(SHOWN)).to_have_count(1)
    page.get_by_role("searchbox").fill("sqlite")
    expect(page.locator(SHOWN)).to_have_text(["Store orders"])
    expect(page.get_by_role("status")).to_have_text("0 of 1 record, and 1 epic")


def test_ticks_in_one_group_widen_the_list_and_counts_follow_the_others(page, project):
    project.add("A", "accepted", tags=["api", "accepted"])
    project.add("B", "accepted", tags=["web"])
    project.add("C", tags=["web"])
    project.write("svc/docs/adr/0001-d.md", "# 1. D\n\nStatus: accepted\n")
    address = f"{Site(project).folder.as_uri()}/index.html"
    page.goto(f"{address}?tag=api&tag=WEB")
    expect(page.locator(SHOWN)).to_have_text(["C", "B", "A"])
    page.get_by_label("Proposed").check()
    expect(page.locator("[data-facet=tag] label")).to_have_text(["web 1", "api 0"])
    page.goto(f"{address}?component=svc")
    expect(page.locator(SHOWN)).to_have_text(["D"])
    page.goto(f"{address}?tag=<nope>")
    expect(page.get_by_role("status")).to_have_text("No record matches")
    page.get_by_label("<nope>").uncheck()
    expect(page.locator(SHOWN)).to_have_count(4)


def test_the_arrow_keys_reach_the_results_on_arrival_and_after_back(page, example_site):
    page.goto(f"{example_site.folder.as_uri()}/index.html?q=quota")
    for _ in range(2):
        expect(page.locator("mark").first).to_be_visible()
        page.keyboard.press("ArrowDown")
        expect(page.locator(".records a:focus")).to_have_count(1)
        page.keyboard.press("Enter")
        page.wait_for_url("**/records/*")
        page.go_back()


def test_a_replacement_is_in_its_own_month_which_can_be_jumped_to(page, project):
    record(project, "0001-a", status="superseded by ADR-0002\nDate: 2020-01-05")
    record(project, "0002-b", status="accepted\nDate: 2023-06-07")
    page.goto(f"{Site(project).folder.as_uri()}/timeline.html")
    page.get_by_text("Go to a month").click()
    page.get_by_role("link", name="June 2023").click()
    assert sorted(page.locator(":target strong").all_inner_texts()) == ["Recorded", "Superseded"]
