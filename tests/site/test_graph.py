import re
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from lifecycle.site import build
from lifecycle.site.decisions import Decisions
from lifecycle.site.pictures import (
    BOX_HEIGHT,
    BOX_WIDTH,
    MOST_EDGES,
    MOST_NODES,
    groups_of,
    lay_out,
    wrapped,
)
from tests.site.sites import Site, record

KINDS = ("supersedes", "superseded_by", "amends", "amended_by", "relates")
LINKS = st.lists(
    st.tuples(st.integers(0, 24), st.sampled_from(KINDS), st.integers(0, 24)), max_size=90
)


def decisions_with(links, count=25):
    records = [{"id": str(n), "status": "superseded", "links": []} for n in range(count)]
    for source, kind, target in links:
        records[source]["links"].append({"kind": kind, "target": str(target)})
    for each in records:
        each["superseded_by"] = [x["target"] for x in each["links"] if x["kind"] == "superseded_by"]
    return Decisions(records)


@given(LINKS)
def test_every_link_is_drawn_once_between_boxes_that_never_overlap(links):
    decisions = decisions_with(links)
    groups = list(groups_of(decisions))
    assert sorted(edge for group in groups for edge in group) == sorted(decisions.edges)
    for group in groups:
        picture = lay_out(group, 1000)
        assert len(picture.boxes) <= MOST_NODES
        assert len(picture.paths) == len(group) <= MOST_EDGES
        for (x, y), (other_x, other_y) in combinations(picture.boxes.values(), 2):
            assert abs(x - other_x) > BOX_WIDTH or abs(y - other_y) > BOX_HEIGHT
        for path in picture.paths.values():
            for x, y in re.findall(r"(-?\d+),(-?\d+)", path):
                assert 0 <= int(x) <= picture.width
                assert 0 <= int(y) <= picture.height


def test_a_chain_or_a_hub_of_a_thousand_records_fits_the_page():
    chain = [(n + 1, "supersedes", n) for n in range(999)]
    hub = [(n + 1, "relates", 0) for n in range(999)]
    for links in (chain, hub):
        groups = list(groups_of(decisions_with(links, 1000)))
        assert len(groups) == 91
        assert max(lay_out(group, 1060).width for group in groups) <= 1060


def test_a_link_that_both_records_state_is_one_edge():
    links = [(0, "superseded_by", 1), (1, "supersedes", 0), (0, "relates", 1)]
    links += [(2, "relates", 3), (3, "relates", 2), (4, "relates", 4)]
    assert decisions_with(links).edges == [("1", "supersedes", "0"), ("3", "relates", "2")]


def test_titles_are_wrapped_to_fit_a_box():
    assert wrapped("Use `jq`") == ["Use jq"]
    assert wrapped("Take tracking updates by webhook") == ["Take tracking updates by", "webhook"]
    assert wrapped("決" * 40) == ["決" * 13, "決" * 12 + "…"]


def test_a_large_graph_goes_on_over_several_pages(project, monkeypatch):
    monkeypatch.setattr(build, "_DRAWINGS_PER_PAGE", 1)
    for old in (1, 3):
        record(project, f"000{old}-old", status=f"superseded by ADR-000{old + 1}")
        record(project, f"000{old + 1}-new")
    site = Site(project)
    assert "graph-2.html" in site.page("graph.html").values("a", "href")
    assert "ADR-0004 supersedes ADR-0003" in site.page("graph-2.html").text
