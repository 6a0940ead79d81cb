"""One question gets one answer, from the command line, the library and the MCP server."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from lifecycle import ADRService

QUESTION = "where are orders stored?"
FILE = "services/orders/store.py"


async def over_mcp(project):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "lifecycle", "mcp"],
        env=dict(os.environ),
        cwd=project.root,
    )
    async with Client(server) as client:
        hits = await client.call_tool("search", {"query": QUESTION})
        bound = await client.call_tool("context", {"paths": [FILE], "topic": QUESTION})
    return hits.structured_content["results"], bound.structured_content["records"]


def named(records, *keys):
    return [[record[key] for key in ("id", "location", "status", *keys)] for record in records]


def test_search_and_context_agree_across_front_ends(project):
    project.write(FILE, "")
    project.write("services/orders/docs/adr/0001-a.md", "# 1. Archive orders\n\nStatus: accepted\n")
    project.write("docs/adr/0001-a.md", "# 1. Store orders in files\n\nStatus: accepted\n")
    project.add("Store orders in PostgreSQL", "accepted", scope=["services/**"], supersedes="1")
    project.add("Log as JSON", "accepted", scope=["services/**", "!services/orders"])

    hits = project.json("search", QUESTION)
    bound = project.json("context", FILE, "--topic", QUESTION)["records"]
    assert len(hits) == 4 and bound[0]["id"] == "ADR-0002"
    assert "ADR-0003" not in [record["id"] for record in bound]

    library = ADRService(root=project.root)
    entities = asyncio.run(library.search_adrs(QUESTION))
    assert named(entity.model_dump() for entity in entities) == named(hits)
    assert asyncio.run(library.context([FILE], topic=QUESTION)).records == bound

    mcp_hits, mcp_bound = asyncio.run(over_mcp(project))
    assert named(mcp_hits, "score", "passage") == named(hits, "score", "passage")
    assert named(mcp_bound, "matched") == named(bound, "matched")


def test_the_library_can_init_renumber_and_fix(project):
    library = ADRService(root=project.root)
    assert asyncio.run(library.init())["changed"] is True
    project.add()
    project.write("docs/decisions/README.md", "[It](0001-use-postgres.md)\n")
    assert [finding.code for finding in asyncio.run(library.fix())] == ["broken_link"]
    assert asyncio.run(library.renumber(1, 5)).outcome.record.id == "ADR-0005"
    assert "0005-use-postgresql.md" in (project.folder / "README.md").read_text()
