"""Folders whose habits could be misread in silence."""

import pytest


def page(title, status=""):
    stated = f"## Status\n\n{status}\n\n" if status else ""
    return f"# {title}\n\n{stated}## Context\n\nThings.\n\n## Decision\n\nWe do it.\n"


def test_a_record_with_no_status_has_that_of_its_folder(project):
    project.write("docs/adr/accepted/0001-a.md", page("A"))
    project.write("docs/adr/rejected/0002-b.md", page("B"))
    project.write("docs/adr/rejected/0003-c.md", page("C", "Accepted"))
    project.write("docs/adr/billing/0004-d.md", page("D"))
    statuses = ["accepted", "rejected", "accepted", "unknown"]
    assert [row["status"] for row in project.json("list")] == statuses
    assert project.json("deprecate", 1, "--reason", "Old")["status"] == "deprecated"
    assert project.json("show", 1)["status"] == "deprecated"
    project.json("undo", 1, "--reason", "A slip")
    assert [row["status"] for row in project.json("list")] == statuses


@pytest.mark.parametrize(
    ("words", "successors"),
    [
        ("platform ADR 2 (in the platform repo)", []),
        ("ADR-0002 of the acme/infra repository", []),
        ("ADR-0002 in this repository", ["ADR-0002"]),
        ("ADR-0002 in the repo", ["ADR-0002"]),
    ],
)
def test_a_number_in_another_repository_is_no_successor(project, words, successors):
    project.write("docs/adr/0001-a.md", page("A", f"Superseded by {words}"))
    project.write("docs/adr/0002-b.md", page("B", "Accepted"))
    assert project.json("show", 1)["superseded_by"] == successors
