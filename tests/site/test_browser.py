"""The built site in real Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.site.sites import Site, write_hostile

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

SHOWN = ".records > li:visible h2"


@pytest.fixture(params=["file", "sub-path"])
def address(request, example_site):
    if request.param == "file":
        yield example_site.folder.as_uri()
        return
    handler = partial(SimpleHTTPRequestHandler, directory=example_site.folder.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/project/public"
        server.shutdown()


def test_a_reader_searches_filters_and_follows_a_supersession(page, address):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{address}/index.html")
    page.get_by_role("searchbox").fill("why the quota?")
    expect(page.locator(SHOWN)).to_have_text(["Take tracking updates by webhook"])
    expect(page.locator("mark:visible")).to_have_text("quota")
    page.get_by_role("button", name="Clear").click()
    page.get_by_label("Superseded").check()
    expect(page.locator(SHOWN)).to_have_count(2)
    page.get_by_label("storage").check()
    page.reload()
    expect(page.locator(SHOWN)).to_have_text(["Keep orders in MongoDB"])

    page.locator(SHOWN).get_by_role("link").click()
    page.get_by_role("link", name="In force instead").click()
    expect(page.locator("h1")).to_have_text("Move orders to PostgreSQL")
    page.locator(".drawing a:visible", has_text="ADR-0006").click()
    expect(page.locator("h1")).to_have_text("Publish events through an outbox")
    page.get_by_role("searchbox").fill("cafe 追跡")
    page.keyboard.press("Enter")
    expect(page.locator(SHOWN)).to_have_text(["Choice in 0020-wide"])
    page.locator(SHOWN).get_by_role("link").click()
    expect(page.get_by_alt_text("Dot")).to_have_js_property("naturalWidth", 1)
    assert all(url.startswith(address) for url in requested)


def test_the_keyboard_alone_finds_and_opens_the_best_match(page, example_site):
    page.goto(f"{example_site.folder.as_uri()}/index.html")
    page.keyboard.press("/")
    page.keyboard.type("poll")
    expect(page.locator(SHOWN)).to_have_count(2)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    # The record about polling was replaced by this one.
    expect(page.locator("h1")).to_have_text("Take tracking updates by webhook")


def test_the_timeline_is_filtered_too(page, example_site):
    page.goto(f"{example_site.folder.as_uri()}/timeline.html?tag=billing")
    expect(page.locator(".month:visible h2")).to_have_text(["April 2025"])
    page.get_by_role("searchbox").fill("(nothing[")
    expect(page.get_by_role("status")).to_have_text("No record matches")


def test_the_theme_follows_the_system_until_it_is_switched(page, example_site):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{example_site.folder.as_uri()}/index.html")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 24)")
    page.get_by_role("button", name="light and dark").click()
    page.get_by_role("link", name="Graph").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(251, 250, 248)")


def test_no_page_is_wider_than_a_phone(page, example_site):
    page.set_viewport_size({"width": 340, "height": 700})
    for name in ("index", "timeline", "graph", "records/0020-wide"):
        page.goto(f"{example_site.folder.as_uri()}/{name}.html")
        assert page.evaluate("document.documentElement.scrollWidth") == 340, name


def test_hostile_records_are_inert_even_without_the_security_policy(browser, project):
    write_hostile(project)
    example_site = Site(project)
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        for file in example_site.folder.rglob("*.html"):
            page.goto(file.as_uri())
            page.evaluate(
                "document.querySelectorAll('.prose :not([href])').forEach(e => e.click?.())"
            )
            schemes = page.evaluate(
                "[...document.querySelectorAll('.prose a[href]')].map(a => a.protocol)"
            )
            assert set(schemes) <= {"file:"}
            assert page.url == file.as_uri()
            assert page.title().endswith(" · project")
            expect(page.locator("h1")).to_be_visible()
        page.goto(example_site.page("records/0101*").file.as_uri())
        expect(page.get_by_alt_text("drawn")).to_have_js_property("naturalWidth", 9)
        page.goto(f"{example_site.folder.as_uri()}/index.html?q=hostile+<img")
        expect(page.locator(".records img")).to_have_count(0)
        assert page.title().endswith(" · project")


def test_the_security_policy_stops_a_script_that_got_into_a_page(browser, example_site):
    file = example_site.folder / "graph.html"
    file.write_text(file.read_text().replace("</main>", "<script>document.title='ran'</script>"))
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(file.as_uri())
        assert page.title() == "Graph · Parcel Platform"
