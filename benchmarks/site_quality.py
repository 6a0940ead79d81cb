"""Builds a site for each folder of real records, then questions and crawls it in Chromium.

python -m benchmarks.site_quality FOLDERS QUESTIONS [--axe PATH/TO/axe.min.js]
python -m benchmarks.site_quality --look-up REPOSITORY…   (each with `site.code` on)
"""

import argparse
import json
import os
import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Final
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from playwright.sync_api import Page, sync_playwright

from lifecycle.codebase.files import list_files
from lifecycle.context.governing import governing
from lifecycle.core.adr.vocabulary import IN_FORCE
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.search.query import search
from lifecycle.site.addresses import page_names
from lifecycle.site.build import build_site

PHONE: Final = 390

_FACTS: Final = """() => ({
    links: [...document.querySelectorAll("a[href]")].map((a) => new URL(a.getAttribute("href"), location).href),
    ids: [...document.querySelectorAll("[id], a[name]")].flatMap((e) => [e.id, e.name]),
    width: document.documentElement.scrollWidth,
    banner: document.querySelector(".banner")?.className ?? "",
    named: [...document.querySelectorAll(".banner a")].map((a) => a.href),
    heirs: [...document.querySelectorAll(".banner .heir")].map((a) => a.href),
})"""  # noqa: E501
_AXE: Final = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((found) => ["serious", "critical"].includes(found.impact))
    .map((found) => `${found.id} at ${found.nodes[0].target}`)"""


def first_answer(page: Page, question: str) -> str:
    """The page of the first result, on the list that is open."""
    page.get_by_role("searchbox").fill(question)
    results = page.locator(".records > li:not([hidden])")
    return unquote(results.first.get_attribute("data-record") or "") if results.count() else ""


def faults(page: Page, site: Path, catalog: Catalog, axe: str = "") -> Iterator[tuple[str, str]]:
    """Each dead link, wrong banner, sideways scroll and serious axe-core finding, with its kind."""
    page.set_viewport_size({"width": PHONE, "height": 800})
    facts = {}
    for file in sorted(site.rglob("*.html")):
        page.goto(file.as_uri())
        facts[file] = page.evaluate(_FACTS)
        if facts[file]["width"] > PHONE:
            yield "sideways scroll", file.name
        if axe:
            page.evaluate(axe)
            yield from (("axe-core", f"{file.name}: {each}") for each in page.evaluate(_AXE))
    for file, fact in facts.items():
        for url in (urlsplit(link) for link in fact["links"] if link.startswith("file:")):
            target, fragment = _file(url.geturl()), unquote(url.fragment)
            ids = facts[target]["ids"] if target in facts else [fragment]
            if not target.is_file() or (fragment and fragment not in ids):
                yield "dead link", f"{file.name}: {url.path}#{url.fragment}"
    rows = catalog.summaries()
    pages = page_names("records", (row["file"] for row in rows))
    by_page = {site / pages[row["file"]]: row for row in rows}
    for file, row in by_page.items():
        fact = facts[file]
        is_retired = row["status"] in ("superseded", "rejected", "deprecated")
        named = {by_page[_file(link)]["id"] for link in fact["named"]}
        successors = {each["id"] for each in rows} & {*row["superseded_by"]}
        if (
            is_retired
            != any(f"is-{each}" in fact["banner"] for each in {row["status"]} - {"proposed"})
            or (is_retired and not successors <= named)
            or any(by_page[_file(link)]["status"] not in IN_FORCE for link in fact["heirs"])
        ):
            yield "wrong banner", file.name


def looked_up(page: Page, typed: str) -> list[str]:
    """The pages of the records that the open look-up says apply, or may be related."""
    page.get_by_label("A path").fill(typed)
    own = "li:not([data-basis^=Whole], [data-basis^=All])"
    links = page.locator(f".records {own} h2 a")
    return [unquote(each.get_attribute("href") or "") for each in links.all()]


def look_up_agreement(page: Page, repository: Path, site: Path) -> Iterator[tuple[str, bool]]:
    """For 200 paths, written in five ways: whether the look-up gives what `context` does."""
    with Catalog(Workspace.open(repository)) as catalog:
        build_site(catalog, site)
        page.goto((site / "code.html").as_uri())
        files = [row["file"] for row in catalog.summaries()]
        names = [(f := catalog.workspace.folder_of(p)).qualifier + f.inner(p) for p in files]
        pages = dict(zip(files, page_names("records", names).values(), strict=True))
        paths = random.Random(0).sample(sorted(list_files(catalog.workspace)), 200)
        for at, path in enumerate(paths):
            new = PurePosixPath(path).with_stem("draft").as_posix()
            folder = path.rpartition("/")[0] or path
            kind, typed, place = [
                ("from the root", path, path),
                ("absolute", f"/home/user/project/{path}", path),
                ("with a line", f"{path}:120", path),
                ("folder", folder, folder),
                ("new file", new, new),
            ][at % 5]
            (links,) = governing(catalog, [place], related=True).values()
            yield kind, set(looked_up(page, typed)) == {pages[link.record] for link in links}


def _file(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="?")
    parser.add_argument("questions", type=Path, nargs="?")
    parser.add_argument("--look-up", type=Path, nargs="+", default=[], metavar="REPOSITORY")
    parser.add_argument("--axe", type=Path, help="axe-core's script, to audit each page with")
    parser.add_argument("--no-crawl", action="store_true")
    options = parser.parse_args()
    lines = options.questions.read_text("utf-8").splitlines() if options.questions else []
    asked = [json.loads(line) for line in lines]
    axe = options.axe.read_text("utf-8") if options.axe else ""
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        os.environ["ADRL_CACHE_DIR"] = f"{scratch}/cache"
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for repository in options.look_up:
            for kind, agrees in look_up_agreement(page, repository, Path(scratch, repository.name)):
                counts[f"look-up, {kind}: {'agrees' if agrees else 'differs'}"] += 1
        for folder in sorted(filter(Path.is_dir, options.folders.iterdir()) if asked else ()):
            site = Path(scratch, folder.name)
            with Catalog(Workspace.open(folder=folder)) as catalog:
                counts["pages"] += build_site(catalog, site).records
                pages = page_names("records", (row["file"] for row in catalog.summaries()))
                page.goto((site / "index.html").as_uri())
                for question in (each for each in asked if each["set"] == folder.name):
                    hits = search(catalog, question["query"], limit=1, lexical=True)
                    right = [pages.get(file) for file in question["relevant"]]
                    counts["questions"] += 1
                    counts["right first in adrl search"] += bool(hits) and (
                        hits[0]["file"] in question["relevant"]
                    )
                    counts["right first on the site"] += (
                        first_answer(page, question["query"]) in right
                    )
                for kind, where in () if options.no_crawl else faults(page, site, catalog, axe):
                    counts[kind] += 1
                    print(f"{folder.name}: {kind}: {where}", flush=True)
    print(*(f"{name}: {count}" for name, count in counts.items()), sep="\n")


if __name__ == "__main__":
    main()
