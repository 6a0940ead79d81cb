"""One-file decision logs."""

import pytest

from lifecycle.formats.read.log import split_log
from tests.formats.shelf import read

LOG = """# Decisions

## How to use this file

Add an entry.

## ADR-001: Keep orders in MySQL

**Status:** Superseded by ADR-003
**Decision:** Orders live in MySQL.

## ADR-003: Keep orders in PostgreSQL

- **Status:** Accepted
- **Date:** 2024-03-01
- **Scope:** `src/orders/**`

Supersedes ADR-001

### Context

See [the schema](db/schema.sql).

### Decision

Orders live in PostgreSQL.
"""


@pytest.mark.parametrize(
    "text",
    [
        "## 2024-03-01\n\n### Use NATS\n**Decision:** Use NATS.\n### Use S3\nDecision: Use S3.",
        "## 2024-03-01: Use NATS\n\nUse NATS.\n\n---\n\n## Use S3 (2024-03-01)\n\nUse S3.",
        "## D1. Use NATS\nDate: 2024-03-01\n\nUse NATS.\n\n"
        "## D2. Use S3\nDate: 2024-03-01\n\nUse S3.",
        "| Date | Decision |\n|--|--|\n| 2024-03-01 | Use NATS. |\n| 2024-03-01 | Use S3. |",
        "- 2024-03-01: Use NATS.\n- **2024-03-01** — Use S3.",
        "## 2024-03-01\n\n- Use NATS.\n- Use S3.",
    ],
)
def test_each_layout_gives_its_entries(text):
    records = [read(entry.text).record for entry in split_log(f"# Decisions\n\n{text}\n")]
    found = [(each.title, each.decision, str(each.date)) for each in records]
    assert found == [("Use NATS", "Use NATS.", "2024-03-01"), ("Use S3", "Use S3.", "2024-03-01")]


@pytest.mark.parametrize(
    "text",
    [
        "# Use NATS\n\n## Context\n\nJobs.\n\n## Decision\n\nNATS.\n\n## Rollout\n\nSoon.",
        "# Decisions\n\n## Queue\n\nSee [ADR-1](adr/0001-queue.md).",
        "# Decisions\n\n```\n## Title\nDecision: x\n```",
    ],
)
def test_one_record_an_index_and_a_sample_are_no_log(text):
    assert split_log(text) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_is_listed_searched_and_gives_context(project, encoding):
    project.write("DECISIONS.md", LOG.replace("\n", "\r\n").encode(encoding))
    rows = [(row["id"], row["status"], row["location"]) for row in project.json("list")]
    assert rows == [
        ("ADR-0001", "superseded", "DECISIONS.md"),
        ("ADR-0003", "accepted", "DECISIONS.md"),
    ]
    assert project.json("show", 1)["superseded_by"] == ["ADR-0003"]
    assert project.json("search", "postgresql", "--lexical")[0]["id"] == "ADR-0003"
    assert "Orders live in PostgreSQL" in project.run("context", "src/orders/a.py").out
    assert project.json("check")["ok"]
    assert project.json("new", "Use NATS")["id"] == "ADR-0004"


def test_an_entry_cannot_be_changed_in_place(project):
    project.write("DECISIONS.md", LOG)
    before = project.snapshot()
    assert "read_only_log" in project.run("deprecate", 3, "--reason", "Old").err
    assert project.snapshot() == before


def test_import_makes_records_once_and_leaves_the_log(project):
    log = project.write("DECISIONS.md", LOG)
    assert len(project.json("import", "--dry-run")["records"]) == 2
    assert not project.folder.exists()
    assert len(project.json("import")["records"]) == 2
    assert log.read_text() == LOG
    assert [row["file"][:4] for row in project.json("list")] == ["0001", "0003"]
    assert "](../../db/schema.sql)" in project.json("show", 3)["context"]
    assert project.json("check")["ok"]
    assert project.json("deprecate", 3, "--reason", "Old")["status"] == "deprecated"
    log.write_text(f"{LOG}\n## Use NATS\n\n**Decision:** Jobs go through NATS.\n")
    assert [each["title"] for each in project.json("import")["records"]] == ["Use NATS"]
    assert not project.json("import")["changed"]
    (project.root / project.json("show", 4)["location"]).unlink()
    assert project.json("list")[-1]["id"] == "DECISIONS.md#use-nats"


def test_the_config_names_the_log_or_none(project):
    project.write("DECISIONS.md", LOG)
    project.write("notes/choices.md", "## Use NATS\n\nIt is small.\n")
    project.write(".adrl.toml", '[records]\nlog = "notes/choices.md"\n')
    assert project.json("show", "use-nats")["decision"] == "It is small."
    project.write(".adrl.toml", '[records]\nlog = ""\n')
    assert project.json("list") == []
    assert "not_found" in project.run("import").err


@pytest.mark.parametrize(
    ("old", "new", "reference", "successor"),
    [
        ("D2: ", "D3: ", "D3", "ADR-0003"),
        ("D-002 — ", "D-003 — ", "D-003", "D-003"),
        ("", "", '"Use S3"', "DECISIONS.md#use-s3"),
        ("2024-01-01: ", "2024-03-01: ", "[this](#2024-03-01-use-s3)", "DECISIONS.md#use-s3"),
        ("", "", "[a note](#notes)", None),
    ],
)
def test_an_entry_names_its_successor_by_id_title_or_anchor(
    project, old, new, reference, successor
):
    project.write(
        "DECISIONS.md",
        f"# Log\n\n## {old}Use NFS\n\nStatus: superseded by {reference}\n\nNFS.\n\n"
        f"## {new}Use S3\n\nStatus: accepted\n\nS3.\n",
    )
    assert project.json("show", "use-nfs")["superseded_by"] == [successor] * bool(successor)


def test_list_items_with_a_bold_title_are_entries(project):
    project.write(
        "DECISIONS.md", "# Log\n\n1. **Use pnpm.** It is\n   fast.\n2. **UTC**: always.\n"
    )
    assert [row["title"] for row in project.json("list")] == ["Use pnpm", "UTC"]
    assert project.json("show", "use-pnpm")["decision"] == "It is\nfast."


def test_an_entry_that_is_struck_out_is_not_in_force(project):
    project.write("DECISIONS.md", "# Log\n\n## ~~Use NFS~~\n\nNFS.\n\n## Use ~~FTP~~ S3\n\nS3.\n")
    assert [row["status"] for row in project.json("list")] == ["deprecated", "unknown"]
    assert project.json("show", "use-nfs")["title"] == "Use NFS"
