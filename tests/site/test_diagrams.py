import json
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from lifecycle import BadInput
from lifecycle.core.adr.machine import ADR_TABLE
from lifecycle.core.epic.machine import EPIC_TABLE
from lifecycle.site.diagrams import machine_diagram
from tests.site.sites import record

TABLES = {"adr": ADR_TABLE, "epic": EPIC_TABLE}
AWKWARD = 'A "b" \\N | [c](d) <i>&amp; *e*'


def moves_of(table):
    return {(source, m.event, m.target) for m in table.moves for source in m.sources}


def parsed_by_graphviz(text):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    done = subprocess.run(["dot", "-Tjson"], input=text, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", TABLES)
def test_mermaid_holds_exactly_the_moves_of_the_table(project, name):
    arrows = re.findall(r"(\w+) --> (\w+): (.*)", project.run("diagram", name).out)
    drawn = {(a, event, b) for a, b, events in arrows for event in events.split(", ")}
    assert drawn == moves_of(TABLES[name])


@pytest.mark.parametrize("name", TABLES)
def test_graphviz_finds_exactly_the_moves_of_the_table(project, name):
    graph = parsed_by_graphviz(project.json("diagram", name, "--format", "dot")["text"])
    states = [node["name"] for node in graph["objects"]]
    drawn = {
        (states[edge["tail"]], event, states[edge["head"]])
        for edge in graph["edges"]
        for event in filter(None, edge["label"].split(", "))
    }
    assert drawn == moves_of(TABLES[name])


def test_hidden_events_and_states_are_left_out():
    text = machine_diagram("adr", hide=["undo", "unknown"])
    assert not re.search("undo|unknown", text)
    assert "rejected --> [*]" in text
    with pytest.raises(BadInput, match="no machine"):
        machine_diagram("other")


@pytest.mark.parametrize(
    "arguments", ["adr --hide nothing", "adr --linked", "--hide undo", "--around 99"]
)
def test_options_that_cannot_apply_are_bad_input(project, arguments):
    assert project.run("diagram", *arguments.split()).status == 2


def test_the_decision_graph_can_be_narrowed(project):
    first = project.add("One", status="accepted")
    second = project.add("Two", status="accepted", supersedes=first)
    project.add("Three", supersedes=second)
    project.add("Four")

    def titles(*options):
        return re.findall(r'<br>(\w+)"', project.run("diagram", *options).out)

    assert "n2 ==>|supersedes| n1\n    n3 -.->|would supersede| n2" in project.run("diagram").out
    assert titles() == ["One", "Two", "Three", "Four"]
    assert titles("--linked") == ["One", "Two", "Three"]
    assert titles("--around", "1", "--depth", "1") == ["One", "Two"]


def test_a_title_stays_text_in_both_languages(project):
    project.add(AWKWARD, related_adrs=[project.add("Plain")])
    label = re.search(r'n2\["(.*)"\]', project.run("diagram").out)[1].partition("<br>")[2]
    assert not set(label) & set('"<>[]|*')
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == AWKWARD
    node = parsed_by_graphviz(project.run("diagram", "--format", "dot").out)["objects"][1]
    assert [step["text"] for step in node["_ldraw_"] if "text" in step][-1] == AWKWARD


def test_the_index_page_links_each_record_and_keeps_titles_as_text(project):
    assert "No decisions" in project.run("list", "--markdown").out
    record(project, "0001-a (b)", status="superseded by ADR-0002")
    project.add(f"{AWKWARD} `f_g`", status="accepted")
    page = project.run("list", "--markdown").out
    html = MarkdownIt("commonmark").enable("table").render(page)
    assert '<a href="0001-a%20%28b%29.md">' in html
    assert re.search(r'superseded by <a href="0002-[^"]*">ADR-0002</a>', html)
    assert "A &quot;b&quot; \\N | [c](d) &lt;i&gt;&amp;amp; *e* <code>f_g</code></a>" in html
    project.write("docs/decisions/README.md", page)
    assert project.run("list", "--markdown").out == page
