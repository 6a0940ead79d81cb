import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from lifecycle import ADRService
from lifecycle.check.snapshot import OPTIONAL_WARNINGS
from lifecycle.cli.root import root
from lifecycle.project.config import PROJECT, USER
from tools.generate_docs import regenerated

CHECKOUT = Path(__file__).resolve().parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
# The other pages' examples need a host, a server or files of the reader's own.
SELF_CONTAINED = ["lifecycle", "capture", "library", "testing", "planning", "agents"]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if language in languages]


def execute(language, text):
    program = [sys.executable, "-c"] if language == "python" else ["bash", "-ec"]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.run(
        [*program, text], env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def without_dates(text):
    return re.sub(r"\d{4}-\d\d-\d\d", "DATE", text).strip()


def test_readme_examples_print_what_they_show(project, monkeypatch):
    project.run("demo", "--sample", "shop")
    monkeypatch.chdir(project.root / "shop")
    sessions = "".join(text for _, text in blocks(PAGES[0], "console"))
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE)
    assert len(steps) > 2
    for command, shown in steps:
        assert without_dates(execute("sh", command).stdout) == without_dates(shown)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_examples_run_as_written(project, name):
    examples = blocks(CHECKOUT / f"docs/{name}.md", "sh", "python")
    assert examples
    for language, text in examples:
        done = execute(language, text)
        assert done.returncode == 0, f"{text}\n{done.stdout}"


@each_page
def test_commands_and_flags_exist(page):
    for _, text in blocks(page, "sh", "console"):
        for line in re.findall(r"(?:^|[$|] )adrl (.*)", text.replace("\\\n", ""), re.MULTILINE):
            command, words = root, re.split(r" [#|<>]", line)[0].split()
            while words and isinstance(command, click.Group):
                command = command.get_command(click.Context(command), words.pop(0))
            flags = {flag for param in command.params for flag in param.opts} | {"--help"}
            assert {word for word in words if re.fullmatch(r"--[\w-]+", word)} <= flags, line


@each_page
def test_generated_parts_are_up_to_date(page):
    assert page.read_text() == regenerated(page.read_text()), "run `make docs`"


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```$|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path


def test_every_error_code_is_explained():
    source = "".join(file.read_text() for file in (CHECKOUT / "lifecycle").rglob("*.py"))
    raised = set(re.findall(r'\b(?:AdrlError|BadInput|Refusal)\(\s*"(\w+)"', source))
    assert len(raised) > 50
    assert raised <= set(re.findall(r"`(\w+)`", (CHECKOUT / "docs/errors.md").read_text()))


def names_in_code(*pages):
    """The words inside the pages' code spans and code blocks."""
    code = (re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.DOTALL) for page in pages)
    return {word for spans in code for span in spans for word in re.findall(r"\w+", span)}


def test_every_setting_is_named():
    keys = {key for schema in (PROJECT, USER) for table in schema.values() for key in table.split()}
    assert keys - names_in_code(*PAGES) == set()


def test_every_optional_warning_is_explained():
    assert set(OPTIONAL_WARNINGS.split()) - names_in_code(CHECKOUT / "docs/check.md") == set()


def test_every_library_call_is_named():
    calls = {name for name in dir(ADRService) if not name.startswith("_")}
    assert calls - names_in_code(CHECKOUT / "docs/library.md") == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_import_that_the_manual_shows_works(page):
    statement = r"from ((?:lifecycle|detectors)[\w.]*) import (\([^)]*\)|[\w, ]+)"
    for module, names in re.findall(statement, page.read_text("utf-8")):
        found = importlib.import_module(module)
        assert [name for name in re.findall(r"\w+", names) if not hasattr(found, name)] == []
