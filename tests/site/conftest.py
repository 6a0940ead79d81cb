import os
import shutil

import pytest

from benchmarks import site_example
from tests.site.sites import PNG, Site, record


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = os.environ.get("ADRL_TEST_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def example_site(project):
    site_example.write_records(project.root)
    project.write("docs/decisions/dot.png", PNG)
    wide = f"![Dot](dot.png) Café 配送追跡 {'x' * 200}\n\n```\n{'y' * 200}\n```\n\n"
    record(project, "0020-wide", f"{wide}{'| column ' * 30}|\n{'| - ' * 30}|")
    return Site(project)


@pytest.fixture
def page(browser):
    """Fails a test in which a script breaks or the content security policy blocks something."""
    context = browser.new_context()
    page, errors = context.new_page(), []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    context.close()
    assert errors == []
