"""Where a new record goes, and what its scope means."""

import pytest

PAGE = "# A\n\n## Status\n\nAccepted\n\n## Context\n\nThings.\n\n## Decision\n\nWe do it.\n"


@pytest.mark.parametrize("years", [["2001"], ["2001", "2002"]])
def test_with_a_folder_for_each_year_it_goes_to_this_year(project, years):
    for number, year in enumerate(years, 1):
        project.write(f"docs/adr/{year}/00{number}-a.md", PAGE)
    made = project.json("new", "Use NATS")
    assert made["file"] == f"{made['date'][:4]}/00{len(years) + 1}-use-nats.md"


def test_a_scope_that_starts_at_the_current_folder_is_pointed_out(project, monkeypatch):
    project.write("crates/gateway/src/a.rs", "")
    monkeypatch.setattr(project, "root", project.root / "crates/gateway")
    assert "write crates/gateway/src/**" in project.run("new", "A", "--scope", "src/**").err
    assert "root" not in project.run("edit", 1, "--scope", "crates/gateway/src/**").err
