"""Take the screenshot that the README shows: python -m benchmarks.site_screenshot"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.site_example import write_records
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.site.build import build_site


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        root = Path(scratch)
        write_records(root)
        with Catalog(Workspace.open(root)) as catalog:
            built = build_site(catalog, root / "public")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-lcd-text", "--font-render-hinting=none"],
        )
        page = browser.new_page(viewport={"width": 1200, "height": 830})
        page.goto(Path(built.home).as_uri())
        page.screenshot(path=Path(__file__).parents[1] / "docs" / "images" / "site.png")


if __name__ == "__main__":
    main()
