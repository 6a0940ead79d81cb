"""Diagrams, the code that records govern, and a crawl, in real Chromium."""

import os
import re
from pathlib import Path

import pytest

from lifecycle.codebase.globs import Scope
from lifecycle.records.catalog import Catalog
from tests.planning.team import Team
from tests.site.sites import PNG, Site, record

expect = pytest.importorskip("playwright.sync_api").expect

CHAIN = " --> ".join(f"step{n}" for n in range(12))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("md", "# A\n\nStatus: accepted\n\n```mermaid\ngraph LR\n a --> b\n```\n"),
        ("md", "# A\n\nStatus: accepted\n\n```{mermaid}\nsequenceDiagram\n a->>b: hi\n```\n"),
        ("rst", "A\n=\n\nStatus: accepted\n\n.. mermaid::\n\n   graph LR\n   a --> b\n"),
        ("adoc", "= A\n\nStatus: accepted\n\n[mermaid]\n....\ngraph LR\na --> b\n....\n"),
    ],
)
def test_mermaid_is_drawn_in_every_markup(project, name, text):
    project.write(f"docs/decisions/0001-a.{name}", text)
    [source] = Site(project).page("records/0001*").values("img", "src")
    assert source.startswith("data:image/svg+xml;base64,")


def test_a_diagram_that_cannot_be_drawn_stays_as_source(project, monkeypatch):
    record(project, "0001-a", "```mermaid\nnonsense\n```")
    site = Site(project)
    assert "cannot be drawn" in site.warnings and "nonsense" in site.page("records/0001*").text
    record(project, "0001-a", "```mermaid\ngraph LR\na --> b\n```")
    monkeypatch.setattr("lifecycle.site.mermaid._SECONDS", 0)
    assert "took too long" in Site(project).warnings


def test_a_large_diagram_opens_at_full_size_and_runs_nothing(page, project):
    hostile = "click step0 \"javascript:document.title='ran'\""
    record(project, "0001-a", f"```mermaid\ngraph LR\n{CHAIN}\n{hostile}\n```")
    page.goto(Site(project).page("records/0001*").file.as_uri())
    small = page.locator(".diagram img").bounding_box()["width"]
    page.locator(".diagram button").click()
    assert page.locator("dialog img").bounding_box()["width"] > small > 100
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    assert page.title() != "ran"


def test_a_fragment_reaches_its_heading_however_it_is_spelled(project):
    record(project, "0001-a", "[a](#Appendix) [b](0002-b.md#Open_Points) [c](#gone)\n\n## Appendix")
    record(project, "0002-b", "## 3. Open points")
    links = Site(project).page("records/0001*").values("a", "href")
    assert {"#appendix", "../records/0002-b.html#3-open-points"} <= set(links)
    assert "#gone" not in links


@pytest.mark.parametrize("address", ["/adr/2", "/decisions/0002-b/", "0002-b-renamed.md"])
def test_a_site_route_or_an_old_name_leads_to_its_record(project, address):
    record(project, "0001-a", f"See [it]({address}) and [a ticket](/issues/2).")
    record(project, "0002-b")
    site = Site(project)
    assert site.warnings == "0001-a.md: The link /issues/2 was not found."
    assert "Mentioned byADR-0001" in site.page("records/0002*").text


def test_a_one_file_log_is_published_entry_by_entry(project):
    entry = "## 2024-01-0{0}: Use tool {0}\n\nStatus: accepted\n\nWe use tool {0}.\n\n"
    project.write("DECISIONS.md", f"# Decisions\n\n{entry.format(1)}{entry.format(2)}")
    assert "We use tool 2" in Site(project).page("records/*tool-2*").text
    assert len(project.json("list", "--dir", "DECISIONS.md")) == 2


def test_a_record_lists_its_code_and_a_path_gives_its_records(page, project):
    project.write(".adrl.toml", "[site]\ncode = true\n")
    project.write("src/orders/store.py", "")
    project.write("src/mail/send.py", "# As ADR-0002 has it.\n")
    scope = ["src/{orders,cart}/**", "*.sq[kl]", "!src/orders/legacy"]
    project.add("Use PostgreSQL", "accepted", scope=scope)
    project.add("Queue outgoing messages", "accepted")
    site = Site(project)
    assert "src/orders/store.py" in site.page("records/0001*").text
    assert "src/mail/send.py cited on line 1" in site.page("records/0002*").text
    page.goto(f"{site.folder.as_uri()}/code.html?path=src/mail/send.py")
    expect(page.locator(".records h2")).to_have_text(["Queue outgoing messages"])
    for path in ("src/cart/new.py", "src/orders/legacy/a.py", "db/a.sql", "db/a.sqlx", "src/a.py"):
        page.get_by_label("A path").fill(path)
        expect(page.get_by_text("Declared", exact=True)).to_have_count(
            int(Scope.of(scope).covers(path))
        )
    project.write(".adrl.toml", "[site]\ncode = false\n")
    assert not Site(project).holds("send.py")


def test_a_record_shows_its_rules_waivers_and_drift(project):
    project.write(".adrl.toml", "[site]\ncode = true\n")
    project.write("requirements.txt", "redis\n")
    project.write("app.py", "import requests  # adrl: allow ADR-0001 the vendor's sample\n")
    project.add("Use Redis for sessions", "accepted", date="2020-01-01")
    project.json("rule", "add", 1, "--forbid-import", "requests")
    project.commit()
    project.write("requirements.txt", "flask\n")
    project.commit("Drop the session store")
    text = Site(project).page("records/0001*").text
    assert re.search(r"Rules.*requests.*Waivers.*app.py, line 1: .*sample.*Drift.*Redis", text)


def test_an_epic_shows_why_each_option_fell_and_blends_no_old_pass(project):
    team = Team(project)
    team.reach("implemented")
    team.send("bart_fail_adr")
    team.epics.evaluate(
        "E1",
        {"option": "b", "viable": False, "notes": "No driver"}
        | {"scores": dict.fromkeys(("constraints", "farley", "adzic", "debt", "learnings"), 0.9)},
    )
    page = Site(project).page("epics/*")
    assert "0.80" in page.text and "No longer counts" in page.text
    assert "Found not viable in 1 of 1 passes. No driver" in page.text
    assert page.values("progress", "value") == []
    assert "Predicted quality of the tests" in page.text


def test_a_crawl_finds_no_dead_link_wrong_banner_or_barrier(browser, example_site, project):
    from benchmarks.site_quality import faults

    if not (axe := os.environ.get("ADRL_TEST_AXE")):
        pytest.skip("axe-core is not installed")
    with browser.new_context() as context, Catalog(project.service.workspace) as catalog:
        page = context.new_page()
        assert list(faults(page, example_site.folder, catalog, Path(axe).read_text())) == []
        page.goto(example_site.page("records/*postgresql*").file.as_uri())
        assert page.evaluate(
            "(d => d.scrollWidth <= d.clientWidth)(document.querySelector('.drawing'))"
        )


@pytest.mark.parametrize(
    "config", ["", "site.code = true", 'site.source_url = "https://git.example/{path}"']
)
def test_only_tracked_files_are_published_and_code_only_when_asked(project, config):
    project.write(".adrl.toml", config)
    project.write(".gitignore", "private/\n")
    project.write("private/chart.png", PNG + b"SALARIES")
    project.write("src/tracked_queue.py", "import kafka  # ADR-0001\n")
    decision = "Use Kafka. ![x](../../private/chart.png) [notes](notes/plan.svg)"
    project.add("Use Kafka", "accepted", decision=decision)
    project.json("rule", "add", 1, "--forbid-import", "pika")
    project.commit()
    project.write("docs/decisions/notes/plan.svg", "<svg>LAYOFFS</svg>")
    project.write("src/untracked_plan.py", "import pika  # adrl: allow ADR-0001 for now\n")
    site = Site(project, track=False)
    assert not any(map(site.holds, ("SALARIES", "untracked_plan", "base64")))
    assert "chart.png" in site.warnings and "not tracked" in site.warnings
    assert site.holds("tracked_queue") == bool(config)


def test_the_look_up_agrees_with_context_however_the_path_is_written(page, project):
    project.write(".adrl.toml", "[site]\ncode = true\n")
    for name in ("send", "queue"):
        project.write(f"src/mail/{name}.py", "# As ADR-0002 has it.\n")
    for path in ("src/orders/store.py", "src/cart/store.py", "tools/lonely.sh"):
        project.write(path, "x = 1\n")
    project.add("Use PostgreSQL", "accepted", scope=["src/orders/**"])
    project.add("Queue outgoing messages", "accepted")
    page.goto(f"{Site(project).folder.as_uri()}/code.html")
    for typed, path in {
        "send.py": "src/mail/send.py",
        "C:\\work\\shop\\src\\mail\\send.py": "src/mail/send.py",
        "/home/me/src/shop/src/orders/store.py:120:4": "src/orders/store.py",
        "src/mail/new.py": "src/mail/new.py",
        "/srv/shop/src/orders/sub/new.py": "src/orders/sub/new.py",
        "src/mail": "src/mail",
    }.items():
        page.get_by_label("A path").fill(typed)
        titles = [each["title"] for each in project.json("context", path)["records"]]
        assert titles
        expect(page.locator(".records h2")).to_have_text(titles)
    for typed, said in {
        "tools/lonely.sh": "No record applies to tools/lonely.sh.",
        "tools/lonly.sh": "The project had no tools/lonly.sh",
        "store.py": "2 paths end in store.py",
    }.items():
        page.get_by_label("A path").fill(typed)
        expect(page.get_by_role("status")).to_contain_text(said)


def test_a_components_own_policy_is_not_shown_for_another_component(page, project):
    project.write(".adrl.toml", "[site]\ncode = true\n")
    project.add("Use PostgreSQL", "accepted", scope=["db/**"])
    policy = "# 1. Record architecture decisions\n\nStatus: accepted\n\n## Decision\n\nWe do.\n"
    project.write("web/docs/adr/0001-record-architecture-decisions.md", policy)
    for path in ("web/app.js", "api/app.py"):
        project.write(path, "x = 1\n")
    page.goto(f"{Site(project).folder.as_uri()}/code.html?path=web/app.js")
    expect(page.locator(".records .tag")).to_contain_text(["All of web"])
    page.get_by_label("A path").fill("api/app.py")
    expect(page.locator(".records h2")).to_have_count(0)


def test_a_record_lists_all_its_files_by_how_they_are_known_or_says_that_it_has_none(project):
    project.write(".adrl.toml", "[site]\ncode = true\n")
    for number in range(60):
        project.write(f"src/orders/part{number}.py", "x = 1\n")
    project.write("tools/load.py", "# See ADR-0001.\n")
    project.add("Use PostgreSQL", "accepted", scope=["src/orders/**"])
    project.add("Meet on Mondays", "accepted")
    site = Site(project)
    text = site.page("records/0001*").text
    assert text.count("src/orders/part") == 60
    assert "60 files in its declared scope" in text
    assert "1 file whose code cites it" in text
    assert "No file is known" in site.page("records/0002*").text


def test_a_record_shows_its_summary_checks_and_rules_without_any_code(project):
    project.add("Use HTTPX", "accepted", summary="Call out with HTTPX.", checks=["Is it async?"])
    project.run("rule", "add", "1", "--forbid-dependency", "requests")
    site = Site(project)
    for words in ("Call out with HTTPX.", "Is it async?", "requests"):
        assert words in site.page("records/0001*").text
    assert "Call out with HTTPX." in site.page("index.html").text
