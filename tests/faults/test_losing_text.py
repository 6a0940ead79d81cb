"""Input that would hide a value, and text that would come alive in generated Markdown."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from lifecycle import BadInput
from lifecycle.formats.yaml import load_yaml


@pytest.mark.parametrize(
    "text", ["a: 1\nb: 2\na: 3", "x:\n  - a: 1\n    'a': 2", "{a: 1,\nb: {c: 1,\nc: 2}}"]
)
def test_repeated_key_is_refused_with_its_line(text):
    with pytest.raises(BadInput, match=r"repeats the key .* at line 3"):
        load_yaml(text, "input")


def test_another_tools_file_may_repeat_a_key():
    assert load_yaml("a: 1\na: 2", "input", last_key_wins=True) == {"a": "2"}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("title: T\ndecision: A\ndecision: B\n", "line 3"),
        ('{"title": "T",\n\t"decision": "A",\n\t"decision": "B"}', "line 3"),
        ('{"title": "\\ud83d\\ude00", "decision": "A", "decision": "B"}', "`decision`"),
        ('{"title": "T", "alternatives": ["A"], "alternative": ["B"]}', "a second time"),
    ],
)
def test_input_that_gives_a_field_twice_is_refused(project, text, told):
    run = project.run("new", "--input", "-", stdin=text)
    assert (run.status, told in run.err, project.snapshot()) == (2, True, {})


def rendered(markdown):
    parser = MarkdownIt("commonmark")
    parser.validateLink = lambda address: True
    return parser.render(markdown)


def test_plan_holds_no_escape_bytes_or_script_links(project):
    intent = "\x1b[31mRed\x1b[0m\x07 [a](javascript:alert(1)) [docs](https://example.com/a)"
    project.json("epic", "add", "E1", "--title", "[b](JavaScript:x)", "--intent", intent)
    project.json("epic", "list", "--write")
    page = (project.root / "PLAN.md").read_text()
    assert "Red " in page and not re.search("[\x1b\x07]|31m", page)
    assert re.findall('href="(.*?)"', rendered(page)) == ["https://example.com/a"]


PIECES = ["[a]", "[a", "]", "(", ")", ":", ": ", "\n", "\n\n", "`", "``", "\\", "<", ">", " ", "!"]
PIECES += ["javascript:x", "java&#115;cript&colon;x", "javascript\\:x", "(data:x)", "<b>", "- "]
PIECES += ["[a](", "[a]: ", "\x1b[0m", "\x00", "\t", "(javascript:x)"]


def test_no_mix_of_markup_makes_a_script_link_or_a_tag():
    from lifecycle.formats.markdown_escapes import line, prose

    chance = random.Random(1)
    for _ in range(4000):
        text = "".join(chance.choices(PIECES, k=chance.randint(2, 9))) + "\n\n[a]"
        for markdown in (prose(text), line(text)):
            assert not re.search('(href|src)="(javascript|data):|<b>', rendered(markdown)), text


@pytest.mark.parametrize(
    "text", ["[a](docs/a.md#b:c)", "[a](mailto:a@example.com)", "`List<int>` and ``a <b>``"]
)
def test_ordinary_links_and_code_are_kept(text):
    from lifecycle.formats.markdown_escapes import prose

    assert prose(text) == text
