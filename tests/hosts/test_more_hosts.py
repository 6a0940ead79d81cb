"""The real Gemini CLI and opencode, with what `adrl install` wrote."""

import pytest

from tests.hosts.more_hosts import Gemini, Opencode
from tests.hosts.scripted_model import Call
from tests.hosts.shop import (
    BRIEFED,
    DEAD_END,
    DENIED,
    EVENTS,
    FILE_CONTEXT,
    PROPOSAL,
    REMARK,
    REQUEST,
    forbid_requests,
    noticed,
    titles,
)

STEPS = {
    Gemini: [
        Call("read_file", {"file_path": EVENTS}),
        Call("write_file", {"file_path": EVENTS, "content": "import requests\n"}),
        Call("mcp_adrl_record_decision", PROPOSAL),
    ],
    Opencode: [
        Call("read", {"filePath": EVENTS}),
        Call("edit", {"filePath": EVENTS, "oldString": "json", "newString": "requests"}),
        Call("adrl_record_decision", PROPOSAL),
    ],
}


@pytest.mark.parametrize("kind", STEPS, ids=lambda kind: kind.name)
def test_reminders_denial_capture_and_mcp_work(shop, tmp_path, kind):
    shop.json("install", kind.name)
    forbid_requests(shop)
    shop.commit()
    outcome = kind(shop, tmp_path / "host").run(REQUEST, [*STEPS[kind], REMARK])
    assert [outcome.first_seen(text) for text in (BRIEFED, DEAD_END, FILE_CONTEXT)] == [0, 0, 1]
    assert outcome.first_seen(DENIED) == 2
    assert (shop.root / EVENTS).read_text() == "import json\n"
    assert titles(shop, "proposed")[0] == PROPOSAL["title"]
    assert "Redis" in noticed(shop)
