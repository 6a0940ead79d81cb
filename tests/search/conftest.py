import pytest


@pytest.fixture
def record(project):
    """Writes a record as a person would, in Nygard's style."""

    def write(number, title, body="", status="Accepted", date="2020-01-01"):
        dated = f"Date: {date}\n\n" if date else ""
        sections = f"## Status\n\n{status}\n\n## Decision\n\n{body or title}\n"
        text = f"# {number}. {title}\n\n{dated}{sections}"
        return project.write(f"docs/decisions/{number:04d}-record.md", text)

    return write


@pytest.fixture
def found(project):
    """The numbers of the records that `adrl search` gives."""
    return lambda *arguments: [hit["number"] for hit in project.json("search", *arguments)]
